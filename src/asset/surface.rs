//! How a mesh looks beyond its one colour, and how it changes shape.

/// The base-colour texture of a [`Mesh`](crate::Mesh).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Texture {
    /// The index of the texture's image among the asset's or the rig's images.
    pub image: usize,
    /// What the texture shows outside 0 to 1, along u and along v.
    pub wrap: [Wrap; 2],
    /// Whether enlarged pixels stay square, as in pixel art.
    pub is_nearest: bool,
}

impl Texture {
    /// glTF's number for the filter that keeps pixels square.
    #[cfg(any(feature = "export", feature = "gltf"))]
    pub(crate) const GLTF_NEAREST: u32 = 9_728;

    /// Creates a texture of the image of that index, which repeats and is filtered smoothly.
    pub fn new(image: usize) -> Self {
        Self { image, wrap: [Wrap::Repeat; 2], is_nearest: false }
    }
}

/// What a [`Texture`] shows at coordinates outside 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The image repeats.
    Repeat,
    /// The pixels at the image's edge extend outwards.
    Clamp,
    /// The image repeats, and every other copy is mirrored.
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

/// How the alpha of a [`Mesh`](crate::Mesh)'s colour is used.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Alpha {
    /// Alpha is ignored, and the surface is opaque. This is the default.
    #[default]
    Opaque,
    /// The surface is cut away wherever its alpha is below this cutoff.
    Cutout(f32),
    /// The surface is blended over what lies behind it, with alpha as its share.
    Blend,
}

/// A morph target: a change of shape in the bind pose, by as much as a curve says.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Morph {
    /// The name of the [`Curve`](crate::Curve) that gives the morph's weight. A rig gains that curve if it lacks it.
    pub curve: String,
    /// The offsets of only those vertices that the morph moves, in rising order of vertex.
    pub offsets: Vec<MorphOffset>,
}

/// What a [`Morph`] adds to one vertex, at a weight of 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct MorphOffset {
    /// The index of the vertex among its mesh's vertices.
    pub vertex: u32,
    /// The offset that is added to the vertex's position, in the asset's units.
    pub position: [f32; 3],
    /// The offset that is added to the vertex's normal.
    pub normal: [f32; 3],
}

impl Morph {
    /// Creates a morph target from its curve's name and an offset of position for each vertex in turn. `normals` has an
    /// offset for each vertex too, or is empty. Vertices whose offsets are all zero are left out.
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
