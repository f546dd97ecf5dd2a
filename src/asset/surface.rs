//! How a mesh looks beyond its one colour, and how it changes shape.

/// The base-colour texture of a [`Mesh`](crate::Mesh).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Texture {
    /// An index into the asset's or the rig's images.
    pub image: usize,
    /// What lies outside 0 to 1, along u and along v.
    pub wrap: [Wrap; 2],
    /// Enlarged pixels stay square, as in pixel art.
    pub is_nearest: bool,
}

impl Texture {
    /// glTF's number for the filter that keeps pixels square.
    #[cfg(any(feature = "export", feature = "gltf"))]
    pub(crate) const GLTF_NEAREST: u32 = 9_728;

    /// One that repeats, and is smooth.
    pub fn new(image: usize) -> Self {
        Self { image, wrap: [Wrap::Repeat; 2], is_nearest: false }
    }
}

/// What a [`Texture`] shows outside 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// It starts again.
    Repeat,
    /// Its edge goes on.
    Clamp,
    /// It goes back and forth.
    Mirror,
}

impl Wrap {
    #[cfg(any(feature = "baked", feature = "gltf"))]
    pub(crate) const ALL: [Self; 3] = [Self::Repeat, Self::Clamp, Self::Mirror];

    #[cfg(any(feature = "export", feature = "gltf"))]
    pub(crate) fn gltf_code(self) -> u32 {
        match self {
            Self::Repeat => 10_497,
            Self::Clamp => 33_071,
            Self::Mirror => 33_648,
        }
    }
}

/// What a [`Mesh`](crate::Mesh)'s alpha does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Alpha {
    /// Nothing.
    #[default]
    Opaque,
    /// Where it is below this, the surface is not there.
    Cutout(f32),
    /// It is the share of the surface over what lies behind.
    Blend,
}

/// A morph target: a change of shape in the bind pose, by as much as a curve says.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Morph {
    /// The name of the [`Curve`](crate::Curve) that weighs it. A rig gains that curve if it lacks it.
    pub curve: String,
    /// Only the vertices that it moves, in rising order.
    pub offsets: Vec<MorphOffset>,
}

/// What a [`Morph`] adds to one vertex, at a weight of 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct MorphOffset {
    /// An index into the mesh's vertices.
    pub vertex: u32,
    /// Added to its position.
    pub position: [f32; 3],
    /// Added to its normal.
    pub normal: [f32; 3],
}

impl Morph {
    /// Takes an offset of position for each vertex in turn, and one of normal for each or for none.
    pub fn new(curve: impl Into<String>, positions: &[[f32; 3]], normals: &[[f32; 3]]) -> Self {
        let offsets = positions.iter().enumerate().map(|(vertex, &position)| MorphOffset {
            vertex: vertex as u32,
            position,
            normal: normals.get(vertex).copied().unwrap_or_default(),
        });
        let moves = |offset: &MorphOffset| [offset.position, offset.normal] != [[0.0; 3]; 2];
        Self { curve: curve.into(), offsets: offsets.filter(moves).collect() }
    }
}
