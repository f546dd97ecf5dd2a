//! Writes a save.

use super::codes::{FORMAT, WITHOUT_MODIFIERS, type_code};
use super::{events, layer};
use crate::base::bytes::{BinaryFormat, Writer};
use crate::base::error::{Result, ensure};
use crate::crowd::Crowd;
use crate::sim::MachineRef;
use crate::state::detail::{Detail, Posing};
use crate::state::event::Event;
use crate::state::storage::Place;
use crate::state::world::World;

impl Crowd {
    /// Each row is its generation, and its character's place if it has one.
    pub(super) fn write(
        &self,
        rows: impl ExactSizeIterator<Item = (u32, Option<Place>)>,
        pending: &[Event],
    ) -> Result<Vec<u8>> {
        let (count, mut out, mut part) = (rows.len(), Vec::new(), Vec::new());
        // Doubling may ask for more memory than there is, where a smaller step would fit.
        let mut append = |part: &mut Vec<u8>| {
            let more = part.len() + BinaryFormat::TRAILER;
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
        BinaryFormat::seal(&mut out);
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
}
