"""Functions whose reverse-mode derivative the user supplies."""

import functools
import inspect
import types
from typing import Any, Self

from plait import _core
from plait._core import ndarray
from plait._transforms import pickling
from plait._transforms.arguments import Function, check_callable, flatten_arrays


class _Skeleton:
    """A tree without its arrays, which it must not keep alive."""

    def __init__(self, leaves: list[Any], structure: _core.Structure) -> None:
        self.structure = structure
        self.gaps = [place for place, leaf in enumerate(leaves) if isinstance(leaf, ndarray)]
        self._others = [None if isinstance(leaf, ndarray) else leaf for leaf in leaves]

    def build(self, arrays: list[ndarray]) -> Any:
        leaves = list(self._others)
        for place, array in zip(self.gaps, arrays, strict=True):
            leaves[place] = array
        return self.structure.build(leaves)


def _take_arrays(tree: object) -> tuple[list[ndarray], _Skeleton]:
    leaves, structure = _core.flatten_tree(tree)
    leaves = [_core.as_array_leaf(leaf) for leaf in leaves]
    skeleton = _Skeleton(leaves, structure)
    return [leaves[place] for place in skeleton.gaps], skeleton


class _Call:
    """The three functions that the engine may run for one call, on flat lists of arrays."""

    def __init__(self, rule: "custom_vjp", arguments: _Skeleton, inputs: list[ndarray]) -> None:
        self._rule, self._arguments = rule, arguments
        self._types = [(array.shape, array.dtype, array.device) for array in inputs]

    def plain(self, inputs: list[ndarray]) -> list[ndarray]:
        return self._take_outputs(self._rule.__wrapped__(*self._arguments.build(inputs)))

    def forward(self, inputs: list[ndarray]) -> tuple[list[ndarray], list[ndarray], Function]:
        if self._rule._forward is None:
            raise TypeError("custom_vjp: call defvjp(forward, backward) before differentiating")
        result = self._rule._forward(*self._arguments.build(inputs))
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise TypeError("custom_vjp: forward must return a pair (output, residuals)")
        residuals, self._residuals = _take_arrays(result[1])
        return self._take_outputs(result[0]), residuals, self._backward

    def _take_outputs(self, result: object) -> list[ndarray]:
        outputs, self.output_structure = flatten_arrays(result, "custom_vjp: the outputs")
        return outputs

    def _backward(self, residuals: list[ndarray], cotangents: list[ndarray]) -> list[ndarray]:
        result = self._rule._backward(
            self._residuals.build(residuals), self.output_structure.build(cotangents)
        )
        leaves = self._leaves_for_arguments(result)
        chosen = [
            _core.zeros(shape, dtype, device=device) if leaves[place] is None else leaves[place]
            for place, (shape, dtype, device) in zip(self._arguments.gaps, self._types, strict=True)
        ]
        return _core.to_arrays(chosen, "custom_vjp: the cotangents that backward returns")

    def _leaves_for_arguments(self, result: object) -> list[Any]:
        """A None stands for a whole branch of zeros."""
        arguments = self._arguments.build([_core.zeros(())] * len(self._types))
        if not isinstance(result, tuple | list) or len(result) != len(arguments):
            raise TypeError(
                f"custom_vjp: backward must return a tuple of {len(arguments)} cotangents, one for"
                " each argument"
            )
        given, structure = _core.flatten_tree(tuple(result), lambda value: value is None)
        complaint = "custom_vjp: the arguments don't fit the cotangents that backward returns"
        leaves = []
        for cotangent, branch in zip(
            given, structure.branches_of(arguments, complaint), strict=True
        ):
            count = len(_core.flatten_tree(branch)[0])
            if cotangent is not None and count > 1:
                raise ValueError(f"{complaint}: found one array for a tree of {count}")
            leaves += [cotangent] * count
        return leaves


class custom_vjp:
    """Wraps `f`, so that `defvjp` can give it a reverse-mode derivative."""

    __qualname__: str
    __wrapped__: Function
    _backward: Function

    def __init__(self, f: Function) -> None:
        check_callable("custom_vjp", f)
        functools.update_wrapper(self, f, updated=())
        self._forward: Function | None = None

    def defvjp(self, forward: Function, backward: Function) -> Self:
        """Sets the derivative, and returns this function.

        `forward` takes the function's arguments and returns `(output, residuals)`.
        `backward(residuals, cotangent)` returns a tuple with a cotangent, or None for zeros, for
        each argument.
        """
        check_callable("defvjp", forward)
        check_callable("defvjp", backward)
        self._forward, self._backward = forward, backward
        return self

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Calls `f`, or under a derivative the `forward` that `defvjp` was given."""
        inputs, arguments = _take_arrays(self._by_position(args, kwargs))
        call = _Call(self, arguments, inputs)
        outputs = _core.custom_vjp(call.plain, call.forward, inputs)
        return call.output_structure.build(outputs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def _recipe(self) -> tuple[Any, ...]:
        """The rules are state, since they may call this function."""
        return type(self), (self.__wrapped__,), vars(self)

    __reduce__ = pickling.reduce

    def _by_position(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """With defaults filled in, so that `backward` always returns as many cotangents."""
        if kwargs or getattr(self.__wrapped__, "__defaults__", None):
            bound = inspect.signature(self.__wrapped__).bind(*args, **kwargs)
            bound.apply_defaults()
            if bound.kwargs:
                raise TypeError(f"custom_vjp: {sorted(bound.kwargs)} can't be passed by position")
            return bound.args
        return args
