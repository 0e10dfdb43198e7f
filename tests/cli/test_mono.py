"""What a real Mono and .NET 11 wrote, with only their apps' assemblies at hand."""

import gzip
import struct
from pathlib import Path

import pytest

from support import clr, mono_traces
from support.converting import ONLY_THE_APP, convert
from support.events import rows
from support.netpgo import FIXTURES, run, run_json
from support.nettrace import RUNTIME, Kind, Trace
from support.sampled import Sampled


@pytest.fixture(name="trace", scope="module")
def recorded(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return mono_traces.recorded(tmp_path_factory.mktemp("mono"))


def test_methods_are_spelled_as_on_coreclr(tmp_path: Path, trace: Path) -> None:
    run("import", trace, "-o", tmp_path / "a.db")
    spelled = {method for (method,) in rows(tmp_path / "a.db", "SELECT method FROM methods")}
    assert spelled >= {
        "Mobile.Calls.Send(int)",
        "Mobile.Calls.Send(nint, nuint)",
        "Mobile.Calls.Send(short, ushort, float, uint)",
        "Mobile.Calls.Send(Screen<string>.Cell<long>)",
        "Mobile.Calls.Send(byte*, delegate*)",
        "Mobile.Calls.Send(List<Corner>, Corner[][])",
        "Mobile.Screen<Tap>.Show(Tap, Theme[])",
        "System.Runtime.CompilerServices.AsyncTaskMethodBuilder.Start(Program.<Main>d__2&)",
    }
    marks = ("/", "`", "intptr", "int16", "modreq", "modopt")
    parameters = {method[method.index("(") :] for method in spelled}
    assert [each for each in parameters if any(mark in each for mark in marks)] == []


def test_info_gives_the_version_of_the_class_library(trace: Path) -> None:
    said = run("info", trace).stdout
    assert "Runtime   Mono 10.0.12\n" in said and "Profile   can be made\n" in said


def test_a_proven_build_is_not_said_to_lack_a_pdb_id(tmp_path: Path, trace: Path) -> None:
    conversion = convert(trace, tmp_path, *ONLY_THE_APP)
    assert "PDB" not in conversion.warnings and not conversion.named("Never")
    assert conversion.summary["left_out"].keys() == {"dynamic", "missing_assembly"}
    assert "Mobile.Calls.Send<Mobile.Screen<Mobile.Tap>+Phase>" in "".join(conversion.methods)


def test_a_missing_framework_is_named_as_monos_pack(tmp_path: Path, trace: Path) -> None:
    conversion = convert(trace, tmp_path, "-r", FIXTURES, NUGET_PACKAGES=str(tmp_path))
    assert "Microsoft.NETCore.App.Runtime.Mono.browser-wasm 10.0.12" in conversion.warnings
    assert conversion.summary["missing_assemblies"][0]["name"] == "System.Private.CoreLib"


def test_a_killed_app_gets_a_true_verdict(tmp_path: Path, trace: Path) -> None:
    killed = mono_traces.killed(trace)
    (verdict,) = run_json("info", killed)["traces"]
    assert verdict["profile"] == "partial" and "as --reference" in verdict["profile_reason"]
    conversion = convert(killed, tmp_path, *ONLY_THE_APP)
    assert conversion.methods == convert(trace, tmp_path, *ONLY_THE_APP).methods
    assert "2 modules that the trace does not name" in conversion.warnings
    assert conversion.summary["runtime"] == "Mono"
    assert not any("[" in each["name"] for each in conversion.summary["missing_assemblies"])


def test_a_trace_that_names_no_module_at_all(tmp_path: Path, trace: Path) -> None:
    late = mono_traces.only(
        trace, "late", lambda _, event: bool(event["provider"] == RUNTIME and event["id"] < 150)
    )
    conversion = convert(late, tmp_path, *ONLY_THE_APP)
    assert conversion.methods == convert(trace, tmp_path, *ONLY_THE_APP).methods
    run("import", late, "-o", tmp_path / "a.db")
    from_store = convert(tmp_path / "a.db", tmp_path, *ONLY_THE_APP)
    assert from_store.profile.read_bytes() == conversion.profile.read_bytes()


def test_a_whole_copy_replaces_the_unnamed_modules_of_a_cut_one(
    tmp_path: Path, trace: Path
) -> None:
    unnamed = "SELECT count(*) FROM assemblies WHERE name LIKE '[module 0x%'"
    for copy, count in ((mono_traces.killed(trace), 2), (trace, 0)):
        run("import", copy, "-o", tmp_path / "a.db")
        assert rows(tmp_path / "a.db", unnamed) == [(count,)]


def test_names_stand_in_for_pdb_ids(tmp_path: Path, trace: Path) -> None:
    conversion = convert(mono_traces.without_pdb_ids(trace), tmp_path, *ONLY_THE_APP)
    assert conversion.methods == convert(trace, tmp_path, *ONLY_THE_APP).methods
    assert conversion.named("Size<Mobile.Swipe>") and "PDB" not in conversion.warnings


def test_rundown_alone_lacks_only_arguments_that_no_name_spells(
    tmp_path: Path, trace: Path
) -> None:
    whole = convert(trace, tmp_path, *ONLY_THE_APP).methods
    late = convert(mono_traces.only_rundown(trace), tmp_path, *ONLY_THE_APP)
    assert set(late.methods) == {method for method in whole if ".Size<" not in method}
    assert late.named("Screen<Mobile.Tap>.Show<Mobile.Theme>")


def test_a_clean_exit_without_the_end_mark_is_whole(tmp_path: Path, trace: Path) -> None:
    for missing, is_cut in ((1, False), (2, True)):
        exited = mono_traces.changed(trace, "exited", trace.read_bytes()[:-missing])
        assert run_json("info", exited)["traces"][0]["truncated"] == is_cut
        run("info", exited, "--strict", status=int(is_cut))


BIND = 0x06000006  # of mobile.dll: Screen<TModel>.Bind(TModel)


def precompiled_on_a_phone(folder: Path, argument: str) -> Path:
    """The browser's runtime neither shares nor precompiles code, so this follows Mono's source."""
    trace = Trace()
    names = (f"Mobile.Screen<{argument}>", "Bind", f"int({argument})")
    trace.add(*clr.method_code(2, 1, BIND, names, 0x1000, flags=0x6, when="end"))
    trace.add(*clr.method_code(3, 1, BIND + 4, (*names[:1], ".ctor", "void()"), 0x2000, when="end"))
    trace.add(*clr.module(1, "mobile", flags=0xA, when="end"))
    return trace.save(folder / "phone")


@pytest.mark.parametrize("argument, written", [("TModel_REF", "object"), ("Mobile.Tap",) * 2])
def test_precompiled_and_shared_code_in_rundown(
    tmp_path: Path, argument: str, written: str
) -> None:
    conversion = convert(precompiled_on_a_phone(tmp_path, argument), tmp_path, *ONLY_THE_APP)
    assert conversion.named("Bind") == [f"Mobile.Screen<{written}>.Bind({written})"]


def test_code_that_all_structs_share_names_no_method(tmp_path: Path) -> None:
    trace = precompiled_on_a_phone(tmp_path, "TModel_GSHAREDVT")
    said = run(
        "create-mibc", "-t", trace, "-o", tmp_path / "a.mibc", *ONLY_THE_APP, status=1
    ).stderr
    assert "2 over a type that a profile cannot name" in said


def test_a_thread_id_that_is_cut_to_32_bits_makes_no_second_thread(tmp_path: Path) -> None:
    thread, pool_worker, sampled = 0x7F12_8765_4320, 4, Sampled()
    created = struct.pack("<QQIIIH", 1, 1, pool_worker, 7, thread & 0xFFFFFFFF, 9)
    sampled.trace.add(Kind(RUNTIME, 85), created, thread=thread)
    sampled.sample("App::Work", thread=thread)
    run("import", sampled.trace.save(tmp_path / "t"), "-o", tmp_path / "a.db")
    threads = rows(tmp_path / "a.db", "SELECT tid, name FROM threads")
    assert threads == [(thread, "Thread pool worker")]


def test_async_variants_of_net11_are_their_methods(tmp_path: Path) -> None:
    trace = tmp_path / "net11.nettrace"
    trace.write_bytes(gzip.decompress((FIXTURES / "net11.nettrace.gz").read_bytes()))
    conversion = convert(trace, tmp_path, *ONLY_THE_APP)
    assert conversion.warnings == "" and not conversion.named("Never")
    assert conversion.summary["left_out"].keys() == {"dynamic", "missing_assembly"}
    assert set(conversion.methods) >= {
        "Awaits.Program.Rest()",
        "Awaits.Program.Read(int)",
        "Awaits.Program.Nested()",
        "Awaits.Program.Echo<Awaits.Ticket>(Awaits.Ticket)",
        "Awaits.Program.Size<Awaits.OnlyAnArgument>()",
        "Awaits.Queue<Awaits.Ticket>.Take(Awaits.Ticket)",
    }
