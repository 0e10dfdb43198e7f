"""Inputs at scale: a flood of events, an hour of samples, and a fleet's worth of traces."""

import random
import struct
from pathlib import Path

from bench.inputs import kept
from support import clr, nettrace, peers, workloads
from support.converting import TRACE
from support.nettrace import START_TICKS, varint

SAMPLE = nettrace.Kind("Microsoft-DotNETCore-SampleProfiler", 0)
METHODS, THREADS, STACKS, MILLISECOND = 2000, 4, 500, 1_000_000


def flood(megabytes: int) -> Path:
    """EventSource events from a real runtime, after its start-up's own."""

    def record(trace: Path) -> None:
        command = [peers.dotnet(), workloads.build("flood"), megabytes * 10**6 // 98]
        roomy = {"DOTNET_EventPipeCircularMB": "1000", "DOTNET_EventPipeOutputStreaming": "1"}
        providers = f"{workloads.PGO_PROVIDER},Flood:0xFFFFFFFFFFFFFFFF:5"
        workloads.record(trace, *command, providers=providers, env=roomy)

    return kept(f"flood-{megabytes}", record)


def address_of(method: int) -> int:
    return 0x7F0000000000 + 0x200 * method


def samples_of_a_second(writer: nettrace.Format4, second: int, rows: list[bytes]) -> None:
    start = START_TICKS + (second + 1) * 1000 * MILLISECOND
    for thread in range(1, THREADS + 1):
        numbers = [writer.kinds[SAMPLE], second * 1000, 100 + thread, 0, thread, 1, start, 4]
        first = b"\xcf" + b"".join(map(varint, numbers)) + b"\2\0\0\0"
        header = struct.pack("<HHqq", 20, 1, start, start + 999 * MILLISECOND)
        writer.block("EventBlock", header + first + rows[(second + thread) % len(rows)])
    writer.sequence_point(start + 999 * MILLISECOND, {})


def sampled(minutes: int) -> Path:
    """Constructed, since recording would take as long: four busy threads, 1,000 samples a second
    each, which change among 500 stacks of 10 to 40 frames at nearly every sample."""
    chance, opening = random.Random(1), nettrace.Trace()
    opening.add(*clr.module(1, "/app/Busy.dll"))
    for method in range(1, METHODS + 1):
        names = (f"Busy.Type{method // 10}", f"Method{method}", "void  ()")
        opening.add(*clr.method_code(method, 1, 0x06000000 + method, names, address_of(method)))
    opening.add(SAMPLE, b"\2\0\0\0")
    stacks = [
        tuple(
            address_of(chance.randint(1, METHODS >> depth // 4 or 1)) + 8 for depth in range(size)
        )
        for size in (chance.randint(10, 40) for _ in range(STACKS))
    ]
    step = varint(MILLISECOND) + b"\2\0\0\0"
    rows = [
        b"".join(b"\x08" + varint(chance.randint(1, STACKS)) + step for _ in range(999))
        for _ in range(16)
    ]

    def write(trace: Path) -> None:
        writer = nettrace.Format4(opening)
        writer.out = bytearray(writer.write()[:-1])
        for second in range(minutes * 60):
            writer.stacks(stacks)
            samples_of_a_second(writer, second, rows)
        trace.write_bytes(writer.out + writer.end_mark())

    return kept(f"sampled-{minutes}", write)


def fleet(count: int, folder: Path) -> list[Path]:
    """Copies of the fixture trace, each made a recording of its own by its process id."""
    data = bytearray(TRACE.read_bytes())
    process_id_at = 89
    files = [folder / f"run-{number}.nettrace" for number in range(count)]
    for number, file in enumerate(files, 1):
        struct.pack_into("<I", data, process_id_at, number)
        file.write_bytes(data)
    return files
