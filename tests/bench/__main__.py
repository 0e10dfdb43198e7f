"""./dev bench [NAME...]: runs main() of each tests/bench/bench_<NAME>.py."""

import importlib
import sys
from pathlib import Path

from support import peers

known = sorted(file.stem.removeprefix("bench_") for file in Path(__file__).parent.glob("bench_*"))
for name in sys.argv[1:] or known:
    if name not in known:
        sys.exit(f"no benchmark is called '{name}'; there are: {', '.join(known)}")
    print(f"\n## {name}", flush=True)
    try:
        importlib.import_module(f"bench.bench_{name}").main()
    except peers.Unavailable as reason:
        print(f"skipped: {reason}")
