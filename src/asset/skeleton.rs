//! Joints, in parent-first order.

use glam::DAffine3;

use crate::base::error::{Result, ensure};
use crate::base::exact::Exact;
use crate::base::transform::Transform;
use crate::base::{limits, names};
use crate::simd::with_standard_floats;

const SCALE_HELPER: &str = " (scale)";

/// One joint of a [`Skeleton`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Joint {
    /// The joint's name, which is empty if the file gives none. Names need not be unique; a look-up finds the first.
    pub name: String,
    /// The index of the joint's parent, which is an earlier joint, or `None` for a root.
    pub parent: Option<usize>,
    /// The joint's transform relative to its parent when no clip moves it.
    pub rest: Transform,
    /// The index of the glTF node that the joint came from, if it came from one.
    pub node: Option<usize>,
}

impl Joint {
    /// Creates a joint from its name, its parent's index and its rest transform.
    pub fn new(name: impl Into<String>, parent: Option<usize>, rest: Transform) -> Self {
        Self { name: name.into(), parent, rest, node: None }
    }

    /// A *scale helper* is a child that holds its parent's scale, where other children must not inherit that.
    pub(crate) fn scale_helper_name(parent: &str) -> String {
        format!("{parent}{SCALE_HELPER}")
    }

    pub(crate) fn is_scale_helper(&self) -> bool {
        self.parent.is_some() && self.name.ends_with(SCALE_HELPER)
    }
}

/// A forest of joints in which every parent comes before its children.
///
/// ```
/// use throng::{Joint, Skeleton, Transform};
///
/// let skeleton = Skeleton::new(vec![
///     Joint::new("root", None, Transform::IDENTITY),
///     Joint::new("hips", Some(0), Transform::from_translation([0.0, 1.0, 0.0])),
/// ])?;
/// assert_eq!(skeleton.find("hips")?, 1);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Skeleton {
    joints: Vec<Joint>,
}

impl Skeleton {
    /// Creates a skeleton from its joints, which it checks and whose rest rotations it normalises.
    ///
    /// # Errors
    /// Fails if there are no joints or more than [`limits::JOINTS`], a parent does not come before its child, a rest
    /// transform is not finite, or a rest rotation is a zero quaternion.
    pub fn new(joints: Vec<Joint>) -> Result<Self> {
        let mut skeleton = Self::checked(joints)?;
        with_standard_floats(|| {
            skeleton.joints.iter_mut().for_each(|joint| joint.rest = Exact::from(joint.rest).into())
        });
        Ok(skeleton)
    }

    /// Leaves every bit as it is.
    pub(crate) fn checked(joints: Vec<Joint>) -> Result<Self> {
        let count = joints.len();
        ensure!(count > 0, Invalid, "a skeleton needs at least one joint");
        ensure!(count <= limits::JOINTS, Limit, "{count} joints; the limit is {}", limits::JOINTS);
        for (index, joint) in joints.iter().enumerate() {
            let place = || joint.node.map_or(format!("joints[{index}]"), |node| format!("nodes[{node}]"));
            let name = &joint.name;
            let ordered = joint.parent.is_none_or(|parent| parent < index);
            ensure!(ordered, Invalid, at place(), "the parent of {name:?} must come before it");
            let finite = bytemuck::cast::<_, [f32; 10]>(joint.rest).iter().all(|number| number.is_finite());
            ensure!(finite, Invalid, at place(), "the rest transform of {name:?} is not finite");
            let rotates = joint.rest.rotation != [0.0; 4];
            ensure!(rotates, Invalid, at place(), "the rest rotation of {name:?} is a zero quaternion");
        }
        Ok(Self { joints })
    }

    /// Returns the joints, in the order of local and model outputs.
    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// Returns the index of the first joint of that name. If none has it, a name such as `#3` means the joint of that
    /// index.
    ///
    /// # Errors
    /// Fails if there is no such joint; the message lists the nearest names.
    pub fn find(&self, name: &str) -> Result<usize> {
        let numbered = name.strip_prefix('#').and_then(|index| index.parse().ok());
        names::find("joint", name, self.joints.iter().map(|joint| joint.name.as_str()))
            .or_else(|unknown| numbered.filter(|&index| index < self.joints.len()).ok_or(unknown))
    }

    /// A name that means this joint alone: its own, or else its number.
    pub(crate) fn unique_name(&self, joint: usize) -> String {
        let name = &self.joints[joint].name;
        let is_unique =
            !name.is_empty() && self.joints.iter().filter(|other| other.name == *name).count() == 1;
        if is_unique { name.clone() } else { format!("#{joint}") }
    }

    pub(crate) fn is_beneath(&self, joint: usize, above: usize) -> bool {
        self.ancestors(joint).find(|&ancestor| ancestor <= above) == Some(above)
    }

    /// The joints after `above`, down to `joint`; none if it is not beneath.
    pub(crate) fn line_from(&self, above: usize, joint: usize) -> Vec<usize> {
        let upwards = self.at_and_above(joint).take_while(|&joint| joint != above);
        let mut line: Vec<usize> = if self.is_beneath(joint, above) { upwards.collect() } else { Vec::new() };
        line.reverse();
        line
    }

    /// A joint's parent, that one's parent, and so on.
    pub(crate) fn ancestors(&self, joint: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(self.joints[joint].parent, |&above| self.joints[above].parent)
    }

    /// A joint, and then its ancestors.
    pub(crate) fn at_and_above(&self, joint: usize) -> impl Iterator<Item = usize> {
        [joint].into_iter().chain(self.ancestors(joint))
    }

    /// The rest pose, in model space.
    pub(crate) fn rest_models(&self) -> Vec<DAffine3> {
        self.to_model(self.rest_pose().into_iter())
    }

    pub(crate) fn rest_pose(&self) -> Vec<Exact> {
        self.joints.iter().map(|joint| joint.rest.into()).collect()
    }

    pub(crate) fn to_model(&self, locals: impl Iterator<Item = Exact>) -> Vec<DAffine3> {
        let mut models: Vec<DAffine3> = Vec::with_capacity(self.joints.len());
        for (joint, local) in self.joints.iter().zip(locals) {
            let local = local.affine();
            models.push(joint.parent.map_or(local, |parent| models[parent] * local));
        }
        models
    }
}
