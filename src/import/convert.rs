//! Changes an asset's units and up axis.

use std::f64::consts::FRAC_1_SQRT_2;

use glam::DQuat;

use crate::asset::{Asset, Skeleton, Target};
use crate::base::error::{Result, ensure};
use crate::base::exact::{self, narrow};
use crate::def::import::{ImportOptions, UpAxis};

pub(crate) fn convert(asset: &mut Asset, options: &ImportOptions) -> Result<()> {
    let scale = options.scale.unwrap_or(1.0);
    ensure!((1e-9..=1e9).contains(&scale), Invalid, "a scale of {scale} is not between 1e-9 and 1e9");
    let up = match options.up {
        UpAxis::Y if scale == 1.0 => return Ok(()),
        UpAxis::Y => DQuat::IDENTITY,
        UpAxis::X => DQuat::from_xyzw(0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2),
        UpAxis::Z => DQuat::from_xyzw(-FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2),
    };
    transform(asset, up, scale)
}

/// Turns and scales the whole of an asset about its origin.
pub(crate) fn transform(asset: &mut Asset, turn: DQuat, scale: f64) -> Result<()> {
    let mut joints = asset.skeleton.joints().to_vec();
    let turns: Vec<DQuat> =
        joints.iter().map(|joint| joint.parent.map_or(turn, |_| DQuat::IDENTITY)).collect();
    let translate = |joint: usize, v: &mut [f32]| {
        v.copy_from_slice(&narrow((turns[joint] * exact::vector([v[0], v[1], v[2]]) * scale).to_array()));
    };
    let rotate = |joint: usize, q: &mut [f32]| {
        q.copy_from_slice(&narrow((turns[joint] * glam::Quat::from_slice(q).as_dquat()).to_array()));
    };
    for (index, joint) in joints.iter_mut().enumerate() {
        translate(index, &mut joint.rest.translation);
        rotate(index, &mut joint.rest.rotation);
    }
    asset.skeleton = Skeleton::new(joints)?;
    for track in asset.clips.iter_mut().flat_map(|clip| &mut clip.tracks) {
        match *track.target() {
            Target::Translation(joint) => track.change_values(|value| translate(joint, value)),
            Target::Rotation(joint) if turns[joint] != DQuat::IDENTITY => {
                track.change_values(|q| rotate(joint, q))
            }
            _ => {}
        }
    }
    let binds =
        asset.skins.iter_mut().flat_map(|skin| &mut skin.inverse_binds).flat_map(|bind| &mut bind.rows);
    let positions = asset.meshes.iter_mut().flat_map(|mesh| {
        let offsets = mesh.morphs.iter_mut().flat_map(|morph| &mut morph.offsets);
        let vertices = mesh.vertices.iter_mut().flat_map(|vertex| &mut vertex.position);
        vertices.chain(offsets.flat_map(|offset| &mut offset.position))
    });
    for distance in binds.map(|row| &mut row[3]).chain(positions) {
        *distance = (f64::from(*distance) * scale) as f32;
    }
    Ok(())
}
