"""collect against a stand-in runtime: what it asks for, and what it does when things go wrong."""

import contextlib
import json
import os
import pty
import re
import select
import shutil
import signal
import socket
import sqlite3
import stat
import time
from typing import Any

import pytest

from support import netpgo, stand_ins
from support.converting import TRACE
from support.netpgo import ON_WINDOWS, Word
from support.nettrace import RUNTIME
from support.sandbox import PATIENCE, Running, Sandbox, free_port, is_running, wait_until
from support.stand_ins import COLLECT_1, RESUME, STOP, Runtime

SAMPLER = "Microsoft-DotNETCore-SampleProfiler"
CONNECT = ["collect", "--diagnostic-port", "app,connect"]


def listening(sandbox: Sandbox, **traits: Any) -> Runtime:
    runtime = Runtime(**traits)
    runtime.listens(sandbox, sandbox / "app")
    return runtime


def recording(sandbox: Sandbox, *flags: Word, **options: Any) -> Running:
    collector = sandbox.netpgo(*CONNECT, "-o", "t.nettrace", *flags, **options)
    collector.wait_for("Recording")
    return collector


def session(sandbox: Sandbox, *flags: Word, newest: int = 5) -> dict[str, Any]:
    runtime = listening(sandbox, exits=True, newest=newest)
    sandbox.run(*CONNECT, *flags)
    return runtime.sessions[0]


@pytest.mark.parametrize("newest", [2, 3, 4, 5, 6])
def test_speaks_the_newest_command_that_the_runtime_accepts(sandbox: Sandbox, newest: int) -> None:
    asked = session(sandbox, "--providers", "Sample:ff:2", "--buffersize", 7, newest=newest)
    assert (asked["version"], asked["buffer"], asked["format"]) == (newest, 7, 1)
    assert asked["providers"] == {"Sample": (0xFF, 2, "")}
    assert asked["rundown"] == (0x80020139 if newest >= 4 else True)
    assert asked["stacks"] and not asked["blocks"]


def test_the_default_is_dotnet_traces_with_pgo(sandbox: Sandbox) -> None:
    asked = session(sandbox)
    mask = 0x100003801D | 0x160000800B8 | 0x4000
    assert asked["providers"] == {RUNTIME: (mask, 5, ""), SAMPLER: (0, 4, "")}
    assert (asked["buffer"], asked["rundown"], asked["stacks"]) == (256, 0x80020139, True)
    assert re.fullmatch(r"app_\d{8}_\d{6}", next(sandbox.folder.glob("*.nettrace")).stem)


def test_pgo_asks_for_no_type_loads_stacks_or_il_maps(sandbox: Sandbox) -> None:
    asked = session(sandbox, "--profile", "PGO")
    assert asked["providers"] == {RUNTIME: (0x160000800B8, 5, "")}
    assert (asked["rundown"], asked["stacks"], asked["skipped"]) == (0x80000139, False, [146, 160])


@pytest.mark.parametrize(
    "flags, mask, level",
    [
        ("--clrevents GC+jit+WaitHandle", 0x40000000011, 4),
        ("--clrevents fusion+perftrack --clreventlevel verbose", 0x20000004, 5),
        ("--profile gc-verbose,dotnet-common", 0x100003801F, 5),
        ("--profile gc-verbose --clrevents loader", 0x800B, 5),
        (f"--profile gc-verbose --providers {RUNTIME}:0x10:3", 0x10, 3),
    ],
)
def test_flags_combine(sandbox: Sandbox, flags: str, mask: int, level: int) -> None:
    assert session(sandbox, *flags.split())["providers"] == {RUNTIME: (mask, level, "")}


@pytest.mark.parametrize(
    "flags, newest, rundown",
    [
        ("--rundown false", 5, 0),
        ("--rundown:false", 2, False),
        ("--profile gc-collect", 4, 1),
        ("--profile gc-collect", 3, False),
        ("--profile gc-collect --rundown", 3, True),
    ],
)
def test_rundown(sandbox: Sandbox, flags: str, newest: int, rundown: int) -> None:
    assert session(sandbox, *flags.split(), newest=newest)["rundown"] == rundown


def test_the_runtimes_providers_may_be_typed_in_any_case(sandbox: Sandbox) -> None:
    asked = session(sandbox, "--providers", f"{RUNTIME.lower()}:0x10:5,{SAMPLER.upper()}")
    assert asked["providers"] == {RUNTIME: (0x10, 5, ""), SAMPLER: (0, 4, "")}


def test_every_listed_profile_can_be_asked_for(sandbox: Sandbox) -> None:
    names = [profile["name"] for profile in netpgo.run_json("list-profiles")]
    assert [line.split()[0] for line in netpgo.run("list-profiles").stdout.splitlines()] == names
    providers = session(sandbox, "--profile", ",".join(names + names))["providers"]
    specs = providers["Microsoft-Diagnostics-DiagnosticSource"][2]
    assert specs.startswith('FilterAndPayloadSpecs="Sql') and specs.count("\n") == 3


def test_blocking_is_never_dropped_silently(sandbox: Sandbox) -> None:
    runtime = listening(sandbox, exits=True)
    assert ".NET 11" in sandbox.run(*CONNECT, "--buffering-mode", "Block", status=1).stderr
    runtime.newest = 6
    sandbox.run(*CONNECT, "--buffering-mode", "Block")
    assert [each["blocks"] for each in runtime.sessions] == [True]


@pytest.mark.parametrize(
    "words, said",
    [
        ("", "exactly one of"),
        ("-p 1 -n app", "exactly one of"),
        ("--tcp-listen :0 --tcp-connect :1", "exactly one of"),
        ("--dport app -- true", "exactly one of"),
        ("--dport app,both", "PATH,connect"),
        pytest.param("--dport " + "x" * (256 if ON_WINDOWS else 108), "holds at most", id="path"),
        ("--dport app --show-child-io", "only to a command"),
        ("--dport app --duration 30", "not a length of time"),
        ("--dport app --duration 1:2:3:4:5", "not a length of time"),
        ("--dport app --profile cpu-sampling", "collect-linux"),
        ("--dport app --profile pgp", "no profile called 'pgp'"),
        ("--dport app --clrevents gc+jitt", "'jitt' is not a keyword"),
        ("--dport app --clreventlevel 5", "needs --clrevents"),
        ("--dport app --providers A:zz", "not a keyword mask"),
        pytest.param("--dport app --providers A:1:1:k=" + "v" * 40000, "holds 65515", id="long"),
        ("--dport app --stopping-event-event-name E", "needs --stopping-event-provider-name"),
        ("--dport app -o - --format Speedscope", "needs the trace in a file"),
        ("--dport app --device x", "need --dsrouter"),
        ("--tcp-connect 127.0.0.1", "not HOST:PORT"),
        ("--dsrouter ios --tcp-listen :0", "cannot connect out"),
    ],
)
def test_a_wrong_call_is_refused(sandbox: Sandbox, words: str, said: str) -> None:
    assert said in sandbox.run("collect", *words.split(), status=2).stderr


def test_collect_linux_is_refused_by_name(sandbox: Sandbox) -> None:
    said = sandbox.run("collect-linux", "--perf-events", "x", "-p", 1, status=2).stderr
    assert "collect-linux is not supported" in said


@pytest.mark.parametrize("duration", ["200ms", "0.2s", "00:00:00.2", "0:0:0:0.2", "0.00:00:00.2"])
def test_duration(sandbox: Sandbox, duration: str) -> None:
    runtime = listening(sandbox)
    summary = json.loads(sandbox.run(*CONNECT, "--duration", duration, "--json").stdout)
    assert (sandbox / summary["trace"]).read_bytes() == runtime.trace
    assert summary["seconds"] >= 0.2 and summary["stopped"] and not summary["truncated"]
    assert (summary["events"], summary["bytes"]) == (50, len(runtime.trace))


def test_a_signal_passed_on_twice_is_one_stop(sandbox: Sandbox) -> None:
    runtime = listening(sandbox, rundown_seconds=0.3)
    collector = recording(sandbox)
    os.kill(collector.pid, signal.SIGTERM)
    os.killpg(collector.pid, signal.SIGINT)
    collector.finish()
    assert (sandbox / "t.nettrace").read_bytes() == runtime.trace


def test_slow_rundown_shows_progress_and_outlasts_the_timeout(sandbox: Sandbox) -> None:
    runtime = listening(sandbox, rundown_seconds=2.5)
    said = recording(sandbox, "--runtime-timeout", 2).interrupt()
    assert re.search(r"Rundown: [\d.]+ MB, \d+ events, 0 lost", said)
    assert (sandbox / "t.nettrace").read_bytes() == runtime.trace


def test_a_silent_rundown_is_given_up(sandbox: Sandbox) -> None:
    listening(sandbox, rundown_seconds=None)
    assert "fell silent" in recording(sandbox, "--runtime-timeout", 1).interrupt(3)


def test_a_terminal_shows_counts_and_takes_enter_then_ctrl_c(sandbox: Sandbox) -> None:
    runtime = listening(sandbox, rundown_seconds=None)
    ours, theirs = pty.openpty()
    sandbox.callback(os.close, ours)
    command: list[Word] = ["setsid", "--ctty", "--wait", netpgo.PROGRAM, *CONNECT]
    collector = sandbox.start(*command, stdin=theirs, stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    while b"20 events, 0 lost. Enter or Ctrl-C stops" not in re.sub(rb"\x1b\[\?25.", b"", shown):
        assert select.select([ours], [], [], PATIENCE)[0] and len(shown) < 1 << 20
        shown += os.read(ours, 4096)
    stand_ins.in_background(lambda: list(iter(lambda: os.read(ours, 4096), b"")))
    os.write(ours, b"\r")
    runtime.wait_for(STOP)
    os.write(ours, b"\x03")
    assert "cut short" in collector.finish(3)


def test_a_killed_app_leaves_its_trace_and_status_3(sandbox: Sandbox) -> None:
    runtime = listening(sandbox)
    collector = recording(sandbox)
    runtime.wait_for(RESUME)
    runtime.kill()
    assert "t.nettrace is cut short: the app was killed" in collector.finish(3)
    assert (sandbox / "t.nettrace").read_bytes() == runtime.trace[: len(runtime.trace) // 2]


def test_lost_events_give_status_3(sandbox: Sandbox) -> None:
    listening(sandbox, exits=True, trace=stand_ins.small_trace(lost=12))
    result = sandbox.run(*CONNECT, "--buffersize", 1, status=3)
    assert "lost 12 events" in result.stderr and "--buffersize" in result.stderr
    assert "50 events, 12 lost" in result.stdout


def test_a_misspelled_provider_is_named(sandbox: Sandbox) -> None:
    listening(sandbox, exits=True)
    said = sandbox.run(*CONNECT, "--providers", "sample,Smaple").stderr
    assert re.findall(r"provider (\w+) gave no events", said) == ["Smaple"]


@pytest.mark.parametrize("name", ["Tick", "1", "Sample/Tick"])
def test_stopping_event(sandbox: Sandbox, name: str) -> None:
    listening(sandbox)
    flags = ["--providers", "Sample", "--stopping-event-provider-name", "Sample"]
    flags += ["--stopping-event-event-name", name, "--stopping-event-payload-filter"]
    assert "at the stopping event" in sandbox.run(*CONNECT, *flags, "Number:3").stderr
    said = sandbox.run(*CONNECT, *flags, "Number:3,Count:3", "--duration", "100ms").stderr
    assert "Tick has no field Count" in said and "at the stopping event" not in said


def test_a_stopping_event_that_never_came_is_named(sandbox: Sandbox) -> None:
    listening(sandbox)
    flags = ["--stopping-event-provider-name", "Sample", "--stopping-event-event-name", "Tock"]
    said = sandbox.run(*CONNECT, *flags, "--duration", "0.1ms").stderr
    assert "the stopping event never came" in said


def test_a_file_is_replaced_only_once_data_arrives(sandbox: Sandbox) -> None:
    runtime = listening(sandbox, exits=True, refusal=0x80131515)
    (sandbox / "t.nettrace").write_bytes(earlier := bytes(100_000))
    assert "refused the session" in sandbox.run(*CONNECT, "-o", "t.nettrace", status=1).stderr
    assert (sandbox / "t.nettrace").read_bytes() == earlier
    runtime.refusal = 0
    sandbox.run(*CONNECT, "-o", "t.nettrace")
    assert (sandbox / "t.nettrace").read_bytes() == runtime.trace


def test_a_file_that_the_user_did_not_name_is_never_replaced(sandbox: Sandbox) -> None:
    listening(sandbox, exits=True)
    stamps = (time.strftime("%Y%m%d_%H%M%S", time.localtime(time.time() + s)) for s in range(70))
    earlier = [sandbox / f"app_{stamp}.nettrace" for stamp in stamps]
    for file in earlier:
        file.touch()
    assert json.loads(sandbox.run(*CONNECT, "--json").stdout)["trace"].endswith("-2.nettrace")
    assert not any(file.stat().st_size for file in earlier)


def test_a_view_never_replaces_a_file_either(sandbox: Sandbox) -> None:
    listening(sandbox, exits=True)
    (sandbox / "t.1.speedscope.json").write_text("earlier")
    said = sandbox.run(*CONNECT, "-o", "t.1.nettrace", "--format", "speedscope", "--json").stdout
    assert json.loads(said)["converted"] == ["t.1-2.speedscope.json"]
    assert "profiles" in json.loads((sandbox / "t.1-2.speedscope.json").read_text())
    assert (sandbox / "t.1.speedscope.json").read_text() == "earlier"


def test_an_output_that_cannot_be_written(sandbox: Sandbox) -> None:
    runtime = listening(sandbox)
    assert "no/t: cannot write" in sandbox.run(*CONNECT, "-o", "no/t", status=1).stderr
    assert runtime.commands == []
    assert "No space left" in sandbox.run(*CONNECT, "-o", "/dev/full", status=1).stderr
    (sandbox / "data").touch()
    said = sandbox.run("collect", "-o", "data", "--", "true", "data", status=2).stderr
    assert "also an input" in said


def test_the_trace_can_go_to_standard_output(sandbox: Sandbox) -> None:
    runtime = listening(sandbox, exits=True)
    with open(sandbox / "errors", "wb") as errors:
        collector = sandbox.netpgo(*CONNECT, "-o", "-", stderr=errors)
    collector.finish()
    assert collector.log.read_bytes() == runtime.trace


def test_closed_streams_swallow_no_trace_and_spoil_no_file(sandbox: Sandbox) -> None:
    listening(sandbox, exits=True)
    said = sandbox.run(*CONNECT, "-o", "-", preexec_fn=lambda: os.close(1), status=1).stderr
    assert "cannot write" in said
    sandbox.run(*CONNECT, "-o", "a.db", preexec_fn=lambda: os.close(2))
    count = sandbox.run("sql", "a.db", "SELECT count(*) FROM events").stdout
    assert count.split()[-1] == "50"


def test_a_second_runtime_on_the_port_is_resumed(sandbox: Sandbox) -> None:
    collector = sandbox.netpgo("collect", "--dport=~/port", "-o", "t.nettrace")
    collector.wait_for(f"DOTNET_DiagnosticPorts={sandbox / 'port'},suspend,connect")
    assert stat.S_IMODE((sandbox / "port").stat().st_mode) == 0o600
    first = Runtime(pid=1).connects(sandbox, sandbox / "port")
    first.wait_for(RESUME)
    second = Runtime(pid=2).connects(sandbox, sandbox / "port")
    second.wait_for(RESUME)
    collector.interrupt()
    assert (first.commands, second.commands) == ([0x207, 0x206, RESUME, STOP], [RESUME])
    assert not (sandbox / "port").exists()


def test_a_dead_connection_gives_way_to_the_restarted_app(sandbox: Sandbox) -> None:
    collector = sandbox.netpgo("collect", "--dport", "port", "-v")
    collector.wait_for("Waiting")
    with stand_ins.connect(sandbox / "port") as stale:
        stale.sendall(stand_ins.advertisement(1))
        stand_ins.receive(stale, 20)
        restarted = Runtime(pid=2, exits=True).connects(sandbox, sandbox / "port")
        collector.wait_for("Process 2 connected")
    assert "process 1 left before replying" in collector.finish()
    assert restarted.commands[:2] == [0x207, 0x206]


def test_a_runtime_that_refuses_the_session_is_still_resumed(sandbox: Sandbox) -> None:
    runtime = Runtime(refusal=0x80004005).connects(sandbox, sandbox / "port")
    sandbox.run("collect", "--dport", "port", status=1)
    runtime.wait_for(RESUME)


def test_resume_runtime_false(sandbox: Sandbox) -> None:
    runtime = listening(sandbox)
    recording(sandbox, "--resume-runtime:false").interrupt()
    assert runtime.commands == [COLLECT_1 + 5, COLLECT_1 + 4, STOP]


def test_only_a_dead_socket_is_removed(sandbox: Sandbox) -> None:
    (sandbox / "file").write_text("precious")
    assert "not a socket" in sandbox.run("collect", "--dport", "file", status=1).stderr
    assert (sandbox / "file").read_text() == "precious"
    with stand_ins.listen(sandbox / "port"):
        assert "another program does" in sandbox.run("collect", "--dport", "port", status=1).stderr
    collector = sandbox.netpgo("collect", "--dport", "port")
    collector.wait_for("Waiting for an app")
    (sandbox / "file").replace(sandbox / "port")
    assert "stopped with no trace: no app has connected to port" in collector.interrupt(1)
    assert (sandbox / "port").read_text() == "precious"


def test_no_app_ever_connects(sandbox: Sandbox) -> None:
    said = sandbox.run("collect", "--tcp-listen", ":0", "--runtime-timeout", 1, status=1).stderr
    assert re.search(r"no app has connected to 127.0.0.1:\d+. It must start with DOTNET_Diag", said)
    assert not list(sandbox.folder.glob("*.nettrace"))


def test_waits_for_an_app_that_is_not_listening_yet(sandbox: Sandbox) -> None:
    port = free_port()
    collector = sandbox.netpgo("collect", "--tcp-connect", f"localhost:{port}")
    collector.wait_for(f"cannot connect to 127.0.0.1:{port}: connection refused")
    Runtime(exits=True).listens(sandbox, port)
    assert "50 events" in collector.finish()


@pytest.mark.parametrize(
    "answer, said",
    [
        (b"", "closed the connection before replying"),
        (stand_ins.message(stand_ins.OK, bytes(8))[:24], "closed the connection before replying"),
        (stand_ins.message(stand_ins.OK, bytes(8)), "no trace arrived"),
        (b"HTTP/1.1 400 Bad Request\r\n", "does not speak the diagnostics protocol"),
    ],
)
def test_a_peer_that_is_no_runtime(sandbox: Sandbox, answer: bytes, said: str) -> None:
    def reply(link: socket.socket) -> None:
        with link:
            link.recv(1 << 16)
            link.sendall(answer)

    sandbox.callback(stand_ins.hang_up, server := stand_ins.listen(sandbox / "app"))
    stand_ins.serve(server, reply)
    assert said in sandbox.run(*CONNECT, status=1).stderr


def test_a_command_that_is_not_dotnet(sandbox: Sandbox) -> None:
    said = sandbox.run("collect", "--", "sh", "-c", "exit 5", status=1).stderr
    assert "sh exited with status 5, and no .NET runtime connected" in said
    assert "cannot start nowhere" in sandbox.run("collect", "--", "nowhere", status=1).stderr
    assert list(sandbox.folder.iterdir()) == []


@pytest.mark.full
def test_an_app_that_ignores_sigterm_is_killed(sandbox: Sandbox) -> None:
    script = 'trap "" TERM; sleep 100 & echo "child $!"; wait'
    collector = sandbox.netpgo("collect", "--show-child-io", "--", "sh", "-c", script)
    child = int(collector.wait_for(r"child (\d+)\n")[1])
    collector.wait_for("Still waiting: no .NET runtime in sh has connected")
    interrupted = time.monotonic()
    assert "did not end on SIGTERM; killing it" in collector.interrupt(1)
    assert time.monotonic() - interrupted > 9.9
    wait_until(lambda: not is_running(child))


def test_ps_and_attach_pass_over_stale_sockets(sandbox: Sandbox) -> None:
    other = sandbox.start("sleep", 100)
    for kind in ("", "dsrouter-"):
        stand_ins.listen(sandbox / f"dotnet-diagnostic-{kind}{other.pid}-1-socket").close()
    assert sandbox.run("ps", "--json").stdout.strip() == "[]"
    assert "no diagnostics socket" in sandbox.run("collect", "-p", other.pid, status=1).stderr
    assert "no .NET process is called" in sandbox.run("collect", "-n", "sleep", status=1).stderr
    other.kill()
    assert "is not running" in sandbox.run("collect", "-p", other.pid, status=1).stderr


def test_a_dead_router_does_not_hide_the_runtime_that_took_its_id(sandbox: Sandbox) -> None:
    pid = sandbox.start("sleep", 100).pid
    stale = sandbox / f"dotnet-diagnostic-dsrouter-{pid}-1-socket"
    stand_ins.listen(stale).close()
    os.utime(stale, (1, 1))
    Runtime(exits=True).listens(sandbox, sandbox / f"dotnet-diagnostic-{pid}-0-socket")
    assert "Recording sleep" in sandbox.run("collect", "-p", pid).stderr


def test_a_failed_conversion_keeps_the_trace(sandbox: Sandbox) -> None:
    runtime = listening(sandbox, exits=True)
    (sandbox / "notes.db").write_text("These are not tables." * 100)
    sandbox.run(*CONNECT, "-o", "notes.db", status=1)
    assert runtime.commands == []
    said = sandbox.run(*CONNECT, "-o", "app.mibc", status=1).stderr
    assert "the trace is kept, but not converted" in said
    assert (sandbox / "app.nettrace").read_bytes() == runtime.trace
    assert not (sandbox / "app.mibc").exists()


def test_a_store_of_any_name_gains_all_that_import_would_give_it(sandbox: Sandbox) -> None:
    listening(sandbox, exits=True)
    for store in ("fleet", "later"):
        sandbox.run("import", TRACE, "-o", store)
    sandbox.run(*CONNECT, "-o", "fleet")
    sandbox.run("import", "fleet.nettrace", "-o", "later")
    dumps = []
    for store in ("fleet", "later"):
        with contextlib.closing(sqlite3.connect(sandbox / store)) as database:
            assert database.execute("SELECT count(*) FROM events").fetchone()[0] >= 50
            dumps.append(list(database.iterdump()))
    assert dumps[0] == dumps[1]


@pytest.mark.parametrize("profile", ["app.mibc", "app.aotprofile"])
def test_a_profile_says_what_it_lacks(sandbox: Sandbox, profile: str) -> None:
    listening(sandbox, exits=True, trace=TRACE.read_bytes())
    installed = sandbox / ".dotnet/shared/Some.App/1.0"
    installed.mkdir(parents=True)
    shutil.copy(netpgo.FIXTURES / "generics.dll", installed)
    said = sandbox.run(*CONNECT, "-o", profile).stderr
    assert "the assembly shapes was not found" in said
    assert re.search(r"The profile has \d+ methods. Left out: \d+ made at run time;", said)
    assert (sandbox / "app.nettrace").read_bytes() == TRACE.read_bytes()
