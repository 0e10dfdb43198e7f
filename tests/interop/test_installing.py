"""What users get: the packages, and a build from a clone. All are used outside the checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import peers, workloads
from support.netpgo import BUILD, FIXTURES, ROOT, run

pytestmark = pytest.mark.unsanitized

CLIENT_PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(client C)
find_package(netpgo 0.1 REQUIRED)
add_executable(client client.c)
target_link_libraries(client netpgo::netpgo)
"""


def use(prefix: Path, folder: Path) -> None:
    """The main job, through the program, a link, and the C example of the docs built both ways."""
    inputs = shutil.copytree(FIXTURES, folder / "inputs")
    trace, expected = inputs / "generics.nettrace", folder / "expected.mibc"
    run("create-mibc", "-t", trace, "-r", inputs, "-o", expected)
    for program in (prefix / "bin/netpgo", prefix / "libexec/netpgo/dotnet-pgo"):
        run("create-mibc", "-t", trace, "-r", inputs, "-o", "a.mibc", program=program, cwd=folder)
        assert (folder / "a.mibc").read_bytes() == expected.read_bytes()
    run("convert", trace, "--format", "ctf", program=prefix / "bin/netpgo")  # needs the plug-in
    assert (prefix / "share/netpgo/netpgo.targets").exists()

    (example,) = re.findall(r"```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)
    (folder / "client.c").write_text(example)
    (folder / "CMakeLists.txt").write_text(CLIENT_PROJECT)
    libraries = next(prefix.rglob("libnetpgo.so")).parent
    env = {"PKG_CONFIG_PATH": str(libraries / "pkgconfig"), "LD_LIBRARY_PATH": str(libraries)}
    flags = workloads.run("pkg-config", "--cflags", "--libs", "netpgo", env=env).split()
    workloads.run("cc", "-Wall", "-Wextra", "-Werror", "client.c", *flags, cwd=folder)
    workloads.run("cmake", "-GNinja", "-B", "made", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=folder)
    workloads.run("cmake", "--build", "made", cwd=folder)
    for client in ("a.out", "made/client"):
        workloads.run(folder / client, trace, inputs, folder / "b.mibc", env=env)
        assert (folder / "b.mibc").read_bytes() == expected.read_bytes()


@pytest.fixture(name="prefix", scope="module")
def installed_and_moved(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("installed")
    workloads.run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_an_installation_works_after_being_moved(prefix: Path, tmp_path: Path) -> None:
    use(prefix, tmp_path)


def test_the_library_exports_what_its_headers_declare(prefix: Path) -> None:
    library = next(prefix.rglob("libnetpgo.so"))
    symbols = workloads.run("nm", "--dynamic", "--defined-only", library)
    headers = sorted((prefix / "include/netpgo").glob("*.h"))
    # runtime.h is the header of another library, libnetpgo-runtime.a.
    code = "".join(
        re.sub(r"/\*.*?\*/", "", each.read_text(), flags=re.DOTALL)
        for each in headers
        if each.stem != "runtime"
    )
    assert set(re.findall(r" T (\w+)", symbols)) == set(re.findall(r"\b(npgo_\w+)\(", code))
    for header in headers:
        workloads.run(
            "cc",
            "-std=c11",
            "-Wall",
            "-Werror",
            "-fsyntax-only",
            f"-I{prefix}/include",
            "-xc",
            header,
        )


def test_every_command_has_a_sound_manual_page(prefix: Path) -> None:
    peers.debian("groff-base")
    for command in re.findall(r"^([a-z-]+)\t", run("completions").stdout, re.MULTILINE):
        page = prefix / f"share/man/man1/netpgo-{command}.1"
        shown = run("-man", "-Tutf8", "-P-cbou", "-ww", "-rLL=300n", page, program=Path("groff"))
        assert shown.stderr == "" and f"netpgo {command}" in shown.stdout


def test_bash_completes_commands_and_flags(prefix: Path) -> None:
    def completions(*words: str) -> list[str]:
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _netpgo "$1"'
        file = prefix / "share/bash-completion/completions/netpgo"
        shown = f'{script}; echo "${{COMPREPLY[@]}}"'
        return workloads.run("bash", "-c", shown, file, prefix / "bin/netpgo", *words).split()

    assert completions("imp") == ["import"]
    assert completions("create-mibc", "-o", "a", "--inc") == ["--include-methods"]
    assert completions("info", "some") == []


@pytest.mark.full
def test_zsh_and_fish_complete_too(prefix: Path) -> None:
    peers.debian("zsh", "fish")
    env = {"PATH": f"{prefix / 'bin'}:{os.environ['PATH']}"}
    script = f"source {prefix}/share/fish/vendor_completions.d/netpgo.fish; complete -C $argv"
    for typed, offered in (("netpgo imp", "import\t"), ("netpgo info --js", "--json\t")):
        assert workloads.run("fish", "-c", script, "--", typed, env=env).startswith(offered)
    function = prefix / "share/zsh/vendor-completions/_netpgo"
    script = "_describe() { print -l -- ${(P)2} }; words=(netpgo info -); CURRENT=3 PREFIX=-; . $0"
    assert "--json:print" in workloads.run("zsh", "-c", script, function, env=env)


@pytest.mark.full
@pytest.mark.parametrize("kind", ["DEB", "TGZ"])
def test_a_package(tmp_path: Path, kind: str) -> None:
    peers.debian("dpkg-dev", "file")
    workloads.run("cpack", "-G", kind, "-B", tmp_path, cwd=BUILD)
    (package,) = tmp_path.glob("netpgo*.deb" if kind == "DEB" else "netpgo*.tar.gz")
    if kind == "DEB":
        assert "libsqlite3-0" in workloads.run("dpkg-deb", "--field", package, "Depends")
        workloads.run("dpkg-deb", "--extract", package, tmp_path / "root")
    else:
        shutil.unpack_archive(package, tmp_path / "root")
    use(next((tmp_path / "root").iterdir()), tmp_path)


@pytest.mark.full
def test_a_clone_builds_and_installs_with_plain_cmake(tmp_path: Path) -> None:
    subprocess.run(["git", "clone", "-q", ROOT.as_uri(), tmp_path / "clone"], check=True)
    options = ["-GNinja", "-DCMAKE_BUILD_TYPE=None"]  # unoptimised, which builds much sooner
    workloads.run("cmake", "-S", tmp_path / "clone", "-B", tmp_path / "build", *options)
    workloads.run("cmake", "--build", tmp_path / "build")
    workloads.run("cmake", "--install", tmp_path / "build", "--prefix", tmp_path / "prefix")
    shutil.rmtree(tmp_path / "clone")
    shutil.rmtree(tmp_path / "build")
    use(tmp_path / "prefix", tmp_path)
