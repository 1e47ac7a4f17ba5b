"""Makes jitted functions. Calling one is the extension's job."""

import functools
import inspect
from collections.abc import Iterable
from typing import Any

from plait import _core
from plait._transforms import pickling
from plait._transforms.arguments import Argnums, Function, check_callable, to_positions
from plait._transforms.draws import RefusingDraws

_Kind = inspect.Parameter


def _both_spellings(f: Function, positions: set[int], names: set[str]) -> tuple[set[int], set[str]]:
    """A parameter is static whether it is passed by position or by name."""
    try:
        parameters = inspect.signature(f).parameters
    except ValueError:  # Some built-in functions have no signature.
        return positions, names
    kinds = {parameter.kind for parameter in parameters.values()}
    positional = [p.name for p in parameters.values() if p.kind < _Kind.VAR_POSITIONAL]

    if _Kind.VAR_KEYWORD not in kinds and (unknown := names - parameters.keys()):
        raise ValueError(f"jit: static_argnames has {sorted(unknown)}, which the function lacks")
    if _Kind.VAR_POSITIONAL not in kinds:
        count = len(positional)
        if not all(-count <= position < count for position in positions):
            raise ValueError(
                f"jit: static_argnums={sorted(positions)} is out of range for a function with"
                f" {count} positional parameters"
            )
        positions = {position % count for position in positions}
    return (
        positions | {place for place, name in enumerate(positional) if name in names},
        names | {name for place, name in enumerate(positional) if place in positions},
    )


def jit(
    f: Function | None = None,
    static_argnums: Argnums | None = (),
    static_argnames: str | Iterable[str] | None = (),
) -> Function:
    """A function that runs `f` once for each kind of arguments, and after that replays its loops.

    Arrays and Python floats are inputs, whose values `f` can't branch on. Other arguments, and the
    static ones, must be hashable, and each new value is traced anew. Without `f`, this returns a
    decorator.
    """
    if f is None:
        return functools.partial(
            jit, static_argnums=static_argnums, static_argnames=static_argnames
        )
    check_callable("jit", f)
    positions = set(to_positions(() if static_argnums is None else static_argnums))
    names = {static_argnames} if isinstance(static_argnames, str) else set(static_argnames or ())
    if positions or names:
        positions, names = _both_spellings(f, positions, names)
    jitted = _core.make_jitted(RefusingDraws(f), positions, names)
    vars(jitted)["_statics"] = sorted(positions), sorted(names)
    return functools.update_wrapper(jitted, f, updated=())


def _recipe(jitted: Any) -> tuple[Any, ...]:
    return jit, (jitted.__wrapped__, *jitted._statics)


_core.Jitted._recipe = _recipe  # type: ignore[method-assign, assignment]
_core.Jitted.__reduce__ = pickling.reduce  # type: ignore[method-assign, assignment]
