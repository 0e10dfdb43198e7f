"""The store: what import puts in it, and what importing again does."""

import itertools
import random
import sqlite3
import struct
import subprocess
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest

from support import clr
from support.converting import ONLY_THE_APP, TRACE, convert
from support.events import event_counts, rows
from support.netpgo import PROGRAM, run, run_json
from support.nettrace import I32, RUNTIME, STRING, Field, Kind, Trace, utf16

AREA = ("Shapes.Geometry", "Area", "int32  (int32)")
# The JIT's events, with its counts; and the look-ups of precompiled code.
JIT_ONLY, PRECOMPILED_ONLY = f"{RUNTIME}:0x10000000010:5", f"{RUNTIME}:0x2000000000:5"


def contents(store: Path) -> Any:
    """What a store says, free of the ids that it happened to give."""
    compilations = """
        SELECT fingerprint, is_precompiled, missed_precompiled, tier, time_ns, duration_ns, address,
            size, il_size, tid FROM compilations JOIN methods USING (method_id) ORDER BY position"""
    return [
        rows(store, compilations),
        rows(store, "SELECT fingerprint FROM methods ORDER BY 1"),
        rows(store, "SELECT fingerprint FROM types ORDER BY 1"),
        rows(store, "SELECT handle, path, load_ns, unload_ns FROM modules ORDER BY 1"),
        rows(store, "SELECT events, truncated, damage FROM traces"),
        rows(store, "SELECT pid, runtime, command_line FROM runs"),
        rows(store, "PRAGMA foreign_key_check"),
    ]


@pytest.fixture(name="whole")
def imported_whole(tmp_path: Path) -> Path:
    run("import", TRACE, "-o", tmp_path / "whole.db")
    return tmp_path / "whole.db"


def test_each_compilation_is_a_row(whole: Path) -> None:
    jitted = "SELECT count(*) FROM compilations WHERE duration_ns AND size AND tier NOT NULL"
    assert rows(whole, jitted) == [(event_counts(TRACE)["MethodJittingStarted"],)]
    main = """
        SELECT assemblies.name, is_precompiled, tier, identity
        FROM compilations JOIN methods USING (method_id) JOIN assemblies USING (assembly_id)
        WHERE methods.name = 'Main'"""
    assert rows(whole, main) == [("generics", 0, "tier0", "exact")]
    assert rows(whole, "SELECT count(*) > 500 FROM compilations WHERE is_precompiled") == [(1,)]
    assert rows(whole, "PRAGMA user_version") == [(2,)]


def test_the_same_trace_gives_the_same_store(tmp_path: Path, whole: Path) -> None:
    run("import", TRACE, "-o", "again.db", cwd=tmp_path)
    assert (tmp_path / "again.db").read_bytes() == whole.read_bytes()


def test_a_reader_leaves_the_store_as_it_is(tmp_path: Path, whole: Path) -> None:
    before = whole.read_bytes()
    assert run_json("info", whole)["traces"] == run_json("info", TRACE)["traces"]
    convert(whole, tmp_path, *ONLY_THE_APP)
    assert whole.read_bytes() == before


@pytest.mark.parametrize("filters", itertools.permutations([JIT_ONLY, PRECOMPILED_ONLY, "None"]))
def test_filters_add_up(tmp_path: Path, whole: Path, filters: list[str]) -> None:
    for providers in filters:
        run("import", TRACE, "--providers", providers, "-o", tmp_path / "parts.db")
    assert contents(tmp_path / "parts.db") == contents(whole)


@pytest.mark.parametrize("seed", range(6))
def test_copies_of_any_length_and_filter_count_once(tmp_path: Path, whole: Path, seed: int) -> None:
    chance, data, store = random.Random(seed), TRACE.read_bytes(), tmp_path / "parts.db"
    both = f"{JIT_ONLY},{PRECOMPILED_ONLY}"
    copies = [(chance.randrange(2000, len(data)), chance.choice([JIT_ONLY, both])) for _ in "ab"]
    copies += [(len(data), both)] * 2
    chance.shuffle(copies)
    for size, providers in copies:
        (tmp_path / "copy").write_bytes(data[:size])
        run("import", tmp_path / "copy", "--providers", providers, "-o", store)
    assert contents(store) == contents(whole)
    from_store, from_trace = (convert(each, tmp_path, *ONLY_THE_APP) for each in (store, TRACE))
    assert from_store.profile.read_bytes() == from_trace.profile.read_bytes()


def run_of(build: bytes, handle: int, second: int) -> Trace:
    trace = Trace(start_second=second)
    trace.add(*clr.module(handle + 1, "shapes.dll", pdb_id=build * 16))
    trace.add(*clr.jitting_started(handle, handle + 1, 0x06000006, AREA))
    return trace


def test_a_method_id_is_one_method_of_one_build_across_traces(tmp_path: Path) -> None:
    runs = [run_of(b"a", 0x100, 0), run_of(b"a", 0x900, 1), run_of(b"b", 0x100, 2)]
    files = [trace.save(tmp_path / f"{trace.start_second}") for trace in runs]
    run("import", *files, "-o", tmp_path / "a.db")
    query = "SELECT run_id, method_id FROM compilations ORDER BY 1"
    assert rows(tmp_path / "a.db", query) == [(1, 1), (2, 1), (3, 2)]
    run("import", tmp_path / "a.db", "-o", tmp_path / "b.db")
    assert rows(tmp_path / "b.db", query) == [(1, 1), (2, 1), (3, 2)]


def test_runtime_ids_are_scoped_by_time_and_process(tmp_path: Path) -> None:
    trace = Trace(version=6)
    for name, process in (("first", 100), ("elsewhere", 200), ("second", 100)):
        for record in (
            clr.module(1, f"/{name}.dll"),
            clr.bulk_type(2, 1, 0x02000002),
            clr.method_details(3, 2, 0x06000001),
            clr.jitting_started(3, 1, 0x06000001, ("T", "M", "void  ()")),
            clr.module(1, f"/{name}.dll", when="unload"),
        ):
            trace.add(*record, process=process)
    run("import", trace.save(tmp_path / "t"), "-o", tmp_path / "a.db")
    query = """
        SELECT pid, assemblies.name, types.assembly_id = methods.assembly_id
        FROM compilations JOIN runs USING (run_id) JOIN methods USING (method_id)
        JOIN assemblies USING (assembly_id) JOIN types USING (type_id) ORDER BY time_ns"""
    expected = [(100, "first", 1), (200, "elsewhere", 1), (100, "second", 1)]
    assert rows(tmp_path / "a.db", query) == expected


def test_a_bad_trace_costs_only_itself(tmp_path: Path, whole: Path) -> None:
    (tmp_path / "bad").write_text("not a trace")
    run("import", tmp_path / "bad", "-o", tmp_path / "a.db", status=1)
    assert not (tmp_path / "a.db").exists()
    run("import", tmp_path / "bad", TRACE, "-o", tmp_path / "a.db", status=1)
    assert contents(tmp_path / "a.db") == contents(whole)


def test_imports_at_once_all_land(tmp_path: Path) -> None:
    files = [run_of(b"a", 0x100, second).save(tmp_path / f"{second}") for second in range(6)]
    commands = ([PROGRAM, "import", file, TRACE, "-o", tmp_path / "a.db"] for file in files)
    imports = [subprocess.Popen([*map(str, each)], stdout=subprocess.DEVNULL) for each in commands]
    assert [each.wait() for each in imports] == [0] * 6
    assert rows(tmp_path / "a.db", "SELECT count(*) FROM traces") == [(7,)]


@pytest.mark.parametrize(
    "change, said",
    [
        ("PRAGMA user_version = 99", "has version 99"),
        ("PRAGMA application_id = 7", "not a netpgo store"),
    ],
)
def test_a_store_that_is_not_ours_to_read_is_refused_untouched(
    whole: Path, change: str, said: str
) -> None:
    rows(whole, change)
    before = whole.read_bytes()
    assert said in run("import", TRACE, "-o", whole, status=1).stderr
    assert said in run("info", whole, status=1).stderr
    assert whole.read_bytes() == before


def test_a_store_that_was_edited_into_nonsense(tmp_path: Path, whole: Path) -> None:
    with closing(sqlite3.connect(whole)) as database, database:
        database.execute("UPDATE types SET arguments = json_array(type_id)")
    assert "damaged" in run("create-mibc", "-t", whole, "-o", tmp_path / "a.mibc", status=1).stderr


def test_the_name_of_a_store_is_only_a_name(tmp_path: Path) -> None:
    for name in (":memory:", "file:a.db?mode=memory"):
        run("import", TRACE, "-o", name, cwd=tmp_path)
        assert run_json("info", name, cwd=tmp_path)["events"] > 0


def test_wordy_events_do_not_upset_the_order_of_others(tmp_path: Path) -> None:
    """As JSON they pass the limit on what is held for sorting, though the trace is far below it."""
    trace, method = Trace(), (7, 1, 0x06000001, ("App", "Main", "void  ()"))
    wordy = Kind("App", 1, "State", fields=tuple(Field(f"{n}" * 900, I32) for n in range(10)))
    trace.add(*clr.module(1, "App.dll"), time=1)
    trace.add(*clr.method_code(*method, 0x1000, when="unload"), time=9000)
    for _ in range(8000):
        trace.add(wordy, bytes(40))
    trace.add(*clr.method_code(*method, 0x1000), time=5000, thread=2)
    run("import", trace.save(tmp_path / "t"), "-o", tmp_path / "a.db")
    assert rows(tmp_path / "a.db", "SELECT time_ns, unload_ns FROM compilations") == [(5000, 9000)]


def test_a_malformed_event_does_not_hide_a_cut(tmp_path: Path) -> None:
    trace = Trace()
    kind, payload = clr.bulk_type(1, 2, 0x02000001)
    trace.add(kind, payload[:10])
    (tmp_path / "t").write_bytes(bytes(trace)[:-1])
    assert "cut short" in run("import", tmp_path / "t", "-o", tmp_path / "a.db").stderr


def test_a_flood_arrives_whole_and_in_order_also_from_a_store(tmp_path: Path) -> None:
    """Each recording's events take many rounds of spelling, and more than one step of the spool."""
    kind = Kind("App", 1, "Said", fields=(Field("n", I32), Field("text", STRING)))
    for second in (1, 2):
        trace = Trace(start_second=second)
        for number in range(2000):
            trace.add(kind, struct.pack("<i", number) + utf16(str(second) * 9000))
        run("import", trace.save(tmp_path / "t"), "-o", tmp_path / "a.db")
    run("import", tmp_path / "a.db", "-o", tmp_path / "b.db")
    said = "SELECT json_extract(payload, '$.n'), json_extract(payload, '$.text') FROM event_rows"
    expected = [(number, digit * 9000) for digit in "12" for number in range(2000)]
    assert rows(tmp_path / "a.db", said) == expected and rows(tmp_path / "b.db", said) == expected
