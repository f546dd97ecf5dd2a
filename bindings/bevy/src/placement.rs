//! Keeps an entity's `Transform` and its character's world transform together.
//!
//! The `Transform` leads, as it can have a parent, a tilt and a scale, and the app may move it. The crowd has a copy of
//! its position and heading, for targets in the world, the ground, saves and replication.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use throng::Motion;

use crate::crowds::{HostAccess, Simulation};
use crate::members::{CrowdMember, Members};

/// A component that holds a character's root motion, as for a physics body to follow, and keeps it from moving the
/// `Transform`. It holds one step's motion, so [step characters](crate::ThrongPlugin::in_schedule) as often as whatever
/// reads it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[non_exhaustive]
pub struct ManualRootMotion {
    /// The travel of the last step, turned and scaled as it would be added to the `Transform`'s translation.
    pub translation: Vec3,
    /// The turn of the last step about the character's own +Y, in radians.
    pub yaw: f32,
}

/// What each side last knew, which tells which of them has been moved since.
#[derive(Component)]
pub(crate) struct Placement {
    of_entity: Option<Motion>,
    in_crowd: Option<Motion>,
    /// The `Transform`'s last change that the plugin has made or seen.
    last_change: Tick,
    /// An adopted character goes to the crowd's place first.
    is_led_by_entity: bool,
}

impl Placement {
    pub fn new(is_led_by_entity: bool) -> Self {
        Self { of_entity: None, in_crowd: None, last_change: Tick::new(0), is_led_by_entity }
    }

    fn give(&mut self, simulation: &mut Simulation, character: throng::Character, world: Motion) {
        if let Err(error) = simulation.set_world(character, world) {
            error_once!("a character's Transform cannot be used: {error}");
        }
        (self.of_entity, self.in_crowd) = (Some(world), simulation.world(character).ok());
    }
}

/// The transforms of parents, as last propagated.
#[derive(SystemParam)]
pub(crate) struct Parents<'w, 's>(Query<'w, 's, &'static GlobalTransform>);

impl Parents<'_, '_> {
    fn of(&self, child_of: Option<&ChildOf>) -> Option<&GlobalTransform> {
        self.0.get(child_of?.parent()).ok()
    }

    /// An entity's place and the length of its +Y in the world. They are newer than its own `GlobalTransform`, which is
    /// at the origin until its first frame ends.
    #[cfg(feature = "render")]
    pub fn position_and_scale(&self, child_of: Option<&ChildOf>, transform: &Transform) -> (Vec3, f32) {
        match self.of(child_of) {
            None => (transform.translation, transform.scale.y.abs()),
            Some(parent) => {
                let global = parent.affine() * transform.compute_affine();
                (global.translation.into(), global.matrix3.y_axis.length())
            }
        }
    }

    fn world(&self, child_of: Option<&ChildOf>, transform: &Transform) -> Motion {
        let (mut position, mut facing) = (transform.translation, transform.rotation * Vec3::Z);
        if let Some(parent) = self.of(child_of) {
            (position, facing) =
                (parent.transform_point(position), parent.affine().transform_vector3(facing));
        }
        Motion { translation: position.into(), yaw: ops::atan2(facing.x, facing.z) }
    }
}

/// A parent that was spawned with its character has had no transform propagated to it yet.
pub(crate) fn refresh_parents(
    joined: Query<&ChildOf, Added<CrowdMember>>,
    helper: TransformHelper,
    mut parents: Query<&mut GlobalTransform>,
) {
    for parent in joined.iter().map(ChildOf::parent) {
        if let (Ok(now), Ok(mut known)) = (helper.compute_global_transform(parent), parents.get_mut(parent)) {
            known.set_if_neq(now);
        }
    }
}

type Moved = Or<(Changed<Transform>, Changed<GlobalTransform>, Changed<CrowdMember>)>;
type Placed<'a> = (&'a CrowdMember, Ref<'a, Transform>, Option<&'a ChildOf>, &'a mut Placement);

pub(crate) fn read_transforms(
    mut characters: Query<Placed, Moved>,
    parents: Parents,
    mut crowds: Query<(&mut Simulation, Ref<HostAccess>)>,
) {
    for (member, transform, child_of, mut placement) in &mut characters {
        let (world, character) = (parents.world(child_of, &transform), member.character());
        let last_change = std::mem::replace(&mut placement.last_change, transform.last_changed());
        if !placement.is_led_by_entity || placement.of_entity == Some(world) {
            continue;
        }
        let Ok((mut simulation, access)) = crowds.get_mut(member.crowd) else { continue };
        // What the app has written through the crowd outweighs a parent that has only carried the entity along.
        let is_only_carried = last_change == transform.last_changed();
        if !(is_only_carried && access.is_changed() && simulation.world(character).ok() != placement.in_crowd)
        {
            placement.give(&mut simulation, character, world);
        }
    }
}

/// Moves the entities whose characters the app has moved through the crowd, as with a rollback or onto the ground.
pub(crate) fn follow_crowds(
    crowds: Query<(&Simulation, &Members), Changed<HostAccess>>,
    mut characters: Query<(&mut Transform, Option<&ChildOf>, &mut Placement)>,
    parents: Parents,
) {
    for (simulation, members) in &crowds {
        for (character, entity) in members.iter() {
            let Ok((mut transform, child_of, mut placement)) = characters.get_mut(entity) else { continue };
            let Some(world) =
                simulation.world(character).ok().filter(|&world| placement.in_crowd != Some(world))
            else {
                continue;
            };
            let parent = parents.of(child_of).unwrap_or(&GlobalTransform::IDENTITY);
            let translation = parent.affine().inverse().transform_point3(world.translation.into());
            // A parent of no size has no place in it.
            if !translation.is_finite() {
                continue;
            }
            // With the same heading, the turn would be only rounding, which adds up.
            let turn = world.yaw - parents.world(child_of, &transform).yaw;
            if placement.in_crowd.is_none_or(|known| known.yaw != world.yaw) {
                transform.rotate(Quat::from_axis_angle(parent.rotation().inverse() * Vec3::Y, turn));
            }
            transform.translation = translation;
            let (of_entity, last_change) =
                (Some(parents.world(child_of, &transform)), transform.last_changed());
            *placement = Placement { of_entity, in_crowd: Some(world), last_change, is_led_by_entity: true };
        }
    }
}

type Traveller<'a> = (&'a mut Transform, Option<&'a ChildOf>, &'a mut Placement);

pub(crate) fn apply_root_motion(
    mut crowds: Query<(&mut Simulation, &Members)>,
    mut characters: Query<Traveller>,
    mut manual: Query<&mut ManualRootMotion>,
    parents: Parents,
    mut motions: Local<Vec<Motion>>,
) -> Result {
    manual.iter_mut().for_each(|mut motion| _ = motion.set_if_neq(ManualRootMotion::default()));
    for (mut simulation, members) in &mut crowds {
        motions.resize(simulation.rows(), Motion::NONE);
        simulation.root_motions(&mut motions)?;
        for (row, motion) in motions.iter().enumerate().filter(|(_, motion)| **motion != Motion::NONE) {
            let Some((character, entity)) = members.in_row(row) else { continue };
            let Ok((mut transform, child_of, mut placement)) = characters.get_mut(entity) else { continue };
            let translation = transform.rotation * (transform.scale * Vec3::from(motion.translation));
            if let Ok(mut held) = manual.get_mut(entity) {
                *held = ManualRootMotion { translation, yaw: motion.yaw };
            } else {
                transform.translation += translation;
                if motion.yaw != 0.0 {
                    transform.rotation = (transform.rotation * Quat::from_rotation_y(motion.yaw)).normalize();
                }
            }
            placement.last_change = transform.last_changed();
            placement.give(&mut simulation, character, parents.world(child_of, &transform));
        }
    }
    Ok(())
}
