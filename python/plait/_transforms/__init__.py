"""Transforms of functions. The engine sees flat lists of arrays; trees are added here."""

from plait._transforms.custom import custom_vjp
from plait._transforms.derivatives import grad, jvp, stop_gradient, value_and_grad, vjp
from plait._transforms.jacobians import hessian, jacobian
from plait._transforms.jitting import jit
from plait._transforms.mapping import vmap

__all__ = [
    "custom_vjp",
    "grad",
    "hessian",
    "jacobian",
    "jit",
    "jvp",
    "stop_gradient",
    "value_and_grad",
    "vjp",
    "vmap",
]
