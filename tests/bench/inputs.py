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


def compiler() -> Path:
    """About 100 MB: the C# compiler with no precompiled code, with samples."""
    providers = f"{workloads.PGO_PROVIDER},{SAMPLES}"
    env = {"DOTNET_ReadyToRun": "0"}
    return kept("compiler", lambda trace: recordings.record_csc(trace, providers, env))
