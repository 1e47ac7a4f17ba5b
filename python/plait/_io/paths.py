"""Tells paths from open files, and names either in a message."""

import os
from typing import Any


def is_path(file: Any) -> bool:
    return isinstance(file, str | bytes | os.PathLike) and not hasattr(file, "readinto")


def name_of(file: Any) -> str:
    name: Any = file if is_path(file) else getattr(file, "name", None)
    return f'"{os.fsdecode(name)}"' if is_path(name) else f"a {type(file).__name__} object"
