"""Command-line tools from NuGet, each with a job to train on and another to time."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from support import peers, workloads
from support.netpgo import Word


@dataclass(frozen=True)
class Tool:
    package: str
    version: str
    program: str
    job: Callable[[Path, Path], list[Word]]  # the arguments, from a C# file and a scratch folder

    def copy(self, folder: Path) -> Path:
        installed = peers.tool(self.package, self.version, f"net10.0/any/{self.program}")
        return Path(shutil.copytree(installed.parent, folder)) / self.program

    def training(self, scratch: Path) -> list[Word]:
        return self.job(workloads.SOURCES / "service/Program.cs", scratch)

    def timed(self, scratch: Path) -> list[Word]:
        return self.job(workloads.SOURCES / "Order/Program.cs", scratch)


def formatting(source: Path, scratch: Path) -> list[Word]:
    copy = shutil.copy(source, scratch / f"{source.parent.name}.cs")
    return ["format", "--no-cache", "--write-stdout", copy]


def reporting(source: Path, scratch: Path) -> list[Word]:
    """A page of coverage, in which every third line never ran."""
    numbers = range(1, len(source.read_text().splitlines()) + 1)
    lines = "".join(f'<line number="{n}" hits="{n % 3}" branch="false"/>' for n in numbers)
    coverage = scratch / f"{source.parent.name}.xml"
    coverage.write_text(
        '<?xml version="1.0"?><coverage><packages><package name="App"><classes>'
        f'<class name="App.Program" filename="{source}"><methods/><lines>{lines}</lines></class>'
        "</classes></package></packages></coverage>"
    )
    return [f"-reports:{coverage}", f"-targetdir:{scratch / 'report'}", "-verbosity:Error"]


ALL = {
    "CSharpier": Tool("csharpier", "1.4.0", "CSharpier.dll", formatting),
    "ReportGenerator": Tool(
        "dotnet-reportgenerator-globaltool", "5.6.0", "ReportGenerator.dll", reporting
    ),
}
