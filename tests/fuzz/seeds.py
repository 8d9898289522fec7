#!/usr/bin/env python3
"""Writes the fuzz targets' seeds into FOLDER/TARGET, from the generators of the other tests."""

import argparse
import collections
import importlib
import io
import json
import logging
import sys
import zlib
from pathlib import Path

import numpy as np
import onnx

TESTS = Path(__file__).resolve().parents[1]
LARGEST_SEED = 16 << 10


def case_modules(folder):
    sys.path.insert(0, str(TESTS / folder))
    return [importlib.import_module(p.stem) for p in sorted((TESTS / folder).glob("cases_*.py"))]


def tflite_seeds(count):
    case_modules("differential")
    builder = importlib.import_module("model")
    for generator in builder.GENERATORS:
        for number in range(min(count, generator.count)):
            name = f"{generator.op}-{generator.kind}-{generator.function.__name__}-{number}"
            model = builder.Model()
            rng = np.random.default_rng(zlib.crc32(name.encode()))
            generator.function(model, rng, generator.op, generator.kind)
            yield f"{name}.tflite", model.content()


def onnx_seeds():
    for module in case_modules("onnx"):
        for group in module.GROUPS:
            for number, case in enumerate(group(np.random.default_rng(0))):
                # The target cannot guess which sizes suit a free dimension.
                for value, array in zip(case.model.graph.input, case.inputs, strict=False):
                    dimensions = value.type.tensor_type.shape.dim
                    for dimension, size in zip(dimensions, array.shape, strict=False):
                        if size != 2:
                            dimension.dim_value = size
                yield f"{group.__name__}-{number}.onnx", case.model.SerializeToString()


def operator_seeds(count):
    """ONNX's own operator tests reach the importers that the generators do not."""
    tests = importlib.import_module("node_tests")
    seen = collections.Counter()
    for path in sorted(tests.DATA.glob("node/*/model.onnx")):
        if path.stat().st_size > LARGEST_SEED:
            continue
        model = onnx.load(path)
        operators = tuple(node.op_type for node in model.graph.node)
        if tests.has_plain_tensors(model.graph) and seen[operators] < 2 * count:
            seen[operators] += 1
            inputs = tests.load_tensors(path.parent / "test_data_set_0", "input")
            tests.reform(model.graph, inputs, "constant")
            yield f"{path.parent.name}.onnx", model.SerializeToString()


def npy_seeds():
    for code in ("<f2", "<f4", ">f8", "|i1", ">u2", "<i4", "<u8", "|b1", ">c8", "<U1"):
        for version, shape, order in ((1, (2, 3), "C"), (2, (2, 1, 2), "F"), (3, (), "C")):
            stream = io.BytesIO()
            np.lib.format.write_array(stream, np.ones(shape, code, order), (version, 0))
            yield f"{code[1:]}-{version}.npy", stream.getvalue()


def manifest_seeds():
    """For the package of support/package.h."""
    models = {"models": ["square.circle", "./minus.tflite", "bytes.tflite"]}
    ports = {"pkg-inputs": ["1:0:1", "1:0:0"], "pkg-outputs": ["0:0:0", "1:0:0"]}
    chain = [{"from": "1:0:0", "to": ["2:0:0"]}, {"from": "2:0:0", "to": ["0:0:0"]}]
    fan = [{"from": "1:0:0", "to": ["2:0:0", "0:0:0"]}]
    yield "plain.json", json.dumps(models).encode()
    for name, wiring in (("chain", chain), ("fan", fan)):
        yield f"{name}.json", json.dumps(models | ports | {"model-connect": wiring}).encode()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=1, help="of each TensorFlow Lite generator")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    for target, seeds in (
        ("tflite", tflite_seeds(options.count)),
        ("onnx", onnx_seeds()),
        ("onnx", operator_seeds(options.count)),
        ("npy", npy_seeds()),
        ("manifest", manifest_seeds()),
    ):
        (options.folder / target).mkdir(parents=True, exist_ok=True)
        for name, content in seeds:
            if len(content) <= LARGEST_SEED:
                (options.folder / target / name).write_bytes(content)


if __name__ == "__main__":
    main()
