"""Apps that are more than a folder of assemblies print the same, and run our code."""

import json
import os
import random
import re
import shutil
from pathlib import Path

import pytest

from support import languages, netpgo, peers, programs, publishing, recordings, targets, workloads
from support.netpgo import PROGRAM, ROOT, Word
from support.publishing import COMPRESSED, SINGLE_FILE, TRIMMED
from support.sandbox import Sandbox
from support.stripping import strip_native_code
from support.targets import Target

ELSEWHERE = [Target("linux-arm64", "10"), Target("win-x64", "10")]


def assert_faster(original: list[Word], copy: list[Word], share: float = 0.5) -> list[str]:
    """Gives what the JIT still compiles."""
    printed, before = programs.run_listing_jit(*original)
    same, after = programs.run_listing_jit(*copy)
    before, after = programs.first_compilations(before), programs.first_compilations(after)
    assert same == printed != "" and len(after) < len(before) * share
    return after


def contents(folder: Path) -> dict[str, bytes]:
    files = filter(Path.is_file, folder.rglob("*"))
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


@pytest.fixture
def single_file(sandbox: Sandbox) -> Path:
    published = publishing.publish("linux-x64", "--no-self-contained", *SINGLE_FILE)
    return Path(shutil.copytree(published.parent, sandbox / "app")) / "app"


def test_a_single_file_app(sandbox: Sandbox, single_file: Path) -> None:
    (single_file.parent / "app.dll").write_text("left by an earlier publish")
    sandbox.run("optimize", "-o", "fast", "--save-profile", "app.mibc", "--", single_file)
    assert_faster([single_file], [sandbox / "fast/app"])
    before, after = contents(single_file.parent), contents(sandbox / "fast")
    assert {name for name in after if after[name] != before.get(name)} == {"app", ".netpgo-aot"}
    sandbox.run(
        "aot", single_file.parent, "--profile", "app.mibc", "--nearby", 4, "-o", "again", "-j", 1
    )
    assert contents(sandbox / "again") == after
    assert json.loads(sandbox.run("check", "fast", "--json").stdout)["percent"] == 100
    assert list(sandbox.folder.glob(".netpgo*")) == []


@pytest.mark.full
@pytest.mark.unsanitized
def test_a_ready_to_run_single_file_that_extracts_itself(
    sandbox: Sandbox, monkeypatch: pytest.MonkeyPatch
) -> None:
    """The side-car joins the bundle, which must not be taken for the one that was extracted."""
    monkeypatch.setenv("DOTNET_BUNDLE_EXTRACT_BASE_DIR", str(sandbox / "extracted"))
    flags = [*publishing.COMPOSITE, "-p:IncludeAllContentForSelfExtract=true"]
    app = publishing.publish("linux-x64", "--no-self-contained", *SINGLE_FILE, *flags)
    assert (
        json.loads(sandbox.run("optimize", "--json", "-o", "fast", "--", app).stdout)["sidecar"]
        == "hook"
    )
    assert_faster([app], [sandbox / "fast/app"])


def test_a_damaged_single_file_is_refused_or_compiled(sandbox: Sandbox, single_file: Path) -> None:
    whole = single_file.read_bytes()
    for seed in range(20):
        choose, damaged = random.Random(seed), bytearray(whole)
        damaged[-choose.randrange(1, 200)] = choose.choice([0, 1, ord("/"), 0x7F, 0xFF])
        single_file.write_bytes(damaged)
        result = sandbox.run("aot", single_file, "--all", "-o", "fast", status=None)
        assert result.returncode in (0, 1), seed


@pytest.mark.full
@pytest.mark.unsanitized
def test_a_trimmed_app(sandbox: Sandbox) -> None:
    app = publishing.publish("linux-x64", *TRIMMED)
    summary = json.loads(sandbox.run("optimize", "--json", "-o", "fast", "--", app).stdout)
    assert summary["images"][0]["name"] == "System.Private.CoreLib"
    assert_faster([app], [sandbox / "fast/app"])


@pytest.mark.full
@pytest.mark.unsanitized
@pytest.mark.parametrize("tiering", programs.TIERINGS.values(), ids=programs.TIERINGS)
def test_a_trimmed_app_with_cultures_and_tls(
    sandbox: Sandbox, monkeypatch: pytest.MonkeyPatch, tiering: dict[str, str]
) -> None:
    """ICU is the default of every project, though the other workloads do without it."""
    peers.debian("libicu72", "libssl3")
    sources = [workloads.SOURCES / "system_libraries/Program.cs"]
    app = publishing.publish(
        "linux-x64", *TRIMMED, "-p:InvariantGlobalization=false", sources=sources
    )
    monkeypatch.delenv("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT")
    for name, value in tiering.items():
        monkeypatch.setenv(name, value)
    sandbox.run("optimize", "-o", "fast", "--", app)
    assert_faster([app], [sandbox / "fast/app"], share=0.1)
    assert "Donnerstag, 29. Februar 2024" in workloads.run(sandbox / "fast/app")


@pytest.mark.full
@pytest.mark.unsanitized
@pytest.mark.parametrize("target", ELSEWHERE, ids=str)
def test_a_trimmed_and_compressed_single_file(tmp_path: Path, target: Target) -> None:
    app = publishing.publish(target.platform, *TRIMMED, *COMPRESSED)
    trace, profile = tmp_path / "app.nettrace", tmp_path / "app.mibc"
    workloads.record(trace, *target.emulator(), app)
    netpgo.run("create-mibc", "--trace", trace, "--reference", app, "--output", profile)
    summary = netpgo.run_json("aot", app, "--profile", profile, "-o", tmp_path / "fast")
    assert summary["target"] == target.platform and not summary["was_portable"]
    printed, left = programs.run_listing_jit(*target.emulator(), tmp_path / "fast" / app.name)
    # Not by the IL under Wine, which reports an overflowing division as one by zero.
    assert printed == workloads.run(publishing.publish("linux-x64", *TRIMMED))
    assert len(programs.first_compilations(left)) < summary["compiled"] / 4
    assert not any("AppContext:Setup" in method or "Program:Main" in method for method in left)


@pytest.mark.full
@pytest.mark.unsanitized
@pytest.mark.parametrize("target", targets.each(in_ci=[Target("linux-x64", "11")]))
@pytest.mark.parametrize("tiering", programs.TIERINGS.values(), ids=programs.TIERINGS)
def test_all_of_the_core_library(tmp_path: Path, target: Target, tiering: dict[str, str]) -> None:
    """Trimming would leave less of it. However compiled, it runs with tiering off, so that our code
    is never replaced."""
    app = languages.build("Constructs")
    launcher = target.self_contained(app, tmp_path / "app")
    strip_native_code(launcher.parent / "System.Private.CoreLib.dll")
    summary = netpgo.run_json(
        "aot", launcher.parent, "--all", "-o", tmp_path / "fast", env={**os.environ, **tiering}
    )
    assert summary["compiled"] > 20_000
    command = [*target.emulator(), tmp_path / "fast" / launcher.name]
    printed, jitted = programs.run_listing_jit(
        *command, env={**programs.NO_TIERING, "DOTNET_GCgen0size": "10000"}
    )
    assert printed == Target("linux-x64", target.runtime).run(app)
    assert not any(method.startswith("System.String:Concat") for method in jitted)


@pytest.mark.full
@pytest.mark.unsanitized
@pytest.mark.parametrize("target", targets.each(in_ci=[Target("linux-x64", "11")]))
def test_the_public_methods_of_the_framework(tmp_path: Path, target: Target) -> None:
    """Seeded calls, judged by the framework as shipped. The profile adds generic instantiations."""
    target = target.with_recent_wine()
    launcher = target.self_contained(workloads.build("PublicApi"), tmp_path / "app")

    def results(folder: Path) -> tuple[str, list[str]]:
        command = [*target.emulator(), folder / launcher.name]
        return programs.run_listing_jit(*command, 1, 20, env=programs.NO_TIERING)

    expected = results(launcher.parent)[0].splitlines()
    for file in launcher.parent.glob("System.*.dll"):
        strip_native_code(file)
    trace = workloads.record(tmp_path / "app.nettrace", *target.emulator(), launcher, 2, 2)
    netpgo.run("create-mibc", "-t", trace, "-r", launcher.parent, "-o", tmp_path / "app.mibc")
    flags: list[Word] = ["--all", "--profile", tmp_path / "app.mibc", "-o", tmp_path / "fast"]
    for tiering in programs.TIERINGS.values():
        netpgo.run("aot", launcher.parent, *flags, env={**os.environ, **tiering})
        printed, jitted = results(tmp_path / "fast")
        assert printed.splitlines() == expected and len(expected) > 7000
        assert not any(method.startswith("System.Decimal:") for method in jitted)


@pytest.fixture
def host(sandbox: Sandbox) -> Path:
    """Two plug-ins with different builds of one library, and assemblies that are only data."""

    def build(name: str, source: str, *references: Path, define: str = "FIRST") -> Path:
        sources = [workloads.SOURCES / f"plugins/{source}.cs"]
        flags = [f"-define:{define}"]
        return workloads.build(
            name, sources=sources, references=references, options=flags, library=source != "Host"
        )

    contract = build("Contract", "Contract")
    app = Path(shutil.copytree(build("Host", "Host", contract).parent, sandbox / "app"))
    for name in "First", "Second":
        plugin = build(name, "Plugin", contract, build("Helper", "Helper", define=name.upper()))
        shutil.copytree(plugin.parent, app / "plugins" / name)
    shutil.copytree(plugin.parent, app / "wwwroot/download")
    shutil.copytree(contract.parent, app / "templates")
    return app / "Host.dll"


def test_plug_ins(sandbox: Sandbox, host: Path) -> None:
    words = ["--json", "-o", "fast", "--save-profile", "app.mibc", "--", peers.dotnet(), host]
    result = sandbox.run("optimize", *words)
    images = {image["name"] for image in json.loads(result.stdout)["images"]}
    assert {"Host", "plugins/First/First", "plugins/Second/Helper"} <= images
    assert "warning" not in result.stderr
    left = assert_faster([peers.dotnet(), host], [peers.dotnet(), sandbox / "fast/Host.dll"])
    assert [
        method for method in left if re.search(r"\b(List|Shared|Plugin|Helper)\b", method)
    ] == []
    for data in "wwwroot", "templates":
        assert contents(sandbox / "fast" / data) == contents(host.parent / data)
    assert (
        json.loads(sandbox.run("check", "app.mibc", "-r", host.parent, "--json").stdout)["stale"]
        == []
    )

    for folder in host.parent, sandbox / "fast":  # an update of one plug-in's library
        shutil.copy(host.parent / "plugins/Second/Helper.dll", folder / "plugins/First")
    assert_faster([peers.dotnet(), host], [peers.dotnet(), sandbox / "fast/Host.dll"], share=1)


def test_without_a_profile_a_plug_in_is_known_by_its_manifest(sandbox: Sandbox, host: Path) -> None:
    (host.parent / "plugins/Second/Second.deps.json").write_text("{}")
    images = json.loads(sandbox.run("aot", host, "--all", "-o", "fast", "--json").stdout)["images"]
    assert {Path(image["name"]).parent.name for image in images} == {"", "Second"}
    assert_faster([peers.dotnet(), host], [peers.dotnet(), sandbox / "fast/Host.dll"], share=1)


def test_a_missing_plug_in_is_named(sandbox: Sandbox, host: Path) -> None:
    profile = programs.profile(sandbox / "app.mibc", peers.dotnet(), host)
    shutil.rmtree(host.parent / "plugins/First")
    assert "lack, of First\n" in sandbox.run("aot", host, "--profile", profile, "-o", "fast").stderr


def test_in_place_and_back(sandbox: Sandbox, host: Path) -> None:
    """A script cannot be pointed at a copy, and this app needs a folder beside its own."""
    original = Path(shutil.copytree(host.parent, sandbox / "original")) / host.name
    (sandbox / "script").write_text(f"#!/bin/sh\nexec {peers.dotnet()} {host}\n")
    host.chmod(0o664)
    words = ["--in-place", "--rounds", 1, "--json", "--", peers.executable(sandbox / "script")]
    summary = json.loads(sandbox.run("optimize", *words, umask=0o077).stdout)
    assert summary["after"]["jit_methods"] < summary["before"]["jit_methods"] / 2
    assert_faster([peers.dotnet(), original], [peers.dotnet(), host])
    assert host.stat().st_mode & 0o777 == 0o664
    assert {name for name in contents(host.parent) if name.endswith(".dll")} <= set(
        contents(original.parent)
    )
    assert "--restore" in sandbox.run("aot", host, "--all", "--in-place", status=1).stderr
    sandbox.run("aot", host.parent, "--restore")
    assert contents(host.parent) == contents(original.parent)
    assert "nothing to restore" in sandbox.run("aot", host, "--restore", status=1).stderr


def test_the_way_back_keeps_an_update(sandbox: Sandbox) -> None:
    app = Path(shutil.copytree(recordings.generics().parent, sandbox / "app"))
    before = contents(app)
    sandbox.run("aot", app, "--all", "--in-place")
    (app / "shapes.dll").write_bytes(b"a newer build")
    assert "shapes.dll has changed" in sandbox.run("aot", app, "--restore").stderr
    assert contents(app) == {**before, "shapes.dll": b"a newer build"}


@pytest.mark.unsanitized
def test_a_startup_hook_in_place(sandbox: Sandbox) -> None:
    original = programs.composite(languages.build("Constructs"), sandbox / "original")
    app = Path(shutil.copytree(original.parent, sandbox / "app")) / original.name
    result = sandbox.run("optimize", "--in-place", "--json", "--", peers.dotnet(), app)
    assert json.loads(result.stdout)["sidecar"] == "hook"
    assert_faster([peers.dotnet(), original], [peers.dotnet(), app])
    sandbox.run("aot", app, "--restore")
    assert contents(app.parent) == contents(original.parent)


IMPORT = f"""<Import Project="{ROOT}/formats/packaging/netpgo.targets" />
  <ItemGroup>
    <Content Include="data/notes.txt" CopyToPublishDirectory="PreserveNewest"
             ExcludeFromSingleFile="true" />
    <NetPgoProfile Include="app.mibc" />
  </ItemGroup>"""


@pytest.mark.full
@pytest.mark.unsanitized
def test_publishing_a_trimmed_single_file_with_a_profile(sandbox: Sandbox) -> None:
    project, plain = sandbox / "project", publishing.publish("linux-x64", *TRIMMED)
    publishing.write_project(project, publishing.CONSTRUCTS, IMPORT)
    (project / "data").mkdir()
    (project / "data/notes.txt").write_text("kept")
    sandbox.run("optimize", "-o", "fast", "--save-profile", project / "app.mibc", "--", plain)
    flags = ["-r", "linux-x64", *TRIMMED, *SINGLE_FILE, f"-p:NetPgoPath={PROGRAM}"]
    assert "warning" not in publishing.publish_project(project, sandbox / "out", *flags)
    assert set(contents(sandbox / "out")) == {"app", "app.pdb", "data/notes.txt"}
    assert_faster([plain], [sandbox / "out/app"], share=0.25)
