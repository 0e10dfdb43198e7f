"""Counts, ranks and weights, from constructed traces through the store into profiles."""

import random
from pathlib import Path

import pytest

from support import clr
from support.converting import ONLY_THE_APP, TRACE, convert
from support.events import rows
from support.netpgo import Word, run
from support.nettrace import RUNTIME, Kind, Trace
from support.profiles import (
    AREA,
    AREA_TOKEN,
    BLOCK,
    EDGE,
    HANDLE,
    HANDLE_COUNT,
    LONG_BLOCK,
    LONG_EDGE,
    METHODS,
    MODULE,
    TYPES,
    VALUE_COUNT,
    VALUES,
    area,
    area_counts,
    area_data,
    area_trace,
    counted_profile,
    entries,
)
from support.sampled import MANAGED, MS, SAMPLE

INSTRUMENTED, OSR = clr.JITTED | 6 << 7, clr.JITTED | 5 << 7


def profile_of(trace: Trace, folder: Path, *flags: str) -> Path:
    """Also asserts that the trace's store gives the same bytes."""
    saved, store = trace.save(folder / "a.nettrace"), folder / "a.db"
    run("import", saved, "-o", store)
    direct, stored = (
        convert(each, folder, *ONLY_THE_APP, *flags).profile for each in (saved, store)
    )
    assert direct.read_bytes() == stored.read_bytes()
    return direct


@pytest.mark.parametrize("seed", range(8))
def test_any_counters_in_any_chunks_arrive_as_counted(tmp_path: Path, seed: int) -> None:
    chance = random.Random(seed)
    names = {BLOCK: "BasicBlockIntCount", LONG_BLOCK: "BasicBlockLongCount"}
    names |= {EDGE: "EdgeIntCount", LONG_EDGE: "EdgeLongCount"}
    counted = []
    for kind in chance.choices(list(names), k=200):
        offset, other = (chance.getrandbits(chance.randrange(1, 31)) - 70 for _ in "ab")
        value = chance.getrandbits(chance.randrange(1, 64 if kind & 2 else 32))
        counted.append((offset, kind, other, [value]))
    trace = area_trace()
    for record in area_counts(counted, chunk_size=chance.choice([1, 7, 500, 40000])):
        trace.add(*record)
    expected = [(offset, names[kind], other, value) for offset, kind, other, [value] in counted]
    assert area_data(profile_of(trace, tmp_path)) == expected


def test_an_unsigned_32_bit_count_is_widened(tmp_path: Path) -> None:
    profile = counted_profile(tmp_path / "a.mibc", [(0, EDGE, 4, [3_000_000_000 - 2**32])])
    assert area_data(profile) == [(0, "EdgeLongCount", 4, 3_000_000_000)]


@pytest.mark.parametrize("pointer_size", [4, 8])
def test_histograms_name_types_methods_and_values(tmp_path: Path, pointer_size: int) -> None:
    geometry = 0xF000_0000
    in_data = geometry - 2**32 if pointer_size == 4 else geometry
    run("import", TRACE, "-o", tmp_path / "fixture.db")
    query = (
        "SELECT DISTINCT types.token FROM methods JOIN types USING (type_id) WHERE name = 'Area'"
    )
    [(token,)] = rows(tmp_path / "fixture.db", query)
    trace = area_trace()
    trace.pointer_size = pointer_size
    trace.add(*clr.bulk_type(geometry, MODULE, token))
    trace.add(*clr.method_details(HANDLE, geometry, AREA_TOKEN))
    counted: list[clr.Probe] = [(1, HANDLE_COUNT, 0, [3]), (1, TYPES, 0, [in_data, 7, 0x999, 0])]
    counted += [(2, HANDLE_COUNT, 0, [1]), (2, METHODS, 0, [HANDLE, 0])]
    counted += [(3, VALUE_COUNT, 0, [2]), (3, VALUES, 0, [24, -1, 0])]
    trace.add(*area_counts(counted)[0])
    assert [data for *_, data in area_data(profile_of(trace, tmp_path))] == [
        3,
        ["Shapes.Geometry", "unknown", "unknown", "null"],
        1,
        ["Shapes.Geometry.Area(int)", "null"],
        2,
        ["24", "-1", "0"],
    ]
    seen = "SELECT seen, slots FROM histograms WHERE il_offset = 1"
    assert rows(tmp_path / "a.db", seen) == [(None, 2), ("Shapes.Geometry", 1)]


@pytest.mark.parametrize("size", [2, 32, 33, 200])
def test_a_store_keeps_each_slot_of_a_histogram_in_its_place(tmp_path: Path, size: int) -> None:
    slots = random.Random(size).choices([0, 8, 16, -1], [1, 8, 2, 1], k=size)
    trace = area_trace()
    trace.add(*area_counts([(3, VALUE_COUNT, 0, [size]), (3, VALUES, 0, slots)])[0])
    assert area_data(profile_of(trace, tmp_path))[1][-1] == [str(slot) for slot in slots]
    seen = rows(tmp_path / "a.db", "SELECT seen, slots FROM histograms")
    assert dict(seen) == {slot: slots.count(slot) for slot in slots if slot}


def test_runs_in_a_store_add_up_and_a_second_import_does_not(tmp_path: Path) -> None:
    for second, count in enumerate([5, 7]):
        trace = area_trace(second)
        trace.add(*area_counts([(0, EDGE, 4, [count])])[0])
        saved = trace.save(tmp_path / f"{second}.nettrace")
        run("import", saved, saved, "-o", tmp_path / "a.db")
    assert rows(tmp_path / "a.db", "SELECT il_offset, to_offset, count FROM counters") == [
        (0, 4, 12)
    ]
    profile = convert(tmp_path / "a.db", tmp_path, *ONLY_THE_APP).profile
    assert area_data(profile) == [(0, "NumRuns", 2, None), (0, "EdgeIntCount", 4, 12)]


@pytest.mark.parametrize("lost", [0, 1, 2])
def test_counts_that_lack_a_chunk_are_dropped_and_the_method_kept(
    tmp_path: Path, lost: int
) -> None:
    trace = area_trace()
    records = area_counts([(0, EDGE, 4, [5]), (4, EDGE, 8, [6])], chunk_size=6)
    assert len(records) == 3
    for record in records[:lost] + records[lost + 1 :]:
        trace.add(*record)
    assert area_data(profile_of(trace, tmp_path)) == []


def test_malformed_counts_are_reported(tmp_path: Path) -> None:
    trace = area_trace()
    trace.add(*clr.counts(HANDLE, MODULE, AREA_TOKEN, AREA, b"\x1e\xff\xff")[0])
    conversion = convert(trace.save(tmp_path / "a.nettrace"), tmp_path, *ONLY_THE_APP)
    assert "JitInstrumentationData" in conversion.warnings and "offset" in conversion.warnings
    assert area_data(conversion.profile) == []


def test_a_recording_stopped_before_the_exit_says_why_it_has_no_counts(tmp_path: Path) -> None:
    trace = area_trace()
    trace.add(*clr.method_code(HANDLE, MODULE, AREA_TOKEN, AREA, 0x5000, flags=INSTRUMENTED))
    said = convert(trace.save(tmp_path / "a.nettrace"), tmp_path, *ONLY_THE_APP).warnings
    assert "only as it exits" in said and "--profile pgo-counts" in said
    trace.add(*area_counts([(0, EDGE, 4, [5])])[0])
    said = convert(trace.save(tmp_path / "a.nettrace"), tmp_path, *ONLY_THE_APP).warnings
    assert "no counts" not in said


def test_replacement_in_mid_loop_is_recorded(tmp_path: Path) -> None:
    trace = area_trace()
    trace.add(*clr.method_code(HANDLE, MODULE, AREA_TOKEN, AREA, 0x5000))
    before = convert(trace.save(tmp_path / "before.nettrace"), tmp_path, *ONLY_THE_APP)
    assert "ReplacedInLoop" not in area(before.profile)
    trace.add(*clr.method_code(HANDLE, MODULE, AREA_TOKEN, AREA, 0x6000, flags=OSR))
    assert area(profile_of(trace, tmp_path))["ReplacedInLoop"]


@pytest.mark.parametrize(
    ("flags", "weight"),
    [
        ([], 30),
        (["--exclude-events-after", "14"], 5),
        (["--exclude-events-after", "104.5"], 25),
        (["--exclude-events-before", "20", "--exclude-events-after", "101"], 12),
        (["--exclude-events-before", "50", "--query", "SELECT method_id FROM methods"], 10),
        (["--exclude-events-after-jitting-method", "Area"], 0),
    ],
)
def test_weights_count_the_samples_in_the_span(
    tmp_path: Path, flags: list[str], weight: int
) -> None:
    trace = area_trace()
    trace.add(*clr.method_code(HANDLE, MODULE, AREA_TOKEN, AREA, 0x5000))
    for time in [*range(10, 30), *range(100, 110)]:
        if time == 100:  # so that a later span has the method too
            trace.add(*clr.method_code(HANDLE, MODULE, AREA_TOKEN, AREA, 0x6000), time=99 * MS)
        trace.add(SAMPLE, bytes([MANAGED, 0, 0, 0]), time=time * MS, stack=[0x5008])
    assert area(profile_of(trace, tmp_path, *flags)).get("ExclusiveWeight", 0) == weight


def test_ranks_follow_first_use(tmp_path: Path) -> None:
    listed = entries(convert(TRACE, tmp_path, *ONLY_THE_APP).profile)
    ranks = [entry["FirstUseRank"] for entry in listed.values()]
    assert "Main" in next(iter(listed)) and ranks[0] == 1 and len(set(ranks)) == len(ranks) > 40


def test_a_profile_and_a_timeline_pass_over_what_they_do_not_use(tmp_path: Path) -> None:
    """Exceptions would take memory in step with the trace. Malformed events show what is read."""
    thrown, counted = area_trace(), area_trace()
    thrown.add(Kind(RUNTIME, 80, version=1), b"x")
    counted.add(*clr.counts(HANDLE, MODULE, AREA_TOKEN, AREA, b"\x1e\xff\xff")[0])
    profile: list[Word] = ["create-mibc", *ONLY_THE_APP, "-t"]
    timeline: list[Word] = ["convert", "--format", "speedscope"]
    for trace, words in (thrown, profile), (counted, timeline):
        saved = trace.save(tmp_path / "a.nettrace")
        assert "offset" in run("import", saved, "-o", tmp_path / "a.db").stderr
        assert "offset" not in run(*words, saved, "-o", tmp_path / "a.out").stderr
