"""`dotnet publish` with a profile: the package NetPgo.Build, and netpgo.targets by itself."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from support import peers, reference, workloads
from support.converting import ONLY_THE_APP, convert
from support.netpgo import FIXTURES, PROGRAM, ROOT, Word, run
from support.profiles import entries

pytestmark = pytest.mark.unsanitized
TARGETS = ROOT / "formats/packaging/netpgo.targets"
PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>{framework}</TargetFramework>
    <OutputType>Exe</OutputType>
    <AllowUnsafeBlocks>true</AllowUnsafeBlocks>
    <NuGetAudit>false</NuGetAudit>
  </PropertyGroup>
  <ItemGroup>
    <Content Include="data/notes.txt" CopyToPublishDirectory="PreserveNewest" />
    <NetPgoProfile Include="app.mibc" />
  </ItemGroup>
  {netpgo}
</Project>"""
BY_PACKAGE = '<ItemGroup><PackageReference Include="NetPgo.Build" Version="*" /></ItemGroup>'
BY_IMPORT = f"""<PropertyGroup><NetPgoPath>{PROGRAM}</NetPgoPath></PropertyGroup>
  <Import Project="{TARGETS}" />"""


class Project:
    """The generics workload as one assembly, with a profile of its run."""

    def __init__(self, folder: Path, framework: str = "net10.0", netpgo: str = BY_IMPORT) -> None:
        self.folder = folder
        self.env = {"NUGET_PACKAGES": str(peers.TOOLS / "publishing")}
        (folder / "data").mkdir(parents=True)
        (folder / "data/notes.txt").write_text("kept")
        (folder / "app.csproj").write_text(PROJECT.format(framework=framework, netpgo=netpgo))
        names = ("generics/Program.cs", "shapes/Shapes.cs")
        sources = [Path(shutil.copy(workloads.SOURCES / name, folder)) for name in names]
        built = workloads.build("app", sources=sources)
        trace = workloads.record(folder.with_name("app.nettrace"), peers.dotnet(), built)
        run("create-mibc", "-t", trace, "-o", folder / "app.mibc")
        self.output = folder.with_name("published")

    def publish(self, *words: Word) -> str:
        command = ["publish", "--disable-build-servers", "-o", self.output, *words]
        return workloads.run(peers.dotnet(), *command, cwd=self.folder, env=self.env)

    def jitted(self) -> list[str]:
        command = [peers.dotnet(), self.output / "app.dll"]
        trace = workloads.record(self.output.with_name("run.nettrace"), *command)
        return reference.trace_event_origins(trace)[1]

    def made(self, pattern: str) -> Path:
        (file,) = self.folder.glob(f"obj/**/{pattern}")
        return file


def said_by_netpgo(printed: str) -> str:
    (line,) = {line.strip() for line in printed.splitlines() if re.search("netpgo:|NETPGO", line)}
    return line


def test_the_backend_compiles_once_for_a_named_platform(tmp_path: Path) -> None:
    project = Project(tmp_path / "my $(app) `x`")
    assert "its backend compiled" in said_by_netpgo(project.publish("-r", "linux-x64"))
    compiled, image = project.jitted(), project.made("netpgo/output/app.dll")
    assert (project.output / "data/notes.txt").read_text() == "kept"

    first = image.stat().st_mtime_ns
    assert "its backend compiled" in said_by_netpgo(project.publish("-r", "linux-x64"))
    assert image.stat().st_mtime_ns == first

    assert "NETPGO002" in (said := said_by_netpgo(project.publish())) and "-r RID" in said
    assert len(compiled) < len(project.jitted()) / 4


@pytest.mark.full
def test_a_change_compiles_again_and_a_stale_profile_warns(tmp_path: Path) -> None:
    project = Project(tmp_path / "app")
    project.publish("-r", "linux-x64")
    run("create-mibc", "--assembly", project.made("netpgo/input/app.dll"), "-o", tmp_path / "all")
    shutil.copyfile(tmp_path / "all", project.folder / "app.mibc")
    project.publish("-r", "linux-x64")
    assert "NeverCalled" in project.made("methods.map").read_text()

    source = project.folder / "Program.cs"
    source.write_text(source.read_text().replace("Overload", "Renamed"))
    said = project.publish("-r", "linux-x64")
    assert re.search(r"warning NETPGO001: the profile is stale.* of \d+ in app\b", said)
    assert "Overload" not in project.made("methods.map").read_text()

    assert "netpgo:" not in project.publish("-r", "linux-x64", "-p:NetPgoEnabled=false")
    assert (project.output / "app.dll").read_bytes() == project.made(
        "linux-x64/app.dll"
    ).read_bytes()


@pytest.fixture(name="feed", scope="module")
def packed(tmp_path_factory: pytest.TempPathFactory) -> Path:
    feed = tmp_path_factory.mktemp("feed")
    (feed / "linux-x64").mkdir()
    shutil.copy(PROGRAM, feed / "linux-x64")
    workloads.run(sys.executable, ROOT / "src/release/pack.py", feed)
    return feed


def with_the_package(folder: Path, feed: Path, framework: str) -> Project:
    """In an empty home, with nothing of netpgo's but the feed."""
    project = Project(folder / "app", framework, BY_PACKAGE)
    (folder / "home").mkdir()
    project.env = {"HOME": str(folder / "home"), "NUGET_PACKAGES": str(folder / "home/packages")}
    project.env["RestoreAdditionalProjectSources"] = str(feed)
    return project


@pytest.mark.full
def test_the_package_speeds_up_net10(tmp_path: Path, feed: Path) -> None:
    project = with_the_package(tmp_path, feed, "net10.0")
    project.publish("-r", "linux-x64", "-p:NetPgoEnabled=false")
    plain = project.jitted()
    (program,) = tmp_path.glob("home/packages/netpgo.build/*/tools/linux-x64/netpgo")
    program.chmod(0o644)
    assert "its backend compiled" in said_by_netpgo(project.publish("-r", "linux-x64"))
    print(f"{len(plain)} methods for the JIT, then {len(project.jitted())}")
    assert len(project.jitted()) < len(plain) / 4


@pytest.mark.full
def test_another_platforms_framework_is_fetched(tmp_path: Path, feed: Path) -> None:
    project = with_the_package(tmp_path, feed, "net10.0")
    assert "methods for win-x64" in said_by_netpgo(project.publish("-r", "win-x64"))
    image = (project.output / "app.dll").read_bytes()
    assert image[image.index(b"PE\0\0") + 4 :][:2] == (0x8664).to_bytes(2, "little")
    assert not (project.output / "System.Private.CoreLib.dll").exists()


PARTIAL = ["-p:PublishReadyToRun=true", "-p:PublishReadyToRunCrossgen2ExtraArgs=--partial%3B--map"]


def assert_compiled_by_profile(listing: Path) -> None:
    compiled = " ".join(re.findall(r"(\S+)\s+\(MethodWithGCInfo\)", listing.read_text()))
    assert "Signatures__Overload" in compiled and not re.search(r"Generics\S*Never", compiled)


@pytest.mark.full
def test_the_package_hands_net8s_profile_to_crossgen2(tmp_path: Path, feed: Path) -> None:
    project = with_the_package(tmp_path, feed, "net8.0")
    said = said_by_netpgo(project.publish("-r", "linux-x64"))
    assert "does not compile for .NET 8 on linux-x64. Set PublishReadyToRun" in said
    assert "to crossgen2" in said_by_netpgo(project.publish("-r", "linux-x64", *PARTIAL))
    assert_compiled_by_profile(listing := project.made("R2R/app*.map"))
    first = listing.stat().st_mtime_ns
    project.publish("-r", "linux-x64", *PARTIAL)
    assert listing.stat().st_mtime_ns == first


@pytest.mark.full
def test_crossgen2_gets_what_the_backend_cannot_take(tmp_path: Path) -> None:
    project = Project(tmp_path / "app")
    flags = ["-r", "linux-x64", "--self-contained", "-p:PublishReadyToRunComposite=true"]
    assert "to crossgen2" in said_by_netpgo(project.publish(*flags, *PARTIAL))
    assert_compiled_by_profile(project.made("R2R/app*.map"))
    workloads.run(project.output / "app", env={"DOTNET_ROOT": str(peers.dotnet().parent)})


@pytest.mark.full
def test_the_backend_adds_a_side_car_to_ready_to_run(tmp_path: Path) -> None:
    project = Project(tmp_path / "app")
    said = said_by_netpgo(project.publish("-r", "linux-x64", "-p:PublishReadyToRun=true"))
    assert re.search(r"compiled [1-9]\d+ methods for linux-x64, after crossgen2", said)
    assert not any("Overload" in method for method in project.jitted())


@pytest.mark.full
def test_ilc_is_handed_the_profile(tmp_path: Path) -> None:
    project = Project(tmp_path / "app")
    flags = ["-r", "linux-x64", "-p:PublishAot=true", "-p:CppCompilerAndLinker=gcc"]
    assert "to ILC" in said_by_netpgo(project.publish(*flags))
    assert f"--mibc:{project.made('profile-*.mibc')}" in project.made("app.ilc.rsp").read_text()
    workloads.run(project.output / "app")


@pytest.mark.parametrize(
    "target, item, settings",
    [
        (
            "_AndroidAotCompilation",
            "AndroidAotProfile",
            "TargetPlatformIdentifier=android;AotAssemblies=true;AndroidEnableProfiledAot=true",
        ),
        (
            "_WasmAotCompileApp",
            "AotProfilePath",
            "RuntimeIdentifier=browser-wasm;RunAOTCompilation=true",
        ),
    ],
    ids=["android", "browser"],
)
def test_mono_is_handed_an_aotprofile(
    tmp_path: Path, target: str, item: str, settings: str
) -> None:
    """No workload can be installed here, so an empty target stands where each has its compiler."""
    trace = FIXTURES / "mono.nettrace.gz"
    profile = convert(trace, tmp_path, *ONLY_THE_APP).profile
    (tmp_path / "stand-in.proj").write_text(
        f'<Project>{BY_IMPORT}<ItemGroup><NetPgoProfile Include="{profile}" /></ItemGroup>'
        f'<Target Name="{target}" /></Project>'
    )
    settings += ";UseMonoRuntime=true;TargetFrameworkVersion=v10.0;IntermediateOutputPath=obj/"
    words = [f"-t:{target}", f"-p:{settings}", f"-getItem:{item}", "-nodeReuse:false"]
    (handed,) = json.loads(workloads.run(peers.dotnet(), "msbuild", *words, cwd=tmp_path))["Items"][
        item
    ]
    assert Path(handed["FullPath"]).read_bytes().startswith(b"AOTPROFILE")
    assert any("Mobile.Calls.All" in name for name in entries(Path(handed["FullPath"])))
