//! How a clip is taken from its file, and what is marked on it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::time::Looping;
use crate::def::import::ImportOptions;

definition! {
    /// The settings of one of a rig's clips. A clip that the graph names and that needs no settings may be left out.
    ClipDef
    needs {
        /// The name by which the graph and the host refer to the clip.
        name: String,
    }
    optional {
        /// The clip's name in its file, or `#3` for the clip of that index. By default it is `name`, or else the only
        /// clip of `file` that moves. With `mirror`, it can be another of the rig's `clips`, whose settings this one
        /// takes.
        source: String,
        /// The path of another asset to take the clip from. Joints are matched by name, unless the clip has `retarget`.
        file: PathBuf,
        /// How the clip is carried from the skeleton of its `file` to the rig's. Its `root_motion`, `velocity` and
        /// `foot_plants` are measured on its own body, and carried over.
        retarget: Retarget,
        /// The options for reading `file`; by default those of the rig's asset.
        import: ImportOptions,
        /// The start and end of the part of the clip to keep, in seconds. The part may take in keys before 0. Markers
        /// count from its start.
        trim: [f64; 2],
        /// The number of seconds at the clip's end over which the pose is eased towards the first, so that the loop has
        /// no seam.
        close_loop: f64,
        /// What the clip does at its end; by default it loops, except in a [`OneShot`](super::OneShot).
        looping: Looping,
        /// The reference pose that makes the clip additive: the clip becomes a delta from this pose.
        additive: Reference,
        /// The travel to take out of the clip's pose and report as root motion; by default none.
        root_motion: RootMotion,
        /// A steady travel, in the asset's units a second, for a clip that was authored in place.
        velocity: [f64; 3],
    }
    plain {
        /// The names of joints in `file`, each with the name of the rig's joint that it drives.
        joint_names: BTreeMap<String, String>,
        /// Corrections to the [humanoid](crate::Humanoid) that is found in `file`, from a part's name to its joint's.
        humanoid: BTreeMap<String, String>,
        /// Whether the clip is reflected from left to right; by default false. Its other settings describe it as its
        /// file has it, and are reflected too: markers and regions whose names say `left` or `right` change sides.
        mirror: bool,
        /// The names of markers to generate, each with the name of a foot's joint. The clip gets that marker, with the
        /// event key `footstep`, wherever that foot is planted.
        foot_plants: BTreeMap<String, String>,
        /// Whether `velocity` is found from the feet of `foot_plants`, as the one at which they stand still while
        /// planted; by default false.
        velocity_from_feet: bool,
    }
    lists {
        /// The tracks that hold the clip's markers and regions.
        tracks by track: MarkerTrack,
    }
}

/// How a clip is carried to another skeleton.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Retarget {
    /// Carries the clip between two [humanoids](crate::Humanoid), with any names, axes, proportions and rest poses.
    Humanoid,
}

definition! {
    /// A file, or a folder of files, from which a rig takes every clip. To give one of them settings, list it by its
    /// name in the rig's `clips`.
    ClipSet
    needs {
        /// The path of an asset or of a folder. An asset's clips keep their names. In a folder, a file with one clip
        /// gives it the file's name, and the clips of any other file are named `file/clip`.
        file: PathBuf,
    }
    optional {
        /// The text that goes before each clip's name; by default none.
        prefix: String,
        /// The options for reading the files; by default those of the rig's asset.
        import: ImportOptions,
        /// How the clips are carried from their own skeleton to the rig's; by default joints are matched by name.
        retarget: Retarget,
    }
    plain {
        /// The names of joints in the files, each with the name of the rig's joint that it drives.
        joint_names: BTreeMap<String, String>,
        /// Corrections to the [humanoid](crate::Humanoid) that is found in the files, from a part's name to its
        /// joint's.
        humanoid: BTreeMap<String, String>,
    }
}

/// The pose that an additive clip is measured from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reference {
    /// The skeleton's rest pose.
    Rest,
    /// The clip's own first frame.
    FirstFrame,
    /// The pose of the named clip, of the rig or of its asset, at this time in seconds.
    Clip(String, f64),
}

definition! {
    /// Which of a joint's movements are the character's travel.
    RootMotion
    needs {
        /// The name of the joint that travels, such as the root or the hips.
        joint: String,
    }
    optional {
        /// The axes along which travel is taken, as letters from `xyz`; by default `xz`, the ground.
        axes: String,
        /// The way that the skeleton faces at rest, in degrees from +Z towards +X; by default 0. With `yaw`,
        /// the pose is turned to face +Z.
        facing: f64,
    }
    plain {
        /// Whether the joint's turning about +Y is taken too; by default false.
        yaw: bool,
        /// Whether only the straight line from start to end is taken, at the mean heading; by default false. Sway then
        /// stays in the pose, and a loop never veers: the choice for a cycle cut from motion capture.
        steady: bool,
    }
}

definition! {
    /// Markers and regions that belong together. Queries and edges see all of a clip's tracks at once.
    MarkerTrack
    optional {
        /// The track's name, for people and tools.
        name: String,
        /// The frame rate of a track whose times are frames, in frames a second. Without it, the times are seconds.
        fps: f64,
    }
    lists {
        /// The track's markers, which are points in time.
        markers by marker: Marker,
        /// The track's regions, which are intervals of time.
        regions by region: Region,
    }
}

definition! {
    /// A named point in a clip, which raises an event when it is reached.
    Marker
    needs {
        /// The name by which synchronisation and edges refer to the marker.
        name: String,
        /// The marker's time from the clip's start, in seconds, or in frames if its track has `fps`.
        time: f64,
    }
    optional {
        /// The key of the marker's event; by default `name`.
        key: String,
        /// A note on the marker, for people to read.
        comment: String,
        /// The key of a bool or trigger parameter that releases the pause. It needs `pause`.
        until: String,
    }
    plain {
        /// Whether the clock holds at the marker until it is released; by default false.
        pause: bool,
    }
}

definition! {
    /// A named interval of a clip, which raises events when it is entered and left. It includes its start but not its
    /// end.
    Region
    needs {
        /// The name by which edges refer to the region, which is also the name of its slice.
        name: String,
        /// The region's start, from the clip's start, in seconds, or in frames if its track has `fps`.
        start: f64,
        /// The region's end, from the clip's start, in seconds, or in frames if its track has `fps`.
        end: f64,
    }
    optional {
        /// The key of the region's events; by default `name`.
        key: String,
        /// A note on the region, for people to read.
        comment: String,
        /// The looping of the region's slice. Giving it makes the region also a clip of its own, which shares the whole
        /// clip's keys.
        slice: Looping,
        /// The key of a bool or trigger parameter that releases the repetition. It needs `repeat`.
        until: String,
    }
    plain {
        /// Whether this is a loop region, which repeats until it is released; by default false.
        repeat: bool,
    }
}
