"""Native objects without the runtime library: linked into C programs and run on Linux."""

import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import native, netpgo, peers, programs, workloads
from support.netpgo import Word

THROWN = {
    1: "note 1\nUnhandled exception: Demo.Failing+Refused\n",
    2: "note 2\nUnhandled exception: System.FormatException\n",
    3: "Unhandled exception: System.IndexOutOfRangeException\n",
    4: "Unhandled exception: System.ArgumentOutOfRangeException\n",
    5: "Unhandled exception: System.OverflowException\n",
    6: "Unhandled exception: System.DivideByZeroException\n",
    7: "Unhandled exception: System.OverflowException\n",
    8: "Unhandled exception: System.ArgumentOutOfRangeException\n",
    9: "Unhandled exception: System.InvalidOperationException\n",
    10: "Unhandled exception: System.NotSupportedException\n",
    11: "Unhandled exception: System.Diagnostics.DebugProvider+DebugAssertException\n",
}
REFUSED = """
using System; using System.Runtime.CompilerServices; using System.Runtime.InteropServices;
struct Wrapper<T> { }
abstract class Shape { public static Shape? Any; public abstract int Sides(); }
static class Cases {
    [MethodImpl(MethodImplOptions.NoInlining)] static int Inner(int n) => new int[n].Length;
    [MethodImpl(MethodImplOptions.NoInlining)] static int Outer(int n) => Inner(n) + 1;
    static int Allocates(int n) => Outer(n);
    static int Dispatches() { Shape.Any = null; return Shape.Any!.Sides(); }
    static int Deeper<T>(int n) => n == 0 ? 0 : Deeper<Wrapper<T>>(n - 1) + Deeper<(T, T)>(n - 1);
    static int Expands(int n) => Deeper<int>(n);
    [DllImport("libc")] static extern int puts(string text);
    static int Marshals() => puts("text");
    static long Ticks() => System.Diagnostics.Stopwatch.GetTimestamp();
    static int Catches(int n) { try { return 1 / n; } catch (Exception e) { return e.HResult; } }
}
"""


@pytest.fixture(scope="module")
def host(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("host")
    library = native.compile_object(
        native.library(), folder / "library.o", "--header", folder / "library.h"
    )
    return native.link(folder / "host", native.HOST, library)


def with_roots(assembly: Path, folder: Path, roots: str, *flags: Word, status: int = 0) -> str:
    """What the compiler says on standard error."""
    (folder / "roots.txt").write_text(roots, encoding="utf-8-sig", newline="\r\n")
    words = ["--roots", folder / "roots.txt", "-o", folder / "out.o", *flags]
    return netpgo.run("aot", "--native", assembly, *words, status=status).stderr


@pytest.mark.parametrize("linker", ["bfd", "lld"])
@pytest.mark.parametrize("form", ["-pie", "-no-pie", "-shared"])
def test_a_program_prints_what_it_does_under_the_jit(
    linker: str, form: str, tmp_path: Path
) -> None:
    peers.debian("lld")
    app, expected = native.program()
    compiled = native.compile_object(app, tmp_path / "program.o")
    linked = native.link(tmp_path / "program", compiled, f"-fuse-ld={linker}", form, "-Wl,-z,text")
    if form == "-shared":
        linked = native.link(tmp_path / "user", linked)
    assert workloads.run(linked) == expected


def test_values_of_every_shape_cross_in_both_directions(host: Path) -> None:
    assert workloads.run(host, "pass") == "done\n"


def test_racing_threads_run_a_class_constructor_once_and_have_their_own_statics(host: Path) -> None:
    assert workloads.run(host, "threads") == "done\n"


def test_the_header_is_also_cpp(host: Path) -> None:
    peers.debian("g++")
    workloads.run("g++", "-Wall", "-Werror", "-fsyntax-only", "-xc++", host.with_name("library.h"))


@pytest.mark.parametrize("how", THROWN)
def test_a_throw_prints_its_type_and_aborts(host: Path, how: int) -> None:
    result = netpgo.run(how, program=host, status=-signal.SIGABRT)
    assert result.stderr == THROWN[how]


def test_exceptions_are_not_constructed_and_only_libc_is_needed(host: Path) -> None:
    compiled = host.with_name("library.o")
    assert not [name for name in native.symbols(compiled) if "Exception." in name or "Made" in name]
    libraries = re.findall(r"NEEDED +(\S+)", native.tool("llvm-objdump", "-p", host))
    assert set(libraries) <= {"libc.so.6", "libm.so.6"}


def test_backtrace_walks_through_our_frames(host: Path) -> None:
    assert native.walked(host, workloads.run(host, "walk")) == native.FRAMES


def test_backtrace_works_at_every_instruction(host: Path) -> None:
    assert int(workloads.run(host, "step").split()[0]) > 100


def source_line(mark: str) -> int:
    lines = native.HOST.with_name("Library.cs").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// in {mark}"))


def test_gdb_stops_at_and_shows_csharp_lines(host: Path) -> None:
    peers.debian("gdb")
    commands = [
        f"break Library.cs:{source_line('Large')}",
        "break host_visit",
        "run",
        "continue",
        "bt",
    ]
    flags = [word for command in commands for word in ("-ex", command)]
    said = workloads.run("gdb", "-nx", "-batch", *flags, "--args", host, "walk")
    assert re.search(r"Breakpoint 1, Demo.Frames.Large \(\) at \S+Library.cs", said)
    frames = re.findall(
        r"^#\d+ .* in \S*?(\w+)(?:<short>)? \(\) at \S+Library.cs:(\d+)", said, re.M
    )
    del frames[1]  # the method that called its `finally`
    marks = ["Guarded", "Large", "Growing", "Saving", "descend"]
    assert frames == [(mark, str(source_line(mark))) for mark in marks]
    assert " in main ()" in said


def test_an_embedded_pdb_gives_the_same_lines_and_a_foreign_one_none(tmp_path: Path) -> None:
    def lines(assembly: Path) -> list[str]:
        compiled = native.compile_object(assembly, tmp_path / "lines.o")
        table = native.tool("llvm-dwarfdump", "--debug-line", compiled)
        return re.findall(r"^0x[0-9a-f]{16} +\d+ +\d+", table, re.M)

    embedded = workloads.build("native_library", library=True, options=["-debug:embedded"])
    assert not embedded.with_suffix(".pdb").exists()
    assert lines(embedded) == lines(native.library()) != []

    copy = Path(shutil.copy(native.library(), tmp_path))
    shutil.copy(native.program()[0].with_suffix(".pdb"), copy.with_suffix(".pdb"))
    said = netpgo.run("aot", "--native", copy, "-o", tmp_path / "x.o").stderr
    assert "no line numbers" in said and "another build" in said
    assert lines(copy) == []


def test_a_damaged_pdb_never_changes_the_code(tmp_path: Path) -> None:
    copy = Path(shutil.copy(native.library(), tmp_path))
    whole = native.library().with_suffix(".pdb").read_bytes()
    expected = native.symbols(native.compile_object(copy, tmp_path / "plain.o"))
    for at in range(3, len(whole), len(whole) // 12):
        copy.with_suffix(".pdb").write_bytes(whole[:at] + b"\xff\x00\xc1\x7f" + whole[at + 4 :])
        assert native.symbols(native.compile_object(copy, tmp_path / "damaged.o")) == expected


def test_roots_are_exported_under_their_names(tmp_path: Path) -> None:
    roots = "# More exports\n\nDemo.Passing.Negate\nDemo.Passing.Pick(int, int) = pick  # of two\n"
    header = tmp_path / "roots.h"
    with_roots(
        native.library(), tmp_path, roots + "Demo.Passing.Inner.Clear=clear", "--header", header
    )
    assert header.read_text().split(";\n")[-4:-1] == [
        "int64_t Demo_Passing_Negate(int64_t value)",
        "int32_t pick(int32_t value, int32_t other)",
        "void clear(int32_t *value)",
    ]
    assert {"Demo_Passing_Negate", "pick", "clear"} <= native.symbols(tmp_path / "out.o").keys()


@pytest.mark.parametrize(
    "root, words",
    [
        ("Demo.Passing.Missing", "line 1: native_library has no method Demo.Passing.Missing"),
        ("Demo.Passing.Pick", "Add its parameters, as in Demo.Passing.Pick(int)"),
        ("Demo.Passing.Length", "C has no form for string"),
        ("Demo.Passing.Negate = add", "'add' is already the name of Demo.Passing.Add(int, int)"),
        ("Demo.Passing.Add", "already exported as 'add'"),
        ("Demo.Mixed.get_Count", "only static methods"),
    ],
)
def test_a_wrong_root_is_named(root: str, words: str, tmp_path: Path) -> None:
    assert words in with_roots(native.library(), tmp_path, root, status=1)


@pytest.mark.parametrize(
    "root, words",
    [
        ("Allocates", r"allocates int\[\].*\n  Cases.Inner.*\n  is called by Cases.Outer.*\n"),
        ("Dispatches", r"virtual call of Shape.Sides\(\)"),
        ("Expands", "ever deeper generic arguments"),
        ("Marshals", r"would need marshalling.*\n  Cases.puts\(string\)"),
        ("Ticks", r"\.NET's own native libraries"),
    ],
)
def test_what_cannot_be_compiled_shows_its_chain(root: str, words: str, tmp_path: Path) -> None:
    said = with_roots(native.from_source("refused", REFUSED), tmp_path, f"Cases.{root}", status=1)
    assert re.search(words, said)
    assert re.search(rf"Cases.{root}\(\w*\)\n  is in the roots file$", said)
    assert not (tmp_path / "out.o").exists()


def test_a_catch_is_left_out_with_a_warning(tmp_path: Path) -> None:
    said = with_roots(native.from_source("refused", REFUSED), tmp_path, "Cases.Catches")
    assert "Cases_Catches will catch nothing" in said


def test_a_dependency_is_found_and_its_module_initializer_runs(tmp_path: Path) -> None:
    dependency = native.from_source(
        "settings",
        "public static class Settings { public static int Level { get; private set; }"
        "[System.Runtime.CompilerServices.ModuleInitializer] internal static void Set() "
        "=> Level = 7; }",
    )
    source = tmp_path / "user.cs"
    source.write_text("return Settings.Level;")
    built = workloads.build("user", sources=[source], references=[dependency])
    alone = Path(shutil.copy(built, tmp_path))
    said = netpgo.run("aot", "--native", alone, "-o", tmp_path / "user.o", status=1).stderr
    assert "settings" in said and "--reference" in said
    for compiled in (
        native.compile_object(built, tmp_path / "beside.o"),
        native.compile_object(alone, tmp_path / "named.o", "--reference", dependency),
    ):
        netpgo.run(program=native.link(tmp_path / "user", compiled), status=7)


def test_wrong_calls_are_refused_and_inputs_spared(tmp_path: Path) -> None:
    def said(*words: Word, status: int) -> str:
        return netpgo.run("aot", *words, status=status).stderr

    copy, out = Path(shutil.copy(native.library(), tmp_path)), tmp_path / "out.o"
    assert "osx-x64, not 'arm'" in said("--native", copy, "-o", out, "--target", "arm", status=2)
    assert "--all does not apply" in said("--native", copy, "-o", out, "--all", status=2)
    assert "--header needs --native" in said(tmp_path, "-o", out, "--header", "x.h", status=2)
    assert "two outputs" in said("--native", copy, "-o", out, "--map", out, status=2)
    empty = native.from_source("refused", REFUSED)
    assert "exports nothing" in said("--native", empty, "-o", out, status=1)
    assert netpgo.run("aot", "--native", copy, "-o", copy, status=None).returncode
    assert copy.read_bytes() == native.library().read_bytes()


def test_the_map_accounts_for_every_byte(tmp_path: Path) -> None:
    flags: list[Word] = ["-o", tmp_path / "p.o", "--map", tmp_path / "p.map"]
    summary = netpgo.run_json("aot", "--native", native.program()[0], *flags)
    assemblies, types, generics, symbols = (
        {
            row.split("\t")[2]: [int(n) for n in row.split("\t")[:2]]
            for row in table.splitlines()[1:]
        }
        for table in (tmp_path / "p.map").read_text().split("\n\n")
    )
    for table in assemblies, types, symbols:
        assert (
            sum(size for size, _ in table.values()) == summary["code_bytes"] + summary["data_bytes"]
        )
    assert {"native_program", "System.Private.CoreLib"} <= assemblies.keys()
    assert "Counter<Wide>" in types
    sums = [size for name, (size, _) in symbols.items() if name.startswith("Program.Sum<")]
    assert [row for name, row in generics.items() if "Program.Sum" in name] == [[sum(sums), 4]]
    sizes = native.tool("llvm-nm", "--print-size", tmp_path / "p.o")
    assert f"{symbols['Program.Spans()'][0]:016x} t Program.Spans()" in sizes


def test_a_profile_puts_its_methods_first_and_the_rest_apart(tmp_path: Path) -> None:
    app, expected = native.program()
    profile = programs.profile(tmp_path / "app.mibc", peers.dotnet(), app)
    compiled = native.compile_object(app, tmp_path / "program.o", "--profile", profile)
    table = native.tool("llvm-objdump", "--syms", compiled)
    placed = re.findall(r"^([0-9a-f]+) . +F (\S+)\t\w+ (.*)", table, re.M)
    hot = [name for _, section, name in sorted(placed) if section == ".text.hot"]
    cold = [name for _, section, name in placed if section == ".text.unlikely"]
    stages = ["Statics", "Bits", "Floats", "Spans", "Generics", "Pointers"]
    assert [name[8:-2] for name in hot if name[8:-2] in stages] == stages
    assert "Program.Unused()" in cold
    assert workloads.run(native.link(tmp_path / "program", compiled)) == expected


def check_hierarchies(method_count: int, folder: Path, *other_targets: str) -> None:
    assembly, total = native.hierarchies(method_count)
    for target in (*other_targets, "linux-x64"):
        one, many = (
            native.compile_object(assembly, folder / f"{jobs}.o", "-j", jobs, "--target", target)
            for jobs in (1, 7)
        )
        assert one.read_bytes() == many.read_bytes()
    assert len([name for name in native.symbols(one) if name.endswith("(long)")]) == method_count
    (folder / "main.c").write_text(
        f"long total(long); int main() {{ return total(0) != {total}; }}"
    )
    subprocess.run(native.link(folder / "main", folder / "main.c", one), check=True, timeout=60)


def test_the_bytes_do_not_depend_on_the_threads(tmp_path: Path) -> None:
    check_hierarchies(3000, tmp_path, "win-x64", "osx-x64")


@pytest.mark.full
@pytest.mark.unsanitized
def test_200000_methods_in_deep_hierarchies(tmp_path: Path) -> None:
    check_hierarchies(200_000, tmp_path)
