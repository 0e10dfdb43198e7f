"""Small valid inputs for each fuzz target, made from our own fixtures."""

import struct
from collections.abc import Callable
from pathlib import Path

from support import nettrace
from support.converting import ONLY_THE_APP, TRACE
from support.events import events
from support.netpgo import FIXTURES, run

SAMPLE = nettrace.Kind("Microsoft-DotNETCore-SampleProfiler", 0)


def traces() -> list[bytes]:
    """The fixture's events around one generic method, in each format, and the fixture's start."""
    every = events(TRACE)
    middle = next(i for i, e in enumerate(every) if e["payload"].get("MethodName") == "Join")
    modules = [e for e in every if e["name"] == "ModuleLoad" and "/app/" in str(e["payload"])]
    code = next(e for e in every[middle:] if e["name"] == "MethodLoadVerbose")
    seeds = [TRACE.read_bytes()[:6000]]
    for version, compressed in ((4, True), (4, False), (6, True), (6, False)):
        trace = nettrace.Trace(version, compressed, thread_names={1: "main"})
        for event in [*modules, *every[middle - 6 : middle + 6]]:
            trace.add(nettrace.Kind(event["provider"], event["id"]), bytes.fromhex(event["bytes"]))
        trace.sequence_point()
        trace.add(SAMPLE, b"\2\0\0\0", thread=2, stack=[code["payload"]["MethodStartAddress"] + 1])
        for suspension in (9, 1, 2, 3):
            trace.add(nettrace.Kind(nettrace.RUNTIME, suspension), struct.pack("<4IH", *[1] * 5))
        if version == 6:
            trace.add(*nettrace.every_field_type())
        seeds.append(bytes(trace))
    return seeds


def assemblies() -> list[bytes]:
    return [file.read_bytes() for file in sorted(FIXTURES.glob("*.dll"))]


def profiles(folder: Path, suffix: str) -> list[bytes]:
    file = folder / f"seed{suffix}"
    run("create-mibc", "-t", TRACE, "-o", file, *ONLY_THE_APP)
    contents = file.read_bytes()
    file.unlink()
    return [contents]


def method_lists(folder: Path) -> list[bytes]:
    """A list of the methods that resolve without the framework, a typed one, and a type's name."""
    file = folder / "seed.mibc"
    file.write_bytes(profiles(folder, ".mibc")[0])
    lines = run("dump", file, "--format", "method-list").stdout.splitlines()
    file.unlink()
    typed = """{"Runtime": "mono", "os": "a\\"b", "architecture": "x64", // why
        "methods": [/* one */ {"type": "Generics.Program, generics", "name": "Main",},]}"""
    name = "A.B`2+C[[D\\+E[,][*], F, Version=1.0], System.Int32*][]&, generics"
    resolvable = "\n".join(line for line in lines if "System." not in line)
    return [text.encode() for text in (resolvable, typed, name)]


def messages() -> list[bytes]:
    def reply(id: int, payload: bytes) -> bytes:
        return b"DOTNET_IPC_V1\0" + struct.pack("<HBBH", 20 + len(payload), 0xFF, id, 0) + payload

    advertise = b"ADVR_V1\0" + bytes(range(26))
    handshake = (
        b"GET /diagnostics HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost:80\r\n"
        b"Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
        b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
    )
    frame = bytes([0x82, 0x80 | len(advertise)]) + bytes(4) + advertise
    return [advertise, reply(0, bytes(32)), reply(0xFF, b"\x85\x13\x13\x80"), handshake + frame]


TARGETS: dict[str, Callable[[Path], list[bytes]]] = {
    "nettrace": lambda _: traces(),
    "assembly": lambda _: assemblies(),
    "il": lambda _: assemblies(),
    "mibc": lambda folder: profiles(folder, ".mibc"),
    "aotprofile": lambda folder: profiles(folder, ".aotprofile"),
    "method_list": method_lists,
    "ipc": lambda _: messages(),
}


def write(target: str, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    seeds = TARGETS[target](folder)
    files = [folder / f"seed-{number}" for number in range(len(seeds))]
    for file, seed in zip(files, seeds):
        file.write_bytes(seed)
    return files
