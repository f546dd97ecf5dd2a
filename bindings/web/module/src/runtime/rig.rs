//! `Rig`.

use serde_json::json;
use throng::def::MeshRule;
use throng_flat::Evaluator;
use wasm_bindgen::prelude::*;

use super::output::Output;
use super::parameters;
use crate::error::Result;

#[wasm_bindgen]
pub struct Rig {
    pub(crate) flat: throng_flat::Rig,
    /// It is kept for its working memory.
    evaluator: Evaluator,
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
            "parameters": parameters::describe(rig),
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

    pub fn evaluate(
        &mut self,
        clips: &[u32],
        times: &[f32],
        weights: &[f32],
        per_pose: usize,
        out: &mut Output,
    ) -> Result<()> {
        let poses = clips.len().checked_div(per_pose).unwrap_or(0);
        out.write(&self.flat, poses, None, |out| self.evaluator.blend(clips, times, weights, per_pose, out))
    }
}
