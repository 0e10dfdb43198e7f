"""Our reader beside TraceEvent."""

import uuid
import zipfile
from pathlib import Path
from typing import Any

import pytest

from support import nettrace as n
from support import peers, reference, workloads
from support.events import events
from support.netpgo import corpus, run_json
from support.one_collect import machine_wide_trace

SAME = ("provider", "id", "process", "thread", "activity", "bytes")


def assert_same_events(trace: Path, payloads_of: str = "") -> None:
    def compared(event: Any) -> str:
        # We lift the fields of EventSource.Write out of the nameless object around them.
        payload = event["provider"] == payloads_of and event["payload"].get("", event["payload"])
        return repr([*(event[key] for key in SAME), payload])

    ours, theirs = events(trace), reference.trace_event_events(trace)
    assert sorted(map(compared, ours)) == sorted(map(compared, theirs))
    assert max(abs(a["time"] - b["time"]) for a, b in zip(ours, theirs)) <= 1


@pytest.mark.parametrize("compressed", [True, False])
@pytest.mark.parametrize("pointer_size", [4, 8])
def test_format_6(tmp_path: Path, compressed: bool, pointer_size: int) -> None:
    trace = n.Trace(6, compressed, pointer_size, thread_names={1: "main"})
    for turn in range(12):
        trace.add(
            *n.every_field_type(),
            process=100 + turn % 2,
            thread=1 + turn % 3,
            stack=[0x1000 + turn, 0x2000],
            activity=uuid.UUID(int=turn % 4),
        )
        if turn % 5 == 4:
            trace.lose(3)
            trace.sequence_point()
    file = trace.save(tmp_path / "six.nettrace")
    assert_same_events(file, payloads_of="Fields")
    assert [event["stack"] for event in events(file)] == [[0x1000 + i, 0x2000] for i in range(12)]
    assert run_json("info", file)["lost_events"] == 6
    assert reference.trace_event_counts(file) == {"events": 12, "lost_events": 6}


def test_format_6_as_one_collect_writes_it(tmp_path: Path) -> None:
    trace = machine_wide_trace(tmp_path)
    assert_same_events(trace, payloads_of="Universal.System")


def test_format_4_with_either_kind_of_row(tmp_path: Path) -> None:
    trace = n.Trace()
    kind = n.Kind("Fields", 1, "Odd", fields=(n.Field("byte", n.U8), n.Field("text", n.STRING)))
    for turn in range(6):
        payload = b"\7" + n.utf16("x" * turn)
        trace.add(kind, payload, thread=turn // 3, activity=uuid.UUID(int=turn))
    compressed = trace.save(tmp_path / "compressed.nettrace")
    assert_same_events(compressed, payloads_of="Fields")
    # TraceEvent does not skip the padding that the format puts after a plain row.
    trace.compressed = False
    assert events(trace.save(tmp_path / "plain.nettrace")) == events(compressed)


@pytest.mark.parametrize(
    "name", ["core21-tracelogging.netperf.zip", "net5-array-fields.nettrace.zip"]
)
def test_self_describing_events_of_the_corpus(tmp_path: Path, name: str) -> None:
    with zipfile.ZipFile(corpus(f"traces/{name}")) as archive:
        trace = Path(archive.extract(archive.namelist()[0], tmp_path))
    providers = {event["provider"] for event in events(trace)}
    (own,) = (each for each in providers if not each.startswith("Microsoft-"))
    assert_same_events(trace, payloads_of=own)


def test_built_in_layouts_fit_every_event_of_a_live_runtime(tmp_path: Path) -> None:
    providers = f"{n.RUNTIME}:0x7F4F14CDFD:5,Microsoft-DotNETCore-SampleProfiler:0:5"
    command = [peers.dotnet(), workloads.build("hello")]
    trace = workloads.record(tmp_path / "all.nettrace", *command, providers=providers)
    assert_same_events(trace)
    unfit = {(e["id"], e["name"]) for e in events(trace) if "RawBytes" in e["payload"]}
    assert unfit == set()
