"""Compiling real programs beside crossgen2, and how each one's output starts."""

import tempfile
from pathlib import Path

from bench import bench_service, measure
from support import netpgo, peers, programs
from support.netpgo import Word

TIMED_SEED = 2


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


def compare_starts(app: Path, profile: Path, folder: Path) -> None:
    copies = {
        "netpgo aot": folder / "ours" / app.name,
        "netpgo aot --no-sidecar": folder / "plain" / app.name,
        "crossgen2 --partial": programs.precompile(
            app, folder / "partial", "--partial", "--mibc", profile
        ),
        "crossgen2, all methods": programs.precompile(app, folder / "full"),
        "IL": app,
    }
    commands: dict[str, list[Word]] = {
        name: [peers.dotnet(), copy, TIMED_SEED] for name, copy in copies.items()
    }
    measure.compare(f"{app.stem}: one run", commands, rounds=11)


def main() -> None:
    for name in programs.LIBRARIES:
        with tempfile.TemporaryDirectory() as scratch:
            folder, app = Path(scratch), programs.build(name)
            profile = programs.profile(
                folder / "app.mibc", peers.dotnet(), app, programs.TRAINING_SEED
            )
            compare_compilers(app, profile, folder)
            compare_starts(app, profile, folder)
    with tempfile.TemporaryDirectory() as scratch:
        folder, launcher = Path(scratch), bench_service.publish("--no-self-contained")
        profile = folder / "app.mibc"
        bench_service.optimize(launcher, folder / "trained", "--save-profile", profile)
        compare_compilers(launcher.with_suffix(".dll"), profile, folder, web=True)
