"""The sql command, the events and samples that a store keeps, and profiles chosen by a query."""

import csv
import io
import itertools
import json
import re
import signal
import struct
import subprocess
import uuid
from pathlib import Path
from typing import Any

import pytest

from support import peers
from support.converting import ONLY_THE_APP, TRACE, convert
from support.netpgo import PROGRAM, ROOT, run
from support.nettrace import I32, RUNTIME, STRING, Field, Kind, Trace, utf16
from support.sampled import MS, SAMPLER, Sampled, query, speedscope_weights

SOLD = Kind("Shop", 1, "Sold", keywords=1, fields=(Field("item", STRING), Field("price", I32)))
OPENED = Kind("Shop", 2, "Opened", keywords=2)
THROWN = Kind(RUNTIME, 80, version=1, keywords=0x8000)
ORDER = uuid.UUID("01234567-89ab-cdef-0123-456789abcdef")


def shop(second: int = 0) -> Sampled:
    app = Sampled(Trace(start_second=second))
    app.trace.add(OPENED)
    for number in range(6):
        app.sample("App::Main", f"App::Sell{number % 2}", count=3)
        app.trace.add(SOLD, utf16(f"tea '{number}") + struct.pack("<i", -number), activity=ORDER)
        app.trace.add(THROWN, utf16("Oops", str(number)), stack=[app.addresses["App::Main"]])
        app.collect(number + 1, 0, pause_ms=1)
        app.trace.sequence_point()
    return app


@pytest.fixture(name="store")
def imported_shop(tmp_path: Path) -> Path:
    run("import", shop().save(tmp_path), "-o", tmp_path / "shop.db")
    return tmp_path / "shop.db"


def test_the_apps_own_events_are_kept_as_json(store: Path) -> None:
    assert query(store, "SELECT DISTINCT provider FROM events") == [("Shop",)]
    sold = "SELECT payload ->> 'item', payload ->> 'price', activity_id, tid FROM events"
    assert query(store, f"{sold} WHERE name = 'Sold'")[2] == ("tea '2", -2, str(ORDER), 1)
    thrown = "SELECT type, message, method FROM exceptions JOIN stacks USING (run_id, stack_id)"
    assert query(store, f"{thrown} JOIN methods USING (method_id)")[5] == (
        "Oops",
        "5",
        "App.Main()",
    )


def test_providers_name_the_other_events_to_keep(tmp_path: Path) -> None:
    counts = "SELECT name, count(*) FROM events GROUP BY 1"
    kept = query(shop().save(tmp_path), counts, "--providers", f"{RUNTIME}:0x8000,Shop:2")
    assert kept == [("ExceptionThrown", 6), ("Opened", 1)]


def contents(store: Path) -> Any:
    thrown = "exceptions JOIN stacks USING (run_id, stack_id) JOIN methods USING (method_id)"
    return [
        query(store, "SELECT * FROM events WHERE provider = 'Shop' ORDER BY time_ns"),
        query(store, "SELECT method, self_samples, total_samples FROM hot_methods"),
        query(store, "SELECT * FROM gc_pauses"),
        query(store, f"SELECT time_ns, message, method FROM {thrown}"),
        query(store, "SELECT count(*) FROM sample_spans"),
        speedscope_weights(store),
    ]


def test_copies_of_a_recording_add_up_to_the_whole_in_any_order(store: Path) -> None:
    whole, short = store.with_name("app.nettrace"), store.with_name("short.nettrace")
    short.write_bytes(whole.read_bytes()[: whole.stat().st_size * 2 // 3])
    copies: list[list[Any]] = [
        [short],
        [whole, "--providers", f"Shop:1,{SAMPLER}"],
        [whole, "--providers", f"Shop:2,{RUNTIME}:0x8011:5"],
    ]
    expected = contents(store)
    for number, order in enumerate(itertools.permutations(copies)):
        merged = store.with_name(f"{number}.db")
        for copy in order:
            run("import", *copy, "-o", merged)
        assert contents(merged) == expected


def test_a_store_imports_into_another_with_its_events(store: Path) -> None:
    run("import", shop(second=1).save(store.parent), "-o", store)
    for _ in range(2):
        run("import", store, "-o", store.with_name("other.db"))
    assert contents(store.with_name("other.db")) == contents(store)
    assert query(store, "SELECT count(*) FROM events GROUP BY trace_id") == [(7,), (7,)]


def test_a_failed_import_leaves_no_events_and_no_file(tmp_path: Path) -> None:
    app = shop()
    for _ in range(8000):
        app.trace.add(OPENED)
    app.trace.lose(1)
    run("import", app.save(tmp_path), "--strict", "-o", tmp_path / "new.db", status=1)
    assert [file.name for file in tmp_path.iterdir()] == ["app.nettrace"]


def test_many_traces_answer_by_run_and_over_all(tmp_path: Path) -> None:
    for second in range(10):
        app = Sampled(Trace(start_second=second))
        app.sample("App::Always")
        app.sample("App::Mostly" if second else "App::Once", count=second + 1)
        app.sample("App::Always", step=3000 * MS)
        app.sample("App::Late")
        run("import", app.save(tmp_path), "-o", tmp_path / "fleet.db")
    common = """SELECT method FROM startup_methods WHERE first_use_ms < 2000 GROUP BY method_id
                HAVING count(*) >= 0.9 * (SELECT count(*) FROM runs)"""
    assert query(tmp_path / "fleet.db", common) == [("App.Always()",), ("App.Mostly()",)]
    mostly = "SELECT self_samples FROM {} WHERE method = 'App.Mostly()'"
    assert query(tmp_path / "fleet.db", mostly.format("hot_methods")) == [(54,)]
    by_run = mostly.format("hot_methods_by_run") + " AND trace_id = 4"
    assert query(tmp_path / "fleet.db", by_run) == [(4,)]


def test_every_view_and_documented_query_works_in_the_stock_shell(store: Path) -> None:
    peers.debian("sqlite3")
    manual = (ROOT / "docs/sql.md").read_text()
    views = [name for name, in query(store, "SELECT name FROM sqlite_schema WHERE type = 'view'")]
    assert [view for view in views if f"`{view}`" not in manual] == []
    examples = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    assert len(examples) > 10
    for sql in [*examples, *(f"SELECT * FROM {view}" for view in views)]:
        stock = run("-readonly", "-csv", store, input=sql + ";", program=Path("sqlite3")).stdout
        ours = run("sql", store, "--format", "csv", input=sql).stdout
        assert list(csv.reader(io.StringIO(stock))) == list(csv.reader(io.StringIO(ours)))[1:]


def test_the_three_formats(store: Path) -> None:
    sql = "SELECT 'é,\"' AS text, 9007199254740993 AS n, -0.5 AS r, NULL AS z, x'0aff' AS b"
    assert run("sql", store, sql).stdout.splitlines() == [
        "text                 n     r  z  b",
        'é,"   9007199254740993  -0.5     0aff',
    ]
    printed = run("sql", store, sql, "--format", "csv").stdout
    assert printed == 'text,n,r,z,b\n"é,""",9007199254740993,-0.5,,0aff\n'
    assert query(store, sql) == [('é,"', 9007199254740993, -0.5, None, "0aff")]
    many = "SELECT a.name FROM sqlite_schema AS a, sqlite_schema, sqlite_schema LIMIT 2500"
    assert len(run("sql", store, many).stdout.splitlines()) == 2501


def test_text_is_no_formula_and_no_terminal_command(store: Path) -> None:
    sql = "SELECT '=1+1' AS '@a', ' -x', '+y', 'a;=b', char(27) || '[2J' || char(10)"
    header, row = csv.reader(io.StringIO(run("sql", store, sql, "--format=csv").stdout))
    assert [header[0], *row[:4]] == ["'@a", "'=1+1", "' -x", "'+y", "a;=b"]
    assert run("sql", store, sql).stdout.endswith("\\x1B[2J\\x0A\n")


def test_a_typed_query_may_begin_with_a_comment(store: Path) -> None:
    assert run("sql", store, "-- note: x=1\nSELECT 1 AS a", "--format", "csv").stdout == "a\n1\n"


def test_json_keeps_columns_that_share_a_name(store: Path) -> None:
    result = run("sql", store, "SELECT 1 AS a, -9223372036854775808 AS a, 3 AS [a:1]", "--json")
    assert json.loads(result.stdout) == [{"a": 1, "a:1": -(2**63), "a:1:1": 3}]


def test_a_long_table_keeps_its_rows_and_columns(store: Path) -> None:
    numbers = "WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500)"
    table = run("sql", store, f"{numbers} SELECT i, iif(i % 2, '測る', 'é') AS t, 0 AS z FROM n")
    expected = [f"{i:4}  {'測る' if i % 2 else 'é   '}  0" for i in range(1, 1501)]
    assert table.stdout.splitlines()[1:] == expected


def test_a_query_in_a_legacy_encoding_is_refused_not_misread(store: Path) -> None:
    file = store.with_name("legacy.sql")
    file.write_bytes("SELECT * FROM methods\nWHERE name = 'Größe'".encode("cp1252"))
    assert "line 2 is not UTF-8" in run("sql", store, "-f", file, status=1).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_query_comes_from_a_file_as_people_save_it(store: Path, encoding: str, end: str) -> None:
    file = store.with_name("query.sql")
    file.write_bytes(f"-- é{end}select 1 as a;{end}select 2 as b;{end}-- end".encode(encoding))
    assert run("sql", store, "-f", file).stdout == "a\n1\n\nb\n2\n"
    with open(file, "rb") as piped:
        assert run("sql", store, stdin=piped).stdout == "a\n1\n\nb\n2\n"


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM methods",
        "PRAGMA query_only = OFF; DROP VIEW events",
        "PRAGMA journal_mode = WAL",
        "ATTACH 'new.db' AS other",
        "VACUUM INTO 'new.db'",
    ],
)
def test_a_query_cannot_write(store: Path, sql: str) -> None:
    before = {file: file.read_bytes() for file in store.parent.iterdir()}
    assert "may only read" in run("sql", store, sql, status=1, cwd=store.parent).stderr
    assert {file: file.read_bytes() for file in store.parent.iterdir()} == before


def test_a_wrong_query_names_its_cause(store: Path) -> None:
    assert "no such table: hot. SELECT" in run("sql", store, "SELECT * FROM hot", status=1).stderr
    assert "the query is empty" in run("sql", store, status=2).stderr
    assert len(query(store, "PRAGMA table_info(hot_methods)")) == 6


def test_ctrl_c_interrupts_a_query(store: Path) -> None:
    numbers = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
    command: list[Any] = [PROGRAM, "sql", store, f"{numbers} SELECT i FROM n WHERE i < 50000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.read(1)  # so the query is running
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert process.returncode == 1 and b"interrupted" in errors


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE stacks SET caller_id = stack_id",
        "UPDATE sample_totals SET stack_id = 999",
        "UPDATE sample_spans SET total = 999",
    ],
)
def test_a_store_whose_stacks_lead_nowhere_is_refused(store: Path, edit: str) -> None:
    peers.debian("sqlite3")
    run(store, edit, program=Path("sqlite3"))
    assert "damaged" in run("convert", store, "--format", "speedscope", status=1).stderr


def test_a_profile_is_what_its_query_selects(tmp_path: Path) -> None:
    run("import", TRACE, "-o", tmp_path / "app.db")
    sql = "SELECT * FROM startup_methods WHERE method LIKE '%.Main(%'"
    chosen = [
        convert(source, tmp_path, *ONLY_THE_APP, "--query", sql)
        for source in (TRACE, tmp_path / "app.db")
    ]
    assert len(chosen[0].named("Main")) == chosen[0].summary["methods"] == 1
    assert chosen[0].summary["left_out"]["not_selected"] > 1000
    assert chosen[0].profile.read_bytes() == chosen[1].profile.read_bytes()


@pytest.mark.parametrize(
    "sql, status, words",
    [
        ("SELECT method FROM methods", 2, "must select method ids"),
        ("SELECT token, size FROM methods, compilations", 2, "must select method ids"),
        ("SELECT method_id FROM methods WHERE 0", 1, "selects no method"),
        ("SELECT count(*) FROM methods", 2, "must select method ids"),
        ("SELECT 123456 AS method_id", 1, "no method has the id 123456"),
    ],
)
def test_a_query_that_selects_no_methods_is_refused(
    store: Path, sql: str, status: int, words: str
) -> None:
    profile = store.with_name("app.mibc")
    result = run("create-mibc", "-t", store, "-o", profile, "--query", sql, status=status)
    assert words in result.stderr and not profile.exists()
