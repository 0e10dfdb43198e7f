"""What each command costs before it has any work to speak of, beside `cat` on the same file."""

import tempfile
from pathlib import Path

from bench.measure import compare
from support import clr
from support.converting import ONLY_THE_APP
from support.netpgo import FIXTURES, PROGRAM, Word, run
from support.nettrace import Kind, Trace


def tiny_trace(file: Path) -> Path:
    trace, names = Trace(), ("Shapes.Geometry", "Area", "int32  (int32)")
    trace.add(*clr.module(1, "shapes.dll"))
    trace.add(*clr.jitting_started(2, 1, 0x06000006, names))
    trace.add(*clr.method_code(2, 1, 0x06000006, names, 0x1000))
    trace.add(Kind("Microsoft-DotNETCore-SampleProfiler", 0), b"\2\0\0\0", stack=[0x1010])
    return trace.save(file)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        trace = tiny_trace(Path(folder, "tiny.nettrace"))
        store, profile, out, new = (Path(folder, name) for name in ("a.db", "a.mibc", "out", "new"))
        run("import", trace, "-o", store)
        run("create-mibc", "-t", trace, *ONLY_THE_APP, "-o", profile)
        commands: dict[str, list[Word]] = {
            "info": ["info", trace],
            "import": ["import", trace, "-o", new],
            "sql, on a store": ["sql", store, "SELECT * FROM hot_methods"],
            "sql, on a trace": ["sql", trace, "SELECT * FROM hot_methods"],
            "report topN": ["report", trace, "topN"],
            "convert": ["convert", trace, "--format", "speedscope", "-o", out],
            "create-mibc": ["create-mibc", "-t", trace, *ONLY_THE_APP, "-o", out],
            "dump": ["dump", "-i", profile],
            "merge": ["merge", "-i", profile, "-i", profile, "-o", out],
            "compare-mibc": ["compare-mibc", "-i", profile, "-i", profile],
            "check": ["check", profile, "-r", FIXTURES],
            "list-profiles": ["list-profiles"],
        }
        timed = {"cat": ["cat", trace], **{n: [PROGRAM, *words] for n, words in commands.items()}}
        compare("a trace of one method", timed, 41, lambda: new.unlink(missing_ok=True))
