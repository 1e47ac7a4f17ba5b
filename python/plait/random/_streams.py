"""Subclasses of NumPy's generators that take and give plait arrays."""

from collections.abc import Callable
from typing import Any

import numpy

from plait import _core, _fallback, _placing
from plait._core import ndarray

_Function = Callable[..., Any]


class _StandIn(type):
    """Makes `isinstance` count an object of NumPy's class as one of plait's class of that name."""

    def __instancecheck__(cls, instance: object) -> bool:
        if cls.__module__ == __package__:
            return isinstance(instance, getattr(numpy.random, cls.__name__))
        return super().__instancecheck__(instance)


def _call(function: _Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Unlike the fallback, it leaves lists alone: `shuffle` must reorder them, and not copies."""

    def share(value: Any) -> Any:
        if not isinstance(value, ndarray):
            return value
        return _fallback.to_numpy(value, f"numpy.random.{function.__name__}()")

    return function(*map(share, args), **{key: share(value) for key, value in kwargs.items()})


def _forwarded(function: _Function) -> _Function:
    """A method of NumPy's, run on a plain generator so that its own calls get NumPy's arrays."""
    name = f"random.{function.__qualname__}"

    def draw(self: "_Stream", args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        result = _call(function, (self._plain, *args), kwargs)
        if (out := kwargs.get("out")) is not None:
            return out
        return _fallback.from_numpy(result) if type(result) is numpy.ndarray else result

    def general(self: "_Stream", /, *args: Any, **kwargs: Any) -> Any:
        """The core leaves it the calls that have plait's arrays, or are under a transform."""
        _fallback.check_can_draw(name)
        if not _core.accelerators_in_use():
            return draw(self, args, kwargs)
        with _placing.device_of_call(name, args, kwargs):
            copies = _placing.HostCopies(f"numpy.{name}()", is_decision=False)
            lent = {key: copies.lend(value) for key, value in kwargs.items()}
            return copies.settle(draw(self, tuple(map(copies.lend, args)), lent))

    return _core.make_draw(function.__name__, function.__doc__ or "", function, general)


class _Stream(metaclass=_StandIn):
    """Shares its bit generator with a plain generator of NumPy's, which makes the draws."""

    _plain: Any

    def __init_subclass__(cls, forwards: type | None = None) -> None:
        for name, member in vars(forwards).items() if forwards else ():
            if callable(member) and not name.startswith("_") and name not in vars(cls):
                setattr(cls, name, _forwarded(member))

    def _attach(self, plain: Any) -> None:
        super().__init__(plain._bit_generator)  # type: ignore[call-arg]
        self._plain = plain

    def __reduce__(self) -> tuple[Any, ...]:
        return _around, (type(self), self._plain, vars(self))


def _around(kind: Any, plain: Any, attributes: dict[str, Any] | None = None) -> Any:
    """An instance that draws from `plain`. Pickles name this function, so it can never move."""
    stream = kind.__new__(kind)
    vars(stream).update(attributes or {})
    stream._attach(plain)
    return stream


class Generator(_Stream, numpy.random.Generator, forwards=numpy.random.Generator):
    """Draws from many distributions, as `numpy.random.Generator` does."""

    __module__ = __package__

    def __init__(self, bit_generator: numpy.random.BitGenerator) -> None:
        self._attach(numpy.random.Generator(bit_generator))

    def spawn(self, n_children: int) -> list[Any]:
        """New generators whose streams are independent."""
        return [type(self)(bits) for bits in self.bit_generator.spawn(n_children)]


class RandomState(_Stream, numpy.random.RandomState, forwards=numpy.random.RandomState):
    """The legacy generator, with the streams of `numpy.random.RandomState`."""

    __module__ = __package__

    def __init__(self, seed: Any = None) -> None:
        self._attach(_call(numpy.random.RandomState, (seed,), {}))


def default_rng(seed: Any = None) -> Generator:
    """A generator for a seed, a `SeedSequence`, a bit generator or another generator."""
    if issubclass(type(seed), Generator):
        return seed  # type: ignore[no-any-return]
    generator: Generator = _around(Generator, _call(numpy.random.default_rng, (seed,), {}))
    return generator


def global_functions() -> dict[str, _Function]:
    """The methods of the generator behind `numpy.random.rand`, under the names that NumPy has."""
    plain = numpy.random.rand.__self__  # type: ignore[attr-defined]
    stream = _around(RandomState, plain)
    owners = {name: getattr(value, "__self__", None) for name, value in vars(numpy.random).items()}
    return {name: getattr(stream, name) for name, owner in owners.items() if owner is plain}


def _seedable(base: type) -> Any:
    """A class that makes NumPy's own objects, from seeds that may be plait's numbers or arrays."""

    def create(kind: type, *args: Any, **kwargs: Any) -> Any:
        if kind is not stand_in:
            return base.__new__(kind, *args, **kwargs)
        return _call(base, args, kwargs)

    members = {"__new__": create, "__module__": __package__, "__doc__": base.__doc__}
    stand_in = _StandIn(base.__name__, (base,), members)
    return stand_in


SeedSequence = _seedable(numpy.random.SeedSequence)
MT19937 = _seedable(numpy.random.MT19937)
PCG64 = _seedable(numpy.random.PCG64)
PCG64DXSM = _seedable(numpy.random.PCG64DXSM)
Philox = _seedable(numpy.random.Philox)
SFC64 = _seedable(numpy.random.SFC64)
