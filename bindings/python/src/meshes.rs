//! Meshes' surfaces and images, who shows them, and `Skinner`.

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use throng::{Alpha, Image, Space, Wrap};
use throng_flat::{error, numbered};

use crate::arrays::{Any, In, filled, structured};
use crate::crowd::Crowd;
use crate::errors::Result;
use crate::records::record;
use crate::rig::Rig;
use crate::threads::Threads;

pub fn image_record<'py>(py: Python<'py>, image: &Image) -> Result<Any<'py>> {
    let [width, height] = image.size();
    record(py, "Image", (image.name(), image.media_type(), width, height, image.bytes()))
}

/// None if there are no rows.
fn rows<'py, const WIDTH: usize>(py: Python<'py>, rows: &[[f32; WIDTH]]) -> Result<Option<Any<'py>>> {
    let array = PyArray1::from_slice(py, rows.as_flattened()).reshape([rows.len(), WIDTH])?;
    Ok((!rows.is_empty()).then(|| array.into_any()))
}

#[pymethods]
impl Rig {
    /// Returns a `Surface` for each mesh, in the order of `meshes`: how it looks and changes shape.
    fn surfaces<'py>(&self, py: Python<'py>) -> Result<Vec<Any<'py>>> {
        let each = self.0.meshes().iter().enumerate().map(|(index, mesh)| {
            let wrap = |wrap| match wrap {
                Wrap::Repeat => "repeat",
                Wrap::Clamp => "clamp",
                Wrap::Mirror => "mirror",
            };
            let texture = mesh.texture.map(|texture| {
                record(
                    py,
                    "Texture",
                    (texture.image, <(_, _)>::from(texture.wrap.map(wrap)), texture.is_nearest),
                )
            });
            let (alpha, cutoff) = match mesh.alpha {
                Alpha::Cutout(cutoff) => ("cutout", cutoff),
                Alpha::Blend => ("blend", 0.0),
                _ => ("opaque", 0.0),
            };
            let morphs = mesh.morphs.iter().zip(self.0.morph_curves(index));
            let morphs = morphs.map(|(morph, curve)| {
                record(py, "Morph", (curve, structured(py, &morph.offsets, "MORPH_OFFSET")?))
            });
            let (uvs, colors, morphs) =
                (rows(py, &mesh.uvs)?, rows(py, &mesh.colors)?, morphs.collect::<Result<Vec<_>>>()?);
            record(
                py,
                "Surface",
                (uvs, colors, texture.transpose()?, alpha, cutoff, mesh.is_double_sided, morphs),
            )
        });
        each.collect()
    }

    /// Returns copies of the textures' images, still encoded.
    fn images<'py>(&self, py: Python<'py>) -> Result<Vec<Any<'py>>> {
        self.0.images().iter().map(|image| image_record(py, image)).collect()
    }

    /// The inverse bind matrix that goes with each of `skin_joints`: (n, 3, 4).
    #[getter]
    fn inverse_binds<'py>(&self, py: Python<'py>) -> Result<Any<'py>> {
        let floats: Vec<f32> = self
            .0
            .skins()
            .iter()
            .flat_map(|skin| bytemuck::cast_slice(&skin.inverse_binds))
            .copied()
            .collect();
        Ok(PyArray1::from_slice(py, &floats).reshape([floats.len() / 12, 3, 4])?.into_any())
    }
}

#[pymethods]
impl Crowd {
    /// Returns which meshes each character shows, by the rig's choices: (rows, meshes) of bool.
    fn shown_meshes<'py>(&self, py: Python<'py>) -> Result<Any<'py>> {
        let crowd = &self.flat.inner;
        shown_meshes(py, [crowd.rows(), crowd.rig().meshes().len()], |mesh, column| {
            crowd.rows_showing_mesh(mesh, column)
        })
    }
}

/// An array of bools by row and mesh, from a way to fill one mesh's.
pub fn shown_meshes(
    py: Python<'_>,
    [rows, meshes]: [usize; 2],
    fill: impl Fn(usize, &mut [bool]) -> throng::Result<()>,
) -> Result<Any<'_>> {
    let mut shown = vec![false; meshes * rows];
    shown.chunks_mut(rows.max(1)).enumerate().try_for_each(|(mesh, column)| fill(mesh, column))?;
    Ok(PyArray1::from_vec(py, shown).reshape([meshes, rows])?.getattr("T")?)
}

/// A skinner, which morphs and skins a rig's meshes on the CPU. `threads` is by default one for each core. Without
/// `unit_normals`, normals are left at whatever length they come to, which is faster.
#[pyclass(module = "throng")]
pub struct Skinner {
    inner: throng::Skinner,
    rig: throng_flat::Rig,
    threads: Threads,
}

#[pymethods]
impl Skinner {
    #[new]
    #[pyo3(signature = (rig, *, threads = None, unit_normals = true))]
    fn new(py: Python, rig: &Rig, threads: Option<usize>, unit_normals: bool) -> Result<Self> {
        let (threads, rig) = (Threads::new(threads)?, rig.0.clone());
        let mut inner = py.detach(|| throng::Skinner::new(&rig));
        inner.set_unit_normals(unit_normals);
        Ok(Self { inner, rig, threads })
    }

    /// Returns the vertices of one of `Rig.meshes`, by number, in each pose: (poses, vertices, 2, 3), a position and
    /// then a normal. `poses` are skinning matrices, in the world or not. `curves` is (poses, curves); without it, each
    /// curve has its default.
    #[pyo3(signature = (mesh, poses, curves = None, *, out = None))]
    fn skin<'py>(
        &mut self,
        mesh: i64,
        poses: &Any<'py>,
        curves: Option<&Any<'py>>,
        out: Option<&Any<'py>>,
    ) -> Result<Any<'py>> {
        let mesh = u32::try_from(mesh).map_err(|_| error!(Invalid, "there is no mesh {mesh}"))?;
        let (py, vertices) = (poses.py(), numbered(self.rig.meshes(), mesh, "mesh")?.vertices.len());
        let matrices = self.rig.pose_len(Space::Skinning) / 12;
        let poses = In::<f32>::new("poses", poses, &[None, Some(matrices), Some(3), Some(4)])?;
        let count = poses.shape()[0];
        let curves = curves
            .map(|curves| In::<f32>::new("curves", curves, &[Some(count), Some(self.rig.curves().len())]))
            .transpose()?;
        let (poses, curves, skinner) = (&*poses, curves.as_deref().unwrap_or_default(), &mut self.inner);
        skinner.set_execution(self.threads.execution()?);
        filled(py, out, &[count, vertices, 2, 3], |out: &mut [f32]| {
            skinner.skin(mesh as usize, poses, curves, bytemuck::cast_slice_mut(out))
        })
    }
}
