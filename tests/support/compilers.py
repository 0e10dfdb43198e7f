"""The real compilers that consume profiles, each reduced to what it compiled."""

import os
import re
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from support import peers, workloads
from support.netpgo import Word

VERSION = peers.RUNTIMES["10"]


def crossgen2(app: Path, output: Path, *flags: Word, runtime: str = "10") -> list[str]:
    """The mangled names of the methods in the image, by address."""
    references = ["-r", peers.framework(runtime) / "*.dll", "-r", app.parent / "*.dll"]
    output.parent.mkdir(exist_ok=True)
    workloads.run(*peers.crossgen2(runtime), app, "-o", output, *references, "-O", "--map", *flags)
    listing = output.with_suffix(".map").read_text()
    return re.findall(r"(\S+)\s+\(MethodWithGCInfo\)", listing)


def ilc_runtime() -> Path:
    """The folder of the libraries that ILC's output links with."""
    pack = peers.nuget("Microsoft.NETCore.App.Runtime.NativeAOT.linux-x64", VERSION)
    return pack / "runtimes/linux-x64/native"


def ilc_command(app: Path, output: Word) -> list[Word]:
    tools = peers.nuget("runtime.linux-x64.Microsoft.DotNet.ILCompiler", VERSION) / "tools"
    folders = [ilc_runtime(), ilc_runtime().parent / "lib/net10.0"]
    command: list[Word] = [peers.executable(tools / "ilc"), app, "-O", f"-o:{output}"]
    return [*command, "--initassembly:System.Private.CoreLib", *(f"-r:{f}/*.dll" for f in folders)]


def ilc(app: Path, folder: Path, *flags: Word) -> dict[str, str]:
    """The hash of each method's code, by mangled name, in the order of the object file."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        command = ilc_command(app, f"{scratch}/app.o")
        command += ["--noscan", f"--map:{scratch}/map.xml", "--reflectiondata:none"]
        workloads.run(*command, *flags)
        methods = ElementTree.parse(f"{scratch}/map.xml").iter("MethodCode")
        return {method.attrib["Name"]: method.attrib["Hash"] for method in methods}


def mono_libraries() -> list[Path]:
    """The folders of Mono's CoreLib and of its other class libraries."""
    pack = peers.nuget("Microsoft.NETCore.App.Runtime.Mono.browser-wasm", VERSION)
    return [pack / "runtimes/browser-wasm/native", pack / "runtimes/browser-wasm/lib/net10.0"]


def mono(app: Path, profile: Path) -> tuple[list[str], str]:
    """The methods that Mono's compiler compiles with `profile-only`, and all that it printed."""
    package = "Microsoft.NETCore.App.Runtime.AOT.linux-x64.Cross.browser-wasm"
    compiler = peers.executable(peers.nuget(package, VERSION) / "tools/mono-aot-cross")
    option = "profile" if profile.suffix == ".aotprofile" else "mibc-profile"
    options = f"{option}={profile},profile-only,llvmonly,static,asmonly,no-opt,dump"
    path = os.pathsep.join(str(each) for each in (app.parent, *mono_libraries()))
    with tempfile.TemporaryDirectory(dir=profile.parent) as scratch:
        aot = f"--aot={options},llvm-outfile={scratch}/app.bc,outfile={scratch}/app.s"
        printed = workloads.run(compiler, aot, app, env={"MONO_PATH": path}, cwd=Path(scratch))
        listing = Path(scratch, app.name + ".json").read_text()
    return re.findall(r'"signature" : "(.*?)",', listing), printed
