//! Morphs and skins one chunk in one pose.

use bytemuck::{Pod, Zeroable};

use super::chunk::{Chunk, Run, Shape, Term, VERTICES};
use crate::base::transform::Matrix;
use crate::simd::{Eight, F32x8, GroupLanes, Kernel, LANES, Vec3, prefetch};

/// A vertex in a pose, as a [`Skinner`](crate::Skinner) writes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct SkinnedVertex {
    /// The vertex's position, in the space of the pose: the character's, or the world's.
    pub position: [f32; 3],
    /// The vertex's normal, by default of unit length. It is zero where the pose has shrunk the vertex's joints to
    /// nothing.
    pub normal: [f32; 3],
}

/// One thread's working memory.
pub(super) struct Scratch {
    morphed: Vec<Shape>,
    /// The matrix of each of a chunk's terms.
    terms: Vec<Matrix>,
}

impl Scratch {
    pub fn new<'a>(chunks: impl IntoIterator<Item = &'a Chunk>) -> Self {
        let terms = chunks.into_iter().map(|chunk| chunk.terms.len()).max().unwrap_or(0);
        Self { morphed: vec![Shape::default(); VERTICES / LANES], terms: vec![Matrix::IDENTITY; terms] }
    }
}

pub(super) struct SkinChunk<'a> {
    pub chunk: &'a Chunk,
    /// Those of the mesh's skin.
    pub matrices: &'a [Matrix],
    pub curves: &'a [f32],
    pub has_unit_normals: bool,
    pub scratch: &'a mut Scratch,
    pub out: &'a mut [SkinnedVertex],
    /// What will be written next. Vertices are written in no order, so the processor cannot foresee it.
    pub ahead: &'a [SkinnedVertex],
}

impl Kernel for SkinChunk<'_> {
    #[inline(always)]
    fn run<L: GroupLanes>(self) {
        let Self { chunk, matrices, curves, has_unit_normals, scratch, out, ahead } = self;
        work_out_terms(&chunk.terms, matrices, &mut scratch.terms);
        let shapes = morph::<L::Eight>(chunk, curves, &mut scratch.morphed);
        for run in &chunk.runs {
            let (groups, ahead) =
                (run.groups.clone(), ahead.get(LANES * run.groups.start..).unwrap_or_default());
            let work = SkinRun {
                run,
                terms: &scratch.terms,
                shapes: &shapes[groups.clone()],
                vertices: &chunk.vertices[groups],
                ahead,
            };
            if has_unit_normals { work.run::<L::Eight, true>(out) } else { work.run::<L::Eight, false>(out) }
        }
    }
}

#[inline(always)]
fn work_out_terms(terms: &[Term], matrices: &[Matrix], out: &mut [Matrix]) {
    for (matrix, &Term { joint, less }) in out.iter_mut().zip(terms) {
        let mut numbers: [f32; 12] = bytemuck::cast(matrices[usize::from(joint)]);
        if let Some(less) = less {
            numbers
                .iter_mut()
                .zip(matrices[usize::from(less)].rows.as_flattened())
                .for_each(|(own, less)| *own -= less);
        }
        *matrix = bytemuck::cast(numbers);
    }
}

/// The chunk's own shapes, unless a morph target has weight.
#[inline(always)]
fn morph<'a, E: Eight>(chunk: &'a Chunk, curves: &[f32], morphed: &'a mut [Shape]) -> &'a [Shape] {
    if chunk.morphs.iter().all(|morph| curves[morph.curve] == 0.0) {
        return &chunk.shapes;
    }
    let morphed = &mut morphed[..chunk.shapes.len()];
    morphed.copy_from_slice(&chunk.shapes);
    for morph in chunk.morphs.iter().filter(|morph| curves[morph.curve] != 0.0) {
        let weight = E::splat(curves[morph.curve]);
        for (group, offsets) in &morph.offsets {
            for (row, offset) in morphed[*group].iter_mut().zip(offsets) {
                *row = (E::load(row) + E::load(offset) * weight).store();
            }
        }
    }
    morphed
}

#[derive(Clone, Copy)]
struct SkinRun<'a> {
    run: &'a Run,
    terms: &'a [Matrix],
    /// By group.
    shapes: &'a [Shape],
    vertices: &'a [[u16; LANES]],
    ahead: &'a [SkinnedVertex],
}

impl SkinRun<'_> {
    /// With the usual counts of joints as constants, the loops over them unroll.
    #[inline(always)]
    fn run<E: Eight, const HAS_UNIT_NORMALS: bool>(self, out: &mut [SkinnedVertex]) {
        match self.run.joints {
            1 => self.skin::<E, HAS_UNIT_NORMALS>(1, out),
            2 => self.skin::<E, HAS_UNIT_NORMALS>(2, out),
            3 => self.skin::<E, HAS_UNIT_NORMALS>(3, out),
            4 => self.skin::<E, HAS_UNIT_NORMALS>(4, out),
            joints => self.skin::<E, HAS_UNIT_NORMALS>(joints, out),
        }
    }

    #[inline(always)]
    fn skin<E: Eight, const HAS_UNIT_NORMALS: bool>(self, joints: usize, out: &mut [SkinnedVertex]) {
        let (mut all_weights, mut ahead) = (&self.run.weights[..], self.ahead.as_chunks::<LANES>().0.iter());
        for ((&vertices, shape), indices) in
            self.vertices.iter().zip(self.shapes).zip(self.run.terms.chunks_exact(joints))
        {
            let weights;
            (weights, all_weights) = all_weights.split_at(joints - 1);
            ahead.next().into_iter().for_each(|eight| prefetch(eight));
            // A column of the matrix at a time: it stays in registers, and six sums are under way at once.
            let (origin, across) =
                (self.column::<E>(3, indices, weights), self.column::<E>(0, indices, weights));
            let mut position = origin + across * E::load(&shape[0]);
            let mut normal = across * E::load(&shape[3]);
            for axis in 1..3 {
                let column = self.column::<E>(axis, indices, weights);
                position = position + column * E::load(&shape[axis]);
                normal = normal + column * E::load(&shape[3 + axis]);
            }
            if HAS_UNIT_NORMALS {
                normal = normal * (E::splat(1.0) / (normal.dot(normal) + E::splat(f32::MIN_POSITIVE)).sqrt());
            }
            write(vertices, position, normal, out);
        }
    }

    /// One column of a group's blended matrices.
    #[inline(always)]
    fn column<E: Eight>(self, column: usize, indices: &[u16], weights: &[F32x8]) -> Vec3<E> {
        let mut sum = self.splat(indices[0], column);
        for (&index, weight) in indices[1..].iter().zip(weights) {
            sum = sum + self.splat::<E>(index, column) * E::load(weight);
        }
        sum
    }

    #[inline(always)]
    fn splat<E: Eight>(self, term: u16, column: usize) -> Vec3<E> {
        let [x, y, z] = &self.terms[usize::from(term)].rows;
        Vec3::splat(&[x[column], y[column], z[column]])
    }
}

#[inline(always)]
fn write<E: Eight>(vertices: [u16; LANES], position: Vec3<E>, normal: Vec3<E>, out: &mut [SkinnedVertex]) {
    let ([x, y, z], [normal_x, normal_y, normal_z]) = (position.0, normal.0);
    // Each of these four holds the numbers of two lanes, four apart.
    let starts: [[[f32; 4]; 2]; 4] = bytemuck::cast(E::transpose_within_quads([x, y, z, normal_x]));
    let ends: [[[[f32; 2]; 2]; 2]; 2] = bytemuck::cast(normal_y.interleave(normal_z));
    for (lane, vertex) in vertices.into_iter().enumerate() {
        let numbers: &mut [f32; 6] = bytemuck::cast_mut(&mut out[usize::from(vertex)]);
        numbers[..4].copy_from_slice(&starts[lane % 4][lane / 4]);
        numbers[4..].copy_from_slice(&ends[lane % 4 / 2][lane / 4][lane % 2]);
    }
}
