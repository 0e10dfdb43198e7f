"""Programs print the same with our code as with the JIT's, also while the collector moves things.

Tiering is off throughout, so that our code is never replaced. Each run of a compiled copy also
asserts that the JIT had little of the program left to compile.
"""

import functools
import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import generator, languages, netpgo, peers, programs, reference, targets, workloads
from support.netpgo import Word
from support.programs import NO_TIERING
from support.stripping import strip_native_code
from support.targets import Target

CODE_EVENTS = "Microsoft-Windows-DotNETRuntime:0x2000000010:5"
FULL = pytest.mark.full
IN_CI = [Target("linux-x64", "11"), *targets.OTHER_PLATFORMS]
EACH_TARGET = pytest.mark.parametrize("target", targets.each(in_ci=IN_CI))
WORKLOADS = ["Constructs", "Lowering", "Opcodes", "Basic", pytest.param("Functional", marks=FULL)]


def beyond_framework(methods: list[str]) -> list[str]:
    return [name for name in programs.first_compilations(methods) if not name.startswith("System.")]


@functools.cache
def run_original(target: Target, app: Path, *arguments: Word) -> tuple[str, list[str]]:
    # The JIT's optimiser gets a few generated functions wrong; see docs/compiler.md.
    env = {"DOTNET_JITMinOpts": "1"} if app.stem == "Generated" else {}
    return programs.run_listing_jit(*target.command(app), *arguments, env=env)


@dataclass
class Compiled:
    original: Path
    app: Path
    summary: dict[str, int]
    target: Target = targets.HOST

    def expected(self, *arguments: Word) -> str:
        # Wine reports an overflowing division in the JIT's code as one by zero.
        misleads = self.target.is_windows and self.original.stem in ("Constructs", "Generated")
        judge = Target("linux-x64", self.target.runtime) if misleads else self.target
        return run_original(judge, self.original, *arguments)[0]

    def run_listing_jit(self, *arguments: Word, **settings: str) -> tuple[str, list[str]]:
        command = self.target.command(self.app)
        return programs.run_listing_jit(*command, *arguments, env={**NO_TIERING, **settings})

    def run(self, *arguments: Word, **settings: str) -> str:
        output, jitted = self.run_listing_jit(*arguments, **settings)
        usual = run_original(self.target, self.original, *arguments)[1]
        left = [name for name in beyond_framework(jitted) if not name.startswith("StartupHook")]
        assert len(left) < len(beyond_framework(usual)) / 2, left[:20]
        return output

    def run_beside_collector(self, *arguments: Word) -> str:
        hook = workloads.build("Collector", library=True)
        with tempfile.TemporaryDirectory() as scratch:
            count = Path(scratch, "collections")
            output = self.run(
                *arguments,
                DOTNET_STARTUP_HOOKS=self.target.path(hook),
                COLLECTOR_REPORT=self.target.path(count),
            )
            assert int(count.read_text()) > 0
        return output


Compile = Callable[..., Compiled]


@pytest.fixture(scope="module")
def compiled(tmp_path_factory: pytest.TempPathFactory) -> Compile:
    """Compiles all of an app; with `profiled`, also the framework's instantiations that it uses."""

    @functools.cache
    def compile_once(
        app: Path, *arguments: Word, profiled: bool = False, target: Target = targets.HOST
    ) -> Compiled:
        folder = tmp_path_factory.mktemp(app.stem)
        flags: list[Word] = ["--all"]
        if profiled:
            flags += ["--profile", target.profile(folder / "app.mibc", app, *arguments)]
        return Compiled(app, *target.compile(app, folder / "out", *flags), target)

    return compile_once


def generated(seed: int, functions: int, folder: Path) -> Path:
    source = folder / "Functions.cs"
    source.write_text(generator.program(seed, functions))
    return workloads.build("Generated", sources=[workloads.SOURCES / "Generated/Frame.cs", source])


def origins(program: Compiled, folder: Path) -> tuple[list[str], list[str]]:
    """By the runtime's events, the methods that it took from an image and from the JIT."""
    command = program.target.command(program.app)
    trace = workloads.record(
        folder / "t", *command, providers=CODE_EVENTS, rundown=False, env=NO_TIERING
    )
    return reference.trace_event_origins(trace)


@pytest.mark.parametrize("name", WORKLOADS)
@EACH_TARGET
def test_workloads_print_the_same(compiled: Compile, name: str, target: Target) -> None:
    program = compiled(languages.build(name), target=target)
    expected = program.expected()
    assert len(expected.splitlines()) >= 7
    assert program.run() == expected


@pytest.mark.unsanitized
def test_the_runtime_runs_our_code(compiled: Compile, tmp_path: Path) -> None:
    own = re.compile(r"(Program|Numbers|Handlers|Memory|Dispatch|Roots)\b")
    from_image, from_jit = origins(compiled(languages.build("Constructs")), tmp_path)
    assert len([name for name in from_image if own.match(name)]) > 150
    # Only a profile names the instantiations that are reached through virtual calls.
    plain = [
        name for name in from_jit if own.match(name) and not re.search("Describe|Cell|Jitted", name)
    ]
    assert plain == []


@pytest.mark.unsanitized
def test_a_processor_without_popcnt_gets_the_jit(compiled: Compile) -> None:
    program = compiled(languages.build("Constructs"))
    for has_it in "1", "0":
        output, jitted = program.run_listing_jit(DOTNET_EnableHWIntrinsic=has_it)
        assert output == program.expected()
        assert any(method.startswith("Numbers:Ones") for method in jitted) == (has_it == "0")
        assert not any(method.startswith("Numbers:Bits") for method in jitted)


@pytest.mark.unsanitized
def test_only_jumps_are_left_of_the_il(compiled: Compile, tmp_path: Path) -> None:
    from_image, from_jit = origins(compiled(languages.build("Opcodes")), tmp_path)
    assert len([name for name in from_image if name.startswith("Program::")]) >= 9
    left = [name for name in from_jit if name.startswith("Program::")]
    assert left == ["Program::Jumping"]


@pytest.mark.parametrize("seed, functions", [(1, 200), pytest.param(9, 600, marks=FULL)])
@EACH_TARGET
def test_generated_programs_print_the_same(
    compiled: Compile, tmp_path: Path, seed: int, functions: int, target: Target
) -> None:
    if functions > 200:
        targets.skip_in_ci(target)
    program = compiled(generated(seed, functions, tmp_path), target=target)
    expected = program.expected()
    assert len(expected.splitlines()) == functions
    output, jitted = program.run_listing_jit()
    assert output == expected
    assert [method for method in jitted if re.match(r"Program:F\d", method)] == []
    assert [method for method in jitted if method.startswith("Program:J")] != []
    assert program.run_beside_collector() == expected


@EACH_TARGET
def test_generated_programs_with_a_true_and_a_misleading_profile(
    compiled: Compile, tmp_path: Path, target: Target
) -> None:
    program = compiled(generated(4, 100, tmp_path), 1, 0, profiled=True, target=target)
    for first_seed in 0, 50:
        assert program.run_beside_collector(1, first_seed) == program.expected(1, first_seed)


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", WORKLOADS)
@EACH_TARGET
def test_workloads_survive_a_thread_that_collects(
    compiled: Compile, name: str, target: Target
) -> None:
    program = compiled(languages.build(name), target=target)
    assert program.run_beside_collector() == program.expected()


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["Opcodes", "Generated", pytest.param("Constructs", marks=FULL)])
@EACH_TARGET
def test_a_collection_at_every_allocation(
    compiled: Compile, tmp_path: Path, name: str, target: Target
) -> None:
    if name == "Constructs":
        targets.skip_in_ci(target)
    program = compiled(
        generated(2, 20, tmp_path) if name == "Generated" else languages.build(name), target=target
    )
    assert program.run(DOTNET_GCStress="1") == program.expected()


@EACH_TARGET
def test_side_car_code_prints_the_same(compiled: Compile, tmp_path: Path, target: Target) -> None:
    program = compiled(languages.build("Constructs"), profiled=True, target=target)
    expected = program.expected()
    assert program.run() == expected
    assert program.run_beside_collector() == expected
    from_image, from_jit = origins(program, tmp_path)
    assert program.summary["sidecar_methods"] > 100
    assert [name for name in from_image if re.match(r"System.*Dictionary.*Colour", name)]
    assert [name for name in from_jit if re.search("Colour|Cell|Describe", name)] == []


@FULL
def test_side_car_code_with_a_collection_at_every_allocation(compiled: Compile) -> None:
    program = compiled(languages.build("Functional"), profiled=True)
    assert program.summary["sidecar_methods"] > 30
    assert program.run(DOTNET_GCStress="1") == program.expected()


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["Json", pytest.param("Script", marks=FULL)])
@EACH_TARGET
def test_libraries_and_their_side_cars_survive_a_thread_that_collects(
    compiled: Compile, name: str, target: Target
) -> None:
    if name == "Script":
        targets.skip_in_ci(target)
    program = compiled(programs.build(name), programs.TRAINING_SEED, profiled=True, target=target)
    assert program.summary["sidecar_methods"] > 0
    assert program.run_beside_collector(2) == program.expected(2)


@FULL
def test_the_sdk_compiler_and_its_side_car_survive_a_thread_that_collects(tmp_path: Path) -> None:
    csc, output = programs.compiler(tmp_path / "csc"), tmp_path / "hello.dll"
    command = programs.compiler_command(csc, output, workloads.SOURCES / "hello/Program.cs")
    profile = programs.profile(tmp_path / "csc.mibc", *command)
    expected = output.read_bytes()
    summary = netpgo.run_json("aot", csc.parent, "--profile", profile, "-o", tmp_path / "fast")
    assert summary["sidecar_methods"] > 1000
    program = Compiled(csc, tmp_path / "fast/csc.dll", summary)
    program.expected(*command[2:])
    output.unlink()
    program.run_beside_collector(*command[2:])
    assert output.read_bytes() == expected


@FULL
def test_all_of_the_f_sharp_compiler_builds_the_same_bytes(
    compiled: Compile, tmp_path: Path
) -> None:
    original, output = peers.sdk() / "FSharp/fsc.dll", tmp_path / "Functional.dll"
    arguments = languages.f_sharp_arguments(workloads.SOURCES / "Functional/Program.fs", output)
    workloads.run(peers.dotnet(), original, *arguments)
    expected = output.read_bytes()
    output.unlink()
    folder = Path(shutil.copytree(original.parent, tmp_path / "fsc"))
    for file in folder.glob("*.dll"):
        strip_native_code(file)
    program = compiled(folder / original.name)
    assert program.summary["compiled"] > 100_000
    _, jitted = program.run_listing_jit(*arguments, DOTNET_GCgen0size="40000")
    assert len(beyond_framework(jitted)) < 5000  # as IL, over 20,000
    assert output.read_bytes() == expected


@EACH_TARGET
def test_stack_traces_have_the_right_lines(compiled: Compile, target: Target) -> None:
    source = (workloads.SOURCES / "Lines/Program.cs").read_text().splitlines()
    printed = compiled(workloads.build("Lines"), target=target).run().splitlines()
    assert len(printed) == 10
    for case, *lines in map(str.split, printed):
        marked = [
            n
            for n, line in enumerate(source, 1)
            if case in re.findall(r"\w+", line.partition(" // ")[2])
        ]
        assert sorted(int(line) for line in lines) == marked, case


@pytest.mark.parametrize("outer", ["finally", "catch"])
@EACH_TARGET
def test_an_abort_passes_through_every_handler(
    compiled: Compile, outer: str, target: Target
) -> None:
    program = compiled(workloads.build("Aborts"), target=target.with_recent_wine())
    assert program.run(outer) == "inner outer\n"


@EACH_TARGET
def test_the_disassembler_decodes_all_that_we_encode(tmp_path: Path, target: Target) -> None:
    flags = ["--all", "-o", tmp_path / "out", *target.aot_flags(), "--disasm", "Program."]
    listing = netpgo.run("aot", generated(1, 200, tmp_path), *flags).stdout
    assert listing.count("\n") > 50_000
    assert "(bad)" not in listing


@pytest.mark.parametrize("target", [each for each in targets.each() if "net11" in each.id])
@pytest.mark.parametrize("runtime_async", [False, True])
def test_calls_into_and_out_of_runtime_async_methods(
    compiled: Compile, target: Target, runtime_async: bool
) -> None:
    options = ["-features:runtime-async=on"] if runtime_async else []
    app = workloads.build("Tasks", runtime="11", options=options)
    program = compiled(app, profiled=True, target=target)
    expected = program.expected()
    assert len(expected.splitlines()) == 10
    assert program.run() == program.run_beside_collector() == expected
    assert ("it is a runtime-async method" in str(program.summary)) >= runtime_async


@pytest.mark.parametrize("name", ["Constructs", "Generated", pytest.param("Script", marks=FULL)])
def test_code_for_an_app_without_tiers(compiled: Compile, tmp_path: Path, name: str) -> None:
    """There, every method gets what otherwise only loops do."""
    makers: dict[str, Callable[[], Path]] = {
        "Generated": lambda: generated(3, 200, tmp_path),
        "Script": lambda: programs.build(name),
    }
    app = makers.get(name, lambda: languages.build(name))()
    program = compiled(programs.without_tiers(app, tmp_path / "app"), 1, profiled=True)
    program.original = app  # the optimizing JIT inlines methods that the first tier would list
    assert program.run_beside_collector(1) == program.expected(1)
