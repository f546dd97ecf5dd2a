"""Plain values that go in and come out."""

from dataclasses import KW_ONLY, dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Final, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from ._throng import Recipes

_Wrap = Literal["repeat", "clamp", "mirror"]

REST: Final = 2**32 - 1
"""As a clip: the rest pose."""
NO_CHANGE: Final = 2**32 - 2
"""As a clip: the additive one that changes nothing."""
NO_POSE: Final = 2**32 - 1
"""As a pose index: the row is vacant, or its character is unseen."""
NO_CHARACTER: Final = 2**64 - 1
"""As a handle: the row is vacant."""

EVENT: Final[np.dtype[np.void]] = np.dtype(
    [
        ("character", "u8"),
        ("kind", "u4"),
        ("key", "u4"),
        ("time", "f4"),
        ("weight", "f4"),
        ("count", "u4"),
        ("slot", "u2"),
        ("layer", "u1"),
        ("interrupted", "?"),
    ]
)
INSTANCE: Final[np.dtype[np.void]] = np.dtype(
    [("position", "f4", 3), ("scale", "f4"), ("sine", "f4"), ("cosine", "f4"), ("pose", "u4"), ("row", "u4")]
)
"""A character's place, heading about +Y, pose index and row. One whose pose is `NO_POSE` is not drawn."""
VERTEX: Final[np.dtype[np.void]] = np.dtype(
    [("position", "f4", 3), ("normal", "f4", 3), ("joints", "u2", 4), ("weights", "f4", 4)]
)
MORPH_OFFSET: Final[np.dtype[np.void]] = np.dtype(
    [("vertex", "u4"), ("position", "f4", 3), ("normal", "f4", 3)]
)
"""What a morph target adds to one vertex, at a weight of 1."""


def row(characters: ArrayLike) -> NDArray[np.intp]:
    """The row of each handle: its index in every array by row, fixed for its life."""
    return (np.asarray(characters, np.uint64) & np.uint64(2**32 - 1)).astype(np.intp)


class EventKind(IntEnum):
    """What an event's `kind` reports."""

    MARKER = 0
    REGION_ENTER = 1
    REGION_EXIT = 2
    STATE_ENTER = 3
    STATE_EXIT = 4
    CHANGED = 5
    EDGE = 6


@dataclass(frozen=True)
class Format:
    """A space with an encoding, for any `space` argument.

    A joint is (3, 4) as three rows of a matrix; (4, 4) as four columns, so the translation is at [3];
    (2, 4) as a dual quaternion's rotation and dual part; or (3, 4) as those and a scale. Without
    `repeated_skins`, a skin that repeats an earlier one is left out: see `Rig.skin_places`.
    """

    space: Literal["local", "model", "skinning", "world", "world_skinning"] = "skinning"
    encoding: Literal["matrix3x4", "matrix4x4", "dual_quaternion", "scaled_dual_quaternion"] = "matrix3x4"
    _: KW_ONLY
    repeated_skins: bool = True


@dataclass(frozen=True)
class SkinPlace:
    """The index of a skin's first joint in a pose, and the (3, 4) rows to move its vertices by beforehand."""

    start: int
    vertex_transform: NDArray[np.float32]


@dataclass(frozen=True)
class Socket:
    """A joint by name, and an offset in that joint's own frame. The rotation is x, y, z, w."""

    joint: str
    _: KW_ONLY
    translation: ArrayLike = (0.0, 0.0, 0.0)
    rotation: ArrayLike = (0.0, 0.0, 0.0, 1.0)
    scale: ArrayLike = (1.0, 1.0, 1.0)


@dataclass(frozen=True, kw_only=True)
class Detail:
    """A level of detail; by default, full.

    `posing` gives a pose of its own, one from a shared palette, or none. `joints` names a mask, and
    `priority` is the share of poses under a budget. Without `modifiers`, those fade out of a pose of its own.
    """

    posing: Literal["own", "shared", "unseen"] = "own"
    pose_every: int = 1
    step_every: int = 1
    joints: str | None = None
    priority: int = 1
    modifiers: bool = True


@dataclass(frozen=True, eq=False)
class HeightGrid:
    """Heights by [z, x], from the x and z of `origin`, between which the ground is bilinear.

    Outside them there is no ground, nor beside a NaN. An array of float32 is not copied.
    """

    heights: ArrayLike
    _: KW_ONLY
    origin: ArrayLike = (0.0, 0.0)
    spacing: ArrayLike = (1.0, 1.0)


@dataclass(frozen=True)
class Sample:
    """A task that adds a clip, by name or number, to the top pose."""

    clip: str | int
    time: float
    weight: float = 1.0


@dataclass(frozen=True)
class Begin:
    """A task that puts a new, empty pose on top."""


@dataclass(frozen=True)
class Merge:
    """A task that adds the top pose to the one beneath, as if it were a sample."""

    weight: float = 1.0


@dataclass(frozen=True)
class Apply:
    """A task that combines the top pose with the one beneath."""

    operation: Literal["blend", "add", "subtract", "difference", "blend_with_next"]
    weight: float = 1.0
    mask: str | None = None


@dataclass(frozen=True)
class Input:
    """A task that gives one of `Rig.modifier_inputs` its value, in model space. Any other input is 0."""

    name: str
    value: float


class TimeInfo(NamedTuple):
    """Where a node stands in its own time, in seconds."""

    length: float
    position: float
    speed: float
    remaining: float
    cycles: int
    looping: Literal["once", "loop", "ping_pong"]
    ended: bool


class Slot(NamedTuple):
    """One entry into a state. `serial` is the `slot` of its events."""

    serial: int
    state: str
    weight: float
    time: TimeInfo


class Clip(NamedTuple):
    """One clip. A marker is (name, time), and a region (name, start, end)."""

    name: str
    length: float
    additive: bool
    markers: list[tuple[str, float]]
    regions: list[tuple[str, float, float]]


class Mesh(NamedTuple):
    """Skinned triangles of one material. A vertex's `joints` count from `first_matrix` of a skinning pose.

    That holds for a pose with repeated skins, as by default. `Rig.skin_places` serves any format.
    """

    name: str
    vertices: NDArray[Any]
    triangles: NDArray[np.uint32]
    first_matrix: int
    base_color: list[float]


@dataclass(frozen=True)
class Image:
    """An image file, still encoded. Its name is the asset's own text, and may not be safe as a file's."""

    name: str
    media_type: str
    width: int
    height: int
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Texture:
    """One of `Rig.images`, how it wraps along u and v, and whether enlarged pixels stay square."""

    image: int
    wrap: tuple[_Wrap, _Wrap]
    nearest: bool


@dataclass(frozen=True, eq=False)
class Morph:
    """A morph target: the index of its curve, and a `MORPH_OFFSET` for each vertex that it moves."""

    curve: int
    offsets: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Surface:
    """How a mesh looks: its base colour, times `colors`, times its texture.

    `uvs` count from the image's top left, and `colors` are linear RGBA. A cutout is not there where its alpha
    is below `cutoff`.
    """

    uvs: NDArray[np.float32] | None
    colors: NDArray[np.float32] | None
    texture: Texture | None
    alpha: Literal["opaque", "cutout", "blend"]
    cutoff: float
    double_sided: bool
    morphs: list[Morph]


@dataclass(frozen=True, eq=False)
class Appearance:
    """One character with one set of meshes, over the frames in which it was recorded so.

    For each of those it has a recipe, and a place in the world as 10 floats: translation, rotation, scale.
    """

    character: int
    meshes: list[int]
    frames: NDArray[np.uint32]
    places: NDArray[np.float32]
    recipes: "Recipes"


class Stats(NamedTuple):
    """What the last frame did. `seconds` is by phase, added up over threads."""

    stepped: int
    posed: int
    samples: int
    seconds: dict[str, float]
