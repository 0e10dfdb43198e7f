"""Trimmed and single-file apps, beside the same apps with composite ReadyToRun."""

import tempfile
from pathlib import Path

from bench import measure
from support import netpgo, programs, publishing, workloads
from support.netpgo import Word

TIMED_SEED = 2
SHAPES = {
    "trimmed": [*publishing.TRIMMED, "-p:TrimMode=partial"],
    "single file": ["--self-contained", *publishing.SINGLE_FILE],
}


def megabytes(launcher: Path) -> float:
    return sum(file.stat().st_size for file in launcher.parent.rglob("*")) / 1e6


def publish(driver: str, *flags: str) -> Path:
    sources = [workloads.SOURCES / "real" / f"{each}.cs" for each in ("Driver", driver)]
    packages = "".join(
        f'<PackageReference Include="{name}" Version="{version}" />'
        for name, version, _ in programs.LIBRARIES[driver]
    )
    return publishing.publish(
        "linux-x64", *flags, sources=sources, more=f"<ItemGroup>{packages}</ItemGroup>"
    )


def compare(driver: str, shape: str, output: Path) -> None:
    plain = publish(driver, *SHAPES[shape])
    netpgo.run("optimize", "-o", output, "--", plain, programs.TRAINING_SEED)
    copies = {
        "netpgo optimize": output / plain.name,
        "composite ReadyToRun": publish(driver, *SHAPES[shape], *publishing.COMPOSITE),
        "as published": plain,
    }
    commands: dict[str, list[Word]] = {name: [copy, TIMED_SEED] for name, copy in copies.items()}
    measure.compare(f"{driver}, {shape}: one run", commands, rounds=15)
    ours, theirs, before = map(megabytes, copies.values())
    print(f"  {before:.1f} MB grow by {ours - before:.1f}, against {theirs - before:.1f}")


def main() -> None:
    for shape in SHAPES:
        with tempfile.TemporaryDirectory() as scratch:
            compare("Json", shape, Path(scratch, "fast"))
