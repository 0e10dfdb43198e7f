"""dump, merge and compare-mibc, on the corpus and on profiles with chosen counts."""

import json
import re
import shutil
import struct
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from support.converting import ONLY_THE_APP, TRACE, convert
from support.netpgo import PROGRAM, corpus, run, run_json
from support.profiles import (
    BLOCK,
    EDGE,
    HANDLE_COUNT,
    LONG_EDGE,
    METHODS,
    TYPES,
    area_data,
    counted_profile,
    entries,
    identities,
    probes,
)

CORPUS = {
    "method-list.mibc": (405, 0),
    "counts-a.mibc": (554, 132),
    "counts-b.mibc": (629, 170),
    "android-default.aotprofile": (2885, 0),
    "maui-app.aotprofile": (5480, 0),
}
AOTPROFILE_HEADER = b"AOTPROFILE\0\0\1\0"


@pytest.fixture(name="app")
def profile_of_the_fixture(tmp_path: Path) -> Path:
    return convert(TRACE, tmp_path, *ONLY_THE_APP).profile


@pytest.mark.parametrize("flags", [[], ["--format", "method-list"]])
def test_a_damaged_name_is_dumped_as_valid_text(app: Path, flags: list[str]) -> None:
    app.write_bytes(app.read_bytes().replace(b"CallAll", b"Call\xff\x1bl"))
    assert re.search(r"Call\ufffd\\(u001b|\\x1B)l", run("dump", app, *flags).stdout)


@pytest.mark.parametrize("name", CORPUS)
def test_the_corpus_round_trips(tmp_path: Path, name: str) -> None:
    original, copy = corpus(f"profiles/{name}"), tmp_path / name
    summary = run_json("merge", "-i", original, "-o", copy)
    assert (summary["methods"], summary["with_counts"]) == CORPUS[name]
    assert run("dump", copy).stdout == run("dump", original).stdout


def test_merging_the_corpus_gives_the_sums(tmp_path: Path) -> None:
    def totals(profile: Path) -> Counter[object]:
        found: Counter[object] = Counter()
        for entry in json.loads(run("dump", profile).stdout)["Methods"]:
            for edge in probes(entry, "Edge"):
                found[entry["Identity"], edge["ILOffset"], edge["Other"]] += edge["Data"]
            for table in probes(entry, "HandleHistogramTypes"):
                found.update((entry["Identity"], table["ILOffset"], each) for each in table["Data"])
        return found

    first, second = corpus("profiles/counts-a.mibc"), corpus("profiles/counts-b.mibc")
    run("merge", "--input", first, "--input", second, "--output", tmp_path / "sum.mibc")
    assert +totals(tmp_path / "sum.mibc") == totals(first) + totals(second) != Counter()
    assert set(identities(tmp_path / "sum.mibc")) == {*identities(first), *identities(second)}


def test_the_bare_form_is_the_default_and_every_form_is_read(tmp_path: Path, app: Path) -> None:
    assert app.read_bytes().startswith(b"MZ")
    run("merge", app, "--compressed", "-o", tmp_path / "a.mibc")
    with zipfile.ZipFile(tmp_path / "a.mibc") as archive:
        assert archive.read("a.mibc.dll") == app.read_bytes()
    renamed = (tmp_path / "a.mibc").rename(tmp_path / "renamed.bin")
    assert run("dump", "-i", renamed).stdout == run("dump", "-i", app).stdout
    with open(renamed) as stream:
        assert run("dump", "-i", "-", stdin=stream).stdout == run("dump", "-i", app).stdout


def test_a_profile_for_mono_is_bare_labelled_and_concrete(tmp_path: Path) -> None:
    app = corpus("profiles/counts-a.mibc")
    summary = run_json("merge", app, "--runtime", "mono", "-o", tmp_path / "m.mibc")
    assert (summary["runtime"], summary["with_counts"]) == ("Mono", 0)
    dumped = run("dump", tmp_path / "m.mibc").stdout
    assert json.loads(dumped)["Config"]["Runtime"] == "Mono"
    assert "__Canon" in run("dump", app).stdout and "__Canon" not in dumped
    zipped = ["--compressed", "-o", tmp_path / "z.mibc"]
    assert "Mono cannot" in run("merge", app, "--runtime", "mono", *zipped, status=2).stderr
    assert "Mono cannot" in run("merge", tmp_path / "m.mibc", *zipped).stderr


@pytest.mark.parametrize(
    "first, second, kind, total",
    [
        ((EDGE, 5), (EDGE, 7), "EdgeIntCount", 12),
        ((EDGE, 2**31 - 1), (EDGE, 1), "EdgeLongCount", 2**31),
        ((EDGE, 5), (LONG_EDGE, 2**40), "EdgeLongCount", 2**40 + 5),
        ((LONG_EDGE, 2**53 + 1), (LONG_EDGE, 2), "EdgeLongCount", 2**53 + 3),
        ((LONG_EDGE, 2**63 - 1), (LONG_EDGE, 9), "EdgeLongCount", 2**63 - 1),
    ],
)
def test_counts_add_and_widen(
    tmp_path: Path, first: tuple[int, int], second: tuple[int, int], kind: str, total: int
) -> None:
    for name, (width, count) in {"a": first, "b": second}.items():
        counted_profile(tmp_path / f"{name}.mibc", [(2, width, 4, [count])])
    run("merge", "-i", tmp_path / "?.mibc", "-o", tmp_path / "sum.mibc")
    assert area_data(tmp_path / "sum.mibc") == [(0, "NumRuns", 2, None), (2, kind, 4, total)]


def test_each_table_of_a_call_stays_behind_its_own_count(tmp_path: Path) -> None:
    site = [(1, HANDLE_COUNT, 0, [1]), (1, TYPES, 0, [1, 0])]
    site += [(1, HANDLE_COUNT, 0, [2]), (1, METHODS, 0, [0, 1])]
    profile = counted_profile(tmp_path / "a.mibc", site)
    run("merge", profile, profile, "-o", tmp_path / "sum.mibc")
    merged = [data for *_, data in area_data(tmp_path / "sum.mibc")[1:]]
    assert merged == [2, ["unknown", "null"] * 2, 4, ["null", "unknown"] * 2]


def test_include_reference_keeps_what_lies_wholly_within(tmp_path: Path, app: Path) -> None:
    run("merge", app, "--include-reference", "generics", "-o", tmp_path / "one.mibc")
    kept = entries(tmp_path / "one.mibc")
    assert list(kept) == [name for name in entries(app) if "Shapes." not in name]
    assert "Generics.Program.Size<Shapes.Point>()" in entries(app)
    said = run("merge", app, "--include-reference", "shapes.dll", "-o", tmp_path / "x", status=1)
    assert "without a folder or .dll" in said.stderr


def test_the_first_configuration_stands_and_others_warn(tmp_path: Path, app: Path) -> None:
    run("merge", app, "--runtime", "mono", "-o", tmp_path / "m.mibc")
    result = run("merge", app, tmp_path / "m.mibc", "-o", tmp_path / "sum.mibc", "--json")
    assert "its Runtime is 'Mono'" in result.stderr
    assert json.loads(result.stdout)["runtime"] == "CoreClr"


def test_an_input_is_never_the_output(tmp_path: Path, app: Path) -> None:
    before = app.read_bytes()
    assert run("merge", tmp_path / "*.mibc", "-o", app, status=None).returncode
    assert run("dump", app, "-o", app, status=None).returncode
    assert app.read_bytes() == before


def test_the_link_named_dotnet_pgo_takes_its_flags(tmp_path: Path, app: Path) -> None:
    link = tmp_path / "dotnet-pgo"
    link.symlink_to(PROGRAM)
    words = ["merge", "--input", app, "--output", tmp_path / "a.mibc", "--compressed", "false"]
    assert run(*words, "--verbose", "minimal", program=link).stdout == ""
    assert (tmp_path / "a.mibc").read_bytes() == app.read_bytes()


@pytest.mark.parametrize(
    "contents, words",
    [
        (b"", "empty: no profile starts at offset 0"),
        (b"hello", "not a profile"),
        (b"Nettrace\x14", "a trace, not a profile"),
        (b"MZ", "PE header"),
        (b"PK\3\4", "zip archive"),
        (b"AOTPROFILE", "is empty: it ends at offset 10, before any method. Mono's profiler"),
        (AOTPROFILE_HEADER[:-2], "is empty: it ends at offset 12"),
        (AOTPROFILE_HEADER, "is empty: it ends at offset 14"),
        (AOTPROFILE_HEADER + b"\x07" + bytes(4), "kind 7 at offset 14"),
        (AOTPROFILE_HEADER + b"\x01" + bytes(12) + b"\x09", "kind 9 at offset 27"),
        (
            AOTPROFILE_HEADER + b"\x01" + bytes(4) + b"\xff" * 4,
            "cut short in the record at offset 14",
        ),
        (AOTPROFILE_HEADER + struct.pack("<B3i", 3, 0, 1, 5), "record at offset 14 is malformed"),
        (b"AOTPROFILE\0\0\2\0", "version 0x20000"),
    ],
)
def test_what_is_no_profile_is_named(tmp_path: Path, contents: bytes, words: str) -> None:
    (tmp_path / "bad").write_bytes(contents)
    said = run("dump", tmp_path / "bad", status=1).stderr
    assert words in said and str(tmp_path / "bad") in said


def test_an_aotprofile_without_methods_warns(tmp_path: Path) -> None:
    (tmp_path / "a.aotprofile").write_bytes(AOTPROFILE_HEADER + bytes(5))
    assert "holds no methods" in run("dump", tmp_path / "a.aotprofile").stderr


def test_an_aotprofile_needs_assemblies_only_to_change_format(tmp_path: Path, app: Path) -> None:
    legacy, both = tmp_path / "a.aotprofile", tmp_path / "both.aotprofile"
    run("merge", app, "-o", legacy)
    run("merge", legacy, app, "-o", both)
    assert both.read_bytes() == legacy.read_bytes()
    compared = run_json("compare-mibc", legacy, app)
    assert compared["first"]["only_here"] == [] and compared["in_both"] == len(identities(legacy))
    assert "--reference" in run("merge", legacy, "-o", tmp_path / "b.mibc", status=1).stderr


def test_compare_lists_the_methods_that_one_side_has(tmp_path: Path, app: Path) -> None:
    fewer = convert(TRACE, tmp_path, *ONLY_THE_APP, "--exclude-methods", r"\.Area\(int32\)").profile
    compared = run_json("compare-mibc", "-i", app, "-i", fewer)
    assert compared["first"]["only_here"] == ["Shapes.Geometry.Area(int)"]
    assert compared["second"]["only_here"] == []
    assert "Shapes.Geometry.Area(int)" in run("compare-mibc", app, fewer).stdout


def test_compare_measures_overlap_and_draws_the_worst(tmp_path: Path) -> None:
    def profile(name: str, first: int, second: int, target: int = 8) -> Path:
        counted = [(0, EDGE, 4, [first]), (4, EDGE, target, [second]), (0, BLOCK, 0, [first])]
        return counted_profile(tmp_path / f"{name}.mibc", counted)

    one, other = profile("one", 90, 10), profile("other", 2, 8)
    compared = run_json("compare-mibc", one, other, "--dump-worst-overlap-graphs-to", tmp_path)
    assert compared["edge_overlap"]["mean"] == pytest.approx(0.2 + 0.1)
    assert compared["edge_overlap"]["mean_squared_error"] == pytest.approx(70**2)
    assert compared["block_overlap"]["mean"] == 1
    drawn = (tmp_path / "1-Shapes.Geometry.Area.dot").read_text()
    assert 'IL_0000 -> IL_0004 [label="90.00% vs 20.00%"]' in drawn
    reshaped = run_json("compare-mibc", one, profile("reshaped", 90, 10, target=9))
    assert reshaped["mismatched_flow_graphs"] == ["Shapes.Geometry.Area(int)"]


def test_compare_follows_the_guesses_at_virtual_calls(tmp_path: Path) -> None:
    first, second = corpus("profiles/counts-a.mibc"), corpus("profiles/counts-b.mibc")
    same = run_json("compare-mibc", first, shutil.copy(first, tmp_path))
    assert same["changed_calls"] == [] and same["devirtualized_alike"] > 20
    changed = run_json("compare-mibc", first, second)["changed_calls"]
    assert changed and all(call["first"] != call["second"] for call in changed)
