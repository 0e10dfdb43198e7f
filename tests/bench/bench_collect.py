"""Opening a session, beside dotnet-trace; and the router's throughput, beside socat."""

import os
import select
import signal
import socket
import statistics
import subprocess
import time
from collections.abc import Callable

from bench import measure
from support import netpgo, peers, stand_ins, tracee, workloads
from support.netpgo import Word
from support.sandbox import Sandbox, wait_until

ROUNDS = 9
MEBIBYTE = 1 << 20
STREAM_MEBIBYTES = 2048


def open_session(sandbox: Sandbox, tool: list[Word], app: subprocess.Popen[bytes]) -> measure.Cost:
    """From starting the tool until the app's own EventSource is told of the session."""
    assert app.stdout
    flags: list[Word] = ["collect", "-p", app.pid, "--providers", "Tracee", "-o", "t.nettrace"]
    (sandbox / "t.nettrace").unlink(missing_ok=True)
    start = time.perf_counter()
    collector = sandbox.start(*tool, *flags, stdin=subprocess.DEVNULL)
    assert select.select([app.stdout], [], [], 60)[0] and app.stdout.readline() == b"traced\n"
    seconds = time.perf_counter() - start
    wait_until((sandbox / "t.nettrace").exists)
    peak = collector.resident_kib("VmHWM")
    collector.process.send_signal(signal.SIGINT)
    collector.finish()
    return measure.Cost(seconds, peak / 1024)


def compare_opening(sandbox: Sandbox, tools: dict[str, list[Word]]) -> None:
    app = subprocess.Popen(
        [str(word) for word in tracee.command()],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, **sandbox.env},
    )
    with app:
        assert app.stdout and app.stdout.readline().startswith(b"ready")
        rounds = [
            [open_session(sandbox, each, app) for each in tools.values()] for _ in range(ROUNDS)
        ]
    costs = {
        name: measure.Cost(
            statistics.median(cost.seconds for cost in runs), max(cost.mebibytes for cost in runs)
        )
        for name, runs in zip(tools, zip(*rounds))
    }
    measure.show(f"Opening a session on a running app (medians of {ROUNDS})", costs)


def compare_sizes(sandbox: Sandbox) -> None:
    print("\nThe trace of that app, and the profile made of it")
    for flags in ["--profile", "pgo"], ["--providers", workloads.PGO_PROVIDER]:
        sandbox.run("collect", *flags, "-o", "t.nettrace", "--", *tracee.command("exit 0"))
        size = (sandbox / "t.nettrace").stat().st_size
        made = netpgo.run_json(
            "create-mibc", "-t", sandbox / "t.nettrace", "-o", sandbox / "t.mibc"
        )
        print(f"  {' '.join(flags):62}{size / 1000:6.0f} KB {made['methods']:6} methods")


def throughput(forwarder: Callable[[Sandbox, int], object]) -> float:
    """MiB/s from a TCP peer, as a device's runtime is, to a tool on a Unix socket."""

    def send(link: socket.socket) -> None:
        block = bytes(MEBIBYTE)
        with link:
            for _ in range(STREAM_MEBIBYTES):
                link.sendall(block)

    with Sandbox() as sandbox:
        sandbox.callback(stand_ins.hang_up, server := stand_ins.listen(0))
        forwarder(sandbox, stand_ins.serve(server, send))
        with stand_ins.connect(sandbox / "tools") as tool:
            tool.settimeout(None)
            room, start = bytearray(MEBIBYTE), time.perf_counter()
            assert sum(iter(lambda: tool.recv_into(room), 0)) == STREAM_MEBIBYTES * MEBIBYTE
            seconds = time.perf_counter() - start
    return STREAM_MEBIBYTES / seconds


def start_router(sandbox: Sandbox, port: int) -> None:
    sandbox.router("server-client", "-ipcs", "tools", "-tcpc", f"127.0.0.1:{port}")


def start_socat(sandbox: Sandbox, port: int) -> None:
    ends = ["UNIX-LISTEN:tools", f"TCP:127.0.0.1:{port}"]
    sandbox.start("socat", "-d", "-d", "-b", 65536, *ends).wait_for("listening on")


def main() -> None:
    peers.debian("socat")
    tools: dict[str, list[Word]] = {
        "netpgo": [netpgo.PROGRAM],
        "dotnet-trace": [*peers.dotnet_trace()],
    }
    with Sandbox() as sandbox:
        compare_opening(sandbox, tools)
        app = tracee.command("exit 0")
        flags: list[Word] = ["collect", "-o", sandbox / "t.nettrace", "--profile", "dotnet-common"]
        launches = {name: [*tool, *flags, "--", *app] for name, tool in tools.items()}
        measure.compare("Launching and recording a short app", {**launches, "the app alone": app})
        compare_sizes(sandbox)

    forwarders = {"netpgo route": start_router, "socat -b 65536": start_socat}
    rounds = [[throughput(each) for each in forwarders.values()] for _ in range(5)]
    print(f"\nForwarding {STREAM_MEBIBYTES} MiB from TCP to a Unix socket (medians of 5)")
    for name, rates in zip(forwarders, zip(*rounds)):
        print(f"  {name:34}{statistics.median(rates):10.0f} MiB/s")
