//! Decodes accessors, within a budget that the size of the file sets.

use super::buffers::Buffers;
use super::document::{Accessor, Document};
use super::item;
use crate::base::error::{Result, ensure, error};
use crate::base::limits;

/// Shared and sparse accessors decode to more numbers than the file has bytes, but not this many times more.
const NUMBERS_A_BYTE: usize = 64;
const FREE_NUMBERS: usize = 1 << 22;

#[derive(Clone, Copy)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn new(code: u32) -> Result<Self> {
        Ok(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => return Err(error!(Invalid, "{code} is not a component type")),
        })
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    fn read(self, b: &[u8], normalized: bool) -> f64 {
        let (value, largest) = match self {
            Self::I8 => (f64::from(b[0] as i8), 127.0),
            Self::U8 => (f64::from(b[0]), 255.0),
            Self::I16 => (f64::from(i16::from_le_bytes([b[0], b[1]])), 32_767.0),
            Self::U16 => (f64::from(u16::from_le_bytes([b[0], b[1]])), 65_535.0),
            Self::U32 => (f64::from(u32::from_le_bytes([b[0], b[1], b[2], b[3]])), f64::from(u32::MAX)),
            Self::F32 => return f32::from_le_bytes([b[0], b[1], b[2], b[3]]).into(),
        };
        if normalized { (value / largest).max(-1.0) } else { value }
    }
}

/// Where some elements lie in a view.
struct Elements {
    view: usize,
    start: usize,
    count: usize,
    width: usize,
    component: Component,
    normalized: bool,
    stride: Option<usize>,
}

pub(super) struct AccessorReader<'a> {
    document: &'a Document,
    pub buffers: Buffers<'a>,
    file_bytes: usize,
    decoded: usize,
    decoded_apart: usize,
}

impl<'a> AccessorReader<'a> {
    pub fn new(document: &'a Document, buffers: Buffers<'a>, file_bytes: usize) -> Self {
        Self { document, buffers, file_bytes, decoded: 0, decoded_apart: 0 }
    }

    /// Reads on a second budget, so that what is only for looks cannot crowd out geometry.
    pub fn on_own_budget<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        std::mem::swap(&mut self.decoded, &mut self.decoded_apart);
        let result = read(self);
        std::mem::swap(&mut self.decoded, &mut self.decoded_apart);
        result
    }

    /// The numbers of an accessor whose elements have one of `widths`.
    pub fn floats(&mut self, index: usize, widths: &[usize]) -> Result<Vec<f32>> {
        self.numbers(index, widths, |number| number as f32)
    }

    pub fn integers(&mut self, index: usize, width: usize) -> Result<Vec<u32>> {
        self.numbers(index, &[width], |number| if number >= 0.0 { number as u32 } else { u32::MAX })
    }

    fn numbers<T: Copy + Default>(
        &mut self,
        index: usize,
        widths: &[usize],
        convert: fn(f64) -> T,
    ) -> Result<Vec<T>> {
        let accessor = item(&self.document.accessors, index, "accessor")?;
        self.decode(accessor, widths, convert).map_err(|error| error.about(format_args!("accessor {index}")))
    }

    fn decode<T: Copy + Default>(
        &mut self,
        accessor: &Accessor,
        widths: &[usize],
        convert: fn(f64) -> T,
    ) -> Result<Vec<T>> {
        const SHAPES: [(&str, usize); 5] =
            [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let mut allowed = SHAPES.iter().filter(|(_, width)| widths.contains(width));
        let Some(&(_, width)) = allowed.clone().find(|(shape, _)| *shape == accessor.shape) else {
            let wanted = allowed.next().map_or("", |(shape, _)| shape);
            return Err(error!(Invalid, "its type is {:?}, where {wanted} is needed", accessor.shape));
        };
        let &Accessor { count, normalized, .. } = accessor;
        let component = Component::new(accessor.component_type)?;
        let packed =
            |view, start, count| Elements { view, start, count, width, component, normalized, stride: None };
        let mut numbers = if let Some(view) = accessor.buffer_view {
            let stride = item(&self.document.buffer_views, view, "buffer view")?
                .byte_stride
                .filter(|&stride| stride > 0);
            self.elements(&Elements { stride, ..packed(view, accessor.byte_offset, count) }, convert)?
        } else {
            self.spend(count.saturating_mul(width))?;
            vec![T::default(); count * width]
        };
        if let Some(sparse) = &accessor.sparse {
            let places = Elements {
                width: 1,
                component: Component::new(sparse.indices.component_type)?,
                normalized: false,
                ..packed(sparse.indices.buffer_view, sparse.indices.byte_offset, sparse.count)
            };
            let places = self.elements(&places, |number| number as i64)?;
            let values = self.elements(
                &packed(sparse.values.buffer_view, sparse.values.byte_offset, sparse.count),
                convert,
            )?;
            for (&place, value) in places.iter().zip(values.chunks(width)) {
                ensure!(
                    (0..count as i64).contains(&place),
                    Invalid,
                    "sparse index {place} is not among its {count} elements"
                );
                numbers[place as usize * width..][..width].copy_from_slice(value);
            }
        }
        Ok(numbers)
    }

    fn elements<T>(&mut self, elements: &Elements, convert: fn(f64) -> T) -> Result<Vec<T>> {
        let &Elements { view, start, count, width, component, normalized, stride } = elements;
        let size = width * component.size();
        let stride = stride.unwrap_or(size);
        ensure!(
            stride >= size,
            Invalid,
            "its elements have {size} bytes, but buffer view {view} has a stride of {stride}"
        );
        let Some(last) = count.checked_sub(1) else { return Ok(Vec::new()) };
        let (needs, has) = (
            last.saturating_mul(stride).saturating_add(size).saturating_add(start),
            self.buffers.view(view)?.len(),
        );
        ensure!(
            needs <= has,
            Invalid,
            "its {count} elements need {needs} bytes, but buffer view {view} has {has}"
        );
        self.spend(count * width)?;
        let mut numbers = Vec::with_capacity(count * width);
        for element in self.buffers.view(view)?[start..needs].chunks(stride) {
            numbers.extend(
                element[..size]
                    .chunks(component.size())
                    .map(|bytes| convert(component.read(bytes, normalized))),
            );
        }
        Ok(numbers)
    }

    /// Counts numbers that are about to be made.
    pub fn spend(&mut self, numbers: usize) -> Result<()> {
        let bytes = self.file_bytes + self.buffers.outside_bytes;
        let most =
            bytes.saturating_mul(NUMBERS_A_BYTE).saturating_add(FREE_NUMBERS).min(limits::DECODED_NUMBERS);
        let total = self.decoded.saturating_add(numbers);
        ensure!(
            total <= most,
            Limit,
            "the file would decode to {total} numbers; the limit for its {bytes} bytes is {most}"
        );
        self.decoded = total;
        Ok(())
    }
}
