//! FBX blend shapes, as morph targets and the curves that weigh them.

use std::collections::{HashMap, HashSet};

use super::vector;
use crate::asset::{Asset, Curve, Morph, MorphOffset};
use crate::base::limits;

/// One blend channel of one node's mesh.
pub(super) struct Channel<'a> {
    pub node: &'a ufbx::Node,
    pub source: &'a ufbx::BlendChannel,
    pub curve: String,
}

/// Gives the asset a curve for each channel, named `node.channel`.
pub(super) fn channels<'a>(scene: &'a ufbx::Scene, asset: &mut Asset) -> Vec<Channel<'a>> {
    let (mut channels, mut taken) = (Vec::new(), HashSet::new());
    for node in &scene.nodes {
        for deformer in node.mesh.iter().flat_map(|mesh| &mesh.as_ref().blend_deformers) {
            for source in &deformer.channels {
                if channels.len() == limits::CURVES {
                    asset
                        .warnings
                        .push(format!("blend shapes past the first {} were left out", limits::CURVES));
                    return channels;
                }
                // Maya puts the deformer's name in front.
                let (own, prefix) = (&*source.element.name, format!("{}.", &*deformer.element.name));
                let mut curve =
                    format!("{}.{}", &*node.element.name, own.strip_prefix(&prefix).unwrap_or(own));
                while !taken.insert(curve.clone()) {
                    curve = format!("{curve}.{}", taken.len());
                }
                if source.keyframes.len() > 1 {
                    asset
                        .warnings
                        .push(format!("blend shape {curve:?}: its in-between shapes were left out"));
                }
                let default = Some(source.weight as f32).filter(|weight| weight.is_finite());
                asset.curves.push(Curve::new(&curve, default.unwrap_or(0.0)));
                channels.push(Channel { node, source, curve });
            }
        }
    }
    channels
}

impl Channel<'_> {
    /// `vertices` has, for each of the file's points, the vertices that were made of it.
    pub fn morph(&self, vertices: &HashMap<u32, Vec<u32>>) -> Morph {
        let mut offsets = Vec::new();
        if let Some(shape) = &self.source.target_shape {
            for (index, (point, &position)) in
                shape.offset_vertices.iter().zip(&shape.position_offsets).enumerate()
            {
                let (position, normal) =
                    (vector(position), shape.normal_offsets.get(index).copied().map_or([0.0; 3], vector));
                if position.iter().chain(&normal).all(|number| number.is_finite()) {
                    let copies = vertices.get(point).into_iter().flatten();
                    offsets.extend(copies.map(|&vertex| MorphOffset { vertex, position, normal }));
                }
            }
        }
        offsets.sort_by_key(|offset| offset.vertex);
        offsets.dedup_by_key(|offset| offset.vertex);
        Morph { curve: self.curve.clone(), offsets }
    }
}
