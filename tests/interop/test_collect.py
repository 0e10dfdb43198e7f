"""collect and route against real runtimes, with TraceEvent and dotnet-trace as the judges."""

import json
import os
import shutil
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import netpgo, peers, reference, stand_ins, tracee, workloads
from support.netpgo import Word
from support.nettrace import RUNTIME
from support.sandbox import Running, Sandbox, free_port, is_running, wait_until
from support.stand_ins import Usbmuxd
from support.tracee import assert_saw_start_up, read_whole

RUNTIMES = [pytest.param("10"), *(pytest.param(each, marks=pytest.mark.full) for each in "89")]
ACCEPTED = {"3.1": 2, "8": 2, "9": 4, "10": 5}
OUTPUT = ["-o", "t.nettrace"]
AT_MARK = ["--stopping-event-provider-name", "Tracee", "--stopping-event-event-name", "Mark"]
UNTIL_MARK = [*OUTPUT, *AT_MARK, "--providers", "Tracee", "--profile", "pgo"]
THEIR_FLAGS = [*OUTPUT, *AT_MARK, "--providers", f"Tracee,{workloads.PGO_PROVIDER}"]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_launch(sandbox: Sandbox, runtime: str) -> None:
    command = tracee.command("exit 7", runtime=runtime)
    result = sandbox.run("collect", *OUTPUT, "-v", "--json", "--", *command, status=7)
    assert f"accepted CollectTracing{ACCEPTED[runtime]}" in result.stderr
    counts, summary = read_whole(sandbox / "t.nettrace"), json.loads(result.stdout)
    assert (
        counts["MethodDetails"] and counts["MethodDCEndVerbose"] and "TypeLoadStart" not in counts
    )
    assert (summary["events"], summary["app_status"]) == (sum(counts.values()), 7)
    assert_saw_start_up(sandbox / "t.nettrace")


@pytest.mark.parametrize("runtime", [*RUNTIMES, pytest.param("3.1", marks=pytest.mark.full)])
def test_attach_by_pid_and_by_name(sandbox: Sandbox, runtime: str) -> None:
    app = tracee.running(sandbox, runtime)
    listed = json.loads(sandbox.run("ps", "--json").stdout)
    assert [(each["pid"], each["app"]) for each in listed] == [(app.pid, "tracee")]
    assert sandbox.run("ps").stdout.split()[:2] == [str(app.pid), "dotnet"]
    for way in ["-p", str(app.pid)], ["-n", "tracee"]:
        said = sandbox.run("collect", *way, *OUTPUT, "-v", "--duration", "50ms").stderr
        assert f"accepted CollectTracing{ACCEPTED[runtime]}" in said
        assert read_whole(sandbox / "t.nettrace")["MethodDCEndVerbose"] > 50
    app.tell("exit 0")
    app.finish()


def test_attach_finds_another_tmpdir_and_refuses_an_ambiguous_name(sandbox: Sandbox) -> None:
    first, second = tracee.running(sandbox), tracee.running(sandbox)
    said = sandbox.run("collect", "-n", "dotnet", status=1).stderr
    assert str(first.pid) in said and str(second.pid) in said
    with Sandbox() as elsewhere:
        elsewhere.run("collect", "-p", second.pid, "--duration", "1ms")


CONTAINER = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]


def in_container(sandbox: Sandbox, *words: Word) -> Running:
    """In a PID namespace of its own, as process 1, with the sandbox's TMPDIR."""
    if subprocess.run([*CONTAINER, "true"], capture_output=True).returncode:
        pytest.skip("PID namespaces cannot be made here")
    return sandbox.start(*CONTAINER, *words)


def test_a_sidecar_container_lists_and_attaches(sandbox: Sandbox) -> None:
    def sidecar(*words: Word, status: int = 0) -> str:
        return in_container(sandbox, netpgo.PROGRAM, *words).finish(status)

    stand_ins.listen(sandbox / "dotnet-diagnostic-1-5-socket").close()  # of an earlier container
    in_container(sandbox, *tracee.command()).wait_for("ready 1")
    assert sidecar("ps").split() == ["1", "container"]
    attach = ["collect", "-p", "1", *OUTPUT, "--duration", "50ms"]
    sidecar(*attach)
    assert read_whole(sandbox / "t.nettrace")["MethodDCEndVerbose"] > 50

    (seen_from_outside,) = json.loads(sandbox.run("ps", "--json").stdout)
    assert seen_from_outside["app"] == "tracee" and seen_from_outside["pid"] != 1
    sandbox.run("collect", "-p", seen_from_outside["pid"], *OUTPUT, "--duration", "1ms")

    in_container(sandbox, *tracee.command()).wait_for("ready 1")
    assert len(sidecar("ps").splitlines()) == 2
    choice = re.search(r"several containers.*? --diagnostic-port (\S+)", sidecar(*attach, status=1))
    assert choice
    sidecar("collect", "--diagnostic-port", choice[1], *OUTPUT, "--duration", "1ms")


def lengthen_tmpdir(sandbox: Sandbox, size: int) -> None:
    folder = sandbox / ("x" * (size - len(str(sandbox.folder)) - 1))
    folder.mkdir()
    sandbox.env["TMPDIR"] = str(folder)


@pytest.mark.parametrize("size", [72, 80, 86, 91], ids="suffix key id prefix".split())
def test_a_socket_whose_name_a_long_tmpdir_cut(sandbox: Sandbox, size: int) -> None:
    lengthen_tmpdir(sandbox, size)
    app = tracee.running(sandbox)
    assert not list(sandbox.folder.glob("*/dotnet-diagnostic-*-socket"))
    assert [each["pid"] for each in json.loads(sandbox.run("ps", "--json").stdout)] == [app.pid]
    sandbox.run("collect", "-n", "tracee", *OUTPUT, "--duration", "1ms")
    with Sandbox() as elsewhere:
        elsewhere.run("collect", "-p", app.pid, "--duration", "1ms")
    app.kill()
    assert sandbox.run("ps", "--json").stdout.strip() == "[]"


def test_a_long_tmpdir_that_only_its_container_has(sandbox: Sandbox) -> None:
    lengthen_tmpdir(sandbox, 72)
    private = ["sh", "-c", 'mount -t tmpfs none "$TMPDIR" && exec "$@"', "sh"]
    container = in_container(sandbox, *private, *tracee.command())
    container.wait_for("ready 1")
    pid = Path(f"/proc/{container.pid}/task/{container.pid}/children").read_text().strip()
    sandbox.run("collect", "-p", pid, *OUTPUT, "--duration", "1ms")


def test_a_tmpdir_too_long_for_any_socket(sandbox: Sandbox) -> None:
    lengthen_tmpdir(sandbox, 120)
    app = tracee.running(sandbox)
    assert "TMPDIR is too long" in sandbox.run("collect", "-p", app.pid, status=1).stderr
    sandbox.run("collect", *OUTPUT, "--", *tracee.command("exit 0"))


def test_an_oversize_event_is_not_blamed_on_the_buffer(sandbox: Sandbox) -> None:
    command = tracee.command(f"mark {'x' * 40000} 1", "mark small 2", "exit 0")
    said = sandbox.run("collect", *OUTPUT, "--providers", "Tracee", "--", *command, status=3).stderr
    # The other is ProcessInfo, which holds this command line.
    assert "lost 2 events." in said and "64 KB" in said and "--buffersize" not in said
    assert "64 KB" in sandbox.run("import", "t.nettrace", "-o", "t.db").stderr


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_start_up_on_a_port(sandbox: Sandbox, runtime: str) -> None:
    app = tracee.start(sandbox, "mark a 1", runtime=runtime, DiagnosticPorts=f"{sandbox / 'port'}")
    sandbox.run("collect", "--diagnostic-port", "port", *UNTIL_MARK)
    assert_saw_start_up(sandbox / "t.nettrace")
    app.tell("exit 0")
    app.finish()


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_after_a_late_attach_pgo_describes_earlier_methods(sandbox: Sandbox, runtime: str) -> None:
    app = tracee.running(sandbox, runtime)
    collector = sandbox.netpgo("collect", "-p", app.pid, *OUTPUT, "--profile", "pgo")
    collector.wait_for("Recording")
    app.tell("exit 0")
    collector.finish()
    counts = read_whole(sandbox / "t.nettrace")
    assert counts["MethodDetails"] >= counts["MethodUnloadVerbose"] > 0
    assert counts["MethodUnloadVerbose"] >= 0.9 * counts["MethodDCEndVerbose"]


def test_provider_arguments_and_a_stopping_payload(sandbox: Sandbox) -> None:
    flags = ["--providers", r"Tracee:0:5:plain=1;spec=\"a=b;c,d\né\"", "--show-child-io"]
    flags += [*AT_MARK, "--stopping-event-payload-filter", "Label:stop,Number:2"]
    collector = sandbox.netpgo("collect", *OUTPUT, *flags, "--", *tracee.command())
    pid = int(collector.wait_for(r"ready (\d+)\n")[1])
    assert os.getpgid(pid) == pid
    for order in "mark stop 1", "mark go 2", "mark stop 2":
        collector.tell(order)
    said = collector.finish()
    assert "argument plain=1\n" in said and "argument spec=a=b;c,d|é\n" in said
    assert read_whole(sandbox / "t.nettrace")["Mark"] == 3
    assert not is_running(pid)


def test_an_event_source_needs_only_its_name(sandbox: Sandbox) -> None:
    command = tracee.command("flood 100", "exit 0")
    sandbox.run("collect", *OUTPUT, "--providers", "Tracee", "--", *command)
    assert re.search(r" 100 +Mark", sandbox.run("info", "t.nettrace").stdout)


def test_a_runtime_event_stops_under_traceevents_name(sandbox: Sandbox) -> None:
    flags = ["--stopping-event-provider-name", RUNTIME]
    flags += ["--stopping-event-event-name", "Method/JittingStarted"]
    flags += ["--stopping-event-payload-filter", "MethodNamespace:Program,MethodName:Main"]
    assert "stopping event" in sandbox.run("collect", *flags, "--", *tracee.command()).stderr


@pytest.mark.parametrize(
    "number, to_group", [(signal.SIGINT, True), (signal.SIGTERM, False), (signal.SIGHUP, True)]
)
def test_a_signal_leaves_a_whole_trace_and_no_app(
    sandbox: Sandbox, number: int, to_group: bool
) -> None:
    # Through a shell that closes our standard input, and one that stays as the app's parent.
    closing: list[Word] = ["sh", "-c", 'exec "$@" <&-', "sh", netpgo.PROGRAM]
    app: list[Word] = ["sh", "-c", '"$@"; true', "sh", *tracee.command("stay")]
    collector = sandbox.start(*closing, "collect", *OUTPUT, "--show-child-io", "--", *app)
    pid = int(collector.wait_for(r"ready (\d+)\n")[1])
    (os.killpg if to_group else os.kill)(collector.pid, number)
    collector.finish()
    assert read_whole(sandbox / "t.nettrace")["DCEndComplete"] == 1
    assert not is_running(pid)


def test_under_nohup_a_hangup_stops_nothing(sandbox: Sandbox) -> None:
    flags = [*OUTPUT, "--show-child-io"]
    collector = sandbox.start("nohup", netpgo.PROGRAM, "collect", *flags, "--", *tracee.command())
    collector.wait_for("ready")
    status = Path(f"/proc/{collector.pid}/status").read_text()
    assert int(status.split("SigIgn:")[1].split()[0], 16) >> (signal.SIGHUP - 1) & 1
    os.killpg(collector.pid, signal.SIGHUP)
    collector.tell("mark a 1")
    collector.wait_for("did mark")
    collector.interrupt()
    assert read_whole(sandbox / "t.nettrace")["DCEndComplete"] == 1


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_dotnet_children_are_not_left_suspended(sandbox: Sandbox, runtime: str) -> None:
    app = tracee.command("child", "exit 0", runtime=runtime)
    twice: list[Word] = ["sh", "-c", '"$@" && "$@"', "sh", *app]
    result = sandbox.run("collect", *OUTPUT, "--show-child-io", "--", *twice)
    assert result.stdout.count("ready") == 4
    # The traced app's own child never sees the port, so it would start even after we had gone.
    assert result.stderr.count("run untraced") == 2


def test_a_killed_app(sandbox: Sandbox) -> None:
    collector = sandbox.netpgo("collect", *OUTPUT, "--show-child-io", "--", *tracee.command())
    pid = int(collector.wait_for(r"ready (\d+)\n")[1])
    collector.wait_for("Recording")
    os.kill(pid, signal.SIGKILL)
    assert "is cut short: the app was killed" in collector.finish(3)
    assert (sandbox / "t.nettrace").read_bytes().startswith(b"Nettrace")


def test_lost_events_are_counted_as_traceevent_counts_them(sandbox: Sandbox) -> None:
    flags = [*OUTPUT, "--providers", "Tracee", "--buffersize", "1", "--json", "--show-child-io"]
    collector = sandbox.netpgo("collect", *flags, "--", *tracee.command())
    collector.wait_for("ready")
    collector.process.send_signal(signal.SIGSTOP)
    collector.tell("flood 50000")
    collector.wait_for("did flood")
    collector.process.send_signal(signal.SIGCONT)
    lost = json.loads("{" + collector.interrupt(3).partition("{")[2])["lost_events"]
    # TraceEvent passes over a thread that lost every event, as the one that ends a session may.
    assert 0 <= lost - reference.trace_event_counts(sandbox / "t.nettrace")["lost_events"] < 5
    assert lost > 10_000


def test_pgo_counts(sandbox: Sandbox) -> None:
    flags = ["collect", *OUTPUT, "--profile", "pgo-counts"]
    assert "no counts" not in sandbox.run(*flags, "--", *tracee.command("exit 0")).stderr
    counts = read_whole(sandbox / "t.nettrace")
    assert counts["JitInstrumentationDataVerbose"] > 200 and "R2RGetEntryPoint" not in counts
    said = sandbox.run(*flags, "--duration", "300ms", "--", *tracee.command()).stderr
    assert "no counts: a runtime writes them only as it shuts down" in said
    assert "JitInstrumentationDataVerbose" not in read_whole(sandbox / "t.nettrace")


def test_an_app_left_suspended_survives_the_stop(sandbox: Sandbox) -> None:
    app = tracee.start(sandbox, "exit 0", DiagnosticPorts=f"{sandbox / 'port'}")
    flags = ["collect", "--dport", "port", *OUTPUT]
    result = sandbox.run(*flags, "--resume-runtime", "false", "--duration", "100ms", status=1)
    assert "still suspended" in result.stderr and "ready" not in app.said()
    sandbox.run(*flags)
    app.finish()


def route_to_app(sandbox: Sandbox, mode: str) -> list[str]:
    """Starts a router and a suspended app behind it. Returns the flags that lead a tool there."""
    tools, far = mode.split("-")
    flags = ["-ipcc", "tool"] if tools == "client" else []
    flags += {
        "server": ["-tcps", "127.0.0.1:0"],
        "client": ["-tcpc", f"127.0.0.1:{free_port()}"],
        "websocket": ["-ws", "ws://127.0.0.1:0/diagnostics"],
    }[far]
    router, port = sandbox.router(mode, *flags)
    if far == "client":
        tracee.listening(sandbox, port)
    else:
        tracee.connecting(sandbox, port, websocket=far == "websocket")
    return ["--diagnostic-port", "tool"] if tools == "client" else ["-p", str(router.pid)]


MODES = [f"{a}-{b}" for a in ("server", "client") for b in ("server", "client", "websocket")]


@pytest.mark.parametrize("mode", MODES)
def test_our_collector_through_the_router(sandbox: Sandbox, mode: str) -> None:
    sandbox.run("collect", *route_to_app(sandbox, mode), *UNTIL_MARK)
    assert_saw_start_up(sandbox / "t.nettrace")


@pytest.mark.parametrize("mode", MODES)
def test_dotnet_trace_through_the_router(sandbox: Sandbox, mode: str) -> None:
    command = [*peers.dotnet_trace(), "collect", *route_to_app(sandbox, mode), *THEIR_FLAGS]
    sandbox.start(*command, stdin=subprocess.DEVNULL).finish()
    assert_saw_start_up(sandbox / "t.nettrace")


def test_dotnet_trace_starts_us_as_its_dsrouter(sandbox: Sandbox) -> None:
    installed = next(
        each for each in Path(peers.dotnet_trace()[1]).parents if each.name == ".store"
    )
    shutil.copy(installed.parent / "dotnet-trace", sandbox.folder)
    os.symlink(installed, sandbox / ".store")
    os.symlink(netpgo.PROGRAM, sandbox / "dotnet-dsrouter")
    app = tracee.start(sandbox, "mark a 1", DefaultDiagnosticPortSuspend="1")
    Usbmuxd(sandbox, "a" * 40).ports["a" * 40, 9000] = sandbox.socket_of(app.pid)
    command: list[Word] = [sandbox / "dotnet-trace", "collect", "--dsrouter", "ios", *THEIR_FLAGS]
    sandbox.start(*command, env={"DOTNET_ROOT": str(peers.dotnet().parent)}).finish()
    assert_saw_start_up(sandbox / "t.nettrace")
    assert not list(sandbox.folder.glob("*dsrouter*-socket"))


def test_tcp_with_no_router(sandbox: Sandbox) -> None:
    collector = sandbox.netpgo("collect", "--tcp-listen", "127.0.0.1:0", *UNTIL_MARK)
    tracee.connecting(sandbox, int(collector.wait_for(r"an app on 127.0.0.1:(\d+)\n")[1]))
    collector.finish()
    assert_saw_start_up((sandbox / "t.nettrace").rename(sandbox / "listened.nettrace"))
    tracee.listening(sandbox, port := free_port())
    sandbox.run("collect", "--tcp-connect", f"127.0.0.1:{port}", *UNTIL_MARK)
    assert_saw_start_up(sandbox / "t.nettrace")


def test_the_usual_pair_of_commands_survives_a_restart_of_the_app(sandbox: Sandbox) -> None:
    flags = ["-tcps", "127.0.0.1:0", "-ipcc", "~/myport", "--verbose", "debug"]
    router, port = sandbox.router("client-server", *flags)
    flags = ["--providers", workloads.PGO_PROVIDER, "--diagnostic-port", "~/myport"]
    for _ in range(2):
        app = tracee.connecting(sandbox, port)
        collector = sandbox.netpgo("collect", *flags)
        app.wait_for("did mark")
        trace = sandbox / collector.wait_for(r"Recording myport to (\S+)\n")[1]
        collector.interrupt()
        assert_saw_start_up(trace)
        app.kill()
    router.interrupt()


@pytest.mark.full
@pytest.mark.unsanitized
def test_200_restarts_of_a_real_app_through_one_router(sandbox: Sandbox) -> None:
    router, port = sandbox.router("server-server", "-tcps", "127.0.0.1:0")
    ports, idle, settled = tracee.bridge(sandbox, port), router.descriptors(), 0
    for run in range(200):
        app = tracee.start(sandbox, "exit 0", DiagnosticPorts=ports)
        sandbox.run("collect", "-p", router.pid, *OUTPUT, "--profile", "pgo")
        app.finish()
        settled = router.resident_kib() if run == 20 else settled
    wait_until(lambda: router.descriptors() == idle)
    assert router.resident_kib() - settled <= 512  # the buffers of one route, which malloc may keep
    assert_saw_start_up(sandbox / "t.nettrace")


def test_a_store_is_made_as_the_trace_arrives(sandbox: Sandbox) -> None:
    (sandbox / "app.nettrace").write_text("not named, so not replaced")
    result = sandbox.run("collect", "-o", "app.db", "--json", "--", *tracee.command("exit 0"))
    summary = json.loads(result.stdout)
    assert (summary["trace"], summary["converted"]) == ("app-2.nettrace", ["app.db"])
    assert (sandbox / "app.nettrace").read_text() == "not named, so not replaced"
    sandbox.run("import", "app-2.nettrace", "-o", "later.db")
    assert sandbox.run("info", "app.db").stdout == sandbox.run("info", "later.db").stdout


def test_a_profile_is_made_as_the_trace_arrives(sandbox: Sandbox) -> None:
    command = tracee.command("exit 0")
    sandbox.run("collect", "--profile", "pgo", "-o", "app.mibc", "--", *command)
    sandbox.run("create-mibc", "--trace", "app.nettrace", "-o", "later.mibc")
    assert (sandbox / "app.mibc").read_bytes() == (sandbox / "later.mibc").read_bytes()
    methods = reference.runtime_resolves(sandbox / "app.mibc", Path(str(command[1])).parent)
    assert any("AtStart" in method for method in methods)


@pytest.mark.parametrize("view", ["speedscope", "chromium"])
def test_format_also_writes_what_convert_does(sandbox: Sandbox, view: str) -> None:
    flags = [*OUTPUT, "--format", view.title()]
    said = sandbox.run("collect", *flags, "--", *tracee.command("flood 100000", "exit 0")).stdout
    assert f"Converted to t.{view}.json" in said
    collected = (sandbox / f"t.{view}.json").read_text()
    (sandbox / f"t.{view}.json").unlink()
    sandbox.run("convert", "t.nettrace", "--format", view)
    assert collected == (sandbox / f"t.{view}.json").read_text() and "Program" in collected
