"""The time of one training step of examples/digits.py, beside PyTorch's in the same run.

A step is the forward pass, the backward pass and AdamW's update. Both libraries start from the same
weights, and must agree on the gradient before they are timed.
"""

import argparse
import runpy
import statistics
import time
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy

import plait

EXAMPLE = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "examples/digits.py")))
SETTLE_SECONDS = 0.05  # Lets the previous library's threads stop spinning.

Step = Callable[[], float]


def plait_step(images: plait.ndarray, labels: plait.ndarray, jit: bool) -> Step:
    params, optimiser = EXAMPLE.initial_params(0), plait.optim.AdamW()

    def update(params: Any, images: plait.ndarray, labels: plait.ndarray) -> Any:
        value, grads = plait.value_and_grad(EXAMPLE.loss)(params, images, labels)
        return optimiser.step(params, grads), value

    run = plait.jit(update) if jit else update

    def step() -> float:
        nonlocal params
        params, value = run(params, images, labels)
        plait.eval(params, value)
        return float(value)

    return step


def torch_step(images: plait.ndarray, labels: plait.ndarray) -> Step:
    torch = import_module("torch")
    nn = torch.nn.functional
    torch.set_num_threads(plait.get_num_threads())
    inputs, targets = torch.tensor(numpy.array(images)), torch.tensor(numpy.array(labels))
    params = {
        name: torch.tensor(numpy.array(array), requires_grad=True)
        for name, array in EXAMPLE.initial_params(0).items()
    }

    def loss(training: bool) -> Any:
        x = nn.relu(nn.conv2d(inputs, params["first"], params["first bias"], padding=1))
        x = nn.relu(nn.conv2d(x, params["second"], params["second bias"], padding=1))
        x = nn.dropout(nn.max_pool2d(x, 2).flatten(1), EXAMPLE.DROPOUT, training)
        return nn.cross_entropy(nn.linear(x, params["output"], params["output bias"]), targets)

    loss(training=False).backward()
    for name, ours in plait_gradient(images, labels).items():
        numpy.testing.assert_allclose(numpy.array(ours), params[name].grad, atol=1e-4, err_msg=name)
    optimiser = torch.optim.AdamW(params.values(), fused=True)

    def step() -> float:
        optimiser.zero_grad()
        value = loss(training=True)
        value.backward()
        optimiser.step()
        return float(value.item())

    return step


def plait_gradient(images: plait.ndarray, labels: plait.ndarray) -> Any:
    def loss(params: Any) -> plait.ndarray:
        return plait.nn.cross_entropy(EXAMPLE.predict(params, images, training=False), labels)

    return plait.grad(loss)(EXAMPLE.initial_params(0))


def median_seconds(step: Step, count: int) -> float:
    time.sleep(SETTLE_SECONDS)
    times = []
    for _ in range(count):
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=64, help="images in each step")
    parser.add_argument("--steps", type=int, default=50, help="steps in each round")
    parser.add_argument("--rounds", type=int, default=7, help="turns that each library gets")
    options = parser.parse_args()
    images, labels = (array[: options.batch] for array in EXAMPLE.load())

    steps = {
        "plait.jit": plait_step(images, labels, jit=True),
        "plait": plait_step(images, labels, jit=False),
    }
    if find_spec("torch"):
        steps["torch"] = torch_step(images, labels)
    else:
        print("PyTorch is not installed, so plait runs alone.")

    rounds = [
        {name: median_seconds(step, options.steps) for name, step in steps.items()}
        for _ in range(options.rounds)
    ]
    best = {name: min(times[name] for times in rounds) for name in steps}
    print(f"{len(images)} images, {plait.get_num_threads()} threads; the best round's median step")
    for name, seconds in best.items():
        ratio = f"   {best['torch'] / seconds:5.2f}x torch" if "torch" in best else ""
        print(f"{name:10} {seconds * 1e3:7.3f} ms{ratio}")


if __name__ == "__main__":
    main()
