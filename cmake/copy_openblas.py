"""Copies OpenBLAS out of the scipy-openblas32 package into a folder, under a name of plait's own.

Prints the copies as a CMake list, which is empty if the package is not installed. The package is
never imported, since that would load the library.
"""

import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

# The loader gives a library that is already loaded to whatever asks for its internal name, and
# plait's copy runs on one thread. The names are of one length, so nothing in the file moves.
THEIR_NAME = "libscipy_openblas.so"
OUR_NAME = "libplait_openblas.so"


def files_to_ship() -> Iterator[tuple[str, bytes]]:
    try:
        files = metadata.files("scipy-openblas32") or []
    except metadata.PackageNotFoundError:
        return
    for file in files:
        if file.name == THEIR_NAME:
            yield OUR_NAME, file.read_binary().replace(THEIR_NAME.encode(), OUR_NAME.encode())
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
