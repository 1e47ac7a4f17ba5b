"""Turns calls on stand-ins into nodes, and writes into pure functions.

There are no shape rules here. Each node is run on arrays with no memory: at the sizes of the
examples, and at several others. An axis whose length varies among those is free.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy

from plait import _core
from plait._core import ndarray
from plait.sym import _native, _recording
from plait.sym._building import node, var
from plait.sym._tracing.captures import Captures
from plait.sym._tracing.values import Size, Symbolic, Traced, View

if TYPE_CHECKING:
    from plait.sym._symbol import Symbol

_Axis = tuple[str, int]
_Sizes = dict[_Axis, int]

_LARGEST_FACTOR = 256

# Neighbours find most dependence, and multiples suit reshapes. The extremes find slices that clip.
_CHANGES: Sequence[Callable[[int], int]] = (
    lambda n: n + 1,
    lambda n: max(n - 1, 1),
    lambda n: 2 * n,
    lambda n: 1,
    lambda n: _LARGEST_FACTOR * n,
)


def _probes(example: _Sizes) -> dict[int, _Sizes]:
    """Axes change together, since some may have to stay equal, and then one at a time."""
    probes = [example] + [{axis: f(n) for axis, n in example.items()} for f in _CHANGES]
    probes += [example | {axis: 2 * max(n, 1)} for axis, n in example.items()]
    return dict(enumerate(sizes for i, sizes in enumerate(probes) if sizes not in probes[:i]))


def _replaced(value: Any, replace: Callable[[Any], Any]) -> Any:
    """As `tree.map`, but it enters slices too."""
    if isinstance(value, slice):
        return slice(*(replace(bound) for bound in (value.start, value.stop, value.step)))
    if isinstance(value, dict):
        return {key: _replaced(item, replace) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_replaced(item, replace) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return replace(value)


def _leaves(value: Any) -> list[Any]:
    found: list[Any] = []
    _replaced(value, found.append)
    return found


def _involves_inputs(value: Any) -> bool:
    return any(type(leaf) is Size or _core.is_symbolic(leaf) for leaf in _leaves(value))


def _shares_storage(a: Any, b: Any) -> bool:
    return type(a) is type(b) is ndarray and _core.place_of(a)[0] == _core.place_of(b)[0]


class Tracer:
    def __init__(
        self,
        examples: Mapping[str, ndarray],
        free: Sequence[_Axis],
        names: Mapping[int, tuple[str, Any]],
        call: Callable[[Tracer, str, Sequence[Any], dict[str, Any]], Any],
    ) -> None:
        self.engine = _core.Capture()
        self.captures = Captures(self, names, taken=examples)
        self.conditions: list[Symbol] = []  # Numbers that must be true when the symbol runs.
        self.doubts_sizes = False  # A slice of a free axis began beyond every probe.
        self._call, self._is_running = call, True
        self._probes = _probes({(name, axis): examples[name].shape[axis] for name, axis in free})
        self.inputs = {name: self._input(name, example) for name, example in examples.items()}

    def _input(self, name: str, example: ndarray) -> Traced:
        def shape_with(sizes: Mapping[_Axis, int | None]) -> list[Any]:
            return [sizes.get((name, axis), n) for axis, n in enumerate(example.shape)]

        declared = var(name, shape_with(dict.fromkeys(self._probes[0])), example.dtype)
        hollow = self.engine.hollow
        samples = {i: hollow(shape_with(sizes), example.dtype) for i, sizes in self._probes.items()}
        made = Traced(self, declared, samples)
        made.is_scalar = _core.is_scalar(example)
        return made

    def stop(self) -> None:
        self._is_running = False
        self.engine.stop()

    def fixed(self, symbol: Symbol, like: Any) -> Traced:
        """An array of the shape and dtype of `like`, whatever the free sizes are."""
        sample = self.engine.hollow(like.shape, like.dtype)
        return Traced(self, symbol, dict.fromkeys(self._probes, sample))

    def varies(self, value: Symbolic, measure: Callable[[Any], object]) -> bool:
        return len({measure(value.samples[probe]) for probe in self._probes}) > 1

    def call(self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        """Records plait's function `name`."""
        return self._call(self, name, args, dict(kwargs))

    def offer(self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        """As `call`, but NotImplemented if no argument depends on the inputs."""
        is_ours = _involves_inputs((tuple(args), dict(kwargs)))
        return self.call(name, args, kwargs) if is_ours else NotImplemented

    def lift(self, value: Any) -> Any:
        """The stand-in for a real array. Anything else is returned as it is."""
        return self.captures.lift(value) if _is_real_array(value) else value

    def as_array(self, value: Any) -> Traced:
        """As `asarray`, for anything that holds stand-ins or is to meet them."""
        if type(value) is Size:
            made = self.apply(lambda size: node("full", ((), size), {}), value)
        elif isinstance(value, list | tuple) and _involves_inputs(value):
            made = self.apply(lambda xs: node("stack", (xs,), {}), list(map(self.as_array, value)))
        else:
            is_array = isinstance(value, Symbolic) or _is_real_array(value)
            made = self.lift(value if is_array else _core.asarray(value))
        return cast("Traced", made)

    # Nodes

    def apply(self, build: Callable[..., Symbol], /, *args: Any, **kwargs: Any) -> Any:
        """Gives `build` a variable for each array and size, and returns stand-ins for its outputs.

        That is a list, unless there is one.
        """
        inputs: list[Symbolic] = []

        def variable(given: Any) -> Any:
            value = given if _is_number(given) else self.lift(given)
            if not isinstance(value, Symbolic):
                return value
            if value.tracer is not self or not self._is_running:
                raise TypeError("an array or a size was used after its sym.trace ended")
            inputs.append(value)
            return var(str(len(inputs) - 1))

        step = build(*_replaced(args, variable), **_replaced(kwargs, variable))
        results = self._sample(step, inputs)
        symbol = self.connect(step, [value.symbol for value in inputs])
        outputs = [
            self._stand_in(symbol[i], {probe: found[i] for probe, found in results.items()})
            for i in range(len(step))
        ]
        for i, output in enumerate(outputs):
            if inputs and _shares_storage(output.samples[0], inputs[0].samples[0]):
                self._make_view(output, step[i], inputs)
        return outputs[0] if len(outputs) == 1 else outputs

    def connect(self, step: Symbol, inputs: Sequence[Symbol]) -> Symbol:
        names = step.list_arguments() + step.list_auxiliary_states()
        made: Symbol = _native.compose(step, {name: inputs[int(name)] for name in names})
        return made

    def _sample(self, step: Symbol, inputs: Sequence[Symbolic]) -> dict[int, list[Any]]:
        """A probe at which the step fails is dropped: the function doesn't take those sizes."""
        results = {0: _native.run_numbered(step, [value.samples[0] for value in inputs])}
        for probe in list(self._probes)[1:]:
            if all(value.samples[probe] is value.samples[0] for value in inputs):
                results[probe] = results[0]
                continue
            try:
                found = _native.run_numbered(step, [value.samples[probe] for value in inputs])
                if list(map(_ndim, found)) != list(map(_ndim, results[0])):
                    raise ValueError(f"{step.name} gives another number of axes")
                results[probe] = found
            except (ValueError, IndexError, MemoryError, OverflowError) as error:
                self._drop(probe, error)
        return results

    def _drop(self, probe: int, error: Exception) -> None:
        del self._probes[probe]
        for axis, size in self._probes[0].items():
            if all(sizes[axis] == size for sizes in self._probes.values()):
                raise ValueError(
                    f"axis {axis[1]} of {axis[0]!r} is dynamic, but {_core.source_line()} works"
                    f" only if it has the example's length, {size}: {error}"
                ) from None

    def _stand_in(self, symbol: Symbol, samples: dict[int, Any]) -> Any:
        if type(samples[0]) is not ndarray:
            return Size(self, symbol, samples)
        is_scalar = _core.is_scalar(samples[0])
        # A scalar that was made of sizes alone keeps its value, and so can still be a size.
        if not (is_scalar or _core.is_hollow(samples[0])):
            hollow = {id(x): self.engine.hollow(x.shape, x.dtype) for x in samples.values()}
            samples = {probe: hollow[id(sample)] for probe, sample in samples.items()}
        made = Traced(self, symbol, samples)
        made.is_scalar = is_scalar
        return made

    def _make_view(self, array: Traced, step: Symbol, inputs: Sequence[Any]) -> None:
        array.view_of = View(inputs[0], step, list(map(self._frozen, inputs[1:])))

    def _frozen(self, value: Any) -> Any:
        """As it is now, whatever is written to it later."""
        return Traced(self, value.symbol, value.samples) if type(value) is Traced else value

    # Indexing and writing

    def index(self, array: Traced, key: Any) -> Traced:
        steps: list[Symbol] = []
        positions = _leaves(key)

        def build(x: Symbol, items: Any) -> Symbol:
            steps.append(_recording.index(x, items))
            return steps[0]

        result: Traced = self.apply(build, array, _without_masks(array, key))
        self.doubts_sizes |= _skips_far(key) and self._free_count(result) < self._free_count(array)
        # A traced integer selects by a gather, but in NumPy it gives a view.
        if result.view_of is None and result.ndim > 0 and _is_basic(key):
            self._make_view(
                result, steps[0], [array, *(x for x in positions if isinstance(x, Symbolic))]
            )
        if result.view_of is not None:
            has_arrays = any(type(item) is Traced for item in positions)
            kept = _replaced(key, self._frozen) if has_arrays else key
            result.view_of = result.view_of._replace(key=kept, is_index=True)
        return result

    def _free_count(self, array: Traced) -> int:
        shapes = [array.samples[probe].shape for probe in self._probes]
        return sum(len(set(sizes)) > 1 for sizes in zip(*shapes, strict=True))

    def write(self, target: Traced, key: Any, value: Any) -> None:
        """`target[key] = value`. Each array from there up to the owner gets a changed copy."""
        if not target.flags.writeable:
            raise ValueError("assignment destination is read-only")
        root = target
        while root.view_of is not None:
            root = root.view_of.parent
        self.captures.prepare_to_write(root)

        if type(value) not in (Size, bool, int, float):
            value = self.as_array(value)
        if key is not Ellipsis or not self._is_alike(target, value):
            value = self.apply(_with_index, target, _without_masks(target, key), value)
        while (view := target.view_of) is not None:
            if view.is_index:
                value = self.apply(_with_index, view.parent, view.key, value)
            else:
                value = self.apply(_with_view(view.step), view.parent, view.inputs, value)
            target = view.parent
        target.rebind(value.symbol)

    def _is_alike(self, a: Traced, b: Any) -> bool:
        return (
            type(b) is Traced
            and a.dtype == b.dtype
            and all(a.samples[probe].shape == b.samples[probe].shape for probe in self._probes)
        )


def _ndim(sample: Any) -> int:
    return getattr(sample, "ndim", 0)


def _is_real_array(value: Any) -> bool:
    return issubclass(type(value), ndarray | numpy.ndarray)


def _is_number(value: Any) -> bool:
    """A real scalar never changes, so it can be a constant, or an option such as an axis."""
    return _core.is_scalar(value) and not _core.is_symbolic(value)


def _skips_far(key: Any) -> bool:
    """Whether a slice may leave the same number of elements at every probe, and yet not always."""
    return any(
        type(bound) is int and abs(bound) >= _LARGEST_FACTOR
        for item in (key if isinstance(key, tuple) else (key,))
        if isinstance(item, slice)
        for bound in (item.start, item.stop, item.step)
    )


def _is_basic(key: Any) -> bool:
    return all(
        item.is_scalar and item.dtype.kind in "iu"
        if type(item) is Traced
        else not (_is_real_array(item) or isinstance(item, list | tuple | bool))
        for item in (key if isinstance(key, tuple) else (key,))
    )


def _without_masks(array: Traced, key: Any) -> Any:
    """A mask that depends on no input becomes positions, which tell the result's shape."""

    def is_fixed_mask(item: Any) -> bool:
        is_known = _is_real_array(item) and not _core.is_symbolic(item)
        return is_known and item.dtype == bool and item.ndim > 0

    items = key if isinstance(key, tuple) else (key,)
    if not any(map(is_fixed_mask, items)):
        return key
    if not _involves_inputs(key):
        plain = tuple(numpy.asarray(_core.array(x)) if _is_real_array(x) else x for x in items)
        numpy.broadcast_to(False, array.samples[0].shape)[plain]  # It checks the masks' shapes.
    return tuple(x for item in items for x in (item.nonzero() if is_fixed_mask(item) else (item,)))


def _with_index(x: Symbol, key: Any, value: Any) -> Symbol:
    return node("with_index", (x, _recording.index_items(key), value), {})


def _with_view(step: Symbol) -> Callable[..., Symbol]:
    return lambda x, inputs, value: node("with_view", (x, step, inputs, value), {})
