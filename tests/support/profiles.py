"""Looking inside profiles, and making small ones with chosen counts."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from support import clr
from support.converting import ONLY_THE_APP
from support.netpgo import Word, run
from support.nettrace import Trace

BLOCK, LONG_BLOCK, EDGE, LONG_EDGE = 0x41, 0x42, 0x181, 0x182
HANDLE_COUNT, TYPES, METHODS, VALUE_COUNT, VALUES = 0xB1, 0xC3, 0xC4, 0x231, 0x242

# A method of fixtures/shapes.dll.
AREA, AREA_TOKEN = ("Shapes.Geometry", "Area", "int32  (int32)"), 0x06000006
HANDLE, MODULE = 0x7000, 0x100


def entries(profile: Path, *flags: Word) -> dict[str, Any]:
    """What `dump` shows, by each method's short name. Of namesakes, the last."""
    listed = json.loads(run("dump", profile, *flags).stdout)["Methods"]
    return {entry["Method"]: entry for entry in listed}


def identities(profile: Path, *flags: Word) -> list[str]:
    return [
        entry["Identity"] for entry in json.loads(run("dump", profile, *flags).stdout)["Methods"]
    ]


def probes(entry: Any, kind: str) -> list[Any]:
    """Those whose kind starts so."""
    found = entry.get("InstrumentationData", [])
    return [probe for probe in found if probe["InstrumentationKind"].startswith(kind)]


def area_trace(second: int = 0) -> Trace:
    """A run that compiled Area, and has yet to exit."""
    trace = Trace(start_second=second)
    trace.add(*clr.runtime_information())
    trace.add(*clr.module(MODULE, "shapes.dll"))
    trace.add(*clr.jitting_started(HANDLE, MODULE, AREA_TOKEN, AREA, il_size=4))
    return trace


def area_counts(counted: Sequence[clr.Probe], chunk_size: int = 40000) -> list[clr.Record]:
    return clr.counts(HANDLE, MODULE, AREA_TOKEN, AREA, clr.pgo_data(counted), chunk_size)


def counted_profile(path: Path, counted: Sequence[clr.Probe]) -> Path:
    """A profile of Area alone, with these counts."""
    trace = area_trace()
    for record in area_counts(counted):
        trace.add(*record)
    run("create-mibc", "-t", trace.save(path.with_suffix(".nettrace")), "-o", path, *ONLY_THE_APP)
    return path


def area(profile: Path) -> Any:
    return entries(profile)["Shapes.Geometry.Area(int)"]


def area_data(profile: Path) -> list[tuple[Any, ...]]:
    keys = ("ILOffset", "InstrumentationKind", "Other", "Data")
    return [tuple(probe.get(key) for key in keys) for probe in probes(area(profile), "")]
