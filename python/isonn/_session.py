"""A stand-in for the common calls of onnxruntime."""

from __future__ import annotations

import enum
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ._errors import ArgumentError, ArgumentTypeError, StateError
from ._model import load
from ._program import ModelFile
from ._tensors import Array, TensorInfo, with_stated

CPU_PROVIDER = "CPUExecutionProvider"
ONNX_TYPE_NAMES = {"float32": "float", "float64": "double"}


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class SessionOptions:
    """The thread count and spinning take effect. The rest tune onnxruntime, and are only kept."""

    def __init__(self) -> None:
        self.intra_op_num_threads = 0
        self.inter_op_num_threads = 0
        self.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_ALL
        self.execution_mode = ExecutionMode.ORT_SEQUENTIAL
        self.enable_cpu_mem_arena = True
        self.enable_mem_pattern = True
        self.log_severity_level = -1
        self._entries: dict[str, str] = {}

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        if key not in self._entries:
            raise StateError(f'the session options have no entry "{key}"')
        return self._entries[key]


class RunOptions:
    """Accepted, and without effect."""

    log_severity_level = -1


class NodeArg(NamedTuple):
    name: str
    type: str
    shape: list[int | str | None]


class ModelMetadata(NamedTuple):
    custom_metadata_map: dict[str, str]


def get_available_providers() -> list[str]:
    return [CPU_PROVIDER]


def get_device() -> str:
    return "CPU"


def set_default_logger_severity(severity: int) -> None:
    """isonn prints nothing at any severity."""


def _node_arg(info: TensorInfo) -> NodeArg:
    shape = with_stated(info.shape, info)
    return NodeArg(info.name, f"tensor({ONNX_TYPE_NAMES.get(info.type, info.type)})", shape)


def _never_spins(options: SessionOptions) -> bool:
    """`options` may be onnxruntime's own."""
    try:
        return options.get_session_config_entry("session.intra_op.allow_spinning") == "0"
    except RuntimeError:
        return False


class InferenceSession:
    """Whichever providers are named, it runs on `backend`. Threads may share it."""

    def __init__(
        self,
        path_or_bytes: ModelFile,
        sess_options: SessionOptions | None = None,
        providers: Sequence[Any] | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
        *,
        backend: str = "cpu",
        disabled_optimizers: object = None,
    ) -> None:
        self._options = sess_options or SessionOptions()
        if not hasattr(self._options, "intra_op_num_threads"):
            raise ArgumentTypeError(f"sess_options must be SessionOptions, not {sess_options!r}")
        self._model = load(
            path_or_bytes,
            backend=backend,
            threads=self._options.intra_op_num_threads or None,
            never_spin=_never_spins(self._options),
        )
        self._output_at = {port.name: i for i, port in enumerate(self._model.outputs)}

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, object],
        run_options: RunOptions | None = None,
    ) -> list[Array]:
        model = self._model
        if not output_names:
            return list(model._run(model._ports.order(input_feed)))
        for name in output_names:
            if name not in self._output_at:
                raise self._no_output(output_names, name)
        outputs, wanted = model._run(model._ports.order(input_feed)), []
        for name in output_names:
            wanted.append(outputs[self._output_at[name]])
        return wanted

    def get_inputs(self) -> list[NodeArg]:
        return list(map(_node_arg, self._model.inputs))

    def get_outputs(self) -> list[NodeArg]:
        return list(map(_node_arg, self._model.outputs))

    def get_modelmeta(self) -> ModelMetadata:
        entries = self._model.metadata.items()
        return ModelMetadata({key: value.decode(errors="replace") for key, value in entries})

    def get_providers(self) -> list[str]:
        return get_available_providers()

    def set_providers(
        self,
        providers: Sequence[Any] | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
    ) -> None:
        """Has no effect, as in the constructor."""

    def get_session_options(self) -> SessionOptions:
        return self._options

    def _no_output(self, names: Sequence[str], name: str) -> ArgumentError:
        if isinstance(names, str):
            return ArgumentTypeError(f"output_names is a list or None, not {names!r}")
        return ArgumentError(
            f'{self._model._ports.model_name}: there is no output "{name}";'
            f" the model gives {[*self._output_at]}"
        )
