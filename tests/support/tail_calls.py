"""Writes seeded IL programs of methods that tail-call each other in rings, with any signatures.

A ring runs for more turns than its thread has stack for. Methods whose names start with J ask for
the JIT, so calls pass between the two compilers in every order.
"""

import random
from dataclasses import dataclass

from support import signatures

IL_NAMES = {"byte": "uint8", "sbyte": "int8", "short": "int16", "int": "int32", "long": "int64"}
IL_NAMES |= {"float": "float32", "double": "float64", "string": "string", "void": "void"}
WAYS = ["static", "static", "virtual", "interface", "pointer", "generic"]
OBJECT = "[System.Runtime]System.Object"


def il_name(kind: str) -> str:
    return IL_NAMES.get(kind, f"valuetype [Rings]{kind}")


def make(kind: str) -> str:
    return "pop" if kind == "void" else f"call {il_name(kind)} [Rings]Kinds::Make{kind}(int64)"


def add(kind: str) -> str:
    return "" if kind == "void" else f"call int64 [Rings]Kinds::Add(int64, {il_name(kind)})"


def library(kinds: list[str], structs: str) -> str:
    text = "using System.Runtime.Intrinsics;\nusing static Kinds;\n"
    text += structs.replace("struct S", "public struct S")
    text += "partial class Kinds {\n"
    for kind in kinds:
        text += f"  public static {kind} Make{kind}(long n) => {signatures.make(kind, 'n')};\n"
        digest = signatures.digest(kind, "value")
        text += f"  public static long Add(long sum, {kind} value) => Mix(sum, {digest});\n"
    return text + "}\n"


@dataclass
class Step:
    ring: str
    name: str
    way: str
    result: str
    kinds: list[str]  # before the last parameter, which counts the turns

    def parameters(self) -> str:
        return ", ".join([*map(il_name, self.kinds), "int64"])

    def has_this(self) -> bool:
        return self.way in ("virtual", "interface")

    def call(self, prefix: str) -> str:
        """The sum and the turns are in locals."""
        result, tail = il_name(self.result), f"({self.parameters()})"
        text = f"newobj instance void {self.ring}::.ctor()\n" * self.has_this()
        for n, kind in enumerate(self.kinds):
            text += f"ldloc.0 ldc.i8 {n} add {make(kind)}\n"
        method = f"{self.ring}::{self.name}"
        calls = {
            "static": f"{prefix} call {result} {method}{tail}",
            "virtual": f"{prefix} callvirt instance {result} {method}{tail}",
            "interface": f"{prefix} callvirt instance {result} I{method}{tail}",
            "pointer": f"ldftn {result} {method}{tail} {prefix} calli {result}{tail}",
            "generic": f"{prefix} call {result} {method}<string>{tail}",
        }
        return f"{text}ldloc.1 {calls[self.way]}"

    def header(self) -> str:
        kind = "virtual instance" if self.has_this() else "static"
        name = self.name + "<T>" * (self.way == "generic")
        return f"{kind} {il_name(self.result)} {name}({self.parameters()})"

    def define(self, following: "Step") -> str:
        asks = "aggressiveoptimization" * self.name.startswith("J")
        first = int(self.has_this())
        sums = " ".join(f"ldarg {first + n} {add(kind)}" for n, kind in enumerate(self.kinds))
        return f""".method public {self.header()} {asks} {{ .maxstack 32 .locals (int64, int64)
            ldarg {first + len(self.kinds)} dup ldc.i8 1 sub stloc.1 {sums} stloc.0
            ldloc.1 call bool [Rings]Kinds::GoesOn(int64) brtrue more
            ldloc.0 {make(self.result)} ret
            more: {following.call("tail.")} ret }}\n"""


def ring(chance: random.Random, name: str, kinds: list[str]) -> str:
    result = chance.choice([*kinds, "void"])
    usual = chance.choice([kinds, kinds, ["string", "long", "short"]])
    steps = [
        Step(
            name,
            f"{chance.choice('JOO')}{n}",
            chance.choice(WAYS),
            result,
            chance.choices(usual, k=chance.choice([0, 2, 5, 6, 7, 8, 9, 12])),
        )
        for n in range(chance.randrange(2, 6))
    ]
    abstract = [
        f".method public abstract {each.header()} {{}}" for each in steps if each.way == "interface"
    ]
    methods = [step.define(following) for step, following in zip(steps, [*steps[1:], steps[0]])]
    return f""".class interface abstract I{name} {{ {" ".join(abstract)} }}
        .class {name} extends {OBJECT} implements I{name} {{
        .method public specialname rtspecialname instance void .ctor() {{ ret }}
        .method public static int64 Go(int64) {{ .maxstack 32 .locals init (int64, int64)
            ldarg.0 stloc.1 ldarg.0 {steps[0].call("")} {add(result)} ret }}
        {"".join(methods)} }}\n"""


def program(seed: int, count: int) -> tuple[str, str]:
    """The IL, and C# that joins tests/workloads/Rings in the library that it uses."""
    chance = random.Random(seed)
    struct_names, structs = signatures.structs(chance, 10)
    kinds = [*signatures.NUMBERS, "string", *struct_names]
    runs = "".join(
        f"ldftn int64 R{n}::Go(int64) ldarg.0 call void [Rings]Kinds::Run(native int, string[])\n"
        for n in range(count)
    )
    text = ".assembly extern System.Runtime {} .assembly extern Rings {} .assembly App {}\n"
    text += "".join(ring(chance, f"R{n}", kinds) for n in range(count))
    text += f""".class Program extends {OBJECT} {{
        .method static void Main(string[]) {{ .entrypoint {runs} ret }} }}"""
    return text, library(kinds, structs)
