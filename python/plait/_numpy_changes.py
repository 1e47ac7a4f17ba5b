"""Where NumPy's versions give one program different results, plait follows the installed one.

Each flag says whether that has made a change. docs/numpy-differences.md lists them for users.
"""

import numpy

_VERSION = tuple(map(int, numpy.__version__.split(".")[:2]))

EIG_IS_ALWAYS_COMPLEX = _VERSION >= (2, 5)
COND_TAKES_NAN = _VERSION >= (2, 5)
EMPTY_PINV_IS_INEXACT = _VERSION >= (2, 6)
HALF_QUANTILES_ARE_WIDENED = _VERSION >= (2, 6)
INTERSECTION_STAYS_INTEGER = _VERSION >= (2, 6)
NUMBERS_ARE_WEAK_IN_OUTER_AND_AT = _VERSION >= (2, 6)
POSITIVE_TAKES_BOOLS = _VERSION >= (2, 6)
UNWRAP_CASTS_FIRST = _VERSION >= (2, 6)
