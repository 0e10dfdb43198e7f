"""Where the JIT does more than the IL's instructions say: when it loads and initializes, what it
refuses, and what it keeps alive. Its first tier is the judge."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest

from support import languages, netpgo, programs, targets, workloads
from support.targets import Target

# The runtime's version decides these, not the processor.
pytestmark = pytest.mark.parametrize("target", targets.each(in_ci=[Target("linux-x64", "11")]))

ORDER = workloads.SOURCES / "Order"
WAYS = re.findall(
    r"public static void (\w+)\(\)", (ORDER / "Program.cs").read_text().split("Ways")[1]
)


def run(target: Target, app: Path, *arguments: str) -> tuple[str, list[str]]:
    return programs.run_listing_jit(*target.with_recent_wine().command(app), *arguments)


def order_app(target: Target, folder: Path, *options: str) -> tuple[Path, Path]:
    """The app and its compiled copy."""
    library = workloads.build(
        "Library", sources=[ORDER / "Library.cs"], library=True, options=options
    )
    built = workloads.build("Order", sources=[ORDER / "Program.cs"], references=[library])
    app = Path(shutil.copytree(built.parent, folder / "app")) / built.name
    return app, target.compile(app, folder / "copy", "--all")[0]


@pytest.mark.parametrize("initializer", [False, True])
def test_loads_and_initializers_come_when_they_do_for_il(
    target: Target, initializer: bool, tmp_path: Path
) -> None:
    app, copy = order_app(target, tmp_path, *["-define:INITIALIZER"] * initializer)
    left = []
    for way in WAYS:
        printed, jitted = run(target, copy, way)
        assert printed == run(target, app, way)[0]
        left += [way for method in jitted if method.startswith(f"Ways:{way}(")]
    # Taking the type's handle would run the module initializer, and the JIT does not.
    assert left == (["Casts", "Tests", "MakesArray", "Catches"] if initializer else [])


def test_an_assembly_that_is_absent_or_found_by_a_handler(target: Target, tmp_path: Path) -> None:
    app, copy = order_app(target, tmp_path)
    for folder in app.parent, copy.parent:
        (folder / "plug-ins").mkdir()
        (folder / "Library.dll").rename(folder / "plug-ins/Library.dll")
    for way in WAYS:
        assert run(target, copy, way)[0] == run(target, app, way)[0]
    assert run(target, copy, "CatchesAbsence")[0] == "CatchesAbsence: (begun)[absent]"
    printed, jitted = run(target, copy, "Resolves")
    assert printed == "Resolves: [load][work]"
    assert [method for method in jitted if re.match("Ways|Helper|Thing", method)] == []


def types_loaded_before_begun(target: Target, app: Path, trace: Path) -> set[str]:
    type_loads = "Microsoft-Windows-DotNETRuntime:8000000000:5"
    workloads.record(trace, *target.command(app), providers=type_loads)
    names = [row["name"] for row in netpgo.run_json("sql", trace, "SELECT name FROM loads")]
    return set(names[: names.index("Begun")])


@pytest.mark.parametrize("tiering", programs.TIERINGS.values(), ids=programs.TIERINGS)
def test_what_calls_pass_by_value_is_loaded_before_the_caller_runs(
    target: Target, tmp_path: Path, tiering: dict[str, str]
) -> None:
    """Or else a collection during a first call would load it, and might never end."""
    passed = set("Direct Returned Virtual ByInterface ByDelegate ByPointer InGeneric".split())
    passed |= {"Constructed", "Plain", "Shared<__Canon>", "System.Numerics.Vector<short>"}
    passed |= {"System.ConsoleSpecialKey", "System.Span<InSpan>", "System.Nullable<InNullable>"}
    app = workloads.build("Passed")
    assert passed - types_loaded_before_begun(target, app, tmp_path / "il.nettrace") == set()
    profile = target.profile(tmp_path / "app.mibc", app)
    flags = ["--profile", profile, "--no-run-ahead", "-o", tmp_path / "copy", *target.aot_flags()]
    netpgo.run("aot", app, *flags, env={**os.environ, **tiering})
    copy = tmp_path / "copy" / app.name
    assert passed - types_loaded_before_begun(target, copy, tmp_path / "copy.nettrace") == set()
    assert [method for method in run(target, copy)[1] if "Program:" in method] == []


def test_a_debug_build_keeps_its_frames_and_locals(target: Target, tmp_path: Path) -> None:
    app = workloads.build("Unoptimized", options=["-optimize-"])
    copy, summary = target.compile(app, tmp_path / "copy", "--all")
    assert run(target, copy)[0] == "MarkedFrame True PlainFrame True"
    assert list(summary["reasons"]) == ["it is a Debug build, or marked NoOptimization"]


def test_no_optimization_keeps_frames_and_locals(target: Target, tmp_path: Path) -> None:
    printed, jitted = run(
        target, target.compile(workloads.build("Unoptimized"), tmp_path / "c", "--all")[0]
    )
    assert printed.startswith("MarkedFrame True ")
    left = [method.split("(")[0] for method in jitted if method.startswith("Program:")]
    assert left == ["Program:MarkedFrame", "Program:MarkedLocal"]


def test_a_bypassed_method_is_neither_compiled_nor_inlined(target: Target, tmp_path: Path) -> None:
    app = programs.without_tiers(workloads.build("Bypassed"), tmp_path / "app")
    copy, summary = target.compile(app, tmp_path / "copy", "--all")
    assert list(summary["reasons"]) == ["it is marked BypassReadyToRun"]
    printed, jitted = run(target, copy)
    assert printed == "13"
    assert [method.split("(")[0] for method in jitted if "Program:" in method] == ["Program:Marked"]


def test_invalid_types_throw_and_a_replaced_method_does_not_run(
    target: Target, tmp_path: Path
) -> None:
    app = languages.build("Refused")
    printed, jitted = run(target, target.compile(app, tmp_path / "copy", "--all")[0])
    refused = ["System.TypeLoadException"]
    assert (
        printed.split()
        == run(target, app)[0].split()
        == [*refused * 6, "begun", *refused, "replacement"]
    )
    assert [method for method in jitted if re.match("Program:(Main|Try|Inlines)", method)] == []


def explicit_layouts(seed: int, count: int) -> str:
    rng = random.Random(seed)
    kinds = ["string", "object", "long", "int", "byte", "Mixed", "Plain", "ref int", "Span<int>"]
    text = """using System; using System.Runtime.InteropServices;
        struct Mixed { string text; int number; } struct Plain { long first; byte second; }
        static class Program { static void Main() {
            for (int i = 0; i < COUNT; i++) {
                try { typeof(Uses).GetMethod($"Use{i}")!.CreateDelegate<Action>()(); }
                catch (TypeLoadException) { Console.WriteLine("refused"); }
        } } }""".replace(
        "COUNT", str(count)
    )
    for index in range(count):
        offsets = rng.choices([0, 0, 4, 8, 8, 12, 16, 16, 24, 32], k=rng.randint(1, 3))
        fields = [f"[FieldOffset({at})] {rng.choice(kinds)} f{n};" for n, at in enumerate(offsets)]
        text += f"""[StructLayout(LayoutKind.Explicit)] ref struct S{index} {{ {" ".join(fields)} }}
            static partial class Uses {{
                public static unsafe void Use{index}() => Console.WriteLine(sizeof(S{index})); }}"""
    return text


def test_generated_explicit_layouts(target: Target, tmp_path: Path) -> None:
    source = tmp_path / "Layouts.cs"
    source.write_text(explicit_layouts(1, 400))
    app = workloads.build("Explicit", sources=[source], options=["-warn:0"])
    expected = run(target, app)[0]
    printed, jitted = run(target, target.compile(app, tmp_path / "copy", "--all")[0])
    assert printed == expected and 100 < expected.count("refused") < 300
    assert len([method for method in jitted if method.startswith("Uses:")]) < 10


def test_intrinsics_give_the_jits_results_at_the_edges(target: Target, tmp_path: Path) -> None:
    app = workloads.build("Edges")
    printed, jitted = run(target, target.compile(app, tmp_path / "copy", "--all")[0])
    assert printed == run(target, app)[0]
    left = {
        method.split("(")[0].split("[")[0] for method in jitted if method.startswith("Program:")
    }
    assert left == {"Program:Converts", "Program:Natively"}


def test_synchronized_methods(target: Target, tmp_path: Path) -> None:
    app = workloads.build("Synchronized")
    printed, jitted = run(target, target.compile(app, tmp_path / "copy", "--all")[0])
    assert printed == run(target, app)[0] and "100000" in printed
    assert [method for method in jitted if method.startswith("Locked")] == []
