"""The C API's calls, timed inside one process."""

import tempfile

from bench import inputs
from support.netpgo import BUILD, run


def main() -> None:
    for trace in (inputs.hello(), inputs.compiler()):
        with tempfile.TemporaryDirectory() as scratch:
            print(f"\n{trace.stem}, {trace.stat().st_size / 1e6:.1f} MB (least of 5)")
            print(run(trace, scratch, program=BUILD / "tests/tools/time_api").stdout, end="")
