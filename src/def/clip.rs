//! How a clip is taken from its file, and what is marked on it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::time::Looping;
use crate::def::import::ImportOptions;

definition! {
    /// A clip of the rig. One that the graph names and that needs none of this may be left out.
    ClipDef
    needs {
        /// What the graph and the host call it.
        name: String,
    }
    optional {
        /// Its name in its file, or `#3` for the clip of that index. By default `name`, or else the only
        /// clip of `file` that moves. With `mirror`, it can be another of the rig's `clips`, whose settings it takes.
        source: String,
        /// Another asset to take it from; joints are matched by name, unless it has `retarget`.
        file: PathBuf,
        /// Plays it on a skeleton other than that of its `file`. Its `root_motion`, `velocity` and `foot_plants` are
        /// measured on its own body, and carried over.
        retarget: Retarget,
        /// How to read `file`; by default as the rig's asset.
        import: ImportOptions,
        /// The start and end of the part to keep, which may take in keys before 0. Markers count from that start.
        trim: [f64; 2],
        /// Over this many last seconds, the pose is eased towards the first, so that the loop has no seam.
        close_loop: f64,
        /// By default it loops, except in a [`OneShot`](super::OneShot).
        looping: Looping,
        /// Makes it a delta from this pose.
        additive: Reference,
        /// Takes travel out of the pose and reports it.
        root_motion: RootMotion,
        /// Gives steady travel, in units a second, to a clip that was authored in place.
        velocity: [f64; 3],
    }
    plain {
        /// Joint names in `file`, each with the rig's joint that it drives.
        joint_names: BTreeMap<String, String>,
        /// Joints of `file` by the names of the [parts](crate::Humanoid) that they are, to correct what is found.
        humanoid: BTreeMap<String, String>,
        /// Makes it its own reflection. Its other settings describe it as its file has it, and are reflected too:
        /// markers and regions whose names say `left` or `right` change sides.
        mirror: bool,
        /// Marker names, each with a foot's joint. The clip gets a marker, with the event key `footstep`,
        /// wherever that foot is planted.
        foot_plants: BTreeMap<String, String>,
        /// Finds its `velocity` from the feet of `foot_plants`: the one at which they stand still while planted.
        velocity_from_feet: bool,
    }
    lists {
        /// Its markers and regions.
        tracks by track: MarkerTrack,
    }
}

/// How a clip is carried to another skeleton.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Retarget {
    /// Both are [humanoids](crate::Humanoid), with any names, axes, proportions and rest poses.
    Humanoid,
}

definition! {
    /// Every clip of a file, or of the files in a folder. To say more of one, list it in `clips` by its name.
    ClipSet
    needs {
        /// An asset, whose clips keep their names; or a folder, where a file with one clip gives it the file's name,
        /// and the clips of another are named `file/clip`.
        file: PathBuf,
    }
    optional {
        /// Goes before each name.
        prefix: String,
        /// How to read the files; by default as the rig's asset.
        import: ImportOptions,
        /// Plays the clips on a skeleton other than their own.
        retarget: Retarget,
    }
    plain {
        /// Joint names in the files, each with the rig's joint that it drives.
        joint_names: BTreeMap<String, String>,
        /// Joints of the files by the names of the [parts](crate::Humanoid) that they are, to correct what is found.
        humanoid: BTreeMap<String, String>,
    }
}

/// The pose that an additive clip is measured from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reference {
    /// The rest pose.
    Rest,
    /// The clip's own first frame.
    FirstFrame,
    /// A clip of the rig or of its asset, at a time.
    Clip(String, f64),
}

definition! {
    /// Which of a joint's movements are the character's travel.
    RootMotion
    needs {
        /// The joint that travels, such as the root or the hips.
        joint: String,
    }
    optional {
        /// Letters from `xyz`; by default `xz`, the ground.
        axes: String,
        /// The way that the skeleton faces at rest, in degrees from +Z towards +X; by default 0. With `yaw`,
        /// the pose is turned to face +Z.
        facing: f64,
    }
    plain {
        /// Also takes its turning about +Y.
        yaw: bool,
        /// Takes only the straight line from start to end, at the mean heading. Sway stays in the pose, and a
        /// loop never veers: the choice for a cycle cut from motion capture.
        steady: bool,
    }
}

definition! {
    /// Markers and regions that belong together. Queries and edges see all of a clip's tracks at once.
    MarkerTrack
    optional {
        /// For people and tools.
        name: String,
        /// With this, the track's times are frames at this rate.
        fps: f64,
    }
    lists {
        /// Its points.
        markers by marker: Marker,
        /// Its intervals.
        regions by region: Region,
    }
}

definition! {
    /// A point in a clip. Reaching it raises an event.
    Marker
    needs {
        /// What synchronisation and edges know it by.
        name: String,
        /// From the clip's start.
        time: f64,
    }
    optional {
        /// The event's key; by default `name`.
        key: String,
        /// For people.
        comment: String,
        /// A bool or trigger parameter that releases the pause.
        until: String,
    }
    plain {
        /// The clock holds here until it is released.
        pause: bool,
    }
}

definition! {
    /// An interval of a clip, with its start and without its end. Entering and leaving it raise events.
    Region
    needs {
        /// What edges know it by, and the name of its slice.
        name: String,
        /// From the clip's start.
        start: f64,
        /// From the clip's start.
        end: f64,
    }
    optional {
        /// The events' key; by default `name`.
        key: String,
        /// For people.
        comment: String,
        /// Makes it also a clip of its own, which loops in this way and shares the keys.
        slice: Looping,
        /// A bool or trigger parameter that releases the repetition.
        until: String,
    }
    plain {
        /// Makes it a loop region: it repeats until it is released.
        repeat: bool,
    }
}
