//! A box round a posed character.

use glam::{Vec3, Vec3A};

use super::Rig;
use crate::asset::{Mesh, Skin};
use crate::base::error::{Result, ensure};
use crate::base::exact;
use crate::base::transform::Matrix;
use crate::pose::Space;

/// For each skinning matrix that has any: the centre and half the size of a box round the vertices that it
/// moves, in the bind pose. With no meshes, each joint's own position.
pub(super) fn boxes(skins: &[Skin], meshes: &[Mesh], matrices: usize) -> Vec<(usize, [Vec3A; 2])> {
    let mut corners = vec![[Vec3A::MAX, Vec3A::MIN]; matrices];
    let mut include = |matrix: usize, point: Vec3A| {
        corners[matrix] = [corners[matrix][0].min(point), corners[matrix][1].max(point)]
    };
    for mesh in meshes {
        let first = Skin::first_matrix(skins, mesh.skin);
        for vertex in &mesh.vertices {
            let joints = vertex.joints.iter().zip(vertex.weights).filter(|(_, weight)| *weight > 0.0);
            joints.for_each(|(&joint, _)| include(first + usize::from(joint), vertex.position.into()));
        }
    }
    if meshes.iter().all(|mesh| mesh.vertices.is_empty()) {
        let pivots =
            Skin::binds(skins).map(|(_, bind)| exact::affine(&bind).inverse().translation.as_vec3a());
        let pivots = pivots.chain(std::iter::repeat(Vec3A::ZERO)).take(matrices);
        pivots
            .enumerate()
            .filter(|(_, pivot)| pivot.is_finite())
            .for_each(|(matrix, pivot)| include(matrix, pivot));
    }
    let used = corners.into_iter().enumerate().filter(|(_, [low, high])| low.x <= high.x);
    used.map(|(matrix, [low, high])| (matrix, [(low + high) / 2.0, (high - low) / 2.0])).collect()
}

impl Rig {
    /// The least and greatest corners of a box, in the character's frame, that holds every vertex of one pose
    /// in [`Space::Skinning`]; for a rig with no meshes, every joint. Morph targets are not counted.
    ///
    /// # Errors
    /// If the slice is not one such pose.
    pub fn bounds(&self, pose: &[Matrix]) -> Result<[[f32; 3]; 2]> {
        let (has, needs) = (pose.len(), self.pose_len(Space::Skinning) / 12);
        ensure!(has == needs, BufferSize, "a skinning pose has {needs} matrices, not {has}");
        let (mut low, mut high) = (Vec3::MAX, Vec3::MIN);
        for &(matrix, [centre, half]) in &self.0.measures.boxes {
            let middle = Vec3::from(pose[matrix].transform_point(centre.into()));
            let reach = Vec3::from(pose[matrix].rows.map(|row| Vec3A::from_slice(&row).abs().dot(half)));
            (low, high) = (low.min(middle - reach), high.max(middle + reach));
        }
        Ok([low.into(), high.into()])
    }
}
