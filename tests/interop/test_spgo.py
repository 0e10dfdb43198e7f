"""Block counts from the kernel's samples, beside those that the JIT's instrumentation counts."""

import json
from pathlib import Path

import pytest

from support import compilers, peers, sampling, workloads
from support.netpgo import FIXTURES, run
from support.profiles import entries

Counts = dict[str, dict[int, int]]


def block_counts(profile: Path) -> Counts:
    counts: Counts = {}
    for name, entry in entries(profile).items():
        for probe in entry.get("InstrumentationData", []):
            if probe["InstrumentationKind"].startswith("BasicBlock"):
                counts.setdefault(name, {})[probe["ILOffset"]] = probe["Data"]
    return counts


def overlap(ours: dict[int, int], theirs: dict[int, int]) -> float:
    """As compare-mibc has it: the shares of the blocks that the two have in common."""
    totals = sum(ours.values()), sum(theirs.values())
    return sum(min(ours.get(at, 0) / totals[0], n / totals[1]) for at, n in theirs.items())


def overlaps(folder: Path, app: Path) -> dict[str, tuple[float, float]]:
    """For each hot method: its samples, and the overlap."""
    sampled, counted = folder / "sampled", folder / "counted"
    run("collect", "-o", sampled, "--", "env", "DOTNET_TieredPGO=0", peers.dotnet(), app, 3_000_000)
    run("create-mibc", "-t", sampled, "--spgo", "-o", folder / "sampled.mibc")
    blocks = ["env", "DOTNET_JitEdgeProfiling=0"]
    run(
        "collect",
        "--profile",
        "pgo-counts",
        "-o",
        counted,
        "--",
        *blocks,
        peers.dotnet(),
        app,
        30_000,
    )
    run("create-mibc", "-t", counted, "-o", folder / "counted.mibc")
    ours, theirs = block_counts(folder / "sampled.mibc"), block_counts(folder / "counted.mibc")
    weights = {
        name: each.get("ExclusiveWeight", 0)
        for name, each in entries(folder / "sampled.mibc").items()
    }
    return {
        name: (weights[name], overlap(ours[name], theirs[name])) for name in ours if name in theirs
    }


@pytest.mark.full
@pytest.mark.unsanitized
def test_counts_overlap_instrumented_ones_and_compilers_take_them(tmp_path: Path) -> None:
    sampling.need_kernel_samples(tmp_path)
    app = workloads.build("Loops")
    found = overlaps(tmp_path, app)
    samples = sum(weight for weight, _ in found.values())
    assert len(found) >= 5 and sum(a * b for a, b in found.values()) / samples >= 0.8, found

    profile = tmp_path / "sampled.mibc"
    run("import", tmp_path / "sampled", "-o", tmp_path / "app.db")
    run("create-mibc", "-t", tmp_path / "app.db", "--spgo", "-o", tmp_path / "stored.mibc")
    assert block_counts(tmp_path / "stored.mibc") == block_counts(profile)
    run("aot", app.parent, "--profile", profile, "-o", tmp_path / "ours")
    workloads.run(peers.dotnet(), tmp_path / "ours" / app.name, 1)
    assert compilers.crossgen2(app, tmp_path / "theirs" / app.name, "--mibc", profile)
    dumped = json.loads(run("dump", profile).stdout)["Methods"]
    assert all(each.get("BodyHash") for each in dumped if each.get("InstrumentationData"))


def test_a_trace_without_the_kernels_samples_is_refused(tmp_path: Path) -> None:
    command = ["create-mibc", "-t", FIXTURES / "generics.nettrace", "-r", FIXTURES, "--spgo"]
    assert "--profile cpu,pgo" in run(*command, "-o", tmp_path / "a.mibc", status=1).stderr
