//! The joints that modifiers work on, and the carrying of things between their frames.
//!
//! A *path* is some joints from the top down, each the parent of the next. To go *up* one is to go from within its last
//! joint to the parent of its first, and *down* is the way back.

use super::inputs::Inputs;
use crate::modifier::{Link, ModifierTarget};
use crate::pose::lane_pose::LanePose;
use crate::simd::{Lanes, Line, Mask, Quat, Vec3};

/// A larger translation or scale is not written.
const LARGEST: f32 = 1e18;

pub(super) struct Bones<'a, L: Lanes> {
    links: &'a [Link],
    /// By link. Rotations have unit length.
    rotations: &'a mut [Quat<L>],
    /// Its translation; and if it is scaled, its scale and the inverse of that.
    vectors: &'a mut [[Vec3<L>; 3]],
    pose: LanePose<'a, L>,
    /// The lanes that are written.
    pub active: L::Mask,
}

impl<'a, L: Lanes> Bones<'a, L> {
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn load(
        links: &'a [Link],
        pose: &'a mut LanePose<L>,
        rotations: &'a mut [[Line; 4]],
        vectors: &'a mut [[Line; 9]],
    ) -> Self {
        let rotations: &mut [Quat<L>] = &mut bytemuck::cast_slice_mut(rotations)[..links.len()];
        let vectors: &mut [[Vec3<L>; 3]] = &mut bytemuck::cast_slice_mut(vectors)[..links.len()];
        for (index, link) in links.iter().enumerate() {
            rotations[index] = match link.rotation_index {
                Some(own) => pose.rotations[own].normalize(),
                None => Quat::splat(&link.rotation),
            };
            vectors[index][0] = match link.translation_place {
                Some(place) => Quat::splat(&link.parent_fold).conjugate().rotate(pose.vector(place)),
                None => Vec3::splat(&link.translation),
            };
            if link.is_scaled {
                let scale = match link.scale_place {
                    Some(place) => pose.vector(place),
                    None => Vec3::splat(&link.scale),
                };
                [vectors[index][1], vectors[index][2]] = [scale, scale.reciprocal()];
            }
        }
        let pose = LanePose { rotations: &mut *pose.rotations, numbers: &mut *pose.numbers };
        Self { links, rotations, vectors, pose, active: L::splat(0.0).less_than(L::splat(0.0)) }
    }

    /// The number at a place in the pose.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn number(&self, place: usize) -> L {
        self.pose.numbers[place]
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn rotation(&self, joint: usize) -> Quat<L> {
        self.rotations[joint]
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn translation(&self, joint: usize) -> Vec3<L> {
        self.vectors[joint][0]
    }

    /// The joint is scaled.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn scale(&self, joint: usize) -> Vec3<L> {
        self.vectors[joint][1]
    }

    /// It must have unit length, or else not be finite.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn set_rotation(&mut self, joint: usize, rotation: Quat<L>) {
        let written = self.active & rotation.w.magnitude().less_than(L::splat(2.0));
        let Some(index) = self.links[joint].rotation_index else { return };
        // A choice in each lane compiles to masked stores, which some processors are very slow at.
        (self.rotations[joint], self.pose.rotations[index]) = match written.is_full() {
            true => (rotation, rotation),
            false => (
                Quat::select(written, rotation, self.rotations[joint]),
                Quat::select(written, rotation, self.pose.rotations[index]),
            ),
        };
    }

    /// Turns a joint by a rotation in its parent's frame.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn turn(&mut self, joint: usize, turn: Quat<L>) {
        self.set_rotation(joint, turn * self.rotations[joint]);
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn set_translation(&mut self, joint: usize, translation: Vec3<L>) {
        let link = &self.links[joint];
        let unfolded = Quat::splat(&link.parent_fold).rotate(translation);
        let written = self.write_vector(link.translation_place, unfolded);
        self.vectors[joint][0] = chosen(written, translation, self.vectors[joint][0]);
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn set_scale(&mut self, joint: usize, scale: Vec3<L>) {
        let written = self.write_vector(self.links[joint].scale_place, scale);
        let scale = Vec3::select(written, scale, self.scale(joint));
        [self.vectors[joint][1], self.vectors[joint][2]] = [scale, scale.reciprocal()];
    }

    /// Returns the lanes that it wrote.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn write_vector(&mut self, place: Option<usize>, vector: Vec3<L>) -> L::Mask {
        let written = self.active & vector.dot(vector).less_than(L::splat(LARGEST * LARGEST));
        if let Some(place) = place {
            let Vec3(numbers) = chosen(written, vector, self.pose.vector(place));
            self.pose.numbers[place..place + 3].copy_from_slice(&numbers);
        }
        written
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn vector_out_of(&self, joint: usize, vector: Vec3<L>) -> Vec3<L> {
        let scaled = if self.links[joint].is_scaled { vector.times(self.scale(joint)) } else { vector };
        self.rotations[joint].rotate(scaled)
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn vector_into(&self, joint: usize, vector: Vec3<L>) -> Vec3<L> {
        let turned = self.rotations[joint].conjugate().rotate(vector);
        if self.links[joint].is_scaled { turned.times(self.vectors[joint][2]) } else { turned }
    }

    /// A rotation on one side of a joint's scale, as it is on the other. Only a mirror changes it.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn across_scale(&self, joint: usize, rotation: Quat<L>) -> Quat<L> {
        if !self.links[joint].is_scaled {
            return rotation;
        }
        let (Vec3([x, y, z]), sign) = (self.scale(joint), L::splat(-0.0));
        let axis =
            [rotation.x ^ ((y ^ z) & sign), rotation.y ^ ((z ^ x) & sign), rotation.z ^ ((x ^ y) & sign)];
        Quat::new(Vec3(axis), rotation.w)
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn vector_up(&self, path: &[usize], mut vector: Vec3<L>) -> Vec3<L> {
        for &joint in path.iter().rev() {
            vector = self.vector_out_of(joint, vector);
        }
        vector
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn vector_down(&self, path: &[usize], mut vector: Vec3<L>) -> Vec3<L> {
        for &joint in path {
            vector = self.vector_into(joint, vector);
        }
        vector
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn point_up(&self, path: &[usize], mut point: Vec3<L>) -> Vec3<L> {
        for &joint in path.iter().rev() {
            point = self.vector_out_of(joint, point) + self.translation(joint);
        }
        point
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn point_down(&self, path: &[usize], mut point: Vec3<L>) -> Vec3<L> {
        for &joint in path {
            point = self.vector_into(joint, point - self.translation(joint));
        }
        point
    }

    /// Carries the way that something is turned.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn rotation_up(&self, path: &[usize], mut rotation: Quat<L>) -> Quat<L> {
        for &joint in path.iter().rev() {
            rotation = self.rotations[joint] * self.across_scale(joint, rotation);
        }
        rotation
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn rotation_down(&self, path: &[usize], mut rotation: Quat<L>) -> Quat<L> {
        for &joint in path {
            rotation = self.across_scale(joint, self.rotations[joint].conjugate() * rotation);
        }
        rotation
    }

    /// Carries a change of rotation: the same angle, about the same axis as it is there.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn turn_down(&self, path: &[usize], mut turn: Quat<L>) -> Quat<L> {
        for &joint in path {
            let axis = self.rotations[joint].conjugate().rotate(turn.axis());
            turn = self.across_scale(joint, Quat::new(axis, turn.w));
        }
        turn
    }

    /// Takes a point from a target's space to the model's.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn point_from(&self, target: &ModifierTarget, point: Vec3<L>) -> Vec3<L> {
        match &target.joint {
            Some((path, fold)) => self.point_up(path, Quat::splat(fold).conjugate().rotate(point)),
            None => point,
        }
    }

    /// Where a target is in model space.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn target(&self, target: &ModifierTarget, inputs: Inputs) -> Vec3<L> {
        self.point_from(target, inputs.vector(target.point))
    }
}

#[cfg_attr(not(unoptimised), inline(always))]
fn chosen<L: Lanes>(written: L::Mask, new: Vec3<L>, old: Vec3<L>) -> Vec3<L> {
    if written.is_full() { new } else { Vec3::select(written, new, old) }
}
