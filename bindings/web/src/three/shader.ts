// Makes any of three.js's mesh materials morph, skin and place a crowd's characters.

import type { IUniform, Material } from "three";
import { WIDTH } from "./textures.js";

/** The uniforms that the shader declares. `throngMorphs` is null for a mesh with no morph targets. */
export type Uniforms = Record<
  | "throngPoses"
  | "throngPoseTexels"
  | "throngCurves"
  | "throngCurveCount"
  | "throngMorphs"
  | "throngFirstJoint"
  | "throngVertexTransform"
  | "throngTinted",
  IUniform
>;

const DECLARATIONS = /* glsl */ `
  uniform highp sampler2D throngPoses;
  uniform int throngPoseTexels;
  uniform int throngFirstJoint;
  uniform mat4 throngVertexTransform;
  uniform bool throngTinted;
  attribute vec4 throngJoints;
  attribute vec4 throngWeights;
  // Of the character: its position and scale; the sine and cosine of its heading, and its pose; and its colour.
  attribute vec4 throngPlace;
  attribute vec3 throngTurn;
  attribute vec3 throngTint;
  varying vec3 vThrongTint;

  vec4 throngTexel(highp sampler2D list, int index) {
    return texelFetch(list, ivec2(index % ${WIDTH}, index / ${WIDTH}), 0);
  }

  // From the mesh to the crowd's space.
  mat4 throngMatrix() {
    int first = int(throngTurn.z) * throngPoseTexels + 3 * throngFirstJoint;
    mat3x4 rows = mat3x4(0.0);
    for (int index = 0; index < 4; index++) {
      if (throngWeights[index] == 0.0) continue;
      int at = first + 3 * int(throngJoints[index]);
      rows += throngWeights[index] *
        mat3x4(throngTexel(throngPoses, at), throngTexel(throngPoses, at + 1), throngTexel(throngPoses, at + 2));
    }
    float sine = throngTurn.x * throngPlace.w, cosine = throngTurn.y * throngPlace.w;
    mat4 place = mat4(
      cosine, 0.0, -sine, 0.0, 0.0, throngPlace.w, 0.0, 0.0, sine, 0.0, cosine, 0.0, throngPlace.xyz, 1.0);
    return place * transpose(mat4(rows[0], rows[1], rows[2], vec4(0.0, 0.0, 0.0, 1.0))) * throngVertexTransform;
  }
`;

const MORPH_DECLARATIONS = /* glsl */ `
  uniform highp sampler2D throngCurves;
  uniform int throngCurveCount;
  // Two texels for each offset: that of the position, with its curve; and that of the normal.
  uniform highp sampler2D throngMorphs;
  // The vertex's first offset, and its count of them.
  attribute vec2 throngOffsets;
`;

const START = /* glsl */ `
  mat4 throngSkin = throngMatrix();
  vec3 throngShift = vec3(0.0), throngBend = vec3(0.0);
  vThrongTint = throngTinted ? throngTint : vec3(1.0);
`;

const MORPH = /* glsl */ `
  for (int index = 0; index < int(throngOffsets.y); index++) {
    int at = 2 * (int(throngOffsets.x) + index);
    vec4 offset = throngTexel(throngMorphs, at);
    int curve = int(throngTurn.z) * throngCurveCount + int(offset.w);
    float weight = throngTexel(throngCurves, curve / 4)[curve % 4];
    throngShift += weight * offset.xyz;
    throngBend += weight * throngTexel(throngMorphs, at + 1).xyz;
  }
`;

const NORMAL = /* glsl */ `
  objectNormal = mat3(throngSkin) * (objectNormal + throngBend);
  #ifdef USE_TANGENT
    objectTangent = mat3(throngSkin) * objectTangent;
  #endif
`;

const POSITION = "transformed = (throngSkin * vec4(transformed + throngShift, 1.0)).xyz;";

/** Changes a material, and returns it. Its own `onBeforeCompile` still runs. */
export function skinned<T extends Material>(material: T, uniforms: Uniforms): T {
  const [compile, key] = [material.onBeforeCompile.bind(material), material.customProgramCacheKey()];
  const morphs = uniforms.throngMorphs.value !== null;
  const [declarations, start] = morphs ? [DECLARATIONS + MORPH_DECLARATIONS, START + MORPH] : [DECLARATIONS, START];
  material.customProgramCacheKey = () => `${key} throng ${morphs}`;
  material.onBeforeCompile = (shader, renderer) => {
    compile(shader, renderer);
    Object.assign(shader.uniforms, uniforms);
    shader.vertexShader = shader.vertexShader
      .replace("void main() {", `${declarations}\nvoid main() {${start}`)
      .replace("#include <skinnormal_vertex>", NORMAL)
      .replace("#include <skinning_vertex>", POSITION);
    shader.fragmentShader = shader.fragmentShader
      .replace("void main() {", "varying vec3 vThrongTint;\n$&")
      .replace("#include <color_fragment>", "$&\ndiffuseColor.rgb *= vThrongTint;");
  };
  return material;
}
