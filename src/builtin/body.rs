//! The meshes: tubes of elliptical rings round the skeleton.

use glam::{DVec3, dvec3};

use super::figure::{CHEST, HEAD, HIPS, Limb, NECK, SPINE, Side, UPPER_CHEST, place, wave};
use crate::asset::{Mesh, Vertex};
use crate::base::exact::narrow;

/// A cross-section: its centre, its two radii, and the two joints that share it evenly.
type Ring = (DVec3, [f64; 2], [usize; 2]);

/// The directions of a ring's radii. A tube runs against their cross product.
const DOWNWARD: [DVec3; 2] = [DVec3::X, DVec3::NEG_Z];
const FORWARD: [DVec3; 2] = [DVec3::X, DVec3::NEG_Y];

pub(super) fn meshes() -> Vec<Mesh> {
    let part = |name: &str, [red, green, blue]: [f32; 3]| Mesh {
        name: name.to_owned(),
        base_color: [red, green, blue, 1.0],
        ..Mesh::default()
    };
    let (mut skin, mut shirt) = (part("skin", [0.72, 0.46, 0.32]), part("shirt", [0.85, 0.85, 0.85]));
    let (mut trousers, mut dark) =
        (part("trousers", [0.07, 0.1, 0.18]), part("hair_and_shoes", [0.04, 0.03, 0.025]));
    let trunk = |y: f64, z: f64, radii: [f64; 2], joints: [usize; 2]| (dvec3(0.0, y, z), radii, joints);
    let torso = [
        trunk(1.51, -0.01, [0.055, 0.05], [UPPER_CHEST, NECK]),
        trunk(1.47, -0.005, [0.16, 0.08], [UPPER_CHEST; 2]),
        trunk(1.38, 0.005, [0.18, 0.115], [UPPER_CHEST; 2]),
        trunk(1.27, 0.008, [0.165, 0.118], [CHEST, UPPER_CHEST]),
        trunk(1.14, 0.003, [0.145, 0.103], [SPINE, CHEST]),
        trunk(1.04, 0.0, [0.152, 0.106], [HIPS, SPINE]),
        trunk(0.97, 0.0, [0.172, 0.118], [HIPS; 2]),
    ];
    tube(&mut shirt, DOWNWARD, 12, &torso);
    let seat = [
        trunk(1.0, 0.0, [0.15, 0.1], [HIPS; 2]),
        trunk(0.92, -0.008, [0.17, 0.112], [HIPS; 2]),
        trunk(0.83, 0.0, [0.09, 0.07], [HIPS; 2]),
    ];
    tube(&mut trousers, DOWNWARD, 12, &seat);
    tube(
        &mut skin,
        DOWNWARD,
        8,
        &[trunk(1.6, -0.005, [0.046; 2], [HEAD; 2]), trunk(1.47, -0.012, [0.052; 2], [UPPER_CHEST, NECK])],
    );
    ball(&mut skin, dvec3(0.0, 1.665, 0.015), dvec3(0.085, 0.118, 0.1), 12);
    ball(&mut skin, dvec3(0.0, 1.645, 0.112), dvec3(0.014, 0.022, 0.018), 4);
    ball(&mut dark, dvec3(0.0, 1.705, -0.006), dvec3(0.094, 0.095, 0.108), 12);
    for side in Side::BOTH {
        ball(&mut dark, dvec3(side.sign() * 0.034, 1.675, 0.103), DVec3::splat(0.01), 4);
        leg(side, &mut trousers, &mut dark);
        arm(side, &mut shirt, &mut skin);
    }
    let mut meshes = vec![skin, shirt, trousers, dark];
    meshes.iter_mut().for_each(Mesh::compute_normals);
    meshes
}

/// A ring at an offset from the second of its joints.
fn near(joints: [usize; 2], [y, z]: [f64; 2], radii: [f64; 2]) -> Ring {
    (place(joints[1]) + dvec3(0.0, y, z), radii, joints)
}

fn leg(side: Side, trousers: &mut Mesh, shoes: &mut Mesh) {
    let [thigh, shin, foot, toe] =
        [Limb::Thigh, Limb::Shin, Limb::Foot, Limb::Toe].map(|limb| side.joint(limb));
    let leg = [
        near([HIPS, thigh], [0.03, 0.0], [0.074, 0.09]),
        near([thigh; 2], [-0.1, 0.003], [0.084, 0.094]),
        near([thigh; 2], [-0.35, 0.004], [0.063, 0.068]),
        near([thigh, shin], [0.0, 0.006], [0.058, 0.064]),
        near([shin; 2], [-0.12, -0.006], [0.058, 0.064]),
        near([shin; 2], [-0.39, 0.0], [0.043, 0.048]),
    ];
    tube(trousers, DOWNWARD, 8, &leg);
    let shoe = [
        near([foot; 2], [-0.042, -0.065], [0.03, 0.035]),
        near([foot; 2], [-0.025, -0.02], [0.045, 0.057]),
        near([foot; 2], [-0.033, 0.05], [0.048, 0.048]),
        near([foot, toe], [0.009, 0.0], [0.05, 0.03]),
        near([toe; 2], [0.0, 0.065], [0.034, 0.019]),
    ];
    tube(shoes, FORWARD, 8, &shoe);
}

fn arm(side: Side, shirt: &mut Mesh, skin: &mut Mesh) {
    let [shoulder, upper, fore, hand] =
        [Limb::Shoulder, Limb::UpperArm, Limb::Forearm, Limb::Hand].map(|limb| side.joint(limb));
    let along = |from: usize, to: usize, share: f64, radius: f64| {
        (place(from).lerp(place(to), share), [radius; 2], [from; 2])
    };
    let top = (place(upper) + dvec3(-0.035 * side.sign(), 0.028, 0.0), [0.035, 0.045], [shoulder, upper]);
    tube(
        shirt,
        DOWNWARD,
        8,
        &[top, near([upper; 2], [-0.012, 0.0], [0.05, 0.056]), along(upper, fore, 0.6, 0.049)],
    );
    let bare = [
        along(upper, fore, 0.55, 0.044),
        near([upper, fore], [0.0, 0.0], [0.038, 0.04]),
        along(fore, hand, 0.3, 0.041),
        near([fore, hand], [0.0, 0.0], [0.022, 0.028]),
        near([hand; 2], [-0.045, 0.003], [0.02, 0.042]),
        near([hand; 2], [-0.09, 0.0], [0.015, 0.04]),
    ];
    tube(skin, DOWNWARD, 8, &bare);
    for first in side.fingers() {
        let tip = (place(first + 2) * 2.0 - place(first + 1), [0.008; 2], [first + 2; 2]);
        let rings = [
            near([hand, first], [0.005, 0.0], [0.011; 2]),
            near([first + 1, first + 2], [0.0, 0.0], [0.01; 2]),
            tip,
        ];
        tube(skin, DOWNWARD, 4, &rings);
    }
}

/// An ellipsoid on the head.
fn ball(mesh: &mut Mesh, centre: DVec3, radii: DVec3, corners: u32) {
    let count = corners * 2 / 3;
    let ring = |index: u32| {
        let turn = 0.5 * (f64::from(index) + 0.5) / f64::from(count);
        (
            centre + DVec3::Y * radii.y * wave(turn + 0.25),
            [radii.x, radii.z].map(|radius| radius * wave(turn)),
            [HEAD; 2],
        )
    };
    tube(mesh, DOWNWARD, corners, &(0..count).map(ring).collect::<Vec<_>>());
}

/// Joins rings, and closes both ends.
fn tube(mesh: &mut Mesh, [u, v]: [DVec3; 2], corners: u32, rings: &[Ring]) {
    let first = mesh.vertices.len() as u32;
    let vertex = |position: DVec3, [a, b]: [usize; 2]| {
        let (joints, weights) = ([a as u16, b as u16, 0, 0], [0.5, 0.5, 0.0, 0.0]);
        Vertex { position: narrow(position.to_array()), joints, weights, ..Vertex::default() }
    };
    for &(centre, [a, b], joints) in rings {
        let turns = (0..corners).map(|corner| f64::from(corner) / f64::from(corners));
        mesh.vertices.extend(
            turns.map(|turn| vertex(centre + u * a * wave(turn + 0.25) + v * b * wave(turn), joints)),
        );
    }
    let (last, caps) = (rings.len() as u32 - 1, mesh.vertices.len() as u32);
    for (&(centre, [a, b], joints), outward) in [(&rings[0], 0.2), (&rings[last as usize], -0.2)] {
        mesh.vertices.push(vertex(centre + u.cross(v) * outward * a.min(b), joints));
    }
    let at = |ring: u32, corner: u32| first + ring * corners + corner % corners;
    for corner in 0..corners {
        mesh.triangles.push([caps, at(0, corner), at(0, corner + 1)]);
        mesh.triangles.push([caps + 1, at(last, corner + 1), at(last, corner)]);
        for ring in 0..last {
            mesh.triangles.push([at(ring, corner), at(ring + 1, corner), at(ring + 1, corner + 1)]);
            mesh.triangles.push([at(ring, corner), at(ring + 1, corner + 1), at(ring, corner + 1)]);
        }
    }
}
