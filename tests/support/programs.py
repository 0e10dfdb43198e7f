"""Real libraries from NuGet, each under a driver of ours, and how to profile and observe a run."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from support import netpgo, peers, recordings, targets, workloads
from support.netpgo import Word
from support.targets import Target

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
TIERINGS: dict[str, dict[str, str]] = {"tiered": {}, "untiered": NO_TIERING}


def build(name: str) -> Path:
    references = [
        file
        for package, version, framework in LIBRARIES[name]
        for file in (peers.nuget(package, version) / "lib" / framework).glob("*.dll")
    ]
    sources = [workloads.SOURCES / "real" / f"{each}.cs" for each in ("Driver", name)]
    return workloads.build(name, sources=sources, references=references)


def without_tiers(app: Path, folder: Path) -> Path:
    """A copy of the app whose runtimeconfig.json switches tiered compilation off."""
    config = Path(shutil.copytree(app.parent, folder)) / f"{app.stem}.runtimeconfig.json"
    settings = json.loads(config.read_text())
    settings["runtimeOptions"]["configProperties"] = {"System.Runtime.TieredCompilation": False}
    config.write_text(json.dumps(settings))
    return folder / app.name


def profile(output: Path, *command: Word) -> Path:
    """Runs a program under a trace, and makes its profile."""
    trace = workloads.record(output.with_suffix(".nettrace"), *command)
    netpgo.run("create-mibc", "--trace", trace, "--output", output)
    return output


def jit_listing_settings(listing: Path) -> dict[str, str]:
    """The runtime closes the listing at exit, and crashes if tiering is still writing to it."""
    listing.touch()
    return {
        "DOTNET_JitStdOutFile": str(listing),
        "DOTNET_JitDisasmSummary": "1",
        "DOTNET_TC_CallCountingDelayMs": "FFFFFF",
    }


def read_jit_listing(listing: Path) -> list[str]:
    lines = listing.read_text(errors="replace").splitlines()
    return [line.partition("JIT compiled ")[2] for line in lines if "JIT compiled " in line]


def run_listing_jit(*command: Word, env: Mapping[str, str] = {}) -> tuple[str, list[str]]:
    """A program's output, and the methods that the JIT compiled for it."""
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch, "jit.txt")
        settings = {**jit_listing_settings(listing), **env}
        try:
            output = workloads.run(*command, env=settings)
        except AssertionError as failure:
            # A finalizer can still be compiled at exit, and so write to the closed listing.
            if "free(): invalid pointer" not in str(failure):
                raise
            listing.write_text("")
            output = workloads.run(*command, env=settings)
        return output, read_jit_listing(listing)


def first_compilations(methods: list[str]) -> list[str]:
    """Leaves out what tiering compiled again, and code made at run time."""
    later = ("Tier1", "Tier-1", "IL_STUB", "(dynamicClass)")
    return [method for method in methods if not any(word in method for word in later)]


def crossgen2_command(
    app: Path, copy: Path, *flags: Word, web: bool = False, target: Target = targets.HOST
) -> list[Word]:
    """Copies the app's folder. The command compiles each assembly there on its own, as
    PublishReadyToRun does, to NAME.ni.dll."""
    shutil.copytree(app.parent, copy)
    folders = [app.parent]
    folders += [peers.framework(name="Microsoft.AspNetCore.App")] if web else []
    command: list[Word] = [*target.crossgen2(), *sorted(copy.glob("*.dll")), "-O"]
    command += [word for folder in folders for word in ("-r", str(folder / "*.dll"))]
    return [*command, "--single-file-compilation", "--out-near-input", *flags]


def precompile(
    app: Path, output: Path, *flags: Word, web: bool = False, target: Target = targets.HOST
) -> Path:
    """A copy of the app's folder after crossgen2."""
    workloads.run(*crossgen2_command(app, output, *flags, web=web, target=target))
    for image in output.glob("*.ni.dll"):
        image.replace(output / image.name.replace(".ni.dll", ".dll"))
    return output / app.name


def composite(app: Path, output: Path) -> Path:
    """The same with all the code in one more file, to which netpgo cannot add."""
    shutil.copytree(app.parent, output, ignore=shutil.ignore_patterns("*.dll"))
    inputs = sorted(app.parent.glob("*.dll"))
    image = output / f"{app.stem}.r2r.dll"
    workloads.run(*targets.HOST.crossgen2(), *inputs, "-O", "--composite", "-o", image)
    return output / app.name


def compiler(folder: Path) -> Path:
    """A copy of the SDK's C# compiler, as shipped."""
    return Path(shutil.copytree(workloads.csc().parent, folder)) / "csc.dll"


def compiler_command(csc: Path, output: Path, *sources: Path) -> list[Word]:
    return [peers.dotnet(), csc, *recordings.csc_command(output, *sources)[2:]]
