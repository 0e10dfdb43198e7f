"""optimize, and the MSBuild targets."""

import json
import shutil
import signal
from pathlib import Path
from typing import Any

import pytest

from support import peers, programs, recordings, workloads
from support.converting import Conversion
from support.netpgo import PROGRAM, ROOT, Word
from support.sandbox import Sandbox

MARK = ["--stopping-event-provider-name", "Tracee", "--stopping-event-event-name", "Mark"]


def optimize(sandbox: Sandbox, *words: Word) -> tuple[Any, str]:
    result = sandbox.run("optimize", "--json", "-o", sandbox / "fast", *words)
    assert [each.name for each in sandbox.folder.glob(".netpgo*")] == []
    return json.loads(result.stdout), result.stderr


def jitted(*command: Word) -> list[str]:
    return programs.first_compilations(programs.run_listing_jit(*command)[1])


def test_an_app_that_exits(sandbox: Sandbox) -> None:
    app = recordings.generics()
    flags = ["--rounds", 2, "--save-profile", sandbox / "app.mibc"]
    summary, said = optimize(sandbox, *flags, "--", peers.dotnet(), app)
    assert "several times" in said and "warning" not in said
    assert (summary["timed_until"], summary["rounds"]) == ("exit", 2)
    assert summary["before"]["seconds"] > 0 and summary["after"]["seconds"] > 0
    # The JIT's own listing, with no tracing, is the judge of the counts.
    for copy, program in (("before", app), ("after", sandbox / "fast" / app.name)):
        assert abs(summary[copy]["jit_methods"] - len(jitted(peers.dotnet(), program))) <= 8
    assert summary["after"]["jit_methods"] < summary["before"]["jit_methods"] / 4


def test_what_only_tracing_caused_stays_out(sandbox: Sandbox) -> None:
    flags = ["--no-measure", "--save-profile", sandbox / "app.mibc"]
    summary, said = optimize(sandbox, *flags, "--", peers.dotnet(), workloads.build("hello"))
    assert "after" not in summary and "once" in said
    methods = Conversion(sandbox / "app.mibc", summary, said).methods
    assert methods[0].startswith("Program.") and any("Console.WriteLine" in m for m in methods)
    assert [m for m in methods if "Tracing" in m or "CustomAttribute" in m or "Manifest" in m] == []


def test_an_app_that_says_when_it_has_started(sandbox: Sandbox) -> None:
    command = [peers.dotnet(), workloads.build("tracee"), "mark up 1", "stay"]
    summary, _ = optimize(sandbox, "--rounds", 1, *MARK, "--", *command)
    assert summary["timed_until"] == "stopping event" and summary["after"]["seconds"] > 0


def test_an_app_that_runs_on(sandbox: Sandbox) -> None:
    command = [peers.dotnet(), workloads.build("tracee"), "stay"]
    summary, _ = optimize(sandbox, "--duration", "1s", "--", *command)
    assert summary["timed_until"] is None and summary["after"]["seconds"] is None


def test_ctrl_c_ends_the_training_and_still_compiles(sandbox: Sandbox) -> None:
    command = [peers.dotnet(), workloads.build("tracee"), "stay"]
    optimizing = sandbox.netpgo(
        "optimize", "-o", sandbox / "fast", "--show-child-io", "--", *command
    )
    optimizing.wait_for("ready")
    optimizing.process.send_signal(signal.SIGINT)
    assert optimizing.process.wait() == 0 and "Compiled" in optimizing.said()


def test_a_failing_app_is_pointed_out(sandbox: Sandbox) -> None:
    command = [peers.dotnet(), workloads.build("tracee"), "exit 7"]
    assert "exited with 7" in optimize(sandbox, "--rounds", 1, "--", *command)[1]


def test_refusals_come_before_the_app_has_run(sandbox: Sandbox) -> None:
    app = workloads.build("hello")
    (sandbox / "taken").mkdir()
    (sandbox / "taken/notes.txt").touch()
    calls: list[tuple[list[Word], int, str]] = [
        (["-o", "taken", "--", peers.dotnet(), app], 1, "did not write"),
        (["-o", "new", "--save-profile", "no/a.mibc", "--", peers.dotnet(), app], 1, "no/a.mibc"),
        (["-o", "new", "--", peers.dotnet(), "run"], 2, "Publish the app"),
        (["-o", "new"], 2, "no app is named"),
    ]
    for words, status, cause in calls:
        said = sandbox.run("optimize", *words, status=status).stderr
        assert cause in said and "Running" not in said


PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net10.0</TargetFramework>
    <OutputType>Exe</OutputType>
    <AllowUnsafeBlocks>true</AllowUnsafeBlocks>
    <NuGetAudit>false</NuGetAudit>
  </PropertyGroup>
  <Import Project="$(Targets)" />
  <ItemGroup>
    <Content Include="data/notes.txt" CopyToPublishDirectory="PreserveNewest" />
    <NetPgoProfile Include="app.mibc" Condition="Exists('app.mibc')" />
  </ItemGroup>
</Project>"""


@pytest.mark.unsanitized
def test_publishing_with_a_profile(sandbox: Sandbox) -> None:
    project = sandbox / "my $(app) `x`"
    (project / "data").mkdir(parents=True)
    (project / "data/notes.txt").write_text("kept")
    (project / "app.csproj").write_text(PROJECT)
    for source in ("generics/Program.cs", "shapes/Shapes.cs"):
        shutil.copy(workloads.SOURCES / source, project)

    def publish(folder: Path) -> Path:
        settings = [
            f"-p:Targets={ROOT}/formats/packaging/netpgo.targets",
            f"-p:NetPgoPath={PROGRAM}",
        ]
        words = ["publish", "--disable-build-servers", *settings, "-o", folder]
        workloads.run(peers.dotnet(), *words, cwd=project)
        return folder / "app"

    plain = publish(sandbox / "plain")
    optimize(sandbox, "--no-measure", "--save-profile", project / "app.mibc", "--", plain)
    compiled = publish(sandbox / "compiled")
    assert len(jitted(compiled)) == len(jitted(sandbox / "fast/app")) < len(jitted(plain)) / 4
    assert (compiled.parent / "data/notes.txt").read_text() == "kept"
