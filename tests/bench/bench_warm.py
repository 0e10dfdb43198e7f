"""How fast real programs run once tiering has ended, from our images and from IL. A second set
from IL shows the noise that is left."""

import tempfile
from pathlib import Path

from bench import warmed
from support import netpgo, peers, programs

PROCESSES = 6


def main() -> None:
    for name in programs.LIBRARIES:
        with tempfile.TemporaryDirectory() as scratch:
            app, ours = programs.build(name), Path(scratch, "ours")
            netpgo.run("optimize", "-o", ours, "--", peers.dotnet(), app, programs.TRAINING_SEED)
            apps = {"IL": app, "IL again": app, "netpgo optimize": ours / app.name}
            warmed.compare(name, apps, PROCESSES)
