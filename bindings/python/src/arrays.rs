//! NumPy arrays in and out. No array ever points into the engine's memory.

use bytemuck::Pod;
use numpy::{Element, PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyReadwriteArrayDyn};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use throng_flat::error;

use crate::errors::Result;

pub type Any<'py> = Bound<'py, PyAny>;

pub trait Number: Element {
    const DTYPE: &str;
}

macro_rules! numbers {
    ($($type:ty: $dtype:literal),+) => {$(
        impl Number for $type {
            const DTYPE: &str = $dtype;
        }
    )+};
}

numbers!(f32: "float32", f64: "float64", i32: "int32", u32: "uint32", u64: "uint64", bool: "bool");

fn checks(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(MODULE.get_or_try_init(py, || py.import("throng._arrays").map(Bound::unbind))?.bind(py))
}

/// A contiguous array to read.
pub struct In<'py, T: Element>(PyReadonlyArrayDyn<'py, T>);

impl<'py, T: Number> In<'py, T> {
    /// A length of `None` may be any.
    pub fn new(name: &str, value: &Any<'py>, shape: &[Option<usize>]) -> Result<Self> {
        let py = value.py();
        let array = checks(py)?.call_method1(intern!(py, "as_input"), (name, value, T::DTYPE, shape))?;
        let array = array.cast_into::<PyArrayDyn<T>>().map_err(PyErr::from)?;
        Ok(Self(array.try_readonly().map_err(|_| error!(Invalid, "{name} is being written elsewhere"))?))
    }

    pub fn shape(&self) -> &[usize] {
        numpy::PyUntypedArrayMethods::shape(&*self.0)
    }
}

impl<T: Element> std::ops::Deref for In<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0.as_slice().expect("`as_input` made it contiguous")
    }
}

/// A `characters` argument.
pub fn handles<'py>(characters: Option<&Any<'py>>) -> Result<Option<In<'py, u64>>> {
    characters.map(|characters| In::new("characters", characters, &[None])).transpose()
}

/// The caller's array, or a new one, to write.
pub struct Out<'py, T: Element>(PyReadwriteArrayDyn<'py, T>, usize);

impl<'py, T: Number> Out<'py, T> {
    pub fn new(py: Python<'py>, name: &str, out: Option<&Any<'py>>, shape: &[usize]) -> Result<Self> {
        let array = checks(py)?.call_method1(intern!(py, "as_output"), (name, out, T::DTYPE, shape))?;
        let array = array.cast_into::<PyArrayDyn<T>>().map_err(PyErr::from)?;
        let borrowed =
            array.try_readwrite().map_err(|_| error!(Invalid, "{name} overlaps an array that is in use"))?;
        Ok(Self(borrowed, shape.iter().product()))
    }

    /// The part that was asked for.
    pub fn items(&mut self) -> &mut [T] {
        &mut self.0.as_slice_mut().expect("`as_output` found it contiguous")[..self.1]
    }

    pub fn into_any(self) -> Any<'py> {
        self.0.as_any().clone()
    }
}

/// The caller's array of instance records, as the words that it is made of.
pub fn instance_words<'py>(out: &Any<'py>, count: usize) -> Result<Out<'py, u32>> {
    let py = out.py();
    let words = checks(py)?.call_method1(intern!(py, "as_instance_words"), (out, count))?;
    Out::new(py, "instances", Some(&words), &[count * size_of::<throng::Instance>() / size_of::<u32>()])
}

/// An array of `shape` that `write` fills with the GIL released.
pub fn filled<'py, T: Number, E: Send>(
    py: Python<'py>,
    out: Option<&Any<'py>>,
    shape: &[usize],
    write: impl FnOnce(&mut [T]) -> std::result::Result<(), E> + Send,
) -> Result<Any<'py>>
where
    crate::errors::Error: From<E>,
{
    let mut out = Out::new(py, "out", out, shape)?;
    let items = out.items();
    py.detach(|| write(items))?;
    Ok(out.into_any())
}

/// A copy of records, as an array of the dtype of that name in `_records.py`.
pub fn structured<'py>(py: Python<'py>, records: &[impl Pod], dtype: &str) -> Result<Any<'py>> {
    let bytes = PyArray1::<u8>::from_slice(py, bytemuck::cast_slice(records));
    Ok(bytes.call_method1("view", (py.import("throng._records")?.getattr(dtype)?,))?)
}
