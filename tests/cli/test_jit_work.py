"""Every count of the JIT's work agrees with the JIT's events; what was not recorded is not 0."""

import gzip
import json
import random
import re
from pathlib import Path
from typing import Any

import pytest

from support import clr
from support.events import event_counts, rows
from support.netpgo import FIXTURES, corpus, run, run_json
from support.sampled import APP, MS, Sampled, names, query

TIER_0, TIER_1, OPTIMIZED = 3, 4, 2
HELPER = 0x10


def page_data(source: Path) -> Any:
    page = run("report", source, "html", "-o", "-").stdout
    return json.loads(re.findall(r'application/json">(.*?)</script>', page, re.S)[0])


def work(source: Path) -> tuple[int, int]:
    """First calls and later tiers, once the report, the page and the views agree on them."""
    report = run_json("report", source, "startup")
    counts = report["jitted"], report["recompiled"]
    assert tuple(page_data(source)["jit"][2:6:3]) == counts
    for sql in (
        "SELECT sum(jitted), sum(recompiled) FROM jit_by_assembly",
        "SELECT sum(is_first_call), (SELECT count(*) FROM tier_changes) FROM jit_compilations",
    ):
        assert query(source, sql) == [counts]
    return counts


def jit(app: Sampled, handle: int, method: str, tier: int, token: int = 0x06000001) -> None:
    identity = (handle, APP, token, names(method))
    app.trace.add(*clr.jitting_started(*identity))
    app.trace.add(*clr.method_code(*identity, app.trace.now << 8, flags=clr.JITTED | tier << 7))


def look_up(app: Sampled, handle: int, method: str, *, finds: bool) -> None:
    app.trace.add(*clr.entry_point(handle, names(method), handle << 32 if finds else 0))


def with_a_side_car() -> Sampled:
    """What fixtures/store-1-look-ups.db.gz was imported from."""
    app = Sampled()
    for handle in (1, 2):
        look_up(app, handle, f"App::Found{handle}", finds=False)
        look_up(app, handle, f"App::Found{handle}", finds=True)
    jit(app, 2, "App::Found2", TIER_1)
    look_up(app, 3, "App::Missed", finds=False)
    jit(app, 3, "App::Missed", TIER_0)
    look_up(app, 4, "App::PInvoke", finds=False)
    for handle in (5, 6, 5):
        jit(app, handle, "dynamicClass::IL_STUB_PInvoke", OPTIMIZED, token=0)
    app.trace.add(*clr.method_code(7, APP, 0x06000007, names("App::Early"), 0x7000, when="end"))
    return app


def assert_side_car_is_counted(source: Path) -> None:
    assert work(source) == (4, 1)
    report = run_json("report", source, "startup")
    assert (report["precompiled"], report["jitted_unseen"]) == (2, 1)
    assert query(source, "SELECT method, was_looked_up FROM precompiled_misses") == [
        ("App.Missed()", 1)
    ]
    assert query(source, "SELECT from_tier, to_tier FROM tier_changes") == [
        ("precompiled", "tier1")
    ]
    found = "SELECT is_precompiled FROM startup_methods WHERE method LIKE 'App.Found%'"
    assert query(source, found) == [(1,), (1,)]


def test_a_failed_look_up_is_no_compilation(tmp_path: Path) -> None:
    assert_side_car_is_counted(with_a_side_car().save(tmp_path))


def test_a_store_of_the_first_release_gives_the_right_counts(tmp_path: Path) -> None:
    store, written = tmp_path / "old.db", (FIXTURES / "store-1-look-ups.db.gz").read_bytes()
    store.write_bytes(gzip.decompress(written))
    trace = with_a_side_car().save(tmp_path)
    assert rows(store, "SELECT sum(jitted) FROM jit_by_assembly") == [(5,)]
    assert_side_car_is_counted(store)
    assert run("report", store, "startup").stdout == run("report", trace, "startup").stdout
    assert "may only read" in run("sql", store, "DROP VIEW compilations", status=1).stderr
    assert store.read_bytes() == gzip.decompress(written)

    rows(store, "CREATE VIEW mine AS SELECT count(*) FROM jit_by_assembly")
    other = Sampled()
    other.trace.start_second = 1
    run("import", other.save(tmp_path, "other.nettrace"), "-o", store)
    assert rows(store, "SELECT sum(jitted) FROM jit_by_assembly") == [(4,)]
    assert rows(store, "SELECT * FROM mine") == [(2,)]
    run("import", trace, "-o", store)
    assert_side_car_is_counted(store)


@pytest.mark.parametrize("seed", range(3))
def test_any_mix_of_look_ups_and_tiers_adds_up(tmp_path: Path, seed: int) -> None:
    chance, app = random.Random(seed), Sampled()
    first = later = 0
    for handle in range(1, 200):
        method = f"App::M{chance.randrange(20)}"  # instantiations that read alike
        if chance.random() < 0.7:
            look_up(app, handle, method, finds=False)
        if chance.random() < 0.5:
            look_up(app, handle, method, finds=True)
        elif chance.random() < 0.9:
            jit(app, handle, method, TIER_0)
            first += 1
        else:
            continue
        for tier in chance.choice([(), (TIER_1,), (7, TIER_1)]):
            jit(app, handle, method, tier)
            later += 1
    assert work(app.save(tmp_path)) == (first, later)


@pytest.mark.parametrize("name", ["core30-win-x64.nettrace.zip", "net10-win-jit.nettrace"])
def test_real_traces_agree_with_their_jit_events(name: str) -> None:
    trace = corpus(f"traces/{name}")
    assert sum(work(trace)) == event_counts(trace)["MethodJittingStarted"]


@pytest.mark.parametrize("name", ["mono.nettrace.gz", "net11.nettrace.gz"])
def test_other_runtimes_agree_with_their_jit_events(name: str) -> None:
    trace = FIXTURES / name
    assert sum(work(trace)) == event_counts(trace)["MethodJittingStarted"]


def test_mono_reports_no_gc_pauses() -> None:
    trace = FIXTURES / "mono.nettrace.gz"
    assert run_json("report", trace, "startup")["gc_pauses"] is None
    assert re.search("GC pauses +not recorded", run("report", trace, "startup").stdout)
    assert query(trace, "SELECT gc_pauses FROM recorded") == [(0,)]


def test_a_wrapper_of_monos_has_its_jit_time(tmp_path: Path) -> None:
    app = Sampled()
    app.trace.add(*clr.jitting_started(1, APP, 0x06000001, names("App::PInvoke")))
    for flags in (HELPER, HELPER | clr.JITTED, HELPER | clr.JITTED):
        helper = clr.method_code(2, APP, 0, names("App::wrapper"), 0x7000, flags=flags)
        app.trace.add(*helper, time=app.trace.now + MS)
    assert query(app.save(tmp_path), "SELECT jit_ms FROM jit_compilations") == [(2,)]


def test_what_was_not_recorded_is_not_zero(tmp_path: Path) -> None:
    app = Sampled()
    look_up(app, 1, "App::Missed", finds=False)
    app.trace.add(*clr.method_code(1, APP, 0x06000001, names("App::Missed"), 0x7000, when="end"))
    trace = app.save(tmp_path)
    report = run_json("report", trace, "startup")
    assert {report[key] for key in ("jitted", "jit_ns", "recompiled", "gc_pauses")} == {None}
    printed = run("report", trace, "startup").stdout
    assert "JIT for first calls not recorded" in printed and " ms" not in printed
    assert "GC pauses           not recorded" in printed and "Rundown lists 1 method " in printed
    assert page_data(trace)["recorded"] == [1, 1, 0, 0, 0]
    assert query(trace, "SELECT * FROM jit_by_assembly") == [("App", None, None, 0, None, None)]
    assert query(trace, "SELECT method, jit_ms FROM precompiled_misses") == [("App.Missed()", None)]


def test_a_sum_over_runs_says_how_many_recorded_it(tmp_path: Path) -> None:
    for second in range(2):
        app = Sampled()
        app.trace.start_second = second
        app.compile("App::Main", jit_ms=2)
        if second:
            app.collect(1, 0, pause_ms=3)
        run("import", app.save(tmp_path), "-o", tmp_path / "both.db")
    printed = run("report", tmp_path / "both.db", "startup").stdout
    assert re.search(r"GC pauses +1 +3.0 ms  recorded in 1 of the runs", printed)
    assert run_json("report", tmp_path / "both.db", "startup")["jit_ns"] == 4 * MS
    pauses = "SELECT pause_ms, bridge_ms, weak_reference_wait_ms FROM gc_pauses"
    assert query(tmp_path / "both.db", pauses) == [(3, None, None)]
