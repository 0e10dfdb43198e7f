"""COFF and Mach-O objects, judged by LLVM's readers, by linkers and by Wine."""

import re
from pathlib import Path

import pytest

from support import native, netpgo, peers, workloads

ODD_FRAMES = netpgo.BUILD / "tests/tools/odd_frames"
COMPACT_REGISTERS = ["rbx", "r12", "r13", "r14", "r15", "rbp"]


def disassembly(file: Path, *flags: str) -> dict[int, str]:
    text = native.tool("llvm-objdump", "-d", "--no-show-raw-insn", *flags, file)
    return {int(at, 16): rest for at, rest in re.findall(r"^ *([0-9a-f]+): +\t(.*)", text, re.M)}


def prolog(code: dict[int, str], start: int, end: int) -> tuple[list[str], int]:
    """The registers that the code pushes, and the bytes that it then reserves."""
    text = "\n".join(code[at] for at in range(start, min(end, start + 64)) if at in code)
    text = re.split(r"callq|retq", text)[0]
    opening = re.match(r"(?:(?:pushq|movq\t%rsp, %rbp).*\n)*", text)
    reserved = re.search(r"subq\t\$(\d+), %rsp", text)
    assert opening
    return re.findall(r"pushq\t%(\w+)", opening[0]), int(reserved[1]) if reserved else 0


def library_for(target: str, folder: Path) -> Path:
    flags = ["--target", target, "--header", str(folder / "library.h")]
    return native.compile_object(native.library(), folder / "library.o", *flags)


def test_windows_unwind_codes_say_what_the_prologs_do(tmp_path: Path) -> None:
    compiled = library_for("win-x64", tmp_path)
    code = disassembly(compiled, "--section=.text$mn")
    entries = native.tool("llvm-readobj", "--unwind", compiled).split("RuntimeFunction {")
    entries = [entry for entry in entries if "StartAddress: .text$mn" in entry]
    for entry in entries:
        start, end = (int(n or "0", 16) for n in re.findall(r"\.text\$mn (?:\+(\w+))?", entry))
        pushed = [name.lower() for name in re.findall(r"PUSH_NONVOL reg=(\w+)", entry)]
        reserved = sum(int(size) for size in re.findall(r"ALLOC_\w+ size=(\d+)", entry))
        assert (pushed[::-1], reserved) == prolog(code, start, end), entry
    for operation in "SET_FPREG reg=RBP", "ALLOC_LARGE", "SAVE_XMM128 reg=XMM15, offset=0x90":
        assert operation in "".join(entries)
    assert "UOP_SetFPReg" in native.tool("llvm-objdump", "--unwind-info", compiled)


def lld_link(compiled: Path, *flags: str) -> Path:
    peers.debian("lld")
    library = compiled.with_suffix(".dll")
    workloads.run("lld-link", "/dll", "/noentry", f"/out:{library}", compiled, *flags)
    return library


def test_lld_link_takes_more_relocations_than_a_section_header_can_count(tmp_path: Path) -> None:
    netpgo.run("coff", 30000, tmp_path / "odd.obj", program=ODD_FRAMES)
    tables = native.tool(
        "llvm-readobj", "--unwind", lld_link(tmp_path / "odd.obj", "/export:first")
    )
    assert len(set(re.findall(r"StartAddress: .*", tables))) == tables.count("reg=RSI") == 30000


@pytest.mark.full
@pytest.mark.unsanitized
def test_a_windows_program_prints_what_it_does_under_the_jit(tmp_path: Path) -> None:
    app, expected = native.program()
    compiled = native.compile_object(app, tmp_path / "program.obj", "--target", "win-x64")
    assert (
        native.under_wine(native.link_for_windows(tmp_path / "program.exe", compiled)).stdout
        == expected
    )


@pytest.mark.full
@pytest.mark.unsanitized
def test_windows_calls_unwinds_and_aborts(tmp_path: Path) -> None:
    compiled = library_for("win-x64", tmp_path)
    host = native.link_for_windows(tmp_path / "host.exe", native.HOST, compiled)
    assert native.under_wine(host, "pass").stdout == "done\n"
    assert native.under_wine(host, "threads").stdout == "done\n"
    adapter = ["entry to Demo.Frames.Descend(long)", "bridge from Windows"]
    expected = [*native.FRAMES[:-1], "Demo.Frames.Descend(long)", *adapter]
    assert native.walked(host, native.under_wine(host, "walk").stdout) == expected
    aborted = native.under_wine(host, "3")
    assert aborted.returncode and "exception: System.IndexOutOfRangeException" in aborted.stderr


def decode_compact(encoding: int, code: dict[int, str], start: int) -> tuple[list[str], int | None]:
    """As `prolog`; a frame with a frame register does not say what it reserves."""
    mode, size, count = encoding >> 24, encoding >> 16 & 0xFF, encoding >> 10 & 7
    if mode == 1:
        numbers = [encoding >> 3 * place & 7 for place in range(size)]
        return ["rbp", *(["rax", *COMPACT_REGISTERS][number] for number in numbers[::-1])], None
    ranks, rest, left = [], encoding & 0x3FF, list(COMPACT_REGISTERS)
    for radix in range(7 - count, 7):
        rest, rank = divmod(rest, radix)
        ranks.append(rank)
    pushed = [left.pop(rank) for rank in ranks[::-1]][::-1]
    if mode == 2:
        return pushed, (size - count - 1) * 8
    assert mode == 3 and encoding >> 13 & 7 == count + 1
    return pushed, int(re.findall(r"subq\t\$(\d+), %rsp", code[start + size - 3])[0])


def compact_entries(file: Path) -> list[list[int]]:
    text = native.tool("llvm-objdump", "--unwind-info", file)
    found = re.findall(r"start: +(\w+).*\n +length: +(\w+)\n +compact encoding: +(\w+)", text)
    return [[int(number, 16) for number in entry] for entry in found]


def test_compact_unwind_says_what_the_prologs_do_and_survives_linking(tmp_path: Path) -> None:
    compiled = library_for("osx-x64", tmp_path)
    code, entries = disassembly(compiled), compact_entries(compiled)
    for start, length, encoding in entries:
        pushed, reserved = decode_compact(encoding, code, start)
        actual = prolog(code, start, start + length)
        assert pushed == actual[0] and reserved in (None, actual[1]), hex(start)
    assert {encoding >> 24 for *_, encoding in entries} == {1, 2, 3}
    assert "__eh_frame" not in native.tool("llvm-objdump", "-h", compiled)
    assert "No errors" in native.tool("llvm-dwarfdump", "--verify", compiled)

    linked = native.link_for_macos(tmp_path / "library.dylib", compiled)
    table = native.tool("llvm-objdump", "--unwind-info", linked)
    rows = re.findall(r"function offset=(\w+), encoding\[\d+\]=(\w+)", table)
    after, by_start = native.symbols(linked), {start: encoding for start, _, encoding in entries}
    for name, address in native.symbols(compiled).items():
        if address in by_start:
            covering = [int(word, 16) for at, word in rows if int(at, 16) <= after[name]]
            assert covering[-1] == by_start[address], name


def test_a_whole_program_links_for_macos(tmp_path: Path) -> None:
    compiled = native.compile_object(native.program()[0], tmp_path / "p.o", "--target", "osx-x64")
    linked = native.link_for_macos(tmp_path / "p.dylib", compiled)
    code = native.tool("llvm-objdump", "--macho", "-d", linked)
    assert "symbol stub for: _putchar" in code and "_Program.state" in code


def test_other_prologs_get_dwarf_on_macos(tmp_path: Path) -> None:
    compiled = tmp_path / "odd.o"
    netpgo.run("macho", 1500, compiled, program=ODD_FRAMES)
    frames = native.tool("llvm-dwarfdump", "--eh-frame", compiled)
    offsets = [int(at, 16) for at in re.findall(r"^(\w+) \w+ \w+ FDE", frames, re.M)]
    assert [entry[2] for entry in compact_entries(compiled)] == [4 << 24 | at for at in offsets]
    assert frames.count("DW_CFA_offset: RSI -16") == 1500

    linked = native.link_for_macos(tmp_path / "odd.dylib", compiled)
    frames = native.tool("llvm-dwarfdump", "--eh-frame", linked)
    starts = [int(at, 16) for at in re.findall(r"FDE cie=\w+ pc=(\w+)\.\.\.", frames)]
    first = native.symbols(linked)["_first"]
    assert starts == list(range(first, first + 4 * 1500, 4))


def test_dwarf_that_compact_unwind_cannot_reach_is_refused(tmp_path: Path) -> None:
    said = netpgo.run("macho", 450_000, tmp_path / "odd.o", program=ODD_FRAMES, status=1).stderr
    assert "pass 16 MiB" in said and not (tmp_path / "odd.o").exists()
