"""Steady speed with tiering off, where precompiled code stays for good: ours beside crossgen2's.
`aot` is told by runtimeconfig.json, or by the variable if it runs under that too."""

import tempfile
from pathlib import Path

from bench import warmed
from support import netpgo, peers, programs

PROCESSES = 2  # without tiers, they all have the same code


def compiled(app: Path, profile: Path, output: Path) -> Path:
    netpgo.run("aot", app, "--profile", profile, "-o", output)
    return output / app.name


def compare(app: Path, folder: Path) -> None:
    profile = programs.profile(folder / "p.mibc", peers.dotnet(), app, programs.TRAINING_SEED)
    theirs = programs.precompile(app, folder / "theirs", "--partial", "--mibc", profile)
    configured = programs.without_tiers(app, folder / "off")
    apps = {
        "crossgen2 --partial": theirs,
        "aot, told": compiled(configured, profile, folder / "configured"),
        "aot, not told": compiled(app, profile, folder / "plain"),
        "IL": app,
    }
    warmed.compare(app.stem, apps, PROCESSES, programs.NO_TIERING)


def main() -> None:
    for name in programs.LIBRARIES:
        with tempfile.TemporaryDirectory() as scratch:
            compare(programs.build(name), Path(scratch))
