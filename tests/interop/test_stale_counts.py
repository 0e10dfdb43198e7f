"""Counts of one build of a real program, held against another."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import peers, targets, workloads
from support.converting import convert
from support.counted import SOURCE, changed_build
from support.netpgo import run, run_json
from support.profiles import entries, probes

BRANCHES, MAIN = "Counted.Program.Branches(int)", "Counted.Program.Main(string[])"
SAME_SIZE = ("i % 7 == 0", "i % 5 == 0")
# Moves the tokens of every table that Main uses, and the number in its lambdas' names.
ELSEWHERE = (
    "static class Program\n{",
    "class Added { public int Field = 1; public string M() => Field + Path(); string Path() => "
    '"added".ToUpper(); }\nstatic class Program\n{\n    static void First() { }',
)
HASH = "NetPgo.BodyHash".encode("utf-16-le")


@dataclass
class Build:
    app: Path
    trace: Path
    profile: Path


def trained(folder: Path, app: Path) -> Build:
    trace = folder / "app.nettrace"
    run("collect", "--profile", "pgo-counts", "-o", trace, "--", peers.dotnet(), app)
    return Build(app, trace, convert(trace, folder, "--include-methods", "^Counted").profile)


@pytest.fixture(name="old", scope="module")
def first_build(tmp_path_factory: pytest.TempPathFactory) -> Build:
    return trained(tmp_path_factory.mktemp("old"), workloads.build("counted"))


@pytest.fixture(name="new", scope="module")
def second_build(tmp_path_factory: pytest.TempPathFactory) -> Build:
    folder = tmp_path_factory.mktemp("new")
    return trained(folder, changed_build(folder, SAME_SIZE, ELSEWHERE))


def edges(profile: Path, method: str) -> list[int]:
    return [probe["Data"] for probe in probes(entries(profile)[method], "Edge")]


def without_hashes(profile: Path, folder: Path) -> Path:
    """Under a name that no reader knows."""
    assert HASH in profile.read_bytes()
    (folder / "plain.mibc").write_bytes(profile.read_bytes().replace(HASH, b"X" + HASH[1:]))
    return folder / "plain.mibc"


def pruned(profile: Path, app: Path, folder: Path) -> tuple[int, Path]:
    report = run_json("check", profile, "-r", app, "--prune", "-o", folder / "fresh.mibc")
    return report["outdated_counts"], folder / "fresh.mibc"


def shorter(folder: Path) -> Path:
    loop = re.search(r"for \(int i = 0; i < rounds.*?\n        }", SOURCE.read_text(), re.DOTALL)
    assert loop
    return changed_build(folder, (loop.group(), "sink = rounds;"))


def test_every_counted_body_has_a_hash_that_fits_its_build(tmp_path: Path, old: Build) -> None:
    whole = convert(old.trace, tmp_path).profile
    listed = entries(whole).values()
    assert all(("BodyHash" in each) == ("InstrumentationData" in each) for each in listed)
    report = run_json("check", whole, "-r", old.app, "-r", peers.framework())
    assert report["outdated_counts"] == 0 and sum("BodyHash" in each for each in listed) > 100


def test_only_the_changed_method_is_pruned(tmp_path: Path, old: Build, new: Build) -> None:
    outdated, fresh = pruned(old.profile, new.app, tmp_path)
    assert outdated == 1 and edges(fresh, BRANCHES) == []
    assert edges(fresh, MAIN) == edges(old.profile, MAIN) != []


def test_a_call_of_another_method_is_a_change(tmp_path: Path, old: Build) -> None:
    other = changed_build(tmp_path, ("LongLoop();", "Spin();"))
    outdated, fresh = pruned(old.profile, other, tmp_path)
    assert outdated == 1 and edges(fresh, MAIN) == []


def test_without_hashes_only_offsets_tell(tmp_path: Path, old: Build, new: Build) -> None:
    plain = without_hashes(old.profile, tmp_path)
    assert pruned(plain, new.app, tmp_path)[0] == 0
    outdated, fresh = pruned(plain, shorter(tmp_path), tmp_path)
    assert outdated == 1 and edges(fresh, BRANCHES) == []
    assert run("merge", plain, old.profile, "-o", tmp_path / "sum.mibc").stderr.count("warn") == 0
    assert edges(tmp_path / "sum.mibc", BRANCHES) == [2 * n for n in edges(plain, BRANCHES)]


@pytest.mark.parametrize("is_given", [True, False])
def test_merging_keeps_one_builds_counts(
    tmp_path: Path, old: Build, new: Build, is_given: bool
) -> None:
    merged, kept = tmp_path / "sum.mibc", old if is_given else new
    flags = [f"--reference={old.app}"] if is_given else []
    said = run("merge", old.profile, new.profile, "-o", merged, *flags).stderr
    assert ("differ in the references: 1" if is_given else "another build") in said
    assert edges(old.profile, BRANCHES) != edges(new.profile, BRANCHES)
    assert edges(merged, BRANCHES) == edges(kept.profile, BRANCHES)
    assert sum(edges(merged, MAIN)) == 2 * sum(edges(old.profile, MAIN))
    assert pruned(merged, kept.app, tmp_path)[0] == 0


def test_a_store_of_two_builds_keeps_the_later(tmp_path: Path, old: Build, new: Build) -> None:
    run("import", old.trace, new.trace, "-o", tmp_path / "both.db")
    profile = convert(tmp_path / "both.db", tmp_path).profile
    assert edges(profile, BRANCHES) == edges(new.profile, BRANCHES)


def test_converting_against_another_build(tmp_path: Path, old: Build) -> None:
    profile = convert(old.trace, tmp_path, "-r", shorter(tmp_path)).profile
    assert edges(profile, BRANCHES) == [] and edges(profile, MAIN) == edges(old.profile, MAIN)


@pytest.mark.parametrize(
    "given, is_guessed",
    [(["stale"], False), (["stale without hashes"], True), (["true", "stale"], True)],
)
def test_aot_takes_no_guess_from_another_body(
    tmp_path: Path, given: list[str], is_guessed: bool
) -> None:
    source = workloads.SOURCES / "Guesses/Program.cs"
    edited = source.read_text().replace("int number = 0;", "int number = 2;")
    assert edited != source.read_text()
    (tmp_path / "Program.cs").write_text(edited)
    app = workloads.build("Guesses", sources=[tmp_path / "Program.cs"])
    stale = targets.HOST.profile(tmp_path / "stale.mibc", workloads.build("Guesses"), 0)
    profiles = {
        "stale": stale,
        "stale without hashes": without_hashes(stale, tmp_path),
        "true": targets.HOST.profile(tmp_path / "true.mibc", app, 0),
    }
    flags = [f"--profile={profiles[each]}" for each in given]
    listing = run("aot", app, *flags, "-o", tmp_path / "copy", "--disasm", "Program.Steps(").stdout
    assert "Program.Steps(" in listing and ("handle of Plain" in listing) == is_guessed
