//! Shared poses: the palette, and finding each character's place in it.

use crate::base::BATCH;
use crate::base::ids::ClipId;
use crate::base::operation::Operation;
use crate::graph::{Input, Layer, Pose, State};
use crate::recipe::{RecipeList, Task};
use crate::rig::Parts;
use crate::sim::{MachineRef, SlotRef, recipe, weighted};
use crate::state::batch::Batch;
use crate::state::lanes;

/// A clip, a time in it, and its share of a pose.
type Weighted = (ClipId, f32, f32);

/// Every key of every whole clip, as a pose.
#[derive(Debug)]
pub(crate) struct Palette {
    /// By index of keys: its first pose.
    firsts: Vec<u32>,
    pub recipes: RecipeList,
}

impl Palette {
    pub fn new(rig: &Parts) -> Self {
        let (mut firsts, mut recipes) = (Vec::new(), RecipeList::default());
        for (index, keys) in rig.tables.keys.iter().enumerate() {
            firsts.push(recipes.len() as u32);
            for &time in keys.times.all().iter().filter(|_| !rig.tables.clips[index].is_delta) {
                recipes.tasks.push(Task::Sample {
                    clip: ClipId::new(index, rig.pose_tag),
                    time,
                    weight: 1.0,
                });
                recipes.end_recipe();
            }
        }
        Self { firsts, recipes }
    }

    /// The pose of a clip's nearest key.
    #[inline(always)]
    fn nearest(&self, rig: &Parts, clip: ClipId, time: f32) -> u32 {
        let window = &rig.tables.clips[clip.index()];
        let (frame, share) =
            rig.tables.keys[window.keys].times.locate((window.start + time.max(0.0)).min(window.end));
        self.firsts[window.keys] + frame as u32 + u32::from(share > 0.5)
    }

    /// Gives each character the pose of its heaviest whole clip. Masked and additive steps do not count.
    #[inline(always)]
    pub fn share(&self, rig: &Parts, batch: &mut Batch, scratch: &mut RecipeList) {
        let (base, upper) = (&rig.graph.layers[0], &rig.graph.layers[1..]);
        let is_aside = |layer: &Layer| layer.mask.is_some() || layer.operation != Operation::Blend;
        let only_base_counts = upper.iter().all(is_aside);
        let (machines, mut left, mut poses) = (&batch.machines[0], lanes::first(batch.len), [0; BATCH]);
        // Where the bottom layer is all that counts, no recipe need be written.
        let plain = match base.weight {
            _ if !only_base_counts || !base.hides_all(1.0, base.mask) || base.has_state_masks => 0,
            Input::Constant(weight) => {
                if weight == 1.0 {
                    left
                } else {
                    0
                }
            }
            Input::Column(_) => left & lanes::mask(|lane| batch.values(lane).input(base.weight) == 1.0),
        };
        for (state, group) in machines.by_state(plain & !machines.unsettled_lanes()) {
            let state = &rig.graph.states[state];
            for lane in lanes::each(group) {
                let (clocks, weights) = machines.slot_data(&rig.graph, lane, 0);
                let Some((clip, time, _)) = heaviest_of_slot(
                    state,
                    SlotRef { rig, values: batch.values(lane), clocks, weights, home: None },
                ) else {
                    break;
                };
                poses[lane] = self.nearest(rig, clip, time);
                left &= !(1 << lane);
            }
        }
        for lane in lanes::each(left) {
            let is_quick = lanes::has(plain & machines.unsettled_lanes(), lane);
            let quick = if is_quick { heaviest_of_slots(MachineRef::new(rig, batch, 0, lane)) } else { None };
            let (clip, time, _) = quick.unwrap_or_else(|| {
                scratch.clear();
                recipe::write_pose(rig, batch, lane, &mut scratch.tasks);
                heaviest_of(&mut scratch.tasks.iter())
            });
            poses[lane] = self.nearest(rig, clip, time);
        }
        batch.shared.copy_from_slice(&poses);
    }
}

/// [`heaviest_of`] a machine that is not settled, if each of its slots plays one clip or one synchronised sum.
#[inline(always)]
fn heaviest_of_slots(machine: MachineRef) -> Option<Weighted> {
    machine.slot_refs().zip(machine.weights(0)).try_fold(
        (ClipId::REST, 0.0, 0.0),
        |best, ((state, slot), weight)| {
            let (clip, time, share) = heaviest_of_slot(state, slot)?;
            Some(if weight * share > best.2 { (clip, time, weight * share) } else { best })
        },
    )
}

#[inline(always)]
fn heaviest_of_slot(state: &State, slot: SlotRef) -> Option<Weighted> {
    match *state.pose.as_ref()? {
        Pose::Clip { clip, clock } => Some((clip, slot.clip_time(clock), 1.0)),
        Pose::SyncedSum(sync) => {
            let sync = &slot.rig.graph.syncs[sync];
            // Weights sort as their bits do. So this finds the first of the heaviest with no branch to mispredict.
            let ranks = weighted(slot.list(sync.mix.weights))
                .map(|(member, weight)| u64::from(weight.to_bits()) << 32 | u64::from(!(member as u32)));
            let rank = ranks.fold(0, u64::max);
            if rank == 0 {
                return None;
            }
            let (clip, time) = slot.member_time(sync, !(rank as u32) as usize);
            Some((clip, time, f32::from_bits((rank >> 32) as u32)))
        }
        _ => None,
    }
}

/// Reads one pose's tasks. Returns its heaviest sample, with its share of that pose; and leaves the iterator
/// at the task that takes the pose.
fn heaviest_of(tasks: &mut std::slice::Iter<Task>) -> Weighted {
    let (mut best, mut total) = ((ClipId::REST, 0.0, 0.0), 0.0);
    while let Some(&task) =
        tasks.as_slice().first().filter(|task| matches!(task, Task::Sample { .. } | Task::Begin))
    {
        tasks.next();
        let candidate = match task {
            Task::Sample { clip, time, weight } => {
                total += weight;
                (clip, time, weight)
            }
            _ => {
                let (clip, time, share) = heaviest_of(tasks);
                match tasks.next() {
                    Some(&Task::Merge { weight }) => {
                        total += weight;
                        (clip, time, share * weight)
                    }
                    Some(&Task::Apply {
                        operation: Operation::Blend | Operation::BlendWithNext,
                        weight,
                        mask: None,
                    }) => {
                        best.2 = if total > 0.0 { best.2 / total } else { 1.0 } * (1.0 - weight);
                        total = 1.0;
                        (clip, time, share * weight)
                    }
                    _ => continue,
                }
            }
        };
        best = if candidate.2 > best.2 { candidate } else { best };
    }
    (best.0, best.1, if total > 0.0 { best.2 / total } else { 1.0 })
}
