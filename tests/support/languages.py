"""Builds the workloads that are not C#: IL, F# and Visual Basic."""

import hashlib
import json
import zipfile
from collections.abc import Callable
from pathlib import Path

from support import peers, workloads

FRAMEWORK = {"name": "Microsoft.NETCore.App", "version": "10.0.0"}
CONFIG = json.dumps({"runtimeOptions": {"rollForward": "Major", "framework": FRAMEWORK}})


def references() -> list[str]:
    return [f"-r:{file}" for file in workloads.reference_assemblies()]


def assemble(source: Path, app: Path) -> None:
    package = peers.nuget("runtime.linux-x64.Microsoft.NETCore.ILAsm", peers.RUNTIMES["10"])
    ilasm = peers.executable(package / "runtimes/linux-x64/native/ilasm")
    workloads.run(ilasm, "-quiet", "-exe", f"-output={app}", source)


def f_sharp_arguments(source: Path, app: Path) -> list[str | Path]:
    options = ["--nologo", "--noframework", "--targetprofile:netcore", "-O", "--nowin32manifest"]
    options.append("--nocopyfsharpcore")
    core = peers.sdk() / "FSharp/FSharp.Core.dll"
    return [*options, "--deterministic", f"-o:{app}", f"-r:{core}", *references(), source]


def compile_f_sharp(source: Path, app: Path) -> None:
    tools = peers.sdk() / "FSharp"
    # The copy beside the compiler is precompiled, and loads on no other platform.
    with zipfile.ZipFile(next(tools.glob("library-packs/FSharp.Core.*.nupkg"))) as package:
        core = package.read("lib/netstandard2.1/FSharp.Core.dll")
    app.with_name("FSharp.Core.dll").write_bytes(core)
    workloads.run(peers.dotnet(), tools / "fsc.dll", *f_sharp_arguments(source, app))


def compile_basic(source: Path, app: Path) -> None:
    core = next(each for each in references() if each.endswith("VisualBasic.Core.dll"))
    options = ["-nologo", "-noconfig", "-nostdlib", "-optimize", '-define:_MYTYPE=\\"Empty\\"']
    command = [*options, f"-vbruntime:{core[3:]}", f"-out:{app}", *references()]
    workloads.run(peers.dotnet(), workloads.csc().with_name("vbc.dll"), *command, source)


COMPILERS: dict[str, Callable[[Path, Path], None]] = {
    ".il": assemble,
    ".fs": compile_f_sharp,
    ".vb": compile_basic,
}


def build(name: str) -> Path:
    """As workloads.build, in whichever language tests/workloads/<name> is written."""
    source = min((workloads.SOURCES / name).iterdir())
    if source.suffix not in COMPILERS:
        return workloads.build(name)

    def compile_into(folder: Path) -> None:
        COMPILERS[source.suffix](source, folder / f"{name}.dll")
        (folder / f"{name}.runtimeconfig.json").write_text(CONFIG)

    recipe = source.read_bytes() + Path(__file__).read_bytes() + peers.sdk().name.encode()
    digest = hashlib.sha256(recipe).hexdigest()
    return peers.cached(f"workloads/{name}-{digest[:16]}", compile_into) / f"{name}.dll"
