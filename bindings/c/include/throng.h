// throng: a data-oriented, job-parallel crowd animation engine.
//
// - A call returns THRONG_STATUS_OK, or a failure whose message is in throng_error(). A failed call changes nothing.
// - A pointer must not be null, unless it is to an array of no items. The arrays of one call must not overlap.
//   Text is UTF-8 and ends in a zero. No call keeps a pointer.
// - A call that ends in `out, capacity, count` writes a list. It sets `*count` even when the list is longer than
//   `capacity`, and then returns THRONG_STATUS_BUFFER_SIZE.
// - Handles may be freed in any order, once each. Threads may share a rig; any other handle is for one thread at
//   a time. In a forked child, a handle from before the fork works on the calling thread alone, and so does the
//   shared pool if the parent had used it.
// - A character is a 64-bit handle, whose low 32 bits are its row: its index in every array by row.

#ifndef THRONG_H
#define THRONG_H

// Made by cbindgen. To make it again: THRONG_WRITE_HEADER=1 cargo test -p throng-c

#include <stddef.h>
#include <stdint.h>

// Local space: ten floats for each joint, relative to its parent. They are translation, rotation (x, y, z, w) and
// scale.
#define THRONG_SPACE_LOCAL 0

// Model space: a matrix of three rows of four for each joint, relative to the character.
#define THRONG_SPACE_MODEL 1

// Skinning space: a matrix of three rows of four for each joint of each skin, which is model times inverse bind.
#define THRONG_SPACE_SKINNING 2

// World space: model matrices, moved to the character's place in the world. A crowd that has shared poses refuses it.
#define THRONG_SPACE_WORLD 3

// World skinning space: skinning matrices, moved to the character's place in the world. A crowd that has shared poses
// refuses it.
#define THRONG_SPACE_WORLD_SKINNING 4

// An encoding of each joint as 16 floats: four columns that end in the translation. Join it to a space by `|`, in
// place of the default three rows of four.
#define THRONG_AS_MATRIX_4X4 256

// An encoding of each joint as 8 floats: a unit rotation (x, y, z, w), then the dual part. Join it to a space by `|`.
// It is refused where a joint has a scale.
#define THRONG_AS_DUAL_QUATERNION 512

// An encoding of each joint as 12 floats: a dual quaternion, then a scale along x, y and z that is applied before it,
// and a 0. Join it to a space by `|`.
#define THRONG_AS_SCALED_DUAL_QUATERNION 1024

// A flag that leaves out each skin that repeats an earlier one. Join it to a space by `|`, and see
// `throng_rig_skin_places`.
#define THRONG_WITHOUT_REPEATED_SKINS 4096

// The clip number that stands for the rest pose.
#define THRONG_REST 4294967295

// The clip number that stands for the additive clip that changes nothing.
#define THRONG_NO_CHANGE 4294967294

// The state number of a slot that plays a clip directly, with no state.
#define THRONG_NO_STATE 4294967295

// The handle that stands for no character, as in a vacant row.
#define THRONG_NO_CHARACTER 18446744073709551615ull

// A fade that goes at an even rate.
#define THRONG_FADE_LINEAR 0

// A fade that starts and ends slowly.
#define THRONG_FADE_SMOOTH 1

// A fade that starts slowly.
#define THRONG_FADE_EASE_IN 2

// A fade that ends slowly.
#define THRONG_FADE_EASE_OUT 3

// A parameter of one float.
#define THRONG_PARAMETER_FLOAT 0

// A parameter of two floats.
#define THRONG_PARAMETER_VEC2 1

// A parameter of one int.
#define THRONG_PARAMETER_INT 2

// A parameter that is true or false. It goes as one int, which is true unless it is 0.
#define THRONG_PARAMETER_BOOL 3

// A parameter that is written as a bool is, but stays true for only one step.
#define THRONG_PARAMETER_TRIGGER 4

// A parameter of a Rust host's own type, which cannot be read or written here.
#define THRONG_PARAMETER_CUSTOM 5

// A parameter of three floats.
#define THRONG_PARAMETER_VEC3 6

// The event of a playhead reaching a marker.
#define THRONG_EVENT_MARKER 0

// The event of a playhead entering a region.
#define THRONG_EVENT_REGION_ENTER 1

// The event of a playhead leaving a region, or of the region being interrupted.
#define THRONG_EVENT_REGION_EXIT 2

// The event of a state taking a slot.
#define THRONG_EVENT_STATE_ENTER 3

// The event of a state giving up its slot, once it has faded out.
#define THRONG_EVENT_STATE_EXIT 4

// The event of a watched parameter taking a new value.
#define THRONG_EVENT_CHANGED 5

// The event of an edge firing, in a crowd that watches edges.
#define THRONG_EVENT_EDGE 6

// A task that adds `clip` at `time` to the top pose, with `weight`.
#define THRONG_TASK_SAMPLE 0

// A task that puts a new, empty pose on top of the stack.
#define THRONG_TASK_BEGIN 1

// A task that takes the top pose and adds it to the one beneath with `weight`, as if it were a sample.
#define THRONG_TASK_MERGE 2

// A task that takes the top pose and moves the one beneath towards it, by `weight` and any `mask`.
#define THRONG_TASK_BLEND 3

// A task that takes the top pose and applies it to the one beneath as a delta, by `weight` and any `mask`.
#define THRONG_TASK_ADD 4

// A task that takes the top pose, a delta, back out of the one beneath, by `weight` and any `mask`. It undoes
// `THRONG_TASK_ADD`.
#define THRONG_TASK_SUBTRACT 5

// A task that takes the top pose and makes the one beneath the delta that takes the upper pose to the lower, by
// `weight` and any `mask`.
#define THRONG_TASK_DIFFERENCE 6

// A task that blends as `THRONG_TASK_BLEND` does, but together with the next blend on the same pose. Each upper pose
// has its weight, and the lower pose has what is left.
#define THRONG_TASK_BLEND_WITH_NEXT 7

// A task that gives the value in `weight` to the modifier input whose number is in `clip`. These come after all other
// tasks.
#define THRONG_TASK_INPUT 8

// The character has a pose of its own.
#define THRONG_POSING_OWN 0

// The character's pose index points into a palette of poses that all characters share.
#define THRONG_POSING_SHARED 1

// The character has no pose at all.
#define THRONG_POSING_UNSEEN 2

// The character has a pose of its own, from which the modifiers fade out. Queries and replication keep them.
#define THRONG_POSING_WITHOUT_MODIFIERS 3

// The clock plays once, and holds at its end.
#define THRONG_LOOPING_ONCE 0

// The clock starts again each time that it reaches its end.
#define THRONG_LOOPING_LOOP 1

// The clock turns round at each end; there and back is one cycle.
#define THRONG_LOOPING_PING_PONG 2

// The list of a rig's joints, in the order of local and model poses.
#define THRONG_LIST_JOINTS 0

// The list of a rig's clips, slices included.
#define THRONG_LIST_CLIPS 1

// The list of a rig's masks.
#define THRONG_LIST_MASKS 2

// The list of a rig's layers, from the bottom up.
#define THRONG_LIST_LAYERS 3

// The list of a rig's states, each named `layer/state`.
#define THRONG_LIST_STATES 4

// The list of a rig's layers, states and nodes. Number 0 is the bottom layer.
#define THRONG_LIST_NODES 5

// The list of a rig's curves, in the order of output.
#define THRONG_LIST_CURVES 6

// The list of a rig's parameters. They have the same numbers in its crowds.
#define THRONG_LIST_PARAMETERS 7

// The list of a rig's meshes.
#define THRONG_LIST_MESHES 8

// The list of a rig's warnings: what the importer and the compiler left out, mended or found odd.
#define THRONG_LIST_WARNINGS 9

// The list of a rig's edges, each as its name, a colon, and when it fires.
#define THRONG_LIST_EDGES 10

// The list of the inputs of a rig's modifiers, such as `0.weight`, for `THRONG_TASK_INPUT`.
#define THRONG_LIST_MODIFIER_INPUTS 11

// The list of the images of a rig's textures.
#define THRONG_LIST_IMAGES 12

// The baked rig carries its meshes and their images.
#define THRONG_BAKE_WITH_IMAGES 0

// The baked rig carries its meshes, with no textures.
#define THRONG_BAKE_WITHOUT_IMAGES 1

// The baked rig carries neither meshes nor images, as for a server. Its poses and bounds are the same.
#define THRONG_BAKE_WITHOUT_MESHES 2

// The pose index of a row that is vacant, or whose character is unseen.
#define THRONG_NO_POSE 4294967295

// The image number of a surface that has no texture.
#define THRONG_NO_IMAGE 4294967295

// The texture starts again outside 0 to 1.
#define THRONG_WRAP_REPEAT 0

// The texture's edge goes on outside 0 to 1.
#define THRONG_WRAP_CLAMP 1

// The texture goes back and forth outside 0 to 1.
#define THRONG_WRAP_MIRROR 2

// The surface is opaque, whatever its alpha.
#define THRONG_ALPHA_OPAQUE 0

// The surface is cut out where its alpha is below `cutoff`.
#define THRONG_ALPHA_CUTOUT 1

// The surface is blended over what lies behind, with its alpha as its share.
#define THRONG_ALPHA_BLEND 2

// The result of a call: success, or the kind of failure. Later releases may add failures.
typedef enum {
  // The call worked.
  THRONG_STATUS_OK = 0,
  // A file could not be read or written.
  THRONG_STATUS_IO,
  // A file or an argument is malformed, or a pointer is null.
  THRONG_STATUS_INVALID,
  // The input is well formed, but this build cannot use it.
  THRONG_STATUS_UNSUPPORTED,
  // The input is past one of the stated limits.
  THRONG_STATUS_LIMIT,
  // Nothing has the name that was given.
  THRONG_STATUS_UNKNOWN_NAME,
  // A parameter was used as a type that it does not have.
  THRONG_STATUS_WRONG_TYPE,
  // The character was despawned, or a snapshot is of another crowd.
  THRONG_STATUS_STALE,
  // Two things that must have the same pose hash, or the same schema, do not.
  THRONG_STATUS_MISMATCH,
  // An array is too short, or has the wrong length.
  THRONG_STATUS_BUFFER_SIZE,
  // The call met a bug in throng. Free the handles that it was given.
  THRONG_STATUS_PANIC,
} ThrongStatus;

// A skeleton, clips and meshes that are being put together from arrays.
typedef struct ThrongAsset ThrongAsset;

// Characters as they stood at one tick, encoded once for many senders.
typedef struct ThrongCapture ThrongCapture;

// Characters that share a rig, each with its own parameters, states and clocks.
typedef struct ThrongCrowd ThrongCrowd;

// Poses recipes, with no graph and no state.
typedef struct ThrongEvaluator ThrongEvaluator;

// A few joints of a rig.
typedef struct ThrongJointSet ThrongJointSet;

// A list of the packets that one of a sender's writes made. Written again and again, it reuses its memory.
typedef struct ThrongPackets ThrongPackets;

// Writes the parameters that packets bring into a crowd.
typedef struct ThrongParameterReceiver ThrongParameterReceiver;

// Writes a crowd's parameters into packets.
typedef struct ThrongParameterSender ThrongParameterSender;

// Holds the recipes that packets bring, and poses them.
typedef struct ThrongReceiver ThrongReceiver;

// A list of valid recipes for one rig.
typedef struct ThrongRecipes ThrongRecipes;

// Keeps what a crowd did, to be written as a file.
typedef struct ThrongRecorder ThrongRecorder;

// A skeleton with its compiled clips, masks and graph. It never changes, and threads may share it.
typedef struct ThrongRig ThrongRig;

// Writes a crowd's poses into packets.
typedef struct ThrongSender ThrongSender;

// Morphs and skins a rig's meshes on the CPU.
typedef struct ThrongSkinner ThrongSkinner;

// A copy of a crowd's state in memory.
typedef struct ThrongSnapshot ThrongSnapshot;

// Where a skin's joints are in a skinning pose.
typedef struct {
  // The index of the skin's first joint in the pose.
  uint32_t start;
  // The matrix, as three rows of four, that the vertices of the skin's meshes have to be moved by, once, before its
  // joints skin them. Only with `THRONG_WITHOUT_REPEATED_SKINS` can it be other than the identity.
  float vertex_transform[12];
} ThrongSkinPlace;

// A crowd's numbers of characters, rows and poses.
typedef struct {
  // The number of characters that are alive.
  size_t characters;
  // The length of every array by row: one more than the highest row ever used.
  size_t rows;
  // The number of poses that the output must have room for.
  size_t poses;
} ThrongSizes;

// The buffers that poses are written to, and their format. Pose `i` starts at `i` times `throng_rig_pose_len`.
typedef struct {
  // The poses' format: one of the `SPACE_` numbers, perhaps joined by `|` with an `AS_` number and
  // `WITHOUT_REPEATED_SKINS`.
  uint32_t space;
  // The buffer for the poses' joints. Any buffer works; one aligned to 64 bytes is the fastest.
  float *joints;
  // The length of `joints`, in floats.
  size_t joints_len;
  // The buffer for each pose's curves, or null if they are not wanted.
  float *curves;
  // The length of `curves`, in floats.
  size_t curves_len;
} ThrongOutput;

// An instance record, which is what a renderer needs to draw one character: 32 bytes that a shader reads as they are.
typedef struct {
  // The position of the character's origin in the world.
  float position[3];
  // The character's size against the rig's: 1, or 0 in a record that stands for no one.
  float scale;
  // The sine of the character's heading, which is a turn about +Y.
  float sine;
  // The cosine of the character's heading.
  float cosine;
  // The character's pose index, or `THRONG_NO_POSE` if it is not to be drawn.
  uint32_t pose;
  // The character's row, or `UINT32_MAX` in a record that stands for no one.
  uint32_t row;
} ThrongInstance;

// The buffers for poses, and for the sockets and instance records that are written beside them. A buffer that is null,
// with a length of 0, is not wanted.
typedef struct {
  // The size of this struct: set it to `sizeof(ThrongOutputs)`.
  size_t size;
  // The buffers that the poses are written to, and their format.
  ThrongOutput poses;
  // The set of sockets to write, or null for none.
  const ThrongJointSet *socket_set;
  // The buffer for the sockets of each pose, which therefore follow what is drawn. They have the poses' encoding,
  // and are in the world if the poses are, and otherwise in model space.
  float *sockets;
  // The length of `sockets`, in floats.
  size_t sockets_len;
  // The buffer for instance records. A crowd writes `throng_crowd_instance_count` of them in its own order, and like
  // poses only when they change; it must keep world transforms. A receiver writes one for each row.
  ThrongInstance *instances;
  // The length of `instances`, in records.
  size_t instances_len;
} ThrongOutputs;

// The work that a crowd's last frame did.
typedef struct {
  // The number of characters that were stepped.
  size_t stepped;
  // The number of poses that were written.
  size_t posed;
  // The number of clips that were sampled.
  size_t samples;
  // The seconds spent in parameters, time, sampling, blending and the hierarchy, in that order, added up over
  // threads.
  double seconds[5];
} ThrongStats;

// Something that happened to one character.
typedef struct {
  // The handle of the character that the event happened to.
  uint64_t character;
  // The kind of event: one of the `EVENT_` numbers.
  uint32_t kind;
  // The event key of the marker, region, state, parameter or edge.
  uint32_t key;
  // The time of the event, in seconds from the start of the character's step.
  float time;
  // The event's weight: its clip's, times its slot's and its layer's. It is 1 for a state or a parameter.
  float weight;
  // The number of times that the event happened, which is above 1 only in a step of many laps.
  uint32_t count;
  // The serial of the slot that raised the event.
  uint16_t slot;
  // The layer of the slot that raised the event.
  uint8_t layer;
  // Whether the event is an exit that playing did not reach: 1 if so, and otherwise 0.
  uint8_t interrupted;
} ThrongEvent;

// Where a node stands in its own time.
typedef struct {
  // The node's length, in seconds at normal speed.
  double length;
  // The node's position in seconds, from 0 to its length.
  double position;
  // The rate at which the position moves against the parent's time. It is negative when playing backwards.
  double speed;
  // The time until the end of the current cycle, in the parent's seconds.
  double remaining;
  // The number of cycles that the node has completed.
  uint32_t cycles;
  // What the node does at its end: one of the `LOOPING_` numbers.
  uint8_t looping;
  // Whether the node does not loop and has reached its end: 1 if so, and otherwise 0.
  uint8_t ended;
  // Whether a slot plays the node. With 0 none does, and the other fields are 0.
  uint8_t playing;
} ThrongTimeInfo;

// One slot of a character's layer: an entry into a state, which is playing or fading out.
typedef struct {
  // The time of the state's tree of nodes.
  ThrongTimeInfo time;
  // The number of the state, or `THRONG_NO_STATE` for a clip that is played directly.
  uint32_t state;
  // The slot's weight, from 0 to 1. The weights of a layer's slots sum to 1.
  float weight;
  // The slot's serial, which its events carry too.
  uint16_t serial;
} ThrongSlot;

// A level of detail. All zeros is full detail.
typedef struct {
  // How the character is posed: one of the `POSING_` numbers.
  uint8_t posing;
  // The character's share of poses under a budget; 0 counts as 1.
  uint8_t priority;
  // The number of frames from one of the character's own poses to the next; 0 counts as 1.
  uint16_t pose_every;
  // The number of frames from one of the character's steps to the next; 0 counts as 1.
  uint16_t step_every;
  // The number of a mask: only its joints, and their ancestors, move.
  uint16_t mask;
  // Whether the level has a mask. With 0, `mask` is not read.
  uint16_t has_mask;
} ThrongDetail;

// Where a crowd is seen from, and the levels of detail that follow from that.
typedef struct {
  // The size of this struct: set it to `sizeof(ThrongCamera)`.
  size_t size;
  // The camera's position in the world. Distances are from here to characters' origins.
  float position[3];
  // The share by which a character must be past a boundary before its level changes, such as 0.1.
  float hysteresis;
  // The levels of detail, from the nearest out.
  const ThrongDetail *levels;
  // The number of levels.
  size_t level_count;
  // The distances at which levels start, one fewer than the levels: level `i + 1` starts at boundary `i`. A last one
  // of `INFINITY` starts the level for characters that are out of view.
  const float *boundaries;
  // A level of detail that is not among `levels`, or null. Characters that the host has given it are left alone.
  const ThrongDetail *exception;
  // The projection times the view, as 16 floats in four columns; or null, to see in every direction.
  const float *world_to_clip;
  // The distance by which a character must be beyond one of the view's four sides to be out of view. It counts only
  // with `world_to_clip`.
  float radius;
} ThrongCamera;

// A run of indices from `start` up to, but not including, `end`.
typedef struct {
  // The first index of the run.
  size_t start;
  // The index one past the last of the run.
  size_t end;
} ThrongRange;

// A ground given as heights at evenly spaced points of the world's x and z, between which it is bilinear. Outside them
// there is no ground, nor beside one that is not finite.
typedef struct {
  // The size of this struct: set it to `sizeof(ThrongHeightGrid)`.
  size_t size;
  // The `columns` times `rows` heights, which go along x and then along z.
  const float *heights;
  // The number of heights along x, which is at least 2.
  size_t columns;
  // The number of heights along z, which is at least 2.
  size_t rows;
  // The x and z of the first height, in the world.
  float origin[2];
  // The distance from one height to the next, along x and along z.
  float spacing[2];
} ThrongHeightGrid;

// One step of a recipe, which is a postfix program over a stack of poses. The stack starts with one pose and must end
// with one.
typedef struct {
  // The kind of task: one of the `TASK_` numbers, each of which says what fields it reads.
  uint32_t kind;
  // The number of the clip to sample, or for `THRONG_TASK_INPUT` that of the modifier input.
  uint32_t clip;
  // The time at which to sample the clip, in seconds. It is clamped to the clip.
  float time;
  // The task's weight, which is not negative; or for `THRONG_TASK_INPUT` the input's value, which may be.
  float weight;
  // The number of the mask that scales the weight joint by joint.
  uint16_t mask;
  // Whether the task has a mask. With 0, `mask` is not read.
  uint16_t has_mask;
} ThrongTask;

// One vertex of a mesh, in the bind pose.
typedef struct {
  // The vertex's position, in the asset's units.
  float position[3];
  // The vertex's normal, of unit length.
  float normal[3];
  // The four joints that move the vertex, counted from the start of its mesh's skin: see the mesh's `first_matrix`.
  uint16_t joints[4];
  // The weight of each of `joints`. The four sum to 1.
  float weights[4];
} ThrongVertex;

// A mesh: skinned triangles of one material. `throng_rig_surface` gives the rest of that material. The arrays last as
// long as the rig's handle.
typedef struct {
  // The mesh's vertices, ready to upload.
  const ThrongVertex *vertices;
  // The number of vertices.
  size_t vertex_count;
  // The indices of each triangle's three vertices, counter-clockwise.
  const uint32_t *indices;
  // The number of indices, which is three times that of the triangles.
  size_t index_count;
  // The index of the matrix at which the mesh's skin starts in a skinning pose. It holds only for a pose with
  // repeated skins, which is the default; `throng_rig_skin_places` serves any format.
  size_t first_matrix;
  // The colour of the whole mesh, as linear red, green, blue and alpha.
  float base_color[4];
} ThrongMesh;

// How a mesh looks: its base colour, times `colors`, times its image. The arrays last as long as the rig's handle.
typedef struct {
  // The size of this struct: set it to `sizeof(ThrongSurface)` before the call.
  size_t size;
  // Each vertex's texture coordinates, as two floats from the image's top left; or null.
  const float *uvs;
  // Each vertex's colour, as linear red, green, blue and alpha; or null.
  const float *colors;
  // The number of morph targets that the mesh has.
  uint32_t morph_count;
  // The number of the texture's image in `THRONG_LIST_IMAGES`, or `THRONG_NO_IMAGE`.
  uint32_t image;
  // How the texture wraps along u and along v: one of the `WRAP_` numbers for each.
  uint8_t wrap[2];
  // Whether the texture's pixels stay square when enlarged: 1 if so, and otherwise 0.
  uint8_t is_nearest;
  // Whether the backs of triangles show too: 1 if so, and otherwise 0.
  uint8_t is_double_sided;
  // What the surface's alpha does: one of the `ALPHA_` numbers.
  uint8_t alpha;
  // The alpha below which the surface is cut out, for `THRONG_ALPHA_CUTOUT`; otherwise 0.
  float cutoff;
} ThrongSurface;

// What a morph target adds to one vertex, at a weight of 1.
typedef struct {
  // The index of the vertex among the mesh's.
  uint32_t vertex;
  // The offset that is added to the vertex's position.
  float position[3];
  // The offset that is added to the vertex's normal.
  float normal[3];
} ThrongMorphOffset;

// One morph target of a mesh. Its array lasts as long as the rig's handle.
typedef struct {
  // The size of this struct: set it to `sizeof(ThrongMorph)` before the call.
  size_t size;
  // The offsets of only the vertices that the morph target moves, in rising order of vertex.
  const ThrongMorphOffset *offsets;
  // The number of offsets.
  size_t offset_count;
  // The number of the curve that weighs the morph target.
  uint32_t curve;
} ThrongMorph;

// An image file, still encoded. Its bytes and text last as long as the rig's handle.
typedef struct {
  // The size of this struct: set it to `sizeof(ThrongImage)` before the call.
  size_t size;
  // The bytes of the whole image file.
  const uint8_t *bytes;
  // The length of the file, in bytes.
  size_t len;
  // The file's media type, such as "image/png".
  const char *media_type;
  // The image's width, in pixels.
  uint32_t width;
  // The image's height, in pixels.
  uint32_t height;
} ThrongImage;

// A callback that is told how many of a file's bytes are written. If it returns other than 0, the file is not written.
typedef int32_t (*ThrongProgress)(void *context, uint64_t done, uint64_t total);

// A skeleton in its rest pose. Each array is by joint.
typedef struct {
  // The size of this struct: set it to `sizeof(ThrongSkeletonArrays)`.
  size_t size;
  // The number of joints.
  size_t joint_count;
  // The name of each joint.
  const char *const *names;
  // The index of each joint's parent, or -1 for a root. A parent comes before its children.
  const int32_t *parents;
  // Each joint's translation from its parent, as three floats; or null, for none.
  const float *translations;
  // Each joint's rotation against its parent, as four floats (x, y, z, w); or null, for none.
  const float *rotations;
  // Each joint's scale, as three floats; or null, for a scale of 1.
  const float *scales;
} ThrongSkeletonArrays;

// A clip with a key for every joint at each time, between which it is linear. What is null holds the rest pose.
typedef struct {
  // The size of this struct: set it to `sizeof(ThrongClipArrays)`.
  size_t size;
  // The clip's name, which must be unique among the asset's clips.
  const char *name;
  // The number of keys, which is the length of `times`.
  size_t key_count;
  // The time of each key, in seconds from 0. The times never fall.
  const float *times;
  // The translations, as three floats each, by key and then by joint; or null, for those of the rest pose.
  const float *translations;
  // The rotations, as four floats each (x, y, z, w), by key and then by joint; or null, for those of the rest pose.
  const float *rotations;
  // The scales, as three floats each, by key and then by joint; or null, for those of the rest pose.
  const float *scales;
  // The translations of the first joint alone, as three floats a key, in place of `translations`; or null.
  const float *root_translations;
  // The number of curves that the clip animates.
  size_t curve_count;
  // The name of each curve.
  const char *const *curve_names;
  // The curves' values, by curve and then by key.
  const float *curve_values;
} ThrongClipArrays;

// A skinned mesh to add to an asset. Its arrays are by vertex, unless they say otherwise.
typedef struct {
  // The size of this struct: set it to `sizeof(ThrongMeshArrays)`.
  size_t size;
  // The mesh's name, by which a rig file's `meshes` refers to it.
  const char *name;
  // The number of vertices.
  size_t vertex_count;
  // Each vertex's position in the bind pose, as three floats.
  const float *positions;
  // The number of triangles.
  size_t triangle_count;
  // The indices of each triangle's three vertices, counter-clockwise.
  const uint32_t *indices;
  // The number of weights that each vertex has. The four heaviest are kept.
  size_t weight_count;
  // The joint weights, `weight_count` for each vertex.
  const float *weights;
  // The skeleton's joint for each weight; or null, if a vertex has a weight for each joint in turn.
  const int32_t *joints;
  // Each vertex's normal, as three floats; or null, to work them out from the triangles.
  const float *normals;
  // Each vertex's texture coordinates, as two floats from the image's top left; or null.
  const float *uvs;
  // Each vertex's colour, as linear red, green, blue and alpha; or null.
  const float *colors;
  // Each joint's inverse bind matrix, as three rows of four; or null, for a mesh that was modelled round the rest
  // pose.
  const float *inverse_binds;
  // The colour of the whole mesh, as linear red, green, blue and alpha; or null, for white.
  const float *base_color;
  // The length of `image` in bytes, or 0 for no texture.
  size_t image_len;
  // The mesh's texture, as the bytes of an image file.
  const uint8_t *image;
  // The alpha below which the surface is cut out; with 0 it is opaque.
  float cutoff;
  // The number of morph targets.
  size_t morph_count;
  // The name of the curve that weighs each morph target.
  const char *const *morph_names;
  // The offsets that the morph targets add to positions, as three floats each, by morph target and then by vertex.
  const float *morph_offsets;
} ThrongMeshArrays;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Gives the message of this thread's last failure, which lasts until its next. It is never null.
const char *throng_error(void);

// Gives the library's version, such as "0.1.0".
const char *throng_version(void);

// Chooses the SIMD instructions of the handles that are made from now on: "portable", "avx2", "avx512" or "auto". The
// default is "auto", the widest that the processor has. The results are the same bits with each.
ThrongStatus throng_set_simd(const char *name);

// Gives the SIMD back end that new handles use, as `throng_set_simd` chose it: "portable", "avx2" or "avx512".
const char *throng_simd(void);

// Loads a rig file, a baked rig or an asset. An asset's rig has all its clips, and the int parameter `clip`
// picks the one that loops.
ThrongStatus throng_rig_load(const char *path, ThrongRig **out);

// Compiles the text of a rig file, whose paths are relative to `folder`.
ThrongStatus throng_rig_from_text(const char *text, const char *folder, ThrongRig **out);

// Loads a baked rig from memory.
ThrongStatus throng_rig_from_baked(const uint8_t *bytes, size_t len, ThrongRig **out);

// Creates the rig of the built-in character.
ThrongStatus throng_rig_mannequin(ThrongRig **out);

// Creates a rig of the built-in character's clips and graph on the humanoid in an asset's file, which is turned to
// face +Z.
ThrongStatus throng_rig_mannequin_on(const char *path, ThrongRig **out);

// Frees a rig. Null does nothing.
void throng_rig_free(ThrongRig *rig);

// Writes a rig as the bytes of a baked file, with its meshes and their images.
ThrongStatus throng_rig_to_baked(const ThrongRig *rig, uint8_t *out, size_t capacity, size_t *count);

// Writes a rig as the bytes of a baked file, with as much of its meshes as one of the `BAKE_` numbers says.
ThrongStatus throng_rig_to_baked_with(const ThrongRig *rig,
                                      uint32_t meshes,
                                      uint8_t *out,
                                      size_t capacity,
                                      size_t *count);

// Gives the length of a rig's list, which is one of the `LIST_` numbers. An item's number is its position in its list.
ThrongStatus throng_rig_count(const ThrongRig *rig,
                              uint32_t list,
                              uint32_t *out);

// Gives the name of an item in one of a rig's lists. The text lasts as long as the rig's handle.
ThrongStatus throng_rig_name(const ThrongRig *rig, uint32_t list, uint32_t number, const char **out);

// Gives the number of the first item that has a name, in one of a rig's lists.
ThrongStatus throng_rig_find(const ThrongRig *rig, uint32_t list, const char *name, uint32_t *out);

// Gives the number of the joint that is a part of a humanoid's body, such as `left_hand`. The parts are searched for
// at each call. It fails if the skeleton is no humanoid, or has no such part.
ThrongStatus throng_rig_find_part(const ThrongRig *rig,
                                  const char *part,
                                  uint32_t *out);

// Gives the number of floats in one pose's joints, in the format `space`.
ThrongStatus throng_rig_pose_len(const ThrongRig *rig, uint32_t space, size_t *out);

// Gives a hash of a rig's compiled clips, masks and modifiers. Rigs that agree in it make the same pose of any recipe.
ThrongStatus throng_rig_pose_hash(const ThrongRig *rig,
                                  uint64_t *out);

// Lists each joint's parent, or -1 for a root.
ThrongStatus throng_rig_parents(const ThrongRig *rig, int32_t *out, size_t capacity, size_t *count);

// Lists the joint of each skinning matrix in a pose with repeated skins. The list is empty if the rig has no skin.
ThrongStatus throng_rig_skin_joints(const ThrongRig *rig, uint32_t *out, size_t capacity, size_t *count);

// Lists where each skin's joints are in a skinning pose of the format `space`.
ThrongStatus throng_rig_skin_places(const ThrongRig *rig,
                                    uint32_t space,
                                    ThrongSkinPlace *out,
                                    size_t capacity,
                                    size_t *count);

// Gives a clip's length, in seconds.
ThrongStatus throng_rig_clip_length(const ThrongRig *rig, uint32_t clip, double *out);

// Gives the time of a clip's first marker called `name`, in seconds.
ThrongStatus throng_rig_marker(const ThrongRig *rig, uint32_t clip, const char *name, double *out);

// Gives the start and end of a clip's first region called `name`, in seconds.
ThrongStatus throng_rig_region(const ThrongRig *rig, uint32_t clip, const char *name, double *start, double *end);

// Writes a box round the meshes in each of `count` skinning poses, as six floats: its least and greatest corners. The
// poses are 3x4 matrices with repeated skins, and `poses_len` counts floats.
ThrongStatus throng_rig_bounds(const ThrongRig *rig,
                               const float *poses,
                               size_t poses_len,
                               float *out,
                               size_t count);

// Creates an empty crowd, which works on `threads` threads. With 1 that is the caller's, and no thread is started;
// with 0, a pool of one for each core that the whole process shares.
ThrongStatus throng_crowd_new(const ThrongRig *rig, size_t threads, ThrongCrowd **out);

// Frees a crowd. Null does nothing.
void throng_crowd_free(ThrongCrowd *crowd);

// Adds `count` characters in the lowest free rows, and writes their handles.
ThrongStatus throng_crowd_spawn(ThrongCrowd *crowd, uint64_t *out, size_t count);

// Removes characters. Others may take over their pose indices.
ThrongStatus throng_crowd_despawn(ThrongCrowd *crowd, const uint64_t *characters, size_t count);

// Gives a crowd's numbers of characters, rows and poses as they are now.
ThrongStatus throng_crowd_sizes(const ThrongCrowd *crowd, ThrongSizes *out);

// Writes the handle of the character in each row, or `THRONG_NO_CHARACTER` for a vacant row.
ThrongStatus throng_crowd_characters(const ThrongCrowd *crowd, uint64_t *out, size_t rows);

// Steps a crowd by `dt` seconds and writes the poses, in one pass.
ThrongStatus throng_crowd_update(ThrongCrowd *crowd, double dt, ThrongOutput out);

// Steps a crowd by `dt` seconds without posing it, as on a server: parameters, time, events and root motion alone.
ThrongStatus throng_crowd_step(ThrongCrowd *crowd, double dt);

// Writes a crowd's poses as of the last step.
ThrongStatus throng_crowd_pose(ThrongCrowd *crowd, ThrongOutput out);

// Steps a crowd by `dt` seconds and writes the poses, as `throng_crowd_update` does, with sockets or instance records.
ThrongStatus throng_crowd_update_into(ThrongCrowd *crowd,
                                      double dt,
                                      const ThrongOutputs *out);

// Writes a crowd's poses as of the last step, as `throng_crowd_pose` does, with sockets or instance records.
ThrongStatus throng_crowd_pose_into(ThrongCrowd *crowd, const ThrongOutputs *out);

// Gives the counts and times of a crowd's last update, step or pose.
ThrongStatus throng_crowd_stats(const ThrongCrowd *crowd, ThrongStats *out);

// Lists the events of a crowd's last step.
ThrongStatus throng_crowd_events(const ThrongCrowd *crowd, ThrongEvent *out, size_t capacity, size_t *count);

// Gives the number that the events of a marker, region or state carry. A key that the rig lacks comes into being,
// unless the schema is frozen.
ThrongStatus throng_crowd_event_key(ThrongCrowd *crowd, const char *key, uint32_t *out);

// Writes the text of an event key, with its closing zero.
ThrongStatus throng_crowd_event_name(const ThrongCrowd *crowd,
                                     uint32_t key,
                                     char *out,
                                     size_t capacity,
                                     size_t *count);

// Writes each row's root motion in the last step, in its own frame, as four floats: x, y, z and a turn about +Y in
// radians.
ThrongStatus throng_crowd_root_motions(const ThrongCrowd *crowd, float *out, size_t rows);

// Makes a crowd add each character's root motion to a world transform of its own, from now on.
ThrongStatus throng_crowd_keep_world_transforms(ThrongCrowd *crowd);

// Writes each row's world transform as four floats: x, y, z and a heading about +Y in radians. The crowd must keep
// world transforms.
ThrongStatus throng_crowd_worlds(const ThrongCrowd *crowd, float *out, size_t rows);

// Sets characters' world transforms from four floats each: x, y, z and a heading about +Y in radians. The crowd must
// keep world transforms.
ThrongStatus throng_crowd_set_worlds(ThrongCrowd *crowd,
                                     const uint64_t *characters,
                                     size_t count,
                                     const float *worlds);

// Sets characters' world transforms as `throng_crowd_set_worlds` does, but as jumps: a receiver never shows the
// characters on the way.
ThrongStatus throng_crowd_teleport(ThrongCrowd *crowd,
                                   const uint64_t *characters,
                                   size_t count,
                                   const float *worlds);

// Rounds the world transforms that a crowd gives out from now on, so that a sender needs few bytes for them and both
// ends still have the same bits. Positions go to the largest power of two that is at most `step`, in the asset's
// units; 0 ends the rounding.
ThrongStatus throng_crowd_round_world_transforms(ThrongCrowd *crowd,
                                                 float step);

// Gives the number of the parameter called `key`, whose type `kind` is one of the `PARAMETER_` numbers. A new key
// comes into being, unless the schema is frozen.
ThrongStatus throng_crowd_parameter(ThrongCrowd *crowd, const char *key, uint32_t kind, uint32_t *out);

// Gives a parameter's type, as one of the `PARAMETER_` numbers.
ThrongStatus throng_crowd_parameter_type(const ThrongCrowd *crowd, uint32_t parameter, uint32_t *out);

// Writes a float or vector parameter for some characters. `len` counts floats.
ThrongStatus throng_crowd_set_floats(ThrongCrowd *crowd,
                                     uint32_t parameter,
                                     const uint64_t *characters,
                                     size_t count,
                                     const float *values,
                                     size_t len);

// Writes a float or vector parameter for some characters, so that even a smoothed one is at the values at once. `len`
// counts floats.
ThrongStatus throng_crowd_snap_floats(ThrongCrowd *crowd,
                                      uint32_t parameter,
                                      const uint64_t *characters,
                                      size_t count,
                                      const float *values,
                                      size_t len);

// Writes an int, bool or trigger parameter for some characters.
ThrongStatus throng_crowd_set_ints(ThrongCrowd *crowd,
                                   uint32_t parameter,
                                   const uint64_t *characters,
                                   size_t count,
                                   const int32_t *values,
                                   size_t len);

// Writes a float or vector parameter for every character, by row. `len` counts floats.
ThrongStatus throng_crowd_set_all_floats(ThrongCrowd *crowd, uint32_t parameter, const float *values, size_t len);

// Writes an int, bool or trigger parameter for every character, by row.
ThrongStatus throng_crowd_set_all_ints(ThrongCrowd *crowd, uint32_t parameter, const int32_t *values, size_t len);

// Writes a float or vector parameter for the characters in some rows. `len` counts floats. A long write is shared
// among the crowd's threads.
ThrongStatus throng_crowd_set_rows_floats(ThrongCrowd *crowd,
                                          uint32_t parameter,
                                          const uint32_t *rows,
                                          size_t count,
                                          const float *values,
                                          size_t len);

// Writes an int, bool or trigger parameter for the characters in some rows. A long write is shared among the crowd's
// threads.
ThrongStatus throng_crowd_set_rows_ints(ThrongCrowd *crowd,
                                        uint32_t parameter,
                                        const uint32_t *rows,
                                        size_t count,
                                        const int32_t *values,
                                        size_t len);

// Reads the values that were last written to a float or vector parameter, by row. `len` counts floats.
ThrongStatus throng_crowd_get_all_floats(ThrongCrowd *crowd, uint32_t parameter, float *out, size_t len);

// Reads the values that were last written to an int, bool or trigger parameter, by row.
ThrongStatus throng_crowd_get_all_ints(ThrongCrowd *crowd, uint32_t parameter, int32_t *out, size_t len);

// Watches a parameter: from now on, a step that finds a character's value changed raises an event. Gives the key of
// those events.
ThrongStatus throng_crowd_watch(ThrongCrowd *crowd,
                                uint32_t parameter,
                                uint32_t *out);

// Freezes a crowd's schema, so that from now on it refuses any key that does not exist. Gives a hash of the
// parameters' keys and types.
ThrongStatus throng_crowd_freeze(ThrongCrowd *crowd, uint64_t *schema_hash);

// Fades characters to a state at the start of the next step, over `fade` seconds on one of the `FADE_` curves.
ThrongStatus throng_crowd_play(ThrongCrowd *crowd,
                               const uint64_t *characters,
                               size_t count,
                               uint32_t state,
                               double fade,
                               uint32_t curve);

// Fades characters to a bare clip on a layer at the start of the next step, over `fade` seconds on one of the `FADE_`
// curves.
ThrongStatus throng_crowd_play_clip(ThrongCrowd *crowd,
                                    const uint64_t *characters,
                                    size_t count,
                                    uint32_t layer,
                                    uint32_t clip,
                                    double fade,
                                    uint32_t curve);

// Puts a node at a position in seconds for each character, without raising the events that it skips. Node 0 gives a
// new character its phase.
ThrongStatus throng_crowd_seek(ThrongCrowd *crowd,
                               const uint64_t *characters,
                               size_t count,
                               uint32_t node,
                               const double *positions);

// Plays a node to a position in seconds for each character, and raises what it passes with the next step's events. A
// position counts from the start of the node's current cycle: in a 1 s loop, 1.25 is in the next cycle. To follow a
// phase, use `throng_crowd_sweep_phases`.
ThrongStatus throng_crowd_sweep(ThrongCrowd *crowd,
                                const uint64_t *characters,
                                size_t count,
                                uint32_t node,
                                const double *positions);

// Writes each row's phase in a node: its position as a share of that node's length. It is NaN in a vacant row, and
// where the node is not playing.
ThrongStatus throng_crowd_phases(const ThrongCrowd *crowd, uint32_t node, float *out, size_t rows);

// Plays a node of each row to a phase from 0 to 1, and raises what it passes with the next step's events. It goes
// round a loop by the nearer way. NaN leaves a row alone. For one crowd to drive another, give the driven node a speed
// of 0.
ThrongStatus throng_crowd_sweep_phases(ThrongCrowd *crowd,
                                       uint32_t node,
                                       const float *phases,
                                       size_t rows);

// Puts a node of each row at a phase from 0 to 1, without raising the events that it skips. NaN leaves a row alone.
ThrongStatus throng_crowd_seek_phases(ThrongCrowd *crowd,
                                      uint32_t node,
                                      const float *phases,
                                      size_t rows);

// Makes each edge that fires from now on raise a `THRONG_EVENT_EDGE`, whose key is the edge's name.
ThrongStatus throng_crowd_watch_edges(ThrongCrowd *crowd);

// Writes a line of text for each edge out of a character's current states, which says what keeps it from firing. The
// text is for people, and has its closing zero. Ask between your writes and the step.
ThrongStatus throng_crowd_explain_edges(const ThrongCrowd *crowd,
                                        uint64_t character,
                                        char *out,
                                        size_t capacity,
                                        size_t *count);

// Lets these characters' clips go on past the next pause point or loop region.
ThrongStatus throng_crowd_release(ThrongCrowd *crowd, const uint64_t *characters, size_t count);

// Gives where a character's node stands in its own time, in the newest slot that plays it.
ThrongStatus throng_crowd_time_info(const ThrongCrowd *crowd,
                                    uint64_t character,
                                    uint32_t node,
                                    ThrongTimeInfo *out);

// Gives a character's weight for a node within its mixer, for a layer, or for a state's slots.
ThrongStatus throng_crowd_weight(const ThrongCrowd *crowd, uint64_t character, uint32_t node, float *out);

// Lists the slots of a character's layer, at most 8, from the oldest to the current state's.
ThrongStatus throng_crowd_slots(const ThrongCrowd *crowd,
                                uint64_t character,
                                uint32_t layer,
                                ThrongSlot *out,
                                size_t capacity,
                                size_t *count);

// Gives characters a level of detail. Pose indices change.
ThrongStatus throng_crowd_set_detail(ThrongCrowd *crowd,
                                     const uint64_t *characters,
                                     size_t count,
                                     ThrongDetail detail);

// Chooses each character's level of detail from its distance, given by row. There is one boundary fewer than there are
// levels, and a character keeps its level until it is past a boundary by the share `hysteresis`, such as 0.1.
ThrongStatus throng_crowd_set_details_by_distance(ThrongCrowd *crowd,
                                                  const ThrongDetail *levels,
                                                  size_t count,
                                                  const float *boundaries,
                                                  float hysteresis,
                                                  const float *distances,
                                                  size_t rows);

// Sets levels of detail by distance from a camera, in a crowd that keeps world transforms. Call it before each frame,
// and then size the output. It looks only at the characters that the next step will step, in parallel.
ThrongStatus throng_crowd_set_details_by_camera(ThrongCrowd *crowd,
                                                const ThrongCamera *camera);

// Limits each frame to about `poses` poses. `SIZE_MAX` lifts any budget, and by default there is none.
ThrongStatus throng_crowd_set_pose_budget(ThrongCrowd *crowd, size_t poses);

// Limits each frame's posing to about `seconds` seconds, added up over threads. By default there is no budget.
ThrongStatus throng_crowd_set_time_budget(ThrongCrowd *crowd, double seconds);

// Writes each row's pose index: where its pose is in the output, or `THRONG_NO_POSE`. The index is the row until a
// character is despawned or given another level of detail.
ThrongStatus throng_crowd_pose_indices(const ThrongCrowd *crowd, uint32_t *out, size_t rows);

// Lists the runs of poses that the last frame wrote, for a partial upload.
ThrongStatus throng_crowd_written_poses(const ThrongCrowd *crowd,
                                        ThrongRange *out,
                                        size_t capacity,
                                        size_t *count);

// Gives the number of instance records that the output must have room for: a multiple of 64, a little over the
// characters.
ThrongStatus throng_crowd_instance_count(const ThrongCrowd *crowd, size_t *out);

// Lists the runs of instance records that the last frame wrote, for a partial upload. Ask before the crowd is changed.
ThrongStatus throng_crowd_written_instances(const ThrongCrowd *crowd,
                                            ThrongRange *out,
                                            size_t capacity,
                                            size_t *count);

// Makes the next frame write every pose and instance record. Reduced rates and shared poses rely on the output keeping
// what was written; a crowd notices a buffer at another address, but not one that was overwritten or allocated again.
ThrongStatus throng_crowd_rewrite_poses(ThrongCrowd *crowd);

// Names the output that frames write from now on, from 0 to 7, for a host that uses several buffers in turn. Each then
// gets only the poses that have changed since it was last written.
ThrongStatus throng_crowd_name_output(ThrongCrowd *crowd,
                                      uint32_t name);

// Gives the number of feet that a rig's `Feet` modifier has, or 0 if it has none.
ThrongStatus throng_rig_feet(const ThrongRig *rig, uint32_t *out);

// Puts the feet of the rig's `Feet` on a grid's ground, looking ahead to where each will land. Call it before each
// frame.
ThrongStatus throng_crowd_follow_ground(ThrongCrowd *crowd, const ThrongHeightGrid *grid);

// Sets the y of every character's world transform to a grid's height there, where it has one.
ThrongStatus throng_crowd_place_on_ground(ThrongCrowd *crowd, const ThrongHeightGrid *grid);

// Gives each foot a ground that the host has found itself, by row and then by foot. Each is six floats in the world:
// the point under the foot, and the normal there. Unless the normal points upwards, there is no ground. `len` counts
// floats.
ThrongStatus throng_crowd_set_ground(ThrongCrowd *crowd,
                                     const float *grounds,
                                     size_t len);

// Creates an empty list of recipes for a rig.
ThrongStatus throng_recipes_new(const ThrongRig *rig, ThrongRecipes **out);

// Frees a list of recipes. Null does nothing.
void throng_recipes_free(ThrongRecipes *recipes);

// Empties a list of recipes, and keeps its memory.
ThrongStatus throng_recipes_clear(ThrongRecipes *recipes);

// Gives the number of recipes in a list.
ThrongStatus throng_recipes_count(const ThrongRecipes *recipes, size_t *out);

// Checks one recipe of `count` tasks, and appends it to a list.
ThrongStatus throng_recipes_push(ThrongRecipes *recipes, const ThrongTask *tasks, size_t count);

// Lists the tasks of the recipe at `index`.
ThrongStatus throng_recipes_get(const ThrongRecipes *recipes,
                                size_t index,
                                ThrongTask *out,
                                size_t capacity,
                                size_t *count);

// Appends to a list the recipes of some characters as they stand.
ThrongStatus throng_crowd_write_recipes(ThrongCrowd *crowd,
                                        const uint64_t *characters,
                                        size_t count,
                                        ThrongRecipes *recipes);

// Creates a joint set, which plans a query for a few joints by number, as for hit boxes.
ThrongStatus throng_joint_set_new(const ThrongRig *rig,
                                  const uint32_t *joints,
                                  size_t count,
                                  ThrongJointSet **out);

// Frees a set of joints or of sockets. Null does nothing.
void throng_joint_set_free(ThrongJointSet *joint_set);

// Creates an evaluator, which poses recipes and blends of clips with no graph. `threads` is as for `throng_crowd_new`.
ThrongStatus throng_evaluator_new(const ThrongRig *rig,
                                  size_t threads,
                                  ThrongEvaluator **out);

// Frees an evaluator. Null does nothing.
void throng_evaluator_free(ThrongEvaluator *evaluator);

// Blends clips into poses: one for each run of `per_pose` items of `clips`, `times` and `weights`, which have `len`
// items each. Times are in seconds, and a pose's weights are scaled to sum to 1.
ThrongStatus throng_evaluator_blend(ThrongEvaluator *evaluator,
                                    const uint32_t *clips,
                                    const float *times,
                                    const float *weights,
                                    size_t len,
                                    size_t per_pose,
                                    ThrongOutput out);

// Writes a pose for each recipe.
ThrongStatus throng_evaluator_evaluate(ThrongEvaluator *evaluator, const ThrongRecipes *recipes, ThrongOutput out);

// Writes, for each recipe, the model matrices of a set's joints. `len` counts floats, twelve a matrix.
ThrongStatus throng_evaluator_joints(ThrongEvaluator *evaluator,
                                     const ThrongRecipes *recipes,
                                     const ThrongJointSet *joints,
                                     float *out,
                                     size_t len);

// Creates a set of sockets, as for weapons, riders and hit boxes. Each is a joint's name, and ten floats of `offsets`
// in that joint's own frame: translation, rotation (x, y, z, w) and scale. Free it with `throng_joint_set_free`.
ThrongStatus throng_socket_set_new(const ThrongRig *rig,
                                   const char *const *joints,
                                   const float *offsets,
                                   size_t count,
                                   ThrongJointSet **out);

// Writes every row's sockets from its exact pose at its last step, however it is drawn. `space` is the model's
// or the world's, in any encoding, and `len` counts floats.
ThrongStatus throng_crowd_sockets(ThrongCrowd *crowd,
                                  const ThrongJointSet *sockets,
                                  uint32_t space,
                                  float *out,
                                  size_t len);

// Writes the sockets of each recipe's pose. `space` is the model's or the world's, in any encoding, and `len` counts
// floats. A recipe from a crowd or a receiver has its character's place in the world.
ThrongStatus throng_evaluator_sockets(ThrongEvaluator *evaluator,
                                      const ThrongRecipes *recipes,
                                      const ThrongJointSet *sockets,
                                      uint32_t space,
                                      float *out,
                                      size_t len);

// Creates an empty snapshot. Taken again and again, it reuses its memory.
ThrongStatus throng_snapshot_new(ThrongSnapshot **out);

// Frees a snapshot. Null does nothing.
void throng_snapshot_free(ThrongSnapshot *snapshot);

// Copies the whole crowd into a snapshot, which only this crowd can restore.
ThrongStatus throng_crowd_snapshot(const ThrongCrowd *crowd, ThrongSnapshot *snapshot);

// Copies some characters into a snapshot.
ThrongStatus throng_crowd_snapshot_characters(ThrongCrowd *crowd,
                                              const uint64_t *characters,
                                              size_t count,
                                              ThrongSnapshot *snapshot);

// Takes a crowd back to a snapshot; from there, the same calls give the same bits.
ThrongStatus throng_crowd_restore(ThrongCrowd *crowd, const ThrongSnapshot *snapshot);

// Saves the whole crowd as bytes, which open in any later release.
ThrongStatus throng_crowd_save(const ThrongCrowd *crowd, uint8_t *out, size_t capacity, size_t *count);

// Saves some characters as bytes, which open in any later release. `chosen` is the length of `characters`.
ThrongStatus throng_crowd_save_characters(ThrongCrowd *crowd,
                                          const uint64_t *characters,
                                          size_t chosen,
                                          uint8_t *out,
                                          size_t capacity,
                                          size_t *count);

// Replaces every character with those of a save. Handles from the saved crowd are valid again.
ThrongStatus throng_crowd_load(ThrongCrowd *crowd, const uint8_t *bytes, size_t len);

// Spawns the characters of a save beside those that are there, and writes their handles in their saved order.
ThrongStatus throng_crowd_load_characters(ThrongCrowd *crowd,
                                          const uint8_t *bytes,
                                          size_t len,
                                          uint64_t *out,
                                          size_t capacity,
                                          size_t *count);

// Creates an empty list of packets, for a sender to write into.
ThrongStatus throng_packets_new(ThrongPackets **out);

// Frees a list of packets. Null does nothing.
void throng_packets_free(ThrongPackets *packets);

// Gives the bytes of one packet of a list, which last until the list is written again.
ThrongStatus throng_packets_get(const ThrongPackets *packets, size_t index, const uint8_t **bytes, size_t *len);

// Creates a sender, the server's end of one connection, with packets of at most `packet_limit` bytes, such as 1,200.
// Unless `sends_worlds` is 0, they carry world transforms. From now on the crowd rounds its recipes to what the wire
// carries, so that both ends pose the same bits.
ThrongStatus throng_sender_new(ThrongCrowd *crowd,
                               size_t packet_limit,
                               uint8_t sends_worlds,
                               ThrongSender **out);

// Frees a sender. Null does nothing.
void throng_sender_free(ThrongSender *sender);

// Keeps the events of the crowd's last step for the next write, which sends those of the characters that it is
// given. Unless its key is reliable, an event is sent once.
ThrongStatus throng_sender_queue_events(ThrongSender *sender, const ThrongCrowd *crowd);

// Writes packets for these characters as they stand, for despawns and for queued events, and gives how many.
// `tick` must not go down.
ThrongStatus throng_sender_write(ThrongSender *sender,
                                 ThrongCrowd *crowd,
                                 uint32_t tick,
                                 const uint64_t *characters,
                                 size_t count,
                                 ThrongPackets *packets,
                                 size_t *written);

// Numbers a sender's session, above 0 and before the first write, so that the same calls give the same packets. By
// default the number comes from the clock. Give each of a receiver's senders a higher one than the last.
ThrongStatus throng_sender_set_session(ThrongSender *sender, uint64_t session);

// Limits the bytes of all the packets of a tick. The limit must be at least 64, or 0 for none, which is the default.
ThrongStatus throng_sender_set_budget(ThrongSender *sender,
                                      size_t bytes);

// Sets each row's share of a sender's budget; rows past the array's end have 1. Twice the priority is sent about twice
// as often, and after 64 writes without a turn any character goes first.
ThrongStatus throng_sender_set_priorities(ThrongSender *sender,
                                          const float *priorities,
                                          size_t rows);

// Takes in what `throng_receiver_acknowledgement` gave at the other end, whole or not at all, in any order.
ThrongStatus throng_sender_receive_acknowledgement(ThrongSender *sender,
                                                   const uint8_t *acknowledgement,
                                                   size_t len);

// Sets whether a sender tells the client when a character leaves the client's set, as if that were a despawn. With 0,
// which is the default, it does not.
ThrongStatus throng_sender_send_departures(ThrongSender *sender,
                                           uint8_t on);

// Makes the events of a key reliable: from now on they are sent until they are acknowledged, and each arrives exactly
// once. If the client falls 65,536 of them behind, every later write fails.
ThrongStatus throng_sender_send_reliably(ThrongSender *sender,
                                         const char *key);

// Creates an empty capture, which holds characters that are encoded once for any number of senders.
ThrongStatus throng_capture_new(ThrongCapture **out);

// Frees a capture. Null does nothing.
void throng_capture_free(ThrongCapture *capture);

// Encodes these characters as they stand into a capture, once for any number of senders. List all that any client
// sees.
ThrongStatus throng_capture_take(ThrongCapture *capture,
                                 ThrongCrowd *crowd,
                                 uint32_t tick,
                                 const uint64_t *characters,
                                 size_t count);

// Writes packets as `throng_sender_write` does, but from a capture and at its tick. Threads may share the capture
// while none takes it.
ThrongStatus throng_sender_write_captured(ThrongSender *sender,
                                          const ThrongCapture *capture,
                                          const uint64_t *characters,
                                          size_t count,
                                          ThrongPackets *packets,
                                          size_t *written);

// Creates a receiver, the client's end of a connection, for rows below `capacity`. It keeps `depth` recipes of each
// row, such as 4, and runs no graph. `pose_hash` is that of the sender's rig, and `threads` is as for
// `throng_crowd_new`.
ThrongStatus throng_receiver_new(const ThrongRig *rig,
                                 uint64_t pose_hash,
                                 size_t capacity,
                                 size_t depth,
                                 size_t threads,
                                 ThrongReceiver **out);

// Frees a receiver. Null does nothing.
void throng_receiver_free(ThrongReceiver *receiver);

// Takes in a sender's packet, whole or not at all, in any order.
ThrongStatus throng_receiver_receive(ThrongReceiver *receiver, const uint8_t *packet, size_t len);

// Takes in a whole crowd as if by packets, for lag compensation on a server. Recording a tick again replaces it,
// and forgets all that came after.
ThrongStatus throng_receiver_record(ThrongReceiver *receiver, const ThrongCrowd *crowd, uint32_t tick);

// Forgets characters that nothing has been heard of since before `tick`.
ThrongStatus throng_receiver_forget_before(ThrongReceiver *receiver, uint32_t tick);

// Gives a receiver's number of rows, which is how many poses it writes: one more than the highest row heard of.
ThrongStatus throng_receiver_rows(const ThrongReceiver *receiver, size_t *out);

// Gives the highest tick that a receiver has taken in so far, or -1 before the first.
ThrongStatus throng_receiver_newest_tick(const ThrongReceiver *receiver, int64_t *out);

// Writes the sender's handle of the character that is now in each row, or `THRONG_NO_CHARACTER`.
ThrongStatus throng_receiver_characters(const ThrongReceiver *receiver, uint64_t *out, size_t rows);

// Writes the sender's handle of the character in each row at a time in ticks, or `THRONG_NO_CHARACTER`. A character is
// there from its first tick until it was despawned.
ThrongStatus throng_receiver_characters_at(const ThrongReceiver *receiver,
                                           double tick,
                                           uint64_t *out,
                                           size_t rows);

// Writes a pose for each row at a time in ticks. Between two ticks it blends their poses.
ThrongStatus throng_receiver_pose(ThrongReceiver *receiver, double tick, ThrongOutput out);

// Writes a pose for each row at a time in ticks, as `throng_receiver_pose` does, with sockets or instance records.
ThrongStatus throng_receiver_pose_into(ThrongReceiver *receiver, double tick, const ThrongOutputs *out);

// Writes each row's world transform at a time in ticks, as four floats: x, y, z and a heading about +Y in radians.
ThrongStatus throng_receiver_worlds(const ThrongReceiver *receiver, double tick, float *out, size_t rows);

// Appends to a list the recipes of some characters at a time in ticks.
ThrongStatus throng_receiver_write_recipes(const ThrongReceiver *receiver,
                                           const uint64_t *characters,
                                           size_t count,
                                           double tick,
                                           ThrongRecipes *recipes);

// Asks for the events of a key, and gives the number that they will carry here. Events of keys that were not asked for
// are dropped.
ThrongStatus throng_receiver_event_key(ThrongReceiver *receiver,
                                       const char *key,
                                       uint32_t *out);

// Takes the events that have arrived since the last call.
ThrongStatus throng_receiver_drain_events(ThrongReceiver *receiver,
                                          ThrongEvent *out,
                                          size_t capacity,
                                          size_t *count);

// Takes the events that are due at a time in ticks, in order, so that they play in step with the poses. `ticks` has
// the same capacity, and gets the tick of each.
ThrongStatus throng_receiver_drain_due_events(ThrongReceiver *receiver,
                                              double tick,
                                              uint32_t *ticks,
                                              ThrongEvent *out,
                                              size_t capacity,
                                              size_t *count);

// Gives the acknowledgement to send back to the sender, about once a tick. The bytes last until the next call on the
// receiver.
ThrongStatus throng_receiver_acknowledgement(ThrongReceiver *receiver,
                                             const uint8_t **bytes,
                                             size_t *len);

// Sets how far a character may move between two ticks and still be shown on the way. By default it is ten times the
// skeleton's size, and at least 10.
ThrongStatus throng_receiver_set_teleport_distance(ThrongReceiver *receiver,
                                                   float distance);

// Writes 1 for each row whose character showed a mesh at a time in ticks, and 0 for every other row.
ThrongStatus throng_receiver_rows_showing_mesh(const ThrongReceiver *receiver,
                                               uint32_t mesh,
                                               double tick,
                                               uint8_t *out,
                                               size_t rows);

// Creates a parameter sender, which sends a frozen crowd's parameters to one other crowd that runs the same graph. Its
// packets have at most `packet_limit` bytes, such as 1,200.
ThrongStatus throng_parameter_sender_new(const ThrongCrowd *crowd,
                                         size_t packet_limit,
                                         ThrongParameterSender **out);

// Frees a parameter sender. Null does nothing.
void throng_parameter_sender_free(ThrongParameterSender *parameter_sender);

// Writes packets of the parameter values that have changed since each character's last acknowledged packet, and gives
// how many. Call it before each step, with a `tick` that goes up.
ThrongStatus throng_parameter_sender_write(ThrongParameterSender *sender,
                                           ThrongCrowd *crowd,
                                           uint32_t tick,
                                           const uint64_t *characters,
                                           size_t count,
                                           ThrongPackets *packets,
                                           size_t *written);

// Acknowledges one packet, by the number that `throng_parameter_receiver_receive` gave at the other end.
ThrongStatus throng_parameter_sender_acknowledge(ThrongParameterSender *sender, uint32_t packet);

// Creates a parameter receiver, which writes a parameter sender's values into a frozen crowd, for the sender's rows
// below `capacity`. `schema_hash` is what `throng_crowd_freeze` gave for the sender's crowd.
ThrongStatus throng_parameter_receiver_new(const ThrongCrowd *crowd,
                                           uint64_t schema_hash,
                                           size_t capacity,
                                           ThrongParameterReceiver **out);

// Frees a parameter receiver. Null does nothing.
void throng_parameter_receiver_free(ThrongParameterReceiver *parameter_receiver);

// Applies a packet of parameters to a crowd, whole or not at all. `local` has this crowd's handle for each of the
// sender's rows, or `THRONG_NO_CHARACTER`. Gives the number to acknowledge, or -1 if a character was unknown and must
// come again.
ThrongStatus throng_parameter_receiver_receive(ThrongParameterReceiver *receiver,
                                               ThrongCrowd *crowd,
                                               const uint8_t *packet,
                                               size_t len,
                                               const uint64_t *local,
                                               size_t rows,
                                               int64_t *out);

// Numbers a parameter sender's session, above 0 and before the first write, so that the same calls give the same
// packets. By default the number comes from the clock. Give each of a receiver's senders a higher one than the last.
ThrongStatus throng_parameter_sender_set_session(ThrongParameterSender *sender,
                                                 uint64_t session);

// Limits the bytes of all the packets of a tick. The limit must be at least 64, or 0 for none, which is the default.
ThrongStatus throng_parameter_sender_set_budget(ThrongParameterSender *sender,
                                                size_t bytes);

// Sets each row's share of a parameter sender's budget; rows past the array's end have 1. Twice the priority is sent
// about twice as often, and after 64 writes without a turn any character goes first.
ThrongStatus throng_parameter_sender_set_priorities(ThrongParameterSender *sender,
                                                    const float *priorities,
                                                    size_t rows);

// Takes in what `throng_parameter_receiver_acknowledgement` gave at the other end, whole or not at all, in any order.
ThrongStatus throng_parameter_sender_receive_acknowledgement(ThrongParameterSender *sender,
                                                             const uint8_t *acknowledgement,
                                                             size_t len);

// Sets how many ticks late a trigger may still be played; by default 100.
ThrongStatus throng_parameter_sender_set_trigger_lifetime(ThrongParameterSender *sender, uint32_t ticks);

// Gives the acknowledgement to send back to the parameter sender, about once a tick. The bytes last until the next
// call on the receiver.
ThrongStatus throng_parameter_receiver_acknowledgement(ThrongParameterReceiver *receiver,
                                                       const uint8_t **bytes,
                                                       size_t *len);

// Gives the number of the skin that a mesh is bound to.
ThrongStatus throng_rig_mesh_skin(const ThrongRig *rig, uint32_t mesh, uint32_t *out);

// Gives the vertices, triangles and base colour of one of a rig's meshes.
ThrongStatus throng_rig_mesh(const ThrongRig *rig, uint32_t mesh, ThrongMesh *out);

// Gives the surface of one of a rig's meshes: how it looks, and how many morph targets it has.
ThrongStatus throng_rig_surface(const ThrongRig *rig, uint32_t mesh, ThrongSurface *out);

// Gives one morph target of one of a rig's meshes.
ThrongStatus throng_rig_morph(const ThrongRig *rig, uint32_t mesh, uint32_t morph, ThrongMorph *out);

// Gives one of a rig's images, by its number in `THRONG_LIST_IMAGES`.
ThrongStatus throng_rig_image(const ThrongRig *rig, uint32_t image, ThrongImage *out);

// Writes 1 for each row whose character shows a mesh by the rig's choices, and 0 for every other row.
ThrongStatus throng_crowd_rows_showing_mesh(const ThrongCrowd *crowd, uint32_t mesh, uint8_t *out, size_t rows);

// Creates a skinner, which morphs and skins a rig's meshes on the CPU. `threads` is as for `throng_crowd_new`.
ThrongStatus throng_skinner_new(const ThrongRig *rig, size_t threads, ThrongSkinner **out);

// Frees a skinner. Null does nothing.
void throng_skinner_free(ThrongSkinner *skinner);

// Sets whether a skinner makes its normals of unit length, as it does by default. With 0, they are left at whatever
// length they come to, which is faster.
ThrongStatus throng_skinner_set_unit_normals(ThrongSkinner *skinner,
                                             uint8_t has_unit_normals);

// Writes a mesh's vertices for each pose in turn, as six floats each: a position and a normal. `poses` are 3x4
// skinning matrices, and `curves` their curves; with none of those, morph targets have their defaults. Each `len`
// counts floats.
ThrongStatus throng_skinner_skin(ThrongSkinner *skinner,
                                 uint32_t mesh,
                                 const float *poses,
                                 size_t poses_len,
                                 const float *curves,
                                 size_t curves_len,
                                 float *out,
                                 size_t out_len);

// Creates an empty recorder, whose frames are played at `fps` frames a second. `threads` is as for `throng_crowd_new`.
ThrongStatus throng_recorder_new(const ThrongRig *rig,
                                 double fps,
                                 size_t threads,
                                 ThrongRecorder **out);

// Frees a recorder. Null does nothing.
void throng_recorder_free(ThrongRecorder *recorder);

// Writes a line of text for each of the rig's broken images, which will be left out. The text ends in a zero, which
// `count` includes.
ThrongStatus throng_recorder_warnings(const ThrongRecorder *recorder,
                                      char *out,
                                      size_t capacity,
                                      size_t *count);

// Records a frame of some characters, as they stand. They may come and go from frame to frame.
ThrongStatus throng_recorder_record(ThrongRecorder *recorder,
                                    ThrongCrowd *crowd,
                                    const uint64_t *characters,
                                    size_t count);

// Records a frame from a recipe for each character, as from a receiver. Any numbers that tell them apart do as
// handles.
ThrongStatus throng_recorder_record_recipes(ThrongRecorder *recorder,
                                            const ThrongRecipes *recipes,
                                            const uint64_t *characters,
                                            size_t count);

// Keeps only the first `frames` frames of a recording, as after a rollback.
ThrongStatus throng_recorder_truncate(ThrongRecorder *recorder, size_t frames);

// Estimates the size in bytes of a GLB file with the given numbers of characters and frames. It fails if no such file
// could hold them.
ThrongStatus throng_recorder_estimate_glb(const ThrongRecorder *recorder,
                                          size_t characters,
                                          size_t frames,
                                          uint64_t *out);

// Writes a recording as a binary glTF file, whole or not at all. `progress` may be null, and `context` is only passed
// to it.
ThrongStatus throng_recorder_save_glb(const ThrongRecorder *recorder,
                                      const char *path,
                                      ThrongProgress progress,
                                      void *context);

// Creates an asset of a skeleton, to which clips and meshes can be added. It copies what it is given.
ThrongStatus throng_asset_new(const ThrongSkeletonArrays *skeleton, ThrongAsset **out);

// Frees an asset. Null does nothing.
void throng_asset_free(ThrongAsset *asset);

// Adds a clip to an asset, copying its arrays.
ThrongStatus throng_asset_add_clip(ThrongAsset *asset, const ThrongClipArrays *clip);

// Adds a mesh to an asset, copying its arrays.
ThrongStatus throng_asset_add_mesh(ThrongAsset *asset, const ThrongMeshArrays *mesh);

// Compiles the text of a rig file on an asset, with any paths relative to `folder`. If `text` is null, `folder` is
// not read, and the rig is as `throng_rig_load` makes of an asset's file.
ThrongStatus throng_rig_from_asset(const ThrongAsset *asset,
                                   const char *text,
                                   const char *folder,
                                   ThrongRig **out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* THRONG_H */
