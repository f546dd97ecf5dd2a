//! What a crowd keeps so that it can write a parameter by number.

use throng::{Parameter, Trigger};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Id {
    Float(Parameter<f32>),
    Vec2(Parameter<[f32; 2]>),
    Vec3(Parameter<[f32; 3]>),
    Int(Parameter<i32>),
    Bool(Parameter<bool>),
    Trigger(Parameter<Trigger>),
}

#[derive(Debug, Default)]
pub(crate) struct Parameters {
    /// By number, once used.
    pub ids: Vec<Option<Id>>,
    pub bools: Vec<bool>,
    pub triggers: Vec<Trigger>,
}
