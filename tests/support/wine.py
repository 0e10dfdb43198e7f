"""Wine, which runs the tests' Windows programs. Each version has a fault that plain IL shows too.

Under Debian 12's Wine 8, a .NET process dies once an exception has passed through the runtime's own
frames, and a thread's abort never arrives. Under Wine 10, it dies of a null reference inside one of
the runtime's helpers. So 8 is the default, and 10 is unpacked from Debian 13's packages, with the C
library that it needs, for the tests that 8 cannot run.
"""

import functools
import shutil
import subprocess
import tempfile
from pathlib import Path

from support import peers
from support.netpgo import Word

USUAL, RECENT = 8, 10
SOURCE = "deb http://deb.debian.org/debian trixie main"
PACKAGES = ["wine64", "libwine", "libc6", "libz-mingw-w64"]
LIBRARIES, PROGRAMS = "usr/lib/x86_64-linux-gnu", "usr/lib/wine"
LINGER_SECONDS = 15


def download(folder: Path) -> None:
    (folder / "sources.list").write_text(SOURCE)
    (folder / "lists/partial").mkdir(parents=True)
    places = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "none", "Cache": "."}
    places |= {"State::Lists": "lists", "State::Status": "none"}
    apt = ["env", "-C", str(folder), "apt-get", "-qq"]
    apt += [f"-oDir::{name}={folder / place}" for name, place in places.items()]
    peers.install("Wine", *apt, "update")
    peers.install("Wine", *apt, "download", *PACKAGES)


def adopt_zlib(root: Path) -> None:
    """Wine takes a DLL from its own folder only if a mark follows the DOS header."""
    dll = bytearray((root / "usr/x86_64-w64-mingw32/lib/zlib1.dll").read_bytes())
    dll[64:96] = b"Wine builtin DLL".ljust(32, b"\0")
    (root / LIBRARIES / "wine/x86_64-windows/zlib1.dll").write_bytes(dll)


def unpack(root: Path) -> None:
    peers.debian("patchelf", "libunwind8")
    with tempfile.TemporaryDirectory() as scratch:
        download(Path(scratch))
        for package in Path(scratch).glob("*.deb"):
            peers.install("Wine", "dpkg-deb", "--extract", package, root)
    adopt_zlib(root)
    (root / "usr/share/wine/wine").symlink_to(".")  # where the server looks for its code pages
    shutil.move(root / PROGRAMS / "wineserver64", root / PROGRAMS / "wineserver")
    loader = ["--set-interpreter", str(root / LIBRARIES / "ld-linux-x86-64.so.2")]
    search = ["--force-rpath", "--set-rpath", str(root / LIBRARIES)]
    for name in "wine64", "wineserver":
        peers.install("Wine", "patchelf", *loader, *search, root / PROGRAMS / name)


def quietly(*words: Word) -> int:
    nowhere = subprocess.DEVNULL
    return subprocess.call(list(map(str, words)), stdin=nowhere, stdout=nowhere, stderr=nowhere)


@functools.cache
def programs(version: int) -> tuple[Word, Word]:
    """Its loader and its server."""
    if version == USUAL:
        peers.debian("wine", "wine64")
        return "wine", "wineserver"
    folder = peers.cached(f"wine-{version}", unpack) / PROGRAMS
    return folder / "wine64", folder / "wineserver"


def command(version: int = USUAL) -> list[Word]:
    """What goes before a Windows program. Wine's services are started apart from any, whose pipes
    they would keep open."""
    wine, server = programs(version)

    def settings(prefix: Path) -> list[Word]:
        no_downloads_or_debugger = "WINEDLLOVERRIDES=mscoree=b;mshtml,winedbg.exe="
        return ["env", f"WINEPREFIX={prefix}", "WINEDEBUG=-all", no_downloads_or_debugger]

    def boot(prefix: Path) -> None:
        quietly(*settings(prefix), "WINEDLLOVERRIDES=mscoree,mshtml=", wine, "wineboot")
        quietly(*settings(prefix), server, "--wait")

    start = settings(peers.cached(f"wine-{version}-prefix", boot))
    if quietly(*start, server, f"--persistent={LINGER_SECONDS}") == 0:
        quietly(*start, wine, "cmd", "/c", "exit")
    return [*start, wine]
