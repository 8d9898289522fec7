"""Models and programs of the C API, as objects that pickle by what they were made from."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from . import _native
from ._errors import ArgumentError, ArgumentTypeError, Error
from ._tensors import FREE, Array, Shape, TensorInfo, describe, to_array, to_text

ModelFile: TypeAlias = "str | os.PathLike[str] | bytes | bytearray | memoryview"


class Source:
    """A loaded model. Without `content`, the library opens the files at the path."""

    def __init__(self, name: str, content: bytes | None, memory_limit: int, mapped: bool) -> None:
        self.name = name
        self.content = content
        self.memory_limit = memory_limit
        self.mapped = mapped
        # Touching a mapped file that was since rewritten kills the process.
        self.handle = _native.load(os.fsencode(name), content, memory_limit, not mapped)
        self.signatures = {
            key: (inputs, outputs) for key, inputs, outputs in _native.signatures(self.handle)
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return Source, (self.name, self.content, self.memory_limit, self.mapped)

    @cached_property
    def tensors(self) -> list[TensorInfo]:
        return [describe(tensor) for tensor in _native.tensors(self.handle)]

    @cached_property
    def has_state(self) -> bool:
        return bool(self.tensors) and self.tensors[-1].role == "variable"


def open_source(model: ModelFile, mapped: bool = False, memory_limit: int = 0) -> Source:
    if isinstance(model, bytes | bytearray | memoryview):
        return Source("model in memory", bytes(model), memory_limit, False)
    if not isinstance(model, str | os.PathLike):
        raise ArgumentTypeError(f"a model is a path or bytes, not {type(model).__name__}")
    path = os.fsdecode(model)
    if not mapped and os.path.isfile(path):
        # Its bytes can go into a pickle.
        try:
            with open(path, "rb") as file:
                return Source(path, file.read(), memory_limit, False)
        except (Error, OSError):
            pass  # It refers to other files, or else the library now says what is wrong.
    return Source(os.path.abspath(path), None, memory_limit, mapped)


class Settings(NamedTuple):
    """isonn_program_options, in the order of _native.program()."""

    backend: str | None = None
    isa: str | None = None
    device: str | None = None
    threads: int = 0
    flags: int = 0
    cores: tuple[int, ...] = ()
    plugins: tuple[bytes, ...] = ()
    pins: tuple[tuple[str, str], ...] = ()
    input_shapes: tuple[Shape, ...] = ()
    shaped_signature: str | None = None


class Ports:
    """The inputs and outputs of one signature, read from an execution that has not yet run."""

    def __init__(self, source: Source, execution: _native.Execution, signature: str | None) -> None:
        self.model_name = source.name
        self.default_inputs = [describe(port) for port in execution.inputs()]
        self.inputs = tuple(
            port._replace(shape=_open_shape(execution, index, port.shape))
            for index, port in enumerate(self.default_inputs)
        )
        self.outputs = tuple(describe(port) for port in execution.outputs())
        input_names, output_names = source.signatures.get(signature or "", ([], []))
        self.input_names = _names(self.inputs, input_names)
        self.output_names = _names(self.outputs, output_names)
        self.input_indices = {port.name: index for index, port in enumerate(self.inputs)}
        self.input_indices.update((name, index) for index, name in enumerate(self.input_names))
        can_be_named = 0 < len(set(self.input_names)) == len(self.inputs)
        self._named_count = len(self.inputs) if can_be_named else None
        self._pick: Callable[[Any], Any] = operator.itemgetter(*self.input_names or [""])

    def place(self, index: int) -> str:
        return f'{self.model_name}: input {index} ("{self.input_names[index]}")'

    def arrange(self, values: Sequence[object], named: Mapping[str, object]) -> tuple[object, ...]:
        """One value for each input, in order."""
        given = dict(enumerate(values))
        for name, value in named.items():
            index = self.input_indices.get(name)
            if index is None:
                raise self._refusal(f'there is no input "{name}"')
            if index in given:
                raise self._refusal(f'input "{name}" is given twice')
            given[index] = value
        if len(values) > len(self.inputs):
            raise self._refusal(f"{len(values)} inputs are given")
        try:
            return tuple([given[index] for index in range(len(self.inputs))])
        except KeyError as error:
            raise self._refusal(f'input "{self.input_names[error.args[0]]}" is missing') from None

    def order(self, named: Mapping[str, object]) -> tuple[object, ...]:
        """As arrange(), for values that are all named, and quick if nothing is amiss."""
        if type(named) is dict and len(named) == self._named_count:
            try:
                values = self._pick(named)
                return (values,) if len(named) == 1 else values
            except KeyError:
                pass
        if not isinstance(named, Mapping):
            raise self._refusal(f"the inputs must be a dictionary, not {type(named).__name__}")
        return self.arrange((), named)

    def convert(self, values: Sequence[object]) -> tuple[Array, ...]:
        return tuple(
            to_array(value, self.inputs[index], self.place(index))
            for index, value in enumerate(self.arrange(values, {}))
        )

    def _refusal(self, cause: str) -> Error:
        return ArgumentTypeError(f"{self.model_name}: {cause}; the model takes {self.input_names}")


def _names(ports: Sequence[TensorInfo], aliases: Sequence[str | None]) -> list[str]:
    return [(aliases[index] if aliases else None) or port.name for index, port in enumerate(ports)]


def _open_shape(execution: _native.Execution, index: int, default: Shape | None) -> Shape | None:
    """A .tflite file gives free dimensions a default size. They are those that will change."""
    if default is None or FREE in default:
        return default
    sizes = list(default)
    for axis, size in enumerate(default):
        try:
            execution.reshape(index, (*default[:axis], size + 1, *default[axis + 1 :]))
        except ArgumentError:
            continue
        sizes[axis] = FREE
    execution.reshape(index, default)
    return tuple(sizes)


class Program:
    def __init__(self, source: Source, settings: Settings) -> None:
        self.source = source
        self.settings = settings
        self.handle = _native.program(source.handle, *settings)
        self._ports: dict[str | None, Ports] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.source, self.settings)

    def execute(
        self, signature: str | None, timeout_ns: int = 0, share: _native.Execution | None = None
    ) -> tuple[_native.Execution, Ports]:
        signature = to_text(signature, "a signature's name")
        shared = (share,) if share else ()
        execution = _native.execution(self.handle, signature, timeout_ns, *shared)
        if signature not in self._ports:
            # A lone signature is the main graph, and lends it its names.
            keys = list(self.source.signatures)
            named = keys[0] if signature is None and len(keys) == 1 else signature
            if named != signature and not self._is_main_graph(named, execution):
                named = None
            self._ports[signature] = Ports(self.source, execution, named)
        return execution, self._ports[signature]

    def _is_main_graph(self, signature: str | None, main: _native.Execution) -> bool:
        other = _native.execution(self.handle, signature, 0, main)
        return (other.inputs(), other.outputs()) == (main.inputs(), main.outputs())
