//! The strides of every clip of a rig, and of a recipe that blends them.

use std::slice::Iter;

use super::strides::{FootTrack, Stride};
use crate::base::error::Result;
use crate::base::ids::ClipId;
use crate::base::motion::Motion;
use crate::base::operation::Operation;
use crate::base::time;
use crate::base::transform::Matrix;
use crate::evaluator::{Evaluator, Recipes};
use crate::modifier::Feet;
use crate::pose::JointSet;
use crate::recipe::Task;
use crate::rig::{Parts, Rig};
use crate::schedule::workers::Execution;

const FRAMES_A_SECOND: f32 = 60.0;
/// A clip of over 18 minutes has fewer frames a second.
const MOST_FRAMES: usize = 1 << 16;

pub(crate) struct Footprints {
    /// Each foot's joint.
    feet: Vec<usize>,
    /// By clip.
    clips: Vec<ClipStrides>,
}

#[derive(Default)]
struct ClipStrides {
    frames_a_second: f32,
    /// By foot and frame. An additive clip has none.
    feet: Vec<Vec<Stride>>,
}

impl Footprints {
    pub fn new(rig: &Rig, feet: &Feet, execution: &Execution) -> Result<Self> {
        let parts = &*rig.0;
        let joints: Vec<usize> =
            feet.legs.iter().map(|leg| parts.tables.modifiers.links[leg.limb.end].joint).collect();
        let ends =
            joints.iter().zip(&parts.measures.soles).flat_map(|(&foot, sole)| sole.map(|end| (foot, end)));
        let soles = rig.select(ends.collect())?;
        let mut evaluator = Evaluator::new(rig);
        evaluator.set_execution(execution.clone());
        let clips = (0..parts.clips.len())
            .map(|clip| ClipStrides::new(rig, clip, &mut evaluator, &soles, feet.leg_length));
        Ok(Self { feet: joints, clips: clips.collect::<Result<_>>()? })
    }

    /// One foot's stride in the pose at the start of some tasks. It leaves them at the task that takes that pose.
    /// Additive steps do not count.
    pub(super) fn stride(&self, rig: &Parts, foot: usize, tasks: &mut Iter<Task>) -> Stride {
        let whole =
            |sum: Stride| sum.normalized().unwrap_or_else(|| self.clips[ClipId::REST.index()].at(foot, 0.0));
        let mut sum = Stride::default();
        while let Some(task @ (Task::Sample { .. } | Task::Begin)) = tasks.as_slice().first() {
            tasks.next();
            if let Task::Sample { clip, time, weight } = *task {
                sum = sum.plus(self.clips[clip.index()].at(foot, time), weight);
                continue;
            }
            let upper = self.stride(rig, foot, tasks);
            match tasks.next() {
                Some(&Task::Merge { weight }) => sum = sum.plus(upper, weight),
                Some(&Task::Apply {
                    operation: Operation::Blend | Operation::BlendWithNext,
                    weight,
                    mask,
                }) => {
                    let weight =
                        weight * mask.map_or(1.0, |mask| rig.masks[mask.index()].joints[self.feet[foot]]);
                    sum = Stride::default().plus(whole(sum), 1.0 - weight).plus(upper, weight);
                }
                _ => {}
            }
        }
        whole(sum)
    }
}

impl ClipStrides {
    /// `soles` has each foot's heel and tip.
    fn new(
        rig: &Rig,
        clip: usize,
        evaluator: &mut Evaluator,
        soles: &JointSet,
        leg_length: f32,
    ) -> Result<Self> {
        let (info, id) = (&rig.0.clips[clip], ClipId::new(clip, rig.0.pose_tag));
        if info.is_additive() {
            return Ok(Self::default());
        }
        let length = info.length() as f32;
        let last = (libm::ceilf(length * FRAMES_A_SECOND) as usize).clamp(1, MOST_FRAMES);
        let times = (0..=last).map(|frame| length * frame as f32 / last as f32);
        let mut recipes = Recipes::new(rig);
        times.clone().try_for_each(|time| recipes.push(&[Task::Sample { clip: id, time, weight: 1.0 }]))?;
        let mut ends = vec![Matrix::IDENTITY; recipes.len() * soles.len()];
        evaluator.joints(&recipes, soles, &mut ends)?;

        let travel: Vec<Motion> = times.map(|time| info.motion(0, time::ticks(time.into()))).collect();
        let frames_a_second = if length > 0.0 { last as f32 / length } else { FRAMES_A_SECOND };
        let strides = |foot: usize| {
            let sole = |frame: &[Matrix]| [0, 1].map(|end| frame[2 * foot + end].translation().into());
            let soles = ends.chunks(soles.len()).map(sole).collect();
            FootTrack { soles, travel: &travel, frames_a_second, leg_length }.strides()
        };
        Ok(Self { frames_a_second, feet: (0..soles.len() / 2).map(strides).collect() })
    }

    #[inline(always)]
    fn at(&self, foot: usize, time: f32) -> Stride {
        let Some(frames) = self.feet.get(foot) else { return Stride::default() };
        let place = time * self.frames_a_second;
        let frame = (place as usize).min(frames.len() - 2);
        let share = (place - frame as f32).clamp(0.0, 1.0);
        Stride::default().plus(frames[frame], 1.0 - share).plus(frames[frame + 1], share)
    }
}
