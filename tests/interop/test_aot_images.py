"""What the loaders of other systems ask of an image, which a plain run here does not show."""

import os
import re
import struct
from pathlib import Path

import pytest

from support import netpgo, peers, programs, targets, workloads
from support.targets import Target

pytestmark = [pytest.mark.full, pytest.mark.unsanitized]
ARM64, WINDOWS = targets.OTHER_PLATFORMS


def carried() -> Path:
    source = workloads.SOURCES / "Carried/Program.cs"
    return workloads.build("Carried", options=[f"-resource:{source},note", "-debug:embedded"])


def run_carried(target: Target, folder: Path, **settings: str) -> list[str]:
    """Asserts that our code ran and found it all. Gives the rest of what it printed."""
    copy, _ = target.compile(carried(), folder / "out", "--all")
    output, jitted = programs.run_listing_jit(*target.command(copy), env=settings)
    source = (workloads.SOURCES / "Carried/Program.cs").read_text().splitlines()
    line = next(n for n, text in enumerate(source, 1) if "StackFrame" in text)
    assert output.splitlines()[:4] == ["11", source[0], str(line), "172A"]
    assert [method for method in jitted if method.startswith("Program")] == []
    return output.splitlines()[4:]


def added_to(target: Target, folder: Path) -> Path:
    """An image of crossgen2's that lacked Main, which it now has."""
    whole = programs.profile(folder / "whole.mibc", peers.dotnet(), carried())
    rest = ["--exclude-methods", "Main", "-o", folder / "rest.mibc"]
    netpgo.run("create-mibc", "--trace", folder / "whole.nettrace", *rest)
    flags = "--partial", "--mibc", folder / "rest.mibc"
    base = programs.precompile(carried(), folder / "base", *flags, target=target)
    copy, summary = target.compile(base, folder / "added", "--profile", whole)
    assert summary["compiled"] and not (copy.parent / "netpgo.sidecar.dll").exists()
    return copy


def sections(file: bytes) -> list[tuple[int, ...]]:
    """The size, address, size in the file and offset there of each."""
    (signature,) = struct.unpack_from("<I", file, 0x3C)
    count, optional_size = struct.unpack_from("<H12xH", file, signature + 6)
    table = signature + 24 + optional_size
    return list(struct.iter_unpack("<8x4I16x", file[table : table + 40 * count]))


def test_an_arm64_image_can_be_mapped_or_copied(tmp_path: Path) -> None:
    """Android hands the runtime an assembly in memory, and the runtime copies its sections."""
    assert run_carried(ARM64, tmp_path) == ["mapped"]
    assert run_carried(ARM64, tmp_path, DOTNET_PELoader_DisableMapping="1") == ["copied"]


def test_an_image_that_was_added_to_can_be_copied(tmp_path: Path) -> None:
    settings = {"DOTNET_PELoader_DisableMapping": "1"}
    output, jitted = programs.run_listing_jit(
        *ARM64.command(added_to(ARM64, tmp_path)), env=settings
    )
    assert output == ARM64.run(carried(), env=settings)
    assert [method for method in jitted if method.startswith("Program")] == []


@pytest.mark.parametrize("page", [16384, 65536])
def test_arm64_sections_suit_large_pages(tmp_path: Path, page: int) -> None:
    """The conditions of the runtime's MAPMapPEFile, which crossgen2's images meet too. The runtime
    does not start under qemu with such pages."""
    ours, _ = ARM64.compile(carried(), tmp_path / "out", "--all")
    for image in ours, added_to(ARM64, tmp_path), ARM64.framework() / "System.Linq.dll":
        end = page
        for size, address, file_size, offset in sections(image.read_bytes()):
            assert address >= end and address % page == offset % page and size <= file_size
            end = address + file_size + -(address + file_size) % page


def test_the_stamp_of_a_dependency_moves_with_its_metadata(tmp_path: Path) -> None:
    order = workloads.SOURCES / "Order"
    library = workloads.build("Library", sources=[order / "Library.cs"], library=True)
    app = workloads.build("Order", sources=[order / "Program.cs"], references=[library])
    copy, _ = ARM64.compile(app, tmp_path / "out", "--all")
    output, jitted = programs.run_listing_jit(*ARM64.command(copy), "Casts")
    assert output == targets.HOST.run(app, "Casts")
    assert [method for method in jitted if method.startswith("Ways:")] == []


def test_windows_finds_all_that_an_assembly_carries(tmp_path: Path) -> None:
    assert run_carried(WINDOWS, tmp_path) == []


@pytest.mark.parametrize("target", targets.OTHER_PLATFORMS, ids=str)
def test_the_version_resource_is_whole(tmp_path: Path, target: Target) -> None:
    peers.debian("llvm")
    copy, _ = target.compile(carried(), tmp_path / "out", "--all")

    def data(file: Path) -> list[str]:
        return re.findall(r"\|.*\|", workloads.run("llvm-readobj", "--coff-resources", file))

    assert data(copy) == data(carried()) != []


def test_windows_sections_leave_no_gap(tmp_path: Path) -> None:
    """The PE format demands it, and Wine does not check."""
    ours, _ = WINDOWS.compile(carried(), tmp_path / "out", "--all")
    for image in ours, added_to(WINDOWS, tmp_path), WINDOWS.framework() / "System.Linq.dll":
        file = image.read_bytes()
        (signature,) = struct.unpack_from("<I", file, 0x3C)
        alignment, image_size, end = struct.unpack_from("<I20xII", file, signature + 56)
        for size, address, _, _ in sections(file):
            assert address == end + -end % alignment
            end = address + size
        assert image_size == end + -end % alignment


def test_no_other_command_loads_the_arm64_disassembler() -> None:
    """Relocating it takes longer than most commands do."""
    said = netpgo.run("--version", env={**os.environ, "LD_DEBUG": "libs"}).stderr
    assert "libc.so" in said and "capstone" not in said
