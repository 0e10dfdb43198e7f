"""Compiles native objects, links them and runs them, for each target."""

import functools
import random
import subprocess
import tempfile
from pathlib import Path

from support import netpgo, peers, wine, workloads
from support.netpgo import Word

MINGW = "x86_64-w64-mingw32-gcc"
HOST = workloads.SOURCES / "native_library/host.c"
# What lies on the stack when the export `descend` reaches the host. A `finally` is a frame.
FRAMES = [
    *["Demo.Frames.Guarded<short>(long)"] * 2,
    "Demo.Frames.Large(int)",
    "Demo.Frames.Growing(int)",
    "Demo.Frames.Saving(long, long, long)",
    "descend",
]


def library() -> Path:
    return workloads.build("native_library", library=True)


@functools.cache
def program() -> tuple[Path, str]:
    """A program that needs no heap, and what it prints under the JIT."""
    app = workloads.build("native_program")
    return app, workloads.run(peers.dotnet(), app)


def compile_object(assembly: Path, output: Path, *flags: Word) -> Path:
    netpgo.run("aot", "--native", assembly, "-o", output, *flags)
    return output


def link(program: Path, *inputs: Word, compiler: str = "gcc") -> Path:
    """Any warning of the compiler or the linker is a failure."""
    flags = ["-O2", "-Wall", "-Werror", "-Wl,--fatal-warnings", f"-I{program.parent}"]
    workloads.run(compiler, *flags, *inputs, "-o", program, "-lm", "-pthread")
    return program


def link_for_windows(program: Path, *inputs: Word) -> Path:
    peers.debian("gcc-mingw-w64-x86-64-win32")
    return link(program, *inputs, "-static", compiler=MINGW)


def link_for_macos(library: Path, object_file: Path) -> Path:
    """There is no libSystem here, so its functions are left for the loader.

    Before version 15, lld copied __eh_frame without relocating it.
    """
    peers.debian("lld-16")
    linker = ["ld64.lld-16", "-arch", "x86_64", "-dylib", "-fatal_warnings"]
    linker += ["-platform_version", "macos", "11.0", "11.0", "-undefined", "dynamic_lookup"]
    workloads.run(*linker, object_file, "-o", library)
    return library


def under_wine(program: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    starter, *words = wine.command()
    return netpgo.run(*words, program, *arguments, program=Path(str(starter)), status=None)


def tool(*command: Word) -> str:
    """What one of LLVM's readers prints."""
    peers.debian("llvm")
    return workloads.run(*command)


def symbols(file: Path) -> dict[str, int]:
    """The address of each defined symbol."""
    rows = (line.split(" ", 2) for line in tool("llvm-nm", "--defined-only", file).splitlines())
    return {name: int(address, 16) for address, _, name in rows}


def walked(host: Path, output: str) -> list[str]:
    """The compiled functions among the return addresses that `host walk` printed."""
    known = symbols(host)
    *distances, last = output.split()
    assert last == "done"
    names = [
        max((at, name) for name, at in known.items() if at < known["descend"] + int(distance))[1]
        for distance in distances
    ]
    return [name for name in names if name == "descend" or " " in name or "Demo." in name]


def from_source(name: str, source: str, *options: str, library: bool = True) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, f"{name}.cs")
        file.write_text(source)
        return workloads.build(name, sources=[file], options=options, library=library)


KEPT = "[MethodImpl(MethodImplOptions.NoInlining)] public static long"


def with_total(name: str, classes: list[str], terms: list[str]) -> Path:
    """A library of these classes, whose export `total` adds the terms up."""
    lines = ["using System.Runtime.CompilerServices;", *classes]
    lines.append("static class Root { [System.Runtime.InteropServices.UnmanagedCallersOnly(")
    lines.append('EntryPoint = "total")] static long Total(long n) { long sum = 0;')
    lines += [f"sum += {term};" for term in terms]
    return from_source(name, "\n".join([*lines, "return sum; } }"]))


def hierarchies(method_count: int, depth: int = 50) -> tuple[Path, int]:
    """A library of chains of derived classes, and what its export `total` returns.

    Each class has ten methods. They call each other, those of the class's ancestors by inherited
    names, and the next class, so that marking follows long chains as well as wide ones.
    """
    chance = random.Random(method_count)
    lines, total = [], 0
    chains = range(method_count // (10 * depth))
    for chain in chains:
        for level in range(depth):
            parent = f" : C{chain}_{level - 1}" if level else ""
            lines.append(f"class C{chain}_{level}{parent} {{ static long calls{level};")
            for index in range(9):
                number = chance.randrange(1000)
                total += number
                ancestor = f"M{chance.randrange(level + 1)}_{chance.randrange(9)}"
                body = f"n < 0 ? {ancestor}(n + 1) + calls{level}++ : {number}"
                lines.append(f"{KEPT} M{level}_{index}(long n) => {body};")
            calls = [f"M{level}_{index}(n)" for index in range(9)]
            calls += [f"C{chain}_{level + 1}.All{level + 1}(n)"] if level + 1 < depth else []
            lines.append(f"{KEPT} All{level}(long n) => {' + '.join(calls)}; }}")
    return with_total("hierarchies", lines, [f"C{chain}_0.All0(n)" for chain in chains]), total


def virtual_hierarchies(method_count: int, depth: int = 50) -> tuple[Path, int]:
    """As `hierarchies`, for --runtime: each class is constructed, adds four virtual methods and
    overrides four of its parent's."""
    lines, total = [], 0
    chains = range(method_count // (10 * depth))
    for chain in chains:
        for level in range(depth):
            parent = f" : C{chain}_{level - 1}" if level else ""
            lines.append(f"class C{chain}_{level}{parent} {{")
            for index in range(4):
                lines.append(f"public virtual long V{level}_{index}() => {level};")
                if level:
                    lines.append(f"public override long V{level - 1}_{index}() => -1;")
            total += 4 * level
            calls = [f"made.V{level}_{index}()" for index in range(4)]
            if level + 1 < depth:
                child = f"C{chain}_{level + 1}"
                calls.append(f"{child}.All{level + 1}(new {child}())")
            lines.append(f"{KEPT} All{level}(C{chain}_{level} made) => {' + '.join(calls)}; }}")
    return with_total("virtuals", lines, [f"C{n}_0.All0(new C{n}_0())" for n in chains]), total
