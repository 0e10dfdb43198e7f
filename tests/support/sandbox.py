"""A TMPDIR of a test's own, and the processes that it leaves running there.

Runtimes and routers put their sockets in TMPDIR, so `ps` and `--name` see nobody else's.
"""

import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from support import netpgo
from support.netpgo import Word

PATIENCE = 60.0
T = TypeVar("T")


def wait_until(condition: Callable[[], T | None], what: Callable[[], str] = lambda: "") -> T:
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain: {what()}"
        time.sleep(0.005)
    return result


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except OSError:
        return False


class Running:
    """A process in a group of its own, whose output and errors go to one file."""

    def __init__(self, command: list[str], log: Path, **options: Any) -> None:
        self.log = log
        options.setdefault("stdin", subprocess.PIPE)
        with open(log, "wb") as output:
            options.setdefault("stderr", output)
            self.process = subprocess.Popen(
                command, stdout=output, start_new_session=True, **options
            )
        self.pid = self.process.pid

    def said(self) -> str:
        return self.log.read_text(errors="replace")

    def wait_for(self, pattern: str) -> re.Match[str]:
        def look() -> re.Match[str] | None:
            ended = self.process.poll() is not None
            found = re.search(pattern, self.said())
            assert found or not ended, f"it ended without saying '{pattern}':\n{self.said()}"
            return found

        return wait_until(look, lambda: f"'{pattern}' in:\n{self.said()}")

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def resident_kib(self, kind: str = "RssAnon") -> int:
        return int(
            Path(f"/proc/{self.process.pid}/status").read_text().split(f"{kind}:")[1].split()[0]
        )

    def tell(self, line: str) -> None:
        assert self.process.stdin
        self.process.stdin.write(f"{line}\n".encode())
        self.process.stdin.flush()

    def finish(self, status: int = 0) -> str:
        """Waits for its end, asserts the exit status, and returns all that it said."""
        wait_until(lambda: self.process.poll() is not None, self.said)
        assert self.process.returncode == status, f"{self.process.returncode}:\n{self.said()}"
        return self.said()

    def interrupt(self, status: int = 0) -> str:
        self.process.send_signal(signal.SIGINT)
        return self.finish(status)

    def kill(self) -> None:
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        if self.process.stdin:
            with contextlib.suppress(BrokenPipeError):
                self.process.stdin.close()


class Sandbox(contextlib.ExitStack):
    def __init__(self) -> None:
        super().__init__()
        # Not pytest's tmp_path, which is too long for a socket's name.
        self.folder = Path(tempfile.mkdtemp(prefix="npgo", dir="/tmp"))
        self.callback(shutil.rmtree, self.folder)
        self.env = {"TMPDIR": str(self.folder), "HOME": str(self.folder)}
        self.started = 0

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    def start(self, *words: Word, env: Mapping[str, str] | None = None, **options: Any) -> Running:
        self.started += 1
        running = Running(
            [str(word) for word in words],
            self / f"{self.started}.log",
            env={**os.environ, **self.env, **(env or {})},
            cwd=self.folder,
            **options,
        )
        self.callback(running.kill)
        return running

    def netpgo(self, *words: Word, **options: Any) -> Running:
        return self.start(netpgo.PROGRAM, *words, **options)

    def run(self, *words: Word, **options: Any) -> subprocess.CompletedProcess[str]:
        """netpgo.run, in here."""
        options.setdefault("timeout", PATIENCE)
        return netpgo.run(*words, env={**os.environ, **self.env}, cwd=self.folder, **options)

    def router(self, *words: Word, **options: Any) -> tuple[Running, int]:
        """A router that is ready, and the port of its side towards the app."""
        router = self.netpgo("route", *words, **options)
        port = int(router.wait_for(r"Routing: .*(?::|port )(\d+)\D* for the app")[1])
        if named := re.search(r"dsrouter-(\d+)", router.said()):
            router.pid = int(named[1])  # under Wine it has two, and tools know this one
        return router, port

    def socket_of(self, pid: int) -> Path:
        """A router has two names for it, and this is dotnet-dsrouter's."""
        if netpgo.ON_WINDOWS:
            return self / f"dotnet-diagnostic-dsrouter-{pid}"
        pattern = f"dotnet-diagnostic*-{pid}-*-socket"
        return wait_until(lambda: max(self.folder.glob(pattern), default=None))
