//! How large a crowd's characters are, and where they stand in rows.

use anyhow::Result;
use glam::{Vec3, vec3};
use throng::{Character, Crowd, Evaluator, Recipes, Rig, SkinnedVertex, Skinner, Space};

/// The characters whose poses give the size.
const MEASURED: usize = 64;
/// The way from one place to the next, as a share of a character's size.
pub const SPACING: f32 = 0.9;

pub struct Stage {
    /// The middle of a character, its longest side, and the height of the ground.
    pub centre: Vec3,
    pub size: f32,
    pub floor: f32,
    pub columns: usize,
    pub rows: usize,
    scatter: f32,
}

impl Stage {
    /// A square of rows. It measures the characters as they now are, by their meshes or else by their bones.
    pub fn new(crowd: &Crowd, by_meshes: bool, scatter: f32) -> Result<Self> {
        let (rig, measured) = (crowd.rig(), crowd.characters().take(MEASURED).collect::<Vec<_>>());
        let mut corners = [Vec3::MAX, Vec3::MIN];
        let mut include =
            |point: [f32; 3]| corners = [corners[0].min(point.into()), corners[1].max(point.into())];
        let (mut recipes, mut evaluator) = (Recipes::new(rig), Evaluator::new(rig));
        crowd.write_recipes(&measured, &mut recipes)?;
        let mut poses =
            rig.pose_buffer(if by_meshes { Space::Skinning } else { Space::Model }, measured.len())?;
        evaluator.evaluate(&recipes, &mut poses)?;
        if by_meshes {
            let (mut skinner, mut vertices) = (Skinner::new(rig), Vec::new());
            for (pose, &character) in measured.iter().enumerate() {
                for mesh in shown_meshes(crowd, character) {
                    vertices.resize(rig.meshes()[mesh].vertices.len(), SkinnedVertex::default());
                    skinner.skin(mesh, poses.joints(pose), poses.curves(pose), &mut vertices)?;
                    vertices.iter().for_each(|vertex| include(vertex.position));
                }
            }
        } else {
            for [joint, _] in bones(rig) {
                (0..measured.len()).for_each(|pose| include(poses.matrices(pose)[joint].translation()));
            }
        }
        let [low, high] = if corners[0].x <= corners[1].x { corners } else { [Vec3::ZERO; 2] };
        let size =
            Some((high - low).max_element()).filter(|size| (1e-12..1e30).contains(size)).unwrap_or(1.0);
        // Most assets stand on 0, though a runner may be in the air, or a sword's tip in the ground.
        let floor = if by_meshes && low.y.abs() < 0.2 * size { 0.0 } else { low.y };
        let columns = (crowd.len() as f64).sqrt().ceil() as usize;
        Ok(Self {
            centre: (low + high) / 2.0,
            size,
            floor,
            columns,
            rows: crowd.len().div_ceil(columns),
            scatter,
        })
    }

    /// The rows go back from the origin, along -Z.
    pub fn place(&self, index: usize) -> Vec3 {
        let (column, row) = ((index % self.columns) as f32, (index / self.columns) as f32);
        let mut random = fastrand::Rng::with_seed(index as u64);
        let mut stray = || if index == 0 { 0.0 } else { self.scatter * 0.6 * (random.f32() - 0.5) };
        vec3(column - (self.columns - 1) as f32 / 2.0 + stray(), 0.0, stray() - row) * self.size * SPACING
    }
}

pub fn has_meshes(rig: &Rig) -> bool {
    rig.meshes().iter().any(|mesh| !mesh.triangles.is_empty())
}

pub fn shown_meshes(crowd: &Crowd, character: Character) -> impl Iterator<Item = usize> {
    (0..crowd.rig().meshes().len()).filter(move |&mesh| crowd.shows_mesh(character, mesh).unwrap_or(false))
}

/// The bones worth drawing, each as a joint and its parent. There is at least one.
pub fn bones(rig: &Rig) -> Vec<[usize; 2]> {
    let joints = rig.skeleton().joints();
    let mut shown = vec![rig.skins().iter().all(|skin| skin.is_for_props); joints.len()];
    rig.skins()
        .iter()
        .filter(|skin| !skin.is_for_props)
        .flat_map(|skin| &skin.joints)
        .for_each(|&joint| shown[joint] = true);
    let mut is_alone: Vec<bool> = joints.iter().map(|joint| joint.parent.is_none()).collect();
    joints.iter().filter_map(|joint| joint.parent).for_each(|parent| is_alone[parent] = false);
    // Beside a skeleton, a node that stands alone is a camera, a light or what one is aimed at.
    let has_skeleton = is_alone.contains(&false);
    let is_helper = |joint: usize| {
        let name = joints[joint].name.to_lowercase();
        name == "root" || name.contains("control") || name.ends_with("ik") || name.contains("ik.")
    };
    let is_drawn = |joint: usize| shown[joint] && !is_helper(joint) && !(has_skeleton && is_alone[joint]);
    let bone =
        |joint: usize| [joint, joints[joint].parent.filter(|&parent| is_drawn(parent)).unwrap_or(joint)];
    let bones: Vec<[usize; 2]> = (0..joints.len()).filter(|&joint| is_drawn(joint)).map(bone).collect();
    if bones.is_empty() { vec![[0, 0]] } else { bones }
}
