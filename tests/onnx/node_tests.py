#!/usr/bin/env python3
"""Runs the ONNX project's operator tests, which the onnx package carries, through the command.

A test must pass, or be refused with a message that names what is unsupported. Tests of random draws
are checked only for their outputs' types and shapes, and are not counted as passed.
"""

import argparse
import fnmatch
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import command
import onnx
from onnx import TensorProto, numpy_helper

DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
SUITES = ("node", "simple", "pytorch-converted", "pytorch-operator")
RANDOM_DRAWS = re.compile(r"test_(bernoulli.*|training_dropout(_default)?(_mask)?)$")
NAMED_REFUSAL = re.compile(r"(is|are) not supported|must be (known|constant)|a subgraph cannot")
LEAST_NODE_TESTS = 1300


def load_tensors(folder, prefix):
    count = len(list(folder.glob(f"{prefix}_*.pb")))
    paths = (str(folder / f"{prefix}_{index}.pb") for index in range(count))
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def has_plain_tensors(graph):
    """Whether .npy files can hold the graph's inputs and outputs."""
    types = {value.type.tensor_type.elem_type for value in (*graph.input, *graph.output)}
    types -= {TensorProto.INT4, TensorProto.UINT4}
    return all(0 < each <= TensorProto.BFLOAT16 and each != TensorProto.STRING for each in types)


def check(folder, isonn, options):
    """Returns the test's verdict, and any reason for it."""
    model = folder / "model.onnx"
    is_random = RANDOM_DRAWS.match(folder.name)
    compare = (lambda *_: None) if is_random else command.value_fault
    try:
        if not has_plain_tensors(onnx.load(model).graph):
            command.run(isonn, model, [], options)
            return "wrong", "it ran without its inputs"
        for data in sorted(folder.glob("test_data_set_*")):
            outputs = command.run(isonn, model, load_tensors(data, "input"), options)
            if fault := command.find_fault(outputs, load_tensors(data, "output"), compare):
                return "wrong", fault
    except command.RefusedError as refusal:
        return "refused" if NAMED_REFUSAL.search(str(refusal)) else "failed", str(refusal)
    except subprocess.SubprocessError as failure:
        return "failed", str(failure)
    return "random" if is_random else "passed", ""


def run_suite(suite, arguments):
    folders = [
        folder
        for folder in sorted((DATA / suite).iterdir())
        if any(fnmatch.fnmatch(folder.name, pattern) for pattern in arguments.patterns or ["*"])
    ]
    options = ["--backend", arguments.backend, "--threads", "1"]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda folder: check(folder, arguments.isonn, options), folders))
    for folder, (verdict, reason) in zip(folders, results, strict=True):
        if verdict in ("wrong", "failed") or (verdict == "refused" and arguments.verbose):
            print(f"{verdict} {folder.name}: {reason}")
    counts = Counter(verdict for verdict, _ in results)
    if counts:
        print(f"{suite}: " + ", ".join(f"{count} {name}" for name, count in counts.most_common()))
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="globs of tests' names; by default all")
    parser.add_argument("--isonn", required=True, help="the command to test")
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("-v", "--verbose", action="store_true", help="list the refusals too")
    arguments = parser.parse_args()
    counts = {suite: run_suite(suite, arguments) for suite in SUITES}
    total = sum(counts.values(), Counter())
    if not total:
        sys.exit("no test has such a name")
    if not arguments.patterns and counts["node"]["passed"] < LEAST_NODE_TESTS:
        sys.exit(f"fewer than {LEAST_NODE_TESTS} node tests pass")
    sys.exit(1 if total["wrong"] or total["failed"] else 0)


if __name__ == "__main__":
    main()
