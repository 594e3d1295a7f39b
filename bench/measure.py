"""Runs whole processes, and prints tables of what they took."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
MUSTER = PROJECT / "build/bin/muster"
WORK = PROJECT / "build/bench"

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: int

    def cells(self) -> list[str]:
        return [f"{1000 * self.seconds:,.0f}", f"{self.peak_bytes / 1e6:,.0f}"]


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def run_once(command: Command) -> Timing:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=PROJECT)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, [str(word) for word in command])
    return Timing(seconds, 1024 * usage.ru_maxrss)


def measure(command: Command, output: Path | None = None, runs: int = 9, budget_seconds: float = 6) -> Timing:
    """The median of up to `runs`, after one that warms the cache. A run longer than the budget stands alone."""
    timings: list[Timing] = []
    while len(timings) <= runs and sum(timing.seconds for timing in timings) < budget_seconds:
        if output is not None:
            remove(output)
            os.sync()  # or the run pays for the last one's writing
        timings.append(run_once(command))
    counted = timings[1:] or timings
    return Timing(statistics.median(t.seconds for t in counted), max(t.peak_bytes for t in counted))


def sample(kind: str, name: str, count: int) -> Path:
    path = WORK / name
    if not path.exists():
        subprocess.run([PROJECT / "build/bin/muster-samples", kind, path, str(count)], check=True)
    return path


def print_row(cells: Sequence[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(cells: Sequence[str], text_columns: int) -> None:
    print()
    print_row(cells)
    print_row(["---" if i < text_columns else "--:" for i in range(len(cells))])
