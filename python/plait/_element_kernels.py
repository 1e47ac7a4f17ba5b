"""Kernels that users write for one element, and that fuse like built-in operations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from plait import _core
from plait._devices.library import words_of
from plait._devices.streams import Stream

if TYPE_CHECKING:
    from collections.abc import Sequence

    Partials = Sequence[str] | Sequence[Sequence[str]] | None


def _rows(partials: Partials) -> list[list[str]]:
    """One list of partials for each output."""
    if partials is None:
        return []
    rows: Any = [[partials]] if isinstance(partials, str) else partials
    return [list(rows)] if all(isinstance(row, str) for row in rows) else list(map(list, rows))


def _check_stream(stream: Stream | None) -> None:
    """A call is an array operation, which arrays put in order with the work of every stream."""
    if stream is not None and not isinstance(stream, Stream):
        raise TypeError(f"stream must be a plait.Stream, not {stream!r}")


def _spell(identity: str | float) -> str:
    if isinstance(identity, str):
        return identity
    if identity is None:
        raise TypeError("a ReductionKernel needs an identity, such as '0' for a sum")
    return str(identity + 0).replace("inf", "INFINITY").replace("nan", "NAN")


class _Kernel:
    name: str
    _arguments: dict[str, Any]

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        self = super().__new__(cls)
        self._arguments = {"args": args, "kwargs": kwargs}
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _remake, (type(self), self._arguments["args"], self._arguments["kwargs"])

    def __repr__(self) -> str:
        return f"<plait.{type(self).__name__} {self.name}>"


def _remake(kind: type[_Kernel], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return kind(*args, **kwargs)


class ElementwiseKernel(_Kernel):
    """An element-wise operation whose body is C++.

    `in_params` and `out_params` list types and names, as in "T x, float32 k". A lone letter stands
    for the type of its arguments, and `raw T x` gives the whole array, to be indexed as `x[i]`.
    `operation` sets the outputs from the inputs, after `loop_prep`.
    `partials` has the derivative by each input, as an expression in the inputs and outputs; with
    several outputs, it has such a list for each. `options` are flags for the compiler.
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        operation: str,
        name: str = "kernel",
        reduce_dims: bool = True,
        preamble: str = "",
        no_return: bool = False,
        return_tuple: bool = False,
        *,
        options: Sequence[str] = (),
        loop_prep: str = "",
        partials: Partials = None,
    ) -> None:
        self.name = name
        self._no_return, self._return_tuple = no_return, return_tuple
        description = _core.KernelDescription(
            name, preamble, words_of(options), in_params, out_params, _rows(partials)
        )
        if loop_prep:
            operation = f'#line 1 "loop_prep"\n{loop_prep}\n;\n#line 1 "operation"\n{operation}'
        self._kernel = _core.CompiledElementwise(description, operation)

    def __call__(
        self,
        *args: Any,
        size: int | None = None,
        stream: Stream | None = None,
        block_size: int = 128,
    ) -> Any:
        """Takes the inputs, and then all the outputs or none. With only raw arrays, give `size`.

        `stream` and `block_size` make no difference: the call joins the loops of its neighbours.
        """
        _check_stream(stream)
        results = self._kernel(args, size)
        if self._no_return:
            return None
        return tuple(results) if self._return_tuple or len(results) > 1 else results[0]


class ReductionKernel(_Kernel):
    """A reduction whose steps are C++.

    `map_expr` makes one value from the inputs at each element. `reduce_expr` joins two of those,
    `a` and `b`, in any order, and `identity` is the value that changes nothing. `post_map_expr`
    sets the outputs from the total `a`. The values have the type `reduce_type`, or else the first
    output's. The other arguments are as for `ElementwiseKernel`.
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        map_expr: str,
        reduce_expr: str,
        post_map_expr: str,
        identity: str | float,
        name: str = "reduce_kernel",
        reduce_type: str | None = None,
        reduce_dims: bool = True,
        preamble: str = "",
        options: Sequence[str] = (),
        *,
        partials: Partials = None,
    ) -> None:
        self.name = name
        description = _core.KernelDescription(
            name, preamble, words_of(options), in_params, out_params, _rows(partials)
        )
        self._kernel = _core.CompiledReduction(
            description, map_expr, reduce_expr, post_map_expr, _spell(identity), reduce_type or ""
        )

    def __call__(
        self,
        *args: Any,
        out: Any = None,
        axis: int | Sequence[int] | None = None,
        keepdims: bool = False,
        stream: Stream | None = None,
    ) -> Any:
        """Reduces the broadcast inputs along `axis`, or all axes."""
        _check_stream(stream)
        if out is not None:
            args += out if isinstance(out, tuple) else (out,)
        results = self._kernel(args, axis, bool(keepdims))
        return tuple(results) if len(results) > 1 else results[0]
