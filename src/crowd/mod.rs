//! Many characters of one rig: their storage, their frame, and the host's access to them.

mod command;
mod control;
mod edges;
mod frame;
mod ground;
mod jobs;
mod levels;
mod meshes;
mod parameters;
mod phases;
mod posing;
mod query;
mod save;
mod snapshot;
mod sockets;
mod waiting_triggers;
mod wire;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use command::{Command, CommandSender};
pub use jobs::{Job, Jobs};
pub use query::SlotInfo;
pub use snapshot::Snapshot;
pub(crate) use wire::Description;

use crate::base::chance::default_seed;
use crate::base::error::{Result, ensure};
use crate::base::names;
use crate::base::rounding::Rounding;
use crate::base::time::Ticks;
use crate::evaluator::Evaluator;
use crate::graph::schema::Schema;
use crate::graph::{EventKey, Names};
use crate::rig::Rig;
use crate::schedule::events::StepEvents;
use crate::schedule::posing::OutputSchedule;
use crate::schedule::stats::FrameStats;
use crate::schedule::work;
use crate::schedule::workers::{Execution, Workers};
use crate::sim::{self, MachineMut, MachineRef};
use crate::simd::with_standard_floats;
use crate::state::batch::Batch;
use crate::state::character::Character;
use crate::state::detail::Detail;
use crate::state::event::Event;

use crate::state::storage::{Place, Storage};
use crate::state::world::World;

/// A set of characters that share a [`Rig`], each with its own parameters, states and clocks.
///
/// Set parameters, [`update`](Crowd::update), and read the poses, [`events`](Crowd::events) and
/// [root motion](Crowd::root_motion). A call that fails changes nothing. Unless its documentation says more,
/// a method that takes a [`Character`] or an id fails only if that is [stale](crate::ErrorKind::Stale).
///
/// ```
/// use throng::{Crowd, Space, mannequin};
///
/// let rig = mannequin::rig()?;
/// let mut crowd = Crowd::new(&rig);
/// crowd.keep_world_transforms();
/// let walker = crowd.spawn()?;
/// let mut poses = rig.pose_buffer(Space::Skinning, crowd.pose_count())?;
///
/// crowd.set_by_key(walker, "speed", 1.4_f32)?;
/// for _ in 0..60 {
///     crowd.update(1.0 / 60.0, &mut poses)?;
/// }
/// assert!(crowd.world(walker)?.translation[2] > 0.0); // it has walked along +Z
/// # Ok::<(), throng::Error>(())
/// ```
pub struct Crowd {
    rig: Rig,
    /// Tells its snapshots from those of other crowds.
    identity: u64,
    schema: Schema,
    /// The rig's event keys, and any that the host asked for.
    names: Names,
    /// Lane 0 is a new character.
    template: Batch,
    state: State,
    events: StepEvents,
    /// Working memory for a sparse write.
    places: Vec<Place>,
    misplaced: levels::Misplaced,
    ground: ground::GroundWork,
    /// For queries of sockets.
    evaluator: Option<Evaluator>,
    commands: Option<Arc<command::Queue>>,
    workers: Workers<work::Scratch>,
    output: OutputSchedule,
    stats: FrameStats,
    quantises: bool,
    rounding: Rounding,
}

/// All that a rollback must put back.
#[derive(Debug, Default)]
struct State {
    storage: Storage,
    /// It wraps round; only differences matter.
    now: Ticks,
    /// The fraction of a tick that steps have left over.
    carry: f64,
    steps: u64,
    /// Raised by the host since the last step.
    pending: Vec<Event>,
    /// By row, once anyone has had one: how many teleports, so that a receiver can tell of a new one.
    teleports: Vec<u8>,
    waiting_triggers: Vec<waiting_triggers::WaitingTrigger>,
}

impl Clone for State {
    fn clone(&self) -> Self {
        Self {
            storage: self.storage.clone(),
            pending: self.pending.clone(),
            teleports: self.teleports.clone(),
            waiting_triggers: self.waiting_triggers.clone(),
            ..*self
        }
    }

    /// Keeps its memory, so that a snapshot taken again allocates nothing.
    fn clone_from(&mut self, from: &Self) {
        let Self { storage, now, carry, steps, pending, teleports, waiting_triggers } = from;
        (self.now, self.carry, self.steps) = (*now, *carry, *steps);
        self.storage.clone_from(storage);
        self.pending.reserve(pending.capacity().saturating_sub(self.pending.len()));
        self.pending.clone_from(pending);
        self.teleports.clone_from(teleports);
        self.waiting_triggers.clone_from(waiting_triggers);
    }
}

impl Crowd {
    /// Creates an empty crowd of a rig.
    pub fn new(rig: &Rig) -> Self {
        static CROWDS: AtomicU64 = AtomicU64::new(0);
        let (graph, schema) = (&rig.0.graph, rig.0.schema.clone());
        let template = with_standard_floats(|| sim::new_batch(&rig.0, &schema));
        Self {
            rig: rig.clone(),
            identity: CROWDS.fetch_add(1, Ordering::Relaxed),
            names: graph.names.clone(),
            state: State {
                storage: Storage::new(template.clone()),
                pending: Vec::with_capacity(crate::base::BATCH),
                ..State::default()
            },
            schema,
            template,
            events: StepEvents::default(),
            places: Vec::new(),
            misplaced: levels::Misplaced::default(),
            ground: ground::GroundWork::new(),
            evaluator: None,
            commands: None,
            workers: Workers::new(),
            output: OutputSchedule::default(),
            stats: FrameStats::default(),
            quantises: false,
            rounding: Rounding::default(),
        }
    }

    /// Chooses the threads and SIMD instructions that the crowd works with.
    pub fn set_execution(&mut self, execution: Execution) {
        self.workers.execution = execution;
    }

    /// Returns the rig that the crowd's characters share.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// Returns the number of characters in the crowd.
    pub fn len(&self) -> usize {
        self.state.storage.len
    }

    /// Returns whether the crowd has no characters.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the number of rows, which is one more than the highest row ever used. Every slice that is read or
    /// written by row has this length.
    pub fn rows(&self) -> usize {
        self.state.storage.rows.len()
    }

    /// Adds a character in the lowest free row, with default parameters, at the start of its entry states. If the rig
    /// leaves anything to chance, its int parameter `@seed` follows from its row and generation.
    ///
    /// # Errors
    /// Fails if the crowd would pass [`limits::CHARACTERS`](crate::limits::CHARACTERS), or there is not enough memory.
    pub fn spawn(&mut self) -> Result<Character> {
        self.state.storage.reserve(1)?;
        Ok(self.spawn_reserved())
    }

    /// Adds `count` characters, each as [`Crowd::spawn`] does, and returns their handles.
    ///
    /// # Errors
    /// Fails if the crowd would pass [`limits::CHARACTERS`](crate::limits::CHARACTERS), or there is not enough memory.
    pub fn spawn_many(&mut self, count: usize) -> Result<Vec<Character>> {
        self.state.storage.reserve(count)?;
        Ok((0..count).map(|_| self.spawn_reserved()).collect())
    }

    fn spawn_reserved(&mut self) -> Character {
        let State { storage, now, .. } = &mut self.state;
        let character = storage.take_row();
        storage.transit.copy_lane(0, &self.template, 0);
        storage.transit.set_own_time(0, *now);
        storage.transit.rows[0] = character.row;
        storage.transit.parameters.set_seed(
            &self.schema,
            0,
            default_seed(character.row, character.generation),
        );
        storage.insert(Detail::FULL, *now);
        character
    }

    /// Removes a character. Its open regions and its states raise their exits with the next step's events.
    /// Another character may take over its [pose index](Crowd::pose_index).
    pub fn despawn(&mut self, character: Character) -> Result<()> {
        for layer in 0..self.rig.0.graph.layers.len() {
            self.change_machine(character, layer, |machine| machine.abandon())?;
        }
        let storage = &mut self.state.storage;
        storage.take_out(storage.place(character)?);
        storage.free_row(character.row);
        Ok(())
    }

    fn machine(&self, character: Character, instance: usize) -> Result<MachineRef<'_>> {
        self.find(character).map(|(batch, lane)| MachineRef::new(&self.rig.0, batch, instance, lane))
    }

    /// Works on a machine between steps, and keeps the events for the next one.
    fn change_machine(
        &mut self,
        character: Character,
        instance: usize,
        change: impl FnOnce(&mut MachineMut),
    ) -> Result<()> {
        let State { storage, pending, .. } = &mut self.state;
        let (place, known) = (storage.place(character)?, pending.len());
        let (batch, at) = (storage.batch_mut(place), [instance, place.lane()]);
        with_standard_floats(|| change(&mut MachineMut::between_steps(&self.rig.0, batch, at, pending)));
        batch.schedule.stale |= 1 << place.lane();
        pending[known..].iter_mut().for_each(|event| (event.character, event.time) = (character, 0.0));
        Ok(())
    }

    /// Returns whether a handle's character is alive in the crowd.
    pub fn contains(&self, character: Character) -> bool {
        self.character(character.row()) == Some(character)
    }

    /// Returns the character in a row, or `None` if the row is vacant or past the last.
    pub fn character(&self, row: usize) -> Option<Character> {
        let entry = self.state.storage.rows.get(row)?;
        entry.place().map(|_| Character { row: row as u32, generation: entry.generation })
    }

    /// Returns every character, in order of row.
    pub fn characters(&self) -> impl Iterator<Item = Character> {
        (0..self.rows()).filter_map(|row| self.character(row))
    }

    /// Returns the events of the last step: first those that the host caused before it, then each character's in order
    /// of time. The order does not depend on threads.
    pub fn events(&self) -> &[Event] {
        self.events.as_slice()
    }

    /// Returns the [events](Crowd::events) of the last step that have the given key.
    pub fn events_of(&self, key: EventKey) -> impl Iterator<Item = &Event> {
        self.events().iter().filter(move |event| event.key == key)
    }

    /// Returns the id of a marker's, region's or state's key. As with parameters, a key that the rig does not have is
    /// created, so that one script serves many rigs.
    ///
    /// # Errors
    /// Fails if the key is unknown and the schema is [frozen](Crowd::freeze).
    pub fn event_key(&mut self, key: &str) -> Result<EventKey> {
        match self.names.get(key) {
            None if self.schema.frozen => {
                Err(names::unknown("event key", key, self.names.list.iter().map(String::as_str)))
            }
            _ => Ok(self.names.intern(key)),
        }
    }

    /// Returns every event key with its text, in order of [`EventKey::index`].
    pub fn event_keys(&self) -> impl ExactSizeIterator<Item = (EventKey, &str)> {
        self.names.list.iter().enumerate().map(|(index, name)| (EventKey(index as u32), name.as_str()))
    }

    /// Returns the text of an event key. It is empty for a key from another crowd that this one lacks.
    pub fn event_name(&self, key: EventKey) -> &str {
        self.names.list.get(key.index()).map_or("", String::as_str)
    }

    /// Gives each character a [world transform](Crowd::world), to which its root motion is added from now on.
    pub fn keep_world_transforms(&mut self) {
        self.template.worlds.resize(crate::base::BATCH, World::ORIGIN);
        self.widen();
    }

    /// Gives every batch the columns that were added.
    fn widen(&mut self) {
        self.template.parameters.add_columns(&self.schema);
        let has_worlds = self.keeps_worlds();
        self.state.storage.widen(&self.schema, has_worlds);
    }

    /// Returns the bytes of memory that the crowd holds for its characters: their columns, their rows, and their
    /// batches' pools.
    pub fn state_bytes(&self) -> usize {
        self.state.storage.bytes() + self.state.teleports.capacity()
    }

    fn check_rows(&self, len: usize) -> Result<()> {
        let rows = self.rows();
        ensure!(len == rows, BufferSize, "the slice has {len} items, but the crowd has {rows} rows");
        Ok(())
    }

    /// Fills a slice by row; vacant rows get `vacant`.
    fn gather<T: Copy>(&self, out: &mut [T], vacant: T, read: impl Fn(&Batch, Place) -> T) -> Result<()> {
        self.check_rows(out.len())?;
        let storage = &self.state.storage;
        for (item, row) in out.iter_mut().zip(&storage.rows) {
            *item = row.place().map_or(vacant, |place| read(storage.batch(place), place));
        }
        Ok(())
    }

    fn find(&self, character: Character) -> Result<(&Batch, usize)> {
        let place = self.state.storage.place(character)?;
        Ok((self.state.storage.batch(place), place.lane()))
    }

    #[inline]
    fn find_mut(&mut self, character: Character) -> Result<(&mut Batch, usize)> {
        let place = self.state.storage.place(character)?;
        Ok((self.state.storage.batch_mut(place), place.lane()))
    }
}

impl fmt::Debug for Crowd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Crowd").field("rig", &self.rig).field("len", &self.len()).finish_non_exhaustive()
    }
}
