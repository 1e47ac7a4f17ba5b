"""What new nodes take from the `with` blocks around them. Each thread and task has its own."""

from __future__ import annotations

from collections.abc import Mapping
from contextvars import ContextVar
from typing import NamedTuple, Self


class Scope(NamedTuple):
    prefix: str
    attributes: dict[str, str]
    outer: Scope | None


_OUTERMOST = Scope("", {}, None)
current = ContextVar("plait.sym scope", default=_OUTERMOST)


def checked(attributes: Mapping[str, str]) -> dict[str, str]:
    for key, value in attributes.items():
        if not (isinstance(key, str) and isinstance(value, str)):
            raise ValueError(f"attributes are strings, but found {key!r}: {value!r}")
    return dict(attributes)


def attributes_with(own: Mapping[str, str] | None) -> dict[str, str]:
    inherited = current.get().attributes
    return inherited if own is None else inherited | checked(own)


class _Block:
    def __init__(self, prefix: str, attributes: dict[str, str]) -> None:
        self._prefix, self._attributes = prefix, attributes

    def __enter__(self) -> Self:
        outer = current.get()
        current.set(Scope(outer.prefix + self._prefix, outer.attributes | self._attributes, outer))
        return self

    def __exit__(self, *exception: object) -> None:
        current.set(current.get().outer or _OUTERMOST)


class Prefix(_Block):
    """Starts the name of each operation made in the block, and so the names of its weights.

    Nested prefixes add up. A variable from `var` keeps the name that it is given.
    """

    def __init__(self, prefix: str) -> None:
        if not isinstance(prefix, str):
            raise TypeError(f"a prefix is a str, not {prefix!r}")
        super().__init__(prefix, {})


class AttrScope(_Block):
    """Gives attributes to each node made in the block. Inner blocks and a node's own ones win."""

    def __init__(self, /, **attributes: str) -> None:
        super().__init__("", checked(attributes))
