"""How `aot` and `check` learn what an app runs on, and what they refuse."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

import pytest

from support import netpgo, peers, programs, recordings, targets, workloads
from support.netpgo import Word
from support.targets import Target


@pytest.fixture
def app(tmp_path: Path) -> Path:
    return Path(shutil.copytree(workloads.build("hello").parent, tmp_path / "app")) / "hello.dll"


def aot(app: Path, *flags: Word, **options: Any) -> Any:
    return netpgo.run_json("aot", app, "--all", "-o", app.parents[1] / "out", *flags, **options)


def refusal(app: Path, *flags: Word, status: int = 1) -> str:
    output = app.parents[1] / "refused"
    said = netpgo.run("aot", app, "--all", "-o", output, *flags, status=status).stderr
    assert not output.exists()
    return said


def publish_for(app: Path, identifier: str) -> None:
    """Writes the deps.json that `dotnet publish -r` writes."""
    name, library = f".NETCoreApp,Version=v10.0/{identifier}", f"{app.stem}/1.0.0"
    dependencies = {
        "runtimeTarget": {"name": name},
        "targets": {name: {library: {"runtime": {app.name: {}}}}},
        "libraries": {library: {"type": "project", "serviceable": False, "sha512": ""}},
    }
    app.with_suffix(".deps.json").write_text(json.dumps(dependencies))


def ask_for(app: Path, version: str, **settings: str) -> None:
    framework = {"name": targets.FRAMEWORK, "version": version}
    options: dict[str, object] = {"framework": framework}
    config = {"runtimeOptions": options | settings}
    app.with_suffix(".runtimeconfig.json").write_text(json.dumps(config))


def assert_compiled(*command: Word) -> None:
    printed, jitted = programs.run_listing_jit(*command)
    assert printed == "Hello, world\n" and not any("<Main>" in method for method in jitted)


def test_a_portable_app_is_said_to_lose_that(app: Path, tmp_path: Path) -> None:
    said = netpgo.run("aot", app, "--all", "-o", tmp_path / "out").stdout
    assert "for .NET 10 on linux-x64" in said and "runs only on linux-x64" in said
    publish_for(app, "linux-x64")
    assert "runs only" not in netpgo.run("aot", app, "--all", "-o", tmp_path / "out").stdout


@pytest.mark.parametrize(
    "identifier, target", [("rhel.9-x64", "linux-x64"), ("linux-musl-x64", "linux-musl-x64")]
)
def test_identifiers_that_share_the_linux_images(app: Path, identifier: str, target: str) -> None:
    publish_for(app, identifier)
    assert aot(app)["target"] == target
    assert_compiled(peers.dotnet(), app.parents[1] / "out" / app.name)


@pytest.mark.parametrize("identifier", ["osx-arm64", "osx-x64", "win-x86", "linux-arm"])
def test_refuses_a_platform_that_is_no_target(app: Path, identifier: str) -> None:
    assert f"cannot compile for {identifier}" in refusal(app, "--target", identifier, status=2)
    publish_for(app, identifier)
    said = refusal(app)
    assert f"cannot compile for {identifier}" in said and "crossgen2" in said
    assert f"was built for {identifier}" in refusal(app, "--target", "linux-x64", status=2)


def test_an_assembly_can_tie_an_app_to_a_processor(tmp_path: Path) -> None:
    built = workloads.build("hello", options=["-platform:x86"])
    app = Path(shutil.copytree(built.parent, tmp_path / "app")) / built.name
    assert "cannot compile for linux-x86" in refusal(app)


def test_the_runtime_is_the_one_that_the_host_would_take(app: Path) -> None:
    ask_for(app, "8.0.0")
    assert "runs on .NET 8" in refusal(app)
    assert aot(app, "--framework", peers.framework())["dotnet"] == 10
    assert aot(app, env={**os.environ, "DOTNET_ROLL_FORWARD": "LatestMajor"})["dotnet"] >= 10
    ask_for(app, "8.0.0", rollForward="Major")
    assert aot(app, env={**os.environ, "DOTNET_ROOT": str(peers.dotnet().parent)})["dotnet"] == 10
    assert_compiled(peers.dotnet(), app.parents[1] / "out" / app.name)
    ask_for(app, "11.0.0")
    assert "needs .NET 11" in refusal(app, "--framework", peers.framework())


def test_check_refuses_images_that_the_app_cannot_run(tmp_path: Path) -> None:
    app, output = recordings.generics(), tmp_path / "out"
    profile = programs.profile(tmp_path / "app.mibc", peers.dotnet(), app)
    netpgo.run("aot", app, "--profile", profile, "-o", output)
    assert netpgo.run_json("check", output)["percent"] == 100
    flags = ["--reference", peers.framework("11")]
    assert "not compiled for .NET 11" in netpgo.run("check", output, *flags, status=1).stderr
    publish_for(output / app.name, "osx-arm64")
    assert "cannot compile for osx-arm64" in netpgo.run("check", output, status=1).stderr


@pytest.mark.parametrize("target", targets.each())
def test_the_target_comes_from_the_app(app: Path, tmp_path: Path, target: Target) -> None:
    """With a profile from this machine, and a framework from NuGet's cache or the app's folder."""
    profile = programs.profile(tmp_path / "app.mibc", peers.dotnet(), app)
    launcher = target.self_contained(app, tmp_path / "whole")
    netpgo.run("aot", launcher.parent, "--profile", profile, "-o", tmp_path / "fast")
    assert_compiled(*target.emulator(), tmp_path / "fast" / launcher.name)

    publish_for(app, target.platform)
    ask_for(app, f"{target.runtime}.0.0")
    cache = {**os.environ, "NUGET_PACKAGES": str(tmp_path / "cache")}
    if target.platform != targets.HOST_PLATFORM:
        said = netpgo.run("aot", app, "--all", "-o", tmp_path / "out", env=cache, status=1).stderr
        assert f"dotnet restore -r {target.platform}" in said
    if target != targets.HOST:
        pack = tmp_path / "cache" / f"{targets.FRAMEWORK}.runtime.{target.platform}".lower()
        pack.mkdir(parents=True)
        (pack / peers.RUNTIMES[target.runtime]).symlink_to(target.pack().parents[1])
    summary = aot(app, env=cache)
    assert (summary["target"], summary["dotnet"]) == (target.platform, int(target.runtime))
    assert_compiled(*target.command(tmp_path / "out" / app.name))
