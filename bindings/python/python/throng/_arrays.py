"""Checks the shapes and dtypes of arrays on their way to the engine."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InvalidError, WrongTypeError
from ._records import INSTANCE

if TYPE_CHECKING:
    from ._throng import Rig

_CACHE_LINE = 64


def _refusal(name: str, array: NDArray[Any], dtype: str, shape: tuple[object, ...]) -> str:
    wanted = str(shape).replace("'", "").replace("None", "n")
    return f"{name} must be {dtype} of shape {wanted}, not {array.dtype} of shape {array.shape}"


def as_input(name: str, value: object, dtype: str, shape: list[int | None]) -> NDArray[Any]:
    """A contiguous array, copied only if it must be. None is any length; one item stands for all."""
    # NumPy would read a list of handles past 2**63 as floats.
    is_of_ints = isinstance(value, list | tuple) and all(type(item) is int and item >= 0 for item in value)
    array = np.asarray(value, np.uint64 if is_of_ints and dtype == "uint64" else None)
    kinds = {"b": "biu", "f": "fiu"}.get(np.dtype(dtype).kind, "iu")
    if array.dtype.kind not in kinds and array.size:
        raise WrongTypeError(_refusal(name, array, dtype, tuple(shape)))
    if array.shape == tuple(shape[1:]):
        array = np.broadcast_to(array, (1 if shape[0] is None else shape[0], *array.shape))
    lengths = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or any(wanted not in (None, has) for wanted, has in lengths):
        raise InvalidError(_refusal(name, array, dtype, tuple(shape)))
    if kinds == "iu" and array.dtype != dtype and array.size:
        limits = np.iinfo(dtype)
        for extreme in int(array.min()), int(array.max()):
            if not limits.min <= extreme <= limits.max:
                raise InvalidError(f"{name} has {extreme}, which is not within {dtype}")
    if array.dtype != dtype:
        # A float that is too large becomes infinite, which the engine refuses.
        with np.errstate(over="ignore"):
            array = array.astype(dtype)
    return np.require(array, requirements=("C", "A"))


def as_output(name: str, out: object, dtype: str, shape: list[int]) -> NDArray[Any]:
    """`out` if it has room for `shape`, or with None a new array on a cache line."""
    if out is None:
        size = int(np.prod(shape, dtype=object)) * np.dtype(dtype).itemsize
        memory = np.zeros(size + _CACHE_LINE, np.uint8)
        return memory[-memory.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)
    if not isinstance(out, np.ndarray):
        raise WrongTypeError(f"{name} must be a NumPy array, not {type(out).__name__}")
    if out.dtype != dtype or out.ndim != len(shape) or out.shape[1:] != (*shape[1:],) or len(out) < shape[0]:
        kind = WrongTypeError if out.dtype != dtype else InvalidError
        raise kind(_refusal(name, out, dtype, (f"{shape[0]} or more", *shape[1:])))
    if not out.flags.carray:
        raise InvalidError(f"{name} must be writeable, aligned and C-contiguous")
    return out


def as_instance_words(out: object, count: int) -> NDArray[np.uint32]:
    """An array with room for `count` instance records, as the words that they are made of."""
    if not isinstance(out, np.ndarray) or out.dtype != INSTANCE:
        found = out.dtype if isinstance(out, np.ndarray) else type(out).__name__
        raise WrongTypeError(f"instances must be a NumPy array of throng.INSTANCE, not {found}")
    if out.ndim != 1 or len(out) < count:
        raise InvalidError(f"instances must be of shape ({count} or more,), not {out.shape}")
    if not out.flags.c_contiguous:
        raise InvalidError("instances must be writeable, aligned and C-contiguous")
    return out.view(np.uint32)


def as_samples(
    rig: "Rig", clips: object, times: object, weights: object
) -> tuple[tuple[int, ...], NDArray[Any], NDArray[Any], object]:
    """The shape of `evaluate`'s arrays, and those arrays with clips by number and weights filled in."""
    clips, times = np.asarray(clips), np.atleast_1d(np.asarray(times))
    if times.ndim > 2:
        raise InvalidError(_refusal("times", times, "float32", ("poses", "samples")))
    if clips.dtype.kind in "UO":
        names, indices = np.unique(clips, return_inverse=True)
        numbers = [rig.clips.index(rig.clip(name).name) for name in names.tolist()]
        clips = np.array(numbers, np.uint32)[indices].reshape(clips.shape)
    if clips.ndim == 0:
        clips = np.broadcast_to(clips, times.shape[1:])
    return times.shape, clips, times, np.ones(times.shape[1:], np.float32) if weights is None else weights
