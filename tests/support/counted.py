"""The program whose counts are known, and edited builds of it."""

from pathlib import Path

from support import workloads

SOURCE = workloads.SOURCES / "counted/Program.cs"


def changed_build(folder: Path, *edits: tuple[str, str]) -> Path:
    text = SOURCE.read_text()
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    (folder / "Program.cs").write_text(text)
    return workloads.build("counted", sources=[folder / "Program.cs"])
