"""Our layouts, held against the running runtime's."""

import random
import subprocess
from collections.abc import Sequence
from pathlib import Path

import pytest

from support import netpgo, targets, workloads
from support.targets import Target

IN_CI = [Target("linux-x64", "11"), *targets.OTHER_PLATFORMS]
pytestmark = pytest.mark.parametrize("target", targets.each(in_ci=IN_CI))

# What we say in place of a layout, and so decline to compile for.
REFUSALS = {
    "the size of Vector<T> depends on the processor",
    "a class with explicit layout has a base class",
}


def compare(target: Target, assemblies: Sequence[Path]) -> int:
    """Asserts that every type of these assemblies agrees, and counts them."""
    lines = target.run(workloads.build("layouts"), *map(target.path, assemblies)).splitlines()
    names, theirs, spellings = zip(*(line.split("\t") for line in lines))
    folders = sorted({target.framework(), *(assembly.parent for assembly in assemblies)})
    tool = netpgo.BUILD / "tests/tools/layouts"
    printed = subprocess.check_output(
        [tool, target.platform, target.runtime, *folders], input="\n".join(names), text=True
    )
    rows = list(zip(spellings, theirs, printed.splitlines(), strict=True))
    wrong = [row for row in rows if row[1] != row[2] and row[2] not in REFUSALS]
    assert not wrong, f"{len(wrong)} differ:\n" + "\n".join(map(str, wrong[:30]))
    assert sum(row[2] in REFUSALS for row in rows) < len(rows) / 100
    return len(rows)


def test_every_type_of_the_framework(target: Target) -> None:
    targets.skip_in_ci(target)
    managed = {file.name for file in Target("linux-x64", target.runtime).framework().glob("*.dll")}
    assert compare(target, [target.framework() / name for name in sorted(managed)]) > 15000


def test_unusual_types(target: Target) -> None:
    assert compare(target, [workloads.build("layouts")]) > 100


def generated_types(seed: int, count: int) -> str:
    choose = random.Random(seed)
    plain = "byte bool char short int float long double Guid DayOfWeek Int128 decimal".split()
    values, classes = [*plain, "string", "string", "DateTime", "int?"], ["object", "Exception"]
    vectors = [f"System.Runtime.Intrinsics.Vector{bits}<int>" for bits in (64, 128, 256, 512)]
    alike = [["float"], ["double"], *([each] for each in vectors)]
    text = "using System; using System.Runtime.InteropServices;\n#nullable disable\n"
    for index in range(count):
        is_struct = choose.random() < 0.7
        kind = choose.choice(["Sequential", "Sequential", "Auto", "Explicit"])
        base = "" if is_struct else f": {choose.choice(classes)}"
        if base not in ("", ": object"):
            kind = "Auto"
        family = choose.choice(alike) if choose.random() < 0.25 else []
        scalars, any_kind = ([family[0]], [family]) if family else (plain[:8], [plain[:8], values])
        fields = [
            f"[FieldOffset({choose.randrange(13)})] public {choose.choice(scalars)} F{index}_{n};"
            if kind == "Explicit"
            else f"public {choose.choice(choose.choice(any_kind))} F{index}_{n};"
            for n in range(choose.randrange(5))
        ]
        pack, size = choose.choice([0, 0, 0, 1, 2, 4, 16]), choose.choice([0, 0, 0, 0, 7, 12, 20])
        text += f"[StructLayout(LayoutKind.{kind}, Pack = {pack}, Size = {size})] public "
        text += f"{'struct' if is_struct else 'class'} T{index} {base} {{ {' '.join(fields)} }}\n"
        if is_struct and len(fields) < 3:
            family.append(f"T{index}")
        (values if is_struct else classes).append(f"T{index}")
    return text


def test_generated_types(target: Target, tmp_path: Path) -> None:
    source, count = tmp_path / "Types.cs", 600 if target.platform == "linux-arm64" else 3000
    source.write_text(generated_types(seed=1, count=count))
    assert compare(target, [workloads.build("types", sources=[source], library=True)]) == count
