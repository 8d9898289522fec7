"""Times isonn beside its peers, interleaved, on the networks that models.py made, or on one file.

    python bench/cpu/compare.py BUILD FOLDER_OR_MODEL [NAME ...] [--threads 1,2] [--peers LiteRT]

BUILD is a CMake build with ISONN_BENCHMARKS on. docs/performance.md explains the columns.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from chart import draw_chart
from contender import Contender
from models import FLOOR
from runtimes import AVX2_PEERS, OURS, OURS_LEAN, RUNTIMES, Array, Job

FREE_DIMENSION = 128


@dataclass
class Result:
    milliseconds: float
    ratio: float  # its time over isonn's: the median of the rounds' ratios
    load_milliseconds: float
    megabytes: float
    error: float
    file: str


@dataclass
class Row:
    network: str
    threads: int
    peak_share: float
    results: dict[str, Result]
    left_out: list[str] = field(default_factory=list)

    def fastest_peer(self) -> str | None:
        peers = [name for name in self.results if name not in (OURS, OURS_LEAN)]
        return min(peers, key=lambda name: self.results[name].ratio, default=None)


def inputs_for(folder: Path, facts: dict[str, Any]) -> list[Array]:
    random = np.random.default_rng(0)
    arrays = []
    for index, tensor in enumerate(facts["inputs"]):
        sample = folder / f"input_{index}.npy"
        shape = [
            size if size is not None and size >= 0 else FREE_DIMENSION if axis else 1
            for axis, size in enumerate(tensor["shape"])
        ]
        kind = np.dtype(tensor["type"])
        if sample.exists():
            arrays.append(np.load(sample))
        elif kind.itemsize == 1:
            arrays.append(random.integers(0, 256, shape, np.uint8).view(kind))
        else:
            arrays.append(
                (random.uniform(-1, 1, shape) if kind.kind == "f" else np.ones(shape)).astype(kind)
            )
    return arrays


def relative_error(outputs: list[Array], expected: list[Array]) -> float:
    """Converters reorder outputs and axes, so this compares the sorted values of all outputs."""
    values, wanted = (
        np.sort(np.concatenate([np.ravel(array).astype(np.float64) for array in arrays]))
        for arrays in (outputs, expected)
    )
    if values.shape != wanted.shape:
        return float("inf")
    return float(np.linalg.norm(values - wanted) / max(float(np.linalg.norm(wanted)), 1e-30))


class Bench:
    def __init__(self, build: Path, runtimes: list[str], rounds: int, avx2_only: bool) -> None:
        self.build, self.runtimes, self.rounds = build.resolve(), runtimes, rounds
        self.avx2_only = avx2_only
        self.peaks = self.read_json("bench/peak")
        self.floors: dict[str, float] = {}

    def read_json(self, program: str, *arguments: str | Path) -> Any:
        command = [self.build / program, *arguments]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    def enter(self, folder: Path, threads: int, inputs: list[Array]) -> list[Contender]:
        return [
            Contender(
                name, Job(path, threads, inputs, self.build / "src/libisonn.so", self.avx2_only)
            )
            for name in self.runtimes
            for pattern in RUNTIMES[name].files
            for path in sorted(folder.glob(pattern))
        ]

    def result_of(self, contender: Contender, ours: Contender) -> Result:
        def own_times(who: Contender) -> list[float]:
            floor = self.floors.get(who.runtime, 0)
            return [max(seconds - floor, seconds / 10) for seconds in who.rounds]

        times = own_times(contender)
        return Result(
            statistics.median(times) * 1e3,
            statistics.median(a / b for a, b in zip(times, own_times(ours), strict=True)),
            (contender.first_result - statistics.median(contender.rounds)) * 1e3,
            contender.megabytes,
            contender.error,
            contender.file,
        )

    def measure(self, folder: Path, threads: int) -> Row:
        source = next(folder.glob("source.*"))
        facts = self.read_json("cli/isonn", "info", "--json", source)
        inputs = inputs_for(folder, facts)
        shapes = [
            f"--shape={tensor['name']}={','.join(map(str, array.shape))}"
            for tensor, array in zip(facts["inputs"], inputs, strict=True)
            if list(array.shape) != tensor["shape"]
        ]
        facts = self.read_json("cli/isonn", "info", "--json", source, *shapes)
        contenders = self.enter(folder, threads, inputs)
        ours = contenders[0]
        if ours.failure:
            sys.exit(f"{folder.name}: {ours.failure}")
        for contender in (c for c in contenders if not c.failure):
            contender.error = relative_error(contender.outputs, ours.outputs)
            if not np.isfinite(contender.error):
                contender.failure = "its outputs are not finite, or not of the right size"
        running = [contender for contender in contenders if not contender.failure]
        for _ in range(self.rounds):
            for contender in running:
                contender.time_round()
        row = Row(folder.name, threads, 0, {})
        for contender in contenders:
            contender.close()
            if contender.failure:
                row.left_out.append(f"{contender.runtime} ({contender.file}): {contender.failure}")
                continue
            result = self.result_of(contender, ours)
            if result.ratio <= row.results.get(contender.runtime, result).ratio:
                row.results[contender.runtime] = result
        peak = self.peaks["int8" if "int" in folder.name else "float32"] * threads
        row.peak_share = (facts["multiply_adds"] or 0) / (
            row.results[OURS].milliseconds * 1e6 * peak
        )
        return row

    def measure_floors(self, folder: Path) -> None:
        results = self.measure(folder, 1).results
        self.floors = {name: result.milliseconds / 1e3 for name, result in results.items()}


def print_row(row: Row) -> None:
    peer = row.fastest_peer()
    verdict = f"{row.results[peer].ratio:.2f} times as fast as {peer}" if peer else "no peer ran"
    print(f"\n{row.network}, {row.threads} thread(s): {verdict}, {row.peak_share:.0%} of peak")
    for name, result in row.results.items():
        print(
            f"  {name:12}{result.milliseconds:10.4f} ms  ratio {result.ratio:5.2f}"
            f"  load {result.load_milliseconds:7.1f} ms  {result.megabytes:6.1f} MB"
            f"  outputs off by {result.error:7.2%}  {result.file}"
        )
    for reason in row.left_out:
        print(f"  left out: {' '.join(reason.split())}")
    sys.stdout.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("networks", type=Path)
    parser.add_argument("names", nargs="*", help="only these networks")
    parser.add_argument("--threads", default="1,2")
    parser.add_argument("--peers", default=",".join(name for name in RUNTIMES if OURS not in name))
    parser.add_argument("--avx2", action="store_true", help="beside the peers that can keep to it")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--json", type=Path, help="also write the figures here")
    parser.add_argument("--chart", type=Path, help="also draw the ratios here, as SVG")
    arguments = parser.parse_intermixed_args()
    peers = AVX2_PEERS if arguments.avx2 else arguments.peers.split(",")
    bench = Bench(arguments.build, [OURS, *peers], arguments.rounds, arguments.avx2)
    print(f"One core's peak, in GMAC/s: {bench.peaks}")
    with tempfile.TemporaryDirectory() as scratch:
        root = arguments.networks
        if root.is_file():
            alone = Path(scratch, root.stem)
            alone.mkdir()
            (alone / f"source{root.suffix}").symlink_to(root.resolve())
            root = alone.parent
        if (root / FLOOR).exists():
            bench.measure_floors(root / FLOOR)
        rows = []
        for name in arguments.names or sorted({path.name for path in root.iterdir()} - {FLOOR}):
            for threads in arguments.threads.split(","):
                rows.append(bench.measure(root / name, int(threads)))
                print_row(rows[-1])
    if arguments.json:
        arguments.json.write_text(json.dumps([asdict(row) for row in rows], indent=1))
    if arguments.chart:
        bars = [
            (row.network, row.threads, row.results[peer].ratio, peer)
            for row in rows
            if (peer := row.fastest_peer())
        ]
        arguments.chart.write_text(draw_chart(bars))


if __name__ == "__main__":
    main()
