"""pack.py FOLDER: packs each FOLDER/RID/ that holds a program, as an archive and for NuGet.

The .NET SDK installs the tool `netpgo` by way of a package that only names one for each platform.
NetPgo.Build carries every platform's program, since a build may run on any.
"""

import gzip
import io
import re
import sys
import tarfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGING = ROOT / "formats/packaging"
VERSION = re.findall(r"project\(netpgo VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
SUMMARY = "Makes .NET apps start faster: records traces, writes profiles and compiles them."
LICENCE = (
    "MIT AND BSD-2-Clause AND BSD-3-Clause AND Zlib AND LGPL-2.1-or-later AND LGPL-3.0-or-later"
)

Files = Mapping[str, bytes]


def mode_of(name: str) -> int:
    return 0o755 if Path(name).name in ("netpgo", "netpgo.exe") else 0o644


def write_zip(path: Path, files: Files) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, contents in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100000 | mode_of(name)) << 16
            archive.writestr(entry, contents, zipfile.ZIP_DEFLATED)


def tar_of(files: Files) -> bytes:
    """With no owners and no times, so that the same files give the same bytes."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, contents in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(contents), mode_of(name)
            archive.addfile(entry, io.BytesIO(contents))
    return out.getvalue()


def below(folder: str, files: Files) -> dict[str, bytes]:
    return {f"{folder}/{name}": contents for name, contents in files.items()}


def write_package(out: Path, name: str, summary: str, metadata: str, files: Files) -> None:
    manifest = f"""<?xml version="1.0" encoding="utf-8"?>
<package xmlns="http://schemas.microsoft.com/packaging/2012/06/nuspec.xsd">
  <metadata>
    <id>{name}</id>
    <version>{VERSION}</version>
    <authors>The netpgo authors</authors>
    <description>{summary}</description>
    <license type="expression">{LICENCE}</license>
    <licenseUrl>https://licenses.nuget.org/{LICENCE.replace(" ", "%20")}</licenseUrl>
    <readme>README.md</readme>
    <tags>pgo mibc readytorun startup eventpipe dotnet-trace dotnet-pgo</tags>
    {metadata}
  </metadata>
</package>
"""
    own = {f"{name}.nuspec": manifest.encode(), "README.md": (ROOT / "README.md").read_bytes()}
    kinds = "".join(
        f'<Override PartName="/{part}" ContentType="application/octet" />'
        for part in {**own, **files}
    )
    schema = "http://schemas.openxmlformats.org/package/2006/content-types"
    own["[Content_Types].xml"] = f'<Types xmlns="{schema}">{kinds}</Types>'.encode()
    write_zip(out / f"{name}.{VERSION}.nupkg", {**own, **files})


def write_tool(out: Path, name: str, rid: str, settings: str, files: Files) -> None:
    kind = "DotnetTool" if rid == "any" else "DotnetToolRidPackage"
    settings = f'<DotNetCliTool Version="2">{settings}</DotNetCliTool>'
    files = below(f"tools/any/{rid}", {"DotnetToolSettings.xml": settings.encode(), **files})
    metadata = f'<packageTypes><packageType name="{kind}" /></packageTypes>'
    write_package(out, name, SUMMARY, metadata, files)


def pack_platform(out: Path, program: Path, files: Files) -> None:
    rid = program.parent.name
    stem = f"netpgo-{VERSION}-{rid}"
    targets = {"netpgo.targets": (PACKAGING / "netpgo.targets").read_bytes()}
    archived = below(stem, {**files, **targets})
    if program.suffix == ".exe":
        write_zip(out / f"{stem}.zip", archived)
    else:
        (out / f"{stem}.tar.gz").write_bytes(gzip.compress(tar_of(archived), 6, mtime=0))
    command = f'<Command Name="netpgo" EntryPoint="{program.name}" Runner="executable" />'
    write_tool(out, f"netpgo.{rid}", rid, f"<Commands>{command}</Commands>", files)


def pack_pointer(out: Path, rids: list[str]) -> None:
    packages = "".join(
        f'<RuntimeIdentifierPackage RuntimeIdentifier="{rid}" Id="netpgo.{rid}" />' for rid in rids
    )
    settings = (
        '<Commands><Command Name="netpgo" /></Commands>'
        f"<RuntimeIdentifierPackages>{packages}</RuntimeIdentifierPackages>"
    )
    write_tool(out, "netpgo", "any", settings, {})


def pack_build(out: Path, programs: list[Path]) -> None:
    files = {"build/NetPgo.Build.targets": (PACKAGING / "netpgo.targets").read_bytes()}
    for program in programs:
        files[f"tools/{program.parent.name}/{program.name}"] = program.read_bytes()
    for notice in programs[0].parent.glob("licences/*"):
        files[f"licences/{notice.name}"] = notice.read_bytes()
    summary = "Compiles an app's start-up from its profile in dotnet publish."
    metadata = "<developmentDependency>true</developmentDependency>"
    write_package(out, "NetPgo.Build", summary, metadata, files)


def files_in(folder: Path) -> dict[str, bytes]:
    found = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def pack(out: Path) -> None:
    programs = sorted([*out.glob("*-*/netpgo"), *out.glob("*-*/netpgo.exe")])
    for program in programs:
        pack_platform(out, program, files_in(program.parent))
    pack_pointer(out, [program.parent.name for program in programs])
    pack_build(out, programs)


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
