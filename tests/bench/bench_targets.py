"""Each target beside crossgen2 for it: the time to compile a profile, and the size of the code."""

import re
import tempfile
from pathlib import Path

from bench import measure
from support import netpgo, programs, targets, workloads
from support.netpgo import Word
from support.targets import Target


def compare(target: Target, app: Path, profile: Path, folder: Path) -> None:
    ours: list[Word] = ["aot", app, "--profile", profile, "--no-sidecar", *target.aot_flags()]
    folder.mkdir()
    ours += ["--output", folder / "ours"]
    theirs = programs.crossgen2_command(
        app, folder / "theirs", "--partial", "--mibc", profile, target=target
    )
    commands = {"netpgo aot --no-sidecar": [netpgo.PROGRAM, *ours], "crossgen2 --partial": theirs}
    measure.compare(f"{app.stem} for {target}", commands, rounds=3)

    images = netpgo.run_json(*ours)["images"]
    own_bytes, own_count = (sum(each[key] for each in images) for key in ("code_bytes", "methods"))
    workloads.run(*theirs, "--map")
    maps = "".join(file.read_text() for file in (folder / "theirs").glob("*.map"))
    sizes = [
        int(size, 16) for size in re.findall(r"^\S+ \| (\S+) .*\(MethodWithGCInfo\)", maps, re.M)
    ]
    print(
        f"  code: {own_bytes:,} bytes in {own_count:,} methods,"
        f" against {sum(sizes):,} in {len(sizes):,} ({own_bytes / sum(sizes):.2f}x)"
    )


def main() -> None:
    for name in programs.LIBRARIES:
        with tempfile.TemporaryDirectory() as scratch:
            app = programs.build(name)
            profile = targets.HOST.profile(Path(scratch, "app.mibc"), app, programs.TRAINING_SEED)
            for target in targets.ALL:
                compare(target, app, profile, Path(scratch, str(target)))
