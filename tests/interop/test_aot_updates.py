"""A compiled copy does what its IL does after any change to a dependency, and loads and initializes
nothing sooner. The IL under the JIT's first tier is the judge."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import pytest

from support import changes, peers, programs, targets, workloads
from support.netpgo import Word
from support.targets import Target

FULL = pytest.mark.full
LENIENT = ["-warn:0", "-nullable:disable"]


def build(name: str, text: str, folder: Path, *references: Path, library: bool = True) -> Path:
    source = folder / f"{name}.cs"
    source.write_text(text)
    return workloads.build(
        name, sources=[source], references=references, library=library, options=LENIENT
    )


def copy_of(app: Path, folder: Path) -> Path:
    return Path(shutil.copytree(app.parent, folder)) / app.name


def differences(expected: str, actual: str, names: Sequence[str]) -> list[str]:
    return [
        f"{names[int(wanted.split()[0])]}: {wanted} != {got}"
        for wanted, got in zip(expected.splitlines(), actual.splitlines(), strict=True)
        if wanted != got
    ]


def jitted_probes(methods: list[str]) -> int:
    return sum(bool(re.match(r"Case\d+\.Probes:Probe", method)) for method in methods)


def hold_changes_against_il(
    target: Target, folder: Path, seed: int, count: int, changing: str, precompiled: bool = False
) -> None:
    texts = changes.sources(seed, count, changing)
    built: dict[str, Path] = {}
    for name, text in texts.libraries.items():
        if name == changing:
            later = build(name, texts.changed, folder, *built.values())
        built[name] = build(name, text, folder, *built.values())
    app = copy_of(build("App", texts.app, folder, *built.values(), library=False), folder / "app")
    if precompiled:
        images = programs.precompile(app, folder / "images").parent
        for name in "Near.dll", "Far.dll":
            shutil.copy(images / name, app.parent)
    arguments: list[Word] = [count, len(changes.PROBES)]
    flags: list[Word] = ["--all", "--profile", target.profile(folder / "p.mibc", app, *arguments)]
    copy, _ = target.compile(app, folder / "copy", *flags)

    def run(program: Path) -> tuple[str, list[str]]:
        return programs.run_listing_jit(*target.command(program), *arguments)

    earlier, (printed, jitted) = run(app)[0], run(copy)
    assert differences(earlier, printed, texts.changes) == []
    assert "throws" not in earlier and jitted_probes(jitted) == 0

    for each in app, copy:
        shutil.copy(later, each.parent)
    expected = run(app)[0]
    assert len({line.split()[2] for line in differences(earlier, expected, texts.changes)}) > 3
    assert differences(expected, run(copy)[0], texts.changes) == []

    printed, jitted = run(target.compile(app, folder / "again", *flags)[0])
    assert differences(expected, printed, texts.changes) == []
    assert jitted_probes(jitted) < 0.2 * count * len(changes.PROBES)


@pytest.mark.parametrize(
    "target", targets.each(in_ci=[Target("linux-x64", "11"), Target("win-x64", "10")])
)
@pytest.mark.parametrize("changing", ["Near", "Far"])
def test_generated_changes(target: Target, changing: str, tmp_path: Path) -> None:
    hold_changes_against_il(target.with_recent_wine(), tmp_path, 1, 40, changing)


@FULL
@pytest.mark.unsanitized
@pytest.mark.parametrize("seed", range(2, 10))
def test_two_thousand_generated_changes(seed: int, tmp_path: Path) -> None:
    changing = "Far" if seed % 4 == 0 else "Near"
    hold_changes_against_il(targets.HOST, tmp_path, seed, 250, changing, precompiled=seed > 7)


def run_both(app: Path, copy: Path) -> tuple[str, list[str]]:
    """What both print, and the app's own methods that the JIT compiled for the copy."""
    printed, jitted = programs.run_listing_jit(peers.dotnet(), copy)
    assert printed == workloads.run(peers.dotnet(), app)
    return printed, [method.split("(")[0] for method in jitted if method.startswith("P:")]


def test_a_forwarder_that_comes_to_define_the_type(tmp_path: Path) -> None:
    defines = "public static class Moved {{ public static int Number => {}; }}".format
    old, home = build("Old", defines(1), tmp_path), build("New", defines(2), tmp_path)
    forwards = "[assembly: System.Runtime.CompilerServices.TypeForwardedTo(typeof(Moved))]"
    main = "class P { static void Main() => System.Console.Write(Moved.Number); }"
    app = copy_of(build("App", main, tmp_path, old, library=False), tmp_path / "app")
    for library in home, build("Old", forwards, tmp_path, home):
        shutil.copy(library, app.parent)
    copy, _ = targets.HOST.compile(app, tmp_path / "copy", "--all")
    assert run_both(app, copy) == ("2", [])
    for each in app, copy:
        shutil.copy(old, each.parent)
    assert run_both(app, copy) == ("1", ["P:Main"])


def test_a_dependency_without_il_leaves_its_users_to_the_jit(tmp_path: Path) -> None:
    library = build("Plain", "public struct Point { public double X; }", tmp_path)
    main = """class P { public static double Uses(Point point) => point.X;
        static void Main() => System.Console.Write(
            typeof(P).GetMethod("Uses").Invoke(null, [null])); }"""
    app = build("App", main, tmp_path, library, library=False)
    copy, summary = targets.HOST.compile(app, tmp_path / "copy", "--all")
    assert summary["reasons"] == {"a dependency has no IL by which to recognize its build": 1}
    assert run_both(app, copy) == ("0", ["P:Uses"])


def test_a_static_field_whose_struct_is_missing(tmp_path: Path) -> None:
    library = build("Gone", "public struct Point(int x) { public int X = x; }", tmp_path)
    main = """static class Holder { static Point kept; public static int Two => 2; }
        class P { static int Uses() => Holder.Two;
        static void Main() { try { Uses(); }
            catch (System.IO.FileNotFoundException) { System.Console.Write("missing"); } } }"""
    app = copy_of(build("App", main, tmp_path, library, library=False), tmp_path / "app")
    app.with_name("Gone.dll").unlink()
    copy, _ = targets.HOST.compile(app, tmp_path / "copy", "--all")
    assert run_both(app, copy) == ("missing", [])


def test_friends_and_subclasses_keep_their_access(tmp_path: Path) -> None:
    text = """public class Base { protected static int Family() => 1; protected class Inner { }
        internal static int Friend() => 2; private protected int Both = 3; }"""
    friend = '[assembly: System.Runtime.CompilerServices.InternalsVisibleTo("App")]'
    main = """class P : Base { static int Inherits() => Family() + (new Inner() is null ? 0 : 1);
        static int Befriends() => Friend() + new P().Both;
        static void Main() { System.Console.Write(Inherits());
            try { System.Console.Write(Befriends()); }
            catch (System.MemberAccessException) { System.Console.Write(" refused"); } } }"""
    built = build("App", main, tmp_path, build("Lib", friend + text, tmp_path), library=False)
    app = copy_of(built, tmp_path / "app")
    assert run_both(app, targets.HOST.compile(app, tmp_path / "copy", "--all")[0]) == ("25", [])
    shutil.copy(build("Lib", text, tmp_path), app.parent)
    copy, _ = targets.HOST.compile(app, tmp_path / "copy", "--all")
    assert run_both(app, copy) == ("2 refused", ["P:Befriends"])


def test_a_stamped_assembly_keeps_its_meaning(tmp_path: Path) -> None:
    """Judged by the runtime and by the C# compiler, on a library that gets a stamp and no code."""
    library = build("Lib", "public struct Pair(int n) { public int N = n; }", tmp_path)
    main = "class P { static void Main() => System.Console.Write(new Pair(4).N); }"
    app = build("App", main, tmp_path, library, library=False)
    empty = build("App", "class P { static void Main() { } }", tmp_path, library=False)
    profile = programs.profile(tmp_path / "main.mibc", peers.dotnet(), empty)
    copy, summary = targets.HOST.compile(app, tmp_path / "copy", "--profile", profile)
    assert summary["stamped"] == [{"name": "Lib", "was_signed": False}]
    assert run_both(app, copy) == ("4", [])
    assert workloads.run(peers.dotnet(), copy, env={"DOTNET_ReadyToRun": "0"}) == "4"
    rebuilt = build("App", main, tmp_path, copy.with_name("Lib.dll"), library=False)
    assert workloads.run(peers.dotnet(), rebuilt) == "4"
