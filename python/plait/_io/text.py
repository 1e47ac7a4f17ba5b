"""NumPy's readers of text, with errors that name the file."""

import codecs
import functools
import locale
from typing import Any

import numpy

from plait import _fallback
from plait._io.paths import is_path, name_of


def _name_the_file(error: Exception, file: Any) -> None:
    """Rewords the error in place, so that it keeps its type."""
    if isinstance(error, UnicodeDecodeError):
        error.reason += f"; {name_of(file)} is not text, or needs another `encoding`"
    elif not isinstance(error, TypeError | KeyError | FileNotFoundError) and len(error.args) == 1:
        error.args = (f"cannot load {name_of(file)}: {error}",)


def _default_is_utf8() -> bool:
    return codecs.lookup(locale.getpreferredencoding(do_setlocale=False)).name == "utf-8"


def _text_reader(name: str, encoding_position: int) -> Any:
    read = getattr(numpy, name)
    keyword = "file" if name == "fromregex" else "fname"

    @functools.wraps(read)
    def reader(*args: Any, **kwargs: Any) -> Any:
        file = args[0] if args else kwargs.get(keyword)
        # Spreadsheets begin UTF-8 with a mark, which NumPy would take for part of the first number.
        is_default = len(args) <= encoding_position and kwargs.get("encoding") is None
        if is_path(file) and is_default and _default_is_utf8():
            kwargs["encoding"] = "utf-8-sig"
        try:
            return _fallback.call(name, read, args, kwargs)
        except Exception as error:
            if is_path(file) or is_path(getattr(file, "name", None)):
                _name_the_file(error, file)
            raise

    reader.__module__ = "plait"
    return reader


loadtxt = _text_reader("loadtxt", encoding_position=9)
genfromtxt = _text_reader("genfromtxt", encoding_position=22)
fromregex = _text_reader("fromregex", encoding_position=3)
