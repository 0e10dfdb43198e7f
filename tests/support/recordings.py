"""Runs of real programs that several tests and benchmarks record."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from support import peers, workloads
from support.netpgo import Word


def generics(runtime: str = "10", options: Sequence[str] = ()) -> Path:
    shapes = workloads.build("shapes", runtime=runtime, library=True, options=options)
    return workloads.build("generics", runtime=runtime, references=[shapes], options=options)


def awaits(runtime_async: bool = True) -> Path:
    options = ["-features:runtime-async=on"] if runtime_async else []
    return workloads.build("awaits", runtime="11", options=options)


def csc_command(output: Path, *sources: Path, runtime: str = "10") -> list[Word]:
    """The SDK's C# compiler, at work on some of our workloads."""
    references = (f"-reference:{file}" for file in workloads.reference_assemblies(runtime))
    options = ["-nologo", "-noconfig", "-nostdlib", "-optimize", "-unsafe", "-deterministic"]
    compiler = [peers.host(runtime), workloads.csc(runtime)]
    return [*compiler, *options, f"-out:{output}", *references, *sources]


def record_csc(
    trace: Path,
    providers: str = workloads.PGO_PROVIDER,
    env: Mapping[str, str] | None = None,
    runtime: str = "10",
) -> Path:
    sources = [workloads.SOURCES / "generics/Program.cs", workloads.SOURCES / "shapes/Shapes.cs"]
    command = csc_command(trace.with_name("compiled.dll"), *sources, runtime=runtime)
    return workloads.record(trace, *command, providers=providers, env=env)
