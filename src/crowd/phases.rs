//! Every character's phase in one node, read and written at once.

use super::Crowd;
use super::control::own_timers;
use super::query::time_info;
use crate::base::error::{Result, ensure};
use crate::base::limits;
use crate::base::time::{Looping, TimeInfo};
use crate::graph::NodeId;
use crate::sim::MachineRef;
use crate::simd::with_standard_floats;
use crate::state::character::Character;

impl Crowd {
    /// Fills a slice by row with each character's phase in a node: its [position](TimeInfo::position) as a share of its
    /// length, from 0 to 1. The phase is NaN in a vacant row, and where the node is not playing.
    ///
    /// # Errors
    /// Fails if the slice's length is not [`Crowd::rows`].
    pub fn phases(&self, node: NodeId, out: &mut [f32]) -> Result<()> {
        let (rig, info) = (&self.rig.0, self.rig.node(node)?);
        with_standard_floats(|| {
            self.gather(out, f32::NAN, |batch, place| {
                let time = time_info(MachineRef::new(rig, batch, info.layer().index(), place.lane()), info);
                time.map_or(f32::NAN, |time| phase(&time) as f32)
            })
        })
    }

    /// [Sweeps](Crowd::sweep) a node of every character to a phase from 0 to 1, given by row. Round a loop, it takes
    /// the nearer way. It leaves alone a row whose phase is NaN, and one in which the node is not playing.
    ///
    /// With this, one crowd can drive another. Give the driven node `speed: 0`, or its own steps will move it too.
    ///
    /// ```
    /// use throng::def::{Clip, RigDef};
    /// use throng::{Crowd, NodeId, mannequin};
    ///
    /// let rig = |def: RigDef| def.build_on(&mannequin::asset());
    /// let mut mounts = Crowd::new(&rig(mannequin::clips_def().graph("run"))?);
    /// let mut riders = Crowd::new(&rig(mannequin::clips_def().graph(Clip::new("walk").speed(0.0)))?);
    /// mounts.spawn_many(100).and(riders.spawn_many(100))?;
    /// let mut phases = [0.0; 100];
    ///
    /// mounts.step(1.0 / 60.0)?;
    /// mounts.phases(NodeId::BASE, &mut phases)?;
    /// riders.sweep_phases(NodeId::BASE, &phases)?;
    /// riders.step(1.0 / 60.0)?; // its events have the markers that were passed
    /// # Ok::<(), throng::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fails if the slice's length is not [`Crowd::rows`], a phase is outside 0 to 1, or the node follows a
    /// synchronised mixer.
    pub fn sweep_phases(&mut self, node: NodeId, phases: &[f32]) -> Result<()> {
        self.move_phases(node, phases, |crowd, character, now, wanted| {
            let gap = wanted - phase(&now);
            let laps = if now.looping == Looping::Loop { libm::round(gap) } else { 0.0 };
            crowd.sweep(character, node, (wanted - laps) * now.length)
        })
    }

    /// [Seeks](Crowd::seek) a node of every character to a phase from 0 to 1, given by row. It is like
    /// [`Crowd::sweep_phases`], but does not raise the markers that it skips.
    ///
    /// # Errors
    /// Fails as [`Crowd::sweep_phases`] does.
    pub fn seek_phases(&mut self, node: NodeId, phases: &[f32]) -> Result<()> {
        self.move_phases(node, phases, |crowd, character, now, wanted| {
            crowd.seek(character, node, wanted * now.length)
        })
    }

    fn move_phases(
        &mut self,
        node: NodeId,
        phases: &[f32],
        how: impl Fn(&mut Self, Character, TimeInfo, f64) -> Result<()>,
    ) -> Result<()> {
        self.check_rows(phases.len())?;
        own_timers(self.rig.node(node)?)?;
        for (row, phase) in phases.iter().enumerate().filter(|&(row, _)| self.character(row).is_some()) {
            ensure!(
                phase.is_nan() || (0.0..=1.0).contains(phase),
                Invalid,
                "the phase of row {row} is {phase}; it must be from 0 to 1"
            );
        }
        with_standard_floats(|| {
            for (row, &phase) in phases.iter().enumerate().filter(|(_, phase)| !phase.is_nan()) {
                let Some(character) = self.character(row) else { continue };
                // A node whose clips have all but stopped is longer than any seek can be.
                if let Some(now) =
                    self.time_info(character, node)?.filter(|now| now.length <= limits::STEP_SECONDS / 2.0)
                {
                    how(self, character, now, phase.into())?;
                }
            }
            Ok(())
        })
    }
}

fn phase(time: &TimeInfo) -> f64 {
    if time.length > 0.0 { (time.position / time.length).clamp(0.0, 1.0) } else { 0.0 }
}
