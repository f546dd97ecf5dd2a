//! What the host can do to a character directly: play, seek, release, and put it somewhere.

use super::Crowd;
use crate::base::error::{Result, ensure, error};
use crate::base::ids::ClipId;
use crate::base::limits;
use crate::base::motion::Motion;
use crate::base::operation::Operation;
use crate::base::time::{self, Ticks};
use crate::def::FadeCurve;
use crate::graph::{LayerId, NodeId, StateId, View};
use crate::sim::{EventContext, MachineMut, Span};
use crate::simd::with_standard_floats;
use crate::state::character::Character;
use crate::state::world::World;

impl Crowd {
    /// Fades to a state at the start of the next step, whatever its edges say. The state that is playing
    /// starts afresh. Of several requests for one layer, the last counts.
    ///
    /// # Errors
    /// If the fade is negative or not finite.
    pub fn play(&mut self, character: Character, state: StateId, fade: f64, curve: FadeCurve) -> Result<()> {
        let name = &self.rig.0.graph.state(state)?.name;
        let layer =
            self.rig.0.graph.instances.iter().position(|instance| instance.states.contains(&state.0.into()));
        let layer = layer.ok_or_else(|| {
            error!(Stale, "{name:?} is not a state of any layer; for a clip, use `play_clip`")
        })?;
        self.request(character, layer, state, fade, curve)
    }

    /// [`Crowd::play`] for a bare clip. If it does not loop, it fades back to the layer's entry as it ends;
    /// edges from `any` that have a trigger also leave it.
    ///
    /// # Errors
    /// As [`Crowd::play`], and unless clip and layer are both additive or both not.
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

    /// Puts a node at a position in its own time, in silence; past its length, a loop goes round. A layer
    /// stands for its newest state, so [`NodeId::BASE`] gives a new character its phase. Before that character's
    /// first step, the position holds in whichever state its parameters, or an earlier [`Crowd::play`], start it in.
    ///
    /// # Errors
    /// If the position is not finite, the node is not playing, or it follows a synchronised mixer.
    pub fn seek(&mut self, character: Character, node: NodeId, position: f64) -> Result<()> {
        self.move_node(character, node, position, |machine, slot, timer, position| {
            let context = machine.event_context();
            machine.slot_mut(slot, 1.0).seek(timer, position, context);
        })
    }

    /// Plays a node from where it is to a position, forwards or back, raising what it passes with the next
    /// step's events. It gives no root motion.
    ///
    /// The position counts from the start of the cycle that the node is in now, as [`TimeInfo::position`] does. In
    /// a 1 s loop, 1.25 is in the next cycle and -0.25 in the one before. So do not pass a total of time played:
    /// every call would play all its laps again. To follow a phase round the seam, go the nearer way:
    ///
    /// ```
    /// # use throng::{Crowd, NodeId, def::*};
    /// # let track = MarkerTrack::new().marker(Marker::new("step", 0.5));
    /// # let def = RigDef::new().clip(ClipDef::new("walk").track(track)).graph("walk");
    /// # let mut crowd = Crowd::new(&def.build_on(&throng::mannequin::asset())?);
    /// # let (rider, mut steps) = (crowd.spawn()?, 0);
    /// for frame in 1..=10 * 60 {
    ///     let phase = (f64::from(frame) / 60.0).fract(); // from 0 to 1, ten times round
    ///     let now = crowd.time_info(rider, NodeId::BASE)?.expect("a layer always plays");
    ///     let gap = phase - now.position / now.length;
    ///     crowd.sweep(rider, NodeId::BASE, now.position + (gap - gap.round()) * now.length)?;
    ///     crowd.step(0.0)?;
    ///     steps += crowd.events().len();
    /// }
    /// assert_eq!(steps, 10);
    /// # Ok::<(), throng::Error>(())
    /// ```
    ///
    /// [`TimeInfo::position`]: crate::TimeInfo::position
    ///
    /// # Errors
    /// As [`Crowd::seek`].
    pub fn sweep(&mut self, character: Character, node: NodeId, position: f64) -> Result<()> {
        self.move_node(character, node, position, |machine, slot, timer, position| {
            let context =
                EventContext { has_regions: slot == machine.as_ref().newest(), ..machine.event_context() };
            let mut slot = machine.slot_mut(slot, 1.0);
            let info = slot.as_ref().info(timer);
            let gap = time::nearest(
                (position - time::ticks(info.position)) as f64
                    / if info.speed == 0.0 { 1.0 } else { info.speed },
            );
            slot.advance(timer, Span::new(gap), context, 0.0);
        })
    }

    /// Calls `how` with the node's slot and timer, and the position in ticks.
    fn move_node(
        &mut self,
        character: Character,
        node: NodeId,
        position: f64,
        how: impl FnOnce(&mut MachineMut, usize, usize, Ticks),
    ) -> Result<()> {
        let (position, (layer, slot, timer)) = (checked(position)?, self.own_timer(character, node)?);
        let (info, states) = (self.rig.node(node)?, &self.rig.0.graph.instances[layer].states);
        let is_whole_layer = matches!(info.view, View::States) && info.states == *states;
        self.change_machine(character, layer, |machine| {
            how(machine, slot, timer, position);
            machine.remember_seek(is_whole_layer.then_some(position));
        })
    }

    /// A node's layer, slot and timer.
    fn own_timer(&self, character: Character, node: NodeId) -> Result<(usize, usize, usize)> {
        let (info, slot) = self.slot_of(character, node)?;
        let name = info.name();
        let (slot, state) = slot.ok_or_else(|| error!(Invalid, "node {name:?} is not playing"))?;
        let timer = match info.view {
            View::States => state.timers,
            View::Timer(timer) => timer,
            View::Member { .. } => {
                return Err(error!(Invalid, "node {name:?} follows a synchronised mixer; move that"));
            }
        };
        Ok((info.layer().index(), slot, timer.inner))
    }

    /// Lets each clip of the newest states go on past its next pause point or loop region, whether or not it
    /// has got there.
    pub fn release(&mut self, character: Character) -> Result<()> {
        (0..self.rig.0.graph.layers.len()).try_for_each(|layer| {
            self.change_machine(character, layer, |machine| {
                let newest = machine.as_ref().newest();
                let timer = machine.state(newest).timers.outer;
                machine.slot_mut(newest, 1.0).release(timer);
            })
        })
    }

    /// Sets the position and heading that root motion adds to.
    ///
    /// # Errors
    /// If a number is not finite, or the crowd does not [keep them](Crowd::keep_world_transforms).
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

    pub(super) fn check_worlds(&self) -> Result<()> {
        ensure!(
            !self.template.worlds.is_empty(),
            Invalid,
            "the crowd keeps no world transforms; call `keep_world_transforms`, or in Python give `world_transforms=True`"
        );
        Ok(())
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
