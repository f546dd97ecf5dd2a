//! Sizes past which input is refused with [`ErrorKind::Limit`](crate::ErrorKind::Limit).

/// Joints in a skeleton.
pub const JOINTS: usize = 16_384;
/// Skinning matrices in a pose, over all skins.
pub const SKINNING_MATRICES: usize = 65_536;
/// Float curves in a rig.
pub const CURVES: usize = 4_096;
/// Clips in a rig, slices included.
pub const CLIPS: usize = 16_384;
/// Rig files that extend one another, in a line.
pub const EXTENDS: usize = 32;
/// Masks in a rig.
pub const MASKS: usize = 1_024;
/// Modifiers in a rig.
pub const MODIFIERS: usize = 256;
/// Legs of [`Feet`](crate::def::Feet).
pub const LEGS: usize = 16;
/// The length of a clip, a timeline or a fade, in seconds: four hours.
pub const SECONDS: f64 = 14_400.0;
/// A compiled clip's frames times its skeleton's joints.
pub const JOINT_FRAMES: usize = 1 << 27;
/// The size of any file that is read, in bytes.
pub const FILE_BYTES: u64 = 2 << 30;
/// The numbers decoded from one asset.
pub const DECODED_NUMBERS: usize = 1 << 28;
/// The width and the height of an image, in pixels. A larger one is a warning, and gives way to a plain colour.
pub const IMAGE_SIDE: usize = 16_384;
/// The bytes of all an asset's images together. Those past it give way likewise.
pub const IMAGE_BYTES: u64 = 1 << 30;
/// The pixels of all an asset's images together. Those past it give way likewise.
pub const IMAGE_PIXELS: u64 = 1 << 30;
/// Names in all the rules of a rig's `meshes`.
pub const MESH_NAMES: usize = 4_096;
/// A recording's characters times its frames.
pub const RECORDED_POSES: usize = 1 << 27;
/// Tasks in a recipe, apart from its modifiers' inputs.
pub const TASKS: usize = 1_024;
/// Poses that one recipe begins, its first included.
pub const RECIPE_POSES: usize = 128;
/// Nodes in a rig's graph.
pub const NODES: usize = 8_192;
/// Nodes nested in one another, machines included.
pub const DEPTH: usize = 24;
/// Timelines and synchronised mixers nested in one another.
pub const CLOCK_DEPTH: usize = 4;
/// Machines beneath mixers, nested in one another.
pub const MACHINE_DEPTH: usize = 3;
/// Triggers that two or more machines beneath the mixers of one state both read.
pub const SHARED_TRIGGERS: usize = 64;
/// Children of one mixer.
pub const CHILDREN: usize = 256;
/// Layers in a rig.
pub const LAYERS: usize = 32;
/// Slots in a layer.
pub const SLOTS: usize = 8;
/// Edges in a rig.
pub const EDGES: usize = 8_192;
/// Markers and regions in one clip.
pub const MARKERS: usize = 4_096;
/// Intervals between markers in one cycle of synchronised clips.
pub const SYNC_INTERVALS: usize = 256;
/// Named sync groups in a rig.
pub const SYNC_GROUPS: usize = 16;
/// Parameters in a crowd.
pub const PARAMETERS: usize = 4_096;
/// The size of a [`Custom`](crate::Custom) parameter, in bytes.
pub const CUSTOM_BYTES: usize = 256;
/// The magnitude of a float parameter, a mixer's point or a world position.
pub const MAGNITUDE: f32 = 1e15;
/// A character's scale, and its inverse. A parameter's value beyond them counts as the nearer.
pub const SCALE: f32 = 1e6;
/// The laps that an edge can wait for.
pub const EXIT_LAPS: f64 = 1e4;
/// Characters in a crowd.
pub const CHARACTERS: usize = 1 << 26;
/// Threads in a pool that throng starts, and jobs in a frame that the host runs.
pub const THREADS: usize = 1_024;
/// The [outputs](crate::Crowd::name_output) that a crowd can write in turn.
pub const OUTPUTS: usize = 8;
/// [Reliable events](crate::replication::Sender::send_reliably) from the oldest that a client has not acknowledged to
/// the newest.
pub const RELIABLE_EVENTS: usize = 65_536;
/// The magnitude of one step or seek, in seconds: over 100 days.
pub const STEP_SECONDS: f64 = 1e7;
/// Laps of a loop that one step plays singly. The rest raise each event once, with a count.
pub const LAPS: u32 = 16;
/// Edges that one layer takes in one step. The rest of the step is played in the state reached.
pub const EDGES_A_STEP: usize = 256;
/// Edges that one layer takes with no time passing between them.
pub const INSTANT_EDGES: usize = 16;
/// Where a length is divided by a speed, a slower speed counts as this.
pub const SLOWEST_SPEED: f64 = 1e-4;
