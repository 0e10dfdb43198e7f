"""libnetpgo-runtime.a as a C program meets it, and its collector under stress from C."""

from pathlib import Path

import pytest

from support import runtime, workloads
from support.netpgo import ROOT
from support.runtime import LIBRARY


def stress(name: str, collections: int) -> None:
    """The program aborts at a fault, and ThreadSanitizer makes it fail at a race."""
    covered = runtime.figures(name, collections)
    assert covered["collections"] >= collections
    assert min(covered.values()) > 0


def test_weak_reads_race_with_collections_and_resurrection() -> None:
    stress("stress", 300)


@pytest.mark.full
def test_the_same_for_long() -> None:
    stress("stress", 3000)


@pytest.mark.full
@pytest.mark.unsanitized
def test_the_same_under_thread_sanitizer() -> None:
    stress("stress_tsan", 800)


@pytest.mark.unsanitized
def test_the_library_needs_only_libc_and_shows_only_its_own_names(tmp_path: Path) -> None:
    names = workloads.run("nm", "--extern-only", "--defined-only", "-j", LIBRARY).split()
    assert "npgo_handle_new" in names
    assert [name for name in names if not name.startswith("npgo_")] == []

    source = tmp_path / "host.c"
    source.write_text(
        "#include <netpgo/runtime.h>\n"
        "int main(void) {\n"
        "    struct npgo_runtime_counters counters;\n"
        "    npgo_runtime_collect();\n"
        "    npgo_runtime_counters(&counters);\n"
        "    return counters.pauses.count != 1;\n"
        "}\n"
    )
    host = tmp_path / "host"
    link = ("cc", f"-I{ROOT}/include", str(source), str(LIBRARY), "-o", str(host))
    workloads.run(*link, "-shared", "-fPIC", "-Wl,--no-undefined")
    workloads.run(*link, "-static")
    workloads.run(host)
