"""Writes a recording as UsdSkel. It needs the package's `usd` extra, which is `usd-core`.

Each character is a SkelRoot under `/Crowd`, with an animation of its own. All share one copy of the meshes.
"""

import hashlib
import math
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

try:
    from pxr import Tf, Usd, UsdGeom, UsdUtils
except ImportError as error:
    raise ImportError('throng.usd needs usd-core: pip install usd-core, or "throng[usd]"') from error

from .._errors import FileError, InvalidError, LimitError
from .._records import Appearance, Image
from .._throng import Recorder
from ._character import add_character, weighed_curves
from ._shared import Shared

__all__ = ["estimate", "save"]

_SUFFIXES = (".usd", ".usda", ".usdc", ".usdz")
_MOST_USDZ_BYTES = 2**32 - 1
"""A package is a zip file with no 64-bit extension."""
_JOINT_BYTES = 12 + 16 + 6
"""A key's translation, rotation and scale."""


def estimate(recorder: Recorder, characters: int, frames: int) -> int:
    """About the most bytes that a binary file of that many characters and frames has, with its images.

    It needs nothing recorded. What does not move is stored once, so the file is often half of this.
    """
    return _bytes(recorder, characters, characters * frames)


def _bytes(recorder: Recorder, characters: int, poses: int) -> int:
    rig = recorder.rig
    meshes = sum(20 * len(mesh.triangles) + 80 * len(mesh.vertices) for mesh in rig.meshes())
    morphs = sum(morph.offsets.nbytes for surface in rig.surfaces() for morph in surface.morphs)
    images = sum(len(image.data) for image in recorder.images() if image)
    a_pose = _JOINT_BYTES * len(rig.joints) + 4 * len(rig.curves) + 128
    return meshes + morphs + images + 2048 * characters + a_pose * poses


def save(
    recorder: Recorder,
    path: str | os.PathLike[str],
    *,
    meters_per_unit: float = 1.0,
    progress: Callable[[int, int], object] | None = None,
) -> None:
    """Writes a .usd, .usdc, .usda or .usdz file, whole or not at all.

    A .usdz holds its images. The others name theirs in the folder `NAME_textures` beside them.
    `meters_per_unit` is 0.01 for an asset in centimetres. `progress` is called with the characters done, and
    those in all.
    """
    target, appearances = Path(path).resolve(), recorder.appearances()
    suffix = target.suffix.lower()
    if suffix not in _SUFFIXES:
        raise InvalidError(f"{path}: the name must end in one of {', '.join(_SUFFIXES)}")
    if not 0 < meters_per_unit < math.inf:
        raise InvalidError(f"meters_per_unit must be above 0, not {meters_per_unit}")
    if not appearances:
        raise InvalidError("no character has been recorded")
    size = _bytes(recorder, len(appearances), sum(len(appearance.frames) for appearance in appearances))
    if suffix == ".usdz" and size > _MOST_USDZ_BYTES:
        raise LimitError(f"{path}: it may have {size / 1e9:.1f} GB, and a .usdz holds 4.29; write a .usdc")

    try:
        if target.is_dir():
            raise IsADirectoryError("it is a folder")
        with tempfile.TemporaryDirectory(prefix=".throng-", dir=target.parent) as work:
            # USD reads brackets, `@` and `%` in a path as syntax of its own.
            folder = "textures" if suffix == ".usdz" else re.sub(r"\W", "_", target.stem) + "_textures"
            images = [
                _write_image(image, Path(work), folder) if image else None for image in recorder.images()
            ]
            written = Path(work, "crowd.usda" if suffix == ".usda" else "crowd.usdc")
            stage = _stage(recorder, appearances, images, meters_per_unit, progress)
            if not stage.GetRootLayer().Export(str(written)):
                raise OSError("USD could not write it")
            if suffix == ".usdz":
                written = _package(written)
            else:
                _move_images(images, Path(work), target.parent)
            written.replace(target)
    except (OSError, Tf.ErrorException) as error:
        raise FileError(f"{path}: cannot be written: {error}") from error


def _write_image(image: Image, work: Path, folder: str) -> str:
    """It is named by its content, so it never takes the place of one that an older file needs."""
    extension = "png" if image.media_type == "image/png" else "jpg"
    name = f"./{folder}/{hashlib.sha256(image.data).hexdigest()[:16]}.{extension}"
    Path(work, folder).mkdir(exist_ok=True)
    Path(work, name).write_bytes(image.data)
    return name


def _move_images(images: list[str | None], work: Path, folder: Path) -> None:
    for name in set(filter(None, images)):
        Path(folder, name).parent.mkdir(exist_ok=True)
        Path(work, name).replace(folder / name)


def _package(layer: Path) -> Path:
    package = layer.with_suffix(".usdz")
    if not UsdUtils.CreateNewUsdzPackage(str(layer), str(package)):
        raise OSError("USD could not pack it")
    return package


def _stage(
    recorder: Recorder,
    appearances: list[Appearance],
    images: list[str | None],
    meters_per_unit: float,
    progress: Callable[[int, int], object] | None,
) -> Usd.Stage:
    stage = Usd.Stage.CreateInMemory("crowd.usdc")
    UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.y)
    UsdGeom.SetStageMetersPerUnit(stage, meters_per_unit)
    stage.SetTimeCodesPerSecond(recorder.fps)
    stage.SetFramesPerSecond(recorder.fps)
    stage.SetStartTimeCode(0)
    stage.SetEndTimeCode(recorder.frames - 1)
    stage.SetDefaultPrim(UsdGeom.Xform.Define(stage, "/Crowd").GetPrim())

    meshes = sorted({mesh for appearance in appearances for mesh in appearance.meshes})
    shared = Shared(stage, recorder.rig, meshes, weighed_curves(recorder.rig, appearances), images)
    for index, appearance in enumerate(appearances):
        add_character(shared, f"/Crowd/character_{index}", appearance, recorder.frames)
        if progress:
            progress(index + 1, len(appearances))
    return stage
