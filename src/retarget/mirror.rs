//! Reflects a clip, on any skeleton.
//!
//! A joint's model matrix becomes `reflection * partner * correction`, where the correction is whatever leaves a
//! symmetric pose as it is. So partners may have any axes. In local space that is a constant on each side of the
//! partner's transform, so keys are mapped one for one, and stay exact.

use std::collections::HashSet;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::body::Body;
use super::joint_tracks::JointTracks;
use super::partners::Shape;
use crate::asset::{Interpolation, RawClip, Target, Track};
use crate::base::error::Result;
use crate::base::exact::{self, Exact, narrow};
use crate::humanoid::tree::Tree;
use crate::humanoid::words::other_side;

/// A pose is symmetric if no bone is farther than this many radians from its partner's reflection.
const SYMMETRIC: f64 = 0.2;

pub(crate) struct Mirror<'a> {
    tree: &'a Tree<'a>,
    partners: Vec<Option<usize>>,
    /// For each joint with a partner, from the partner's space to its own.
    into_own: Vec<DMat3>,
    /// In model space.
    pub reflection: DMat3,
    /// The rest pose is the symmetric one, and not a frame of some clip.
    rests_squarely: bool,
    /// The joints that go to the other side with their offsets, as they hold a pair and are not between the two.
    crosses: Vec<bool>,
    /// The skeleton has no symmetric pose to go by.
    pub is_doubtful: bool,
}

impl<'a> Mirror<'a> {
    /// `body` is the same skeleton, if it is a humanoid.
    pub fn new(tree: &'a Tree<'a>, body: Option<&Body>) -> Self {
        let rest = Shape::new(tree, tree.rest.iter().map(|model| model.matrix3).collect());
        let normal = body.map_or_else(|| rest.normal(), |body| body.space() * DVec3::X);
        let square = match body {
            Some(body) => (!body.rest().is_neutral()).then(|| t_pose(body)),
            None if rest.lopsidedness(&rest.partners(normal), normal) > SYMMETRIC => bind_pose(tree, normal),
            None => None,
        };
        let (rests_squarely, shape) = (square.is_none(), square.unwrap_or(rest));
        let partners = shape.partners(normal);
        let reflection = DMat3::from_cols_array_2d(&DVec3::AXES.map(|axis| axis.reflect(normal).to_array()));
        let into_own = partners.iter().enumerate().map(|(joint, partner)| {
            let into_own = shape.axes[joint].inverse() * reflection * shape.axes[partner.unwrap_or(joint)];
            if into_own.is_finite() && into_own.inverse().is_finite() { into_own } else { reflection }
        });
        let is_doubtful = body.is_none() && shape.lopsidedness(&partners, normal) > SYMMETRIC;
        let mut crosses: Vec<bool> = Vec::new();
        for joint in 0..tree.len() {
            let is_carried = tree.parent(joint).is_some_and(|parent| crosses[parent]);
            crosses.push(is_carried || shape.is_beside_its_pair(joint, &partners, normal));
        }
        Self {
            tree,
            into_own: into_own.collect(),
            partners,
            reflection,
            rests_squarely,
            crosses,
            is_doubtful,
        }
    }

    /// The joint that does in the reflection what this one did.
    pub fn partner(&self, joint: usize) -> usize {
        self.partners.get(joint).copied().flatten().unwrap_or(joint)
    }

    /// The reflection of a joint's model matrix at rest, as its partner has it.
    pub fn reflected_rest(&self, joint: usize) -> DAffine3 {
        let (own, partner) = (self.tree.rest[joint], self.partner(joint));
        DAffine3 { matrix3: self.reflection * own.matrix3 * self.into_own[partner].inverse(), ..own }
    }

    /// The bones that a clip moves, and that keep their own movement as they have no partner.
    pub fn unpaired(&self, clip: &RawClip) -> Vec<&str> {
        let tracks = JointTracks::new(clip, self.tree.skeleton);
        let lone =
            (0..self.tree.len()).filter(|&joint| self.partners[joint].is_none() && self.tree.is_bone[joint]);
        lone.filter(|&joint| tracks.moves(joint)).map(|joint| self.tree.name(joint)).collect()
    }

    /// A curve changes sides if `curves` has its partner.
    pub fn clip(&self, clip: &RawClip, curves: &HashSet<&str>) -> Result<RawClip> {
        let (own, mut tracks) = (JointTracks::new(clip, self.tree.skeleton), Vec::new());
        for (joint, &partner) in self.partners.iter().enumerate() {
            match partner {
                Some(partner) => tracks.extend(self.joint(joint, partner, own.of(partner))?),
                None => tracks.extend(own.of(joint).into_iter().flatten().cloned()),
            }
        }
        for track in &clip.tracks {
            tracks.extend(match track.target() {
                Target::Curve(name) => {
                    let swapped = Some(other_side(name)).filter(|swapped| curves.contains(swapped.as_str()));
                    Some(track.on(Target::Curve(swapped.unwrap_or_else(|| name.clone()))))
                }
                // The compiler refuses these.
                target => target.joint().filter(|&joint| joint >= self.tree.len()).map(|_| track.clone()),
            });
        }
        Ok(clip.with_tracks(tracks))
    }

    /// A joint's tracks, from its partner's.
    fn joint(
        &self,
        joint: usize,
        partner: usize,
        [translation, rotation, scale]: [Option<&Track>; 3],
    ) -> Result<Vec<Track>> {
        let [own, theirs] =
            [joint, partner].map(|joint| Exact::from(self.tree.skeleton.joints()[joint].rest));
        let above = self.tree.parent(joint).map_or(self.reflection, |parent| self.into_own[parent]);
        let signs = |scale: DVec3| DMat3::from_diagonal(scale.signum());
        let (before, after) =
            (proper(above), proper(signs(theirs.scale) * self.into_own[joint].inverse() * signs(own.scale)));
        let mut tracks = Vec::new();

        let still = |target, value: &[f32]| Track::new(target, Interpolation::Step, [0.0], value);
        let rest_rotation = still(Target::Rotation(joint), &narrow(theirs.rotation.to_array()))?;
        let rest_translation = still(Target::Translation(joint), &narrow(theirs.translation.to_array()))?;
        if let Some(track) = rotation.or((!self.rests_squarely).then_some(&rest_rotation)) {
            let mut track = track.on(Target::Rotation(joint));
            track.change_values(|q| {
                q.copy_from_slice(&narrow((before * glam::Quat::from_slice(q).as_dquat() * after).to_array()))
            });
            tracks.push(track);
        }
        let mut add = |track: &Track, target: Target, map: DMat3, shift: DVec3| {
            let mut track = track.on(target);
            track.change_values(|v| {
                v.copy_from_slice(&narrow((map * exact::vector([v[0], v[1], v[2]])).to_array()))
            });
            track.shift_values(&narrow(shift.to_array()));
            tracks.push(track);
        };
        if let Some(track) = translation.or(self.crosses[joint].then_some(&rest_translation)) {
            // Each bone keeps its own length, and the plane need not be at the origin.
            let keeps_its_offset = self.rests_squarely && !self.crosses[joint];
            let shift =
                if keeps_its_offset { own.translation - above * theirs.translation } else { DVec3::ZERO };
            add(track, Target::Translation(joint), above, shift);
        }
        if let Some(track) = scale {
            // Each axis takes the stretch of the partner's axes that lie along it.
            let along = DMat3::from_cols_array(
                &DMat3::from_quat(after).transpose().to_cols_array().map(|cosine| cosine * cosine),
            );
            let map = DMat3::from_diagonal(own.scale) * along * DMat3::from_diagonal(theirs.scale.recip());
            add(track, Target::Scale(joint), if map.is_finite() { map } else { along }, DVec3::ZERO);
        }
        Ok(tracks)
    }
}

/// The rotation in a matrix or in its negation. A reflection on each side of a rotation comes to the same.
fn proper(matrix: DMat3) -> DQuat {
    exact::rotation(matrix * matrix.determinant().signum())
}

fn t_pose<'a>(body: &Body<'a>) -> Shape<'a> {
    let joints = body.tree.rest.iter().zip(&body.frames);
    let axes = joints.map(|(rest, frame)| DMat3::from_quat(body.space() * frame.conjugate()) * rest.matrix3);
    Shape::new(body.tree, axes.collect())
}

/// The bind pose, turned so that its plane of symmetry has that normal. What is above the skin is as at rest.
fn bind_pose<'a>(tree: &'a Tree<'a>, normal: DVec3) -> Option<Shape<'a>> {
    let bind = tree.bind.as_ref()?;
    let shape = Shape::new(tree, bind.iter().map(|model| model.matrix3).collect());
    let turn = DMat3::from_quat(DQuat::from_rotation_arc(shape.normal(), normal));
    let axes = bind
        .iter()
        .zip(&tree.rest)
        .map(|(bind, rest)| if bind == rest { rest.matrix3 } else { turn * bind.matrix3 });
    Some(Shape::new(tree, axes.collect()))
}
