"""Takes a call of one of plait's functions on stand-ins to the operations that do it.

Most are recorded as they are for symbols. Those here need what a symbol lacks: a number of axes, a
dtype, or an array to write to. Nearly all compositions just run on the stand-ins.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy

import plait
from plait import _core
from plait._functions.arguments import listed
from plait.sym import _recording
from plait.sym._building import node, parameters_of
from plait.sym._tracing import compositions
from plait.sym._tracing.values import Traced

if TYPE_CHECKING:
    from plait.sym._tracing.tracer import Tracer

# They change no value.
_HINTS = ("casting", "device", "kind", "like", "stable", "subok")

_SYNONYMS = {"empty": "zeros", "empty_like": "zeros_like"}
_JOINS = frozenset({"concat", "concatenate", "hstack", "stack", "vstack"})

_FOLDS = {
    "add.reduce": "sum",
    "multiply.reduce": "prod",
    "maximum.reduce": "max",
    "minimum.reduce": "min",
    "logical_and.reduce": "all",
    "logical_or.reduce": "any",
    "add.accumulate": "cumsum",
    "multiply.accumulate": "cumprod",
}

# The private functions whose first arguments are those of an operation.
_PRIVATE = {
    **{f"_{name}": name for name in ("erf", "erfc", "expit", "logit")},
    **{f"_{name}": name for name in ("relabel", "sliding_window_view")},
    **{f"linalg_{name}": name for name in ("cholesky", "det", "eigh", "eigvalsh", "inv", "qr")},
    **{f"linalg_{name}": name for name in ("slogdet", "solve", "svd", "svdvals", "vector_norm")},
    "stop_gradient": "stop_gradient",
}


def _operate(tracer: Tracer, operation: str, *args: Any, **kwargs: Any) -> Any:
    return tracer.apply(lambda *given, **named: node(operation, given, named), *args, **kwargs)


def _record(tracer: Tracer, name: str, /, *args: Any, **kwargs: Any) -> Any:
    return tracer.apply(lambda *xs, **named: _recording.record(name, xs, named), *args, **kwargs)


def _in_c_order(array: Traced) -> Traced:
    """The same values, in a copy of which any reshaping is a view."""
    if array.flags.c_contiguous:
        return array
    made: Traced = _operate(array.tracer, "flatten", array).reshape(array.shape)
    return made


def _convert(
    tracer: Tracer,
    a: Any,
    dtype: Any = None,
    order: Any = None,
    *,
    copy: Any = None,
    ndmin: int = 0,
) -> Any:
    array = tracer.as_array(a)
    if copy or array.is_scalar or (dtype is not None and dtype != array.dtype):
        array = _operate(tracer, "astype", array, array.dtype if dtype is None else dtype)
        array.is_scalar = False
    if order == "F":
        array = _in_c_order(array.T).T
    array = _in_c_order(array) if order == "C" else array
    return array[(None,) * (ndmin - array.ndim)] if array.ndim < ndmin else array


def _astype(tracer: Tracer, x: Any, dtype: Any, *, copy: bool = True) -> Any:
    array = tracer.as_array(x)
    return _operate(tracer, "astype", array, dtype) if copy or dtype != array.dtype else array


def _reshape(tracer: Tracer, a: Any, shape: Any, order: Any = "C", *, copy: Any = None) -> Any:
    array = tracer.as_array(a)
    if order == "F":
        return _reshape(tracer, array.T, listed(shape)[::-1]).T
    if order not in ("C", None):
        raise TypeError(f"trace can't record a reshaping in order {order!r}")
    return _operate(tracer, "reshape", array.copy() if copy else array, shape)


def _ravel(tracer: Tracer, a: Any, order: Any = "C") -> Any:
    if order in ("C", None):
        return _operate(tracer, "ravel", tracer.as_array(a))
    return _reshape(tracer, a, -1, order)


def _like(operation: str) -> Callable[..., Any]:
    def record(tracer: Tracer, a: Any, *args: Any, shape: Any = None, **kwargs: Any) -> Any:
        array = tracer.as_array(a)
        kwargs.pop("order", None)
        if shape is not None:
            array = _operate(tracer, "zeros", shape, array.dtype)
        return _operate(tracer, operation, array, *args, **kwargs)

    return record


def _partition(operation: str) -> Callable[..., Any]:
    def record(tracer: Tracer, a: Any, kth: Any, axis: int = -1) -> Any:
        ranks = kth.tolist() if isinstance(kth, _core.ndarray | numpy.ndarray) else kth
        array = tracer.as_array(a)
        return _operate(tracer, operation, array.ravel() if axis is None else array, ranks, axis)

    return record


def _sum(tracer: Tracer, a: Any, *args: Any, where: Any = True, **kwargs: Any) -> Any:
    array = tracer.as_array(a)
    if where is not True:
        array = _operate(tracer, "where", where, array, array.dtype.type(0))
    return _record(tracer, "sum", array, *args, **kwargs)


_RULES: dict[str, Callable[..., Any]] = {
    "array": functools.partial(_convert, copy=True),
    "asarray": _convert,
    "ascontiguousarray": functools.partial(_convert, order="C", ndmin=1),
    "asfortranarray": functools.partial(_convert, order="F", ndmin=1),
    "astype": _astype,
    "copy": lambda tracer, a, order="K": _convert(tracer, a, order=order, copy=True),
    "einsum": compositions.einsum,
    "roll": compositions.roll,
    "tile": compositions.tile,
    "sum": _sum,
    **{name: _partition(name) for name in ("argpartition", "partition")},
    "nonzero": lambda tracer, a: _operate(
        tracer, "flatnonzero", a
    ),  # It says that it needs values.
    "ravel": _ravel,
    "reshape": _reshape,
    "unstack": lambda tracer, x, axis=0: tuple(plait.moveaxis(tracer.as_array(x), axis, 0)),
    **{name: _like(name) for name in ("full_like", "ones_like", "zeros_like")},
}


def _as_operands(tracer: Tracer, args: Sequence[Any], dtype: Any) -> list[Any]:
    """An operation takes a real number weakly, as NumPy does, but has no complex ones."""
    arrays = [tracer.as_array(x) if isinstance(x, list | tuple) else x for x in args]
    if dtype is not None:
        return [tracer.as_array(x).astype(dtype, copy=False) for x in arrays]
    dtypes = [x.dtype for x in arrays if hasattr(x, "dtype")]
    return [numpy.result_type(*dtypes, x).type(x) if type(x) is complex else x for x in arrays]


def _call_ufunc(tracer: Tracer, ufunc: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    operands = _as_operands(tracer, args, kwargs.pop("dtype", None))
    kwargs.pop("order", None)
    if kwargs or ufunc.nout != 1:
        raise TypeError(f"trace can't record {ufunc.__name__} with {[*kwargs] or 'two results'}")
    return _operate(tracer, ufunc.__name__, *operands)


def _compute(tracer: Tracer, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    name = _SYNONYMS.get(name, name)
    if name in _RULES:
        return _RULES[name](tracer, *args, **kwargs)
    if name.startswith("nn."):
        return _operate(tracer, name.removeprefix("nn."), **kwargs)
    if name in _PRIVATE:
        return _operate(tracer, _PRIVATE[name], *args[: len(parameters_of(_PRIVATE[name]))])
    if name in _FOLDS:
        return _compute(tracer, _FOLDS[name], args, ({} if args[1:] else {"axis": 0}) | kwargs)
    if name.endswith(".outer"):
        a, b = (tracer.as_array(x) for x in args)
        return _compute(tracer, name.removesuffix(".outer"), (a[..., *[None] * b.ndim], b), kwargs)
    if isinstance(ufunc := vars(plait).get(name), _core.ufunc):
        return _call_ufunc(tracer, ufunc, args, kwargs)
    if not _recording.is_recordable(name):
        raise TypeError(
            f"{_core.source_line()}: trace can't record {name.lstrip('_')}, for which there is no"
            " operation that a symbol can call"
        )
    if name in _JOINS and args:
        args = [[tracer.as_array(piece) for piece in args[0]], *args[1:]]
        if (dtype := kwargs.pop("dtype", None)) is not None:
            args[0] = [piece.astype(dtype, copy=False) for piece in args[0]]
    elif name in ("full", "ones", "zeros"):
        kwargs.pop("order", None)
    elif args and isinstance(args[0], list | tuple):
        args = [tracer.as_array(args[0]), *args[1:]]
    made = _record(tracer, name, *args, **kwargs)
    return [made] if name.endswith("split") and type(made) is Traced else made


def _deliver(tracer: Tracer, name: str, result: Traced, out: Any, where: Any, casting: Any) -> Any:
    target = tracer.lift(out)
    if not numpy.can_cast(result.dtype, target.dtype, casting):
        raise TypeError(f"{name}: cannot cast {result.dtype} to {target.dtype} by rule {casting!r}")
    if where is not True:
        result = _operate(tracer, "where", where, result.astype(target.dtype, copy=False), target)
    tracer.write(target, ..., result)
    return out


def call(tracer: Tracer, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    if name.startswith("ndarray."):
        return getattr(tracer.lift(args[0]), name.removeprefix("ndarray."))(*args[1:], **kwargs)
    out, where = kwargs.pop("out", None), True
    casting = kwargs.get("casting", "same_kind")
    function = vars(plait).get(name)
    is_ufunc = isinstance(function, _core.ufunc)
    count = function.nin if is_ufunc else 2 if name == "matmul" else len(args)  # type: ignore[union-attr]
    if args[count:]:
        args, out = args[:count], args[count]
    (out,) = out if isinstance(out, tuple) else (out,)
    if is_ufunc and out is not None:
        where = kwargs.pop("where", True)
    result = _compute(tracer, name, args, {k: v for k, v in kwargs.items() if k not in _HINTS})
    return result if out is None else _deliver(tracer, name, result, out, where, casting)
