"""Method lists, over the installed framework."""

import json
from pathlib import Path
from typing import Any

import pytest

from support import peers, recordings, reference, workloads
from support.converting import convert
from support.netpgo import run
from support.profiles import entries, identities

INT, TEXT = "System.Int32, System.Private.CoreLib", "System.String, System.Runtime"
LIST = "System.Collections.Generic.List`1"
HEAD: dict[str, Any] = {"runtime": "CoreClr", "os": "Linux", "architecture": "x64"}


def create(folder: Path, contents: bytes, status: int = 0) -> str:
    (folder / "list.json").write_bytes(contents)
    words = [
        "--method-list",
        folder / "list.json",
        "-r",
        peers.framework(),
        "-o",
        folder / "a.mibc",
    ]
    return run("create-mibc-from-method-list", *words, status=status).stderr


def test_a_dumped_list_gives_the_profile_back(tmp_path: Path) -> None:
    app = recordings.generics()
    profile = convert(
        workloads.record(tmp_path / "a.nettrace", peers.dotnet(), app), tmp_path
    ).profile
    listing, again = tmp_path / "list.json", tmp_path / "again.mibc"
    run("dump", "-i", profile, "--format", "method-list", "-o", listing)
    run("create-mibc-from-method-list", "--method-list", listing, "-r", app.parent, "-o", again)
    assert set(identities(profile)) <= set(identities(again))
    # What it gains are overloads that differ only in what a list cannot state.
    assert len(identities(again)) - len(identities(profile)) < 10
    assert run("dump", again, "--format", "method-list").stdout == listing.read_text()
    assert not [each for each in reference.runtime_resolves(again, app.parent) if "FAILED" in each]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_as_people_write_it(tmp_path: Path, encoding: str) -> None:
    text = f"""{{ // kept by hand, "quoted"\r
        "Runtime": "mono", "OS": "Android", "architecture": "arm64", /* a, ] */\r
        "methods": [
            {{"type": "{LIST}+Enumerator[[{INT}]], System.Collections", "name": "MoveNext",}},
            {{"type": "{LIST}[System.Byte[]] , system.private.corelib, Version=9.0.0.0",
              "name": "Add"}},
            {{"TYPE": "System.Array, System.Runtime", "name": "Resize",
              "genericArguments": ["System.Int32[,], System.Runtime"], "parameterTypes": null}},
            {{"type": "{INT}", "name": "TryParse",
              "parameterTypes": ["{TEXT}", "System.Int32&, mscorlib",]}},
        ],
    }}"""
    create(tmp_path, text.encode(encoding))
    assert list(entries(tmp_path / "a.mibc")) == [
        "System.Collections.Generic.List<int>+Enumerator.MoveNext()",
        "System.Collections.Generic.List<byte[]>.Add(byte[])",
        "System.Array.Resize<int[,]>(ref int[,][], int)",
        "System.Int32.TryParse(string, ref int)",
    ]
    assert json.loads(run("dump", tmp_path / "a.mibc").stdout)["Config"]["Runtime"] == "Mono"


@pytest.mark.parametrize(
    "method, words",
    [
        ({"type": INT, "name": "GetHashCode"}, "listed twice"),
        ({"type": INT, "name": "Parse"}, "ambiguous"),
        ({"type": INT, "name": "Nothing"}, "int has no method Nothing"),
        ({"type": INT, "name": "Parse", "parameterTypes": [INT]}, "no overload"),
        ({"type": INT, "name": "Parse", "parameterTypes": INT}, "must be an array"),
        ({"type": INT, "name": "Parse", "weight": 1}, 'unknown key "weight"'),
        ({"type": INT}, '"name" must be'),
        ({"type": "System.Int32", "name": "Parse"}, "with its assembly"),
        ({"type": f"{LIST}[[{INT}], System.Runtime", "name": "Add"}, "not a type name"),
        ({"type": f"{LIST}, System.Collections", "name": "Add"}, "takes 1 type argument"),
        ({"type": "No.Such, System.Runtime", "name": "Add"}, "has no type No.Such"),
        ({"type": "No.Such, Elsewhere", "name": "Add"}, "assembly Elsewhere"),
        ({"type": f"{LIST}[[" * 5000 + INT, "name": "Add"}, "not a type name"),
    ],
)
def test_a_wrong_entry_is_named(tmp_path: Path, method: Any, words: str) -> None:
    listing = {**HEAD, "methods": [{"type": INT, "name": "GetHashCode"}, method]}
    said = create(tmp_path, json.dumps(listing).encode(), status=1)
    assert "list.json: method 2: " in said and words in said
    assert not (tmp_path / "a.mibc").exists()


def test_a_wrong_document_is_named(tmp_path: Path) -> None:
    assert "line 3" in create(tmp_path, b'{\n/* one\ntwo */ "os" "Linux"}', status=1)
    assert '"methods" must' in create(tmp_path, json.dumps(HEAD).encode(), status=1)
    assert "line 2" in create(tmp_path, b"{\n" + b"/* " * 1_000_000, status=1)
    assert "line 2 is not UTF-8" in create(tmp_path, '{\n"os": "é"}'.encode("cp1252"), status=1)


@pytest.mark.parametrize("typed, runtime", [(" MONO ", "Mono"), ("coreclr", "CoreClr")])
def test_settings_pass_with_stray_spaces_and_in_any_case(
    tmp_path: Path, typed: str, runtime: str
) -> None:
    head = {"runtime": typed, "os": "Linux ", "architecture": "Unknown"}
    create(
        tmp_path, json.dumps({**head, "methods": [{"type": INT, "name": " GetHashCode"}]}).encode()
    )
    config = json.loads(run("dump", tmp_path / "a.mibc").stdout)["Config"]
    assert config == {"FormatVersion": "1.0", "Os": "Linux", "Runtime": runtime}
