//! The definition of a rig: editable data that a rig file and this builder both make.
//!
//! Each type has a `new` for the fields that it needs and a method for each other field. A rig file
//! spells the fields as they are named here. Times are seconds. In the builder, a `&str` stands for a clip node.
//!
//! ```
//! use throng::def::{Mixer1d, RigDef, SyncMode};
//!
//! let gait = Mixer1d::new().parameter("speed").sync(SyncMode::Phase).child(1.4, "walk").child(4.0, "run");
//! let rig = RigDef::new().graph(gait).build_on(&throng::mannequin::asset())?;
//! # Ok::<(), throng::Error>(())
//! ```

/// Declares a struct that serde reads and writes, with its builder methods.
macro_rules! definition {
    (
        $(#[doc = $doc:literal])* $name:ident
        $(needs { $($(#[doc = $needed_doc:literal])* $needed:ident: $needed_type:ty,)* })?
        $(optional { $($(#[doc = $optional_doc:literal])* $optional:ident: $optional_type:ty,)* })?
        $(plain { $($(#[doc = $plain_doc:literal])* $plain:ident: $plain_type:ty,)* })?
        $(lists { $($(#[doc = $list_doc:literal])* $list:ident $(by $push:ident)?: $item:ty,)* })?
    ) => {
        $(#[doc = $doc])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {
            $($($(#[doc = $needed_doc])* pub $needed: $needed_type,)*)?
            $($(
                $(#[doc = $optional_doc])*
                #[serde(default, skip_serializing_if = "Option::is_none")]
                pub $optional: Option<$optional_type>,
            )*)?
            $($(
                $(#[doc = $plain_doc])*
                #[serde(default, skip_serializing_if = "super::is_default")]
                pub $plain: $plain_type,
            )*)?
            $($(
                $(#[doc = $list_doc])*
                #[serde(default, skip_serializing_if = "Vec::is_empty")]
                pub $list: Vec<$item>,
            )*)?
        }

        impl $name {
            /// Creates one from the fields that it needs, with every other field at its default.
            #[allow(clippy::new_without_default, reason = "most of these need arguments")]
            pub fn new($($($needed: impl Into<$needed_type>),*)?) -> Self {
                Self {
                    $($($needed: $needed.into(),)*)?
                    $($($optional: None,)*)?
                    $($($plain: Default::default(),)*)?
                    $($($list: Vec::new(),)*)?
                }
            }
            $($(
                $(#[doc = $optional_doc])*
                #[must_use]
                #[allow(clippy::wrong_self_convention, reason = "named after its field")]
                pub fn $optional(mut self, $optional: impl Into<$optional_type>) -> Self {
                    self.$optional = Some($optional.into());
                    self
                }
            )*)?
            $($(
                $(#[doc = $plain_doc])*
                #[must_use]
                pub fn $plain(mut self, $plain: $plain_type) -> Self {
                    self.$plain = $plain;
                    self
                }
            )*)?
            $($($(
                #[doc = concat!("Appends one item to `", stringify!($list), "`.")]
                #[must_use]
                pub fn $push(mut self, $push: impl Into<$item>) -> Self {
                    self.$list.push($push.into());
                    self
                }
            )?)*)?
        }
    };
}

mod clip;
mod edge;
pub(crate) mod import;
mod mesh;
mod modifier;
mod node;
mod ranges;
mod rig;
mod value;

pub use clip::{ClipDef, ClipSet, Marker, MarkerTrack, Reference, Region, Retarget, RootMotion};
pub use edge::{Condition, Edge, Enter, FadeCurve, Interrupt, Moment};
pub use mesh::MeshRule;
pub use modifier::{Feet, Leg, LookAt, Modifier, Override, TargetSpace, TwoBone, Vector};
pub use node::{
    Add, Blend, Clip, Direct, Estimate, Machine, Mixer1d, Mixer2d, Node, OneShot, Random, Selector, State,
    Subtract, SyncMode, Timeline,
};
pub use ranges::ParameterRanges;
pub use rig::{Layer, Mask, ParameterDef, ParameterType, RigDef};
pub use value::Value;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
