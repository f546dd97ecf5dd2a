//! A humanoid, measured so that its poses can be read and written in terms that every humanoid shares.

use glam::{DAffine3, DQuat, DVec3};

use super::ground::{self, Floor};
use super::joint_tracks::JointTracks;
use super::t_pose::{self, Evidence};
use crate::asset::{Asset, RawClip, Skeleton};
use crate::base::exact;
use crate::humanoid::Humanoid;
use crate::humanoid::part::{Bone, LIMBS, Part, PartJoints};
use crate::humanoid::posture::Posture;
use crate::humanoid::tree::Tree;

/// About this many poses of a file's clips are looked at, from at most this many clips.
const POSES: usize = 192;
const MOST_CLIPS: usize = 24;

pub(crate) struct Body<'a> {
    pub(super) tree: &'a Tree<'a>,
    pub(super) parts: &'a PartJoints,
    pub(super) ground: Floor,
    /// For each joint, the rotation from the T pose to the rest pose, in model space. A joint that is no part has
    /// its parent's.
    pub(super) frames: Vec<DQuat>,
    /// The joints from the hips to the chest, and from there to the head.
    pub(super) back: Vec<usize>,
    pub(super) neck: Vec<usize>,
    pub(super) leg_length: f64,
}

impl<'a> Body<'a> {
    pub fn new(asset: &Asset, tree: &'a Tree<'a>, humanoid: &'a Humanoid) -> Self {
        let parts = &humanoid.parts;
        let (rest, models) =
            (Posture::at_rest(tree, parts), sample_poses(&asset.skeleton, asset.clips.iter()));
        let motion: Vec<Posture> = models.iter().map(|models| Posture { models, ..rest }).collect();
        let ground = Floor::new(rest, &motion);
        let back = line(tree, parts, &[Part::Hips, Part::Spine, Part::Chest, Part::UpperChest]);
        let neck = line(tree, parts, &[Part::UpperChest, Part::Neck, Part::Head]);
        let trunk = [&back[..], &neck[1..]].concat();

        let own_frames = match Posture::neutral(tree, parts) {
            Some(pose) => {
                let has_mesh = tree.bind.is_some() || !asset.meshes.is_empty();
                let is_on_floor = has_mesh || ground::is_on_floor(pose, t_pose::snapped(pose.back()));
                t_pose::joint_frames(&[pose], &trunk, Evidence::Neutral { is_on_floor })
            }
            None => {
                let poses = if motion.is_empty() { &[rest][..] } else { &motion };
                t_pose::joint_frames(poses, &trunk, Evidence::Motion { up: ground.up() })
            }
        };
        let mut frames: Vec<DQuat> = Vec::new();
        for (joint, own) in own_frames.into_iter().enumerate() {
            let inherited = tree.parent(joint).map_or(ground.space, |parent| frames[parent]);
            frames.push(own.map_or(inherited, |own| exact::rotation(tree.rest[joint].matrix3) * own));
        }
        let mut body = Self { tree, parts, ground, frames, back, neck, leg_length: rest.leg_length() };
        body.aim_limbs();
        body
    }

    /// A joint within a bone may rest otherwise than in the pose that was measured.
    fn aim_limbs(&mut self) {
        for (side, limb) in LIMBS {
            let points = self.rest().limb(side, limb);
            for (part, ends) in limb.map(|bone| Part::Limb(side, bone)).into_iter().zip(points.windows(2)) {
                let (frame, along) = (&mut self.frames[self.parts.needed(part)], t_pose::direction(part));
                *frame = along.map_or(*frame, |along| t_pose::aimed(*frame, along, ends[1] - ends[0]));
            }
        }
    }

    pub(super) fn rest(&self) -> Posture<'a> {
        Posture::at_rest(self.tree, self.parts)
    }

    /// The turn that stands its file upright, if another axis than +Y is up there.
    pub fn turn_upright(&self) -> Option<DQuat> {
        let up = t_pose::snapped(self.ground.up());
        (up != DVec3::Y).then(|| DQuat::from_rotation_arc(up, DVec3::Y))
    }

    /// Takes +Y to its file's up, and +Z to the way that it faces at rest.
    pub fn space(&self) -> DQuat {
        self.ground.space
    }

    /// The rotation from the T pose to the rest pose at a joint, or above all joints.
    pub fn frame(&self, joint: Option<usize>) -> DQuat {
        joint.map_or(self.ground.space, |joint| self.frames[joint])
    }

    pub fn part_of(&self, joint: usize) -> Option<Part> {
        self.parts.part_of(joint)
    }

    /// If a joint is an elbow or a knee, the way that the end of its straight limb moves as it bends, at rest.
    pub fn bend(&self, joint: usize) -> Option<DVec3> {
        let part = self.part_of(joint)?;
        let bend = match part {
            Part::Limb(_, Bone::LowerArm) => DVec3::Z,
            Part::Limb(_, Bone::LowerLeg) => DVec3::NEG_Z,
            _ => return None,
        };
        Some(self.frames[self.parts.needed(part.parent()?)] * bend)
    }

    /// Where a joint is from the hips' middle in the T pose, in model units.
    pub(super) fn t_pose_place(&self, part: Part) -> DVec3 {
        let (hips, tree) = (self.parts.needed(Part::Hips), self.tree);
        let joints =
            std::iter::successors(Some(part), |part| part.parent()).filter_map(|part| self.parts[part]);
        let joints: Vec<usize> = joints.collect();
        let offset = |from: usize, to: DVec3| self.frames[from].conjugate() * (to - tree.at(from));
        let bones = joints.windows(2).map(|pair| offset(pair[1], tree.at(pair[0])));
        bones.sum::<DVec3>() - offset(hips, self.rest().middle(Bone::UpperLeg))
    }
}

/// The joints of some parts of the trunk, with those between them.
fn line(tree: &Tree, parts: &PartJoints, through: &[Part]) -> Vec<usize> {
    let mut line = vec![parts.at_or_above(through[0])];
    for joint in through[1..].iter().filter_map(|&part| parts[part]) {
        let between = tree.skeleton.line_from(line[line.len() - 1], joint).into_iter();
        let is_free = |&between: &usize| {
            parts.part_of(between).is_none() && !tree.skeleton.joints()[between].is_scale_helper()
        };
        line.extend(between.filter(is_free).chain([joint]));
    }
    line
}

/// Poses from all through some clips, in model space. A clip that holds still may be only the rest pose again.
pub(crate) fn sample_poses<'a>(
    skeleton: &Skeleton,
    clips: impl Iterator<Item = &'a RawClip> + Clone,
) -> Vec<Vec<DAffine3>> {
    let moving: Vec<&RawClip> = clips.clone().filter(|clip| clip.moves()).take(MOST_CLIPS).collect();
    let clips = if moving.is_empty() { clips.take(MOST_CLIPS).collect() } else { moving };
    let each = POSES / clips.len().max(1);
    let mut poses = Vec::new();
    for clip in clips {
        let tracks = JointTracks::new(clip, skeleton);
        poses.extend((0..each).map(|pose| {
            let time = f64::from(clip.length) * (pose as f64 + 0.5) / each as f64;
            skeleton.to_model((0..skeleton.joints().len()).map(|joint| tracks.local(joint, time)))
        }));
    }
    poses.retain(|pose| pose.iter().all(DAffine3::is_finite));
    poses
}
