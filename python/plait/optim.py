"""Optimisers with PyTorch's formulas and defaults: `params = optimiser.step(params, grads)`.

All that an optimiser remembers is in arrays that it updates in place, so a step under `jit` equals
a plain one.
"""

from __future__ import annotations

import abc
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy

import plait
from plait import _core, tree
from plait._core import ndarray

__all__ = ["SGD", "AdaGrad", "Adam", "AdamW", "RMSProp"]

_Tree = TypeVar("_Tree")


class _Optimiser(abc.ABC):
    """Walks the trees and keeps the state. A subclass gives the formula for one real array."""

    def __init__(self, lr: float | ndarray, weight_decay: float, **slots: float) -> None:
        """`slots` names the arrays to keep for each parameter, with their first values."""
        self._check_nonnegative(weight_decay=weight_decay)
        self._weight_decay = weight_decay
        self._slots = slots
        self._state: Any = None
        self._steps = plait.zeros((), numpy.float64, device="cpu")
        self._lr = plait.zeros((), numpy.float64, device="cpu")
        self.lr = lr
        # One that a transformed function makes for itself starts afresh on each call.
        self._outlives_traces = not _core.is_transforming()

    @property
    def lr(self) -> ndarray:
        """The learning rate. A new one takes effect at the next step, under `jit` too."""
        return self._lr[()]

    @lr.setter
    def lr(self, lr: float | ndarray) -> None:
        if not (isinstance(lr, ndarray) and _core.is_abstract(lr)):
            self._check_nonnegative(lr=lr)
        self._lr[...] = lr

    def step(self, params: _Tree, grads: _Tree) -> _Tree:
        """New parameters, one step downhill. Every call takes trees of the same shapes."""
        arrays, gradients = tree.map(plait.asarray, params), tree.map(plait.asarray, grads)
        tree.map(self._check_gradient, arrays, gradients)
        if self._state is None:
            self._state = tree.map(self._new_state, arrays)
        tree.map(self._check_state, arrays, gradients, self._state)

        self._steps += 1
        rate = self._rate()
        stepped: _Tree = tree.map(
            lambda *leaves: self._step_leaf(rate, *leaves), arrays, gradients, self._state
        )
        return stepped

    def _rate(self) -> ndarray:
        """This step's learning rate."""
        return self._lr

    @abc.abstractmethod
    def _direction(self, x: ndarray, gradient: ndarray, state: SimpleNamespace) -> ndarray:
        """Updates the state, and returns what to subtract from `x` for each unit of the rate."""

    def _decayed(self, x: ndarray, gradient: ndarray) -> ndarray:
        return gradient + self._weight_decay * x if self._weight_decay else gradient

    def _step_leaf(
        self, rate: ndarray, param: ndarray, grad: ndarray, state: SimpleNamespace
    ) -> ndarray:
        dtype = numpy.promote_types(param.dtype, numpy.float32)
        x, gradient = (_as_real(array.astype(dtype, copy=False)) for array in (param, grad))
        x = x - rate.astype(x.dtype) * self._direction(x, gradient, state)
        return (x[0] + 1j * x[1] if dtype.kind == "c" else x).astype(param.dtype, copy=False)

    def _new_state(self, param: ndarray) -> SimpleNamespace:
        x = _as_real(param)
        dtype = numpy.promote_types(x.dtype, numpy.float32)
        slots = {
            name: plait.full(x.shape, first, dtype, device=x.device)
            for name, first in self._slots.items()
        }
        if self._outlives_traces:
            for array in slots.values():
                _core.persist(array)
        return SimpleNamespace(shape=param.shape, dtype=param.dtype, **slots)

    def _check_gradient(self, param: ndarray, grad: ndarray) -> None:
        name = type(self).__name__
        if param.dtype.kind not in "fc":
            raise TypeError(f"{name}: parameters must be floating or complex, found {param.dtype}")
        if not numpy.can_cast(grad.dtype, param.dtype, "same_kind"):
            raise TypeError(f"{name}: a {param.dtype} parameter has a {grad.dtype} gradient")
        if grad.shape != param.shape:
            raise ValueError(
                f"{name}: a parameter of shape {param.shape} has a gradient of shape {grad.shape}"
            )

    def _check_state(self, param: ndarray, grad: ndarray, state: SimpleNamespace) -> None:
        _core.device_of_call(type(self).__name__, (param, grad, *vars(state).values()))
        if (param.dtype, param.shape) != (state.dtype, state.shape):
            raise ValueError(
                f"{type(self).__name__}: a parameter was {state.dtype} of shape {state.shape}, and"
                f" is now {param.dtype} of shape {param.shape}; make an optimiser for each model"
            )

    def _check_nonnegative(self, **values: float | ndarray) -> None:
        for name, value in values.items():
            if not value >= 0:
                raise ValueError(f"{type(self).__name__}: {name} must be 0 or more, found {value}")


def _as_real(x: ndarray) -> ndarray:
    """The real and imaginary parts of a complex parameter are optimised as two parameters."""
    return plait.stack([x.real, x.imag]) if x.dtype.kind == "c" else x


def _follow(average: ndarray, value: ndarray, decay: float) -> ndarray:
    """Updates an exponential moving average in place."""
    average[...] = decay * average + (1 - decay) * value
    return average


def _accelerate(velocity: ndarray, push: ndarray, momentum: float) -> ndarray:
    velocity[...] = momentum * velocity + push
    return velocity


class SGD(_Optimiser):
    """Gradient descent, with optional momentum."""

    def __init__(
        self,
        lr: float | ndarray = 1e-3,
        momentum: float = 0,
        *,
        weight_decay: float = 0,
        nesterov: bool = False,
    ) -> None:
        self._check_nonnegative(momentum=momentum)
        if nesterov and not momentum:
            raise ValueError("SGD: nesterov=True needs a momentum above 0")
        super().__init__(lr, weight_decay, **({"velocity": 0} if momentum else {}))
        self._momentum, self._nesterov = momentum, nesterov

    def _direction(self, x: ndarray, gradient: ndarray, state: SimpleNamespace) -> ndarray:
        gradient = self._decayed(x, gradient)
        if not self._momentum:
            return gradient
        velocity = _accelerate(state.velocity, gradient, self._momentum)
        return gradient + self._momentum * velocity if self._nesterov else velocity


class AdaGrad(_Optimiser):
    """Divides each gradient by the root of the sum of its squares so far."""

    def __init__(
        self,
        lr: float | ndarray = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
    ) -> None:
        self._check_nonnegative(
            lr_decay=lr_decay, initial_accumulator_value=initial_accumulator_value, eps=eps
        )
        super().__init__(lr, weight_decay, squares=initial_accumulator_value)
        self._lr_decay, self._eps = lr_decay, eps

    def _rate(self) -> ndarray:
        return self._lr / (1 + (self._steps - 1) * self._lr_decay)

    def _direction(self, x: ndarray, gradient: ndarray, state: SimpleNamespace) -> ndarray:
        gradient = self._decayed(x, gradient)
        state.squares += gradient * gradient
        return gradient / (plait.sqrt(state.squares) + self._eps)


class RMSProp(_Optimiser):
    """Divides each gradient by the root of a moving average of its squares, of decay `alpha`."""

    def __init__(
        self,
        lr: float | ndarray = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
    ) -> None:
        self._check_nonnegative(eps=eps, momentum=momentum)
        if not 0 <= alpha <= 1:
            raise ValueError(f"RMSProp: alpha must be between 0 and 1, found {alpha}")
        super().__init__(lr, weight_decay, squares=0, **({"velocity": 0} if momentum else {}))
        self._alpha, self._eps, self._momentum = alpha, eps, momentum

    def _direction(self, x: ndarray, gradient: ndarray, state: SimpleNamespace) -> ndarray:
        gradient = self._decayed(x, gradient)
        squares = _follow(state.squares, gradient * gradient, self._alpha)
        scaled = gradient / (plait.sqrt(squares) + self._eps)
        return _accelerate(state.velocity, scaled, self._momentum) if self._momentum else scaled


class Adam(_Optimiser):
    """Divides a moving average of each gradient by the root of one of its squares."""

    def __init__(
        self,
        lr: float | ndarray = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
    ) -> None:
        self._check_nonnegative(eps=eps)
        if len(betas) != 2 or not all(0 <= beta < 1 for beta in betas):
            raise ValueError(
                f"{type(self).__name__}: betas must be two numbers in [0, 1), found {betas}"
            )
        super().__init__(lr, weight_decay, mean=0, squares=0)
        self._betas, self._eps = tuple(betas), eps

    def _direction(self, x: ndarray, gradient: ndarray, state: SimpleNamespace) -> ndarray:
        return self._normalized(self._decayed(x, gradient), state)

    def _normalized(self, gradient: ndarray, state: SimpleNamespace) -> ndarray:
        mean = self._unbiased(state.mean, gradient, self._betas[0])
        squares = self._unbiased(state.squares, gradient * gradient, self._betas[1])
        return mean / (plait.sqrt(squares) + self._eps)

    def _unbiased(self, average: ndarray, value: ndarray, decay: float) -> ndarray:
        """Updates a moving average, and scales it to make up for its start at zero."""
        correction = 1 / (1 - decay**self._steps)
        return _follow(average, value, decay) * correction.astype(average.dtype)


class AdamW(Adam):
    """Adam whose weight decay shrinks the parameters directly, not through the gradient."""

    def __init__(
        self,
        lr: float | ndarray = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
    ) -> None:
        super().__init__(lr, betas, eps, weight_decay)

    def _direction(self, x: ndarray, gradient: ndarray, state: SimpleNamespace) -> ndarray:
        return self._decayed(x, self._normalized(gradient, state))
