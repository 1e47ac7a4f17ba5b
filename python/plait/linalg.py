"""Linear algebra, with the names and signatures of `numpy.linalg`.

Each function that takes a matrix also takes a stack of them, in all axes but the last two, unless
NumPy's doesn't.
"""

# ruff: noqa: F403

import numpy as _numpy
from numpy.linalg import LinAlgError as LinAlgError

from plait._linalg.factors import *
from plait._linalg.norms import *
from plait._linalg.products import *
from plait._linalg.systems import *

__all__ = [name for name in _numpy.linalg.__all__ if name in globals()]
