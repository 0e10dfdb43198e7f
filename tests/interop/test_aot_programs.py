"""Real libraries, compiled and then run on inputs that their profile never saw."""

from pathlib import Path

import pytest

from support import netpgo, peers, programs, workloads

NAMES = [
    pytest.param(name, marks=[pytest.mark.full] if name in ("Script", "Compiler") else [])
    for name in programs.LIBRARIES
]
UNSEEN_SEEDS = (2, 3)
# A small first generation makes the collector walk our frames hundreds of times.
COLLECTING = {**programs.NO_TIERING, "DOTNET_GCgen0size": "10000"}
LOOPS = "it needed on-stack replacement (OSR)"


def contents(folder: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("name", NAMES)
def test_same_output_as_the_jit(name: str, tmp_path: Path) -> None:
    app = programs.build(name)
    profile = programs.profile(tmp_path / "app.mibc", peers.dotnet(), app, programs.TRAINING_SEED)
    listing = tmp_path / "map.txt"
    netpgo.run("aot", app.parent, "--profile", profile, "-o", tmp_path / "some", "--map", listing)
    netpgo.run("aot", app.parent, "--all", "-o", tmp_path / "all")
    for seed in UNSEEN_SEEDS:
        expected, before = programs.run_listing_jit(peers.dotnet(), app, seed)
        for folder in ("some", "all"):
            command = peers.dotnet(), tmp_path / folder / app.name, seed
            output, after = programs.run_listing_jit(*command, env=COLLECTING)
            assert output == expected
            assert len(programs.first_compilations(after)) < len(before) / 4
        assert workloads.run(peers.dotnet(), tmp_path / "some" / app.name, seed) == expected

    rows = [line.split("\t") for line in listing.read_text().splitlines()]
    plain = [row for row in rows if "<" not in row[2].partition("(")[0].replace("+<", "")]
    counted = [row for row in plain if row[3] != LOOPS]
    assert sum(row[1] != "-" for row in counted) >= 0.98 * len(counted) > 100


def test_same_bytes_for_any_thread_count(tmp_path: Path) -> None:
    app = programs.build("Json")
    for jobs in (1, 7):
        netpgo.run("aot", app.parent, "--all", "-j", jobs, "-o", tmp_path / str(jobs))
    assert contents(tmp_path / "1") == contents(tmp_path / "7")
