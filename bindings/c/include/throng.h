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

// Ten floats for each joint, relative to its parent: translation, rotation (x, y, z, w) and scale.
#define THRONG_SPACE_LOCAL 0

// Three rows of four for each joint, relative to the character.
#define THRONG_SPACE_MODEL 1

// Three rows of four for each joint of each skin: model times inverse bind.
#define THRONG_SPACE_SKINNING 2

// Model space, moved to the character's place in the world. A crowd that has shared poses refuses it.
#define THRONG_SPACE_WORLD 3

// Skinning matrices, moved likewise.
#define THRONG_SPACE_WORLD_SKINNING 4

// Joined to a space by `|`, in place of three rows: 16 floats, four columns that end in the translation.
#define THRONG_AS_MATRIX_4X4 256

// Or 8 floats: a unit rotation (x, y, z, w), then the dual part. It is refused where a joint has a scale.
#define THRONG_AS_DUAL_QUATERNION 512

// Or 12 floats: a dual quaternion, then a scale along x, y and z that comes before it, and a 0.
#define THRONG_AS_SCALED_DUAL_QUATERNION 1024

// Joined likewise: leaves out each skin that repeats an earlier one. See `throng_rig_skin_places`.
#define THRONG_WITHOUT_REPEATED_SKINS 4096

// As a clip: the rest pose.
#define THRONG_REST 4294967295

// As a clip: the additive one that changes nothing.
#define THRONG_NO_CHANGE 4294967294

// As a slot's state: a clip that is played directly.
#define THRONG_NO_STATE 4294967295

// As a handle: the row is vacant.
#define THRONG_NO_CHARACTER 18446744073709551615ull

// A fade that goes evenly.
#define THRONG_FADE_LINEAR 0

// Slowly at both ends.
#define THRONG_FADE_SMOOTH 1

// Slowly at first.
#define THRONG_FADE_EASE_IN 2

// Slowly at last.
#define THRONG_FADE_EASE_OUT 3

// A parameter of one float.
#define THRONG_PARAMETER_FLOAT 0

// Of two floats.
#define THRONG_PARAMETER_VEC2 1

// Of one int.
#define THRONG_PARAMETER_INT 2

// Of one int, which is true unless it is 0.
#define THRONG_PARAMETER_BOOL 3

// Like a bool, but it lasts one step.
#define THRONG_PARAMETER_TRIGGER 4

// Of a Rust host's own type, which cannot be read or written here.
#define THRONG_PARAMETER_CUSTOM 5

// Of three floats.
#define THRONG_PARAMETER_VEC3 6

// A playhead reached a marker.
#define THRONG_EVENT_MARKER 0

// It entered a region.
#define THRONG_EVENT_REGION_ENTER 1

// It left the region, or the region was interrupted.
#define THRONG_EVENT_REGION_EXIT 2

// A state took a slot.
#define THRONG_EVENT_STATE_ENTER 3

// The state has faded out and given up that slot.
#define THRONG_EVENT_STATE_EXIT 4

// A watched parameter has a new value.
#define THRONG_EVENT_CHANGED 5

// An edge fired, in a crowd that watches them.
#define THRONG_EVENT_EDGE 6

// Adds `clip` at `time` to the top pose, with `weight`.
#define THRONG_TASK_SAMPLE 0

// Puts a new, empty pose on top.
#define THRONG_TASK_BEGIN 1

// Takes the top pose and adds it to the one beneath with `weight`, as if it were a sample.
#define THRONG_TASK_MERGE 2

// Takes the top pose and moves the one beneath towards it, by `weight` and any `mask`.
#define THRONG_TASK_BLEND 3

// Likewise, but applies it as a delta.
#define THRONG_TASK_ADD 4

// Undoes that.
#define THRONG_TASK_SUBTRACT 5

// Likewise, but gives the delta that takes the upper pose to the lower.
#define THRONG_TASK_DIFFERENCE 6

// A blend that is taken together with the next one on the same pose: each has its weight, and that pose what is left.
#define THRONG_TASK_BLEND_WITH_NEXT 7

// Gives the modifiers' input whose number is in `clip` the value in `weight`. These come after all other tasks.
#define THRONG_TASK_INPUT 8

// A pose of its own.
#define THRONG_POSING_OWN 0

// An index into a palette that all characters share.
#define THRONG_POSING_SHARED 1

// No pose at all.
#define THRONG_POSING_UNSEEN 2

// A pose of its own, from which the modifiers fade out. Queries and replication keep them.
#define THRONG_POSING_WITHOUT_MODIFIERS 3

// A clock holds at its end.
#define THRONG_LOOPING_ONCE 0

// It starts again.
#define THRONG_LOOPING_LOOP 1

// It turns round.
#define THRONG_LOOPING_PING_PONG 2

// A rig's joints, in the order of local and model poses.
#define THRONG_LIST_JOINTS 0

// Its clips, slices included.
#define THRONG_LIST_CLIPS 1

// Its masks.
#define THRONG_LIST_MASKS 2

// Its layers, from the bottom up.
#define THRONG_LIST_LAYERS 3

// Its states, each named `layer/state`.
#define THRONG_LIST_STATES 4

// Its layers, states and nodes. Number 0 is the bottom layer.
#define THRONG_LIST_NODES 5

// Its curves, in the order of output.
#define THRONG_LIST_CURVES 6

// Its parameters. They have the same numbers in its crowds.
#define THRONG_LIST_PARAMETERS 7

// Its meshes.
#define THRONG_LIST_MESHES 8

// What the importer and the compiler left out, mended or found odd.
#define THRONG_LIST_WARNINGS 9

// Its edges, each as its name, a colon, and when it fires.
#define THRONG_LIST_EDGES 10

// The inputs of its modifiers, such as `0.weight`, for `THRONG_TASK_INPUT`.
#define THRONG_LIST_MODIFIER_INPUTS 11

// The images of its meshes' textures.
#define THRONG_LIST_IMAGES 12

// A baked rig carries its meshes and their images.
#define THRONG_BAKE_WITH_IMAGES 0

// It carries the meshes, with no textures.
#define THRONG_BAKE_WITHOUT_IMAGES 1

// It carries neither, as for a server. Its poses and bounds are the same.
#define THRONG_BAKE_WITHOUT_MESHES 2

// As a pose index: the row is vacant, or its character is unseen.
#define THRONG_NO_POSE 4294967295

// As a surface's image: it has no texture.
#define THRONG_NO_IMAGE 4294967295

// Outside 0 to 1, a texture starts again.
#define THRONG_WRAP_REPEAT 0

// Its edge goes on.
#define THRONG_WRAP_CLAMP 1

// It goes back and forth.
#define THRONG_WRAP_MIRROR 2

// A surface's alpha does nothing.
#define THRONG_ALPHA_OPAQUE 0

// Where it is below `cutoff`, the surface is not there.
#define THRONG_ALPHA_CUTOUT 1

// It is the share of the surface over what lies behind.
#define THRONG_ALPHA_BLEND 2

// What a call returns. Later releases may add failures.
typedef enum {
  // It worked.
  THRONG_STATUS_OK = 0,
  // A file could not be read or written.
  THRONG_STATUS_IO,
  // A file or an argument is malformed, or a pointer is null.
  THRONG_STATUS_INVALID,
  // The input is well formed, but this build cannot use it.
  THRONG_STATUS_UNSUPPORTED,
  // The input is past one of the stated limits.
  THRONG_STATUS_LIMIT,
  // Nothing has that name.
  THRONG_STATUS_UNKNOWN_NAME,
  // A parameter was used as a type that it does not have.
  THRONG_STATUS_WRONG_TYPE,
  // The character was despawned, or a snapshot is of another crowd.
  THRONG_STATUS_STALE,
  // Two things that must have the same pose hash, or the same schema, do not.
  THRONG_STATUS_MISMATCH,
  // An array is too short, or has the wrong length.
  THRONG_STATUS_BUFFER_SIZE,
  // A bug in throng. Free the handles that the call was given.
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

// The packets of one write. Written again and again, it reuses its memory.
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
  // The index of its first joint.
  uint32_t start;
  // Three rows of four that the vertices of its meshes have to be moved by, once, before those joints skin them.
  // Only with `THRONG_WITHOUT_REPEATED_SKINS` can it be other than the identity.
  float vertex_transform[12];
} ThrongSkinPlace;

// One vertex of a mesh, in the bind pose.
typedef struct {
  // In the asset's units.
  float position[3];
  // Of unit length.
  float normal[3];
  // Counted from the mesh's `first_matrix`.
  uint16_t joints[4];
  // They sum to 1.
  float weights[4];
} ThrongVertex;

// Skinned triangles of one material, of which `throng_rig_surface` has the rest. The arrays last as long as the rig's
// handle.
typedef struct {
  // Ready to upload.
  const ThrongVertex *vertices;
  // How many.
  size_t vertex_count;
  // Three for each triangle, counter-clockwise.
  const uint32_t *indices;
  // How many.
  size_t index_count;
  // Where its skin starts in a skinning pose.
  size_t first_matrix;
  // Linear red, green, blue and alpha.
  float base_color[4];
} ThrongMesh;

// A crowd's sizes.
typedef struct {
  // Those alive.
  size_t characters;
  // The length of every array by row: one more than the highest row ever used.
  size_t rows;
  // The poses that the output must have room for.
  size_t poses;
} ThrongSizes;

// Where poses go. Pose `i` starts at `i` times `throng_rig_pose_len`.
typedef struct {
  // One of the `SPACE_` numbers, perhaps joined with an `AS_` number and `WITHOUT_REPEATED_SKINS`.
  uint32_t space;
  // Any buffer works; one aligned to 64 bytes is the fastest.
  float *joints;
  // In floats.
  size_t joints_len;
  // Each pose's curves; null if they are not wanted.
  float *curves;
  // In floats.
  size_t curves_len;
} ThrongOutput;

// What a renderer needs to draw one character: 32 bytes that a shader reads as they are.
typedef struct {
  // Where its origin is.
  float position[3];
  // Its size against the rig's: 1, or 0 in a record that stands for no one.
  float scale;
  // The sine of its heading, which is a turn about +Y.
  float sine;
  // The cosine of its heading.
  float cosine;
  // Its pose index, or `THRONG_NO_POSE` if it is not to be drawn.
  uint32_t pose;
  // Its row, or `UINT32_MAX` for no one.
  uint32_t row;
} ThrongInstance;

// Poses, and what is written beside them. What is null and 0 is not wanted.
typedef struct {
  // `sizeof(ThrongOutputs)`.
  size_t size;
  // Where the poses go.
  ThrongOutput poses;
  // Which sockets to write.
  const ThrongJointSet *socket_set;
  // Those of each pose, so they follow what is drawn. They have the poses' encoding, and are in the world if the
  // poses are, and otherwise in model space.
  float *sockets;
  // In floats.
  size_t sockets_len;
  // A crowd writes `throng_crowd_instance_count` of them in its own order, and like poses only when they change.
  // It needs world transforms. A receiver writes one for each row.
  ThrongInstance *instances;
  // In records.
  size_t instances_len;
} ThrongOutputs;

// What the last frame did.
typedef struct {
  // Characters stepped.
  size_t stepped;
  // Poses written.
  size_t posed;
  // Clips sampled.
  size_t samples;
  // In parameters, time, sampling, blending and the hierarchy, added up over threads.
  double seconds[5];
} ThrongStats;

// Something that happened to one character.
typedef struct {
  // To whom.
  uint64_t character;
  // One of the `EVENT_` numbers.
  uint32_t kind;
  // Which marker, region, state, parameter or edge.
  uint32_t key;
  // Seconds from the start of the character's step.
  float time;
  // The clip's weight, times its slot's and its layer's.
  float weight;
  // How many times it happened; above 1 only in a step of many laps.
  uint32_t count;
  // The serial of the slot that raised it.
  uint16_t slot;
  // That slot's layer.
  uint8_t layer;
  // 1 for an exit that playing did not reach.
  uint8_t interrupted;
} ThrongEvent;

// Where a node stands in its own time.
typedef struct {
  // In seconds at normal speed.
  double length;
  // From 0 to the length.
  double position;
  // Against the parent's time.
  double speed;
  // The parent's seconds until the end of the current cycle.
  double remaining;
  // Cycles completed.
  uint32_t cycles;
  // One of the `LOOPING_` numbers.
  uint8_t looping;
  // 1 if it does not loop, and has reached its end.
  uint8_t ended;
  // With 0, no slot plays the node, and the other fields are 0.
  uint8_t playing;
} ThrongTimeInfo;

// One entry into a state.
typedef struct {
  // That of the state's tree.
  ThrongTimeInfo time;
  // By number, or `THRONG_NO_STATE`.
  uint32_t state;
  // A layer's weights sum to 1.
  float weight;
  // The same as in its events.
  uint16_t serial;
} ThrongSlot;

// A level of detail. All zeros is full detail.
typedef struct {
  // One of the `POSING_` numbers.
  uint8_t posing;
  // Its share of poses under a budget; 0 counts as 1.
  uint8_t priority;
  // Frames from one pose of its own to the next; 0 counts as 1.
  uint16_t pose_every;
  // Frames from one step to the next; 0 counts as 1.
  uint16_t step_every;
  // Only the joints of this mask, and their ancestors, move.
  uint16_t mask;
  // With 0, `mask` is not read.
  uint16_t has_mask;
} ThrongDetail;

// Where a crowd is seen from, and the levels of detail that follow from that.
typedef struct {
  // `sizeof(ThrongCamera)`.
  size_t size;
  // Distances are from here to characters' origins.
  float position[3];
  // A character keeps its level until it is this share past a boundary, such as 0.1.
  float hysteresis;
  // From the nearest out.
  const ThrongDetail *levels;
  // How many.
  size_t level_count;
  // One fewer: level `i + 1` starts at boundary `i`. A last one of `INFINITY` starts the level for those out of view.
  const float *boundaries;
  // Null, or a level that is no band's. Characters that the host has given it are left alone.
  const ThrongDetail *exception;
  // Null to see in every direction, or the projection times the view: 16 floats, as four columns.
  const float *world_to_clip;
  // With that matrix, a character is out of view while it is beyond one of the four sides by more than this.
  float radius;
} ThrongCamera;

// Indices from `start` up to `end`, without it.
typedef struct {
  // The first.
  size_t start;
  // One past the last.
  size_t end;
} ThrongRange;

// Heights at evenly spaced points of the world's x and z, between which the ground is bilinear. Outside them there is
// no ground, nor beside one that is not finite.
typedef struct {
  // `sizeof(ThrongHeightGrid)`.
  size_t size;
  // They go along x, and then along z.
  const float *heights;
  // How many there are along x; at least 2.
  size_t columns;
  // How many there are along z; at least 2.
  size_t rows;
  // The x and z of the first.
  float origin[2];
  // The distance from one to the next, along x and along z.
  float spacing[2];
} ThrongHeightGrid;

// One step of a recipe: a postfix program over a stack of poses, which starts with one and must end with one.
typedef struct {
  // One of the `TASK_` numbers, each of which says what fields it reads.
  uint32_t kind;
  // By number.
  uint32_t clip;
  // In seconds; clamped to the clip.
  float time;
  // Not negative, unless it is an input.
  float weight;
  // By number.
  uint16_t mask;
  // With 0, `mask` is not read.
  uint16_t has_mask;
} ThrongTask;

// How a mesh looks: its base colour, times `colors`, times its image. The arrays last as long as the rig's handle.
typedef struct {
  // Set it to `sizeof(ThrongSurface)` before the call.
  size_t size;
  // Two floats for each vertex, from the image's top left; or null.
  const float *uvs;
  // Linear red, green, blue and alpha for each vertex; or null.
  const float *colors;
  // How many morph targets it has.
  uint32_t morph_count;
  // A number in `THRONG_LIST_IMAGES`, or `THRONG_NO_IMAGE`.
  uint32_t image;
  // One of the `WRAP_` numbers along u, and one along v.
  uint8_t wrap[2];
  // With 1, enlarged pixels stay square.
  uint8_t is_nearest;
  // With 1, the backs of triangles show too.
  uint8_t is_double_sided;
  // One of the `ALPHA_` numbers.
  uint8_t alpha;
  // For `THRONG_ALPHA_CUTOUT`.
  float cutoff;
} ThrongSurface;

// What a morph target adds to one vertex, at a weight of 1.
typedef struct {
  // Among the mesh's.
  uint32_t vertex;
  // Added to its position.
  float position[3];
  // Added to its normal.
  float normal[3];
} ThrongMorphOffset;

// A morph target. Its array lasts as long as the rig's handle.
typedef struct {
  // Set it to `sizeof(ThrongMorph)` before the call.
  size_t size;
  // Only the vertices that it moves, in rising order.
  const ThrongMorphOffset *offsets;
  // How many.
  size_t offset_count;
  // The curve that weighs it.
  uint32_t curve;
} ThrongMorph;

// An image file, still encoded. Its bytes and text last as long as the rig's handle.
typedef struct {
  // Set it to `sizeof(ThrongImage)` before the call.
  size_t size;
  // The whole file.
  const uint8_t *bytes;
  // How many.
  size_t len;
  // Such as "image/png".
  const char *media_type;
  // In pixels.
  uint32_t width;
  // In pixels.
  uint32_t height;
} ThrongImage;

// Is told how many of a file's bytes are written. If it returns other than 0, the file is not written.
typedef int32_t (*ThrongProgress)(void *context, uint64_t done, uint64_t total);

// A skeleton in its rest pose. Each array is by joint.
typedef struct {
  // `sizeof(ThrongSkeletonArrays)`.
  size_t size;
  // How many joints there are.
  size_t joint_count;
  // Their names.
  const char *const *names;
  // A root's is -1, and any other comes before its children.
  const int32_t *parents;
  // Three floats each, against the parent; or null, for none.
  const float *translations;
  // Four floats each: x, y, z and w; or null.
  const float *rotations;
  // Three floats each; or null.
  const float *scales;
} ThrongSkeletonArrays;

// A clip with a key for every joint at each time, between which it is linear. What is null holds the rest pose.
typedef struct {
  // `sizeof(ThrongClipArrays)`.
  size_t size;
  // Unique among the asset's clips.
  const char *name;
  // How many times there are.
  size_t key_count;
  // In seconds from 0, and never falling.
  const float *times;
  // Three floats each, by key and then by joint; or null.
  const float *translations;
  // Four floats each, likewise; or null.
  const float *rotations;
  // Three floats each, likewise; or null.
  const float *scales;
  // In place of `translations`, three floats a key for the first joint alone; or null.
  const float *root_translations;
  // How many curves it animates.
  size_t curve_count;
  // Their names.
  const char *const *curve_names;
  // By curve and then by key.
  const float *curve_values;
} ThrongClipArrays;

// A mesh. Its arrays are by vertex, unless they say otherwise.
typedef struct {
  // `sizeof(ThrongMeshArrays)`.
  size_t size;
  // What a rig's `meshes` calls it.
  const char *name;
  // How many vertices there are.
  size_t vertex_count;
  // Three floats each, in the bind pose.
  const float *positions;
  // How many triangles there are.
  size_t triangle_count;
  // Three vertices for each triangle, counter-clockwise.
  const uint32_t *indices;
  // How many weights each vertex has. The four heaviest are kept.
  size_t weight_count;
  // `weight_count` each.
  const float *weights;
  // The skeleton's joint for each weight; or null, if a vertex has a weight for each joint in turn.
  const int32_t *joints;
  // Three floats each; or null, to work them out from the triangles.
  const float *normals;
  // Two floats each, from the image's top left; or null.
  const float *uvs;
  // Linear red, green, blue and alpha for each; or null.
  const float *colors;
  // Three rows of four for each joint; or null, for a mesh that was modelled round the rest pose.
  const float *inverse_binds;
  // Linear red, green, blue and alpha for the whole mesh; or null, for white.
  const float *base_color;
  // The length of `image`, or 0.
  size_t image_len;
  // The bytes of an image file.
  const uint8_t *image;
  // The alpha below which the surface is cut out; with 0 it is opaque.
  float cutoff;
  // How many morph targets there are.
  size_t morph_count;
  // The names of the curves that weigh them.
  const char *const *morph_names;
  // Three floats each, by morph target and then by vertex.
  const float *morph_offsets;
} ThrongMeshArrays;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The message of this thread's last failure, until its next. It is never null.
const char *throng_error(void);

// The library's version, such as "0.1.0".
const char *throng_version(void);

// Chooses the instructions of the handles that are made from now on: "portable", "avx2", "avx512", or as at first
// "auto", the widest that the processor has. The results are the same bits with each.
ThrongStatus throng_set_simd(const char *name);

// The back end that this choice gives: "portable", "avx2" or "avx512".
const char *throng_simd(void);

// Loads a rig file, a baked rig or an asset. An asset's rig has all its clips, and the int parameter `clip`
// picks the one that loops.
ThrongStatus throng_rig_load(const char *path, ThrongRig **out);

// Compiles the text of a rig file, whose paths are relative to `folder`.
ThrongStatus throng_rig_from_text(const char *text, const char *folder, ThrongRig **out);

// Loads a baked rig from memory.
ThrongStatus throng_rig_from_baked(const uint8_t *bytes, size_t len, ThrongRig **out);

// The built-in character.
ThrongStatus throng_rig_mannequin(ThrongRig **out);

// The built-in character's clips and graph on the humanoid in an asset's file, which is turned to face +Z.
ThrongStatus throng_rig_mannequin_on(const char *path, ThrongRig **out);

// Null does nothing.
void throng_rig_free(ThrongRig *rig);

// The rig as the bytes of a baked file.
ThrongStatus throng_rig_to_baked(const ThrongRig *rig, uint8_t *out, size_t capacity, size_t *count);

// The same, with as much of its meshes as one of the `BAKE_` numbers says.
ThrongStatus throng_rig_to_baked_with(const ThrongRig *rig,
                                      uint32_t meshes,
                                      uint8_t *out,
                                      size_t capacity,
                                      size_t *count);

// The length of one of the `LIST_`s. Each thing goes by its position in its list.
ThrongStatus throng_rig_count(const ThrongRig *rig, uint32_t list, uint32_t *out);

// The name of a thing, which lasts as long as the rig's handle.
ThrongStatus throng_rig_name(const ThrongRig *rig, uint32_t list, uint32_t number, const char **out);

// The number of the first thing of that name.
ThrongStatus throng_rig_find(const ThrongRig *rig, uint32_t list, const char *name, uint32_t *out);

// The joint that is a part of a humanoid's body, such as `left_hand`. The parts are searched for at each call. It
// fails if the skeleton is no humanoid, or has no such part.
ThrongStatus throng_rig_find_part(const ThrongRig *rig, const char *part, uint32_t *out);

// The floats in one pose's joints.
ThrongStatus throng_rig_pose_len(const ThrongRig *rig, uint32_t space, size_t *out);

// A hash of the compiled clips, masks and modifiers. Rigs that agree in it make the same pose of any recipe.
ThrongStatus throng_rig_pose_hash(const ThrongRig *rig, uint64_t *out);

// Each joint's parent, or -1 for a root.
ThrongStatus throng_rig_parents(const ThrongRig *rig, int32_t *out, size_t capacity, size_t *count);

// The joint of each skinning matrix; none if the rig has no skin.
ThrongStatus throng_rig_skin_joints(const ThrongRig *rig, uint32_t *out, size_t capacity, size_t *count);

// The place of each skin, in a skinning pose of that space and encoding.
ThrongStatus throng_rig_skin_places(const ThrongRig *rig,
                                    uint32_t space,
                                    ThrongSkinPlace *out,
                                    size_t capacity,
                                    size_t *count);

// The skin that a mesh is bound to.
ThrongStatus throng_rig_mesh_skin(const ThrongRig *rig, uint32_t mesh, uint32_t *out);

// In seconds.
ThrongStatus throng_rig_clip_length(const ThrongRig *rig, uint32_t clip, double *out);

// The time of a clip's first marker of that name.
ThrongStatus throng_rig_marker(const ThrongRig *rig, uint32_t clip, const char *name, double *out);

// The ends of a clip's first region of that name.
ThrongStatus throng_rig_region(const ThrongRig *rig, uint32_t clip, const char *name, double *start, double *end);

// For each of `count` skinning poses, six floats: the least and greatest corners of a box round its meshes.
ThrongStatus throng_rig_bounds(const ThrongRig *rig,
                               const float *poses,
                               size_t poses_len,
                               float *out,
                               size_t count);

// One mesh.
ThrongStatus throng_rig_mesh(const ThrongRig *rig, uint32_t mesh, ThrongMesh *out);

// An empty crowd, which works on `threads` threads. With 1 that is the caller's, and no thread is started;
// with 0, a pool of one for each core that the whole process shares.
ThrongStatus throng_crowd_new(const ThrongRig *rig, size_t threads, ThrongCrowd **out);

// Null does nothing.
void throng_crowd_free(ThrongCrowd *crowd);

// Adds `count` characters in the lowest free rows, and writes their handles.
ThrongStatus throng_crowd_spawn(ThrongCrowd *crowd, uint64_t *out, size_t count);

// Removes characters. Others may take over their pose indices.
ThrongStatus throng_crowd_despawn(ThrongCrowd *crowd, const uint64_t *characters, size_t count);

// Its sizes now.
ThrongStatus throng_crowd_sizes(const ThrongCrowd *crowd, ThrongSizes *out);

// The handle in each row, or `THRONG_NO_CHARACTER`.
ThrongStatus throng_crowd_characters(const ThrongCrowd *crowd, uint64_t *out, size_t rows);

// Steps by `dt` seconds and writes the poses, in one pass.
ThrongStatus throng_crowd_update(ThrongCrowd *crowd, double dt, ThrongOutput out);

// Parameters, time, events and root motion alone, as on a server.
ThrongStatus throng_crowd_step(ThrongCrowd *crowd, double dt);

// Writes the poses as of the last step.
ThrongStatus throng_crowd_pose(ThrongCrowd *crowd, ThrongOutput out);

// `throng_crowd_update`, with sockets or instance records.
ThrongStatus throng_crowd_update_into(ThrongCrowd *crowd, double dt, const ThrongOutputs *out);

// `throng_crowd_pose`, likewise.
ThrongStatus throng_crowd_pose_into(ThrongCrowd *crowd, const ThrongOutputs *out);

// Those of the last update, step or pose.
ThrongStatus throng_crowd_stats(const ThrongCrowd *crowd, ThrongStats *out);

// The events of the last step.
ThrongStatus throng_crowd_events(const ThrongCrowd *crowd, ThrongEvent *out, size_t capacity, size_t *count);

// The number that the events of a marker, region or state carry. A key that the rig lacks comes into being,
// unless the schema is frozen.
ThrongStatus throng_crowd_event_key(ThrongCrowd *crowd, const char *key, uint32_t *out);

// The text of an event key, with its closing zero.
ThrongStatus throng_crowd_event_name(const ThrongCrowd *crowd,
                                     uint32_t key,
                                     char *out,
                                     size_t capacity,
                                     size_t *count);

// Four floats a row: its travel in the last step, in its own frame, as x, y, z and a turn about +Y in radians.
ThrongStatus throng_crowd_root_motions(const ThrongCrowd *crowd, float *out, size_t rows);

// From now on, adds each character's root motion to a world transform of its own.
ThrongStatus throng_crowd_keep_world_transforms(ThrongCrowd *crowd);

// Four floats a row: its position and heading.
ThrongStatus throng_crowd_worlds(const ThrongCrowd *crowd, float *out, size_t rows);

// Puts characters somewhere, from four floats each.
ThrongStatus throng_crowd_set_worlds(ThrongCrowd *crowd,
                                     const uint64_t *characters,
                                     size_t count,
                                     const float *worlds);

// `throng_crowd_set_worlds` as jumps: a receiver never shows the characters on the way.
ThrongStatus throng_crowd_teleport(ThrongCrowd *crowd,
                                   const uint64_t *characters,
                                   size_t count,
                                   const float *worlds);

// From now on, rounds the world transforms that it gives out, so that a sender needs few bytes for them and both
// ends still have the same bits. Positions go to the largest power of two that is at most `step`; 0 ends it.
ThrongStatus throng_crowd_round_world_transforms(ThrongCrowd *crowd, float step);

// The number of a key, as one of the `PARAMETER_` types. A new key comes into being, unless the schema is frozen.
ThrongStatus throng_crowd_parameter(ThrongCrowd *crowd, const char *key, uint32_t kind, uint32_t *out);

// A parameter's `PARAMETER_` type.
ThrongStatus throng_crowd_parameter_type(const ThrongCrowd *crowd, uint32_t parameter, uint32_t *out);

// Writes a float or a vector for some characters. `len` counts floats.
ThrongStatus throng_crowd_set_floats(ThrongCrowd *crowd,
                                     uint32_t parameter,
                                     const uint64_t *characters,
                                     size_t count,
                                     const float *values,
                                     size_t len);

// The same, and a smoothed parameter is at the values at once.
ThrongStatus throng_crowd_snap_floats(ThrongCrowd *crowd,
                                      uint32_t parameter,
                                      const uint64_t *characters,
                                      size_t count,
                                      const float *values,
                                      size_t len);

// Writes an int, a bool or a trigger for some characters.
ThrongStatus throng_crowd_set_ints(ThrongCrowd *crowd,
                                   uint32_t parameter,
                                   const uint64_t *characters,
                                   size_t count,
                                   const int32_t *values,
                                   size_t len);

// Writes a float or a vector for everyone, by row.
ThrongStatus throng_crowd_set_all_floats(ThrongCrowd *crowd, uint32_t parameter, const float *values, size_t len);

// Writes an int, a bool or a trigger for everyone, by row.
ThrongStatus throng_crowd_set_all_ints(ThrongCrowd *crowd, uint32_t parameter, const int32_t *values, size_t len);

// Writes a float or a vector for the characters in some rows. A long write is shared among the crowd's threads.
ThrongStatus throng_crowd_set_rows_floats(ThrongCrowd *crowd,
                                          uint32_t parameter,
                                          const uint32_t *rows,
                                          size_t count,
                                          const float *values,
                                          size_t len);

// The same for an int, a bool or a trigger.
ThrongStatus throng_crowd_set_rows_ints(ThrongCrowd *crowd,
                                        uint32_t parameter,
                                        const uint32_t *rows,
                                        size_t count,
                                        const int32_t *values,
                                        size_t len);

// Reads the floats that were last written, by row.
ThrongStatus throng_crowd_get_all_floats(ThrongCrowd *crowd, uint32_t parameter, float *out, size_t len);

// Reads the ints that were last written, by row.
ThrongStatus throng_crowd_get_all_ints(ThrongCrowd *crowd, uint32_t parameter, int32_t *out, size_t len);

// From now on, a step that finds a character's value changed raises an event. Gives the key of those events.
ThrongStatus throng_crowd_watch(ThrongCrowd *crowd, uint32_t parameter, uint32_t *out);

// From now on, refuses any key that does not exist. Gives a hash of the parameters' keys and types.
ThrongStatus throng_crowd_freeze(ThrongCrowd *crowd, uint64_t *schema_hash);

// Fades to a state at the start of the next step, over `fade` seconds on one of the `FADE_` curves.
ThrongStatus throng_crowd_play(ThrongCrowd *crowd,
                               const uint64_t *characters,
                               size_t count,
                               uint32_t state,
                               double fade,
                               uint32_t curve);

// The same for a bare clip on a layer.
ThrongStatus throng_crowd_play_clip(ThrongCrowd *crowd,
                                    const uint64_t *characters,
                                    size_t count,
                                    uint32_t layer,
                                    uint32_t clip,
                                    double fade,
                                    uint32_t curve);

// Puts a node at a position in seconds for each character, in silence. Node 0 gives a new character its phase.
ThrongStatus throng_crowd_seek(ThrongCrowd *crowd,
                               const uint64_t *characters,
                               size_t count,
                               uint32_t node,
                               const double *positions);

// The same, but raises what it passes with the next step's events. A position counts from the start of the node's
// current cycle: in a 1 s loop, 1.25 is in the next cycle. To follow a phase, use `throng_crowd_sweep_phases`.
ThrongStatus throng_crowd_sweep(ThrongCrowd *crowd,
                                const uint64_t *characters,
                                size_t count,
                                uint32_t node,
                                const double *positions);

// A float a row: its position in a node, as a share of that node's length. It is NaN in a vacant row, and where the node
// is not playing.
ThrongStatus throng_crowd_phases(const ThrongCrowd *crowd,
                                 uint32_t node,
                                 float *out,
                                 size_t rows);

// Sweeps a node of each row to a phase from 0 to 1; round a loop, by the nearer way. NaN leaves a row alone. For one
// crowd to drive another, give the driven node a speed of 0.
ThrongStatus throng_crowd_sweep_phases(ThrongCrowd *crowd,
                                       uint32_t node,
                                       const float *phases,
                                       size_t rows);

// Puts a node of each row at a phase from 0 to 1, in silence. NaN leaves a row alone.
ThrongStatus throng_crowd_seek_phases(ThrongCrowd *crowd, uint32_t node, const float *phases, size_t rows);

// From now on, each edge that fires raises a `THRONG_EVENT_EDGE`, whose key is the edge's name.
ThrongStatus throng_crowd_watch_edges(ThrongCrowd *crowd);

// Text for people, with its closing zero: a line for each edge out of a character's current states, which says what
// keeps it from firing. Ask between your writes and the step.
ThrongStatus throng_crowd_explain_edges(const ThrongCrowd *crowd,
                                        uint64_t character,
                                        char *out,
                                        size_t capacity,
                                        size_t *count);

// Lets their clips go on past the next pause point or loop region.
ThrongStatus throng_crowd_release(ThrongCrowd *crowd, const uint64_t *characters, size_t count);

// A node's time in the newest slot that plays it.
ThrongStatus throng_crowd_time_info(const ThrongCrowd *crowd,
                                    uint64_t character,
                                    uint32_t node,
                                    ThrongTimeInfo *out);

// A node's weight within its mixer, a layer's weight, or the weight of a state's slots.
ThrongStatus throng_crowd_weight(const ThrongCrowd *crowd, uint64_t character, uint32_t node, float *out);

// A layer's slots, at most 8, from the oldest to the current state's.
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

// Chooses each character's level from its distance, given by row. There is one boundary fewer than there are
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

// Limits each frame to about that many poses. `SIZE_MAX` lifts any budget.
ThrongStatus throng_crowd_set_pose_budget(ThrongCrowd *crowd, size_t poses);

// Limits each frame's posing to about that many seconds, added up over threads.
ThrongStatus throng_crowd_set_time_budget(ThrongCrowd *crowd, double seconds);

// Where each row's pose is in the output, or `THRONG_NO_POSE`. It is the row until a character is despawned or
// given another level of detail.
ThrongStatus throng_crowd_pose_indices(const ThrongCrowd *crowd, uint32_t *out, size_t rows);

// The poses that the last frame wrote, for a partial upload.
ThrongStatus throng_crowd_written_poses(const ThrongCrowd *crowd,
                                        ThrongRange *out,
                                        size_t capacity,
                                        size_t *count);

// The instance records that the output must have room for: a multiple of 64, a little over the characters.
ThrongStatus throng_crowd_instance_count(const ThrongCrowd *crowd, size_t *out);

// The instance records that the last frame wrote, for a partial upload. Ask before the crowd is changed.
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

// How many feet the rig's `Feet` modifier has, or 0 if it has none.
ThrongStatus throng_rig_feet(const ThrongRig *rig, uint32_t *out);

// Puts the feet of the rig's `Feet` on a grid's ground, looking ahead to where each will land. Call it before each
// frame.
ThrongStatus throng_crowd_follow_ground(ThrongCrowd *crowd, const ThrongHeightGrid *grid);

// Sets the y of every character's world transform to a grid's height there, where it has one.
ThrongStatus throng_crowd_place_on_ground(ThrongCrowd *crowd, const ThrongHeightGrid *grid);

// Gives each foot a ground that the host has found itself, by row and then by foot. Each is six floats in the world:
// the point under the foot, and the normal there. Unless that points upwards, there is no ground. `len` counts floats.
ThrongStatus throng_crowd_set_ground(ThrongCrowd *crowd,
                                     const float *grounds,
                                     size_t len);

// An empty list.
ThrongStatus throng_recipes_new(const ThrongRig *rig, ThrongRecipes **out);

// Null does nothing.
void throng_recipes_free(ThrongRecipes *recipes);

// Empties it, and keeps its memory.
ThrongStatus throng_recipes_clear(ThrongRecipes *recipes);

// How many recipes it has.
ThrongStatus throng_recipes_count(const ThrongRecipes *recipes, size_t *out);

// Checks one recipe of `count` tasks, and appends it.
ThrongStatus throng_recipes_push(ThrongRecipes *recipes, const ThrongTask *tasks, size_t count);

// One recipe's tasks.
ThrongStatus throng_recipes_get(const ThrongRecipes *recipes,
                                size_t index,
                                ThrongTask *out,
                                size_t capacity,
                                size_t *count);

// Appends the recipes of some characters as they stand.
ThrongStatus throng_crowd_write_recipes(ThrongCrowd *crowd,
                                        const uint64_t *characters,
                                        size_t count,
                                        ThrongRecipes *recipes);

// Plans a query for a few joints, as for hit boxes.
ThrongStatus throng_joint_set_new(const ThrongRig *rig,
                                  const uint32_t *joints,
                                  size_t count,
                                  ThrongJointSet **out);

// Null does nothing.
void throng_joint_set_free(ThrongJointSet *joint_set);

// It runs the pose kernels with no graph. `threads` is as for a crowd.
ThrongStatus throng_evaluator_new(const ThrongRig *rig, size_t threads, ThrongEvaluator **out);

// Null does nothing.
void throng_evaluator_free(ThrongEvaluator *evaluator);

// Writes a pose for each run of `per_pose` items of three arrays, which have `len` items each. A pose's weights
// are scaled to sum to 1.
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

// Plans a query for sockets, as for weapons, riders and hit boxes. Each is a joint's name, and ten floats of `offsets`
// in that joint's own frame: translation, rotation (x, y, z, w) and scale. Free it as a joint set.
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

// The same for each recipe. One from a crowd or a receiver has its character's place in the world.
ThrongStatus throng_evaluator_sockets(ThrongEvaluator *evaluator,
                                      const ThrongRecipes *recipes,
                                      const ThrongJointSet *sockets,
                                      uint32_t space,
                                      float *out,
                                      size_t len);

// An empty snapshot. Taken again and again, it reuses its memory.
ThrongStatus throng_snapshot_new(ThrongSnapshot **out);

// Null does nothing.
void throng_snapshot_free(ThrongSnapshot *snapshot);

// Copies the whole crowd into a snapshot, which only this crowd can restore.
ThrongStatus throng_crowd_snapshot(const ThrongCrowd *crowd, ThrongSnapshot *snapshot);

// Copies some characters into a snapshot.
ThrongStatus throng_crowd_snapshot_characters(ThrongCrowd *crowd,
                                              const uint64_t *characters,
                                              size_t count,
                                              ThrongSnapshot *snapshot);

// Goes back to a snapshot; from there, the same calls give the same bits.
ThrongStatus throng_crowd_restore(ThrongCrowd *crowd, const ThrongSnapshot *snapshot);

// The whole crowd as bytes, which open in any later release.
ThrongStatus throng_crowd_save(const ThrongCrowd *crowd, uint8_t *out, size_t capacity, size_t *count);

// The same for `chosen` characters.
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

// An empty list.
ThrongStatus throng_packets_new(ThrongPackets **out);

// Null does nothing.
void throng_packets_free(ThrongPackets *packets);

// One packet, whose bytes last until the list is written again.
ThrongStatus throng_packets_get(const ThrongPackets *packets, size_t index, const uint8_t **bytes, size_t *len);

// The server's end of one connection, with packets of at most `packet_limit` bytes, such as 1,200. Unless
// `sends_worlds` is 0, they carry world transforms. From now on the crowd rounds its recipes to what the wire
// carries, so that both ends pose the same bits.
ThrongStatus throng_sender_new(ThrongCrowd *crowd, size_t packet_limit, uint8_t sends_worlds, ThrongSender **out);

// Null does nothing.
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

// Numbers the session, above 0 and before the first write, so that the same calls give the same packets. By
// default the number comes from the clock. Give each of a receiver's senders a higher one than the last.
ThrongStatus throng_sender_set_session(ThrongSender *sender, uint64_t session);

// Limits the bytes of all the packets of a tick to 64 or more; 0 is no limit, as at first.
ThrongStatus throng_sender_set_budget(ThrongSender *sender, size_t bytes);

// Sets each row's share of the budget; later rows have 1. Twice the priority is sent about twice as often, and
// after 64 writes without a turn any character goes first.
ThrongStatus throng_sender_set_priorities(ThrongSender *sender, const float *priorities, size_t rows);

// Takes in what `throng_receiver_acknowledgement` gave at the other end, whole or not at all, in any order.
ThrongStatus throng_sender_receive_acknowledgement(ThrongSender *sender,
                                                   const uint8_t *acknowledgement,
                                                   size_t len);

// Unless `on` is 0, it also tells the client when a character leaves its set, as if that were a despawn.
ThrongStatus throng_sender_send_departures(ThrongSender *sender, uint8_t on);

// From now on, the events of a key are sent until they are acknowledged, and each arrives exactly once. If the
// client falls 65,536 of them behind, every later write fails.
ThrongStatus throng_sender_send_reliably(ThrongSender *sender, const char *key);

// An empty capture.
ThrongStatus throng_capture_new(ThrongCapture **out);

// Null does nothing.
void throng_capture_free(ThrongCapture *capture);

// Encodes these characters as they stand, once for any number of senders: all that any client sees.
ThrongStatus throng_capture_take(ThrongCapture *capture,
                                 ThrongCrowd *crowd,
                                 uint32_t tick,
                                 const uint64_t *characters,
                                 size_t count);

// `throng_sender_write` at the tick of a capture. Threads may share the capture while none takes it.
ThrongStatus throng_sender_write_captured(ThrongSender *sender,
                                          const ThrongCapture *capture,
                                          const uint64_t *characters,
                                          size_t count,
                                          ThrongPackets *packets,
                                          size_t *written);

// The client's end, for rows below `capacity`. It keeps `depth` recipes of each, such as 4, and runs no graph.
// `pose_hash` is that of the sender's rig, and `threads` is as for a crowd.
ThrongStatus throng_receiver_new(const ThrongRig *rig,
                                 uint64_t pose_hash,
                                 size_t capacity,
                                 size_t depth,
                                 size_t threads,
                                 ThrongReceiver **out);

// Null does nothing.
void throng_receiver_free(ThrongReceiver *receiver);

// Takes in a packet, whole or not at all, in any order.
ThrongStatus throng_receiver_receive(ThrongReceiver *receiver, const uint8_t *packet, size_t len);

// Takes in a whole crowd as if by packets, for lag compensation on a server. Recording a tick again replaces it,
// and forgets all that came after.
ThrongStatus throng_receiver_record(ThrongReceiver *receiver, const ThrongCrowd *crowd, uint32_t tick);

// Forgets characters that nothing has been heard of since before `tick`.
ThrongStatus throng_receiver_forget_before(ThrongReceiver *receiver, uint32_t tick);

// One more than the highest row heard of: the poses that it writes.
ThrongStatus throng_receiver_rows(const ThrongReceiver *receiver, size_t *out);

// The highest tick so far, or -1.
ThrongStatus throng_receiver_newest_tick(const ThrongReceiver *receiver, int64_t *out);

// The sender's handle in each row, or `THRONG_NO_CHARACTER`.
ThrongStatus throng_receiver_characters(const ThrongReceiver *receiver, uint64_t *out, size_t rows);

// The same at a time in ticks: a character is there from its first tick until it was despawned.
ThrongStatus throng_receiver_characters_at(const ThrongReceiver *receiver,
                                           double tick,
                                           uint64_t *out,
                                           size_t rows);

// Writes a pose for each row at a time in ticks. Between two ticks it blends their poses.
ThrongStatus throng_receiver_pose(ThrongReceiver *receiver, double tick, ThrongOutput out);

// The same, with sockets or instance records.
ThrongStatus throng_receiver_pose_into(ThrongReceiver *receiver, double tick, const ThrongOutputs *out);

// Four floats a row: its position and heading at a time in ticks.
ThrongStatus throng_receiver_worlds(const ThrongReceiver *receiver, double tick, float *out, size_t rows);

// Appends the recipes of some characters at a time in ticks.
ThrongStatus throng_receiver_write_recipes(const ThrongReceiver *receiver,
                                           const uint64_t *characters,
                                           size_t count,
                                           double tick,
                                           ThrongRecipes *recipes);

// Asks for the events of a key, and gives the number that they will carry here. Others are dropped.
ThrongStatus throng_receiver_event_key(ThrongReceiver *receiver, const char *key, uint32_t *out);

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

// What to send back about once a tick. The bytes last until the next call on the receiver.
ThrongStatus throng_receiver_acknowledgement(ThrongReceiver *receiver, const uint8_t **bytes, size_t *len);

// A character that moves farther than this between two ticks is never shown on the way. At first it is ten times
// the skeleton's size, and at least 10.
ThrongStatus throng_receiver_set_teleport_distance(ThrongReceiver *receiver, float distance);

// For each row, 1 if its character showed a mesh at a time in ticks, and otherwise 0.
ThrongStatus throng_receiver_rows_showing_mesh(const ThrongReceiver *receiver,
                                               uint32_t mesh,
                                               double tick,
                                               uint8_t *out,
                                               size_t rows);

// It sends a frozen crowd's parameters to one other crowd that runs the same graph.
ThrongStatus throng_parameter_sender_new(const ThrongCrowd *crowd,
                                         size_t packet_limit,
                                         ThrongParameterSender **out);

// Null does nothing.
void throng_parameter_sender_free(ThrongParameterSender *parameter_sender);

// Writes packets of the values that have changed since each character's last acknowledged packet. Call it
// before each step, with a `tick` that goes up.
ThrongStatus throng_parameter_sender_write(ThrongParameterSender *sender,
                                           ThrongCrowd *crowd,
                                           uint32_t tick,
                                           const uint64_t *characters,
                                           size_t count,
                                           ThrongPackets *packets,
                                           size_t *written);

// Takes a number that the other end gave on receiving a packet.
ThrongStatus throng_parameter_sender_acknowledge(ThrongParameterSender *sender, uint32_t packet);

// It writes a parameter sender's values into a frozen crowd, for the sender's rows below `capacity`.
ThrongStatus throng_parameter_receiver_new(const ThrongCrowd *crowd,
                                           uint64_t schema_hash,
                                           size_t capacity,
                                           ThrongParameterReceiver **out);

// Null does nothing.
void throng_parameter_receiver_free(ThrongParameterReceiver *parameter_receiver);

// Applies a packet, whole or not at all. `local` has this crowd's handle for each of the sender's rows, or
// `THRONG_NO_CHARACTER`. Gives the number to acknowledge, or -1 if a character was unknown and must come again.
ThrongStatus throng_parameter_receiver_receive(ThrongParameterReceiver *receiver,
                                               ThrongCrowd *crowd,
                                               const uint8_t *packet,
                                               size_t len,
                                               const uint64_t *local,
                                               size_t rows,
                                               int64_t *out);

// Numbers the session, above 0 and before the first write, so that the same calls give the same packets. By
// default the number comes from the clock. Give each of a receiver's senders a higher one than the last.
ThrongStatus throng_parameter_sender_set_session(ThrongParameterSender *sender, uint64_t session);

// Limits the bytes of all the packets of a tick to 64 or more; 0 is no limit, as at first.
ThrongStatus throng_parameter_sender_set_budget(ThrongParameterSender *sender, size_t bytes);

// Sets each row's share of the budget; later rows have 1. Twice the priority is sent about twice as often, and
// after 64 writes without a turn any character goes first.
ThrongStatus throng_parameter_sender_set_priorities(ThrongParameterSender *sender,
                                                    const float *priorities,
                                                    size_t rows);

// Takes in what `throng_parameter_receiver_acknowledgement` gave at the other end, whole or not at all, in any order.
ThrongStatus throng_parameter_sender_receive_acknowledgement(ThrongParameterSender *sender,
                                                             const uint8_t *acknowledgement,
                                                             size_t len);

// Sets how many ticks late a trigger may still be played; at first 100.
ThrongStatus throng_parameter_sender_set_trigger_lifetime(ThrongParameterSender *sender, uint32_t ticks);

// What to send back about once a tick. The bytes last until the next call on the receiver.
ThrongStatus throng_parameter_receiver_acknowledgement(ThrongParameterReceiver *receiver,
                                                       const uint8_t **bytes,
                                                       size_t *len);

// The surface of one mesh.
ThrongStatus throng_rig_surface(const ThrongRig *rig, uint32_t mesh, ThrongSurface *out);

// One morph target of one mesh.
ThrongStatus throng_rig_morph(const ThrongRig *rig, uint32_t mesh, uint32_t morph, ThrongMorph *out);

// One image.
ThrongStatus throng_rig_image(const ThrongRig *rig, uint32_t image, ThrongImage *out);

// For each row, 1 if its character shows a mesh by the rig's choices, and otherwise 0.
ThrongStatus throng_crowd_rows_showing_mesh(const ThrongCrowd *crowd, uint32_t mesh, uint8_t *out, size_t rows);

// It morphs and skins a rig's meshes on the CPU. `threads` is as for a crowd.
ThrongStatus throng_skinner_new(const ThrongRig *rig, size_t threads, ThrongSkinner **out);

// Null does nothing.
void throng_skinner_free(ThrongSkinner *skinner);

// With 0, normals are left at whatever length they come to, which is faster. At first they are of unit length.
ThrongStatus throng_skinner_set_unit_normals(ThrongSkinner *skinner, uint8_t has_unit_normals);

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

// An empty recording, whose frames are played at that rate. `threads` is as for a crowd.
ThrongStatus throng_recorder_new(const ThrongRig *rig,
                                 double frames_a_second,
                                 size_t threads,
                                 ThrongRecorder **out);

// Null does nothing.
void throng_recorder_free(ThrongRecorder *recorder);

// A line for each broken image, which will be left out. The text ends in a zero, which `count` includes.
ThrongStatus throng_recorder_warnings(const ThrongRecorder *recorder, char *out, size_t capacity, size_t *count);

// Adds a frame of some characters, as they stand. They may come and go from frame to frame.
ThrongStatus throng_recorder_record(ThrongRecorder *recorder,
                                    ThrongCrowd *crowd,
                                    const uint64_t *characters,
                                    size_t count);

// Adds a frame from a recipe for each character, as from a receiver. Any numbers that tell them apart do as handles.
ThrongStatus throng_recorder_record_recipes(ThrongRecorder *recorder,
                                            const ThrongRecipes *recipes,
                                            const uint64_t *characters,
                                            size_t count);

// Keeps only that many frames, as after a rollback.
ThrongStatus throng_recorder_truncate(ThrongRecorder *recorder, size_t frames);

// About how many bytes the GLB file of that many characters and frames would have. It fails if none could hold them.
ThrongStatus throng_recorder_estimate_glb(const ThrongRecorder *recorder,
                                          size_t characters,
                                          size_t frames,
                                          uint64_t *out);

// Writes a binary glTF file, whole or not at all. `progress` may be null, and `context` is only passed to it.
ThrongStatus throng_recorder_save_glb(const ThrongRecorder *recorder,
                                      const char *path,
                                      ThrongProgress progress,
                                      void *context);

// An asset of a skeleton, to which clips and meshes can be added. It copies what it is given.
ThrongStatus throng_asset_new(const ThrongSkeletonArrays *skeleton, ThrongAsset **out);

// Null does nothing.
void throng_asset_free(ThrongAsset *asset);

// Adds a clip.
ThrongStatus throng_asset_add_clip(ThrongAsset *asset, const ThrongClipArrays *clip);

// Adds a mesh.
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
