"""What all commands share: spellings of flags, link names, exit statuses, outputs."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.converting import ONLY_THE_APP, TRACE, convert
from support.netpgo import FIXTURES, PROGRAM, run


@pytest.mark.parametrize(
    "spelling",
    [["--json"], ["--json", "true"], ["--json:True"], ["--json=true", "--strict", "false"]],
)
def test_a_switch_has_every_dotnet_spelling(spelling: list[str]) -> None:
    assert json.loads(run("info", *spelling, TRACE).stdout)["events"] > 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_response_file_as_people_save_it(tmp_path: Path, encoding: str) -> None:
    trace = shutil.copy(TRACE, tmp_path / "mön app.nettrace")
    (tmp_path / "flags.rsp").write_bytes(f'# note\r\n\r\n"{trace}"  --json\r\n'.encode(encoding))
    summary = json.loads(run("info", f"@{tmp_path / 'flags.rsp'}").stdout)
    assert summary["traces"][0]["name"] == "mön app.nettrace"


@pytest.mark.parametrize(
    "words, said",
    [
        (["frobnicate"], "unknown command 'frobnicate'"),
        (["info"], "missing TRACE"),
        (["info", "a", "b"], "unexpected argument 'b'"),
        (["info", "a", "--jso"], "unknown flag --jso"),
        (["info", "a", "--json=maybe"], "takes true or false"),
        (["import", "a", "-o"], "-o needs a value"),
        (["import", "a", "-o", "--json"], "-o needs a value"),
        (["import", "a", "-o", "x", "-o", "y"], "given more than once"),
        (["import", "a", "-output"], "unknown flag -output"),
        (["aot", "a", "--all", "-o", "b", "-j99999"], "not '99999'"),
        (["aot", "a", "--all", "-o", "-j1"], "-o needs a value"),
        (["create-mibc", "-t", "a"], "missing --output"),
        (["create-mibc", "-t", "a", "-o", ""], "missing --output"),
        (["create-mibc", "-t", "a", "-o", "b", "--pid", "x"], "--pid takes a whole number"),
        (["create-mibc", "-t", "a", "-o", "b", "--include-full-graphs"], "is not supported"),
        (["create-mibc", "-t", "a", "-o", "b", "--verbose", "loud"], "one of minimal, normal"),
    ],
)
def test_a_wrong_call_is_named_and_exits_with_2(words: list[str], said: str) -> None:
    assert said in run(*words, status=2).stderr


def test_a_flag_with_an_empty_value_is_not_given(tmp_path: Path) -> None:
    unset = ["--process-name", "", "--reference=", "--providers", "", "--pid:"]
    plain = convert(TRACE, tmp_path, *ONLY_THE_APP)
    assert convert(TRACE, tmp_path, *ONLY_THE_APP, *unset).summary == plain.summary


def test_a_wildcard_that_the_shell_expanded(tmp_path: Path) -> None:
    flags = ["--automatic-references", "false", "-r", *FIXTURES.glob("*.dll")]
    assert (
        convert(TRACE, tmp_path, *flags).summary == convert(TRACE, tmp_path, *ONLY_THE_APP).summary
    )


def test_json_stays_valid_whatever_a_file_is_called(tmp_path: Path) -> None:
    trace = shutil.copy(TRACE, tmp_path / os.fsdecode(b"caf\xe9.nettrace"))
    summary = json.loads(run("import", trace, "-o", tmp_path / "a.db", "--json").stdout)
    assert summary["imported"][0]["input"].endswith("caf\ufffd.nettrace")


def test_every_command_has_a_help_page() -> None:
    listed = re.findall(r"^  ([a-z-]+)", run("--help").stdout, re.MULTILINE)
    assert {"info", "import", "create-mibc", "dump"} <= set(listed)
    for command in listed:
        assert f"Usage: netpgo {command}" in run(command, "--help").stdout
    assert run("help", "info").stdout == run("info", "--help").stdout


def test_a_link_named_dotnet_pgo_is_that_tool(tmp_path: Path) -> None:
    link = tmp_path / "dotnet-pgo"
    link.symlink_to(PROGRAM)
    flags = [f"--trace:{TRACE}", f"--output:{tmp_path / 'a.mibc'}", "--compressed", "false"]
    run("create-mibc", *flags, *ONLY_THE_APP, program=link)
    assert (tmp_path / "a.mibc").read_bytes().startswith(b"MZ")
    assert "collect" not in run("--help", program=link).stdout
    run("collect", program=link, status=2)


def test_an_output_is_never_an_input(tmp_path: Path) -> None:
    trace = Path(shutil.copy(TRACE, tmp_path))
    assembly = Path(shutil.copy(FIXTURES / "generics.dll", tmp_path))
    (tmp_path / "alias").symlink_to(trace)
    for output in (trace, tmp_path / "alias", assembly):
        result = run("create-mibc", "-t", trace, "-r", tmp_path, "-o", output, status=2)
        assert "also an input" in result.stderr
    run("import", trace, "-o", trace, status=1)
    assert trace.read_bytes() == TRACE.read_bytes()
    assert assembly.read_bytes() == (FIXTURES / "generics.dll").read_bytes()


def test_a_failure_leaves_the_earlier_output_and_nothing_else(tmp_path: Path) -> None:
    (tmp_path / "a.mibc").write_text("earlier")
    flags = ["--include-methods", "NoSuchMethod", *ONLY_THE_APP]
    run("create-mibc", "-t", TRACE, "-o", tmp_path / "a.mibc", *flags, status=1)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.mibc", "earlier")]


def test_replacing_a_file_keeps_it_private_and_keeps_links(tmp_path: Path) -> None:
    target = tmp_path / "private.mibc"
    target.touch(0o600)
    (tmp_path / "link.mibc").symlink_to(target)
    run("create-mibc", "-t", TRACE, "-o", tmp_path / "link.mibc", *ONLY_THE_APP)
    assert (tmp_path / "link.mibc").is_symlink()
    assert (target.stat().st_mode & 0o777, target.read_bytes()[:2]) == (0o600, b"MZ")


def test_a_full_disk_is_a_failure() -> None:
    with open("/dev/full", "w") as full:
        result = subprocess.run([PROGRAM, "info", TRACE], stdout=full, stderr=subprocess.PIPE)
    assert (result.returncode, b"No space left" in result.stderr) == (1, True)


def test_wildcards_that_no_shell_expanded(tmp_path: Path) -> None:
    for name in ("b.nettrace", "a.nettrace", ".hidden.nettrace"):
        (tmp_path / name).symlink_to(TRACE)
    assert run("info", "a.*", cwd=tmp_path).stdout == run("info", "a.nettrace", cwd=tmp_path).stdout
    assert "'b.nettrace'" in run("info", "*.nettrace", cwd=tmp_path, status=2).stderr
    assert "c.*: cannot open" in run("info", "c.*", cwd=tmp_path, status=1).stderr
    assert 'near "*"' in run("sql", "a.*", "*", cwd=tmp_path, status=1).stderr
