"""Real libraries, compiled and then run on inputs that their profile never saw."""

from pathlib import Path

import pytest

from support import netpgo, programs, targets, workloads
from support.targets import Target

NAMES = [
    pytest.param(name, marks=[pytest.mark.full] if name in ("Script", "Compiler") else [])
    for name in programs.LIBRARIES
]
UNSEEN_SEEDS = (2, 3)
# A small first generation makes the collector walk our frames hundreds of times.
COLLECTING = {**programs.NO_TIERING, "DOTNET_GCgen0size": "10000"}
LOOPS = "it needed on-stack replacement (OSR)"


def contents(folder: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("target", targets.each(in_ci=[Target("win-x64", "11")]))
def test_same_output_as_the_jit(
    name: str, target: Target, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    """The profile is recorded on the host, whatever the target."""
    if name == "Compiler":
        targets.skip_in_ci(target)
        for setting in target.with_cryptography().items():
            monkeypatch.setenv(*setting)
    app, listing = programs.build(name), tmp_path / "map.txt"
    host = Target(targets.HOST_PLATFORM, target.runtime)
    profile = host.profile(tmp_path / "app.mibc", app, programs.TRAINING_SEED)
    some, _ = target.compile(app, tmp_path / "some", "--profile", profile, "--map", listing)
    every, _ = target.compile(app, tmp_path / "all", "--all")
    for seed in UNSEEN_SEEDS[: 2 if target == targets.HOST else 1]:
        expected, before = programs.run_listing_jit(*target.command(app), seed)
        for copy, most_left in (some, 0.1), (every, 0.25):
            output, after = programs.run_listing_jit(*target.command(copy), seed, env=COLLECTING)
            assert output == expected
            left, usual = (len(programs.first_compilations(each)) for each in (after, before))
            print(f"{copy.parent.name}: the JIT compiled {left} methods in place of {usual}")
            assert left < usual * most_left
        assert target.run(some, seed) == expected

    rows = [line.split("\t") for line in listing.read_text().splitlines()]
    plain = [row for row in rows if "<" not in row[2].partition("(")[0].replace("+<", "")]
    counted = [row for row in plain if row[3] != LOOPS]
    compiled = sum(row[1] != "-" for row in counted)
    print(f"compiled {compiled} of {len(counted)} methods that are not generic")
    assert compiled >= 0.98 * len(counted) > 100


def test_same_bytes_for_any_thread_count(tmp_path: Path) -> None:
    app = programs.build("Json")
    for jobs in (1, 7):
        netpgo.run("aot", app.parent, "--all", "-j", jobs, "-o", tmp_path / str(jobs))
    assert contents(tmp_path / "1") == contents(tmp_path / "7")


def test_methods_near_the_profile(tmp_path: Path) -> None:
    source = tmp_path / "Near.cs"
    source.write_text(
        """using static System.Console;
        class Shape { public override string ToString() => $"shape {GetHashCode() * 0}"; }
        class P {
            static void Main(string[] words) { if (words.Length > 0) First(); }
            static void First() { Write(1); Second(); Loops(); Write(new Shape()); }
            static void Second() { Write(2); Third(); }
            static void Third() => Write(3);
            static void Loops() { for (int i = 4; i < 6; i++) Write(i); } }"""
    )
    app = workloads.build("Near", sources=[source])
    profile = targets.HOST.profile(tmp_path / "app.mibc", app)

    def left_by(nearby: int) -> set[str]:
        flags = "--profile", profile, "--nearby", nearby
        copy, _ = targets.HOST.compile(app, tmp_path / str(nearby), *flags)
        printed, jitted = programs.run_listing_jit(*targets.HOST.command(copy), "other")
        assert printed == "12345shape 0"
        return {name.split("(")[0] for name in jitted if name.startswith(("P:", "Shape:T"))}

    assert left_by(0) == {"P:First", "P:Second", "P:Third", "P:Loops", "Shape:ToString"}
    assert left_by(2) == {"P:Third", "P:Loops"}
