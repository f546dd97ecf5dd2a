//! Plans the walk down a skeleton once, so that the hierarchy kernel only follows steps.
//!
//! A *rigid* joint has constant, uniform scale, as do all its ancestors. Its rotation is carried as a
//! quaternion, and its inverse bind matrix folds into constants and [the clips](crate::clip::Bind): one
//! quaternion product and two points take the place of two matrix products. Any other joint multiplies
//! matrices.

use glam::{DAffine3, DMat3, DQuat};

use super::format::{Encoding, Format, Space};
use super::step::{Form, LateOutput, Origin, Step, Turn};
use crate::asset::Skeleton;
use crate::base::error::{Result, ensure};
use crate::base::exact::{self, narrow};
use crate::base::transform::Matrix;
use crate::clip::{Bind, Layout};
use crate::simd::LANES;

/// Rotations are not normalised on the way down, so long chains could shrink to nothing without this.
const RENORMALISE_DEPTH: usize = 16;
/// A scale that is this near to 1 is an exporter's rounding.
const SCALE_NOISE: f64 = 1e-3;

#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    /// The rotations that have no place in a pose buffer. They are numbered after those that have.
    pub(super) constants: Vec<[f32; 4]>,
    /// One for each step. They go by depth, so that one seldom waits for the last.
    pub(super) turns: Vec<Turn>,
    pub(super) steps: Vec<Step>,
    pub(super) registers: usize,
    pub(super) origins: usize,
    pub outputs: usize,
    /// The most outputs from the first that is not known to the last that is.
    pub(super) window: usize,
    /// The first output that is ever more than a rotation and a translation.
    scaled: Option<usize>,
}

/// Numbers that are handed out again once they are free, which keeps the working memory small.
#[derive(Default)]
struct Numbers {
    free: Vec<usize>,
    /// By number, the reads that are still to come.
    reads: Vec<usize>,
}

impl Numbers {
    fn take(&mut self, reads: usize) -> usize {
        let number = self.free.pop().unwrap_or(self.reads.len());
        self.reads.resize(self.reads.len().max(number + 1), 0);
        self.reads[number] = reads;
        number
    }

    fn read(&mut self, number: usize) {
        self.reads[number] -= 1;
        self.free.extend((self.reads[number] == 0).then_some(number));
    }
}

/// What is known of a joint while a plan is made.
#[derive(Clone, Default)]
struct Planned {
    wanted: Vec<(usize, DAffine3)>,
    /// Those that are wanted, or lead to one that is.
    children: Vec<usize>,
    register: usize,
    origin: Option<usize>,
    rotation: usize,
    /// The inverse of the bind that its matrix holds.
    unbind: DAffine3,
    depth: usize,
}

impl Planned {
    /// Hands on a late output for each of `others`. Returns the products that several of them share.
    fn defer(
        &self,
        others: &[&(usize, DAffine3)],
        registers: &mut Numbers,
        mut hand_on: impl FnMut(LateOutput),
    ) -> Vec<(Matrix, usize)> {
        let (mut products, mut spared_reads) = (Vec::new(), 0);
        for same in others.chunk_by(|one, next| one.1 == next.1) {
            let (mut register, mut bind) = (self.register, unless_identity(&(self.unbind * same[0].1)));
            if let Some(shared) = bind.take_if(|_| same.len() > 1) {
                register = registers.take(same.len());
                products.push((shared, register));
                spared_reads += same.len();
            }
            same.iter().for_each(|&&(output, _)| hand_on(LateOutput { register, bind, output, complete: 0 }));
        }
        // Only now, so that no product takes the register that it is made from.
        (0..spared_reads).for_each(|_| registers.read(self.register));
        products
    }
}

impl Plan {
    /// Each output is a joint's model matrix times the matrix given with it.
    pub fn new(skeleton: &Skeleton, layout: &Layout, outputs: impl Iterator<Item = (usize, Matrix)>) -> Self {
        let (joints, scales) = (skeleton.joints(), layout.rigid_scales(skeleton));
        let (mut plan, mut all) = (Self::default(), vec![Planned::default(); joints.len()]);
        // For each output, the last joint that it or an earlier one needs.
        let mut last_joints: Vec<usize> = Vec::new();
        for (joint, bind) in outputs {
            last_joints.push(last_joints.last().map_or(joint, |&last| last.max(joint)));
            all[joint].wanted.push((plan.outputs, exact::affine(&bind)));
            let is_rigid =
                scales[joint].is_some_and(|scale| is_rotation(exact::affine(&bind).matrix3 * scale));
            plan.scaled = plan.scaled.or((!is_rigid).then_some(plan.outputs));
            plan.outputs += 1;
        }
        let is_needed = |joint: &Planned| !joint.wanted.is_empty() || !joint.children.is_empty();
        for (index, joint) in joints.iter().enumerate().rev() {
            if let Some(parent) = joint.parent.filter(|_| is_needed(&all[index])) {
                all[parent].children.push(index);
            }
        }
        let (mut registers, mut origins) = (Numbers::default(), Numbers::default());
        let frame = registers.take(usize::MAX);
        let mut turns = Vec::new();
        // By joint, the late outputs that it is the last to hold up.
        let mut held_up = vec![Vec::new(); joints.len()];
        for (index, joint) in joints.iter().enumerate() {
            if !is_needed(&all[index]) {
                continue;
            }
            let mut own = std::mem::take(&mut all[index]);
            let above = joint.parent.map(|parent| &all[parent]);
            let (parent, to_parent) =
                above.map_or((frame, DAffine3::IDENTITY), |above| (above.register, above.unbind));
            own.rotation = plan.rotation(layout, index);
            let (step, rotation) = (plan.steps.len() as u32, own.rotation as u32);
            let mut turn = Turn { step, rotation, parent: None, renormalise: false };
            if let Some(above) = above {
                own.depth = above.depth + 1;
                turn.parent = scales[index].map(|_| above.rotation as u32);
                turn.renormalise = own.depth.is_multiple_of(RENORMALISE_DEPTH);
            }
            turns.push((own.depth, turn));
            let offset = |joint: usize, space: &DAffine3| {
                narrow(space.transform_point3(exact::vector(layout.base[joint].translation)).into())
            };
            match own.origin {
                Some(origin) => origins.read(origin),
                None => registers.read(parent),
            }
            let origin = match (own.origin, layout.places[index].translation) {
                (Some(origin), _) => Origin::Given(origin),
                (None, Some(place)) => {
                    Origin::Moving { place, to_parent: Box::new(exact::matrix(&to_parent)) }
                }
                (None, None) => Origin::Constant(offset(index, &to_parent)),
            };

            let may_bind =
                scales[index].is_some() && own.children.iter().all(|&child| scales[child].is_some());
            let (bind, output) = own_bind(&own.wanted, may_bind);
            own.unbind = bind.affine().inverse();
            let is_fixed =
                |&child: &usize| scales[child].is_some() && layout.places[child].translation.is_none();
            let fixed = own.children.iter().copied().filter(is_fixed);
            let children: Vec<_> = fixed
                .map(|child| (*all[child].origin.insert(origins.take(1)), offset(child, &own.unbind)))
                .collect();
            let others: Vec<_> = own.wanted.iter().filter(|(other, _)| Some(*other) != output).collect();
            let reads = own.children.len() - children.len() + others.len();
            let register = (reads > 0).then(|| registers.take(reads));
            own.register = register.unwrap_or(frame);
            let products =
                own.defer(&others, &mut registers, |late| held_up[last_joints[late.output]].push(late));
            let mut late_outputs = std::mem::take(&mut held_up[index]);
            late_outputs.sort_by_key(|late| late.output);
            late_outputs.iter().for_each(|late| registers.read(late.register));

            let unfolded = (layout.folds[index].own().conjugate() * bind.rotation).normalize();
            let form = scales[index].map_or(
                Form::General { place: layout.places[index].scale, scale: layout.base[index].scale },
                |scale| {
                    let rotation = (unfolded.xyz().length() > 1e-6).then(|| narrow(unfolded.to_array()));
                    Form::Rigid {
                        rotation,
                        scale: (scale * bind.scale) as f32,
                        pivot: narrow(bind.pivot.to_array()),
                    }
                },
            );
            plan.steps.push(Step {
                rotation: own.rotation,
                parent,
                origin,
                form,
                children,
                register,
                output,
                products,
                complete: 0,
                late_outputs,
            });
            all[index] = own;
        }
        turns.sort_by_key(|&(depth, _)| depth);
        plan.turns = turns.into_iter().map(|(_, turn)| turn).collect();
        plan.follow_outputs();
        Self { registers: registers.reads.len(), origins: origins.reads.len(), ..plan }
    }

    fn follow_outputs(&mut self) {
        let (mut is_known, mut complete) = (vec![false; self.outputs], 0);
        let mut note = |output: Option<usize>| {
            if let Some(output) = output {
                is_known[output] = true;
                self.window = self.window.max(output + 1 - complete);
            }
            complete += is_known[complete..].iter().take_while(|&&is_known| is_known).count();
            complete
        };
        for step in &mut self.steps {
            step.complete = note(step.output);
            step.late_outputs.iter_mut().for_each(|late| late.complete = note(Some(late.output)));
        }
    }

    /// Refuses a format that cannot hold its outputs.
    pub fn check_format(&self, Format { space, encoding, .. }: Format) -> Result<()> {
        ensure!(
            space != Space::Local || encoding == Encoding::default(),
            Invalid,
            "local space has a translation, a rotation and a scale for each joint, and no encoding as {encoding:?}"
        );
        let scaled = self.scaled.filter(|_| encoding == Encoding::DualQuaternion);
        ensure!(
            scaled.is_none(),
            Invalid,
            "joint or socket {} of the output has a scale, or its bind or offset has, which a dual quaternion cannot hold; use scaled dual quaternions",
            scaled.unwrap_or(0)
        );
        Ok(())
    }

    /// The number of a joint's rotation.
    fn rotation(&mut self, layout: &Layout, joint: usize) -> usize {
        layout.places[joint].rotation.map_or_else(
            || {
                let base = DQuat::from_array(layout.base[joint].rotation.map(f64::from));
                self.constants.push(narrow(layout.folds[joint].apply(base, false).to_array()));
                layout.rotation_groups * LANES + self.constants.len() - 1
            },
            Layout::rotation_index,
        )
    }
}

/// The bind that a joint's own matrix holds, and the output that this makes it.
fn own_bind(wanted: &[(usize, DAffine3)], may_bind: bool) -> (Bind, Option<usize>) {
    let first = wanted
        .first()
        .filter(|_| may_bind)
        .and_then(|(output, bind)| Some((Bind::new(bind)?, Some(*output))));
    first.unwrap_or_else(|| {
        (Bind::NONE, wanted.iter().find(|(_, bind)| *bind == DAffine3::IDENTITY).map(|plain| plain.0))
    })
}

fn is_rotation(axes: DMat3) -> bool {
    axes.determinant() > 0.0 && (axes.transpose() * axes).abs_diff_eq(DMat3::IDENTITY, 2.0 * SCALE_NOISE)
}

fn unless_identity(matrix: &DAffine3) -> Option<Matrix> {
    (!matrix.abs_diff_eq(DAffine3::IDENTITY, 1e-6)).then(|| exact::matrix(matrix))
}
