"""Times whole commands in turn, so that a busy spell of the machine slows them all alike."""

import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from support import peers
from support.netpgo import Word

ON_ONE_CORE = "taskset", "-c", str(min(os.sched_getaffinity(0)))


@dataclass
class Cost:
    seconds: float
    mebibytes: float
    processor_seconds: float = 0


def peak_mebibytes(command: Sequence[str]) -> float:
    """Through GNU time, since a direct child's peak starts at this interpreter's own size."""
    peers.debian("time")
    with tempfile.NamedTemporaryFile("r") as report:
        seconds(["/usr/bin/time", "-f", "%M", "-o", report.name, *command])
        return int(report.read()) / 1024


def seconds(command: Sequence[str]) -> float:
    with tempfile.TemporaryFile("w+") as errors, open(os.devnull, "r+") as nothing:
        start = time.perf_counter()
        status = subprocess.call(command, stdin=nothing, stdout=nothing, stderr=errors)
        elapsed = time.perf_counter() - start
        errors.seek(0)
        assert status == 0, f"{command} exited with {status}: {errors.read()}"
    return elapsed


def processor_seconds() -> float:
    """Of all children so far."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare(
    title: str,
    commands: Mapping[str, Sequence[Word]],
    rounds: int = 5,
    prepare: Callable[[], object] = lambda: None,
) -> dict[str, Cost]:
    """Prints each command's median time and peak memory, and their ratios to the first one's."""
    spelled = {name: [str(word) for word in command] for name, command in commands.items()}
    memory: dict[str, float] = {}
    times: dict[str, list[float]] = {name: [] for name in commands}
    work: dict[str, list[float]] = {name: [] for name in commands}
    for name, command in spelled.items():  # this round also warms the caches
        prepare()
        memory[name] = peak_mebibytes(command)
    for _ in range(rounds):
        for name, command in spelled.items():
            prepare()
            before = processor_seconds()
            times[name].append(seconds(command))
            work[name].append(processor_seconds() - before)
    costs = {
        name: Cost(statistics.median(times[name]), memory[name], statistics.median(work[name]))
        for name in commands
    }
    show(f"{title} (medians of {rounds})", costs)
    return costs


def show(title: str, costs: Mapping[str, Cost]) -> None:
    ours = next(iter(costs.values()))
    print(f"\n{title}")
    for name, cost in costs.items():
        print(
            f"  {name:34}{cost.seconds * 1000:10.1f} ms {cost.seconds / ours.seconds:7.2f}x"
            f"{cost.mebibytes:10.1f} MiB {cost.mebibytes / ours.mebibytes:7.2f}x"
            + (
                f"{cost.processor_seconds * 1000:10.1f} ms of CPU" if cost.processor_seconds else ""
            ),
            flush=True,
        )
