"""Holds our arm64 code against crossgen2's for what orders memory.

qemu keeps the order of the machine that it runs on, so running the code would show nothing. Each
method becomes the list of its ordered accesses, in words that equivalent instructions share.
"""

import re
from pathlib import Path

import pytest

from support import netpgo, targets, workloads
from support.targets import Target

pytestmark = [pytest.mark.full, pytest.mark.unsanitized]
TARGETS = [target for target in targets.ALL if target.platform == "linux-arm64"]

# In the order in which they are tried, over a method's instructions joined by semicolons.
MEANINGS = {
    "atomic": r"ldaxr[^;]*;(?:(?:cmp|b\.ne|add)[^;]*;)*stlxr[^;]*;cbnz[^;]*;dmb ish;"
    r"|(?:swp|cas|ldadd|ldset)al[^;]*;",
    "acquire": r"(?:ldar|ldapu?r)[^;]*;|ldr[^;]*;dmb ishld;",
    "release": r"stlu?r[^;]*;|dmb ish;str [sd][^;]*;",
    "fence": r"dmb ish;",
    # Only the write barrier takes an argument in x14.
    "publish": r"(?:add|mov) x14,[^;]*;(?:(?:mov|adrp|add|ldr)[^;]*;)*blr[^;]*;",
    "call": r"bl?r [^;]*;(?!brk)",
    "unexplained": r"(?:ldx|ldax|stx|stlx|cas|swp|ldadd|ldset|dmb)[^;]*;",
}
# What crossgen2 expands in place, and we leave to the framework's own method.
LEFT_TO_THE_FRAMEWORK = {
    "Or": "Interlocked.Or",
    "FullBarrier": "Interlocked.MemoryBarrier",
}
LATER_THAN_ARMV8_0 = re.compile(r"(swp|cas|ldadd|ldset|ldapr|ldapur|stlur)")


def orderings(instructions: list[str]) -> list[str]:
    text = "".join(" ".join(line.replace(";", "").split()) + ";" for line in instructions)
    pattern = "|".join(f"({each})" for each in MEANINGS.values())
    found = re.finditer(f"(?:^|(?<=;))(?:{pattern})", text)
    return [list(MEANINGS)[(match.lastindex or 0) - 1] for match in found]


def ours(target: Target, library: Path, folder: Path) -> dict[str, list[str]]:
    flags = ["--all", "-o", folder / "out", *target.aot_flags(), "--disasm", "Ordering."]
    methods = re.split(
        r"^Ordering\.(\w+)\(.*:$", netpgo.run("aot", library, *flags).stdout, 0, re.M
    )
    return {
        name: re.findall(r"^  [0-9a-f]{4}  (.*)", text.partition("\n\n")[0], re.M)
        for name, text in zip(methods[1::2], methods[2::2])
    }


def theirs(target: Target, library: Path, folder: Path) -> dict[str, list[str]]:
    listing = folder / "listing.txt"
    settings = ["JitDisasm=*", f"JitStdOutFile={listing}"]
    flags = [word for setting in settings for word in ("--codegenopt", setting)]
    flags += ["--parallelism", "1", "-O"]
    workloads.run(*target.crossgen2(), library, "-o", folder / "theirs.dll", *flags)
    methods = re.split(
        r"^; Assembly listing for method Ordering:(\S+?)\(", listing.read_text(), 0, re.M
    )
    return {
        name: re.findall(r"^ {12}(\w.*)", text, re.M)
        for name, text in zip(methods[1::2], methods[2::2])
    }


@pytest.mark.parametrize("target", TARGETS, ids=str)
def test_we_order_memory_as_crossgen2_does(target: Target, tmp_path: Path) -> None:
    library = workloads.build("Ordering", library=True)
    own, other = ours(target, library, tmp_path), theirs(target, library, tmp_path)
    assert len(own) > 40
    found = {name: orderings(instructions) for name, instructions in own.items()}
    wanted = {name: orderings(other[name]) for name in own}
    for name, callee in LEFT_TO_THE_FRAMEWORK.items():
        assert any(callee in line for line in own[name])
        wanted[name] = ["call"]
    wanted["ReadAndDiscard"] = ["acquire"]  # crossgen2 drops the read
    assert found == wanted
    assert not any(LATER_THAN_ARMV8_0.match(line) for lines in own.values() for line in lines)
