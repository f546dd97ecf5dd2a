// Shows the prepass's normals in red, and its motion vectors in green and blue.

#import bevy_pbr::{forward_io::VertexOutput, prepass_utils}

@fragment
fn fragment(at: VertexOutput) -> @location(0) vec4f {
    let normal = prepass_utils::prepass_normal(at.position, 0u);
    let motion = prepass_utils::prepass_motion_vector(at.position, 0u);
    return vec4f(0.5 + 0.5 * normal.x, 0.3 + 10.0 * motion, 1.0);
}
