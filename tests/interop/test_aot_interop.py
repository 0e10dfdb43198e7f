"""Calls to and from native code do what the runtime's own stubs do, without the JIT."""

from pathlib import Path

import pytest

from support import programs, targets, workloads
from support.targets import Target

LEFT = {"strlen", "OfWide", "OfNullable", "Checked"}
# With runtime marshalling disabled, the runtime refuses these.
REFUSED = {"OfArray", "OfHandle", "frexp", "memcpy", "SortArray", "bsearch", "NoSuchFunction"}
REFUSED |= {"close", "CloseHandle", "Succeeds", "OfHandles"}


@pytest.mark.parametrize("target", targets.each())
@pytest.mark.parametrize("marshals", [True, False], ids=["marshalling", "raw"])
def test_the_border_with_native_code(target: Target, marshals: bool, tmp_path: Path) -> None:
    if target.is_windows and not marshals:
        pytest.skip("under Wine, IL too can die of an exception from inside the runtime")
    app = workloads.build("Interop", options=[] if marshals else ["-define:RAW"])
    copy, _ = target.compile(app, tmp_path / "copy", "--all", "--map", tmp_path / "map")
    rows = [line.split("\t") for line in (tmp_path / "map").read_text().splitlines()]
    declined = {
        row[2].split("(")[0].split(".")[-1] for row in rows if row[:2] == ["Interop", "-"]
    } - {"JittedMany", "JittedCall"}
    assert declined == (LEFT if marshals else LEFT | REFUSED)

    words = ["without faults"] if target == Target("win-x64", "11") else []  # for that reason
    printed, jitted = programs.run_listing_jit(*target.command(copy), *words)
    assert printed == target.run(app, *words)
    assert "Quotient { Whole = 3, Rest = 2 }" in printed
    assert not any("IL_STUB_PInvoke" in each and "double" in each for each in jitted)
    entries = {each.split("(")[0] for each in jitted if each.startswith("Entries:")}
    assert entries == {"Entries:JittedMany", "Entries:JittedCall"}
