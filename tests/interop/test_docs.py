"""Every command in the manual runs, in the order given, and every link leads somewhere."""

import os
import re
import shutil
import signal
import zipfile
from pathlib import Path

import pytest

from support import native, peers, workloads
from support.netpgo import BUILD, ROOT, corpus, run
from support.sandbox import Sandbox, free_port

pytestmark = pytest.mark.unsanitized

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# ./dev is left out: it is what runs this test.
PROGRAMS = ("netpgo", "dotnet", "crossgen2", "babeltrace2", "sqlite3", "cc", "export", "./a.out")
# These wait for an app that is started elsewhere. They are run until they say so.
WAITING = ("netpgo route", "--diagnostic-port", "--dsrouter")


def commands_of(page: Path) -> list[str]:
    text = page.read_text().replace("\\\n", "")
    lines = re.findall(r"^```sh\n(.*?)^```|^ {4}(\S[^\n]*)", text, re.MULTILINE | re.DOTALL)
    candidates = [line for block, single in lines for line in (block + single).splitlines()]
    return [line for line in candidates if line.split()[0] in PROGRAMS]


@pytest.fixture(name="examples", scope="module")
def files_that_the_manual_names(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("manual")
    sources = [workloads.SOURCES / "generics/Program.cs", workloads.SOURCES / "shapes/Shapes.cs"]
    app = workloads.build("app", sources=sources).parent
    for name in (".", "publish", "bin/publish", "obj/Release/net10.0-android/android-arm64/linked"):
        shutil.copytree(app, folder / name, dirs_exist_ok=True)
    for name in ("web", "server"):
        shutil.copytree(
            workloads.build(name, web=True).parent, folder / "server", dirs_exist_ok=True
        )
    providers = f"{workloads.PGO_PROVIDER},Microsoft-DotNETCore-SampleProfiler:0:5"
    trace = folder / "app.nettrace"
    workloads.record(trace, peers.dotnet(), app / "app.dll", providers=providers)
    for name in ("android", "server"):
        shutil.copy(trace, folder / f"{name}.nettrace")
    (folder / "runs").mkdir()
    for name in ("app", "old", "new", "desktop", "runs/1", "runs/2"):
        run("create-mibc", "-t", trace, "-o", folder / f"{name}.mibc")
    (folder / "build").symlink_to(BUILD)
    (folder / "out").mkdir()
    return folder


def add_peers(page: Path, sandbox: Sandbox) -> None:
    (sandbox / "tools/platform-tools").mkdir(parents=True)
    (sandbox / "tools/platform-tools/adb").symlink_to("/bin/true")
    (sandbox / "tools/crossgen2").symlink_to(str(peers.crossgen2()[0]))
    sandbox.env[
        "PATH"
    ] = f"{BUILD}:{sandbox / 'tools'}:{peers.dotnet().parent}:{os.environ['PATH']}"
    sandbox.env.update(FRAMEWORK=str(peers.framework()), ANDROID_HOME=str(sandbox / "tools"))
    if page.stem == "native":
        listings = dict(re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S)[::-1])
        shutil.copy(native.from_source("lib", listings["csharp"]), sandbox / "lib.dll")
        (sandbox / "main.c").write_text(listings["c"])
        sandbox.env["LIBRARY_PATH"] = str(BUILD)
    if page.stem == "babeltrace":
        peers.debian("babeltrace2")
        shutil.copy(corpus("traces/core31-lttng.trace.zip"), sandbox / "app.trace.zip")
        with zipfile.ZipFile(sandbox / "app.trace.zip") as archive:
            archive.extractall(sandbox / "lttng-session")


def for_this_machine(command: str, sandbox: Sandbox) -> str:
    """The manual's process id, port and duration stand for the reader's own."""
    if "4242" in command:
        app = sandbox.start(peers.dotnet(), workloads.build("tracee"))
        command = command.replace("4242", app.wait_for(r"ready (\d+)")[1]).replace("30s", "100ms")
    if "measure" in command:  # a test must not depend on the clock
        command = command.replace(" -- ", " --rounds 1 -- ")
        command = command.replace("--baseline", "--tolerance 1000000 --baseline")
    if "--dsrouter" in command:
        command += " --tcp-listen 127.0.0.1:9001"
    return command.replace("9001", str(free_port()))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands_of(page)], ids=os.path.basename
)
def test_the_commands_of_a_page(examples: Path, sandbox: Sandbox, page: Path) -> None:
    shutil.copytree(examples, sandbox.folder, symlinks=True, dirs_exist_ok=True)
    add_peers(page, sandbox)
    exports = ""
    for command in commands_of(page):
        if command.startswith("export"):
            exports += f"{command}\n"
            continue
        script = f"{exports}exec {for_this_machine(command, sandbox)}"
        running = sandbox.start("bash", "-c", script)
        if any(sign in command for sign in WAITING):
            running.wait_for("(?i)waiting|listening")
            running.process.send_signal(signal.SIGINT)
            running.process.wait()
        else:
            assert running.process.wait() == 0, f"{command}\n{running.said()[-2000:]}"


@pytest.mark.parametrize("page", PAGES, ids=os.path.basename)
def test_the_links_of_a_page(page: Path) -> None:
    for file, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
        assert not anchor or anchor in slugs, f"{file}#{anchor}"
