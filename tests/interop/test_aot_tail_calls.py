"""Explicit tail calls give the JIT's results, and never use the stack up."""

import re
import shutil
from pathlib import Path

import pytest

from support import languages, programs, tail_calls, targets, workloads
from support.programs import NO_TIERING
from support.targets import Target


def build(folder: Path, seed: int, count: int) -> Path:
    il, library = tail_calls.program(seed, count)
    (folder / "App.il").write_text(il)
    (folder / "Generated.cs").write_text(library)
    sources = [workloads.SOURCES / "Rings/Kinds.cs", folder / "Generated.cs"]
    app = folder / "app/App.dll"
    app.parent.mkdir()
    shutil.copy(workloads.build("Rings", sources=sources, library=True), app.parent)
    languages.assemble(folder / "App.il", app)
    app.with_suffix(".runtimeconfig.json").write_text(languages.CONFIG)
    return app


@pytest.mark.parametrize("target", targets.each())
@pytest.mark.parametrize("seed, count, turns", [(1, 40, 12_000), (2, 8, 1100)])
def test_rings(target: Target, tmp_path: Path, seed: int, count: int, turns: int) -> None:
    """The short run has a thread beside it that collects without pause."""
    app = build(tmp_path, seed, count)
    expected = targets.HOST.run(app, turns)
    assert len(set(expected.splitlines())) == count
    copy, summary = target.compile(app, tmp_path / "out", "--all")
    hooks = {"DOTNET_STARTUP_HOOKS": target.path(workloads.build("Collector", library=True))}
    settings = NO_TIERING | (hooks if seed == 2 else {})
    output, jitted = programs.run_listing_jit(*target.command(copy), turns, env=settings)
    assert output == expected
    left = [method for method in jitted if re.match(r"R\d+:O", method)]
    too_large = summary["reasons"].get("a tail call has more arguments than can be relayed", 0)
    assert len(left) == too_large < count
