"""Inputs large enough to start every thread, which `./dev test --threads` checks for races.

Each command must give the same bytes on one core, where it starts none.
"""

import os
from pathlib import Path

import pytest

from support import nettrace as n
from support import programs, recordings, workloads
from support.netpgo import Word, run


def on_one_core() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def assert_same_on_one_core(folder: Path, *words: Word) -> None:
    outputs = []
    for name, limit in (("several", None), ("one", on_one_core)):
        run(*words, folder / name, preexec_fn=limit)
        files = sorted((folder / name).rglob("*.dll")) or [folder / name]
        outputs.append([file.read_bytes() for file in files])
    assert outputs[0] == outputs[1]


@pytest.fixture(scope="module")
def trace(tmp_path_factory: pytest.TempPathFactory) -> Path:
    providers = f"{workloads.PGO_PROVIDER},Microsoft-DotNETCore-SampleProfiler:0:4"
    return recordings.record_csc(tmp_path_factory.mktemp("csc") / "csc.nettrace", providers)


def test_the_relay_and_the_drain(tmp_path: Path, trace: Path) -> None:
    assert_same_on_one_core(tmp_path, "report", trace, "html", "-o")


def test_saving_a_store(tmp_path: Path, trace: Path) -> None:
    flood = n.Trace()
    kind = n.Kind("Shop", 1, "Sold", fields=(n.Field("item", n.STRING),))
    for number in range(20000):
        flood.add(kind, n.utf16(f"{number:200}"))
    assert_same_on_one_core(tmp_path, "import", trace, flood.save(tmp_path / "flood"), "-o")


def test_the_interner_under_a_profile(tmp_path: Path, trace: Path) -> None:
    run("create-mibc", "--trace", trace, "-o", tmp_path / "csc.mibc")
    assert_same_on_one_core(tmp_path, "merge", *["-i", tmp_path / "csc.mibc"] * 2, "-o")


def test_the_interner_under_the_compiler(tmp_path: Path) -> None:
    assert_same_on_one_core(tmp_path, "aot", programs.build("Json").parent, "--all", "-o")
