"""The names of NumPy's top level that the core doesn't define, one subject to a module."""

import typing as _typing

from plait._functions.applying import *
from plait._functions.basics import *
from plait._functions.bits import *
from plait._functions.borrowed import *
from plait._functions.choosing import *
from plait._functions.closeness import *
from plait._functions.diagonals import *
from plait._functions.differences import *
from plait._functions.editing import *
from plait._functions.einsum_plans import *
from plait._functions.error_state import *
from plait._functions.grids import *
from plait._functions.histograms import *
from plait._functions.joining import *
from plait._functions.limits import *
from plait._functions.moments import *
from plait._functions.nans import *
from plait._functions.padding import *
from plait._functions.placing import *
from plait._functions.pointwise import *
from plait._functions.polynomials import *
from plait._functions.positions import *
from plait._functions.products import *
from plait._functions.quantiles import *
from plait._functions.rearranging import *
from plait._functions.requiring import *
from plait._functions.sampling import *
from plait._functions.searching import *
from plait._functions.sets import *
from plait._functions.tapers import *

if not _typing.TYPE_CHECKING:
    # Importing the modules above has bound their names too.
    __all__ = [
        name
        for name, value in list(globals().items())
        if not name.startswith("_") and getattr(value, "__package__", None) != __name__
    ]
