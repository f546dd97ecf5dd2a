// three.js ships this simplifier, and its types do not.
declare module "three/addons/libs/meshopt_simplifier.module.js" {
  export const MeshoptSimplifier: {
    ready: Promise<void>;
    simplifyWithAttributes(
      this: void,
      triangles: Uint32Array,
      positions: Float32Array,
      positionWidth: number,
      attributes: Float32Array,
      attributeWidth: number,
      attributeWeights: number[],
      locks: null,
      leastCorners: number,
      error: number,
      flags: string[],
    ): [triangles: Uint32Array, error: number];
  };
}
