//! Runs a batch of recipes through sampling, blending and the hierarchy.

use std::ops::Range;

use super::blend::Blending;
use super::consensus;
use super::hierarchy::{Hierarchy, HierarchyScratch};
use super::locals::{LocalPoses, Read, Run};
use super::sample::Sampling;
use super::spread::Centres;
use super::{Plan, Portion, PoseTables, Space};
use crate::base::BATCH;
use crate::base::operation::Operation;
use crate::base::profile::{Phase, Stopwatch, phase};
use crate::base::transform::Transform;
use crate::recipe::{RecipeList, Task};
use crate::simd::{F32x8, LANES, Simd};

impl LocalPoses {
    /// Takes blocks from the front of `wanted` for as long as the longest recipes would fit.
    fn lay_out(
        &mut self,
        tables: &PoseTables,
        recipes: &RecipeList,
        wanted: Range<usize>,
        most_poses: usize,
    ) {
        self.firsts.clear();
        self.runs.clear();
        self.reads.clear();
        self.disputes.clear();
        self.recipes = wanted.start..wanted.start;
        let room = self.poses.len() / self.pose_len;
        while self.recipes.end < wanted.end && self.runs.len() + LANES * most_poses <= room {
            let block = self.recipes.end..wanted.end.min(self.recipes.end + LANES);
            self.recipes.end = block.end;
            block.for_each(|index| self.add_runs(tables, recipes.get(index)));
        }
        self.firsts.push(self.runs.len());
    }

    #[inline(always)]
    fn add_runs(&mut self, tables: &PoseTables, recipe: &[Task]) {
        let (mut top, first_read, mut centres) = (self.runs.len(), self.reads.len(), Centres::MAX);
        self.firsts.push(top);
        self.runs.push(Run::default());
        for task in recipe {
            let run = &mut self.runs[top];
            match *task {
                Task::Sample { clip, time, weight } => {
                    let window = &tables.clips[clip.index()];
                    run.total += weight;
                    run.is_delta = window.is_delta;
                    if weight > 0.0 {
                        let is_first = !std::mem::replace(&mut run.is_started, true);
                        centres &= window.centres;
                        self.reads.push(Read::new(window, time, weight, top, is_first));
                    }
                }
                Task::Begin => {
                    self.runs.push(Run { beneath: top as u32, ..Run::default() });
                    top = self.runs.len() - 1;
                }
                Task::Merge { weight } => {
                    let is_delta = run.is_delta || run.ends_as_delta;
                    (top, run.merged, centres) = (run.beneath as usize, weight, 0);
                    self.runs[top].total += weight;
                    self.runs[top].is_delta = is_delta;
                }
                Task::Apply { operation, .. } => {
                    top = run.beneath as usize;
                    self.runs[top].ends_as_delta |= operation == Operation::Difference;
                }
            }
        }
        if recipe.len() > 2 && centres == 0 {
            consensus::find_disputes(tables, self, first_read);
        }
    }
}

/// One thread's working memory for poses.
pub(crate) struct PoseScratch {
    locals: LocalPoses,
    hierarchy: HierarchyScratch,
    most_poses: usize,
}

impl PoseScratch {
    /// For recipes that begin at most `most_poses` poses each.
    pub fn new(tables: &PoseTables, most_poses: usize, most_samples: usize) -> Self {
        let (poses, pose_len) = (BATCH - LANES + LANES * most_poses, tables.layout.len);
        let locals = LocalPoses {
            recipes: 0..0,
            pose_len,
            firsts: Vec::with_capacity(BATCH + 1),
            runs: Vec::with_capacity(poses),
            poses: vec![F32x8::default(); poses * pose_len],
            reads: Vec::with_capacity(BATCH * most_samples),
            disputes: Vec::with_capacity(poses),
            terms: Vec::with_capacity(most_samples),
        };
        let mut hierarchy = HierarchyScratch::default();
        [&tables.model, &tables.skinning].into_iter().for_each(|plan| hierarchy.make_room(pose_len, plan));
        Self { locals, hierarchy, most_poses }
    }

    /// Cooks `batch` of `recipes` into `out`, by `plan` if it is not the whole skeleton's. Returns how many clips it sampled.
    pub fn cook(
        &mut self,
        tables: &PoseTables,
        plan: Option<&Plan>,
        simd: Simd,
        (recipes, batch): (&RecipeList, Range<usize>),
        out: Portion,
        stopwatch: &mut Stopwatch,
    ) -> usize {
        let Self { locals, hierarchy, most_poses } = self;
        let (layout, stride) = (&tables.layout, out.strides[0]);
        let plan = plan.unwrap_or(if out.space == Space::Model { &tables.model } else { &tables.skinning });
        hierarchy.make_room(layout.len, plan);
        let (mut next, mut samples) = (batch.start, 0);
        while next < batch.end {
            phase!(stopwatch, Sampling, {
                locals.lay_out(tables, recipes, next..batch.end, *most_poses);
                samples += locals.reads.len();
                simd.run(Sampling { tables, locals });
            });
            phase!(
                stopwatch,
                Blending,
                simd.run(Blending { tables, recipes, locals, normalises: out.space == Space::Local })
            );
            phase!(stopwatch, Hierarchy, {
                let (skipped, count) = (next - batch.start, locals.recipes.len());
                let joints = &mut out.joints[skipped * stride..][..count * stride];
                let stream = out.stream;
                match out.space {
                    Space::Local => write_locals(tables, locals, joints),
                    _ => simd.run(Hierarchy {
                        plan,
                        rotation_groups: layout.rotation_groups,
                        locals,
                        hierarchy,
                        out: joints,
                        stream,
                    }),
                }
                let curves = out.curves.chunks_mut(layout.curves.len().max(1)).skip(skipped).take(count);
                for (index, curves) in curves.enumerate() {
                    curves.copy_from_slice(layout.curves(locals.pose(index)));
                }
            });
            next = locals.recipes.end;
        }
        samples
    }
}

fn write_locals(tables: &PoseTables, locals: &LocalPoses, out: &mut [f32]) {
    let layout = &tables.layout;
    let transforms: &mut [Transform] = bytemuck::cast_slice_mut(out);
    for (index, transforms) in transforms.chunks_mut(layout.base.len()).enumerate() {
        let pose = locals.pose(index);
        for (joint, transform) in transforms.iter_mut().enumerate() {
            *transform = layout.unpack(pose, joint, false);
        }
    }
}
