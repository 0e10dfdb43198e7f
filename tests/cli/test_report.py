"""What samples mean, in topN, the views and the conversions alike; and the start-up report."""

import random
import re
import struct
from collections import Counter
from pathlib import Path

import pytest

from support import clr
from support.netpgo import PROGRAM, corpus, run, run_json
from support.nettrace import Kind, Trace, sized, varint
from support.sampled import (
    APP,
    BRIDGE_START,
    BRIDGE_STOP,
    MS,
    NATIVE,
    RESTART,
    SAMPLER,
    SUSPEND,
    Sampled,
    chromium_slices,
    converted,
    names,
    query,
    speedscope_weights,
    top,
)

MAIN, WORK, RARE = "App::Main", "App::Work", "App::Rare"
POLL = ("System.Threading.Thread::PollGC", "System.Threading.Thread::<PollGC>g__PollGCWorker|67_0")
SLEEP = "System.Threading.Thread::Sleep"
UNKNOWN_CODE = 0x7000_0000


def test_a_sample_after_a_long_gap_weighs_one_interval(tmp_path: Path) -> None:
    app = Sampled()
    app.sample(MAIN, WORK, count=99)
    app.sample(MAIN, RARE, step=5000 * MS)
    app.sample(MAIN, WORK, step=5000 * MS)
    trace = app.save(tmp_path)
    assert top(trace) == {"App.Work()": (100, 100), "App.Rare()": (1, 1), "App.Main()": (0, 101)}
    weights = {("App.Main()", "App.Work()"): 100, ("App.Main()", "App.Rare()"): 1}
    assert speedscope_weights(trace) == weights
    assert ("App.Rare()", 1) in chromium_slices(trace)


def test_intervals_that_are_no_multiples_of_each_other_weigh_exactly(tmp_path: Path) -> None:
    for second, (method, interval) in enumerate([(WORK, 2 * MS), (RARE, 3 * MS)]):
        app = Sampled(Trace(start_second=second, sampling_interval=interval))
        app.sample(method, count=5, step=interval)
        run("import", app.save(tmp_path), "-o", tmp_path / "a.db")
    assert sorted(top(tmp_path / "a.db").values()) == [(10, 10), (15, 15)]


def test_recordings_with_other_intervals_weigh_by_them(tmp_path: Path) -> None:
    for second, (method, interval) in enumerate([(WORK, MS), (RARE, 10 * MS)]):
        app = Sampled(Trace(start_second=second, sampling_interval=interval))
        app.sample(method, count=3, step=interval)
        run("import", app.save(tmp_path), "-o", tmp_path / "both.db")
    assert top(tmp_path / "both.db") == {"App.Rare()": (30, 30), "App.Work()": (3, 3)}


def test_waiting_is_kept_apart_and_a_poll_is_charged_to_no_method(tmp_path: Path) -> None:
    app = Sampled()
    app.sample(MAIN, WORK, count=30)
    app.sample(MAIN, RARE, *POLL, count=10, kind=NATIVE)
    app.sample("App::Idle", SLEEP, count=500, kind=NATIVE, thread=2)
    app.sample("App::Idle", SLEEP, count=2, thread=2)
    app.sample("App::Read", UNKNOWN_CODE, count=70, kind=NATIVE, thread=3)
    trace = app.save(tmp_path)
    assert top(trace) == {
        "App.Work()": (30, 30),
        "[under App.Main()]": (10, 10),
        "App.Main()": (0, 40),
    }
    assert query(trace, "SELECT method, is_inflated FROM hot_methods WHERE self_samples") == [
        ("App.Work()", 0),
        ("[under App.Main()]", 1),
    ]
    printed = run("report", trace, "topN").stdout
    assert "40 running, 70 in native code, 502 waiting" in printed
    assert re.search(r"27.27% +30  App.Work\(\)\n(.*\n)+.* 63.64% +70  App.Read\(\)", printed)
    assert printed.count("--profile cpu") == 1 and "Rare" not in printed
    assert query(trace, "SELECT method, samples FROM native_calls") == [("App.Read()", 70)]
    assert top(trace, "--wall")["System.Threading.Thread.Sleep()"] == (502, 502)
    weights = speedscope_weights(trace)
    assert weights["App.Idle()", "System.Threading.Thread.Sleep()", "[waiting]"] == 502
    assert weights["App.Read()", "[unknown]", "[native code]"] == 70
    assert (
        converted(trace, "folded") == "App.Main();App.Work() 30\nApp.Main();[under App.Main()] 10\n"
    )


def test_samples_piled_on_one_instruction_are_marked(tmp_path: Path) -> None:
    app = Sampled()
    app.sample(WORK, count=60)
    app.sample("App::Copy", count=50, spread=1)
    app.sample(RARE, count=3, spread=1)
    methods = run_json("report", app.save(tmp_path), "topN")["methods"]
    assert [each["is_inflated"] for each in methods] == [False, True, False, False]
    assert methods[1]["method"] == "[under App.Copy()]"


def test_a_poll_goes_as_deep_as_the_other_samples_bear_out(tmp_path: Path) -> None:
    app = Sampled()
    app.sample(MAIN, "App::Loop", "App::Arithmetic", count=19)
    app.sample(MAIN, "App::Loop", "App::Copy", count=1)
    app.sample(MAIN, "App::Loop", "App::Copy", *POLL, count=380)
    assert top(app.save(tmp_path)) == {
        "[under App.Loop()]": (380, 380),
        "App.Arithmetic()": (19, 19),
        "App.Copy()": (1, 1),
        "App.Loop()": (0, 400),
        "App.Main()": (0, 400),
    }


def test_without_rundown_load_and_entry_point_events_name_frames(tmp_path: Path) -> None:
    app = Sampled()
    app.trace.add(*clr.entry_point(91, names("Lib::First"), 0x900_0000))
    app.trace.add(*clr.entry_point(92, names("Lib::Second"), 0x900_0200))
    app.sample(MAIN, 0x900_0100, 0x900_0220, count=3)
    app.sample(MAIN, UNKNOWN_CODE, UNKNOWN_CODE + 0x100, count=2)
    app.sample()
    trace = app.save(tmp_path)
    assert converted(trace, "folded").splitlines() == [
        "App.Main();Lib.First();Lib.Second() 3",
        "App.Main();[unknown] 2",
        "[no managed frames] 1",
    ]
    assert "33.3% of the samples are in code that" in run("report", trace, "topN").stdout


def test_a_filter_for_samples_keeps_what_names_their_frames(tmp_path: Path) -> None:
    app = Sampled()
    app.sample(WORK, count=2)
    assert top(app.save(tmp_path), "--providers", SAMPLER) == {"App.Work()": (2, 2)}


def test_after_a_late_attach_an_entry_point_names_no_neighbour(tmp_path: Path) -> None:
    app = Sampled()
    app.trace = Trace()
    app.trace.add(*clr.module(APP, "/app/App.dll"))
    app.trace.add(*clr.entry_point(91, names("Lib::First"), 0x900_0000))
    app.sample(0x900_0100)
    assert top(app.save(tmp_path)) == {"[unknown]": (1, 1)}


@pytest.mark.parametrize("unloaded", [True, False])
def test_frames_resolve_through_tiers_and_reused_addresses(tmp_path: Path, unloaded: bool) -> None:
    app = Sampled()
    app.sample(WORK, count=2)
    app.compile(WORK, tier=4)
    app.sample(WORK, count=3)
    for handle, count in ((71, 5), (72, 7)):
        code = (handle, APP, 0, names(f"dynamicClass::Made{handle}"), 0x500_0000)
        app.trace.add(*clr.method_code(*code))
        app.sample(0x500_0010, count=count, spread=1)
        if unloaded:
            app.trace.add(*clr.method_code(*code, when="unload"))
    app.trace.add(*clr.method_code(73, APP, 0x06000073, names("App::Old"), 0x600_0000, when="end"))
    app.sample(0x600_0010)
    assert {method: own for method, (own, _) in top(app.save(tmp_path)).items()} == {
        "App.Work()": 5,
        "dynamicClass.Made71()": 5,
        "dynamicClass.Made72()": 7,
        "App.Old()": 1,
    }


def test_equal_timestamps_give_valid_output(tmp_path: Path) -> None:
    app = Sampled()
    for method in (MAIN, WORK, RARE):
        app.compile(method)
    for method in (WORK, RARE, WORK):
        app.sample(MAIN, method, count=2, step=0)
    trace = app.save(tmp_path)
    assert sorted(speedscope_weights(trace).values()) == [2, 4]
    assert [name for name, _ in chromium_slices(trace)].count("App.Work()") == 2


def test_a_trace_without_samples_says_so(tmp_path: Path) -> None:
    trace = Sampled().save(tmp_path)
    assert f"no samples. Collect with the provider {SAMPLER}" in run("report", trace, "topN").stdout
    for format in ("speedscope", "chromium", "pprof", "folded"):
        assert "there are no samples" in run("convert", trace, "--format", format).stderr
    assert not speedscope_weights(trace) and not chromium_slices(trace)
    assert query(trace, "SELECT * FROM hot_methods") == []


def test_a_stack_cut_at_100_frames_is_marked(tmp_path: Path) -> None:
    app = Sampled()
    app.sample(*[WORK] * 100)
    app.sample(MAIN, *[WORK] * 98, count=3)
    trace = app.save(tmp_path)
    roots = [line.split(";")[0] for line in converted(trace, "folded").splitlines()]
    assert roots == ["[stack cut at 100 frames]", "App.Main()"]
    assert "25.0% of the stacks were cut" in run("report", trace, "topN").stdout
    assert top(trace) == {"App.Work()": (4, 4), "App.Main()": (0, 3)}


def test_a_generic_name_has_one_whole_spelling_everywhere(tmp_path: Path) -> None:
    app = Sampled()
    owner = "System.Collections.Generic.ArraySortHelper`1[System.UInt64]"
    app.sample(f"{owner}::Sort::instance void  (value class System.Span`1<!0>,int32)")
    trace = app.save(tmp_path)
    whole = "System.Collections.Generic.ArraySortHelper<ulong>.Sort(Span<ulong>, int)"
    assert query(trace, "SELECT method FROM hot_methods") == [(whole,)]
    for format in ("speedscope", "chromium", "folded"):
        assert whole in converted(trace, format)
    assert whole in run("report", trace, "topN", "--verbose").stdout
    assert whole in run("report", trace, "startup").stdout
    assert "ArraySortHelper<ulong>.Sort(...)" in run("report", trace, "topN").stdout


def test_format_6_gives_universal_samples_and_symbols(tmp_path: Path) -> None:
    trace = Trace(version=6, process=0, thread_names={7: "render"})
    cpu = Kind("Universal.Events", 1, "cpu")
    for process, weight, stack in ((5, 3, [0x1010, 0x2000]), (5, 1, [0x1800]), (6, 2, [0x1010])):
        trace.add(cpu, varint(weight), process=process, thread=7, stack=stack)
    mapping = b"".join(map(varint, (1, 0x1000, 0x3000, 0))) + sized(b"/lib/libc.so.6") + b"\0"
    trace.add(Kind("Universal.System", 2, "ProcessMapping"), mapping, process=5)
    for start, name in ((0x1000, b"memcpy"), (0x2000, b"main")):
        symbol = b"".join(map(varint, (start, 1, start, start + 0x100))) + sized(name)
        trace.add(Kind("Universal.System", 3, "ProcessSymbol"), symbol, process=5)
    file = trace.save(tmp_path / "machine.nettrace")
    lines = ["main;memcpy 3", "[unknown in libc.so.6] 1", "[unknown] 2"]
    assert converted(file, "folded").splitlines() == lines
    assert "Thread 7 (render)" in converted(file, "speedscope")


def test_weak_reference_waits_stand_beside_gc_pauses(tmp_path: Path) -> None:
    app = Sampled()
    wait = "System.Runtime.InteropServices.GCHandle::InternalGetBridgeWait"
    frames = (MAIN, "App::Draw", "System.WeakReference::get_Target", wait)
    app.sample(*frames[:3])
    app.compile(wait)
    app.collect(1, 0, pause_ms=2)
    app.collect(2, 1, pause_ms=3)
    app.trace.add(BRIDGE_START, thread=9)
    app.sample(*frames, UNKNOWN_CODE, count=40, kind=NATIVE)
    app.trace.add(BRIDGE_STOP, thread=9, time=app.trace.now + MS)
    trace = app.save(tmp_path)
    pauses = "gc_number, generation, pause_ms, bridge_ms, weak_reference_wait_ms"
    assert query(trace, f"SELECT {pauses} FROM gc_pauses") == [(1, 0, 2, 0, 0), (2, 1, 3, 41, 40)]
    waits = "SELECT source, tid, wait_ms, method, gc_number FROM weak_reference_waits"
    assert query(trace, waits) == [("bridge", 9, 41, None, 2), ("samples", 1, 40, "App.Draw()", 2)]
    assert ("GC bridge", 41) in chromium_slices(trace)
    assert run_json("report", trace, "startup")["bridge_ns"] == 41 * MS
    assert not [method for method in top(trace) if "Bridge" in method]


def test_the_samplers_own_suspensions_are_no_gc_pauses(tmp_path: Path) -> None:
    trace = Trace()
    for time, thread, reason in ((1, 2, 0), (2, 1, 1), (3, 2, None), (9, 3, None), (10, 2, 0)):
        kind, payload = (RESTART, b"") if reason is None else (SUSPEND, struct.pack("<I", reason))
        trace.add(kind, payload, time=time * MS, thread=thread)
    file = trace.save(tmp_path / "app.nettrace")
    assert query(file, "SELECT start_ms, pause_ms FROM gc_pauses") == [(2, 7)]


@pytest.mark.parametrize("seed", range(4))
def test_every_output_agrees_with_the_samples_put_in(tmp_path: Path, seed: int) -> None:
    chance, app = random.Random(seed), Sampled(Trace(version=(4, 6)[seed % 2]))
    stacks: Counter[tuple[str, ...]] = Counter()
    for _ in range(6000 if seed == 0 else 300):  # the long one spills its timeline to a file
        stack = [f"App::M{chance.randrange(5)}" for _ in range(chance.randint(1, 6))]
        count, step = chance.randint(1, 3), chance.choice([0, MS, MS, 2 * MS, 50 * MS])
        app.sample(*stack, count=count, step=step, thread=chance.randint(1, 2))
        stacks[tuple(each.replace("::", ".") + "()" for each in stack)] += count
    own, total, edges = Counter[str](), Counter[str](), Counter[tuple[str, str]]()
    for frames, count in stacks.items():
        own[frames[-1]] += count
        total.update(dict.fromkeys(frames, count))
        edges.update(dict.fromkeys(zip(frames, frames[1:]), count))
    trace, store = app.save(tmp_path), tmp_path / "app.db"
    run("import", trace, "-o", store)
    expected = {method: (own[method], total[method]) for method in total}
    hot = query(store, "SELECT method, self_samples, total_samples FROM hot_methods")
    assert top(trace) == expected == {row[0]: row[1:] for row in hot}
    assert {row[:2]: row[2] for row in query(store, "SELECT * FROM call_edges")} == edges
    assert query(store, "SELECT sum(count) FROM samples") == [(own.total(),)]
    assert speedscope_weights(trace) == speedscope_weights(store) == stacks
    lines = {f"{';'.join(frames)} {count}" for frames, count in stacks.items()}
    assert set(converted(trace, "folded").splitlines()) == lines
    assert chromium_slices(trace)


def test_a_store_gives_the_same_bytes_as_its_trace(tmp_path: Path) -> None:
    trace, store = corpus("traces/net10-win-threadpool.nettrace"), tmp_path / "app.db"
    run("import", trace, "-o", store)
    run("import", trace, "-o", store, "--providers", SAMPLER)
    commands = [["convert", "--format", each] for each in ("speedscope", "chromium", "pprof")]
    for command, *flags in [*commands, ["convert", "--format", "folded"], ["report", "html"]]:
        for source in (trace, store):
            run(command, source, *flags, "-o", tmp_path / f"from{source.suffix}")
        assert (tmp_path / "from.db").read_bytes() == (tmp_path / "from.nettrace").read_bytes()
    for flags in (["topN", "-n", "500", "--wall"], ["startup", "-n", "500"]):
        assert run("report", trace, *flags).stdout == run("report", store, *flags).stdout


def test_top_takes_dotnet_traces_flags(tmp_path: Path) -> None:
    app = Sampled()
    for number in range(7):
        app.sample(MAIN, f"App::M{number}", count=10 - number)
    trace, link = app.save(tmp_path), tmp_path / "dotnet-trace"
    link.symlink_to(PROGRAM)

    def listed(*flags: str) -> list[str]:
        lines = run("report", trace, "topN", *flags, program=link).stdout.splitlines()
        return [line.split()[-1] for line in lines if "App." in line]

    assert listed() == [f"App.M{number}()" for number in range(5)]
    assert listed("--number", "2", "--inclusive", "-v") == ["App.Main()", "App.M0()"]
    assert "does not apply" in run("report", trace, "topN", "--until", "1", status=2).stderr
    assert "topN, startup, loads" in run("report", trace, "flame", status=2).stderr


def test_startup_separates_first_calls_from_later_tiers(tmp_path: Path) -> None:
    app = Sampled()
    app.compile(MAIN, jit_ms=2)
    app.compile("System.List`1[System.Int32]::Add", jit_ms=5)
    app.trace.add(*clr.entry_point(91, names("Lib::Ready"), 0x900_0000))
    app.collect(1, 0, pause_ms=1000)
    app.compile(MAIN, tier=4, jit_ms=30)
    trace = app.save(tmp_path)
    report = run_json("report", trace, "startup")
    counts = [report[key] for key in ("precompiled", "jitted", "generic", "recompiled")]
    assert counts == [1, 2, 1, 1]
    assert [report[key] / MS for key in ("jit_ns", "recompile_ns", "gc_pause_ns")] == [7, 30, 1000]
    assert [each["method"] for each in report["methods"]] == [
        "System.List<int>.Add()",
        "App.Main()",
    ]
    assert run_json("report", trace, "startup", "--until", "0.5")["recompiled"] == 0
    assert query(trace, "SELECT method, jit_ms FROM startup_methods") == [
        ("App.Main()", 2),
        ("System.List<int>.Add()", 5),
        ("Lib.Ready()", None),
    ]
    assert query(trace, "SELECT * FROM jit_by_assembly")[:2] == [
        ("System.Private.CoreLib", 1, 5, 0, 0, 0),
        ("App", 1, 2, 0, 1, 30),
    ]
    changes = query(trace, "SELECT method, from_tier, to_tier, jit_ms FROM tier_changes")
    assert changes == [("App.Main()", "tier0", "tier1", 30)]
    misses = query(trace, "SELECT method, is_generic FROM precompiled_misses")
    assert misses == [("System.List<int>.Add()", 1), ("App.Main()", 0)]


def test_names_stay_text(tmp_path: Path) -> None:
    app = Sampled()
    app.sample('App::a\x1b[2J\nb;c"</script><!--')
    trace = app.save(tmp_path)
    for report in ("topN", "startup"):
        assert "a\\x1B[2J\\x0Ab" in run("report", trace, report).stdout
    assert converted(trace, "folded") == 'App.a\\x1B[2J\\x0Ab:c"</script><!--() 1\n'
    assert list(speedscope_weights(trace)) == [('App.a\\x1B[2J\\x0Ab;c"</script><!--()',)]
    page = run("report", trace, "html", "-o", "-").stdout
    assert page.count("</script>") == 2 and "<!--" not in page


def test_convert_names_its_output_as_dotnet_trace_does(tmp_path: Path) -> None:
    trace, link = Sampled().save(tmp_path, "trace.nettrace"), tmp_path / "dotnet-trace"
    link.symlink_to(PROGRAM)
    run("convert", "--format", "Speedscope", cwd=tmp_path)
    run("convert", trace, "--format", "chromium", "-o", "bare", cwd=tmp_path)
    run("convert", trace, "--format", "pprof", "-o", "own.pb", cwd=tmp_path)
    run("convert", trace, "--format", "speedscope", "-o", "old.json", cwd=tmp_path, program=link)
    run("convert", trace, "--format", "NetTrace", "-o", "copy", cwd=tmp_path)
    assert {file.name for file in tmp_path.iterdir()} - {trace.name, link.name} == {
        "trace.speedscope.json",
        "bare.chromium.json",
        "own.pb",
        "old.speedscope.json",
        "copy.nettrace",
    }
    for words in (["convert", trace, "--format", "folded"], ["report", trace, "html"]):
        assert "also an input" in run(*words, "-o", trace, status=2).stderr
    assert trace.read_bytes() == (tmp_path / "copy.nettrace").read_bytes()


@pytest.mark.parametrize("seed", range(3))
def test_damaged_samples_still_give_valid_output(tmp_path: Path, seed: int) -> None:
    chance, app = random.Random(seed), Sampled(Trace(version=(4, 6)[seed % 2]))
    for number in range(20):
        app.sample(MAIN, f"App::M{number % 3}", *POLL[: number % 3], count=2, thread=number % 2 + 1)
        app.collect(number, 0, pause_ms=1)
    for _ in range(8):
        damaged = bytearray(bytes(app.trace))
        for _ in range(6):
            damaged[chance.randrange(len(damaged) // 4, len(damaged))] = chance.randrange(256)
        trace = tmp_path / "damaged.nettrace"
        trace.write_bytes(damaged)
        assert query(trace, "SELECT total(count) FROM samples") == [
            (sum(speedscope_weights(trace).values()),)
        ]
        run("report", trace, "html", "-o", "-")
