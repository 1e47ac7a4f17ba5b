"""Whole matrices of derivatives: a linear map, run once on a batch of unit vectors."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from plait import _core
from plait._core import ndarray
from plait._transforms.arguments import Argnums, Function, Transformed, choose_arguments
from plait._transforms.derivatives import Linearized


def _total_size(arrays: list[ndarray]) -> int:
    return sum(array.size for array in arrays)


def _with_offsets(arrays: list[ndarray]) -> Iterator[tuple[ndarray, int]]:
    """Each array, and where it would start if all were flattened and joined."""
    return zip(arrays, itertools.accumulate((a.size for a in arrays), initial=0), strict=False)


def _responses(
    linear_map: Callable[[list[ndarray]], list[ndarray]], sources: list[ndarray]
) -> list[list[ndarray]]:
    """For each source and each result, the derivatives, with the source's axes first."""
    if not sources:
        return []
    total = _total_size(sources)
    units = [
        _core.eye(total, source.size, -start, source.dtype, device=source.device).reshape(
            total, *source.shape
        )
        for source, start in _with_offsets(sources)
    ]
    results = _core.vmap(lambda unit: (linear_map(unit), ()), units)
    return [
        [r[start : start + source.size].reshape(source.shape + r.shape[1:]) for r in results]
        for source, start in _with_offsets(sources)
    ]


def _forward_blocks(linearized: Linearized) -> list[list[ndarray]]:
    def arrange(block: ndarray, source: ndarray) -> ndarray:
        moved = _core.moveaxis(block, range(source.ndim), range(-source.ndim, 0))
        return moved if block.dtype.kind == "c" else moved.astype(source.dtype, copy=False)

    columns = _responses(linearized.linear.push_forward, linearized.inputs)
    pairs = list(zip(columns, linearized.inputs, strict=True))
    return [
        [arrange(column[row], source) for column, source in pairs]
        for row in range(len(linearized.outputs))
    ]


def _blocks(linearized: Linearized) -> list[list[ndarray]]:
    """For each output and each input, by whichever mode needs the smaller batch."""
    name, inputs, outputs = linearized.name, linearized.inputs, linearized.outputs
    for output in outputs:
        if output.dtype.kind not in "fc":
            raise TypeError(f"{name} needs floating or complex outputs, but found {output.dtype}")

    # Real unit vectors can't span a complex space, so a complex side must be the far one.
    complex_in, complex_out = (any(a.dtype.kind == "c" for a in side) for side in (inputs, outputs))
    if complex_in and complex_out:
        raise TypeError(
            f"{name} can't have both complex inputs and complex outputs. Return the real and"
            " imaginary parts, or use jvp"
        )
    if complex_out or (not complex_in and _total_size(inputs) < _total_size(outputs)):
        return _forward_blocks(linearized)
    return _responses(linearized.linear.pull_back, outputs)


def _jacobian(name: str, f: Function, argnums: Argnums, has_aux: bool) -> Function:
    def jacobian_of(*args: Any, **kwargs: Any) -> Any:
        linearized = Linearized(name, *choose_arguments(name, f, argnums, args, kwargs), has_aux)
        rows = [
            linearized.input_structure.build([b if b.ndim else b[()] for b in blocks])
            for blocks in _blocks(linearized)
        ]
        result = linearized.output_structure.build(rows)
        return (result, linearized.aux) if has_aux else result

    return jacobian_of


def jacobian(f: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """A function that gives the derivative of every output of `f` by every input.

    Its result has the shape `output.shape + input.shape`. For trees, it is the output's tree with
    the input's at each leaf. `argnums` and `has_aux` are as for `grad`.
    """
    return Transformed(_jacobian("jacobian", f, argnums, has_aux), jacobian, f, argnums, has_aux)


def hessian(f: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """The `jacobian` of the `jacobian`, of shape `output.shape + input.shape + input.shape`."""
    first = _jacobian("hessian", f, argnums, has_aux)
    return Transformed(_jacobian("hessian", first, argnums, has_aux), hessian, f, argnums, has_aux)
