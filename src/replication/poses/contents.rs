//! All that one pose packet says, read and checked before any of it takes effect.

use std::ops::Range;

use super::baselines::Baselines;
use super::difference::{self, Place};
use super::history::Departure;
use super::records::{self, EventRecord, Kind};
use crate::base::bits::{BitReader, SLACK_BYTES};
use crate::base::bytes::Reader;
use crate::base::error::{Result, ensure, error};
use crate::base::motion::{Motion, Placement};
use crate::base::rounding::Rounding;
use crate::crowd::Description;
use crate::recipe::{Number, Task, Wire};
use crate::replication::link::{Context, Header, Records};
use crate::state::character::Character;

/// A few bits can stand for a large recipe. A sender's records grow to some tens of times their size, and a forged
/// packet's must not grow to thousands.
const MOST_UNPACKED_BYTES: usize = 16 << 20;
/// Lists start with room for the records of a packet of the usual size.
const USUAL_RECORDS: usize = 1_024;

#[derive(Clone, Debug)]
pub(super) struct State {
    pub character: Character,
    pub description: Description,
    /// Among [`Contents::bytes`].
    pub body: Range<usize>,
    /// If it is to be kept as a baseline: its place as it was sent, and the tick of the baseline that it used.
    pub offer: Option<(Place, Option<u32>)>,
}

#[derive(Debug)]
pub(super) struct Contents {
    pub states: Vec<State>,
    pub departures: Vec<(u32, Departure)>,
    pub events: Vec<EventRecord>,
    pub bytes: Vec<u8>,
    /// The poses that its largest recipe begins.
    pub most_poses: usize,
    /// Working memory.
    tasks: Vec<Task>,
    numbers: Vec<Number>,
}

/// What a packet is read against.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub header: Header,
    pub wire: &'a Wire,
    pub rows: usize,
    /// `None` if they are of another session.
    pub baselines: Option<&'a Baselines>,
}

impl Contents {
    pub fn new() -> Self {
        Self {
            states: Vec::with_capacity(USUAL_RECORDS),
            departures: Vec::with_capacity(USUAL_RECORDS),
            events: Vec::with_capacity(USUAL_RECORDS),
            bytes: Vec::with_capacity(32 * USUAL_RECORDS),
            most_poses: 0,
            tasks: Vec::with_capacity(USUAL_RECORDS),
            numbers: Vec::with_capacity(USUAL_RECORDS),
        }
    }

    /// Returns false if a baseline is missing. Nothing after that can be read, so the packet is as good as lost.
    pub fn read(&mut self, setting: Setting, mut input: Reader) -> Result<bool> {
        self.states.clear();
        self.departures.clear();
        self.events.clear();
        self.bytes.clear();
        self.most_poses = 0;
        if input.version == 1 {
            let mut records = Records::new(input);
            return self
                .read_version_1(setting, &mut records)
                .map(|()| true)
                .map_err(|error| records.input.locate(error));
        }
        let mut bits = BitReader::new(input.rest());
        self.read_records(setting, &mut bits).map_err(|error| {
            _ = input.take((bits.position / 8).min(bits.bytes.len()));
            input.locate(error)
        })
    }

    fn read_records(&mut self, setting: Setting, input: &mut BitReader) -> Result<bool> {
        let (mut context, tick) = (Context::default(), setting.header.tick);
        let tick_before =
            |age: u32| tick.checked_sub(age).ok_or_else(|| error!(Invalid, "a record is from before tick 0"));
        while let Some((kind, row)) = Kind::take(input, &mut context, setting.rows)? {
            match kind {
                Kind::State if self.read_state(setting, row, input, &mut context)? => {}
                Kind::State => return Ok(false),
                Kind::Departure => {
                    let (generation, tick) = (input.take_word(), tick_before(input.take_word())?);
                    self.departures.push((row, Departure { generation, tick, empties_row: true }));
                }
                Kind::Event => {
                    let record = EventRecord::take(row, input, &mut context)?;
                    self.events.push(tick_before(record.age).map(|_| record)?);
                }
            }
        }
        Ok(true)
    }

    /// Undoes [`StateRecord::put`](records::StateRecord::put), after the record's start.
    fn read_state(
        &mut self,
        setting: Setting,
        row: u32,
        input: &mut BitReader,
        context: &mut Context,
    ) -> Result<bool> {
        let (is_offered, has_baseline, first) = (input.take_flag(), input.take_flag(), self.bytes.len());
        ensure!(first <= MOST_UNPACKED_BYTES, Limit, "its recipes take over {MOST_UNPACKED_BYTES} bytes");
        let (has_its_shape, mut in_use, mut baseline) = (has_baseline && input.take_flag(), None, None);
        if has_baseline {
            context.baseline_age = input.take_near(context.baseline_age);
            in_use = setting.header.tick.checked_sub(context.baseline_age);
            baseline = setting.baselines.zip(in_use).and_then(|(baselines, tick)| baselines.find(row, tick));
            if baseline.is_none() {
                return Ok(false);
            }
        }
        let (generation, known) = baseline
            .map_or_else(|| (input.take_word(), Place::ORIGIN), |(kept, _)| (kept.generation, kept.place));
        let place = Place::take(known, input);
        match baseline.filter(|_| has_its_shape) {
            Some((_, body)) => {
                self.tasks.clear();
                self.numbers.clear();
                setting.wire.decode(body.bytes, &mut self.tasks, &mut self.numbers)?;
                difference::take_differences(input, body, &self.numbers, &mut self.bytes);
            }
            None => difference::take_whole(input, &mut self.bytes)?,
        }
        ensure!(input.len().is_some(), Invalid, "the data ends too soon");
        let rounding =
            u8::try_from(setting.header.setting).map_err(|_| error!(Invalid, "its rounding is unknown"))?;
        let ((placement, teleports), body) = (place.resolve(Rounding(rounding))?, first..self.bytes.len());
        let description =
            Description { placement, teleports, recipe_len: self.check_body(setting.wire, first)? };
        let (character, offer) = (Character { row, generation }, is_offered.then_some((place, in_use)));
        self.states.push(State { character, description, body, offer });
        Ok(true)
    }

    /// Checks that the last bytes, from `first` on, are a recipe and choices of meshes. Returns the recipe's length.
    fn check_body(&mut self, wire: &Wire, first: usize) -> Result<usize> {
        let end = self.bytes.len();
        self.bytes.extend([0; SLACK_BYTES]);
        self.tasks.clear();
        let (len, poses) = wire.decode(&self.bytes[first..], &mut self.tasks, &mut ())?;
        self.bytes.truncate(end);
        self.most_poses = self.most_poses.max(poses);
        let choices =
            self.bytes.get(first + len..).ok_or_else(|| error!(Invalid, "the recipe is cut short"))?;
        let mut choices = Reader::new(choices);
        while !choices.rest().is_empty() {
            choices.number::<u32>()?;
        }
        Ok(len)
    }

    fn read_version_1(&mut self, setting: Setting, records: &mut Records) -> Result<()> {
        const WITH_WORLD: u8 = 1;
        const GONE: u8 = 2;
        const EVENT: u8 = 3;
        while let Some((character, kind)) = records.next(setting.rows)? {
            let input = &mut records.input;
            if kind == GONE {
                // It is repeated with later ticks, so it says nothing of whoever has the row by then.
                let (generation, tick) = (character.generation, setting.header.tick);
                self.departures.push((character.row, Departure { generation, tick, empties_row: false }));
            } else if kind == EVENT {
                let (code, key_hash) = (input.number()?, input.word()?);
                let floats = [input.float(f32::MAX)?, input.float(f32::MAX)?];
                let numbers = [input.number()?, input.number()?, input.number()?];
                let event = records::checked_event(character, code, floats, numbers)?;
                self.events.push(EventRecord { event, key_hash, age: 0, id: None });
            } else {
                self.tasks.clear();
                let ((len, poses), first) =
                    (setting.wire.decode(input.rest(), &mut self.tasks, &mut ())?, self.bytes.len());
                self.most_poses = self.most_poses.max(poses);
                self.bytes.extend_from_slice(input.take(len)?);
                let mut number =
                    || if kind == WITH_WORLD { input.float(difference::LARGEST_POSITION) } else { Ok(0.0) };
                let world = Motion { translation: [number()?, number()?, number()?], yaw: number()? };
                let description =
                    Description { placement: Placement { world, scale: 1.0 }, teleports: 0, recipe_len: len };
                self.states.push(State { character, description, body: first..first + len, offer: None });
            }
        }
        Ok(())
    }
}
