"""How real programs start after `optimize`, beside crossgen2's output and their IL. Each is trained
on one input and timed on another, on every core and pinned to one."""

import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench import measure
from support import netpgo, peers, programs, tools, workloads
from support.netpgo import Word

ROUNDS = 15
OURS, WITHOUT, THEIRS = "optimize", "optimize --no-run-ahead", "crossgen2"


@dataclass
class Program:
    name: str
    app: Path
    training: list[Word]
    timed: list[Word]
    is_precompiled: bool = False


def each_program(scratch: Path) -> Iterator[Program]:
    for name in programs.LIBRARIES:
        yield Program(name, programs.build(name), [programs.TRAINING_SEED], [2])
    for name, tool in tools.ALL.items():
        yield Program(name, tool.copy(scratch / name), tool.training(scratch), tool.timed(scratch))
    csc = programs.compiler(scratch / "csc")
    training, timed = (
        programs.compiler_command(csc, scratch / "out.dll", *map(workloads.SOURCES.joinpath, files))
        for files in (["generics/Program.cs", "shapes/Shapes.cs"], ["hello/Program.cs"])
    )
    yield Program("csc", csc, training[2:], timed[2:], is_precompiled=True)


def copies(program: Program, folder: Path) -> dict[str, Path]:
    app, profile = program.app, folder / "app.mibc"
    training = peers.dotnet(), app, *program.training
    netpgo.run("optimize", "-o", folder / "ours", "--save-profile", profile, "--", *training)
    netpgo.run(
        "aot", app, "--profile", profile, "--nearby", 4, "--no-run-ahead", "-o", folder / "without"
    )
    ours = {OURS: folder / "ours" / app.name, WITHOUT: folder / "without" / app.name}
    if program.is_precompiled:
        return {**ours, THEIRS: app}
    return {**ours, THEIRS: programs.precompile(app, folder / "theirs"), "IL": app}


def times_faster(program: Program) -> float:
    with tempfile.TemporaryDirectory() as folder:
        commands: dict[str, list[Word]] = {
            name: [peers.dotnet(), copy, *program.timed]
            for name, copy in copies(program, Path(folder)).items()
        }
        for name in OURS, WITHOUT:
            commands[f"{name}, one core"] = [*measure.ON_ONE_CORE, *commands[name]]
        costs = measure.compare(f"{program.name}: one run", commands, ROUNDS)
        for name in OURS, THEIRS:
            jitted = programs.first_compilations(programs.run_listing_jit(*commands[name])[1])
            print(f"  {name}: {len(jitted)} first JIT compilations")
    return costs[THEIRS].seconds / costs[OURS].seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ratios = {each.name: times_faster(each) for each in each_program(Path(scratch))}
    del ratios["csc"]
    print(f"\nBeside crossgen2, without csc: {statistics.geometric_mean(ratios.values()):.2f}x")
