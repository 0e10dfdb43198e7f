"""Inputs past the stated limits are refused, or passed over, in little memory and little work."""

import gzip
import resource
import struct
import zipfile
from pathlib import Path

import pytest

from support import clr
from support.converting import ONLY_THE_APP
from support.netpgo import FIXTURES, Word, run
from support.nettrace import ARRAY, FIXED_ARRAY, OBJECT, RUNTIME, U8, Field, Kind, Trace

pytestmark = pytest.mark.unsanitized  # the sanitizers reserve terabytes

PICK = ("Shapes.Geometry", "Pick", "generic !!0  (!!0,!!0,bool)")
AREA = ("Shapes.Geometry", "Area", "int32  (int32)")


def capped(*words: Word, status: int = 0) -> str:
    """All that the command says. Processor seconds, unlike the clock's, hold on a busy machine."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (128 << 20, 128 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    result = run(*words, status=status, preexec_fn=cap)
    return result.stdout + result.stderr


def converted(trace: Trace, folder: Path) -> str:
    trace.add(*clr.module(1, "shapes.dll"))
    trace.add(*clr.jitting_started(2, 1, 0x06000006, AREA))
    file = trace.save(folder / "trace")
    capped("import", file, "-o", folder / "a.db")
    return capped("create-mibc", "-t", file, "-o", folder / "a.mibc", *ONLY_THE_APP)


def test_a_block_that_claims_two_gigabytes(tmp_path: Path) -> None:
    trace = Trace()
    trace.add(Kind("Test", 1))
    data = bytearray(bytes(trace))
    struct.pack_into("<I", data, data.index(b"EventBlock") + 11, 2**31)
    (tmp_path / "t").write_bytes(data)
    assert "is damaged" in capped("info", tmp_path / "t")


def test_counts_that_the_bytes_do_not_bear_out(tmp_path: Path) -> None:
    trace, many = Trace(), 2**32 - 1
    trace.add(Kind(RUNTIME, 15), struct.pack("<IH", many, 0))
    trace.add(Kind(RUNTIME, 72), struct.pack("<QQIIQ", 1, 2, 3, many, 0))
    assert "BulkType is malformed" in converted(trace, tmp_path)


@pytest.mark.parametrize("kind", [OBJECT, ARRAY, FIXED_ARRAY])
@pytest.mark.parametrize("depth", [30, 200])
def test_fields_nested_deeply_or_multiplied_out(tmp_path: Path, kind: int, depth: int) -> None:
    field = Field("", U8 if kind == ARRAY else OBJECT)
    for _ in range(depth):
        field = Field("f", kind, (field,), 65535)
    trace = Trace(version=6)
    trace.add(Kind("Test", 1, "Deep", fields=(field,)), b"\xff" * 100)
    assert "RawBytes" in capped("sql", trace.save(tmp_path / "t"), "SELECT payload FROM events")


def test_a_long_field_name_in_each_element_of_a_long_array(tmp_path: Path) -> None:
    element = Field("", OBJECT, (Field("n" * 60000, U8),))
    trace = Trace(version=6)
    kind = Kind("Test", 1, "Wordy", fields=(Field("all", ARRAY, (element,)),))
    trace.add(kind, b"\1\0\7")
    trace.add(kind, b"\xff\xff" + b"\7" * 0xFFFF)
    query = "SELECT length(payload), payload ->> 'RawBytes' GLOB 'ffff0707*' AS raw FROM events"
    said = capped("sql", trace.save(tmp_path / "t"), query, "--format", "csv")
    assert said.split()[1:] == ["60016,", f"{2 * 0x10001 + 15},1"]


@pytest.mark.parametrize("fan", [1, 2], ids=["deep", "doubling"])
def test_a_type_of_too_many_parts(tmp_path: Path, fan: int) -> None:
    trace = Trace()
    trace.add(*clr.bulk_type(100, 1, 0x02000005))
    for handle in range(101, 5000):
        trace.add(*clr.bulk_type(handle, 1, 0x02000004, [handle - 1] * fan))
        trace.add(*clr.method_details(3, 100, 0x06000009, [handle]))
    trace.add(*clr.jitting_started(3, 1, 0x06000009, PICK))
    assert "1 method, " in converted(trace, tmp_path)


def test_a_type_name_nested_deeply(tmp_path: Path) -> None:
    trace = Trace()
    name = "Shapes.Pair`2[" * 2000 + "Shapes.Point" + "[]" * 2000 + "]" * 2000
    trace.add(*clr.jitting_started(3, 1, 0x06000001, (name, ".ctor", "void  ()")))
    assert "1 method, " in converted(trace, tmp_path)


def test_a_dynamic_method_made_over_and_over_under_one_handle(tmp_path: Path) -> None:
    trace, names = Trace(), ("dynamicClass", "lambda", "void  ()")
    for turn in range(30000):
        trace.add(*clr.method_code(9, 1, 0, names, 0x1000 * (turn + 1), flags=9))
    converted(trace, tmp_path)
    assert "merged" in capped("import", tmp_path / "trace", "-o", tmp_path / "a.db")


def test_what_unpacks_to_far_more_than_it_seems(tmp_path: Path) -> None:
    zeros = bytes(16 << 20)
    (tmp_path / "t.gz").write_bytes(gzip.compress(bytes(Trace())[:-1]) + gzip.compress(zeros) * 16)
    assert "is damaged" in capped("info", tmp_path / "t.gz")
    with zipfile.ZipFile(tmp_path / "a.mibc", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.mibc.dll", (FIXTURES / "shapes.dll").read_bytes())
    claimed = bytearray((tmp_path / "a.mibc").read_bytes())
    for size_field in (22, claimed.rindex(b"PK\1\2") + 24):
        struct.pack_into("<I", claimed, size_field, 3 << 30)
    (tmp_path / "a.mibc").write_bytes(claimed)
    assert "limit" in capped("dump", tmp_path / "a.mibc", status=1)


def test_nothing_is_written_through_a_name_in_a_zip(tmp_path: Path) -> None:
    (tmp_path / "inner").mkdir()
    with zipfile.ZipFile(tmp_path / "inner/t.zip", "w") as archive:
        archive.writestr("../escaped/metadata", "/* CTF 1.8 */")
        archive.writestr("../escaped/stream", "x")
    run("info", "t.zip", status=1, cwd=tmp_path / "inner", env={"TMPDIR": str(tmp_path / "inner")})
    assert [file.name for file in tmp_path.rglob("*")] == ["inner", "t.zip"]
