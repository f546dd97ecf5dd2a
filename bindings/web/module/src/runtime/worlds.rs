//! Where a crowd's characters are, and the ground beneath them.

use std::sync::OnceLock;

use js_sys::Function;
use throng::Motion;
use throng_flat::check_len;
use wasm_bindgen::prelude::*;

use super::crowd::Crowd;
use crate::error::{Result, Thrown};

#[wasm_bindgen]
extern "C" {
    /// A function of x, z and y.
    #[wasm_bindgen(extends = Function, typescript_type = "(x: number, z: number, y: number) => number | undefined")]
    pub type Height;

    #[wasm_bindgen(method, catch, js_name = call)]
    fn at(
        height: &Height,
        this: &JsValue,
        x: f32,
        z: f32,
        y: f32,
    ) -> std::result::Result<Option<f64>, JsValue>;
}

/// Once the function has thrown, there is no ground; its exception is passed on when `work` is done.
fn with_height(
    height: &Height,
    work: impl FnOnce(&(dyn Fn([f32; 3]) -> Option<f32> + Sync)) -> throng::Result<()>,
) -> Result<()> {
    let exception = OnceLock::new();
    work(&|[x, y, z]| match exception.get() {
        Some(_) => None,
        None => {
            let found = height.at(&JsValue::UNDEFINED, x, z, y);
            found.map_err(|thrown| exception.set(thrown)).ok()?.map(|found| found as f32)
        }
    })?;
    exception.into_inner().map_or(Ok(()), |thrown| Err(Thrown(thrown)))
}

#[wasm_bindgen]
impl Crowd {
    pub fn keep_world_transforms(&mut self) {
        self.flat.inner.keep_world_transforms();
    }

    pub fn round_world_transforms(&mut self, step: f32) -> Result<()> {
        Ok(self.flat.inner.round_world_transforms(step)?)
    }

    pub fn place(&mut self, who: Option<Vec<u64>>, worlds: &[f32], teleports: bool) -> Result<()> {
        let count = who.as_ref().map_or(self.flat.inner.rows(), Vec::len);
        check_len("worlds", worlds.len(), 4 * count)?;
        let how = if teleports { throng_flat::Crowd::teleport } else { throng_flat::Crowd::set_worlds };
        Ok(how(&mut self.flat, who.as_deref(), bytemuck::cast_slice::<_, Motion>(worlds))?)
    }

    pub fn worlds(&mut self) -> Result<usize> {
        self.worlds.fill(self.flat.inner.rows(), |out| self.flat.inner.worlds(out))
    }

    pub fn root_motions(&mut self) -> Result<usize> {
        self.root_motions.fill(self.flat.inner.rows(), |out| self.flat.inner.root_motions(out))
    }

    pub fn place_on_ground(&mut self, height: &Height) -> Result<()> {
        with_height(height, |height| self.flat.inner.place_on_ground(height))
    }

    pub fn follow_ground(&mut self, height: &Height) -> Result<()> {
        with_height(height, |height| self.flat.inner.follow_ground(height))
    }
}
