"""Builds the C# programs of tests/workloads, runs them, and records their traces."""

import functools
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from support import peers
from support.netpgo import ROOT, Word

SOURCES = ROOT / "tests" / "workloads"
PGO_PROVIDER = "Microsoft-Windows-DotNETRuntime:0x1F000080018:5"


def csc(runtime: str = "10") -> Path:
    """The SDK's C# compiler."""
    return peers.sdk(runtime) / "Roslyn/bincore/csc.dll"


def reference_assemblies(runtime: str = "10", name: str = "Microsoft.NETCore.App") -> list[Path]:
    if runtime == "10":
        pack = peers.newest(peers.dotnet().parent / "packs" / f"{name}.Ref", "10.*")
    else:
        pack = peers.nuget(f"{name}.Ref", "3.1.0" if runtime == "3.1" else peers.RUNTIMES[runtime])
    return sorted(pack.glob("ref/*/*.dll"))


def build(
    name: str,
    *,
    runtime: str = "10",
    sources: Sequence[Path] = (),
    references: Sequence[Path] = (),
    options: Sequence[str] = (),
    library: bool = False,
    web: bool = False,
) -> Path:
    """<name>.dll from tests/workloads/<name>/*.cs, in a folder with all that it needs to run.

    The folder is shared by everyone who asks for the same build: copy it before changing it.
    It calls the compiler directly, which takes a fifth of the time of `dotnet build`.
    """
    sources = sources or sorted((SOURCES / name).glob("*.cs"))
    frameworks = ["Microsoft.NETCore.App", *(["Microsoft.AspNetCore.App"] if web else [])]
    digest = hashlib.sha256(repr((runtime, options, library, web, peers.sdk().name)).encode())
    for file in (*sources, *references):
        digest.update(file.read_bytes())

    def compile_into(folder: Path) -> None:
        known = [file for each in frameworks for file in reference_assemblies(runtime, each)]
        command: list[Word] = [peers.dotnet(), csc(), "-nologo", "-noconfig", "-nostdlib"]
        command += ["-optimize", "-unsafe", "-deterministic", "-debug:portable", "-warnaserror"]
        command += ["-nullable:enable", "-nowarn:1701,1702", f"-out:{folder / name}.dll"]
        command += [f"-pathmap:{folder}=/{name},{sources[0].parent}=/{name}"]
        command += ["-target:library" if library else "-target:exe", *options, *sources]
        run(*command, *(f"-reference:{file}" for file in (*known, *references)))
        for file in references:
            shutil.copy(file, folder)
        version = "3.1.0" if runtime == "3.1" else f"{runtime}.0.0"
        wanted = [{"name": each, "version": version} for each in frameworks]
        config = {"runtimeOptions": {"rollForward": "Major", "frameworks": wanted}}
        (folder / f"{name}.runtimeconfig.json").write_text(json.dumps(config))

    return peers.cached(f"workloads/{name}-{digest.hexdigest()[:16]}", compile_into) / f"{name}.dll"


def run(*command: Word, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> str:
    """Runs a program to its end, asserts that it succeeded, and returns its output."""
    # Not pipes, which a service that Wine starts meanwhile would inherit and keep open. A Windows
    # program writes in its console's code page.
    capture = functools.partial(tempfile.TemporaryFile, "a+", errors="backslashreplace")
    with capture() as output, capture() as errors:
        status = subprocess.call(
            [str(word) for word in command],
            env={**os.environ, **(env or {})},
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            timeout=900,
        )
        output.seek(0)
        errors.seek(0)
        printed, said = output.read(), errors.read()[-4000:]
    assert status == 0, f"{command[:3]} exited with {status}:\n{printed[-4000:]}{said}"
    return printed


def recording_settings(
    trace: Path, providers: str = PGO_PROVIDER, rundown: bool = True
) -> dict[str, str]:
    return {
        "DOTNET_EnableEventPipe": "1",
        "DOTNET_EventPipeOutputPath": str(trace),
        "DOTNET_EventPipeConfig": providers,
        "DOTNET_EventPipeRundown": str(int(rundown)),
        "DOTNET_EventPipeCircularMB": "400",  # hexadecimal: 1 GiB, so that nothing is lost
    }


def record(
    trace: Path,
    *command: Word,
    providers: str = PGO_PROVIDER,
    rundown: bool = True,
    env: Mapping[str, str] | None = None,
) -> Path:
    """Runs a .NET program while its runtime writes `trace` by itself, with no collector."""
    run(*command, env={**recording_settings(trace, providers, rundown), **(env or {})})
    return trace
