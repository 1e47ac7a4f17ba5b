"""The layers of neural networks, with the layouts and arguments of `torch.nn.functional`.

Each is a few of plait's array functions, so it fuses with its neighbours, has derivatives of every
order, and works under `vmap` and `jit`.
"""

from plait.nn._layers import (
    attention,
    avg_pool2d,
    batch_norm,
    conv2d,
    cross_entropy,
    dropout,
    gelu,
    layer_norm,
    linear,
    log_softmax,
    logsumexp,
    max_pool2d,
    relu,
    seed,
    sigmoid,
    silu,
    softmax,
    softplus,
)

__all__ = [
    "attention",
    "avg_pool2d",
    "batch_norm",
    "conv2d",
    "cross_entropy",
    "dropout",
    "gelu",
    "layer_norm",
    "linear",
    "log_softmax",
    "logsumexp",
    "max_pool2d",
    "relu",
    "seed",
    "sigmoid",
    "silu",
    "softmax",
    "softplus",
]
