"""At ten times the input, time may grow tenfold, and memory only with what is distinct."""

import tempfile
from pathlib import Path

from bench import long_traces
from bench.measure import compare
from support import reference
from support.converting import ONLY_THE_APP
from support.netpgo import PROGRAM, Word


def readers(trace: Path, scratch: Path, *, has_samples: bool) -> dict[str, list[Word]]:
    commands: dict[str, list[Word]] = {
        "info": [PROGRAM, "info", trace],
        "cat": ["cat", trace],
        "TraceEvent's Process()": [*reference.trace_event_command("count", trace)],
        "import": [PROGRAM, "import", trace, "-o", scratch / "app.db"],
        "TraceEvent's TraceLog": [*reference.trace_event_command("tracelog", trace)],
    }
    if has_samples:
        commands["report topN"] = [PROGRAM, "report", trace, "topN"]
        commands["report html"] = [PROGRAM, "report", trace, "html", "-o", scratch / "r.html"]
        commands["convert folded"] = [PROGRAM, "convert", trace, "--format", "folded", "-o", "-"]
    else:
        commands["create-mibc"] = [PROGRAM, "create-mibc", "-t", trace, "-o", scratch / "app.mibc"]
    return commands


def measure_fleet(count: int, scratch: Path) -> None:
    store, files = scratch / "fleet.db", long_traces.fleet(count, scratch)
    importing: dict[str, list[Word]] = {"import": [PROGRAM, "import", *files, "-o", store]}
    compare(f"{count} traces", importing, 3, lambda: store.unlink(missing_ok=True))
    query = "SELECT method_id FROM startup_methods GROUP BY 1 HAVING count(*) > 90"
    converting: list[Word] = [PROGRAM, "create-mibc", "-t", store, *ONLY_THE_APP, "-o", "-"]
    compare(
        f"their store, {store.stat().st_size / 1e6:.0f} MB",
        {
            "info": [PROGRAM, "info", store],
            "create-mibc": converting,
            "sql, a fleet's common methods": [PROGRAM, "sql", store, query],
        },
        3,
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        floods = [long_traces.flood(100), long_traces.flood(1000)]
        for trace in (*floods, long_traces.sampled(6), long_traces.sampled(60)):
            commands = readers(trace, scratch, has_samples=trace not in floods)
            title = f"{trace.stem}, {trace.stat().st_size / 1e6:.0f} MB"
            compare(title, commands, 3, lambda: (scratch / "app.db").unlink(missing_ok=True))
        for count in (100, 1000):
            measure_fleet(count, scratch)
