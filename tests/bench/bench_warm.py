"""How fast real programs run once tiering has ended, from our images and from IL.

Two things vary. The machine's speed drifts, so warmed processes take short turns and each time is
held against the others of its pass. The JIT's sampled profile gives each process other code, so
there are several of each kind. A second set from IL shows the noise that is left."""

import math
import random
import statistics
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from support import netpgo, peers, programs

TIMED_SEED = 2
PROCESSES, PASSES, TURN_SECONDS = 6, 40, 0.02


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


def warm_up(stack: ExitStack, kind: str, app: Path) -> Warmed:
    command = [str(peers.dotnet()), str(app), str(TIMED_SEED), "warm"]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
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


def compare(title: str, apps: Mapping[str, Path]) -> None:
    """Prints each kind's time over the first one's, with the standard error of that ratio."""
    with ExitStack() as stack:
        everyone = [warm_up(stack, *each) for _ in range(PROCESSES) for each in apps.items()]
        typical = take_turns(everyone)
    print(f"\n{title}: {PROCESSES} processes of each kind, {PASSES} turns each")
    kinds = {kind: [each for each in everyone if each.kind == kind] for kind in apps}
    first = [share(each) for each in next(iter(kinds.values()))]
    for kind, members in kinds.items():
        shares = [share(each) for each in members]
        ratio = math.exp(statistics.mean(shares) - statistics.mean(first))
        error = math.sqrt((statistics.variance(shares) + statistics.variance(first)) / PROCESSES)
        settling = statistics.median(each.settling_seconds for each in members)
        print(
            f"  {kind:24}{typical * math.exp(statistics.mean(shares)) * 1000:9.3f} ms a round"
            f"{ratio:8.3f}x ± {error:.3f}   tiering ends after {settling:.1f} s",
            flush=True,
        )


def main() -> None:
    for name in programs.LIBRARIES:
        with tempfile.TemporaryDirectory() as scratch:
            app, ours = programs.build(name), Path(scratch, "ours")
            netpgo.run("optimize", "-o", ours, "--", peers.dotnet(), app, programs.TRAINING_SEED)
            compare(name, {"IL": app, "IL again": app, "netpgo optimize": ours / app.name})
