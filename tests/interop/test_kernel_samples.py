"""The kernel's samples beside `perf`, EventPipe's in their place, and costs of known size."""

import json
import re
from pathlib import Path

import pytest

from support import peers, reference, sampling, workloads
from support.netpgo import PROGRAM, run, run_json
from support.sampled import query, top
from support.sandbox import Sandbox


@pytest.fixture(scope="module")
def kernel(tmp_path_factory: pytest.TempPathFactory) -> None:
    sampling.need_kernel_samples(tmp_path_factory.mktemp("probe"))


@pytest.mark.usefixtures("kernel")
def test_other_readers_take_the_one_trace(tmp_path: Path) -> None:
    trace, app = tmp_path / "app.nettrace", workloads.build("hotspots")
    run("collect", "-o", trace, "--", peers.dotnet(), app, "compress", 40)
    events = run_json("info", trace)["events"]
    assert reference.trace_event_counts(trace) == {"events": events, "lost_events": 0}
    hot = top(trace)
    assert hot["Known.Hash(int)"][0] > 10 and hot["CompressionNative_Deflate"][1] > 10
    callers = run_json("report", trace, "topN")["native_callers"]
    assert "Deflate" in callers[0]["method"]
    assert query(trace, "SELECT * FROM samples WHERE is_at_safe_point OR state <> 'running'") == []
    leaves = json.loads(workloads.run(*reference.trace_event_command("leaves", trace)))
    assert leaves["Known.Hash"] == hot["Known.Hash(int)"][0]
    assert "Known.Hash" in workloads.run(*peers.dotnet_trace(), "report", trace, "topN", "-n", 20)


@pytest.mark.usefixtures("kernel")
def test_attaching_samples_that_process_alone(sandbox: Sandbox) -> None:
    command = [peers.dotnet(), workloads.build("hotspots"), "threads", 10**6]
    app, _ = sandbox.start(*command), sandbox.start(*command)
    trace = sandbox / "app.nettrace"
    while run(
        "collect",
        "-p",
        app.process.pid,
        "--duration",
        "500ms",
        "-o",
        trace,
        env=sandbox.env,
        status=None,
    ).returncode:
        assert app.process.poll() is None  # it has no socket yet
    threads = {int(each.name) for each in Path(f"/proc/{app.process.pid}/task").iterdir()}
    hashing = """SELECT DISTINCT tid FROM samples JOIN stacks USING (run_id, stack_id)
                 JOIN methods USING (method_id) WHERE name = 'Hash'"""
    found = {tid for (tid,) in query(trace, hashing)}
    assert len(found) > 1 and found <= threads


@pytest.mark.parametrize("how", ["named", "as dotnet-trace", "refused"])
def test_eventpipe_samples_when_asked_to_or_when_it_must(tmp_path: Path, how: str) -> None:
    (tmp_path / "dotnet-trace").symlink_to(PROGRAM)
    flags = ["--profile", "cpu,dotnet-sampled-thread-time"] if how == "named" else []
    trace, app = tmp_path / "app.nettrace", [
        peers.dotnet(),
        workloads.build("hotspots"),
        "locks",
        1,
    ]
    program = tmp_path / "dotnet-trace" if how == "as dotnet-trace" else PROGRAM
    limit = sampling.refuse_perf_event_open if how == "refused" else None
    run("collect", *flags, "-o", trace, "--", *app, program=program, preexec_fn=limit)
    assert run_json("report", trace, "topN")["waiting_samples"] > 0


@pytest.mark.full
@pytest.mark.unsanitized
@pytest.mark.usefixtures("kernel")
@pytest.mark.parametrize("kind", sampling.ROUNDS)
def test_the_top_five_agree_with_perf(tmp_path: Path, kind: str) -> None:
    """Two samplers differ by chance too, by up to 1.6 points a standard deviation."""
    trace, theirs = sampling.beside_perf(tmp_path, kind)
    for name, share in list(sampling.shares(trace).items())[:5]:
        assert abs(share - theirs.get(name, 0)) < 7, (name, list(theirs.items())[:8])


@pytest.mark.full
@pytest.mark.unsanitized
@pytest.mark.usefixtures("kernel")
@pytest.mark.parametrize("kind", [kind for kind in sampling.ROUNDS if kind != "threads"])
def test_without_the_kernel_no_method_is_given_anothers_time(tmp_path: Path, kind: str) -> None:
    """With more threads than cores, the shares depend on what else the machine runs. That case is
    in `./dev bench samples`."""
    trace, theirs = sampling.beside_perf(tmp_path, kind, refused=True)
    for name, share in sampling.shares(trace).items():
        assert name.startswith("[under ") or share < theirs.get(name, 0) + 10, name


@pytest.mark.parametrize("events", [[], ["--clrevents", "allocationsampling"]])
def test_allocated_bytes_are_what_the_app_knows(tmp_path: Path, events: list[str]) -> None:
    trace, app = tmp_path / "app.nettrace", [
        peers.dotnet(),
        workloads.build("hotspots"),
        "allocate",
        300,
    ]
    said = run("collect", *events, "-o", trace, "--show-child-io", "--", *app).stdout
    known = {name: int(size) for name, size in re.findall(r"^(\S+) (\d+)$", said, re.MULTILINE)}
    report = run_json("report", trace, "allocations")["allocations"]
    found = {row["type"]: row["bytes"] for row in report["by_type"]}
    assert len(known) == 3
    assert {name: found[name] for name in known} == pytest.approx(known, rel=0.1)
    sites = {row["method"] for row in report["by_method"][:3]}
    assert sites == {"Known.MakeNode()", "Known.MakeBytes(int)", "Known.MakeLarge()"}


def test_a_real_run_gives_its_lock_wait_and_loads(tmp_path: Path) -> None:
    trace, app = tmp_path / "app.nettrace", [
        peers.dotnet(),
        workloads.build("hotspots"),
        "locks",
        1,
    ]
    run("collect", "--profile", "locks,loads,pgo", "-o", trace, "--", *app)
    [(wait,)] = query(
        trace, "SELECT sum(wait_ms) FROM lock_waits WHERE method LIKE 'Known.Contend(%'"
    )
    assert wait > 0
    loads = query(trace, "SELECT kind, name FROM loads")
    assert {("assembly", "System.Threading.Thread"), ("type", "Known")} <= set(loads)
