"""Running create-mibc on the fixture app, and looking at what it wrote."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.netpgo import FIXTURES, Word, run

TRACE = FIXTURES / "generics.nettrace"
# The fixture app's own assemblies and no others, so that no installed .NET plays a part.
ONLY_THE_APP: list[Word] = ["-r", FIXTURES, "--automatic-references", "false"]


@dataclass
class Conversion:
    profile: Path
    summary: Any
    warnings: str

    @property
    def methods(self) -> list[str]:
        listing = self.profile.with_suffix(".json")
        run("dump", "-i", self.profile, "-o", listing)
        return [entry["Method"] for entry in json.loads(listing.read_text())["Methods"]]

    def named(self, part: str) -> list[str]:
        return sorted(method for method in self.methods if part in method)


def convert(trace: Path, folder: Path, *flags: Word, **environment: str) -> Conversion:
    profile = folder / f"{len(list(folder.glob('*.mibc')))}.mibc"
    words = ["create-mibc", "--json", *flags]
    result = run(*words, "-t", trace, "-o", profile, env={**os.environ, **environment})
    return Conversion(profile, json.loads(result.stdout), result.stderr)
