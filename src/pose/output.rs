//! Where poses go.

use super::buffer::PoseBuffer;
use super::format::{Format, Space};
use super::instance::Instance;
use super::joint_set::JointSet;
use super::tables::PoseTables;
use crate::base::BATCH;
use crate::base::divisible::Divisible;
use crate::base::error::{Result, ensure};

/// Outputs of more floats than this would only push everything else out of the cache.
const STREAMED_FLOATS: usize = 1 << 19;

/// The caller's buffers that a set of poses is written to. Pose `i` starts at float `i * rig.pose_len(format)`.
///
/// ```
/// use throng::{Crowd, Output, Space, mannequin};
///
/// let rig = mannequin::rig()?;
/// let mut crowd = Crowd::new(&rig);
/// crowd.spawn_many(10)?;
/// let mut floats = vec![0.0; crowd.pose_count() * rig.pose_len(Space::Model)];
/// crowd.update(1.0 / 60.0, Output::new(Space::Model, &mut floats))?;
///
/// let head = rig.skeleton().find("head")?;
/// assert!(floats[12 * head + 7] > 1.4); // the height of the head in the first pose
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Debug)]
pub struct Output<'a> {
    pub(crate) format: Format,
    /// It is `None` in a query for sockets alone.
    joints: Option<&'a mut [f32]>,
    curves: Option<&'a mut [f32]>,
    sockets: Option<(&'a JointSet, &'a mut [f32])>,
    pub(crate) instances: Option<&'a mut [Instance]>,
    /// That of its [`PoseBuffer`], or 0.
    serial: usize,
    /// All the floats that its pass writes, if there are other outputs.
    pass_floats: usize,
}

/// What tells one output's poses from another's: the format, and the addresses and serial numbers of its parts.
pub(crate) type Identity = (Format, [usize; 5]);

impl<'a> Output<'a> {
    /// Creates an output that writes joints to any `f32` buffer; one that is aligned to 64 bytes is the fastest. What
    /// lies past the last pose is left alone.
    pub fn new(format: impl Into<Format>, joints: &'a mut [f32]) -> Self {
        Self { joints: Some(joints), ..Self::empty(format.into()) }
    }

    fn empty(format: Format) -> Self {
        Self { format, joints: None, curves: None, sockets: None, instances: None, serial: 0, pass_floats: 0 }
    }

    pub(crate) fn of_sockets(set: &'a JointSet, format: Format, sockets: &'a mut [f32]) -> Result<Self> {
        let space = format.space;
        let is_sound = matches!(space, Space::Model | Space::World);
        ensure!(is_sound, Invalid, "sockets are in model or world space, not in {space:?}");
        Ok(Self::empty(format).with_sockets(set, sockets))
    }

    /// Adds a buffer for each pose's curves, in the order of [`Rig::curves`](crate::Rig::curves).
    #[must_use]
    pub fn with_curves(self, curves: &'a mut [f32]) -> Self {
        Self { curves: Some(curves), ..self }
    }

    /// Adds a buffer for each pose's sockets: those of pose `i` start at `i * set.len() * encoding.floats()`. They have
    /// the joints' encoding, and are in the world if the joints are, and otherwise in model space.
    ///
    /// They follow what is drawn at every level of detail, so a sword stays in the hand of a shared pose too. For a
    /// character's exact joints, see [`Crowd::sockets`](crate::Crowd::sockets).
    #[must_use]
    pub fn with_sockets(self, set: &'a JointSet, sockets: &'a mut [f32]) -> Self {
        Self { sockets: Some((set, sockets)), ..self }
    }

    /// Adds a buffer of [`Instance`] records, which hold each character's pose index and place in the world.
    ///
    /// A crowd needs [world transforms](crate::Crowd::keep_world_transforms), and room for
    /// [`Crowd::instance_count`](crate::Crowd::instance_count) records. They are in its own order, with some that are
    /// [`Instance::NONE`], and like poses they are written only when they change. A receiver writes one for each row.
    ///
    /// ```
    /// use throng::{Crowd, Instance, Output, Space};
    ///
    /// let rig = throng::mannequin::rig()?;
    /// let mut crowd = Crowd::new(&rig);
    /// crowd.keep_world_transforms();
    /// crowd.spawn_many(100)?;
    /// let mut poses = rig.pose_buffer(Space::Skinning, crowd.pose_count())?;
    /// let mut instances = vec![Instance::NONE; crowd.instance_count()];
    /// crowd.update(1.0 / 60.0, Output::from(&mut poses).with_instances(&mut instances))?;
    /// assert_eq!(instances.iter().filter(|instance| instance.pose != Crowd::NO_POSE).count(), 100);
    /// # Ok::<(), throng::Error>(())
    /// ```
    #[must_use]
    pub fn with_instances(self, instances: &'a mut [Instance]) -> Self {
        Self { instances: Some(instances), ..self }
    }

    /// The same buffers, as one of several outputs that take `pass_floats` in all.
    pub(crate) fn within_pass(&mut self, pass_floats: usize) -> Output<'_> {
        Output {
            format: self.format,
            joints: self.joints.as_deref_mut(),
            curves: self.curves.as_deref_mut(),
            sockets: self.sockets.as_mut().map(|(set, sockets)| (*set, &mut **sockets)),
            instances: self.instances.as_deref_mut(),
            serial: self.serial,
            pass_floats,
        }
    }

    pub(crate) fn identity(&self) -> Identity {
        let [joints, curves, sockets] =
            self.buffers().map(|floats| floats.map_or(0, |floats| floats.as_ptr().addr()));
        let set = self.sockets.as_ref().map_or(0, |(set, _)| set.serial.0);
        (self.format, [joints, curves, sockets, self.serial, set])
    }

    /// Those of joints, curves and sockets.
    fn buffers(&self) -> [Option<&[f32]>; 3] {
        [self.joints.as_deref(), self.curves.as_deref(), self.sockets.as_ref().map(|(_, sockets)| &**sockets)]
    }

    /// The floats that a pose takes in each of those; 0 in one that is not wanted.
    pub(crate) fn strides(&self, tables: &PoseTables) -> [usize; 3] {
        [
            self.joints.as_ref().map_or(0, |_| tables.stride(self.format)),
            self.curves.as_ref().map_or(0, |_| tables.layout.curves.len()),
            self.sockets.as_ref().map_or(0, |(set, _)| set.len() * self.format.encoding.floats()),
        ]
    }

    /// How many poses it holds.
    pub(crate) fn room(&self, tables: &PoseTables) -> usize {
        let parts = self.buffers().into_iter().zip(self.strides(tables));
        parts.filter_map(|(floats, stride)| floats?.len().checked_div(stride)).min().unwrap_or(usize::MAX)
    }

    pub(crate) fn check(&self, tables: &PoseTables, pose_hash: u64, poses: usize) -> Result<()> {
        if self.joints.is_some() {
            tables.plan(self.format).check_format(self.format)?;
        }
        if let Some((set, _)) = self.sockets {
            ensure!(set.pose_hash == pose_hash, Mismatch, "the joints were selected from another rig");
            set.plan.check_format(self.format)?;
        }
        let names = ["joints", "curves", if self.joints.is_some() { "sockets" } else { "joints" }];
        for ((floats, stride), what) in self.buffers().into_iter().zip(self.strides(tables)).zip(names) {
            let (has, needs) = (floats.map_or(0, <[f32]>::len), poses.saturating_mul(stride));
            ensure!(
                has >= needs,
                BufferSize,
                "{poses} poses need {needs} floats of {what}, but the buffer has {has}"
            );
        }
        Ok(())
    }

    /// The room for that many poses, which [`Output::check`] has found to be there.
    pub(crate) fn portion(self, tables: &PoseTables, poses: usize) -> Portion<'a> {
        let strides = self.strides(tables);
        let streams = self.pass_floats.max(poses * (strides[0] + strides[2])) > STREAMED_FLOATS;
        let (set, sockets) = self.sockets.unzip();
        let buffers = [self.joints, self.curves, sockets].map(Option::unwrap_or_default);
        Portion { format: self.format, set, poses, buffers, strides, streams }
    }
}

impl<'a> From<&'a mut PoseBuffer> for Output<'a> {
    fn from(buffer: &'a mut PoseBuffer) -> Self {
        let (format, serial) = (buffer.format, buffer.serial.0);
        let (joints, curves) = buffer.joints_and_curves();
        Self { serial, ..Self::new(format, joints).with_curves(curves) }
    }
}

/// A part of an [`Output`].
pub(crate) struct Portion<'a> {
    pub format: Format,
    pub set: Option<&'a JointSet>,
    poses: usize,
    /// Those of joints, curves and sockets, and the floats that a pose takes in each.
    pub(super) buffers: [&'a mut [f32]; 3],
    strides: [usize; 3],
    pub(super) streams: bool,
}

impl Portion<'_> {
    /// Takes that many poses off its front, or as many as it has.
    #[inline]
    pub fn take(&mut self, poses: usize) -> Self {
        let poses = poses.min(self.poses);
        self.poses -= poses;
        let buffers = std::array::from_fn(|part| {
            self.buffers[part].split_off_mut(..poses * self.strides[part]).unwrap_or_default()
        });
        Self { poses, buffers, ..*self }
    }
}

impl Divisible for Portion<'_> {
    fn batches(&self) -> usize {
        self.poses.div_ceil(BATCH)
    }

    fn divide(mut self, batches: usize) -> (Self, Self) {
        (self.take(batches * BATCH), self)
    }
}
