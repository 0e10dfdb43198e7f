"""./dev fuzz [SECONDS [NAME...]]: runs libFuzzer on each target. It keeps what it learned, and
any input that failed, in build-fuzz/corpus."""

import subprocess
import sys

from fuzz import seeds
from support.netpgo import ROOT

seconds = sys.argv[1] if sys.argv[1:] else "600"
failed = []
for target in sys.argv[2:] or seeds.TARGETS:
    corpus = ROOT / "build-fuzz/corpus" / target
    seeds.write(target, corpus)
    limits = [f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=2048"]
    options = [*limits, "-malloc_limit_mb=256", f"-artifact_prefix={corpus}-", "-verbosity=0"]
    program = ROOT / f"build-fuzz/tests/fuzz/fuzz_{target}"
    print(f"## {target}", flush=True)
    if subprocess.call([program, *options, "-print_final_stats=1", corpus]):
        failed.append(target)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
