"""Several builds of one assembly, in one trace or one store, on the real runtime."""

import shutil
from pathlib import Path

import pytest

from support import peers, workloads
from support.converting import convert
from support.netpgo import run

WITH_PDB, WITHOUT_PDB = "-debug:portable", "-debug-"


def plugin(debug: str, *defined: str) -> Path:
    options = [debug, *(f"-define:{each}" for each in defined)]
    return workloads.build("plugin", library=True, options=options)


def record(trace: Path, *plugins: Path) -> Path:
    return workloads.record(trace, peers.dotnet(), workloads.build("plugin_host"), *plugins)


def record_elsewhere(trace: Path, *plugins: Path) -> Path:
    """So that the traced paths lead nowhere."""
    gone = trace.with_name("gone")
    copies = [shutil.copytree(each.parent, gone / each.parent.name) / each.name for each in plugins]
    record(trace, *copies)
    shutil.rmtree(gone)
    return trace


@pytest.mark.parametrize("debug", [WITH_PDB, WITHOUT_PDB])
@pytest.mark.parametrize("is_given", [True, False])
def test_two_builds_in_one_trace_are_both_used(tmp_path: Path, debug: str, is_given: bool) -> None:
    one, two = plugin(debug), plugin(debug, "TWO")
    trace = (record_elsewhere if is_given else record)(tmp_path / "t", one, two)
    conversion = convert(trace, tmp_path, *(["-r", one, "-r", two] if is_given else []))
    assert conversion.named("<OnlyInTwo>") + conversion.named("Plugin.Only") == [
        "Holder<OnlyInTwo>.Hold(OnlyInTwo)",
        "Plugin.OnlyOne()",
        "Plugin.OnlyTwo()",
    ]
    if debug == WITH_PDB:
        assert conversion.named("Plugin.Size<") == ["Plugin.Size<Left>()"]
        assert conversion.warnings == ""
    else:
        assert conversion.named("Plugin.Size<") == []
        assert "no PDB id to tell one build from another" in conversion.warnings
    pruned = tmp_path / "pruned.mibc"
    run("check", conversion.profile, "-r", two, "--prune", "-o", pruned)
    assert "Holder<OnlyInTwo>.Hold" in run("dump", pruned).stdout


def test_a_build_that_was_not_given_is_asked_for(tmp_path: Path) -> None:
    one, two = plugin(WITH_PDB), plugin(WITH_PDB, "TWO")
    conversion = convert(record(tmp_path / "t", one, two), tmp_path, "-r", one)
    assert conversion.named("Plugin.Only") == ["Plugin.OnlyOne()"]
    assert "Give that build as a --reference" in conversion.warnings


def test_a_given_build_with_no_pdb_id_is_trusted_by_its_names(tmp_path: Path) -> None:
    ran = plugin(WITHOUT_PDB)
    conversion = convert(record_elsewhere(tmp_path / "t", ran), tmp_path, "-r", ran)
    assert conversion.named("Plugin.Size<") == ["Plugin.Size<Left>()"] and conversion.warnings == ""


def test_a_given_build_that_differs_only_in_what_is_never_named(tmp_path: Path) -> None:
    trace = record_elsewhere(tmp_path / "t", plugin(WITHOUT_PDB))
    conversion = convert(trace, tmp_path, "-r", plugin(WITHOUT_PDB, "SWAPPED"))
    assert conversion.named("Plugin.Size<") == [] and conversion.named("OnlyOne")
    assert conversion.summary["left_out"]["unconfirmed_token"] == 1


@pytest.mark.parametrize("where", ["one trace", "two paths", "rebuilt in place"])
@pytest.mark.parametrize("is_given", [True, False])
def test_a_name_in_one_build_says_nothing_of_anothers_token(
    tmp_path: Path, where: str, is_given: bool
) -> None:
    """The first build runs Size<Left>. The second names Right, which has the token of that Left."""
    builds = [plugin(WITHOUT_PDB), plugin(WITHOUT_PDB, "SWAPPED", "NAMES_RIGHT")]
    traces = [record(tmp_path / "t", *builds)] if where == "one trace" else []
    for number, build in enumerate([] if traces else builds):
        if where == "rebuilt in place":
            builds[number] = Path(shutil.copy(build, tmp_path))
        traces.append(record(tmp_path / f"t{number}", builds[number]))
    run("import", *traces, "-o", tmp_path / "a.db")
    conversion = convert(tmp_path / "a.db", tmp_path, *(["-r", builds[1]] if is_given else []))
    assert conversion.named("Holder<Right>") and not conversion.named("Size<Right>")
