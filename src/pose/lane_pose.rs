//! Local poses with a character in each lane.

use super::locals::LocalPoses;
use crate::clip::Layout;
use crate::simd::{F32x8, LANES, Lanes, MOST_LANES, Quat, Register, Vec3};

pub(super) struct LanePose<'a, L> {
    /// By [index](Layout::rotation_index).
    pub rotations: &'a mut [Quat<L>],
    /// By place in a pose buffer; those of rotations are not used.
    pub numbers: &'a mut [L],
}

impl<L: Lanes> LanePose<'_, L> {
    /// Transposes the poses from the `first` on. Past the last character, lanes repeat it.
    #[inline(always)]
    pub fn gather(&mut self, locals: &LocalPoses, first: usize, layout: &Layout)
    where
        L: Register,
    {
        let (last, len) = (locals.recipes() - 1, layout.len);
        let mut poses: [&[F32x8]; MOST_LANES] = [&[]; MOST_LANES];
        for (lane, pose) in poses.iter_mut().enumerate().take(L::WIDTH) {
            *pose = &locals.pose((first + lane).min(last))[..len];
        }
        let rotations = bytemuck::cast_slice_mut::<_, [[L; 4]; LANES]>(
            &mut self.rotations[..layout.rotation_groups * LANES],
        );
        for index in 0..len {
            let columns = L::transpose(
                #[inline(always)]
                |lane| &poses[lane][index],
            );
            match rotations.get_mut(index / 4) {
                Some(group) => {
                    for (rotation, column) in group.iter_mut().zip(columns) {
                        rotation[index % 4] = column;
                    }
                }
                None => self.numbers.as_chunks_mut().0[index] = columns,
            }
        }
    }

    /// Copies one joint's numbers back to the poses that they were gathered from.
    #[inline(always)]
    pub fn scatter(&self, joint: usize, locals: &mut LocalPoses, first: usize, layout: &Layout) {
        let places = layout.places[joint];
        let (rotations, numbers): (&[f32], &[f32]) =
            (bytemuck::cast_slice(self.rotations), bytemuck::cast_slice(self.numbers));
        for lane in 0..L::WIDTH.min(locals.recipes() - first) {
            let pose: &mut [f32] = bytemuck::cast_slice_mut(locals.pose_mut(first + lane));
            if let Some(place) = places.rotation {
                let start = 4 * Layout::rotation_index(place);
                (0..4).for_each(|part| {
                    pose[place + part * LANES] = rotations[(start + part) * L::WIDTH + lane]
                });
            }
            for start in [places.translation, places.scale].into_iter().flatten() {
                (start..start + 3).for_each(|place| pose[place] = numbers[place * L::WIDTH + lane]);
            }
        }
    }

    #[inline(always)]
    pub fn vector(&self, place: usize) -> Vec3<L> {
        Vec3(self.numbers[place..place + 3].as_chunks().0[0])
    }
}
