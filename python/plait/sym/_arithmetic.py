"""The operators and methods that a symbol has in common with an array."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy

from plait._core import SymbolicError
from plait._fallback import Recorder
from plait.sym import _native
from plait.sym._building import NUMBERS, node
from plait.sym._compositions import record

if TYPE_CHECKING:
    from plait.sym._symbol import Symbol

_Binary = Callable[[Any, Any], "Symbol"]


def _is_operand(value: object) -> bool:
    kinds = (Recorder, int, float, complex, list, tuple)
    return isinstance(value, kinds) or hasattr(value, "__array__")


def _is_number(value: object) -> bool:
    return _native.gives_number(value) if isinstance(value, Recorder) else type(value) in NUMBERS


def _operate(operation: str, *operands: Any) -> Symbol:
    """Arithmetic on sizes gives a Python number, which is weakly typed."""
    result = node(operation, operands, {})
    return node("item", (result,), {}) if all(map(_is_number, operands)) else result


def _unary(operation: str) -> Callable[[Any], Symbol]:
    return lambda self: _operate(operation, self)


def _binary(operation: str, reflected: bool = False) -> _Binary:
    def method(self: Any, other: Any) -> Any:
        if not _is_operand(other):
            return NotImplemented
        return _operate(operation, *((other, self) if reflected else (self, other)))

    return method


def _both_ways(operation: str) -> tuple[_Binary, _Binary]:
    return _binary(operation), _binary(operation, reflected=True)


def _method(name: str) -> Callable[..., Symbol]:
    def method(self: Any, /, *args: Any, **kwargs: Any) -> Symbol:
        return record(name, (self, *args), kwargs)

    method.__name__, method.__doc__ = name, f"As `plait.{name}`."
    return method


def _one_or_many(values: tuple[Any, ...]) -> Any:
    return values[0] if len(values) == 1 else values


class Arithmetic(Recorder):
    """Each of these adds a node, as plait's and NumPy's functions do when they meet a symbol."""

    _plait_record = staticmethod(record)

    __add__, __radd__ = _both_ways("add")
    __sub__, __rsub__ = _both_ways("subtract")
    __mul__, __rmul__ = _both_ways("multiply")
    __truediv__, __rtruediv__ = _both_ways("divide")
    __floordiv__, __rfloordiv__ = _both_ways("floor_divide")
    __mod__, __rmod__ = _both_ways("remainder")
    __pow__, __rpow__ = _both_ways("power")
    __matmul__, __rmatmul__ = _both_ways("matmul")
    __and__, __rand__ = _both_ways("bitwise_and")
    __or__, __ror__ = _both_ways("bitwise_or")
    __xor__, __rxor__ = _both_ways("bitwise_xor")
    __lshift__, __rlshift__ = _both_ways("left_shift")
    __rshift__, __rrshift__ = _both_ways("right_shift")
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")
    __eq__, __ne__ = _binary("equal"), _binary("not_equal")  # type: ignore[assignment]
    __neg__, __pos__, __abs__, __invert__ = map(
        _unary, ("negative", "positive", "absolute", "invert")
    )

    all, any, argmax, argmin = map(_method, ("all", "any", "argmax", "argmin"))
    max, min, mean, prod = map(_method, ("max", "min", "mean", "prod"))
    std, sum, var, trace = map(_method, ("std", "sum", "var", "trace"))
    argsort, cumprod, cumsum, dot = map(_method, ("argsort", "cumprod", "cumsum", "dot"))
    astype, clip, conj, round = map(_method, ("astype", "clip", "conjugate", "round"))
    copy, diagonal, flatten, ravel = map(_method, ("copy", "diagonal", "flatten", "ravel"))
    repeat, squeeze, swapaxes, take = map(_method, ("repeat", "squeeze", "swapaxes", "take"))
    T, mT = property(_method("transpose")), property(_method("matrix_transpose"))
    real, imag = property(_method("real")), property(_method("imag"))

    def _refuse(self) -> NoReturn:
        raise AttributeError(
            "a symbol has no fixed shape or dtype; see infer_shape, infer_type and"
            " plait.size(x, axis), or capture this code with plait.sym.trace"
        )

    shape = ndim = size = dtype = property(_refuse)

    def __divmod__(self, other: Any) -> tuple[Symbol, Symbol]:
        return self // other, self % other

    def reshape(self, *shape: Any) -> Symbol:
        """As `plait.reshape`. A size may be a symbol, such as `plait.size(x, 0)`."""
        return node("reshape", (self, _one_or_many(shape)), {})

    def transpose(self, *axes: Any) -> Symbol:
        """As `plait.transpose`."""
        return node("transpose", (self, _one_or_many(axes) if axes else None), {})

    def __array_ufunc__(self, ufunc: numpy.ufunc, method: str, *args: Any, **kwargs: Any) -> Symbol:
        name = ufunc.__name__
        return record(name if method == "__call__" else f"{name}.{method}", args, kwargs)

    def __array_function__(
        self,
        function: Callable[..., Any],
        types: Collection[type],
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
    ) -> Symbol:
        name = f"{function.__module__}.{function.__name__}"
        return record(name.removeprefix("numpy."), args, kwargs)

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise SymbolicError("a symbol has no values, so it can't be an array; run it with eval")

    def __index__(self) -> NoReturn:
        raise SymbolicError("a symbol has no values, so it can't be an integer; run it with eval")

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a symbol has no values, so it is neither true nor false; use plait.where to choose,"
            " and `is` to compare symbols themselves"
        )
