//! Levels of detail: `Bands`, and the calls of a crowd that take them.

use serde::Deserialize;
use throng::Camera;
use wasm_bindgen::prelude::*;

use super::crowd::Crowd;
use super::parse;
use super::rig::Rig;
use crate::error::Result;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Posing {
    #[default]
    Own,
    Shared,
    Unseen,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Detail {
    posing: Posing,
    pose_every: u16,
    step_every: u16,
    priority: u8,
    joints: Option<String>,
    modifiers: Option<bool>,
}

impl Detail {
    fn resolve(&self, rig: &throng::Rig) -> Result<throng::Detail> {
        let own = throng::Detail::FULL.pose_every(self.pose_every);
        let detail = match self.posing {
            Posing::Own if self.modifiers == Some(false) => own.without_modifiers(),
            Posing::Own => own,
            Posing::Shared => throng::Detail::SHARED,
            Posing::Unseen => throng::Detail::UNSEEN,
        };
        let detail = detail.step_every(self.step_every).priority(self.priority);
        let mask = self.joints.as_ref().map(|name| rig.find_mask(name)).transpose()?;
        Ok(mask.map_or(detail, |mask| detail.joints(mask)))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    hysteresis: Option<f32>,
    exception: Option<Detail>,
}

#[wasm_bindgen]
pub struct Bands(throng::Bands);

#[wasm_bindgen]
impl Bands {
    /// Level `i + 1` starts at boundary `i`.
    #[wasm_bindgen(constructor)]
    pub fn new(rig: &Rig, levels: &str, boundaries: &[f32], options: &str) -> Result<Self> {
        let (rig, levels) = (&rig.flat, parse::<Vec<Detail>>("a level of detail", levels)?);
        let Options { hysteresis, exception } = parse("the bands' options", options)?;
        throng_flat::check_len("levels", levels.len(), boundaries.len() + 1)?;
        let mut bands = throng::Bands::new(levels[0].resolve(rig)?);
        for (&distance, level) in boundaries.iter().zip(&levels[1..]) {
            bands = bands.beyond(distance, level.resolve(rig)?);
        }
        if let Some(share) = hysteresis {
            bands = bands.hysteresis(share);
        }
        if let Some(detail) = exception {
            bands = bands.except(detail.resolve(rig)?);
        }
        Ok(Self(bands))
    }
}

#[wasm_bindgen]
impl Crowd {
    pub fn set_detail(&mut self, who: Option<Vec<u64>>, detail: &str) -> Result<()> {
        let detail = parse::<Detail>("the level of detail", detail)?.resolve(&self.flat.rig)?;
        Ok(self.flat.each(who.as_deref(), |crowd, character| crowd.set_detail(character, detail))?)
    }

    pub fn set_details_by_distance(&mut self, bands: &Bands, distances: &[f32]) -> Result<()> {
        Ok(self.flat.inner.set_details_by_distance(&bands.0, distances)?)
    }

    /// `world_to_clip` is empty, or a matrix by columns.
    pub fn set_details_by_camera(
        &mut self,
        bands: &Bands,
        position: &[f32],
        world_to_clip: &[f32],
        radius: f32,
    ) -> Result<()> {
        throng_flat::check_len("position", position.len(), 3)?;
        let mut camera = Camera::at([position[0], position[1], position[2]]);
        if !world_to_clip.is_empty() {
            throng_flat::check_len("worldToClip", world_to_clip.len(), 16)?;
            camera = camera.seeing(bytemuck::cast_slice(world_to_clip)[0], radius);
        }
        Ok(self.flat.inner.set_details_by_camera(&bands.0, &camera)?)
    }

    pub fn set_budget(&mut self, poses: Option<usize>, seconds: Option<f64>) -> Result<()> {
        self.flat.inner.set_budget(throng_flat::budget(poses, seconds)?);
        Ok(())
    }
}
