//! Draws a crowd. The skinning matrices go to storage buffers as they are, and each shape is drawn instanced.

mod pipelines;
mod shape;

use std::ops::Range;

use eframe::wgpu::{self, BufferUsages};
use throng::{Crowd, Motion, Space};

use crate::show::{FAR, Show};
pub use pipelines::Target;
use pipelines::{Pipelines, filled};
use shape::Shape;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Instance {
    world: Motion,
    first_matrix: u32,
    colour: [u8; 4],
}

struct Geometry {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    corners: u32,
}

/// As many poses as one binding can hold, and the near and far characters that use them.
struct Page {
    matrices: wgpu::Buffer,
    bindings: wgpu::BindGroup,
    instances: [Vec<Instance>; 2],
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
    pose_bytes: usize,
    poses_a_page: usize,
    pages: Vec<Page>,
    /// The bytes that the pages mirror.
    mirrored: usize,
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
            .map(|[x, z]| [x, stage.floor, z, 1.0]);
        let scenery: Vec<[f32; 4]> = ground.chain(stage.scenery.iter().copied()).collect();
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
            pose_bytes,
            poses_a_page: (most / pose_bytes).max(1),
            pages: Vec::new(),
            mirrored: 0,
        }
    }

    fn page(&self, poses: &[u8]) -> Page {
        let matrices = filled(&self.device, poses, BufferUsages::STORAGE | BufferUsages::COPY_DST);
        let entries = [(0, &self.view), (1, &matrices)]
            .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() });
        let bindings = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipelines.bindings,
            entries: &entries,
        });
        Page { matrices, bindings, instances: Default::default() }
    }

    /// Call it after every frame of the show: it uploads only the poses that the frame wrote.
    pub fn upload(&mut self, show: &Show) {
        let bytes: &[u8] = bytemuck::cast_slice(&show.poses);
        if self.pages.is_empty() || self.mirrored != bytes.len() {
            let pages =
                bytes.chunks(self.poses_a_page * self.pose_bytes).chain(bytes.is_empty().then_some(bytes));
            (self.pages, self.mirrored) = (pages.map(|poses| self.page(poses)).collect(), bytes.len());
            return;
        }
        for &Range { mut start, end } in show.stage.crowd.written_poses() {
            while start < end {
                let (page, within) = (start / self.poses_a_page, start % self.poses_a_page);
                let count = (end - start).min(self.poses_a_page - within);
                let poses = &bytes[start * self.pose_bytes..][..count * self.pose_bytes];
                self.queue.write_buffer(&self.pages[page].matrices, (within * self.pose_bytes) as u64, poses);
                start += count;
            }
        }
    }

    fn sort_instances(&mut self, show: &Show) {
        self.pages.iter_mut().flat_map(|page| &mut page.instances).for_each(Vec::clear);
        for (row, &pose) in show.pose_indices.iter().enumerate().filter(|(_, pose)| **pose != Crowd::NO_POSE)
        {
            let (page, within) = (pose as usize / self.poses_a_page, pose as usize % self.poses_a_page);
            let (world, colour, first_matrix) =
                (show.stage.worlds[row], show.stage.colours[row], (within * self.pose_bytes / 48) as u32);
            self.pages[page].instances[usize::from(show.distances[row] > FAR)].push(Instance {
                world,
                first_matrix,
                colour,
            });
        }
    }

    pub fn draw(&mut self, show: &Show, target: &Target) {
        self.sort_instances(show);
        let (stage, aspect) = (&show.stage, target.size[0] as f32 / target.size[1] as f32);
        let view = [
            &stage.camera.matrix(aspect).to_cols_array()[..],
            &stage.camera.eye().to_array(),
            &[stage.size, stage.floor],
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
        for page in &self.pages {
            pass.set_bind_group(0, &page.bindings, &[]);
            for (distance, (shape, instances)) in
                self.shapes.iter().zip(&page.instances).enumerate().filter(|(_, pair)| !pair.1.is_empty())
            {
                pass.set_vertex_buffer(0, shape.vertices.slice(..));
                pass.set_vertex_buffer(1, filled(&self.device, instances, BufferUsages::VERTEX).slice(..));
                pass.set_index_buffer(shape.indices.slice(..), wgpu::IndexFormat::Uint32);
                // Shadows lie on the ground, which scenery would hide.
                let casts = distance == 0 && stage.scenery.is_empty();
                for pipeline in
                    [&self.pipelines.character].into_iter().chain(casts.then_some(&self.pipelines.shadow))
                {
                    pass.set_pipeline(pipeline);
                    pass.draw_indexed(0..shape.corners, 0, 0..instances.len() as u32);
                }
            }
        }
        pass.set_pipeline(&self.pipelines.scenery);
        pass.set_vertex_buffer(0, self.scenery.0.slice(..));
        pass.draw(0..self.scenery.1, 0..1);
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }
}
