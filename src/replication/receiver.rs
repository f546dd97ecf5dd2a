//! Holds the recipes that packets bring, and poses them.

use std::fmt;

use super::history::History;
use super::packet::{self, Kind, POSES, Records};
use super::sender::{EVENT_KINDS, key_hash};
use crate::base::bytes::Reader;
use crate::base::error::{Result, ensure, error};
use crate::base::limits;
use crate::base::motion::{Motion, Placement};
use crate::base::operation::Operation;
use crate::base::profile::zone;
use crate::crowd::Crowd;
use crate::evaluator::{Evaluator, Recipes};
use crate::graph::{EventKey, LayerId};
use crate::pose::{Instance, Output};
use crate::recipe::{RecipeList, Task};
use crate::rig::Rig;
use crate::schedule::workers::Execution;
use crate::simd::with_standard_floats;
use crate::state::character::Character;
use crate::state::event::{Event, SlotId};

const DEFAULT_DEPTH: usize = 4;
const MOST_DEPTH: usize = 1_024;
/// Whatever its own graph needs, a receiver has room for a recipe of this many bytes and poses.
const LEAST_ROOM: (usize, usize) = (256, 16);
/// A packet is known for a duplicate while it is among this many of the newest.
const REMEMBERED_PACKETS: usize = 4_096;

/// Where in its packet a record's recipe starts and ends, and its world transform.
type Body = ([u16; 2], Placement);

/// The client's end of a connection: recipes by row and by tick, with no graph.
///
/// A server can also [`record`](Receiver::record) into one, and ask where joints were at an earlier tick.
pub struct Receiver {
    rig: Rig,
    history: History,
    evaluator: Evaluator,
    most_poses: usize,
    /// One more than the sequence number last seen at each remainder.
    seen: Vec<u32>,
    /// The hash of each key that the host asked for.
    keys: Vec<u32>,
    events: Vec<Event>,
    newest: Option<u32>,
    /// Working memory: a packet's records, once checked. One with no body is a despawn.
    checked: Vec<(Character, Option<Body>)>,
    incoming: Vec<Event>,
    recipe: RecipeList,
}

impl Receiver {
    /// One for rows below `capacity`, which keeps each character's last four recipes. `pose_hash` is the
    /// sender's [`Rig::pose_hash`].
    ///
    /// # Errors
    /// If that is not this rig's, or there is not the memory.
    pub fn new(rig: &Rig, pose_hash: u64, capacity: usize) -> Result<Self> {
        Self::with_depth(rig, pose_hash, capacity, DEFAULT_DEPTH)
    }

    /// [`Receiver::new`], keeping `depth` recipes of each character.
    ///
    /// # Errors
    /// As [`Receiver::new`], and unless `depth` is from 1 to 1,024.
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
        let mut evaluator = Evaluator::new(rig);
        evaluator.expected_tasks = 2 * cost.tasks + 2;
        let room = rig.0.wire.most_bytes(cost.tasks).max(LEAST_ROOM.0 + rig.0.wire.inputs.most_bytes());
        Ok(Self {
            rig: rig.clone(),
            history: History::new(capacity, depth, room)?,
            evaluator,
            most_poses: cost.poses.max(LEAST_ROOM.1),
            seen: vec![0; REMEMBERED_PACKETS],
            keys: Vec::new(),
            events: Vec::new(),
            newest: None,
            checked: Vec::with_capacity(packet::MOST_BYTES / 2),
            incoming: Vec::new(),
            recipe: RecipeList::with_capacity(1, limits::TASKS, rig.modifier_inputs().len()),
        })
    }

    /// Chooses the threads and instructions that it works with.
    pub fn set_execution(&mut self, execution: Execution) {
        self.evaluator.set_execution(execution);
    }

    /// Takes in a packet, whole or not at all. A duplicate changes nothing, and a late one only fills a gap.
    ///
    /// # Errors
    /// If it is damaged, of a later version or another rig, or has a row or a recipe that there is no room for.
    pub fn receive(&mut self, packet: &[u8]) -> Result<()> {
        zone!("decode");
        let (header, mut records) = packet::open(&POSES, packet, (self.rig.pose_hash(), "pose hash"))?;
        self.check(&mut records, packet.len() - crate::base::bytes::Format::TRAILER)
            .map_err(|error| records.input.locate(error).about("in the packet"))?;

        let mark = header.sequence.wrapping_add(1);
        if std::mem::replace(&mut self.seen[header.sequence as usize % REMEMBERED_PACKETS], mark) != mark {
            self.events.append(&mut self.incoming);
        }
        self.newest = self.newest.max(Some(header.tick));
        for &(character, body) in &self.checked {
            match body {
                Some(([start, end], placement)) => {
                    self.history.keep(character, header.tick, &packet[start.into()..end.into()], placement)
                }
                None => _ = self.history.hear(character, header.tick, false),
            }
        }
        Ok(())
    }

    /// `end` is where in the packet the records end.
    fn check(&mut self, records: &mut Records, end: usize) -> Result<()> {
        self.checked.clear();
        self.incoming.clear();
        while let Some((character, kind)) = records.next(self.history.capacity())? {
            let input = &mut records.input;
            match kind {
                Kind::Gone => self.checked.push((character, None)),
                Kind::Event => self.incoming.extend(read_event(character, &self.keys, input)?),
                Kind::Plain | Kind::WithWorld => {
                    self.recipe.tasks.clear();
                    let start = end - input.rest().len();
                    let (len, poses) = self.rig.0.wire.decode(input.rest(), &mut self.recipe.tasks)?;
                    self.check_room(len, poses)?;
                    input.take(len)?;
                    let placement =
                        if kind == Kind::WithWorld { read_placement(input)? } else { Placement::default() };
                    self.checked.push((character, Some(([start as u16, (start + len) as u16], placement))));
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn check_room(&self, bytes: usize, poses: usize) -> Result<()> {
        let fits = bytes <= self.history.stride && poses <= self.most_poses;
        ensure!(
            fits,
            Limit,
            "a recipe of {bytes} bytes and {poses} poses is too large; give the receiver's rig the sender's graph"
        );
        Ok(())
    }

    /// Takes in every character of a crowd as if by packets, and forgets those that are gone. If the crowd
    /// has a [`Sender`](super::Sender), these are the very poses that its clients see.
    ///
    /// # Errors
    /// If the crowd is of another rig, or has more rows or larger recipes than there is room for.
    pub fn record(&mut self, crowd: &Crowd, tick: u32) -> Result<()> {
        let (rows, capacity, cost) = (crowd.rows(), self.history.capacity(), crowd.rig().0.graph.cost);
        ensure!(
            crowd.rig().pose_hash() == self.rig.pose_hash(),
            Mismatch,
            "the crowd's pose hash is not the receiver's"
        );
        ensure!(rows <= capacity, Limit, "the crowd has {rows} rows, and the receiver room for {capacity}");
        self.check_room(self.rig.0.wire.most_bytes(cost.tasks), cost.poses)?;
        let mut bytes = std::mem::take(&mut self.recipe.bytes);
        for character in crowd.characters() {
            bytes.clear();
            crowd.encode_recipe(character, &mut self.recipe, &mut bytes)?;
            self.history.keep(character, tick, &bytes, crowd.placement(character)?);
        }
        (self.recipe.bytes, self.newest) = (bytes, self.newest.max(Some(tick)));
        self.history.forget_before(tick);
        Ok(())
    }

    /// Forgets characters that nothing has been heard of since before `tick`: those that the sender no longer
    /// chooses, and any whose despawn never arrived.
    pub fn forget_before(&mut self, tick: u32) {
        self.history.forget_before(tick);
    }

    /// The highest tick so far. To ride out loss, show a time a few packets behind it.
    pub fn newest_tick(&self) -> Option<u32> {
        self.newest
    }

    /// One more than the highest row heard of: the poses that [`Receiver::pose`] writes.
    pub fn rows(&self) -> usize {
        self.history.rows
    }

    /// The sender's handle of the character in a row, if one is there.
    pub fn character(&self, row: usize) -> Option<Character> {
        self.history.character(row)
    }

    /// Asks for the events of a key, and returns the id that they will carry here. Others are dropped.
    pub fn event_key(&mut self, key: &str) -> EventKey {
        let hash = key_hash(key);
        if !self.keys.contains(&hash) {
            self.keys.push(hash);
        }
        EventKey(self.keys.iter().position(|&known| known == hash).unwrap_or(0) as u32)
    }

    /// The events that have arrived and are not yet drained. Those of a lost packet are lost.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// Takes those events.
    pub fn drain_events(&mut self) -> impl ExactSizeIterator<Item = Event> + '_ {
        self.events.drain(..)
    }

    /// Writes a pose for each row at a time in ticks. Between two ticks it blends their poses, and outside
    /// those that it has it holds the nearest. A vacant row gets the rest pose.
    ///
    /// # Errors
    /// If the time is not finite, or the output has no room for [`Receiver::rows`] poses.
    pub fn pose<'a>(&mut self, tick: f64, out: impl Into<Output<'a>>) -> Result<()> {
        ensure!(tick.is_finite(), Invalid, "the tick is {tick}");
        let (rig, history, mut out) = (&self.rig, &self.history, out.into());
        let (rows, instances, is_in_world) =
            (history.rows, out.instances.take(), out.format.space.is_in_world());
        let has = instances.as_ref().map_or(rows, |instances| instances.len());
        ensure!(
            has >= rows,
            BufferSize,
            "{rows} rows need as many instance records, but the buffer has {has}"
        );
        out.format.check_scale(|| history.has_scales)?;
        self.evaluator.run(rows, 2 * self.most_poses, out, |rows, list| {
            rows.clone().for_each(|row| write_recipe(rig, history, row, tick, list));
            if is_in_world {
                list.placements.extend(rows.map(|row| history.placement(row, tick).unwrap_or_default()));
            }
        })?;
        with_standard_floats(|| {
            for (instance, row) in instances.into_iter().flatten().zip(0..rows as u32) {
                let placement = history.placement(row as usize, tick);
                *instance = placement.map_or(Instance::NONE, |placement| Instance::new(placement, row, row));
            }
        });
        Ok(())
    }

    /// Appends the recipes of some characters at a time in ticks, as for [`Evaluator::joints`].
    ///
    /// # Errors
    /// If the time is not finite, a character is not here, or the list is for another rig.
    pub fn write_recipes(&self, characters: &[Character], tick: f64, out: &mut Recipes) -> Result<()> {
        out.check_rig(&self.rig)?;
        characters.iter().try_for_each(|&character| self.world(character, tick).map(drop))?;
        characters.iter().for_each(|character| {
            write_recipe(&self.rig, &self.history, character.row(), tick, &mut out.list);
            out.list.placements.push(self.history.placement(character.row(), tick).unwrap_or_default());
        });
        out.most_poses = out.most_poses.max(2 * self.most_poses);
        Ok(())
    }

    /// A character's world transform at a time in ticks; the origin if none is sent.
    ///
    /// # Errors
    /// If the time is not finite, or the character is not here.
    pub fn world(&self, character: Character, tick: f64) -> Result<Motion> {
        ensure!(tick.is_finite(), Invalid, "the tick is {tick}");
        let found = self
            .history
            .placement(character.row(), tick)
            .map(|placement| placement.world)
            .filter(|_| self.character(character.row()) == Some(character));
        found.ok_or_else(|| error!(Stale, "the receiver has no such character in row {}", character.row))
    }

    /// [`Receiver::world`] for every row; a vacant one gets the origin.
    ///
    /// # Errors
    /// If the time is not finite, or the slice's length is not [`Receiver::rows`].
    pub fn worlds(&self, tick: f64, out: &mut [Motion]) -> Result<()> {
        let (len, rows) = (out.len(), self.rows());
        ensure!(len == rows, BufferSize, "the slice has {len} items, but the receiver has {rows} rows");
        ensure!(tick.is_finite(), Invalid, "the tick is {tick}");
        for (row, world) in out.iter_mut().enumerate() {
            *world = self.character(row).map_or(Ok(Motion::NONE), |character| self.world(character, tick))?;
        }
        Ok(())
    }
}

fn write_recipe(rig: &Rig, history: &History, row: usize, tick: f64, list: &mut RecipeList) {
    let decode = |bytes, tasks: &mut Vec<Task>| {
        let decoded = rig.0.wire.decode(bytes, tasks);
        debug_assert!(decoded.is_ok(), "it was checked when it came");
    };
    if let Some(((_, first), next)) = history.around(row, tick) {
        decode(first, &mut list.tasks);
        if let Some(((_, second), weight)) = next {
            // The modifiers act once, on the blend, so that a hand stays on its target between two ticks.
            let inputs = &rig.0.wire.inputs;
            inputs.set_aside(list);
            list.tasks.push(Task::Begin);
            decode(second, &mut list.tasks);
            inputs.set_aside(list);
            list.tasks.push(Task::Apply { operation: Operation::Blend, weight, mask: None });
            inputs.push_between(weight, list);
        }
    }
    list.end_recipe();
}

fn read_placement(input: &mut Reader) -> Result<Placement> {
    let mut number = || input.float(1e30);
    let world = Motion { translation: [number()?, number()?, number()?], yaw: number()? };
    let scale = if input.version > 1 { input.float(limits::SCALE)? } else { 1.0 };
    ensure!(scale > 0.0, Invalid, "a scale is {scale}");
    Ok(Placement { world, scale })
}

fn read_event(character: Character, keys: &[u32], input: &mut Reader) -> Result<Option<Event>> {
    let (code, hash) = (input.index(2 * EVENT_KINDS.len(), "kind of event")?, input.word()?);
    let (time, weight, count) = (input.float(f32::MAX)?, input.float(f32::MAX)?, input.number()?);
    let slot =
        SlotId { layer: LayerId(input.index(limits::LAYERS, "layer")? as u8), serial: input.number()? };
    let key = keys.iter().position(|&known| known == hash).map(|index| EventKey(index as u32));
    Ok(key.map(|key| Event {
        character,
        kind: EVENT_KINDS[code / 2],
        key,
        time,
        weight,
        count,
        slot,
        interrupted: code % 2 == 1,
    }))
}

impl fmt::Debug for Receiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiver")
            .field("rows", &self.rows())
            .field("newest_tick", &self.newest)
            .finish_non_exhaustive()
    }
}
