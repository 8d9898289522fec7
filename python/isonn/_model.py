"""isonn.load(), the model that it gives, and a run in the background."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Generator, Iterable, Mapping
from typing import Any

from . import _native
from ._errors import ArgumentError, StateError, TimedOutError
from ._program import ModelFile, Program, Settings, open_source
from ._tensors import Array, TensorInfo, to_count, to_shape, to_text

NANOSECONDS = 1e9
LONGEST_TIMEOUT = 1e9
WAIT_STEP = 0.05  # seconds between looks at Ctrl-C


def load(
    model: ModelFile,
    *,
    backend: str = "cpu",
    threads: int | None = None,
    signature: str | None = None,
    timeout: float | None = None,
    input_shapes: Iterable[Iterable[int]] = (),
    isa: str | None = None,
    device: str | None = None,
    cores: Iterable[int] = (),
    plugins: Iterable[str | os.PathLike[str]] = (),
    pins: Mapping[str, str] | None = None,
    memory_limit: int | None = None,
    mapped: bool = False,
    never_spin: bool = False,
    save_memory: bool = False,
    allow_float16: bool = False,
    allow_inexact: bool = False,
) -> Model:
    """Loads a .tflite, .circle, nnpackage or .onnx model from a path or from bytes.

    `timeout` is in seconds, for each run. `mapped` leaves the weights in the file, which must then
    not change. The other options are those of the C API.
    """
    flags = (
        _native.NEVER_SPIN * bool(never_spin)
        | _native.SAVE_MEMORY * bool(save_memory)
        | _native.ALLOW_FLOAT16 * bool(allow_float16)
        | _native.ALLOW_INEXACT * bool(allow_inexact)
    )
    shapes = tuple(map(to_shape, input_shapes))
    plugins = [plugins] if isinstance(plugins, str | os.PathLike) else plugins
    settings = Settings(
        backend=to_text(backend, "backend"),
        isa=to_text(isa, "isa"),
        device=to_text(device, "device"),
        threads=to_count(threads, "threads"),
        flags=flags,
        cores=tuple(cores),
        plugins=tuple(map(os.fsencode, plugins)),
        pins=tuple((pins or {}).items()),
        input_shapes=shapes,
        shaped_signature=to_text(signature, "signature") if shapes else None,
    )
    if timeout is not None and not timeout > 0:
        raise ArgumentError(f"timeout must be a positive number of seconds, not {timeout}")
    timeout_ns = math.ceil(min(timeout or 0, LONGEST_TIMEOUT) * NANOSECONDS)
    source = open_source(model, mapped, to_count(memory_limit, "memory_limit"))
    return Model(Program(source, settings), signature, timeout_ns)


class Model:
    """What load() gives. Threads may call it at once, unless it has state."""

    def __init__(
        self,
        program: Program,
        signature: str | None = None,
        timeout_ns: int = 0,
        share: _native.Execution | None = None,
    ) -> None:
        self._program = program
        self._signature = signature
        self._timeout_ns = timeout_ns
        self._first, self._ports = program.execute(signature, timeout_ns, share)
        self._executions = [self._first]
        # Popping and appending are atomic, so there is no lock for a forked child to inherit.
        self._idle = [self._first]

    def __reduce__(self) -> tuple[Any, ...]:
        state = self.save_state() if self._program.source.has_state else None
        return Model, (self._program, self._signature, self._timeout_ns), state

    def __setstate__(self, state: bytes) -> None:
        self.restore_state(state)

    def __repr__(self) -> str:
        def text(names: list[str], ports: Iterable[TensorInfo]) -> str:
            return ", ".join(f"{n}: {p.type} {p.shape}" for n, p in zip(names, ports, strict=True))

        inputs = text(self._ports.input_names, self.inputs)
        outputs = text(self._ports.output_names, self.outputs)
        return f"<isonn.Model {self._program.source.name}: {inputs} -> {outputs}>"

    @property
    def inputs(self) -> tuple[TensorInfo, ...]:
        return self._ports.inputs

    @property
    def outputs(self) -> tuple[TensorInfo, ...]:
        return self._ports.outputs

    @property
    def signatures(self) -> tuple[str, ...]:
        return tuple(self._program.source.signatures)

    @property
    def metadata(self) -> dict[str, bytes]:
        return dict(_native.metadata(self._program.source.handle))

    def __call__(self, /, *inputs: object, **named: object) -> Any:
        """Gives the output as a new array, or a tuple of them if the model has several."""
        if named:
            inputs = self._ports.arrange(inputs, named) if inputs else self._ports.order(named)
        outputs = self._run(inputs)
        return outputs[0] if len(outputs) == 1 else outputs

    def run(self, inputs: Mapping[str, object], /) -> dict[str, Array]:
        """Takes the inputs by name, and gives the outputs by name."""
        outputs = self._run(self._ports.order(inputs))
        return dict(zip(self._ports.output_names, outputs, strict=True))

    def start(self, /, *inputs: object, **named: object) -> Run:
        """Runs on one of the library's threads. Leave the inputs unchanged until it is done."""
        arrays = self._ports.convert(self._ports.arrange(inputs, named))
        execution = self._take()
        try:
            execution.start(arrays)
        except BaseException:
            self._idle.append(execution)
            raise
        return Run(self, execution)

    def cancel(self) -> None:
        """From any thread: stops every run in progress before its next operator."""
        for execution in self._executions:
            execution.cancel()

    def execution(self, signature: str | None = None, *, share_state: bool = False) -> Model:
        """Another model on the same weights, by default of the same signature, with new state."""
        signature = self._signature if signature is None else signature
        share = self._first if share_state else None
        return Model(self._program, signature, self._timeout_ns, share)

    def reset_state(self) -> None:
        if self._program.source.has_state:
            self._first.reset_state()

    def save_state(self) -> bytes:
        return self._first.save_state()

    def restore_state(self, state: bytes) -> None:
        self._first.restore_state(memoryview(state).tobytes())

    def _take(self) -> _native.Execution:
        try:
            return self._idle.pop()
        except IndexError:
            pass
        if self._program.source.has_state:
            raise StateError(
                f"{self._program.source.name}: a model with state serves one run at a time:"
                " wait for the other, or give each stream its own model.execution()"
            )
        execution, _ = self._program.execute(self._signature, self._timeout_ns)
        self._executions.append(execution)
        return execution

    def _run(self, inputs: tuple[object, ...]) -> tuple[Array, ...]:
        execution = self._take()
        try:
            outputs = execution.run(inputs)
            if outputs is None:
                outputs = execution.run(self._ports.convert(inputs))
        finally:
            self._idle.append(execution)
        assert outputs is not None
        return outputs


class Run:
    """What Model.start() gives. It can be awaited. Dropping it cancels a stateless model's run."""

    def __init__(self, model: Model, execution: _native.Execution) -> None:
        self._model = model
        self._running = [execution]
        self._outcome: tuple[Array, ...] | BaseException | None = None

    def __del__(self) -> None:
        if not self._model._program.source.has_state:
            self.cancel()
        while self._running:
            self._wait(WAIT_STEP)

    def __await__(self) -> Generator[Any, None, Any]:
        import asyncio

        try:
            return (yield from asyncio.to_thread(self.result).__await__())
        except asyncio.CancelledError:
            self.cancel()
            raise

    def done(self) -> bool:
        return self._wait(0)

    def cancel(self) -> None:
        for execution in self._running:
            execution.cancel()

    def result(self, timeout: float | None = None) -> Any:
        """What calling the model gives or raises. After a TimeoutError here, the run goes on."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while not self._wait(max(0, min(WAIT_STEP, deadline - time.monotonic()))):
            if not time.monotonic() < deadline:
                raise TimedOutError(f"the run is still going after {timeout} seconds")
        if isinstance(self._outcome, BaseException):
            raise self._outcome
        assert self._outcome is not None
        return self._outcome[0] if len(self._outcome) == 1 else self._outcome

    def _wait(self, seconds: float) -> bool:
        try:
            if not self._running[0].wait(int(seconds * NANOSECONDS)):
                return False
            execution = self._running.pop()
        except IndexError:  # Another call has collected it, or is doing so.
            return self._outcome is not None
        try:
            self._outcome = execution.collect()
        except BaseException as error:
            self._outcome = error.with_traceback(None)
        self._model._idle.append(execution)
        return True
