"""The class of symbols."""

from __future__ import annotations

import copy
import functools
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar

import numpy

from plait import _core, ffi
from plait._core import ndarray
from plait.ffi._objects import instance_of
from plait.sym import _native, _scopes
from plait.sym._arithmetic import Arithmetic
from plait.sym._building import Shape, dtype_of, sizes_of
from plait.sym._recording import index

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

_T = TypeVar("_T")

# For the arguments, the outputs and the auxiliary states.
_Lists: TypeAlias = tuple[list[_T], list[_T], list[_T]]


def as_arrays(values: Mapping[str, ArrayLike]) -> dict[str, ndarray]:
    arrays = {}
    for name, value in values.items():
        array: object = _core.asarray(value)
        if not (isinstance(name, str) and isinstance(array, ndarray)):
            raise TypeError(f"expected a name and an array of numbers, found {name!r}: {value!r}")
        arrays[name] = array
    return arrays


def _shape_declarations(shapes: Mapping[str, Any]) -> dict[str, Any]:
    """An array stands for its shape and dtype."""
    return {
        name: (shape.shape, shape.dtype) if hasattr(shape, "dtype") else (sizes_of(shape), None)
        for name, shape in shapes.items()
    }


def _first_few(names: Sequence[str]) -> str:
    most = 12
    return ", ".join(names[:most]) + (", ..." if len(names) > most else "")


def _by_name(
    names: Callable[[], list[str]], positional: Sequence[_T], named: dict[str, _T]
) -> dict[str, _T]:
    if not positional:
        return named
    if named:
        raise TypeError("give a symbol's arguments by position or by name, not both")
    known = names()
    if len(positional) > len(known):
        raise TypeError(f"the symbol has {len(known)} arguments, but was given {len(positional)}")
    return dict(zip(known, positional, strict=False))


@ffi.register_object("plait.Symbol")
class Symbol(Arithmetic, ffi.Object):  # type: ignore[misc]
    """Some outputs of a graph of operations. It never changes.

    `Subclass(symbol)` is the same graph as an instance of a subclass, which composition, selection,
    copying and pickling then keep.
    """

    def __init__(self, symbol: Symbol, /) -> None:
        _native.group([symbol])._plait_handle.attach(self)

    __hash__ = ffi.Object.__hash__

    def _like_self(self, made: Symbol) -> Self:
        instance = instance_of(type(self), made._plait_handle)
        vars(instance).update(vars(self) | vars(instance))
        return instance

    def __copy__(self) -> Self:
        return self._like_self(_native.group([self]))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """The nodes never change, so they are shared."""
        instance = memo[id(self)] = self.__copy__()
        own = {key: value for key, value in vars(self).items() if key != "_plait_handle"}
        vars(instance).update(copy.deepcopy(own, memo))
        return instance

    def __repr__(self) -> str:
        names = self.name or f"group [{_first_few(self.list_outputs())}]"
        return f"<{type(self).__name__} {names}>"

    # Composing

    def __call__(self, /, *args: Symbol, **kwargs: Symbol | str) -> Self:
        """A symbol with others in place of some of its arguments, by position or by name.

        An operation's open inputs also go by the names of its parameters. A string for `name`
        renames the result's node.
        """
        name = kwargs.pop("name") if isinstance(kwargs.get("name"), str) else None
        others = _by_name(self.list_arguments, args, kwargs)
        for key, other in others.items():
            if not isinstance(other, Symbol):
                raise TypeError(
                    f"a symbol is composed with symbols, but {key!r} is {type(other).__name__};"
                    " give arrays to eval or bind"
                )
        made = _native.compose(self, others)
        return self._like_self(made if name is None else _native.with_name(made, name))

    def grad(self, wrt: Sequence[str] | str) -> Symbol:
        """The gradient of the sum of its outputs, with one output for each name in `wrt`."""
        scope = _scopes.current.get()
        names = [wrt] if isinstance(wrt, str) else list(wrt)
        made: Symbol = _native.grad(self, names, scope.prefix, scope.attributes)
        return made

    def __len__(self) -> int:
        return int(_native.output_count(self))

    def __iter__(self) -> Iterator[Self]:
        return (self._like_self(_native.output(self, i)) for i in range(len(self)))

    def __getitem__(self, key: Any) -> Symbol:
        """An integer or a name selects an output, and a slice selects several of a group's.

        Anything else indexes the array, so its first row is `x[0, ...]`.
        """
        if isinstance(key, slice) and len(self) > 1:
            return self._like_self(_native.group(list(self)[key]))
        if isinstance(key, str):
            return self._like_self(_native.output(self, key))
        if isinstance(key, bool) or not isinstance(key, int | numpy.integer):
            return index(self, key)
        if len(self) == 1 and key not in (0, -1):
            raise IndexError(f"the symbol has one output; a row of that is x[{key}, ...]")
        return self._like_self(_native.output(self, operator.index(key)))

    # Inspecting

    @property
    def name(self) -> str | None:
        """The name of its node. A group has none."""
        name: str | None = _native.name(self)
        return name

    def attr(self, key: str) -> str | None:
        """An attribute of its node, or None."""
        return self.list_attr().get(key)

    def list_attr(self) -> dict[str, str]:
        """The attributes of its node."""
        return dict(_native.attributes(self))

    def with_attr(self, /, **attrs: str) -> Self:
        """A symbol whose node has these attributes as well."""
        return self._like_self(_native.with_attributes(self, _scopes.checked(attrs)))

    def list_arguments(self) -> list[str]:
        """The names of its variables, apart from auxiliary states, in the order of first use."""
        return list(_native.arguments(self))

    def list_outputs(self) -> list[str]:
        """Names such as "tanh0_output" and "split0_output1"."""
        return list(_native.output_names(self))

    def list_auxiliary_states(self) -> list[str]:
        """The variables in which layers keep running statistics."""
        return list(_native.auxiliary_states(self))

    def get_internals(self) -> Self:
        """A group of every variable and every node's outputs, to be selected by name."""
        return self._like_self(_native.internals(self))

    def infer_shape(self, /, *args: Shape | None, **kwargs: Shape | None) -> _Lists[Any]:
        """The shapes of the arguments, outputs and auxiliary states, from those of some arguments.

        Nothing is computed. Raises ValueError unless all can be found.
        """
        shapes = self.infer_shape_partial(*args, **kwargs)
        self._check_found("shape", shapes, lambda shape: shape is None or None in shape)
        return shapes

    def infer_shape_partial(self, /, *args: Shape | None, **kwargs: Shape | None) -> _Lists[Any]:
        """As `infer_shape`, with None for a size or a shape that can't be found."""
        given = _shape_declarations(_by_name(self.list_arguments, args, kwargs))
        shapes: _Lists[Any] = _native.infer_shapes(self, given)
        return shapes

    def infer_type(self, /, *args: DTypeLike | None, **kwargs: DTypeLike | None) -> _Lists[Any]:
        """As `infer_shape`, for dtypes. A weight that has none takes that of the data."""
        dtypes = self.infer_type_partial(*args, **kwargs)
        self._check_found("dtype", dtypes, lambda dtype: dtype is None)
        return dtypes

    def infer_type_partial(
        self, /, *args: DTypeLike | None, **kwargs: DTypeLike | None
    ) -> _Lists[Any]:
        """As `infer_type`, with None for a dtype that can't be found."""
        given = _by_name(self.list_arguments, args, kwargs)
        declarations = {name: (None, dtype_of(dtype)) for name, dtype in given.items()}
        dtypes: _Lists[Any] = _native.infer_dtypes(self, declarations)
        return dtypes

    def _check_found(self, what: str, found: _Lists[Any], is_open: Callable[[Any], bool]) -> None:
        arguments, outputs, states = found
        variables = self.list_arguments() + self.list_auxiliary_states()
        for names, values, remedy in (
            (variables, arguments + states, "give more"),
            (self.list_outputs(), outputs, "it depends on the values of arrays"),
        ):
            lost = [repr(name) for name, one in zip(names, values, strict=True) if is_open(one)]
            if lost:
                raise ValueError(f"cannot infer the {what} of {_first_few(lost)}: {remedy}")

    def summary(self, params: Mapping[str, Any] | None = None, /, **shapes: Shape) -> str:
        """A table of its nodes, with the shapes and parameter counts that are known."""
        declared = map(_shape_declarations, (shapes, params or {}))
        return str(_native.summary(self, *declared))

    def to_dot(self, /, **shapes: Shape) -> str:
        """The graph in Graphviz's language, with the shapes that are known on its edges."""
        return str(_native.to_dot(self, _shape_declarations(shapes)))

    def _repr_svg_(self) -> str:
        return str(_native.to_svg(self))

    def tojson(self) -> str:
        """The graph as text, which `plait.sym.fromjson` reads."""
        return str(_native.to_json(self))

    # Running

    def eval(self, /, **arrays: ArrayLike) -> list[ndarray]:
        """Its outputs, given an array for each variable. Other arrays are ignored."""
        return list(_native.run(self, {}, as_arrays(arrays)))

    def bind(
        self, params: Mapping[str, ArrayLike] | None = None, /, **more: ArrayLike
    ) -> Callable[..., list[ndarray]]:
        """A function from the remaining arguments to the outputs, which every transform takes.

        It holds the arrays themselves, and so sees later writes to them.
        """
        return functools.partial(self._run_bound, as_arrays({**(params or {}), **more}))

    def _run_bound(
        self, bound: dict[str, ndarray], /, *args: ArrayLike, **kwargs: ArrayLike
    ) -> list[ndarray]:
        def unbound() -> list[str]:
            return [name for name in self.list_arguments() if name not in bound]

        return list(_native.run(self, as_arrays(_by_name(unbound, args, kwargs)), bound))
