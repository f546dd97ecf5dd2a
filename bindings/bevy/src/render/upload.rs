//! A crowd's frame on the GPU: its records, then its curves, then its matrices, in one buffer.

use std::ops::Range;

use bevy::core_pipeline::prepass::MotionVectorPrepass;
use bevy::prelude::*;
use bevy::render::Extract;
use bevy::render::render_resource::{Buffer, BufferDescriptor, BufferUsages};
use bevy::render::renderer::{RenderDevice, RenderQueue};

use super::drawing::Drawing;
use super::records::Records;
use super::sections::Sections;
use crate::crowds::CrowdRig;
use crate::poses::{self, Poses, with_headroom};

const WORD_BYTES: u64 = 4;

/// It counts as changed in the frame that it was made in, and has to be filled whole then.
#[derive(Component)]
pub(super) struct FrameBuffers {
    pub sections: Sections,
    pub this_frame: Buffer,
    /// A copy from the frame before, while a camera wants motion vectors.
    pub last_frame: Option<Buffer>,
    /// What it was sized for, which the GPU may not have had room for.
    wanted_rows: usize,
    wanted_poses: usize,
}

impl Sections {
    /// With room for as many of the rows and poses as `most_words` allows.
    fn new(rig: &throng::Rig, words_a_record: usize, rows: usize, poses: usize, most_words: usize) -> Self {
        let (curves_a_pose, words_a_pose) = (rig.curves().len(), rig.pose_len(poses::format()));
        let rows = rows.min(most_words / 2 / words_a_record);
        let first_curve = rows * words_a_record;
        // Matrices are read four words at a time, which takes up to that many to line up.
        let poses = poses.min((most_words - first_curve - 4) / (curves_a_pose + words_a_pose));
        Self {
            words_a_record: words_a_record as u32,
            first_curve: first_curve as u32,
            curves_a_pose: curves_a_pose as u32,
            first_matrix: (first_curve + poses * curves_a_pose).next_multiple_of(4) as u32,
            words_a_pose: words_a_pose as u32,
            rows: rows as u32,
            poses: poses as u32,
        }
    }

    fn bytes(&self) -> u64 {
        (u64::from(self.first_matrix) + u64::from(self.words_a_pose) * u64::from(self.poses)) * WORD_BYTES
    }
}

pub(super) fn make_room(
    crowds: Query<(Entity, &CrowdRig, &Poses, &Records, Option<&FrameBuffers>)>,
    cameras: Query<(), With<MotionVectorPrepass>>,
    device: Res<RenderDevice>,
    mut commands: Commands,
) {
    let limits = device.limits();
    let most_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(u32::MAX.into());
    for (crowd, rig, poses, records, buffers) in &crowds {
        let keeps_last = !cameras.is_empty();
        let serves = |buffers: &FrameBuffers| {
            poses.count <= buffers.wanted_poses
                && records.rows() <= buffers.wanted_rows
                && keeps_last == buffers.last_frame.is_some()
        };
        if !buffers.is_some_and(serves) {
            let (wanted_rows, wanted_poses) =
                (with_headroom(records.rows()).max(1), with_headroom(poses.count).max(1));
            let most_words = (most_bytes / WORD_BYTES) as usize;
            let sections =
                Sections::new(&rig.rig, records.words_a_record, wanted_rows, wanted_poses, most_words);
            let buffer = || {
                device.create_buffer(&BufferDescriptor {
                    label: Some("throng poses"),
                    size: sections.bytes(),
                    usage: BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST,
                    mapped_at_creation: false,
                })
            };
            let (this_frame, last_frame) = (buffer(), keeps_last.then(buffer));
            commands.entity(crowd).insert(FrameBuffers {
                sections,
                this_frame,
                last_frame,
                wanted_rows,
                wanted_poses,
            });
        } else if let Some(Sections { rows, poses: room, .. }) = buffers.map(|buffers| buffers.sections)
            && (poses.count > room as usize || records.rows() > rows as usize)
        {
            error_once!(
                "{}: this GPU binds {most_bytes} bytes at once, which hold {room} of the {} poses of {} characters, so \
                 some are not drawn; let LevelsOfDetail share more poses",
                rig.name,
                poses.count,
                records.rows()
            );
        }
    }
}

type Drawn<'a> = (&'a Poses, &'a Drawing, &'a Records, Ref<'a, FrameBuffers>);

/// Copies straight from the crowds' outputs, which saves a copy of them in the render world.
pub(super) fn upload(crowds: Extract<Query<Drawn>>, device: Res<RenderDevice>, queue: Res<RenderQueue>) {
    for (poses, drawing, records, buffers) in &crowds {
        let Some(output) = poses.buffer.as_ref().filter(|_| poses.count > 0) else { continue };
        let (sections, buffer) = (&buffers.sections, &buffers.this_frame);
        let room = sections.poses as usize;
        if let Some(last_frame) = &buffers.last_frame {
            // It is submitted at once, as writes come before all the commands of the next submission.
            let mut encoder = device.create_command_encoder(&default());
            encoder.copy_buffer_to_buffer(buffer, 0, last_frame, 0, buffer.size());
            queue.submit([encoder.finish()]);
        }
        let write = |first_word: u32, stride: u32, items: &Range<usize>, words: &[u32]| {
            let (start, end) = (items.start * stride as usize, items.end * stride as usize);
            if start < end {
                let offset = (u64::from(first_word) + start as u64) * WORD_BYTES;
                queue.write_buffer(buffer, offset, bytemuck::cast_slice(&words[start..end]));
            }
        };
        write(0, sections.words_a_record, &(0..records.rows().min(sections.rows as usize)), &records.words);
        let all = 0..poses.count;
        let fresh = if buffers.is_changed() { std::slice::from_ref(&all) } else { &drawing.fresh };
        for range in fresh.iter().map(|range| range.start..range.end.min(room)) {
            write(
                sections.first_curve,
                sections.curves_a_pose,
                &range,
                bytemuck::cast_slice(output.all_curves()),
            );
            write(sections.first_matrix, sections.words_a_pose, &range, bytemuck::cast_slice(output));
        }
    }
}
