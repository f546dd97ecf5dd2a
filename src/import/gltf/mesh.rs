//! Primitives to meshes.

use super::accessor::AccessorReader;
use super::document::{Document, Primitive};
use super::item;

use crate::asset::{Mesh, Vertex};
use crate::base::error::{At, Result, ensure, error};

const TRIANGLES: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;
/// What an empty primitive costs of the decoding budget, so that a file cannot multiply them freely.
pub(super) const PRIMITIVE_COST: usize = 256;

pub(super) fn read(
    document: &Document,
    primitive: &Primitive,
    skin_joints: Option<usize>,
    reader: &mut AccessorReader,
) -> Result<Mesh> {
    reader.spend(PRIMITIVE_COST)?;
    let mode = primitive.mode.unwrap_or(TRIANGLES);
    ensure!(matches!(mode, TRIANGLES | STRIP | FAN), Unsupported, "it is made of points or lines");
    let attribute = |name: &str| primitive.attributes.get(name).copied();
    let positions = attribute("POSITION").ok_or_else(|| error!(Unsupported, "it has no positions"))?;
    let has_plain_copy =
        item(&document.accessors, positions, "accessor").at("POSITION")?.buffer_view.is_some();
    let is_draco = primitive.extensions.get("KHR_draco_mesh_compression").is_some() && !has_plain_copy;
    let convert = "`gltf-transform copy in.glb out.glb` writes the file without it";
    ensure!(!is_draco, Unsupported, "it is compressed with Draco; {convert}");

    let positions = finite(reader.floats(positions, &[3])).at("POSITION")?;
    let count = positions.len() / 3;
    reader.spend(count * size_of::<Vertex>() / 4)?;
    let vertices = positions.as_chunks().0.iter().map(|&position| Vertex { position, ..Vertex::default() });
    primitive.material.map(|index| item(&document.materials, index, "material")).transpose()?;
    let mut mesh = Mesh { vertices: vertices.collect(), ..Mesh::default() };

    let indices = match primitive.indices {
        Some(accessor) => reader.integers(accessor, 1).at("indices")?,
        None => (0..count as u32).collect(),
    };
    if let Some(index) = indices.iter().find(|&&index| index as usize >= count) {
        return Err(error!(Invalid, "index {index} is not among the {count} vertices").at("indices"));
    }
    mesh.triangles = match mode {
        STRIP => indices.windows(3).enumerate().map(|(i, v)| [v[0], v[1 + i % 2], v[2 - i % 2]]).collect(),
        FAN => indices.windows(2).skip(1).map(|pair| [pair[0], pair[1], indices[0]]).collect(),
        _ => indices.as_chunks().0.to_vec(),
    };

    match attribute("NORMAL") {
        Some(accessor) => {
            let normals =
                reader.floats(accessor, &[3]).and_then(|normals| one_each(normals, 3, count)).at("NORMAL")?;
            for (vertex, &normal) in mesh.vertices.iter_mut().zip(normals.as_chunks().0) {
                vertex.normal = glam::Vec3::from_array(normal).normalize_or(glam::Vec3::Y).to_array();
            }
        }
        None => mesh.compute_normals(),
    }
    if let Some(joints) = skin_joints {
        read_influences(primitive, joints, reader, &mut mesh.vertices)?;
    }
    Ok(mesh)
}

fn read_influences(
    primitive: &Primitive,
    skin_joints: usize,
    reader: &mut AccessorReader,
    vertices: &mut [Vertex],
) -> Result<()> {
    let mut sets = Vec::new();
    for set in 0.. {
        let names = [format!("JOINTS_{set}"), format!("WEIGHTS_{set}")];
        let Some(&joints) = primitive.attributes.get(&names[0]) else { break };
        let weights = *primitive
            .attributes
            .get(&names[1])
            .ok_or_else(|| error!(Invalid, "there is no {}", names[1]))?;
        let joints =
            reader.integers(joints, 4).and_then(|joints| one_each(joints, 4, vertices.len())).at(&names[0])?;
        let weights = finite(reader.floats(weights, &[4]))
            .and_then(|all| one_each(all, 4, vertices.len()))
            .at(&names[1])?;
        sets.push((joints, weights));
    }
    let mut influences = Vec::new();
    for (index, vertex) in vertices.iter_mut().enumerate() {
        influences.clear();
        for (&joint, &weight) in sets
            .iter()
            .flat_map(|(joints, weights)| joints[4 * index..][..4].iter().zip(&weights[4 * index..]))
        {
            let is_known = (joint as usize) < skin_joints;
            ensure!(
                is_known || weight == 0.0,
                Invalid,
                "vertex {index} follows joint {joint}, but its skin has {skin_joints}"
            );
            influences.extend(is_known.then_some((joint as u16, weight)));
        }
        vertex.set_influences(&mut influences);
    }
    Ok(())
}

pub(super) fn one_each<T>(numbers: Vec<T>, width: usize, vertices: usize) -> Result<Vec<T>> {
    ensure!(
        numbers.len() == width * vertices,
        Invalid,
        "{} elements for {vertices} vertices",
        numbers.len() / width
    );
    Ok(numbers)
}

pub(super) fn finite(numbers: Result<Vec<f32>>) -> Result<Vec<f32>> {
    let numbers = numbers?;
    match numbers.iter().position(|number| !number.is_finite()) {
        Some(index) => Err(error!(Invalid, "number {index} is {}", numbers[index])),
        None => Ok(numbers),
    }
}
