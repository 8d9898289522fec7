from collections.abc import Callable, Sequence
from typing import Any, NewType, TypeAlias

from numpy.typing import NDArray

ModelHandle = NewType("ModelHandle", object)
ProgramHandle = NewType("ProgramHandle", object)
Shape: TypeAlias = tuple[int, ...]
Outputs: TypeAlias = tuple[NDArray[Any], ...]
Stated: TypeAlias = tuple[int | str | None, ...] | None
# Name, type, shape, scales, zero points, their axis, layout, role, number and stated shape.
Description: TypeAlias = tuple[str, str, Shape | None, bytes, bytes, int, int, int, int, Stated]
# The bytes, the fields of each isonn.QuantizedLayer, and what is inexact.
TFLite: TypeAlias = tuple[bytes, list[tuple[Any, ...]], list[str]]

VERSION: str
NEVER_SPIN: int
SAVE_MEMORY: int
ALLOW_FLOAT16: int
ALLOW_INEXACT: int
OBSERVABLE: int

class Execution:
    # These three give None or False unless there is one dense array of each input's type.
    def run(self, inputs: tuple[object, ...], /) -> Outputs | None: ...
    def run_into(
        self, inputs: tuple[object, ...], outputs: tuple[object, ...], /
    ) -> Outputs | None: ...
    def start(self, inputs: tuple[object, ...], /) -> bool: ...
    def wait(self, nanoseconds: int, /) -> bool: ...
    def collect(self) -> Outputs: ...
    def cancel(self) -> None: ...
    def inputs(self) -> list[Description]: ...
    def outputs(self) -> list[Description]: ...
    def reshape(self, index: int, shape: Shape, /) -> None: ...
    def prepare(self) -> None: ...
    def reset_state(self) -> None: ...
    def save_state(self) -> bytes: ...
    def restore_state(self, saved: bytes, /) -> None: ...
    def read_variable(self, name: str, into: NDArray[Any], /) -> None: ...
    def write_variable(self, name: str, value: NDArray[Any], /) -> None: ...
    def observe(self) -> dict[str, tuple[Shape, bytes]]: ...

def load(path: bytes, content: bytes | None, memory_limit: int, copy: bool, /) -> ModelHandle: ...
def tensors(model: ModelHandle, /) -> list[Description]: ...
def constant(model: ModelHandle, number: int, /) -> bytearray: ...
def signatures(model: ModelHandle, /) -> list[tuple[str, list[str | None], list[str | None]]]: ...
def metadata(model: ModelHandle, /) -> list[tuple[str, bytes]]: ...
def program(
    model: ModelHandle,
    backend: str | None,
    isa: str | None,
    device: str | None,
    threads: int,
    flags: int,
    cores: tuple[int, ...],
    plugins: tuple[bytes, ...],
    pins: tuple[tuple[str, str], ...],
    input_shapes: tuple[Shape, ...],
    shaped_signature: str | None,
    /,
) -> ProgramHandle: ...
def execution(
    program: ProgramHandle, signature: str | None, timeout_ns: int, share_state: Execution = ..., /
) -> Execution: ...
def compile(  # noqa: A001
    model: ModelHandle,
    target: str,
    name: str,
    ram_bytes: int,
    self_test: bool,
    signature: str | None,
    input_shapes: tuple[Shape, ...],
    /,
) -> tuple[Sequence[str], Sequence[str], int, int, int, str]: ...
def convert(
    model: ModelHandle,
    signature: str | None,
    input_shapes: tuple[Shape, ...],
    allow_inexact: bool,
    /,
) -> TFLite: ...
def quantize(
    model: ModelHandle,
    read_sample: Callable[[int, int, Shape], NDArray[Any]],
    sample_count: int,
    activations: int,
    input_type: int,
    output_type: int,
    ranges: int,
    percentile: float,
    flags: int,
    float_layers: tuple[str, ...],
    threads: int,
    signature: str | None,
    input_shapes: tuple[Shape, ...],
    /,
) -> TFLite: ...
