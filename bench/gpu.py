"""Times the OpenCL back end beside PyTorch with cuDNN, replayed as a CUDA graph, on one card.

    python bench/gpu.py build/bench/time_opencl [--work FOLDER] [--json FILE]

Needs torch, torchvision, onnx and onnxruntime. The networks have random weights, and both sides
get the same ones, with batch norm folded. Float32 is without TF32. PyTorch's time is that of its
better memory format. Each time is the wall clock round one run and its wait: the median of the
runs of a round, and then the median of rounds in which the two sides take turns.
Data is on the device, or moves in each run from and to pinned or pageable host memory.
"""

import argparse
import copy
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision
from onnxruntime import quantization
from torch.fx.experimental.optimization import fuse

NETWORKS = ("mobilenet_v2", "resnet50")
KINDS = ("float32", "float16", "int8")
RUNS = {1: 300, 32: 30}  # by batch
WARM_UP_RUNS = 10
PLACES = ("on_device", "pinned", "pageable")
# The relative L2 error from PyTorch's float32 result. Random weights quantize badly, so int8 is
# held to the bits of isonn's CPU back end instead.
TOLERANCES = {"float32": 1e-3, "float16": 0.2}


@dataclass(frozen=True)
class Case:
    network: str
    batch: int
    kind: str

    def model(self, work: Path) -> Path:
        return work / f"{self.network}{'_int8' if self.kind == 'int8' else ''}.onnx"


def pictures(batch: int) -> Any:
    return torch.randn(batch, 3, 224, 224, generator=torch.Generator().manual_seed(batch))


def make_network(name: str) -> Any:
    """Sets batch norm's statistics from one batch, so that activations keep a realistic size."""
    torch.manual_seed(0)
    network = getattr(torchvision.models, name)()
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
        if isinstance(module, torch.nn.Linear) and not module.weight.any():
            module.reset_parameters()
    network(pictures(4))
    return fuse(network.eval())


class Calibration:
    def __init__(self) -> None:
        self.samples: Iterator[dict[str, Any]] = iter([{"x": pictures(2).numpy()}])

    def get_next(self) -> dict[str, Any] | None:
        return next(self.samples, None)


def export(name: str, network: Any, options: argparse.Namespace) -> None:
    real, integer = (Case(name, 1, kind).model(options.work) for kind in ("float32", "int8"))
    if not real.exists():
        names = {"input_names": ["x"], "output_names": ["y"]}
        axes = {"x": {0: "batch"}, "y": {0: "batch"}}
        torch.onnx.export(
            network, (pictures(1),), str(real), dynamic_axes=axes, dynamo=False, **names
        )
    if "int8" in options.kinds and not integer.exists():
        quantization.quantize_static(real, integer, Calibration(), per_channel=True)


def median_ms(run: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(WARM_UP_RUNS + runs):
        start = time.perf_counter()
        run()
        torch.cuda.synchronize()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[WARM_UP_RUNS:])


class Replay:
    """One network in one memory format, captured as a CUDA graph."""

    def __init__(self, network: Any, case: Case, memory_format: Any) -> None:
        dtype = getattr(torch, case.kind)
        self.runs = RUNS[case.batch]
        self.network = copy.deepcopy(network).to("cuda", dtype, memory_format=memory_format)
        self.host = pictures(case.batch).to(dtype=dtype, memory_format=memory_format)
        self.pinned = self.host.pin_memory()
        self.x = self.host.cuda()
        for _ in range(3):
            self.network(self.x)
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            self.y = self.network(self.x)
        self.pinned_y = self.y.cpu().pin_memory()

    def run_pinned(self) -> None:
        self.x.copy_(self.pinned, non_blocking=True)
        self.graph.replay()
        self.pinned_y.copy_(self.y, non_blocking=True)

    def run_pageable(self) -> Any:
        self.x.copy_(self.host)
        self.graph.replay()
        return self.y.cpu()

    def time(self) -> dict[str, float]:
        runs = zip(PLACES, (self.graph.replay, self.run_pinned, self.run_pageable), strict=True)
        return {f"{place}_ms": median_ms(run, self.runs) for place, run in runs}


def run_isonn(tool: Path, work: Path, case: Case, runs: int) -> dict[str, Any]:
    precision = "float16" if case.kind == "float16" else "float32"
    output = work / f"{case.network}_{case.batch}_{case.kind}.out"
    arguments = [case.model(work), case.batch, runs, precision, work / f"{case.batch}.in", output]
    command = [str(tool.resolve()), *map(str, arguments)]
    text = subprocess.check_output(command, text=True)
    return {**json.loads(text), "output": np.fromfile(output, np.float32)}


def run_on_cpu(isonn: str, work: Path, case: Case) -> Any:
    np.save(work / "x.npy", pictures(case.batch).numpy())
    options = ["--output-dir", str(work / "cpu")]
    command = [isonn, "run", str(case.model(work)), str(work / "x.npy"), *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return np.load(work / "cpu" / "output_0.npy").ravel()


def compare(options: argparse.Namespace, case: Case, network: Any) -> dict[str, Any]:
    formats = () if case.kind == "int8" else (torch.contiguous_format, torch.channels_last)
    replays = [Replay(network, case, memory_format) for memory_format in formats]
    ours, theirs = [], []
    for _ in range(options.rounds):
        ours.append(run_isonn(options.tool, options.work, case, RUNS[case.batch]))
        theirs.append([replay.time() for replay in replays])
    row: dict[str, Any] = {**vars(case), "uses_cpu": ours[0]["uses_cpu"]}
    keys = [f"{place}_ms" for place in PLACES]
    for key in (*keys, "enqueue_ms", "open_ms", "ready_ms"):
        row[key] = statistics.median(times[key] for times in ours)
    for key in keys if replays else ():
        row[f"torch_{key}"] = statistics.median(min(t[key] for t in both) for both in theirs)
    if case.kind == "int8":
        expected = run_on_cpu(options.isonn, options.work, case)
    else:
        expected = copy.deepcopy(network).cuda()(pictures(case.batch).cuda()).cpu().numpy().ravel()
    row["error"] = float(np.linalg.norm(ours[0]["output"] - expected) / np.linalg.norm(expected))
    row["is_right"] = row["error"] <= TOLERANCES.get(case.kind, 0)
    return row


def describe(row: dict[str, Any]) -> str:
    text = f"{row['network']:13} {row['batch']:2} {row['kind']:8}"
    for place in PLACES:
        key = f"{place}_ms"
        theirs = row.get(f"torch_{key}")
        beside = f"vs {theirs:6.3f} ({theirs / row[key]:.2f}x)" if theirs else ""
        text += f" | {place} {row[key]:6.3f} {beside:17}"
    text += f" | enqueue {row['enqueue_ms']:.3f} | ready {row['ready_ms']:.0f}"
    text += f" | error {row['error']:.1e}"
    return text + ("" if row["is_right"] else " WRONG") + (" CPU" if row["uses_cpu"] else "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the time_opencl program")
    parser.add_argument("--isonn", default="isonn", help="the isonn command")
    parser.add_argument("--work", type=Path, help="keeps the models between runs")
    parser.add_argument("--networks", nargs="+", default=NETWORKS, help="of torchvision")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--json", type=Path, help="also write the figures here")
    options = parser.parse_args()
    torch.set_grad_enabled(False)
    torch.backends.mha.set_fastpath_enabled(False)  # which cannot be exported
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    with tempfile.TemporaryDirectory() as scratch:
        work = options.work = options.work or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        networks = {name: make_network(name) for name in options.networks}
        for name, network in networks.items():
            export(name, network, options)
        for batch in RUNS:
            pictures(batch).numpy().tofile(work / f"{batch}.in")
        cases = [Case(n, batch, kind) for n in networks for batch in RUNS for kind in options.kinds]
        # Builds the kernels side by side. Its choices, timed on a busy card, are then made again.
        cache = os.environ["ISONN_CACHE_DIR"] = str(work / "cache")
        with ThreadPoolExecutor(len(cases)) as pool:
            list(pool.map(lambda case: run_isonn(options.tool, work, case, 1), cases))
        for choice in Path(cache).glob("opencl/*.choice"):
            choice.unlink()
        print(torch.cuda.get_device_name(), "- PyTorch", torch.__version__, "- times in ms")
        rows = []
        for case in cases:
            run_isonn(options.tool, work, case, 1)
            rows.append(compare(options, case, networks[case.network]))
            print(describe(rows[-1]), flush=True)
    if options.json:
        options.json.write_text(json.dumps(rows, indent=1))
    return 0 if all(row["is_right"] and not row["uses_cpu"] for row in rows) else 1


if __name__ == "__main__":
    raise SystemExit(main())
