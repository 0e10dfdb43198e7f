"""The traces that benchmarks read, each recorded once and kept."""

from collections.abc import Callable
from pathlib import Path

from support import peers, recordings, workloads

SAMPLES = "Microsoft-DotNETCore-SampleProfiler:0:5"


def kept(name: str, record: Callable[[Path], object]) -> Path:
    file = f"{name}.nettrace"
    return peers.cached(f"traces/{name}", lambda folder: record(folder / file)) / file


def hello() -> Path:
    program = workloads.build("hello")
    return kept("hello", lambda trace: workloads.record(trace, peers.dotnet(), program))


def web() -> Path:
    """An ASP.NET Core app's start: about the size of PowerShell's."""
    program = workloads.build("web", web=True)
    return kept("web", lambda trace: workloads.record(trace, peers.dotnet(), program))


def large_source(folder: Path, copies: int) -> list[Path]:
    """Many copies of the generics workload, each in a namespace of its own."""
    text = (workloads.SOURCES / "generics/Program.cs").read_text()
    sources = [folder / f"Copy{number}.cs" for number in range(copies)]
    for number, source in enumerate(sources):
        renamed = text.replace("namespace Generics;", f"namespace Copy{number};")
        source.write_text(renamed.replace("void Main()", "void Start()") if number else renamed)
    return [*sources, workloads.SOURCES / "shapes/Shapes.cs"]


def compiler() -> Path:
    """About 100 MB: the C# compiler with no precompiled code, with samples."""

    def record(trace: Path) -> None:
        command = recordings.csc_command(
            trace.with_name("out.dll"), *large_source(trace.parent, 700)
        )
        providers = f"{workloads.PGO_PROVIDER},{SAMPLES}"
        workloads.record(trace, *command, providers=providers, env={"DOTNET_ReadyToRun": "0"})

    return kept("csc", record)
