"""netpgo.exe under Wine, beside the real Windows runtime."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import hosts, netpgo, stand_ins, tracee, workloads
from support.converting import ONLY_THE_APP, TRACE
from support.hosts import WINDOWS
from support.netpgo import Word
from support.sandbox import Running, Sandbox, wait_until
from support.tracee import assert_saw_start_up, read_whole

pytestmark = [pytest.mark.full, pytest.mark.unsanitized]
OUTPUT = ["-o", "t.nettrace"]


class Windows:
    """A sandbox with netpgo.exe, and tracee.exe as a framework-dependent app."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self.program = hosts.write_starter(sandbox / "bin/netpgo", hosts.released("win-x64"))
        shutil.copytree(workloads.build("tracee").parent, sandbox / "app")
        self.app = WINDOWS.write_launcher(sandbox / "app/tracee", "tracee.dll")
        sandbox.env = {"DOTNET_ROOT": WINDOWS.path(WINDOWS.root())}

    def run(self, *words: Word, status: int = 0) -> subprocess.CompletedProcess[str]:
        return self.sandbox.run(*words, program=self.program, status=status, timeout=120)

    def start(self, *words: Word) -> Running:
        return self.sandbox.start(self.program, *words)

    def start_app(self, **settings: str) -> Running:
        return self.sandbox.start(*WINDOWS.emulator(), self.app, env=settings)

    def listed(self, pid: int) -> list[dict[str, object]]:
        return [each for each in json.loads(self.run("ps", "--json").stdout) if each["pid"] == pid]


@pytest.fixture(name="windows")
def windows_in_a_sandbox(sandbox: Sandbox) -> Windows:
    return Windows(sandbox)


def test_launches_and_converts(windows: Windows, sandbox: Sandbox) -> None:
    windows.run(
        "collect", "--profile", "pgo", "-o", "t.mibc", "--", windows.app, "exit 4", status=4
    )
    assert_saw_start_up(sandbox / "t.nettrace")
    profile = json.loads(windows.run("dump", "t.mibc").stdout)
    assert profile["Config"]["Os"] == "Windows"
    assert any("AtStart<System.DayOfWeek>" in each["Method"] for each in profile["Methods"])


def test_ctrl_c_gets_rundown_and_then_ends_the_app(windows: Windows, sandbox: Sandbox) -> None:
    collector = windows.start("collect", *OUTPUT, "--show-child-io", "--", windows.app, "stay")
    pid = int(collector.wait_for(r"ready (\d+)")[1])
    collector.interrupt()
    assert read_whole(sandbox / "t.nettrace")["MethodDCEndVerbose"] > 50
    assert "is not running" in windows.run("collect", "-p", pid, status=1).stderr


def test_lists_and_attaches(windows: Windows, sandbox: Sandbox) -> None:
    pid = int(windows.start_app().wait_for(r"ready (\d+)")[1])
    (listed,) = windows.listed(pid)
    assert (listed["name"], listed["path"]) == ("tracee", WINDOWS.path(windows.app))
    assert "tracee.exe" in str(listed["command_line"])
    windows.run("collect", "-p", pid, "--duration", "100ms", *OUTPUT)
    assert read_whole(sandbox / "t.nettrace")["MethodDCEndVerbose"] > 50
    port = rf"\\.\pipe\dotnet-diagnostic-{pid},connect"
    windows.run("collect", "--diagnostic-port", port, "--duration", "1ms", *OUTPUT)


def test_an_app_connects_to_a_named_port(windows: Windows, sandbox: Sandbox) -> None:
    collector = windows.start("collect", "--diagnostic-port", sandbox.folder.name, *OUTPUT)
    setting = collector.wait_for(r"DOTNET_DiagnosticPorts=(\S+)")[1]
    app = windows.start_app(DOTNET_DiagnosticPorts=setting)
    app.wait_for("ready")
    app.tell("exit 0")
    collector.finish()
    assert_saw_start_up(sandbox / "t.nettrace")


def test_routes_tcp_to_a_named_pipe(windows: Windows, sandbox: Sandbox) -> None:
    """The app is the Linux runtime, behind a bridge to TCP as a phone's would be."""
    router = windows.start("route", "server-server", "-tcps", "127.0.0.1:0")
    found = router.wait_for(r"pipe.dotnet-diagnostic-dsrouter-(\d+) for tools.*:(\d+) for the app")
    pid, port = map(int, found.groups())
    assert [each["router"] for each in windows.listed(pid)] == [True]
    app = tracee.connecting(sandbox, port)
    collector = windows.start("collect", "-p", pid, *OUTPUT)
    app.wait_for("did mark")
    collector.interrupt()
    assert_saw_start_up(sandbox / "t.nettrace")
    # The pipe by which dotnet-trace's ps finds a router, through .NET's own client.
    with stand_ins.connect_to_pipe(f"dotnet-diagnostic-{pid}") as tool:
        tool.sendall(stand_ins.message(stand_ins.PROCESS_INFO))
        assert int.from_bytes(stand_ins.receive(tool, 28)[20:], "little") == app.pid
    router.interrupt()


def test_optimize(windows: Windows, sandbox: Sandbox) -> None:
    said = windows.run("optimize", "-o", "fast", "--json", "--", windows.app, "mark a 1", "exit 0")
    assert "win-x64" in said.stdout
    command = ["collect", *OUTPUT, "--show-child-io", "--", "fast/tracee.exe", "mark a 1", "exit 0"]
    assert "did mark" in windows.run(*command).stdout
    compiled = netpgo.run(
        "sql", sandbox / "t.nettrace", "SELECT method FROM jit_compilations"
    ).stdout
    assert "Program.Obey" not in compiled and "Program.Main" not in compiled


def test_names_in_any_script_and_of_any_length(windows: Windows, sandbox: Sandbox) -> None:
    folder = "/".join(["測定 größe " + "x" * 50] * 6)
    (sandbox / folder).mkdir(parents=True)
    for name in "é1", "é2":
        shutil.copy(TRACE, sandbox / folder / f"{name}.nettrace")
    spelled = folder.replace("/", "\\")
    windows.run("create-mibc", "-t", rf"{spelled}\é1.*", "-o", rf"{spelled}\ß.mibc", *ONLY_THE_APP)
    assert "Größe.測る" in windows.run("dump", f"{folder}/ß.mibc").stdout
    assert "é2" in windows.run("import", rf"{spelled}\é?.NETTRACE", "-o", f"{folder}/ß.db").stdout
    assert (
        windows.run("sql", f"{folder}/ß.db", "SELECT 2 * 3", "--format", "csv").stdout
        == "2 * 3\n6\n"
    )
    assert sorted(os.listdir(sandbox / folder)) == ["ß.db", "ß.mibc", "é1.nettrace", "é2.nettrace"]


def test_standard_streams_are_binary(windows: Windows) -> None:
    def piped(program: Path) -> bytes:
        words = [program, "create-mibc", "-t", "-", "-o", "-", *ONLY_THE_APP]
        return subprocess.check_output(list(map(str, words)), input=TRACE.read_bytes())

    assert piped(windows.program) == piped(netpgo.PROGRAM)


def test_an_output_replaces_a_file_that_is_open(windows: Windows, sandbox: Sandbox) -> None:
    runtime = stand_ins.Runtime()
    port = runtime.listens(sandbox)
    holder = windows.start("collect", "--tcp-connect", f":{port}", "-o", "held")
    holder.wait_for("Recording")
    wait_until((sandbox / "held").exists)
    windows.run("report", TRACE, "html", "-o", "held")
    holder.interrupt()
    assert re.match(r"<!doctype html", (sandbox / "held").read_text(), re.IGNORECASE)
    assert not list(sandbox.folder.glob("held?*"))
