//! The numbers that the writer and the reader of a save agree on.

use crate::base::bytes::BinaryFormat;
use crate::def::ParameterType;

pub(super) const FORMAT: BinaryFormat = BinaryFormat { name: "saved crowd", tag: b"THRONGS", version: 2 };

/// It comes after the codes of custom types, which have up to 256 bytes.
const VEC3_CODE: usize = 261;
/// It is added to the priority of a level of detail that has no modifiers.
pub(super) const WITHOUT_MODIFIERS: usize = 256;

pub(super) fn type_code(value: ParameterType) -> usize {
    match value {
        ParameterType::Float(_) => 0,
        ParameterType::Vec2(..) => 1,
        ParameterType::Int(_) => 2,
        ParameterType::Bool(_) => 3,
        ParameterType::Trigger => 4,
        ParameterType::Custom(bytes) => 4 + bytes,
        ParameterType::Vec3(..) => VEC3_CODE,
    }
}

pub(super) fn type_of(code: usize) -> ParameterType {
    match code {
        0 => ParameterType::Float(0.0),
        1 => ParameterType::Vec2(0.0, 0.0),
        2 => ParameterType::Int(0),
        3 => ParameterType::Bool(false),
        4 => ParameterType::Trigger,
        VEC3_CODE => ParameterType::Vec3(0.0, 0.0, 0.0),
        _ => ParameterType::Custom(code - 4),
    }
}
