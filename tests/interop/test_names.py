"""A name that `report` prints picks its method in `aot --why` and in a profile's filters."""

import json
from pathlib import Path

from support import peers, recordings, workloads
from support.netpgo import FIXTURES, run, run_json
from support.sampled import query


def test_why_and_disasm_take_every_name_of_a_report(tmp_path: Path) -> None:
    app = recordings.generics()
    trace = workloads.record(tmp_path / "app.nettrace", peers.dotnet(), app)
    run("create-mibc", "-t", trace, "-o", tmp_path / "app.mibc")
    compile = ["aot", app.parent, "--profile", tmp_path / "app.mibc", "-o", tmp_path / "out"]
    sql = "SELECT DISTINCT method FROM startup_methods WHERE assembly IN ('generics', 'shapes')"
    names = [name for (name,) in query(trace, f"{sql} AND method NOT LIKE 'dynamicClass%'")]
    assert len(names) > 30
    assert [
        name for name in names if not run(*compile, "--why", name).stdout.count("\n  is ")
    ] == []
    nested = next(name for name in names if ">." in name and not name.endswith("()"))
    assert "ret" in run(*compile, "--disasm", nested.split("(")[0] + "(...)").stdout


def test_a_filter_takes_a_name_of_a_report(tmp_path: Path) -> None:
    trace, profile = FIXTURES / "generics.nettrace", tmp_path / "app.mibc"
    methods = run_json("report", trace, "startup", "-n", 10**6)["methods"]
    names = [each["method"] for each in methods if each["assembly"] == "generics"]
    for name in [next(each for each in names if mark in each) for mark in ("[]", "T0", ">.")]:
        for text in (name, name.split("(")[0] + "(...)"):
            run(
                "create-mibc", "-t", trace, "-r", FIXTURES, "-o", profile, "--include-methods", text
            )
            kept = [each["Method"] for each in json.loads(run("dump", profile).stdout)["Methods"]]
            own_name = name.split("(")[0].rsplit(".", 1)[1]
            assert kept and all(own_name in each for each in kept)
