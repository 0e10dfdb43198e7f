"""The runtime's own events, as (kind, payload) for nettrace.Trace.add."""

import struct
from collections.abc import Sequence

from support.nettrace import NO_GUID, RUNDOWN, RUNTIME, Kind, utf16

Record = tuple[Kind, bytes]
Names = tuple[str, str, str]  # the type, the method, its signature
Probe = tuple[int, int, int, Sequence[int]]  # the IL offset, the kind, "other", the values

COUNTS = 0x10000000000
LOADER, JIT, TYPE, R2R, DETAILS = 0x8, 0x10, 0x80000, 0x2000000000, 0x4000000000
JITTED, DYNAMIC, GENERIC = 0x8, 0x1, 0x2
CORECLR, MONO = 2, 4


def runtime_information(sku: int = CORECLR, command_line: str = "", path: str = "") -> Record:
    numbers = struct.pack("<10HIB", 0, sku, 0, 0, 0, 0, 10, 0, 0, 0, 0, 0)
    return Kind(RUNDOWN, 187), numbers + utf16(command_line) + NO_GUID + utf16(path)


def assembly(handle: int, name: str, *, when: str = "load") -> Record:
    provider, id = {"load": (RUNTIME, 154), "unload": (RUNTIME, 155), "end": (RUNDOWN, 156)}[when]
    payload = struct.pack("<3QI", handle, 1, 0, 0) + utf16(f"{name}, Version=1.0.0.0") + b"\0\0"
    return Kind(provider, id, version=1, keywords=LOADER), payload


def module(
    handle: int,
    path: str,
    *,
    assembly: int = 0,
    pdb_id: bytes = NO_GUID,
    pdb_path: str = "",
    flags: int = 8,
    when: str = "load",
) -> Record:
    provider, id = {"load": (RUNTIME, 152), "unload": (RUNTIME, 153), "end": (RUNDOWN, 154)}[when]
    payload = struct.pack("<QQII", handle, assembly, flags, 0) + utf16(path, "") + b"\0\0"
    payload += pdb_id + b"\1\0\0\0" + utf16(pdb_path) + NO_GUID + bytes(4) + utf16("")
    return Kind(provider, id, version=2, keywords=LOADER), payload


def bulk_type(
    handle: int,
    module: int,
    token: int,
    arguments: Sequence[int] = (),
    *,
    element: int = 0x12,
    flags: int = 0,
) -> Record:
    payload = struct.pack("<IHQQIIB", 1, 0, handle, module, token, flags, element) + utf16("")
    payload += struct.pack(f"<I{len(arguments)}Q", len(arguments), *arguments)
    return Kind(RUNTIME, 15, keywords=TYPE), payload


def method_details(handle: int, owner: int, token: int, arguments: Sequence[int] = ()) -> Record:
    count = len(arguments)
    payload = struct.pack(f"<QQIIQ{count}Q", handle, owner, token, count, 0, *arguments)
    return Kind(RUNTIME, 72, keywords=DETAILS), payload


def jitting_started(
    handle: int, module: int, token: int, names: Names, clr: int = 0, il_size: int = 10
) -> Record:
    payload = struct.pack("<QQII", handle, module, token, il_size) + utf16(*names)
    return Kind(RUNTIME, 145, version=1, level=5, keywords=JIT), payload + struct.pack("<H", clr)


def entry_point(handle: int, names: Names, address: int) -> Record:
    payload = struct.pack("<Q", handle) + utf16(*names) + struct.pack("<QH", address, 0)
    return Kind(RUNTIME, 159, keywords=R2R), payload


def method_code(
    handle: int,
    module: int,
    token: int,
    names: Names,
    address: int,
    *,
    size: int = 0x100,
    flags: int = JITTED,
    when: str = "load",
) -> Record:
    provider, id = {"load": (RUNTIME, 143), "unload": (RUNTIME, 144), "end": (RUNDOWN, 144)}[when]
    payload = struct.pack("<3Q3I", handle, module, address, size, token, flags) + utf16(*names)
    return Kind(provider, id, version=1, keywords=JIT | 0x20), payload + b"\0\0"


def pgo_number(value: int) -> bytes:
    if -0x40 <= value < 0x40:
        return bytes([(value & 0x3F) << 1 | (value < 0)])
    if -0x2000 <= value < 0x2000:
        return struct.pack(">H", 0x8000 | (value & 0x1FFF) << 1 | (value < 0))
    if -(2**31) <= value < 2**31:
        return struct.pack(">Bi", 0xC0, value)
    return struct.pack(">BQ", 0xC1, value % 2**64)


def pgo_data(probes: Sequence[Probe]) -> bytes:
    """Instrumentation data as events carry it: each number less the last one of its sort."""
    numbers, last, running = [], [0, 0, 0, 0], {1: 0, 3: 0, 4: 0}
    for il_offset, kind, other, values in [*probes, (0, 0, 0, [])]:
        fields = [il_offset, kind, len(values), other]
        changes = [now - before for now, before in zip(fields, last)]
        numbers += [sum(1 << bit for bit, change in enumerate(changes) if change)]
        numbers += filter(None, changes)
        last, sort = fields, 1 if kind & 0xF == 2 else kind & 0xF
        for value in values:
            numbers.append(value - running[sort])
            running[sort] = value
    return b"".join(map(pgo_number, numbers))


def counts(
    handle: int, module: int, token: int, names: Names, data: bytes, chunk_size: int = 40000
) -> list[Record]:
    """The events that carry one method's instrumentation data."""
    chunks = [data[start : start + chunk_size] for start in range(0, len(data), chunk_size)]
    records = []
    for index, chunk in enumerate(chunks):
        flags = index | (index == len(chunks) - 1) << 31
        payload = struct.pack("<HIIQQI", 0, flags, len(chunk), handle, module, token)
        records.append((Kind(RUNTIME, 298, keywords=COUNTS), payload + utf16(*names) + chunk))
    return records
