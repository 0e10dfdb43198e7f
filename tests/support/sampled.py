"""Constructed traces with samples and pauses, and ways to look at what netpgo makes of them."""

import json
import struct
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from support import clr
from support.netpgo import Word, run, run_json
from support.nettrace import RUNTIME, Kind, Trace, utf16

MS = 1_000_000
SAMPLER = "Microsoft-DotNETCore-SampleProfiler"
SAMPLE, NATIVE, MANAGED = Kind(SAMPLER, 0), 1, 2
SUSPEND, GC_START, RESTART = (Kind(RUNTIME, id, version=1, keywords=1) for id in (9, 1, 3))
BRIDGE_START, BRIDGE_STOP = (Kind("Microsoft.Android.Runtime", id, keywords=8) for id in (7, 8))
CORE_LIBRARY, APP = 1, 2


def names(method: str) -> clr.Names:
    """From "Type::Method", or "Type::Method::signature"."""
    owner, name, signature = (*method.split("::", 2), "void  ()")[:3]
    return owner, name, signature


@dataclass
class Sampled:
    """A run whose methods are compiled when a sample first names them."""

    trace: Trace = field(default_factory=Trace)
    addresses: dict[str, int] = field(default_factory=dict)
    taken: int = 0

    def __post_init__(self) -> None:
        self.trace.add(*clr.module(CORE_LIBRARY, "/dotnet/System.Private.CoreLib.dll"))
        self.trace.add(*clr.module(APP, "/app/App.dll"))

    def compile(self, method: str, *, tier: int = 3, jit_ms: float = 0.001) -> int:
        self.addresses.setdefault(method, 0)
        handle = list(self.addresses).index(method) + 1
        address = self.addresses[method] = 0x10000 * handle + 0x1000 * tier
        module = CORE_LIBRARY if method.startswith("System.") else APP
        identity = (handle, module, 0x06000000 + handle, names(method))
        self.trace.add(*clr.jitting_started(*identity))
        code = clr.method_code(*identity, address, flags=clr.JITTED | tier << 7)
        self.trace.add(*code, time=self.trace.now + int(jit_ms * MS))
        return address

    def stack(self, *frames: str | int) -> list[int]:
        return [
            each if isinstance(each, int) else (self.addresses.get(each) or self.compile(each)) + 8
            for each in frames
        ][::-1]

    def event(
        self, id: int, payload: bytes, *frames: str, after_ms: int = 0, thread: int = 1
    ) -> None:
        stack, kind = self.stack(*frames), Kind(RUNTIME, id, keywords=1)
        self.trace.add(
            kind, payload, time=self.trace.now + after_ms * MS, thread=thread, stack=stack
        )

    def sample(
        self,
        *frames: str | int,
        count: int = 1,
        kind: int = MANAGED,
        thread: int = 1,
        step: int = MS,
        spread: int = 8,
    ) -> None:
        """Outermost frame first. The innermost is at any of `spread` addresses, as in a loop."""
        stack = self.stack(*frames)
        for _ in range(count):
            self.taken += 1
            top = [address + self.taken % spread for address in stack[:1]]
            payload, time = struct.pack("<I", kind), self.trace.now + step
            self.trace.add(SAMPLE, payload, time=time, thread=thread, stack=top + stack[1:])

    def collect(self, number: int, generation: int, pause_ms: int) -> None:
        self.trace.add(SUSPEND, struct.pack("<IIH", 1, number, 0))
        end = self.trace.now + pause_ms * MS
        self.trace.add(GC_START, struct.pack("<4IH", number, generation, 0, 0, 0))
        self.trace.add(RESTART, b"\0\0", time=end)

    def save(self, folder: Path, name: str = "app.nettrace") -> Path:
        return self.trace.save(folder / name)


def with_costs() -> Sampled:
    """A run that loads, allocates and throws on thread 1, and waits for locks on thread 2."""
    app, main, load = Sampled(), "App::Main", "App::Load"
    app.stack(main, load, "App::Stuck", "System.Threading.Monitor::Enter")
    for id in (1, 2):
        app.event(73, struct.pack("<IH", id, 0) + utf16("?"), after_ms=1)
    app.event(290, bytes(2) + utf16("Lib, Version=1.0"), main, after_ms=1)
    app.event(291, bytes(2) + utf16("Lib, Version=1.0"), after_ms=5)
    for id, name in ((2, "App.Inner"), (1, "App.Outer")):
        app.event(74, struct.pack("<IHHQ", id, 0, 0, 0) + utf16(name), after_ms=1)
    app.sample(main, "App.Tables::.cctor", load, count=6)
    allocations = [(10**6, "System.Byte[]", (main, load, "System.IO.File::Read"))] * 3
    for size, name, frames in [
        *allocations,
        (500_000, "System.Collections.Generic.List`1[System.Int32]", (main,)),
    ]:
        app.event(10, struct.pack("<IIHQQ", size, 0, 0, size, 0) + utf16(name), *frames)
    for _ in range(2):
        app.event(80, utf16("App.Failure", "no"), main, load, "System.Runtime.EH::DispatchEx")
    app.event(81, bytes(3), load, "System.Threading.Monitor::Enter", thread=2)
    app.event(91, bytes(3), after_ms=7, thread=2)
    app.event(81, bytes(3), "App::Stuck", "System.Threading.Monitor::Enter", thread=2)
    app.sample(main, count=30)
    return app


def many_methods() -> Sampled:
    """25,000 methods, each compiled and sampled, on four threads."""
    app = Sampled()
    for i in range(25_000):
        frames = [
            "App::Main",
            f"App::Part{i % 40}",
            f"Some.Long.Namespace.Type{i % 997}::Method{i}",
        ]
        stack = app.stack(*frames[:2])
        address = 0x1000_0000 + 0x100 * i
        identity = (1000 + i, APP, 0x06001000 + i, names(frames[2]))
        app.trace.add(*clr.jitting_started(*identity))
        app.trace.add(*clr.method_code(*identity, address, flags=clr.JITTED))
        app.sample(*stack[::-1], address, count=1 + i % 3, thread=1 + i // 6250, step=MS // 4)
    return app


def query(source: Path, sql: str, *flags: Word) -> list[Any]:
    return [tuple(row.values()) for row in run_json("sql", source, sql, *flags)]


def top(source: Path, *flags: Word) -> dict[str, tuple[int, int]]:
    """Self and total samples, by method."""
    counts: dict[str, tuple[int, int]] = {}
    for each in run_json("report", source, "topN", "-n", 10**6, *flags)["methods"]:
        own, total = counts.get(each["method"], (0, 0))  # two assemblies can have one name
        counts[each["method"]] = (own + each["self_samples"], total + each["total_samples"])
    return counts


def converted(source: Path, format: str) -> str:
    return run("convert", source, "--format", format, "-o", "-").stdout


def speedscope_weights(source: Path) -> Counter[tuple[str, ...]]:
    """Milliseconds by stack. Asserts that frames nest and that time never goes back."""
    file = json.loads(converted(source, "speedscope"))
    weights: Counter[tuple[str, ...]] = Counter()
    for profile in file["profiles"]:
        now, stack = profile["startValue"], list[int]()
        for event in profile["events"]:
            assert now <= event["at"] <= profile["endValue"]
            if stack:
                path = tuple(file["shared"]["frames"][frame]["name"] for frame in stack)
                weights[path] += round(event["at"] - now)
            now = event["at"]
            if event["type"] == "O":
                stack.append(event["frame"])
            else:
                assert stack.pop() == event["frame"]
        assert stack == []
    return +weights


def chromium_slices(source: Path) -> list[tuple[str, float]]:
    """Each slice's name and milliseconds. Asserts that the slices of a track nest."""
    tracks: dict[Any, list[Any]] = {}
    slices = []
    for event in json.loads(converted(source, "chromium"))["traceEvents"]:
        track = tracks.setdefault((event["pid"], event["tid"], str(event.get("id2"))), [])
        if event["ph"] in "Bb":
            track.append(event)
        elif event["ph"] in "Ee":
            begun = track.pop()
            assert begun["name"] == event["name"] and begun["ts"] <= event["ts"]
            slices.append((event["name"], round((event["ts"] - begun["ts"]) / 1000, 3)))
    assert not any(tracks.values())
    return slices
