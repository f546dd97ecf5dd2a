//! Commands that game threads queue while a crowd is borrowed elsewhere.

use std::sync::Arc;

use crossbeam::queue::ArrayQueue;

use super::Crowd;
use crate::base::error::{Result, ensure, error};
use crate::base::ids::ClipId;
use crate::def::FadeCurve;
use crate::graph::parameter::{Parameter, ParameterId, ParameterValue};
use crate::graph::{LayerId, NodeId, StateId};
use crate::pose::{Output, PoseTables};
use crate::state::character::Character;
use crate::state::detail::{Detail, Posing};

pub(super) type Queue = ArrayQueue<Command>;

const MOST_COMMANDS: usize = 1 << 26;

/// A call of a [`Crowd`] method that is queued through a [`CommandSender`], and made at the start of the next step. A
/// command that fails then is counted in [`FrameStats::refused_commands`](crate::FrameStats::refused_commands).
#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    character: Character,
    action: Action,
}

#[derive(Clone, Debug, PartialEq)]
enum Action {
    Set(ParameterId, [u32; 4]),
    SetLarge(ParameterId, Box<[u32]>),
    Play(StateId, f64, FadeCurve),
    PlayClip(LayerId, ClipId, f64, FadeCurve),
    Seek(NodeId, f64),
    Release,
    SetDetail(Detail),
    Despawn,
}

impl Command {
    /// Creates a command that writes a character's parameter, as [`Crowd::set`] does.
    pub fn set<T: ParameterValue>(character: Character, parameter: Parameter<T>, value: T) -> Self {
        let action = match T::WORDS {
            ..=4 => Action::Set(
                parameter.id,
                std::array::from_fn(|index| if index < T::WORDS { value.word(index) } else { 0 }),
            ),
            words => Action::SetLarge(parameter.id, (0..words).map(|index| value.word(index)).collect()),
        };
        Self { character, action }
    }

    /// Creates a command that fades a character to a state over `fade` seconds, as [`Crowd::play`] does.
    pub fn play(character: Character, state: StateId, fade: f64, curve: FadeCurve) -> Self {
        Self { character, action: Action::Play(state, fade, curve) }
    }

    /// Creates a command that fades a character's layer to a clip over `fade` seconds, as [`Crowd::play_clip`] does.
    pub fn play_clip(
        character: Character,
        layer: LayerId,
        clip: ClipId,
        fade: f64,
        curve: FadeCurve,
    ) -> Self {
        Self { character, action: Action::PlayClip(layer, clip, fade, curve) }
    }

    /// Creates a command that puts a character's node at a position in seconds, as [`Crowd::seek`] does.
    pub fn seek(character: Character, node: NodeId, position: f64) -> Self {
        Self { character, action: Action::Seek(node, position) }
    }

    /// Creates a command that lets a character's clips past their pause points and loop regions, as [`Crowd::release`]
    /// does.
    pub fn release(character: Character) -> Self {
        Self { character, action: Action::Release }
    }

    /// Creates a command that sets a character's level of detail, as [`Crowd::set_detail`] does. The command is refused
    /// if that step's output could not hold the poses.
    pub fn set_detail(character: Character, detail: Detail) -> Self {
        Self { character, action: Action::SetDetail(detail) }
    }

    /// Creates a command that removes a character, as [`Crowd::despawn`] does.
    pub fn despawn(character: Character) -> Self {
        Self { character, action: Action::Despawn }
    }
}

/// The sending end of a crowd's queue of [`Command`]s, from [`Crowd::commands`]. Clone it for each thread.
///
/// ```
/// use throng::{Command, Crowd, mannequin};
///
/// let mut crowd = Crowd::new(&mannequin::rig()?);
/// let character = crowd.spawn()?;
/// let speed = crowd.parameter::<f32>("speed")?;
/// let sender = crowd.commands(256)?;
///
/// assert!(sender.send(Command::set(character, speed, 1.4)).is_ok()); // on any thread
/// crowd.step(1.0 / 60.0)?;
/// assert_eq!(crowd.get(character, speed)?, 1.4);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CommandSender(Arc<Queue>);

impl CommandSender {
    /// Queues a command without waiting or locking.
    ///
    /// # Errors
    /// Fails if the queue is full, and hands the command back.
    pub fn send(&self, command: Command) -> Result<(), Command> {
        self.0.push(command)
    }
}

/// What a frame's output can take, which commands must keep within.
#[derive(Clone, Copy)]
pub(super) struct Room {
    poses: usize,
    instances: usize,
    is_in_world: bool,
}

impl Room {
    pub fn of(out: &Output, tables: &PoseTables) -> Self {
        let instances = out.instances.as_ref().map_or(usize::MAX, |instances| instances.len());
        Self { poses: out.room(tables), instances, is_in_world: out.format.space.is_in_world() }
    }
}

impl Crowd {
    /// Opens the crowd's command queue with room for `capacity` commands, and returns a sender. If the queue is already
    /// open, it returns another sender.
    ///
    /// # Errors
    /// Fails if the capacity is 0 or over 67,108,864, or the queue is already open with another capacity.
    pub fn commands(&mut self, capacity: usize) -> Result<CommandSender> {
        ensure!(
            (1..=MOST_COMMANDS).contains(&capacity),
            Limit,
            "a queue holds from 1 to {MOST_COMMANDS} commands, not {capacity}"
        );
        let queue = self.commands.get_or_insert_with(|| Arc::new(Queue::new(capacity)));
        ensure!(
            queue.capacity() == capacity,
            Invalid,
            "the queue is already open, with room for {}",
            queue.capacity()
        );
        Ok(CommandSender(queue.clone()))
    }

    /// Carries out the commands that are queued now, and counts those that fail. `room` is that of the frame's output.
    pub(super) fn obey(&mut self, room: Option<Room>) -> usize {
        let Some(queue) = self.commands.clone() else { return 0 };
        let commands = std::iter::from_fn(|| queue.pop()).take(queue.len());
        // A stale handle is an everyday thing here, and the error for it would allocate.
        commands
            .filter(|command| !self.contains(command.character) || self.carry_out(command, room).is_err())
            .count()
    }

    fn carry_out(&mut self, &Command { character, ref action }: &Command, room: Option<Room>) -> Result<()> {
        match *action {
            Action::Set(id, words) => self.set_words(character, id, |index| words[index]),
            Action::SetLarge(id, ref words) => self.set_words(character, id, |index| words[index]),
            Action::Play(state, fade, curve) => self.play(character, state, fade, curve),
            Action::PlayClip(layer, clip, fade, curve) => self.play_clip(character, layer, clip, fade, curve),
            Action::Seek(node, position) => self.seek(character, node, position),
            Action::Release => self.release(character),
            Action::SetDetail(detail) => self.set_detail_within(character, detail, room),
            Action::Despawn => self.despawn(character),
        }
    }

    fn set_detail_within(&mut self, character: Character, detail: Detail, room: Option<Room>) -> Result<()> {
        let Some(room) = room else { return self.set_detail(character, detail) };
        let before = self.detail(character)?;
        if detail.posing == Posing::Shared {
            ensure!(self.output.palette.is_some(), BufferSize, "the output was sized without the palette");
            ensure!(!room.is_in_world, Invalid, "a shared pose has no place in the world");
        }
        self.set_detail(character, detail)?;
        if self.pose_count() > room.poses || self.instance_count() > room.instances {
            self.set_detail(character, before)?;
            return Err(error!(BufferSize, "the output has no room for that level of detail"));
        }
        Ok(())
    }
}
