//! Plans the walk down a skeleton once, so that the hierarchy kernel only follows steps.
//!
//! A *rigid* joint has constant, uniform scale, as do all its ancestors. Its rotation is carried as a
//! quaternion, and its inverse bind matrix folds into constants: one quaternion product and one point
//! take the place of two matrix products. Any other joint multiplies matrices.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::clip::Layout;
use crate::exact::{self, narrow};
use crate::{Matrix, Skeleton, Skin};

/// How far an inverse bind matrix may be from a rotation and a uniform scale, and still fold.
const BIND_NOISE: f64 = 5e-5;
/// Rounding in a product of quaternions doubles into scale, so long chains renormalise this often.
const RENORMALISE_DEPTH: usize = 24;

/// A local value: a place in the pose buffer, or a constant.
#[derive(Clone, Copy, Debug)]
pub(super) enum Local<const N: usize> {
    Place(usize),
    Constant([f32; N]),
}

impl<const N: usize> Local<N> {
    fn new(place: Option<usize>, constant: [f32; N]) -> Self {
        place.map_or(Self::Constant(constant), Self::Place)
    }
}

/// A joint's origin in the space that its parent's matrix maps from.
#[derive(Clone, Debug)]
pub(super) enum Offset {
    Constant([f32; 3]),
    Moving { place: usize, to_parent: Matrix },
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    /// Gives the model matrix times a bind: a rotation, a uniform scale and a pivot.
    Rigid { bind_rotation: Option<[f32; 4]>, scale: f32, pivot: [f32; 3], renormalise: bool },
    /// Gives the model matrix.
    General { scale: Local<3> },
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    /// The register that holds the parent; register 0 is the character's own frame.
    pub parent: usize,
    /// The register for this joint, if it has children.
    pub register: Option<usize>,
    pub rotation: Local<4>,
    pub offset: Offset,
    pub form: Form,
    /// The output that is this step's matrix as it is.
    pub output: Option<usize>,
    /// Outputs that are this step's matrix times another.
    pub more_outputs: Vec<(usize, Matrix)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub(super) steps: Vec<Step>,
    pub(super) registers: usize,
    pub outputs: usize,
}

impl Plan {
    /// Each output is a joint's model matrix times the matrix given with it.
    pub fn new(skeleton: &Skeleton, layout: &Layout, outputs: impl Iterator<Item = (usize, Matrix)>) -> Self {
        let joints = skeleton.joints();
        let mut wanted: Vec<Vec<(usize, DAffine3)>> = vec![Vec::new(); joints.len()];
        let mut count = 0;
        for (joint, bind) in outputs {
            wanted[joint].push((count, exact::affine(&bind)));
            count += 1;
        }
        let scales = rigid_scales(skeleton, layout);
        let mut children_left = vec![0; joints.len()];
        let mut may_fold = vec![true; joints.len()];
        for (index, joint) in joints.iter().enumerate().rev() {
            if let Some(parent) =
                joint.parent.filter(|_| !wanted[index].is_empty() || children_left[index] > 0)
            {
                children_left[parent] += 1;
                may_fold[parent] &= scales[index].is_some();
            }
        }

        let mut plan = Self { steps: Vec::new(), registers: 1, outputs: count };
        let mut free = Vec::new();
        // For each joint: its register, the inverse of its folded bind, and its depth.
        let mut done = vec![(0, DAffine3::IDENTITY, 0); joints.len()];
        for (index, joint) in joints.iter().enumerate() {
            if wanted[index].is_empty() && children_left[index] == 0 {
                continue;
            }
            let (parent, to_parent, depth) =
                joint.parent.map_or((0, DAffine3::IDENTITY, 0), |parent| done[parent]);
            if let Some(above) = joint.parent {
                children_left[above] -= 1;
                free.extend((children_left[above] == 0).then_some(parent));
            }
            let register = (children_left[index] > 0).then(|| {
                free.pop().unwrap_or_else(|| {
                    plan.registers += 1;
                    plan.registers - 1
                })
            });

            let first = wanted[index].first().filter(|_| scales[index].is_some() && may_fold[index]);
            let folded = first.and_then(|(output, bind)| Some((*output, Bind::new(bind)?)));
            let bind = folded.map_or(Bind::NONE, |(_, bind)| bind);
            let unbind = bind.affine().inverse();
            let is_plain = |(_, bind): &&(usize, DAffine3)| *bind == DAffine3::IDENTITY;
            let output =
                folded.map(|(output, _)| output).or(wanted[index].iter().find(is_plain).map(|pair| pair.0));
            let others = wanted[index].iter().filter(|(other, _)| Some(*other) != output);

            let (places, base) = (layout.places[index], layout.base[index]);
            plan.steps.push(Step {
                parent,
                register,
                rotation: Local::new(places.rotation, base.rotation),
                offset: match places.translation {
                    Some(place) => Offset::Moving { place, to_parent: exact::matrix(&to_parent) },
                    None => Offset::Constant(narrow(
                        to_parent.transform_point3(exact::vector(base.translation)).into(),
                    )),
                },
                form: match scales[index] {
                    Some(scale) => Form::Rigid {
                        bind_rotation: (bind.rotation != DQuat::IDENTITY)
                            .then(|| narrow(bind.rotation.to_array())),
                        scale: (scale * bind.scale) as f32,
                        pivot: narrow(bind.pivot.to_array()),
                        renormalise: (depth + 1) % RENORMALISE_DEPTH == 0,
                    },
                    None => Form::General { scale: Local::new(places.scale, base.scale) },
                },
                output,
                more_outputs: others
                    .map(|(other, bind)| (*other, exact::matrix(&(unbind * *bind))))
                    .collect(),
            });
            done[index] = (register.unwrap_or(0), unbind, depth + 1);
        }
        plan
    }
}

/// The plans for a skeleton with only some of its joints moving.
#[derive(Debug)]
pub(crate) struct Reduced {
    pub model: Plan,
    pub skinning: Plan,
}

impl Reduced {
    /// Roots and the ancestors of `kept` joints move too. The others ride on the nearest joint that does.
    pub fn new(skeleton: &Skeleton, skins: &[Skin], layout: &Layout, mut kept: Vec<bool>) -> Self {
        let joints = skeleton.joints();
        for (index, joint) in joints.iter().enumerate().rev() {
            let spread = joint.parent.unwrap_or(index);
            kept[spread] |= kept[index] || joint.parent.is_none();
        }
        let mut riders: Vec<(usize, DAffine3)> = Vec::new();
        for (index, joint) in joints.iter().enumerate() {
            let above = joint.parent.filter(|_| !kept[index]).map(|parent| riders[parent]);
            let local = exact::Exact::from(joint.rest).affine();
            riders.push(
                above.map_or((index, DAffine3::IDENTITY), |(carrier, offset)| (carrier, offset * local)),
            );
        }
        let ride = |(joint, bind): (usize, Matrix)| match riders[joint] {
            _ if kept[joint] => (joint, bind),
            (carrier, offset) => (carrier, exact::matrix(&(offset * exact::affine(&bind)))),
        };
        let model =
            Plan::new(skeleton, layout, (0..joints.len()).map(|joint| ride((joint, Matrix::IDENTITY))));
        let skinning =
            Some(Plan::new(skeleton, layout, Skin::binds(skins).map(ride))).filter(|plan| plan.outputs > 0);
        Self { skinning: skinning.unwrap_or_else(|| model.clone()), model }
    }
}

/// The model-space scale of each rigid joint.
fn rigid_scales(skeleton: &Skeleton, layout: &Layout) -> Vec<Option<f64>> {
    let mut scales: Vec<Option<f64>> = Vec::new();
    for ((joint, places), base) in skeleton.joints().iter().zip(&layout.places).zip(&layout.base) {
        let [x, y, z] = base.scale;
        let above = joint.parent.map_or(Some(1.0), |parent| scales[parent]);
        scales.push(
            above.filter(|_| places.scale.is_none() && x == y && y == z).map(|above| above * f64::from(x)),
        );
    }
    scales
}

/// An inverse bind matrix that moves `pivot` to the origin, then scales and rotates.
#[derive(Clone, Copy)]
struct Bind {
    rotation: DQuat,
    scale: f64,
    pivot: DVec3,
}

impl Bind {
    const NONE: Self = Self { rotation: DQuat::IDENTITY, scale: 1.0, pivot: DVec3::ZERO };

    fn new(matrix: &DAffine3) -> Option<Self> {
        let scale = libm::cbrt(matrix.matrix3.determinant());
        if !(1e-12..1e12).contains(&scale.abs()) {
            return None;
        }
        let axes = matrix.matrix3 * (1.0 / scale);
        let rotation = DQuat::from_mat3(&axes).normalize();
        let is_similarity = DMat3::from_quat(rotation).abs_diff_eq(axes, BIND_NOISE);
        is_similarity.then(|| Self { rotation, scale, pivot: matrix.inverse().translation })
    }

    fn affine(&self) -> DAffine3 {
        DAffine3::from_mat3(DMat3::from_quat(self.rotation) * self.scale)
            * DAffine3::from_translation(-self.pivot)
    }
}
