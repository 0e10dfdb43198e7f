"""Payloads that depart from their field lists, and names that cannot be shown as they are."""

import json
import random
import struct
import uuid
from pathlib import Path
from typing import Any

import pytest

from support import nettrace as n
from support.events import event_counts, events
from support.netpgo import FIXTURES, run, run_json
from support.one_collect import machine_wide_trace
from support.sampled import Sampled, converted, query, top


def decoded(tmp_path: Path, fields: dict[str, int], *payloads: bytes) -> list[Any]:
    trace = n.Trace()
    kind = n.Kind("Shop", 20, "Sold", fields=tuple(n.Field(*each) for each in fields.items()))
    for payload in payloads:
        trace.add(kind, payload)
    return [event["payload"] for event in events(trace.save(tmp_path / "t.nettrace"))]


def test_a_bool_is_read_at_the_size_that_it_was_written(tmp_path: Path) -> None:
    fields = {"a": n.BOOLEAN32, "b": n.BOOLEAN32, "s": n.STRING}
    payloads = (struct.pack(form, 0, 1) + n.utf16("hello") for form in ("<BB", "<II"))
    assert decoded(tmp_path, fields, *payloads) == [{"a": False, "b": True, "s": "hello"}] * 2


def test_what_two_readings_explain_equally_stays_raw(tmp_path: Path) -> None:
    fields = {"id": n.I32, "a": n.BOOLEAN32, "b": n.BOOLEAN32, "n": n.I64, "s": n.STRING}
    rest = struct.pack("<BBq", 1, 0, 0) + n.utf16("hello")
    found = decoded(tmp_path, fields, struct.pack("<i", 7) + rest)
    assert found == [{"id": 7, "RawBytes": rest.hex()}]


@pytest.mark.parametrize("event_id", [0, 5])
def test_a_short_payload_gives_the_fields_before_its_gap(tmp_path: Path, event_id: int) -> None:
    fields = {"Level": n.I32, "Logger": n.STRING, "Id": n.I32, "Name": n.STRING, "Text": n.STRING}
    start, text = b"\2\0\0\0" + n.utf16("Shop") + struct.pack("<i", event_id), n.utf16("started")
    certain: dict[str, Any] = {"Level": 2, "Logger": "Shop", "Id": event_id}
    assert decoded(tmp_path, fields, start + text, start[:4], start[:3]) == [
        {**certain, "RawBytes": text.hex()},  # it may be either string
        {"Level": 2},
        {"RawBytes": "020000"},
    ]


def random_field(rng: random.Random, is_manifest: bool) -> tuple[int, bytes, Any]:
    """A declared type, the bytes that EventSource writes, and the value."""
    kind = rng.choice(["bool", "bool", "small", "enum", "number", "guid", "text", "text"])
    if kind == "bool":
        flag = rng.random() < 0.5
        return n.BOOLEAN32, struct.pack("<I" if is_manifest else "<B", flag), flag
    if kind in ("small", "enum"):
        code, form, value = rng.choice([(n.U8, "<B", 200), (n.I16, "<h", -2), (n.U16, "<H", 3)])
        value *= rng.randrange(2)
        return code, struct.pack("<i" if is_manifest and kind == "enum" else form, value), value
    if kind == "number":
        value = rng.choice([0, 0, 1, -1, 65536, rng.getrandbits(20), rng.getrandbits(62)])
        return n.I64, struct.pack("<q", value), value
    if kind == "guid":
        guid = uuid.UUID(int=rng.getrandbits(128))
        return n.GUID, guid.bytes_le, str(guid)
    text = rng.choice(["", "a", "hello world", "Müller", "日本語です"])
    return n.STRING, n.utf16(text), text


def test_no_field_of_a_random_event_is_misread(tmp_path: Path) -> None:
    rng, trace, written = random.Random(1), n.Trace(), []
    for id in range(4000):
        fields = [random_field(rng, id % 2 == 0) for _ in range(rng.randint(1, 6))]
        described = tuple(n.Field(f"f{i}", field[0]) for i, field in enumerate(fields))
        trace.add(n.Kind("Shop", id, "E", fields=described), b"".join(each[1] for each in fields))
        written.append({f"f{i}": field[2] for i, field in enumerate(fields)})
    found = [event["payload"] for event in events(trace.save(tmp_path / "t.nettrace"))]
    wrong = [(a, b) for a, b in zip(found, written) if any(a[k] != b[k] for k in a if k in b)]
    assert wrong == []
    assert sum(a == b for a, b in zip(found, written)) > 0.95 * len(written)


def test_format_6_as_one_collect_writes_it(tmp_path: Path) -> None:
    trace = machine_wide_trace(tmp_path)
    payloads = {event["name"]: event["payload"] for event in events(trace)}
    assert payloads["ExistingProcess"] == {"NamespaceId": 5, "Name": "app", "NamespaceName": "host"}
    assert payloads["MethodLoadVerbose"]["MethodName"] == "Cold"
    assert event_counts(trace)["MethodLoadVerbose"] == 1
    assert top(trace) == {
        "P.Hot(int)": (5, 5),
        "P.Inner.Send(Uri, Interop.Error, byte[], nint, List<string>)": (1, 1),
        "std::vector<int>::at(unsigned long) [clone .cold]": (1, 1),
    }
    assert query(trace, "SELECT assembly FROM hot_methods LIMIT 1") == [("app",)]


def test_control_characters_in_a_name_are_spelled_out(tmp_path: Path) -> None:
    app = Sampled()
    app.sample("A\nB::C\u202eD\u2028::void  (class E\x1bF)")
    trace, spelled = app.save(tmp_path), "A\\x0AB.C\\u202ED\\u2028(E\\x1BF)"
    assert list(top(trace)) == [spelled]
    assert query(trace, "SELECT method FROM hot_methods") == [(spelled,)]
    assert json.loads(converted(trace, "speedscope"))["shared"]["frames"][0]["name"] == spelled
    assert spelled in run("report", trace, "startup").stdout


def test_a_name_holds_no_address() -> None:
    report = run_json("report", FIXTURES / "generics.nettrace", "startup", "-n", 10**6)
    names = [each["method"] for each in report["methods"]]
    assert "dynamicClass.InvokeStub_EventAttribute.set_Level(object, ?<object>)" in names
    assert not [name for name in names if "pMT" in name]
