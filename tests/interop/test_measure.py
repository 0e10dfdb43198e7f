"""measure, and servers under measure and optimize. The gate is tried with gross differences."""

import json
import socket
import sys
from pathlib import Path
from typing import Any

import pytest

from support import peers, programs, workloads
from support.netpgo import Word
from support.sandbox import Sandbox, free_port


def measure(sandbox: Sandbox, *words: Word, status: int = 0) -> tuple[Any, str]:
    result = sandbox.run("measure", "--json", *words, status=status)
    assert [each.name for each in sandbox.folder.glob(".netpgo*")] == []
    return json.loads(result.stdout or "null"), result.stderr


def chores(*names: str) -> list[Word]:
    return ["--", peers.dotnet(), workloads.build("chores"), *names]


def baseline(sandbox: Sandbox, figures: Any, **factors: float) -> Path:
    """The figures, with each spread so much larger that only the named ones can matter."""
    scaled = dict(figures)
    for name in "wall_seconds", "processor_seconds", "peak_bytes":
        scaled[name] = {
            key: value * factors.get(name, 1000) for key, value in figures[name].items()
        }
    scaled["jit_methods"] *= factors.get("jit_methods", 1000)
    (sandbox / "baseline.json").write_text(
        json.dumps(scaled), encoding="utf-16"
    )  # as PowerShell does
    return sandbox / "baseline.json"


def test_the_figures_are_those_of_other_judges(sandbox: Sandbox) -> None:
    peers.debian("time")
    command = chores("hoard", "nap", "emit")
    figures, _ = measure(sandbox, "--rounds", 1, *command)
    workloads.run("/usr/bin/time", "-f", "%M", "-o", sandbox / "peak", *command[1:])
    peak = int((sandbox / "peak").read_text()) * 1024
    assert figures["peak_bytes"]["median"] == pytest.approx(peak, rel=0.1)
    assert figures["seconds"] > 0.7 and figures["processor_seconds"]["median"] > 0
    jitted = programs.first_compilations(programs.run_listing_jit(*command[1:])[1])
    assert abs(figures["jit_methods"] - len(jitted)) <= 8 and figures["dynamic_methods"] > 0


def test_the_gate(sandbox: Sandbox) -> None:
    words = ["--rounds", 2, *chores("chatter", "emit")]
    figures, _ = measure(sandbox, *words)
    assert measure(
        sandbox, "--baseline", baseline(sandbox, figures, jit_methods=1, peak_bytes=1), *words
    )[0]
    better = baseline(sandbox, figures, wall_seconds=0.001, jit_methods=0)
    now, said = measure(sandbox, "--baseline", better, *words, status=1)
    assert now["regressions"] == ["time", "methods for the JIT"] and "measuring again" in said
    usual = baseline(sandbox, figures, peak_bytes=1)
    result = sandbox.run("measure", "--baseline", usual, *words, "hoard", status=1)
    assert result.stderr.endswith(": peak memory\n") and "baseline" in result.stdout
    measure(sandbox, "--baseline", usual, "--tolerance", 2000, *words, "hoard")


def test_a_limit_on_the_jit(sandbox: Sandbox) -> None:
    assert (
        "over --max-jit-methods 0"
        in measure(sandbox, "--max-jit-methods", 0, "--rounds", 1, *chores(), status=1)[1]
    )
    measure(sandbox, "--max-jit-methods", 20, "--rounds", 1, *chores())


@pytest.mark.parametrize("text", ["", "[]", '{"jit_methods": -1}', '{"timed_until": "exit"}'])
def test_a_baseline_that_is_none(sandbox: Sandbox, text: str) -> None:
    (sandbox / "b.json").write_text(text)
    said = measure(sandbox, "--baseline", "b.json", *chores("log-input"), status=1)[1]
    assert "b.json is not what" in said and not (sandbox / "runs.log").exists()


def server() -> tuple[str, list[Word]]:
    address = f"http://127.0.0.1:{free_port()}"
    return address, ["--", peers.dotnet(), workloads.build("server", web=True), "--urls", address]


def client(url: str) -> str:
    """A driver that waits for the server by itself."""
    return f"""{sys.executable} -c 'import time, urllib.request as r
for _ in range(600):
    try: print(r.build_opener(r.ProxyHandler({{}})).open("{url}").read()); break
    except OSError: time.sleep(0.1)'"""


def test_a_server_is_trained_and_timed_by_its_urls(sandbox: Sandbox) -> None:
    address, command = server()
    urls = ["--url", f"{address}/orders/3", "--url", f"{address}/no such page"]
    result = sandbox.run(
        "optimize", "--json", "-o", "fast", "--rounds", 1, "--map", "map", *urls, *command
    )
    summary = json.loads(result.stdout)
    assert summary["timed_until"] == "first response" and result.stderr.count("status 404") == 1
    assert summary["after"]["jit_methods"] < summary["before"]["jit_methods"] / 2
    assert "Order.get_Price" in (sandbox / "map").read_text()


@pytest.mark.unsanitized
def test_a_server_is_exercised_by_a_driver(sandbox: Sandbox) -> None:
    address, command = server()
    sandbox.run(
        "optimize",
        "-o",
        "fast",
        "--map",
        "map",
        "--exercise",
        client(f"{address}/orders/1"),
        *command,
    )
    assert "Order.get_Price" in (sandbox / "map").read_text()
    figures, _ = measure(sandbox, "--rounds", 1, "--exercise", client(f"{address}/stop"), *command)
    assert figures["timed_until"] == "end of exercise"


def test_what_can_go_wrong_with_a_server(sandbox: Sandbox) -> None:
    address, command = server()
    with socket.create_server(("127.0.0.1", 0)) as other:
        taken = f"http://127.0.0.1:{other.getsockname()[1]}"
        calls: list[tuple[list[Word], int, str]] = [
            (["--url", "https://127.0.0.1/", *command], 2, "--exercise"),
            (["--url", taken, *command], 1, "before the app has started"),
            (["--url", f"{address}/fail", *command], 1, "with status 500"),
            (["--url", address, *chores()], 1, "before it answered"),
            (["--url", address, "--duration", "300ms", *chores("nap", "nap", "nap")], 1, address),
            (["--exercise", "echo no tea; exit 3", *chores("nap", "nap")], 1, "no tea"),
        ]
        for words, status, cause in calls:
            assert cause in sandbox.run("optimize", "-o", "fast", *words, status=status).stderr
            assert not (sandbox / "fast").exists()
