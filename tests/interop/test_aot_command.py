"""What `aot` reads, writes, reports and refuses."""

import json
import os
import random
import resource
import shutil
from pathlib import Path

import pytest

from support import netpgo, peers, programs, workloads


@pytest.fixture
def app(tmp_path: Path) -> Path:
    return Path(shutil.copytree(workloads.build("hello").parent, tmp_path / "app"))


def contents(folder: Path) -> dict[Path, bytes]:
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder): file.read_bytes() for file in files}


def test_copies_all_else_as_it_is(app: Path, tmp_path: Path) -> None:
    (app / "data/empty").mkdir(parents=True)
    (app / "data/run.sh").write_text("#!/bin/sh\n")
    (app / "data/run.sh").chmod(0o755)
    (app / "empty.dll").touch()
    (app / "native.dll").write_bytes(b"MZ, and nothing managed")
    (app / "link.txt").symlink_to("data/run.sh")
    shutil.copy(peers.framework() / "System.Linq.dll", app)
    before, output = contents(app), tmp_path / "made/for/it"
    summary = netpgo.run_json("aot", app, "--all", "-o", output)
    assert [image["name"] for image in summary["images"]] == ["hello"]
    assert contents(app) == before
    after = contents(output)
    assert [name for name in before if after[name] != before[name]] == [Path("hello.dll")]
    assert (output / "data/empty").is_dir() and (output / "data/run.sh").stat().st_mode & 0o100
    printed, compiled = programs.run_listing_jit(peers.dotnet(), output / "hello.dll")
    assert printed == "Hello, world\n" and not any("<Main>" in method for method in compiled)


def test_names_a_link_that_leads_nowhere(app: Path, tmp_path: Path) -> None:
    (app / "logs").symlink_to(tmp_path / "absent")
    said = netpgo.run("aot", app, "--all", "-o", tmp_path / "out", status=1).stderr
    assert "logs is a link that leads nowhere" in said


def test_replaces_only_its_own_output(app: Path, tmp_path: Path) -> None:
    output = tmp_path / "out"
    output.mkdir()
    netpgo.run("aot", app, "--all", "-o", output)
    (output / "stale.txt").touch()
    netpgo.run("aot", app / "hello.dll", "--all", "-o", f"{output}/")
    assert not (output / "stale.txt").exists()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["app", "out"]
    assert (
        "itself an output"
        in netpgo.run("aot", output, "--all", "-o", tmp_path / "x", status=1).stderr
    )

    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/thesis.txt").write_text("years of work")
    refusal = netpgo.run("aot", app, "--all", "-o", tmp_path / "theirs", status=1)
    assert "did not write" in refusal.stderr
    assert contents(tmp_path / "theirs") == {Path("thesis.txt"): b"years of work"}


def test_a_fault_leaves_the_earlier_output(app: Path, tmp_path: Path) -> None:
    def limit_files() -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    command = "aot", app, "--all", "-o", tmp_path / "out"
    netpgo.run(*command)
    before = contents(tmp_path / "out")
    assert "File too large" in netpgo.run(*command, status=1, preexec_fn=limit_files).stderr
    assert contents(tmp_path / "out") == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["app", "out"]


@pytest.mark.parametrize("output", ["app", "app/inside", ".", "alias/inside"])
def test_refuses_to_write_into_the_input(app: Path, tmp_path: Path, output: str) -> None:
    (tmp_path / "alias").symlink_to(app)
    assert "overlap" in netpgo.run("aot", app, "--all", "-o", tmp_path / output, status=2).stderr


def test_needs_to_know_what_to_compile(app: Path, tmp_path: Path) -> None:
    assert "--profile" in netpgo.run("aot", app, "-o", tmp_path / "out", status=2).stderr


def modes(folder: Path) -> dict[str, int]:
    return {
        str(each.relative_to(folder)): each.stat().st_mode & 0o7777 for each in folder.rglob("*")
    }


def test_never_widens_access(app: Path, tmp_path: Path) -> None:
    (tmp_path / "private").mkdir(0o700)
    (tmp_path / "private/key").write_text("secret")
    (app / "linked").symlink_to(tmp_path / "private/key")
    (app / "keys").mkdir(0o750)
    (app / "keys/large").write_bytes(bytes(2 << 20))
    for name, mode in ("keys/large", 0o4750), ("hello.dll", 0o600), (".", 0o700):
        (app / name).chmod(mode)
    netpgo.run("aot", app, "--all", "-o", tmp_path / "out", umask=0)
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o700
    wanted = {"linked": 0o600, "keys": 0o750, "keys/large": 0o750, "hello.dll": 0o600}
    assert wanted.items() <= modes(tmp_path / "out").items()

    app.chmod(0o755)
    netpgo.run("aot", app, "--all", "-o", tmp_path / "out", umask=0)
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o700  # as the folder that it replaced


def test_a_file_keeps_its_group(app: Path, tmp_path: Path) -> None:
    others = {1} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    if not others:
        pytest.skip("the user has only one group")
    os.chown(app / "hello.dll", -1, min(others))
    netpgo.run("aot", app, "--all", "-o", tmp_path / "out")
    assert (tmp_path / "out/hello.dll").stat().st_gid == min(others)


def test_names_the_assemblies_that_lose_their_signatures(tmp_path: Path) -> None:
    """Newtonsoft.Json is signed as NuGet has it, and our driver is not."""
    command = "aot", programs.build("Json"), "--all", "-o", tmp_path / "out"
    assert "Authenticode signature of: Newtonsoft.Json\n" in netpgo.run(*command).stdout
    images = netpgo.run_json(*command)["images"]
    assert {each["name"]: each["was_signed"] for each in images} == {
        "Json": False,
        "Newtonsoft.Json": True,
    }


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf", b"// caf\xe9\r\n"])
def test_takes_the_configuration_that_the_host_takes(
    app: Path, tmp_path: Path, start: bytes
) -> None:
    config = app / "hello.runtimeconfig.json"
    config.write_bytes(start + b'{"by": "Ren\xe9", ' + config.read_bytes()[1:] + b"\x1a")
    assert workloads.run(peers.dotnet(), app / "hello.dll") == "Hello, world\n"
    assert netpgo.run_json("aot", app, "--all", "-o", tmp_path / "out")["compiled"] > 0
    assert (tmp_path / "out" / config.name).read_bytes() == config.read_bytes()


def test_refuses_a_folder_without_an_app(tmp_path: Path) -> None:
    (tmp_path / "app").mkdir()
    launcher = shutil.copy(peers.dotnet(), tmp_path / "app/hello")
    for path, cause in (tmp_path / "app", "holds no .dll"), (launcher, "is neither"):
        assert cause in netpgo.run("aot", path, "--all", "-o", tmp_path / "out", status=1).stderr


def test_refuses_the_profile_of_another_program(app: Path, tmp_path: Path) -> None:
    other = programs.profile(tmp_path / "other.mibc", peers.dotnet(), programs.build("Json"), 1)
    words = "aot", app, "-o", tmp_path / "out", "--profile", other
    assert "is of the program Json" in netpgo.run(*words, status=1).stderr
    netpgo.run(
        "create-mibc",
        "-t",
        other.with_suffix(".nettrace"),
        "-o",
        other,
        "--exclude-methods",
        "Main",
    )
    assert "lacks its types of Newtonsoft.Json" in netpgo.run(*words, status=1).stderr
    assert not (tmp_path / "out").exists()


def test_explains_itself(tmp_path: Path) -> None:
    app, listing = programs.build("Json"), tmp_path / "map.txt"
    flags = (
        "--map",
        listing,
        "--why",
        "List<Line>.AddWithResize",
        "--disasm",
        "Driver.Name(",
        "--timings",
    )
    result = netpgo.run("aot", app.parent, "--all", "-o", tmp_path / "out", *flags, "--json")
    summary = json.loads(result.stdout)
    rows = [line.split("\t") for line in listing.read_text().splitlines()]
    for image in summary["images"]:
        sizes = [int(row[1]) for row in rows if row[0] == image["name"] and row[1] != "-"]
        assert (len(sizes), sum(sizes)) == (image["methods"], image["code_bytes"])
    assert summary["reasons"] and all(
        count == sum(row[3] == reason for row in rows)
        for reason, count in summary["reasons"].items()
    )
    assert "; virtual System.Random.Next(int)" in result.stderr
    assert all(f"\n{stage} " in result.stderr for stage in ("mark", "compile", "write"))
    assert "no method that was marked" in result.stderr  # shared code, which the framework has
    chain = netpgo.run(
        "aot", app.parent, "--all", "-o", tmp_path / "out", "--why", "Nullable<double>"
    ).stdout
    assert "\n  is called by " in chain and "\n  is included by --all\n" in chain


MOVED_METHODS = """
using System.Runtime.CompilerServices;
Derived.Plain(1);
Derived.Generic("shared");
#if !MOVED // so that only the profile asks for the instantiation
Derived.Generic(2L);
#endif
class Base
{
#if MOVED
    public static void Plain(int number) => System.Console.Write(number);
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Generic<T>(T value) => System.Console.Write(value);
#endif
}
class Derived : Base
{
#if !MOVED
    public static void Plain(int number) => System.Console.Write(number);
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Generic<T>(T value) => System.Console.Write(value);
#endif
}
"""


def test_follows_a_profiled_method_into_a_base_class(tmp_path: Path) -> None:
    source, listing = tmp_path / "moved.cs", tmp_path / "map.txt"
    source.write_text(MOVED_METHODS)
    older = workloads.build("moved", sources=[source])
    newer = workloads.build("moved", sources=[source], options=["-define:MOVED"])
    profile = programs.profile(tmp_path / "app.mibc", peers.dotnet(), older)
    words = ["--profile", profile, "-o", tmp_path / "out", "--map", listing, "--disasm", "<Main>"]
    assert "Base.Generic<__Canon>" in netpgo.run("aot", newer.parent, *words).stdout
    compiled = {line.split("\t")[2] for line in listing.read_text().splitlines()}
    assert {"Base.Plain(int)", "Base.Generic<long>(long)"} <= compiled


def test_survives_damaged_assemblies(tmp_path: Path) -> None:
    """Whatever the bytes say, a method is compiled or declined."""
    app = Path(shutil.copytree(programs.build("Yaml").parent, tmp_path / "app"))
    original = (app / "YamlDotNet.dll").read_bytes()
    for seed in range(8):
        choose, damaged = random.Random(seed), bytearray(original)
        for _ in range(1500):
            damaged[choose.randrange(0x400, len(damaged))] = choose.randrange(256)
        (app / "YamlDotNet.dll").write_bytes(damaged)
        assert netpgo.run("aot", app, "--all", "-o", tmp_path / "out", status=None).returncode in (
            0,
            1,
        )
