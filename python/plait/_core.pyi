"""Types of the extension module."""

from collections.abc import Iterator, Sequence
from typing import (
    Any,
    Final,
    Literal,
    Self,
    SupportsFloat,
    SupportsIndex,
    TypeAlias,
    final,
    overload,
)

import numpy
from _typeshed import ReadableBuffer
from numpy.typing import ArrayLike, DTypeLike, NDArray

_Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
_Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
_DType: TypeAlias = numpy.dtype[Any]
_Device: TypeAlias = Literal["cpu"] | None
_Order: TypeAlias = Literal["C", "F", "A", "K"] | None
_Out: TypeAlias = ndarray | NDArray[Any] | None
_Scalar: TypeAlias = complex | SupportsFloat

class ndarray:
    def __new__(cls, shape: _Axes, dtype: DTypeLike | None = None) -> Self: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def dtype(self) -> _DType: ...
    @property
    def itemsize(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    @property
    def T(self) -> ndarray: ...
    @property
    def mT(self) -> ndarray: ...
    @property
    def device(self) -> Literal["cpu"]: ...
    real: ndarray
    imag: ndarray
    def astype(
        self,
        dtype: DTypeLike,
        order: _Order = "K",
        casting: _Casting = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> ndarray: ...
    def copy(self, order: _Order = "C") -> ndarray: ...
    @overload
    def reshape(
        self, shape: _Axes, /, *, order: _Order = "C", copy: bool | None = None
    ) -> ndarray: ...
    @overload
    def reshape(
        self, *shape: SupportsIndex, order: _Order = "C", copy: bool | None = None
    ) -> ndarray: ...
    @overload
    def transpose(self, axes: _Axes | None, /) -> ndarray: ...
    @overload
    def transpose(self, *axes: SupportsIndex) -> ndarray: ...
    def ravel(self, order: _Order = "C") -> ndarray: ...
    def flatten(self, order: _Order = "C") -> ndarray: ...
    def swapaxes(self, axis1: SupportsIndex, axis2: SupportsIndex, /) -> ndarray: ...
    def squeeze(self, axis: _Axes | None = None) -> ndarray: ...
    def view(self, dtype: DTypeLike = ...) -> ndarray: ...
    def fill(self, value: ArrayLike, /) -> None: ...
    def item(self, *index: _Axes) -> Any: ...
    def tolist(self) -> Any: ...
    def conj(self) -> ndarray: ...
    def conjugate(self) -> ndarray: ...
    def clip(
        self, min: ArrayLike | None = None, max: ArrayLike | None = None, out: _Out = None
    ) -> ndarray: ...
    def round(self, decimals: SupportsIndex = 0, out: _Out = None) -> ndarray: ...
    def dot(self, b: ArrayLike, out: _Out = None) -> ndarray: ...
    def sum(
        self,
        axis: _Axes | None = None,
        dtype: DTypeLike | None = None,
        out: _Out = None,
        keepdims: bool = False,
        initial: ArrayLike = ...,
        where: ArrayLike = True,
    ) -> ndarray: ...
    def prod(
        self,
        axis: _Axes | None = None,
        dtype: DTypeLike | None = None,
        out: _Out = None,
        keepdims: bool = False,
        initial: ArrayLike = ...,
        where: ArrayLike = True,
    ) -> ndarray: ...
    def min(
        self,
        axis: _Axes | None = None,
        out: _Out = None,
        keepdims: bool = False,
        initial: ArrayLike = ...,
        where: ArrayLike = True,
    ) -> ndarray: ...
    def max(
        self,
        axis: _Axes | None = None,
        out: _Out = None,
        keepdims: bool = False,
        initial: ArrayLike = ...,
        where: ArrayLike = True,
    ) -> ndarray: ...
    def mean(
        self,
        axis: _Axes | None = None,
        dtype: DTypeLike | None = None,
        out: _Out = None,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
    ) -> ndarray: ...
    def var(
        self,
        axis: _Axes | None = None,
        dtype: DTypeLike | None = None,
        out: _Out = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
        correction: float = ...,
    ) -> ndarray: ...
    def std(
        self,
        axis: _Axes | None = None,
        dtype: DTypeLike | None = None,
        out: _Out = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
        correction: float = ...,
    ) -> ndarray: ...
    def any(
        self,
        axis: _Axes | None = None,
        out: _Out = None,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
    ) -> ndarray: ...
    def all(
        self,
        axis: _Axes | None = None,
        out: _Out = None,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
    ) -> ndarray: ...
    def argmin(
        self, axis: SupportsIndex | None = None, out: _Out = None, *, keepdims: bool = False
    ) -> ndarray: ...
    def argmax(
        self, axis: SupportsIndex | None = None, out: _Out = None, *, keepdims: bool = False
    ) -> ndarray: ...
    def __add__(self, other: ArrayLike, /) -> ndarray: ...
    def __radd__(self, other: ArrayLike, /) -> ndarray: ...
    def __iadd__(self, other: ArrayLike, /) -> Self: ...
    def __sub__(self, other: ArrayLike, /) -> ndarray: ...
    def __rsub__(self, other: ArrayLike, /) -> ndarray: ...
    def __isub__(self, other: ArrayLike, /) -> Self: ...
    def __mul__(self, other: ArrayLike, /) -> ndarray: ...
    def __rmul__(self, other: ArrayLike, /) -> ndarray: ...
    def __imul__(self, other: ArrayLike, /) -> Self: ...
    def __truediv__(self, other: ArrayLike, /) -> ndarray: ...
    def __rtruediv__(self, other: ArrayLike, /) -> ndarray: ...
    def __itruediv__(self, other: ArrayLike, /) -> Self: ...
    def __floordiv__(self, other: ArrayLike, /) -> ndarray: ...
    def __rfloordiv__(self, other: ArrayLike, /) -> ndarray: ...
    def __ifloordiv__(self, other: ArrayLike, /) -> Self: ...
    def __mod__(self, other: ArrayLike, /) -> ndarray: ...
    def __rmod__(self, other: ArrayLike, /) -> ndarray: ...
    def __imod__(self, other: ArrayLike, /) -> Self: ...
    def __pow__(self, other: ArrayLike, /) -> ndarray: ...
    def __rpow__(self, other: ArrayLike, /) -> ndarray: ...
    def __ipow__(self, other: ArrayLike, /) -> Self: ...
    def __matmul__(self, other: ArrayLike, /) -> ndarray: ...
    def __rmatmul__(self, other: ArrayLike, /) -> ndarray: ...
    def __imatmul__(self, other: ArrayLike, /) -> Self: ...
    def __and__(self, other: ArrayLike, /) -> ndarray: ...
    def __rand__(self, other: ArrayLike, /) -> ndarray: ...
    def __iand__(self, other: ArrayLike, /) -> Self: ...
    def __or__(self, other: ArrayLike, /) -> ndarray: ...
    def __ror__(self, other: ArrayLike, /) -> ndarray: ...
    def __ior__(self, other: ArrayLike, /) -> Self: ...
    def __xor__(self, other: ArrayLike, /) -> ndarray: ...
    def __rxor__(self, other: ArrayLike, /) -> ndarray: ...
    def __ixor__(self, other: ArrayLike, /) -> Self: ...
    def __lshift__(self, other: ArrayLike, /) -> ndarray: ...
    def __rlshift__(self, other: ArrayLike, /) -> ndarray: ...
    def __ilshift__(self, other: ArrayLike, /) -> Self: ...
    def __rshift__(self, other: ArrayLike, /) -> ndarray: ...
    def __rrshift__(self, other: ArrayLike, /) -> ndarray: ...
    def __irshift__(self, other: ArrayLike, /) -> Self: ...
    def __divmod__(self, other: ArrayLike, /) -> tuple[ndarray, ndarray]: ...
    def __rdivmod__(self, other: ArrayLike, /) -> tuple[ndarray, ndarray]: ...
    def __lt__(self, other: ArrayLike, /) -> ndarray: ...
    def __le__(self, other: ArrayLike, /) -> ndarray: ...
    def __gt__(self, other: ArrayLike, /) -> ndarray: ...
    def __ge__(self, other: ArrayLike, /) -> ndarray: ...
    def __eq__(self, other: object, /) -> ndarray: ...  # type: ignore[override]
    def __ne__(self, other: object, /) -> ndarray: ...  # type: ignore[override]
    def __neg__(self) -> ndarray: ...
    def __pos__(self) -> ndarray: ...
    def __abs__(self) -> ndarray: ...
    def __invert__(self) -> ndarray: ...
    def __bool__(self) -> bool: ...
    def __int__(self) -> int: ...
    def __index__(self) -> int: ...
    def __float__(self) -> float: ...
    def __complex__(self) -> complex: ...
    def __hash__(self) -> int: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[ndarray]: ...
    def __contains__(self, value: object, /) -> bool: ...
    def __getitem__(self, key: object, /) -> ndarray: ...
    def __setitem__(self, key: object, value: ArrayLike, /) -> None: ...
    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[Any]: ...
    def __getattr__(self, name: str, /) -> Any: ...  # The rest of NumPy's, which NumPy runs.

@final
class ufunc:
    def __call__(
        self,
        *operands: ArrayLike,
        out: _Out | tuple[_Out] = None,
        where: ArrayLike = True,
        casting: _Casting = "same_kind",
        order: _Order = "K",
        dtype: DTypeLike | None = None,
    ) -> ndarray: ...
    @property
    def __name__(self) -> str: ...
    @property
    def nin(self) -> int: ...
    @property
    def nout(self) -> int: ...
    def __getattr__(self, name: str, /) -> Any: ...  # The rest of NumPy's, which NumPy runs.

abs: Final[ufunc]
absolute: Final[ufunc]
acos: Final[ufunc]
acosh: Final[ufunc]
add: Final[ufunc]
arccos: Final[ufunc]
arccosh: Final[ufunc]
arcsin: Final[ufunc]
arcsinh: Final[ufunc]
arctan: Final[ufunc]
arctan2: Final[ufunc]
arctanh: Final[ufunc]
asin: Final[ufunc]
asinh: Final[ufunc]
atan: Final[ufunc]
atan2: Final[ufunc]
atanh: Final[ufunc]
bitwise_and: Final[ufunc]
bitwise_invert: Final[ufunc]
bitwise_left_shift: Final[ufunc]
bitwise_or: Final[ufunc]
bitwise_right_shift: Final[ufunc]
bitwise_xor: Final[ufunc]
cbrt: Final[ufunc]
ceil: Final[ufunc]
conj: Final[ufunc]
conjugate: Final[ufunc]
copysign: Final[ufunc]
cos: Final[ufunc]
cosh: Final[ufunc]
deg2rad: Final[ufunc]
divide: Final[ufunc]
equal: Final[ufunc]
exp: Final[ufunc]
exp2: Final[ufunc]
expm1: Final[ufunc]
fabs: Final[ufunc]
float_power: Final[ufunc]
floor: Final[ufunc]
floor_divide: Final[ufunc]
fmax: Final[ufunc]
fmin: Final[ufunc]
fmod: Final[ufunc]
greater: Final[ufunc]
greater_equal: Final[ufunc]
heaviside: Final[ufunc]
hypot: Final[ufunc]
invert: Final[ufunc]
isfinite: Final[ufunc]
isinf: Final[ufunc]
isnan: Final[ufunc]
left_shift: Final[ufunc]
less: Final[ufunc]
less_equal: Final[ufunc]
log: Final[ufunc]
log10: Final[ufunc]
log1p: Final[ufunc]
log2: Final[ufunc]
logaddexp: Final[ufunc]
logaddexp2: Final[ufunc]
logical_and: Final[ufunc]
logical_not: Final[ufunc]
logical_or: Final[ufunc]
logical_xor: Final[ufunc]
maximum: Final[ufunc]
minimum: Final[ufunc]
multiply: Final[ufunc]
negative: Final[ufunc]
nextafter: Final[ufunc]
not_equal: Final[ufunc]
positive: Final[ufunc]
pow: Final[ufunc]
power: Final[ufunc]
rad2deg: Final[ufunc]
reciprocal: Final[ufunc]
remainder: Final[ufunc]
right_shift: Final[ufunc]
rint: Final[ufunc]
sign: Final[ufunc]
signbit: Final[ufunc]
sin: Final[ufunc]
sinh: Final[ufunc]
sqrt: Final[ufunc]
square: Final[ufunc]
subtract: Final[ufunc]
tan: Final[ufunc]
tanh: Final[ufunc]
trunc: Final[ufunc]

def array(
    object: object,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: _Order = "K",
    subok: bool = False,
    ndmin: int = 0,
) -> ndarray: ...
def asarray(
    a: object,
    dtype: DTypeLike | None = None,
    order: _Order = None,
    *,
    device: _Device = None,
    copy: bool | None = None,
) -> ndarray: ...
def ascontiguousarray(a: object, dtype: DTypeLike | None = None) -> ndarray: ...
def asfortranarray(a: object, dtype: DTypeLike | None = None) -> ndarray: ...
def frombuffer(
    buffer: ReadableBuffer,
    dtype: DTypeLike | None = None,
    count: SupportsIndex = -1,
    offset: SupportsIndex = 0,
) -> ndarray: ...
def copy(a: ArrayLike, order: _Order = "K", subok: bool = False) -> ndarray: ...
def astype(
    x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = True, device: _Device = None
) -> ndarray: ...
def empty(
    shape: _Axes, dtype: DTypeLike | None = None, order: _Order = "C", *, device: _Device = None
) -> ndarray: ...
def empty_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: _Order = "K",
    subok: bool = True,
    shape: _Axes | None = None,
    *,
    device: _Device = None,
) -> ndarray: ...
def zeros(
    shape: _Axes, dtype: DTypeLike | None = None, order: _Order = "C", *, device: _Device = None
) -> ndarray: ...
def zeros_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: _Order = "K",
    subok: bool = True,
    shape: _Axes | None = None,
    *,
    device: _Device = None,
) -> ndarray: ...
def ones(
    shape: _Axes, dtype: DTypeLike | None = None, order: _Order = "C", *, device: _Device = None
) -> ndarray: ...
def ones_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: _Order = "K",
    subok: bool = True,
    shape: _Axes | None = None,
    *,
    device: _Device = None,
) -> ndarray: ...
def full(
    shape: _Axes,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: _Order = "C",
    *,
    device: _Device = None,
) -> ndarray: ...
def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: _Order = "K",
    subok: bool = True,
    shape: _Axes | None = None,
    *,
    device: _Device = None,
) -> ndarray: ...
def arange(
    start: _Scalar = ...,
    stop: _Scalar | None = None,
    step: _Scalar | None = None,
    dtype: DTypeLike | None = None,
    *,
    device: _Device = None,
) -> ndarray: ...
@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    retstep: Literal[False] = False,
    dtype: DTypeLike | None = None,
    axis: SupportsIndex = 0,
    *,
    device: _Device = None,
) -> ndarray: ...
@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    *,
    retstep: Literal[True],
    dtype: DTypeLike | None = None,
    axis: SupportsIndex = 0,
    device: _Device = None,
) -> tuple[ndarray, ndarray]: ...
def eye(
    N: SupportsIndex,
    M: SupportsIndex | None = None,
    k: SupportsIndex = 0,
    dtype: DTypeLike | None = None,
    order: _Order = "C",
    *,
    device: _Device = None,
) -> ndarray: ...
def reshape(
    a: ArrayLike, /, shape: _Axes, order: _Order = "C", *, copy: bool | None = None
) -> ndarray: ...
def ravel(a: ArrayLike, order: _Order = "C") -> ndarray: ...
def transpose(a: ArrayLike, axes: _Axes | None = None) -> ndarray: ...
def permute_dims(a: ArrayLike, axes: _Axes | None = None) -> ndarray: ...
def swapaxes(a: ArrayLike, axis1: SupportsIndex, axis2: SupportsIndex) -> ndarray: ...
def moveaxis(a: ArrayLike, source: _Axes, destination: _Axes) -> ndarray: ...
def squeeze(a: ArrayLike, axis: _Axes | None = None) -> ndarray: ...
def expand_dims(a: ArrayLike, axis: _Axes) -> ndarray: ...
def broadcast_to(array: ArrayLike, shape: _Axes, subok: bool = False) -> ndarray: ...
def flip(m: ArrayLike, axis: _Axes | None = None) -> ndarray: ...
def real(val: ArrayLike) -> ndarray: ...
def imag(val: ArrayLike) -> ndarray: ...
@overload
def where(condition: ArrayLike, /) -> tuple[ndarray, ...]: ...
@overload
def where(condition: ArrayLike, x: ArrayLike, y: ArrayLike, /) -> ndarray: ...
def clip(
    a: ArrayLike,
    a_min: ArrayLike | None = ...,
    a_max: ArrayLike | None = ...,
    out: _Out = None,
    *,
    min: ArrayLike | None = ...,
    max: ArrayLike | None = ...,
) -> ndarray: ...
def round(a: ArrayLike, decimals: SupportsIndex = 0, out: _Out = None) -> ndarray: ...
def sum(
    a: ArrayLike,
    axis: _Axes | None = None,
    dtype: DTypeLike | None = None,
    out: _Out = None,
    keepdims: bool = False,
    initial: ArrayLike = ...,
    where: ArrayLike = True,
) -> ndarray: ...
def prod(
    a: ArrayLike,
    axis: _Axes | None = None,
    dtype: DTypeLike | None = None,
    out: _Out = None,
    keepdims: bool = False,
    initial: ArrayLike = ...,
    where: ArrayLike = True,
) -> ndarray: ...
def min(
    a: ArrayLike,
    axis: _Axes | None = None,
    out: _Out = None,
    keepdims: bool = False,
    initial: ArrayLike = ...,
    where: ArrayLike = True,
) -> ndarray: ...
def max(
    a: ArrayLike,
    axis: _Axes | None = None,
    out: _Out = None,
    keepdims: bool = False,
    initial: ArrayLike = ...,
    where: ArrayLike = True,
) -> ndarray: ...
def mean(
    a: ArrayLike,
    axis: _Axes | None = None,
    dtype: DTypeLike | None = None,
    out: _Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray: ...
def var(
    a: ArrayLike,
    axis: _Axes | None = None,
    dtype: DTypeLike | None = None,
    out: _Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    correction: float = ...,
) -> ndarray: ...
def std(
    a: ArrayLike,
    axis: _Axes | None = None,
    dtype: DTypeLike | None = None,
    out: _Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    correction: float = ...,
) -> ndarray: ...
def any(
    a: ArrayLike,
    axis: _Axes | None = None,
    out: _Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray: ...
def all(
    a: ArrayLike,
    axis: _Axes | None = None,
    out: _Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray: ...
def argmin(
    a: ArrayLike, axis: SupportsIndex | None = None, out: _Out = None, *, keepdims: bool = False
) -> ndarray: ...
def argmax(
    a: ArrayLike, axis: SupportsIndex | None = None, out: _Out = None, *, keepdims: bool = False
) -> ndarray: ...
def matmul(x1: ArrayLike, x2: ArrayLike, /, out: _Out = None) -> ndarray: ...
def dot(a: ArrayLike, b: ArrayLike, out: _Out = None) -> ndarray: ...
def may_share_memory(a: object, b: object, /) -> bool: ...
def get_num_threads() -> int: ...
def set_num_threads(count: SupportsIndex, /) -> None: ...

# The rest is for the package and its tests.

small_size: Final[int]

@final
class Profile:
    def stop(self) -> None: ...
    def kernels(self) -> list[dict[str, Any]]: ...

def evaluate(arrays: list[ndarray], /) -> None: ...
def explain(arrays: list[ndarray], /) -> str: ...
def instruction_set() -> str: ...
def available_instruction_sets() -> list[str]: ...
def use_instruction_set(name: str, /) -> None: ...
def describe_blas() -> str: ...
def is_eager() -> bool: ...
def set_eager(eager: bool, /) -> None: ...
def is_computed(array: ndarray, /) -> bool: ...
def is_scalar(array: ndarray, /) -> bool: ...
def memory_use() -> tuple[int, int, int]: ...
def reset_peak_memory() -> None: ...
def empty_cache() -> None: ...
def pause_unlocked_work() -> None: ...
def resume_unlocked_work() -> None: ...
def source_line() -> str: ...
def list_functions() -> list[str]: ...
