//! A skeleton as the search for its parts sees it: names as words, children, and which joints are real bones.

use glam::{DAffine3, DVec3};

use super::words::Words;
use crate::asset::{Asset, Mesh, Skeleton, Skin};
use crate::base::exact::{self, Exact};

/// With this many joints named `DEF-`, a skeleton is Rigify's, and its other joints are controls.
const LEAST_DEFORMING: usize = 8;
/// A bind pose is the skeleton's if nearly all its bones leave their parents within this cosine of where they do at
/// rest.
const SAME_OFFSET: f64 = 0.95;

/// The vertices that a joint moves itself.
#[derive(Clone, Copy)]
pub(crate) struct Flesh {
    /// In the joint's own space.
    pub middle: DVec3,
    pub weight: f64,
}

pub(crate) struct Tree<'a> {
    pub skeleton: &'a Skeleton,
    pub words: Vec<Words>,
    pub children: Vec<Vec<usize>>,
    /// The rest pose, in model space.
    pub rest: Vec<DAffine3>,
    /// The pose in which the meshes were bound, in the meshes' own space.
    pub bind: Option<Vec<DAffine3>>,
    /// Neither a tip, nor a control of Rigify's, nor a node beside the skin.
    pub is_bone: Vec<bool>,
    /// It moves a vertex, or a joint beneath it does. All do where there is no mesh.
    pub moves_mesh: Vec<bool>,
    pub flesh: Vec<Option<Flesh>>,
    /// The length of the longest line of bones from its parent through it.
    reach: Vec<f64>,
}

impl<'a> Tree<'a> {
    pub fn of(asset: &'a Asset) -> Self {
        Self::new(&asset.skeleton, &asset.skins, &asset.meshes)
    }

    /// The skins and meshes must have been checked.
    pub fn new(skeleton: &'a Skeleton, skins: &[Skin], meshes: &[Mesh]) -> Self {
        let joints = skeleton.joints();
        let words: Vec<Words> = joints.iter().map(|joint| Words::new(&joint.name)).collect();
        let rest = skeleton.rest_models();
        let flesh = flesh(joints.len(), skins, meshes);
        let mut binds = vec![None; joints.len()];
        // Skins may be in different spaces, so only the largest gives the pose.
        let own_skins = || skins.iter().filter(|skin| !skin.is_for_props);
        for (joint, unbind) in
            Skin::binds(own_skins().max_by_key(|skin| skin.joints.len()).cloned().as_slice())
        {
            binds[joint].get_or_insert(exact::affine(&unbind).inverse());
        }
        let mut is_in_skin = vec![own_skins().next().is_none(); joints.len()];
        own_skins().flat_map(|skin| &skin.joints).for_each(|&joint| is_in_skin[joint] = true);
        let mut moves_mesh: Vec<bool> =
            flesh.iter().map(|flesh| flesh.is_some() || meshes.is_empty()).collect();
        let mut children = vec![Vec::new(); joints.len()];
        for (index, parent) in
            (0..joints.len()).rev().filter_map(|index| Some((index, joints[index].parent?)))
        {
            // An FBX's skin leaves out the bones that have no weights.
            is_in_skin[parent] |= is_in_skin[index];
            moves_mesh[parent] |= moves_mesh[index];
            children[parent].push(index);
        }
        children.iter_mut().for_each(|children| children.reverse());

        let deforms = |joint: usize| joints[joint].name.contains("DEF-");
        let is_rigify = (0..joints.len()).filter(|&joint| deforms(joint)).count() >= LEAST_DEFORMING;
        let is_bone = (0..joints.len()).map(|joint| {
            let is_tip = words[joint].is_tip() && children[joint].iter().all(|&child| words[child].is_tip());
            let is_helper = joints[joint].is_scale_helper() && children[joint].is_empty();
            is_in_skin[joint] && !is_tip && !is_helper && (deforms(joint) || !is_rigify)
        });
        let (is_bone, bind, reach) = (is_bone.collect(), bind_pose(skeleton, &binds, &rest), Vec::new());
        let mut tree = Self { skeleton, words, children, rest, bind, is_bone, moves_mesh, flesh, reach };
        tree.reach = vec![0.0; joints.len()];
        for index in (0..joints.len()).rev() {
            let beyond = tree.bones_beneath(index).map(|child| tree.reach[child]).fold(0.0, f64::max);
            tree.reach[index] =
                beyond + joints[index].parent.map_or(0.0, |parent| tree.distance(index, parent));
        }
        tree
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn name(&self, joint: usize) -> &str {
        &self.skeleton.joints()[joint].name
    }

    pub fn parent(&self, joint: usize) -> Option<usize> {
        self.skeleton.joints()[joint].parent
    }

    /// Where it rests.
    pub fn at(&self, joint: usize) -> DVec3 {
        self.rest[joint].translation
    }

    pub fn distance(&self, a: usize, b: usize) -> f64 {
        self.at(a).distance(self.at(b))
    }

    pub fn reach(&self, joint: usize) -> f64 {
        self.reach[joint]
    }

    /// Its children that are bones of the body, and not controls.
    pub fn bones_beneath(&self, joint: usize) -> impl Iterator<Item = usize> + Clone {
        self.children[joint].iter().copied().filter(|&child| self.is_bone[child] && self.moves_mesh[child])
    }

    /// The bone beneath it that reaches farthest.
    pub fn next_bone(&self, joint: usize) -> Option<usize> {
        self.bones_beneath(joint).max_by(|&a, &b| self.reach[a].total_cmp(&self.reach[b]))
    }

    /// The joint, and each next bone in turn.
    pub fn chain(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&joint| self.next_bone(joint))
    }

    /// The child that shows where its bone ends: the next bone, or else a tip.
    pub fn tip(&self, joint: usize) -> Option<usize> {
        let is_tip = |&child: &usize| self.is_bone[child] || self.words[child].is_tip();
        let tip = self.next_bone(joint).or_else(|| self.children[joint].iter().copied().find(is_tip));
        tip.filter(|&tip| self.distance(tip, joint) > 0.0)
    }

    /// Where its bone ends, in its own space: at its tip, or else as far beyond the middle of its flesh.
    pub fn bone_end(&self, joint: usize) -> Option<DVec3> {
        let tip = self.tip(joint).map(|tip| exact::vector(self.skeleton.joints()[tip].rest.translation));
        tip.or(self.flesh[joint].map(|flesh| 2.0 * flesh.middle))
    }

    /// The lowest joint that is at or above both.
    pub fn common_ancestor(&self, mut a: usize, mut b: usize) -> Option<usize> {
        while a != b {
            // Parents come first, so the later of two joints is not the ancestor of both.
            (a, b) = (self.parent(a.max(b))?, a.min(b));
        }
        Some(a)
    }
}

fn flesh(joints: usize, skins: &[Skin], meshes: &[Mesh]) -> Vec<Option<Flesh>> {
    let mut sums = vec![(DVec3::ZERO, 0.0); joints];
    for mesh in meshes {
        let skin = &skins[mesh.skin];
        for vertex in &mesh.vertices {
            for (slot, weight) in
                vertex.joints.map(usize::from).into_iter().zip(vertex.weights.map(f64::from))
            {
                if weight > 0.0 {
                    let sum = &mut sums[skin.joints[slot]];
                    sum.0 +=
                        exact::vector(skin.inverse_binds[slot].transform_point(vertex.position)) * weight;
                    sum.1 += weight;
                }
            }
        }
    }
    let flesh = sums.into_iter().map(|(sum, weight)| Flesh { middle: sum / weight, weight });
    flesh.map(|flesh| flesh.middle.is_finite().then_some(flesh)).collect()
}

/// `None` if there is no skin, or its matrices are no pose of this skeleton. Joints outside it are as at rest.
fn bind_pose(skeleton: &Skeleton, binds: &[Option<DAffine3>], rest: &[DAffine3]) -> Option<Vec<DAffine3>> {
    let (mut pose, mut agreeing, mut compared) = (Vec::<DAffine3>::new(), 0, 0);
    for (index, joint) in skeleton.joints().iter().enumerate() {
        let local = Exact::from(joint.rest);
        let carried = joint.parent.map_or(rest[index], |parent| pose[parent] * local.affine());
        let above = joint.parent.and_then(|parent| binds[parent]);
        if let (Some(own), Some(above), Some(offset)) =
            (binds[index], above, local.translation.try_normalize())
        {
            let bound = above.inverse().transform_point3(own.translation).normalize_or_zero();
            agreeing += usize::from(bound.dot(offset) > SAME_OFFSET);
            compared += 1;
        }
        pose.push(binds[index].unwrap_or(carried));
    }
    (4 * agreeing > 3 * compared && pose.iter().all(DAffine3::is_finite)).then_some(pose)
}
