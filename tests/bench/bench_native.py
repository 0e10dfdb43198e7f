"""aot --native beside ILC on one library, and its growth with the size of the program."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import measure
from support import compilers, native, netpgo, workloads
from support.netpgo import Word

KERNELS = ["hash", "sieve", "sort", "matrices", "orbit", "count_bits", "split"]
# Prints each kernel's checksum and its best processor time.
HOST = r"""
#include <stdio.h>
#include <time.h>
static _Alignas(64) unsigned char memory[1 << 20];
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}
static void run(long kernel(unsigned char *, int)) {
    double best = 1e30;
    long sum = 0;
    for (int round = 0; round < 30; round++) {
        double start = now();
        sum = kernel(memory, sizeof memory);
        double taken = now() - start;
        best = taken < best ? taken : best;
    }
    printf("%ld %f\n", sum, best);
}
#define RUN(name) long name(unsigned char *, int); run(name);
"""
# What the SDK passes for a library, with the switches that make the smallest one.
ILC_FLAGS = [
    "--nativelib",
    "--export-unmanaged-entrypoints",
    "--generateunmanagedentrypoints:System.Private.CoreLib",
    "--dehydrate",
    "--methodbodyfolding:generic",
    "--directpinvoke:libSystem.Native",
    "--initassembly:System.Private.TypeLoader",
    "--initassembly:System.Private.Reflection.Execution",
    "--feature:System.Globalization.Invariant=true",
    "--feature:System.Resources.UseSystemResourceKeys=true",
    "--feature:System.Diagnostics.Tracing.EventSource.IsSupported=false",
    "--feature:System.Diagnostics.StackTrace.IsSupported=false",
    "--feature:System.Diagnostics.Debugger.IsSupported=false",
]
ILC_LIBRARIES = ["Runtime.WorkstationGC", "eventpipe-disabled", "Runtime.VxsortDisabled"]
ILC_LIBRARIES += ["standalonegc-disabled", "System.Native", "aotminipal", "stdc++compat"]


def beside_ilc(folder: Path) -> None:
    library = workloads.build("native_kernels", library=True)
    ours, theirs, host = folder / "ours.o", folder / "theirs.o", folder / "host.c"
    commands: dict[str, list[Word]] = {
        "netpgo aot --native": [netpgo.PROGRAM, "aot", "--native", library, "-o", ours],
        "ilc": [*compilers.ilc_command(library, theirs), *ILC_FLAGS],
    }
    measure.compare("Compiling a library of seven kernels", commands, rounds=3)

    host.write_text(HOST + f"int main(void) {{ {' '.join(f'RUN({k})' for k in KERNELS)} }}")
    support = [compilers.ilc_runtime() / "libbootstrapperdll.o"]
    support += [compilers.ilc_runtime() / f"lib{name}.a" for name in ILC_LIBRARIES]
    small = ["-s", "-Wl,--gc-sections"]
    linked = [
        native.link(folder / "ours", host, ours, *small),
        native.link(folder / "theirs", host, theirs, *support, *small),
    ]
    sizes = [program.stat().st_size for program in linked]
    print(f"\nLinked and stripped: {sizes[0]} bytes; ILC {sizes[1]}, {sizes[1] / sizes[0]:.0f}x")
    print(f"\n  {'best of 30':12}{'netpgo':>12}{'ILC':>12}")
    rows = zip(*([line.split() for line in workloads.run(p).splitlines()] for p in linked))
    for name, (own, other) in zip(KERNELS, rows):
        assert own[0] == other[0], f"{name} gives another result"
        times = float(own[1]), float(other[1])
        print(f"  {name:12}{times[0]:9.0f} us{times[1]:9.0f} us{times[0] / times[1]:7.2f}x")


def processor_seconds(*words: Word) -> float:
    before = os.times()
    netpgo.run(*words)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def growth(folder: Path) -> None:
    print("\nChains of 50 derived classes: processor time on one thread (best of 2)")
    kinds: list[tuple[str, Callable[[int], tuple[Path, int]], list[Word]]] = [
        ("static methods", native.hierarchies, []),
        ("virtual methods, --runtime", native.virtual_hierarchies, ["--runtime"]),
    ]
    for name, generate, flags in kinds:
        for count in (25_000, 200_000):
            words: list[Word] = ["--native", generate(count)[0], "-o", folder / "large.o", *flags]
            best = min(processor_seconds("aot", *words, "-j", 1) for _ in range(2))
            print(f"  {count:7} {name:28}{best:7.2f} s{best / count * 1e6:7.1f} us a method")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        beside_ilc(Path(scratch))
        growth(Path(scratch))
