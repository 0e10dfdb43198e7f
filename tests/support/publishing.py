"""Apps as `dotnet publish` makes them: trimmed, in a single file, or with our targets file."""

import hashlib
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from support import peers, workloads
from support.netpgo import Word

CONSTRUCTS = sorted((workloads.SOURCES / "Constructs").glob("*.cs"))
TRIMMED = ["--self-contained", "-p:PublishTrimmed=true", "-p:SuppressTrimAnalysisWarnings=true"]
SINGLE_FILE = ["-p:PublishSingleFile=true"]
COMPRESSED = [*SINGLE_FILE, "-p:EnableCompressionInSingleFile=true"]
COMPOSITE = ["-p:PublishReadyToRun=true", "-p:PublishReadyToRunComposite=true"]

PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net10.0</TargetFramework>
    <OutputType>Exe</OutputType>
    <AllowUnsafeBlocks>true</AllowUnsafeBlocks>
    <Nullable>enable</Nullable>
    <NuGetAudit>false</NuGetAudit>
    <InvariantGlobalization>true</InvariantGlobalization>
  </PropertyGroup>
  {}
</Project>"""


def write_project(folder: Path, sources: Sequence[Path], more: str = "") -> None:
    folder.mkdir(exist_ok=True)
    (folder / "app.csproj").write_text(PROJECT.format(more))
    for source in sources:
        shutil.copy(source, folder)


def publish_project(project: Path, output: Path, *flags: Word) -> str:
    words = ["publish", "--disable-build-servers", "-o", output, *flags]
    return workloads.run(peers.dotnet(), *words, cwd=project)


def publish(
    platform: str, *flags: str, sources: Sequence[Path] = CONSTRUCTS, more: str = ""
) -> Path:
    """The launcher of the published app, in a folder that everyone shares."""
    digest = hashlib.sha256(repr((platform, flags, more, PROJECT, peers.sdk().name)).encode())
    for source in sources:
        digest.update(source.read_bytes())

    def make(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as project:
            write_project(Path(project), sources, more)
            publish_project(Path(project), folder, "-r", platform, *flags)

    folder = peers.cached(f"workloads/published-{digest.hexdigest()[:16]}", make)
    return folder / ("app.exe" if platform.startswith("win") else "app")
