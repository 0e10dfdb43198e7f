"""The real programs that netpgo is tested against, installed at pinned versions on first use."""

import fcntl
import functools
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from support.netpgo import ROOT

TOOLS = (ROOT / ".tools").resolve()

RUNTIMES = {"3.1": "3.1.32", "8": "8.0.31", "9": "9.0.20", "10": "10.0.12", "11": "11.0.0"}
SDKS = {"8": "8.0.408", "9": "9.0.203", "10": "10.0.401"}
DOTNET_TRACE = "10.0.745401"
TRACE_EVENT = "3.2.5"

os.environ.update(DOTNET_NOLOGO="1", DOTNET_CLI_TELEMETRY_OPTOUT="1")
# Workloads then need no ICU, whose version old runtimes are particular about.
os.environ["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = "1"


class Unavailable(Exception):
    """A peer cannot be installed here."""


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """The folder .tools/<name>, which `make` fills once, however many tests ask at a time."""
    folder = TOOLS / name
    done = folder.with_name(folder.name + ".done")
    if not done.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with open(folder.with_name(folder.name + ".lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                make(folder)
                done.touch()
    return folder


def install(peer: str, *command: str | Path) -> None:
    try:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except OSError as error:
        raise Unavailable(f"{peer} cannot be installed: {error}") from error
    if result.returncode:
        raise Unavailable(f"{peer} cannot be installed: {(result.stdout + result.stderr)[-500:]}")


def debian(*packages: str) -> None:
    """Makes sure that these Debian packages are installed."""
    TOOLS.mkdir(exist_ok=True)
    with open(TOOLS / "debian.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        install(", ".join(packages), ROOT / "dev", "install", *packages)


def conda(package: str, platform: str = "") -> Path:
    """The root of an environment with conda-forge's "NAME=VERSION"."""

    def create(folder: Path) -> None:
        command = ["micromamba", "create", "-y", "-c", "conda-forge", package]
        command += ["--platform", platform] if platform else []
        install(package, *command, "-p", folder / "env")

    return cached(package.replace("=", "-") + platform, create) / "env"


def conda_sdk(runtime: str) -> Path:
    """The root of conda-forge's SDK for this runtime."""
    return conda(f"dotnet-sdk={SDKS[runtime]}") / "lib/dotnet"


@functools.cache
def dotnet() -> Path:
    """The host of a .NET 10 SDK: the one on PATH, else conda-forge's."""
    found = shutil.which("dotnet")
    if found and list(Path(found).resolve().parent.glob("sdk/10.*")):
        return Path(found).resolve()
    os.environ["DOTNET_ROOT"] = str(conda_sdk("10"))
    return conda_sdk("10") / "dotnet"


def newest(folder: Path, pattern: str) -> Path:
    return max(folder.glob(pattern), key=lambda path: (len(str(path)), path))


def sdk(runtime: str = "10") -> Path:
    return newest(dotnet().parent if runtime == "10" else conda_sdk(runtime), f"sdk/{runtime}.*")


def nuget(package: str, version: str) -> Path:
    """The unpacked NuGet package, without its dependencies."""

    def download(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            project = Path(scratch, "download.csproj")
            project.write_text(
                '<Project Sdk="Microsoft.NET.Sdk">'
                "<PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup>"
                f'<ItemGroup><PackageDownload Include="{package}" Version="[{version}]" />'
                "</ItemGroup></Project>"
            )
            packages = Path(scratch, "packages")
            restore = ["restore", "--disable-build-servers", "-p:NuGetAudit=false"]
            install(f"{package} {version}", dotnet(), *restore, project, "--packages", packages)
            (packages / package.lower() / version).replace(folder)

    return cached(f"nuget/{package.lower()}-{version}", download)


def executable(path: Path) -> Path:
    """NuGet packages do not keep file modes."""
    path.chmod(0o755)
    return path


def write_manifest(folder: Path, name: str, version: str) -> None:
    """The host needs a list of a framework's files, which the packs of 3.1 lack."""
    files: dict[str, dict[str, object]] = {
        kind: {file.name: {} for file in folder.glob(pattern)}
        for kind, pattern in (("runtime", "*.dll"), ("native", "*.so"))
    }
    library = {"type": "package", "sha512": "", "serviceable": False}
    manifest = {
        "runtimeTarget": {"name": name},
        "targets": {name: {f"{name}/{version}": files}},
        "libraries": {f"{name}/{version}": library},
    }
    (folder / f"{name}.deps.json").write_text(json.dumps(manifest))


def host(runtime: str = "10") -> Path:
    """A `dotnet` that has this runtime, with ASP.NET Core: "8", or an exact "10.0.11"."""
    if runtime == "10":
        return dotnet()
    version = RUNTIMES.get(runtime, runtime)

    def assemble(root: Path) -> None:
        shutil.copy(dotnet(), root)
        shutil.copytree(dotnet().parent / "host", root / "host")
        for name in ("Microsoft.NETCore.App", "Microsoft.AspNetCore.App"):
            pack = nuget(f"{name}.Runtime.linux-x64", version) / "runtimes/linux-x64"
            target = root / "shared" / name / version
            target.mkdir(parents=True)
            for file in [*pack.glob("lib/*/*.*"), *pack.glob("native/*")]:
                os.link(file, target / file.name)
            if not (target / f"{name}.deps.json").exists():
                write_manifest(target, name, version)
        # The launcher takes the newest resolver, which must be no older than the runtime.
        for resolver in root.glob("shared/*/*/libhostfxr.so"):
            (root / "host/fxr" / version).mkdir(exist_ok=True)
            if not (root / "host/fxr" / version / resolver.name).exists():
                os.link(resolver, root / "host/fxr" / version / resolver.name)

    return cached(f"runtime-{version}", assemble) / "dotnet"


def framework(runtime: str = "10", name: str = "Microsoft.NETCore.App") -> Path:
    """The folder of the assemblies that `host(runtime)` runs."""
    return newest(host(runtime).parent / "shared" / name, runtime + "*")


def crossgen2(runtime: str = "10") -> list[str | Path]:
    """The command that starts this runtime's crossgen2."""
    tools = nuget("Microsoft.NETCore.App.Crossgen2.linux-x64", RUNTIMES[runtime]) / "tools"
    return [executable(tools / "crossgen2")]


def tool(package: str, version: str, program: str) -> Path:
    """The .dll of an installed .NET tool. `program` is the end of its path."""

    def tool_install(folder: Path) -> None:
        command = ["tool", "install", package, "--version", version]
        install(package, dotnet(), *command, "--tool-path", folder)

    return next(cached(f"{package}-{version}", tool_install).glob(f".store/**/{program}"))


def dotnet_trace() -> list[str | Path]:
    """The command that starts dotnet-trace."""
    return [dotnet(), tool("dotnet-trace", DOTNET_TRACE, "dotnet-trace.dll")]


def trace_event() -> list[Path]:
    """TraceEvent's assemblies, to build a workload against."""
    package = nuget("Microsoft.Diagnostics.Tracing.TraceEvent", TRACE_EVENT)
    return sorted(package.glob("lib/netstandard2.0/*.dll"))
