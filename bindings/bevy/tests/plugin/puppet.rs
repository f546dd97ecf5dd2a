//! Bevy's own skinning of a rig's poses, to compare pictures with.

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;
use bevy_throng::throng::{Alpha, Crowd, NodeId, Rig, Space};

use crate::apps::*;

/// A rig's meshes on an entity for each joint, as Bevy's glTF loader would make them.
pub struct Puppet {
    pub root: Entity,
    joints: Vec<Entity>,
    pub materials: Vec<Handle<StandardMaterial>>,
    crowd: Crowd,
}

impl Puppet {
    pub fn new(app: &mut App, rig: &Rig, place: Transform) -> Self {
        let (root, mut joints, mut materials) =
            (app.spawn((place, Visibility::default())), Vec::new(), Vec::new());
        for joint in rig.skeleton().joints() {
            joints.push(
                app.spawn((Transform::IDENTITY, ChildOf(joint.parent.map_or(root, |parent| joints[parent])))),
            );
        }
        for mesh in rig.meshes() {
            let (skin, vertices, world) = (&rig.skins()[mesh.skin], mesh.vertices.iter(), app.world_mut());
            let numbers =
                VertexAttributeValues::Uint16x4(vertices.clone().map(|vertex| vertex.joints).collect());
            let shape = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
                .with_inserted_attribute(
                    Mesh::ATTRIBUTE_POSITION,
                    Vec::from_iter(vertices.clone().map(|v| v.position)),
                )
                .with_inserted_attribute(
                    Mesh::ATTRIBUTE_NORMAL,
                    Vec::from_iter(vertices.clone().map(|v| v.normal)),
                )
                .with_inserted_attribute(
                    Mesh::ATTRIBUTE_JOINT_WEIGHT,
                    Vec::from_iter(vertices.map(|v| v.weights)),
                )
                .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, numbers)
                .with_inserted_indices(Indices::U32(mesh.triangles.concat()));
            let binds = skin.inverse_binds.iter().map(|bind| {
                Mat4::from_cols_array_2d(&[bind.rows[0], bind.rows[1], bind.rows[2], Vec4::W.into()])
                    .transpose()
            });
            let skinned = SkinnedMesh {
                inverse_bindposes: world.add_asset(SkinnedMeshInverseBindposes::from(Vec::from_iter(binds))),
                joints: skin.joints.iter().map(|&joint| joints[joint]).collect(),
            };
            let base_color = LinearRgba::from_f32_array(mesh.base_color).into();
            let alpha_mode = match mesh.alpha {
                Alpha::Cutout(cutoff) => AlphaMode::Mask(cutoff),
                Alpha::Blend => AlphaMode::Blend,
                _ => AlphaMode::Opaque,
            };
            let material = StandardMaterial { base_color, alpha_mode, ..default() };
            let (shape, material) = (world.add_asset(shape), world.add_asset::<StandardMaterial>(material));
            materials.push(material.clone());
            world.spawn((Mesh3d(shape), MeshMaterial3d(material), skinned, NoFrustumCulling, ChildOf(root)));
        }
        let mut crowd = plain_crowd(rig);
        crowd.spawn().unwrap();
        Self { root, joints, materials, crowd }
    }

    pub fn seek(&mut self, app: &mut App, seconds: f64) {
        let mut pose = self.crowd.rig().pose_buffer(Space::Local, 1).unwrap();
        self.crowd.seek(self.crowd.character(0).unwrap(), NodeId::BASE, seconds).unwrap();
        self.crowd.update(0.0, &mut pose).unwrap();
        for (&joint, local) in self.joints.iter().zip(pose.transforms(0)) {
            let rotation = Quat::from_array(local.rotation);
            app.entity(joint).insert(Transform {
                translation: local.translation.into(),
                rotation,
                scale: local.scale.into(),
            });
        }
    }
}
