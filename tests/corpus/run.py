#!/usr/bin/env python3
"""Checks a corpus of models against their golden outputs, through the isonn command.

A case is a folder with a model.* file, and either set<k>/ folders, each run afresh, or step<k>/
folders, run in order with state kept. Each holds input_<i>.npy and output_<j>.npy.

Integer outputs must be equal. Float outputs may differ by 1e-3 of the golden's largest magnitude,
or 1e-2 in a dynamic-range case (named *_hybrid). An 8-bit ONNX case (onnx_*_int8) must keep its
relative L2 error, over all outputs together, under 5%.
"""

import argparse
import fnmatch
import itertools
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

PROJECT = Path(__file__).resolve().parents[2]
FLOAT_TOLERANCE = 1e-3
DYNAMIC_RANGE_TOLERANCE = 1e-2
ONNX_8BIT_TOLERANCE = 0.05
KEYWORD_CASE = "mlperf_kws_int8"
KEYWORD_SCORE = 901


@dataclass
class Check:
    """One run of the command, and what it must write."""

    name: str
    case: str
    model: Path
    inputs: list[np.ndarray]
    goldens: list[np.ndarray]
    has_steps: bool = False
    labels: np.ndarray | None = None


def numbered(folder, prefix):
    paths = folder.glob(f"{prefix}[0-9]*")
    return sorted(paths, key=lambda path: int(path.stem.removeprefix(prefix)))


def load_arrays(folder, prefix):
    return [np.load(path) for path in numbered(folder, prefix)]


def stack_arrays(folders, prefix):
    steps = [load_arrays(folder, prefix) for folder in folders]
    return [np.stack(arrays) for arrays in zip(*steps, strict=True)]


def checks_of(case):
    for model in [*case.glob("model.*"), *case.glob("nnpackage")]:
        name = f"{case.name}/nnpackage" if model.is_dir() else case.name
        for folder in numbered(case, "set"):
            inputs, goldens = load_arrays(folder, "input_"), load_arrays(folder, "output_")
            yield Check(f"{name}/{folder.name}", case.name, model, inputs, goldens)
        if steps := numbered(case, "step"):
            inputs, goldens = stack_arrays(steps, "input_"), stack_arrays(steps, "output_")
            yield Check(f"{name}/steps", case.name, model, inputs, goldens, has_steps=True)


def keyword_check(corpus):
    folder = corpus / "media" / "kws_accuracy"
    samples, golden = np.load(folder / "x.npy"), np.load(folder / "ref_output.npy")
    return Check(
        "kws_accuracy",
        KEYWORD_CASE,
        corpus / KEYWORD_CASE / "model.tflite",
        [samples[:, np.newaxis]],
        [golden.reshape(len(samples), 1, -1)],
        has_steps=True,
        labels=np.load(folder / "y.npy"),
    )


def value_fault(case, actual, golden):
    if golden.dtype.kind != "f":
        if np.array_equal(actual, golden):
            return None
        wrong = np.flatnonzero(actual != golden)
        first = f"{actual.flat[wrong[0]]}, not {golden.flat[wrong[0]]}, at {wrong[0]}"
        return f"{len(wrong)} of {golden.size} values differ, first {first}"
    finite = np.isfinite(golden)
    if not np.array_equal(actual[~finite], golden[~finite], equal_nan=True):
        return "NaNs or infinities differ"
    tolerance = DYNAMIC_RANGE_TOLERANCE if case.endswith("_hybrid") else FLOAT_TOLERANCE
    allowed = tolerance * np.abs(golden[finite]).max(initial=0)
    error = np.abs(actual[finite].astype(np.float64) - golden[finite]).max(initial=0)
    return None if error <= allowed else f"off by {error:.3g}, where {allowed:.3g} is allowed"


def overall_fault(outputs, goldens):
    actual, golden = (np.concatenate(a, axis=None, dtype=np.float64) for a in (outputs, goldens))
    error = np.linalg.norm(actual - golden) / np.linalg.norm(golden)
    return None if error < ONNX_8BIT_TOLERANCE else f"relative L2 error {error:.1%}"


def find_fault(check, outputs):
    """Returns what is wrong with the outputs, or None."""
    found, wanted = ([f"{a.dtype}{list(a.shape)}" for a in s] for s in (outputs, check.goldens))
    if found != wanted:
        return f"outputs are {found}, not {wanted}"
    if fnmatch.fnmatch(check.case, "onnx_*_int8"):
        return overall_fault(outputs, check.goldens)
    for index, (actual, golden) in enumerate(zip(outputs, check.goldens, strict=True)):
        steps = zip(actual, golden, strict=True) if check.has_steps else [(actual, golden)]
        for step, pair in enumerate(steps):
            if fault := value_fault(check.case, *pair):
                return f"output {index}{f', step {step}' if check.has_steps else ''}: {fault}"
    if check.labels is not None:
        score = np.count_nonzero(outputs[0].argmax(axis=-1).ravel() == check.labels.ravel())
        if score != KEYWORD_SCORE:
            return f"scores {score}, not {KEYWORD_SCORE}"
    return None


def run_check(command, check, flags, timeout):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = [folder / f"input_{index}.npy" for index in range(len(check.inputs))]
        for path, array in zip(files, check.inputs, strict=True):
            np.save(path, array)
        arguments = [*command, "run", check.model, *files, "--output-dir", folder, *flags]
        arguments += ["--steps"] if check.has_steps else []
        try:
            result = subprocess.run(arguments, capture_output=True, text=True, timeout=timeout)
        except subprocess.TimeoutExpired:
            return f"still running after {timeout} s"
        if result.returncode != 0:
            return f"exit {result.returncode}: {result.stderr.strip()}"
        return find_fault(check, load_arrays(folder, "output_"))


def configurations(options):
    """The reference has no tiers and no threads, so it runs once."""
    for backend in options.backend.split(","):
        tiers = options.isa.split(",") if backend == "cpu" else [""]
        counts = options.threads.split(",") if backend != "reference" else [""]
        for tier, threads in itertools.product(tiers, counts):
            flags = {"--backend": backend, "--isa": tier, "--threads": threads}
            yield [word for pair in flags.items() if pair[1] for word in pair]


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    corpus = os.environ.get("ISONN_CORPUS") or PROJECT.parent / "shared" / "corpus"
    isonn = os.environ.get("ISONN") or PROJECT / "build" / "cli" / "isonn"
    add = parser.add_argument
    add("globs", nargs="*", default=["*"], help="cases to check, and kws_accuracy (default: all)")
    add("--skip", action="append", default=[], metavar="GLOB", help="cases to leave out")
    add("--corpus", type=Path, default=corpus, help="default: $ISONN_CORPUS, ../shared/corpus")
    add("--isonn", default=isonn, help="default: $ISONN, build/cli/isonn")
    add("--emulator", default="", help='put before the command, as "qemu-aarch64 -cpu max"')
    add("--backend", default="cpu", help="back ends, parted by commas")
    add("--isa", default="", help="CPU tiers, parted by commas")
    add("--threads", default="", help="thread counts, parted by commas")
    add("--flags", default="", help='more for the command, as --flags="--device 1"')
    add("--jobs", type=int, default=1, help="runs at a time")
    add("--timeout", type=float, default=300, help="seconds for each run")
    add("--verbose", "-v", action="store_true", help="also list what passes")
    return parser.parse_args()


def chosen_checks(options):
    names = sorted({path.parent.name for path in options.corpus.glob("*/model.*")})
    names += ["kws_accuracy"] if KEYWORD_CASE in names else []
    for pattern in options.globs:
        if not fnmatch.filter(names, pattern):
            sys.exit(f"{options.corpus}: no case matches {pattern}")
    for name in names:
        is_wanted = any(fnmatch.fnmatch(name, pattern) for pattern in options.globs)
        if not is_wanted or any(fnmatch.fnmatch(name, pattern) for pattern in options.skip):
            continue
        if name == "kws_accuracy":
            yield keyword_check(options.corpus)
        else:
            yield from checks_of(options.corpus / name)


def main():
    options = parse_options()
    command = [*shlex.split(options.emulator), options.isonn]
    runs = list(itertools.product(chosen_checks(options), configurations(options)))

    def run(job):
        check, flags = job
        return run_check(command, check, flags + shlex.split(options.flags), options.timeout)

    failed = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        for (check, flags), fault in zip(runs, pool.map(run, runs), strict=True):
            failed += fault is not None
            if fault:
                print(f"FAIL {check.name} {' '.join(flags)}: {fault}", flush=True)
            elif options.verbose:
                print(f"ok   {check.name} {' '.join(flags)}", flush=True)
    print(f"{len(runs) - failed} passed, {failed} failed")
    return 1 if failed or not runs else 0


if __name__ == "__main__":
    sys.exit(main())
