"""A mobile developer's whole way: a real Mono, the router, `collect`, `create-mibc`, and Mono's
own compiler. The quick tests read the recorded trace against Mono's class libraries."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support import compilers, mono, mono_traces, peers, workloads
from support.converting import Conversion, convert
from support.netpgo import FIXTURES, Word, run, run_json
from support.nettrace import RUNDOWN
from support.sandbox import Sandbox


@pytest.fixture(name="trace", scope="module")
def recorded(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return mono_traces.recorded(tmp_path_factory.mktemp("mono"))


def against(*references: Word) -> list[Word]:
    return [*(f"--reference={each}" for each in references), "--automatic-references=false"]


def convert_untrimmed(trace: Path, folder: Path) -> Conversion:
    return convert(trace, folder, *against(FIXTURES, *compilers.mono_libraries()))


def assert_whole(conversion: Conversion, trace: Path) -> None:
    assert conversion.summary["methods"] == mono_traces.methods_with_a_token(trace)
    assert conversion.summary["left_out"].keys() == {"dynamic"}
    assert re.sub(".*is cut short.*\n", "", conversion.warnings) == ""


def test_every_method_is_written(tmp_path: Path, trace: Path) -> None:
    conversion = convert_untrimmed(trace, tmp_path)
    assert_whole(conversion, trace)
    assert {name.split("(")[0] for name in conversion.named("Calls.Send<")} == {
        f"Mobile.Calls.Send<{argument}>"
        for argument in ("int", "Mobile.Tap", "Mobile.Screen<Mobile.Tap>+Phase", "int*[]")
        + ("Shapes.Corner",)
    }


@pytest.mark.parametrize("has_pdb_ids", [True, False])
def test_a_killed_app_loses_only_what_rundown_alone_names(
    tmp_path: Path, trace: Path, has_pdb_ids: bool
) -> None:
    whole = convert_untrimmed(trace, tmp_path).methods
    trace = trace if has_pdb_ids else mono_traces.without_pdb_ids(trace)
    assert convert_untrimmed(trace, tmp_path).methods == whole
    killed = mono_traces.killed(trace)
    conversion = convert_untrimmed(killed, tmp_path)
    assert_whole(conversion, killed)
    # What ran before the session opened comes first, and the cut trace has no word of it.
    assert conversion.methods == whole[len(whole) - len(conversion.methods) :]


@pytest.mark.parametrize("start, end", [(0.3, 0.8), (0.6, 1), (0.8, 0.83), (0.84, 0.9)])
def test_any_stretch_of_a_trace_gives_no_wrong_method(
    tmp_path: Path, trace: Path, start: float, end: float
) -> None:
    total: int = run_json("info", trace)["traces"][0]["events"]
    part = mono_traces.only(trace, "part", lambda place, _: start <= place / total < end)
    conversion = convert_untrimmed(part, tmp_path)
    assert set(conversion.methods) <= set(convert_untrimmed(trace, tmp_path).methods)
    assert len(conversion.methods) >= 0.8 * mono_traces.methods_with_a_token(part)


def nuget_cache(folder: Path) -> str:
    package = "microsoft.netcore.app.runtime.mono.browser-wasm"
    shutil.copytree(
        peers.nuget(package, compilers.VERSION),
        folder / package / compilers.VERSION,
        copy_function=os.symlink,
    )
    return str(folder)


def test_monos_pack_is_taken_and_coreclr_never(tmp_path: Path, trace: Path) -> None:
    killed, installed = mono_traces.killed(trace), str(peers.dotnet().parent)
    for each in (trace, killed):
        caches = str(tmp_path), nuget_cache(tmp_path / each.name)
        lacking, having = (
            convert(each, tmp_path, "-r", FIXTURES, DOTNET_ROOT=installed, NUGET_PACKAGES=cache)
            for cache in caches
        )
        assert_whole(having, each)
        assert not any(method.startswith("System.") for method in lacking.methods)
        assert "Runtime.Mono." in lacking.warnings
    for cache, is_found in zip(caches, (False, True)):
        env = {**os.environ, "DOTNET_ROOT": installed, "NUGET_PACKAGES": cache}
        checked = run("check", having.profile, "-r", FIXTURES, "--json", env=env)
        assert ('"stale":[]' in re.sub(r"\s", "", checked.stdout)) == is_found
        assert ("restore the NuGet package" in checked.stderr) != is_found


def test_another_build_gives_no_wrong_method(tmp_path: Path, trace: Path) -> None:
    source = (workloads.SOURCES / "mobile/Program.cs").read_text()
    edited = source.replace("struct Swipe", "class First { public void A() { } }\nstruct Swipe")
    (tmp_path / "Program.cs").write_text(edited)
    shapes = FIXTURES / "shapes.dll"
    other = workloads.build("mobile", sources=[tmp_path / "Program.cs"], references=[shapes])
    whole = convert_untrimmed(trace, tmp_path).methods
    for each in (trace, mono_traces.without_pdb_ids(trace)):
        conversion = convert(each, tmp_path, *against(other.parent, *compilers.mono_libraries()))
        lost = set(whole) - set(conversion.methods)
        assert lost == {"Mobile.Calls.Size<Mobile.Swipe>()", "Mobile.Calls.Size<Mobile.Pinch>()"}
        assert set(conversion.methods) < set(whole) and "is not the build" in conversion.warnings


def compiled_by_mono(app: Path, profile: Path) -> tuple[str, int]:
    methods, printed = compilers.mono(app, profile)
    added = re.search(r"Added (\d+) methods", printed)
    return "\n".join(methods), int(added[1]) if added else 0


@pytest.mark.full
@pytest.mark.parametrize("ending", ["stopped", "exited", "killed", "attached late"])
def test_from_a_trimmed_app_to_monos_compiler(
    tmp_path: Path, sandbox: Sandbox, ending: str
) -> None:
    trace, session = tmp_path / "app.nettrace", mono.Session(sandbox, is_trimmed=True)
    if ending == "attached late":
        session.run_main()
    collector = session.collect(trace, "--profile", "pgo")
    if ending != "attached late":
        session.run_main()
    if ending == "exited":
        session.app.tell("exit")
        collector.finish(0)
    elif ending == "killed":
        mono.wait_for_events(trace, "ResolveOrRejectPromise")
        session.app.kill()
        collector.finish(3)
        assert RUNDOWN.encode("utf-16-le") not in trace.read_bytes()
    else:
        collector.interrupt(0)

    conversion = convert(trace, tmp_path, *against(mono.trimmed()))
    if ending != "attached late":
        assert_whole(conversion, trace)
        assert conversion.named("Size<Mobile.Swipe>")
        untrimmed = convert(
            trace, tmp_path, *against(mono.app().parent, *compilers.mono_libraries())
        )
        assert set(untrimmed.methods) < set(conversion.methods)
        assert len(untrimmed.methods) > 0.99 * len(conversion.methods)
    compiled, added = compiled_by_mono(mono.trimmed() / "mobile.dll", conversion.profile)
    assert added >= len([name for name in conversion.methods if name.startswith("Mobile.")]) > 25
    assert "Screen`1<Mobile.Tap>:Bind" in compiled and "Mobile.Calls:All" in compiled
    assert "NeverCalled" not in compiled


@pytest.mark.full
def test_webcil_serves_as_its_assembly_does(tmp_path: Path, trace: Path) -> None:
    (site := tmp_path / "_framework").mkdir()
    mono.as_webcil(
        [FIXTURES / "mobile.dll", FIXTURES / "shapes.dll", *mono.class_libraries()], site
    )
    (site / "mobile.wasm").rename(site / "mobile.k3f9z0c1qa.wasm")
    (site / "dotnet.native.wasm").write_bytes(b"\0asm\1\0\0\0")
    conversion = convert(trace, tmp_path, *against(site))
    assert (
        conversion.profile.read_bytes() == convert_untrimmed(trace, tmp_path).profile.read_bytes()
    )
    assert conversion.warnings == ""
    words = ["create-mibc", "-t", trace, "-o", tmp_path / "a.mibc", "-r"]
    assert "holds no .NET assembly" in run(*words, site / "dotnet.native.wasm", status=1).stderr
    whole = (site / "shapes.wasm").read_bytes()
    for size in range(8, len(whole), 97):
        (tmp_path / "cut.wasm").write_bytes(whole[:size])
        assert run(*words, tmp_path / "cut.wasm", status=None).returncode in (0, 1)


def test_the_router_does_not_promise_that_a_browser_waits(sandbox: Sandbox) -> None:
    address, socket = "ws://127.0.0.1:0/diagnostics", sandbox / "router.sock"
    router, _ = sandbox.router("server-websocket", "-ws", address, "-ipcs", socket, "--info")
    router.wait_for(r"between dotnet\.create\(\) and runMain\(\)")
    assert "waits for a tool" not in router.said()
