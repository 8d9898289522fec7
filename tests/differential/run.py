#!/usr/bin/env python3
"""Compares isonn with TensorFlow's reference kernels on random one-operator models.

Every cases_*.py beside this file adds cases, named OPERATOR/kind/function/number. A case's name
and the seed decide its content. Integers must be equal, and floats close.
"""

import argparse
import collections
import fnmatch
import importlib
import multiprocessing
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
import oracle
from model import GENERATORS, Model

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[1]
SAME, EXPECTED, REFUSED, FAILED = "same", "as expected", "refused by TensorFlow", "FAILED"


def find_fault(actual, wanted, tolerance, slack=0):
    if actual.dtype != wanted.dtype or actual.shape != wanted.shape:
        return f"is {actual.dtype}{list(actual.shape)}, not {wanted.dtype}{list(wanted.shape)}"
    if wanted.dtype.kind in "fc":
        largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0).astype(np.float64)
        right = np.isclose(actual, wanted, 0, tolerance * largest + 1e-30, equal_nan=True)
    elif slack:
        right = np.abs(actual.astype(np.float64) - wanted) <= slack
    else:
        right = actual == wanted
    wrong = np.flatnonzero(~right)
    if wrong.size == 0:
        return None
    first = f"{actual.flat[wrong[0]]}, not {wanted.flat[wrong[0]]}, at {wrong[0]}"
    return f"has {wrong.size} of {wanted.size} values wrong, first {first}"


def wanted_outputs(model, content):
    if model.expected is not None or model.error:
        return model.expected
    if not model.steps:
        return oracle.run(content, [model.input_arrays])[0]
    steps = [[np.asarray(a[step]) for a in model.input_arrays] for step in range(model.steps)]
    return [np.stack(arrays) for arrays in zip(*oracle.run(content, steps), strict=True)]


def run_isonn(model, content, wanted, folder, options, backend):
    """Returns what is wrong, or None. With nothing wanted, isonn must just not crash."""
    outputs = folder / backend
    inputs = [folder / f"input_{index}.npy" for index in range(len(model.input_arrays))]
    (folder / "model.tflite").write_bytes(content)
    for path, array in zip(inputs, model.input_arrays, strict=True):
        np.save(path, array)
    command = [*shlex.split(options.emulator), options.isonn, "run", folder / "model.tflite"]
    command += [*inputs, "--output-dir", outputs, "--backend", backend, *shlex.split(options.flags)]
    command += ["--steps"] if model.steps else []
    result = subprocess.run(command, capture_output=True, text=True, timeout=oracle.TIME_LIMIT)
    ending = f"exit {result.returncode}: {result.stderr.strip()[-600:]}"
    if model.error:
        return None if result.returncode == 1 and re.search(model.error, result.stderr) else ending
    if wanted is None:
        is_clean = result.returncode in (0, 1) and not re.search("Sanitizer|runtime error", ending)
        return None if is_clean else ending
    if result.returncode != 0:
        return ending
    for index, array in enumerate(wanted):
        actual = np.load(outputs / f"output_{index}.npy")
        if fault := find_fault(actual, array, model.tolerance, model.slack):
            return f"output {index} {fault}"
    return None


def check(job):
    name, index, options = job
    generator = GENERATORS[index]
    model = Model()
    rng = np.random.default_rng([options.seed, zlib.crc32(name.encode())])
    generator.function(model, rng, generator.op, generator.kind)
    content = model.content()
    verdict, note, wanted = (
        SAME if model.expected is None and not model.error else EXPECTED,
        "",
        None,
    )
    try:
        wanted = wanted_outputs(model, content)
    except oracle.RefusedError as error:
        verdict, note = REFUSED, str(error)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for backend in options.backend.split(","):
            if fault := run_isonn(model, content, wanted, folder, options, backend):
                verdict, note = FAILED, f"{backend}: {fault}"
                break
        if verdict == FAILED and options.keep:
            for number, array in enumerate(wanted or []):
                np.save(folder / f"wanted_{number}.npy", array)
            shutil.copytree(folder, options.keep / name.replace("/", "-"), dirs_exist_ok=True)
    return verdict, note


def list_jobs(options):
    for path in sorted(HERE.glob("cases_*.py")):
        importlib.import_module(path.stem)
    for index, generator in enumerate(GENERATORS):
        function = generator.function
        for number in range(max(1, round(generator.count * options.times))):
            name = f"{generator.op}/{generator.kind}/{function.__name__}/{number}"
            if any(
                fnmatch.fnmatchcase(f"{name}/", f"{pattern}/*") or pattern == function.__module__
                for pattern in options.patterns
            ):
                yield name, index, options


def documented_kinds():
    """Each operator and kind in the manual's tables."""
    text = (PROJECT / "docs" / "operators.md").read_text()
    for op, kinds in re.findall(r"^\| `(\w+)` \| \d+ \| (.*) \|$", text, re.MULTILINE):
        yield from ((op, kind) for kind in kinds.split(", "))


def find_gaps(counts, options):
    """An operator and kind proves nothing if TensorFlow refuses all of its cases."""
    compared = {pair for pair, verdicts in counts.items() if set(verdicts) != {REFUSED}}
    wanted = set(counts)
    if options.coverage:
        operators = {op for op, _ in compared}
        wanted |= {p for p in documented_kinds() if p[1] != "any" or p[0] not in operators}
    return sorted(wanted - compared)


def add_command_options(parser):
    isonn = os.environ.get("ISONN") or PROJECT / "build" / "cli" / "isonn"
    add = parser.add_argument
    add("--isonn", default=isonn, help="default: $ISONN, build/cli/isonn")
    add("--emulator", default="", help="put before the command")
    add("--backend", default="reference,cpu", help="back ends, parted by commas")
    add("--flags", default="", help='more for the command, as --flags="--isa portable"')
    add("--seed", type=int, default=0)


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add_command_options(parser)
    add = parser.add_argument
    add("patterns", nargs="*", default=["*"], help="such as CONV_2D, '*/int8' or cases_pool")
    add("--times", type=float, default=1, help="multiplies the number of cases")
    add("--jobs", type=int, default=1)
    add("--keep", type=Path, help="a folder for the files of failed cases")
    add("--coverage", action="store_true", help="require cases for all of docs/operators.md")
    add("--verbose", "-v", action="store_true", help="list refusals, and counts by operator")
    return parser.parse_args()


def main():
    options = parse_options()
    if (version := oracle.installed_version()) != oracle.VERSION:
        sys.exit(f"TensorFlow {oracle.VERSION} is needed, not {version}")
    jobs = list(list_jobs(options))
    counts = collections.defaultdict(collections.Counter)
    with multiprocessing.get_context("fork").Pool(options.jobs) as pool:
        for (name, _, _), (verdict, note) in zip(jobs, pool.imap(check, jobs, 8), strict=True):
            counts[tuple(name.split("/")[:2])][verdict] += 1
            if verdict == FAILED or (verdict == REFUSED and options.verbose):
                print(f"{name}: {verdict}: {note}", flush=True)

    def summary(verdicts):
        return ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())

    for (op, kind), verdicts in sorted(counts.items()) if options.verbose else []:
        print(f"{op} {kind}: {summary(verdicts)}")
    gaps = find_gaps(counts, options)
    for op, kind in gaps:
        print(f"{op}/{kind}: {FAILED}: no case was compared")
    total = sum(counts.values(), collections.Counter())
    operators = len({op for op, _ in counts})
    print(f"{len(jobs)} cases, {operators} operators, {len(counts)} with types: {summary(total)}")
    return 1 if total[FAILED] or gaps or not jobs else 0


if __name__ == "__main__":
    sys.exit(main())
