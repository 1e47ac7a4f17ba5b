"""Uses the class that plugin.cpp defines: `python plugin.py ./libplugin.so`."""

import pickle
import sys

import numpy

import plait


@plait.ffi.register_object("demo.Histogram")
class Histogram(plait.ffi.Object):
    def show(self) -> None:
        self.for_each_bin(lambda low, count: print(f"{low:4.2f} {'#' * count}"))


if __name__ == "__main__":
    module = plait.ffi.load_module(sys.argv[1])

    squares = Histogram(0, 1, bins=4)
    squares.add(plait.linspace(0, 1, 10, endpoint=False) ** 2)
    given = Histogram(0, 1, bins=4)
    given.add(numpy.array([0.3, 0.8, 0.9, 7.0]))

    both = pickle.loads(pickle.dumps(module.merge(squares, given)))
    both.show()
