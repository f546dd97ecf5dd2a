//! Draws a crowd. Skinning matrices and instance records go to the GPU as they are, and shapes are drawn instanced.

mod mirror;
mod pipelines;
mod shape;
mod textures;

use std::ops::Range;

use eframe::wgpu::{self, BufferUsages};
use throng::{Crowd, Rig, Space};

use crate::scenes::{PAVING, Stage};
use crate::show::{OUTPUTS, Show};
use mirror::{Mirror, Paging};
pub use pipelines::Target;
use pipelines::{Pipelines, filled};
use shape::Shape;
use textures::Textures;

/// So many records in a row have one level of detail.
const RECORDS_A_BATCH: usize = 64;

struct Geometry {
    vertices: wgpu::Buffer,
    parts: Vec<Part>,
}

/// Triangles of one texture.
struct Part {
    texture: wgpu::BindGroup,
    indices: wgpu::Buffer,
    corners: u32,
}

/// Records in a row that one call draws.
struct Run {
    page: usize,
    is_far: bool,
    records: Range<u32>,
}

fn words_a_look(rig: &Rig) -> usize {
    1 + rig.meshes().len().div_ceil(32)
}

/// By row: its own colour, and then a bit for each mesh that it hides.
fn looks(stage: &Stage) -> Vec<u32> {
    let (crowd, words) = (&stage.crowd, words_a_look(stage.crowd.rig()));
    let (mut looks, mut shown) = (vec![0; crowd.rows() * words], vec![true; crowd.rows()]);
    looks
        .chunks_mut(words)
        .zip(&stage.colours)
        .for_each(|(look, &colour)| look[0] = u32::from_le_bytes(colour));
    for mesh in 0..crowd.rig().meshes().len() {
        crowd.rows_showing_mesh(mesh, &mut shown).expect("the mesh and the rows are the crowd's");
        for (look, &is_shown) in looks.chunks_mut(words).zip(&shown) {
            look[1 + mesh / 32] |= u32::from(!is_shown) << (mesh % 32);
        }
    }
    looks
}

/// For one [`Show`].
pub struct Renderer {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipelines: Pipelines,
    view: wgpu::Buffer,
    /// Near, and far.
    shapes: [Geometry; 2],
    /// Those of the near shape's morph targets.
    offsets: wgpu::Buffer,
    scenery: (wgpu::Buffer, u32),
    paging: Paging,
    mirrors: [Option<Mirror>; OUTPUTS],
}

impl Renderer {
    /// A page has at most `page_bytes`, or what the device can bind.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, show: &Show, page_bytes: usize) -> Self {
        let (stage, limits) = (&show.stage, device.limits());
        let (rig, pipelines) = (stage.crowd.rig(), Pipelines::new(device));
        let (near, images) = (Shape::of(rig, stage.size), textures::decode(rig));
        let textures = Textures::new(device, queue, &images);
        let part = |(texture, triangles): &(_, Vec<[u32; 3]>)| Part {
            texture: textures.bind(device, &pipelines.texture_bindings, *texture),
            indices: filled(device, triangles, BufferUsages::INDEX),
            corners: 3 * triangles.len() as u32,
        };
        let shapes = [&near, &near.cheaper(rig, &images)].map(|shape| Geometry {
            vertices: filled(device, &shape.vertices, BufferUsages::VERTEX),
            parts: shape.parts.iter().map(part).collect(),
        });
        // In tiles, as depth is too coarse across one huge triangle for a shadow to lie just above it.
        let tiles = (-20..20).flat_map(|x| {
            (-20..20).flat_map(move |z| {
                [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)].map(|(a, b)| [x + a, z + b])
            })
        });
        let ground = tiles
            .map(|corner: [i32; 2]| corner.map(|step| step.pow(3) as f32 * 0.2 * stage.size))
            .map(|[x, z]| [x, stage.floor, z, PAVING.x, PAVING.y, PAVING.z]);
        let scenery: Vec<[f32; 6]> = ground.chain(stage.scenery.iter().copied()).collect();
        let pose_bytes = 4 * stage.crowd.rig().pose_len(Space::Skinning);
        let most =
            (limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) as usize).min(page_bytes);
        Self {
            view: filled(device, &[0.0_f32; 28], BufferUsages::UNIFORM | BufferUsages::COPY_DST),
            scenery: (filled(device, &scenery, BufferUsages::VERTEX), scenery.len() as u32),
            offsets: filled(device, &near.offsets, BufferUsages::STORAGE),
            pipelines,
            device: device.clone(),
            queue: queue.clone(),
            shapes,
            paging: Paging { pose_bytes, poses_a_page: (most / pose_bytes).max(1) },
            mirrors: Default::default(),
        }
    }

    /// Call it after every frame of the show: it uploads only what the frame wrote.
    pub fn upload(&mut self, show: &Show) {
        let buffers = &show.outputs[show.turn];
        match &mut self.mirrors[show.turn] {
            Some(mirror) if mirror.fits(buffers) => {
                mirror.update(&self.queue, &show.stage.crowd, buffers, self.paging)
            }
            stale => *stale = Some(Mirror::new(&self.device, buffers, self.paging)),
        }
    }

    fn bind(&self, page: &wgpu::Buffer, curves: &wgpu::Buffer, looks: &wgpu::Buffer) -> wgpu::BindGroup {
        let entries = [(0, &self.view), (1, page), (2, curves), (3, looks), (4, &self.offsets)]
            .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() });
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipelines.bindings,
            entries: &entries,
        })
    }

    fn runs(&self, show: &Show) -> Vec<Run> {
        let (mut runs, records) =
            (Vec::<Run>::new(), &show.outputs[show.turn].instances[..show.instance_count]);
        for (first, batch) in (0..).step_by(RECORDS_A_BATCH).zip(records.chunks(RECORDS_A_BATCH)) {
            let is_far = show.is_far(&batch[0]);
            for (index, record) in (first..).zip(batch).filter(|(_, record)| record.pose != Crowd::NO_POSE) {
                let page = record.pose as usize / self.paging.poses_a_page;
                match runs.last_mut() {
                    Some(run) if (run.page, run.is_far, run.records.end) == (page, is_far, index) => {
                        run.records.end += 1
                    }
                    _ => runs.push(Run { page, is_far, records: index..index + 1 }),
                }
            }
        }
        runs
    }

    fn draw_characters(&self, show: &Show, mirror: &Mirror, pass: &mut wgpu::RenderPass) {
        let looks = filled(&self.device, &looks(&show.stage), BufferUsages::STORAGE);
        let bindings: Vec<_> =
            mirror.pages.iter().map(|page| self.bind(page, &mirror.curves, &looks)).collect();
        // The scenery needs bindings even if no one is in view.
        pass.set_bind_group(0, &bindings[0], &[]);
        pass.set_bind_group(1, &self.shapes[1].parts[0].texture, &[]);
        pass.set_vertex_buffer(1, mirror.instances.slice(..));
        for Run { page, is_far, records } in self.runs(show) {
            let shape = &self.shapes[usize::from(is_far)];
            pass.set_bind_group(0, &bindings[page], &[]);
            pass.set_vertex_buffer(0, shape.vertices.slice(..));
            // Shadows lie on the ground, which scenery would hide.
            let casts = !is_far && show.stage.scenery.is_empty();
            for pipeline in
                [&self.pipelines.character].into_iter().chain(casts.then_some(&self.pipelines.shadow))
            {
                pass.set_pipeline(pipeline);
                for part in &shape.parts {
                    pass.set_bind_group(1, &part.texture, &[]);
                    pass.set_index_buffer(part.indices.slice(..), wgpu::IndexFormat::Uint32);
                    pass.draw_indexed(0..part.corners, 0, records.clone());
                }
            }
        }
    }

    pub fn draw(&self, show: &Show, target: &Target) {
        let Some(mirror) = &self.mirrors[show.turn] else { return };
        let (rig, matrices) = (show.stage.crowd.rig(), self.paging.pose_bytes / size_of::<throng::Matrix>());
        let counts = [self.paging.poses_a_page, matrices, rig.curves().len(), words_a_look(rig)];
        let (stage, aspect) = (&show.stage, target.size[0] as f32 / target.size[1] as f32);
        let view = [
            &stage.camera.matrix(aspect).to_cols_array()[..],
            &stage.camera.eye().to_array(),
            &[stage.size, stage.floor],
            &counts.map(|count| f32::from_bits(count as u32)),
        ]
        .concat();
        self.queue.write_buffer(&self.view, 0, bytemuck::cast_slice(&view));

        let (mut encoder, picture) = (
            self.device.create_command_encoder(&Default::default()),
            target.picture.create_view(&Default::default()),
        );
        let sky = wgpu::LoadOp::Clear(wgpu::Color { r: 0.805, g: 0.861, b: 0.924, a: 1.0 });
        let ops = wgpu::Operations { load: sky, store: wgpu::StoreOp::Discard };
        let depth_ops =
            Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Discard });
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.samples,
                depth_slice: None,
                resolve_target: Some(&picture),
                ops,
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &target.depth,
                depth_ops,
                stencil_ops: None,
            }),
            ..Default::default()
        });
        self.draw_characters(show, mirror, &mut pass);
        pass.set_pipeline(&self.pipelines.scenery);
        pass.set_vertex_buffer(0, self.scenery.0.slice(..));
        pass.draw(0..self.scenery.1, 0..1);
        pass.set_vertex_buffer(0, filled(&self.device, &stage.props, BufferUsages::VERTEX).slice(..));
        pass.draw(0..stage.props.len() as u32, 0..1);
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }
}
