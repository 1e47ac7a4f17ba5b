"""Data-parallel training: Dask's workers each keep a shard of the data and differentiate on it.

The client averages their gradients and takes the step. Needs dask and distributed. It starts two
workers on this machine, unless given a scheduler.
"""

import argparse
from typing import Any

from distributed import Client

import plait as np
from plait import nn, optim, tree

Params = dict[str, np.ndarray]
Shard = tuple[np.ndarray, np.ndarray]

ARMS, HIDDEN = 3, 64


def spirals(seed: int, count: int) -> Shard:
    """Points on interleaved spirals, and the arm that each belongs to."""
    random = np.random.default_rng(seed)
    arms, radii = random.integers(ARMS, size=count), random.uniform(0.1, 1, count)
    angles = 2 * np.pi * arms / ARMS + 4 * radii + random.normal(0, 0.15, count)
    points = radii[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.array(points, np.float32), np.array(arms)


def initial_params() -> Params:
    random = np.random.default_rng(0)
    shapes = {"hidden": (2, HIDDEN), "bias": (HIDDEN,), "output": (HIDDEN, ARMS)}
    return {
        name: np.array(random.normal(0, shape[0] ** -0.5, shape), np.float32)
        for name, shape in shapes.items()
    }


def predict(params: Params, points: np.ndarray) -> np.ndarray:
    scores: np.ndarray = nn.relu(points @ params["hidden"] + params["bias"]) @ params["output"]
    return scores


@np.jit
@np.value_and_grad
def loss_and_gradient(params: Params, shard: Shard) -> np.ndarray:
    points, arms = shard
    return nn.cross_entropy(predict(params, points), arms)


def call(function: Any, *arguments: Any) -> Any:
    return function(*arguments)


def train(client: Any, shard_count: int, shard_size: int, steps: int) -> Params:
    shards = client.map(spirals, range(1, shard_count + 1), count=shard_size)
    # As data, the function stays on each worker with its trace. In a task it is sent every time.
    function = client.submit(lambda: loss_and_gradient)
    params, optimiser = initial_params(), optim.Adam(0.05)
    for step in range(steps):
        tasks = [client.submit(call, function, params, shard, pure=False) for shard in shards]
        loss, gradient = tree.map(lambda *parts: sum(parts) / len(parts), *client.gather(tasks))
        params = optimiser.step(params, gradient)
        if step % 20 == 0:
            print(f"Step {step}: loss {loss:.4f}")
    return params


def connect(scheduler: str | None) -> Any:
    if scheduler:
        return Client(scheduler)
    return Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scheduler", help="the address of a cluster's scheduler")
    parser.add_argument("--shards", type=int, default=2)
    parser.add_argument("--shard-size", type=int, default=50_000)
    parser.add_argument("--steps", type=int, default=100)
    options = parser.parse_args()

    with connect(options.scheduler) as client:
        params = train(client, options.shards, options.shard_size, options.steps)
    points, arms = spirals(0, 2000)
    print(f"Accuracy on new points: {(predict(params, points).argmax(axis=1) == arms).mean():.1%}")


if __name__ == "__main__":
    main()
