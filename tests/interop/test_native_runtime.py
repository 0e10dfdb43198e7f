"""`aot --native --runtime`: ordinary C#, linked with libnetpgo-runtime.a, against the JIT."""

import json
import os
import re
import signal
from pathlib import Path

import pytest

from support import generator, languages, native, netpgo, peers, runtime, workloads
from support.netpgo import ROOT, Word

FULL = pytest.mark.full


def compile_and_link(assembly: Path, folder: Path, source: str) -> Path:
    compiled = native.compile_object(assembly, folder / f"{assembly.stem}.o", "--runtime")
    inputs: list[Word] = [ROOT / "tests/runtime" / source, f"-I{ROOT}/include", compiled]
    return native.link(folder / "program", *inputs, *runtime.LINKING)


def assert_same_as_the_jit(app: Path, folder: Path, *arguments: Word) -> None:
    """Also with a collection at every allocation, and beside a thread that collects."""
    expected = workloads.run(peers.dotnet(), app, *arguments)
    assert len(expected.splitlines()) >= 6
    program = compile_and_link(app, folder, "collecting.c")
    assert workloads.run(program, *arguments) == expected
    for setting in ("NETPGO_GC_STRESS", "COLLECTING"):
        assert workloads.run(program, *arguments, env={setting: "1"}) == expected, setting


@pytest.mark.parametrize("name", ["objects", "exceptions", "library", "collector", "services"])
def test_workloads_print_the_same(name: str, tmp_path: Path) -> None:
    assert_same_as_the_jit(workloads.build(f"heap_{name}"), tmp_path, "één", "", "third")


def test_the_constructs_of_the_backend_print_the_same(tmp_path: Path) -> None:
    assert_same_as_the_jit(workloads.build("Constructs", options=["-define:NATIVE"]), tmp_path)


@FULL
def test_the_opcodes_of_the_backend_print_the_same(tmp_path: Path) -> None:
    original = languages.build("Opcodes")
    source = tmp_path / "Native.il"
    source.write_text(f'#define NATIVE\n#include "{workloads.SOURCES}/Opcodes/Opcodes.il"\n')
    languages.assemble(source, tmp_path / original.name)
    settings = original.with_suffix(".runtimeconfig.json")
    (tmp_path / settings.name).write_bytes(settings.read_bytes())
    assert_same_as_the_jit(tmp_path / original.name, tmp_path)


@pytest.mark.parametrize("seed, functions", [(2, 20), pytest.param(1, 200, marks=FULL)])
def test_generated_programs_print_the_same(seed: int, functions: int, tmp_path: Path) -> None:
    source = tmp_path / "Functions.cs"
    source.write_text(generator.program(seed, functions))
    app = workloads.build("Generated", sources=[workloads.SOURCES / "Generated/Frame.cs", source])
    assert_same_as_the_jit(app, tmp_path)


@pytest.fixture(scope="module")
def host(tmp_path_factory: pytest.TempPathFactory) -> Path:
    library = workloads.build("heap_hosted", library=True)
    return compile_and_link(library, tmp_path_factory.mktemp("host"), "host.c")


@pytest.mark.parametrize("collections", [60, pytest.param(1500, marks=FULL)])
def test_compiled_threads_race_with_collections(host: Path, collections: int) -> None:
    """A freed object, or a weak reference that comes back, is an unhandled exception."""
    covered = json.loads(workloads.run(host, "stress", collections))
    assert covered["collections"] >= collections
    assert covered["waits"] > 0 and covered["prompt_reads"] > 0
    assert covered["lost_updates"] == 0


def test_handles_pass_between_the_languages(host: Path) -> None:
    assert workloads.run(host, "handles") == "3 z 3 3 -1\n"


def test_a_full_heap_throws_and_recovers(host: Path) -> None:
    assert workloads.run(host, "limit") == "31 31\n"


def test_an_exception_that_would_reach_c_aborts(host: Path) -> None:
    result = netpgo.run("unhandled", program=host, status=-signal.SIGABRT)
    assert result.stderr == (
        "netpgo runtime: unhandled exception System.InvalidOperationException: "
        "nobody catches this é\n"
    )


def test_the_host_keeps_its_own_crashes(host: Path) -> None:
    netpgo.run("crash", program=host, status=signal.SIGSEGV)


def test_a_wrong_stress_setting_is_named(host: Path) -> None:
    env = {**os.environ, "NETPGO_GC_STRESS": "yes"}
    result = netpgo.run("handles", program=host, status=-signal.SIGABRT, env=env)
    assert "NETPGO_GC_STRESS is 'yes'" in result.stderr


@pytest.mark.unsanitized
def test_two_objects_share_one_runtime_in_a_shared_library(tmp_path: Path) -> None:
    app, library = workloads.build("heap_exceptions"), workloads.build("heap_hosted", library=True)
    objects = [
        native.compile_object(each, tmp_path / f"{each.stem}.o", "--runtime")
        for each in (app, library)
    ]
    source = tmp_path / "early.c"
    source.write_text(
        "#include <stdio.h>\n"
        "void *new_text(int); int text_length(void *); static void *text;\n"
        "void wait_for_the_end(void) {}\n"
        "__attribute__((constructor)) static void before(void) { text = new_text(9); }\n"
        '__attribute__((destructor)) static void after(void) { printf("%d", text_length(text)); }\n'
    )
    shared = native.link(
        tmp_path / "both.so", "-shared", "-fPIC", source, *objects, runtime.LIBRARY
    )
    output = workloads.run(native.link(tmp_path / "program", shared), env={"NETPGO_GC_STRESS": "1"})
    assert output == workloads.run(peers.dotnet(), app) + "9"


def test_reflection_and_code_generation_are_errors_with_their_chain(tmp_path: Path) -> None:
    uses = {
        "Members": "typeof(string).GetMethods().Length",
        "ByName": 'Type.GetType("System.Int32")',
        "Emitted": 'new System.Reflection.Emit.DynamicMethod("m", null, null).GetILGenerator()',
        "Arguments": "typeof(int?).GetGenericArguments()",
    }
    methods = "".join(f"static void {name}() => Use({use});" for name, use in uses.items())
    library = native.from_source(
        "reflecting", f"using System; class Lib {{ {methods} static void Use(object? o) {{}} }}"
    )
    for name in uses:
        (tmp_path / "roots").write_text(f"Lib.{name} = run\n")
        flags: list[Word] = ["--native", "--runtime", "--roots", tmp_path / "roots"]
        error = netpgo.run("aot", *flags, library, "-o", tmp_path / "out.o", status=1).stderr
        assert re.search(rf"cannot compile.* Lib\.{name}\(\)\n.*roots file", error, re.DOTALL)
        assert not (tmp_path / "out.o").exists()


def test_the_same_bytes_for_any_thread_count(tmp_path: Path) -> None:
    app = workloads.build("heap_library")
    one, many = (native.compile_object(app, tmp_path / j, "--runtime", "-j", j) for j in "17")
    assert one.read_bytes() == many.read_bytes()


def test_the_flag_is_refused_where_it_cannot_apply(tmp_path: Path) -> None:
    command: list[Word] = [
        "aot",
        workloads.build("heap_library"),
        "-o",
        tmp_path / "out",
        "--runtime",
    ]
    assert "--runtime needs --native" in netpgo.run(*command, status=2).stderr
    refusal = netpgo.run(*command, "--native", "--target", "win-x64", status=2).stderr
    assert "linux-x64 only" in refusal
