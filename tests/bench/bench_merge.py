"""merge, beside merely unzipping its inputs; and how its time grows with their number."""

import itertools
import json
import random
import shutil
import tempfile
from pathlib import Path

from bench.measure import compare
from support import peers, workloads
from support.netpgo import PROGRAM, run

GENERIC = "System.Collections.Generic"
CORE = "System.Private.CoreLib"
LEAVES = "Byte Char Int16 Int32 Int64 Double Guid Decimal DateTime TimeSpan __Canon".split()
DICTIONARY = "TryGetValue ContainsKey Add Clear FindValue TryInsert Initialize get_Item".split()


def generic_heavy(path: Path, seed: int, count: int) -> Path:
    """Methods of dictionaries over nested instantiations. Those of two seeds overlap by half."""

    def instance(generic: str, *arguments: str) -> str:
        return f"{generic}`{len(arguments)}[{','.join(f'[{each}]' for each in arguments)}], {CORE}"

    leaves = [f"System.{name}, {CORE}" for name in LEAVES]
    pairs = [
        instance(f"{GENERIC}.KeyValuePair", *each) for each in itertools.product(leaves, leaves)
    ]
    tuples = [instance("System.ValueTuple", *each) for each in itertools.product(leaves, leaves)]
    owners = [instance(f"{GENERIC}.Dictionary", *each) for each in itertools.product(tuples, pairs)]
    every = list(itertools.product(owners, DICTIONARY))[: 2 * count]
    methods = [
        {"type": owner, "name": name} for owner, name in random.Random(seed).sample(every, count)
    ]
    listing = path.with_suffix(".json")
    listing.write_text(
        json.dumps({"runtime": "CoreClr", "os": "Linux", "architecture": "x64", "methods": methods})
    )
    run(
        "create-mibc-from-method-list",
        "--method-list",
        listing,
        "-r",
        peers.framework(),
        "--compressed",
        "-o",
        path,
    )
    return path


def main() -> None:
    peers.debian("unzip")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        merge = [PROGRAM, "merge", "-o", scratch / "merged"]
        inputs = [generic_heavy(scratch / f"big{seed}.mibc", seed, 50_000) for seed in (1, 2)]
        compare(
            "merge: two zipped profiles of 50,000 methods",
            {"unzip -p": ["unzip", "-p", scratch / "big?.mibc"], "netpgo merge": [*merge, *inputs]},
        )

        trace, counted = scratch / "counted.nettrace", scratch / "counted.mibc"
        run(
            "collect",
            "--profile",
            "pgo-counts",
            "-o",
            trace,
            "--",
            peers.dotnet(),
            workloads.build("counted"),
        )
        run("create-mibc", "-t", trace, "-o", counted)
        for number in range(1000):
            shutil.copy(counted, scratch / f"run{number:03}.mibc")
        patterns = {"10": "run00?", "100": "run0??", "1,000": "run???"}
        compare(
            "merge: copies of a profile with counts",
            {
                f"{count} inputs": [*merge, scratch / f"{each}.mibc"]
                for count, each in patterns.items()
            },
        )
