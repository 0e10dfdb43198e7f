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
