"""isonn and its peers behind one interface, each at its best for the file's precision."""

import ctypes
import importlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass
class Job:
    path: Path
    threads: int
    inputs: list[Array]
    library: Path  # libisonn
    avx2_only: bool = False


@dataclass
class Session:
    run: Callable[[], object]
    outputs: Callable[[], list[Array]]


class TensorInfo(ctypes.Structure):
    """The first fields of isonn_tensor_info, and room for the rest."""

    _fields_ = (
        ("struct_size", ctypes.c_size_t),
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_int),
        ("rank", ctypes.c_int),
        ("shape", ctypes.c_int64 * 8),
        ("bytes", ctypes.c_size_t),
        ("scale_count", ctypes.c_size_t),
        ("scale_axis", ctypes.c_int),
        ("scales", ctypes.c_void_p),
        ("zero_points", ctypes.c_void_p),
    )


class ProgramOptions(ctypes.Structure):
    """The first fields of isonn_program_options."""

    _fields_ = (
        ("struct_size", ctypes.c_size_t),
        ("backend", ctypes.c_char_p),
        ("isa", ctypes.c_char_p),
        ("threads", ctypes.c_int),
        ("flags", ctypes.c_uint),
    )


SAVE_MEMORY = 2


def open_isonn(job: Job, flags: int = 0) -> Session:
    library = ctypes.CDLL(str(job.library))
    library.isonn_error_message.restype = library.isonn_type_name.restype = ctypes.c_char_p

    def check(status: int) -> None:
        if status != 0:
            raise RuntimeError(library.isonn_error_message().decode())

    size = ctypes.c_size_t
    model, program, execution = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    isa = b"avx2" if job.avx2_only else None
    options = ProgramOptions(ctypes.sizeof(ProgramOptions), None, isa, job.threads, flags)
    check(library.isonn_model_load(bytes(job.path), None, ctypes.byref(model)))
    check(library.isonn_program_create(model, ctypes.byref(options), ctypes.byref(program)))
    check(library.isonn_execution_create(program, None, ctypes.byref(execution)))
    for index, array in enumerate(job.inputs):
        shape = array.ctypes.shape_as(ctypes.c_int64)
        check(library.isonn_set_input_shape(execution, size(index), array.ndim, shape))
        check(library.isonn_write_input(execution, size(index), array.ctypes, size(array.nbytes)))

    def output(index: int) -> Array:
        info = TensorInfo(ctypes.sizeof(TensorInfo))
        check(library.isonn_output_info(execution, size(index), ctypes.byref(info)))
        array = np.empty(info.shape[: info.rank], library.isonn_type_name(info.type).decode())
        check(library.isonn_read_output(execution, size(index), array.ctypes, size(array.nbytes)))
        return array

    return Session(
        lambda: library.isonn_run(execution),
        lambda: [output(index) for index in range(library.isonn_output_count(execution))],
    )


def open_litert(job: Job) -> Session:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(job.path), num_threads=job.threads)
    interpreter.allocate_tensors()
    for details, array in zip(interpreter.get_input_details(), job.inputs, strict=True):
        interpreter.set_tensor(details["index"], array)
    return Session(
        interpreter.invoke,
        lambda: [interpreter.get_tensor(out["index"]) for out in interpreter.get_output_details()],
    )


def open_onnxruntime(job: Job) -> Session:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = job.threads
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(job.path, options, ["CPUExecutionProvider"])
    binding = session.io_binding()
    for details, array in zip(session.get_inputs(), job.inputs, strict=True):
        binding.bind_cpu_input(details.name, array)
    for details in session.get_outputs():
        binding.bind_output(details.name)
    return Session(lambda: session.run_with_iobinding(binding), binding.copy_outputs_to_cpu)


def open_openvino(job: Job) -> Session:
    import openvino

    if job.avx2_only:
        os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
    core = openvino.Core()
    model = core.read_model(job.path)
    if model.is_dynamic():
        model.reshape({index: list(array.shape) for index, array in enumerate(job.inputs)})
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": job.threads,
        "INFERENCE_PRECISION_HINT": "f32",
        "ENABLE_HYPER_THREADING": True,
    }
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    for index, array in enumerate(job.inputs):
        request.set_input_tensor(index, openvino.Tensor(array))
    return Session(
        lambda: request.infer(share_outputs=True),
        lambda: [tensor.data.copy() for tensor in request.output_tensors],
    )


def open_ncnn(job: Job) -> Session:
    import ncnn

    net = ncnn.Net()
    net.opt.num_threads = job.threads
    for option in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage"):
        setattr(net.opt, f"use_{option}", False)
    if net.load_param(str(job.path)) or net.load_model(str(job.path.with_suffix(".bin"))):
        raise RuntimeError("it does not load")
    inputs = {
        name: ncnn.Mat(np.ascontiguousarray(array[0], np.float32)).clone()
        for name, array in zip(net.input_names(), job.inputs, strict=True)
    }
    names = net.output_names()

    def run() -> list[Any]:
        extractor = net.create_extractor()
        for name, matrix in inputs.items():
            extractor.input(name, matrix)
        return [extractor.extract(name)[1] for name in names]

    return Session(run, lambda: [np.array(matrix) for matrix in run()])


def open_mnn(job: Job) -> Session:
    import MNN

    interpreter = MNN.Interpreter(str(job.path))
    session = interpreter.createSession({"numThread": job.threads, "precision": "high"})
    tensors = list(interpreter.getSessionInputAll(session).values())
    for tensor, array in zip(tensors, job.inputs, strict=True):
        if tensor.getDataType() is None:
            raise TypeError("its Python tensors have no int8 type")
        if np.prod(tensor.getShape()) != array.size:
            interpreter.resizeTensor(tensor, array.shape)
    interpreter.resizeSession(session)

    def write_inputs() -> None:
        for tensor, array in zip(tensors, job.inputs, strict=True):
            shape, kind, order = tensor.getShape(), tensor.getDataType(), tensor.getDimensionType()
            values = array.astype(np.int32) if array.dtype == np.int64 else array
            tensor.copyFrom(MNN.Tensor(shape, kind, values, order))

    def read_output(tensor: Any) -> Array:
        copy = MNN.Tensor(tensor.getShape(), tensor.getDataType(), tensor.getDimensionType())
        tensor.copyToHostTensor(copy)
        return np.array(copy.getNumpyData())

    def outputs() -> list[Array]:
        write_inputs()  # a run may overwrite them
        interpreter.runSession(session)
        return [read_output(tensor) for tensor in interpreter.getSessionOutputAll(session).values()]

    write_inputs()
    return Session(lambda: interpreter.runSession(session), outputs)


@dataclass
class Runtime:
    module: str  # empty for isonn
    files: tuple[str, ...]  # patterns of the files that it reads
    open: Callable[[Job], Session]

    def load_library(self, job: Job) -> None:
        """Done before the clock starts, for all alike."""
        if self.module:
            importlib.import_module(self.module)
        else:
            ctypes.CDLL(str(job.library))


OURS = "isonn"
OURS_LEAN = "isonn-lean"
#: The peers that have a switch to keep to AVX2.
AVX2_PEERS = ["OpenVINO"]
RUNTIMES = {
    OURS: Runtime("", ("source.*",), open_isonn),
    OURS_LEAN: Runtime("", ("source.*",), lambda job: open_isonn(job, SAVE_MEMORY)),
    "LiteRT": Runtime("ai_edge_litert.interpreter", ("*.tflite",), open_litert),
    "onnxruntime": Runtime("onnxruntime", ("*.onnx",), open_onnxruntime),
    "OpenVINO": Runtime("openvino", ("*.tflite", "*.onnx"), open_openvino),
    "ncnn": Runtime("ncnn", ("*.param",), open_ncnn),
    "MNN": Runtime("MNN", ("*.mnn",), open_mnn),
}
