"""A short, seeded run of every fuzz target."""

from pathlib import Path

import pytest

from fuzz import seeds
from support.netpgo import BUILD, run

ROUNDS = 600


@pytest.mark.parametrize("target", seeds.TARGETS)
def test_changed_inputs_do_no_harm(tmp_path: Path, target: str) -> None:
    files = seeds.write(target, tmp_path)
    runs = run(ROUNDS, *files, program=BUILD / f"tests/fuzz/fuzz_{target}").stdout
    assert int(runs) == len(files) * (ROUNDS + 1)


def test_every_target_has_seeds() -> None:
    sources = Path(__file__).parent.glob("fuzz_*.c")
    assert {source.stem.removeprefix("fuzz_") for source in sources} == seeds.TARGETS.keys()
