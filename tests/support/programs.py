"""Real libraries from NuGet, each under a driver of ours, and how to profile and observe a run."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from support import netpgo, peers, recordings, workloads
from support.netpgo import Word

# By the name of the driver in tests/workloads/real: packages, as name, version and framework.
LIBRARIES = {
    "Json": [("Newtonsoft.Json", "13.0.3", "net6.0")],
    "Markdown": [("Markdig", "0.37.0", "net8.0")],
    "Script": [("Jint", "4.16.0", "net10.0"), ("Acornima", "1.7.0", "net8.0")],
    "Yaml": [("YamlDotNet", "16.3.0", "net8.0")],
    "Compiler": [
        ("Microsoft.CodeAnalysis.CSharp", "4.11.0", "net8.0"),
        ("Microsoft.CodeAnalysis.Common", "4.11.0", "net8.0"),
    ],
}
TRAINING_SEED = 1
# Without tiering, precompiled code is never replaced.
NO_TIERING = {"DOTNET_TieredCompilation": "0"}


def build(name: str) -> Path:
    references = [
        file
        for package, version, framework in LIBRARIES[name]
        for file in (peers.nuget(package, version) / "lib" / framework).glob("*.dll")
    ]
    sources = [workloads.SOURCES / "real" / f"{each}.cs" for each in ("Driver", name)]
    return workloads.build(name, sources=sources, references=references)


def profile(output: Path, *command: Word) -> Path:
    """Runs a program under a trace, and makes its profile."""
    trace = workloads.record(output.with_suffix(".nettrace"), *command)
    netpgo.run("create-mibc", "--trace", trace, "--output", output)
    return output


def run_listing_jit(*command: Word, env: Mapping[str, str] = {}) -> tuple[str, list[str]]:
    """A program's output, and the methods that the JIT compiled for it."""
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch, "jit.txt")
        listing.touch()
        settings = {"DOTNET_JitStdOutFile": str(listing), "DOTNET_JitDisasmSummary": "1"}
        output = workloads.run(*command, env={**settings, **env})
        lines = listing.read_text(errors="replace").splitlines()
    return output, [line.partition("JIT compiled ")[2] for line in lines if "JIT compiled " in line]


def first_compilations(methods: list[str]) -> list[str]:
    """Leaves out what tiering compiled again, and code made at run time."""
    later = ("Tier1", "Tier-1", "IL_STUB", "(dynamicClass)")
    return [method for method in methods if not any(word in method for word in later)]


def precompile(app: Path, output: Path, *flags: Word, web: bool = False) -> Path:
    """A copy of the app's folder after crossgen2, as PublishReadyToRun calls it: once a file."""
    shutil.copytree(app.parent, output, dirs_exist_ok=True)
    for command in crossgen2_commands(app, output, *flags, web=web):
        workloads.run(*command)
    return output / app.name


def crossgen2_commands(
    app: Path, output: Path, *flags: Word, web: bool = False
) -> list[list[Word]]:
    folders = [app.parent, peers.framework()]
    folders += [peers.framework(name="Microsoft.AspNetCore.App")] if web else []
    references = [word for folder in folders for word in ("-r", str(folder / "*.dll"))]
    return [
        [*peers.crossgen2(), file, "-o", output / file.name, *references, "-O", *flags]
        for file in sorted(app.parent.glob("*.dll"))
    ]


def compiler(folder: Path) -> Path:
    """A copy of the SDK's C# compiler, as shipped."""
    return Path(shutil.copytree(workloads.csc().parent, folder)) / "csc.dll"


def compiler_command(csc: Path, output: Path, *sources: Path) -> list[Word]:
    return [peers.dotnet(), csc, *recordings.csc_command(output, *sources)[2:]]
