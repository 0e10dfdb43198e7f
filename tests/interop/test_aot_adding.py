"""An image of crossgen2's gets the methods that it lacks, and keeps all that it had."""

import random
import struct
from pathlib import Path

import pytest

from support import languages, netpgo, peers, programs, targets, workloads
from support.programs import NO_TIERING
from support.targets import Target


def profiles(app: Path, folder: Path) -> tuple[Path, Path]:
    """Of a run, and of about half its methods."""
    whole, half = folder / "whole.mibc", folder / "half.mibc"
    programs.profile(whole, peers.dotnet(), app)
    chosen = "--include-methods", r"[a-eg-n]\(", "--exclude-methods", r"^System\."
    netpgo.run("create-mibc", "--trace", whole.with_suffix(".nettrace"), "-o", half, *chosen)
    return whole, half


def own_methods(jitted: list[str]) -> list[str]:
    framework = "System.", "Internal."
    return [each for each in programs.first_compilations(jitted) if not each.startswith(framework)]


@pytest.mark.parametrize("target", targets.each(in_ci=targets.OTHER_PLATFORMS))
@pytest.mark.parametrize("name", ["Constructs", "Lines"])
def test_each_compiler_supplies_half(target: Target, name: str, tmp_path: Path) -> None:
    """Inlining across assemblies gives the base's manifest rows of its own."""
    app = languages.build(name)
    whole, half = profiles(app, tmp_path)
    flags = ["--partial", "--mibc", half, "--opt-cross-module:*"]
    ready = programs.precompile(app, tmp_path / "ready", *flags, target=target)
    copy, summary = target.compile(ready, tmp_path / "copy", "--profile", whole)
    afresh = target.compile(app, tmp_path / "afresh", "--profile", whole)[1]
    assert afresh["compiled"] / 5 < summary["compiled"] < afresh["compiled"]
    assert {file.name for file in copy.parent.glob("*.dll")} == {app.name}

    expected, before = programs.run_listing_jit(*target.command(ready))
    if target.is_windows and name == "Constructs":  # Wine mistakes an overflowing division
        expected = Target("linux-x64", target.runtime).run(app)
    stress = {**NO_TIERING, "DOTNET_GCgen0size": "10000"}
    printed, after = programs.run_listing_jit(*target.command(copy), env=stress)
    assert printed == expected
    assert len(own_methods(after)) < len(own_methods(before)) / 4


@pytest.mark.full
@pytest.mark.unsanitized
@pytest.mark.parametrize("target", [targets.HOST, Target("win-x64", "10")], ids=str)
def test_the_framework_of_a_self_contained_app(target: Target, tmp_path: Path) -> None:
    """.NET 10's images lack some of the methods that compile an expression."""
    app = programs.build("Json")
    profile = target.profile(tmp_path / "app.mibc", app, programs.TRAINING_SEED)
    launcher = target.self_contained(app, tmp_path / "app")
    summary = netpgo.run_json("aot", launcher.parent, "--profile", profile, "-o", tmp_path / "copy")
    printed, jitted = programs.run_listing_jit(
        *target.emulator(), tmp_path / "copy" / launcher.name, programs.TRAINING_SEED
    )
    assert printed == workloads.run(*target.emulator(), launcher, programs.TRAINING_SEED)
    assert "System.Linq.Expressions" in {image["name"] for image in summary["images"]}
    left = programs.first_compilations(jitted)
    assert not [method for method in left if method.startswith("System.Linq.Expressions")]


@pytest.fixture(scope="module")
def functional(tmp_path_factory: pytest.TempPathFactory) -> tuple[Path, Path]:
    """F# as PublishReadyToRun leaves it, and its profile."""
    folder = tmp_path_factory.mktemp("functional")
    app = programs.precompile(languages.build("Functional"), folder / "app")
    return app, programs.profile(folder / "app.mibc", peers.dotnet(), app)


@pytest.mark.full
def test_tail_calls_and_the_side_car(functional: tuple[Path, Path], tmp_path: Path) -> None:
    app, profile = functional
    summary = netpgo.run_json("aot", app, "--profile", profile, "-o", tmp_path / "copy")
    assert {image["name"] for image in summary["images"]} == {"Functional", "FSharp.Core"}
    assert summary["sidecar"] not in (None, "hook")
    checked = netpgo.run_json("check", tmp_path / "copy")
    assert checked["applying"] == checked["methods"] > 0

    expected, before = programs.run_listing_jit(peers.dotnet(), app)
    hook = {"DOTNET_STARTUP_HOOKS": str(workloads.build("Collector", library=True))}
    copy = tmp_path / "copy" / app.name
    assert workloads.run(peers.dotnet(), copy, env={**hook, **NO_TIERING}) == expected
    after = programs.run_listing_jit(peers.dotnet(), copy)[1]
    assert len(programs.first_compilations(after)) < len(programs.first_compilations(before)) / 5


def test_a_damaged_base_is_refused_or_compiled(tmp_path: Path) -> None:
    profile, half = profiles(workloads.build("Lines"), tmp_path)
    app = programs.precompile(workloads.build("Lines"), tmp_path / "app", "--partial", "-m", half)
    whole = app.read_bytes()
    header = whole.index(b"RTR\0")
    size = 16 + 12 * struct.unpack_from("<I", whole, header + 12)[0]
    for seed in range(40):
        choose, damaged = random.Random(seed), bytearray(whole)
        damaged[header + choose.randrange(8, size)] = choose.choice([0, 1, 0x7F, 0xFF])
        app.write_bytes(damaged)
        result = netpgo.run("aot", app, "--profile", profile, "-o", tmp_path / "out", status=None)
        assert result.returncode in (0, 1), seed
