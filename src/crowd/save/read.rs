//! Reads a save and checks it, with no change to the crowd.

use super::codes::{FORMAT, WITHOUT_MODIFIERS, type_of};
use super::{events, layer};
use crate::base::bytes::Reader;
use crate::base::chance::default_seed;
use crate::base::error::{Result, ensure, error};
use crate::base::{BATCH, limits, memory};
use crate::crowd::Crowd;
use crate::graph::Names;
use crate::graph::schema::{Entry, Schema};
use crate::sim::parameters::limit_layer_weights;
use crate::simd::with_standard_floats;
use crate::state::batch::Batch;
use crate::state::detail::Detail;
use crate::state::event::Event;
use crate::state::storage::Row;
use crate::state::world::World;

/// A smoother's velocity can be this large, and a step still be finite.
const FASTEST: f32 = 1e25;
const ROWS_A_MEMORY_CHECK: usize = 1 << 14;

/// What a save holds, checked and ready to be put in a crowd.
pub(super) struct Loaded {
    pub schema: Schema,
    pub keys: Names,
    pub has_worlds: bool,
    pub carry: f64,
    pub steps: u64,
    pub frames: u64,
    /// Each row's generation.
    pub rows: Vec<u32>,
    /// The characters by row, and their columns in that order, with own times counted from 0.
    pub characters: Vec<Saved>,
    pub batches: Vec<Batch>,
    /// What the host had caused since the last step.
    pub pending: Vec<Event>,
    /// What makes up for changes to the rig. In place of a row, each has its index among `characters`.
    pub repairs: Vec<Event>,
}

/// Where a character was kept. That decides the frames on which it is stepped and posed, the order of its events
/// and its pose index.
#[derive(Clone, Copy)]
pub(super) struct Saved {
    pub row: u32,
    pub detail: Detail,
    pub turn: u32,
    pub place: u32,
}

impl Crowd {
    pub(super) fn parse(&self, bytes: &[u8]) -> Result<Loaded> {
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
