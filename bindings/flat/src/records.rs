//! Plain records, and the numbers that stand for enums. The C header is made from this file.

use bytemuck::{Pod, Zeroable};
use throng::def::{FadeCurve, ParameterType};
use throng::{EventKind, Looping};

use crate::{Error, Result, error, numbered};

/// As a clip: the rest pose.
pub const REST: u32 = 0xFFFF_FFFF;
/// As a clip: the additive one that changes nothing.
pub const NO_CHANGE: u32 = 0xFFFF_FFFE;
/// As a slot's state: a clip that is played directly.
pub const NO_STATE: u32 = 0xFFFF_FFFF;
/// As a handle: the row is vacant.
pub const NO_CHARACTER: u64 = 0xFFFF_FFFF_FFFF_FFFF;

/// The refusal of an enum's variant that the library has, and that has no number here.
pub(crate) fn unknown(variant: impl std::fmt::Debug) -> Error {
    error!(Unsupported, "{variant:?} is newer than this binding, which has no number for it")
}

/// A fade that goes evenly.
pub const FADE_LINEAR: u32 = 0;
/// Slowly at both ends.
pub const FADE_SMOOTH: u32 = 1;
/// Slowly at first.
pub const FADE_EASE_IN: u32 = 2;
/// Slowly at last.
pub const FADE_EASE_OUT: u32 = 3;

/// A fade's curve by number.
pub fn fade_curve(number: u32) -> Result<FadeCurve> {
    let all = [FadeCurve::Linear, FadeCurve::Smooth, FadeCurve::EaseIn, FadeCurve::EaseOut];
    numbered(&all, number, "fade curve").copied()
}

/// A parameter of one float.
pub const PARAMETER_FLOAT: u32 = 0;
/// Of two floats.
pub const PARAMETER_VEC2: u32 = 1;
/// Of one int.
pub const PARAMETER_INT: u32 = 2;
/// Of one int, which is true unless it is 0.
pub const PARAMETER_BOOL: u32 = 3;
/// Like a bool, but it lasts one step.
pub const PARAMETER_TRIGGER: u32 = 4;
/// Of a Rust host's own type, which cannot be read or written here.
pub const PARAMETER_CUSTOM: u32 = 5;
/// Of three floats.
pub const PARAMETER_VEC3: u32 = 6;

/// A parameter's type as a number.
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

/// A playhead reached a marker.
pub const EVENT_MARKER: u32 = 0;
/// It entered a region.
pub const EVENT_REGION_ENTER: u32 = 1;
/// It left the region, or the region was interrupted.
pub const EVENT_REGION_EXIT: u32 = 2;
/// A state took a slot.
pub const EVENT_STATE_ENTER: u32 = 3;
/// The state has faded out and given up that slot.
pub const EVENT_STATE_EXIT: u32 = 4;
/// A watched parameter has a new value.
pub const EVENT_CHANGED: u32 = 5;
/// An edge fired, in a crowd that watches them.
pub const EVENT_EDGE: u32 = 6;

/// Something that happened to one character.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Event {
    /// To whom.
    pub character: u64,
    /// One of the `EVENT_` numbers.
    pub kind: u32,
    /// Which marker, region, state, parameter or edge.
    pub key: u32,
    /// Seconds from the start of the character's step.
    pub time: f32,
    /// The clip's weight, times its slot's and its layer's.
    pub weight: f32,
    /// How many times it happened; above 1 only in a step of many laps.
    pub count: u32,
    /// The serial of the slot that raised it.
    pub slot: u16,
    /// That slot's layer.
    pub layer: u8,
    /// 1 for an exit that playing did not reach.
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

/// Adds `clip` at `time` to the top pose, with `weight`.
pub const TASK_SAMPLE: u32 = 0;
/// Puts a new, empty pose on top.
pub const TASK_BEGIN: u32 = 1;
/// Takes the top pose and adds it to the one beneath with `weight`, as if it were a sample.
pub const TASK_MERGE: u32 = 2;
/// Takes the top pose and moves the one beneath towards it, by `weight` and any `mask`.
pub const TASK_BLEND: u32 = 3;
/// Likewise, but applies it as a delta.
pub const TASK_ADD: u32 = 4;
/// Undoes that.
pub const TASK_SUBTRACT: u32 = 5;
/// Likewise, but gives the delta that takes the upper pose to the lower.
pub const TASK_DIFFERENCE: u32 = 6;
/// A blend that is taken together with the next one on the same pose: each has its weight, and that pose what is left.
pub const TASK_BLEND_WITH_NEXT: u32 = 7;
/// Gives the modifiers' input whose number is in `clip` the value in `weight`. These come after all other tasks.
pub const TASK_INPUT: u32 = 8;

/// One step of a recipe: a postfix program over a stack of poses, which starts with one and must end with one.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Task {
    /// One of the `TASK_` numbers, each of which says what fields it reads.
    pub kind: u32,
    /// By number.
    pub clip: u32,
    /// In seconds; clamped to the clip.
    pub time: f32,
    /// Not negative, unless it is an input.
    pub weight: f32,
    /// By number.
    pub mask: u16,
    /// With 0, `mask` is not read.
    pub has_mask: u16,
}

/// A pose of its own.
pub const POSING_OWN: u8 = 0;
/// An index into a palette that all characters share.
pub const POSING_SHARED: u8 = 1;
/// No pose at all.
pub const POSING_UNSEEN: u8 = 2;
/// A pose of its own, from which the modifiers fade out. Queries and replication keep them.
pub const POSING_WITHOUT_MODIFIERS: u8 = 3;

/// A level of detail. All zeros is full detail.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Detail {
    /// One of the `POSING_` numbers.
    pub posing: u8,
    /// Its share of poses under a budget; 0 counts as 1.
    pub priority: u8,
    /// Frames from one pose of its own to the next; 0 counts as 1.
    pub pose_every: u16,
    /// Frames from one step to the next; 0 counts as 1.
    pub step_every: u16,
    /// Only the joints of this mask, and their ancestors, move.
    pub mask: u16,
    /// With 0, `mask` is not read.
    pub has_mask: u16,
}

/// A clock holds at its end.
pub const LOOPING_ONCE: u8 = 0;
/// It starts again.
pub const LOOPING_LOOP: u8 = 1;
/// It turns round.
pub const LOOPING_PING_PONG: u8 = 2;

/// Where a node stands in its own time.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct TimeInfo {
    /// In seconds at normal speed.
    pub length: f64,
    /// From 0 to the length.
    pub position: f64,
    /// Against the parent's time.
    pub speed: f64,
    /// The parent's seconds until the end of the current cycle.
    pub remaining: f64,
    /// Cycles completed.
    pub cycles: u32,
    /// One of the `LOOPING_` numbers.
    pub looping: u8,
    /// 1 if it does not loop, and has reached its end.
    pub ended: u8,
    /// With 0, no slot plays the node, and the other fields are 0.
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
