"""`vmap`: moves each mapped axis to the front for the engine, and each result's to its place."""

import operator
from typing import Any

from numpy.exceptions import AxisError

from plait import _core, _fallback, tree
from plait._core import ndarray
from plait._transforms.arguments import Function, Transformed


def _is_none(value: object) -> bool:
    return value is None


class _Axes:
    """`in_axes` or `out_axes`: a tree whose leaves, ints or None, stand for whole branches."""

    def __init__(self, name: str, axes: object) -> None:
        self._name = name
        given, self._structure = _core.flatten_tree(axes, _is_none)
        if not all(axis is None or hasattr(axis, "__index__") for axis in given):
            raise TypeError(f"vmap: {name} must be an int, None or a tree of them, not {axes!r}")
        self._axes = [None if axis is None else operator.index(axis) for axis in given]

    def for_leaves_of(self, values: object, what: str) -> list[int | None]:
        branches = self._structure.branches_of(values, f"vmap: the {what} don't fit {self._name}")
        pairs = zip(self._axes, branches, strict=True)
        return [axis for axis, branch in pairs for _ in tree.leaves(branch)]


def _to_front(array: ndarray, axis: int) -> ndarray:
    if not -array.ndim <= axis < array.ndim:
        raise AxisError(
            f"vmap: an argument of shape {array.shape} has no axis {axis}. Give None in in_axes"
            " for an argument that is not mapped"
        )
    return _core.moveaxis(array, axis, 0) if axis != 0 else array


def _from_front(array: ndarray, axis: int) -> ndarray:
    if not -array.ndim <= axis < array.ndim:
        raise AxisError(f"vmap: out_axes names axis {axis} of an output with {array.ndim} axes")
    return _core.moveaxis(array, 0, axis) if axis != 0 else array


def _batches(leaves: list[Any], axes: list[int | None]) -> list[ndarray]:
    mapped = [(leaf, axis) for leaf, axis in zip(leaves, axes, strict=True) if axis is not None]
    if not mapped:
        raise ValueError("vmap needs at least one array with an axis in in_axes that is not None")
    arrays = _core.to_arrays([leaf for leaf, _ in mapped], "vmap: the mapped arguments")
    pairs = [(array, axis) for array, (_, axis) in zip(arrays, mapped, strict=True)]
    batches = [_to_front(array, axis) for array, axis in pairs]
    if len({len(batch) for batch in batches}) > 1:
        sizes = ", ".join(f"{a.shape[axis]} (axis {axis} of shape {a.shape})" for a, axis in pairs)
        raise ValueError(f"vmap: the mapped axes must have one size, but found {sizes}")
    return batches


class _Example:
    """One call of the mapped function, and what the engine doesn't see of its result."""

    def __init__(self, function: Function, out_axes: _Axes) -> None:
        self._function, self._out_axes = function, out_axes

    def run(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[list[Any], list[Any]]:
        """The leaves of the result that have an axis in `out_axes`, and those that have None."""
        before = _fallback.is_under_vmap.set(True)
        try:
            result = self._function(*args, **kwargs)
        finally:
            _fallback.is_under_vmap.reset(before)
        leaves, self._structure = _core.flatten_tree(result)
        axes = self._out_axes.for_leaves_of(result, "outputs")
        self._outputs = list(zip(leaves, axes, strict=True))
        return (
            [leaf for leaf, axis in self._outputs if axis is not None],
            [leaf for leaf, axis in self._outputs if axis is None],
        )

    def result_with(self, stacked: list[ndarray]) -> Any:
        remaining = iter(stacked)
        return self._structure.build(
            _core.as_result(leaf) if axis is None else _from_front(next(remaining), axis)
            for leaf, axis in self._outputs
        )


def vmap(f: Function, in_axes: Any = 0, out_axes: Any = 0) -> Function:
    """A function that runs `f` on every slice of its arguments at once, and stacks the results.

    `in_axes` is the axis to slice along, or None for an argument that is passed whole. It may be a
    tuple with an entry for each positional argument, and each entry may be a tree that branches as
    the top of its argument does. Keyword arguments are sliced along their first axis. `out_axes`
    says in the same way where the new axis of each output goes.
    """
    input_axes = _Axes("in_axes", tuple(in_axes) if isinstance(in_axes, list) else in_axes)
    output_axes = _Axes("out_axes", out_axes)

    def mapped(*args: Any, **kwargs: Any) -> Any:
        leaves, structure = _core.flatten_tree((args, kwargs))
        axes = input_axes.for_leaves_of(args, "positional arguments")
        axes += [0] * (len(leaves) - len(axes))
        example = _Example(f, output_axes)

        def run(slices: list[ndarray]) -> tuple[list[Any], list[Any]]:
            remaining = iter(slices)
            # A NumPy array couldn't be indexed by a batched one.
            arguments = structure.build(
                _core.as_array_leaf(leaf) if axis is None else next(remaining)
                for leaf, axis in zip(leaves, axes, strict=True)
            )
            return example.run(*arguments)

        return example.result_with(_core.vmap(run, _batches(leaves, axes)))

    return Transformed(mapped, vmap, f, in_axes, out_axes)
