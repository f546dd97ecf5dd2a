//! Parameters.

use serde_json::{Value, json};
use throng::def::ParameterType;
use throng_flat::{Values, ValuesMut};
use wasm_bindgen::prelude::*;

use super::crowd::Crowd;
use crate::error::Result;

/// A rig's parameters, each with the values that it tells apart.
pub fn describe(rig: &throng::Rig) -> Value {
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
            "ranges": Vec::from_iter((0..default.len()).map(|axis| ranges.of(&def.key, axis))),
            "choices": ranges.choices(&def.key),
            "random": def.random,
        })
    }))
}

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
