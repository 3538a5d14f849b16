"""Times suora and its peers in turns, after checking that they give the same answer."""

import ctypes
import gc
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

SCRATCH = tempfile.TemporaryDirectory(prefix="suora-bench-")
FOLDER = Path(SCRATCH.name)
BUDGET, LEAST_TURNS = 1.5, 3


@dataclass
class Race:
    """Each contender returns some numbers, which must agree with those of the first of ours."""

    work: str
    shape: str
    ours: dict
    peers: dict
    target: float | None = None
    rtol: float = 1e-6
    memory: bool = False
    times: dict = field(default_factory=dict)

    def run(self):
        contenders = self.ours | self.peers
        answers = {name: np.ravel(work()) for name, work in contenders.items()}
        expected = answers[next(iter(self.ours))]
        agrees = {name: np.allclose(answer, expected, self.rtol, 0) for name, answer in answers.items()}
        assert all(agrees[name] for name in self.ours), (self.work, answers)
        self.times = in_turns(contenders)
        right = [name for name in self.peers if agrees[name]]
        peer = min(right or self.peers, key=self.times.get)
        slowest = max(self.ours, key=self.times.get)
        ratios = {name: self.times[peer] / self.times[name] for name in self.ours}
        row = {
            "work": self.work,
            "shape": self.shape,
            "fastest peer": f"{peer}{'' if right else ' (another answer)'}, {duration(self.times[peer])}",
            "suora": duration(self.times[slowest]),
            "ratio": ", ".join(f"{ratio:.{2 if ratio < 1 else 1}f}× {name}".strip() for name, ratio in ratios.items()),
        }
        if self.target is not None:
            missed = "" if ratios[slowest] >= self.target else ", **missed**"
            row["target"] = f"{self.target:g}×{missed}" if self.target else ""
            row["MB, suora / peer"] = f"{peak(contenders[slowest])} / {peak(contenders[peer])}" if self.memory else ""
        return row


def in_turns(contenders):
    """The median time of each. A very quick call is repeated within its turn."""
    samples = {name: [] for name in contenders}
    repeats = dict.fromkeys(contenders, 1)
    started = time.perf_counter()
    for turn in range(40):
        if turn >= LEAST_TURNS and time.perf_counter() - started > BUDGET:
            break
        for name, work in contenders.items():
            if turn and samples[name][0] > 2 and samples[name][0] > 3 * min(min(own) for own in samples.values()):
                continue
            samples[name].append(timed(work, repeats[name]))
            repeats[name] = max(int(0.01 / samples[name][-1]), 1)
    return {name: statistics.median(own) for name, own in samples.items()}


def timed(work, repeats=1):
    wait_until_idle()
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - start) / repeats


def wait_until_idle():
    """BLAS's threads spin for a while after a call, which would be charged to whoever runs next."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.005)
        if time.process_time() - before < 0.001:
            return


def duration(seconds):
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * scale:.{1 if seconds * scale < 10 else 0}f} {unit}"


def peak(work):
    """A process's peak memory, or what a call adds to this one's. Linux only."""
    if isinstance(work, Process):
        return work.megabytes
    if sys.platform != "linux" or getattr(work, "is_r", False):
        return "–"

    def high_water():
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])

    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    time.sleep(1.2)
    Path("/proc/self/clear_refs").write_text("5")
    before = high_water()
    work()
    return max(high_water() - before, 0) // 1024


# A small parent, since a child starts with its parent's peak as its own.
_LAUNCHER = """import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss // 1024, file=sys.stderr)
sys.exit(status != 0)"""


class Process:
    def __init__(self, *command, answer=json.loads):
        self.command, self.answer = list(map(str, command)), answer

    def __call__(self):
        return self.answer(subprocess.run(self.command, capture_output=True, text=True, check=True).stdout)

    @property
    def megabytes(self):
        launched = [sys.executable, "-S", "-c", _LAUNCHER, *self.command]
        return int(subprocess.run(launched, capture_output=True, text=True, check=True).stderr.split()[-1])


def command(*arguments, answer=lambda text: [json.loads(text)["coefficients"][1]["estimate"]]):
    return Process(sys.executable, "-m", "suora", *arguments, answer=answer)


def script(code):
    return Process(sys.executable, "-c", code)


@cache
def _r_session():
    loop = 'input <- file("stdin", "r"); while (length(line <- readLines(input, 1))) '
    loop += '{ cat(format(eval(parse(text = line)), digits = 17), "\\n"); flush(stdout()) }'
    return subprocess.Popen(["Rscript", "-e", loop], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def has_r():
    return shutil.which("Rscript") is not None


def in_r(code):
    """A contender that runs in one long-lived R, on the table last sent there as `d`."""

    def work():
        session = _r_session()
        print(code, file=session.stdin, flush=True)
        return [float(word) for word in session.stdout.readline().split()]

    work.is_r = True
    return work


def send_to_r(frame):
    frame.write_csv(FOLDER / "r.csv")
    in_r(f'd <- data.table::fread("{(FOLDER / "r.csv").as_posix()}", stringsAsFactors = TRUE); 0')()


def markdown(rows):
    header = list(dict.fromkeys(name for row in rows for name in row))
    lines = [header, ["---"] * len(header), *([str(row.get(name, "")) for name in header] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
