"""Runs a script as Python would, except that its own `import numpy` gets plait."""

import builtins
import multiprocessing.spawn
import os
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import SourceFileLoader
from types import ModuleType, TracebackType
from typing import Any

import numpy

import plait

_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}


def _import_root(namespace: Mapping[str, Any]) -> str:
    """The folder on `sys.path` from which a module would have been imported."""
    depth = str(namespace.get("__name__")).count(".") + ("__path__" in namespace)
    root: str = os.path.dirname(namespace["__file__"])
    for _ in range(depth):
        root = os.path.dirname(root)
    return os.path.realpath(root)


def _is_public(names: Sequence[str]) -> bool:
    return not any(name.startswith("_") for name in names)


class _Redirection:
    """Takes the place of `__import__`. `sys.modules` is left alone, so that all else gets NumPy."""

    def __init__(self, installed: frozenset[str]) -> None:
        self._installed = installed
        self._import = builtins.__import__

    def __reduce__(self) -> tuple[Any, ...]:
        return _redirect, (self._installed,)

    def _is_own(self, namespace: Mapping[str, Any]) -> bool:
        """Own modules lie beside the script, or in a folder that it has added to the path."""
        name = str(namespace.get("__name__"))
        if name in ("__main__", "__mp_main__"):
            return True
        if name.partition(".")[0] in ("plait", "numpy") or not namespace.get("__file__"):
            return False
        root = _import_root(namespace)
        if root in self._installed or not _PACKAGE_FOLDERS.isdisjoint(root.split(os.sep)):
            return False
        return root in map(os.path.realpath, sys.path)

    def __call__(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        parts = name.split(".")
        # Compiled code imports with an empty list, and the globals of whoever happened to call it.
        is_numpy = parts[0] == "numpy" and level == 0 and fromlist != []
        is_wanted = is_numpy and _is_public([*parts, *(fromlist or ())])
        try:
            module = self._import(name, globals, locals, fromlist, level)
            if is_wanted and self._is_own(globals or sys._getframe(1).f_globals):
                return self._import(".".join(["plait", *parts[1:]]), None, None, fromlist)
            return module
        except BaseException as error:
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise


def _redirect(installed: frozenset[str]) -> None:
    """Redirects imports in this process, and in those that `multiprocessing` starts from it."""
    if isinstance(builtins.__import__, _Redirection):
        return
    redirection = builtins.__import__ = _Redirection(installed)
    plait.__version__ = numpy.__version__  # A script that checks it means NumPy's.
    prepare = multiprocessing.spawn.get_preparation_data

    # A new process unpickles this data, and so calls this function, before it imports the script.
    multiprocessing.spawn.get_preparation_data = lambda name: {
        **prepare(name),
        "plait": redirection,
    }
    # A fork server gets no such data, so it must not import the script ahead of its children.
    multiprocessing.set_forkserver_preload([])


def _hide_own_frames(traceback: TracebackType | None) -> None:
    """Makes the report of the exception that is ending the program start at `traceback`."""
    report = sys.excepthook

    def report_from_script(kind: type[BaseException], error: BaseException, _: object) -> None:
        sys.excepthook = report
        report(kind, error.with_traceback(traceback), traceback)

    sys.excepthook = report_from_script


def run_script(script: str, arguments: Sequence[str]) -> None:
    """`script` is a file, or a folder with a __main__.py."""
    file = os.path.abspath(os.path.join(script, "__main__.py") if os.path.isdir(script) else script)
    loader = SourceFileLoader("__main__", file)
    try:
        source = loader.get_data(file)
    except OSError as error:
        print(f"python -m plait: can't open file {file!r}: {error.strerror}", file=sys.stderr)
        sys.exit(2)

    folder = os.path.dirname(os.path.realpath(file))
    if not sys.flags.safe_path:
        sys.path[0] = folder
    _redirect(frozenset(map(os.path.realpath, sys.path)) - {folder})
    sys.argv[:] = [script, *arguments]
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__file__=file, __loader__=loader, __cached__=None, __builtins__=builtins)
    try:
        exec(compile(source, file, "exec", dont_inherit=True), vars(main))
    except BaseException as error:
        _hide_own_frames(error.__traceback__ and error.__traceback__.tb_next)
        raise
