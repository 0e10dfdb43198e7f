"""Vector code gives the JIT's results on the same processor, whatever is switched off there."""

import os
import re
from pathlib import Path

import pytest

from support import netpgo, programs, targets, workloads
from support.netpgo import Word
from support.programs import NO_TIERING
from support.stripping import strip_native_code
from support.targets import Target

IN_CI = [Target("linux-x64", "11"), *targets.OTHER_PLATFORMS]
pytestmark = pytest.mark.parametrize("target", targets.each(in_ci=IN_CI))
CASES = workloads.SOURCES / "VectorCases"
X64_SWITCHES = [
    {"DOTNET_EnableHWIntrinsic": "0"},
    {"DOTNET_EnableSSE42": "0"},
    {"DOTNET_EnableAVX2": "0"},
    {"DOTNET_EnableAVX512": "0"},
    {"DOTNET_PreferredVectorBitWidth": "128"},
    {"DOTNET_MaxVectorTBitWidth": "128"},
    {"DOTNET_MaxVectorTBitWidth": "512"},
]


def switches(target: Target) -> list[dict[str, str]]:
    return X64_SWITCHES if target.platform == "linux-x64" else X64_SWITCHES[:1]


def read_map(path: Path) -> dict[str, str]:
    """Each method without its parameters, and why it was left to the JIT."""
    rows = [[*line.split("\t"), ""] for line in path.read_text().splitlines()]
    return {row[2].partition("(")[0]: row[3] for row in rows}


def test_every_operation(target: Target, tmp_path: Path) -> None:
    source = tmp_path / "Cases.cs"
    source.write_text(targets.HOST.run(workloads.build("Writer", sources=[CASES / "Writer.cs"])))
    app = workloads.build("VectorCases", sources=[CASES / "Runner.cs", source])
    copy, _ = target.compile(app, tmp_path / "out", "--all", "--map", tmp_path / "map")
    own = "AdvSimd" if "arm64" in target.platform else "Ss+e"
    cases = {
        name: reason
        for name, reason in read_map(tmp_path / "map").items()
        if re.fullmatch(rf"(Vector|{own})\d*_\w+\.\w+", name)
    }
    declined = [name for name in cases if cases[name] and name.startswith("Vector")]
    assert [
        name for name in declined if not re.search("Native|Estimate|Accel|^Vector_SinCos", name)
    ] == []
    compiled = [name for name in cases if not cases[name]]
    assert sum(not name.startswith("Vector") for name in compiled) > 400

    is_slow = "arm64" in target.platform and not os.environ.get("NETPGO_ALL_TARGETS")
    chosen = compiled[:: 7 if is_slow else 1]
    (tmp_path / "chosen").write_text("\n".join(chosen))
    listed = target.path(tmp_path / "chosen")
    # The JIT's tiers disagree about Exp and Sin of wide vectors, which only the later one inlines.
    expected = target.run(app, listed, env={"DOTNET_TC_CallCountingDelayMs": "FFFFFF"}).splitlines()
    output, jitted = programs.run_listing_jit(*target.command(copy), listed, env=NO_TIERING)
    assert len(expected) == len(chosen) and len({line[-16:] for line in expected}) > len(chosen) / 5
    wrong = set(expected) - set(output.splitlines())
    assert " ".join(sorted({line.rpartition("_")[0] for line in wrong})) == ""
    assert [method for method in jitted if re.match(r"\w+_\w+:", method)] == []


def test_vectors_in_a_program(target: Target, tmp_path: Path) -> None:
    app = workloads.build("Vectors")
    copy, _ = target.compile(app, tmp_path / "out", "--all", "--map", tmp_path / "map")
    declined = [name for name, reason in read_map(tmp_path / "map").items() if "slower" in reason]
    # Arm has nothing wider than our halves.
    in_halves = (
        [] if "arm64" in target.platform else ["Program.SlowInAHelper", "Program.SlowInHalves"]
    )
    assert set(declined) == {"Program.SlowInCalls", "Program.SlowInSpace", *in_halves}

    def compare(rounds: int, settings: dict[str, str], ours: dict[str, str]) -> list[str]:
        command = *target.command(copy), rounds
        output, jitted = programs.run_listing_jit(*command, env=NO_TIERING | settings | ours)
        assert output == target.run(app, rounds, env=NO_TIERING | settings), settings
        return [
            method
            for method in jitted
            if re.match(r"Program.*:(?!J|Slow|Opaque|Show|<Queries>)", method)
        ]

    collector = target.path(workloads.build("Collector", library=True))
    report = target.path(tmp_path / "collections")
    assert compare(300, {}, {"DOTNET_STARTUP_HOOKS": collector, "COLLECTOR_REPORT": report}) == []
    assert compare(1, {}, {"DOTNET_GCStress": "1"}) == []
    left = [compare(1, settings, {}) for settings in switches(target)]
    assert any("Program:Scan" in method for method in left[0])


@pytest.mark.full
@pytest.mark.unsanitized
def test_the_core_librarys_vector_code(target: Target, tmp_path: Path) -> None:
    """Ours is told that there are no wider vectors, and must agree with the JIT's."""
    targets.skip_in_ci(target)
    app = workloads.build("Vectors")
    launcher = target.self_contained(app, tmp_path / "app")
    strip_native_code(launcher.parent / "System.Private.CoreLib.dll")
    netpgo.run("aot", launcher.parent, "--all", "-o", tmp_path / "fast")
    command: list[Word] = [*target.emulator(), tmp_path / "fast" / launcher.name, "framework"]
    expected = Target("linux-x64", target.runtime).run(app, "framework")
    printed, jitted = programs.run_listing_jit(*command, env=NO_TIERING)
    assert printed == expected
    ours = r"System\.(PackedSpanHelpers|Text\.Unicode\.Utf8Utility|Text\.Ascii|SpanHelpers):"
    assert [method for method in jitted if re.match(ours, method)] == []
    replacing = {"DOTNET_TC_AggressiveTiering": "1", "DOTNET_TC_BackgroundWorkerTimeoutMs": "0"}
    for settings in replacing, *switches(target)[:3]:
        assert workloads.run(*command, env=settings) == expected, settings


def test_the_frameworks_instantiations_in_the_side_car(target: Target, tmp_path: Path) -> None:
    """The runtime ships Fill for a size of Vector<T> that few machines have."""
    targets.skip_in_ci(target)
    app = workloads.build("Vectors")
    profile = target.profile(tmp_path / "app.mibc", app, "framework")
    flags: list[Word] = ["--profile", profile, "--no-run-ahead", "--map", tmp_path / "map"]
    copy, _ = target.compile(app, tmp_path / "out", *flags)
    printed, jitted = programs.run_listing_jit(*target.command(copy), "framework")
    expected, usual = programs.run_listing_jit(*target.command(app), "framework")
    assert printed == expected
    generic = r"System\.(SpanHelpers|PackedSpanHelpers|Buffers\.IndexOfAnyAsciiSearcher):\w+\["
    assert sum(bool(re.match(generic, method)) for method in usual) > 10
    left = [method for method in programs.first_compilations(jitted) if re.match(generic, method)]
    looping = [name for name, reason in read_map(tmp_path / "map").items() if "OSR" in reason]
    assert len(left) == sum("SpanHelpers" in name for name in looping), left


def test_an_app_without_tiering_gets_no_slower_code(target: Target, tmp_path: Path) -> None:
    app = programs.without_tiers(workloads.build("Vectors"), tmp_path / "app")
    copy, _ = target.compile(app, tmp_path / "out", "--all", "--map", tmp_path / "map")
    reasons = read_map(tmp_path / "map")
    assert ("slower" in reasons["Program.Twice"]) == ("x64" in target.platform)
    assert reasons["Program.Scan"] == reasons["Program.Crowded"] == ""
    assert target.run(copy, 1) == target.run(app, 1)
