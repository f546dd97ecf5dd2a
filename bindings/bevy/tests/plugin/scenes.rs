//! What Bevy's glTF scenes are made of. An app with Bevy's default features has these registered for it.

use bevy::animation::{AnimatedBy, AnimationTargetId};
use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::{DynamicSkinnedMeshBounds, VisibilityClass};
use bevy::gltf::{
    GltfMaterialExtras, GltfMaterialName, GltfMeshExtras, GltfMeshName, GltfSceneExtras, GltfSceneName,
};
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;

pub fn register_types(app: &mut App) {
    // Registering a tuple registers its members.
    app.register_type::<(Name, ChildOf, Children, Transform, GlobalTransform, TransformTreeChanged)>()
        .register_type::<(Visibility, InheritedVisibility, ViewVisibility, VisibilityClass, Aabb)>()
        .register_type::<(Mesh3d, MeshMaterial3d<StandardMaterial>, MorphWeights, MeshMorphWeights)>()
        .register_type::<(SkinnedMesh, DynamicSkinnedMeshBounds, AnimationPlayer, AnimationTargetId, AnimatedBy)>()
        .register_type::<(GltfExtras, GltfMaterialExtras, GltfMeshExtras, GltfSceneExtras)>()
        .register_type::<(GltfMaterialName, GltfMeshName, GltfSceneName)>();
}
