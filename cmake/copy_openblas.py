"""Copies OpenBLAS out of the scipy-openblas32 package into a folder, under a name of plait's own.

Prints the copies as a CMake list, which is empty if the package is not installed. The package is
never imported, since that would load the library.
"""

import struct
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

# From the ELF specification.
PT_DYNAMIC = 2
DT_SONAME = 14
DT_SYMBOLIC = 16
SHT_SYMTAB = 2
SHT_NOBITS = 8

# How long OpenBLAS's idle threads spin, in clock ticks. About 3 ms spans the gaps in one LAPACK
# call. The default is a tenth of a second, for which the loops after the call would lose cores.
SPIN_TICKS = 1 << 23


class Section(NamedTuple):
    kind: int
    address: int
    start: int
    size: int
    link: int


def make_private(library: bytes) -> bytes:
    """Turns the library's DT_SONAME entry into DT_SYMBOLIC, which parts it from the original.

    With no name, the copy can't be handed to code that asks the loader for the original. Being
    symbolic, it calls its own functions even when the original is loaded globally.
    """
    if not library.startswith(b"\x7fELF\x02"):
        raise ValueError("OpenBLAS is not a 64-bit ELF library")
    patched = bytearray(library)
    first_header, header_size, header_count = struct.unpack_from("=32xQ14xHH", library)
    for header in range(first_header, first_header + header_count * header_size, header_size):
        kind, start, size = struct.unpack_from("=I4xQ16xQ", library, header)
        if kind != PT_DYNAMIC:
            continue
        for entry in range(start, start + size, struct.calcsize("=qQ")):
            if struct.unpack_from("=q", library, entry)[0] == DT_SONAME:
                struct.pack_into("=qQ", patched, entry, DT_SYMBOLIC, 0)
                return bytes(patched)
    raise ValueError("OpenBLAS has no DT_SONAME entry")


def shorten_spin(library: bytes) -> bytes:
    """Changes the first value of the variable `thread_timeout`, unless the library is stripped.

    The only other way to set it is through the environment, which NumPy's copy reads too.
    """
    first_header, header_size, header_count = struct.unpack_from("=40xQ10xHH", library)
    headers = range(first_header, first_header + header_count * header_size, header_size)
    sections = [Section(*struct.unpack_from("=4xI8xQQQI", library, header)) for header in headers]
    patched = bytearray(library)
    for table in (section for section in sections if section.kind == SHT_SYMTAB):
        symbols = library[table.start : table.start + table.size]
        for name, home, address, size in struct.iter_unpack("=I2xHQQ", symbols):
            is_wanted = library.startswith(b"thread_timeout\0", sections[table.link].start + name)
            if is_wanted and size == struct.calcsize("=I") and sections[home].kind != SHT_NOBITS:
                place = sections[home].start + address - sections[home].address
                struct.pack_into("=I", patched, place, SPIN_TICKS)
    return bytes(patched)


def files_to_ship() -> Iterator[tuple[str, bytes]]:
    try:
        files = metadata.files("scipy-openblas32") or []
    except metadata.PackageNotFoundError:
        return
    for file in files:
        if file.name == "libscipy_openblas.so":
            yield "libplait_openblas.so", shorten_spin(make_private(file.read_binary()))
        elif file.name == "LICENSE.txt":
            yield "libplait_openblas.LICENSE.txt", file.read_binary()
        elif ".so" in file.suffixes:  # The Fortran runtime, on platforms where it is needed.
            yield file.name, file.read_binary()


def main(folder: Path) -> None:
    copies = []
    for name, contents in files_to_ship():
        copy = folder / name
        # A running program may have the old copy mapped, so it must not be overwritten in place.
        copy.unlink(missing_ok=True)
        copy.write_bytes(contents)
        copies.append(copy.as_posix())
    print(";".join(copies))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
