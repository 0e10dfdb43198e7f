"""Calls between our code and the JIT's, and code that is too large for an instruction's fields."""

import re
from pathlib import Path

import pytest

from support import programs, signatures, targets, workloads
from support.programs import NO_TIERING
from support.targets import Target

pytestmark = pytest.mark.parametrize("target", targets.each(in_ci=targets.OTHER_PLATFORMS))
LONG_STATEMENTS = 5400


def build(name: str, generated: str, folder: Path) -> Path:
    source = folder / "Generated.cs"
    source.write_text(generated)
    return workloads.build(name, sources=[*(workloads.SOURCES / name).iterdir(), source])


@pytest.mark.parametrize("seed, count, settings", [(1, 80, {}), (2, 12, {"DOTNET_GCStress": "1"})])
def test_generated_signatures(
    target: Target, tmp_path: Path, seed: int, count: int, settings: dict[str, str]
) -> None:
    """Under stress, the collector also runs while the runtime resolves each call."""
    app = build("Signatures", signatures.program(seed, count), tmp_path)
    expected = targets.HOST.run(app)
    assert len(set(expected.splitlines())) > count * 0.9
    copy, _ = target.compile(app, tmp_path / "out", "--all")
    output, jitted = programs.run_listing_jit(*target.command(copy), env=NO_TIERING | settings)
    assert output == expected
    own = [
        method
        for method in programs.first_compilations(jitted)
        if re.match(r"(Case\d+|S\d+|Program):", method)
    ]
    assert sum(":JCaller" in method for method in own) == count
    # What only the JIT's code calls, or no code at all, is not found by following calls.
    assert [method for method in own if not re.search(r":(J|Clear)", method)] == []


def long_method() -> str:
    """Its loop, its checks, its handler and its switch each reach across all of it."""
    third = [f"sum = Step(sum, {n}); wide.Few = few;" for n in range(LONG_STATEMENTS // 3)]
    steps = "\n".join(third)
    return f"""static partial class Program {{ static long Long(int[] numbers, string text) {{
        long sum = 0;
        Wide wide = new();
        Few few = default;
        for (int round = 0; round < 6; round++) {{
            string young = few[11] = text + round;
            switch (round) {{ case 1: case 3: continue; case 2: goto late;
                case 4: break; case 9: return 0; }}
            try {{ sum += numbers[round / 2]; {steps} sum += 100 / (numbers.Length - 2); {steps} }}
            catch (System.IndexOutOfRangeException) {{ sum++; continue; }}
            catch (System.DivideByZeroException) {{ sum += young.Length; }}
            {steps}
            late: if (numbers.Length == 3 && round == 4) return sum;
            sum += long.Parse(wide.Few[11] ?? young);
        }}
        return sum; }} }}"""


@pytest.mark.full
def test_long_methods_and_large_frames(target: Target, tmp_path: Path) -> None:
    app = build("Sizes", long_method(), tmp_path)
    copy, summary = target.compile(app, tmp_path / "out", "--all")
    if target.platform == "linux-arm64":
        assert summary["images"][0]["code_bytes"] > 1.5 * 2**20
    output, jitted = programs.run_listing_jit(*target.command(copy), env=NO_TIERING)
    assert output == targets.HOST.run(app)
    assert [method for method in jitted if method.startswith("Program:")] == []
