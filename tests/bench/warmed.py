"""Times the programs of tests/workloads/real once the JIT has fallen silent.

Two things vary. The machine's speed drifts, so warmed processes take short turns and each time is
held against the others of its pass. The JIT's sampled profile gives each process other code, so
there are several of each kind."""

import math
import os
import random
import statistics
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from support import peers

TIMED_SEED = 2
PASSES, TURN_SECONDS = 40, 0.02


@dataclass
class Warmed:
    kind: str
    process: "subprocess.Popen[str]"
    settling_seconds: float = 0
    # Logarithms of its time over the mean of each pass.
    shares: list[float] = field(default_factory=list)

    def answer(self) -> float:
        assert self.process.stdout
        return float(self.process.stdout.readline())

    def seconds(self, rounds: int) -> float:
        print(rounds, file=self.process.stdin, flush=True)
        return self.answer()


def warm_up(stack: ExitStack, kind: str, app: Path, env: Mapping[str, str]) -> Warmed:
    command = [str(peers.dotnet()), str(app), str(TIMED_SEED), "warm"]
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env={**os.environ, **env}
    )
    warmed = Warmed(kind, stack.enter_context(process))
    warmed.settling_seconds = warmed.answer()
    return warmed


def take_turns(everyone: Sequence[Warmed]) -> float:
    """Gives the seconds of a typical round."""
    rounds = math.ceil(TURN_SECONDS / (everyone[0].seconds(10) / 10))
    order, means = random.Random(1), []
    for _ in range(PASSES):
        turns = order.sample(everyone, len(everyone))
        logs = [math.log(each.seconds(rounds) / rounds) for each in turns]
        means.append(statistics.mean(logs))
        for each, log in zip(turns, logs):
            each.shares.append(log - means[-1])
    return math.exp(statistics.median(means))


def share(warmed: Warmed) -> float:
    """The mean of the middle half, which leaves out the turns that were disturbed."""
    quarter = len(warmed.shares) // 4
    return statistics.mean(sorted(warmed.shares)[quarter:-quarter])


def compare(
    title: str, apps: Mapping[str, Path], processes: int, env: Mapping[str, str] = {}
) -> None:
    """Prints each kind's time over the first one's, with the standard error of that ratio."""
    with ExitStack() as stack:
        everyone = [
            warm_up(stack, kind, app, env) for _ in range(processes) for kind, app in apps.items()
        ]
        typical = take_turns(everyone)
    print(f"\n{title}: {processes} processes of each kind, {PASSES} turns each")
    kinds = {kind: [each for each in everyone if each.kind == kind] for kind in apps}
    first = [share(each) for each in next(iter(kinds.values()))]
    for kind, members in kinds.items():
        shares = [share(each) for each in members]
        ratio = math.exp(statistics.mean(shares) - statistics.mean(first))
        error = math.sqrt((statistics.variance(shares) + statistics.variance(first)) / processes)
        settling = statistics.median(each.settling_seconds for each in members)
        print(
            f"  {kind:24}{typical * math.exp(statistics.mean(shares)) * 1000:9.3f} ms a round"
            f"{ratio:8.3f}x ± {error:.3f}   the JIT ends after {settling:.1f} s",
            flush=True,
        )
