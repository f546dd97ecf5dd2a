export { CrowdMesh } from "./crowd-mesh.js";
export type { CrowdMeshOptions } from "./crowd-mesh.js";
export type { MeshLevel } from "./levels.js";
