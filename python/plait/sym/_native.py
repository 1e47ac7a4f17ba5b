"""The packed functions behind symbols: `_native.compose` is the registry's "sym.compose"."""

from collections.abc import Callable
from typing import Any

from plait import _core


def __getattr__(name: str) -> Callable[..., Any]:
    function = _core.find_function(f"sym.{name}")
    if function is None:
        raise AttributeError(name)
    globals()[name] = function
    return function
