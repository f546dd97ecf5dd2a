//! `Rig`.

use serde_json::{Value, json};
use throng::def::{MeshRule, ParameterType};
use throng_flat::Evaluator;
use wasm_bindgen::prelude::*;

use crate::error::Result;

#[wasm_bindgen]
pub struct Rig {
    pub(crate) flat: throng_flat::Rig,
    /// It is kept for its working memory.
    pub(crate) evaluator: Evaluator,
}

#[wasm_bindgen]
impl Rig {
    #[wasm_bindgen(constructor)]
    pub fn new(baked: &[u8]) -> Result<Self> {
        let flat = throng::Rig::from_baked(baked)?.into();
        Ok(Self { evaluator: Evaluator::new(&flat), flat })
    }

    pub fn pose_hash(&self) -> u64 {
        self.flat.pose_hash()
    }

    /// All its lists of names.
    pub fn describe(&self) -> String {
        let rig = &self.flat;
        let joints = rig.skeleton().joints();
        let clips = rig.clips().map(|(_, clip)| {
            let markers =
                clip.markers().iter().map(|marker| json!({"name": marker.name, "time": marker.time}));
            let regions = clip.regions().iter();
            let regions =
                regions.map(|region| json!({"name": region.name, "start": region.start, "end": region.end}));
            json!({
                "name": clip.name(),
                "length": clip.length(),
                "additive": clip.is_additive(),
                "markers": Vec::from_iter(markers),
                "regions": Vec::from_iter(regions),
            })
        });
        let layers = rig.layers().map(|(layer, name)| {
            let states = rig.states().filter(|state| state.1 == layer).map(|state| state.2);
            json!({"name": name, "states": Vec::from_iter(states)})
        });
        json!({
            "joints": Vec::from_iter(joints.iter().map(|joint| &joint.name)),
            "parents": Vec::from_iter(joints.iter().map(|joint| joint.parent)),
            "skinJoints": Vec::from_iter(rig.skins().iter().flat_map(|skin| &skin.joints)),
            "clips": Vec::from_iter(clips),
            "masks": Vec::from_iter(rig.masks().map(|(_, name)| name)),
            "layers": Vec::from_iter(layers),
            "curves": Vec::from_iter(rig.curves().iter().map(|curve| &curve.name)),
            "parameters": describe_parameters(rig),
            "feet": rig.feet(),
            "choosesMeshes": rig.definition().meshes.iter().any(|rule| matches!(rule, MeshRule::Choice { .. })),
            "warnings": rig.warnings(),
        })
        .to_string()
    }

    pub fn find_clip(&self, name: &str) -> Result<u32> {
        Ok(self.flat.clip_number(self.flat.find_clip(name)?))
    }

    /// The least corner, and then the greatest.
    pub fn bounds(&self, pose: &[f32]) -> Result<Vec<f32>> {
        throng_flat::check_len("pose", pose.len(), pose.len().next_multiple_of(12))?;
        Ok(self.flat.bounds(bytemuck::cast_slice(pose))?.as_flattened().to_vec())
    }
}

/// A rig's parameters, each with the values that it tells apart.
fn describe_parameters(rig: &throng::Rig) -> Value {
    let ranges = rig.definition().parameter_ranges();
    Value::from_iter(rig.parameters().map(|def| {
        let (kind, default) = match def.value {
            ParameterType::Float(x) => ("float", vec![x.into()]),
            ParameterType::Vec2(x, y) => ("vec2", vec![x.into(), y.into()]),
            ParameterType::Vec3(x, y, z) => ("vec3", vec![x.into(), y.into(), z.into()]),
            ParameterType::Int(int) => ("int", vec![f64::from(int)]),
            ParameterType::Bool(flag) => ("bool", vec![f64::from(flag)]),
            ParameterType::Trigger => ("trigger", vec![0.0]),
            _ => ("custom", Vec::new()),
        };
        json!({
            "key": def.key,
            "type": kind,
            "default": default,
            "ranges": Vec::from_iter((0..default.len()).map(|axis| ranges.range(&def.key, axis))),
            "choices": ranges.choices(&def.key),
            "random": def.random,
        })
    }))
}
