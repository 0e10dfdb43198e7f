"""Constructs traces, for what no runtime here writes: format 6, other platforms, and faults."""

import struct
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

RUNTIME = "Microsoft-Windows-DotNETRuntime"
RUNDOWN = RUNTIME + "Rundown"
START_TICKS = 5_000_000_000
NO_GUID = bytes(16)

OBJECT, BOOLEAN32, CHAR, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64 = 1, *range(3, 15)
GUID, STRING, ARRAY, VARINT, VARUINT, FIXED_ARRAY, UTF8, REL_LOC, DATA_LOC, BOOLEAN8 = range(17, 27)


def utf16(*texts: str) -> bytes:
    return b"".join(text.encode("utf-16-le") + b"\0\0" for text in texts)


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def utf8(text: str) -> bytes:
    return varint(len(text.encode())) + text.encode()


def sized(data: bytes) -> bytes:
    return struct.pack("<H", len(data)) + data


@dataclass(frozen=True)
class Field:
    """`inner` holds an object's members, or an array's element."""

    name: str
    code: int
    inner: tuple["Field", ...] = ()
    length: int = 0

    def type_in_format_6(self) -> bytes:
        if self.code == OBJECT:
            return bytes([OBJECT]) + fields_in_format_6(self.inner)
        element = b"".join(each.type_in_format_6() for each in self.inner)
        length = struct.pack("<H", self.length) if self.code == FIXED_ARRAY else b""
        return bytes([self.code]) + element + length


def fields_in_format_6(fields: Sequence[Field]) -> bytes:
    described = (sized(utf8(each.name) + each.type_in_format_6()) for each in fields)
    return struct.pack("<H", len(fields)) + b"".join(described)


def fields_in_format_4(fields: Sequence[Field]) -> bytes:
    described = (
        struct.pack("<I", each.code)
        + (fields_in_format_4(each.inner) if each.code == OBJECT else b"")
        + utf16(each.name)
        for each in fields
    )
    return struct.pack("<I", len(fields)) + b"".join(described)


@dataclass(frozen=True)
class Kind:
    provider: str
    id: int
    name: str = ""
    version: int = 0
    level: int = 4
    keywords: int = 0
    fields: tuple[Field, ...] = ()


@dataclass
class Event:
    kind: Kind
    payload: bytes
    time: int
    thread: tuple[int, int]  # process and thread
    sequence: int
    stack: tuple[int, ...]
    activity: bytes


@dataclass
class Trace:
    """Add events in the order they lie in the file; times are nanoseconds since the start."""

    version: int = 4
    compressed: bool = True
    pointer_size: int = 8
    process: int = 100
    start_second: int = 0
    start_year: int = 2026
    sampling_interval: int = 1_000_000
    thread_names: dict[int, str] = field(default_factory=dict)
    regions: list[list[Event]] = field(default_factory=lambda: [[]])
    sequences: dict[tuple[int, int], int] = field(default_factory=dict)
    positions: list[dict[tuple[int, int], int]] = field(default_factory=list)
    now: int = 0

    def add(
        self,
        kind: Kind,
        payload: bytes = b"",
        *,
        time: int | None = None,
        thread: int = 1,
        process: int | None = None,
        stack: Sequence[int] = (),
        activity: uuid.UUID | None = None,
    ) -> None:
        self.now = self.now + 1000 if time is None else time
        key = (process or self.process, thread)
        self.lose(1, thread=thread, process=process)
        guid = activity.bytes_le if activity else NO_GUID
        event = Event(kind, payload, self.now, key, self.sequences[key], tuple(stack), guid)
        self.regions[-1].append(event)

    def lose(self, count: int, *, thread: int = 1, process: int | None = None) -> None:
        key = (process or self.process, thread)
        self.sequences[key] = self.sequences.get(key, 0) + count

    def sequence_point(self) -> None:
        self.positions.append(dict(self.sequences))
        self.regions.append([])

    def save(self, path: Path) -> Path:
        path.write_bytes(bytes(self))
        return path

    def __bytes__(self) -> bytes:
        return (Format6 if self.version == 6 else Format4)(self).write()


class Format4:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.out = bytearray()
        self.kinds: dict[Kind, int] = {}

    def write(self) -> bytes:
        self.start()
        ends = [*self.trace.positions, self.trace.sequences]
        for region, positions in zip(self.trace.regions, ends):
            self.region(region)
            latest = max((event.time for event in region), default=0)
            self.sequence_point(START_TICKS + latest, positions)
        return bytes(self.out) + self.end_mark()

    def clock(self) -> bytes:
        date = struct.pack("<8H", self.trace.start_year, 1, 4, 1, 12, 0, self.trace.start_second, 0)
        return date + struct.pack("<qqI", START_TICKS, 10**9, self.trace.pointer_size)

    def start(self) -> None:
        self.out += b"Nettrace\x14\0\0\0!FastSerialization.1"
        self.begin_object("Trace", self.trace.version, 4)
        rest = struct.pack("<3I", self.trace.process, 2, self.trace.sampling_interval)
        self.out += self.clock() + rest + b"\6"

    def end_mark(self) -> bytes:
        return b"\1"

    def begin_object(self, name: str, version: int, oldest: int) -> None:
        self.out += b"\5\5\1" + struct.pack("<3I", version, oldest, len(name))
        self.out += name.encode() + b"\6"

    def block(self, name: str, body: bytes) -> None:
        self.begin_object(name, 2, 2)
        self.out += struct.pack("<I", len(body))
        self.out += bytes(-len(self.out) % 4) + body + b"\6"

    def region(self, events: list[Event]) -> None:
        fresh = [
            kind for kind in dict.fromkeys(each.kind for each in events) if kind not in self.kinds
        ]
        self.kinds.update({kind: len(self.kinds) + 1 + i for i, kind in enumerate(fresh)})
        if fresh:
            self.describe(fresh)
        stacks = {stack: i + 1 for i, stack in enumerate({each.stack: 0 for each in events})}
        self.stacks(list(stacks))
        self.tables(events)
        # A reader may take a block to be one thread's, as runtimes write them.
        first = 0
        for end in range(1, len(events) + 1):
            if end == len(events) or events[end].thread != events[first].thread:
                ids = [(self.kinds[each.kind], stacks[each.stack]) for each in events[first:end]]
                self.block("EventBlock", self.rows(events[first:end], ids))
                first = end

    def tables(self, events: list[Event]) -> None:
        """Format 4 has no tables of threads or labels."""

    def stacks(self, stacks: list[tuple[int, ...]]) -> None:
        body = struct.pack("<II", 1, len(stacks))
        for stack in stacks:
            data = b"".join(each.to_bytes(self.trace.pointer_size, "little") for each in stack)
            body += struct.pack("<I", len(data)) + data
        self.block("StackBlock", body)

    def describe(self, kinds: list[Kind]) -> None:
        rows = []
        for kind in kinds:
            text = struct.pack("<I", self.kinds[kind]) + utf16(kind.provider)
            text += struct.pack("<I", kind.id) + utf16(kind.name)
            text += struct.pack("<QII", kind.keywords, kind.version, kind.level)
            rows.append(
                Event(kind, text + fields_in_format_4(kind.fields), 0, (0, 0), 0, (), NO_GUID)
            )
        self.block("MetadataBlock", self.rows(rows, [(0, 0)] * len(rows)))

    def thread_number(self, thread: tuple[int, int]) -> int:
        return thread[1]

    def activity(self, event: Event) -> tuple[int, bytes]:
        """The flags for a compressed row, and the bytes."""
        return 0x30, event.activity + NO_GUID

    def rows(self, events: list[Event], ids: list[tuple[int, int]]) -> bytes:
        ticks = [START_TICKS + event.time for event in events]
        body = bytearray(struct.pack("<HHqq", 20, self.trace.compressed, min(ticks), max(ticks)))
        sequence = before = 0
        for event, (kind, stack), now in zip(events, ids, ticks):
            thread, size = self.thread_number(event.thread), len(event.payload)
            flags, activity = self.activity(event)
            if self.trace.compressed:
                gap = (event.sequence - sequence - 1) % 2**32
                numbers = [kind, gap, thread, 0, thread, stack, (now - before) % 2**64]
                body += bytes([0x8F | flags]) + b"".join(map(varint, numbers)) + activity
                body += varint(size) + event.payload
                sequence, before = event.sequence, now
            else:
                row = struct.pack("<IIQQIIq", kind, event.sequence, thread, thread, 0, stack, now)
                row += activity + struct.pack("<I", size) + event.payload
                row += bytes(-len(row) % 4 if self.trace.version < 6 else 0)
                body += struct.pack("<I", len(row)) + row
        return bytes(body)

    def sequence_point(self, ticks: int, positions: dict[tuple[int, int], int]) -> None:
        threads = (struct.pack("<QI", key[1], number) for key, number in positions.items())
        self.block("SPBlock", struct.pack("<qI", ticks, len(positions)) + b"".join(threads))


class Format6(Format4):
    BLOCKS = ["End", "Trace", "EventBlock", "Metadata", "SP", "StackBlock", "Threads", "", "Labels"]

    def block(self, name: str, body: bytes) -> None:
        self.out += struct.pack("<I", self.BLOCKS.index(name) << 24 | len(body)) + body

    def start(self) -> None:
        self.out += b"Nettrace" + struct.pack("<3I", 0, 6, 0)
        pairs = ["ProcessId", str(self.trace.process), "HardwareThreadCount", "2"]
        pairs += ["ExpectedCPUSamplingRate", str(self.trace.sampling_interval)]
        self.block("Trace", self.clock() + struct.pack("<I", 3) + b"".join(map(utf8, pairs)))
        rows = b""
        for key in self.trace.sequences:
            row = varint(self.thread_number(key)) + b"\2" + varint(key[0]) + b"\3" + varint(key[1])
            name = self.trace.thread_names.get(key[1])
            rows += sized(row + (b"\1" + utf8(name) if name else b""))
        self.block("Threads", rows)

    def end_mark(self) -> bytes:
        return bytes(4)

    def describe(self, kinds: list[Kind]) -> None:
        body = sized(b"")
        for kind in kinds:
            row = varint(self.kinds[kind]) + utf8(kind.provider) + varint(kind.id) + utf8(kind.name)
            properties = struct.pack("<BQ4B", 3, kind.keywords, 8, kind.level, 9, kind.version)
            body += sized(row + fields_in_format_6(kind.fields) + sized(properties))
        self.block("Metadata", body)

    def tables(self, events: list[Event]) -> None:
        self.labels = list({event.activity: 0 for event in events})
        lists = (b"\5" + utf8("key") + utf8("value") + b"\x81" + guid for guid in self.labels)
        self.block("Labels", struct.pack("<II", 1, len(self.labels)) + b"".join(lists))

    def thread_number(self, thread: tuple[int, int]) -> int:
        return list(self.trace.sequences).index(thread) + 1

    def activity(self, event: Event) -> tuple[int, bytes]:
        label = self.labels.index(event.activity) + 1
        return 0x10, varint(label) if self.trace.compressed else struct.pack("<I", label)

    def sequence_point(self, ticks: int, positions: dict[tuple[int, int], int]) -> None:
        threads = (varint(self.thread_number(key)) + varint(n) for key, n in positions.items())
        self.block("SP", struct.pack("<qII", ticks, 0, len(positions)) + b"".join(threads))


def every_field_type() -> tuple[Kind, bytes]:
    """An event with a field of each type that format 6 has."""

    def array(name: str, code: int, element: int, length: int = 0) -> Field:
        return Field(name, code, (Field("", element),), length)

    point = Field("point", OBJECT, (Field("x", I16), Field("y", VARINT)))
    fields = [
        (Field("flag", BOOLEAN32), struct.pack("<I", 1)),
        (Field("small_flag", BOOLEAN8), b"\0"),
        (Field("letter", CHAR), "é".encode("utf-16-le")),
        (Field("i8", I8), struct.pack("<b", -8)),
        (Field("u16", U16), struct.pack("<H", 65535)),
        (Field("i32", I32), struct.pack("<i", -32)),
        (Field("u64", U64), struct.pack("<Q", 2**64 - 1)),
        (Field("f32", F32), struct.pack("<f", 0.1)),
        (Field("f64", F64), struct.pack("<d", -1.25)),
        (Field("id", GUID), bytes(range(16))),
        (array("relative", REL_LOC, I16), struct.pack("<HH", 0, 0)),
        (array("absolute", DATA_LOC, U16), struct.pack("<HH", 0, 4)),
        (array("fixed", FIXED_ARRAY, U32, 2), struct.pack("<II", 1, 2)),
        (Field("text", STRING), utf16("語😀")),
        (Field("count", VARUINT), varint(300)),
        (point, struct.pack("<h", -1) + varint(3)),
        (array("numbers", ARRAY, I64), struct.pack("<Hqq", 2, -1, 1)),
        (array("utf8", ARRAY, UTF8), sized(b"ascii")),  # TraceEvent reads these as Latin-1
    ]
    described, values = zip(*fields)
    return Kind("Fields", 1, "Every", fields=described), b"".join(values)
