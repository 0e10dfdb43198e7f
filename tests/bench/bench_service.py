"""A service with MVC and EF Core, beside each stock way to start it faster."""

import statistics
import tempfile
from pathlib import Path

from bench import measure
from support import netpgo, peers, programs, publishing, workloads
from support.netpgo import Word
from support.sandbox import free_port
from support.servers import first_response
from support.service import TIMED_PATH, TRAINING_PATH, optimize, publish

ROUNDS = 21

Start = tuple[list[Word], dict[str, str]]  # a command, and its settings


def with_multicore_jit(launcher: Path, record: Path) -> Start:
    """The runtime records one start, and from then on replays it on a thread of its own."""
    settings = {"DOTNET_MultiCoreJitProfile": str(record)}
    first_response([launcher], TRAINING_PATH, settings)
    return [launcher], {**settings, "DOTNET_MultiCoreJitNoProfileGather": "1"}


def service_starts(scratch: Path) -> dict[str, Start]:
    plain = publish("--no-self-contained")
    ours = {
        "optimize": optimize(plain, scratch / "fast"),
        "optimize --no-run-ahead": optimize(plain, scratch / "without", "--no-run-ahead"),
    }
    stock = {
        "PublishReadyToRun": publish("--no-self-contained", "-p:PublishReadyToRun=true"),
        "composite": publish("--self-contained", *publishing.COMPOSITE),
    }
    starts: dict[str, Start] = {name: ([each], {}) for name, each in {**ours, **stock}.items()}
    for name, launcher in stock.items():
        starts[f"{name}, multicore JIT"] = with_multicore_jit(launcher, scratch / name)
    for name, launcher in ours.items():
        starts[f"{name}, one core"] = [*measure.ON_ONE_CORE, launcher], {}
    return {**starts, "IL": ([plain], {})}


def small_starts(scratch: Path) -> dict[str, Start]:
    app = workloads.build("server", web=True)
    address = f"http://127.0.0.1:{free_port()}"
    training = "--url", address + TRAINING_PATH, "--", peers.dotnet(), app, "--urls", address
    netpgo.run("optimize", "-o", scratch / "small", *training)
    theirs = programs.precompile(app, scratch / "theirs", web=True)
    copies = {"optimize": scratch / "small" / app.name, "crossgen2": theirs}
    return {name: ([peers.dotnet(), copy], {}) for name, copy in copies.items()}


def run(start: Start) -> tuple[float, float]:
    """The seconds to the first response, and those of the processor until the exit."""
    before = measure.processor_seconds()
    elapsed = first_response(start[0], TIMED_PATH, start[1])
    return elapsed, measure.processor_seconds() - before


def compare(title: str, starts: dict[str, Start]) -> None:
    rounds = [[run(start) for start in starts.values()] for _ in range(ROUNDS)]
    medians = [[statistics.median(each) * 1000 for each in zip(*runs)] for runs in zip(*rounds)]
    print(f"\n{title}: time to first response (medians of {ROUNDS})")
    for name, (wall, processor) in zip(starts, medians):
        print(f"  {name:36}{wall:8.0f} ms {wall / medians[0][0]:6.2f}x{processor:8.0f} ms of CPU")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        compare("MVC and EF Core", service_starts(Path(scratch)))
        compare("ASP.NET Core alone", small_starts(Path(scratch)))
