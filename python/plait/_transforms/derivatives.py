"""First derivatives, in reverse and forward mode."""

from collections.abc import Sequence
from typing import Any

from plait import _core, tree
from plait._core import ndarray
from plait._fallback import Recorder, offer_to_trace
from plait._transforms.arguments import (
    Argnums,
    Function,
    Transformed,
    check_callable,
    choose_arguments,
    flatten_arrays,
)


class Linearized:
    """A function of one tree, run at one point. `name` is the transform's, for errors."""

    def __init__(self, name: str, function: Function, point: object, has_aux: bool) -> None:
        self.name = name
        self.inputs, self.input_structure = flatten_arrays(point, f"{name}: the inputs")
        for array in self.inputs:
            if array.dtype.kind not in "fc":
                raise TypeError(
                    f"{name} needs floating or complex inputs, but found {array.dtype}. Convert the"
                    " integer, as in 3.0 for 3, or leave it out of the differentiated arguments"
                )

        def run(inputs: list[ndarray]) -> list[ndarray]:
            result = function(self.input_structure.build(inputs))
            if has_aux:
                result, self.aux = _split_pair(name, result)
            outputs, self.output_structure = flatten_arrays(result, f"{name}: the outputs")
            return outputs

        self.linear = _core.Linearization(run, self.inputs)
        self.outputs = self.linear.outputs()

    def value(self) -> Any:
        return self.output_structure.build(self.outputs)

    def pull_back(self, cotangent: object) -> Any:
        complaint = f"{self.name}: the cotangent's tree differs from the output's"
        cotangents = self.output_structure.branches_of(cotangent, complaint)
        return self.input_structure.build(self.linear.pull_back(cotangents))

    def push_forward(self, tangent: object) -> Any:
        complaint = f"{self.name}: the tangents' tree differs from the primals'"
        tangents = self.input_structure.branches_of(tangent, complaint)
        return self.output_structure.build(self.linear.push_forward(tangents))


def _split_pair(name: str, result: object) -> tuple[Any, Any]:
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise TypeError(
            f"{name}: with has_aux=True the function must return a pair (output, aux), but it"
            f" returned {_describe(result)}"
        )
    return result[0], tree.map(_core.as_result, result[1])


def _describe(result: object) -> str:
    if isinstance(result, ndarray):
        return f"an array of shape {result.shape}"
    if isinstance(result, tuple | list | dict):
        return f"a {type(result).__name__} of {len(result)}"
    return "None" if result is None else f"a {type(result).__name__}"


def _check_real_scalar(name: str, value: object) -> ndarray:
    if not isinstance(value, ndarray) or value.ndim != 0:
        remedy = "Sum it, or use jacobian or vjp" if isinstance(value, ndarray) else "See has_aux"
        raise TypeError(f"{name} needs a scalar output, but found {_describe(value)}. {remedy}")
    if value.dtype.kind != "f":
        remedy = ". Take its real part, or use vjp" if value.dtype.kind == "c" else ""
        raise TypeError(f"{name} needs a real floating output, but found {value.dtype}{remedy}")
    return value


def _differentiate(name: str, function: Function, point: Any, has_aux: bool) -> tuple[Any, Any]:
    # The tape dies with this frame, before anything reads the gradient, which can then fuse.
    linearized = Linearized(name, function, point, has_aux)
    value = _check_real_scalar(name, linearized.value())
    gradient = linearized.pull_back(_core.ones((), value.dtype))
    return (value, linearized.aux) if has_aux else value, gradient


def grad(f: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """A function that gives the gradient of `f`, whose result must be a real scalar.

    The gradient is with respect to the positional argument `argnums`, and is a tree like it; a
    tuple of positions gives a tuple. With `has_aux`, `f` returns `(output, aux)` and the new
    function returns `(gradient, aux)`.
    """

    def gradient_of(*args: Any, **kwargs: Any) -> Any:
        function, point = choose_arguments("grad", f, argnums, args, kwargs)
        value, gradient = _differentiate("grad", function, point, has_aux)
        return (gradient, value[1]) if has_aux else gradient

    return Transformed(gradient_of, grad, f, argnums, has_aux)


def value_and_grad(f: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """As `grad`, but the new function returns what `f` does and the gradient, as a pair."""

    def value_and_gradient_of(*args: Any, **kwargs: Any) -> Any:
        function, point = choose_arguments("value_and_grad", f, argnums, args, kwargs)
        return _differentiate("value_and_grad", function, point, has_aux)

    return Transformed(value_and_gradient_of, value_and_grad, f, argnums, has_aux)


def vjp(f: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """Returns `f(*primals)` and its pullback, and then `aux` if `f` returns `(output, aux)`.

    The pullback takes a cotangent like the output, and gives a tuple with one for each primal.
    """
    check_callable("vjp", f)
    linearized = Linearized("vjp", lambda point: f(*point), primals, has_aux)
    result = linearized.value(), linearized.pull_back
    return (*result, linearized.aux) if has_aux else result


def jvp(
    f: Function, primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False
) -> tuple[Any, ...]:
    """Returns `f(*primals)` and its derivative along `tangents`, and then `aux` if there is one."""
    check_callable("jvp", f)
    for given in (primals, tangents):
        if not isinstance(given, tuple | list):
            raise TypeError(
                f"jvp needs its primals and tangents in tuples or lists, not {_describe(given)}"
            )
    linearized = Linearized("jvp", lambda point: f(*point), tuple(primals), has_aux)
    result = linearized.value(), linearized.push_forward(tuple(tangents))
    return (*result, linearized.aux) if has_aux else result


def _stop_one(leaf: Any) -> Any:
    if isinstance(leaf, Recorder):
        return leaf._plait_record("stop_gradient", (leaf,), {})
    if _core.is_symbolic(leaf):
        return offer_to_trace("stop_gradient", (leaf,), {})
    return _core.stop_gradient(leaf) if isinstance(leaf, ndarray) else leaf


def stop_gradient(x: Any) -> Any:
    """The same tree, with its arrays as constants for every derivative."""
    return tree.map(_stop_one, x)
