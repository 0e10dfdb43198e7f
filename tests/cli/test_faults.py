"""A kill, a full disk or a closed pipe never damages what was there, and leaves nothing behind."""

import gzip
import itertools
import json
import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

import pytest

from support import clr
from support.converting import ONLY_THE_APP, TRACE
from support.events import rows
from support.netpgo import BUILD, FIXTURES, PROGRAM, Word, run, run_json
from support.nettrace import Kind, Trace
from support.sampled import SAMPLE

WRITERS: dict[str, list[Word]] = {
    "create-mibc": ["create-mibc", "-t", TRACE, *ONLY_THE_APP],
    "report": ["report", TRACE, "html"],
    "convert": ["convert", TRACE, "--format", "speedscope"],
}


def failing(what: str, after: int = 0) -> dict[str, str]:
    """An environment in which a system call fails: see tests/tools/preloaded/failing_calls.c."""
    return {
        **os.environ,
        "LD_PRELOAD": str(BUILD / "tests/tools/libfailing_calls.so"),
        "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
        "FAILING": what,
        "FAILING_AFTER": str(after),
    }


def disk_of(size: int, *, kills: bool) -> dict[str, Any]:
    """Options of run: past `size` bytes a write fails, or ends the process on the spot."""

    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return {"preexec_fn": limit, "env": failing("SIGXFSZ") if kills else None}


def listing(folder: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("kills", [False, True], ids=["full disk", "killed"])
@pytest.mark.parametrize("command", WRITERS)
def test_while_a_file_is_written(tmp_path: Path, command: str, kills: bool) -> None:
    words = [*WRITERS[command], "-o", tmp_path / "out"]
    run(*words)
    before = listing(tmp_path)
    (size,) = map(len, before.values())
    for room in (0, size // 2, size - 1):
        status = -signal.SIGXFSZ if kills else 1
        result = run(*words, status=status, **disk_of(room, kills=kills))
        assert kills or "cannot write: File too large" in result.stderr
        assert listing(tmp_path) == before


def test_a_full_disk_under_a_timeline_of_many_buffers(tmp_path: Path) -> None:
    trace = Trace()
    for number in range(20000):
        trace.add(SAMPLE, b"\2\0\0\0", stack=[0x1000] if number % 2 else [])
    words: list[Word] = ["convert", trace.save(tmp_path / "a.nettrace"), "--format", "chromium"]
    run(*words)
    before = listing(tmp_path)
    assert len(json.loads(before["a.chromium.json"])["traceEvents"]) > 40000
    assert len(before["a.chromium.json"]) > 3 << 20
    for room in (1000, 2 << 20, len(before["a.chromium.json"]) - 1):
        result = run(*words, status=1, **disk_of(room, kills=False))
        assert "cannot write: File too large" in result.stderr
        assert listing(tmp_path) == before


@pytest.fixture(name="store")
def store_of_one_small_trace(tmp_path: Path) -> Path:
    trace = Trace()
    trace.add(*clr.module(1, "shapes.dll"))
    run("import", trace.save(tmp_path / "small"), "-o", tmp_path / "a.db")
    (tmp_path / "small").unlink()
    return tmp_path / "a.db"


@pytest.mark.parametrize("kills", [False, True], ids=["full disk", "killed"])
def test_while_a_trace_is_imported(store: Path, kills: bool) -> None:
    before, summary = store.read_bytes(), run_json("info", store)
    for room in (0, len(before) // 2, len(before) + 20000):
        limit = disk_of(room, kills=kills)
        run("import", TRACE, "-o", store, status=-signal.SIGXFSZ if kills else 1, **limit)
        assert run_json("info", store) == summary
        assert store.read_bytes() == before
    run("import", TRACE, "-o", store)
    assert rows(store, "PRAGMA integrity_check") == [("ok",)]
    assert rows(store, "SELECT count(*) FROM traces") == [(2,)] and len(listing(store.parent)) == 1


def test_a_full_disk_under_a_flood_of_events(store: Path) -> None:
    trace = Trace(start_second=1)
    for _ in range(3000):
        trace.add(Kind("App", 1), bytes(500))
    flood, before = trace.save(store.with_name("flood")), listing(store.parent)
    for room in (200_000, 1_200_000):
        result = run("import", flood, "-o", store, status=1, **disk_of(room, kills=False))
        assert "cannot keep events" in result.stderr and "File too large" in result.stderr
        assert listing(store.parent) == before
    run("import", flood, "-o", store)
    assert rows(store, "SELECT count(*), min(length(payload)) FROM events") == [(3000, 1015)]


def test_a_first_import_that_fails_leaves_a_blank_store(tmp_path: Path) -> None:
    """It is not removed, since another import may already be waiting for its lock."""
    run("import", TRACE, "-o", tmp_path / "a.db", status=1, **disk_of(50000, kills=False))
    assert listing(tmp_path) == {"a.db": b""}
    run("import", TRACE, "-o", tmp_path / "a.db")


@pytest.mark.unsanitized
def test_a_temporary_file_that_cannot_be_read_back(tmp_path: Path) -> None:
    trace = Trace()
    for number in range(200_000):
        trace.add(SAMPLE, b"\2\0\0\0", stack=[0x1000] if number % 2 else [])
    file = trace.save(tmp_path / "a.nettrace")
    result = run("convert", file, "--format", "chromium", status=1, env=failing("pread"))
    assert "cannot read back a temporary file in" in result.stderr
    assert "Input/output error" in result.stderr and list(listing(tmp_path)) == [file.name]


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "fault, cause", [("mmap", "Cannot allocate memory"), ("shrink", "cut short while in use")]
)
def test_a_mapping_that_fails_is_never_taken_for_a_missing_file(
    tmp_path: Path, fault: str, cause: str
) -> None:
    words = [*WRITERS["create-mibc"], "-o", tmp_path / "out"]
    whole = run(*words)
    for mapped in itertools.count():
        result = run(*words, status=None, env=failing(fault, mapped))
        if result.returncode == 0:
            break
        assert result.returncode == 1 and cause in result.stderr
    assert mapped and (result.stdout, result.stderr) == (whole.stdout, whole.stderr)


@pytest.mark.parametrize("ignored", [False, True])
def test_a_closed_pipe_ends_the_command_quietly_or_clearly(store: Path, ignored: bool) -> None:
    def closed(*words: Word) -> subprocess.CompletedProcess[bytes]:
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "wb") as pipe:
            command = [str(word) for word in (PROGRAM, *words)]
            return subprocess.run(
                command, stdout=pipe, stderr=subprocess.PIPE, restore_signals=not ignored
            )

    for words in (["info", TRACE], ["import", TRACE, "-o", store], [*WRITERS["report"], "-o", "-"]):
        result = closed(*words)
        assert result.returncode == (1 if ignored else -signal.SIGPIPE)
        assert (b"Broken pipe" in result.stderr) == ignored
    assert rows(store, "SELECT count(*) FROM traces") == [(2,)]


def test_a_cut_at_every_block_edge(tmp_path: Path) -> None:
    data, cut, counts = TRACE.read_bytes(), tmp_path / "cut", []
    edges = [block.start() for block in re.finditer(b"\5\5\1\2\0\0\0\2\0\0\0", data)]
    for edge in edges:
        cut.write_bytes(data[:edge])
        (tmp_path / "a.db").unlink(missing_ok=True)
        (summary,) = run_json("import", cut, "-o", tmp_path / "a.db")["imported"]
        assert summary["truncated"] and summary["lost_events"] == 0
        counts.append(summary["events"])
    assert len(edges) > 20 and counts == sorted(counts)
    assert counts[-1] == run_json("info", TRACE)["events"]


@pytest.mark.parametrize("released", sorted(FIXTURES.glob("store-?.db.gz")), ids=os.path.basename)
def test_a_store_of_each_released_version_opens_whole(tmp_path: Path, released: Path) -> None:
    store = tmp_path / "a.db"
    with gzip.open(released) as packed, open(store, "wb") as file:
        shutil.copyfileobj(packed, file)
    profile = run_json("create-mibc", "-t", store, "-o", tmp_path / "a.mibc", *ONLY_THE_APP)
    assert profile["methods"] == 43 and run_json("info", store)["events"] > 10000
    for (view,) in rows(store, "SELECT name FROM sqlite_schema WHERE type = 'view'"):
        run("sql", store, f"SELECT * FROM {view}")
    run("import", TRACE, "-o", store)
