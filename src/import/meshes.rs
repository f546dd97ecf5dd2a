//! Makes imported geometry uniform: a skin for everything, and one winding.

use glam::{DAffine3, DVec3};

use crate::asset::{Asset, Mesh, Skin};
use crate::base::exact::{self, Exact, narrow};
use crate::base::transform::Matrix;

/// Adds meshes that are each fixed to one joint. A prop that sits still under a joint of a skin joins
/// that skin and costs no matrix; the others get a skin of their own, after the file's.
pub(super) fn attach_props(asset: &mut Asset, props: Vec<(usize, Mesh)>) {
    let joints = asset.skeleton.joints();
    let mut animated = vec![false; joints.len()];
    for joint in asset.clips.iter().flat_map(|clip| &clip.tracks).filter_map(|track| track.target().joint()) {
        animated[joint] = true;
    }
    // For each joint: a skin, a place in it, and the matrix from the joint's space to that skin's.
    let mut carriers: Vec<Option<(usize, usize, DAffine3)>> = vec![None; joints.len()];
    for (skin, Skin { joints, inverse_binds, .. }) in asset.skins.iter().enumerate().rev() {
        for (place, (&joint, inverse_bind)) in joints.iter().zip(inverse_binds).enumerate() {
            let bind = exact::affine(inverse_bind).inverse();
            carriers[joint] = bind.is_finite().then_some((skin, place, bind));
        }
    }
    for (index, joint) in joints.iter().enumerate() {
        if let (None, false, Some(parent)) = (carriers[index], animated[index], joint.parent) {
            let local = Exact::from(joint.rest).affine();
            carriers[index] = carriers[parent].map(|(skin, place, to_skin)| (skin, place, to_skin * local));
        }
    }

    let mut own = Skin { is_for_props: true, ..Skin::default() };
    for (joint, mut mesh) in props {
        let (skin, place, to_skin) = *carriers[joint].get_or_insert_with(|| {
            own.joints.push(joint);
            own.inverse_binds.push(Matrix::IDENTITY);
            (asset.skins.len(), own.joints.len() - 1, DAffine3::IDENTITY)
        });
        transform(&mut mesh, &to_skin);
        mesh.skin = skin;
        mesh.vertices.iter_mut().for_each(|vertex| vertex.set_influences(&mut [(place as u16, 1.0)]));
        asset.meshes.push(mesh);
    }
    if !own.joints.is_empty() {
        asset.skins.push(own);
    }
}

/// Winds every triangle counter-clockwise as the rest pose shows it, where its joint's matrix is a mirror.
pub(super) fn face_outwards(asset: &mut Asset) {
    let models = asset.skeleton.rest_models();
    let mirrors = |skin: &Skin| -> Vec<bool> {
        let binds = skin.joints.iter().zip(&skin.inverse_binds);
        binds
            .map(|(&joint, bind)| (models[joint] * exact::affine(bind)).matrix3.determinant() < 0.0)
            .collect()
    };
    let mirrors: Vec<Vec<bool>> = asset.skins.iter().map(mirrors).collect();
    for Mesh { skin, vertices, triangles, .. } in &mut asset.meshes {
        for triangle in triangles {
            let [a, b, c] = triangle.map(|corner| vertices[corner as usize]);
            let [first, second] =
                [b, c].map(|other| exact::vector(other.position) - exact::vector(a.position));
            // An exporter that has seen to it already leaves a triangle wound against its normals.
            let normal: DVec3 = [a, b, c].iter().map(|vertex| exact::vector(vertex.normal)).sum();
            if mirrors[*skin].get(usize::from(a.joints[0])) == Some(&true)
                && first.cross(second).dot(normal) >= 0.0
            {
                triangle.swap(1, 2);
            }
        }
    }
}

pub(super) fn transform(mesh: &mut Mesh, by: &DAffine3) {
    let for_normals = by.matrix3.inverse().transpose();
    for offset in mesh.morphs.iter_mut().flat_map(|morph| &mut morph.offsets) {
        // It keeps its length against the normal, which is made of unit length again.
        let normal = for_normals * exact::vector(mesh.vertices[offset.vertex as usize].normal);
        let turned = for_normals * exact::vector(offset.normal) / normal.length();
        offset.normal = if turned.is_finite() { narrow(turned.to_array()) } else { [0.0; 3] };
        offset.position = narrow(by.transform_vector3(exact::vector(offset.position)).to_array());
    }
    for vertex in &mut mesh.vertices {
        vertex.position = narrow(by.transform_point3(exact::vector(vertex.position)).to_array());
        vertex.normal =
            narrow((for_normals * exact::vector(vertex.normal)).normalize_or(DVec3::Y).to_array());
    }
    if by.matrix3.determinant() < 0.0 {
        mesh.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
}
