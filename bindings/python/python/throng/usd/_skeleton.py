"""A rig's joints as USD has them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pxr import Gf, Sdf, Usd, UsdSkel, Vt

from .._errors import InvalidError
from .._records import REST
from .._throng import Rig
from ._names import identifiers


def squared(rows: NDArray[Any]) -> NDArray[np.float64]:
    """(n, 3, 4) rows as 4x4 matrices for column vectors."""
    return np.concatenate([rows, np.broadcast_to([0.0, 0.0, 0.0, 1.0], (len(rows), 1, 4))], axis=1)


@dataclass(frozen=True, eq=False)
class Skeleton:
    """One that is bound as a skin is."""

    path: Sdf.Path
    indices: NDArray[np.int32]
    """Its joint for each of the skin's."""
    from_mesh: NDArray[np.float64]
    """From the space of the skin's meshes to that of its bind pose."""


class Joints:
    """The scale that a joint has at rest, such as an armature's 0.01, is moved into its bones' lengths.

    Blender's bones cannot be bound with a scale, and USD keeps a scale's keys in only 16 bits.
    """

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.paths: list[str] = []
        for name, parent in zip(identifiers(rig.joints), rig.parents, strict=True):
            self.paths.append(name if parent is None else f"{self.paths[parent]}/{name}")
        models = squared(rig.evaluate(REST, [0.0], space="model")[0])
        scales = np.cbrt(np.abs(np.linalg.det(models)))
        self._scales = np.where(scales > 0, scales, 1.0)
        self._parent_scales = np.array(
            [1.0 if parent is None else self._scales[parent] for parent in rig.parents]
        )
        self._rest_models = models

    def unscaled(self, poses: NDArray[np.float32]) -> NDArray[np.float32]:
        """Changes local poses in place, and returns them."""
        poses[..., :3] *= self._parent_scales[:, None]
        poses[..., 7:] *= (self._parent_scales / self._scales)[:, None]
        return poses

    def add_skeleton(self, stage: Usd.Stage, path: str, skin: int | None) -> Skeleton:
        """With no skin, it is bound at rest."""
        rig, paths = self.rig, list(self.paths)
        joints, skin_binds = self._binds(skin)
        # A quantised mesh is in a space of its own, which is moved to where the first joint rests.
        from_mesh = self._rest_models[joints[0]] @ np.linalg.inv(skin_binds[0]) if joints else np.eye(4)
        if not abs(np.linalg.det(from_mesh)) > 0:
            from_mesh = np.eye(4)
        units = np.ones((len(paths), 1, 4))
        units[:, 0, :3] /= self._scales[:, None]
        binds = list(self._rest_models * units)
        rests = [
            _matrix(local) for local in self.unscaled(rig.evaluate(REST, [0.0], space="local"))[0].tolist()
        ]
        indices: dict[int, None] = {}
        for joint, bind in zip(joints, from_mesh @ skin_binds * units[joints], strict=True):
            if joint in indices:
                # A joint has one bind, so a child stands in.
                paths.append(f"{paths[joint]}/again_{len(paths)}")
                rests.append(Gf.Matrix4d(1.0))
                binds.append(bind)
                joint = len(paths) - 1
            binds[joint], indices[joint] = bind, None

        skeleton = UsdSkel.Skeleton.Define(stage, path)
        skeleton.CreateJointsAttr(paths)
        skeleton.CreateBindTransformsAttr(Vt.Matrix4dArray.FromNumpy(np.transpose(binds, (0, 2, 1)).copy()))
        skeleton.CreateRestTransformsAttr(rests)
        skeleton.GetPrim().SetCustomDataByKey("jointNames", Vt.StringArray(rig.joints))
        return Skeleton(skeleton.GetPath(), np.array(list(indices), np.int32), from_mesh)

    def _binds(self, skin: int | None) -> tuple[list[int], NDArray[Any]]:
        starts = [place.start for place in self.rig.skin_places()] + [len(self.rig.skin_joints)]
        own = slice(0) if skin is None else slice(starts[skin], starts[skin + 1])
        try:
            return self.rig.skin_joints[own], np.linalg.inv(squared(self.rig.inverse_binds[own]))
        except np.linalg.LinAlgError:
            raise InvalidError(f"skin {skin} has a bind matrix with no inverse, which USD needs") from None


def _matrix(local: list[float]) -> Gf.Matrix4d:
    turn = Gf.Matrix4d().SetRotate(Gf.Quatd(local[6], *local[3:6]))
    return Gf.Matrix4d().SetScale(Gf.Vec3d(*local[7:])) * turn.SetTranslateOnly(Gf.Vec3d(*local[:3]))
