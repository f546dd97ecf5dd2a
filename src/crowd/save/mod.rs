//! Saved games: bytes that name parameters, layers and states, and so outlive columns and compiled clips.
//! `docs/formats.md` gives the layout.

mod layer;

use super::batch::{Batch, World, words_mut};
use super::detail::Posing;
use super::storage::{Row, Storage};
use super::weights::Weighing;
use super::{Character, Crowd, Detail, State, parameters};
use crate::bytes::{Format, Reader, Writer};
use crate::def::ParameterType;
use crate::error::{Result, ensure, error};
use crate::parameter::{Entry, Schema};
use crate::pose::BATCH;
use crate::{Simd, limits};

const FORMAT: Format = Format { name: "saved crowd", tag: b"THRONGS", version: 1 };
/// A smoother's velocity can be this large, and a step still be finite.
const FASTEST: f32 = 1e25;

fn type_code(value: ParameterType) -> usize {
    match value {
        ParameterType::Float(_) => 0,
        ParameterType::Vec2(..) => 1,
        ParameterType::Int(_) => 2,
        ParameterType::Bool(_) => 3,
        ParameterType::Trigger => 4,
        ParameterType::Custom(bytes) => 4 + bytes,
    }
}

fn type_of(code: usize) -> ParameterType {
    use ParameterType::{Bool, Custom, Float, Int, Trigger, Vec2};
    [Float(0.0), Vec2(0.0, 0.0), Int(0), Bool(false), Trigger]
        .get(code)
        .copied()
        .unwrap_or(Custom(code.saturating_sub(4)))
}

/// What a save holds, checked and ready to be put in a crowd.
struct Loaded {
    schema: Schema,
    has_worlds: bool,
    carry: f64,
    steps: u64,
    /// Each row's generation, and its character's level of detail if it has one.
    rows: Vec<(u32, Option<Detail>)>,
    /// The characters in order, with own times counted from 0.
    batches: Vec<Batch>,
}

impl Crowd {
    /// The whole crowd as bytes, which open in any later release and with any rig that still has these
    /// parameters, layers and states. Save after a step: events that the host has caused since are not kept.
    pub fn save(&self) -> Vec<u8> {
        let rows = self.state.storage.rows.iter();
        self.write(rows.map(|row| {
            (row.generation, row.place().map(|place| (self.state.storage.batch(place), place.lane())))
        }))
    }

    /// [`Crowd::save`] for some characters.
    pub fn save_characters(&self, characters: &[Character]) -> Result<Vec<u8>> {
        let found: Vec<_> =
            characters.iter().map(|&character| self.find(character)).collect::<Result<_>>()?;
        Ok(self.write(found.into_iter().map(|found| (0, Some(found)))))
    }

    /// Replaces every character with those of a save. Handles from the saved crowd are valid again. Where a
    /// state's tree has changed shape, the state is put at its saved position.
    ///
    /// # Errors
    /// If the bytes are damaged or from a later version, or name a layer or state that the rig lacks, or a
    /// parameter that cannot be created with its type.
    pub fn load(&mut self, bytes: &[u8]) -> Result<()> {
        let loaded = self.parse(bytes)?;
        let mut storage = Storage::new(self.template.clone());
        storage.rows = loaded.rows.iter().map(|row| Row::vacant(row.0)).collect();
        self.state = State { storage, carry: loaded.carry, steps: loaded.steps, ..State::default() };
        self.events.clear();
        self.output.forget();
        self.admit(loaded, |_, row| row)?;
        self.state.storage.gather_free_rows();
        Ok(())
    }

    /// Spawns the characters of a save beside those that are there, and returns them in their saved order.
    ///
    /// # Errors
    /// As [`Crowd::load`] and [`Crowd::spawn_many`].
    pub fn load_characters(&mut self, bytes: &[u8]) -> Result<Vec<Character>> {
        let loaded = self.parse(bytes)?;
        self.state.storage.reserve(loaded.batches.iter().map(|batch| batch.len).sum())?;
        self.admit(loaded, |storage, _| storage.take_row().row)
    }

    fn admit(
        &mut self,
        loaded: Loaded,
        row_for: impl Fn(&mut Storage, u32) -> u32,
    ) -> Result<Vec<Character>> {
        self.schema = loaded.schema;
        if loaded.has_worlds {
            self.template.worlds.resize(BATCH, World::ORIGIN);
        }
        self.widen();
        let alive = loaded.rows.iter().zip(0..).filter_map(|((_, detail), row)| Some(((*detail)?, row)));
        let each = alive.enumerate().map(|(index, (detail, row))| {
            self.output.prepare(&self.rig.0, detail)?;
            let (State { storage, now, .. }, batch) = (&mut self.state, &loaded.batches[index / BATCH]);
            let row = row_for(storage, row);
            storage.carrier.copy_lane(0, batch, index % BATCH);
            storage.carrier.set_own_time(0, now.wrapping_add(batch.own_time(index % BATCH)));
            storage.carrier.rows[0] = row;
            storage.put_down(detail, *now);
            Ok(Character { row, generation: storage.rows[row as usize].generation })
        });
        each.collect()
    }

    fn write<'a>(&self, rows: impl ExactSizeIterator<Item = (u32, Option<(&'a Batch, usize)>)>) -> Vec<u8> {
        let mut out = Vec::new();
        FORMAT.begin(&mut out);
        out.count(self.schema.entries.len());
        for entry in &self.schema.entries {
            out.text(&entry.def.key);
            out.count(type_code(entry.def.value));
            out.count(entry.extra.len());
        }
        layer::write_names(&self.rig.0, &mut out);
        out.number(!self.template.worlds.is_empty());
        out.double(self.state.carry);
        out.number(self.state.steps);
        out.count(rows.len());
        for (generation, found) in rows {
            out.number(u64::from(generation) << 1 | u64::from(found.is_some()));
            found.into_iter().for_each(|(batch, lane)| self.write_character(batch, lane, &mut out));
        }
        Format::seal(&mut out);
        out
    }

    fn write_character(&self, batch: &Batch, lane: usize, out: &mut Vec<u8>) {
        let Detail { step_every, posing, joints, priority } = batch.schedule.detail;
        out.number(step_every);
        out.number(match posing {
            Posing::Never => 0,
            Posing::Shared => 1,
            Posing::Every(frames) => u32::from(frames) + 1,
        });
        out.text(joints.map_or("", |mask| &self.rig.0.masks[mask.index()].name));
        out.number(priority);
        out.signed(batch.own_time(lane).wrapping_sub(self.state.now));
        for entry in &self.schema.entries {
            entry
                .written
                .clone()
                .chain(entry.extra.clone())
                .for_each(|column| out.word(batch.values(lane).word(column)));
        }
        if let Some(&World { position: [x, y, z], yaw, .. }) = batch.worlds.get(lane) {
            [x, y, z, yaw].into_iter().for_each(|number| out.double(number));
        }
        (0..self.rig.0.graph.layers.len())
            .for_each(|index| layer::write(&self.rig.0, batch, lane, index, out));
    }

    fn parse(&self, bytes: &[u8]) -> Result<Loaded> {
        let mut input = FORMAT.open(bytes)?;
        self.read_all(&mut input).map_err(|error| input.locate(error).about("in the saved crowd"))
    }

    fn read_all(&self, input: &mut Reader) -> Result<Loaded> {
        let mut schema = self.schema.clone();
        let parameters = input.list(|input| {
            let (key, value, extra) = (input.text()?, type_of(input.number()?), input.index(5, "count")?);
            Ok((schema.resolve(key, value)?, extra))
        })?;
        let names = layer::read_names(&self.rig.0, input)?;
        let has_worlds = input.index(2, "flag")? == 1;
        let mut template = self.template.clone();
        template.add_columns(&schema.defaults);
        template.worlds.resize(if has_worlds { BATCH } else { template.worlds.len() }, World::ORIGIN);
        let (carry, steps) = (input.double(1.0)?, input.number::<u64>()? & (u64::MAX >> 1));
        let mut loaded = Loaded { schema, has_worlds, carry, steps, rows: Vec::new(), batches: Vec::new() };

        let rows = input.count(1)?;
        ensure!(rows <= limits::CHARACTERS, Limit, "{rows} rows; the limit is {}", limits::CHARACTERS);
        for _ in 0..rows {
            let code: u64 = input.number()?;
            let detail = (code & 1 == 1).then(|| self.read_detail(input)).transpose()?;
            loaded.rows.push((
                u32::try_from(code >> 1).map_err(|_| error!(Invalid, "a generation is out of range"))?,
                detail,
            ));
            if detail.is_none() {
                continue;
            }
            if loaded.batches.last().is_none_or(|batch| batch.len == BATCH) {
                loaded.batches.push(template.clone());
            }
            let last = loaded.batches.len() - 1;
            let (lane, batch) = (loaded.batches[last].len, &mut loaded.batches[last]);
            batch.len += 1;
            batch.copy_lane(lane, &template, 0);
            batch.set_own_time(lane, input.signed()?);
            parameters.iter().try_for_each(|&(index, extra)| {
                read_value(&loaded.schema.entries[index], extra, batch, lane, input)
            })?;
            if has_worlds {
                let mut number = || input.double(1e30);
                batch.worlds[lane] = World::new([number()?, number()?, number()?], number()?);
            }
            // A state that has to be put at its saved position needs its weights.
            Simd::Auto.run(Weighing {
                graph: &self.rig.0.graph,
                columns: &mut batch.columns,
                len: lane + 1,
                passing: &mut [],
            });
            layer::read_all(&self.rig.0, &names, batch, lane, input)?;
        }
        input.finish()?;
        loaded.batches.iter_mut().for_each(|batch| parameters::settle_watches(&loaded.schema, batch, 0));
        Ok(loaded)
    }

    /// A mask that the rig no longer has gives all the joints.
    fn read_detail(&self, input: &mut Reader) -> Result<Detail> {
        let step_every = input.number()?;
        let detail = match input.index(usize::from(u16::MAX) + 2, "rate")? {
            0 => Detail::UNSEEN,
            1 => Detail::SHARED,
            code => Detail::FULL.pose_every((code - 1) as u16),
        };
        let mask = input.text()?;
        let joints =
            self.rig.masks().find(|(_, name)| *name == mask && !mask.is_empty()).map(|(mask, _)| mask);
        Ok(Detail { joints, ..detail.step_every(step_every).priority(input.number()?) })
    }
}

/// If the parameter was not smoothed or buffered as it is now, it is as if the value had just been snapped to.
fn read_value(
    entry: &Entry,
    saved_extra: usize,
    batch: &mut Batch,
    lane: usize,
    input: &mut Reader,
) -> Result<()> {
    let (value, width) = (entry.def.value, entry.written.len());
    let mut words = [0; crate::parameter::MOST_WORDS];
    for word in &mut words[..width] {
        *word = input.word()?;
        ensure!(value.accepts(*word), Invalid, "the value of {:?} is out of range", entry.def.key);
    }
    parameters::write(entry, batch, lane, |index| words[index]);
    parameters::snap(entry, batch, lane);
    for index in 0..saved_extra {
        let extra = input.float(FASTEST)?;
        if saved_extra == entry.extra.len() {
            words_mut(&mut batch.columns[entry.extra.start + index])[lane] = extra.to_bits();
        }
    }
    Ok(())
}
