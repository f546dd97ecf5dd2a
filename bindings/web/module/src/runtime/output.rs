//! `Output`: the buffers that a frame writes, which grow with what is written.

use std::sync::atomic::{AtomicU64, Ordering};

use serde::Deserialize;
use serde_json::json;
use throng::{Encoding, Format, Instance, JointSet, PoseBuffer, Space, Transform};
use throng_flat::error;
use wasm_bindgen::prelude::*;

use super::column::{Column, empty_views};
use super::parse;
use super::rig::Rig;
use crate::error::{Result, Thrown};

#[derive(Deserialize)]
#[serde(remote = "Space", rename_all = "camelCase")]
enum SpaceName {
    Local,
    Model,
    Skinning,
    World,
    WorldSkinning,
}

#[derive(Deserialize)]
#[serde(remote = "Encoding", rename_all = "camelCase")]
enum EncodingName {
    Matrix3x4,
    Matrix4x4,
    DualQuaternion,
    ScaledDualQuaternion,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Options {
    #[serde(with = "SpaceName")]
    space: Space,
    #[serde(with = "EncodingName")]
    encoding: Encoding,
    repeated_skins: bool,
    instances: bool,
    sockets: Vec<Socket>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Socket {
    joint: String,
    translation: Option<[f32; 3]>,
    rotation: Option<[f32; 4]>,
    scale: Option<[f32; 3]>,
}

impl Socket {
    fn offset(&self) -> Transform {
        let none = Transform::IDENTITY;
        Transform {
            translation: self.translation.unwrap_or(none.translation),
            rotation: self.rotation.unwrap_or(none.rotation),
            scale: self.scale.unwrap_or(none.scale),
        }
    }
}

#[wasm_bindgen]
pub struct Output {
    rig: throng_flat::Rig,
    format: Format,
    poses: PoseBuffer,
    room: usize,
    sockets: Option<JointSet>,
    socket_floats: Column<f32>,
    instances: Option<Column<Instance>>,
    /// It changes with each write, so a crowd can tell whether its own last frame is still here.
    stamp: u64,
    #[wasm_bindgen(readonly)]
    pub pose_count: usize,
    #[wasm_bindgen(readonly)]
    pub instance_count: usize,
}

fn new_stamp() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

#[wasm_bindgen]
impl Output {
    #[wasm_bindgen(constructor)]
    pub fn new(rig: &Rig, options: &str) -> Result<Self> {
        let (rig, options) = (rig.flat.clone(), parse::<Options>("the output's options", options)?);
        let format = options.space.encoded(options.encoding);
        let format = if options.repeated_skins { format } else { format.without_repeated_skins() };
        let sockets: Vec<_> = options.sockets.iter().map(|socket| (&socket.joint, socket.offset())).collect();
        Ok(Self {
            format,
            poses: rig.pose_buffer(format, 0)?,
            room: 0,
            sockets: (!sockets.is_empty()).then(|| rig.select_sockets(&sockets)).transpose()?,
            socket_floats: Column::default(),
            instances: options.instances.then(Column::default),
            stamp: new_stamp(),
            pose_count: 0,
            instance_count: 0,
            rig,
        })
    }

    /// The floats of a pose, and where each skin is in it.
    pub fn describe(&self) -> String {
        let places = self.rig.skin_places(self.format).into_iter();
        let places = places
            .map(|place| json!({"start": place.start, "vertexTransform": place.vertex_transform.rows.as_flattened()}));
        json!({
            "poseLength": self.rig.pose_len(self.format),
            "curvesLength": self.rig.curves().len(),
            "socketsLength": self.sockets_len(),
            "skinPlaces": Vec::from_iter(places),
        })
        .to_string()
    }

    /// Makes room for that many poses. It holds none if it has to grow.
    pub fn reserve(&mut self, poses: usize) -> Result<()> {
        if poses > self.room {
            let room = poses.max(self.room + self.room / 2);
            let spare = self.rig.pose_buffer(self.format, room).map(|buffer| (buffer, room));
            (self.poses, self.room) =
                spare.or_else(|_| self.rig.pose_buffer(self.format, poses).map(|buffer| (buffer, poses)))?;
            (self.stamp, self.pose_count, self.instance_count) = (new_stamp(), 0, 0);
            empty_views();
        }
        Ok(())
    }

    pub fn poses_address(&self) -> usize {
        self.poses.as_ptr().expose_provenance()
    }

    pub fn curves_address(&self) -> usize {
        self.poses.all_curves().as_ptr().expose_provenance()
    }

    pub fn sockets_address(&self) -> usize {
        self.socket_floats.address()
    }

    pub fn instances_address(&self) -> usize {
        self.instances.as_ref().map_or(0, Column::address)
    }
}

impl Output {
    fn sockets_len(&self) -> usize {
        self.sockets.as_ref().map_or(0, |set| set.len() * self.format.encoding().floats())
    }

    pub(crate) fn stamp(&self) -> u64 {
        self.stamp
    }

    /// Has `work` write that many poses of `rig`, and that many records if this has any.
    pub(crate) fn write<E>(
        &mut self,
        rig: &throng::Rig,
        poses: usize,
        records: Option<usize>,
        work: impl FnOnce(throng::Output) -> std::result::Result<(), E>,
    ) -> Result<()>
    where
        Thrown: From<E>,
    {
        if rig.pose_hash() != self.rig.pose_hash() {
            return Err(error!(Mismatch, "the output was made for another rig").into());
        }
        self.reserve(poses)?;
        let socket_floats = self.room.saturating_mul(self.sockets_len());
        let mut out = throng::Output::from(&mut self.poses);
        if let Some(set) = &self.sockets {
            out = out.with_sockets(set, self.socket_floats.first_for_frame(socket_floats)?);
        }
        let mut written = 0;
        if let (Some(column), Some(records)) = (&mut self.instances, records) {
            (out, written) = (out.with_instances(column.first_for_frame(records)?), records);
        }
        work(out)?;
        (self.stamp, self.pose_count, self.instance_count) = (new_stamp(), poses, written);
        Ok(())
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        empty_views();
    }
}

#[wasm_bindgen]
impl Rig {
    pub fn evaluate(
        &mut self,
        clips: &[u32],
        times: &[f32],
        weights: &[f32],
        per_pose: usize,
        out: &mut Output,
    ) -> Result<()> {
        let poses = clips.len().checked_div(per_pose).unwrap_or(0);
        out.write(&self.flat, poses, None, |out| self.evaluator.blend(clips, times, weights, per_pose, out))
    }
}
