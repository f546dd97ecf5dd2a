//! Entities that ride on joints.

use bevy::platform::collections::HashSet;
use bevy::prelude::*;

use crate::crowds::CrowdRig;
use crate::members::CrowdMember;
use crate::poses::Poses;

/// A component that makes a child of a character ride on one of its joints. The plugin writes the child's `Transform`
/// in each frame, from the pose that is drawn.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_throng::{Character, Socket};
/// # fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
/// let torch = (PointLight::default(), Socket::new("hand.l").with_offset(Transform::from_xyz(0.0, 0.3, 0.0)));
/// commands.spawn(Character(assets.load("knight.ron"))).with_child(torch);
/// # }
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Transform, Mount)]
#[cfg_attr(feature = "render", require(Visibility))]
#[non_exhaustive]
pub struct Socket {
    /// The joint to ride on, by its name or its part's, such as `left_hand`. A name that the rig lacks is an error in
    /// the log, and the rider stays where it is.
    pub joint: String,
    /// The rider's transform in the joint's own frame, which has the joint's scale; by default the identity.
    pub offset: Transform,
}

impl Socket {
    /// Creates a socket at the named joint itself, with no offset.
    pub fn new(joint: impl Into<String>) -> Self {
        Self { joint: joint.into(), offset: Transform::IDENTITY }
    }

    /// Sets where the rider is in the joint's own frame.
    #[must_use]
    pub fn with_offset(self, offset: Transform) -> Self {
        Self { offset, ..self }
    }
}

/// The crowd in which a rider's joint was looked up, and its index among that crowd's sockets.
#[derive(Component, Default)]
pub(crate) struct Mount {
    crowd: Option<Entity>,
    socket: Option<usize>,
}

pub(crate) fn mount(
    mut riders: Query<(Ref<Socket>, &ChildOf, &mut Mount)>,
    members: Query<&CrowdMember>,
    mut crowds: Query<(&CrowdRig, &mut Poses)>,
    mut refused: Local<HashSet<(Option<Entity>, String)>>,
) {
    for (socket, child_of, mut mount) in &mut riders {
        let crowd = members.get(child_of.parent()).ok().map(|member| member.crowd);
        if crowd == mount.crowd && !socket.is_changed() {
            continue;
        }
        *mount = Mount { crowd, socket: None };
        let Some((rig, mut poses)) = crowd.and_then(|crowd| crowds.get_mut(crowd).ok()) else { continue };
        match poses.add_socket(&rig.rig, &socket.joint) {
            Ok(index) => mount.socket = Some(index),
            // A whole crowd tends to make the same slip.
            Err(error) if refused.insert((crowd, socket.joint.clone())) => {
                error!("{}: a Socket has nothing to ride on: {error}", rig.name);
            }
            Err(_) => {}
        }
    }
}

pub(crate) fn ride(
    mut riders: Query<(&Socket, &ChildOf, &Mount, &mut Transform)>,
    members: Query<&CrowdMember>,
    crowds: Query<&Poses>,
) {
    let joint = |child_of: &ChildOf, mount: &Mount| {
        let member = members.get(child_of.parent()).ok()?;
        crowds.get(member.crowd).ok()?.socket(member.character().row(), mount.socket?)
    };
    riders.par_iter_mut().for_each(|(socket, child_of, mount, mut transform)| {
        let Some(joint) = joint(child_of, mount) else { return };
        let matrix = joint * socket.offset.to_matrix();
        // A joint that is scaled to nothing, to hide what it holds, has no rotation.
        transform.set_if_neq(match matrix.determinant() {
            0.0 => Transform::from_translation(matrix.w_axis.truncate()).with_scale(Vec3::ZERO),
            _ => Transform::from_matrix(matrix),
        });
    });
}
