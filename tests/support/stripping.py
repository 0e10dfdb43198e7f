"""Makes a ReadyToRun assembly IL-only again, so that the SDK's own programs can be compiled."""

import struct
from pathlib import Path

PAGE = 0x1000
IL_ONLY = 1
# By the machine of an image: linux-x64, linux-arm64, win-x64.
PLAIN_MACHINES = {0xFD1D: 0x8664, 0xD11D: 0xAA64, 0x8664: 0x8664}
EXCEPTIONS, CERTIFICATES, RELOCATIONS, CLI = 3, 4, 5, 14


def strip_native_code(path: Path) -> None:
    """The code stays in the file, unnamed. Its sections become one that starts on a page."""
    file = path.read_bytes()
    (signature,) = struct.unpack_from("<I", file, 0x3C)
    machine, count, optional_size = struct.unpack_from("<HH12xH", file, signature + 4)
    if machine not in PLAIN_MACHINES:
        return
    directories, table = signature + 136, signature + 24 + optional_size
    sections = list(struct.iter_unpack("<8x4I16x", file[table : table + 40 * count]))
    start = sections[0][1] // PAGE * PAGE
    image = bytearray()
    for _, address, size, offset in sections:
        image = image[: address - start].ljust(address - start, b"\0") + file[offset:][:size]
    cli = struct.unpack_from("<I", file, directories + 8 * CLI)[0] - start
    struct.pack_into("<I", image, cli + 16, IL_ONLY)
    struct.pack_into("<Q", image, cli + 64, 0)  # the native header

    headers = bytearray(file[: table + 40].ljust(PAGE, b"\0"))
    struct.pack_into("<HH", headers, signature + 4, PLAIN_MACHINES[machine], 1)
    struct.pack_into("<4I", headers, table + 8, len(image), start, len(image), PAGE)
    for directory in (EXCEPTIONS, CERTIFICATES, RELOCATIONS):
        struct.pack_into("<Q", headers, directories + 8 * directory, 0)
    path.write_bytes(headers + image)
