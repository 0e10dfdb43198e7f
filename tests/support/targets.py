"""The platforms and runtimes that we compile for, and how an app runs on each of them here.

linux-arm64 runs under qemu and win-x64 under Wine. A test takes a `target` from `each()`, builds an
app as usual, compiles it with `target.compile`, and runs it with `target.run` or `target.command`.
"""

import functools
import hashlib
import os
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pytest

from support import netpgo, peers, wine, workloads
from support.netpgo import Word

FRAMEWORK = "Microsoft.NETCore.App"
HOST_PLATFORM = "linux-x64"
# What the SDK replaces with the app's path, in a launcher.
PLACEHOLDER = hashlib.sha256(b"foobar").hexdigest().encode()


@functools.cache
def launchers() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="launchers")


require = functools.cache(peers.debian)


@dataclass(frozen=True)
class Target:
    platform: str  # a runtime identifier
    runtime: str  # as peers.RUNTIMES has it
    wine_version: int = wine.USUAL

    def __str__(self) -> str:
        return f"{self.platform}-net{self.runtime}"

    @property
    def is_windows(self) -> bool:
        return self.platform.startswith("win")

    def with_recent_wine(self) -> "Target":
        return replace(self, wine_version=wine.RECENT)

    def pack(self, kind: str = "Runtime") -> Path:
        """The files of NuGet's "Runtime" or "Host" pack."""
        package = peers.nuget(f"{FRAMEWORK}.{kind}.{self.platform}", peers.RUNTIMES[self.runtime])
        return package / "runtimes" / self.platform

    def root(self) -> Path:
        """An installation of the runtime, as DOTNET_ROOT names one."""
        if self.platform == HOST_PLATFORM:
            return peers.host(self.runtime).parent
        version = peers.RUNTIMES[self.runtime]

        def assemble(root: Path) -> None:
            shared, resolver = root / "shared" / FRAMEWORK / version, root / "host/fxr" / version
            for folder, pattern in (shared, "*/**/*.*"), (resolver, "native/*hostfxr.*"):
                folder.mkdir(parents=True)
                for file in filter(Path.is_file, self.pack().glob(pattern)):
                    os.link(file, folder / file.name)

        return peers.cached(f"runtime-{self.platform}-{version}", assemble)

    def framework(self) -> Path:
        """The folder of the assemblies that an app runs on."""
        return peers.newest(self.root() / "shared" / FRAMEWORK, self.runtime + "*")

    def aot_flags(self) -> list[Word]:
        """What makes `aot` compile a portable app for this target."""
        return ["--target", self.platform, "--framework", self.framework()]

    def compile(self, app: Path, output: Path, *flags: Word) -> tuple[Path, Any]:
        """Runs `aot` on a portable app. Gives the copy's .dll, and the summary."""
        summary = netpgo.run_json("aot", app, "--output", output, *self.aot_flags(), *flags)
        return output / app.name, summary

    def path(self, file: Path) -> str:
        """As a program of this target spells it."""
        return "Z:" + str(file).replace("/", "\\") if self.is_windows else str(file)

    def emulator(self) -> list[Word]:
        """What goes before a program of this target."""
        if self.platform == "linux-arm64":
            require("qemu-user-static", "libstdc++6-arm64-cross")
            # qemu keeps running old code after a write through a second mapping of its page.
            one_mapping = "DOTNET_EnableWriteXorExecute=0"
            qemu = "/usr/bin/qemu-aarch64-static"  # some tests empty the PATH
            return ["env", one_mapping, qemu, "-L", "/usr/aarch64-linux-gnu"]
        return wine.command(self.wine_version) if self.is_windows else []

    def with_cryptography(self) -> dict[str, str]:
        """The settings of a program that needs OpenSSL, which Debian's cross packages lack."""
        if self.platform != "linux-arm64":
            return {}
        return {"QEMU_SET_ENV": f"LD_LIBRARY_PATH={peers.conda('openssl=3', 'linux-aarch64')}/lib"}

    def write_launcher(self, stem: Path, app: str) -> Path:
        """An apphost that starts `app`, a path from the launcher's own folder."""
        template = next(self.pack("Host").glob("native/apphost*"))
        before, after = template.read_bytes().split(PLACEHOLDER)
        launcher = stem.with_name(stem.name + template.suffix)
        room = app.encode().ljust(len(PLACEHOLDER), b"\0")
        launcher.write_bytes(before + room + after[len(room) - len(PLACEHOLDER) :])
        return peers.executable(launcher)

    def command(self, app: Path) -> list[Word]:
        """Starts a framework-dependent app's .dll. NuGet has no `dotnet` for other platforms."""
        if self.platform == HOST_PLATFORM:
            return [peers.host(self.runtime), app]
        stem = Path(tempfile.mkdtemp(dir=launchers().name), app.stem)
        launcher = self.write_launcher(stem, os.path.relpath(app, stem.parent))
        variable = "DOTNET_ROOT_" + self.platform.rpartition("-")[2].upper()
        return ["env", f"{variable}={self.path(self.root())}", *self.emulator(), launcher]

    def run(self, app: Path, *arguments: Word, env: Mapping[str, str] | None = None) -> str:
        return workloads.run(*self.command(app), *arguments, env=env)

    def self_contained(self, app: Path, folder: Path) -> Path:
        """A copy of the app with the runtime beside it. Gives its launcher, for `emulator()`."""
        shutil.copytree(app.parent, folder)
        for file in filter(Path.is_file, self.pack().glob("*/**/*.*")):
            if file.suffix in (".dll", ".so"):
                shutil.copy(file, folder)
        (folder / f"{app.stem}.runtimeconfig.json").write_text('{"runtimeOptions": {}}')
        return self.write_launcher(folder / app.stem, app.name)

    def profile(self, output: Path, app: Path, *arguments: Word) -> Path:
        """Runs an app under a trace, and makes its profile."""
        trace = workloads.record(output.with_suffix(".nettrace"), *self.command(app), *arguments)
        references = ["--reference", app.parent, "--reference", self.framework()]
        netpgo.run("create-mibc", "--trace", trace, "--output", output, *references)
        return output

    def crossgen2(self) -> list[Word]:
        """The command that starts crossgen2 for this target, with the framework as references."""
        system = "windows" if self.is_windows else "linux"
        flags = ["--targetos", system, "--targetarch", self.platform.rpartition("-")[2]]
        return [*peers.crossgen2(self.runtime), *flags, "-r", self.framework() / "*.dll"]


ALL = [
    Target(platform, runtime)
    for runtime in ("10", "11")
    for platform in (HOST_PLATFORM, "linux-arm64", "win-x64")
]
HOST = ALL[0]
OTHER_PLATFORMS = [Target("linux-arm64", "10"), Target("win-x64", "10")]


def each(*, in_ci: list[Target] = ALL) -> list[Any]:
    """For `parametrize("target", ...)`. The host always runs, `in_ci` with --full, and the rest too
    if NETPGO_ALL_TARGETS is set. Select one with `-k win-x64-net11`."""
    chosen = (
        ALL if os.environ.get("NETPGO_ALL_TARGETS") else [t for t in ALL if t in [HOST, *in_ci]]
    )
    marks = [pytest.mark.full, pytest.mark.unsanitized]
    return [pytest.param(t, id=str(t), marks=[] if t == HOST else marks) for t in chosen]


def skip_in_ci(target: Target) -> None:
    """For a case that takes minutes under qemu or Wine."""
    if target.platform != HOST_PLATFORM and not os.environ.get("NETPGO_ALL_TARGETS"):
        pytest.skip("slow; set NETPGO_ALL_TARGETS")
