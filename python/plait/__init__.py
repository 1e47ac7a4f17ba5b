"""Runs NumPy programs as fused, vectorised, multi-threaded loops: `import plait as np`.

The namespace is NumPy's. A name that plait doesn't implement runs in NumPy, on the same memory;
`plait.profile` lists such calls, and the variable PLAIT_FALLBACK can forbid them.
"""

import os as _os
import typing as _typing

import numpy as _numpy

from plait import (
    _core,
    _dispatch,
    _introductions,
    _methods,
    _mirror,
    ffi as ffi,
    nn as nn,
    optim as optim,
    special as special,
    sym as sym,
    tree as tree,
)
from plait._devices import *
from plait._element_kernels import (
    ElementwiseKernel as ElementwiseKernel,
    ReductionKernel as ReductionKernel,
)
from plait._functions import *
from plait._io import *
from plait._mapped import memmap as memmap
from plait._profile import profile as profile
from plait._running import (
    eval as eval,
    explain as explain,
    get_num_threads as get_num_threads,
    set_num_threads as set_num_threads,
)
from plait._transforms import *

__version__ = "0.1.0"
__array_api_version__ = _dispatch.API_VERSIONS[-1]
__array_namespace_info__ = _dispatch.NamespaceInfo

if _typing.TYPE_CHECKING:
    from plait._core import *  # type: ignore[assignment]
else:
    # As with NumPy's, a star import must not hide the built-in `eval`.
    __all__ = [name for name in _numpy.__all__ if not name.startswith("_")] + ["__version__"]
    globals().update({name: vars(_core)[name] for name in __all__ if name in vars(_core)})
    CompileError = _core.CompileError

amax = _core.max
amin = _core.min
around = _core.round
bitwise_not = _core.invert
degrees = _core.rad2deg
mod = _core.remainder
radians = _core.deg2rad
true_divide = _core.divide


def __getattr__(name: str) -> _typing.Any:
    return _mirror.adopt(globals(), _numpy, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *globals()["__all__"]})


_methods.complete_ndarray(globals())
_introductions.arrange()
_mirror.serve_submodules()
_os.register_at_fork(
    before=_core.pause_unlocked_work,
    after_in_parent=_core.resume_unlocked_work,
    after_in_child=_core.resume_unlocked_work,
)
