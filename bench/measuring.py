"""Timing and tables, shared by the scripts that compare several things in one process."""

import math
import time
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

Name = TypeVar("Name", bound=Hashable)
Call = Callable[[], object]


def mean_seconds(call: Call, seconds: float) -> float:
    """The mean time of a call, over as many as fit in `seconds`, and at least one."""
    start, count, batch = time.perf_counter(), 0, 1
    while True:
        for _ in range(batch):
            call()
        count += batch
        elapsed = time.perf_counter() - start
        if elapsed >= seconds:
            return elapsed / count
        batch = count // 4 + 1  # Reading the clock after every call would slow the shortest.


def best_seconds(
    calls: Mapping[Name, Call], rounds: int, seconds: float, rest: float = 0
) -> dict[Name, float]:
    """Each call's best mean. They take turns, so that a slow spell of the machine hits them all.

    Each turn begins with a sleep of `rest` seconds.
    """
    best = dict.fromkeys(calls, math.inf)
    for _ in range(rounds):
        for name, call in calls.items():
            time.sleep(rest)
            best[name] = min(best[name], mean_seconds(call, seconds))
    return best


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints Markdown. The first column is for names, and the others are for numbers."""
    print(f"\n{title}\n")
    print("|", " | ".join(header), "|")
    print("|---|" + "--:|" * (len(header) - 1))
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)
