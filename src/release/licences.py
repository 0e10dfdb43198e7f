"""licences.py CACHE RID FOLDER: writes into FOLDER what the licences in a program ask of it.

Each library's notice goes along. Five libraries are under the LGPL, and are linked statically, so
users must be able to relink: they get netpgo's source, and every file of those libraries that the
build read.
"""

import lzma
import subprocess
import sys
from pathlib import Path

from pack import ROOT, tar_of

NOTICES = {
    "Capstone": ["sources/capstone/LICENSE.TXT", "sources/capstone/LICENSE_LLVM.TXT"],
    "cJSON": ["sources/cjson/LICENSE"],
    "khash": ["sources/debian/usr/include/htslib/khash.h"],
    "libplist and libusbmuxd": ["sources/libusbmuxd/COPYING"],
    "libelf, libunistring and Nettle": [
        "sources/nettle/COPYING.LESSERv3",
        "sources/nettle/COPYINGv3",
    ],
    "libuv": ["sources/libuv1/LICENSE"],
    "MinGW-w64's start-up code, on Windows": ["zig/lib/zig/libc/mingw/COPYING"],
    "musl, and the parts of it in the compiler's library": ["zig/lib/zig/libc/musl/COPYRIGHT"],
    "PCRE2": ["sources/pcre2/LICENCE"],
    "SQLite": ["sources/sqlite3/LICENSE.md"],
    "wslay": ["sources/wslay/COPYING"],
    "xxHash": ["sources/debian/usr/include/xxhash.h"],
    "zlib and minizip": ["sources/zlib/LICENSE"],
    "Zydis and Zycore": ["sources/zydis/LICENSE", "sources/zycore-c/LICENSE"],
}
LGPL = ("elfutils", "libplist", "libusbmuxd", "libunistring", "nettle")
PREFACE = """netpgo contains the libraries below. libplist, libusbmuxd, libunistring, Nettle and,
on Linux, libelf are under the GNU Lesser General Public License: you may change them and link
netpgo again. sources.tar.xz holds netpgo's source and the parts of those libraries that it
contains, and docs/hosts.md in it says how to build.
"""


def notice_in(file: Path) -> str:
    """A header's is its first comment."""
    text = file.read_text(errors="replace")
    return text.partition("*/")[0] if file.suffix == ".h" else text


def notices(cache: Path) -> str:
    sections = (
        f"\n\n======== {name} ========\n\n" + "\n".join(notice_in(cache / file) for file in files)
        for name, files in NOTICES.items()
    )
    return PREFACE + "".join(sections)


def sources(cache: Path, rid: str) -> dict[str, bytes]:
    parts = [ROOT / name for name in ("CMakeLists.txt", "LICENSE", "dev", "docs/hosts.md")]
    parts += [file for name in ("src", "include", "formats") for file in (ROOT / name).rglob("*")]
    own = (file for file in parts if file.is_file() and file.suffix != ".pyc")
    files = {f"netpgo/{file.relative_to(ROOT)}": file for file in own}
    read = subprocess.check_output(["ninja", "-C", cache / rid / "build", "-t", "deps"], text=True)
    for line in read.splitlines():
        name = line.strip().removeprefix(f"{cache}/sources/")
        if name.startswith(LGPL):
            files[f"libraries/{Path(name)}"] = cache / "sources" / name
    # libunistring's own build generates these, so they are Debian's.
    for header in (cache / "sources").glob("debian/usr/include/**/*.h"):
        if "include/uni" in str(header):
            files[f"libraries/{header.relative_to(cache / 'sources')}"] = header
    return {name: files[name].read_bytes() for name in sorted(files)}


def write(cache: Path, rid: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "LICENSE.txt").write_bytes((ROOT / "LICENSE").read_bytes())
    (folder / "THIRD-PARTY-NOTICES.txt").write_text(notices(cache))
    (folder / "sources.tar.xz").write_bytes(lzma.compress(tar_of(sources(cache, rid)), preset=2))


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
