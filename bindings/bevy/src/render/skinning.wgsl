// Morphs and skins a character, for the main pass, the prepasses and shadows. Bevy's own shaders do the rest.

#import bevy_pbr::{mesh_functions, view_transformations::position_world_to_clip}
#ifdef PREPASS_PIPELINE
#import bevy_pbr::prepass_io::VertexOutput
#else
#import bevy_pbr::forward_io::VertexOutput
#endif

// Where things are in a frame's buffer, counted in words.
struct Sections {
    words_a_record: u32,
    first_curve: u32,
    curves_a_pose: u32,
    first_matrix: u32,
    words_a_pose: u32,
    rows: u32,
    poses: u32,
}

// What a morph target adds to a vertex.
struct Offset {
    position: vec3f,
    curve: u32,
    normal: vec3f,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<uniform> sections: Sections;
@group(#{MATERIAL_BIND_GROUP}) @binding(101) var<storage, read> this_frame: array<vec4u>;
@group(#{MATERIAL_BIND_GROUP}) @binding(102) var<storage, read> last_frame: array<vec4u>;
@group(#{MATERIAL_BIND_GROUP}) @binding(103) var<storage, read> offsets: array<Offset>;

// The words of a character's record. After the tint comes a bit for each mesh that is hidden.
const POSE = 0u;
const SCALE = 1u;
const TINT = 2u;
const HIDDEN = 5u;

struct Vertex {
    @builtin(instance_index) instance: u32,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) colour: vec4f,
    @location(4) joints: vec4u,
    @location(5) weights: vec4f,
    // The start and end of its morph offsets, and the mesh that it came from.
    @location(6) source: vec3u,
}

// A vertex in its character's frame.
struct Posed {
    position: vec4f,
    normal: vec3f,
}

fn four_words(index: u32, is_last: bool) -> vec4u {
    if is_last {
        return last_frame[index];
    }
    return this_frame[index];
}

fn word(index: u32, is_last: bool) -> u32 {
    let four = four_words(index / 4u, is_last);
    return four[index % 4u];
}

fn number(index: u32, is_last: bool) -> f32 {
    return bitcast<f32>(word(index, is_last));
}

// It has three rows of four, so a vector multiplies from the left.
fn skinning_matrix(pose: u32, joint: u32, is_last: bool) -> mat3x4f {
    let first = (sections.first_matrix + pose * sections.words_a_pose) / 4u + 3u * joint;
    return mat3x4f(
        bitcast<vec4f>(four_words(first, is_last)),
        bitcast<vec4f>(four_words(first + 1u, is_last)),
        bitcast<vec4f>(four_words(first + 2u, is_last)),
    );
}

fn has_pose(record: u32, is_last: bool) -> bool {
    return word(record + POSE, is_last) < sections.poses && number(record + SCALE, is_last) != 0.0;
}

fn is_hidden(record: u32, mesh: u32) -> bool {
    let place = HIDDEN + mesh / 32u;
    return place < sections.words_a_record && (word(record + place, false) & (1u << (mesh % 32u))) != 0u;
}

fn posed(vertex: Vertex, record: u32, is_last: bool) -> Posed {
    let pose = word(record + POSE, is_last);
    var position = vertex.position;
    var normal = vertex.normal;
    for (var index = vertex.source.x; index < vertex.source.y; index++) {
        let weight = number(sections.first_curve + pose * sections.curves_a_pose + offsets[index].curve, is_last);
        position += weight * offsets[index].position;
        normal += weight * offsets[index].normal;
    }
    let skin = vertex.weights.x * skinning_matrix(pose, vertex.joints.x, is_last)
        + vertex.weights.y * skinning_matrix(pose, vertex.joints.y, is_last)
        + vertex.weights.z * skinning_matrix(pose, vertex.joints.z, is_last)
        + vertex.weights.w * skinning_matrix(pose, vertex.joints.w, is_last);
    // The inverse transpose, but for its size, keeps normals square to a surface that is squashed.
    let x = skin[0].xyz;
    let y = skin[1].xyz;
    let z = skin[2].xyz;
    let turned = normal * mat3x3f(cross(y, z), cross(z, x), cross(x, y)) * sign(dot(x, cross(y, z)));
    return Posed(vec4f(vec4f(position, 1.0) * skin * number(record + SCALE, is_last), 1.0), turned);
}

@vertex
fn vertex(vertex: Vertex) -> VertexOutput {
    var out: VertexOutput;
    let row = mesh_functions::get_tag(vertex.instance);
    let record = row * sections.words_a_record;
    // With all its corners in one place, a triangle covers nothing.
    if row >= sections.rows || !has_pose(record, false) || is_hidden(record, vertex.source.z) {
        return out;
    }
    let now = posed(vertex, record, false);
    let world_from_local = mesh_functions::get_world_from_local(vertex.instance);
    out.world_position = world_from_local * now.position;
    out.position = position_world_to_clip(out.world_position.xyz);
    out.uv = vertex.uv;
    let tint = record + TINT;
    out.color = vertex.colour * vec4f(number(tint, false), number(tint + 1u, false), number(tint + 2u, false), 1.0);

#ifndef PREPASS_PIPELINE
    out.world_normal = mesh_functions::mesh_normal_local_to_world(now.normal, vertex.instance);
#else ifdef NORMAL_PREPASS_OR_DEFERRED_PREPASS
    out.world_normal = mesh_functions::mesh_normal_local_to_world(now.normal, vertex.instance);
#endif

#ifdef PREPASS_PIPELINE
#ifdef MOTION_VECTOR_PREPASS
    let before = posed(vertex, record, has_pose(record, true));
    out.previous_world_position = mesh_functions::get_previous_world_from_local(vertex.instance) * before.position;
#endif
#endif

#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    out.unclipped_depth = out.position.z;
    out.position.z = min(out.position.z, 1.0);
#endif

#ifdef VERTEX_OUTPUT_INSTANCE_INDEX
    out.instance_index = vertex.instance;
#endif

#ifdef VISIBILITY_RANGE_DITHER
    out.visibility_range_dither = mesh_functions::get_visibility_range_dither_level(vertex.instance, world_from_local[3]);
#endif
    return out;
}
