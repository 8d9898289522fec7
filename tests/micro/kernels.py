"""Runs seeded models, each with its self-test, on the emulated cores and on the host.

They are the layers and networks of micro_cases or, with --operators, the one-operator .tflite
models of the differential test.
"""

import argparse
import collections
import importlib
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from cores import CORES, ROOT, WARNINGS, build, call, run

SELF_TESTS = Path(__file__).resolve().parent / "firmware/self_tests.c"
MOST_ARENA_BYTES = 120000
BATCH_TEXT = 1000000  # of weights: a batch then fits the M55's 512 KB
BATCH_CASES = 150
SANITIZED = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def operator_models(options):
    """Writes one model for every --operators cases of the differential test."""
    sys.path.insert(0, str(ROOT / "tests/differential"))
    for path in sorted((ROOT / "tests/differential").glob("cases_*.py")):
        importlib.import_module(path.stem)
    cases = importlib.import_module("model")
    rng, models = np.random.default_rng(options.seed), {}
    for generator in cases.GENERATORS:
        for _ in range(rng.binomial(generator.count, 1 / options.operators)):
            model = cases.Model()
            generator.function(model, rng, generator.op, generator.kind)
            path = options.scratch / f"operator_{len(models)}.tflite"
            path.write_bytes(model.content())
            models[path] = f"{generator.op}/{generator.kind}"
    return models


def compile_operators(options, models, target, folder):
    lines, refusals = [], collections.Counter()
    for path, name in models.items():
        command = [options.build / "cli/isonn", "compile", path, "--target", target, "--json"]
        symbol = f"{re.sub(r'[^a-z0-9]+', '_', name.lower())[:24]}_{path.stem.split('_')[1]}"
        command += ["--name", symbol, "--self-test", "-o", folder]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode in (0, 1), f"{name}: {result.stderr}"
        if result.returncode:
            refusals[name, result.stderr.rsplit(": ", 1)[1].strip()] += 1
        elif (arena := json.loads(result.stdout)["arena_bytes"]) <= MOST_ARENA_BYTES:
            lines.append(f"CASE({symbol}, {arena})")
    if options.verbose:
        print(*(f"{count} {key}" for key, count in sorted(refusals.items())), sep="\n")
    assert len(lines) > len(models) / 3, refusals
    return lines


def batches(lines, folder):
    batch, size = [], 0
    for line in lines:
        name = line[len("CASE(") : line.index(",")]
        size += (folder / f"{name}_weights.c").stat().st_size
        batch.append((name, line))
        if size > BATCH_TEXT or len(batch) == BATCH_CASES or line == lines[-1]:
            yield batch
            batch, size = [], 0


def check_plain_c(folder):
    """What is left for a compiler other than gcc or clang must use none of their extensions."""
    code = "".join(path.read_text() for path in sorted(folder.glob("*[0-9].c")))
    (folder / "plain.txt").write_text(re.sub(r"(?m)^#include .*", "", code))
    kept = call(["gcc", "-E", "-P", "-undef", "-xc", folder / "plain.txt"])
    extensions = set(re.findall(r"\b__\w+", kept))
    assert not extensions, extensions


def run_batch(options, name, batch, folder):
    includes = (f'#include "{case}.c"\n#include "{case}_weights.c"\n' for case, _ in batch)
    (folder / "sources.h").write_text("".join(includes))
    (folder / "cases.h").write_text("".join(f"{line}\n" for _, line in batch))
    if name in CORES:
        run(CORES[name], build(CORES[name], [SELF_TESTS], folder, [options.level, "-DBOARD"])[0])
    else:
        flags = SANITIZED if name == "gcc" else [options.level]
        call([name, *WARNINGS, *flags, f"-I{folder}", SELF_TESTS, "-lm", "-o", folder / "host"])
        call([folder / "host"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--cores", default="m0,m4,m55", help=f"gcc, clang-19, {', '.join(CORES)}")
    parser.add_argument("--level", default="-O2", help="the compiler's optimization")
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=6, help="of each kind of layer")
    parser.add_argument("--operators", type=int, metavar="N", help="take one model in N")
    parser.add_argument("--verbose", action="store_true", help="list what could not be compiled")
    options = parser.parse_args()
    options.scratch.mkdir(parents=True, exist_ok=True)
    models = operator_models(options) if options.operators else None
    for index, name in enumerate(options.cores.split(",")):
        folder = options.scratch.resolve() / name
        folder.mkdir(exist_ok=True)
        target = CORES[name].target if name in CORES else "portable"
        if models:
            lines = compile_operators(options, models, target, folder)
        else:
            first = options.seed + index * options.seeds
            call([options.build / "tests/micro_cases", folder, target, first, options.seeds])
            lines = (folder / "cases.h").read_text().splitlines()
        if target == "portable":
            check_plain_c(folder)
        for batch in batches(lines, folder):
            run_batch(options, name, batch, folder)
        print(f"{name}: {len(lines)} models give the reference's outputs", flush=True)


if __name__ == "__main__":
    main()
