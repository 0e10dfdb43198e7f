"""info, import and create-mibc, beside TraceEvent. Its TraceLog stage is how dotnet-pgo begins."""

import tempfile
from pathlib import Path

from bench import inputs
from bench.measure import compare
from support import reference
from support.netpgo import PROGRAM

ROUNDS = 11


def measure(trace: Path, scratch: Path) -> None:
    size = f"{trace.stem}, {trace.stat().st_size / 1e6:.1f} MB"
    store, profile = scratch / "app.db", scratch / "app.mibc"
    trace_log = {"TraceEvent's TraceLog": reference.trace_event_command("tracelog", trace)}
    compare(
        f"info: {size}",
        {
            "netpgo info": [PROGRAM, "info", trace],
            "cat": ["cat", trace],
            "TraceEvent's Process()": reference.trace_event_command("count", trace),
        },
        ROUNDS,
    )
    compare(
        f"create-mibc: {size}",
        {"netpgo create-mibc": [PROGRAM, "create-mibc", "-t", trace, "-o", profile], **trace_log},
        ROUNDS,
    )
    compare(
        f"import: {size}",
        {"netpgo import": [PROGRAM, "import", trace, "-o", store], **trace_log},
        ROUNDS,
        prepare=lambda: store.unlink(missing_ok=True),
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for trace in (inputs.hello(), inputs.web(), inputs.compiler()):
            measure(trace, Path(scratch))
