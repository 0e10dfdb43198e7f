"""netpgo-device, for both architectures; the foreign one runs under qemu-user."""

import json
import os
import platform
import subprocess
from pathlib import Path

import pytest

from support import netpgo, peers, reference, tracee
from support.netpgo import Word
from support.sandbox import Sandbox

pytestmark = [
    pytest.mark.full,
    pytest.mark.unsanitized,
    pytest.mark.skipif("NETPGO_ALL_HOSTS" not in os.environ, reason="only with ./dev test --hosts"),
]
MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}


@pytest.fixture(scope="module")
def built() -> Path:
    peers.debian("qemu-user", "file")
    subprocess.run([netpgo.ROOT / "dev", "device"], check=True, capture_output=True)
    return netpgo.ROOT / "build-device"


@pytest.mark.parametrize("architecture", MACHINES)
def test_one_small_static_file_records_and_routes(
    sandbox: Sandbox, built: Path, architecture: str
) -> None:
    program, machine = built / architecture / "netpgo-device", MACHINES[architecture]
    assert program.stat().st_size <= 1_500_000
    kind = subprocess.check_output(["file", program], text=True)
    assert "statically linked" in kind and machine in kind.replace("-", "_")
    device: list[Word] = (
        [program] if machine == platform.machine() else [f"qemu-{machine}", program]
    )

    app = tracee.running(sandbox)
    listed = json.loads(sandbox.start(*device, "ps", "--json").finish())
    assert [each["pid"] for each in listed] == [app.pid]
    flags = ["--duration", "100ms", "-o", "attached.nettrace"]
    sandbox.start(*device, "collect", "-p", app.pid, *flags).finish()
    assert reference.trace_event_counts(sandbox / "attached.nettrace")["events"] > 100

    flags = ["-o", "launched.nettrace", "--"]
    sandbox.start(*device, "collect", *flags, *tracee.command("exit 4")).finish(4)
    methods = reference.trace_event_methods(sandbox / "launched.nettrace")
    assert any("AtStart" in method for method in methods)

    router = sandbox.start(*device, "route", "server-server", "-tcps", "localhost:0")
    tracee.connecting(sandbox, int(router.wait_for(r":(\d+) for the app")[1]))
    sandbox.run("collect", "-p", router.pid, "--duration", "300ms", "-o", "routed.nettrace")
    assert reference.trace_event_counts(sandbox / "routed.nettrace")["events"] > 100
    router.interrupt()

    said = sandbox.start(*device, "collect", "-p", app.pid, "-o", "app.mibc").finish(2)
    assert "writes only traces" in said
