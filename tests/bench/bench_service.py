"""A service with MVC and EF Core, beside each stock way to start it faster."""

import statistics
import tempfile
from pathlib import Path

from support import publishing
from support.servers import first_response
from support.service import TIMED_PATH, TRAINING_PATH, optimize, publish

ROUNDS = 11

Start = tuple[Path, dict[str, str]]  # a launcher, and its settings


def with_multicore_jit(launcher: Path, record: Path) -> Start:
    """The runtime records one start, and from then on replays it on a thread of its own."""
    settings = {"DOTNET_MultiCoreJitProfile": str(record)}
    first_response([launcher], TRAINING_PATH, settings)
    return launcher, {**settings, "DOTNET_MultiCoreJitNoProfileGather": "1"}


def starts(scratch: Path) -> dict[str, Start]:
    plain = publish("--no-self-contained")
    launchers = {
        "netpgo optimize": optimize(plain, scratch / "fast"),
        "PublishReadyToRun": publish("--no-self-contained", "-p:PublishReadyToRun=true"),
        "composite": publish("--self-contained", *publishing.COMPOSITE),
    }
    alone: dict[str, Start] = {name: (launcher, {}) for name, launcher in launchers.items()}
    replayed = {
        f"{name}, multicore JIT": with_multicore_jit(launcher, scratch / f"record{index}")
        for index, (name, launcher) in enumerate(launchers.items())
    }
    return {**alone, **replayed, "IL": (plain, {})}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ways = starts(Path(scratch))
        rounds = [
            [first_response([launcher], TIMED_PATH, env) for launcher, env in ways.values()]
            for _ in range(ROUNDS)
        ]
    medians = [statistics.median(times) * 1000 for times in zip(*rounds)]
    print(f"\nTime to first response (medians of {ROUNDS})")
    for name, median in zip(ways, medians):
        print(f"  {name:36}{median:8.0f} ms {median / medians[0]:6.2f}x")
