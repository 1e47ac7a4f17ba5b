"""NumPy's random streams, which give the same numbers for the same seeds, as plait arrays.

The functions here and those of `numpy.random` draw from one stream.
"""

import typing as _typing

import numpy as _numpy

from plait import _mirror
from plait.random import _streams
from plait.random._streams import (
    MT19937 as MT19937,
    PCG64 as PCG64,
    PCG64DXSM as PCG64DXSM,
    SFC64 as SFC64,
    Generator as Generator,
    Philox as Philox,
    RandomState as RandomState,
    SeedSequence as SeedSequence,
    default_rng as default_rng,
)

__all__ = list(_numpy.random.__all__)

globals().update(_streams.global_functions())


def __getattr__(name: str) -> _typing.Any:
    return _mirror.adopt(globals(), _numpy.random, name)


def __dir__() -> list[str]:
    return [name for name in dir(_numpy.random) if not name.startswith("_")]
