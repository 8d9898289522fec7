#!/usr/bin/env python3
"""Runs the ONNX project's operator tests, which the onnx package carries, through the command.

A test must pass, or be refused with a message that names what is unsupported. Tests of random draws
are checked only for their outputs' types and shapes, and are not counted as passed.

The tests give every operand as an input of fixed shape, which real models do not. So each also runs
in other forms:
  constant  all inputs but the first are initializers
  open      every dimension of the first input is symbolic
  unranked  the first input has no declared shape
  lost      the inputs come from an unknown operator, which must be the only problem reported
"""

import argparse
import fnmatch
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import command
import onnx
from onnx import TensorProto, helper, numpy_helper

DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
SUITES = ("node", "simple", "pytorch-converted", "pytorch-operator")
FORMS = ("published", "constant", "open", "unranked", "lost")
RANDOM_DRAWS = re.compile(r"test_(bernoulli.*|training_dropout(_default)?(_mask)?)$")
NAMED_REFUSAL = re.compile(r"(is|are) not supported|must be (known|constant|matrices)")
LEAST_NODE_TESTS = 1500


def load_tensors(folder, prefix):
    count = len(list(folder.glob(f"{prefix}_*.pb")))
    paths = (str(folder / f"{prefix}_{index}.pb") for index in range(count))
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def has_plain_tensors(graph):
    """Whether .npy files can hold the graph's inputs and outputs."""
    types = {value.type.tensor_type.elem_type for value in (*graph.input, *graph.output)}
    types -= {TensorProto.INT4, TensorProto.UINT4}
    return all(0 < each <= TensorProto.BFLOAT16 and each != TensorProto.STRING for each in types)


def reform(graph, inputs, form):
    """Changes the graph, and returns the inputs that it still takes."""
    stored = {tensor.name for tensor in graph.initializer}
    values = [value for value in graph.input if value.name not in stored]
    if form == "constant":
        pairs = zip(inputs[1:], values[1:], strict=True)
        graph.initializer.extend(numpy_helper.from_array(x, value.name) for x, value in pairs)
        return inputs[:1]
    if form == "open":
        for axis, dimension in enumerate(values[0].type.tensor_type.shape.dim):
            dimension.dim_param = f"axis{axis}"
        return inputs
    if form == "unranked":
        values[0].type.tensor_type.ClearField("shape")
        return inputs
    graph.node.insert(0, helper.make_node("Unknown", [], [value.name for value in values]))
    del graph.input[:]
    return []


def run_form(path, inputs, form, isonn, options):
    if form == "published":
        return command.run(isonn, path, inputs, options)
    model = onnx.load(path)
    inputs = reform(model.graph, inputs, form)
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        onnx.save(model, file.name)
        return command.run(isonn, file.name, inputs, options)


def check_form(folder, form, isonn, options):
    """Returns the test's verdict, and any reason for it."""
    path = folder / "model.onnx"
    is_random = RANDOM_DRAWS.match(folder.name)
    compare = (lambda *_: None) if is_random else command.value_fault
    try:
        if not has_plain_tensors(onnx.load(path).graph):
            command.run(isonn, path, [], options)
            return "wrong", "it ran without its inputs"
        for data in sorted(folder.glob("test_data_set_*")):
            outputs = run_form(path, load_tensors(data, "input"), form, isonn, options)
            if fault := command.find_fault(outputs, load_tensors(data, "output"), compare):
                return "wrong", fault
    except command.RefusedError as refusal:
        message = " ".join(str(refusal).split())
        if form == "lost":
            is_alone = message == "isonn: node 0 (Unknown): this operator is not supported"
            return "passed" if is_alone else "failed", message
        return "refused" if NAMED_REFUSAL.search(message) else "failed", message
    except subprocess.SubprocessError as failure:
        return "failed", str(failure)
    return "random" if is_random else "passed", ""


def check(arguments, folder):
    """Returns a verdict for each form. A test that is refused as published has no others."""
    options = ["--backend", arguments.backend, "--threads", "1"]
    results = {"published": check_form(folder, "published", arguments.isonn, options)}
    input_count = len(list(folder.glob("test_data_set_0/input_*.pb")))
    for form in arguments.forms if results["published"][0] in ("passed", "random") else ():
        if input_count > (form == "constant"):
            results[form] = check_form(folder, form, arguments.isonn, options)
    return results


def run_suite(suite, arguments):
    """Returns the counts of each form's verdicts."""
    folders = [
        folder
        for folder in sorted((DATA / suite).iterdir())
        if any(fnmatch.fnmatch(folder.name, pattern) for pattern in arguments.patterns or ["*"])
    ]
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(partial(check, arguments), folders, chunksize=16))
    counts = {form: Counter() for form in FORMS}
    for folder, result in zip(folders, results, strict=True):
        for form, (verdict, reason) in result.items():
            counts[form][verdict] += 1
            if verdict in ("wrong", "failed") or (verdict == "refused" and arguments.verbose):
                print(f"{verdict} {folder.name} ({form}): {reason}")
    for form, verdicts in counts.items():
        if verdicts:
            print(f"{suite}, {form}:", ", ".join(f"{n} {v}" for v, n in verdicts.most_common()))
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("patterns", nargs="*", help="globs of tests' names; by default all")
    parser.add_argument("--isonn", required=True, help="the command to test")
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--forms", nargs="*", choices=FORMS[1:], default=FORMS[1:])
    parser.add_argument("-v", "--verbose", action="store_true", help="list the refusals too")
    arguments = parser.parse_args()
    counts = {suite: run_suite(suite, arguments) for suite in SUITES}
    total = sum((verdicts for forms in counts.values() for verdicts in forms.values()), Counter())
    if not total:
        sys.exit("no test has such a name")
    if not arguments.patterns and counts["node"]["published"]["passed"] < LEAST_NODE_TESTS:
        sys.exit(f"fewer than {LEAST_NODE_TESTS} node tests pass")
    sys.exit(1 if total["wrong"] or total["failed"] else 0)


if __name__ == "__main__":
    main()
