"""One runtime on one file, in a process of its own that is stopped while the others are timed."""

import multiprocessing
import os
import signal
import time
from multiprocessing.connection import Connection
from pathlib import Path

from runtimes import RUNTIMES, Array, Job

ROUND_SECONDS = 0.02
LONGEST_WAIT_SECONDS = 60


def memory_megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def serve(runtime_name: str, job: Job, pipe: Connection) -> None:
    quiet = os.open(os.devnull, os.O_WRONLY)
    os.dup2(quiet, 1)
    os.dup2(quiet, 2)
    runtime = RUNTIMES[runtime_name]
    try:
        runtime.load_library(job)
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = memory_megabytes("VmRSS")
        start = time.perf_counter()
        session = runtime.open(job)
        session.run()
        first_result = time.perf_counter() - start
        pipe.send((first_result, memory_megabytes("VmHWM") - before, session.outputs()))
    except Exception as error:
        pipe.send(str(error).strip()[-120:])
        return
    while pipe.recv():
        times: list[float] = []
        session.run()  # wakes its threads, and fills the caches
        end = time.perf_counter() + ROUND_SECONDS
        while not times or time.perf_counter() < end:
            start = time.perf_counter()
            session.run()
            times.append(time.perf_counter() - start)
        pipe.send(sorted(times)[len(times) // 2])


class Contender:
    """`failure` says why it cannot take part, if it cannot."""

    def __init__(self, runtime: str, job: Job) -> None:
        self.runtime = runtime
        self.file = job.path.name
        self.failure = ""
        self.rounds: list[float] = []
        self.first_result = self.megabytes = self.error = 0.0
        self.outputs: list[Array] = []
        context = multiprocessing.get_context("fork")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=serve, args=(runtime, job, theirs), daemon=True)
        self._process.start()
        theirs.close()
        try:
            reply = self._pipe.recv() if self._pipe.poll(LONGEST_WAIT_SECONDS) else "it hung"
        except EOFError:
            reply = "it crashed"
        if isinstance(reply, str):
            self.failure = reply or "it failed"
        else:
            self.first_result, self.megabytes, self.outputs = reply
            self._signal(signal.SIGSTOP)

    def _signal(self, number: signal.Signals) -> None:
        assert self._process.pid is not None
        os.kill(self._process.pid, number)

    def time_round(self) -> None:
        self._signal(signal.SIGCONT)
        self._pipe.send(True)
        self.rounds.append(self._pipe.recv())
        self._signal(signal.SIGSTOP)

    def close(self) -> None:
        self._process.kill()
        self._process.join()
