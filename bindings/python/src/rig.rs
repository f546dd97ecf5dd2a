//! `Rig`.

use std::path::PathBuf;

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;
use throng::BakedMeshes;
use throng::def::ParameterDef;
use throng_flat::records::parameter_type;

use crate::arrays::{Any, structured};
use crate::asset::Asset;
use crate::errors::Result;
use crate::records::{self, PARAMETER_TYPES, record};

/// A skeleton with its compiled clips, masks and graph. It never changes, and it pickles.
#[pyclass(module = "throng", frozen)]
pub struct Rig(pub throng_flat::Rig);

fn built(py: Python, build: impl FnOnce() -> throng::Result<throng::Rig> + Send) -> Result<Rig> {
    Ok(Rig(py.detach(build)?.into()))
}

pub fn parameter_types<'a, 'py>(
    py: Python<'py>,
    all: impl Iterator<Item = &'a ParameterDef>,
) -> Result<Bound<'py, PyDict>> {
    let types = all.map(|def| Ok((&def.key, PARAMETER_TYPES[parameter_type(def.value)? as usize])));
    let types = types.collect::<Result<Vec<_>>>()?;
    Ok(pyo3::types::IntoPyDict::into_py_dict(types, py)?)
}

#[pymethods]
impl Rig {
    /// Loads a rig file, a baked rig or an asset. An asset's rig has all its clips, and the int parameter `clip`
    /// picks the one that loops.
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> Result<Self> {
        built(py, || throng::Rig::load(path))
    }

    /// Compiles the text of a rig file, whose paths are relative to `folder`.
    #[staticmethod]
    #[pyo3(signature = (text, folder = None))]
    fn from_text(py: Python, text: &str, folder: Option<PathBuf>) -> Result<Self> {
        built(py, || throng::Rig::from_text(text, folder.unwrap_or_default()))
    }

    /// Loads a baked rig from the bytes that `to_baked` made.
    #[staticmethod]
    fn from_baked(py: Python, data: PyBackedBytes) -> Result<Self> {
        built(py, || throng::Rig::from_baked(&data))
    }

    /// Returns the rig of the built-in character. With `body`, its clips and graph are put on the humanoid in that
    /// file, which is turned to face +Z.
    #[staticmethod]
    #[pyo3(signature = (body = None))]
    fn mannequin(py: Python, body: Option<PathBuf>) -> Result<Self> {
        built(py, || body.as_deref().map_or_else(throng::mannequin::rig, throng_flat::mannequin_on))
    }

    /// Compiles an asset that was made of arrays, by the text of a rig file whose paths are relative to `folder`. With
    /// no text, it is the rig that `load` makes of an asset's file.
    #[staticmethod]
    #[pyo3(signature = (asset, text = None, folder = None))]
    fn from_asset(py: Python, asset: &Asset, text: Option<&str>, folder: Option<PathBuf>) -> Result<Self> {
        built(py, || asset.0.rig(text, &folder.unwrap_or_default()))
    }

    /// Returns the rig as the bytes of a baked file. Without its images or its meshes, it has the same poses and
    /// bounds.
    #[pyo3(signature = (*, meshes = true, images = true))]
    fn to_baked(&self, py: Python, meshes: bool, images: bool) -> Vec<u8> {
        let carried = match (meshes, images) {
            (false, _) => BakedMeshes::WithoutMeshes,
            (true, false) => BakedMeshes::WithoutImages,
            (true, true) => BakedMeshes::WithImages,
        };
        py.detach(|| self.0.to_baked_with(carried))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Result<(Any<'py>, (Vec<u8>,))> {
        Ok((this.get_type().getattr("from_baked")?, (this.get().to_baked(this.py(), true, true),)))
    }

    fn __repr__(&self) -> String {
        format!(
            "<throng.Rig of {} joints and {} clips>",
            self.0.skeleton().joints().len(),
            self.0.clips().len()
        )
    }

    /// The joints' names, in the order of local and model poses.
    #[getter]
    fn joints(&self) -> Vec<&str> {
        self.0.skeleton().joints().iter().map(|joint| joint.name.as_str()).collect()
    }

    /// The index of each joint's parent, or None for a root.
    #[getter]
    fn parents(&self) -> Vec<Option<usize>> {
        self.0.skeleton().joints().iter().map(|joint| joint.parent).collect()
    }

    /// Returns the joint of each part of a humanoid's body, by the part's name. It raises an error if the skeleton is
    /// no humanoid.
    fn find_humanoid<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        Ok(pyo3::types::IntoPyDict::into_py_dict(self.0.find_humanoid()?.parts(), py)?)
    }

    /// The joint of each skinning matrix in a pose with repeated skins; empty if there is no skin.
    #[getter]
    fn skin_joints(&self) -> Vec<usize> {
        self.0.skins().iter().flat_map(|skin| skin.joints.clone()).collect()
    }

    /// The number of the skin that each mesh is bound to.
    #[getter]
    fn mesh_skins(&self) -> Vec<usize> {
        self.0.meshes().iter().map(|mesh| mesh.skin).collect()
    }

    /// The clips' names. A clip's number is its position here.
    #[getter]
    fn clips(&self) -> Vec<&str> {
        self.0.clips().map(|(_, clip)| clip.name()).collect()
    }

    /// The masks' names.
    #[getter]
    fn masks(&self) -> Vec<&str> {
        self.0.masks().map(|(_, name)| name).collect()
    }

    /// The names of each layer's states, by the layer's name, from the bottom layer up.
    #[getter]
    fn layers<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        let states =
            |layer| self.0.states().filter(|state| state.1 == layer).map(|state| state.2).collect::<Vec<_>>();
        Ok(pyo3::types::IntoPyDict::into_py_dict(
            self.0.layers().map(|(layer, name)| (name, states(layer))),
            py,
        )?)
    }

    /// The names of the layers, states and nodes that have one.
    #[getter]
    fn nodes(&self) -> Vec<&str> {
        self.0.nodes().map(|(_, node)| node.name()).filter(|name| !name.is_empty()).collect()
    }

    /// The curves' names, in the order of output.
    #[getter]
    fn curves(&self) -> Vec<&str> {
        self.0.curves().iter().map(|curve| curve.name.as_str()).collect()
    }

    /// The type of each of the rig's parameters, by key.
    #[getter]
    fn parameters<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        parameter_types(py, self.0.parameters())
    }

    /// The names of the inputs of the rig's modifiers, for `Input` tasks.
    #[getter]
    fn modifier_inputs(&self) -> &[String] {
        self.0.modifier_inputs()
    }

    /// The number of feet that the rig's `Feet` modifier has, or 0 if it has none.
    #[getter]
    fn feet(&self) -> usize {
        self.0.feet()
    }

    /// The terms on which each edge fires, in a few words, by the edge's name.
    #[getter]
    fn edges<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        Ok(pyo3::types::IntoPyDict::into_py_dict(self.0.edges().map(|edge| (edge.name(), edge.terms())), py)?)
    }

    /// The rig's warnings: what the importer and the compiler left out, mended or found odd.
    #[getter]
    fn warnings(&self) -> &[String] {
        self.0.warnings()
    }

    /// A hash of the compiled clips, masks and modifiers. Rigs that agree in it make the same pose of any recipe.
    #[getter]
    fn pose_hash(&self) -> u64 {
        self.0.pose_hash()
    }

    /// Returns a `Clip` with the length, markers and regions of one clip, by name or number.
    fn clip<'py>(&self, clip: &Any<'py>) -> Result<Any<'py>> {
        let info = self.0.clip(self.0.clip_id(records::clip(&self.0, clip)?)?)?;
        let markers: Vec<_> = info.markers().iter().map(|marker| (&marker.name, marker.time)).collect();
        let regions: Vec<_> =
            info.regions().iter().map(|region| (&region.name, region.start, region.end)).collect();
        record(clip.py(), "Clip", (info.name(), info.length(), info.is_additive(), markers, regions))
    }

    /// Returns copies of the meshes. `surfaces` has their textures and morph targets.
    fn meshes<'py>(&self, py: Python<'py>) -> Result<Vec<Any<'py>>> {
        let each = self.0.meshes().iter().map(|mesh| {
            let vertices = structured(py, &mesh.vertices, "VERTEX")?;
            let triangles =
                PyArray1::from_slice(py, mesh.triangles.as_flattened()).reshape([mesh.triangles.len(), 3])?;
            record(
                py,
                "Mesh",
                (&mesh.name, vertices, triangles, self.0.first_matrix(mesh.skin), mesh.base_color),
            )
        });
        each.collect()
    }
}
