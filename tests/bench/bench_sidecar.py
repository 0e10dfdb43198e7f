"""Start-up with a side-car, beside crossgen2's output. Training and timing use different inputs."""

import statistics
import tempfile
from pathlib import Path

from bench import measure
from support.servers import first_response
from support import netpgo, peers, programs, workloads

ROUNDS = 15


def print_jit_counts(theirs: list[str], ours: list[str]) -> None:
    before, after = len(programs.first_compilations(theirs)), len(programs.first_compilations(ours))
    print(f"  JIT compilations: {after}, against {before} ({100 - 100 * after / before:.1f}% gone)")


def compiler(folder: Path) -> None:
    csc, output = programs.compiler(folder / "csc"), folder / "out.dll"
    training = workloads.SOURCES / "generics/Program.cs", workloads.SOURCES / "shapes/Shapes.cs"
    profile = programs.profile(
        folder / "csc.mibc", *programs.compiler_command(csc, output, *training)
    )
    netpgo.run("aot", csc.parent, "--profile", profile, "-o", folder / "fast")
    timed = workloads.SOURCES / "hello/Program.cs"
    ours, theirs = (
        programs.compiler_command(each, output, timed) for each in (folder / "fast/csc.dll", csc)
    )
    measure.compare("csc, hello world", {"with its side-car": ours, "as shipped": theirs}, ROUNDS)
    print_jit_counts(programs.run_listing_jit(*theirs)[1], programs.run_listing_jit(*ours)[1])


def jit_listing(app: Path, listing: Path) -> list[str]:
    first_response([peers.dotnet(), app], "/orders/3", programs.jit_listing_settings(listing))
    return programs.read_jit_listing(listing)


def server(folder: Path) -> None:
    app, trace = workloads.build("server", web=True), folder / "server.nettrace"
    first_response([peers.dotnet(), app], "/orders/1", workloads.recording_settings(trace))
    netpgo.run("create-mibc", "--trace", trace, "--output", folder / "server.mibc")
    netpgo.run("aot", app.parent, "--profile", folder / "server.mibc", "-o", folder / "ours")
    ours, theirs = folder / "ours" / app.name, programs.precompile(app, folder / "theirs", web=True)
    rounds = [
        [first_response([peers.dotnet(), each], "/orders/3") for each in (ours, theirs)]
        for _ in range(ROUNDS)
    ]
    fast, slow = (statistics.median(times) * 1000 for times in zip(*rounds))
    print(f"\nASP.NET Core, time to first response (medians of {ROUNDS})")
    print(f"  netpgo aot {fast:.1f} ms, crossgen2 {slow:.1f} ms ({slow / fast:.2f}x)")
    print_jit_counts(
        jit_listing(theirs, folder / "theirs.txt"), jit_listing(ours, folder / "ours.txt")
    )


def main() -> None:
    for benchmark in (compiler, server):
        with tempfile.TemporaryDirectory() as scratch:
            benchmark(Path(scratch))
