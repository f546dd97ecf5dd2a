//! Plans for a skeleton with only some of its joints moving.

use glam::DAffine3;

use super::format::Format;
use super::plan::Plan;
use super::skins::SkinLayout;
use crate::asset::Skeleton;
use crate::base::exact;
use crate::base::transform::Matrix;
use crate::clip::Layout;

/// The plans of each kind of output.
#[derive(Debug)]
pub(crate) struct Plans {
    pub model: Plan,
    /// If there is a skin.
    skinning: Option<Plan>,
    /// If a skin repeats another.
    distinct_skins: Option<Plan>,
}

impl Plans {
    /// `weights` are those of a mask, as in [`reduced_plan`].
    pub fn new(skeleton: &Skeleton, skins: &SkinLayout, layout: &Layout, weights: &[f32]) -> Self {
        let joints = (0..skeleton.joints().len()).map(|joint| (joint, Matrix::IDENTITY));
        let plan = |binds: &[(usize, Matrix)]| reduced_plan(skeleton, layout, weights, binds.iter().copied());
        Self {
            model: reduced_plan(skeleton, layout, weights, joints),
            skinning: (!skins.all.is_empty()).then(|| plan(&skins.all)),
            distinct_skins: (skins.distinct.len() < skins.all.len()).then(|| plan(&skins.distinct)),
        }
    }

    pub fn of(&self, format: Format) -> &Plan {
        let distinct = self.distinct_skins.as_ref().filter(|_| !format.repeats_skins);
        distinct.or(self.skinning.as_ref()).filter(|_| format.space.is_skinning()).unwrap_or(&self.model)
    }
}

/// Roots, joints with weight and their ancestors move. The others ride on the nearest joint that does.
pub(super) fn reduced_plan(
    skeleton: &Skeleton,
    layout: &Layout,
    weights: &[f32],
    outputs: impl Iterator<Item = (usize, Matrix)>,
) -> Plan {
    let (joints, mut kept): (_, Vec<bool>) =
        (skeleton.joints(), weights.iter().map(|&weight| weight > 0.0).collect());
    for (index, joint) in joints.iter().enumerate().rev() {
        let spread = joint.parent.unwrap_or(index);
        kept[spread] |= kept[index] || joint.parent.is_none();
    }
    let mut riders: Vec<(usize, DAffine3)> = Vec::new();
    for (index, joint) in joints.iter().enumerate() {
        let above = joint.parent.filter(|_| !kept[index]).map(|parent| riders[parent]);
        let local = exact::Exact::from(joint.rest).affine();
        riders.push(above.map_or((index, DAffine3::IDENTITY), |(carrier, offset)| (carrier, offset * local)));
    }
    let ride = |(joint, bind): (usize, Matrix)| match riders[joint] {
        _ if kept[joint] => (joint, bind),
        (carrier, offset) => (carrier, exact::matrix(&(offset * exact::affine(&bind)))),
    };
    Plan::new(skeleton, layout, outputs.map(ride))
}
