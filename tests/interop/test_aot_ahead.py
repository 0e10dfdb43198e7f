"""The thread that runs ahead does its work, and the app cannot tell."""

import functools
import os
import random
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import netpgo, peers, programs, servers, service, targets, tools, workloads
from support.netpgo import Word
from support.targets import Target

SOURCES = workloads.SOURCES / "Ahead"
HUB = (SOURCES / "Hub.cs").read_text()
WAYS = re.findall(r"^public class (\w+)", HUB, re.MULTILINE)
NAMED = HUB + (SOURCES / "Middle.cs").read_text()
LEAVES = sorted(set(re.findall(r"(\w+)\.(?:Thing|Pair|IMark)\b", NAMED)))
LONG_PAUSE = 500
PREPARED_EVENTS = "Microsoft-Windows-DotNETRuntime:0x6000000018:5"
pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs a second core")


def leaf(name: str, folder: Path, more: str = "") -> Path:
    source = folder / "Leaf.cs"
    source.write_text((SOURCES / "Leaf.cs").read_text().replace("NAME", name) + more)
    return workloads.build(name, sources=[source], options=[f"-define:{name}"], library=True)


def build(folder: Path) -> Path:
    libraries = [leaf(name, folder) for name in LEAVES]
    for name in "Middle", "Hub":
        sources = [SOURCES / f"{name}.cs"]
        libraries += [workloads.build(name, sources=sources, references=libraries, library=True)]
    app = workloads.build("Ahead", sources=[SOURCES / "Program.cs"], references=libraries)
    return Path(shutil.copytree(app.parent, folder / "app")) / app.name


def hide_resolved(app: Path) -> Path:
    (app.parent / "elsewhere").mkdir()
    (app.parent / "Resolved.dll").rename(app.parent / "elsewhere/Resolved.dll")
    return app


@dataclass
class Program:
    target: Target
    app: Path
    profile: Path

    def compile(self, output: Path, *flags: Word) -> Path:
        """Where the compiler still sees the assembly that only the app's handler finds."""
        copy, _ = self.target.compile(self.app, output, "--profile", self.profile, *flags)
        return hide_resolved(copy)


def trained(target: Target, folder: Path, precompiled: bool = False) -> Program:
    app = build(folder)
    if precompiled:
        shutil.copy(programs.precompile(app, folder / "images").with_name("Hub.dll"), app.parent)
    return Program(target, app, target.profile(folder / "app.mibc", app, 0, *WAYS))


def prepared_ahead(command: list[Word], folder: Path, **env: str) -> list[str]:
    """By the runtime's events, the methods that were made ready on another thread than Main."""
    trace = workloads.record(folder / "t.nettrace", *command, providers=PREPARED_EVENTS, env=env)
    query = """SELECT method FROM startup_methods WHERE method NOT LIKE 'System.%' AND tid <>
        (SELECT tid FROM startup_methods WHERE method LIKE 'Program.Main(%')"""
    return [row["method"] for row in netpgo.run_json("sql", trace, query)]


@pytest.mark.parametrize("target", targets.each(in_ci=targets.ALL[1:4]))
def test_the_app_sees_the_order_of_its_il(target: Target, tmp_path: Path) -> None:
    program = trained(target, tmp_path)
    copy, original = program.compile(tmp_path / "copy"), hide_resolved(program.app)
    expected = target.run(original, 0, *WAYS)
    events = ["resolve Resolved", "module", "native", "strict", "relaxed", "virtual", "precise"]
    events += [f"load {name}" for name in LEAVES if name != "Required"]
    main_thread = expected.split()[0]
    assert [event for event in events if f"[{event} {main_thread}]" not in expected] == []
    pause = LONG_PAUSE * (6 if "arm64" in target.platform else 1)
    assert target.run(copy, pause, *WAYS) == expected
    ahead = prepared_ahead([*target.command(copy), pause, *WAYS], tmp_path)
    assert {"Hub.Free.Run()", "Hub.Free.Derived.ToString()", "Hub.ByConstructors.Run()"} <= {*ahead}
    is_thorough = target == targets.HOST or os.environ.get("NETPGO_ALL_TARGETS")
    rng, command = random.Random(1), target.command(copy)
    for _ in range(200 if is_thorough else 3):
        assert workloads.run(*command, rng.randrange(8), *WAYS) == expected


@pytest.mark.parametrize("precompiled", [False, True])
def test_a_run_that_leaves_the_profiles_path(precompiled: bool, tmp_path: Path) -> None:
    program = trained(targets.HOST, tmp_path, precompiled)
    copy, original = program.compile(tmp_path / "copy"), hide_resolved(program.app)
    rng = random.Random(2)
    for count in 1, 4, len(WAYS):
        ways = rng.sample(WAYS, count)
        assert targets.HOST.run(copy, LONG_PAUSE, *ways) == targets.HOST.run(original, 0, *ways)
    ahead = prepared_ahead([peers.dotnet(), copy, LONG_PAUSE], tmp_path)
    assert "Hub.Free.Run()" in ahead and "Hub.ByBase.Run()" not in ahead


def test_it_keeps_out_of_the_apps_way(tmp_path: Path) -> None:
    """It starts away from the app's next method, and early on what takes long."""
    steps, apart = range(600), "[System.Runtime.CompilerServices.MethodImpl(8)] static int"
    source = tmp_path / "Steps.cs"
    source.write_text(
        f"""static class Program {{
            static void Main(string[] pause) {{
                System.Threading.Thread.Sleep(int.Parse(pause[0]));
                {"".join(f"Step{n}();" for n in steps)} Table();
            }}
            {"".join(f"{apart} Step{n}() => {n};" for n in steps)}
            {apart} Table() => new[] {{ {",".join(f'"{n}"' for n in steps)} }}.Length;
        }}"""
    )
    app = workloads.build("Steps", sources=[source])
    profile = targets.HOST.profile(tmp_path / "app.mibc", app, 0)
    copy, _ = targets.HOST.compile(app, tmp_path / "copy", "--profile", profile)
    ahead = prepared_ahead([peers.dotnet(), copy, LONG_PAUSE], tmp_path)
    first, second, middle, last, table = (
        ahead.index(f"Program.{name}()") for name in "Step0 Step20 Step300 Step599 Table".split()
    )
    assert second < first < middle < last and table < middle


def test_when_it_stays_off(tmp_path: Path) -> None:
    program = trained(targets.HOST, tmp_path)
    copy = program.compile(tmp_path / "copy")

    def works(*command: Word, **env: str) -> bool:
        return "Hub.Free.Run()" in prepared_ahead([*command, LONG_PAUSE], tmp_path, **env)

    assert works(peers.dotnet(), copy)
    assert not works(peers.dotnet(), copy, NETPGO_RUN_AHEAD="0")
    assert not works(peers.dotnet(), copy, CORECLR_ENABLE_PROFILING="1")
    assert not works(peers.dotnet(), copy, DOTNET_ReadyToRunExcludeList="Middle")
    assert not works(peers.dotnet(), copy, DOTNET_JitStdOutFile=str(tmp_path / "jit.txt"))
    assert not works("taskset", "-c", min(os.sched_getaffinity(0)), peers.dotnet(), copy)
    assert not works(peers.dotnet(), program.compile(tmp_path / "plain", "--no-run-ahead"))
    assert not works(peers.host("10.0.0"), copy)


def test_another_build_is_left_alone(tmp_path: Path) -> None:
    """This one has a module initializer, which the build that was compiled against lacks."""
    program = trained(targets.HOST, tmp_path)
    copy, original = program.compile(tmp_path / "copy"), hide_resolved(program.app)
    more = """static class Later { [System.Runtime.CompilerServices.ModuleInitializer]
        internal static void Run() => Console.Write(Environment.CurrentManagedThreadId); }"""
    for app in copy, original:
        shutil.copy(leaf("Made", tmp_path, more), app.parent)
    assert targets.HOST.run(copy, LONG_PAUSE, *WAYS) == targets.HOST.run(original, 0, *WAYS)


def test_the_file_from_before_compiling_is_left_alone(tmp_path: Path) -> None:
    """It has the copy's MVID, but the JIT would load more for it than our code does."""
    program = trained(targets.HOST, tmp_path)
    copy, original = program.compile(tmp_path / "copy"), hide_resolved(program.app)
    shutil.copy(original.with_name("Hub.dll"), copy.parent)
    assert targets.HOST.run(copy, LONG_PAUSE, *WAYS) == targets.HOST.run(original, 0, *WAYS)


def watched() -> dict[str, str]:
    return {"DOTNET_STARTUP_HOOKS": str(workloads.build("LoadWatcher", library=True))}


def with_stale_profile(target: Target, folder: Path, *training: str) -> tuple[Path, Path]:
    old = workloads.build("Stale", sources=[SOURCES / "Stale.cs"], options=["-define:OLD"])
    new = workloads.build("Stale", sources=[SOURCES / "Stale.cs"])
    profile = target.profile(folder / "old.mibc", old, *training)
    return new, target.compile(new, folder / "copy", "--profile", profile)[0]


@pytest.mark.parametrize("tiering", ["1", "0"])
def test_a_profile_older_than_a_constraint(
    tiering: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    """Without tiers, the classes that training made are also guessed at."""
    monkeypatch.setenv("DOTNET_TieredCompilation", tiering)
    app, copy = with_stale_profile(targets.HOST, tmp_path)
    assert "netpgo ahead".encode("utf-16-le") in copy.read_bytes()
    assert targets.HOST.run(copy, env=watched()) == targets.HOST.run(app)


@pytest.mark.parametrize("target", targets.each(in_ci=targets.ALL[1:2]))
def test_an_exception_ends_only_the_thread(target: Target, tmp_path: Path) -> None:
    app, copy = with_stale_profile(target, tmp_path, "overlaid")
    assert target.run(copy) == target.run(app)
    if target == targets.HOST:
        with pytest.raises(AssertionError, match="ahead of the app: System.TypeLoadException"):
            target.run(copy, env=watched())


@pytest.mark.parametrize("precompiled", [False, True])
def test_planning_survives_damaged_metadata(precompiled: bool, tmp_path: Path) -> None:
    program = trained(targets.HOST, tmp_path, precompiled)
    hub = program.app.with_name("Hub.dll")
    whole = hub.read_bytes()
    for seed in range(15):
        choose, damaged = random.Random(seed), bytearray(whole)
        for _ in range(6):
            place = choose.randrange(whole.index(b"#Blob"), whole.index(b"<Module>"))
            damaged[place] = choose.choice([0, 1, 0xFF, (damaged[place] + 4) % 256])
        hub.write_bytes(damaged)
        flags: list[Word] = ["--profile", program.profile, "-o", tmp_path / "copy"]
        assert netpgo.run("aot", program.app, *flags, status=None).returncode in (0, 1), seed


def start_library(folder: Path) -> None:
    app = programs.build("Compiler")
    netpgo.run("optimize", "-o", folder / "fast", "--", peers.dotnet(), app, 1)
    workloads.run(peers.dotnet(), folder / "fast" / app.name, 2, env=watched())


def start_compiler(folder: Path) -> None:
    csc, source = programs.compiler(folder / "csc"), workloads.SOURCES / "hello/Program.cs"
    command = programs.compiler_command(csc, folder / "hello.dll", source)
    netpgo.run("optimize", "-o", folder / "fast", "--", *command)
    workloads.run(command[0], folder / "fast" / csc.name, *command[2:], env=watched())


def start_tool(name: str, folder: Path) -> None:
    tool = tools.ALL[name]
    app = tool.copy(folder / "tool")
    netpgo.run("optimize", "-o", folder / "fast", "--", peers.dotnet(), app, *tool.training(folder))
    printed = workloads.run(
        peers.dotnet(), folder / "fast" / app.name, *tool.timed(folder), env=watched()
    )
    assert printed == workloads.run(peers.dotnet(), app, *tool.timed(folder))


def start_service(folder: Path) -> None:
    copy = service.optimize(service.publish("--no-self-contained"), folder / "fast")
    servers.first_response([copy], service.TIMED_PATH, watched())


STARTS: dict[str, Callable[[Path], None]] = {
    "library": start_library,
    "csc": start_compiler,
    "service": start_service,
}
STARTS |= {name: functools.partial(start_tool, name) for name in tools.ALL}


@pytest.mark.full
@pytest.mark.unsanitized
@pytest.mark.parametrize("name", STARTS)
def test_it_loads_nothing_in_real_programs(name: str, tmp_path: Path) -> None:
    STARTS[name](tmp_path)
    thread_name = "netpgo ahead".encode("utf-16-le")
    assert any(thread_name in file.read_bytes() for file in tmp_path.glob("fast/*.dll"))
