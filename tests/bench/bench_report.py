"""convert and report beside dotnet-trace, and the views of a store."""

import shutil
import tempfile
from pathlib import Path

from bench import inputs
from bench.measure import compare
from support import peers
from support.netpgo import PROGRAM, Word, run

VIEWS = """hot_methods call_edges startup_methods jit_by_assembly tier_changes precompiled_misses
    gc_pauses weak_reference_waits samples events counters histograms native_calls allocations
    lock_waits throws loads class_constructors""".split()


def beside_dotnet_trace(title: str, *words: Word, output: Path | None = None) -> None:
    """Neither tool is made to replace the other's `output`."""
    commands = {"netpgo": [PROGRAM, *words], "dotnet-trace": [*peers.dotnet_trace(), *words]}
    compare(title, commands, 9, lambda: output.unlink(missing_ok=True) if output else None)


def measure(original: Path, scratch: Path) -> None:
    trace = Path(shutil.copy(original, scratch))  # dotnet-trace writes beside its input
    size = f"{trace.stem}, {trace.stat().st_size / 1e6:.1f} MB"
    for format in ("speedscope", "chromium"):
        words: list[Word] = ["convert", trace, "--format", format]
        output = trace.with_suffix(f".{format}.json")
        beside_dotnet_trace(f"convert to {format}: {size}", *words, output=output)
    beside_dotnet_trace(f"report topN: {size}", "report", trace, "topN")
    others: dict[str, list[Word]] = {
        "report startup": [PROGRAM, "report", trace, "startup"],
        "report allocations": [PROGRAM, "report", trace, "allocations"],
        "report html": [PROGRAM, "report", trace, "html", "-o", scratch / "report.html"],
    }
    for format in ("pprof", "folded", "ctf"):
        others[f"convert to {format}"] = [PROGRAM, "convert", trace, "--format", format]
    compare(f"without a peer: {size}", others)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for trace in (inputs.hello(), inputs.compiler()):
            measure(trace, Path(scratch))
        store = Path(scratch, "compiler.db")
        run("import", inputs.compiler(), "-o", store)
        compare(
            "every row of each view, as a table",
            {view: [PROGRAM, "sql", store, f"SELECT * FROM {view}"] for view in VIEWS},
        )
