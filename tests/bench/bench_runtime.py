"""Code that allocates and throws, on libnetpgo-runtime.a and on CoreCLR."""

import tempfile
from pathlib import Path

from bench import measure
from support import native, peers, runtime, workloads


def main() -> None:
    app = workloads.build("heap_speed")
    with tempfile.TemporaryDirectory() as scratch:
        compiled = native.compile_object(app, Path(scratch, "speed.o"), "--runtime")
        program = native.link(Path(scratch, "speed"), compiled, runtime.LIBRARY)
        for kernel in ("trees", "tables", "text", "exceptions"):
            assert workloads.run(program, kernel) == workloads.run(peers.dotnet(), app, kernel)
            commands = {"netpgo": [program, kernel], "JIT": [peers.dotnet(), app, kernel]}
            measure.compare(f"Kernel {kernel}, whole process", commands, rounds=3)
