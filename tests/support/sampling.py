"""`perf` as the judge of samples, and a kernel that refuses its sampler."""

import ctypes
import errno
import os
import re
import struct
from collections import Counter
from pathlib import Path

import pytest

from support import peers, workloads
from support.netpgo import PROGRAM, Word, run, run_json
from support.sampled import query

# Each takes about two seconds of a processor.
ROUNDS = {"copy": 1800, "compress": 150, "allocate": 900, "async": 120, "threads": 200}


def command(kind: str) -> list[Word]:
    return [peers.dotnet(), workloads.build("hotspots"), kind, ROUNDS[kind]]


def refuse_perf_event_open() -> None:
    """For a child of ours, as a container's seccomp profile does."""
    perf_event_open = {"x86_64": 298, "aarch64": 241}[os.uname().machine]
    load_number, jump_if_equal, answer, fail, allow = 0x20, 0x15, 0x06, 0x50000, 0x7FFF0000
    program = [(load_number, 0, 0, 0), (jump_if_equal, 0, 1, perf_event_open)]
    program += [(answer, 0, 0, fail | errno.EPERM), (answer, 0, 0, allow)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in program))
    prctl, no_new_privileges, set_seccomp, by_filter = ctypes.CDLL(None).prctl, 38, 22, 2
    assert prctl(no_new_privileges, 1, 0, 0, 0) == 0
    assert (
        prctl(set_seccomp, by_filter, struct.pack("HP", len(program), ctypes.addressof(code))) == 0
    )


def need_kernel_samples(folder: Path) -> None:
    hello = [peers.dotnet(), workloads.build("hello")]
    said = run("collect", "--verbose", "-o", folder / "probe.nettrace", "--", *hello).stderr
    if refusal := re.search("not the kernel: perf_event_open.*", said):
        pytest.skip(refusal[0])


def short(name: str) -> str:
    """What our spelling of a method and a perf map's have in common."""
    return re.sub(r"^.*(::|\.)(?=\w+\()|\(.*", "", name)


def shares(trace: Path, column: str = "self_samples") -> dict[str, float]:
    report = run_json("report", trace, "topN", "-n", 10**6)
    found = Counter[str]()
    for method in report["methods"]:
        name = method["method"]
        found[name if name.startswith("[") else short(name)] += method[column]
    return {name: 100 * count / report["counted_samples"] for name, count in found.most_common()}


def beside_perf(folder: Path, kind: str, *, refused: bool = False) -> tuple[Path, dict[str, float]]:
    """Records one run with both, and returns our trace and perf's shares."""
    peers.debian("linux-perf")
    trace, data = folder / "app.nettrace", folder / "perf.data"
    collect: list[Word] = [
        PROGRAM,
        "collect",
        "--profile",
        "cpu",
        "-o",
        trace,
        "--",
        *command(kind),
    ]
    if refused:
        script = "import os, sys, support.sampling as s\ns.refuse_perf_event_open()\n"
        collect = [
            "/usr/bin/python3",
            "-c",
            script + "os.execv(sys.argv[1], sys.argv[1:])",
            *collect,
        ]
    # perf reads a map only for code in memory without a file.
    env = {"DOTNET_PerfMapEnabled": "3", "DOTNET_EnableWriteXorExecute": "0"}
    env["PYTHONPATH"] = str(Path(__file__).parents[1])
    record = ["perf", "record", "-N", "-e", "cpu-clock", "-c", "970000", "-o", data, "--"]
    workloads.run(*record, *collect, env=env)
    [(process,)] = query(trace, "SELECT pid FROM runs")
    lines = workloads.run("perf", "script", "-i", data, "--no-demangle", "-F", "pid,ip,sym,dso")
    Path(f"/tmp/perf-{process}.map").unlink()
    found = Counter[str]()
    for symbol, file in re.findall(rf"^ *{process} +\w+ (.*) \((.*)\)$", lines, re.MULTILINE):
        unknown = f"[unknown in {os.path.basename(file)}]"
        if symbol.startswith("stub "):  # only a perf map names the runtime's stubs
            symbol = unknown = "[unknown]"
        found[
            "[kernel]" if "kernel" in file else unknown if symbol == "[unknown]" else short(symbol)
        ] += 1
    return trace, {name: 100 * count / found.total() for name, count in found.most_common()}
