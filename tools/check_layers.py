"""Checks that each folder of src/ includes only itself and the folders beneath it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath

# From the bottom up.
LAYERS = (
    *("base", "ffi", "compile", "device", "ops", "graph", "plan", "backend"),
    *("array", "io", "transform", "kernel", "symbol", "run", "python"),
)
# None stands for the files directly in backend/.
SHARED_BY_BACK_ENDS = (None, "source", "gpu")
# The one file that names every driver.
DISCOVERY = PurePath("backend/discovery.cpp")
INCLUDE = re.compile(r'\s*#\s*include\s*(?:"([^"]+)"|<([^>]+)>)')


def back_end_of(path: PurePath) -> str | None:
    return path.parts[1] if path.parts[0] == "backend" and len(path.parts) > 2 else None


def fault_of(file: PurePath, header: PurePath) -> str | None:
    """Why `file` may not include `header`, both given from src/."""
    own, other = file.parts[0], header.parts[0]
    if other not in LAYERS or ".." in header.parts:
        return "includes are written from src/"
    if LAYERS.index(other) > LAYERS.index(own):
        return f"{own}/ lies beneath {other}/"
    allowed = (*SHARED_BY_BACK_ENDS, back_end_of(file))
    if own == "backend" and file != DISCOVERY and back_end_of(header) not in allowed:
        return "back ends don't include each other"
    return None


def faults(source: Path) -> Iterator[str]:
    for path in sorted(p for p in source.rglob("*") if p.suffix in (".h", ".c", ".cpp")):
        file = path.relative_to(source)
        if file.parts[0] not in LAYERS:
            yield f"{path}: is in none of the layers"
            continue
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            if not (match := INCLUDE.match(line)):
                continue
            header = PurePath(match[1] or match[2])
            is_ours = match[1] or (source / header).is_file()
            if is_ours and (fault := fault_of(file, header)):
                yield f"{path}:{number}: includes {header}, but {fault}"


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "src"
    sys.exit("\n".join(faults(folder)) or 0)
