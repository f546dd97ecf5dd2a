//! A box round a posed character.

use glam::{Mat3A, Mat4, Vec3A, Vec4};

use super::Rig;
use crate::asset::{Mesh, Skin};
use crate::base::error::{Result, ensure};
use crate::base::exact;
use crate::base::transform::Matrix;
use crate::pose::{Format, SkinLayout, Space};

/// Skinning matrices by index, each with the centre and half the size of a box.
pub(super) type Boxes = Vec<(usize, [Vec3A; 2])>;

/// For each skinning matrix that moves any vertices, a box round them in the bind pose, however they are morphed. With
/// no meshes, each joint's own position.
pub(super) fn boxes(skins: &[Skin], meshes: &[Mesh], matrices: usize) -> Boxes {
    let mut corners = Corners::new(matrices);
    for mesh in meshes {
        let first = Skin::first_matrix(skins, mesh.skin);
        let mut reaches: Vec<[Vec3A; 2]> =
            mesh.vertices.iter().map(|vertex| [vertex.position.into(); 2]).collect();
        for offset in mesh.morphs.iter().flat_map(|morph| &morph.offsets) {
            let ([low, high], shift) = (&mut reaches[offset.vertex as usize], Vec3A::from(offset.position));
            (*low, *high) = (*low + shift.min(Vec3A::ZERO), *high + shift.max(Vec3A::ZERO));
        }
        for (vertex, reach) in mesh.vertices.iter().zip(reaches) {
            let joints = vertex.joints.iter().zip(vertex.weights).filter(|(_, weight)| *weight > 0.0);
            joints.for_each(|(&joint, _)| corners.include(first + usize::from(joint), reach));
        }
    }
    if meshes.iter().all(|mesh| mesh.vertices.is_empty()) {
        let pivots =
            Skin::binds(skins).map(|(_, bind)| exact::affine(&bind).inverse().translation.as_vec3a());
        let pivots = pivots.chain(std::iter::repeat(Vec3A::ZERO)).take(matrices);
        pivots
            .enumerate()
            .filter(|(_, pivot)| pivot.is_finite())
            .for_each(|(matrix, pivot)| corners.include(matrix, [pivot; 2]));
    }
    corners.boxes()
}

/// The same boxes for a pose [without repeated skins](crate::Format::without_repeated_skins).
pub(super) fn without_repeats(boxes: &Boxes, skins: &SkinLayout, matrices: usize) -> Boxes {
    let whole = skins.places(Space::Skinning.into());
    let shared = skins.places(Format::from(Space::Skinning).without_repeated_skins());
    let mut corners = Corners::new(matrices);
    for &(matrix, [centre, half]) in boxes {
        match whole.partition_point(|place| place.start <= matrix).checked_sub(1) {
            Some(skin) => corners.include(
                matrix - whole[skin].start + shared[skin].start,
                moved(&shared[skin].vertex_transform, [centre, half]),
            ),
            None => corners.include(matrix, [centre - half, centre + half]),
        }
    }
    corners.boxes()
}

/// The least and greatest corners of a box round a box that a matrix has moved.
#[inline]
fn moved(matrix: &Matrix, [centre, half]: [Vec3A; 2]) -> [Vec3A; 2] {
    let [x, y, z] = matrix.rows.map(Vec4::from);
    let columns = Mat4::from_cols(x, y, z, Vec4::W).transpose();
    let axes = Mat3A::from_mat4(columns);
    let (middle, reach) = (axes * centre + Vec3A::from_vec4(columns.w_axis), axes.abs() * half);
    [middle - reach, middle + reach]
}

/// For each matrix, the least and greatest corners of what it has been given.
struct Corners(Vec<[Vec3A; 2]>);

impl Corners {
    fn new(matrices: usize) -> Self {
        Self(vec![[Vec3A::MAX, Vec3A::MIN]; matrices])
    }

    fn include(&mut self, matrix: usize, [low, high]: [Vec3A; 2]) {
        self.0[matrix] = [self.0[matrix][0].min(low), self.0[matrix][1].max(high)];
    }

    fn boxes(self) -> Boxes {
        let used = self.0.into_iter().enumerate().filter(|(_, [low, high])| low.x <= high.x);
        used.map(|(matrix, [low, high])| (matrix, [(low + high) / 2.0, (high - low) / 2.0])).collect()
    }
}

impl Rig {
    /// Returns the least and greatest corners of a box, in the character's frame, that holds every vertex of one pose.
    ///
    /// The pose is in [`Space::Skinning`], with or without repeated skins. The box leaves room for morph targets at any
    /// weights from 0 to 1. For a rig with no meshes, it holds every joint.
    ///
    /// # Errors
    /// Fails if the slice does not have the length of one such pose.
    pub fn bounds(&self, pose: &[Matrix]) -> Result<[[f32; 3]; 2]> {
        let (has, needs) = (pose.len(), self.pose_len(Space::Skinning) / 12);
        let least = self.pose_len(Format::from(Space::Skinning).without_repeated_skins()) / 12;
        ensure!(has == needs || has == least, BufferSize, "a skinning pose has {needs} matrices, not {has}");
        let boxes = if has == needs { &self.0.measures.boxes } else { &self.0.boxes_without_repeats };
        let (mut low, mut high) = (Vec3A::MAX, Vec3A::MIN);
        for &(matrix, own) in boxes {
            let [own_low, own_high] = moved(&pose[matrix], own);
            (low, high) = (low.min(own_low), high.max(own_high));
        }
        Ok([low.into(), high.into()])
    }
}
