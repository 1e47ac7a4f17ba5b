"""A profile as a table, and as a trace."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence

from plait._profile import Fallback, Kernel

Record = Kernel | Fallback

_HEADINGS = ("time", "share", "calls", "moved", "line", "loop")
_NUMBER_COLUMNS = 4


def _describe_seconds(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1e3:.2f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.1f} us"


def _describe_bytes(count: float) -> str:
    units = ["B", "KiB", "MiB", "GiB", "TiB"]
    while count >= 1024 and len(units) > 1:
        count /= 1024
        del units[0]
    return f"{count:.0f} B" if units[0] == "B" else f"{count:.1f} {units[0]}"


def _label(record: Record) -> str:
    return record.name if isinstance(record, Kernel) else f"{record.name} (in NumPy)"


def _seconds(records: Sequence[Record]) -> float:
    return sum(record.seconds for record in records)


def _row(group: Sequence[Record], total: float) -> tuple[str, ...]:
    kernels = [record for record in group if isinstance(record, Kernel)]
    moved = sum(kernel.bytes_read + kernel.bytes_written for kernel in kernels)
    notes = sorted({kernel.note for kernel in kernels if kernel.note})
    return (
        _describe_seconds(_seconds(group)),
        f"{_seconds(group) / total:.0%}" if total else "",
        str(len(group)),
        _describe_bytes(moved) if kernels else "",
        os.path.basename(group[0].line),
        _label(group[0]) + "".join(f"  [{note}]" for note in notes),
    )


def table(records: Sequence[Record]) -> str:
    """A row for each loop or call on each line of the program, slowest first."""
    groups = defaultdict(list)
    for record in records:
        groups[_label(record), record.line].append(record)
    total = _seconds(records)
    rows = [_row(group, total) for group in sorted(groups.values(), key=_seconds, reverse=True)]

    loops = sum(isinstance(record, Kernel) for record in records)
    lines = [f"{_describe_seconds(total)}; loops: {loops}; calls to NumPy: {len(records) - loops}"]
    widths = [max(map(len, column)) for column in zip(_HEADINGS, *rows, strict=True)]
    for row in [_HEADINGS, *rows] if rows else []:
        cells = [
            cell.rjust(width) if column < _NUMBER_COLUMNS else cell.ljust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)


def _event(record: Record, origin: float, threads: list[int]) -> dict[str, object]:
    details = record._asdict()
    return {
        "name": details.pop("name"),
        "cat": "kernel" if isinstance(record, Kernel) else "fallback",
        "ph": "X",  # An event that has a duration. Times are in microseconds.
        "ts": (details.pop("start") - origin) * 1e6,
        "dur": details.pop("seconds") * 1e6,
        "pid": os.getpid(),
        "tid": threads.index(details.pop("thread")),
        "args": details,
    }


def write_trace(records: Sequence[Record], path: str | os.PathLike[str]) -> None:
    ordered = sorted(records, key=lambda record: record.start)
    threads = list(dict.fromkeys(record.thread for record in ordered))
    events = [_event(record, ordered[0].start, threads) for record in ordered]
    with open(path, "w", encoding="utf-8") as file:
        json.dump({"traceEvents": events, "displayTimeUnit": "ms"}, file)
