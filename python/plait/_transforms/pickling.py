"""A transformed function pickles by its name if that leads to it, or else as what made it.

So traces never travel, and each process makes its own.
"""

import functools
import sys
import types
from typing import Any, Protocol


class Remakable(Protocol):
    __qualname__: str

    def _recipe(self) -> tuple[Any, ...]:
        """What `__reduce__` would return to make it again."""


def _is_found_by_name(function: Remakable) -> bool:
    try:
        path = function.__qualname__.split(".")
        return functools.reduce(getattr, path, sys.modules[function.__module__]) is function
    except (AttributeError, KeyError):
        return False


def reduce(function: Remakable) -> str | tuple[Any, ...]:
    return function.__qualname__ if _is_found_by_name(function) else function._recipe()


def reduce_for(cloudpickle: types.ModuleType, function: Remakable) -> str | tuple[Any, ...]:
    """As cloudpickle does with plain functions, it sends whole those that can't be imported."""
    sent_whole = ("__main__", *cloudpickle.list_registry_pickle_by_value())
    is_sent_whole = any(f"{function.__module__}.".startswith(f"{name}.") for name in sent_whole)
    return function._recipe() if is_sent_whole else reduce(function)
