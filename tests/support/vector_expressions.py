"""The vectors of generator.py's programs. tests/workloads/Generated/Frame.cs names them.

No operation here is one for which a loop is left to the JIT.
"""

import random
from collections.abc import Callable

# Each with its element, its class and how many lanes it has.
KINDS = {
    "Ints": ("int", "Vector128", 4),
    "Bytes": ("byte", "Vector128", 16),
    "Longs": ("long", "Vector128", 2),
    "Reals": ("float", "Vector128", 4),
    "Shorts": ("short", "Vector64", 4),
}
COMPARISONS = ["Equals", "GreaterThan", "LessThanOrEqual"]
Maker = Callable[[str], str]  # of an expression of some type


def vector(pick: random.Random, kind: str, make: Maker) -> str:
    element, owner, count = KINDS[kind]

    def call(name: str, *kinds: str) -> str:
        return f"{owner}.{name}({', '.join(map(make, kinds))})"

    def chosen() -> str:
        mask = call(pick.choice(COMPARISONS), kind, kind)
        return f"{owner}.ConditionalSelect({mask}, {make(kind)}, {make(kind)})"

    forms: list[Callable[[], str]] = [
        lambda: f"({make(kind)} {pick.choice('+-' if kind == 'Longs' else '+-*')} {make(kind)})",
        lambda: f"(-{make(kind)})",
        lambda: call("Abs", kind),
        lambda: call(f"Create<{element}>", element),
        lambda: call("Create", *[element] * count) if count <= 4 else f"{kind}.Indices",
        lambda: f"({make(kind)}).WithElement({pick.randrange(count)}, {make(element)})",
        lambda: f"{kind}.Zero",
        chosen,
    ]
    # The bits of a NaN are not specified, so those of floats go nowhere.
    if element != "float":
        forms += [
            lambda: f"({make(kind)} {pick.choice('&|^')} ~{make(kind)})",
            lambda: f"({make(kind)} {pick.choice(['<<', '>>', '>>>'])} {make('int')})",
            lambda: f"({make('Ints')}).As<int, {element}>(){'.GetUpper()' * (kind == 'Shorts')}",
            lambda: call(
                pick.choice(["Min", "Max", "AddSaturate", "SubtractSaturate"]), kind, kind
            ),
        ]
    return pick.choice(forms)()


def scalar(pick: random.Random, make: Maker) -> str:
    """Of some type of number."""
    kind = pick.choice(list(KINDS))
    element, owner, count = KINDS[kind]
    forms = [f"({{}})[{pick.randrange(count)}]", f"({{}}).GetElement(Steps & {count - 1})"]
    forms += [f"{owner}.Sum({{}})", "({}).ExtractMostSignificantBits()"] * (element != "float")
    return pick.choice(forms).format(make(kind))


def condition(pick: random.Random, make: Maker) -> str:
    kind = pick.choice(list(KINDS))
    test = pick.choice(COMPARISONS) + pick.choice(["All", "Any"])
    return f"{KINDS[kind][1]}.{test}({make(kind)}, {make(kind)})"
