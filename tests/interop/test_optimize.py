"""optimize, on apps that are hard to run twice."""

import json
import os
import shutil
import signal
from pathlib import Path
from typing import Any

import pytest

from support import peers, programs, recordings, targets, workloads
from support.converting import Conversion
from support.netpgo import Word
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
    assert summary["verdict"] is None  # two rounds cannot tell
    for figure in "wall_seconds", "processor_seconds", "peak_bytes":
        spread = summary["after"][figure]
        assert 0 < spread["lower_quartile"] <= spread["median"] <= spread["upper_quartile"]
    # The JIT's own listing, with no tracing, is the judge of the counts.
    for copy, program in (("before", app), ("after", sandbox / "fast" / app.name)):
        assert abs(summary[copy]["jit_methods"] - len(jitted(peers.dotnet(), program))) <= 8
    assert summary["after"]["jit_methods"] < summary["before"]["jit_methods"] / 4


def test_what_only_tracing_caused_stays_out(sandbox: Sandbox) -> None:
    flags = ["--save-profile", sandbox / "app.mibc"]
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
    summary, _ = optimize(sandbox, "--measure", "--duration", "1s", "--", *command)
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
    said = optimize(sandbox, "--", *command)[1]
    assert "exited with 7" in said and "ready" in said


def chores(sandbox: Sandbox) -> Path:
    return Path(shutil.copytree(workloads.build("chores").parent, sandbox / "app")) / "chores.dll"


def logged_runs(sandbox: Sandbox) -> list[str]:
    return (sandbox / "runs.log").read_text().splitlines()


@pytest.mark.parametrize("flags", [[], ["--no-measure"], ["--no-measure", "--rounds", 3]], ids=str)
def test_the_app_runs_once(sandbox: Sandbox, flags: list[Word]) -> None:
    sandbox.env["DOTNET_EnableDiagnostics"] = "0"  # as in many containers
    optimize(sandbox, *flags, "--", peers.dotnet(), chores(sandbox), "log-input")
    assert logged_runs(sandbox) == [""]


@pytest.mark.parametrize("flags", [[], ["--rounds", 1]], ids=str)
def test_the_copy_is_of_the_app_before_it_ran(sandbox: Sandbox, flags: list[Word]) -> None:
    app = chores(sandbox)
    for name in "changed.txt", "removed.txt":
        (app.parent / name).write_text("as published")
    app.parent.chmod(0o700)
    sandbox.env["TMPDIR"] = str(app.parent)  # nor may our own work files reach the copy
    published = {file.name for file in app.parent.iterdir()}
    optimize(sandbox, *flags, "--", peers.dotnet(), app, "scribble")
    assert (app.parent / "added.txt").exists()
    assert {file.name for file in (sandbox / "fast").iterdir()} == {*published, ".netpgo-aot"}
    assert (sandbox / "fast/changed.txt").read_text() == "as published"
    assert (sandbox / "fast").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("way", ["pipe", "file", "flag", "idle pipe"])
def test_every_run_reads_the_same_input(sandbox: Sandbox, way: str) -> None:
    (sandbox / "input.txt").write_text("some words")
    words = [
        "optimize",
        "-o",
        "fast",
        "--rounds",
        1,
        "--",
        peers.dotnet(),
        chores(sandbox),
        "log-input",
    ]
    if way == "pipe":
        sandbox.run(*words, input="some words")
    elif way == "file":
        with open(sandbox / "input.txt") as file:
            sandbox.run(*words, stdin=file)
    elif way == "flag":
        sandbox.run(words[0], "--input", "input.txt", *words[1:])
    else:
        assert "--input -" in sandbox.netpgo(*words).finish()
    assert logged_runs(sandbox) == ["" if way == "idle pipe" else "some words"] * 5


@pytest.mark.parametrize("way", ["throw", "fail-fast", "kill", "throw-at-exit", "hidden"])
def test_a_training_run_that_crashes_fails(sandbox: Sandbox, way: str) -> None:
    command: list[Word] = [peers.dotnet(), chores(sandbox), "kill" if way == "hidden" else way]
    if way == "hidden":
        command = ["sh", "-c", '"$@"; true', "sh", *command]
    said = sandbox.run("optimize", "-o", "fast", "--", *command, status=1).stderr
    assert "the training run failed" in said and ("on purpose" in said) == ("kill" not in command)
    assert sorted(each.name for each in sandbox.folder.glob("[.f]*")) == []


def test_a_copy_that_does_other_work_gets_no_figures(sandbox: Sandbox) -> None:
    (sandbox / "templates").mkdir()
    words = [
        "-o",
        "elsewhere/fast",
        "--rounds",
        1,
        "--",
        peers.dotnet(),
        chores(sandbox),
        "chatter",
    ]
    result = sandbox.run("optimize", *words, "use-templates", status=1)
    assert "prints something else" in result.stderr and "rendered" in result.stderr
    assert "as fast" not in result.stdout and (sandbox / "elsewhere/fast/chores.dll").exists()
    assert "too few rounds" in sandbox.run("optimize", *words).stdout


def test_nothing_is_claimed_where_nothing_is_compiled(sandbox: Sandbox) -> None:
    app = programs.composite(chores(sandbox), sandbox / "ready")
    summary, said = optimize(sandbox, "--measure", "--", peers.dotnet(), app, "log-input")
    assert summary["compiled"] == 0 and "after" not in summary and len(logged_runs(sandbox)) == 1
    assert "ReadyToRun already" in said


def test_the_summary_says_what_is_left_and_why(sandbox: Sandbox) -> None:
    words = ["-o", "fast", "--all", "--map", "map.txt", "--", peers.dotnet(), chores(sandbox)]
    printed = sandbox.run("optimize", *words, "emit").stdout
    assert "it asks for the optimizing JIT" in printed and "it is made at run time" in printed
    assert "Chores.Scribble" in (sandbox / "map.txt").read_text()  # which only --all brings in


def test_what_the_training_run_would_inline_is_compiled(sandbox: Sandbox) -> None:
    """F#'s tail calls have the JIT optimise at once, as it does here for all methods."""
    sandbox.env["DOTNET_TieredCompilation"] = "0"
    optimize(sandbox, "--", peers.dotnet(), chores(sandbox), "mix")
    left = programs.run_listing_jit(peers.dotnet(), sandbox / "fast/chores.dll", "mix")[1]
    assert [method for method in left if method.startswith("Chores:")] == []


def test_the_runtime_is_the_one_that_ran(sandbox: Sandbox) -> None:
    app = chores(sandbox)
    framework = {"name": "Microsoft.NETCore.App", "version": "8.0.0"}
    app.with_suffix(".runtimeconfig.json").write_text(
        json.dumps({"runtimeOptions": {"framework": framework}})
    )
    rolling = [peers.dotnet(), "--roll-forward", "Major"]
    assert optimize(sandbox, "--", *rolling, app)[0]["dotnet"] == 10
    assert not any("Main" in method for method in jitted(*rolling, sandbox / "fast" / app.name))
    said = sandbox.run("optimize", "-o", "new", "--", peers.host("8"), app, "log-input", status=1)
    assert "runs on .NET 8" in said.stderr and not (sandbox / "runs.log").exists()


def test_an_app_that_rolls_forward_to_net_11(sandbox: Sandbox) -> None:
    app = chores(sandbox)
    assert optimize(sandbox, "--", peers.host("11"), app)[0]["dotnet"] == 11
    assert not any(
        "Main" in method for method in jitted(peers.host("11"), sandbox / "fast" / app.name)
    )


@pytest.mark.parametrize("way", ["env", "launcher", "shim", "script"])
def test_finds_the_app_however_it_is_started(sandbox: Sandbox, way: str) -> None:
    app = chores(sandbox)
    sandbox.env.update(
        DOTNET_ROOT=str(peers.dotnet().parent), PATH=f"{sandbox.folder}:{os.environ['PATH']}"
    )
    targets.HOST.write_launcher(app.with_suffix(""), app.name)
    targets.HOST.write_launcher(sandbox / "shim", "app/chores.dll")
    (sandbox / "script").write_text('#!/bin/sh\ncd app && dotnet chores.dll "$@"\n')
    peers.executable(sandbox / "script")
    command = {"env": ["env", "X=1", "dotnet", "app/chores.dll"], "launcher": ["app/chores"]}.get(
        way, [way]
    )
    summary, said = optimize(sandbox, *([] if way == "script" else ["--rounds", 1]), "--", *command)
    assert not any(
        "Main" in method for method in jitted(peers.dotnet(), sandbox / "fast" / app.name)
    )
    assert ("still starts the original" in said) == (way in ("shim", "script"))
    if way == "script":
        said = sandbox.run("optimize", "-o", "new", "--measure", "--", way, status=2).stderr
        assert "cannot be made to start the copy" in said
    else:
        assert summary["after"]["jit_methods"] < summary["before"]["jit_methods"]


def test_refusals_come_before_the_app_has_run(sandbox: Sandbox) -> None:
    app = chores(sandbox)
    (sandbox / "taken").mkdir()
    (sandbox / "taken/notes.txt").touch()
    calls: list[tuple[list[Word], int, str]] = [
        (["-o", "taken", "--", peers.dotnet(), app], 1, "did not write"),
        (["-o", "new", "--save-profile", "no/a.mibc", "--", peers.dotnet(), app], 1, "no/a.mibc"),
        (["-o", "new", "--", peers.dotnet(), "run"], 2, "Publish the app"),
        (["-o", "new", "--", peers.dotnet(), "absent.dll"], 2, "no file at it"),
        (["-o", "new", "--map", app, "--", peers.dotnet(), app], 2, app.name),
        (["-o", "new", "--profile", "absent.mibc", "--", peers.dotnet(), app], 1, "absent.mibc"),
        (["-o", "new"], 2, "no app is named"),
    ]
    for words, status, cause in calls:
        said = sandbox.run("optimize", *words, status=status).stderr
        assert cause in said and "Running" not in said
