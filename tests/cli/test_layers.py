"""The source keeps to the layers that docs/architecture.md lists."""

import re

from support.netpgo import ROOT

NARROWER: dict[str, set[str]] = {"diagnostics": {"base", "trace"}, "runtime": set()}


def test_a_folder_includes_only_those_above_it() -> None:
    table = (ROOT / "docs/architecture.md").read_text().split("## Layers")[1].split("\n## ")[0]
    layers = re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)
    wrong = []
    for source in (ROOT / "src").rglob("*.[ch]"):
        layer = source.relative_to(ROOT / "src").parts[0]
        allowed = {layer, "formats"} | NARROWER.get(layer, set(layers[: layers.index(layer)]))
        included = re.findall(r'^#include "(\w+)/', source.read_text(), re.MULTILINE)
        wrong += [f"{source.name} includes {each}" for each in included if each not in allowed]
    assert wrong == []


def compiler_layers() -> list[list[str]]:
    """The rows of the table of folders in docs/compiler.md; those of one row are peers."""
    table = (ROOT / "docs/compiler.md").read_text().split("## Folders")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)
    return [re.findall(r"`(\w+)/`", row) for row in rows]


def compiler_includes() -> list[tuple[str, str, str]]:
    """Each folder of src/aot, with a file of it and a header which that includes."""
    return [
        (source.relative_to(ROOT / "src/aot").parent.as_posix().split("/")[0], source.name, header)
        for source in (ROOT / "src/aot").rglob("*.[ch]")
        for header in re.findall(r'^#include "aot/(.*)"', source.read_text(), re.MULTILINE)
    ]


def test_a_folder_of_the_compiler_includes_only_those_above_it() -> None:
    rank = {folder: index for index, row in enumerate(compiler_layers()) for folder in row}
    assert set(rank) == {path.name for path in (ROOT / "src/aot").iterdir() if path.is_dir()}
    wrong = [
        f"{folder}/{name} includes {header}"
        for folder, name, header in compiler_includes()
        if folder in rank and not header.startswith(folder + "/")
        if rank[header.split("/")[0]] >= rank[folder]
    ]
    assert wrong == []


def test_only_the_list_of_targets_names_a_processor() -> None:
    (processors,) = [row for row in compiler_layers() if "x64" in row]
    outsiders = {
        name
        for folder, name, header in compiler_includes()
        if header.split("/")[0] in processors and header.split("/")[0] != folder
    }
    assert outsiders == {"targets.c"}


def test_the_state_of_lowering_is_private() -> None:
    users = {folder for folder, _, header in compiler_includes() if header == "lower/state.h"}
    assert users == {"lower"}
