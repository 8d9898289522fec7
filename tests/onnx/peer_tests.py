#!/usr/bin/env python3
"""Compares seeded, generated models with onnxruntime, on the reference and the CPU back end.

Between those two, a model from integers to integers must give the same bits.
"""

import argparse
import logging
import sys
import tempfile
from pathlib import Path

import cases_float
import cases_quantized
import cases_structure
import command
import numpy as np
import onnx
import onnxruntime

GROUPS = {
    group.__name__: group
    for module in (cases_float, cases_quantized, cases_structure)
    for group in module.GROUPS
}
BACKENDS = ("reference", "cpu")
OVERALL_TOLERANCE = 0.05


def step_fault(actual, expected):
    steps = np.abs(actual.astype(np.int64) - expected)
    return f"off by up to {steps.max()} steps" if steps.max() > 1 else None


def overall_fault(actual, expected):
    error = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
    return None if error < OVERALL_TOLERANCE else f"relative L2 error {error:.1%}"


COMPARISONS = {"close": command.value_fault, "steps": step_fault, "overall": overall_fault}


def peer_outputs(path, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options)
    names = [value.name for value in session.get_inputs()]
    return session.run(None, dict(zip(names, inputs, strict=True)))


def find_fault(case, isonn):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        onnx.save(case.model, path, **case.save_options)
        expected = peer_outputs(path, case.inputs)
        results = []
        for backend in BACKENDS:
            try:
                results.append(command.run(isonn, path, case.inputs, ["--backend", backend]))
            except command.RefusedError as refusal:
                return f"{backend}: {refusal}"
            if fault := command.find_fault(results[-1], expected, COMPARISONS[case.match]):
                return f"{backend}: {fault}"
    return command.find_fault(*results) if case.match == "steps" else None


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("groups", nargs="*", help=f"by default all: {', '.join(GROUPS)}")
    parser.add_argument("--isonn", required=True, help="the command to test")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    count = failures = 0
    for name in arguments.groups or GROUPS:
        for index, case in enumerate(GROUPS[name](np.random.default_rng(arguments.seed))):
            count += 1
            if fault := find_fault(case, arguments.isonn):
                failures += 1
                node = onnx.printer.to_text(case.model.graph.node[-1])[:200]
                print(f"{name} {index} ({node}): {fault}")
    print(f"{count - failures} of {count} generated models match onnxruntime")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
