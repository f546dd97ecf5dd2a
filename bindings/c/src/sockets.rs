//! A few joints of every character, each with an offset.

use std::ffi::c_char;

use throng::{JointSet, Transform};
use throng_flat::formats::format;
use throng_flat::{Crowd, Evaluator, Recipes, Result};

use crate::pointers::{In, Out};
use crate::rig::Rig;
use crate::status::{Status, guard};

/// Creates a set of sockets, as for weapons, riders and hit boxes. Each is a joint's name, and ten floats of `offsets`
/// in that joint's own frame: translation, rotation (x, y, z, w) and scale. Free it with `throng_joint_set_free`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_socket_set_new(
    rig: In<Rig>,
    joints: In<In<c_char>>,
    offsets: In<f32>,
    count: usize,
    out: Out<*mut JointSet>,
) -> Status {
    guard(|| {
        out.create(|| {
            let offsets: &[Transform] =
                bytemuck::cast_slice(offsets.array(count.saturating_mul(10), "offsets")?);
            let each = joints.array(count, "joints")?.iter().zip(offsets);
            let sockets = each.map(|(name, &offset)| Ok((name.text("joints[]")?, offset)));
            Ok(rig.get("rig")?.flat.select_sockets(&sockets.collect::<Result<Vec<_>>>()?)?)
        })
    })
}

/// Writes every row's sockets from its exact pose at its last step, however it is drawn. `space` is the model's
/// or the world's, in any encoding, and `len` counts floats.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_sockets(
    mut crowd: Out<Crowd>,
    sockets: In<JointSet>,
    space: u32,
    mut out: Out<f32>,
    len: usize,
) -> Status {
    guard(|| {
        Ok(crowd.get("crowd")?.inner.sockets(
            sockets.get("sockets")?,
            format(space)?,
            out.array(len, "out")?,
        )?)
    })
}

/// Writes the sockets of each recipe's pose. `space` is the model's or the world's, in any encoding, and `len` counts
/// floats. A recipe from a crowd or a receiver has its character's place in the world.
#[unsafe(no_mangle)]
pub extern "C" fn throng_evaluator_sockets(
    mut evaluator: Out<Evaluator>,
    recipes: In<Recipes>,
    sockets: In<JointSet>,
    space: u32,
    mut out: Out<f32>,
    len: usize,
) -> Status {
    guard(|| {
        let (recipes, sockets) = (&recipes.get("recipes")?.inner, sockets.get("sockets")?);
        Ok(evaluator.get("evaluator")?.inner.sockets(
            recipes,
            sockets,
            format(space)?,
            out.array(len, "out")?,
        )?)
    })
}
