//! The host's ground, for a rig's `Feet`.

use super::Crowd;
use crate::base::error::{Result, ensure, error};
use crate::base::limits;
use crate::base::profile::zone;
use crate::ground::{Footprints, GroundScratch, Probe};
use crate::rig::Rig;
use crate::schedule::workers::{Execution, Workers};
use crate::sim::ground::{self, Ground};
use crate::simd::with_standard_floats;
use crate::state::batch::Batch;
use crate::state::storage::Storage;

/// Writing a batch's ground is quick, so one is too little for a job.
const BATCHES_A_JOB: usize = 8;

/// What a crowd keeps for finding the ground.
pub(super) struct GroundWork {
    workers: Workers<GroundScratch>,
    /// They are found when they are first wanted.
    footprints: Option<Footprints>,
}

impl GroundWork {
    pub fn new() -> Self {
        Self { workers: Workers::new(), footprints: None }
    }
}

impl Crowd {
    /// Puts the feet of the rig's [`Feet`](crate::def::Feet) on the ground. Call it before each frame.
    ///
    /// `height` gives the ground's y at the x and z of a point in the world, or `None` where there is no ground. A
    /// height that is not finite is no ground either. The point's own y is that of the character, to choose among
    /// floors.
    ///
    /// `height` is called on the crowd's threads, five or six times for a planted foot and twice that for one that
    /// swings: where that left the ground, and where it will land. At an edge it is called more, to move the foot
    /// clear. Characters that neither the last step nor the next one steps are left as they are.
    ///
    /// ```
    /// use throng::{Crowd, Space, def::Feet, mannequin};
    ///
    /// let rig = mannequin::def().modifier(Feet::new()).build_on(&mannequin::asset())?;
    /// let mut crowd = Crowd::new(&rig);
    /// crowd.keep_world_transforms();
    /// crowd.spawn_many(100)?;
    /// let mut poses = rig.pose_buffer(Space::WorldSkinning, crowd.pose_count())?;
    ///
    /// let hills = |[x, _, z]: [f32; 3]| Some((0.3 * x).sin() + (0.2 * z).cos());
    /// crowd.place_on_ground(hills)?;
    /// crowd.follow_ground(hills)?;
    /// crowd.update(1.0 / 60.0, &mut poses)?;
    /// # Ok::<(), throng::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fails if the rig has no `Feet`.
    pub fn follow_ground(&mut self, height: impl Fn([f32; 3]) -> Option<f32> + Sync) -> Result<()> {
        zone!("ground");
        let (rig, execution, steps) = (&self.rig, &self.workers.execution, self.state.steps);
        let found = rig.0.tables.modifiers.feet().zip(rig.0.graph.modifiers.ground.as_ref());
        let (feet, columns) = found.ok_or_else(no_feet)?;
        let footprints = match &mut self.ground.footprints {
            Some(footprints) => footprints,
            none => none.insert(with_standard_floats(|| Footprints::new(rig, feet, execution))?),
        };
        let probe = Probe { rig: &rig.0, columns, footprints, height };
        each_batch(rig, execution, &mut self.ground.workers, &mut self.state.storage, |batch, scratch| {
            if batch.schedule.steps_in(steps) || batch.schedule.steps_in(steps + 1) {
                probe.follow(execution.simd, batch, scratch);
            }
        });
        Ok(())
    }

    /// Gives each foot a ground that the host has found itself, such as by a ray down from its ankle. The ground of
    /// foot `f` of row `r` is at `r * rig.feet() + f`, and those of vacant rows are ignored.
    ///
    /// A ground lasts until the next is given. A sudden change is [smoothed](crate::def::Feet::smoothing), so on stairs
    /// a foot lags where [`Crowd::follow_ground`] would look ahead.
    ///
    /// # Errors
    /// Fails if the rig has no `Feet`, the slice's length is not `crowd.rows() * rig.feet()`, or a number is not finite
    /// or is beyond [`limits::MAGNITUDE`].
    pub fn set_ground(&mut self, grounds: &[Ground]) -> Result<()> {
        zone!("ground");
        let (feet, rows, len) = (self.rig.feet(), self.rows(), grounds.len());
        if feet == 0 {
            return Err(no_feet());
        }
        ensure!(len == rows * feet, BufferSize, "there are {len} grounds, but {rows} rows of {feet} feet");
        if !is_sound(grounds) {
            let is_bad =
                |&row: &usize| !is_sound(&grounds[row * feet..][..feet]) && self.character(row).is_some();
            if let Some(row) = (0..rows).find(is_bad) {
                return Err(error!(
                    Invalid,
                    "the ground of row {row} is not finite, or is beyond {:e}",
                    limits::MAGNITUDE
                ));
            }
        }
        let (rig, execution) = (&self.rig, &self.workers.execution);
        each_batch(rig, execution, &mut self.ground.workers, &mut self.state.storage, |batch, scratch| {
            ground::prefetch_columns(&rig.0, batch);
            for (foot, own) in scratch.grounds.iter_mut().enumerate() {
                for (lane, &row) in batch.rows[..batch.len].iter().enumerate() {
                    own.set(lane, grounds[row as usize * feet + foot], [0.0; 2]);
                }
            }
            ground::write(&rig.0, execution.simd, batch, &scratch.grounds, &[]);
        });
        Ok(())
    }

    /// Sets the y of every character's [world transform](Crowd::world) to the ground's height there. `height` is as for
    /// [`Crowd::follow_ground`], and where there is no ground a character stays as it is. The rig needs no `Feet`.
    ///
    /// # Errors
    /// Fails if the crowd keeps no [world transforms](Crowd::keep_world_transforms).
    pub fn place_on_ground(&mut self, height: impl Fn([f32; 3]) -> Option<f32> + Sync) -> Result<()> {
        zone!("ground");
        self.check_worlds()?;
        let (rig, execution) = (&self.rig, &self.workers.execution);
        each_batch(rig, execution, &mut self.ground.workers, &mut self.state.storage, |batch, _| {
            for world in &mut batch.worlds[..batch.len] {
                let found =
                    height(world.position.map(|part| part as f32)).filter(|y| y.abs() <= limits::MAGNITUDE);
                if let Some(y) = found.map(f64::from).filter(|&y| y != world.position[1]) {
                    (world.position[1], batch.schedule.recorded) = (y, 0);
                }
            }
        });
        Ok(())
    }
}

fn no_feet() -> crate::base::error::Error {
    error!(Invalid, "the rig has no `Feet` among its `modifiers`, so it has no use for a ground")
}

/// It has no branch, so that a long slice is checked with SIMD.
#[inline]
fn is_sound(grounds: &[Ground]) -> bool {
    let numbers: &[f32] = bytemuck::cast_slice(grounds);
    numbers.iter().fold(true, |sound, number| sound & (number.abs() <= limits::MAGNITUDE))
}

fn each_batch(
    rig: &Rig,
    execution: &Execution,
    workers: &mut Workers<GroundScratch>,
    storage: &mut Storage,
    work: impl Fn(&mut Batch, &mut GroundScratch) + Sync,
) {
    let (jobs, [posed, others]) = (storage.batch_count().div_ceil(BATCHES_A_JOB), &mut storage.lists);
    let job = |batches: &mut [Batch], scratch: &mut GroundScratch| {
        batches.iter_mut().for_each(|batch| work(batch, scratch))
    };
    workers.run(
        execution,
        jobs,
        || GroundScratch::new(&rig.0),
        |team| {
            team.spread(&mut posed[..], BATCHES_A_JOB, &job);
            team.spread(&mut others[..], BATCHES_A_JOB, &job);
        },
    );
}
