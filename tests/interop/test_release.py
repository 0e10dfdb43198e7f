"""What `./dev release` writes. Only `./dev test --hosts` builds more than the Windows program."""

import hashlib
import io
import os
import re
import shutil
import struct
import tarfile
import zipfile
from pathlib import Path
from typing import Any

import pytest

from support import hosts, netpgo, peers
from support.converting import ONLY_THE_APP, TRACE
from support.netpgo import FIXTURES, ROOT, Word, run

pytestmark = [pytest.mark.full, pytest.mark.unsanitized]
ALL_HOSTS = "NETPGO_ALL_HOSTS" in os.environ
heavy = pytest.mark.skipif(not ALL_HOSTS, reason="only with ./dev test --hosts")
LINUX = ["linux-x64", "linux-arm64", "linux-musl-x64"]
MACOS = ["osx-arm64", "osx-x64"]


def windows_and(others: list[str]) -> list[Any]:
    return ["win-x64", *(pytest.param(rid, marks=heavy) for rid in others)]


def llvm(tool: str, *words: Word) -> str:
    peers.debian("llvm")
    return run(*words, program=Path(f"llvm-{tool}")).stdout


def starter(rid: str, folder: Path) -> Path:
    return hosts.write_starter(folder / "starter/netpgo", hosts.released(rid))


def results_of(program: Path, folder: Path) -> dict[str, str]:
    """A digest of each command's text, and of each file written."""
    shutil.copytree(FIXTURES, folder)
    trace, reference = TRACE.name, ["-r", "generics.dll", "--automatic-references", "false"]
    (folder / "framework").symlink_to(peers.framework())
    (folder / "app").mkdir()
    for assembly in "generics.dll", "shapes.dll":
        shutil.copy(FIXTURES / assembly, folder / "app")
    (folder / "app/generics.runtimeconfig.json").write_text(
        '{"runtimeOptions":{"framework":{"name":"Microsoft.NETCore.App","version":"10.0.0"}}}'
    )
    compiled = ["--profile", "whole.mibc", "--framework", "framework", "--target", "linux-x64"]
    commands: list[list[str]] = [
        ["info", trace, "--json"],
        ["import", trace, "-o", "a.db"],
        ["sql", "a.db", "SELECT * FROM methods", "--format", "csv"],
        ["report", trace, "startup"],
        ["report", trace, "topN"],
        ["report", trace, "html", "-o", "a.html"],
        *(["convert", trace, "--format", each] for each in ("speedscope", "chromium", "pprof")),
        ["create-mibc", "-t", trace, "-o", "a.mibc", *reference],
        ["create-mibc", "-t", "a.db", "-o", "a.aotprofile", *reference],
        [
            "create-mibc",
            "-t",
            trace,
            "-o",
            "whole.mibc",
            *reference,
            "-r",
            "app",
            "-r",
            "framework",
        ],
        ["merge", "a.mibc", "whole.mibc", "-o", "merged.mibc"],
        ["dump", "merged.mibc"],
        ["compare-mibc", "a.mibc", "whole.mibc"],
    ]
    said = {" ".join(words): run(*words, program=program, cwd=folder).stdout for words in commands}
    run("aot", "app", "-o", "fast", *compiled, program=program, cwd=folder)
    # A store's header holds the version of SQLite, and its pages that version's layout.
    written = (file for file in folder.rglob("*") if file.is_file() and file.suffix != ".db")
    digests = {str(f.relative_to(folder)): hashlib.sha256(f.read_bytes()) for f in written}
    return said | {name: digest.hexdigest() for name, digest in digests.items()}


@pytest.mark.parametrize("rid", windows_and(LINUX))
def test_every_host_gives_the_same_bytes(tmp_path: Path, rid: str) -> None:
    expected = results_of(netpgo.PROGRAM, tmp_path / "here")
    assert len(expected) > 30
    assert results_of(starter(rid, tmp_path), tmp_path / "there") == expected


@heavy
@pytest.mark.parametrize("rid", LINUX)
def test_linux_needs_glibc_2_28_at_most(rid: str) -> None:
    headers = llvm("objdump", "--private-headers", hosts.released(rid))
    needed = set(re.findall(r"NEEDED +(ld-linux|\w+)", headers))
    versions = [int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", headers)]
    if "musl" in rid:
        assert "INTERP" not in headers and not needed
    else:
        assert needed <= {"libc", "libm", "libdl", "libpthread", "librt", "ld-linux"}
        assert max(versions) <= 28


def test_windows_needs_only_its_own_libraries() -> None:
    headers = llvm("objdump", "--private-headers", hosts.released("win-x64"))
    needed = set(re.findall(r"DLL Name: (?!api-ms-win-)(\w+)", headers.replace(".DLL", ".dll")))
    own = "kernel32 ntdll advapi32 user32 ws2_32 psapi iphlpapi userenv".split()
    assert needed and {name.lower() for name in needed} <= set(own)


@heavy
@pytest.mark.parametrize("rid", MACOS)
def test_macos_finds_every_symbol_in_the_system(rid: str) -> None:
    program = hosts.released(rid)
    libraries = re.findall(r"\t(\S+)", llvm("objdump", "--macho", "--dylibs-used", program))
    assert libraries == ["/usr/lib/libSystem.B.dylib"]
    undefined = llvm("nm", "-m", "--undefined-only", program).splitlines()
    assert len(undefined) > 100 and all(line.endswith("(from libSystem)") for line in undefined)


@heavy
def test_macos_for_arm64_is_signed_ad_hoc() -> None:
    """The layout is that of xnu's cs_blobs.h."""
    program = hosts.released("osx-arm64")
    headers, image = llvm("objdump", "--private-headers", program), program.read_bytes()
    start = int(re.findall(r"LC_CODE_SIGNATURE\n.*\n +dataoff (\d+)", headers)[0])
    directory = image[start + struct.unpack_from(">I", image, start + 16)[0] :]
    magic, flags, hashes, pages, limit, shift = struct.unpack_from(">I8xII8xII3xB", directory)
    assert magic == 0xFADE0C02 and flags & 2 and limit == start
    signed = [image[:limit][page << shift : page + 1 << shift] for page in range(pages)]
    assert directory[hashes:].startswith(b"".join(hashlib.sha256(p).digest() for p in signed))


@pytest.mark.parametrize("rid", windows_and(["linux-x64", "linux-musl-x64"]))
def test_ctf_works_or_says_where_it_does(tmp_path: Path, rid: str) -> None:
    run("convert", TRACE, "--format", "ctf", "-o", tmp_path / "ctf")
    result = run("info", tmp_path / "ctf", program=starter(rid, tmp_path), status=None)
    if rid == "linux-x64":
        assert result.stdout == run("info", tmp_path / "ctf").stdout
    else:
        assert result.returncode == 1 and "only netpgo for Linux with glibc" in result.stderr


def test_an_archive_meets_its_licences(tmp_path: Path) -> None:
    feed = hosts.packed(tmp_path, "win-x64", hosts.released("win-x64"))
    archive = zipfile.ZipFile(next(feed.glob("netpgo-*-win-x64.zip")))
    files = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    assert files["netpgo.exe"] == hosts.released("win-x64").read_bytes()
    notices = files["licences/THIRD-PARTY-NOTICES.txt"].decode()
    recipe = (ROOT / "src/release/libraries/CMakeLists.txt").read_text()
    for library in re.findall(r"^library\(([a-z]{3,})", recipe, re.MULTILINE | re.IGNORECASE):
        assert re.search(rf"^======== .*{library}", notices, re.MULTILINE | re.IGNORECASE)
    assert notices.count("GNU LESSER GENERAL PUBLIC LICENSE\n") >= 2
    with tarfile.open(fileobj=io.BytesIO(files["licences/sources.tar.xz"])) as sources:
        names = {Path(name).name for name in sources.getnames()}
    assert {"sha1.c", "u8-check.c", "libusbmuxd.c", "xplist.c", "main.c", "build.sh"} <= names


@pytest.mark.parametrize("way", ["dotnet tool install", "dnx"])
def test_the_readme_installs_the_tool_in_an_empty_home(tmp_path: Path, way: str) -> None:
    if ALL_HOSTS:
        (tmp_path / "build-release").symlink_to(hosts.RELEASE)
    else:  # the same packages around the ordinary program, to spare a cross-build
        hosts.packed(tmp_path / "build-release", "linux-x64", netpgo.PROGRAM)
    (home := tmp_path / "home").mkdir()
    path = f"{home}/.dotnet/tools:{peers.dotnet().parent}:/usr/bin:/bin"
    env = {"HOME": str(home), "PATH": path, "DOTNET_CLI_TELEMETRY_OPTOUT": "1"}
    command = re.findall(rf"^{way} .*", (ROOT / "README.md").read_text(), re.MULTILINE)[0]
    if way == "dnx":
        command = command.partition(" -- ")[0] + ' -- "$@"'
    else:
        command += ' && netpgo "$@"'
    words = ["create-mibc", "-t", TRACE, *ONLY_THE_APP, "-o"]
    run("-c", command, "sh", *words, "a.mibc", program=Path("sh"), env=env, cwd=tmp_path)
    run(*words, tmp_path / "expected.mibc")
    assert run("dump", tmp_path / "a.mibc").stdout == run("dump", tmp_path / "expected.mibc").stdout
