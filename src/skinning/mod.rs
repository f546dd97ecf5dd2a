//! Vertices from poses, on the CPU.

mod chunk;
mod kernel;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub use kernel::SkinnedVertex;

use crate::asset::Skin;
use crate::base::divisible::Divisible;
use crate::base::error::{Result, ensure};
use crate::base::profile::zone;
use crate::pose::Space;
use crate::rig::Rig;
use crate::schedule::workers::{Execution, Workers};
use chunk::{Chunk, VERTICES};
use kernel::{Scratch, SkinChunk};

/// The chunks in a job: some tens of microseconds.
const GRAIN: usize = 16;

/// A CPU skinner, which morphs and skins a rig's meshes for many poses at once. A clone shares its tables, for use on
/// another thread.
///
/// ```
/// use throng::{Crowd, SkinnedVertex, Skinner, Space};
///
/// let rig = throng::mannequin::rig()?;
/// let (mut crowd, mut skinner) = (Crowd::new(&rig), Skinner::new(&rig));
/// crowd.spawn_many(100)?;
/// let mut poses = rig.pose_buffer(Space::Skinning, 100)?;
/// crowd.update(0.1, &mut poses)?;
/// let mut vertices = vec![SkinnedVertex::default(); 100 * rig.meshes()[0].vertices.len()];
/// skinner.skin(0, &poses, poses.all_curves(), &mut vertices)?;
/// assert!(vertices.iter().any(|vertex| vertex.position[1] > 1.7));
/// # Ok::<(), throng::Error>(())
/// ```
pub struct Skinner {
    rig: Rig,
    /// By mesh.
    chunks: Arc<[Vec<Chunk>]>,
    default_curves: Vec<f32>,
    has_unit_normals: bool,
    workers: Workers<Scratch>,
}

impl Skinner {
    /// Creates a skinner for a rig's meshes, of which it keeps a sorted copy.
    pub fn new(rig: &Rig) -> Self {
        let meshes = rig.meshes().iter().zip(&rig.0.morph_curves);
        Self {
            rig: rig.clone(),
            chunks: meshes.map(|(mesh, curves)| chunk::chunks(mesh, curves)).collect(),
            default_curves: rig.curves().iter().map(|curve| curve.default).collect(),
            has_unit_normals: true,
            workers: Workers::new(),
        }
    }

    /// Chooses the threads and SIMD instructions that the skinner works with.
    pub fn set_execution(&mut self, execution: Execution) {
        self.workers.execution = execution;
    }

    /// Sets whether normals are made of unit length; by default they are. Without that, skinning takes about a fifth
    /// less time, and suits a shader that normalises them anyway.
    pub fn set_unit_normals(&mut self, has_unit_normals: bool) {
        self.has_unit_normals = has_unit_normals;
    }

    /// Writes the vertices of one of [`Rig::meshes`], in their own order, for each pose in turn.
    ///
    /// `poses` are 3x4 matrices in [`Space::Skinning`] or [`Space::WorldSkinning`]. `curves` has each pose's curves,
    /// which weigh the morph targets; if it is empty, they have their defaults. A normal is turned by its vertex's
    /// blended matrix, as on a GPU.
    ///
    /// # Errors
    /// Fails if there is no such mesh, the slices are not of whole poses and their curves, or `out` is too short.
    pub fn skin(
        &mut self,
        mesh: usize,
        poses: &[f32],
        curves: &[f32],
        out: &mut [SkinnedVertex],
    ) -> Result<()> {
        zone!("skin");
        self.rig.0.check_mesh(mesh)?;
        let (chunks, mesh) = (&self.chunks[mesh], &self.rig.meshes()[mesh]);
        let (stride, floats) = (self.rig.pose_len(Space::Skinning), poses.len());
        ensure!(
            floats.is_multiple_of(stride),
            BufferSize,
            "{floats} floats do not divide into skinning poses of {stride}"
        );
        let (count, curves_each, has) = (floats / stride, self.default_curves.len(), curves.len());
        ensure!(
            has == 0 || has == count * curves_each,
            BufferSize,
            "{count} poses have {curves_each} curves each, not {has} in all"
        );
        let (has, needs) = (out.len(), count.saturating_mul(mesh.vertices.len()));
        ensure!(has >= needs, BufferSize, "{count} poses need {needs} vertices, but the buffer has {has}");

        let first_float = 12 * Skin::first_matrix(self.rig.skins(), mesh.skin);
        let (execution, default_curves) = (self.workers.execution.clone(), &self.default_curves);
        let work =
            Work { jobs: 0..count * chunks.len(), vertices: mesh.vertices.len(), out: &mut out[..needs] };
        let new_scratch = || Scratch::new(self.chunks.iter().flatten());
        let has_unit_normals = self.has_unit_normals;
        self.workers.run(&execution, work.batches().div_ceil(GRAIN), new_scratch, |team| {
            team.spread(work, GRAIN, &|mut rest, scratch| {
                while let Some(job) = rest.jobs.clone().next() {
                    let out;
                    (Work { out, .. }, rest) = rest.divide(1);
                    let (pose, chunk, ahead) = (job / chunks.len(), &chunks[job % chunks.len()], &*rest.out);
                    let matrices = bytemuck::cast_slice(&poses[pose * stride..][first_float..stride]);
                    let curves =
                        if curves.is_empty() { default_curves } else { &curves[pose * curves_each..] };
                    execution.simd.run(SkinChunk {
                        chunk,
                        matrices,
                        curves,
                        has_unit_normals,
                        scratch,
                        out,
                        ahead,
                    });
                }
            });
        });
        Ok(())
    }
}

impl Clone for Skinner {
    fn clone(&self) -> Self {
        let mut workers = Workers::new();
        workers.execution = self.workers.execution.clone();
        Self {
            rig: self.rig.clone(),
            chunks: self.chunks.clone(),
            default_curves: self.default_curves.clone(),
            has_unit_normals: self.has_unit_normals,
            workers,
        }
    }
}

impl fmt::Debug for Skinner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Skinner").field("rig", &self.rig).finish_non_exhaustive()
    }
}

/// Each chunk of each pose is a job, and they are numbered in the order of their output.
struct Work<'a> {
    jobs: Range<usize>,
    /// In the mesh.
    vertices: usize,
    out: &'a mut [SkinnedVertex],
}

impl Divisible for Work<'_> {
    fn batches(&self) -> usize {
        self.jobs.len()
    }

    fn divide(self, batches: usize) -> (Self, Self) {
        let Self { jobs, vertices, out } = self;
        let chunks = vertices.div_ceil(VERTICES);
        let start = |job: usize| job / chunks * vertices + job % chunks * VERTICES;
        let (out, rest) = out.split_at_mut(start(jobs.start + batches) - start(jobs.start));
        let (jobs, later) = jobs.divide(batches);
        (Self { jobs, vertices, out }, Self { jobs: later, vertices, out: rest })
    }
}
