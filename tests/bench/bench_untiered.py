"""Steady speed with tiering off, where precompiled code stays for good: ours beside crossgen2's."""

import tempfile
from pathlib import Path

from support import netpgo, peers, programs, workloads

TIMED_SEED, WARM_UP_SECONDS, ROUNDS = 2, 1, 3


def main() -> None:
    print(f"\nTiering off: ms for ten rounds (least of {ROUNDS} runs)")
    print(f"  {'':10}{'configured':>12}{'by variable':>12}{'crossgen2':>12}{'IL':>12}")
    for name in programs.LIBRARIES:
        with tempfile.TemporaryDirectory() as scratch:
            folder, app = Path(scratch), programs.build(name)
            profile = programs.profile(
                folder / "p.mibc", peers.dotnet(), app, programs.TRAINING_SEED
            )
            copies = []
            for index, source in enumerate((programs.without_tiers(app, folder / "off"), app)):
                netpgo.run("aot", source, "--profile", profile, "-o", folder / str(index))
                copies.append(folder / str(index) / app.name)
            copies += [
                programs.precompile(app, folder / "theirs", "--partial", "--mibc", profile),
                app,
            ]
            words = TIMED_SEED, WARM_UP_SECONDS * (4 if name == "Compiler" else 1)
            runs = [
                [
                    float(workloads.run(peers.dotnet(), each, *words, env=programs.NO_TIERING))
                    for each in copies
                ]
                for _ in range(ROUNDS)
            ]
            print(f"  {name:10}" + "".join(f"{min(times) * 1000:12.2f}" for times in zip(*runs)))
