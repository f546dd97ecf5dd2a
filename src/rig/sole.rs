//! Finds where a foot's sole starts and ends.

use glam::{DAffine3, DVec3};

use crate::asset::{Mesh, Skin};
use crate::base::exact;
use crate::base::transform::Matrix;
use crate::humanoid::tree::Tree;

/// With no mesh, a sole runs between these multiples of the way from the ankle to the toes' joint.
const BARE_SOLE: [f64; 2] = [-0.35, 1.4];
/// With no toes either, that way is this share of a leg's length.
const USUAL_TOES: f64 = 0.15;

/// The heel and the tip of a foot, as offsets in its own frame. They are level with the lowest of it at rest.
pub(super) fn sole(
    tree: &Tree,
    skins: &[Skin],
    meshes: &[Mesh],
    foot: usize,
    leg_length: f64,
) -> [Matrix; 2] {
    let (rest, ankle) = (tree.rest[foot], tree.at(foot));
    let toes = tree.bone_end(foot).map(|end| rest.transform_vector3(end).with_y(0.0));
    let toes =
        toes.filter(|toes| toes.length() > 0.01 * leg_length).unwrap_or(DVec3::Z * USUAL_TOES * leg_length);
    let (mut ends, mut floor) = ([f64::MAX, f64::MIN], ankle.y);
    for vertex in vertices(tree, skins, meshes, foot) {
        let along = (vertex - ankle).dot(toes) / toes.length_squared();
        (ends, floor) = ([ends[0].min(along), ends[1].max(along)], floor.min(vertex.y));
    }
    if ends[0] >= ends[1] {
        (ends, floor) = (BARE_SOLE, tree.chain(foot).map(|joint| tree.at(joint).y).fold(floor, f64::min));
    }
    ends.map(|along| {
        let offset = rest.inverse().transform_point3((ankle + toes * along).with_y(floor));
        exact::matrix(&DAffine3::from_translation(if offset.is_finite() { offset } else { DVec3::ZERO }))
    })
}

/// The vertices that a foot and its toes mostly move, at rest.
fn vertices<'a>(
    tree: &'a Tree,
    skins: &'a [Skin],
    meshes: &'a [Mesh],
    foot: usize,
) -> impl Iterator<Item = DVec3> + 'a {
    meshes.iter().flat_map(move |mesh| {
        let skin = &skins[mesh.skin];
        mesh.vertices.iter().filter_map(move |vertex| {
            let (&slot, _) = vertex.joints.iter().zip(vertex.weights).max_by(|a, b| a.1.total_cmp(&b.1))?;
            let (joint, bind) = (skin.joints[usize::from(slot)], &skin.inverse_binds[usize::from(slot)]);
            let is_foot = joint == foot || tree.skeleton.is_beneath(joint, foot);
            is_foot.then(|| {
                tree.rest[joint].transform_point3(exact::vector(bind.transform_point(vertex.position)))
            })
        })
    })
}
