//! Recipes, and posing them with no graph.

use throng::JointSet;
use throng_flat::records::Task;
use throng_flat::{Crowd, Evaluator, Recipes};

use crate::execution::execution;
use crate::output::Output;
use crate::pointers::{In, Out};
use crate::rig::Rig;
use crate::status::{Status, guard};

/// Creates an empty list of recipes for a rig.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recipes_new(rig: In<Rig>, out: Out<*mut Recipes>) -> Status {
    guard(|| out.create(|| Ok(Recipes::new(&rig.get("rig")?.flat))))
}

/// Frees a list of recipes. Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recipes_free(recipes: Out<Recipes>) {
    recipes.free();
}

/// Empties a list of recipes, and keeps its memory.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recipes_clear(mut recipes: Out<Recipes>) -> Status {
    guard(|| {
        recipes.get("recipes")?.inner.clear();
        Ok(())
    })
}

/// Gives the number of recipes in a list.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recipes_count(recipes: In<Recipes>, mut out: Out<usize>) -> Status {
    guard(|| {
        out.place("out")?.write(recipes.get("recipes")?.inner.len());
        Ok(())
    })
}

/// Checks one recipe of `count` tasks, and appends it to a list.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recipes_push(mut recipes: Out<Recipes>, tasks: In<Task>, count: usize) -> Status {
    guard(|| recipes.get("recipes")?.push(tasks.array(count, "tasks")?))
}

/// Lists the tasks of the recipe at `index`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recipes_get(
    recipes: In<Recipes>,
    index: usize,
    mut out: Out<Task>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    guard(|| out.try_fill(capacity, count, recipes.get("recipes")?.get(index)?))
}

/// Appends to a list the recipes of some characters as they stand.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_write_recipes(
    mut crowd: Out<Crowd>,
    characters: In<u64>,
    count: usize,
    mut recipes: Out<Recipes>,
) -> Status {
    guard(|| {
        let (crowd, characters) = crowd.get("crowd")?.choose(Some(characters.array(count, "characters")?))?;
        Ok(crowd.write_recipes(characters, &mut recipes.get("recipes")?.inner)?)
    })
}

/// Creates a joint set, which plans a query for a few joints by number, as for hit boxes.
#[unsafe(no_mangle)]
pub extern "C" fn throng_joint_set_new(
    rig: In<Rig>,
    joints: In<u32>,
    count: usize,
    out: Out<*mut JointSet>,
) -> Status {
    guard(|| {
        out.create(|| {
            let joints: Vec<usize> =
                joints.array(count, "joints")?.iter().map(|&joint| joint as usize).collect();
            Ok(rig.get("rig")?.flat.select_joints(&joints)?)
        })
    })
}

/// Frees a set of joints or of sockets. Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_joint_set_free(joint_set: Out<JointSet>) {
    joint_set.free();
}

/// Creates an evaluator, which poses recipes and blends of clips with no graph. `threads` is as for `throng_crowd_new`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_evaluator_new(rig: In<Rig>, threads: usize, out: Out<*mut Evaluator>) -> Status {
    guard(|| {
        out.create(|| {
            let mut evaluator = Evaluator::new(&rig.get("rig")?.flat);
            evaluator.inner.set_execution(execution(threads)?);
            Ok(evaluator)
        })
    })
}

/// Frees an evaluator. Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_evaluator_free(evaluator: Out<Evaluator>) {
    evaluator.free();
}

/// Blends clips into poses: one for each run of `per_pose` items of `clips`, `times` and `weights`, which have `len`
/// items each. Times are in seconds, and a pose's weights are scaled to sum to 1.
#[unsafe(no_mangle)]
pub extern "C" fn throng_evaluator_blend(
    mut evaluator: Out<Evaluator>,
    clips: In<u32>,
    times: In<f32>,
    weights: In<f32>,
    len: usize,
    per_pose: usize,
    mut out: Output,
) -> Status {
    guard(|| {
        let (clips, times, weights) =
            (clips.array(len, "clips")?, times.array(len, "times")?, weights.array(len, "weights")?);
        evaluator.get("evaluator")?.blend(clips, times, weights, per_pose, out.resolve()?)
    })
}

/// Writes a pose for each recipe.
#[unsafe(no_mangle)]
pub extern "C" fn throng_evaluator_evaluate(
    mut evaluator: Out<Evaluator>,
    recipes: In<Recipes>,
    mut out: Output,
) -> Status {
    guard(|| {
        Ok(evaluator.get("evaluator")?.inner.evaluate(&recipes.get("recipes")?.inner, out.resolve()?)?)
    })
}

/// Writes, for each recipe, the model matrices of a set's joints. `len` counts floats, twelve a matrix.
#[unsafe(no_mangle)]
pub extern "C" fn throng_evaluator_joints(
    mut evaluator: Out<Evaluator>,
    recipes: In<Recipes>,
    joints: In<JointSet>,
    mut out: Out<f32>,
    len: usize,
) -> Status {
    guard(|| {
        let matrices = bytemuck::cast_slice_mut(out.array(len - len % 12, "out")?);
        Ok(evaluator.get("evaluator")?.inner.joints(
            &recipes.get("recipes")?.inner,
            joints.get("joints")?,
            matrices,
        )?)
    })
}
