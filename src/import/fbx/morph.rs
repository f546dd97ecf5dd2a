//! FBX blend shapes, as morph targets and the curves that weigh them.

use std::collections::{HashMap, HashSet};

use crate::asset::{Asset, Curve, Morph, MorphOffset};
use crate::base::exact::narrow;
use crate::base::limits;

/// One shape of a blend channel of a node's mesh. A channel has its full shape, and may have others on the way to it.
pub(super) struct BlendShape<'a> {
    pub node: &'a ufbx::Node,
    pub channel: &'a ufbx::BlendChannel,
    pub key: &'a ufbx::BlendKeyframe,
    pub curve: String,
}

/// Gives the asset a curve for each shape: `node.channel`, or for one on the way, `node.channel.50` if it is at 50%.
pub(super) fn blend_shapes<'a>(scene: &'a ufbx::Scene, asset: &mut Asset) -> Vec<BlendShape<'a>> {
    let (mut shapes, mut taken) = (Vec::new(), HashSet::new());
    for node in &scene.nodes {
        for deformer in node.mesh.iter().flat_map(|mesh| &mesh.as_ref().blend_deformers) {
            for channel in &deformer.channels {
                // Maya puts the deformer's name in front.
                let (own, prefix) = (&*channel.element.name, format!("{}.", &*deformer.element.name));
                let name = format!("{}.{}", &*node.element.name, own.strip_prefix(&prefix).unwrap_or(own));
                for (from_last, key) in channel.keyframes.iter().rev().enumerate() {
                    if shapes.len() == limits::CURVES {
                        asset
                            .warnings
                            .push(format!("blend shapes past the first {} were left out", limits::CURVES));
                        return shapes;
                    }
                    let mut curve = if from_last == 0 {
                        name.clone()
                    } else {
                        format!("{name}.{:.0}", 100.0 * key.target_weight)
                    };
                    while !taken.insert(curve.clone()) {
                        curve = format!("{curve}.{}", taken.len());
                    }
                    let shape = BlendShape { node, channel, key, curve };
                    let default =
                        Some(shape.weight(channel.weight) as f32).filter(|weight| weight.is_finite());
                    asset.curves.push(Curve::new(&shape.curve, default.unwrap_or(0.0)));
                    shapes.push(shape);
                }
            }
        }
    }
    shapes
}

impl BlendShape<'_> {
    /// Its own weight, at a weight of its channel. The mesh goes in straight lines from shape to shape, with none at 0,
    /// and on past the ends.
    pub fn weight(&self, of_channel: f64) -> f64 {
        let stops = || self.channel.keyframes.iter().map(|key| key.target_weight).chain([0.0]);
        let below = |limit: f64| stops().filter(|&stop| stop < limit).reduce(f64::max);
        let above = |limit: f64| stops().filter(|&stop| stop > limit).reduce(f64::min);
        let to = above(of_channel).unwrap_or_else(|| stops().fold(0.0, f64::max));
        let (from, to) = below(to).map_or((to, above(to).unwrap_or(to)), |from| (from, to));
        match self.key.target_weight {
            _ if from == to => 0.0,
            own if own == to => (of_channel - from) / (to - from),
            own if own == from => (to - of_channel) / (to - from),
            _ => 0.0,
        }
    }

    /// What animates its channel's weight in a layer. In old files that is a property of the mesh, which is connected.
    pub fn drivers<'a>(&'a self, layer: &'a ufbx::AnimLayer) -> impl Iterator<Item = &'a ufbx::AnimProp> {
        let channel = &self.channel.element;
        let connected = channel.connections_dst.iter().map(|link| (link.src.as_ref(), &*link.src_prop));
        let all = [(channel, "DeformPercent")].into_iter().chain(connected);
        all.filter_map(move |(element, property)| ufbx::find_anim_prop(layer, element, property))
    }

    /// `vertices` has, for each of the file's points, the vertices that were made of it.
    pub fn morph(&self, vertices: &HashMap<u32, Vec<u32>>) -> Morph {
        let (shape, mut offsets) = (&self.key.shape, Vec::new());
        for (index, point) in shape.offset_vertices.iter().enumerate() {
            // Blender can mask a shape with a weight for each point.
            let weight = shape.offset_weights.get(index).copied().unwrap_or(1.0);
            let [position, normal] = [&shape.position_offsets, &shape.normal_offsets].map(|all| {
                all.get(index).map_or([0.0; 3], |offset| {
                    narrow([offset.x, offset.y, offset.z].map(|part| part * weight))
                })
            });
            if position.iter().chain(&normal).all(|number| number.is_finite()) {
                let copies = vertices.get(point).into_iter().flatten();
                offsets.extend(copies.map(|&vertex| MorphOffset { vertex, position, normal }));
            }
        }
        offsets.sort_by_key(|offset| offset.vertex);
        offsets.dedup_by_key(|offset| offset.vertex);
        Morph { curve: self.curve.clone(), offsets }
    }
}
