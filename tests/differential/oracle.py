"""TensorFlow's schema classes and reference kernels.

The two modules are loaded by themselves: importing all of TensorFlow takes ten times as long.
"""

import functools
import importlib
import importlib.metadata
import importlib.util
import multiprocessing
import os
import signal
import sys
from pathlib import Path

import numpy as np

VERSION = "2.19.1"
BUILTIN_REF, BUILTIN_WITHOUT_DELEGATES = 2, 3
TIME_LIMIT = 600


def load_module(folder, name):
    root = Path(importlib.util.find_spec("tensorflow").submodule_search_locations[0])
    sys.path.insert(0, str(root / folder))
    try:
        return importlib.import_module(name)
    finally:
        sys.path.pop(0)


schema = load_module("lite/python", "schema_py_generated")
wrapper = load_module("lite/python/interpreter_wrapper", "_pywrap_tensorflow_interpreter_wrapper")


class RefusedError(Exception):
    """TensorFlow reported an error, or crashed."""


def installed_version():
    installed = importlib.metadata.distributions()
    names = ("tensorflow", "tensorflow_cpu", "tensorflow-cpu")
    return next(package.version for package in installed if package.name in names)


def open_model(content):
    """The reference's list omits some operators that have only one kernel, such as CEIL."""
    settings = [], [], False, False, 1, False
    try:
        return wrapper.CreateWrapperFromBuffer(content, BUILTIN_REF, *settings)
    except ValueError as error:
        if "Didn't find op" not in str(error):
            raise
        return wrapper.CreateWrapperFromBuffer(content, BUILTIN_WITHOUT_DELEGATES, *settings)


def read_output(interpreter, index):
    """An empty result that was shaped during the run has no buffer to read."""
    shape = interpreter.TensorSize(index, 0)
    if 0 in shape:
        return np.empty(shape, interpreter.TensorType(index, 0))
    return interpreter.GetTensor(index, 0)


def interpret(content, steps):
    interpreter = open_model(content)
    indices = [int(index) for index in interpreter.InputIndices()]
    for index, array in zip(indices, steps[0], strict=True):
        if tuple(interpreter.TensorSize(index, 0)) != array.shape:
            interpreter.ResizeInputTensor(index, np.array(array.shape, np.int32), False, 0)
    interpreter.AllocateTensors(-1)
    results = []
    for inputs in steps:
        for index, array in zip(indices, inputs, strict=True):
            if array.size:
                interpreter.SetTensor(index, array, 0)
        interpreter.Invoke(0)
        results.append([read_output(interpreter, int(i)) for i in interpreter.OutputIndices()])
    return results


def serve(connection):
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    while True:
        request = connection.recv()
        signal.alarm(TIME_LIMIT)
        try:
            connection.send(interpret(*request))
        except (RuntimeError, ValueError) as error:
            connection.send(str(error))
        signal.alarm(0)


@functools.cache
def child_process():
    """The kernels abort on some input, so they run in a child, which ends with its connection."""
    ours, theirs = multiprocessing.Pipe()
    child = os.fork()
    if child == 0:
        try:
            ours.close()
            serve(theirs)
        finally:
            os._exit(0)
    theirs.close()
    return child, ours


def restart():
    """After an error, the child may be dead or its memory spoiled."""
    child, connection = child_process()
    child_process.cache_clear()
    connection.close()
    os.waitpid(child, 0)


def run(content, steps):
    """Each step's outputs."""
    _, connection = child_process()
    try:
        connection.send((content, steps))
        result = connection.recv()
    except (EOFError, OSError):
        result = "it crashed"
    if isinstance(result, str):
        restart()
        raise RefusedError(" ".join(result.split()))
    return result
