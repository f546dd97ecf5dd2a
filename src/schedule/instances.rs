//! Keeps a renderer's instance records up to date.
//!
//! Each batch has 64 records. Batches with no poses of their own come first, as they are the many whose records
//! seldom change, and a new batch among the others then moves none of them.

use crate::base::rounding::Rounding;
use crate::base::{BATCH, limits};
use crate::graph::Graph;
use crate::pose::Instance;
use crate::state::batch::Batch;

/// Those of one batch.
pub(crate) type Records = [Instance; BATCH];

/// What a crowd remembers of its buffers of records.
#[derive(Debug, Default)]
pub(crate) struct InstanceSchedule {
    /// By output's name, the address of the buffer that holds earlier records.
    holders: [Option<usize>; limits::OUTPUTS],
    /// The bit of the output that the last frame wrote records to; 0 if it wrote none.
    output: u8,
    is_new: bool,
}

impl InstanceSchedule {
    pub fn forget(&mut self) {
        self.holders.fill(None);
    }

    /// Notes the buffer of a frame whose output has that name.
    pub fn plan(&mut self, name: usize, instances: Option<&[Instance]>) {
        let holder = instances.map(|instances| instances.as_ptr().addr());
        self.output = u8::from(holder.is_some()) << name;
        if holder.is_some() {
            self.is_new = self.holders[name] != holder;
            self.holders.iter_mut().filter(|known| **known == holder).for_each(|known| *known = None);
            self.holders[name] = holder;
        }
    }

    /// Whether the last frame wrote a batch's records.
    pub fn wrote(&self, batch: &Batch) -> bool {
        self.output != 0 && batch.schedule.was_recorded
    }

    /// Writes a batch's records, if the buffer lacks them. `position` counts the batches before it, and `first_pose` is
    /// its first lane's if it has its own.
    #[inline]
    pub fn write(
        &self,
        graph: &Graph,
        rounding: Rounding,
        batch: &mut Batch,
        position: usize,
        first_pose: Option<usize>,
        out: &mut Records,
    ) {
        let schedule = &mut batch.schedule;
        if schedule.position != position as u32 {
            (schedule.position, schedule.recorded) = (position as u32, 0);
        }
        let is_due = self.is_new || schedule.recorded & self.output == 0;
        if is_due || schedule.was_recorded {
            (schedule.was_recorded, schedule.recorded) = (is_due, schedule.recorded | self.output);
        }
        if is_due {
            write_records(graph, rounding, batch, first_pose, out);
        }
    }
}

fn write_records(
    graph: &Graph,
    rounding: Rounding,
    batch: &Batch,
    first_pose: Option<usize>,
    out: &mut Records,
) {
    let poses: [u32; BATCH] = match first_pose {
        Some(first) => std::array::from_fn(|lane| (first + lane) as u32),
        None => batch.shared.first_chunk().copied().unwrap_or([Instance::NONE.pose; BATCH]),
    };
    let (records, spare) = out.split_at_mut(batch.len);
    spare.fill(Instance::NONE);
    if !rounding.is_exact() {
        for (lane, record) in records.iter_mut().enumerate() {
            *record = Instance::new(batch.placement(graph, lane, rounding), poses[lane], batch.rows[lane]);
        }
        return;
    }
    for (record, ((world, &row), pose)) in
        records.iter_mut().zip(batch.worlds.iter().zip(&batch.rows).zip(poses))
    {
        let position = world.position.map(|number| number as f32);
        *record = Instance { position, scale: 1.0, sine: world.sine, cosine: world.cosine, pose, row };
    }
    if graph.scale.is_some() {
        (0..).zip(records).for_each(|(lane, record)| record.scale = batch.values(lane).scale(graph));
    }
}
