"""Start-up with a side-car, beside crossgen2's output. Training and timing use different inputs."""

import http.client
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from bench import measure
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


def first_response(app: Path, path: str, env: Mapping[str, str] = {}) -> float:
    """The seconds from starting the server to the end of its first answer."""
    start = time.perf_counter()
    command = [peers.dotnet(), app]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env={**os.environ, **env}
    ) as server:
        assert server.stdout
        client = http.client.HTTPConnection(urlsplit(server.stdout.readline().strip()).netloc)
        client.request("GET", path)
        answer = client.getresponse().read()
        elapsed = time.perf_counter() - start
        client.request("GET", "/stop")
        client.getresponse().read()
        client.close()
    assert b"tea" in answer
    return elapsed


def jit_listing(app: Path, listing: Path) -> list[str]:
    first_response(app, "/orders/3", programs.jit_listing_settings(listing))
    return programs.read_jit_listing(listing)


def server(folder: Path) -> None:
    app, trace = workloads.build("server", web=True), folder / "server.nettrace"
    first_response(app, "/orders/1", workloads.recording_settings(trace))
    netpgo.run("create-mibc", "--trace", trace, "--output", folder / "server.mibc")
    netpgo.run("aot", app.parent, "--profile", folder / "server.mibc", "-o", folder / "ours")
    ours, theirs = folder / "ours" / app.name, programs.precompile(app, folder / "theirs", web=True)
    rounds = [[first_response(each, "/orders/3") for each in (ours, theirs)] for _ in range(ROUNDS)]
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
