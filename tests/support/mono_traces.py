"""The recorded trace of Mono, and what a phone makes of such a trace."""

import gzip
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from support.events import events
from support.netpgo import FIXTURES
from support.nettrace import RUNDOWN, Kind, Trace


def recorded(folder: Path) -> Path:
    trace = folder / "mono.nettrace"
    trace.write_bytes(gzip.decompress((FIXTURES / "mono.nettrace.gz").read_bytes()))
    return trace


def changed(trace: Path, name: str, data: bytes) -> Path:
    trace.with_name(f"{trace.stem}-{name}").write_bytes(data)
    return trace.with_name(f"{trace.stem}-{name}")


def killed(trace: Path) -> Path:
    """Cut where rundown begins."""
    data = trace.read_bytes()
    return changed(trace, "killed", data[: data.index(RUNDOWN.encode("utf-16-le"))])


def without_pdb_ids(trace: Path) -> Path:
    data = trace.read_bytes()
    for id in {event["payload"].get("ManagedPdbSignature") for event in events(trace)} - {None}:
        data = data.replace(uuid.UUID(id).bytes_le, bytes(16))
    return changed(trace, "no-pdb", data)


def only(trace: Path, name: str, is_kept: Callable[[int, Any], bool]) -> Path:
    """With the events that are kept, by their place and themselves."""
    kept = Trace(pointer_size=4)
    for place, event in enumerate(events(trace)):
        if is_kept(place, event):
            kept.add(Kind(event["provider"], event["id"]), bytes.fromhex(event["bytes"]))
    return kept.save(trace.with_name(f"{trace.stem}-{name}"))


def only_rundown(trace: Path) -> Path:
    return only(trace, "rundown", lambda _, event: bool(event["provider"] == RUNDOWN))


def methods_with_a_token(trace: Path) -> int:
    """All but Mono's wrappers."""
    named = (event["payload"] for event in events(trace) if "MethodName" in event["payload"])
    return len({method["MethodID"] for method in named if method["MethodToken"]})
