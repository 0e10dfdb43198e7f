"""Reading traces: every container and format, and every way in which one goes wrong."""

import gzip
import resource
import struct
import subprocess
import zipfile
from pathlib import Path

import pytest

from support import clr
from support.converting import ONLY_THE_APP, TRACE, convert
from support.events import event_counts, events, rows
from support.netpgo import FIXTURES, PROGRAM, corpus, run, run_json
from support.nettrace import RUNTIME, STRING, U32, Field, Kind, Trace, utf16

PING = Kind("Test", 1, "Ping", fields=(Field("Number", U32),))
AREA = ("Shapes.Geometry", "Area", "int64  (int64)")

# Events, samples, and methods that were JIT-compiled.
CORPUS_COUNTS = {
    "core21-win-x86.netperf.zip": [28689, 6, 2],
    "core21-tracelogging.netperf.zip": [12, 0, 0],
    "core30-win-x64.nettrace.zip": [105540, 35161, 54],
    "net5-array-fields.nettrace.zip": [1970, 0, 0],
    "net6-checkpoints.nettrace.zip": [3, 0, 0],
    "core31-tizen-32bit.nettrace.zip": [114565, 921, 0],
    "net10-win-jit.nettrace": [5906, 0, 832],
    "net10-win-alloc.nettrace": [3783, 0, 0],
    "net10-win-threadpool.nettrace": [27656, 11587, 0],
    "net6-win-samples.nettrace": [8829, 311, 0],
}


def pings(count: int) -> Trace:
    trace = Trace()
    for number in range(count):
        trace.add(PING, struct.pack("<I", number))
    return trace


@pytest.mark.parametrize("name", CORPUS_COUNTS)
def test_the_corpus_gives_its_published_counts(tmp_path: Path, name: str) -> None:
    trace = corpus(f"traces/{name}")
    summary, counts = run_json("info", trace, "--strict"), event_counts(trace)
    run("import", trace, "-o", tmp_path / "a.db")
    query = "SELECT count(DISTINCT handle) FROM compilations WHERE il_size OR duration_ns"
    ((jitted,),) = rows(tmp_path / "a.db", query)
    assert [summary["events"], counts.get("ThreadSample", 0), jitted] == CORPUS_COUNTS[name]


def test_the_corpus_trace_that_is_cut_short() -> None:
    trace = corpus("traces/cut-short.nettrace")
    summary = run_json("info", trace)
    assert summary["truncated"] and summary["events"] >= 19799
    assert event_counts(trace)["ThreadSample"] >= 7278


def test_info_describes_the_run() -> None:
    (trace,) = run_json("info", TRACE)["traces"]
    (process,) = trace["processes"]
    described = [process[key] for key in ("name", "runtime", "os", "architecture")]
    assert described == ["dotnet", "CoreCLR", "Linux", "x64"]
    assert process["runtime_version"].startswith("10.0.")
    assert (trace["profile"], trace["pointer_size"], trace["damage"]) == ("full", 8, None)
    assert trace["duration_ns"] == max(event["time"] for event in events(TRACE))
    assert "Profile   can be made\n" in run("info", TRACE).stdout


@pytest.mark.parametrize("form", ["plain", "gzip", "members", "zip", "store"])
@pytest.mark.parametrize("piped", [False, True])
def test_content_decides_and_any_form_can_be_piped(tmp_path: Path, form: str, piped: bool) -> None:
    data, file = TRACE.read_bytes(), tmp_path / "misleading.txt"
    if form == "zip":
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("__MACOSX/._a.nettrace", data)
            archive.writestr("notes.txt", "recorded on Tuesday")
            archive.writestr("folder/a.nettrace", data)
    elif form == "store":
        run("import", TRACE, "-o", file)
    elif form == "members":
        file.write_bytes(gzip.compress(data[:1000]) + gzip.compress(data[1000:]))
    else:
        file.write_bytes(gzip.compress(data, 1) if form == "gzip" else data)
    words = ["create-mibc", "--strict", *ONLY_THE_APP, "-o", tmp_path / "a.mibc", "-t"]
    if piped:
        subprocess.run([PROGRAM, *map(str, words), "-"], input=file.read_bytes(), check=True)
    else:
        run(*words, file)
    expected = convert(TRACE, tmp_path, *ONLY_THE_APP).profile
    assert (tmp_path / "a.mibc").read_bytes() == expected.read_bytes()


@pytest.mark.parametrize("version", [4, 6])
@pytest.mark.parametrize("compressed", [True, False])
def test_a_cut_at_any_byte_keeps_every_whole_event(
    tmp_path: Path, version: int, compressed: bool
) -> None:
    trace = Trace(version=version, compressed=compressed)
    marks = [f"<{number}>".encode() for number in range(2)]
    for mark in marks:
        trace.add(Kind("Test", 1), mark)
    data = bytes(trace)
    for size in range(data.index(marks[0]) - 1, len(data)):
        (tmp_path / "cut").write_bytes(data[:size])
        summary = run_json("info", tmp_path / "cut")
        whole = sum(mark in data[:size] for mark in marks)
        assert (summary["events"], summary["truncated"], summary["lost_events"]) == (whole, True, 0)


def test_a_cut_trace_says_where_it_ends_and_converts(tmp_path: Path) -> None:
    cut = tmp_path / "cut.nettrace"
    cut.write_bytes(TRACE.read_bytes()[:-1])
    conversion = convert(cut, tmp_path, *ONLY_THE_APP)
    assert f"cut short: it ends at byte {cut.stat().st_size}" in conversion.warnings
    assert conversion.methods == convert(TRACE, tmp_path, *ONLY_THE_APP).methods
    assert "cut short" in run("info", cut, "--strict", status=1).stderr


def test_a_cut_gzip_gives_what_it_holds(tmp_path: Path) -> None:
    packed = gzip.compress(TRACE.read_bytes(), 1)
    (tmp_path / "cut.gz").write_bytes(packed[: len(packed) // 2])
    summary = run_json("info", tmp_path / "cut.gz")
    assert summary["truncated"] and summary["events"] > 1000


def test_two_traces_in_one_file_are_not_silently_one(tmp_path: Path) -> None:
    (tmp_path / "both").write_bytes(bytes(pings(3)) + bytes(pings(5)))
    assert "more bytes follow the trace's end mark" in run("info", tmp_path / "both").stderr
    with zipfile.ZipFile(tmp_path / "both.zip", "w") as archive:
        archive.writestr("a.nettrace", bytes(pings(3)))
        archive.writestr("b.nettrace", bytes(pings(5)))
    assert "a.nettrace and b.nettrace" in run("info", tmp_path / "both.zip", status=1).stderr


@pytest.mark.parametrize(
    "contents, cause",
    [
        (b"", "is empty"),
        (b"hello", "not a trace"),
        (b'{"exporter": "dotnet-trace"}', "JSON"),
        ((FIXTURES / "shapes.dll").read_bytes(), "an assembly"),
        (bytes(pings(3)), "no method events"),
    ],
    ids=["empty", "text", "json", "assembly", "no methods"],
)
def test_what_cannot_give_a_profile_names_the_cause_and_the_providers(
    tmp_path: Path, contents: bytes, cause: str
) -> None:
    (tmp_path / "input").write_bytes(contents)
    said = run("create-mibc", "-t", tmp_path / "input", "-o", tmp_path / "a.mibc", status=1).stderr
    assert str(tmp_path / "input") in said and cause in said
    assert f"{RUNTIME}:0x1F000080018:5" in said
    assert len(said.splitlines()) <= 2 and not (tmp_path / "a.mibc").exists()


def test_a_newer_format_is_refused(tmp_path: Path) -> None:
    (tmp_path / "new").write_bytes(b"Nettrace" + struct.pack("<3I", 0, 7, 0) + bytes(100))
    assert "format 7 is not supported" in run("info", tmp_path / "new", status=1).stderr


@pytest.mark.parametrize("version", [4, 6])
def test_lost_events_are_counted_in_every_summary(tmp_path: Path, version: int) -> None:
    trace = Trace(version=version)
    trace.lose(2)  # before a thread's first event
    trace.add(*clr.module(1, "shapes.dll"))
    trace.lose(3)  # between two events
    trace.add(*clr.entry_point(3, AREA, 0x1000))
    trace.lose(7, thread=2)  # all of a thread's events, which only a sequence point shows
    trace.sequence_point()
    trace.lose(11)  # after the last event
    file = trace.save(tmp_path / "lossy")
    assert run_json("info", file, "--providers", "Other")["lost_events"] == 23
    assert run_json("import", file, "-o", tmp_path / "a.db")["imported"][0]["lost_events"] == 23
    assert run_json("info", tmp_path / "a.db")["lost_events"] == 23
    conversion = convert(file, tmp_path, *ONLY_THE_APP)
    assert conversion.summary["lost_events"] == 23 and "23 events were lost" in conversion.warnings
    run("info", file, "--strict", status=1)


def test_a_reused_thread_id_is_no_loss(tmp_path: Path) -> None:
    trace = pings(5)
    trace.sequences.clear()
    trace.add(PING, bytes(4))
    assert run_json("info", trace.save(tmp_path / "t"))["lost_events"] == 0


def test_events_come_in_time_order(tmp_path: Path) -> None:
    trace = Trace()
    for thread, times in ((1, [10, 30, 50]), (2, [20, 30, 40]), (1, [60]), (3, [5])):
        for time in times:
            trace.add(PING, bytes(4), time=time, thread=thread)
    found = [(event["time"], event["thread"]) for event in events(trace.save(tmp_path / "t"))]
    assert found == [(5, 3), (10, 1), (20, 2), (30, 1), (30, 2), (40, 2), (50, 1), (60, 1)]


def test_built_in_layouts_and_raw_bytes(tmp_path: Path) -> None:
    trace = Trace(pointer_size=4)
    trace.add(*clr.method_code(1, 2, 0x06000003, AREA, 0x1000, when="end"))
    trace.add(Kind(RUNTIME, 29), struct.pack("<IIH", 7, 8, 0) + b"\xab")
    trace.add(Kind(RUNTIME, 72), b"\1\2\3")
    # EventSource leaves a byte[] out of its field list.
    trace.add(Kind("Test", 2, "Blob", fields=(Field("Name", STRING),)), utf16("a") + b"\2\0\0\0hi")
    payloads = [event["payload"] for event in events(trace.save(tmp_path / "t"))]
    assert (payloads[0]["MethodName"], payloads[0]["MethodToken"]) == ("Area", 0x06000003)
    assert payloads[1:] == [
        {"TypeID": 7, "ObjectID": 8, "ClrInstanceID": 0, "RawBytes": "ab"},
        {"RawBytes": "010203"},
        {"Name": "a", "RawBytes": "020000006869"},
    ]
    imported = run("import", tmp_path / "t", "-o", tmp_path / "a.db")
    assert "MethodDetails is malformed at offset" in imported.stderr


def test_the_filter_keeps_what_kept_events_depend_on() -> None:
    kept = event_counts(TRACE, "--providers", f"{RUNTIME.lower()}:0x10:5", key="kept")
    every = event_counts(TRACE)
    for name in ("MethodJittingStarted", "ModuleLoad", "BulkType", "MethodDetails", "ProcessInfo"):
        assert kept[name] == every[name] > 0
    assert kept["MethodDCEndVerbose"] > 0 and kept["R2RGetEntryPoint"] == kept["TypeLoadStart"] == 0
    at_level_4 = event_counts(TRACE, "--providers", f"{RUNTIME}:0x10:4", key="kept")
    assert at_level_4["MethodJittingStarted"] == at_level_4["MethodLoadVerbose"] == 0
    assert "no events are from Mispelled" in run("info", TRACE, "--providers", "Mispelled").stderr


def test_names_from_a_trace_cannot_drive_the_terminal(tmp_path: Path) -> None:
    trace = Trace()
    trace.add(Kind("\x1b]0;title\x07", 1, "\x1b[2J"))
    shown = run("info", trace.save(tmp_path / "t")).stdout
    assert "\x1b" not in shown and "\\x1B[2J" in shown


@pytest.mark.unsanitized
def test_400_megabytes_convert_in_32(tmp_path: Path) -> None:
    trace = Trace(version=6)  # its blocks need no alignment, so they can simply be repeated
    trace.add(*clr.module(1, "shapes.dll"))
    trace.add(*clr.entry_point(3, AREA, 0x1000))
    start = len(bytes(trace)) - 4
    trace.sequence_point()
    for _ in range(10000):
        trace.add(*clr.bulk_type(7, 1, 0x02000002))
        trace.add(PING, bytes(40))
    data = bytes(trace)
    flood = data[start:-4]
    words = ["create-mibc", "-t", "-", "-o", tmp_path / "a.mibc", "--strict", *ONLY_THE_APP]
    with subprocess.Popen(
        [PROGRAM, *map(str, words)],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (32 << 20, 32 << 20)),
    ) as netpgo:
        assert netpgo.stdin
        netpgo.stdin.write(data[:-4])
        for _ in range((400 << 20) // len(flood)):
            netpgo.stdin.write(flood)
        netpgo.stdin.write(data[-4:])
    assert netpgo.returncode == 0
