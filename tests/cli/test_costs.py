"""Allocations, locks, exceptions, loads and comparisons: each report beside its view."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest

from support.events import rows
from support.netpgo import FIXTURES, Word, run, run_json
from support.sampled import MS, Sampled, query, top, with_costs

MAIN = "App::Main"


def listed(source: Path, report: str, key: str, by: str, *flags: Word) -> list[Any]:
    return [tuple(row.values()) for row in run_json("report", source, report, *flags)[key][by]]


@pytest.fixture(params=["trace", "store"])
def source(request: pytest.FixtureRequest, tmp_path: Path) -> Path:
    trace = with_costs().save(tmp_path)
    if request.param == "trace":
        return trace
    for flags in (
        ["--providers", "Nothing"],
        list[str](),
        list[str](),
    ):  # copies of one recording count once
        run("import", trace, "-o", tmp_path / "a.db", *flags)
    return tmp_path / "a.db"


def test_who_allocates(source: Path) -> None:
    by_type = [
        ("System.Byte[]", 3, 3_000_000),
        ("System.Collections.Generic.List<int>", 1, 500_000),
    ]
    assert listed(source, "allocations", "allocations", "by_type") == by_type
    by_site = [("App.Load()", 3, 3_000_000), ("App.Main()", 1, 500_000)]
    assert listed(source, "allocations", "allocations", "by_method") == by_site
    assert query(source, "SELECT type, samples, bytes FROM allocations") == by_type
    assert query(source, "SELECT method, samples, bytes FROM allocations") == by_site
    assert " 85.7%        3.0        3  App.Load()" in run("report", source, "allocations").stdout


def test_who_waits_for_locks_even_at_the_end(source: Path) -> None:
    waits = [("App.Stuck()", 1, 30 * MS), ("App.Load()", 1, 7 * MS)]
    assert listed(source, "locks", "lock_waits", "by_method") == waits
    found = query(source, "SELECT method, wait_ms, tid FROM lock_waits")
    assert found == [("App.Load()", 7, 2), ("App.Stuck()", 30, 2)]


def test_who_throws(source: Path) -> None:
    assert listed(source, "exceptions", "exceptions", "by_type") == [("App.Failure", 2)]
    assert listed(source, "exceptions", "exceptions", "by_method") == [("App.Load()", 2)]
    found = query(source, "SELECT type, method, thrown FROM throws")
    assert found == [("App.Failure", "App.Load()", 2)]


def test_each_moment_of_loading_counts_once(source: Path) -> None:
    assert query(source, "SELECT kind, name, load_ms FROM loads") == [
        ("type", "App.Outer", 4),
        ("assembly", "Lib", 5),
    ]
    assert listed(source, "loads", "class_constructors", "by_type") == [("App.Tables", 6, 6 * MS)]
    found = query(source, "SELECT method, samples FROM class_constructors")
    assert found == [("App.Tables..cctor()", 6)]
    keys = ("assembly_load_ns", "type_load_ns", "class_constructor_ns")
    assert [run_json("report", source, "startup")[key] for key in keys] == [5 * MS, 4 * MS, 6 * MS]
    early = run_json("report", source, "startup", "--until", "0.0000001")
    assert [early[key] for key in keys] == [0, 0, 0]


def test_what_was_not_recorded_says_how_to_record_it(tmp_path: Path) -> None:
    trace = with_costs().save(tmp_path)
    for report in ("allocations", "locks", "exceptions", "loads"):
        printed = run("report", trace, report, "--providers", "Nothing").stdout
        assert "not recorded" in printed and "collect has by default" in printed
    assert run_json("report", trace, "startup", "--providers", "Nothing")["type_loads"] is None


def test_what_changed_between_two_traces(tmp_path: Path) -> None:
    traces = []
    for second, (slow, gone) in enumerate([(10, 4), (50, 0)]):
        app = Sampled()
        app.trace.start_second = second
        app.compile("App::Slow", jit_ms=slow)
        app.sample(MAIN, "App::Same", count=7)
        app.sample(MAIN, "App::Slow", count=slow)
        app.sample(MAIN, "App::Gone", count=gone)
        traces.append(app.save(tmp_path, f"{second}.nettrace"))
    hot = run_json("report", traces[1], "topN", "--baseline", traces[0])["changes"]
    changes = [("App.Slow()", 10, 50), ("App.Gone()", 4, 0)]
    assert [(c["method"], c["before_ns"] / MS, c["after_ns"] / MS) for c in hot] == changes
    jit = run_json("report", traces[1], "startup", "--baseline", traces[0])
    assert (jit["baseline"]["jitted"], jit["jitted"]) == (4, 4)
    for report in ("topN", "startup"):
        printed = run("report", traces[1], report, "--baseline", traces[0]).stdout
        assert "+40.0       10.0       50.0  App.Slow()" in printed
    run("import", *traces, "-o", tmp_path / "a.db")
    columns = "SELECT method, before_ms, after_ms FROM"
    assert query(tmp_path / "a.db", f"{columns} hot_method_changes") == changes
    assert query(tmp_path / "a.db", f"{columns} jit_changes LIMIT 1") == changes[:1]
    empty = Sampled().save(tmp_path)
    assert "no samples" in run("report", traces[0], "topN", "--baseline", empty, status=1).stderr


def table_sizes(store: Path, where: str) -> dict[str, Any]:
    tables = rows(store, "SELECT name FROM sqlite_schema WHERE type = 'table'")
    with closing(sqlite3.connect(store)) as database:
        columns = {
            name: [c[1] for c in database.execute(f"PRAGMA table_info({name})")]
            for (name,) in tables
        }
    kept = (name for name, each in columns.items() if "run_id" in each)
    return {name: rows(store, f"SELECT count(*) FROM {name} WHERE {where}") for name in kept}


def test_a_store_of_version_1_is_read_as_it_is_and_migrated_whole(tmp_path: Path) -> None:
    store, written = tmp_path / "a.db", gzip.decompress((FIXTURES / "store-1.db.gz").read_bytes())
    store.write_bytes(written)
    [(last_run,)] = rows(store, "SELECT max(run_id) FROM runs")
    old_runs = f"run_id <= {last_run}"
    hot, sizes = top(store), table_sizes(store, old_runs)
    views = ("startup_methods", "samples", "throws", "allocations", "gc_pauses")
    counts = [query(store, f"SELECT count(*) FROM {view} WHERE {old_runs}") for view in views]
    events = query(store, "SELECT * FROM events")
    run("report", store, "html", "-o", tmp_path / "a.html")
    assert store.read_bytes() == written

    run("import", Sampled().save(tmp_path), "-o", store)
    assert rows(store, "PRAGMA user_version") == [(2,)] and top(store) == hot
    assert [
        rows(store, f"SELECT count(*) FROM {view} WHERE {old_runs}") for view in views
    ] == counts
    assert query(store, "SELECT * FROM events") == events
    after = table_sizes(store, old_runs)
    derived = ("stacks", "method_totals", "call_totals", "compilations")
    assert all(after[name] == size for name, size in sizes.items() if name not in derived)
