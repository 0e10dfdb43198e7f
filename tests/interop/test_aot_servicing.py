"""Images and side-cars, after what they were compiled against has changed."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import netpgo, peers, programs, workloads

SOURCES = workloads.SOURCES / "serviced"
OTHER_PATCH = "10.0.0"


def library(*options: str) -> Path:
    return workloads.build(
        "Library", sources=[SOURCES / "Library.cs"], library=True, options=options
    )


@pytest.mark.parametrize("precompiled", [False, True])
def test_a_swapped_dependency(precompiled: bool, tmp_path: Path) -> None:
    built = workloads.build("serviced", sources=[SOURCES / "Program.cs"], references=[library()])
    app = Path(shutil.copytree(built.parent, tmp_path / "app")) / built.name
    if precompiled:  # its generics then go to the side-car
        shutil.copy(programs.precompile(library(), tmp_path / "r2r"), app.parent)
    profile = programs.profile(tmp_path / "app.mibc", peers.dotnet(), app)
    output = tmp_path / "out" / app.name
    netpgo.run("aot", app.parent, "--profile", profile, "-o", output.parent)
    older, compiled = programs.run_listing_jit(peers.dotnet(), output, env=programs.NO_TIERING)
    assert older == workloads.run(peers.dotnet(), app)
    assert not [method for method in compiled if "Program" in method or "Library" in method]
    assert netpgo.run_json("check", output.parent)["percent"] == 100

    for folder in (app.parent, output.parent):
        shutil.copy(library("-define:NEWER"), folder)
    newer, compiled = programs.run_listing_jit(peers.dotnet(), output, env=programs.NO_TIERING)
    assert newer == workloads.run(peers.dotnet(), app) != older
    assert not [method for method in compiled if "StandsAlone" in method]
    checked = netpgo.run_json("check", output.parent)
    assert 0 < checked["applying"] < checked["methods"]
    assert [change["cause"] for change in checked["changes"]] == ["the build of Library"]
    assert "below" in netpgo.run("check", output.parent, "--min-resolved", 100, status=1).stderr


@pytest.fixture(scope="module")
def precompiled_app(tmp_path_factory: pytest.TempPathFactory) -> tuple[Path, Path]:
    """A composite app, with a deps.json as `dotnet publish` writes one, and its profile."""
    folder = tmp_path_factory.mktemp("precompiled")
    app = programs.composite(programs.build("Yaml"), folder / "app")
    files = sorted(app.parent.glob("*.dll"))
    assets: dict[str, object] = {
        f"{file.stem}/1.0.0": {"runtime": {file.name: {}}} for file in files
    }
    libraries = {name: {"type": "project", "serviceable": False, "sha512": ""} for name in assets}
    dependencies = {
        "runtimeTarget": {"name": "net"},
        "targets": {"net": assets},
        "libraries": libraries,
    }
    app.with_suffix(".deps.json").write_text(json.dumps(dependencies))
    return app, programs.profile(folder / "app.mibc", peers.dotnet(), app, programs.TRAINING_SEED)


def test_a_hook_for_a_precompiled_app(precompiled_app: tuple[Path, Path], tmp_path: Path) -> None:
    app, profile = precompiled_app
    summary = netpgo.run_json("aot", app.parent, "--profile", profile, "-o", tmp_path / "out")
    assert summary["sidecar"] == "hook"
    moved = (tmp_path / "out").rename(tmp_path / "moved elsewhere")
    changed = [
        file.stem
        for file in sorted(app.parent.glob("*.dll"))
        if file.read_bytes() != (moved / file.name).read_bytes()
    ]
    assert changed == [each["name"] for each in summary["stamped"]] == ["YamlDotNet"]
    expected, before = programs.run_listing_jit(peers.dotnet(), app, 2)
    output, after = programs.run_listing_jit(peers.dotnet(), moved / app.name, 2)
    assert output == expected
    assert len(programs.first_compilations(after)) < len(programs.first_compilations(before)) / 3


def test_a_hook_changes_no_setting(precompiled_app: tuple[Path, Path], tmp_path: Path) -> None:
    app, profile = precompiled_app
    folder = Path(shutil.copytree(app.parent, tmp_path / "app"))
    name = f"{app.stem}.runtimeconfig.json"
    config = json.loads((folder / name).read_text())
    settings = {
        "Folder": "C:\\logs\\",
        "Words": 'two "quoted" words /* 1 */',
        "Address": "http://localhost:80",
        "Numbers": [2**64 - 1, -(2**53) - 1, 1.0],
    }
    config["runtimeOptions"]["configProperties"] = settings
    (folder / name).write_text('\ufeff// 5" disk\r\n{ /* 2 */' + json.dumps(config)[1:])
    netpgo.run("aot", folder, "--profile", profile, "-o", tmp_path / "out")
    written = json.loads((tmp_path / "out" / name).read_text())["runtimeOptions"]
    assert repr(written["configProperties"]) == repr(settings | {"STARTUP_HOOKS": "netpgo.sidecar"})


def test_no_hook_where_it_would_not_pay(tmp_path: Path) -> None:
    app = programs.composite(workloads.build("hello"), tmp_path / "app")
    profile = programs.profile(tmp_path / "app.mibc", peers.dotnet(), app)
    assert not netpgo.run_json("aot", app.parent, "--profile", profile, "-o", tmp_path / "out")[
        "sidecar"
    ]
    for file in app.parent.iterdir():
        assert file.read_bytes() == (tmp_path / "out" / file.name).read_bytes()
    assert "no side-car" in netpgo.run("check", tmp_path / "out", status=1).stderr


@pytest.mark.full
def test_another_patch_of_the_framework(tmp_path: Path) -> None:
    app, older = workloads.build("web", web=True), peers.host(OTHER_PATCH)
    profile = programs.profile(tmp_path / "app.mibc", older, app)
    names = "Microsoft.NETCore.App", "Microsoft.AspNetCore.App"
    frameworks = [
        word for name in names for word in ("--framework", peers.framework(OTHER_PATCH, name))
    ]
    output = tmp_path / "out" / app.name
    netpgo.run("aot", app.parent, "--profile", profile, *frameworks, "-o", output.parent)
    checked = netpgo.run_json("check", output.parent)
    assert 80 <= checked["percent"] and checked["methods"] > 500
    assert workloads.run(peers.dotnet(), output) == workloads.run(peers.dotnet(), app)
    counts = []
    for index, each in enumerate((app, output)):
        # The runtime can crash at exit while another thread adds to the listing, whatever the code.
        listing = tmp_path / f"{index}.txt"
        env = {**os.environ, **programs.jit_listing_settings(listing)}
        subprocess.run([peers.dotnet(), each], env=env, capture_output=True, timeout=300)
        counts.append(len(programs.first_compilations(programs.read_jit_listing(listing))))
    assert counts[1] < 0.2 * counts[0]


def large_project(folder: Path) -> list[Path]:
    """Some 25,000 lines: workloads of ours, many times over in namespaces of their own."""
    texts = [(SOURCES / name).read_text() for name in ("Library.cs", "Program.cs")]
    texts += [
        (workloads.SOURCES / "layouts" / name).read_text() for name in ("Oddities.cs", "Program.cs")
    ]
    files = []
    for copy in range(70):
        for index, text in enumerate(texts):
            text = re.sub(r"(?m)^(using|namespace) (Library|Oddities);", rf"\1 \g<2>{copy};", text)
            files.append(folder / f"File{copy}_{index}.cs")
            is_placed = "\nnamespace " in text
            files[-1].write_text(text if is_placed else f"namespace Copy{copy}_{index};\n{text}")
    return files


@pytest.mark.full
def test_the_sdks_compiler_builds_the_same_bytes(tmp_path: Path) -> None:
    csc = programs.compiler(tmp_path / "csc")
    hello = workloads.SOURCES / "hello/Program.cs"
    profile = programs.profile(
        tmp_path / "csc.mibc", *programs.compiler_command(csc, tmp_path / "h.dll", hello)
    )
    netpgo.run("aot", csc.parent, "--profile", profile, "-o", tmp_path / "fast")
    sources = large_project(tmp_path)
    built: list[bytes] = []
    for each in (csc, tmp_path / "fast/csc.dll"):
        output = tmp_path / f"{len(built)}/project.dll"
        output.parent.mkdir()
        workloads.run(
            *programs.compiler_command(each, output, *sources),
            "-target:library",
            env=programs.NO_TIERING,
        )
        built.append(output.read_bytes())
    assert built[0] == built[1] and len(built[0]) > 500_000
