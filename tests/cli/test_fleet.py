"""A store of many runs is read a run at a time, with the same results as from memory."""

import os
import resource
import sqlite3
from pathlib import Path

import pytest

from support.converting import ONLY_THE_APP, TRACE
from support.events import rows
from support.netpgo import Word, run
from support.nettrace import Trace
from support.profiles import EDGE, TYPES, area_counts, area_trace
from support.sampled import Sampled

PROFILE: list[Word] = ["create-mibc", *ONLY_THE_APP, "-o", "out"]
READERS: dict[str, list[Word]] = {
    "profile": [*PROFILE, "-t", "fleet.db"],
    "profile of a span": [*PROFILE, "-t", "fleet.db", "--exclude-events-after", "50"],
    "topN": ["report", "fleet.db", "topN", "--wall"],
    "startup": ["report", "fleet.db", "startup"],
    "html": ["report", "fleet.db", "html", "-o", "out"],
    **{
        format: ["convert", "fleet.db", "--format", format, "-o", "out"]
        for format in ("speedscope", "chromium", "pprof", "folded")
    },
}


@pytest.fixture(name="fleet")
def folder_with_a_store_of_unlike_runs(tmp_path: Path) -> Path:
    traces = [TRACE]
    for second in (1, 2):
        counted = area_trace(second)
        counted.add(*area_counts([(0, EDGE, 4, [second]), (1, TYPES, 0, [7, 0])])[0])
        app = Sampled(Trace(start_second=10 + second))
        for number in range(4000 * second):  # the longer fills more than one chunk of its log
            app.sample("App::Main", f"App::Step{number % 3}", thread=second)
        app.sample("App::Main", thread=9)
        app.collect(second, 2, 5)
        traces += [counted.save(tmp_path / f"c{second}"), app.save(tmp_path, f"s{second}")]
    run("import", *traces, "-o", tmp_path / "fleet.db")
    for trace in traces[1:]:
        trace.unlink()
    return tmp_path


@pytest.mark.parametrize("reader", READERS)
def test_runs_that_wait_in_a_file_read_as_those_in_memory(fleet: Path, reader: str) -> None:
    def outcome(temporary: Path) -> tuple[str, str, list[bytes]]:
        result = run(*READERS[reader], cwd=fleet, env={**os.environ, "TMPDIR": str(temporary)})
        return result.stdout, result.stderr, [file.read_bytes() for file in fleet.glob("out*")]

    assert outcome(fleet) == outcome(fleet / "absent")


def test_a_store_of_many_runs_imports_whole_and_again(fleet: Path) -> None:
    run("import", "fleet.db", "fleet.db", "-o", "copy.db", cwd=fleet)
    for view in ("startup_methods", "samples", "counters", "histograms", "gc_pauses"):
        original = rows(fleet / "fleet.db", f"SELECT * FROM {view}")
        assert original and sorted(rows(fleet / "copy.db", f"SELECT * FROM {view}"), key=str) == (
            sorted(original, key=str)
        )


@pytest.mark.unsanitized
def test_memory_does_not_grow_with_the_runs(tmp_path: Path) -> None:
    """Held at once, these runs' compilations would take more than the limit."""
    store = tmp_path / "fleet.db"
    run("import", TRACE, "-o", store)
    with sqlite3.connect(store) as database:
        for table, changed in (("traces", "pid"), ("runs", "pid"), ("compilations", "")):
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            values = ", ".join("n" if c in ("trace_id", "run_id", changed) else c for c in columns)
            database.execute(
                "WITH copies (n) AS (SELECT 2 UNION SELECT n + 1 FROM copies WHERE n < 600) "
                f"INSERT INTO {table} SELECT {values} FROM copies, {table}"
            )
    assert rows(store, "SELECT count(*) FROM compilations")[0][0] > 500_000

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (32 << 20, 32 << 20))

    run(*PROFILE, "-t", store, cwd=tmp_path, preexec_fn=cap)
    assert "Summed over 600 runs" in run("report", store, "startup", preexec_fn=cap).stdout
