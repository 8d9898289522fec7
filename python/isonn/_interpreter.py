"""A stand-in for tf.lite.Interpreter. Its tensors are numpy's own arrays, so views stay valid."""

from __future__ import annotations

import contextlib
import enum
import operator
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from . import _native
from ._errors import ArgumentError, ArgumentTypeError, FileError, StateError
from ._program import Program, Settings, open_source
from ._tensors import (
    FREE,
    Array,
    Shape,
    TensorInfo,
    describe,
    from_bytes,
    to_array,
    to_count,
    to_shape,
    with_stated,
)


class OpResolverType(enum.Enum):
    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


NO_DELEGATES = 'there are no delegates: for a GPU, pass backend="opencl" to the interpreter'


def load_delegate(library: str, options: Mapping[str, object] | None = None) -> NoReturn:
    """Fails as TensorFlow Lite does for a missing delegate, so that a script's fallback works."""
    raise ArgumentError(f"{library}: {NO_DELEGATES}")


def _concrete(shape: Shape | None) -> Shape:
    return tuple(1 if size == FREE else size for size in shape or ())


def _details(info: TensorInfo, shape: Shape | None) -> dict[str, Any]:
    signature = info.shape if info.shape and FREE in info.shape else _concrete(shape)
    is_per_tensor = len(info.scales) == 1
    return {
        "name": info.name,
        "index": info.number,
        "shape": np.array(_concrete(shape), np.int32),
        "shape_signature": np.array(signature, np.int32),
        "dtype": info.dtype.type,
        "quantization": (info.scales[0], info.zero_points[0]) if is_per_tensor else (0.0, 0),
        "quantization_parameters": {
            "scales": np.array(info.scales, np.float32),
            "zero_points": np.array(info.zero_points, np.int32),
            "quantized_dimension": info.scale_axis,
        },
        "sparsity_parameters": {},
    }


class _Entry:
    """An execution of one signature that takes any shapes, as TensorFlow Lite's do."""

    def __init__(
        self, program: Program, signature: str | None, share: _native.Execution | None
    ) -> None:
        self.program = program
        self.signature = signature
        self.execution, self.ports = program.execute(signature, 0, share)
        self.shapes = [_concrete(port.shape) for port in self.ports.default_inputs]

    def resize(self, shapes: list[Shape]) -> None:
        """Dimensions that the file fixes change only in a new program, where they are free."""
        try:
            self._reshape(self.execution, shapes)
        except ArgumentError:
            freed = tuple(
                tuple(a if a == b else FREE for a, b in zip(shape, port.shape, strict=True))
                if port.shape is not None and len(port.shape) == len(shape)
                else shape
                for shape, port in zip(shapes, self.ports.inputs, strict=True)
            )
            settings = self.program.settings._replace(
                input_shapes=freed, shaped_signature=self.signature
            )
            program = Program(self.program.source, settings)
            execution, _ = program.execute(self.signature)
            self._reshape(execution, shapes)
            execution.restore_state(self.execution.save_state())
            self.program, self.execution = program, execution
        self.shapes = list(shapes)

    def output_shapes(self) -> list[Shape]:
        shapes = (describe(port).shape for port in self.execution.outputs())
        return [
            tuple(size if isinstance(size, int) else 1 for size in with_stated(shape, port))
            for shape, port in zip(shapes, self.ports.outputs, strict=True)
        ]

    @staticmethod
    def _reshape(execution: _native.Execution, shapes: list[Shape]) -> None:
        for index, shape in enumerate(shapes):
            execution.reshape(index, shape)
        execution.prepare()


class Interpreter:
    """Has the methods of tf.lite.Interpreter, and gives the results of its reference kernels."""

    def __init__(
        self,
        model_path: str | os.PathLike[str] | None = None,
        model_content: bytes | None = None,
        experimental_delegates: Sequence[object] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: enum.Enum = OpResolverType.AUTO,
        experimental_preserve_all_tensors: bool = False,
        experimental_disable_delegate_clustering: bool = False,
        experimental_default_delegate_latest_features: bool = False,
        *,
        backend: str | None = None,
    ) -> None:
        model = model_path or model_content
        if not model or (model_path and model_content):
            raise ArgumentError("give one of `model_path` and `model_content`")
        if isinstance(model_content, str) and model_content:
            raise ArgumentTypeError("`model_content` is bytes: a path goes in `model_path`")
        if experimental_delegates:
            raise ArgumentError(NO_DELEGATES)
        if backend is None and experimental_op_resolver_type.name == "BUILTIN_REF":
            backend = "reference"
        try:
            self._source = open_source(model)
        except FileError as error:
            raise ArgumentError(*error.args) from None
        settings = Settings(
            backend=backend,
            threads=to_count(num_threads, "num_threads") or 1,
            flags=_native.OBSERVABLE if experimental_preserve_all_tensors else 0,
        )
        self._main = _Entry(Program(self._source, settings), None, None)
        self._ports = self._main.ports
        self._input_at = {port.number: i for i, port in enumerate(self._ports.inputs)}
        self._output_at = {port.number: i for i, port in enumerate(self._ports.outputs)}
        self._shapes = list(self._main.shapes)
        self._inputs: tuple[Array, ...] = ()
        self._outputs: tuple[Array, ...] = ()
        self._observed: dict[str, tuple[Shape, bytes]] = {}
        self._is_allocated = False
        self._output_shapes = self._default_output_shapes()

    def __getstate__(self) -> dict[str, Any]:
        own = dict(vars(self))
        own["_main"] = self._main.program, self._main.execution.save_state()
        return own

    def __setstate__(self, own: dict[str, Any]) -> None:
        vars(self).update(own)
        # Ray unpickles arrays as read-only views of its store.
        self._inputs = tuple(map(np.array, self._inputs))
        self._outputs = tuple(map(np.array, self._outputs))
        program, state = own["_main"]
        self._main = _Entry(program, None, None)
        self._main.execution.restore_state(state)
        if self._is_allocated:
            self._plan()

    def allocate_tensors(self) -> None:
        if self._is_allocated:
            return
        try:
            self._plan()
        except ValueError as error:
            raise StateError(*error.args) from None
        kept = dict(enumerate(self._inputs))
        self._inputs = tuple(
            kept[i] if i in kept and kept[i].shape == shape else np.zeros(shape, port.dtype)
            for i, (shape, port) in enumerate(zip(self._shapes, self._ports.inputs, strict=True))
        )
        self._output_shapes = self._main.output_shapes()
        self._outputs = tuple(
            np.zeros(shape, port.dtype)
            for shape, port in zip(self._output_shapes, self._ports.outputs, strict=True)
        )
        self._is_allocated = True

    def resize_tensor_input(
        self, input_index: int, tensor_size: Iterable[int], strict: bool = False
    ) -> None:
        position = self._input_at.get(operator.index(input_index))
        if position is None and input_index in self._output_at:
            return  # Scripts resize outputs too, which then follow the inputs all the same.
        if position is None:
            raise self._refusal(f"tensor {input_index} is not an input, as {[*self._input_at]} are")
        shape = to_shape(np.array(tensor_size, np.int64))
        declared = self._ports.inputs[position].shape
        if any(size < 0 for size in shape):
            raise self._refusal(f"shape {list(shape)} has a negative dimension")
        if strict and declared is not None:
            pairs = zip(declared, shape, strict=False)
            if len(declared) != len(shape) or any(old not in (FREE, new) for old, new in pairs):
                raise StateError(
                    f"{self._ports.place(position)} has shape {list(declared)}, which with"
                    f" strict=True cannot become {list(shape)}"
                )
        self._is_allocated &= shape == self._shapes[position]
        self._shapes[position] = shape

    def get_input_details(self) -> list[dict[str, Any]]:
        return list(map(_details, self._ports.inputs, self._shapes))

    def get_output_details(self) -> list[dict[str, Any]]:
        shapes = [output.shape for output in self._outputs] or self._output_shapes
        return list(map(_details, self._ports.outputs, shapes))

    def get_tensor_details(self, subgraph_index: int = 0) -> list[dict[str, Any]]:
        self._require_main_graph(subgraph_index)
        ports = {port["index"]: port for port in self.get_output_details()}
        ports.update((port["index"], port) for port in self.get_input_details())
        return [
            ports.get(info.number) or _details(info, info.shape)
            for info in self._source.tensors
            if info.type != "none"
        ]

    def set_tensor(self, tensor_index: int, value: object) -> None:
        self._require_allocated(ArgumentError)
        position = self._input_at.get(tensor_index)
        if position is not None:
            target = self._inputs[position]
            if type(value) is not np.ndarray or value.dtype != target.dtype:
                value = to_array(value, self._ports.inputs[position], self._ports.place(position))
            if value.shape != target.shape:
                raise ArgumentError(
                    f"{self._ports.place(position)} has shape {list(target.shape)}, but is given"
                    f" {list(value.shape)}"
                )
            target[...] = value
            return
        info = self._info(tensor_index)
        if info.role != "variable":
            raise self._refusal(
                f"tensor {tensor_index} cannot be set: the inputs are {[*self._input_at]}"
            )
        array = to_array(value, info, f'variable "{info.name}"')
        if array.shape != info.shape:
            raise self._refusal(f'"{info.name}" has shape {info.shape}, not {array.shape}')
        self._main.execution.write_variable(info.name, array)

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Array:
        self._require_main_graph(subgraph_index)
        return self._view(tensor_index).copy()

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """A function that gives a view of an input or output, or a read-only copy of another."""
        return lambda: self._view(tensor_index).view()

    def invoke(self) -> None:
        self._require_allocated(StateError)
        outputs = self._main.execution.run_into(self._inputs, self._outputs)
        assert outputs is not None
        self._outputs = outputs

    def reset_all_variables(self) -> None:
        self._main.execution.reset_state()

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {
            key: {"inputs": sorted(filter(None, ins)), "outputs": sorted(filter(None, outs))}
            for key, (ins, outs) in sorted(self._source.signatures.items())
        }

    def get_signature_runner(self, signature_key: str | None = None) -> SignatureRunner:
        keys = list(self._source.signatures)
        if signature_key is None and len(keys) != 1:
            raise self._refusal(f"name a signature: the model has {keys}")
        return SignatureRunner(self, keys[0] if signature_key is None else signature_key)

    def _default_output_shapes(self) -> list[Shape]:
        # The file's default shapes may be open or unworkable, until an input is resized.
        with contextlib.suppress(ValueError, StateError):
            self._main.execution.prepare()
        return self._main.output_shapes()

    def _plan(self) -> None:
        self._main.resize(self._shapes)
        if self._main.program.settings.flags & _native.OBSERVABLE:
            self._observed = self._main.execution.observe()

    def _view(self, tensor_index: int) -> Array:
        for positions, arrays in (self._input_at, self._inputs), (self._output_at, self._outputs):
            if tensor_index in positions:
                self._require_allocated(ArgumentError)
                return arrays[positions[tensor_index]]
        info = self._info(tensor_index)
        shape = info.shape or ()
        if info.role == "constant":
            array = from_bytes(_native.constant(self._source.handle, info.number), info, shape)
        elif info.role == "variable":
            array = np.empty(shape, info.dtype)
            self._main.execution.read_variable(info.name, array)
        elif info.name in self._observed and self._is_named_alone(info):
            shape, data = self._observed[info.name]
            array = from_bytes(data, info, shape)
        else:
            raise self._refusal(
                f'tensor {tensor_index} ("{info.name}") has no value: one with a name of its own'
                " has after invoke() with experimental_preserve_all_tensors=True"
            )
        array.flags.writeable = False
        return array

    def _is_named_alone(self, info: TensorInfo) -> bool:
        return sum(other.name == info.name for other in self._source.tensors) == 1

    def _info(self, tensor_index: int) -> TensorInfo:
        tensors = self._source.tensors
        index = operator.index(tensor_index)
        if not 0 <= index < len(tensors) or tensors[index].type == "none":
            raise self._refusal(f"there is no tensor {index}: the model has {len(tensors)}")
        return tensors[index]

    def _require_allocated(self, error: type[Exception]) -> None:
        if not self._is_allocated:
            raise error(f"{self._source.name}: call allocate_tensors() first")

    def _require_main_graph(self, subgraph_index: int) -> None:
        if subgraph_index != 0:
            raise self._refusal(f"only subgraph 0 can be inspected, not {subgraph_index}")

    def _refusal(self, cause: str) -> ArgumentError:
        return ArgumentError(f"{self._source.name}: {cause}")


class SignatureRunner:
    """Runs one signature by its names, on the interpreter's variables."""

    def __init__(self, interpreter: Interpreter, signature_key: str) -> None:
        self._main = interpreter._main
        self._entry = _Entry(self._main.program, signature_key, self._main.execution)
        self._ports = self._entry.ports
        self._output_shapes = self._entry.output_shapes()

    def __call__(self, /, **inputs: object) -> dict[str, Array]:
        entry, main = self._entry, self._main
        arrays = self._ports.convert(self._ports.arrange((), inputs))
        shapes = [array.shape for array in arrays]
        if shapes != entry.shapes:
            entry.resize(shapes)
        # Executions of two programs cannot share variables, so they hand them over.
        hands_over = entry.program is not main.program and main.program.source.has_state
        if hands_over:
            entry.execution.restore_state(main.execution.save_state())
        outputs = entry.execution.run(arrays)
        assert outputs is not None
        if hands_over:
            main.execution.restore_state(entry.execution.save_state())
        self._output_shapes = [output.shape for output in outputs]
        return self._by_name(self._ports.output_names, outputs)

    def get_input_details(self) -> dict[str, dict[str, Any]]:
        details = map(_details, self._ports.inputs, self._entry.shapes)
        return self._by_name(self._ports.input_names, details)

    def get_output_details(self) -> dict[str, dict[str, Any]]:
        details = map(_details, self._ports.outputs, self._output_shapes)
        return self._by_name(self._ports.output_names, details)

    @staticmethod
    def _by_name(names: list[str], values: Iterable[Any]) -> dict[str, Any]:
        return dict(sorted(zip(names, values, strict=True), key=operator.itemgetter(0)))
