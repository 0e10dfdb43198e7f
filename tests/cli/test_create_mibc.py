"""create-mibc on the fixture app and on constructed traces. No .NET is needed."""

import os
import random
import shutil
import struct
import zipfile
import zlib
from pathlib import Path

import pytest

from support import clr
from support.converting import ONLY_THE_APP, TRACE, Conversion, convert
from support.events import events, rows
from support.netpgo import FIXTURES, Word, corpus, run
from support.nettrace import RUNDOWN, RUNTIME, Kind, Trace

# Of shapes.dll.
AREA, AREA_TOKEN = ("Shapes.Geometry", "Area", "int32  (int32)"), 0x06000006
WIDE_AREA = ("Shapes.Geometry", "Area", "int64  (int64)")
PICK, PICK_TOKEN = ("Shapes.Geometry", "Pick", "generic !!0  (!!0,!!0,bool)"), 0x06000009
POINT_TOKEN, GEOMETRY_TOKEN = 0x02000002, 0x02000005


def convert_app(folder: Path, *flags: Word) -> Conversion:
    return convert(TRACE, folder, *ONLY_THE_APP, *flags)


def convert_records(folder: Path, *records: clr.Record) -> Conversion:
    trace = Trace()
    for record in records:
        trace.add(*record)
    return convert(trace.save(folder / "constructed"), folder, *ONLY_THE_APP)


def shapes_pdb_id() -> bytes:
    image = (FIXTURES / "shapes.dll").read_bytes()
    return image[image.index(b"RSDS") + 4 :][:16]


def test_the_summary_accounts_for_every_method(tmp_path: Path) -> None:
    conversion = convert_app(tmp_path)
    summary = conversion.summary
    run("import", TRACE, "-o", tmp_path / "a.db")
    (traced,) = rows(tmp_path / "a.db", "SELECT count(DISTINCT method_id) FROM compilations")[0]
    assert summary["methods"] + sum(summary["left_out"].values()) == traced
    assert summary["methods"] == len(conversion.methods) and summary["runtime"] == "CoreClr"
    assert summary["left_out"].keys() == {"dynamic", "missing_assembly"}
    missing = {each["name"]: each["methods"] for each in summary["missing_assemblies"]}
    assert sum(missing.values()) == summary["left_out"]["missing_assembly"]
    assert next(iter(missing)) == "System.Private.CoreLib"
    assert len(conversion.named("Signatures.Overload")) == 12 and not conversion.named("Never")


def test_both_containers_hold_the_same(tmp_path: Path) -> None:
    bare, zipped = convert_app(tmp_path), convert_app(tmp_path, "--compressed")
    assert bare.profile.read_bytes().startswith(b"MZ") and bare.methods == zipped.methods
    with zipfile.ZipFile(zipped.profile) as archive:
        assert archive.namelist() == [f"{zipped.profile.name}.dll"]


@pytest.mark.parametrize("reference", ["*.dll", "?????*.dll", "."])
def test_references_may_be_wildcards_or_folders(tmp_path: Path, reference: str) -> None:
    flags = ["-r", f"{FIXTURES}/{reference}", "--automatic-references", "false"]
    assert convert(TRACE, tmp_path, *flags).methods == convert_app(tmp_path).methods


def test_whole_assemblies_join_a_trace(tmp_path: Path) -> None:
    traced = convert_app(tmp_path).methods
    conversion = convert_app(tmp_path, "--assembly", FIXTURES / "shapes.dll")
    added = conversion.methods[len(traced) :]
    assert conversion.methods[: len(traced)] == traced
    assert "Shapes.Pair<__Canon, __Canon>.NeverCalled()" in added
    assert conversion.summary["from_assemblies"] == len(added)
    for_mono = convert_app(tmp_path, "--assembly", FIXTURES / "shapes.dll", "--runtime", "mono")
    assert "Shapes.Geometry.Pick<object>(object, object, bool)" in for_mono.methods


def test_without_a_trace_its_flags_are_refused(tmp_path: Path) -> None:
    shapes = Path(shutil.copy(FIXTURES / "shapes.dll", tmp_path))
    words = ["create-mibc", "-o", tmp_path / "a.mibc"]
    assert "--trace is required" in run(*words, "-r", shapes, status=2).stderr
    assert "--pid" in run(*words, "--assembly", shapes, "--pid", 1, status=2).stderr
    words = ["create-mibc", "-t", TRACE, *ONLY_THE_APP, "--assembly", shapes, "-o", shapes]
    assert "also an input" in run(*words, status=2).stderr


def test_filters_by_name(tmp_path: Path) -> None:
    flags = ["--include-methods", r"^Shapes\.Geometry\.Area\(", "--exclude-methods", "int32,int32"]
    conversion = convert_app(tmp_path, *flags)
    assert conversion.methods == ["Shapes.Geometry.Area(int)"]
    assert conversion.summary["left_out"].keys() == {"filtered_out"}
    words = ["create-mibc", "-t", TRACE, "-o", tmp_path / "a.mibc", "--include-methods", "("]
    assert "missing closing parenthesis" in run(*words, status=2).stderr


def test_spans_of_time(tmp_path: Path) -> None:
    every = convert_app(tmp_path).methods
    first, last = every.index("Generics.Signatures.CallAll()"), every.index("Generics.Größe.測る()")
    by_method = ["--exclude-events-before-jitting-method", "CallAll"]
    by_method += ["--exclude-events-after-jitting-method", "Gr.ße"]
    assert convert_app(tmp_path, *by_method).methods == every[first : last + 1]
    start = next(e["time"] for e in events(TRACE) if e["payload"].get("MethodName") == "CallAll")
    before = convert_app(tmp_path, "--exclude-events-after", str((start - 1) / 1e6))
    after = convert_app(tmp_path, "--exclude-events-before", str((start - 1) / 1e6))
    assert (before.methods, after.methods) == (every[:first], every[first:])
    words = ["create-mibc", "-t", TRACE, "-o", tmp_path / "a.mibc", by_method[0], "Absent"]
    assert "no method that matches 'Absent'" in run(*words, status=1).stderr


def test_one_of_several_processes_or_runtimes(tmp_path: Path) -> None:
    trace = Trace(version=6)
    for process, name in ((100, "one"), (200, "two")):
        trace.add(
            *clr.runtime_information(command_line=f'"C:\\a b\\{name}.exe" -x'), process=process
        )
        trace.add(*clr.module(1, "shapes.dll"), process=process)
        trace.add(*clr.jitting_started(2, 1, AREA_TOKEN, AREA, clr=5), process=process)
    trace.add(*clr.jitting_started(3, 1, AREA_TOKEN + 2, WIDE_AREA, clr=6), process=200)
    file = trace.save(tmp_path / "machine")
    words = ["create-mibc", "-t", file, "-o", tmp_path / "a.mibc", *ONLY_THE_APP]
    assert "100 (one), 200 (two)" in run(*words, status=2).stderr
    assert "--clr-instance-id" in run(*words, "--pid", 200, status=2).stderr
    assert "no such process" in run(*words, "--pid", 300, status=1).stderr
    for flags, parameter in ((["--process-name", "ONE"], "int"), (["--pid", "200"], "long")):
        instance = ["--clr-instance-id", "5" if parameter == "int" else "6"]
        conversion = convert(file, tmp_path, *ONLY_THE_APP, *flags, *instance)
        assert conversion.methods == [f"Shapes.Geometry.Area({parameter})"]


@pytest.mark.parametrize(
    "modules",
    [
        [clr.module(1, "shapes")],
        [clr.module(1, "SHAPES.DLL")],
        [clr.module(1, "C:\\Program Files\\App\\shapes.dll")],
        [clr.module(1, "", assembly=9), clr.assembly(9, "shapes")],
        [clr.module(1, "", pdb_path="/obj/shapes.pdb")],
        [
            clr.module(1, ""),
            clr.module(1, "", assembly=9, when="end"),
            clr.assembly(9, "shapes", when="end"),
        ],
    ],
    ids=["bare", "other case", "windows", "empty", "only a pdb", "assembly id 0"],
)
def test_a_module_resolves_however_it_is_named(tmp_path: Path, modules: list[clr.Record]) -> None:
    method = clr.jitting_started(2, 1, AREA_TOKEN, AREA)
    assert convert_records(tmp_path, method, *modules).methods == ["Shapes.Geometry.Area(int)"]


def test_dots_in_a_bare_name_are_no_extension(tmp_path: Path) -> None:
    records = [clr.module(1, "shapes"), clr.jitting_started(2, 1, AREA_TOKEN, AREA)]
    records += [
        clr.module(3, "System.Private.CoreLib"),
        clr.jitting_started(4, 3, AREA_TOKEN, AREA),
    ]
    (missing,) = convert_records(tmp_path, *records).summary["missing_assemblies"]
    assert (missing["name"], missing["methods"]) == ("System.Private.CoreLib", 1)


def test_a_trace_that_names_no_runtime_claims_none(tmp_path: Path) -> None:
    records = [clr.module(1, "shapes"), clr.jitting_started(2, 1, AREA_TOKEN, AREA)]
    silent = convert_records(tmp_path, *records)
    assert silent.summary["runtime"] is None and b"MibcConfig" not in silent.profile.read_bytes()
    named = convert_records(tmp_path, *records, clr.runtime_information(clr.CORECLR))
    assert "CoreClr".encode("utf-16-le") in named.profile.read_bytes()


def picks(argument: clr.Record, pdb_id: bytes) -> list[clr.Record]:
    return [
        clr.module(1, "shapes.dll", pdb_id=pdb_id),
        clr.jitting_started(2, 1, AREA_TOKEN, AREA),
        clr.bulk_type(10, 1, GEOMETRY_TOKEN),
        clr.bulk_type(11, 1, POINT_TOKEN),
        argument,
        clr.method_details(3, 10, PICK_TOKEN, [12]),
        clr.jitting_started(3, 1, PICK_TOKEN, PICK),
    ]


@pytest.mark.parametrize(
    "argument, spelled",
    [
        (clr.bulk_type(12, 1, 0x02000000, [11], element=0x1D, flags=8), "Shapes.Point[]"),
        (clr.bulk_type(12, 1, 0x02000000, [11], element=0x14, flags=0x308), "Shapes.Point[,,]"),
        (clr.bulk_type(12, 1, GEOMETRY_TOKEN, [11], element=0x0F), "Shapes.Point*"),
        (clr.bulk_type(12, 1, 0x02000003, element=0x05), "Shapes.Corner"),
        (clr.bulk_type(12, 1, GEOMETRY_TOKEN, element=0x1B), None),
        (clr.bulk_type(12, 1, 0x02000000), None),
        (clr.bulk_type(12, 1, 0x02000004, [12, 12]), None),
    ],
    ids=["vector", "array", "pointer", "enum", "function pointer", "no row", "cycle"],
)
def test_type_arguments_of_every_shape(
    tmp_path: Path, argument: clr.Record, spelled: str | None
) -> None:
    conversion = convert_records(tmp_path, *picks(argument, shapes_pdb_id()))
    written = [name.split("(")[0] for name in conversion.named("Pick")]
    assert written == ([f"Shapes.Geometry.Pick<{spelled}>"] if spelled else [])
    assert sum(conversion.summary["left_out"].values()) == (0 if spelled else 1)


@pytest.mark.parametrize("pdb_id", [bytes(16), b"another build's."])
def test_a_token_with_no_name_needs_the_build_that_ran(tmp_path: Path, pdb_id: bytes) -> None:
    conversion = convert_records(tmp_path, *picks(clr.bulk_type(12, 1, POINT_TOKEN), pdb_id))
    assert conversion.methods == ["Shapes.Geometry.Area(int)"]
    assert conversion.summary["left_out"] == {"unconfirmed_token": 1}
    assert "shapes.dll" in conversion.warnings


@pytest.mark.parametrize("has_namesake", [False, True])
def test_with_no_pdb_a_file_counts_only_if_no_namesake_ran(
    tmp_path: Path, has_namesake: bool
) -> None:
    trace = Trace(start_year=2200)
    trace.add(*clr.module(8, str(FIXTURES / "shapes.dll")))
    path = "/elsewhere/shapes.dll" if has_namesake else str(FIXTURES / "shapes.dll")
    for record in [clr.module(1, path), *picks(clr.bulk_type(12, 1, POINT_TOKEN), bytes(16))[1:]]:
        trace.add(*record)
    conversion = convert(trace.save(tmp_path / "constructed"), tmp_path)
    assert conversion.summary["left_out"] == ({"unconfirmed_token": 1} if has_namesake else {})


@pytest.mark.parametrize("moved", ["type", "method"])
def test_one_build_confirms_no_token_for_another(tmp_path: Path, moved: str) -> None:
    """In the second module, which has no PDB id either, Geometry's token is another type's."""
    records = picks(clr.bulk_type(12, 1, POINT_TOKEN), bytes(16))
    records += [clr.module(20, "/other/shapes.dll"), clr.bulk_type(21, 20, GEOMETRY_TOKEN)]
    records += [clr.method_details(22, 10, PICK_TOKEN, [21])]
    records += [clr.jitting_started(22, 1, PICK_TOKEN, PICK)]
    if moved == "type":
        records += [clr.bulk_type(23, 20, GEOMETRY_TOKEN + 1)]
        records += [clr.method_details(24, 23, AREA_TOKEN + 1)]
        records += [clr.jitting_started(24, 20, AREA_TOKEN + 1, WIDE_AREA)]
    else:
        records += [clr.jitting_started(24, 20, AREA_TOKEN + 9, AREA)]
    conversion = convert_records(tmp_path, *records)
    assert conversion.named("Pick") == []
    assert conversion.summary["left_out"] == {"unconfirmed_token": 2}


def test_a_trimmed_copy_under_the_same_pdb_id(tmp_path: Path) -> None:
    records = picks(clr.bulk_type(12, 1, POINT_TOKEN), shapes_pdb_id())
    records += [clr.jitting_started(4, 1, AREA_TOKEN + 1, WIDE_AREA)]
    records += [clr.jitting_started(5, 1, AREA_TOKEN + 2, (*AREA[:2], "float32  (float32)"))]
    conversion = convert_records(tmp_path, *records)
    assert conversion.methods == ["Shapes.Geometry.Area(int)", "Shapes.Geometry.Area(long)"]
    assert conversion.summary["left_out"] == {"unconfirmed_token": 1, "not_in_this_build": 1}


def test_rundown_alone_gives_each_method_that_can_be_named(tmp_path: Path) -> None:
    whole, late = convert_app(tmp_path), Trace()
    for event in events(TRACE):
        if event["provider"] == RUNDOWN:
            late.add(Kind(RUNDOWN, event["id"]), bytes.fromhex(event["bytes"]))
    conversion = convert(late.save(tmp_path / "late"), tmp_path, *ONLY_THE_APP)
    generic_methods = {name for name in whole.methods if ">(" in name}
    assert set(conversion.methods) == set(whole.methods) - generic_methods
    assert conversion.named("Outer<Generics.Meter>..ctor") and generic_methods
    assert conversion.summary["left_out"]["unknown_type_arguments"] > 0
    assert "only in its rundown" in conversion.warnings


def test_level_4_is_named_as_the_cause(tmp_path: Path) -> None:
    conversion = convert_app(tmp_path, "--providers", f"{RUNTIME}:0x1F000080018:4")
    assert "level 5" in conversion.warnings and f"{RUNTIME}:0x1F000080018:5" in conversion.warnings


def test_what_an_ngen_image_merely_lists_is_left_out(tmp_path: Path) -> None:
    listed = clr.method_code(3, 1, AREA_TOKEN + 2, WIDE_AREA, 0x1000, flags=0, when="end")
    jitted = clr.jitting_started(2, 1, AREA_TOKEN, AREA)
    conversion = convert_records(tmp_path, clr.module(1, "shapes.dll", flags=0xA), jitted, listed)
    assert conversion.summary["left_out"] == {"not_known_to_run": 1}


def test_a_traced_path_is_never_waited_on(tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "pipe.dll")
    shutil.copy(FIXTURES / "shapes.dll", tmp_path)
    trace = Trace()
    for handle, name in enumerate(("pipe", "shapes"), 1):
        trace.add(*clr.module(handle, f"{tmp_path}/{name}.dll"))
        trace.add(*clr.jitting_started(handle, handle, AREA_TOKEN, AREA))
    summary = convert(trace.save(tmp_path / "t"), tmp_path).summary
    assert (summary["methods"], summary["missing_assemblies"][0]["name"]) == (1, "pipe")


def test_a_windows_trace_with_no_assemblies_says_which_it_needs(tmp_path: Path) -> None:
    trace = corpus("traces/net10-win-jit.nettrace")
    words = ["create-mibc", "-t", trace, "-o", tmp_path / "a.mibc"]
    said = run(*words, "--automatic-references", "false", status=1).stderr
    assert "--reference: System.Private.CoreLib (" in said


BUNDLE_MARK = bytes.fromhex("8b1202b96a612038727b930214d7a03213f5b9e6efae3318ee3b2dce24b36aae")


def single_file_app(version: int, packed: bool) -> bytes:
    image = (FIXTURES / "shapes.dll").read_bytes()
    stored = zlib.compress(image, wbits=-15) if packed else image
    start = 8 + len(BUNDLE_MARK)
    listing = struct.pack("<3I", version, 0, 1) + b"\2id" + bytes(40)
    listing += struct.pack("<QQ", start, len(image))
    listing += struct.pack("<Q", len(stored) * packed) if version >= 6 else b""
    listing += b"\1\x0ashapes.dll"
    return struct.pack("<Q", start + len(stored)) + BUNDLE_MARK + stored + listing


@pytest.mark.parametrize("version, packed", [(2, False), (6, False), (6, True)])
def test_a_single_file_app_is_read(tmp_path: Path, version: int, packed: bool) -> None:
    app, whole = tmp_path / "app", single_file_app(version, packed)
    app.write_bytes(whole)
    trace = Trace()
    trace.add(*clr.runtime_information(command_line=f"{app} {app}.dll"))
    trace.add(*clr.module(1, str(tmp_path / "shapes.dll")))
    trace.add(*clr.jitting_started(2, 1, AREA_TOKEN, AREA))
    file = trace.save(tmp_path / "constructed")
    for flags in ((), ("-r", app, "--automatic-references", "false")):
        assert convert(file, tmp_path, *flags).methods == ["Shapes.Geometry.Area(int)"]
    assert "also an input" in run("create-mibc", "-t", file, "-o", app, status=2).stderr
    for at in (0, 7, 40, *range(len(whole) - 91, len(whole), 4)):
        app.write_bytes(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
        damaged = run("create-mibc", "-t", file, "-o", tmp_path / "x.mibc", status=None)
        assert damaged.returncode == 0 or "Give as --reference: shapes" in damaged.stderr


@pytest.mark.parametrize("seed", range(6))
def test_handles_that_are_described_again_mean_what_they_did_at_the_time(
    tmp_path: Path, seed: int
) -> None:
    """The same bytes come back after others, and the file takes the threads in turn."""
    chance, trace = random.Random(seed), Trace()
    trace.add(*clr.module(1, "shapes.dll"))
    trace.add(*clr.bulk_type(10, 1, GEOMETRY_TOKEN))
    uses = [(chance.randint(1, 3), 0x02000002 + chance.randrange(3)) for _ in range(60)]
    for thread in (3, 1, 2):
        for step, (user, token) in enumerate(uses, 1):
            records = [
                clr.bulk_type(11, 1, token),
                clr.method_details(20, 10, PICK_TOKEN, [11]),
                clr.jitting_started(20, 1, PICK_TOKEN, PICK),
                clr.method_code(20, 1, PICK_TOKEN, PICK, 0x1000 * step),
            ]
            for order, record in enumerate(records if user == thread else []):
                trace.add(*record, time=10**6 * step + order, thread=thread)
    run("import", trace.save(tmp_path / "t"), "-o", tmp_path / "a.db")
    compiled = (
        "SELECT tid, types.token FROM compilations JOIN methods USING (method_id) "
        "JOIN types ON types.type_id = json_extract(methods.arguments, '$[0]') ORDER BY position"
    )
    assert rows(tmp_path / "a.db", compiled) == uses
