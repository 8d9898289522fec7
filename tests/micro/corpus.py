"""Compiles corpus models, runs them on the emulated cores, and compares with the goldens.

Prints each model's executed instructions (not cycles), arena, stack and flash, and holds the
MLPerf Tiny models to the figures that docs/microcontrollers.md promises.
"""

import argparse
import json
import math
import sys
from pathlib import Path

import numpy as np
from cores import CORES, build, call, run, sizes

RUNNER = Path(__file__).resolve().parent / "firmware/runner.c"
MOST_STACK = 1024
# TFLite Micro with CMSIS-NN: instructions on the M4 and the M55, and arena. Then our most flash.
PEER = {
    "mlperf_kws_int8": ({"m4": 7224924, "m55": 1696368}, 22820, 45000),
    "mlperf_ic_int8": ({"m4": 28505061, "m55": 4422348}, 54996, 105000),
    "mlperf_vww_int8": ({"m4": 22608979, "m55": 6034845}, 100708, 260000),
    "mlperf_ad_int8": ({"m4": 573203, "m55": 63300}, 2580, 280000),
}
LEAST_SPEEDUP = {"m4": 1.5, "m55": 1.2}


def load(folder, kind):
    count = len(list(folder.glob(f"{kind}_*.npy")))
    return [np.load(folder / f"{kind}_{i}.npy") for i in range(count)]


def write_inputs(records, folder):
    with (folder / "inputs.bin").open("wb") as file:
        for index, record in enumerate(records):
            file.write(bytes([index == 0 or record.name.startswith("set")]))
            file.writelines(array.tobytes() for array in load(record, "input"))
    with (folder / "sizes.h").open("w") as file:
        for kind in ("input", "output"):
            names = (f"NET_{kind.upper()}{i}_BYTES" for i in range(len(load(records[0], kind))))
            file.write(f"static const size_t {kind}_bytes[] = {{{', '.join(names)}}};\n")


def compare(case, records, data):
    for record in records:
        for golden in load(record, "output"):
            found = np.frombuffer(data[: golden.nbytes], golden.dtype).reshape(golden.shape)
            data = data[golden.nbytes :]
            tolerance = 0
            if golden.dtype.kind == "f":
                tolerance = (1e-2 if "hybrid" in case else 1e-3) * np.abs(golden).max()
            np.testing.assert_allclose(found, golden, 0, tolerance, err_msg=str(record))
    assert not data


def measure(options, case, name):
    core, source = CORES[name], options.corpus / case
    folder = options.scratch.resolve() / case / name
    plan = ["--ram", options.ram] if options.ram else []
    command = [options.isonn, "compile", next(source.glob("model.*")), "--target", core.target]
    figures = json.loads(call([*command, *plan, "-o", folder, "--json"]))
    records = sorted(source.glob("s[et][te]*"), key=lambda path: (len(path.name), path.name))
    write_inputs(records, folder)
    flags = [options.level, *(["-DNET_PROFILE"] if options.profile else [])]
    libraries = [] if "_int" in case else ["-lm"]
    sources = [folder / "net.c", folder / "net_weights.c", RUNNER]
    firmware, objects = build(core, sources, folder, flags, libraries)
    assert sizes(*objects[:2])[1] == 0, "the model has RAM outside its arena"
    lines = [line.split() for line in run(core, firmware).splitlines()]
    compare(case, records, (folder / "outputs.bin").read_bytes())
    if options.profile:
        for layer, count in lines[2 : 2 + len(figures["layers"])]:
            print(f"    {layer:20} {int(count):>11,}")
    for key in ("instructions", "stack"):
        figures[key] = max(int(line[1]) for line in lines if line[0] == key)
    figures["flash"] = sizes(firmware)[0]
    figures["flash"] -= sizes(build(core, [RUNNER], folder, [options.level, "-DEMPTY"])[0])[0]
    return figures


def shortfalls(case, name, figures):
    instructions, arena, flash = PEER[case]
    if figures["instructions"] > instructions.get(name, math.inf):
        yield "is slower than the peer"
    if figures["arena_bytes"] > arena / 2:
        yield "needs more than half of the peer's arena"
    if figures["stack"] > MOST_STACK:
        yield "needs too much stack"
    if name == "m4" and figures["flash"] > flash:
        yield "needs too much flash"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(PEER))
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--isonn", default="build/cli/isonn")
    parser.add_argument("--cores", default="m0,m4,m55", help=f"any of {', '.join(CORES)}")
    parser.add_argument("--level", default="-O2", help="the compiler's optimization")
    parser.add_argument("--ram", help="passed to isonn compile")
    parser.add_argument("--profile", action="store_true", help="print each layer's instructions")
    options = parser.parse_args()
    faults = []
    for name in options.cores.split(","):
        speedups = []
        for case in options.cases:
            figures = measure(options, case, name)
            count = f"{figures['instructions']:,}" if figures["instructions"] else "uncounted"
            line = (
                f"{name:4} {case:24} equal  instructions {count:>11}  arena "
                f"{figures['arena_bytes']:>7,}  stack {figures['stack']:>4}  flash "
                f"{figures['flash']:>7,}"
            )
            if case in PEER and not options.ram:
                faults += [f"{name}: {case} {fault}" for fault in shortfalls(case, name, figures)]
                if name in LEAST_SPEEDUP:
                    speedups.append(PEER[case][0][name] / figures["instructions"])
                    line += f"  peer/ours {speedups[-1]:.2f}"
            print(line, flush=True)
        if len(speedups) == len(PEER):
            mean = math.prod(speedups) ** (1 / len(speedups))
            print(f"{name:4} geometric mean {mean:.2f}")
            if mean < LEAST_SPEEDUP[name]:
                faults.append(f"{name}: the mean is under {LEAST_SPEEDUP[name]}")
    return "\n".join(faults) or 0


if __name__ == "__main__":
    sys.exit(main())
