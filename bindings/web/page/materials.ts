// A glTF's materials with all their maps, which three.js reads better than a rig keeps them.

import { LoadingManager, type Material, type Mesh, type Object3D, Texture } from "three";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { type Project, besideFile } from "./project.js";

/** The body's scene, if it is a glTF that three.js can read. Otherwise the crowd has the rig's own colours. */
export async function readMaterials({ files, body = "" }: Project): Promise<Object3D | undefined> {
  const bytes = files.get(body);
  if (!bytes || !/\.(glb|gltf|vrm)$/i.test(body)) return undefined;
  const made: string[] = [];
  // Only the user's own files are ever given to it.
  const manager = new LoadingManager().setURLModifier((url) => {
    if (/^(data|blob):/.test(url)) return url;
    made.push(URL.createObjectURL(new Blob([files.get(besideFile(body, decodeURIComponent(url)))?.slice() ?? ""])));
    return made[made.length - 1];
  });
  const loading = new GLTFLoader(manager).setMeshoptDecoder(MeshoptDecoder).parseAsync(bytes.slice().buffer, "");
  const scene = await loading.then(
    (gltf) => gltf.scene,
    () => undefined,
  );
  made.forEach(URL.revokeObjectURL);
  return scene;
}

/** Frees its textures, which a crowd's materials share. */
export function disposeMaterials(scene: Object3D | undefined): void {
  scene?.traverse((object) => {
    const { material } = object as Mesh<never, Material>;
    for (const value of Object.values(material ?? {})) if (value instanceof Texture) value.dispose();
  });
}
