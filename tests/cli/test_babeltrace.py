"""CTF in and out, and the plug-in, held against the stock babeltrace2."""

import gzip
import os
import re
import struct
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from support import nettrace, peers
from support.converting import ONLY_THE_APP, TRACE, convert
from support.events import event_counts
from support.netpgo import BUILD, PROGRAM, Word, corpus, run, run_json
from support.nettrace import Field, Kind, Trace, utf16
from support.sampled import MS, Sampled, converted, query

LTTNG = "traces/core31-lttng.trace.zip"


def babeltrace(*words: Word) -> list[str]:
    peers.debian("babeltrace2")
    return run(*words, "--no-delta", program=Path("babeltrace2")).stdout.splitlines()


def with_plugin(*words: Word) -> list[str]:
    return babeltrace("--plugin-path", BUILD / "plugins", "--clock-gmt", *words)


def names_in(lines: list[str]) -> Counter[str]:
    """Events by name, without their provider and version."""
    return Counter(re.findall(r"^\S+ .*?[^ ]:(\w+?)(?:_V\d)?: \{", "\n".join(lines), re.MULTILINE))


def to_ctf(trace: Path, folder: Path, *flags: Word) -> Path:
    run("convert", trace, "--format", "ctf", "-o", folder / "out", *flags)
    return folder / "out"


def test_an_lttng_trace_imports_from_its_zip_or_its_folder(tmp_path: Path) -> None:
    zipfile.ZipFile(corpus(LTTNG)).extractall(tmp_path / "session")
    stock = names_in(babeltrace(tmp_path / "session"))
    assert stock.total() == 66
    for source in (corpus(LTTNG), tmp_path / "session"):
        assert event_counts(source) == stock
        run("import", source, "-o", tmp_path / "app.db")
    assert query(tmp_path / "app.db", "SELECT pid, runtime_version FROM runs") == [(27661, "3.1.2")]
    jitted = "SELECT count(*) FROM compilations WHERE duration_ns > 0 AND size > 0"
    assert query(tmp_path / "app.db", jitted) == [(stock["MethodJittingStarted"],)]
    main = "SELECT method FROM startup_methods WHERE assembly = 'app' LIMIT 1"
    assert query(tmp_path / "app.db", main) == [("app.Program.Main(string[])",)]


def test_ctf_output_is_read_back_with_equal_counts_and_meaning(tmp_path: Path) -> None:
    folder = to_ctf(TRACE, tmp_path)
    assert names_in(babeltrace(folder)) == event_counts(TRACE) == event_counts(folder)
    profiles = [convert(source, tmp_path, *ONLY_THE_APP) for source in (TRACE, folder)]
    assert profiles[0].methods == profiles[1].methods


@pytest.mark.parametrize(
    "name", ["net5-array-fields.nettrace.zip", "core21-tracelogging.netperf.zip"]
)
def test_other_peoples_payloads_convert(tmp_path: Path, name: str) -> None:
    trace = corpus(f"traces/{name}")
    assert len(babeltrace(to_ctf(trace, tmp_path))) == run_json("info", trace)["events"]


def test_samples_survive_the_round_trip(tmp_path: Path) -> None:
    app = Sampled()
    app.sample("App::Main", "App::Work", count=4)
    assert converted(to_ctf(app.save(tmp_path), tmp_path), "folded") == "App.Main();App.Work() 4\n"


def test_fields_are_typed_whatever_their_names(tmp_path: Path) -> None:
    point = Field("", nettrace.OBJECT, (Field("x", nettrace.I16), Field("struct", nettrace.F32)))
    fields = (
        Field("a b", nettrace.STRING),
        Field("a-b", nettrace.BOOLEAN8),
        Field("1st", nettrace.ARRAY, (point,)),
    )
    trace, kind = Trace(version=6), Kind('My"App', 1, "Drew", fields=fields)
    trace.add(kind, utf16("é") + struct.pack("<BHhf", 1, 1, -2, 0.5))
    trace.add(kind, b"\7")
    folder = to_ctf(trace.save(tmp_path / "app.nettrace"), tmp_path)
    fitting, unfitting = babeltrace(folder)
    assert 'a_b = "é", a_b_1 = 1' in fitting and "[0] = { x = -2, struct = 0.5 }" in fitting
    assert "RawBytes = [ [0] = 0x7 ]" in unfitting
    assert query(folder, "SELECT provider, payload FROM events")[0] == (
        'My"App',
        '{"a_b":"é","a_b_1":1,"Field1st":[{"x":-2,"struct":0.5}]}',
    )


def test_ctf_output_replaces_only_its_own(tmp_path: Path) -> None:
    trace = Sampled().save(tmp_path)
    to_ctf(TRACE, tmp_path, "--providers", "Microsoft-DotNETCore-EventPipe")
    folder = to_ctf(trace, tmp_path)
    assert len(babeltrace(folder)) == 2
    (folder / "notes.txt").write_text("mine")
    for target in (folder, trace, tmp_path):
        run("convert", TRACE, "--format", "ctf", "-o", target, status=1)
    run("convert", folder / "notes.txt", "--format", "ctf", "-o", tmp_path / "new", status=1)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["app.nettrace", "out"]
    assert len(list(folder.iterdir())) == 3


def test_a_zip_is_never_written_through(tmp_path: Path) -> None:
    folder, scratch = to_ctf(Sampled().save(tmp_path), tmp_path), tmp_path / "a/b"
    scratch.mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / "trace.zip", "w") as archive:
        for file in folder.iterdir():
            archive.writestr(f"../../escaped/{file.name}", file.read_bytes())
    environment = {**os.environ, "TMPDIR": str(scratch)}
    assert run_json("info", tmp_path / "trace.zip", env=environment)["events"] == 2
    assert list((tmp_path / "a").rglob("*")) == [scratch]


@pytest.mark.unsanitized
def test_a_broken_ctf_trace_gets_a_clear_error(tmp_path: Path) -> None:
    assert "no CTF trace is in it" in run("info", tmp_path, status=1).stderr
    (tmp_path / "metadata").write_text("/* CTF 1.8 */ nonsense")
    assert "the CTF trace cannot be read" in run("info", tmp_path, status=1).stderr


def test_other_commands_do_not_load_babeltrace() -> None:
    assert "babeltrace" not in run(PROGRAM, program=Path("ldd")).stdout


@pytest.mark.unsanitized
def test_the_plugin_prints_typed_fields() -> None:
    lines = with_plugin(TRACE)
    assert names_in(lines) == event_counts(TRACE)
    assert any(re.search(r'MethodILSize = \d+, .*MethodName = "Main"', line) for line in lines)


@pytest.mark.unsanitized
def test_the_plugin_trims_and_muxes(tmp_path: Path) -> None:
    for name, start in (("Even", 0), ("Odd", 1)):
        trace = Trace()
        for second in range(start, 6, 2):
            trace.add(Kind("App", 1, name), time=second * 1000 * MS)
        (tmp_path / name).write_bytes(gzip.compress(bytes(trace)) if start else bytes(trace))
    span = ["--begin", "2026-01-01 12:00:00.5", "--end", "2026-01-01 12:00:03.5"]
    lines = with_plugin(tmp_path / "Even", tmp_path / "Odd", *span)
    assert [line.split(": ")[0] for line in lines] == [
        "[12:00:01.000000000] App:Odd",
        "[12:00:02.000000000] App:Even",
        "[12:00:03.000000000] App:Odd",
    ]
