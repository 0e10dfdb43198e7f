"""Writes seeded C# programs that hold a calling convention against the JIT's.

Each signature is called in every way that differs: between our code and the JIT's in both
directions, through an interface, with a hidden generic argument, by a delegate and by reflection.
tests/workloads/Signatures/Frame.cs has Main. Methods whose names start with J ask for the JIT.
"""

import random

NUMBERS = ["byte", "sbyte", "short", "int", "long", "float", "double"]
FAMILIES = [["float"], ["double"], ["byte"], [*NUMBERS, "string"], ["string", "long", "float"]]
VECTORS = ["Vector64<int>", "Vector128<int>", "Vector256<int>", "Vector512<int>"]
FAMILIES += [VECTORS[:1], VECTORS[1:2], [*VECTORS[:3], "double", "string"]]


def make(kind: str, seed: str) -> str:
    if kind == "string":
        return f"({seed}).ToString()"
    if kind in VECTORS:
        return f"{kind}.Indices * (int)({seed})"
    return f"({kind})({seed})" if kind in NUMBERS else f"{kind}.Make({seed})"


def digest(kind: str, name: str) -> str:
    if kind == "string":
        return f"long.Parse({name})"
    if kind in VECTORS:
        return f"{kind.partition('<')[0]}.Dot({name}, {kind}.Indices + {kind}.One)"
    return f"(long){name}" if kind in NUMBERS else f"{name}.Digest()"


def mixed(kinds: list[str], prefix: str) -> str:
    text = "1"
    for n, kind in enumerate(kinds):
        text = f"Mix({text}, {digest(kind, f'{prefix}{n}')})"
    return text


def structs(chance: random.Random, count: int) -> tuple[list[str], str]:
    """Many are made of one kind of float, some of them through another struct."""
    families = [list(family) for family in FAMILIES]
    text = ""
    for index in range(count):
        family = families[index % len(families)]
        kinds = [chance.choice(family) for _ in range(chance.choice([0, 1, 1, 2, 2, 3, 4, 5]))]
        fields = "".join(f"{kind} f{n}; " for n, kind in enumerate(kinds))
        values = ", ".join(f"f{n} = {make(kind, f'n + {n}')}" for n, kind in enumerate(kinds))
        text += f"struct S{index} {{ {fields}\n"
        text += f"  public static S{index} Make(long n) => new() {{ {values} }};\n"
        text += f"  public long Digest() => {mixed(kinds, 'f')}; }}\n"
        if len(kinds) < 3:
            family.append(f"S{index}")
    return [f"S{index}" for index in range(count)], text


def case(index: int, result: str, kinds: list[str]) -> str:
    """Callees overwrite their parameters, which their callers must not notice."""
    parameters = ", ".join(f"{kind} p{n}" for n, kind in enumerate(kinds))
    arguments = ", ".join(f"p{n}" for n in range(len(kinds)))
    overwrite = "".join(f"Clear(ref p{n}); " for n, kind in enumerate(kinds) if kind[0] == "S")
    body = f"{{ long h = {mixed(kinds, 'p')}; {overwrite}return {make(result, 'h % 9973')}; }}"
    start = "".join(f"var p{n} = {make(kind, f'seed * {n + 2}')}; " for n, kind in enumerate(kinds))

    def caller(*calls: str) -> str:
        digests = "".join(f"h = Mix(h, {digest(result, call)}); " for call in calls)
        return f"{{ {start}long h = 0; {digests}return Mix(h, {mixed(kinds, 'p')}); }}"

    own = [f"{name}({arguments})" for name in ("Plain", "Shared<string>", "other.Virtual")]
    reflected = f'(({result})GetType().GetMethod("Plain").Invoke(null, [{arguments}]))'
    return f"""
interface I{index} {{ {result} Virtual({parameters}); }}
class Case{index} : I{index} {{
  delegate {result} Signature({parameters});
  [MethodImpl(Ours)] static void Clear<T>(ref T place) => place = default;
  [MethodImpl(Ours)] public static {result} Plain({parameters}) {body}
  [MethodImpl(Ours)] static {result} Shared<T>({parameters}) {body}
  [MethodImpl(Ours)] public {result} Virtual({parameters}) {body}
  [MethodImpl(Jitted)] {result} JCallee({parameters}) {body}
  [MethodImpl(Jitted)] public long JCaller(I{index} other, long seed) {caller(*own)}
  [MethodImpl(Ours)] public long Caller(I{index} other, long seed)
    {caller(*own, f"JCallee({arguments})", f"new Signature(Plain)({arguments})", reflected)}
}}"""


def program(seed: int, count: int) -> str:
    """It prints a line for each of `count` signatures, after that of Main."""
    chance = random.Random(seed)
    names, text = structs(chance, 8 * len(FAMILIES))
    of_family = [names[index :: len(FAMILIES)] for index in range(len(FAMILIES))]
    mixes = [NUMBERS + VECTORS + names, ["float", "double", *of_family[0]]]
    mixes += [["int", "string", *of_family[3]], ["float", "long", *VECTORS * 2, *of_family[6]]]
    lines = ""
    for index in range(count):
        kinds = chance.choices(chance.choice(mixes), k=chance.randrange(13))
        text += case(index, chance.choice(mixes[0]), kinds)
        lines += f"{{ var c = new Case{index}(); "
        lines += 'System.Console.WriteLine($"{c.Caller(c, 3)} {c.JCaller(c, 5)}"); }\n'
    header = "using System.Runtime.CompilerServices; using System.Runtime.Intrinsics;\n"
    header += "using static Program;\n#nullable disable\n"
    return f"{header}{text}\nstatic partial class Program {{ static void RunAll() {{\n{lines} }} }}"
