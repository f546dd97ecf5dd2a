//! Parameters.

use throng_flat::{Values, ValuesMut};
use wasm_bindgen::prelude::*;

use super::crowd::Crowd;
use crate::error::Result;

#[wasm_bindgen]
impl Crowd {
    /// Its number, and that of its type.
    pub fn find_parameter(&self, key: &str) -> Result<Vec<u32>> {
        Ok(<[u32; 2]>::from(self.flat.find_parameter(key)?).into())
    }

    pub fn declare(&mut self, key: &str, kind: u32) -> Result<()> {
        Ok(self.flat.parameter(key, kind).map(drop)?)
    }

    pub fn watch(&mut self, parameter: u32) -> Result<()> {
        Ok(self.flat.watch(parameter).map(drop)?)
    }

    pub fn set_floats(
        &mut self,
        parameter: u32,
        who: Option<Vec<u64>>,
        values: &[f32],
        snaps: bool,
    ) -> Result<()> {
        Ok(self.flat.set(parameter, who.as_deref(), Values::Floats(values), snaps)?)
    }

    pub fn set_ints(&mut self, parameter: u32, who: Option<Vec<u64>>, values: &[i32]) -> Result<()> {
        Ok(self.flat.set(parameter, who.as_deref(), Values::Ints(values), false)?)
    }

    /// Returns the address of `len` floats or ints, in a column of that parameter's own.
    pub fn get(&mut self, parameter: u32, len: usize, is_floats: bool) -> Result<usize> {
        self.values.entry(parameter).or_default().fill(len, |ints| {
            let out = if is_floats {
                ValuesMut::Floats(bytemuck::cast_slice_mut(ints))
            } else {
                ValuesMut::Ints(ints)
            };
            self.flat.get(parameter, out)
        })
    }
}
