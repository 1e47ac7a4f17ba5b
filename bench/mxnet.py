"""Runs a model that MXNet saved under both plait and MXNet, and compares outputs and times.

MXNet needs an old NumPy, so it runs in an interpreter of its own. The two take turns, on the same
number of threads, and each call goes from a NumPy array to outputs that have been computed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy
from measuring import mean_seconds, print_table

import plait

TOLERANCE = 1e-4  # Of the largest value in each output.
REST_SECONDS = 0.1  # Lets the other library's threads stop spinning.

# It saves its outputs, and then answers each line of its input with the time of a call. By default
# MXNet fuses layers for oneDNN, which gives wrong results for some residual networks. So outputs
# come from the graph as it is, and the time is that of whichever way is faster.
PEER = """
import os, sys
import mxnet, numpy

graph, params, name, folder, bench = sys.argv[1:]
sys.path.append(bench)
from measuring import mean_seconds

data = numpy.load(folder + "/data.npy")
arrays = {key.split(":", 1)[-1]: array for key, array in mxnet.nd.load(params).items()}

def bind(fusion):
    os.environ["MXNET_SUBGRAPH_BACKEND"] = fusion
    executor = mxnet.sym.load(graph).simple_bind(mxnet.cpu(), grad_req="null", **{name: data.shape})
    executor.copy_params_from(arrays, arrays, allow_extra_params=True)

    def call():
        outputs = executor.forward(is_train=False, **{name: data})
        mxnet.nd.waitall()
        return outputs

    return call

plain, fused = bind("NONE"), bind("MKLDNN")
fused()
numpy.savez(folder + "/outputs.npz", *[output.asnumpy() for output in plain()])
print("ready", flush=True)
for seconds in sys.stdin:
    print(min(mean_seconds(call, float(seconds)) for call in (plain, fused)), flush=True)
"""


class Peer:
    def __init__(self, options: argparse.Namespace, folder: str) -> None:
        arguments = [options.graph, options.params, options.input, folder, Path(__file__).parent]
        self.log = Path(folder, "log")
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                # With -I, this file can't be taken for the package of its name.
                [options.python, "-I", "-c", PEER, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=os.environ | {"OMP_NUM_THREADS": str(plait.get_num_threads())},
            )
        self.answer()

    def answer(self) -> str:
        assert self.process.stdout is not None
        return self.process.stdout.readline() or sys.exit(f"MXNet failed:\n{self.log.read_text()}")

    def mean_seconds(self, seconds: float) -> float:
        print(seconds, file=self.process.stdin, flush=True)
        return float(self.answer())


def largest_error(outputs: list[plait.ndarray], folder: str) -> float:
    with numpy.load(Path(folder, "outputs.npz")) as theirs:
        pairs = list(zip(map(numpy.array, outputs), theirs.values(), strict=True))
    if any(got.shape != want.shape for got, want in pairs):
        sys.exit(f"the shapes differ: {[(got.shape, want.shape) for got, want in pairs]}")
    return float(numpy.max([abs(got - want).max() / abs(want).max() for got, want in pairs]))


def race(options: argparse.Namespace, shape: tuple[int, ...], folder: str) -> list[str]:
    data = numpy.random.default_rng(0).uniform(0, 255, shape).astype(numpy.float32)
    numpy.save(Path(folder, "data.npy"), data)
    symbol, params = plait.sym.load_mxnet(options.graph, options.params)
    model = symbol.bind(params)

    def call() -> list[plait.ndarray]:
        outputs = model(**{options.input: plait.array(data)})
        plait.eval(outputs)
        return outputs

    peer = Peer(options, folder)
    with peer.process:
        error = largest_error(call(), folder)
        if not error <= TOLERANCE:
            sys.exit(f"at {shape} the outputs differ by {error:.1e}")
        ours, theirs = [], []
        for _ in range(options.rounds):
            time.sleep(REST_SECONDS)
            ours.append(mean_seconds(call, options.seconds))
            time.sleep(REST_SECONDS)
            theirs.append(peer.mean_seconds(options.seconds))
    times = [f"{min(each) * 1e3:.2f}" for each in (ours, theirs)]
    return [str(shape), f"{error:.1e}", *times, f"{min(theirs) / min(ours):.2f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", help="the model's -symbol.json")
    parser.add_argument("params", help="its .params")
    parser.add_argument("python", help="an interpreter that can import mxnet")
    parser.add_argument("--input", default="data", help="the name of the model's input")
    parser.add_argument("--shapes", nargs="+", default=["1,3,480,640", "1,3,720,1280"])
    parser.add_argument("--rounds", type=int, default=5, help="turns that each library gets")
    parser.add_argument("--seconds", type=float, default=0.25, help="the length of a turn")
    options = parser.parse_args()

    shapes = [tuple(map(int, shape.split(","))) for shape in options.shapes]
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            f"Milliseconds per call on {plait.get_num_threads()} threads",
            ["Input", "Largest error", "plait", "MXNet", "Speed-up"],
            (race(options, shape, folder) for shape in shapes),
        )


if __name__ == "__main__":
    main()
