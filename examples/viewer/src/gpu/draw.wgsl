struct View {
    matrix: mat4x4f,
    eye: vec3f,
    // A character's size, which all distances here are measured in.
    size: f32,
    floor: f32,
    poses_a_page: u32,
    matrices_a_pose: u32,
}

@group(0) @binding(0) var<uniform> view: View;
// throng's skinning matrices as they are: three rows of four, so a vector multiplies from the left.
@group(0) @binding(1) var<storage, read> matrices: array<mat3x4f>;
// By row.
@group(0) @binding(2) var<storage, read> tints: array<u32>;

const SUN = vec3f(0.45, 0.77, 0.45);
const SKY = vec3f(0.62, 0.72, 0.84);

// throng's instance record as it is.
struct Instance {
    @location(5) position_and_scale: vec4f,
    @location(6) sine_and_cosine: vec2f,
    @location(7) pose: u32,
    @location(8) row: u32,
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

@vertex
fn character(
    @location(0) position: vec3f, @location(1) normal: vec3f, @location(2) joints: vec4u,
    @location(3) weights: vec4f, @location(4) colour: vec4f, one: Instance,
) -> Varying {
    let skin = skinning(one.pose, joints, weights);
    let facing = normalize(turned(vec4f(normal, 0.0) * skin, one));
    let light = vec3f(0.95, 0.88, 0.78) * max(dot(facing, SUN), 0.0) + SKY * (0.5 + 0.22 * facing.y);
    let own = colour.rgb * mix(vec3f(1.0), pow(unpack4x8unorm(tints[one.row]).rgb, vec3f(2.2)), colour.a);
    return varying_at(placed(vec4f(position, 1.0) * skin, one), own * light);
}

// The same shape, flattened on to the ground along the sun's rays.
@vertex
fn shadow(@location(0) position: vec3f, @location(2) joints: vec4u, @location(3) weights: vec4f, one: Instance) -> Varying {
    let world = placed(vec4f(position, 1.0) * skinning(one.pose, joints, weights), one);
    return varying_at(world - SUN * ((world.y - view.floor - 0.004 * view.size) / SUN.y), vec3f(0.2, 0.205, 0.225));
}

@vertex
fn scenery(@location(0) corner: vec3f, @location(1) colour: vec3f) -> Varying {
    return varying_at(corner, colour);
}

fn hazed(colour: vec3f, world: vec3f) -> vec4f {
    let linear = mix(SKY, colour, exp(-distance(world, view.eye) / (260.0 * view.size)));
    return vec4f(pow(linear, vec3f(1.0 / 2.2)), 1.0);
}

@fragment
fn plain(at: Varying) -> @location(0) vec4f {
    return hazed(at.colour, at.world);
}

// Paving, so that travel shows. It fades where a stone is smaller than a few pixels.
@fragment
fn paved(at: Varying) -> @location(0) vec4f {
    let stone = at.world.xz / (0.6 * view.size);
    let blur = fwidth(stone);
    let joint = 1.0 - min(abs(fract(stone + 0.5) - 0.5) / (blur + 0.01), vec2f(1.0));
    return hazed(at.colour * (1.0 - 0.25 * max(joint.x, joint.y) * saturate(1.0 - 3.0 * max(blur.x, blur.y))), at.world);
}
