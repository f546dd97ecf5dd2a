//! What the host can do to a character directly: play, seek, release, and put it somewhere.

use super::Crowd;
use super::query::slot_of;
use crate::base::error::{Result, ensure, error};
use crate::base::ids::ClipId;
use crate::base::limits;
use crate::base::motion::Motion;
use crate::base::operation::Operation;
use crate::base::time::{self, Ticks};
use crate::def::FadeCurve;
use crate::graph::{LayerId, NodeId, NodeInfo, NodeTimers, StateId, View};
use crate::sim::MachineMut;
use crate::simd::with_standard_floats;
use crate::state::character::Character;
use crate::state::world::World;

impl Crowd {
    /// Fades a character to a state over `fade` seconds, from the start of the next step, whatever the edges say.
    ///
    /// A state that is already playing starts afresh. Of several requests for one layer, the last counts. For a state
    /// of a machine beneath a mixer, the character enters the state that holds the mixer too, unless that is the
    /// current one.
    ///
    /// # Errors
    /// Fails if the fade is negative, NaN or past [`limits::SECONDS`], or the state is that of a bare clip, which needs
    /// [`Crowd::play_clip`].
    pub fn play(&mut self, character: Character, state: StateId, fade: f64, curve: FadeCurve) -> Result<()> {
        let name = &self.rig.0.graph.state(state)?.name;
        let layer =
            self.rig.0.graph.instances.iter().position(|instance| instance.states.contains(&state.0.into()));
        let layer = layer.ok_or_else(|| {
            error!(Stale, "{name:?} is not a state of any layer; for a clip, use `play_clip`")
        })?;
        self.request(character, layer, state, fade, curve)
    }

    /// Fades a character's layer to a bare clip over `fade` seconds, as [`Crowd::play`] does to a state. A clip that
    /// does not loop fades back to the layer's entry as it ends; edges from `any` that have a trigger also leave it.
    ///
    /// # Errors
    /// Fails if the fade is negative, NaN or past [`limits::SECONDS`], or only one of the clip and the layer is
    /// additive.
    pub fn play_clip(
        &mut self,
        character: Character,
        layer: LayerId,
        clip: ClipId,
        fade: f64,
        curve: FadeCurve,
    ) -> Result<()> {
        let (graph, info) = (&self.rig.0.graph, self.rig.clip(clip)?);
        let (name, is_additive) =
            (&graph.layer(layer)?.name, graph.layer(layer)?.operation == Operation::Add);
        ensure!(
            info.is_additive() == is_additive,
            Invalid,
            "of clip {:?} and layer {name:?}, only one is additive",
            info.name()
        );
        self.request(character, layer.index(), graph.state_id(graph.clip_states + clip.index()), fade, curve)
    }

    fn request(
        &mut self,
        character: Character,
        layer: usize,
        state: StateId,
        fade: f64,
        curve: FadeCurve,
    ) -> Result<()> {
        time::duration(fade).map_err(|error| error.about("the fade"))?;
        self.change_machine(character, layer, |machine| machine.request(state.0, fade as f32, curve))
    }

    /// Puts a character's node at a position, in seconds of the node's own time, without raising the markers that it
    /// skips. Past its length, a loop goes round.
    ///
    /// A layer stands for its newest state, so [`NodeId::BASE`] gives a new character its phase. Before that
    /// character's first step, the position holds in whichever state its parameters, or an earlier [`Crowd::play`],
    /// start it in.
    ///
    /// # Errors
    /// Fails if the position is not finite or is past [`limits::STEP_SECONDS`], the node is not playing, or it follows
    /// a synchronised mixer.
    pub fn seek(&mut self, character: Character, node: NodeId, position: f64) -> Result<()> {
        self.move_node(character, node, position, |machine, slot, node, position| {
            machine.seek(slot, node, position)
        })
    }

    /// Plays a character's node from where it is to a position in seconds, forwards or back. What it passes is raised
    /// with the next step's events. It gives no root motion.
    ///
    /// The position counts from the start of the cycle that the node is in now, as [`TimeInfo::position`] does. In
    /// a 1 s loop, 1.25 is in the next cycle and -0.25 in the one before. So do not pass a total of time played:
    /// every call would play all its laps again. To follow a phase round the seam, use [`Crowd::sweep_phases`].
    ///
    /// [`TimeInfo::position`]: crate::TimeInfo::position
    ///
    /// # Errors
    /// Fails as [`Crowd::seek`] does.
    pub fn sweep(&mut self, character: Character, node: NodeId, position: f64) -> Result<()> {
        self.move_node(character, node, position, |machine, slot, (timer, node), position| {
            let info = machine.as_ref().slot_ref(slot).info(timer);
            let gap = time::nearest(
                (position - time::ticks(info.position)) as f64
                    / if info.speed == 0.0 { 1.0 } else { info.speed },
            );
            // A node's own speed does not count in its own time.
            machine
                .sweep(slot, timer, gap, &|nest| Some(nest.links_from(node)?.get(1..).unwrap_or_default()));
        })
    }

    /// Calls `how` with the node's slot; its timer, and its index unless it is the whole slot; and the position in ticks.
    fn move_node(
        &mut self,
        character: Character,
        node: NodeId,
        position: f64,
        how: impl Fn(&mut MachineMut, usize, (usize, Option<usize>), Ticks),
    ) -> Result<()> {
        let (position, (layer, info)) = (checked(position)?, self.layer_of(character, node)?);
        let (machine, slot) =
            slot_of(layer, info).ok_or_else(|| error!(Invalid, "node {:?} is not playing", info.name()))?;
        let moved = match own_timers(info)? {
            Some(timers) => (timers.inner, Some(node.index())),
            None => (machine.state(slot).timers.inner, None),
        };
        let (is_whole_machine, own) =
            (moved.1.is_none() && info.states == machine.instance.states, info.states.start);
        self.change_machine(character, info.layer().index(), |layer| {
            layer.with_owner_of(own, &mut |machine| {
                how(machine, slot, moved, position);
                machine.remember_seek(is_whole_machine.then_some(position));
            });
        })
    }

    /// Lets each clip of a character's newest states go on past its next pause point or loop region, whether or not it
    /// has got there.
    pub fn release(&mut self, character: Character) -> Result<()> {
        (0..self.rig.0.graph.layers.len())
            .try_for_each(|layer| self.change_machine(character, layer, |machine| machine.release()))
    }

    /// Sets a character's [world transform](Crowd::world): the position and heading that its root motion adds to.
    ///
    /// # Errors
    /// Fails if a number is not finite or is beyond [`limits::MAGNITUDE`], or the crowd keeps no
    /// [world transforms](Crowd::keep_world_transforms).
    pub fn set_world(&mut self, character: Character, world: Motion) -> Result<()> {
        self.check_worlds()?;
        let is_sound =
            bytemuck::cast::<_, [f32; 4]>(world).iter().all(|number| number.abs() <= limits::MAGNITUDE);
        ensure!(is_sound, Invalid, "{world:?} is not finite, or is beyond {:e}", limits::MAGNITUDE);
        let (batch, lane) = self.find_mut(character)?;
        batch.worlds[lane] =
            with_standard_floats(|| World::new(world.translation.map(f64::from), world.yaw.into()));
        batch.schedule.recorded = 0;
        Ok(())
    }

    pub(crate) fn keeps_worlds(&self) -> bool {
        !self.template.worlds.is_empty()
    }

    pub(super) fn check_worlds(&self) -> Result<()> {
        ensure!(self.keeps_worlds(), Invalid, "{}", Self::NO_WORLDS);
        Ok(())
    }

    pub(crate) const NO_WORLDS: &str = "the crowd keeps no world transforms; call `keep_world_transforms`, or give `world_transforms=True` in Python, or `worldTransforms: true` in JavaScript";
}

/// The timers by which the host can move a node; `None` if they are those of whichever state it is in.
pub(super) fn own_timers(node: &NodeInfo) -> Result<Option<NodeTimers>> {
    match node.view {
        View::States => Ok(None),
        View::Timer(timers) => Ok(Some(timers)),
        View::Member { .. } => {
            Err(error!(Invalid, "node {:?} follows a synchronised mixer; move that", node.name()))
        }
    }
}

pub(super) fn checked(seconds: f64) -> Result<Ticks> {
    ensure!(seconds.is_finite(), Invalid, "a time of {seconds} s is not finite");
    ensure!(
        seconds.abs() <= limits::STEP_SECONDS,
        Limit,
        "a time of {seconds} s is past the limit of {:e} s",
        limits::STEP_SECONDS
    );
    Ok(with_standard_floats(|| time::ticks(seconds)))
}
