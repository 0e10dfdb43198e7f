"""Counts, weights and our own records, judged by the real crossgen2, ILC and Mono."""

import json
import re
import subprocess
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

import pytest

from support import compilers, peers, recordings, workloads
from support.converting import convert
from support.counted import changed_build
from support.netpgo import PROGRAM, corpus, run, run_json
from support.profiles import entries, identities, probes

ONLY_OURS = ["--include-methods", "^Counted"]
NO_COUNTS = "Microsoft-Windows-DotNETRuntime:0x6000080018:5"


def read_metadata(file: Path) -> Any:
    return json.loads(workloads.run(peers.dotnet(), workloads.build("ReadMetadata"), file))


@pytest.fixture(name="app", scope="module")
def built_app() -> Path:
    return workloads.build("counted")


@pytest.fixture(name="trace", scope="module")
def counted_and_sampled(tmp_path_factory: pytest.TempPathFactory, app: Path) -> Path:
    trace = tmp_path_factory.mktemp("counted") / "counted.nettrace"
    profiles = "pgo-counts,dotnet-sampled-thread-time"
    run("collect", "--profile", profiles, "-o", trace, "--", peers.dotnet(), app, "spin")
    return trace


@pytest.fixture(name="profile", scope="module")
def converted(trace: Path) -> Path:
    return convert(trace, trace.parent).profile


def as_list(profile: Path, app: Path, folder: Path) -> Path:
    """The same methods, with none of their records."""
    run("dump", profile, "--format", "method-list", "-o", folder / "list.json")
    listing = ["--method-list", folder / "list.json", "-r", app.parent, "-r", peers.framework()]
    run("create-mibc-from-method-list", *listing, "-o", folder / "list.mibc")
    return folder / "list.mibc"


@pytest.mark.parametrize("name", ["method-list", "counts-a", "counts-b"])
def test_another_reader_finds_the_corpus_unchanged_by_a_round_trip(
    tmp_path: Path, name: str
) -> None:
    original = corpus(f"profiles/{name}.mibc")
    with zipfile.ZipFile(original) as archive:
        unzipped = Path(archive.extract(archive.namelist()[0], tmp_path))
    run("merge", original, "-o", tmp_path / "copy.mibc")
    assert read_metadata(tmp_path / "copy.mibc") == read_metadata(unzipped)


def test_known_counts_and_receivers_are_in_the_profile(profile: Path) -> None:
    listed = entries(profile)
    edges = probes(listed["Counted.Program.Branches(int)"], "EdgeLongCount")
    assert sorted(edge["Data"] for edge in edges) == [1, 600, 700]
    edges = probes(listed["Counted.Program.LongLoop()"], "EdgeLongCount")
    assert sorted(edge["Data"] for edge in edges) == [1, 1_000_000]
    count, receivers = probes(listed["Counted.Program.Measure(Counted.IShape)"], "HandleHistogram")
    assert count["Data"] == 20
    assert Counter(receivers["Data"]) == {"Counted.Square": 15, "Counted.Circle": 5, "null": 12}
    [targets] = probes(listed["Counted.Program.Apply(System.Func<int>)"], "HandleHistogramMethods")
    assert targets["Data"].count("Counted.Square.Area()") == 20
    lengths = [each for entry in listed.values() for each in probes(entry, "ValueHistogram")]
    assert any(isinstance(each["Data"], list) for each in lengths)


def test_ranks_and_weights_are_in_the_profile(profile: Path) -> None:
    ours = {name.removeprefix("Counted.Program."): each for name, each in entries(profile).items()}
    ranks = [ours[name]["FirstUseRank"] for name in ("Main(string[])", "Cold(int)", "Hot(int)")]
    assert ranks == sorted(set(ranks))
    assert max(ours, key=lambda name: float(ours[name].get("ExclusiveWeight", 0))) == "Hot(int)"
    heaviest = max(ours["Spin()"]["CallWeights"], key=lambda call: int(call["Weight"]))
    assert heaviest["Method"] == "Counted.Program.Hot(int)"
    assert 0 < heaviest["Weight"] <= ours["Hot(int)"]["ExclusiveWeight"]


def test_a_store_gives_the_same_bytes(tmp_path: Path, trace: Path, profile: Path) -> None:
    run("import", trace, "-o", tmp_path / "a.db")
    assert convert(tmp_path / "a.db", tmp_path).profile.read_bytes() == profile.read_bytes()


@pytest.mark.full
@pytest.mark.parametrize("runtime", ["8", "9"])
def test_32_bit_counts_from_earlier_runtimes(tmp_path: Path, runtime: str) -> None:
    app = workloads.build("counted", runtime=runtime)
    settings = {"DOTNET_TieredPGO_InstrumentOnlyHotCode": "0", "DOTNET_TC_CallCounting": "0"}
    trace = workloads.record(tmp_path / "a.nettrace", peers.host(runtime), app, env=settings)
    branches = entries(convert(trace, tmp_path).profile)["Counted.Program.Branches(int)"]
    assert sorted(edge["Data"] for edge in probes(branches, "EdgeIntCount")) == [1, 600, 700]


def test_a_collection_that_ends_before_the_app_explains_its_lack_of_counts(
    tmp_path: Path, app: Path
) -> None:
    trace = tmp_path / "a.nettrace"
    stop = ["--stopping-event-provider-name", "Microsoft-Windows-DotNETRuntime"]
    stop += ["--stopping-event-event-name", "MethodLoadVerbose"]
    stop += ["--stopping-event-payload-filter", "MethodName:LongLoop"]
    command = [PROGRAM, "collect", "--profile", "pgo-counts", "-o", trace, *stop]
    command += ["--", peers.dotnet(), app, "wait"]
    subprocess.run([str(word) for word in command], capture_output=True, check=True, timeout=120)
    assert "let the app end by itself" in convert(trace, tmp_path).warnings


def test_crossgen2_makes_other_code_from_counts(tmp_path: Path, app: Path, profile: Path) -> None:
    def sizes(name: str, mibc: Path) -> dict[str, str]:
        compilers.crossgen2(app, tmp_path / name / app.name, "--mibc", mibc, "--partial")
        listing = (tmp_path / name / app.name).with_suffix(".map").read_text()
        rows = re.findall(r"\| (0x\w+) +\|[^\n]* (\S+)\s+\(MethodWithGCInfo\)", listing)
        return {method: size for size, method in rows}

    run("merge", profile, profile, "-o", tmp_path / "twice.mibc")
    plain, counted = sizes("plain", as_list(profile, app, tmp_path)), sizes("counted", profile)
    measure = "counted_Counted_Program__Measure"
    assert plain.keys() == counted.keys() and plain[measure] != counted[measure]
    assert sizes("twice", tmp_path / "twice.mibc")[measure] == counted[measure]


@pytest.mark.parametrize("layout", ["exclusiveweight", "hotcold", "pettishansen"])
def test_crossgen2_lays_hot_methods_first(
    tmp_path: Path, app: Path, profile: Path, layout: str
) -> None:
    flags = ["--mibc", str(profile), "--method-layout", layout]
    order = [name.split("__")[-1] for name in compilers.crossgen2(app, tmp_path / app.name, *flags)]
    usual = [name.split("__")[-1] for name in compilers.crossgen2(app, tmp_path / app.name)]
    assert usual.index("Hot") > usual.index("NeverCalled")
    assert order.index("Hot") < order.index("NeverCalled")
    if layout == "exclusiveweight":
        assert order[0] == "Hot"
    if layout == "pettishansen":
        assert abs(order.index("Hot") - order.index("Spin")) == 1


def test_crossgen2_passes_over_our_records(tmp_path: Path, app: Path) -> None:
    trace = workloads.record(tmp_path / "a.nettrace", peers.dotnet(), app, providers=NO_COUNTS)
    ranked = convert(trace, tmp_path).profile
    summary = run_json("dump", ranked, "-o", tmp_path / "a.json")
    assert summary["with_rank"] and not summary["with_counts"]
    replaced = [name for name, entry in entries(ranked).items() if "ReplacedInLoop" in entry]
    assert replaced == ["Counted.Program.LongLoop()"]
    images = []
    for mibc in (ranked, as_list(ranked, app, tmp_path)):
        assert len(compilers.crossgen2(app, tmp_path / app.name, "--mibc", mibc, "--partial")) > 15
        images.append((tmp_path / app.name).read_bytes())
    assert images[0] == images[1]


@pytest.mark.full
@pytest.mark.unsanitized
def test_ilc_makes_other_code_from_counts_behind_our_records(
    tmp_path: Path, app: Path, trace: Path
) -> None:
    counted = convert(trace, tmp_path, *ONLY_OURS).profile
    plain = workloads.record(tmp_path / "a.nettrace", peers.dotnet(), app, providers=NO_COUNTS)
    ranked = convert(plain, tmp_path, *ONLY_OURS).profile
    without = compilers.ilc(app, tmp_path)
    assert compilers.ilc(app, tmp_path, f"--mibc:{ranked}") == without
    steered = compilers.ilc(app, tmp_path, f"--mibc:{counted}")
    changed = {name for name in without if steered.get(name) != without[name]}
    assert "counted_Counted_Program__Measure" in changed


def test_a_stale_entry_costs_no_live_one(tmp_path: Path, app: Path, profile: Path) -> None:
    newer = changed_build(
        tmp_path,
        ("Branches", "Forks"),
        ("Circle", "Disc"),
        ("Hot(int seed)", "Hot(int seed, bool unused = false)"),
    )
    report = run_json("check", profile, "-r", newer.parent, "-r", peers.framework())
    assert {(each["method"], each["reason"]) for each in report["stale"]} == {
        ("Counted.Program.Branches(int)", "missing_method"),
        ("Counted.Circle..ctor()", "missing_type"),
        ("Counted.Circle.Area()", "missing_type"),
        ("Counted.Program.Hot(int)", "changed_signature"),
    }
    before = compilers.crossgen2(app, tmp_path / app.name, "--mibc", profile, "--partial")
    after = compilers.crossgen2(newer, tmp_path / app.name, "--mibc", profile, "--partial")
    assert after == [name for name in before if not re.search("Branches|Circle|Hot", name)]
    [ours] = [each for each in report["assemblies"] if each["name"] == "counted"]
    assert ours["crossgen2_alone"] == len(after) == len(before) - 4

    fresh = tmp_path / "fresh.mibc"
    run("check", profile, "-r", newer.parent, "--min-resolved", "100", status=1)
    run("check", profile, "-r", newer.parent, "--min-resolved", "99", "--prune", "-o", fresh)
    run("check", fresh, "-r", newer.parent, "--min-resolved", "100")
    assert len(identities(fresh)) == report["resolved"]
    assert not re.search(r"Counted\.(Circle|Program\.Hot)", run("dump", fresh).stdout)


@pytest.mark.full
def test_an_old_profile_compiles_more_once_rewritten(tmp_path: Path) -> None:
    """In dotnet-pgo's layout, crossgen2 also drops the entry after each stale one."""
    original, rewritten = corpus("profiles/counts-b.mibc"), tmp_path / "rewritten.mibc"
    run("merge", original, "-o", rewritten)
    core = peers.framework() / "System.Private.CoreLib.dll"
    before, after = (
        set(compilers.crossgen2(core, tmp_path / core.name, "--mibc", each, "--partial"))
        for each in (original, rewritten)
    )
    assert before < after


def test_check_counts_the_entries_that_a_stale_one_takes_with_it(tmp_path: Path) -> None:
    original, rewritten = corpus("profiles/counts-b.mibc"), tmp_path / "rewritten.mibc"
    run("merge", original, "-o", rewritten)
    before, after = (
        run_json("check", each, "-r", peers.framework()) for each in (original, rewritten)
    )
    assert 0 < before["crossgen2"]["at_risk"] <= len(before["stale"])
    assert after["stale"] and after["crossgen2"]["at_risk"] == 0
    assert "follow a stale entry" in run("check", original, "-r", peers.framework()).stdout


def test_check_says_what_each_compiler_will_use(tmp_path: Path, app: Path, profile: Path) -> None:
    said = run("check", profile, "-r", app.parent).stdout
    assert "resolve (100.0%)" in said and "labelled for another runtime" in said
    assert re.search(r"ILC +uses the counts of [1-9]", said)
    assert "it needs counts" in run("check", as_list(profile, app, tmp_path), "-r", app).stdout
    run("merge", profile, "--compressed", "-o", tmp_path / "zipped.mibc")
    assert "zipped" in run_json("check", tmp_path / "zipped.mibc", "-r", app)["mono"]["refusal"]
    missing = run_json("check", profile, "-r", peers.framework())["stale"]
    assert {(each["reason"], each["missing"]) for each in missing} == {
        ("missing_assembly", "counted")
    }


def mono_references(app: Path) -> list[str]:
    return [f"--reference={each}" for each in (app, *compilers.mono_libraries())]


def compiled_from_the_app(app: Path, profile: Path) -> tuple[set[str], int]:
    """The app's methods that Mono compiles, and how many it says that the profile gave it."""
    methods, printed = compilers.mono(app, profile)
    added = re.search(r"Added (\d+) methods", printed)
    return {each for each in methods if re.search(r" Counted\.\S+:", each)}, int(
        added[1]
    ) if added else 0


@pytest.mark.full
@pytest.mark.parametrize("name", ["app.mibc", "app.aotprofile"])
def test_mono_compiles_what_ran(tmp_path: Path, app: Path, trace: Path, name: str) -> None:
    run("create-mibc", "-t", trace, "--runtime", "mono", "-o", tmp_path / name)
    compiled, added = compiled_from_the_app(app, tmp_path / name)
    ours = [name for name in entries(tmp_path / name) if name.startswith("Counted.")]
    assert added == len(ours) == 21
    for method in (
        "Cold (int)",
        "Cold (string)",
        "Inner:Deep",
        "<T_REF>:Swap",
        "Point>:Swap",
        "Hot",
    ):
        assert any(method in each for each in compiled), method
    assert not any("NeverCalled" in each for each in compiled)


@pytest.mark.full
def test_check_foretells_what_mono_takes(tmp_path: Path, app: Path, trace: Path) -> None:
    coreclr = convert(trace, tmp_path, *ONLY_OURS).profile
    for_mono = convert(trace, tmp_path, *ONLY_OURS, "--runtime", "mono").profile
    assert "Skipping .mibc profile" in compilers.mono(app, coreclr)[1]
    for profile in (coreclr, for_mono):
        foretold = run_json("check", profile, *mono_references(app))["mono"]["methods"]
        assert foretold == compiled_from_the_app(app, profile)[1]


@pytest.mark.full
def test_mono_finds_every_signature_that_we_spell(tmp_path: Path) -> None:
    """Its compiler matches an .aotprofile's signatures as text, and a .mibc's by structure."""
    app = recordings.generics()
    trace = workloads.record(tmp_path / "a.nettrace", peers.dotnet(), app)
    flags = ["--include-methods", "Signatures", "--runtime", "mono"]
    added = []
    for name in ("a.mibc", "a.aotprofile"):
        run("create-mibc", "-t", trace, *flags, "-o", tmp_path / name)
        added.append(compiled_from_the_app(app, tmp_path / name)[1])
    # Mono spells all function pointers alike, so two of the overloads are one to an .aotprofile.
    assert added == [13, 12]
    run("merge", tmp_path / "a.aotprofile", *mono_references(app.parent), "-o", tmp_path / "b.mibc")
    back = [name for name in identities(tmp_path / "a.mibc") if "unmanaged" not in name]
    assert identities(tmp_path / "b.mibc") == back
