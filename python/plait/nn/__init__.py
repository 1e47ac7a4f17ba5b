"""The layers of neural networks, with the layouts and arguments of `torch.nn.functional`.

Each is a few of plait's array functions, so it fuses with its neighbours, has derivatives of every
order, and works under `vmap` and `jit`.
"""

from plait.nn._activations import gelu, relu, sigmoid, silu, softplus
from plait.nn._attention import attention
from plait.nn._convolution import conv2d
from plait.nn._dropout import dropout, seed
from plait.nn._losses import cross_entropy
from plait.nn._normalization import batch_norm, layer_norm
from plait.nn._pooling import avg_pool2d, max_pool2d
from plait.nn._softmax import log_softmax, logsumexp, softmax

__all__ = [
    "attention",
    "avg_pool2d",
    "batch_norm",
    "conv2d",
    "cross_entropy",
    "dropout",
    "gelu",
    "layer_norm",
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
