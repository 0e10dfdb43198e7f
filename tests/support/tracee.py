"""The workload that collect is tested and timed on: see tests/workloads/tracee."""

from pathlib import Path

from support import netpgo, peers, reference, workloads
from support.netpgo import Word
from support.sandbox import Running, Sandbox, wait_until


def command(*orders: str, runtime: str = "10") -> list[Word]:
    built_for = "10" if runtime == "10" else "3.1"  # which then runs on 8 and 9 too
    return [peers.host(runtime), workloads.build("tracee", runtime=built_for), *orders]


def start(sandbox: Sandbox, *orders: str, runtime: str = "10", **settings: str) -> Running:
    """`settings` are variables, without their DOTNET_."""
    env = {f"DOTNET_{name}": value for name, value in settings.items()}
    return sandbox.start(*command(*orders, runtime=runtime), env=env)


def running(sandbox: Sandbox, runtime: str = "10") -> Running:
    app = start(sandbox, runtime=runtime)
    app.wait_for("ready")
    return app


def bridge(sandbox: Sandbox, port: int, websocket: bool = False) -> str:
    """Desktop runtimes have only Unix sockets, so a bridge makes one look like a phone's."""
    path = sandbox / f"bridge{sandbox.started}"
    if websocket:
        url = f"ws://127.0.0.1:{port}/diagnostics"
        sandbox.start(peers.dotnet(), workloads.build("WebSocketBridge"), path, url)
    else:
        peers.debian("socat")
        sandbox.start("socat", f"UNIX-LISTEN:{path},fork", f"TCP:127.0.0.1:{port}")
    wait_until(path.exists)
    return str(path)


def connecting(sandbox: Sandbox, port: int, websocket: bool = False) -> Running:
    return start(sandbox, "mark a 1", DiagnosticPorts=bridge(sandbox, port, websocket))


def listening(sandbox: Sandbox, port: int) -> Running:
    peers.debian("socat")
    app = start(sandbox, "mark a 1", DefaultDiagnosticPortSuspend="1")
    listen = f"TCP-LISTEN:{port},bind=127.0.0.1,fork,reuseaddr"
    sandbox.start("socat", listen, f"UNIX-CONNECT:{sandbox.socket_of(app.pid)},retry=100")
    return app


def read_whole(trace: Path) -> dict[str, int]:
    """How many there are of each event, once TraceEvent has agreed on their total."""
    info = netpgo.run_json("info", "--strict", trace)
    assert reference.trace_event_counts(trace) == {"events": info["events"], "lost_events": 0}
    providers = info["traces"][0]["providers"]
    return {event["name"]: event["count"] for each in providers for event in each["events"]}


def assert_saw_start_up(trace: Path) -> None:
    """TraceEvent reads it to its end, and finds the first method that Main called."""
    assert any("AtStart" in method for method in reference.trace_event_methods(trace))
