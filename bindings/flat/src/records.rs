//! Plain records, and the numbers that stand for enums. The C header is made from this file.

use bytemuck::{Pod, Zeroable};
use throng::def::{FadeCurve, ParameterType};
use throng::{EventKind, Looping};

use crate::{Error, Result, error, numbered};

/// The clip number that stands for the rest pose.
pub const REST: u32 = 0xFFFF_FFFF;
/// The clip number that stands for the additive clip that changes nothing.
pub const NO_CHANGE: u32 = 0xFFFF_FFFE;
/// The state number of a slot that plays a clip directly, with no state.
pub const NO_STATE: u32 = 0xFFFF_FFFF;
/// The handle that stands for no character, as in a vacant row.
pub const NO_CHARACTER: u64 = 0xFFFF_FFFF_FFFF_FFFF;

/// The refusal of an enum's variant that the library has, and that has no number here.
pub(crate) fn unknown(variant: impl std::fmt::Debug) -> Error {
    error!(Unsupported, "{variant:?} is newer than this binding, which has no number for it")
}

/// A fade that goes at an even rate.
pub const FADE_LINEAR: u32 = 0;
/// A fade that starts and ends slowly.
pub const FADE_SMOOTH: u32 = 1;
/// A fade that starts slowly.
pub const FADE_EASE_IN: u32 = 2;
/// A fade that ends slowly.
pub const FADE_EASE_OUT: u32 = 3;

/// Gives the fade curve that one of the `FADE_` numbers stands for.
pub fn fade_curve(number: u32) -> Result<FadeCurve> {
    let all = [FadeCurve::Linear, FadeCurve::Smooth, FadeCurve::EaseIn, FadeCurve::EaseOut];
    numbered(&all, number, "fade curve").copied()
}

/// A parameter of one float.
pub const PARAMETER_FLOAT: u32 = 0;
/// A parameter of two floats.
pub const PARAMETER_VEC2: u32 = 1;
/// A parameter of one int.
pub const PARAMETER_INT: u32 = 2;
/// A parameter that is true or false. It goes as one int, which is true unless it is 0.
pub const PARAMETER_BOOL: u32 = 3;
/// A parameter that is written as a bool is, but stays true for only one step.
pub const PARAMETER_TRIGGER: u32 = 4;
/// A parameter of a Rust host's own type, which cannot be read or written here.
pub const PARAMETER_CUSTOM: u32 = 5;
/// A parameter of three floats.
pub const PARAMETER_VEC3: u32 = 6;

/// Gives the `PARAMETER_` number of a parameter's type.
pub fn parameter_type(value: ParameterType) -> Result<u32> {
    Ok(match value {
        ParameterType::Float(_) => PARAMETER_FLOAT,
        ParameterType::Vec2(..) => PARAMETER_VEC2,
        ParameterType::Vec3(..) => PARAMETER_VEC3,
        ParameterType::Int(_) => PARAMETER_INT,
        ParameterType::Bool(_) => PARAMETER_BOOL,
        ParameterType::Trigger => PARAMETER_TRIGGER,
        ParameterType::Custom(_) => PARAMETER_CUSTOM,
        other => return Err(unknown(other)),
    })
}

/// The event of a playhead reaching a marker.
pub const EVENT_MARKER: u32 = 0;
/// The event of a playhead entering a region.
pub const EVENT_REGION_ENTER: u32 = 1;
/// The event of a playhead leaving a region, or of the region being interrupted.
pub const EVENT_REGION_EXIT: u32 = 2;
/// The event of a state taking a slot.
pub const EVENT_STATE_ENTER: u32 = 3;
/// The event of a state giving up its slot, once it has faded out.
pub const EVENT_STATE_EXIT: u32 = 4;
/// The event of a watched parameter taking a new value.
pub const EVENT_CHANGED: u32 = 5;
/// The event of an edge firing, in a crowd that watches edges.
pub const EVENT_EDGE: u32 = 6;

/// Something that happened to one character.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Event {
    /// The handle of the character that the event happened to.
    pub character: u64,
    /// The kind of event: one of the `EVENT_` numbers.
    pub kind: u32,
    /// The event key of the marker, region, state, parameter or edge.
    pub key: u32,
    /// The time of the event, in seconds from the start of the character's step.
    pub time: f32,
    /// The event's weight: its clip's, times its slot's and its layer's. It is 1 for a state or a parameter.
    pub weight: f32,
    /// The number of times that the event happened, which is above 1 only in a step of many laps.
    pub count: u32,
    /// The serial of the slot that raised the event.
    pub slot: u16,
    /// The layer of the slot that raised the event.
    pub layer: u8,
    /// Whether the event is an exit that playing did not reach: 1 if so, and otherwise 0.
    pub interrupted: u8,
}

impl TryFrom<&throng::Event> for Event {
    type Error = Error;

    fn try_from(event: &throng::Event) -> Result<Self> {
        let kind = match event.kind {
            EventKind::Marker => EVENT_MARKER,
            EventKind::RegionEnter => EVENT_REGION_ENTER,
            EventKind::RegionExit => EVENT_REGION_EXIT,
            EventKind::StateEnter => EVENT_STATE_ENTER,
            EventKind::StateExit => EVENT_STATE_EXIT,
            EventKind::Changed => EVENT_CHANGED,
            EventKind::Edge => EVENT_EDGE,
            other => return Err(unknown(other)),
        };
        Ok(Self {
            character: event.character.to_bits(),
            kind,
            key: event.key.index() as u32,
            time: event.time,
            weight: event.weight,
            count: event.count,
            slot: event.slot.serial(),
            layer: event.slot.layer().index() as u8,
            interrupted: event.interrupted.into(),
        })
    }
}

/// A task that adds `clip` at `time` to the top pose, with `weight`.
pub const TASK_SAMPLE: u32 = 0;
/// A task that puts a new, empty pose on top of the stack.
pub const TASK_BEGIN: u32 = 1;
/// A task that takes the top pose and adds it to the one beneath with `weight`, as if it were a sample.
pub const TASK_MERGE: u32 = 2;
/// A task that takes the top pose and moves the one beneath towards it, by `weight` and any `mask`.
pub const TASK_BLEND: u32 = 3;
/// A task that takes the top pose and applies it to the one beneath as a delta, by `weight` and any `mask`.
pub const TASK_ADD: u32 = 4;
/// A task that takes the top pose, a delta, back out of the one beneath, by `weight` and any `mask`. It undoes
/// `THRONG_TASK_ADD`.
pub const TASK_SUBTRACT: u32 = 5;
/// A task that takes the top pose and makes the one beneath the delta that takes the upper pose to the lower, by
/// `weight` and any `mask`.
pub const TASK_DIFFERENCE: u32 = 6;
/// A task that blends as `THRONG_TASK_BLEND` does, but together with the next blend on the same pose. Each upper pose
/// has its weight, and the lower pose has what is left.
pub const TASK_BLEND_WITH_NEXT: u32 = 7;
/// A task that gives the value in `weight` to the modifier input whose number is in `clip`. These come after all other
/// tasks.
pub const TASK_INPUT: u32 = 8;

/// One step of a recipe, which is a postfix program over a stack of poses. The stack starts with one pose and must end
/// with one.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Task {
    /// The kind of task: one of the `TASK_` numbers, each of which says what fields it reads.
    pub kind: u32,
    /// The number of the clip to sample, or for `THRONG_TASK_INPUT` that of the modifier input.
    pub clip: u32,
    /// The time at which to sample the clip, in seconds. It is clamped to the clip.
    pub time: f32,
    /// The task's weight, which is not negative; or for `THRONG_TASK_INPUT` the input's value, which may be.
    pub weight: f32,
    /// The number of the mask that scales the weight joint by joint.
    pub mask: u16,
    /// Whether the task has a mask. With 0, `mask` is not read.
    pub has_mask: u16,
}

/// The character has a pose of its own.
pub const POSING_OWN: u8 = 0;
/// The character's pose index points into a palette of poses that all characters share.
pub const POSING_SHARED: u8 = 1;
/// The character has no pose at all.
pub const POSING_UNSEEN: u8 = 2;
/// The character has a pose of its own, from which the modifiers fade out. Queries and replication keep them.
pub const POSING_WITHOUT_MODIFIERS: u8 = 3;

/// A level of detail. All zeros is full detail.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Detail {
    /// How the character is posed: one of the `POSING_` numbers.
    pub posing: u8,
    /// The character's share of poses under a budget; 0 counts as 1.
    pub priority: u8,
    /// The number of frames from one of the character's own poses to the next; 0 counts as 1.
    pub pose_every: u16,
    /// The number of frames from one of the character's steps to the next; 0 counts as 1.
    pub step_every: u16,
    /// The number of a mask: only its joints, and their ancestors, move.
    pub mask: u16,
    /// Whether the level has a mask. With 0, `mask` is not read.
    pub has_mask: u16,
}

/// The clock plays once, and holds at its end.
pub const LOOPING_ONCE: u8 = 0;
/// The clock starts again each time that it reaches its end.
pub const LOOPING_LOOP: u8 = 1;
/// The clock turns round at each end; there and back is one cycle.
pub const LOOPING_PING_PONG: u8 = 2;

/// Where a node stands in its own time.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct TimeInfo {
    /// The node's length, in seconds at normal speed.
    pub length: f64,
    /// The node's position in seconds, from 0 to its length.
    pub position: f64,
    /// The rate at which the position moves against the parent's time. It is negative when playing backwards.
    pub speed: f64,
    /// The time until the end of the current cycle, in the parent's seconds.
    pub remaining: f64,
    /// The number of cycles that the node has completed.
    pub cycles: u32,
    /// What the node does at its end: one of the `LOOPING_` numbers.
    pub looping: u8,
    /// Whether the node does not loop and has reached its end: 1 if so, and otherwise 0.
    pub ended: u8,
    /// Whether a slot plays the node. With 0 none does, and the other fields are 0.
    pub playing: u8,
}

impl TryFrom<throng::TimeInfo> for TimeInfo {
    type Error = Error;

    fn try_from(info: throng::TimeInfo) -> Result<Self> {
        let throng::TimeInfo { length, position, speed, cycles, .. } = info;
        let looping = match info.looping {
            Looping::Once => LOOPING_ONCE,
            Looping::Loop => LOOPING_LOOP,
            Looping::PingPong => LOOPING_PING_PONG,
            other => return Err(unknown(other)),
        };
        let (remaining, ended) = (info.remaining(), info.ended.into());
        Ok(Self { length, position, speed, remaining, cycles, looping, ended, playing: 1 })
    }
}
