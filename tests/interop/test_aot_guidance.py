"""A profile's counts and histograms change how fast our code is, and never what it does."""

import os
import re
from pathlib import Path

import pytest

from support import netpgo, peers, programs, targets, workloads
from support.netpgo import Word
from support.programs import NO_TIERING
from support.targets import Target

CHOICES = range(7)
LOOPS = ("Steps", "Virtuals", "Widens", "Makes", "Invokes", "Sums", "Stores", "Walks")


@pytest.mark.parametrize("target", targets.each())
@pytest.mark.parametrize("trained, options", [(0, []), (1, []), (4, []), (0, ["-define:STALE"])])
def test_true_misleading_and_stale_profiles(
    target: Target, trained: int, options: list[str], tmp_path: Path
) -> None:
    profile = targets.HOST.profile(tmp_path / "app.mibc", workloads.build("Guesses"), trained)
    app = workloads.build("Guesses", options=options)
    copy, _ = target.compile(app, tmp_path / "copy", "--all", "--profile", profile)
    expected = target.run(app, *CHOICES)
    for stress in "01" if target == targets.HOST else "0":
        env = {**NO_TIERING, "DOTNET_GCStress": stress}
        printed, jitted = programs.run_listing_jit(*target.command(copy), *CHOICES, env=env)
        assert printed == expected
        assert [name for name in jitted if name.removeprefix("Program:").startswith(LOOPS)] == []


@pytest.mark.parametrize("target", targets.each())
@pytest.mark.parametrize("trained", [0, 1])
def test_without_tiers_the_types_that_training_made_are_guessed(
    target: Target, trained: int, tmp_path: Path
) -> None:
    app = workloads.build("Guesses")
    profile = targets.HOST.profile(tmp_path / "app.mibc", app, trained)
    untiered = programs.without_tiers(app, tmp_path / "app")
    flags: list[Word] = ["--profile", profile, "--all"]
    copy, summary = target.compile(untiered, tmp_path / "copy", *flags)
    assert summary["without_tiering"]
    assert target.run(copy, *CHOICES) == target.run(app, *CHOICES)
    listing = netpgo.run(
        "aot", untiered, *flags, "-o", tmp_path / "x", "--disasm", "Program.Names("
    )
    assert f"handle of {['Cat', 'Dog'][trained]}" in listing.stdout


@pytest.mark.parametrize(
    "settings, is_configured_off, is_off",
    [
        ({}, False, False),
        ({"DOTNET_TieredCompilation": "0"}, False, True),
        ({"COMPlus_TieredCompilation": "0"}, False, True),
        ({"DOTNET_TieredCompilation": "1"}, True, False),
        ({"DOTNET_TieredCompilation": "1", "COMPlus_TieredCompilation": "0"}, False, False),
        ({"DOTNET_TieredCompilation": "no"}, True, True),
        ({"DOTNET_TieredCompilation": ""}, False, False),
    ],
)
def test_tiering_is_off_when_the_runtime_would_have_it_off(
    settings: dict[str, str], is_configured_off: bool, is_off: bool, tmp_path: Path
) -> None:
    app = workloads.build("Guesses")
    app = programs.without_tiers(app, tmp_path / "app") if is_configured_off else app
    _, jitted = programs.run_listing_jit(*targets.HOST.command(app), 0, env=settings)
    assert any("Tier" in method for method in jitted) != is_off
    env = {**os.environ, **settings}
    summary = netpgo.run_json("aot", app, "--all", "-o", tmp_path / "copy", env=env)
    assert summary["without_tiering"] == is_off


@pytest.mark.parametrize(
    "trained, method, guessed, gone",
    [
        (0, "Steps", "handle of Plain", "Plain.Next"),
        (1, "Steps", "handle of Counts", "Counts.Next"),
        (0, "Virtuals", "handle of Overrides", "Overrides.Next"),
        (0, "Invokes", "code of Program", "<Main>b__"),
        (1, "Sums", "handle of System.Collections.Generic.List<int>+Enumerator", "Enumerator.Move"),
    ],
)
def test_the_likely_target_is_inlined(
    trained: int, method: str, guessed: str, gone: str, tmp_path: Path
) -> None:
    app = workloads.build("Guesses")
    profile = targets.HOST.profile(tmp_path / "app.mibc", app, trained)
    flags: list[Word] = [
        "--profile",
        profile,
        "-o",
        tmp_path / "copy",
        "--disasm",
        f"Program.{method}(",
    ]
    listing = netpgo.run("aot", app, *flags).stdout
    assert guessed in listing
    assert not re.search(rf"call .*; (?!virtual).*{re.escape(gone)}| idiv ", listing)


def test_only_a_loop_of_avoidable_calls_is_left_to_the_jit(tmp_path: Path) -> None:
    app = workloads.build("Loops")
    profile = targets.HOST.profile(tmp_path / "app.mibc", app, 1)
    copy, summary = targets.HOST.compile(app, tmp_path / "copy", "--profile", profile)
    printed, jitted = programs.run_listing_jit(*targets.HOST.command(copy), 1)
    left = {name.split("(")[0] for name in jitted if name.startswith("Program:")}
    assert left == {"Program:Collections", "Program:Reversing"}
    assert summary["reasons"]["its loop would stay slower than the JIT's"] == len(left)
    results = [
        [line.split()[:2] for line in each.splitlines()]
        for each in (printed, targets.HOST.run(app, 1))
    ]
    assert results[0] == results[1]


def test_a_read_only_divisor_and_a_loops_range_check_are_gone(tmp_path: Path) -> None:
    flags: list[Word] = ["--all", "-o", tmp_path / "copy", "--disasm"]
    app = workloads.build("Loops")
    assert "div " not in netpgo.run("aot", app, *flags, "Program.BitCounts(").stdout
    assert "out of range" not in netpgo.run("aot", app, *flags, "Program.Scanning(").stdout


@pytest.mark.parametrize("target", targets.each())
@pytest.mark.parametrize(
    "method, passes", [("Matrices", {"hoist", "invert"}), ("Particles", {"constants"})]
)
def test_loops_get_their_passes_on_every_target(
    target: Target, method: str, passes: set[str], tmp_path: Path
) -> None:
    flags: list[Word] = ["--all", "-o", tmp_path / "copy", *target.aot_flags(), "--print-ir"]
    listing = netpgo.run("aot", workloads.build("Loops"), *flags, "--disasm", f"Program.{method}(")
    assert passes <= set(re.findall(r"; after (\w+)", listing.stdout))


def test_an_app_without_tiers_is_trained_with_them(tmp_path: Path) -> None:
    app = programs.without_tiers(workloads.build("Guesses"), tmp_path / "app")
    flags: list[Word] = ["-o", tmp_path / "copy", "--save-profile", tmp_path / "app.mibc"]
    assert (
        "Tiered compilation is off"
        in netpgo.run("optimize", *flags, "--", peers.dotnet(), app, 0).stdout
    )
    flags = [
        "--profile",
        tmp_path / "app.mibc",
        "-o",
        tmp_path / "x",
        "--disasm",
        "Program.Invokes(",
    ]
    assert "code of Program" in netpgo.run("aot", app, *flags).stdout
