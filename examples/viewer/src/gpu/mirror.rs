//! A copy on the GPU of one of a show's outputs. Only what a frame wrote is uploaded.

use std::ops::Range;

use eframe::wgpu::{self, BufferUsages};
use throng::{Crowd, Instance};

use super::pipelines::filled;
use crate::show::Buffers;

/// How poses are split over buffers, as one binding holds only so many.
#[derive(Clone, Copy)]
pub struct Paging {
    pub pose_bytes: usize,
    pub poses_a_page: usize,
}

pub struct Mirror {
    pub pages: Vec<wgpu::Buffer>,
    pub curves: wgpu::Buffer,
    pub instances: wgpu::Buffer,
    /// The lengths of what it is a copy of.
    lengths: [usize; 2],
}

impl Mirror {
    pub fn new(device: &wgpu::Device, Buffers { poses, instances }: &Buffers, paging: Paging) -> Self {
        let bytes: &[u8] = bytemuck::cast_slice(poses);
        let pages =
            bytes.chunks(paging.poses_a_page * paging.pose_bytes).chain(bytes.is_empty().then_some(bytes));
        Self {
            pages: pages
                .map(|page| filled(device, page, BufferUsages::STORAGE | BufferUsages::COPY_DST))
                .collect(),
            curves: filled(device, poses.all_curves(), BufferUsages::STORAGE | BufferUsages::COPY_DST),
            instances: filled(device, instances, BufferUsages::VERTEX | BufferUsages::COPY_DST),
            lengths: [poses.len(), instances.len()],
        }
    }

    pub fn fits(&self, buffers: &Buffers) -> bool {
        self.lengths == [buffers.poses.len(), buffers.instances.len()]
    }

    pub fn update(&self, queue: &wgpu::Queue, crowd: &Crowd, buffers: &Buffers, paging: Paging) {
        let (bytes, Paging { pose_bytes, poses_a_page }) =
            (bytemuck::cast_slice::<_, u8>(&buffers.poses), paging);
        for &Range { mut start, end } in crowd.written_poses() {
            let each = crowd.rig().curves().len();
            let curves = &buffers.poses.all_curves()[start * each..end * each];
            queue.write_buffer(
                &self.curves,
                (start * each * size_of::<f32>()) as u64,
                bytemuck::cast_slice(curves),
            );
            while start < end {
                let (page, within) = (start / poses_a_page, start % poses_a_page);
                let count = (end - start).min(poses_a_page - within);
                let poses = &bytes[start * pose_bytes..][..count * pose_bytes];
                queue.write_buffer(&self.pages[page], (within * pose_bytes) as u64, poses);
                start += count;
            }
        }
        for range in crowd.written_instances() {
            let offset = (range.start * size_of::<Instance>()) as u64;
            queue.write_buffer(&self.instances, offset, bytemuck::cast_slice(&buffers.instances[range]));
        }
    }
}
