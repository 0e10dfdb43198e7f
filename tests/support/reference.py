"""What programs that we did not write make of a trace or a profile."""

import json
from pathlib import Path
from typing import Any

from support import peers, workloads


def trace_event_command(mode: str, trace: Path) -> list[str | Path]:
    reader = workloads.build("TraceEventReader", references=peers.trace_event())
    return [peers.dotnet(), reader, mode, trace]


def trace_event_counts(trace: Path) -> dict[str, int]:
    """`events` and `lost_events`. Fails if TraceEvent cannot read the trace to its end."""
    return dict(json.loads(workloads.run(*trace_event_command("count", trace))))


def trace_event_events(trace: Path) -> list[Any]:
    lines = workloads.run(*trace_event_command("events", trace))
    return [json.loads(line) for line in lines.splitlines()]


def trace_event_methods(trace: Path) -> list[str]:
    """ "Type::Method" for each that was JIT-compiled or prepared, dynamic ones aside."""
    return list(json.loads(workloads.run(*trace_event_command("methods", trace))))


def runtime_resolves(profile: Path, *folders: Path, runtime: str = "10") -> list[str]:
    """ "Type::Method" for each entry, as the real runtime resolves it; asserts that all do."""
    program = workloads.build("ResolveProfile", runtime=runtime, web=True)
    names = list(json.loads(workloads.run(peers.host(runtime), program, profile, *folders)))
    assert [name for name in names if name.startswith("FAILED")][:10] == []
    return names


def trace_event_origins(trace: Path) -> tuple[list[str], list[str]]:
    """ "Type::Method" for each whose code came from an image, and for each from the JIT."""
    output = workloads.run(*trace_event_command("origins", trace))
    rows = [line.split(" ", 1) for line in output.splitlines()]
    return [row[1] for row in rows if row[0] == "image"], [
        row[1] for row in rows if row[0] == "jit"
    ]
