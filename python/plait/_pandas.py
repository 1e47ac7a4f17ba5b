"""pandas' compiled code knows NumPy's classes alone, so plait's are exchanged on their way in."""

import functools
from typing import Any

import numpy

from plait import _core, _fallback

_NUMBERS = frozenset(
    {type(None), bool, int, float, complex, *(numpy.dtype(c).type for c in _fallback.TYPE_CODES)}
)


def _as_key(key: Any) -> Any:
    if type(key) is slice:
        return slice(_as_key(key.start), _as_key(key.stop), _as_key(key.step))
    return _fallback.to_numpy(key, "pandas") if isinstance(key, _core.ndarray) else key


def _as_value(value: Any) -> Any:
    return _fallback.to_numpy(value, "pandas") if _core.is_scalar(value) else value


def _is_held_up_by_scalar(objects: Any) -> bool:
    """It looks no further than the first that is no number, so columns of text cost nothing."""
    return _core.is_scalar(next((each for each in objects if type(each) not in _NUMBERS), None))


def _convert_argument(owner: Any, name: str, position: int) -> None:
    function = getattr(owner, name)

    @functools.wraps(function)
    def converting(*args: Any, **kwargs: Any) -> Any:
        if len(args) > position and isinstance(args[position], _core.ndarray):
            args = *args[:position], _as_key(args[position]), *args[position + 1 :]
        return function(*args, **kwargs)

    setattr(owner, name, converting)


def exchange_arguments(pandas: Any) -> None:
    """Those of `unique` and `factorize`, of `groupby`, and of a frame's operators."""
    _convert_argument(pandas.core.algorithms, "_ensure_arraylike", 0)
    _convert_argument(pandas.core.groupby.grouper, "_convert_grouper", 1)
    _convert_argument(pandas.DataFrame, "_align_for_op", 1)


def exchange_keys(common: Any) -> None:
    """Every key passes through this function, before pandas looks at its class."""
    resolve = common.apply_if_callable

    @functools.wraps(resolve)
    def apply_if_callable(*args: Any, **kwargs: Any) -> Any:
        return _as_key(resolve(*args, **kwargs))

    common.apply_if_callable = apply_if_callable


def exchange_values(cast: Any) -> None:
    """These functions choose the dtype of a column that is made of one scalar, or of several."""
    infer, convert = cast.infer_dtype_from_scalar, cast.lib.maybe_convert_objects

    @functools.wraps(infer)
    def infer_dtype_from_scalar(val: Any, *args: Any, **kwargs: Any) -> Any:
        return infer(_as_value(val), *args, **kwargs)

    @functools.wraps(convert)
    def maybe_convert_objects(objects: Any, *args: Any, **kwargs: Any) -> Any:
        result = convert(objects, *args, **kwargs)
        if result.dtype != object or not _is_held_up_by_scalar(objects):
            return result
        values = numpy.fromiter(map(_as_value, objects), object, len(objects))
        return convert(values, *args, **kwargs)

    cast.infer_dtype_from_scalar = infer_dtype_from_scalar
    cast.lib.maybe_convert_objects = maybe_convert_objects
