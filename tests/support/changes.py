"""Seeded changes to an app's dependencies.

The app uses Near.dll, which builds on Far.dll. Each case is a namespace in all three, and differs
in one respect between two builds of one library. The app has a small method for each way to use
the types, so that each way must notice the change by itself. It prints results, or else the
exception and whether the method had begun.
"""

import copy
import random
from collections.abc import Callable
from dataclasses import dataclass, field

NUMBERS = ["byte", "sbyte", "short", "ushort", "int", "uint", "long", "float", "double"]
HIDDEN = [*NUMBERS, "bool", "string", "decimal", "Kind"]
# What the app names and the libraries themselves do not, so that it can be hidden or removed.
MEMBERS = ["Spare", "Get", "Twice", "Level", "Kept", "Ticks", "Echo", "Label", "Widest", "Lone"]


@dataclass
class Design:
    """One case's types in one build of one library."""

    first: str
    second: str
    enum: str
    has_part: bool  # a struct of Far's inside Near's
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    inherited: list[str] = field(default_factory=list)
    statics: list[str] = field(default_factory=list)
    layout: str = "Sequential"
    kind: str = "struct"
    implementation: str = "string IName.Name()"
    has_default: bool = True
    overrides: bool = False
    describe: str = ""
    modifier: str = ""
    storage: str = ""
    constructor: str = ""
    constraint: str = ""
    demand: str = ""
    answer: int = 7
    access: dict[str, str] = field(default_factory=dict)


def design(rng: random.Random) -> Design:
    made = Design(rng.choice(NUMBERS), rng.choice(NUMBERS), rng.choice(NUMBERS[:7]), False)
    made.has_part = rng.random() < 0.3
    for _ in range(rng.randrange(3)):
        rng.choice([add_field, change_layout, change_implementation, change_override])(made, rng)
    return made


def other(rng: random.Random, present: str, choices: list[str]) -> str:
    return rng.choice([each for each in choices if each != present])


def add_field(it: Design, rng: random.Random) -> None:
    rng.choice([it.before, it.after, it.inherited]).append(rng.choice(HIDDEN))


def fill_padding(it: Design, rng: random.Random) -> None:
    it.after.append(rng.choice(["bool", "byte", "short", "float"]))


def retype_field(it: Design, rng: random.Random) -> None:
    if it.before:
        it.before[0] = other(rng, it.before[0], HIDDEN)
    else:
        it.second = other(rng, it.second, NUMBERS)


def change_layout(it: Design, rng: random.Random) -> None:
    kinds = ["Sequential", "Auto", "Sequential, Pack = 1", "Sequential, Size = 16", "Explicit"]
    it.layout = other(rng, it.layout, kinds)


def change_enum(it: Design, rng: random.Random) -> None:
    it.enum = other(rng, it.enum, NUMBERS[:7])


def change_kind(it: Design, rng: random.Random) -> None:
    if rng.random() < 0.5:
        it.kind = rng.choice(["class", "ref struct"])
    else:
        it.modifier = rng.choice(["sealed", "abstract"])


def change_implementation(it: Design, rng: random.Random) -> None:
    ways = ["", "string IName.Name()", "public string Name()"]
    it.implementation = other(rng, it.implementation, ways)


def change_default(it: Design, rng: random.Random) -> None:
    if it.implementation and rng.random() < 0.5:
        it.has_default = False
    else:
        it.demand = rng.choice(["int More();", "int More() => 1;"])


def change_override(it: Design, rng: random.Random) -> None:
    if rng.random() < 0.5:
        it.overrides = not it.overrides
    else:
        it.describe = "" if it.describe else "virtual"


def change_statics(it: Design, rng: random.Random) -> None:
    way = rng.randrange(3)
    if way == 0:
        it.statics.append(rng.choice(HIDDEN))
    elif way == 1:
        it.storage = "[ThreadStatic]"
    else:
        it.constructor = rng.choice(["{ }", '{ Log.Say("constructor"); }'])


def change_body(it: Design, rng: random.Random) -> None:
    it.answer += 1 + rng.randrange(9)


def constrain(it: Design, rng: random.Random) -> None:
    it.constraint = rng.choice(["where T : class", "where T : struct", "where T : IDisposable"])


def hide(it: Design, rng: random.Random) -> None:
    member = rng.choice(MEMBERS)
    it.access[member] = "internal" if member == "Lone" else rng.choice(["internal", "private"])


def remove(it: Design, rng: random.Random) -> None:
    it.access[rng.choice(MEMBERS)] = ""


CHANGES: list[Callable[[Design, random.Random], None]] = [
    *(add_field, fill_padding, retype_field, change_layout, change_enum, change_kind),
    *(change_implementation, change_default, change_override, change_statics, change_body),
    *(constrain, hide, hide, remove, remove),
]


def hidden(types: list[str], prefix: str, modifiers: str = "") -> str:
    def value(type: str) -> str:
        return {"string": '"text"', "bool": "true"}.get(type, f"({type})5")

    return "".join(f"{modifiers} {t} {prefix}{i} = {value(t)};" for i, t in enumerate(types))


def value_fields(it: Design, part: str) -> tuple[str, str]:
    """The layout attribute's arguments, and the fields. An explicit layout overlaps two."""
    public = f"public {it.first} A; public {it.second} B;"
    if it.layout != "Explicit":
        return it.layout, hidden(it.before, "before") + public + hidden(it.after, "after") + part
    fields = f"[FieldOffset(0)] public {it.first} A; [FieldOffset(8)] public {it.second} B;"
    return it.layout, f"{fields} [FieldOffset(8)] long bits; {part and '[FieldOffset(16)] ' + part}"


def library_case(it: Design, name: str, far: str) -> str:
    def member(name: str, text: str, attribute: str = "") -> str:
        access = it.access.get(name, "public")
        return access and f"{attribute} {access} {text}"

    def constructor(type: str) -> str:
        return it.constructor and f"static {type}() {it.constructor}"

    part = f"public {far}.Value Part;" if far and it.has_part else ""
    layout, fields = value_fields(it, part)
    on_heap = it.kind != "ref struct"
    named = it.implementation or (not on_heap and "public string Name()")
    virtual = "" if it.modifier == "sealed" else it.describe
    return f"""
namespace {name} {{
public enum Kind : {it.enum} {{ One = 1 }}
public interface IName {{ string Name(){' => "default"' * it.has_default}; {it.demand} }}
[StructLayout(LayoutKind.{layout})] public {it.kind} Value : IName {{
    {fields}
    public Value() {{ }}
    public static Value Make(int n) => new() {{ A = ({it.first})n, B = ({it.second})(n + 1) }};
    public static string Show(Value v, double x, int y) => $"{{v.A}} {{v.B}} {{x}} {{y}}";
    {member("Get", f"{it.first} Get => ({it.first})(A + {it.answer});")}
    {f'{named} => $"own {{++A}}";' if named else ""}
    {it.demand and "public int More() => 2;"}
    {'public override string ToString() => $"shown {++A}";' * it.overrides}
}}
public {it.modifier} class Thing {far and f": {far}.Thing"} {{
    {hidden(it.inherited, "inherited")}
    public int {"Near" if far else "Far"}Count = 3;
    {member("Spare", f"short {'Near' if far else 'Far'}Spare = 4;")}
    public {virtual} string Describe{"Near" if far else "Far"}() => "plain";
    public static Thing Make() => new {"Thing" if it.modifier == "sealed" else "Special"}();
}}
class Special {": Thing" * (it.modifier != "sealed")} {{
    {virtual and f'public override string Describe{"Near" if far else "Far"}() => "special";'}
}}
public static class Shared {{
    {hidden(it.statics, "first", "static")}
    {member("Level", "static int Level = 3;", it.storage)}
    {member("Kept", "static Value Kept = Value.Make(6);") * on_heap}
    {member("Twice", f"static int Twice(int n) => n * {it.answer};")}
    {member("Widest", "static Kind Widest => unchecked((Kind)(-1));")}
    {member("Ticks", f"static bool Ticks => {str(it.answer != 7).lower()};")}
    {constructor("Shared")}
}}
public class Box<T>(T item) {it.constraint} {{
    {hidden(it.inherited, "inherited")} {hidden(it.statics, "first", "static")}
    public T Item = item;
    {member("Label", 'static string Label = Log.Say("label");', it.storage)}
    {member("Echo", "static T Echo(T value) => value;")}
    {constructor("Box")}
}}
{member("Lone", "class Lone { }")}
}}"""


PROBES = [
    'var v = L.Value.Make(1); return $"{v.A} {v.B}";',
    "return L.Value.Show(L.Value.Make(2), 0.5, 9);",
    "return L.Value.Show(Pass(L.Value.Make(3)), 1.5, 8);",
    'return $"{L.Value.Make(4).Get}";',
    'var v = L.Value.Make(5); return v.ToString() + " " + v.A;',
    "return Name(L.Value.Make(6));",
    "L.IName boxed = L.Value.Make(7); return boxed.Name() + boxed.Name();",
    'var all = new L.Value[3]; all[1] = L.Value.Make(8); return $"{all[1].B} {all[2].A}";',
    'var all = new List<L.Value> { L.Value.Make(9), default }; return $"{all[0].B}";',
    'return $"{Unsafe.SizeOf<L.Value>()} {Unsafe.SizeOf<Holder>()}";',
    'var held = Pass(new Holder { After = 6 }); return $"{held.After}";',
    'return $"{new Mine().Own} {new Mine().After}";',
    'var made = new L.Thing(); return $"{made.NearCount} {made.FarCount}";',
    'return $"{L.Thing.Make().NearSpare}";',
    'return $"{L.Thing.Make().FarSpare}";',
    "return L.Thing.Make().DescribeNear() + F.Thing.Make().DescribeFar();",
    "Func<string> call = L.Thing.Make().DescribeNear; return call();",
    "return Name(new Named());",
    'return $"{(long)L.Shared.Widest} {Pass(L.Shared.Widest) < L.Kind.One}";',
    'return $"{L.Shared.Twice(2)} {Indirectly()}";',
    'return L.Shared.Ticks ? $"{F.Shared.Twice(3)}" : "quiet";',
    'L.Shared.Level += 2; return $"{L.Shared.Level} {Elsewhere(() => L.Shared.Level)}";',
    'return $"{L.Shared.Kept.B}";',
    'return $"{new L.Box<Point>(new(1, 2)).Item} {new L.Box<string>("s").Item}";',
    'var echo = L.Box<long>.Echo(3); Log.Say("between"); return L.Box<long>.Label + echo;',
    'return $"{Pass<object>("") is L.Lone}";',
    'return $"{new L.Lone[1].Length}";',
    'L.Lone unused = null; for (int i = 0; i < 2; i++) Pass<object>(unused); return "";',
    "return typeof(F.Lone).Name;",
    'return $"{F.Value.Make(1).Get} {(long)F.Shared.Widest} {F.Box<int>.Echo(F.Shared.Level)}";',
]

APP = """
using System; using System.Collections.Generic; using System.Runtime.CompilerServices;
using static Tools;
record struct Point(int X, double Y);
static class Tools {
    public static bool Began;
    [MethodImpl(MethodImplOptions.NoInlining)] public static T Pass<T>(T value) => value;
    public static int Elsewhere(Func<int> read) {
        int seen = -1;
        var thread = new System.Threading.Thread(() => { try { seen = read(); } catch { } });
        thread.Start(); thread.Join();
        return seen;
    }
    static void Main(string[] counts) {
        var lines = new System.Text.StringBuilder();
        for (int each = 0; each < int.Parse(counts[0]); each++)
            for (int probe = 0; probe < int.Parse(counts[1]); probe++)
                lines.AppendLine($"{each} {probe} {Outcome(each, probe)}");
        Console.Write(lines);
    }
    static string Outcome(int each, int probe) {
        Began = false; Log.Said = "";
        try {
            var method = Type.GetType($"Case{each}.Probes")!.GetMethod($"Probe{probe}")!;
            return method.CreateDelegate<Func<string>>()() + Log.Said;
        } catch (Exception thrown) {
            return $"throws {thrown.GetType().Name} {(Began ? "inside" : "before")}{Log.Said}";
        }
    }
}
"""
HEAD = "using System; using System.Runtime.InteropServices;"
LOG = """public static class Log {
    public static string Said = "";
    public static string Say(string text) { Said += " [" + text + "]"; return text; }
}"""


def app_case(index: int) -> str:
    probes = "\n".join(
        f"public static string Probe{n}() {{ Began = true; {body} }}"
        for n, body in enumerate(PROBES)
    )
    return f"""
namespace Case{index} {{
using L = Near{index}; using F = Far{index};
struct Holder {{ public L.Kind Kind; public L.Value Value; public int After; }}
class Mine : L.Thing {{ public byte Own = 9; public int After = 11; }}
struct Named : L.IName {{ public string Name() => "mine"; }}
static class Probes {{
static string Name<T>(T value) where T : L.IName => value.Name() + value.Name();
static int Indirectly() => F.Shared.Twice(4);
{probes}
}} }}"""


@dataclass
class Sources:
    app: str
    libraries: dict[str, str]  # as the app was built against them
    changed: str  # the later build of one
    changes: list[str]  # by case


def sources(seed: int, count: int, changing: str) -> Sources:
    """`changing` is "Near" or "Far"."""
    rng = random.Random(seed)
    designs = {name: [design(rng) for _ in range(count)] for name in ("Far", "Near")}
    later, changes = copy.deepcopy(designs[changing]), []
    for each, earlier in zip(later, designs[changing]):
        while library_case(each, "", "Far") == library_case(earlier, "", "Far"):
            change = rng.choice(CHANGES)
            change(each, rng)
        changes.append(change.__name__)

    def library(name: str, cases: list[Design]) -> str:
        texts = [
            library_case(each, f"{name}{index}", f"Far{index}" if name == "Near" else "")
            for index, each in enumerate(cases)
        ]
        return HEAD + "".join(texts)

    return Sources(
        APP + "".join(map(app_case, range(count))),
        {"Log": LOG} | {name: library(name, cases) for name, cases in designs.items()},
        library(changing, later),
        changes,
    )
