"""A profile's counts and histograms change how fast our code is, and never what it does."""

import re
from pathlib import Path

import pytest

from support import netpgo, programs, targets, workloads
from support.netpgo import Word
from support.programs import NO_TIERING
from support.targets import Target

CHOICES = range(7)
LOOPS = ("Steps", "Virtuals", "Widens", "Makes", "Invokes", "Sums")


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
