"""The kernel's samples beside perf's, and what taking them costs the app."""

import re
import statistics
import tempfile
from pathlib import Path

from support import sampling, workloads
from support.netpgo import PROGRAM, Word

ROUNDS = 7


def processor_seconds(*prefix: Word, command: list[Word]) -> float:
    """Of the work itself, as the app measures it."""
    return float(re.findall(r"seconds (\S+)", workloads.run(*prefix, *command))[0])


def main() -> None:
    print("\nThe most that a top-five share differs from perf's; the most that any is above it")
    print("with the kernel refused; and the app's processor time when recorded (medians)")
    with tempfile.TemporaryDirectory() as scratch:
        for kind in sampling.ROUNDS:
            trace, theirs = sampling.beside_perf(Path(scratch), kind)
            five = list(sampling.shares(trace).items())[:5]
            error = max(abs(share - theirs.get(name, 0)) for name, share in five)
            trace, theirs = sampling.beside_perf(Path(scratch), kind, refused=True)
            ours = sampling.shares(trace).items()
            excess = max(
                s - theirs.get(name, 0) for name, s in ours if not name.startswith("[under ")
            )
            collect: list[Word] = [PROGRAM, "collect", "--show-child-io", "-o", trace]
            ways: list[list[Word]] = [[], [*collect, "--profile", "cpu", "--"], [*collect, "--"]]
            command = sampling.command(kind)
            times = [
                [processor_seconds(*way, command=command) for way in ways] for _ in range(ROUNDS)
            ]
            alone, cpu, default = (statistics.median(row[i] for row in times) for i in range(3))
            costs = f"cpu {cpu / alone - 1:+6.1%}, default {default / alone - 1:+6.1%}"
            print(f"  {kind:10}{error:5.1f} points{excess:6.1f} points   {costs}", flush=True)
