//! `Asset`.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyMapping;
use throng_flat::{ClipArrays, Locals, MeshArrays, error};

use crate::arrays::{Any, In, Number};
use crate::errors::Result;

/// A skeleton, clips and meshes from arrays, for `Rig.from_asset`. It copies what it is given.
///
/// `joints` are names. A root's parent is -1 or None, and any other comes before its children. The rest pose is against
/// each joint's parent: `translations` and `scales` are (joints, 3), and `rotations` (joints, 4) as x, y, z, w.
#[pyclass(module = "throng")]
pub struct Asset(pub throng_flat::Asset);

/// An argument that may be None, and is then empty.
struct Optional<'py, T: Number>(Option<In<'py, T>>);

impl<'py, T: Number> Optional<'py, T> {
    fn new(name: &str, value: Option<&Any<'py>>, shape: &[usize]) -> Result<Self> {
        let shape: Vec<_> = shape.iter().copied().map(Some).collect();
        Ok(Self(value.map(|value| In::new(name, value, &shape)).transpose()?))
    }

    fn items(&self) -> &[T] {
        self.0.as_deref().unwrap_or_default()
    }
}

/// Translations, rotations and scales, whose shapes start alike.
fn local_arrays<'py>(given: [Option<&Any<'py>>; 3], start: &[usize]) -> Result<[Optional<'py, f32>; 3]> {
    let read = |name, value, width| Optional::new(name, value, &[start, &[width]].concat());
    Ok([read("translations", given[0], 3)?, read("rotations", given[1], 4)?, read("scales", given[2], 3)?])
}

fn locals<'a>([translations, rotations, scales]: &'a [Optional<f32>; 3]) -> Locals<'a> {
    Locals { translations: translations.items(), rotations: rotations.items(), scales: scales.items() }
}

fn named_arrays<'py>(
    arrays: Option<&Bound<'py, PyMapping>>,
    shape: &[usize],
) -> Result<Vec<(String, Optional<'py, f32>)>> {
    let items: Vec<(String, Any)> = arrays.map_or(Ok(Vec::new()), |arrays| arrays.items()?.extract())?;
    items
        .into_iter()
        .map(|(name, array)| Ok((name.clone(), Optional::new(&name, Some(&array), shape)?)))
        .collect()
}

#[pymethods]
impl Asset {
    #[new]
    #[pyo3(signature = (joints, parents, *, translations = None, rotations = None, scales = None))]
    fn new(
        joints: Vec<String>,
        parents: &Any,
        translations: Option<&Any>,
        rotations: Option<&Any>,
        scales: Option<&Any>,
    ) -> Result<Self> {
        let parents = parents.try_iter()?.map(|parent| Ok(parent?.extract::<Option<i32>>()?.unwrap_or(-1)));
        let (parents, rest) = (
            parents.collect::<PyResult<Vec<i32>>>()?,
            local_arrays([translations, rotations, scales], &[joints.len()])?,
        );
        Ok(Self(throng_flat::Asset::new(
            &joints.iter().map(String::as_str).collect::<Vec<_>>(),
            &parents,
            locals(&rest),
        )?))
    }

    /// Adds a clip with keys at `times`, in seconds from 0, between which it is linear. The arrays are (keys, joints, 3
    /// or 4), and what is not given holds the rest pose. `root_translations` is (keys, 3), for the first joint alone.
    /// `curves` has a (keys,) array for each name.
    #[pyo3(signature = (
        name, times, *, translations = None, rotations = None, scales = None, root_translations = None, curves = None
    ))]
    #[allow(clippy::too_many_arguments, reason = "most are keywords")]
    fn add_clip<'py>(
        &mut self,
        name: &str,
        times: &Any<'py>,
        translations: Option<&Any<'py>>,
        rotations: Option<&Any<'py>>,
        scales: Option<&Any<'py>>,
        root_translations: Option<&Any<'py>>,
        curves: Option<&Bound<'py, PyMapping>>,
    ) -> Result<()> {
        let times = &*In::<f32>::new("times", times, &[None])?;
        let arrays = local_arrays([translations, rotations, scales], &[times.len(), self.0.joints()])?;
        let (root, curves) = (
            Optional::new("root_translations", root_translations, &[times.len(), 3])?,
            named_arrays(curves, &[times.len()])?,
        );
        let curves: Vec<_> = curves.iter().map(|(name, values)| (name.as_str(), values.items())).collect();
        Ok(self.0.add_clip(&ClipArrays {
            name,
            times,
            locals: locals(&arrays),
            root_translations: root.items(),
            curves: &curves,
        })?)
    }

    /// Adds a mesh of (vertices, 3) positions and (n, 3) triangles, which are counter-clockwise.
    ///
    /// `weights` is (vertices, joints); or (vertices, any), with `joints` of the same shape to say whose they are. The
    /// four heaviest are kept. `normals` are by default worked out. `uvs` count from the top left of `image`, which is
    /// a file's bytes, and where its alpha is below `cutoff` the surface is cut out. `colors` and `base_color` are
    /// linear RGBA. `inverse_binds` is (joints, 3, 4), and by default that of the rest pose. `morphs` has (vertices, 3)
    /// offsets for the name of each one's curve.
    #[pyo3(signature = (
        name, positions, triangles, weights, joints = None, *, normals = None, uvs = None, colors = None,
        base_color = None, image = None, cutoff = 0.0, inverse_binds = None, morphs = None
    ))]
    #[allow(clippy::too_many_arguments, reason = "most are keywords")]
    fn add_mesh<'py>(
        &mut self,
        name: &str,
        positions: &Any<'py>,
        triangles: &Any<'py>,
        weights: &Any<'py>,
        joints: Option<&Any<'py>>,
        normals: Option<&Any<'py>>,
        uvs: Option<&Any<'py>>,
        colors: Option<&Any<'py>>,
        base_color: Option<&Any<'py>>,
        image: Option<PyBackedBytes>,
        cutoff: f32,
        inverse_binds: Option<&Any<'py>>,
        morphs: Option<&Bound<'py, PyMapping>>,
    ) -> Result<()> {
        let positions = In::<f32>::new("positions", positions, &[None, Some(3)])?;
        let (count, all_joints) = (positions.shape()[0], self.0.joints());
        let weights =
            In::<f32>::new("weights", weights, &[Some(count), joints.is_none().then_some(all_joints)])?;
        if image.as_deref().is_some_and(<[u8]>::is_empty) {
            return Err(error!(Invalid, "mesh {name:?}: `image` is empty").into());
        }
        let morphs = named_arrays(morphs, &[count, 3])?;
        Ok(self.0.add_mesh(&MeshArrays {
            name,
            positions: positions.as_chunks().0,
            triangles: In::new("triangles", triangles, &[None, Some(3)])?.as_chunks().0,
            weights: &weights,
            joints: Optional::new("joints", joints, weights.shape())?.items(),
            normals: Optional::new("normals", normals, &[count, 3])?.items().as_chunks().0,
            uvs: Optional::new("uvs", uvs, &[count, 2])?.items().as_chunks().0,
            colors: Optional::new("colors", colors, &[count, 4])?.items().as_chunks().0,
            inverse_binds: Optional::new("inverse_binds", inverse_binds, &[all_joints, 3, 4])?.items(),
            base_color: Optional::new("base_color", base_color, &[4])?.items().try_into().unwrap_or([1.0; 4]),
            image: image.as_deref().unwrap_or_default(),
            cutoff,
            morphs: &morphs
                .iter()
                .map(|(name, offsets)| (name.as_str(), offsets.items().as_chunks().0))
                .collect::<Vec<_>>(),
        })?)
    }
}
