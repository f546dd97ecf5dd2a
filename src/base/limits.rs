//! The limits on what throng accepts.
//!
//! Input past a limit is refused with [`ErrorKind::Limit`](crate::ErrorKind::Limit), unless the limit says what happens
//! instead. A number past [`MAGNITUDE`] or [`EDGE_LAPS`], or a fixed scale past [`SCALE`], is refused with
//! [`ErrorKind::Invalid`](crate::ErrorKind::Invalid).

/// The most joints in a skeleton.
pub const JOINTS: usize = 16_384;
/// The most skinning matrices in a pose, over all skins.
pub const SKINNING_MATRICES: usize = 65_536;
/// The most float curves in a rig.
pub const CURVES: usize = 4_096;
/// The most clips in a rig, slices included.
pub const CLIPS: usize = 16_384;
/// The most rig files in a line of files that extend one another.
pub const EXTENDS: usize = 32;
/// The most masks in a rig.
pub const MASKS: usize = 1_024;
/// The most modifiers in a rig.
pub const MODIFIERS: usize = 256;
/// The most legs in a [`Feet`](crate::def::Feet) modifier.
pub const LEGS: usize = 16;
/// The greatest length of a clip, a timeline or a fade, in seconds: four hours.
pub const SECONDS: f64 = 14_400.0;
/// The greatest product of a compiled clip's frames and its skeleton's joints.
pub const JOINT_FRAMES: usize = 1 << 27;
/// The greatest size of any file that is read, in bytes.
pub const FILE_BYTES: u64 = 2 << 30;
/// The most numbers that are decoded from one asset.
pub const DECODED_NUMBERS: usize = 1 << 28;
/// The greatest width or height of an image, in pixels. On import, a larger image is a warning, and gives way to a
/// plain colour.
pub const IMAGE_SIDE: usize = 16_384;
/// The most bytes in all an asset's images together. An image past it is a warning, and gives way to a plain colour.
pub const IMAGE_BYTES: u64 = 1 << 30;
/// The most pixels in all an asset's images together. An image past it is a warning, and gives way to a plain colour.
pub const IMAGE_PIXELS: u64 = 1 << 30;
/// The most names in all the rules of a rig's `meshes`.
pub const MESH_NAMES: usize = 4_096;
/// The greatest product of a recording's characters and its frames.
pub const RECORDED_POSES: usize = 1 << 27;
/// The most tasks in a recipe, apart from its modifiers' inputs.
pub const TASKS: usize = 1_024;
/// The most poses that one recipe begins, its first included.
pub const RECIPE_POSES: usize = 128;
/// The most nodes in a rig's graph.
pub const NODES: usize = 8_192;
/// The greatest depth to which nodes are nested, machines included.
pub const DEPTH: usize = 24;
/// The greatest depth to which timelines and synchronised mixers are nested.
pub const CLOCK_DEPTH: usize = 4;
/// The greatest depth to which machines beneath mixers are nested.
pub const MACHINE_DEPTH: usize = 3;
/// The most triggers that are each read by two or more machines beneath the mixers of one state.
pub const SHARED_TRIGGERS: usize = 64;
/// The most children of one mixer.
pub const CHILDREN: usize = 256;
/// The most layers in a rig.
pub const LAYERS: usize = 32;
/// The most slots in a layer.
pub const SLOTS: usize = 8;
/// The most edges in a rig.
pub const EDGES: usize = 8_192;
/// The most markers and regions in one clip, taken together.
pub const MARKERS: usize = 4_096;
/// The most intervals between markers in one cycle of synchronised clips.
pub const SYNC_INTERVALS: usize = 256;
/// The most named sync groups in a rig.
pub const SYNC_GROUPS: usize = 16;
/// The most parameters in a crowd.
pub const PARAMETERS: usize = 4_096;
/// The greatest size of a [`Custom`](crate::Custom) parameter, in bytes.
pub const CUSTOM_BYTES: usize = 256;
/// The greatest magnitude of a float parameter, a mixer's point or a world position.
pub const MAGNITUDE: f32 = 1e15;
/// The greatest scale of a character; its inverse is the least. A parameter's value beyond them counts as the nearer.
pub const SCALE: f32 = 1e6;
/// The most laps that an edge can wait for, with [`Moment::Share`](crate::def::Moment::Share).
pub const EDGE_LAPS: f64 = 1e4;
/// The most characters in a crowd.
pub const CHARACTERS: usize = 1 << 26;
/// The most threads in a pool that throng starts, and the most jobs in a frame that the host runs.
pub const THREADS: usize = 1_024;
/// The most [outputs](crate::Crowd::name_output) that a crowd can write in turn.
pub const OUTPUTS: usize = 8;
/// The most [reliable events](crate::replication::Sender::send_reliably) from the oldest that a client has not
/// acknowledged to the newest.
pub const RELIABLE_EVENTS: usize = 65_536;
/// The greatest magnitude of one step or seek, in seconds: over 100 days.
pub const STEP_SECONDS: f64 = 1e7;
/// The most laps of a loop that one step plays singly. The rest raise each event once, with a count.
pub const LAPS: u32 = 16;
/// The most edges that one layer takes in one step. The rest of the step is played in the state reached.
pub const EDGES_A_STEP: usize = 256;
/// The most edges that one layer takes with no time passing between them.
pub const INSTANT_EDGES: usize = 16;
/// The least speed by which a length is divided. Any slower speed counts as this.
pub const SLOWEST_SPEED: f64 = 1e-4;
