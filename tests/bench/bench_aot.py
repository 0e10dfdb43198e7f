"""Compiling real programs beside crossgen2."""

import tempfile
from pathlib import Path

from bench import measure
from support import netpgo, peers, programs, service
from support.netpgo import Word


def compare_compilers(app: Path, profile: Path, folder: Path, web: bool = False) -> None:
    ours: list[Word] = [netpgo.PROGRAM, "aot", app.parent, "--profile", profile, "-o"]
    commands = {
        "netpgo aot --no-sidecar": [*ours, folder / "plain", "--no-sidecar"],
        "netpgo aot": [*ours, folder / "ours"],
        "crossgen2 --partial": programs.crossgen2_command(
            app, folder / "timed", "--partial", "--mibc", profile, web=web
        ),
    }
    measure.compare(f"{app.stem}: compiling", commands)


def main() -> None:
    for name in programs.LIBRARIES:
        with tempfile.TemporaryDirectory() as scratch:
            folder, app = Path(scratch), programs.build(name)
            profile = programs.profile(
                folder / "app.mibc", peers.dotnet(), app, programs.TRAINING_SEED
            )
            compare_compilers(app, profile, folder)
    with tempfile.TemporaryDirectory() as scratch:
        folder, launcher = Path(scratch), service.publish("--no-self-contained")
        profile = folder / "app.mibc"
        service.optimize(launcher, folder / "trained", "--save-profile", profile)
        compare_compilers(launcher.with_suffix(".dll"), profile, folder, web=True)
