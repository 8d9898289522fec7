"""What describes a tensor, and how a caller's value becomes an array that fits it."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from ._errors import ArgumentError, ArgumentTypeError

if TYPE_CHECKING:
    from ._native import Description

Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"
Shape: TypeAlias = tuple[int, ...]

FREE = -1
MAX_RANK = 8
LAYOUTS = (None, "NHWC", "NCHW")
ROLES = ("transient", "input", "output", "constant", "variable")
STAND_INS = {"bfloat16": "uint16", "int4": "int8", "uint4": "uint8"}
# The kinds of Python's own numbers that each kind of tensor takes.
ACCEPTED_KINDS = {"b": "b", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc"}


class TensorInfo(NamedTuple):
    """A quantized value q stands for `scale * (q - zero_point)`."""

    name: str
    type: str
    shape: Shape | None  # -1 for a free dimension; None if even the rank is free
    scales: tuple[float, ...]  # none, one, or one for each index along `scale_axis`
    zero_points: tuple[int, ...]
    scale_axis: int
    layout: str | None
    role: str
    number: int
    stated_shape: tuple[int | str | None, ...] | None  # the file's own, with dimensions' names

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of its arrays. bfloat16, which numpy lacks, travels as its bits in uint16."""
        return np.dtype(STAND_INS.get(self.type, self.type))


def with_stated(shape: Shape | None, info: TensorInfo) -> list[int | str | None]:
    """The shape, with the file's word for what is not known of it."""
    stated = list(info.stated_shape or ())
    if shape is None:
        return stated
    if len(stated) != len(shape):
        stated = [None] * len(shape)
    return [b if a == FREE else a for a, b in zip(shape, stated, strict=True)]


def describe(description: Description) -> TensorInfo:
    name, kind, shape, scale_data, zero_point_data, axis, layout, role, number, stated = description
    scales = tuple(np.frombuffer(scale_data, np.float32).tolist())
    zero_points = tuple(np.frombuffer(zero_point_data, np.int32).tolist()) or (0,) * len(scales)
    return TensorInfo(
        name, kind, shape, scales, zero_points, axis, LAYOUTS[layout], ROLES[role], number, stated
    )


def to_shape(sizes: Iterable[int]) -> Shape:
    try:
        return tuple(map(operator.index, sizes))
    except TypeError:
        raise ArgumentTypeError(f"a shape is a list of integers, not {sizes!r}") from None


def to_count(value: int | None, name: str) -> int:
    """An option's count for the library, where 0 asks for the default."""
    if value is None:
        return 0
    if not isinstance(value, int | np.integer):
        raise ArgumentTypeError(f"{name} must be an integer, not {value!r}")
    if value < 1:
        raise ArgumentError(f"{name} must be at least 1, not {value}")
    return int(value)


def to_text(value: str | None, name: str) -> str | None:
    if not isinstance(value, str | None):
        raise ArgumentTypeError(f"{name} must be a string, not {value!r}")
    return value


def to_array(value: object, info: TensorInfo, place: str) -> Array:
    """A dense array of the tensor's type. An array never changes type; Python's numbers do."""
    dtype = info.dtype
    expected = f"{place} takes {info.type}"
    if info.shape is not None:
        expected += f" {list(info.shape)}"
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ArgumentError(f"{expected}: {error}") from None
    if info.type == "bfloat16":
        array = array.view(dtype) if array.dtype.name == info.type else array
    elif isinstance(value, list | tuple | int | float | complex) and (
        array.size == 0 or array.dtype.kind in ACCEPTED_KINDS[dtype.kind]
    ):
        converted = array.astype(dtype)
        if dtype.kind in "iu" and not np.array_equal(converted, array):
            raise ArgumentError(f"{expected}, which cannot hold {array.min()} to {array.max()}")
        array = converted
    if array.dtype.newbyteorder("=") != dtype:
        given = type(value).__name__ if array.dtype.kind in "OSU" else array.dtype.name
        raise ArgumentTypeError(f"{expected}, but is given {given}")
    if array.ndim > MAX_RANK:
        raise ArgumentError(f"{expected}, but is given {list(array.shape)}")
    return np.asarray(array, dtype, order="C")


def from_bytes(data: bytes | bytearray, info: TensorInfo, shape: Shape) -> Array:
    """A copy of a tensor's memory, with 4-bit elements widened to bytes."""
    array = np.frombuffer(data, info.dtype)
    if info.type in ("int4", "uint4"):
        array = np.stack([array << 4, array], axis=1).ravel()[: int(np.prod(shape))] >> 4
    return array.reshape(shape).copy()
