"""How each library takes inputs, compiles, differentiates and finishes its work."""

import dataclasses
import types
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import numpy

Function = Callable[..., Any]
Differentiate = Callable[[Function, int], Function]  # With respect to the first so many arguments.


class Unsupported(Exception):
    """The library has no way to express this workload."""


def no_grad(loss: Function, count: int) -> Function:
    raise Unsupported("no gradients")


def by_argnums(grad: Callable[..., Function]) -> Differentiate:
    return lambda loss, count: grad(loss, argnums=tuple(range(count)))


def assign_in_place(array: Any, index: Any, value: Any) -> Any:
    array[index] = value
    return array


@dataclasses.dataclass
class Library:
    xp: Any
    convert: Function
    finish: Callable[[Sequence[Any]], object] = lambda results: None
    compile: Callable[[Function], Function] = lambda function: function
    grad: Differentiate = no_grad
    assign: Function = assign_in_place
    fetch: Callable[[Any], numpy.ndarray] = numpy.asarray


def plait_plain() -> Library:
    plait = import_module("plait")

    def convert(array: numpy.ndarray) -> Any:
        result = plait.array(array)
        plait.eval(result)
        return result

    grad = by_argnums(plait.grad) if hasattr(plait, "grad") else no_grad
    return Library(plait, convert, lambda results: plait.eval(*results), grad=grad)


def plait_jit() -> Library:
    plain = plait_plain()
    if not hasattr(plain.xp, "jit"):
        raise Unsupported("no jit")
    return dataclasses.replace(plain, compile=plain.xp.jit)


def numpy_plain() -> Library:
    return Library(numpy, numpy.array)


def numba_parallel() -> Library:
    return Library(numpy, numpy.array, compile=import_module("numba").njit(parallel=True))


def torch_plain() -> Library:
    torch = import_module("torch")
    xp = types.ModuleType("xp")
    vars(xp).update(vars(torch), max=torch.amax, min=torch.amin, __name__="xp")

    def grad(loss: Function, count: int) -> Function:
        def gradients(*arguments: Any) -> Any:
            leaves = [a.detach().requires_grad_() for a in arguments[:count]]
            return torch.autograd.grad(loss(*leaves, *arguments[count:]), leaves)

        return gradients

    return Library(xp, torch.tensor, grad=grad)


def torch_compile() -> Library:
    torch = import_module("torch")
    grad = by_argnums(torch.func.grad)
    return dataclasses.replace(torch_plain(), compile=torch.compile, grad=grad)


def jax_jit() -> Library:
    jax = import_module("jax")
    jax.config.update("jax_enable_x64", True)
    return Library(
        jax.numpy,
        jax.numpy.array,
        finish=jax.block_until_ready,
        compile=jax.jit,
        grad=by_argnums(jax.grad),
        assign=lambda array, index, value: array.at[index].set(value),
    )


def mlx_plain() -> Library:
    mx = import_module("mlx.core")

    def convert(array: numpy.ndarray) -> Any:
        return mx.array(array, dtype=getattr(mx, array.dtype.name))

    return Library(mx, convert, mx.eval, grad=by_argnums(mx.grad))


OURS = {"plait": plait_plain, "plait.jit": plait_jit}
PEERS = {
    "numpy": numpy_plain,
    "numba": numba_parallel,
    "torch": torch_plain,
    "torch.compile": torch_compile,
    "jax.jit": jax_jit,
    "mlx": mlx_plain,
}
