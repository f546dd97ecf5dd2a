//! Saved games: bytes that name parameters, layers and states, and so outlive columns and compiled clips.
//! `docs/formats.md` gives the layout.

mod clocks;
mod events;
mod layer;

use super::Crowd;
use super::State;

use crate::base::bytes::{Format, Reader, Writer};
use crate::base::chance::default_seed;
use crate::base::error::{Result, ensure, error};
use crate::base::{BATCH, limits, memory};
use crate::def::ParameterType;
use crate::graph::Names;
use crate::graph::schema::{Entry, Schema};
use crate::sim::MachineRef;
use crate::sim::parameters::limit_layer_weights;
use crate::simd::with_standard_floats;
use crate::state::batch::Batch;
use crate::state::character::Character;
use crate::state::detail::{Detail, Posing};
use crate::state::event::Event;
use crate::state::storage::{Place, Row, Storage};
use crate::state::world::World;

const FORMAT: Format = Format { name: "saved crowd", tag: b"THRONGS", version: 2 };
/// A smoother's velocity can be this large, and a step still be finite.
const FASTEST: f32 = 1e25;
const ROWS_A_MEMORY_CHECK: usize = 1 << 14;

/// It comes after the codes of custom types, which have up to 256 bytes.
const VEC3_CODE: usize = 261;
/// It is added to the priority of a level of detail that has no modifiers.
const WITHOUT_MODIFIERS: usize = 256;

fn type_code(value: ParameterType) -> usize {
    match value {
        ParameterType::Float(_) => 0,
        ParameterType::Vec2(..) => 1,
        ParameterType::Int(_) => 2,
        ParameterType::Bool(_) => 3,
        ParameterType::Trigger => 4,
        ParameterType::Custom(bytes) => 4 + bytes,
        ParameterType::Vec3(..) => VEC3_CODE,
    }
}

fn type_of(code: usize) -> ParameterType {
    match code {
        0 => ParameterType::Float(0.0),
        1 => ParameterType::Vec2(0.0, 0.0),
        2 => ParameterType::Int(0),
        3 => ParameterType::Bool(false),
        4 => ParameterType::Trigger,
        VEC3_CODE => ParameterType::Vec3(0.0, 0.0, 0.0),
        _ => ParameterType::Custom(code - 4),
    }
}

/// What a save holds, checked and ready to be put in a crowd.
struct Loaded {
    schema: Schema,
    keys: Names,
    has_worlds: bool,
    carry: f64,
    steps: u64,
    frames: u64,
    /// Each row's generation.
    rows: Vec<u32>,
    /// The characters by row, and their columns in that order, with own times counted from 0.
    characters: Vec<Saved>,
    batches: Vec<Batch>,
    /// What the host had caused since the last step.
    pending: Vec<Event>,
    /// What makes up for changes to the rig. In place of a row, each has its index among `characters`.
    repairs: Vec<Event>,
}

/// Where a character was kept. That decides the frames on which it is stepped and posed, the order of its events
/// and its pose index.
#[derive(Clone, Copy)]
struct Saved {
    row: u32,
    detail: Detail,
    turn: u32,
    place: u32,
}

impl Crowd {
    /// Returns the whole crowd as bytes, for [`Crowd::load`]. They open in any later release, and with any rig that
    /// still has these parameters, layers and states.
    ///
    /// # Panics
    /// Panics if memory runs out. [`Crowd::try_save`] returns an error instead.
    pub fn save(&self) -> Vec<u8> {
        self.try_save().unwrap_or_else(|error| panic!("{error}"))
    }

    /// Returns the whole crowd as bytes as [`Crowd::save`] does, or an error if the crowd is too large to copy.
    ///
    /// # Errors
    /// Fails if there is not enough memory.
    pub fn try_save(&self) -> Result<Vec<u8>> {
        let rows = self.state.storage.rows.iter().map(|row| (row.generation, row.place()));
        with_standard_floats(|| self.write(rows, &self.state.pending))
    }

    /// Returns some characters as bytes, in the format of [`Crowd::save`]. Events that the host has caused since the
    /// last step are not kept.
    ///
    /// # Errors
    /// Fails if a character is stale, or there is not enough memory.
    pub fn save_characters(&self, characters: &[Character]) -> Result<Vec<u8>> {
        characters.iter().try_for_each(|&character| self.check(character))?;
        let rows = characters.iter().map(|&character| (0, self.state.storage.place(character).ok()));
        with_standard_floats(|| self.write(rows, &[]))
    }

    /// Replaces every character with those of a save. Handles from the saved crowd are valid again, and on the
    /// same rig the same calls then give the same bits.
    ///
    /// Where a state's tree has changed shape, the state is put at its saved position. The next step raises the
    /// exits of regions and slots that the rig no longer has, and enters the regions that it now has.
    ///
    /// # Errors
    /// Fails if the bytes are damaged or from a later version; if they name a layer or state that the rig lacks, or a
    /// parameter that cannot be created with its type; or if there is not enough memory.
    pub fn load(&mut self, bytes: &[u8]) -> Result<()> {
        let mut loaded = self.parse(bytes)?;
        let mut storage = Storage::new(self.template.clone());
        storage.rows = loaded.rows.iter().copied().map(Row::vacant).collect();
        let pending = std::mem::take(&mut loaded.pending);
        self.state = State { storage, carry: loaded.carry, steps: loaded.steps, pending, ..State::default() };
        self.events.clear();
        self.output.forget();
        self.output.frames = loaded.frames;

        let saved = loaded.characters.clone();
        let mut order: Vec<usize> = (0..saved.len()).collect();
        order.sort_by_key(|&index| (saved[index].turn, saved[index].place));
        self.admit(loaded, order, |_, row| row)?;
        let place_of = |row: u32| saved[saved.partition_point(|other| other.row < row)].place as usize;
        self.state.storage.sort_batches(|batch| place_of(batch.rows[0]));
        self.state.storage.gather_free_rows();
        Ok(())
    }

    /// Spawns the characters of a save beside those that are there, and returns them in their saved order.
    ///
    /// # Errors
    /// Fails as [`Crowd::load`] or [`Crowd::spawn_many`] does.
    pub fn load_characters(&mut self, bytes: &[u8]) -> Result<Vec<Character>> {
        let loaded = self.parse(bytes)?;
        let count = loaded.characters.len();
        self.state.storage.reserve(count)?;
        self.admit(loaded, 0..count, |storage, _| storage.take_row().row)
    }

    /// Stores the loaded characters in the given order, and returns them in their saved one.
    fn admit(
        &mut self,
        loaded: Loaded,
        order: impl IntoIterator<Item = usize>,
        row_for: impl Fn(&mut Storage, u32) -> u32,
    ) -> Result<Vec<Character>> {
        (self.schema, self.names) = (loaded.schema, loaded.keys);
        if loaded.has_worlds {
            self.template.worlds.resize(BATCH, World::ORIGIN);
        }
        self.widen();
        let mut characters = vec![Character::from_bits(0); loaded.characters.len()];
        for index in order {
            let (Saved { row, detail, .. }, batch) =
                (loaded.characters[index], &loaded.batches[index / BATCH]);
            self.output.prepare(&self.rig.0, detail)?;
            let State { storage, now, .. } = &mut self.state;
            let row = row_for(storage, row);
            storage.transit.copy_lane(0, batch, index % BATCH);
            storage.transit.set_own_time(0, now.wrapping_add(batch.own_time(index % BATCH)));
            storage.transit.rows[0] = row;
            storage.insert(detail, *now);
            characters[index] = Character { row, generation: storage.rows[row as usize].generation };
        }
        let addressed = |event: Event| Event { character: characters[event.character.row()], ..event };
        self.state.pending.extend(loaded.repairs.into_iter().map(addressed));
        Ok(characters)
    }

    /// Each row is its generation, and its character's place if it has one.
    fn write(
        &self,
        rows: impl ExactSizeIterator<Item = (u32, Option<Place>)>,
        pending: &[Event],
    ) -> Result<Vec<u8>> {
        let (count, mut out, mut part) = (rows.len(), Vec::new(), Vec::new());
        // Doubling may ask for more memory than there is, where a smaller step would fit.
        let mut append = |part: &mut Vec<u8>| {
            let more = part.len() + Format::TRAILER;
            let grown = out.try_reserve(more).or_else(|_| out.try_reserve_exact(more + out.len() / 32));
            ensure!(grown.is_ok(), Limit, "no memory for a save of {count} characters");
            out.append(part);
            Ok(())
        };
        FORMAT.begin(&mut part);
        part.list(&self.schema.entries, |out, entry| {
            out.text(&entry.def.key);
            out.count(type_code(entry.def.value));
            out.count(entry.extra.len());
        });
        layer::write_names(&self.rig.0, &mut part);
        part.number(self.keeps_worlds());
        part.double(self.state.carry);
        part.number(self.state.steps);
        part.number(self.output.frames);
        part.count(count);
        for (generation, place) in rows {
            part.number(u64::from(generation) << 1 | u64::from(place.is_some()));
            place.into_iter().for_each(|place| self.write_character(place, &mut part));
            append(&mut part)?;
        }
        part.count(pending.len());
        for event in pending {
            append(&mut part)?;
            events::write(event, &self.names, &mut part);
        }
        append(&mut part)?;
        Format::seal(&mut out);
        Ok(out)
    }

    fn write_character(&self, place: Place, out: &mut Vec<u8>) {
        let (batch, lane) = (self.state.storage.batch(place), place.lane());
        let Detail { step_every, posing, joints, priority, has_modifiers } = batch.schedule.detail;
        out.number(step_every);
        out.number(match posing {
            Posing::Never => 0,
            Posing::Shared => 1,
            Posing::Every(frames) => u32::from(frames) + 1,
        });
        out.text(joints.map_or("", |mask| &self.rig.0.masks[mask.index()].name));
        out.count(usize::from(priority) + if has_modifiers { 0 } else { WITHOUT_MODIFIERS });
        out.number(batch.schedule.turn);
        out.count(place.index());
        out.signed(batch.own_time(lane).wrapping_sub(self.state.now));
        for entry in &self.schema.entries {
            let values = batch.values(lane);
            (0..entry.words).for_each(|index| out.word(values.written(entry, index)));
            entry.extra.clone().for_each(|column| out.word(values.word(column)));
        }
        if let Some(&World { position: [x, y, z], yaw, .. }) = batch.worlds.get(lane) {
            [x, y, z, yaw].into_iter().for_each(|number| out.double(number));
        }
        (0..self.rig.0.graph.layers.len())
            .for_each(|index| layer::write(MachineRef::new(&self.rig.0, batch, index, lane), out));
    }

    fn parse(&self, bytes: &[u8]) -> Result<Loaded> {
        let mut input = FORMAT.open(bytes)?;
        let loaded = with_standard_floats(|| self.read_all(&mut input));
        let loaded = loaded.map_err(|error| input.locate(error).about("in the saved crowd"))?;
        // The characters are copied once more, into the crowd.
        self.check_memory_to_load(loaded.characters.len(), &loaded)?;
        Ok(loaded)
    }

    /// Refuses unless there is the memory for that many more characters of a save, and for its lists to grow.
    fn check_memory_to_load(&self, count: usize, loaded: &Loaded) -> Result<()> {
        let columns = count / BATCH * loaded.batches.first().map_or(0, Batch::bytes);
        let lists = 2
            * (size_of_val(&loaded.characters[..])
                + size_of_val(&loaded.batches[..])
                + size_of::<Row>() * loaded.rows.len());
        memory::check(columns + lists, format_args!("the saved characters"))
    }

    fn read_all(&self, input: &mut Reader) -> Result<Loaded> {
        let mut schema = self.schema.clone();
        let parameters = input.list(|input| {
            let (key, value, extra) = (input.text()?, type_of(input.number()?), input.index(7, "count")?);
            Ok((schema.resolve(key, value)?, extra))
        })?;
        let names = layer::read_names(&self.rig.0, input)?;
        let has_worlds = input.index(2, "flag")? == 1;
        let mut template = self.template.clone();
        template.parameters.add_columns(&schema);
        template.worlds.resize(if has_worlds { BATCH } else { template.worlds.len() }, World::ORIGIN);
        let (carry, steps) = (input.double(1.0)?, input.number::<u64>()? & (u64::MAX >> 1));
        let frames =
            if input.version > 1 { input.number::<u64>()? & (u64::MAX >> 1) } else { self.output.frames };
        let mut loaded = Loaded {
            schema,
            keys: self.names.clone(),
            has_worlds,
            carry,
            steps,
            frames,
            rows: Vec::new(),
            characters: Vec::new(),
            batches: Vec::new(),
            pending: Vec::new(),
            repairs: Vec::new(),
        };

        let rows = input.count(1)?;
        ensure!(rows <= limits::CHARACTERS, Limit, "{rows} rows; the limit is {}", limits::CHARACTERS);
        for row in 0..rows as u32 {
            if row as usize % ROWS_A_MEMORY_CHECK == BATCH {
                self.check_memory_to_load(ROWS_A_MEMORY_CHECK.min(rows), &loaded)?;
            }
            let code: u64 = input.number()?;
            loaded
                .rows
                .push(u32::try_from(code >> 1).map_err(|_| error!(Invalid, "a generation is out of range"))?);
            if code & 1 == 0 {
                continue;
            }
            let detail = self.read_detail(input)?;
            // Version 1 does not say where characters were kept, so they go by row.
            let (turn, place) = if input.version > 1 { (input.number()?, input.number()?) } else { (0, row) };
            loaded.characters.push(Saved { row, detail, turn, place });
            if loaded.batches.last().is_none_or(|batch| batch.len == BATCH) {
                loaded.batches.push(template.clone());
            }
            let last = loaded.batches.len() - 1;
            let (lane, batch) = (loaded.batches[last].len, &mut loaded.batches[last]);
            batch.len += 1;
            batch.copy_lane(lane, &template, 0);
            // The save may be from before the rig had a seed, or one of its random parameters.
            batch.parameters.set_seed(&loaded.schema, lane, default_seed(row, loaded.rows[row as usize]));
            batch.set_own_time(lane, input.signed()?);
            parameters.iter().try_for_each(|&(index, extra)| {
                read_value(&loaded.schema.entries[index], extra, batch, lane, input)
            })?;
            if has_worlds {
                let mut number = || input.double(1e30);
                batch.worlds[lane] = World::new([number()?, number()?, number()?], number()?);
            }
            limit_layer_weights(&self.rig.0.graph, batch);
            batch.rows[lane] = loaded.characters.len() as u32 - 1;
            layer::read_all(
                &self.rig.0,
                &names,
                &mut loaded.keys,
                (batch, lane),
                &mut loaded.repairs,
                input,
            )?;
        }
        if input.version > 1 {
            loaded.pending = input.list(|input| events::read(input, &names, &mut loaded.keys))?;
        }
        input.finish()?;
        loaded.batches.iter_mut().for_each(|batch| batch.parameters.settle_watches(&loaded.schema, 0));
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
        let priority = input.index(2 * WITHOUT_MODIFIERS, "priority")?;
        let has_modifiers = priority < WITHOUT_MODIFIERS;
        Ok(Detail { joints, has_modifiers, ..detail.step_every(step_every).priority(priority as u8) })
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
    let (value, width) = (entry.def.value, entry.words);
    let mut words = [0; crate::graph::parameter::MOST_WORDS];
    for word in &mut words[..width] {
        *word = input.word()?;
        ensure!(value.accepts(*word), Invalid, "the value of {:?} is out of range", entry.def.key);
    }
    batch.parameters.write(entry, lane, |index| words[index]);
    batch.parameters.snap(entry, lane);
    for index in 0..saved_extra {
        let extra = input.float(FASTEST)?;
        if saved_extra == entry.extra.len() {
            batch.parameters.columns[entry.extra.start + index].0[lane] = extra.to_bits();
        }
    }
    Ok(())
}
