//! Draws a crowd. Skinning matrices and instance records go to the GPU as they are, and shapes are drawn instanced.

mod mirror;
mod pipelines;
mod shape;

use std::ops::Range;

use eframe::wgpu::{self, BufferUsages};
use throng::{Crowd, Space};

use crate::scenes::PAVING;
use crate::show::{OUTPUTS, Show};
use mirror::{Mirror, Paging};
pub use pipelines::Target;
use pipelines::{Pipelines, filled};
use shape::Shape;

/// So many records in a row have one level of detail.
const RECORDS_A_BATCH: usize = 64;

struct Geometry {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    corners: u32,
}

/// Records in a row that one call draws.
struct Run {
    page: usize,
    is_far: bool,
    records: Range<u32>,
}

/// For one [`Show`].
pub struct Renderer {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipelines: Pipelines,
    view: wgpu::Buffer,
    /// Near, and far.
    shapes: [Geometry; 2],
    scenery: (wgpu::Buffer, u32),
    paging: Paging,
    mirrors: [Option<Mirror>; OUTPUTS],
}

impl Renderer {
    /// A page has at most `page_bytes`, or what the device can bind.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, show: &Show, page_bytes: usize) -> Self {
        let (stage, limits) = (&show.stage, device.limits());
        let near = Shape::of(stage.crowd.rig(), stage.size);
        let shapes = [&near, &near.cheaper()].map(|shape| Geometry {
            vertices: filled(device, &shape.vertices, BufferUsages::VERTEX),
            indices: filled(device, &shape.triangles, BufferUsages::INDEX),
            corners: 3 * shape.triangles.len() as u32,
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
            view: filled(device, &[0.0_f32; 24], BufferUsages::UNIFORM | BufferUsages::COPY_DST),
            scenery: (filled(device, &scenery, BufferUsages::VERTEX), scenery.len() as u32),
            pipelines: Pipelines::new(device),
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

    fn bind(&self, page: &wgpu::Buffer, colours: &wgpu::Buffer) -> wgpu::BindGroup {
        let entries = [(0, &self.view), (1, page), (2, colours)]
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
        let colours = filled(&self.device, &show.stage.colours, BufferUsages::STORAGE);
        let bindings: Vec<_> = mirror.pages.iter().map(|page| self.bind(page, &colours)).collect();
        // The scenery needs a binding even if no one is in view.
        pass.set_bind_group(0, &bindings[0], &[]);
        pass.set_vertex_buffer(1, mirror.instances.slice(..));
        for Run { page, is_far, records } in self.runs(show) {
            let shape = &self.shapes[usize::from(is_far)];
            pass.set_bind_group(0, &bindings[page], &[]);
            pass.set_vertex_buffer(0, shape.vertices.slice(..));
            pass.set_index_buffer(shape.indices.slice(..), wgpu::IndexFormat::Uint32);
            // Shadows lie on the ground, which scenery would hide.
            let casts = !is_far && show.stage.scenery.is_empty();
            for pipeline in
                [&self.pipelines.character].into_iter().chain(casts.then_some(&self.pipelines.shadow))
            {
                pass.set_pipeline(pipeline);
                pass.draw_indexed(0..shape.corners, 0, records.clone());
            }
        }
    }

    pub fn draw(&self, show: &Show, target: &Target) {
        let Some(mirror) = &self.mirrors[show.turn] else { return };
        let paging = [self.paging.poses_a_page, self.paging.pose_bytes / size_of::<throng::Matrix>()];
        let (stage, aspect) = (&show.stage, target.size[0] as f32 / target.size[1] as f32);
        let view = [
            &stage.camera.matrix(aspect).to_cols_array()[..],
            &stage.camera.eye().to_array(),
            &[stage.size, stage.floor],
            &paging.map(|count| f32::from_bits(count as u32)),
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
