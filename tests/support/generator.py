"""Writes seeded C# programs that mix the constructs which a code generator can get wrong.

A program is a list of functions, each of which calls only earlier ones and folds all that it
computes into a hash. tests/workloads/Generated/Frame.cs has the types that they use, and Main.
Those named J ask for the JIT, so that calls cross between its code and ours in both directions.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

from support import vector_expressions

INTEGERS = ["int", "long", "uint", "ulong", "byte", "sbyte", "short", "ushort", "char", "nint"]
FLOATS = ["double", "float"]
NUMBERS = INTEGERS + FLOATS
FIELDS = {
    "Pair": {"A": "int", "B": "int"},
    "Odd": {"A": "byte", "B": "sbyte", "C": "byte"},
    "Vector": {"X": "float", "Y": "float", "Z": "float"},
    "Mixed": {"A": "double", "B": "short", "C": "float"},
    "Tagged": {"N": "Node", "A": "int"},
    "Weighted": {"A": "double", "S": "string"},
    "Nested": {"P": "Pair", "T": "Tagged", "C": "char"},
    "Large": {"A": "long", "T": "Tagged", "W": "Weighted", "V": "Vector", "O": "Odd", "N": "Node"},
    "Overlaid": {"L": "long", "P": "Pair", "H": "ushort", "U": "uint"},
    "Packed": {"B": "byte", "I": "Ints", "N": "Node", "S": "Shorts"},
    "Twins": {"A": "Bytes", "R": "Reals"},
    "Node": {"I": "int", "D": "double", "B": "byte", "Next": "Node", "T": "Tagged", "L": "Large"},
}
VECTORS = list(vector_expressions.KINDS)
STRUCTS = [name for name in FIELDS if name != "Node"] + VECTORS
TYPES = NUMBERS + ["int"] * 5 + ["long", "double", "bool", "string", "Node", "Node"] + STRUCTS
ARRAYS = ["int", "long", "byte", "short", "double", "Node", "Tagged", "Odd", "Vector", "Ints"]
EDGES = [0, 1, 2, 3, 5, 7, 8, 10, 31, 32, 63, 64, 127, 128, 255, 256, 641, 1000, 32767, 65535]
EDGES += [
    2**31 - 1,
    2**31,
    2**32 - 1,
    2**32,
    10**12 + 39,
    2**62,
    2**63 - 1,
    2**63,
    2**53 + 1,
]
FLOAT_EDGES = ["0.0", "-0.0", "0.5", "-0.9", "1e10", "-3.75", "255.5", "1e300", "2147483647.5"]
FLOAT_EDGES += ["4294967296.0", "9223372036854775808.0", "1.8446744073709552e19", "double.NaN"]
BIT_COUNTS = ["PopCount", "LeadingZeroCount", "TrailingZeroCount", "Log2"]
BIT_FUNCTIONS = [f"Numerics.BitOperations.{name}" for name in BIT_COUNTS]
BIT_FUNCTIONS += ["Buffers.Binary.BinaryPrimitives.ReverseEndianness"]
EXCEPTIONS = ["OverflowException", "NullReferenceException", "IndexOutOfRangeException"]
EXCEPTIONS += ["ArithmeticException", "Failure"]


@dataclass
class Function:
    name: str
    result: str
    parameters: list[tuple[str, str]]  # "ref " or "", and the type


@dataclass
class Writer:
    """Writes one function."""

    chance: random.Random
    earlier: list[Function]
    own: Function
    variables: list[tuple[str, str]] = field(default_factory=list)  # type and name
    counters: list[str] = field(default_factory=list)
    names: int = 0
    in_finally: bool = False
    in_loop: bool = False

    def fresh(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def one_of(self, *makers: Callable[[], str]) -> str:
        return self.chance.choice(makers)()

    def constant(self, kind: str) -> str:
        if kind in FLOATS:
            return f"(({kind})({self.chance.choice(FLOAT_EDGES)}))"
        number = self.chance.choice([*EDGES, self.chance.getrandbits(64), *EDGES[:8]])
        number = -number % 2**64 if self.chance.random() < 0.25 else number
        return f"unchecked(({kind})(long){number}UL)"

    def index(self, depth: int) -> str:
        if self.counters and self.chance.random() < 0.5:
            return self.chance.choice(self.counters)
        mask = 15 if self.chance.random() < 0.03 else 7
        return f"{self.expression('int', depth - 1)} & {mask}"

    def place(self, kind: str, depth: int) -> str:
        """Something that can be assigned."""
        exact = [name for each, name in self.variables if each == kind]
        owners = [(o, f) for o, fields in FIELDS.items() for f, t in fields.items() if t == kind]
        roll = self.chance.random()
        if owners and depth > 0 and roll < 0.3:
            owner, name = self.chance.choice(owners)
            return f"{self.place(owner, depth - 1)}.{name}"
        sequences = [n for each, n in self.variables if each in (f"{kind}[]", f"Span<{kind}>")]
        if sequences and depth > 0 and roll < 0.55:
            return f"{self.chance.choice(sequences)}[{self.index(depth)}]"
        return self.chance.choice(exact) if exact and roll < 0.97 else f"Statics.{kind}_"

    def call(self, callee: Function, depth: int) -> str:
        arguments = [
            f"ref {self.place(kind, 1)}" if by_ref else self.expression(kind, depth - 1)
            for by_ref, kind in callee.parameters
        ]
        return f"{callee.name}({', '.join(arguments)})"

    def varying(self, kind: str, depth: int) -> str:
        """Not a constant, so that the C# compiler neither folds nor refuses what is made of it."""
        pick = self.chance
        callees = [each for each in self.earlier if each.result == kind]
        roll = pick.random()
        if depth <= 0 or roll < 0.25:
            return self.place(kind, max(depth, 1) if depth >= 0 else 0)
        if callees and roll < 0.31:
            return self.call(pick.choice(callees), depth)
        if roll < 0.36:
            left, right = self.varying(kind, depth - 1), self.expression(kind, depth - 1)
            return f"({self.varying('bool', depth - 1)} ? {left} : {right})"
        if roll < 0.39:
            return f"({self.place(kind, 1)} = {self.expression(kind, depth - 1)})"
        if roll < 0.43:
            through = pick.choice(["Same", "Kept", "Boxed", "Passer.Any.Pass"])
            return f"{through}<{kind}>({self.expression(kind, depth - 1)})"
        if roll < 0.52:
            return self.with_effects(kind, depth - 1)
        if kind in NUMBERS:
            return self.number(kind, depth - 1)
        return self.condition(depth - 1) if kind == "bool" else self.made(kind, depth - 1)

    def with_effects(self, kind: str, depth: int) -> str:
        """Reads and writes a place in one expression, mostly through methods that are inlined."""
        place, value = self.place(kind, 1), self.expression(kind, depth)
        forms = [
            f"Exchanged<{kind}>(ref {place}, {value})",
            f"First<{kind}>({place}, {place} = {value})",
        ]
        forms += [
            f"Seen<{kind}>(in {place}, {place} = {value})",
            f"new Cell<{kind}>({value}).Swap(ref {place})",
        ]
        forms += [
            f"(Either(ref {place}, ref {self.place(kind, 0)}) = {value})",
            f"Swapped(new Cell<{kind}>({value}), ref {place})",
        ]
        if kind in NUMBERS:
            forms += [f"unchecked({place}++)", f"unchecked(--{place})"] * 2
        if kind not in ("string", "Node"):
            forms.append(f"(Same<{kind}?>(Rarely() ? null : {place}) ?? {value})")
        return self.chance.choice(forms)

    def expression(self, kind: str, depth: int) -> str:
        if kind in NUMBERS and self.chance.random() < 0.25:
            return self.constant(kind)
        return self.varying(kind, depth)

    def number(self, kind: str, depth: int) -> str:
        pick = self.chance
        context = "checked" if pick.random() < 0.06 else "unchecked"
        if pick.random() < 0.25:
            source = self.varying(pick.choice(NUMBERS), depth)
            return f"{context}(({kind})unchecked({source}))"
        if pick.random() < 0.04:
            source = vector_expressions.scalar(pick, lambda each: self.varying(each, depth))
            return f"unchecked(({kind}){source})"
        left, right = self.varying(kind, depth), self.expression(kind, depth)
        operator = pick.choice("+-*/%+-*" if kind in FLOATS else "+-*/%&|^+-<>~u")
        if kind in FLOATS and pick.random() < 0.15:
            return f"(({kind}){pick.choice(['-', 'Math.Abs', 'Math.Sqrt'])}({left}))"
        if kind in INTEGERS and pick.random() < 0.06:
            bits = f"({pick.choice(['uint', 'ulong'])})({left})"
            if kind in ("sbyte", "short"):
                # The JIT of .NET 11.0.0 for arm64 would count only the bits of the small type.
                bits = f"Kept({bits})"
            return f"unchecked(({kind})System.{pick.choice(BIT_FUNCTIONS)}({bits}))"
        if operator == "~":
            return f"unchecked(({kind})({pick.choice('~' if kind == 'ulong' else '~-')}{left}))"
        if operator in "<>u":
            operator = ">>>" if operator == "u" else operator * 2
            right = self.expression("int", depth)
        elif operator in "/%" and kind in INTEGERS:
            constant = f"(({kind}){pick.choice([1, 2, 3, 7, 8, 10, 100, 127])})"
            odd = f"unchecked(({kind})({right} | 1))"
            right = pick.choice([constant, constant, odd, odd, odd, self.varying(kind, 0)])
        elif pick.random() < 0.2:
            left, right = right, left
        return f"{context}(({kind})(unchecked({left}) {operator} unchecked({right})))"

    def condition(self, depth: int) -> str:
        pick = self.chance
        kind = pick.choice(NUMBERS)

        def comparison() -> str:
            operator = pick.choice(["==", "!=", "<", "<=", ">", ">="])
            return f"({self.varying(kind, depth)} {operator} {self.expression(kind, depth)})"

        def logic() -> str:
            operator = pick.choice(["&&", "||", "^", "&", "=="])
            return f"({self.varying('bool', depth)} {operator} !{self.varying('bool', depth)})"

        def identity() -> str:
            other = pick.choice(["null", self.varying("Node", depth)])
            return f"({self.varying('Node', depth)} == {other})"

        def lanes() -> str:
            return vector_expressions.condition(pick, lambda each: self.varying(each, depth))

        return self.one_of(*[comparison] * 6, logic, logic, identity, identity, lanes)

    def made(self, kind: str, depth: int) -> str:
        if kind == "string":
            return f"({self.varying('byte', depth)}).ToString()"
        if kind in VECTORS:
            return vector_expressions.vector(self.chance, kind, lambda t: self.expression(t, depth))
        if kind != "Node" and self.chance.random() < 0.1:
            return f"default({kind})"
        chosen = [each for each in FIELDS[kind].items() if self.chance.random() < 0.7]
        values = ", ".join(f"{name} = {self.expression(t, depth - 1)}" for name, t in chosen)
        return f"new {kind} {{ {values} }}"

    def declaration(self) -> str:
        pick, name = self.chance, self.fresh()
        kind, element, roll = pick.choice(TYPES), pick.choice(ARRAYS), pick.random()
        if roll < 0.1:
            kind, value = f"{element}[]", f"Filled({self.expression(element, 1)})"
        elif roll < 0.17:
            kind, value = f"Span<{element}>", f"Filled({self.expression(element, 1)})"
        elif roll < 0.25:
            text = f"ref {kind} {name} = ref {self.place(kind, 2)};"
            self.variables.append((kind, name))
            return text
        else:
            value = self.expression(kind, 2)
        self.variables.append((kind, name))
        return f"{kind} {name} = {value};"

    def assignment(self) -> str:
        kind = self.chance.choice([t for t, _ in self.variables if t in TYPES] or TYPES)
        kind = self.chance.choice([kind, kind, *FIELDS.get(kind, {}).values()])
        operator = self.chance.choice(["=", "+=", "-=", "*="]) if kind in NUMBERS[:4] else "="
        if kind in STRUCTS:
            # The JIT checks a struct's destination for null before the call that makes the value,
            # where IL has the check after it.
            return f"{{ var made = {self.expression(kind, 3)}; {self.place(kind, 2)} = made; }}"
        return f"{self.place(kind, 2)} {operator} {self.expression(kind, 3)};"

    def swap(self) -> str:
        kind = self.chance.choice([t for t, _ in self.variables if t in TYPES] or TYPES)
        one, other = self.place(kind, 1), self.place(kind, 1)
        return f"({one}, {other}) = ({other}, {one});"

    def observation(self) -> str:
        return f"Mix({self.expression(self.chance.choice(TYPES), 3)});"

    def loop(self, depth: int) -> str:
        name, outer = self.fresh(), self.in_loop
        self.counters.append(name)
        self.in_loop = True
        body = self.block(depth)
        self.in_loop = outer
        self.counters.pop()
        return f"for (int {name} = 0; {name} < {self.chance.randint(1, 5)}; {name}++) {body}"

    def scan(self, depth: int) -> str:
        """A loop by an array's length, which may step past either end or swap the array."""
        pick, name, items, kind = (
            self.chance,
            self.fresh(),
            self.fresh(),
            self.chance.choice(ARRAYS),
        )
        first = pick.choice(["0", "0", "0", "1", "-1", f"{items}.Length - 1", self.index(1)])
        test = pick.choice(["< {}.Length"] * 5 + ["<= {}.Length", "!= {}.Length", "< 8", ">= 0"])
        step = pick.choice(["++"] * 5 + ["--", "+= 3", "+= int.MaxValue"])
        made = f"{kind}[] {items} = Filled({self.expression(kind, 1)});"
        upsets = ["", "", "", f"{name}++;", f"{name} -= 9;", f"{items} = {items}[..4];"]
        upset = f"if (Rarely()) {{ {pick.choice(upsets)} }}"
        self.counters.append(name)
        self.variables.append((f"{kind}[]", items))
        body = [self.block(depth), upset, f"Mix({items}[{name}]);"]
        self.variables.pop()
        self.counters.pop()
        pick.shuffle(body)
        head = f"int {name} = {first}; {name} {test.format(items)} && --Steps > 0; {name}{step}"
        return f"{{ {made} for ({head}) {{ {' '.join(body)} }} }}"

    def kernel(self) -> str:
        """Loops with few or no calls, over more variables than there are registers. Some of what
        they compute never changes, and some of that throws, or only seems not to change."""
        pick, node, items = self.chance, self.fresh(), self.fresh()
        ints = [self.fresh() for _ in range(pick.choice([2, 4, 14]))]
        reals = [self.fresh() for _ in range(2)]
        alias, fixed = self.fresh(), [self.fresh(), self.fresh()]
        lines = [f"int {name} = {self.expression('int', 1)};" for name in ints + fixed]
        lines += [f"double {name} = {self.expression('double', 1)};" for name in reals]
        lines += [
            f"Node {node} = Hash % 7 == 0 ? null : {self.place('Node', 0)};",
            f"int[] {items} = Hash % 11 == 0 ? null : Filled({ints[0]});",
            f"ref int {alias} = ref Either(ref {self.place('Node', 0)}.I, ref Statics.int_);",
        ]
        places = [f"{node}.I", f"{node}.Next.I", f"{items}[{fixed[0]} & 9]", alias]
        invariants = [*places, f"{items}.Length", f"{fixed[0]} * {pick.choice([3, 5, 9, 11])}"]
        invariants += [f"{fixed[0]} {operator} {fixed[1]}" for operator in "*/^"]
        invariants += [f"checked({fixed[0]} + {fixed[1]})", f"(int)((uint){fixed[1]} % 1000)"]

        def step(counter: str, among: list[str]) -> str:
            one, other, real = pick.choice(among), pick.choice(among), pick.choice(reals)
            sum_up = f"{one} += ({pick.choice(invariants)}) ^ {pick.choice([other, counter])};"
            forms = [sum_up] * 3 + [f"if ({counter} % 5 == 4) {{ {sum_up} {other}--; }}"]
            forms += [f"{pick.choice(places)} = {one};", f"{one} -= Summed({items}, {counter});"]
            forms += [f"{real} = {real} * {self.constant('double')} + {fixed[0]} / 8.0;"]
            forms += [f"if (({one} & 7) == 1) {pick.choice(['break', 'continue'])};"]
            return pick.choice(forms)

        def loop(depth: int) -> str:
            counter, among = self.fresh(), pick.sample(ints, len(ints) // 2)
            body = [step(counter, among) for _ in range(pick.randint(1, len(among) + 2))]
            body.insert(
                pick.randint(0, len(body)), loop(depth - 1) if pick.random() < depth / 3 else ""
            )
            test = f"{counter}++ < {pick.choice(['0', '3', '20', f'({fixed[1]} & 3)'])}"
            test += pick.choice(["", "", f" && {among[0]} != ({pick.choice(invariants)})"])
            form = pick.choice(["while ({0}) {{ {1} }}", "do {{ {1} }} while ({0});"])
            return f"int {counter} = 0; " + form.format(test, " ".join(body))

        loops = f"{loop(1)}\n{loop(1)}"
        if pick.random() < 0.5:
            loops = f"try {{ {loops} }} catch (Exception) {{ Mix({pick.choice(ints)}); }}"
        lines += [loops, *(f"Mix({name});" for name in ints + reals if pick.random() < 0.8)]
        return "{\n" + "\n".join(lines) + "\n}"

    def enumeration(self, depth: int) -> str:
        name, kind = self.fresh(), self.chance.choice(ARRAYS)
        items = f"Filled({self.expression(kind, 1)}).AsSpan({self.chance.randint(4, 8)})"
        self.variables.append((kind, name))
        body = self.block(depth)
        self.variables.pop()
        return f"foreach (ref {kind} {name} in {items}) {body}"

    def switch(self, depth: int) -> str:
        count = self.chance.randint(2, 6)
        cases = "".join(f"case {n}: {self.block(depth - 1)} break;\n" for n in range(count))
        return f"switch ({self.varying('int', 2)} & 7) {{ {cases} }}"

    def guarded(self, depth: int) -> str:
        text = f"try {self.block(depth)}"
        catches, has_finally = self.chance.choice([(1, False), (2, False), (0, True), (1, True)])
        for last in [False, True][2 - catches :]:
            name = self.fresh()
            caught = "Exception" if last else self.chance.choice(EXCEPTIONS)
            text += f" catch ({caught} {name})"
            if self.chance.random() < 0.3:
                text += f" when ({self.varying('bool', 2)})"
            rethrow = "throw;" if self.chance.random() < 0.1 else ""
            text += f" {{ Mix({name}.GetType().Name); {self.block(depth - 1)} {rethrow} }}"
        if has_finally:
            outer = self.in_finally, self.in_loop
            self.in_finally, self.in_loop = True, False
            text += f" finally {self.block(depth - 1)}"
            self.in_finally, self.in_loop = outer
        return text

    def leaving(self) -> str:
        ways = ["throw new Failure();", *(["break;", "continue;"] * 3 if self.in_loop else [])]
        if not self.in_finally:
            ways += [f"return {self.expression(self.own.result, 2)};"] * 2
        return f"if ({self.varying('bool', 1)} && Rarely()) {self.chance.choice(ways)}"

    def statement(self, depth: int) -> str:
        simple = [self.declaration, *[self.assignment] * 4, self.swap, self.observation]
        if depth <= 0 or self.chance.random() < 0.65:
            return self.one_of(*simple)
        return self.one_of(
            lambda: f"if ({self.varying('bool', 2)}) {self.block(depth - 1)}",
            lambda: f"if ({self.condition(1)}) {self.block(depth - 1)} else {self.block(0)}",
            lambda: self.loop(depth - 1),
            lambda: self.loop(depth - 1),
            lambda: self.scan(depth - 1),
            lambda: self.enumeration(depth - 1),
            lambda: self.switch(depth - 1),
            lambda: self.guarded(depth - 1),
            self.kernel,
            self.leaving,
        )

    def block(self, depth: int) -> str:
        visible = len(self.variables)
        statements = [self.statement(depth) for _ in range(self.chance.randint(1, 4))]
        del self.variables[visible:]
        return "{\n" + "\n".join(statements) + "\n}"

    def text(self) -> str:
        pick, own = self.chance, self.own
        self.variables = [(kind, self.fresh()) for _, kind in own.parameters]
        parameters = [f"{p[0]}{p[1]} {v[1]}" for p, v in zip(own.parameters, self.variables)]
        is_tiny = pick.random() < 0.2  # so that it is inlined
        lines = [] if is_tiny else ["if (--Fuel < 0) return Statics." + own.result + "_;"]
        if is_tiny:
            self.earlier = []
        else:
            if pick.random() < 0.15:
                extra = pick.choice(EDGES[:18])
                lines.append(f"Span<int> stack = stackalloc int[8 + (Fuel & {extra})];")
                self.variables.append(("Span<int>", "stack"))
            lines += [self.declaration() for _ in range(pick.choice([1, 3, 6, 16]))]
            lines += [self.statement(3) for _ in range(pick.randint(1, 8))]
            lines += [f"Mix({n});" for t, n in self.variables if pick.random() < 0.7]
        lines.append(f"return {self.expression(own.result, 2)};")
        head = f"static {own.result} {own.name}({', '.join(parameters)})"
        return head + "\n{\n" + "\n".join(lines) + "\n}\n"


def program(seed: int, function_count: int) -> str:
    chance = random.Random(seed)
    functions: list[Function] = []
    texts, cases = [], []
    for number in range(function_count):
        kinds = chance.choices(TYPES, k=chance.choice([0, 1, 2, 3, 4, 6, 9, 14]))
        parameters = [("ref " if chance.random() < 0.12 else "", kind) for kind in kinds]
        is_jitted = chance.random() < 0.15
        function = Function(
            f"{'J' if is_jitted else 'F'}{number}", chance.choice(TYPES), parameters
        )
        attribute = "[MethodImpl(MethodImplOptions.AggressiveOptimization)]\n" if is_jitted else ""
        texts.append(attribute + Writer(chance, functions[-40:], function).text())
        functions.append(function)
        cases.append(f"() => Mix({Writer(chance, [], function).call(function, 2)})")
    return (
        "#nullable disable\n#pragma warning disable\n"
        + "using System;\nusing System.Runtime.CompilerServices;\n"
        + "using System.Runtime.Intrinsics;\n"
        + "static partial class Program {\n"
        + "\n".join(texts)
        + "static readonly Action[] Cases = {\n"
        + ",\n".join(cases)
        + "\n};\n}\n"
    )
