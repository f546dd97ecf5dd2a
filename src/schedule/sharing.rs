//! Shared poses: the palette, and finding each character's place in it.

use crate::base::BATCH;
use crate::base::ids::ClipId;
use crate::base::operation::Operation;
use crate::base::time::TICKS_A_SECOND;
use crate::graph::{Chorus, Input, Layer, Pose};
use crate::recipe::{RecipeList, Task};
use crate::rig::Parts;
use crate::sim::recipe::{along, hides_all, pose_of, write_tasks};
use crate::sim::{self, Reader, interval_of};
use crate::simd::{Kernel, Lanes, Simd};
use crate::state::batch::{Batch, Column, floats, rank, ranked};
use crate::state::lanes::{self, Groups};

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
    pub fn share(&self, rig: &Parts, simd: Simd, batch: &mut Batch, scratch: &mut RecipeList) {
        let (base, upper) = (&rig.graph.layers[0], &rig.graph.layers[1..]);
        let is_aside = |layer: &Layer| layer.mask.is_some() || layer.operation != Operation::Blend;
        let (weights, all) = (floats(&batch.columns, base.weight), lanes::first(batch.len));
        // Where the bottom layer is all that counts, no recipe need be written.
        let plain = if upper.iter().all(is_aside) {
            all & lanes::mask(|lane| hides_all(base, weights[lane]))
        } else {
            0
        };
        let (mut poses, mut left) = ([0; BATCH], all);
        let lone = lanes::mask(|lane| batch.layers[0][lane].count == 1);
        for (state, group) in Groups::new(plain & lone, |lane| batch.slots[0][lane].state) {
            let Some(Pose::Chorus(chorus)) = &rig.graph.states[state].pose else { continue };
            let mut terms = Column::default();
            simd.run(Heaviest { chorus, columns: &batch.columns, terms: &mut terms });
            let terms: [f32; BATCH] = bytemuck::cast(terms);
            for lane in lanes::each(group) {
                let (clip, time) =
                    term_of(&Reader::new(rig, batch, lane, base, 0), chorus, (terms[lane] as u8).into());
                poses[lane] = self.nearest(rig, clip, time);
            }
            left &= !group;
        }
        for lane in lanes::each(left) {
            let quick = if plain >> lane & 1 != 0 { heaviest_of_slots(rig, batch, lane) } else { None };
            let (clip, time, _) = quick.unwrap_or_else(|| {
                scratch.clear();
                write_tasks(rig, batch, lane, &mut scratch.tasks);
                heaviest_of(&mut scratch.tasks.iter())
            });
            poses[lane] = self.nearest(rig, clip, time);
        }
        batch.shared.copy_from_slice(&poses);
    }
}

/// Finds each character's heaviest term; of equal ones, the first.
struct Heaviest<'a> {
    chorus: &'a Chorus,
    columns: &'a [Column],
    terms: &'a mut Column,
}

impl Kernel for Heaviest<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        for (group, terms) in self.terms.iter_mut().enumerate() {
            let (mut best, mut most) = (L::splat(0.0), L::splat(0.0));
            for (term, &column) in self.chorus.columns.iter().enumerate() {
                let weight = L::load(&self.columns[column][group]);
                (best, most) =
                    (most.less_than(weight).select(L::splat(f32::from(term as u8)), best), most.max(weight));
            }
            *terms = best.store();
        }
    }
}

#[inline(always)]
fn term_of(reader: &Reader, chorus: &Chorus, term: usize) -> (ClipId, f32) {
    let sync = &reader.graph.syncs[chorus.sync];
    let (interval, share) = interval_of(reader.clock(sync.clock).position, sync);
    along(&chorus.stretches[interval * chorus.columns.len() + term], share as f32)
}

/// [`heaviest_of`] the bottom layer, if each of its slots plays a clip or a chorus.
#[inline(always)]
fn heaviest_of_slots(rig: &Parts, batch: &Batch, lane: usize) -> Option<(ClipId, f32, f32)> {
    let (base, state) = (&rig.graph.layers[0], batch.layers[0][lane]);
    let mut best = (ClipId::REST, 0.0, 0.0);
    for (slot, &weight) in sim::weights(batch, lane, base, state, 0)[..state.count.into()].iter().enumerate()
    {
        let reader = Reader::new(rig, batch, lane, base, slot);
        let ((clip, time), share) = match *pose_of(rig, batch, lane, base, slot)? {
            Pose::Clip { clip, clock } => {
                ((clip, (reader.clock(clock).position as f64 * (1.0 / TICKS_A_SECOND)) as f32), 1.0)
            }
            Pose::Chorus(ref chorus) => {
                let ranks = chorus
                    .columns
                    .iter()
                    .enumerate()
                    .map(|(term, &column)| rank(reader.values.word(column), term));
                let term = ranked(ranks.fold(0, u64::max));
                (term_of(&reader, chorus, term), reader.values.get(Input::Column(chorus.columns[term])))
            }
            _ => return None,
        };
        best = if weight * share > best.2 { (clip, time, weight * share) } else { best };
    }
    Some(best)
}

/// Reads one pose's tasks. Returns its heaviest sample, with its share of that pose; and leaves the iterator
/// at the task that takes the pose.
fn heaviest_of(tasks: &mut std::slice::Iter<Task>) -> (ClipId, f32, f32) {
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
                    Some(&Task::Apply { operation: Operation::Blend, weight, mask: None }) => {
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
