"""Runs the program under test, and says where its inputs are."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("NETPGO_BUILD", ROOT / "build"))
HOST = os.environ.get("NETPGO_HOST")  # see support/hosts.py
ON_WINDOWS = HOST == "win-x64"
PROGRAM = (ROOT / f"build-release/work/{HOST}/starter" if HOST else BUILD) / "netpgo"
SANITIZED = BUILD.name.endswith("sanitize")
FIXTURES = ROOT / "fixtures"
CORPUS = ROOT.parent / "shared" / "corpus"

# By default a sanitizer exits with 1, which a test of a failure would take for ours.
os.environ["ASAN_OPTIONS"] = os.environ["UBSAN_OPTIONS"] = "exitcode=99"

Word = object  # whatever str() makes a word of a command: text, a number, a path


def run(
    *words: Word, status: int | None = 0, program: Path = PROGRAM, **options: Any
) -> subprocess.CompletedProcess[str]:
    """Runs netpgo to its end and asserts the exit status. `options` go to subprocess.run."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("timeout", 300)
    command = [str(word) for word in (program, *words)]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    if status is not None:
        said = f"{command} exited with {result.returncode}:\n{result.stderr}{result.stdout[-2000:]}"
        assert result.returncode == status, said
    return result


def run_json(*words: Word, **options: Any) -> Any:
    """What a command prints with --json."""
    return json.loads(run(*words, "--json", **options).stdout)


def corpus(name: str) -> Path:
    """One of the files that other people recorded, which are not part of the project."""
    if not (CORPUS / name).exists():
        pytest.skip(f"the corpus file {name} is absent")
    return CORPUS / name
