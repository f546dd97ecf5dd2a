"""One appearance, as a SkelRoot with its animation."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pxr import Gf, Sdf, Usd, UsdGeom, UsdSkel, Vt

from .._records import Appearance, row
from .._throng import Rig
from ._shared import Shared

_INSTANT = 1e-3
"""In frames."""


def _locals_and_curves(rig: Rig, appearance: Appearance) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    curves = np.zeros((len(appearance.frames), len(rig.curves)), np.float32)
    return appearance.recipes.pose(space="local", curves=curves), curves


def weighed_curves(rig: Rig, appearances: list[Appearance]) -> list[int]:
    """The curves of morph targets that are ever other than 0."""
    morphs = {morph.curve for surface in rig.surfaces() for morph in surface.morphs}
    is_weighed = np.zeros(len(rig.curves), bool)
    for appearance in appearances if morphs else []:
        is_weighed |= _locals_and_curves(rig, appearance)[1].any(axis=0)
    return sorted(curve for curve in morphs if is_weighed[curve])


def _animate(
    attribute: Usd.Attribute, frames: list[int], keys: NDArray[Any], value: Callable[[NDArray[Any]], object]
) -> None:
    """What holds still gets no keys."""
    keys = np.ascontiguousarray(keys)
    attribute.Set(value(keys[0]))
    if (keys != keys[0]).any():
        for frame, key in zip(frames, keys, strict=True):
            attribute.Set(value(key), frame)


def add_character(shared: Shared, path: str, appearance: Appearance, all_frames: int) -> None:
    root, frames = UsdSkel.Root.Define(shared.stage, path), appearance.frames.tolist()
    root.GetPrim().SetCustomDataByKey("row", int(row(appearance.character)))
    _add_place(root, frames, appearance.places)
    if len(frames) < all_frames:
        _hide_between(root, frames, appearance.places[:, 7].tolist(), all_frames)
    corners = shared.rig.bounds(appearance.recipes.pose())
    root.CreateExtentAttr(Vt.Vec3fArray.FromNumpy(np.array([corners[:, 0].min(0), corners[:, 1].max(0)])))

    animation = _add_animation(shared, f"{path}/Animation", appearance)
    meshes = [shared.meshes[mesh] for mesh in appearance.meshes if mesh in shared.meshes]
    skeletons = dict.fromkeys([skeleton for _, skeleton in meshes] or [shared.any_skeleton])
    for skeleton in skeletons:
        _refer(root, skeleton).CreateAnimationSourceRel().SetTargets([animation.GetPath()])
    for mesh, skeleton in meshes:
        _refer(root, mesh).CreateSkeletonRel().SetTargets([root.GetPath().AppendChild(skeleton.name)])


def _refer(root: UsdSkel.Root, prototype: Sdf.Path) -> UsdSkel.BindingAPI:
    prim = root.GetPrim().GetStage().DefinePrim(root.GetPath().AppendChild(prototype.name))
    prim.GetReferences().AddInternalReference(prototype)
    return UsdSkel.BindingAPI.Apply(prim)


def _add_place(root: UsdSkel.Root, frames: list[int], places: NDArray[np.float32]) -> None:
    _animate(root.AddTranslateOp().GetAttr(), frames, places[:, :3], lambda key: Gf.Vec3d(*key.tolist()))
    _animate(
        root.AddOrientOp().GetAttr(), frames, places[:, [6, 3, 4, 5]], lambda key: Gf.Quatf(*key.tolist())
    )
    _animate(root.AddScaleOp().GetAttr(), frames, places[:, 7:], lambda key: Gf.Vec3f(*key.tolist()))


def _hide_between(root: UsdSkel.Root, frames: list[int], sizes: list[float], all_frames: int) -> None:
    """Blender takes no notice of a skeleton's visibility, so it also shrinks to nothing at once."""
    visibility, scale = root.CreateVisibilityAttr(), root.GetOrderedXformOps()[-1]
    size_by_frame = dict(zip(frames, sizes, strict=True))
    for frame in {0, *frames, *(frame + 1 for frame in frames)} - {all_frames}:
        size, before = size_by_frame.get(frame, 0.0), size_by_frame.get(frame - 1, 0.0)
        scale.Set(Gf.Vec3f(size), frame)
        if frame == 0 or bool(size) != bool(before):
            visibility.Set(UsdGeom.Tokens.inherited if size else UsdGeom.Tokens.invisible, frame)
            if frame > 0:
                scale.Set(Gf.Vec3f(before), frame - _INSTANT)


def _add_animation(shared: Shared, path: str, appearance: Appearance) -> UsdSkel.Animation:
    animation, frames = UsdSkel.Animation.Define(shared.stage, path), appearance.frames.tolist()
    poses, curves = _locals_and_curves(shared.rig, appearance)
    poses = shared.joints.unscaled(poses)
    animation.CreateJointsAttr(shared.joints.paths)
    _animate(animation.CreateTranslationsAttr(), frames, poses[..., :3], Vt.Vec3fArray.FromNumpy)
    _animate(animation.CreateRotationsAttr(), frames, poses[..., 3:7], Vt.QuatfArray.FromNumpy)
    _animate(animation.CreateScalesAttr(), frames, poses[..., 7:].astype(np.float16), Vt.Vec3hArray.FromNumpy)
    if shared.blend_shapes:
        animation.CreateBlendShapesAttr(list(shared.blend_shapes.values()))
        weights = curves[:, list(shared.blend_shapes)]
        _animate(animation.CreateBlendShapeWeightsAttr(), frames, weights, Vt.FloatArray.FromNumpy)
    return animation
