struct View {
    matrix: mat4x4f,
    eye: vec3f,
    // A character's size, which all distances here are measured in.
    size: f32,
    floor: f32,
    poses_a_page: u32,
    matrices_a_pose: u32,
    curves_a_pose: u32,
    words_a_look: u32,
}

// What a morph target adds to a vertex.
struct Offset {
    position: vec3f,
    curve: u32,
    normal: vec3f,
}

@group(0) @binding(0) var<uniform> view: View;
// throng's skinning matrices as they are: three rows of four, so a vector multiplies from the left.
@group(0) @binding(1) var<storage, read> matrices: array<mat3x4f>;
@group(0) @binding(2) var<storage, read> curves: array<f32>;
// By row: its own colour, and then a bit for each mesh that it hides.
@group(0) @binding(3) var<storage, read> looks: array<u32>;
@group(0) @binding(4) var<storage, read> offsets: array<Offset>;
@group(1) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(1) var image_sampler: sampler;

const SUN = vec3f(0.45, 0.77, 0.45);
const SKY = vec3f(0.62, 0.72, 0.84);

// throng's instance record as it is.
struct Instance {
    @location(5) position_and_scale: vec4f,
    @location(6) sine_and_cosine: vec2f,
    @location(7) pose: u32,
    @location(8) row: u32,
}

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) joints: vec4u,
    @location(3) weights: vec4f,
    @location(4) colour: vec4f,
    @location(9) uv_tint_and_cutoff: vec4f,
    @location(10) offsets_and_mesh: vec3u,
}

struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) world: vec3f,
    @location(1) colour: vec4f,
    @location(2) light: vec3f,
    @location(3) tint: vec3f,
    @location(4) uv_and_cutoff: vec3f,
}

struct Varying {
    @builtin(position) clip: vec4f,
    @location(0) world: vec3f,
    @location(1) colour: vec3f,
}

fn turned(v: vec3f, one: Instance) -> vec3f {
    let turn = one.sine_and_cosine;
    return vec3f(turn.y * v.x + turn.x * v.z, v.y, turn.y * v.z - turn.x * v.x);
}

fn placed(v: vec3f, one: Instance) -> vec3f {
    return turned(v, one) * one.position_and_scale.w + one.position_and_scale.xyz;
}

fn varying_at(world: vec3f, colour: vec3f) -> Varying {
    return Varying(view.matrix * vec4f(world, 1.0), world, colour);
}

fn skinning(pose: u32, joints: vec4u, weights: vec4f) -> mat3x4f {
    let at = joints + pose % view.poses_a_page * view.matrices_a_pose;
    return matrices[at.x] * weights.x + matrices[at.y] * weights.y + matrices[at.z] * weights.z + matrices[at.w] * weights.w;
}

// The bones of a rig with no meshes count past any mesh.
fn is_hidden(mesh: u32, row: u32) -> bool {
    let word = 1 + mesh / 32;
    return word < view.words_a_look && extractBits(looks[row * view.words_a_look + word], mesh % 32, 1) != 0;
}

@vertex
fn character(vertex: Vertex, one: Instance) -> Surface {
    return dressed(vertex, one);
}

fn dressed(vertex: Vertex, one: Instance) -> Surface {
    var out: Surface;
    // With all its corners in one place, a triangle covers nothing.
    if is_hidden(vertex.offsets_and_mesh.z, one.row) {
        return out;
    }
    var position = vertex.position;
    var normal = vertex.normal;
    for (var at = vertex.offsets_and_mesh.x; at < vertex.offsets_and_mesh.y; at++) {
        let weight = curves[one.pose * view.curves_a_pose + offsets[at].curve];
        position += weight * offsets[at].position;
        normal += weight * offsets[at].normal;
    }
    let skin = skinning(one.pose, vertex.joints, vertex.weights);
    let facing = normalize(turned(vec4f(normal, 0.0) * skin, one));
    let own = pow(unpack4x8unorm(looks[one.row * view.words_a_look]).rgb, vec3f(2.2));
    out.world = placed(vec4f(position, 1.0) * skin, one);
    out.clip = view.matrix * vec4f(out.world, 1.0);
    out.colour = vertex.colour;
    out.light = vec3f(0.95, 0.88, 0.78) * max(dot(facing, SUN), 0.0) + SKY * (0.5 + 0.22 * facing.y);
    out.tint = mix(vec3f(1.0), own, vertex.uv_tint_and_cutoff.z);
    out.uv_and_cutoff = vertex.uv_tint_and_cutoff.xyw;
    return out;
}

// The same shape, flattened on to the ground along the sun's rays.
@vertex
fn shadow(vertex: Vertex, one: Instance) -> Surface {
    var out = dressed(vertex, one);
    out.world -= SUN * ((out.world.y - view.floor - 0.004 * view.size) / SUN.y);
    out.clip = view.matrix * vec4f(out.world, 1.0);
    return out;
}

@vertex
fn scenery(@location(0) corner: vec3f, @location(1) colour: vec3f) -> Varying {
    return varying_at(corner, colour);
}

fn hazed(colour: vec3f, world: vec3f) -> vec4f {
    let linear = mix(SKY, colour, exp(-distance(world, view.eye) / (260.0 * view.size)));
    return vec4f(pow(linear, vec3f(1.0 / 2.2)), 1.0);
}

fn uncut_colour(at: Surface) -> vec3f {
    let colour = at.colour * textureSample(image, image_sampler, at.uv_and_cutoff.xy);
    if colour.a < at.uv_and_cutoff.z {
        discard;
    }
    return colour.rgb;
}

// Only what is nearly grey takes a tint, so that skin, wood and leather stay as they are.
@fragment
fn surface(at: Surface) -> @location(0) vec4f {
    let colour = uncut_colour(at);
    let greyness = min(colour.r, min(colour.g, colour.b)) / max(max(colour.r, 1e-6), max(colour.g, colour.b));
    return hazed(colour * mix(vec3f(1.0), at.tint, saturate((greyness - 0.5) / 0.15)) * at.light, at.world);
}

@fragment
fn shade(at: Surface) -> @location(0) vec4f {
    _ = uncut_colour(at);
    return hazed(vec3f(0.2, 0.205, 0.225), at.world);
}

// Paving, so that travel shows. It fades where a stone is smaller than a few pixels.
@fragment
fn paved(at: Varying) -> @location(0) vec4f {
    let stone = at.world.xz / (0.6 * view.size);
    let blur = fwidth(stone);
    let joint = 1.0 - min(abs(fract(stone + 0.5) - 0.5) / (blur + 0.01), vec2f(1.0));
    return hazed(at.colour * (1.0 - 0.25 * max(joint.x, joint.y) * saturate(1.0 - 3.0 * max(blur.x, blur.y))), at.world);
}
