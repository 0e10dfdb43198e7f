"""Samples from real runtimes, against known splits, TraceEvent, and published formats."""

import gzip
import importlib
import json
import math
import re
import shutil
import subprocess
import tarfile
from collections import Counter
from pathlib import Path

import pytest

from support import peers, reference, workloads
from support.netpgo import corpus, run, run_json
from support.sampled import SAMPLER, chromium_slices, converted, query, speedscope_weights, top

PROVIDERS = f"Microsoft-Windows-DotNETRuntime:0x1F000088019:5,Shop:0:5,{SAMPLER}:0:5"
SAMPLED = [
    "core21-win-x86.netperf.zip",
    "core30-win-x64.nettrace.zip",
    "core31-tizen-32bit.nettrace.zip",
    "net6-win-samples.nettrace",
    "net10-win-threadpool.nettrace",
]
SPEEDSCOPE = "1.25.0"


def record(folder: Path, mode: str, rundown: bool = True, runtime: str = "10") -> Path:
    command = [peers.host(runtime), workloads.build("hotspots", runtime=runtime), mode]
    return workloads.record(folder / "app.nettrace", *command, providers=PROVIDERS, rundown=rundown)


@pytest.mark.unsanitized
@pytest.mark.parametrize("rundown", [True, False])
def test_a_known_split_shows_within_sampling_error(tmp_path: Path, rundown: bool) -> None:
    trace = record(tmp_path, "split", rundown)
    hot = dict(query(trace, "SELECT method, self_samples FROM hot_methods"))
    shares = {"Program.Large(int)": 0.6, "Program.Medium(int)": 0.3, "Program.Small(int)": 0.1}
    samples = sum(hot[method] for method in shares)
    assert samples > 0.8 * sum(hot.values()) and samples > 50
    for method, share in shares.items():
        assert abs(hot[method] / samples - share) < 5 * math.sqrt(share * (1 - share) / samples)
    assert hot.get("[unknown]", 0) < 0.02 * samples
    assert not [method for method in hot if "Sleep(" in method]
    assert not query(trace, "SELECT 1 FROM hot_methods WHERE is_inflated AND self_samples > 50")


@pytest.mark.unsanitized
@pytest.mark.parametrize("runtime", ["10", pytest.param("8", marks=pytest.mark.full)])
def test_the_row_that_safe_points_inflate_is_no_method(tmp_path: Path, runtime: str) -> None:
    """The time goes to Arithmetic, which has no safe point and so gets no sample."""
    methods = run_json("report", record(tmp_path, "copy", runtime=runtime), "topN")["methods"]
    assert re.match(r"\[under Program.(Main|Mixed)\(", methods[0]["method"])
    assert not [each for each in methods if "PollGC" in each["method"]]


def test_a_real_run_gives_its_events_exceptions_pause_and_cut_stack(tmp_path: Path) -> None:
    store = tmp_path / "app.db"
    run("import", record(tmp_path, "events"), "-o", store)
    assert query(store, "SELECT sum(payload ->> 'price') FROM events WHERE name = 'Sold'") == [(3,)]
    thrown = query(store, "SELECT type, message FROM exceptions")
    assert thrown == [("System.InvalidOperationException", f"failure {i}") for i in range(3)]
    pauses = query(store, "SELECT generation, reason, pause_ms > 0 FROM gc_pauses")
    assert pauses == [(2, "induced", 1)]
    assert "[stack cut at 100 frames];Program.Recurse(int);" in converted(store, "folded")


@pytest.mark.parametrize("name", SAMPLED)
def test_raw_leaves_agree_with_trace_event(tmp_path: Path, name: str) -> None:
    trace = corpus(f"traces/{name}")
    leaves = """
        SELECT coalesce(type_name || '.' || name, ''), sum(count) FROM samples JOIN stacks
        ON stacks.run_id = samples.run_id AND stacks.stack_id = raw_stack_id
        JOIN methods USING (method_id) GROUP BY 1"""
    ours = dict(query(trace, leaves))
    assert sum(speedscope_weights(trace).values()) == sum(ours.values())
    assert chromium_slices(trace)
    if trace.suffix == ".zip":
        shutil.unpack_archive(trace, tmp_path)
        [trace] = tmp_path.iterdir()
    assert ours == json.loads(workloads.run(*reference.trace_event_command("leaves", trace)))


def speedscope_schema() -> Path:
    def download(folder: Path) -> None:
        if not shutil.which("npm"):
            peers.debian("npm")
        package = f"speedscope@{SPEEDSCOPE}"
        peers.install("speedscope", "npm", "pack", package, "--pack-destination", folder)
        with tarfile.open(next(folder.glob("*.tgz"))) as archive:
            schema = archive.extractfile("package/dist/release/file-format-schema.json")
            assert schema
            (folder / "schema.json").write_bytes(schema.read())

    return peers.cached(f"speedscope-{SPEEDSCOPE}", download) / "schema.json"


@pytest.mark.full
@pytest.mark.parametrize("name", ["net6-win-samples.nettrace", "net10-win-jit.nettrace"])
def test_speedscope_output_passes_its_published_schema(name: str) -> None:
    peers.debian("python3-jsonschema")
    importlib.invalidate_caches()
    output = json.loads(converted(corpus(f"traces/{name}"), "speedscope"))
    schema = json.loads(speedscope_schema().read_text())
    importlib.import_module("jsonschema").validate(output, schema)


@pytest.mark.full
def test_pprof_output_decodes_with_its_published_proto(tmp_path: Path) -> None:
    peers.debian("protobuf-compiler", "golang-github-google-pprof-dev")
    trace = corpus("traces/net6-win-samples.nettrace")
    run("convert", trace, "--format", "pprof", "-o", tmp_path / "app.pb.gz")
    text = subprocess.check_output(
        ["protoc", "--decode=perftools.profiles.Profile", "profile.proto"],
        input=gzip.decompress((tmp_path / "app.pb.gz").read_bytes()),
        cwd="/usr/share/gocode/src/github.com/google/pprof/proto",
    ).decode()
    assert not re.search(r"^\s*\d+[: ]", text, re.MULTILINE), "a field that pprof does not know"
    strings = re.findall(r'^string_table: "(.*)"', text, re.MULTILINE)
    functions = dict(re.findall(r"^function \{\s+id: (\d+)\s+name: (\d+)", text, re.MULTILINE))
    lines = dict(re.findall(r"location \{\s+id: (\d+)\s+line \{\s+function_id: (\d+)", text))
    running, wall = Counter[str](), Counter[str]()
    for sample in re.findall(r"^sample \{(.*?)\}", text, re.MULTILINE | re.DOTALL):
        leaf = strings[int(functions[lines[re.findall(r"location_id: (\d+)", sample)[0]]])]
        count, cpu, all_time = map(int, re.findall(r"value: (\d+)", sample))
        assert cpu == count * 10**6
        running[leaf] += count
        wall[leaf] += all_time // 10**6
    for counts, hot in ((running, top(trace)), (wall, top(trace, "--wall"))):
        assert +counts == {method: own for method, (own, _) in hot.items() if own}
