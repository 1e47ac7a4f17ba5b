"""The stand-ins on which a traced function runs: arrays, and the sizes of free axes."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy

import plait
from plait import _core, _dispatch
from plait._core import ndarray
from plait.sym._building import node

if TYPE_CHECKING:
    from plait.sym._symbol import Symbol
    from plait.sym._tracing.tracer import Tracer

_OPERATORS = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "power",
    "matmul": "matmul",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "lshift": "left_shift",
    "rshift": "right_shift",
}
_COMPARISONS = {
    "lt": "less",
    "le": "less_equal",
    "eq": "equal",
    "gt": "greater",
    "ge": "greater_equal",
    "ne": "not_equal",
}
_SIGNS = {"neg": "negative", "pos": "positive", "abs": "absolute", "invert": "invert"}

# The methods that do just what the function of the same name does.
_METHODS = frozenset(
    {"all", "any", "argmax", "argmin", "argpartition", "argsort", "clip", "conj", "conjugate"}
    | {"cumprod", "cumsum", "diagonal", "dot", "max", "mean", "min", "nonzero", "prod", "ravel"}
    | {"repeat", "round", "searchsorted", "squeeze", "std", "sum", "swapaxes", "take", "trace"}
    | {"var"}
)


class Symbolic:
    """What arrays and sizes have in common.

    `samples` has what it would be with each of the tracer's sets of sizes: a number, or an array
    with no memory. The first is for the examples.
    """

    def __init__(self, tracer: Tracer, symbol: Symbol, samples: dict[int, Any]) -> None:
        self.tracer, self.samples, self._symbol = tracer, samples, symbol

    @property
    def symbol(self) -> Symbol:
        return self._symbol

    def _operate(self, name: str, *operands: Any) -> Any:
        return self.tracer.call(name, operands, {})

    def _complaint(self) -> str:
        raise NotImplementedError

    def _refuse(self, call: str) -> NoReturn:
        raise _core.SymbolicError(f"{call} at {_core.source_line()} needs {self._complaint()}")

    def __int__(self) -> NoReturn:
        self._refuse("int()")

    def __index__(self) -> NoReturn:  # noqa: PLE0305
        self._refuse("an integer argument")

    def __float__(self) -> NoReturn:
        self._refuse("float()")

    def __complex__(self) -> NoReturn:
        self._refuse("complex()")

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        self._refuse("NumPy")

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self._operate("floor_divide", self, other), self._operate("remainder", self, other)

    def __array_ufunc__(self, ufunc: numpy.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        name = ufunc.__name__
        return self.tracer.call(name if method == "__call__" else f"{name}.{method}", args, kwargs)

    def __array_function__(
        self,
        function: Callable[..., Any],
        types: Collection[type],
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
    ) -> Any:
        return _dispatch.counterpart(function)(*args, **kwargs)


class Size(Symbolic):
    """A Python number that depends on the lengths of free axes."""

    def __repr__(self) -> str:
        return f"<symbolic size, {self.samples[0]} in the example>"

    def _operate(self, name: str, *operands: Any) -> Any:
        if not all(type(operand) in (Size, int, float, bool) for operand in operands):
            return super()._operate(name, *operands)
        return self.tracer.apply(lambda *xs: node("item", (node(name, xs, {}),), {}), *operands)

    def _complaint(self) -> str:
        return (
            "a size that is symbolic, since it depends on a"
            " dynamic axis. Keep it in arithmetic, shapes and slices, and write x.shape[0] for"
            " len(x); or leave the axis out of `dynamic`"
        )

    def __bool__(self) -> bool:
        """A check such as `a.shape == b.shape` is allowed if no size is seen to change its result.

        It is made again whenever the symbol runs.
        """
        if self.tracer.varies(self, bool):
            self._refuse("a branch")
        truth = bool(self.samples[0])
        self.tracer.conditions.append(
            self._operate("not_equal" if truth else "equal", self, 0).symbol
        )
        return truth


class View(NamedTuple):
    """How an array comes from its parent, with which it shares elements."""

    parent: Traced
    step: Symbol  # Its variable "0" is the parent, and the others are `inputs`.
    inputs: list[Symbolic]
    key: Any = ...  # The index, if the step is one.
    is_index: bool = False


class Traced(Symbolic):
    """An array. A write gives it a new symbol, and a view works out its own from its parent's."""

    view_of: View | None = None
    is_scalar = False
    _parent_symbol: Symbol | None = None

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """Lets it pass `isinstance(x, plait.ndarray)`, in plait's own compositions above all."""
        return ndarray

    @property
    def symbol(self) -> Symbol:
        chain = [self]
        while chain[-1].view_of is not None:
            chain.append(chain[-1].view_of.parent)
        root = chain.pop()
        self.tracer.captures.refresh(root)
        symbol = root._symbol
        for array in reversed(chain):
            symbol = array._follow(symbol)
        return symbol

    def _follow(self, parent: Symbol) -> Symbol:
        assert self.view_of is not None
        if parent is not self._parent_symbol:
            others = [value.symbol for value in self.view_of.inputs]
            self._symbol = self.tracer.connect(self.view_of.step, [parent, *others])
            self._parent_symbol = parent
        return self._symbol

    def rebind(self, symbol: Symbol) -> None:
        self._symbol = symbol

    def __repr__(self) -> str:
        return f"<traced {self.dtype} array, of shape {self.samples[0].shape} in the example>"

    def __format__(self, spec: str) -> str:
        return repr(self)

    def _complaint(self) -> str:
        return (
            "the values of an array that sym.trace is tracing, and they depend on the inputs. Use"
            " plait.where in place of a branch and plait's functions in place of others, or move"
            " this out of the function"
        )

    def __bool__(self) -> NoReturn:  # noqa: PLE0304
        self._refuse("a branch")

    def item(self, *index: Any) -> NoReturn:
        self._refuse("item()")

    def tolist(self) -> NoReturn:
        self._refuse("tolist()")

    def _size_along(self, axis: int) -> Any:
        if self.tracer.varies(self, lambda sample: sample.shape[axis]):
            return self.tracer.apply(lambda x: node("size", (x, axis), {}), self)
        length = self.samples[0].shape[axis]
        if self.tracer.doubts_sizes:
            self.tracer.conditions.append(node("size", (self.symbol, axis), {}) == length)
        return length

    @functools.cached_property
    def _shape(self) -> tuple[Any, ...]:
        return tuple(map(self._size_along, range(self.ndim)))

    shape = property(lambda self: self._shape)
    size = property(lambda self: math.prod(self.shape))
    nbytes = property(lambda self: self.size * self.itemsize)
    ndim = property(lambda self: self.samples[0].ndim)
    dtype = property(lambda self: self.samples[0].dtype)
    itemsize = property(lambda self: self.dtype.itemsize)
    device = property(lambda self: self.samples[0].device)
    flags = property(lambda self: self.samples[0].flags)
    T = property(lambda self: self.transpose())
    mT = property(lambda self: self._operate("matrix_transpose", self))
    real = property(lambda self: self._operate("real", self), lambda self, v: self.real.fill(v))
    imag = property(lambda self: self._operate("imag", self), lambda self, v: self.imag.fill(v))
    __array_namespace__ = _dispatch.array_namespace

    def __getattr__(self, name: str) -> Any:
        if name in _METHODS:
            return functools.partial(getattr(plait, name), self)
        raise AttributeError(f"an array that sym.trace is tracing has no {name!r}", name=name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("flat", "strides"):
            self.__getattr__(name)
        super().__setattr__(name, value)

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("len() of unsized object")
        length: Size | int = self.shape[0]
        return length._refuse("len()") if isinstance(length, Size) else length

    def __iter__(self) -> Iterator[Traced]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, key: Any) -> Traced:
        return self.tracer.index(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        view = value.view_of if type(value) is Traced else None
        # `x[key] += y` has made its write already.
        if view is None or not (view.is_index and view.parent is self and view.key is key):
            self.tracer.write(self, key, value)

    def __pow__(self, exponent: Any) -> Any:
        if type(exponent) is int and exponent == 2 and not self.is_scalar:
            return self._operate("square", self)  # As in NumPy, whose types differ for bools.
        return self._operate("power", self, exponent)

    def __round__(self, decimals: int | None = None) -> Any:
        return self._refuse("round()") if decimals is None else self.round(decimals)

    def astype(self, dtype: Any, order: str = "K", *, copy: bool = True) -> Any:
        return self if not copy and dtype == self.dtype else self._operate("astype", self, dtype)

    def copy(self, order: str = "C") -> Any:
        return self.tracer.call("copy", (self,), {"order": order})

    def __copy__(self, memo: object = None) -> Any:
        return self.copy("K")

    __deepcopy__ = __copy__

    def fill(self, value: Any) -> None:
        self[...] = value

    def flatten(self, order: str = "C") -> Any:
        return self.ravel(order).copy()

    def reshape(self, *shape: Any, **options: Any) -> Any:
        return self.tracer.call("reshape", (self, shape[0] if len(shape) == 1 else shape), options)

    def sort(self, axis: int = -1, **options: Any) -> None:
        self[...] = self.tracer.call("sort", (self, axis), options)

    def transpose(self, *axes: Any) -> Traced:
        made: Traced = self._operate("transpose", self, axes[0] if len(axes) == 1 else axes or None)
        return made

    def view(self, dtype: Any = None) -> Any:
        wanted = self.dtype if dtype is None else dtype
        return self.tracer.apply(lambda x: node("view", (x, wanted), {}), self)


def _operator(name: str, reflected: bool = False) -> Callable[..., Any]:
    def method(self: Symbolic, *others: Any) -> Any:
        if any(other is None or isinstance(other, str) for other in others):
            return NotImplemented
        if type(self) is Size and any(isinstance(other, list | tuple) for other in others):
            return NotImplemented  # `[0] * n` is not arithmetic.
        return self._operate(name, *((*others, self) if reflected else (self, *others)))

    return method


def _in_place(name: str) -> Callable[..., Any]:
    def method(self: Traced, other: Any) -> Any:
        return self.tracer.call(name, (self, other), {} if self.is_scalar else {"out": self})

    return method


for _stem, _name in (_OPERATORS | _COMPARISONS | _SIGNS).items():
    setattr(Symbolic, f"__{_stem}__", _operator(_name))
for _stem, _name in _OPERATORS.items():
    setattr(Symbolic, f"__r{_stem}__", _operator(_name, reflected=True))
    setattr(Traced, f"__i{_stem}__", _in_place(_name))
