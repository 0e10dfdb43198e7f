"""The C programs that exercise libnetpgo-runtime.a."""

import json
from pathlib import Path
from typing import Any

from support import workloads
from support.netpgo import BUILD, SANITIZED, Word

LIBRARY = BUILD / "libnetpgo-runtime.a"
# What a program must be linked with to use it.
LINKING: list[Word] = [LIBRARY, *(["-fsanitize=address,undefined"] if SANITIZED else [])]


def program(name: str) -> Path:
    """One of tests/runtime, made now if it is not part of the usual build."""
    path = BUILD / "tests" / "runtime" / name
    if name not in ("stress", "weak_reads"):
        workloads.run("cmake", "--build", BUILD, "--target", name)
    return path


def figures(name: str, *words: Word) -> Any:
    return json.loads(workloads.run(program(name), *words))
