"""Profiles of live runs, judged by the real runtime and the real crossgen2."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from support import compilers, peers, recordings, reference, workloads
from support.converting import ONLY_THE_APP, TRACE, Conversion, convert
from support.netpgo import FIXTURES, corpus, run, run_json
from support.nettrace import RUNTIME

RUNTIMES = [
    "10",
    pytest.param("8", marks=pytest.mark.full),
    pytest.param("9", marks=pytest.mark.full),
    pytest.param("11", marks=pytest.mark.full),
]


def judge(trace: Path, folder: Path, app: Path, runtime: str = "10") -> Conversion:
    """The runtime resolves every entry, and to the very methods that TraceEvent saw."""
    conversion = convert(trace, trace.parent, "--strict")
    resolved = Counter(reference.runtime_resolves(conversion.profile, folder, runtime=runtime))
    seen = Counter(reference.trace_event_methods(trace))
    held = sum((resolved & seen).values()) / sum(seen.values())
    print(f"{app.name} on .NET {runtime}: {held:.2%} of {sum(seen.values())}", conversion.summary)
    assert held >= 0.999 and conversion.warnings == ""
    assert conversion.summary["left_out"].keys() <= {"dynamic"}
    run("import", trace, "-o", trace.with_suffix(".db"))
    from_store = convert(trace.with_suffix(".db"), trace.parent)
    assert from_store.profile.read_bytes() == conversion.profile.read_bytes()
    return conversion


def record(app: Path, folder: Path, runtime: str = "10") -> Path:
    return workloads.record(folder / "app.nettrace", peers.host(runtime), app)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_generics(tmp_path: Path, runtime: str) -> None:
    app = recordings.generics(runtime)
    conversion = judge(record(app, tmp_path, runtime), app.parent, app, runtime)
    sized = {name[name.index("<") + 1 : -3] for name in conversion.named("Program.Size<")}
    assert sized == {
        *("int", "__Canon", "Generics.Meter", "Generics.OnlyAnArgument", "Generics.Colour"),
        *("Shapes.Point", "System.Nullable<Shapes.Corner>", "Generics.Box<__Canon>"),
        *("Generics.Box<Generics.Box<Generics.Meter>>", "Generics.Outer<long>+Mode"),
        "System.ValueTuple<int, __Canon, Generics.Meter>",
    }


@pytest.mark.parametrize("runtime", RUNTIMES[:3])
def test_aspnet(tmp_path: Path, runtime: str) -> None:
    app = workloads.build("web", runtime=runtime, web=True)
    judge(record(app, tmp_path, runtime), app.parent, app, runtime)


@pytest.mark.parametrize("runtime", RUNTIMES[:3])
def test_the_compiler(tmp_path: Path, runtime: str) -> None:
    trace = recordings.record_csc(tmp_path / "csc.nettrace", runtime=runtime)
    judge(trace, workloads.csc(runtime).parent, workloads.csc(runtime), runtime)


def crossgen2_compiles(app: Path, folder: Path, *flags: str | Path) -> set[str]:
    return set(compilers.crossgen2(app, folder / "compiled" / app.name, *flags))


@pytest.mark.parametrize("container", [[], ["--compressed"]], ids=["bare", "zip"])
def test_crossgen2_compiles_what_ran_and_nothing_else(tmp_path: Path, container: list[str]) -> None:
    app = recordings.generics()
    conversion = convert(record(app, tmp_path), tmp_path, *container)
    compiled = crossgen2_compiles(app, tmp_path, "--mibc", conversion.profile, "--partial")
    # Its version bubble is the app alone, which leaves out instantiations over others' structs.
    own = [name.split("(")[0] for name in conversion.methods if name.startswith("Generics.")]
    in_bubble = [name for name in own if not re.search(r"\b(System|Shapes)\.", name)]
    assert len(compiled) == len(in_bubble) > 50
    assert "generics_Generics_Outer_1_Inner_1<Int32__System___Canon>__Join<Double>" in compiled
    assert sum("Overload" in name for name in compiled) == 12
    passed_over = crossgen2_compiles(app, tmp_path) - compiled
    never_ran = {name for name in passed_over if "Never" in name}
    assert len(never_ran) == 5 and not any("Never" in name for name in compiled)


@pytest.mark.full
@pytest.mark.parametrize("name", ["runtime-async", "state machines", "web"])
def test_net11_loses_no_method(tmp_path: Path, name: str) -> None:
    """An async method's two variants are one entry, so the names are compared as sets."""
    app = recordings.awaits(name == "runtime-async")
    if name == "web":
        app = workloads.build("web", runtime="11", web=True)
    trace = record(app, tmp_path, "11")
    conversion = convert(trace, tmp_path, "--strict")
    assert conversion.warnings == "" and conversion.summary["left_out"].keys() == {"dynamic"}
    resolved = reference.runtime_resolves(conversion.profile, app.parent, runtime="11")
    seen = reference.trace_event_methods(trace)
    print(name, conversion.summary, len(set(seen)))
    assert set(seen) - set(resolved) == set()
    if name != "web":
        flags = ["--mibc", conversion.profile, "--partial"]
        compiled = " ".join(
            compilers.crossgen2(app, tmp_path / "o" / app.name, *flags, runtime="11")
        )
        assert all(each in compiled for each in ("Rest", "Nested", "Take", "Echo", "Next"))
        assert "Never" not in compiled


def test_whole_assemblies_get_code_under_partial(tmp_path: Path) -> None:
    app, profile = recordings.generics(), tmp_path / "whole.mibc"
    run("create-mibc", "--assembly", app, "-r", app.parent, "-r", peers.framework(), "-o", profile)
    assert len(reference.runtime_resolves(profile, app.parent)) > 40
    compiled = crossgen2_compiles(app, tmp_path, "--mibc", profile, "--partial")
    plain = {name for name in crossgen2_compiles(app, tmp_path) if "<" not in name}
    assert plain <= compiled and any("Never" in name for name in compiled)
    assert (
        "generics_Generics_Outer_1_Inner_1<System___Canon__System___Canon>__Join<System___Canon>"
        in compiled
    )


def test_a_whole_library_resolves_but_for_generics_over_structs(tmp_path: Path) -> None:
    library, profile = peers.framework() / "System.Linq.dll", tmp_path / "whole.mibc"
    summary = run_json("create-mibc", "--assembly", library, "-r", library.parent, "-o", profile)
    assert summary["left_out"].keys() == {"no_shared_form"}
    assert run_json("check", profile, "-r", library.parent)["resolved"] == summary["methods"] > 1000


def test_the_il_of_an_assembly_that_ran_precompiled(tmp_path: Path) -> None:
    app = recordings.generics()
    deployed = shutil.copytree(app.parent, tmp_path / "deployed")
    crossgen2_compiles(app, tmp_path)
    shutil.copy(tmp_path / "compiled" / app.name, deployed)
    trace = record(deployed / app.name, tmp_path)
    as_deployed = convert(trace, tmp_path)
    from_il = convert(trace, tmp_path, "-r", app)
    from_both = convert(trace, tmp_path, "-r", app, "-r", deployed)
    assert from_il.warnings == "" and from_il.named("Signatures.Overload")
    assert from_il.methods == as_deployed.methods == from_both.methods


def rebuilt(folder: Path, debug: str, old: str, new: str) -> Path:
    """The generics workload after an edit."""
    source = folder / f"Program{len(list(folder.glob('*.cs')))}.cs"
    source.write_text((workloads.SOURCES / "generics/Program.cs").read_text().replace(old, new))
    shapes = recordings.generics().with_name("shapes.dll")
    return workloads.build("generics", sources=[source], references=[shapes], options=[debug])


# Moves every later type and method by a row, and puts a namesake where a token used to lead.
INSERTION = ("struct Meter :", "struct Early { public int Overload() => 0; }\nstruct Meter :")


@pytest.mark.parametrize("debug", ["-debug:portable", "-debug-"])
def test_a_rebuilt_assembly_never_gives_a_wrong_method(tmp_path: Path, debug: str) -> None:
    app, other = rebuilt(tmp_path, debug, "", ""), rebuilt(tmp_path, debug, *INSERTION)
    trace = record(app, tmp_path)
    right, conversion = convert(trace, tmp_path), convert(trace, tmp_path, "-r", other)
    assert right.warnings == "" and f"{other} is not the build" in conversion.warnings
    lost = set(right.methods) - set(conversion.methods)
    assert set(conversion.methods) < set(right.methods) and all(">(" in name for name in lost)
    assert "Generics.Program.Size<Generics.OnlyAnArgument>()" in lost
    assert conversion.summary["left_out"]["unconfirmed_token"] == len(lost)
    for first, second in ((app, other), (other, app)):
        picked = convert(trace, tmp_path, "-r", first.parent, "-r", second.parent)
        assert picked.named("Overload") == right.named("Overload")
        assert "is not the build" not in picked.warnings


def test_two_builds_that_the_trace_cannot_tell_apart_are_both_named(tmp_path: Path) -> None:
    app = rebuilt(tmp_path, "-debug-", "", "")
    other = rebuilt(tmp_path, "-debug-", "Depth() => 3", "Depth() => 4")
    words = ["create-mibc", "-t", record(app, tmp_path), "-o", tmp_path / "a.mibc"]
    said = run(*words, "-r", app, "-r", other, status=1).stderr
    assert str(app) in said and str(other) in said


def test_without_method_details(tmp_path: Path) -> None:
    app = recordings.generics()
    providers = f"{RUNTIME}:0x2000000018:5"
    trace = workloads.record(
        tmp_path / "t", peers.dotnet(), app, providers=providers, rundown=False
    )
    conversion = convert(trace, tmp_path)
    resolved = reference.runtime_resolves(conversion.profile, app.parent)
    seen = reference.trace_event_methods(trace)
    assert set(resolved) <= set(seen) and len(resolved) > 0.8 * len(seen)
    assert conversion.named("Outer<int>+Inner<__Canon>..ctor") and not conversion.named("Size<")
    assert "no MethodDetails" in conversion.warnings


def test_level_4_without_rundown(tmp_path: Path) -> None:
    command = [peers.dotnet(), workloads.build("hello")]
    providers = f"{RUNTIME}:0x18:4"
    trace = workloads.record(tmp_path / "t", *command, providers=providers, rundown=False)
    said = run("create-mibc", "-t", trace, "-o", tmp_path / "a.mibc", status=1).stderr
    assert "need level 5" in said


def test_the_framework_is_found_when_the_traced_path_is_gone(tmp_path: Path) -> None:
    installed = convert(TRACE, tmp_path, "-r", FIXTURES, DOTNET_ROOT=str(peers.dotnet().parent))
    assert installed.summary["missing_assemblies"] == []
    assert len(installed.methods) > 10 * len(convert(TRACE, tmp_path, *ONLY_THE_APP).methods)


@pytest.mark.full
def test_the_framework_is_found_in_the_nuget_cache(tmp_path: Path) -> None:
    package, version = "microsoft.netcore.app.runtime.linux-x64", peers.RUNTIMES["8"]
    (tmp_path / "cache" / package).mkdir(parents=True)
    (tmp_path / "cache" / package / version).symlink_to(peers.nuget(package, version))
    gone = shutil.copytree(peers.host("8").parent, tmp_path / "gone")
    trace = workloads.record(tmp_path / "t", gone / "dotnet", recordings.generics("8"))
    expected = convert(trace, tmp_path).profile.read_bytes()
    shutil.rmtree(gone)
    conversion = convert(trace, tmp_path, NUGET_PACKAGES=str(tmp_path / "cache"))
    assert conversion.profile.read_bytes() == expected


def test_a_windows_trace_converts_as_far_as_its_assemblies_are_here(tmp_path: Path) -> None:
    trace = corpus("traces/net10-win-jit.nettrace")
    no_packs = str(tmp_path)  # NuGet's cache may hold the very runtime that was traced
    conversion = convert(
        trace, tmp_path, DOTNET_ROOT=str(peers.dotnet().parent), NUGET_PACKAGES=no_packs
    )
    missing = {each["name"]: each for each in conversion.summary["missing_assemblies"]}
    assert missing["BenchmarkDotNet"]["methods"] > 0
    assert "\\" in missing["BenchmarkDotNet"]["traced_path"]
    assert len(reference.runtime_resolves(conversion.profile)) > 1000


@pytest.mark.full
def test_a_trimmed_single_file_app(tmp_path: Path) -> None:
    shutil.copy(workloads.SOURCES / "hello/Program.cs", tmp_path)
    (tmp_path / "hello.csproj").write_text(
        '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType>'
        "<TargetFramework>net10.0</TargetFramework></PropertyGroup></Project>"
    )
    settings = ["PublishSingleFile", "PublishTrimmed", "EnableCompressionInSingleFile"]
    flags = ["--disable-build-servers", "-p:NuGetAudit=false", *(f"-p:{s}=true" for s in settings)]
    peers.install(
        "a single-file app", peers.dotnet(), "publish", tmp_path, "-o", tmp_path / "out", *flags
    )
    conversion = convert(
        workloads.record(tmp_path / "t.nettrace", tmp_path / "out/hello"), tmp_path
    )
    assert conversion.named("Main") and conversion.warnings == ""
    assert conversion.summary["left_out"].keys() <= {"dynamic"}
