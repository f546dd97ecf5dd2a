"""What all characters share: skeletons, meshes and materials, which each refers to."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pxr import Gf, Sdf, Usd, UsdGeom, UsdShade, UsdSkel, Vt

from .._records import Format, Mesh, Surface
from .._throng import Rig
from ._material import add_material
from ._names import identifiers
from ._skeleton import Joints, Skeleton, squared

_PROTOTYPES = "/Crowd/Prototypes"


def _vectors(array: NDArray[Any]) -> Vt.Vec3fArray:
    return Vt.Vec3fArray.FromNumpy(np.ascontiguousarray(array, np.float32))


class Shared:
    """The prototypes of some meshes, and of the skeletons that move them.

    A USD skeleton has one bind pose, so there is one for each skin that does not repeat another.
    """

    def __init__(
        self, stage: Usd.Stage, rig: Rig, meshes: list[int], curves: list[int], images: list[str | None]
    ) -> None:
        self.stage, self.rig = stage, rig
        self.joints = Joints(rig)
        curve_names = identifiers(rig.curves)
        self.blend_shapes = {curve: curve_names[curve] for curve in curves}
        self._skeletons: dict[int | None, Skeleton] = {}
        self.meshes: dict[int, tuple[Sdf.Path, Sdf.Path]] = {}
        """By the rig's number: its path, and its skeleton's."""

        stage.CreateClassPrim(_PROTOTYPES)
        UsdGeom.Scope.Define(stage, "/Crowd/Looks")
        all_meshes, surfaces, skins = rig.meshes(), rig.surfaces(), rig.mesh_skins
        # The prefix keeps them apart from their neighbours, the skeletons and the animation.
        names = identifiers([f"mesh_{mesh.name}" for mesh in all_meshes])
        places = rig.skin_places(Format(repeated_skins=False))
        for index in meshes:
            mesh, surface, place = all_meshes[index], surfaces[index], places[skins[index]]
            if len(mesh.triangles) == 0:
                continue
            first_skin = next(skin for skin, other in enumerate(places) if other.start == place.start)
            skeleton = self._skeleton(first_skin)
            prim = self._add_mesh(f"{_PROTOTYPES}/{names[index]}", mesh, surface, skeleton.indices)
            to_bind = skeleton.from_mesh @ squared(place.vertex_transform[None])[0]
            UsdSkel.BindingAPI(prim).CreateGeomBindTransformAttr(Gf.Matrix4d(to_bind.T.copy()))
            image = images[surface.texture.image] if surface.texture else None
            material = add_material(stage, f"/Crowd/Looks/{names[index]}", mesh.base_color, surface, image)
            UsdShade.MaterialBindingAPI.Apply(prim).Bind(material)
            self.meshes[index] = prim.GetPath(), skeleton.path
        self.any_skeleton = self._skeleton(next(iter(self._skeletons), None)).path
        """For a character that shows no mesh."""

    def _skeleton(self, skin: int | None) -> Skeleton:
        if skin not in self._skeletons:
            name = f"Skeleton_{len(self._skeletons)}" if self._skeletons else "Skeleton"
            self._skeletons[skin] = self.joints.add_skeleton(self.stage, f"{_PROTOTYPES}/{name}", skin)
        return self._skeletons[skin]

    def _add_mesh(self, path: str, source: Mesh, surface: Surface, joints: NDArray[np.int32]) -> Usd.Prim:
        mesh, vertices, types = UsdGeom.Mesh.Define(self.stage, path), source.vertices, Sdf.ValueTypeNames
        positions = vertices["position"]
        # A face may not have a corner twice.
        triangles = source.triangles[(source.triangles != np.roll(source.triangles, 1, axis=1)).all(axis=1)]
        mesh.GetPrim().SetDisplayName(source.name)
        mesh.CreatePointsAttr(_vectors(positions))
        mesh.CreateExtentAttr(_vectors(np.array([positions.min(0), positions.max(0)])))
        mesh.CreateNormalsAttr(_vectors(vertices["normal"]))
        mesh.CreateFaceVertexCountsAttr(Vt.IntArray.FromNumpy(np.full(len(triangles), 3, np.int32)))
        mesh.CreateFaceVertexIndicesAttr(Vt.IntArray.FromNumpy(triangles.ravel().astype(np.int32)))
        mesh.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
        mesh.CreateDoubleSidedAttr(surface.double_sided)
        colors = np.ones((1, 4)) if surface.colors is None else surface.colors
        spread = UsdGeom.Tokens.constant if surface.colors is None else UsdGeom.Tokens.vertex
        mesh.CreateDisplayColorPrimvar(spread).Set(_vectors((colors * source.base_color)[:, :3]))
        if surface.uvs is not None:
            # USD counts v from the bottom.
            flipped = Vt.Vec2fArray.FromNumpy((surface.uvs * [1, -1] + [0, 1]).astype(np.float32))
            UsdGeom.PrimvarsAPI(mesh).CreatePrimvar("st", types.TexCoord2fArray, "vertex").Set(flipped)

        binding = UsdSkel.BindingAPI.Apply(mesh.GetPrim())
        binding.CreateJointIndicesPrimvar(False, 4).Set(
            Vt.IntArray.FromNumpy(joints[vertices["joints"]].ravel())
        )
        binding.CreateJointWeightsPrimvar(False, 4).Set(Vt.FloatArray.FromNumpy(vertices["weights"].ravel()))
        self._add_blend_shapes(binding, surface)
        return mesh.GetPrim()

    def _add_blend_shapes(self, binding: UsdSkel.BindingAPI, surface: Surface) -> None:
        morphs = [
            morph for morph in surface.morphs if morph.curve in self.blend_shapes and len(morph.offsets)
        ]
        for index, morph in enumerate(morphs):
            path = binding.GetPath().AppendChild(f"{self.blend_shapes[morph.curve]}_{index}")
            shape = UsdSkel.BlendShape.Define(self.stage, path)
            shape.GetPrim().SetDisplayName(self.rig.curves[morph.curve])
            shape.CreatePointIndicesAttr(Vt.IntArray.FromNumpy(morph.offsets["vertex"].astype(np.int32)))
            shape.CreateOffsetsAttr(_vectors(morph.offsets["position"]))
            shape.CreateNormalOffsetsAttr(_vectors(morph.offsets["normal"]))
            binding.CreateBlendShapeTargetsRel().AddTarget(path)
        if morphs:
            binding.CreateBlendShapesAttr([self.blend_shapes[morph.curve] for morph in morphs])
