"""Loops trained short and run long: our code, which nothing replaces, beside the JIT's."""

import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from support import netpgo, peers, programs, workloads

TRAINING_SCALE, TIMED_SCALE, ROUNDS = 1, 5_000_000, 3


def compare(workload: str) -> None:
    app = workloads.build(workload)
    times: dict[str, dict[Path, list[float]]] = defaultdict(lambda: defaultdict(list))
    results: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as scratch:
        ours = Path(scratch, "out", app.name)
        netpgo.run("optimize", "-o", ours.parent, "--", peers.dotnet(), app, TRAINING_SCALE)
        _, jitted = programs.run_listing_jit(peers.dotnet(), ours, TRAINING_SCALE)
        for program in [ours, app] * ROUNDS:
            for line in workloads.run(peers.dotnet(), program, TIMED_SCALE).splitlines():
                name, result, milliseconds = line.split()
                assert results.setdefault(name, result) == result
                times[name][program].append(float(milliseconds))
    print(f"\n{workload} trained short and run long (medians of {ROUNDS})")
    print(f"  {'':14}{'netpgo':>12}{'the JIT':>12}")
    for name, each in times.items():
        compiled, jit = statistics.median(each[ours]), statistics.median(each[app])
        left = "  left to the JIT" * any(f"Program:{name}(" in method for method in jitted)
        print(f"  {name:14}{compiled:9.1f} ms{jit:9.1f} ms{compiled / jit:7.2f}x{left}")


def main() -> None:
    for workload in "Loops", "MoreLoops", "VectorLoops":
        compare(workload)
