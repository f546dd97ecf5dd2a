//! A few joints, each perhaps with an offset.

use std::sync::OnceLock;

use super::buffer::Serial;
use super::plan::Plan;
use super::reduced::reduced_plan;
use crate::asset::Skeleton;
use crate::base::transform::Matrix;
use crate::clip::Layout;

/// A few joints, as for weapons, riders and hit boxes, from [`Rig::select_sockets`](crate::Rig::select_sockets) or
/// [`Rig::select_joints`](crate::Rig::select_joints). Only they and their ancestors are taken to model space.
#[derive(Clone, Debug)]
pub struct JointSet {
    pub(crate) plan: Plan,
    pub(crate) pose_hash: u64,
    pub(super) serial: Serial,
    /// Each joint, with its offset.
    sockets: Vec<(usize, Matrix)>,
    /// By mask, the plan for a level of detail that moves only some joints.
    reduced: Vec<OnceLock<Plan>>,
}

impl JointSet {
    pub(crate) fn new(
        skeleton: &Skeleton,
        layout: &Layout,
        masks: usize,
        pose_hash: u64,
        sockets: Vec<(usize, Matrix)>,
    ) -> Self {
        let plan = Plan::new(skeleton, layout, sockets.iter().copied());
        Self { plan, pose_hash, serial: Serial::new(), sockets, reduced: vec![OnceLock::new(); masks] }
    }

    /// Returns the number of joints in the set.
    pub fn len(&self) -> usize {
        self.plan.outputs
    }

    /// Returns whether the set has no joints. It is always `false`, as an empty set is refused.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The plan under the mask of that index and those weights. It is made when it is first wanted.
    pub(crate) fn reduced(
        &self,
        skeleton: &Skeleton,
        layout: &Layout,
        mask: usize,
        weights: &[f32],
    ) -> &Plan {
        self.reduced[mask]
            .get_or_init(|| reduced_plan(skeleton, layout, weights, self.sockets.iter().copied()))
    }
}
