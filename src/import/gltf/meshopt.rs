//! Buffer views compressed by `EXT_meshopt_compression`.

use meshopt::encoding;

use super::document::Compressed;
use crate::base::error::{Result, ensure, error};

/// The decoder takes an element's size from its type.
#[derive(Clone, Copy)]
struct Element<const WORDS: usize>([u32; WORDS]);

impl<const WORDS: usize> Default for Element<WORDS> {
    fn default() -> Self {
        Self([0; WORDS])
    }
}

fn vertices<const WORDS: usize>(bytes: &[u8], count: usize) -> meshopt::Result<Vec<u32>> {
    Ok(encoding::decode_vertex_buffer::<Element<WORDS>>(bytes, count)?
        .iter()
        .flat_map(|element| element.0)
        .collect())
}

/// The decoder asserts what the extension requires, so all of that is checked first.
pub(super) fn decode(view: &Compressed, bytes: &[u8]) -> Result<Vec<u8>> {
    let (count, stride, mode) = (view.count, view.byte_stride, view.mode.as_str());
    let damaged = |_| error!(Invalid, "its meshopt data is damaged");
    if mode != "ATTRIBUTES" {
        ensure!(stride == 2 || stride == 4, Invalid, "meshopt indices have 2 or 4 bytes, not {stride}");
        let indices: Vec<u32> = match mode {
            "TRIANGLES" if count.is_multiple_of(3) => encoding::decode_index_buffer(bytes, count),
            "INDICES" => encoding::decode_index_sequence(bytes, count),
            _ => {
                return Err(error!(
                    Invalid,
                    "{count} elements in the meshopt mode {mode:?} cannot be decoded"
                ));
            }
        }
        .map_err(damaged)?;
        return Ok(indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(stride)).collect());
    }
    macro_rules! by_stride {
        ($($words:literal)+) => {
            match stride {
                $(_ if stride == 4 * $words => vertices::<$words>(bytes, count),)+
                _ => return Err(error!(Invalid, "a meshopt stride is a multiple of 4 up to 256, not {stride}")),
            }
        };
    }
    let mut words = by_stride!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
    )
    .map_err(damaged)?;
    match (view.filter.as_deref().unwrap_or("NONE"), stride) {
        // Vertex colours are not read.
        ("NONE" | "COLOR", _) => {}
        ("OCTAHEDRAL", 4) => encoding::decode_filter_oct::<i8>(bytemuck::cast_slice_mut(&mut words)),
        ("OCTAHEDRAL", 8) => encoding::decode_filter_oct::<i16>(bytemuck::cast_slice_mut(&mut words)),
        ("QUATERNION", 8) => encoding::decode_filter_quat(bytemuck::cast_slice_mut(&mut words)),
        ("EXPONENTIAL", _) => encoding::decode_filter_exp::<1>(bytemuck::cast_slice_mut(&mut words)),
        (filter, _) => {
            return Err(error!(Invalid, "the meshopt filter {filter:?} does not fit a stride of {stride}"));
        }
    }
    Ok(bytemuck::cast_slice(&words).to_vec())
}
