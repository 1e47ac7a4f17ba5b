"""Trains a small convolutional network to read scikit-learn's 8 by 8 handwritten digits.

Needs scikit-learn, which comes with the images.
"""

import argparse
import math
import time

from sklearn.datasets import load_digits

import plait as np
from plait import nn, optim

Params = dict[str, np.ndarray]

LAYERS = {"first": (16, 1, 3, 3), "second": (32, 16, 3, 3), "output": (10, 32 * 4 * 4)}
DROPOUT = 0.3
BRIGHTEST = 16


def load() -> tuple[np.ndarray, np.ndarray]:
    """The images, as (1797, 1, 8, 8) from 0 to 1, and the digit that each shows."""
    digits = load_digits()
    return np.array(digits.images[:, None] / BRIGHTEST, np.float32), np.array(digits.target)


def initial_params(seed: int) -> Params:
    random, params = np.random.default_rng(seed), {}
    for name, shape in LAYERS.items():
        spread = math.sqrt(2 / math.prod(shape[1:]))
        params[name] = np.asarray(random.normal(0, spread, shape), np.float32)
        params[f"{name} bias"] = np.zeros(shape[0], np.float32)
    return params


def predict(params: Params, images: np.ndarray, training: bool) -> np.ndarray:
    x = nn.relu(nn.conv2d(images, params["first"], params["first bias"], padding=1))
    x = nn.relu(nn.conv2d(x, params["second"], params["second bias"], padding=1))
    x = nn.max_pool2d(x, 2).reshape(images.shape[0], -1)
    return nn.dropout(x, DROPOUT, training) @ params["output"].T + params["output bias"]


def loss(params: Params, images: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return nn.cross_entropy(predict(params, images, training=True), labels)


def accuracy(params: Params, images: np.ndarray, labels: np.ndarray) -> float:
    return float((predict(params, images, training=False).argmax(axis=1) == labels).mean())


def save(path: str, params: Params, example: np.ndarray) -> None:
    """Writes the network as one file, which `plait-run` runs on any number of images."""
    symbol, weights = np.sym.trace(
        lambda images: predict(params, images, training=False),
        {"images": example},
        dynamic={"images": (0,)},
    )
    np.sym.save(path, symbol, weights)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=20, help="passes over the training images")
    parser.add_argument("--batch", type=int, default=64, help="images in each step")
    parser.add_argument("--lr", type=float, default=0.01, help="the first learning rate")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save", metavar="FILE", help="write the trained network for plait-run")
    options = parser.parse_args()
    if min(options.epochs, options.batch) < 1:
        parser.error("--epochs and --batch must be at least 1")
    return options


def main() -> None:
    options = parse_options()
    random = np.random.default_rng(options.seed)
    nn.seed(options.seed)
    images, labels = load()
    held_out, training = np.split(random.permutation(len(images)), [len(images) // 4])
    print(f"Training on {len(training)} images, and holding out {len(held_out)}")

    params = initial_params(options.seed)
    optimiser = optim.AdamW(options.lr)

    @np.jit
    def step(params: Params, images: np.ndarray, labels: np.ndarray) -> tuple[Params, np.ndarray]:
        value, grads = np.value_and_grad(loss)(params, images, labels)
        return optimiser.step(params, grads), value

    start = time.perf_counter()
    for epoch in range(options.epochs):
        optimiser.lr = options.lr * (1 - epoch / options.epochs)
        order, total = random.permutation(training), 0.0
        for first in range(0, len(order), options.batch):
            batch = order[first : first + options.batch]
            params, value = step(params, images[batch], labels[batch])
            total += float(value) * len(batch)
        score = accuracy(params, images[held_out], labels[held_out])
        print(
            f"epoch {epoch + 1:3}   loss {total / len(order):.4f}   held out {score:.1%}",
            flush=True,
        )
    print(f"Accuracy on held-out images: {score:.1%}, after {time.perf_counter() - start:.1f} s")
    if options.save:
        save(options.save, params, images[held_out])


if __name__ == "__main__":
    main()
