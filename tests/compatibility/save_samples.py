"""Saves one of each thing that plait can save, in a new folder of saved/ named for its version.

Run it once for each release. The files are never made again, since their point is to be old.
"""

import pickle
from pathlib import Path

import plait
from plait import optim, sym

OPTIMISERS = {
    "SGD": {"lr": 0.1, "momentum": 0.5},
    "AdaGrad": {"lr": 0.1},
    "RMSProp": {"lr": 0.1, "momentum": 0.5},
    "Adam": {"lr": 0.1},
    "AdamW": {"lr": 0.1, "weight_decay": 0.2},
}


def arrays(xp):
    table = xp.arange(-3, 9).reshape(3, 4)
    by_type = {code: table.astype(code) for code in ("?", "i1", "u2", "i8", "f2", "f4", "f8", "c8")}
    views = {"fortran": table.T, "strided": table[::2, ::-1], "empty": table[:0]}
    return by_type | views | {"scalar": table.sum()}


def descend(optimiser, params, steps):
    for _ in range(steps):
        params = optimiser.step(params, {"w": 2 * params["w"]})
    return params


def start():
    return {"w": plait.array([1.0, -2.0, 3.0])}


def model():
    def predict(x):
        x = x.reshape(x.shape[0], -1)
        x[:, 0] = 0
        return plait.nn.softmax(plait.tanh(x @ w), -1)

    w = plait.arange(12.0).reshape(6, 2) / 20
    return sym.trace(predict, {"x": plait.ones((8, 2, 3))}, dynamic={"x": (0,)})


def save(folder):
    optimisers = {name: getattr(optim, name)(**options) for name, options in OPTIMISERS.items()}
    random = plait.random.default_rng(7)
    random.random(3)
    things = {
        "arrays": arrays(plait),
        "model": model(),
        "optimisers": {
            name: (each, descend(each, start(), 2)) for name, each in optimisers.items()
        },
        "random": random,
        "functions": (plait.add, plait.sum, plait.median, plait.nn.relu, plait.linalg.solve),
    }
    for name, thing in things.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(thing, protocol=4))
    (folder / "array_protocol_5.pickle").write_bytes(pickle.dumps(arrays(plait)["f4"], protocol=5))
    plait.save_safetensors(folder / "arrays.safetensors", arrays(plait), {"note": "kept"})
    plait.savez(folder / "arrays.npz", **arrays(plait))
    sym.save(folder / "model.safetensors", *model())
    (folder / "graph.json").write_text(model()[0].tojson(), encoding="utf-8")


if __name__ == "__main__":
    (new := Path(__file__).with_name("saved") / plait.__version__).mkdir(parents=True)
    save(new)
