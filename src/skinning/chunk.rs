//! A mesh's vertices, laid out for the skinning kernel.
//!
//! Lanes are across vertices. Those of a group of eight share one list of joints, so a matrix is broadcast and never
//! gathered. Within a chunk they are sorted by their joints, which keeps those lists about as short as one vertex's.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::asset::{Mesh, Vertex};
use crate::simd::{F32x8, LANES};

/// The vertices in a chunk. More sort better, but their output has to stay in the nearest cache.
pub(super) const VERTICES: usize = 1_024;

/// The x, y and z of eight positions, and then of their normals.
pub(super) type Shape = [F32x8; 6];

/// A matrix that some group needs: a joint's own, or how far that is from another's. As weights sum to 1, a blend is
/// its first joint's matrix plus weighted differences, which saves a product.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Term {
    pub joint: u16,
    pub less: Option<u16>,
}

/// Groups in a row that each have that many joints, of which there is at least one.
pub(super) struct Run {
    pub joints: usize,
    pub groups: Range<usize>,
    /// Group after group: an index into the chunk's terms for each joint, and the weights of each but the first.
    pub terms: Vec<u16>,
    pub weights: Vec<F32x8>,
}

/// What one morph target adds to the groups that it moves.
pub(super) struct ChunkMorph {
    pub curve: usize,
    pub offsets: Vec<(usize, Shape)>,
}

/// A run of a mesh's vertices.
#[derive(Default)]
pub(super) struct Chunk {
    pub runs: Vec<Run>,
    /// By group: each lane's vertex, counted from the chunk's first, with spare lanes repeating the last; and its
    /// shape.
    pub vertices: Vec<[u16; LANES]>,
    pub shapes: Vec<Shape>,
    pub terms: Vec<Term>,
    pub morphs: Vec<ChunkMorph>,
}

/// `curves` has the index of each morph target's curve.
pub(super) fn chunks(mesh: &Mesh, curves: &[usize]) -> Vec<Chunk> {
    let runs = mesh.vertices.chunks(VERTICES).zip((0..).step_by(VERTICES));
    let chunks = runs.map(|(vertices, first)| {
        let mut chunk = Chunk::of(vertices);
        chunk.add_morphs(mesh, curves, first);
        chunk
    });
    chunks.collect()
}

fn set_lane(shape: &mut Shape, lane: usize, position: [f32; 3], normal: [f32; 3]) {
    shape.iter_mut().zip(position.into_iter().chain(normal)).for_each(|(row, number)| row.0[lane] = number);
}

/// The vertex in each lane, and each joint's weights.
type VertexGroup = ([usize; LANES], BTreeMap<u16, F32x8>);

/// Those with the fewest joints come first.
fn groups(vertices: &[Vertex]) -> Vec<VertexGroup> {
    let influences = vertices.iter().map(|vertex| {
        let Vertex { joints, weights, .. } = vertex.tidied();
        joints.into_iter().zip(weights).filter(|(_, weight)| *weight != 0.0).collect()
    });
    let influences: Vec<BTreeMap<u16, f32>> = influences.collect();
    let mut order: Vec<usize> = (0..vertices.len()).collect();
    order.sort_by_cached_key(|&vertex| {
        let joints: Vec<u16> = influences[vertex].keys().copied().collect();
        (joints.len() > 1, joints)
    });
    let group = |eight: &[usize]| {
        let lanes: [usize; LANES] = std::array::from_fn(|lane| eight[lane.min(eight.len() - 1)]);
        let mut weights = BTreeMap::<u16, F32x8>::new();
        for (lane, &vertex) in lanes.iter().enumerate() {
            for (&joint, &weight) in &influences[vertex] {
                weights.entry(joint).or_default().0[lane] = weight;
            }
        }
        (lanes, weights)
    };
    let mut groups: Vec<VertexGroup> = order.chunks(LANES).map(group).collect();
    groups.sort_by_key(|(_, weights)| weights.len());
    groups
}

impl Chunk {
    fn of(vertices: &[Vertex]) -> Self {
        let (mut chunk, mut known, groups) = (Self::default(), BTreeMap::new(), groups(vertices));
        for alike in groups.chunk_by(|a, b| a.1.len() == b.1.len()) {
            let (joints, start) = (alike[0].1.len(), chunk.shapes.len());
            let mut run =
                Run { joints, groups: start..start + alike.len(), terms: Vec::new(), weights: Vec::new() };
            for (lanes, weights) in alike {
                let mut shape = Shape::default();
                for (lane, &vertex) in lanes.iter().enumerate() {
                    set_lane(&mut shape, lane, vertices[vertex].position, vertices[vertex].normal);
                }
                chunk.shapes.push(shape);
                chunk.vertices.push(lanes.map(|vertex| vertex as u16));
                let first = weights.keys().next().copied();
                for &joint in weights.keys() {
                    let term = Term { joint, less: first.filter(|&first| first != joint) };
                    run.terms.push(*known.entry(term).or_insert_with(|| {
                        chunk.terms.push(term);
                        chunk.terms.len() as u16 - 1
                    }));
                }
                run.weights.extend(weights.values().skip(1));
            }
            chunk.runs.push(run);
        }
        chunk
    }

    /// `first` is the index in the mesh of the chunk's first vertex.
    fn add_morphs(&mut self, mesh: &Mesh, curves: &[usize], first: usize) {
        let mut places = vec![Vec::new(); VERTICES];
        for (index, group) in self.vertices.iter().enumerate() {
            for (lane, &vertex) in group.iter().enumerate() {
                places[usize::from(vertex)].push((index, lane));
            }
        }
        for (morph, &curve) in mesh.morphs.iter().zip(curves) {
            let [start, end] = [first, first + VERTICES]
                .map(|vertex| morph.offsets.partition_point(|offset| (offset.vertex as usize) < vertex));
            let mut offsets = BTreeMap::<usize, Shape>::new();
            for offset in &morph.offsets[start..end] {
                for &(group, lane) in &places[offset.vertex as usize - first] {
                    set_lane(offsets.entry(group).or_default(), lane, offset.position, offset.normal);
                }
            }
            if !offsets.is_empty() {
                self.morphs.push(ChunkMorph { curve, offsets: offsets.into_iter().collect() });
            }
        }
    }
}
