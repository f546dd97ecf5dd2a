//! Takes in packets, or a crowd, and keeps what they say.

use std::fmt;

use glam::DVec3;

use super::baselines::Baselines;
use super::contents::{Contents, Setting};
use super::history::{Departure, History};
use super::records::key_hash;
use crate::base::error::{Result, ensure};
use crate::base::limits;
use crate::base::profile::zone;
use crate::crowd::Crowd;
use crate::evaluator::Evaluator;
use crate::graph::EventKey;
use crate::recipe::RecipeList;
use crate::replication::link::{self, Admission, Header, Inbox, POSES};
use crate::rig::Rig;
use crate::schedule::workers::Execution;
use crate::simd::with_standard_floats;
use crate::state::event::Event;

const DEFAULT_DEPTH: usize = 4;
const MOST_DEPTH: usize = 1_024;
/// By default, a character that is this many times its size from where it last was has been teleported.
const TELEPORT_SIZES: f64 = 10.0;
/// A choice of meshes takes at most this many bytes.
const CHOICE_BYTES: usize = 5;

/// The client's end of a connection, which keeps recipes by row and by tick, and poses them with no graph.
///
/// A server can also [`record`](Receiver::record) into one, and ask where joints were at an earlier tick.
///
/// ```
/// use throng::replication::{Receiver, Sender};
/// use throng::{Crowd, Space, mannequin};
///
/// let rig = mannequin::rig()?;
/// let mut crowd = Crowd::new(&rig);
/// let character = crowd.spawn()?;
/// let mut packets = Vec::new();
/// Sender::new(&mut crowd).write(&crowd, 7, &[character], |packet| packets.push(packet.to_vec()))?;
///
/// let mut receiver = Receiver::new(&rig, rig.pose_hash(), 100)?;
/// for packet in &packets {
///     receiver.receive(packet)?;
/// }
/// assert_eq!(receiver.character(0), Some(character));
/// let mut poses = rig.pose_buffer(Space::Skinning, receiver.rows())?;
/// receiver.pose(7.0, &mut poses)?;
/// # Ok::<(), throng::Error>(())
/// ```
pub struct Receiver {
    pub(super) rig: Rig,
    pub(super) history: History,
    pub(super) evaluator: Evaluator,
    /// The poses that the largest recipe so far begins.
    pub(super) most_poses: usize,
    inbox: Inbox,
    baselines: Baselines,
    newest: Option<u32>,
    /// The hash of each key that the host asked for.
    keys: Vec<u32>,
    /// Those not yet drained, in the order that they came; and the tick of each.
    events: Vec<Event>,
    event_ticks: Vec<u32>,
    /// Working memory.
    due: Vec<(u32, usize, Event)>,
    contents: Contents,
    recipe: RecipeList,
}

impl Receiver {
    /// Creates a receiver for rows below `capacity`, which keeps each character's last four recipes. `pose_hash` is the
    /// sender's [`Rig::pose_hash`].
    ///
    /// # Errors
    /// Fails if the pose hash is not this rig's, the capacity is over [`limits::CHARACTERS`], or there is not enough
    /// memory.
    pub fn new(rig: &Rig, pose_hash: u64, capacity: usize) -> Result<Self> {
        Self::with_depth(rig, pose_hash, capacity, DEFAULT_DEPTH)
    }

    /// Creates a receiver as [`Receiver::new`] does, but one that keeps each character's last `depth` recipes.
    ///
    /// # Errors
    /// Fails as [`Receiver::new`] does, or if `depth` is not from 1 to 1,024.
    pub fn with_depth(rig: &Rig, pose_hash: u64, capacity: usize, depth: usize) -> Result<Self> {
        let (own, cost) = (rig.pose_hash(), rig.0.graph.cost);
        ensure!(
            pose_hash == own,
            Mismatch,
            "the sender has another rig: its pose hash is {pose_hash:016x}, and this one's is {own:016x}"
        );
        ensure!(
            capacity <= limits::CHARACTERS,
            Limit,
            "{capacity} characters; the limit is {}",
            limits::CHARACTERS
        );
        ensure!(
            (1..=MOST_DEPTH).contains(&depth),
            Limit,
            "a receiver keeps from 1 to {MOST_DEPTH} recipes a character, not {depth}"
        );
        let mut history = History::new(capacity, depth, (TELEPORT_SIZES * size_of_skeleton(rig)) as f32)?;
        history.reserve(0)?;
        let mut evaluator = Evaluator::new(rig);
        evaluator.expected_tasks = 2 * cost.tasks + 2;
        Ok(Self {
            rig: rig.clone(),
            history,
            evaluator,
            most_poses: cost.poses,
            inbox: Inbox::new(&POSES),
            baselines: Baselines::new(capacity)?,
            newest: None,
            keys: Vec::new(),
            events: Vec::new(),
            event_ticks: Vec::new(),
            due: Vec::new(),
            contents: Contents::new(),
            recipe: RecipeList::with_capacity(1, cost.tasks, rig.modifier_inputs().len()),
        })
    }

    /// Returns the rig that the receiver poses.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// Chooses the threads and SIMD instructions that the receiver works with.
    pub fn set_execution(&mut self, execution: Execution) {
        self.evaluator.set_execution(execution);
    }

    /// Sets the distance, in the asset's units, beyond which a move counts as a [teleport](Crowd::teleport); by default
    /// ten times the skeleton's size, and at least 10.
    ///
    /// A character that moves farther between two ticks that the receiver has is never shown on the way. The distance
    /// grows with a scale above 1, and may be infinite.
    ///
    /// # Errors
    /// Fails unless the distance is above 0.
    pub fn set_teleport_distance(&mut self, distance: f32) -> Result<()> {
        ensure!(distance > 0.0, Invalid, "the distance is {distance}; it must be above 0");
        self.history.teleport_distance = distance;
        Ok(())
    }

    /// Takes in a packet, whole or not at all. A duplicate changes nothing, and a late one only fills a gap.
    ///
    /// The first packet of a new [`Sender`](super::Sender) replaces all the characters of the last, whose own packets
    /// are then ignored. So is a packet of differences from states that this receiver does not have. Only a receiver
    /// that has never been asked for an [acknowledgement](Receiver::acknowledgement) hears senders side by side: an
    /// earlier one that writes on past the new one's first tick is heard again.
    ///
    /// # Errors
    /// Fails if the packet is damaged, is of a later version or another rig, or has a row or a recipe that there is no
    /// room for.
    pub fn receive(&mut self, packet: &[u8]) -> Result<()> {
        zone!("decode");
        let (header, records) = link::open(&POSES, packet, (self.rig.pose_hash(), "pose hash"))?;
        let baselines = self.inbox.is_current(header.session).then_some(&self.baselines);
        let setting = Setting { header, wire: &self.rig.0.wire, rows: self.history.capacity(), baselines };
        let is_whole = with_standard_floats(|| self.contents.read(setting, records))
            .map_err(|error| error.about("in the packet"))?;
        for state in &self.contents.states {
            self.history.reserve(state.body.len())?;
            state.offer.map_or(Ok(()), |_| self.baselines.reserve(state.body.len()))?;
        }
        match self.inbox.admit(&header) {
            Admission::Ignored => return Ok(()),
            Admission::Heard => {}
            Admission::Replaces => self.start_again(header.tick),
        }
        if is_whole {
            self.keep_contents(header);
        }
        Ok(())
    }

    fn start_again(&mut self, tick: u32) {
        self.history.clear();
        self.baselines.clear();
        self.newest = None;
        // Ticks may start again too, and then the last sender's events would never be due.
        self.event_ticks.iter_mut().for_each(|own| *own = tick.min(*own));
    }

    fn keep_contents(&mut self, header @ Header { tick, .. }: Header) {
        let (Contents { states, departures, events, bytes, most_poses, .. }, is_new) =
            (&self.contents, self.inbox.take_packet(&header));
        (self.newest, self.most_poses) = (self.newest.max(Some(tick)), self.most_poses.max(*most_poses));
        for state in states {
            let (character, body) = (state.character, &bytes[state.body.clone()]);
            self.history.keep(character, tick, state.description, body);
            if let Some((place, in_use)) = state.offer {
                self.baselines.keep((character.row, character.generation), (tick, in_use), place, body);
            }
        }
        departures.iter().for_each(|&(row, departure)| self.history.depart(row as usize, departure));
        for record in events {
            if record.id.map_or(is_new, |id| self.inbox.take_event(&header, id))
                && let Some(key) = self.keys.iter().position(|&known| known == record.key_hash)
            {
                self.events.push(Event { key: EventKey(key as u32), ..record.event });
                self.event_ticks.push(tick - record.age);
            }
        }
    }

    /// Returns the acknowledgement to send back to
    /// [`Sender::receive_acknowledgement`](super::Sender::receive_acknowledgement), about once a tick. It says which
    /// packets have arrived, in some tens of bytes, and may itself be lost or late.
    pub fn acknowledgement(&mut self) -> &[u8] {
        self.inbox.acknowledgement()
    }

    /// Takes in every character of a crowd as if by packets; those that are gone keep their past. If the crowd has a
    /// [`Sender`](super::Sender), these are the very poses that its clients see.
    ///
    /// Recording a tick again, as after a rollback, replaces it and forgets all that came after.
    ///
    /// # Errors
    /// Fails if the crowd is of another rig, or has more rows than there is room for.
    pub fn record(&mut self, crowd: &Crowd, tick: u32) -> Result<()> {
        let (rows, capacity) = (crowd.rows(), self.history.capacity());
        ensure!(
            crowd.rig().pose_hash() == self.rig.pose_hash(),
            Mismatch,
            "the crowd's pose hash is not the receiver's"
        );
        ensure!(rows <= capacity, Limit, "the crowd has {rows} rows, and the receiver room for {capacity}");
        self.history.reserve(most_body_bytes(crowd.rig()))?;
        if Some(tick) <= self.newest {
            self.history.forget_from(tick);
        }
        (self.newest, self.most_poses) = (Some(tick), self.most_poses.max(crowd.rig().0.graph.cost.poses));
        with_standard_floats(|| {
            (0..rows.max(self.rows())).try_for_each(|row| self.record_row(crowd, row, tick))
        })
    }

    fn record_row(&mut self, crowd: &Crowd, row: usize, tick: u32) -> Result<()> {
        let (last, own, bytes) = (self.character(row), crowd.character(row), &mut self.contents.bytes);
        if let Some(gone) = last.filter(|_| last != own) {
            self.history.depart(row, Departure { generation: gone.generation, tick, empties_row: true });
        }
        if let Some(character) = own {
            bytes.clear();
            let mut description = crowd.describe(character, &mut self.recipe, bytes, &mut ())?;
            description.placement.world = crowd.rounding().round(description.placement.world);
            self.history.keep(character, tick, description, bytes);
        }
        Ok(())
    }

    /// Forgets characters that nothing has been heard of since before `tick`, past and all: those that the sender no
    /// longer chooses, and any whose despawn never arrived.
    pub fn forget_before(&mut self, tick: u32) {
        self.history.forget_before(tick);
    }

    /// Returns the highest tick received or recorded so far, or `None` before the first. To ride out loss, show a time
    /// a few packets behind it. It goes back if a new sender's ticks do, or an earlier tick is recorded again.
    pub fn newest_tick(&self) -> Option<u32> {
        self.newest
    }

    /// Asks for the events of a key, and returns the id that they will carry here. Events of keys that were not asked
    /// for are dropped.
    pub fn event_key(&mut self, key: &str) -> EventKey {
        let hash = key_hash(key);
        if !self.keys.contains(&hash) {
            self.keys.push(hash);
        }
        EventKey(self.keys.iter().position(|&known| known == hash).unwrap_or(0) as u32)
    }

    /// Returns the events that have arrived and are not yet drained. Those of a lost packet are lost, unless they are
    /// [reliable](super::Sender::send_reliably).
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// Returns the tick at which each of [`Receiver::events`] was written, however late it came.
    #[doc(hidden)]
    pub fn event_ticks(&self) -> &[u32] {
        &self.event_ticks
    }

    /// Removes and returns all the events that have arrived, in the order that they came.
    pub fn drain_events(&mut self) -> impl ExactSizeIterator<Item = Event> + '_ {
        self.event_ticks.clear();
        self.events.drain(..)
    }

    /// Removes and returns the events that are due at a time in ticks, each with its tick and in order of tick. Given
    /// the time that is [posed](Receiver::pose), it plays them in step with the poses. One that arrives late is in the
    /// next call's, even if those of later ticks have been returned.
    pub fn drain_due_events(&mut self, tick: f64) -> impl ExactSizeIterator<Item = (u32, Event)> + '_ {
        let is_due = |own: u32| f64::from(own) <= tick;
        let mut ticks = self.event_ticks.iter().copied().enumerate();
        self.events.retain(|&event| {
            let due = ticks.next().filter(|&(_, own)| is_due(own));
            self.due.extend(due.map(|(arrival, own)| (own, arrival, event)));
            due.is_none()
        });
        self.event_ticks.retain(|&own| !is_due(own));
        self.due.sort_unstable_by_key(|&(own, arrival, _)| (own, arrival));
        self.due.drain(..).map(|(own, _, event)| (own, event))
    }
}

/// The largest side of a box round the joints at rest, or 1 if that is less.
fn size_of_skeleton(rig: &Rig) -> f64 {
    let points = rig.skeleton().rest_models().into_iter().map(|model| model.translation);
    let (low, high) =
        points.fold((DVec3::MAX, DVec3::MIN), |(low, high), point| (low.min(point), high.max(point)));
    (high - low).max_element().max(1.0)
}

fn most_body_bytes(rig: &Rig) -> usize {
    rig.0.wire.most_bytes(rig.0.graph.cost.tasks) + CHOICE_BYTES * rig.0.graph.mesh_choices.len()
}

impl fmt::Debug for Receiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiver")
            .field("rows", &self.rows())
            .field("newest_tick", &self.newest)
            .finish_non_exhaustive()
    }
}
