"""The released programs, and how to run those of other platforms here.

With NETPGO_HOST=RID, the tests' netpgo is that platform's: `netpgo.PROGRAM` is then a script which
starts it under Wine or qemu.
"""

import functools
import os
import shlex
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from support import netpgo, peers, targets, workloads
from support.netpgo import run

RELEASE = netpgo.ROOT / "build-release"
NAMES = ("netpgo", "dotnet-pgo", "dotnet-trace", "dotnet-dsrouter")
WINDOWS = targets.Target("win-x64", "10")


@functools.cache
def released(rid: str) -> Path:
    """That platform's program, built from today's source."""
    peers.debian("dpkg-dev", "make", "tcl", "binutils-mingw-w64-x86-64")
    run(rid, program=netpgo.ROOT / "src/release/build.sh", timeout=None)
    return next((RELEASE / rid).glob("netpgo*"))


def packed(folder: Path, rid: str, program: Path) -> Path:
    """A feed, with the archive too, of this program and the licences that lie beside it."""
    (folder / rid).mkdir(parents=True)
    shutil.copy(program, folder / rid)
    if (program.parent / "licences").exists():
        shutil.copytree(program.parent / "licences", folder / rid / "licences")
    run(netpgo.ROOT / "src/release/pack.py", folder, program=Path(sys.executable))
    return folder


def write_starter(path: Path, program: Path) -> Path:
    """A script that runs a released program, under the name of any link to the script."""
    rid = program.parent.name
    emulator = shlex.join(map(str, targets.Target(rid, "10").emulator()))
    path.parent.mkdir(parents=True, exist_ok=True)
    if rid == "win-x64":
        for name in NAMES:
            link = path.with_name(f"{name}.exe")
            peers.install(name, "ln", "--force", program, link)
        # Wine finds its server through TMPDIR, and reads file names by the locale.
        start = f'env -u TMPDIR LC_ALL=C.UTF-8 PATH="$PATH:/usr/bin" {emulator}'
        start = f'/usr/bin/{start} {shlex.quote(str(path.parent))}/"${{0##*/}}.exe"'
    else:
        named = ' -0 "$0" ' if emulator else ""
        start = f'{emulator and "/usr/bin/" + emulator}{named}{shlex.quote(str(program))}'
    draft = path.with_name(f"draft-{os.getpid()}")
    draft.write_text(f'#!/bin/sh\nexec {start} "$@"\n')
    return peers.executable(draft).replace(path)


class PipeBridge:
    """See tests/workloads/PipeBridge. It ends with us, when its input does."""

    def __init__(self) -> None:
        command = map(str, WINDOWS.command(workloads.build("PipeBridge")))
        self.lock = threading.Lock()
        self.process = subprocess.Popen(
            list(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def order(self, *words: object) -> None:
        assert self.process.stdin and self.process.stdout
        with self.lock:
            print(*words, file=self.process.stdin, flush=True)
            if self.process.stdout.readline().strip() != "done":
                raise ConnectionRefusedError(words)


pipe_bridge = functools.cache(PipeBridge)
