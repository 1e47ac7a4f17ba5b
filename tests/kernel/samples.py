"""Kernels for the tests, and a gate that holds a stream for exactly as long as a test wants."""

import contextlib
import functools
import os
import threading
import types

import plait

SOURCE = r"""
#include <poll.h>
#include <unistd.h>

void axpy(float* y, const float* x, float a, int64_t n) {
  for (int64_t i = 0; i < n; ++i) y[i] += a * x[i];
}

double total(const double* x, int64_t n) {
  double sum = 0;
  for (int64_t i = 0; i < n; ++i) sum += x[i];
  return sum;
}

/* y = 3 y + x, modulo a prime, so that no two calls commute. */
int64_t mix(int64_t* y, const int64_t* x, int64_t n, int microseconds) {
  int64_t sum = 0;
  if (microseconds > 0) usleep(microseconds);
  for (int64_t i = 0; i < n; ++i) sum += y[i] = (3 * y[i] + x[i]) % 1009;
  return sum;
}

void fill(double* y, double value, int64_t n) {
  for (int64_t i = 0; i < n; ++i) y[i] = value;
}

int echo(int number) { return number; }
uint64_t address(const void* x) { return (uint64_t)x; }

/* Returns once a descriptor can be read, or after long enough to tell that a test is stuck. */
int hold(int descriptor) {
  struct pollfd wanted = {descriptor, POLLIN, 0};
  return poll(&wanted, 1, 30000);
}
"""


@functools.cache
def kernels():
    library = plait.Library(code=SOURCE)
    names = ["axpy", "total", "mix", "fill", "echo", "address", "hold"]
    return types.SimpleNamespace(**{name: library.get_function(name) for name in names})


@contextlib.contextmanager
def gate(hold=None):
    """Holds the current stream until the block ends, or until `open` or `open_soon` is called."""
    reader, writer = os.pipe()
    held = (hold or kernels().hold)(reader)
    timer = threading.Timer(0.05, os.write, (writer, b"!"))
    try:
        yield types.SimpleNamespace(open=lambda: os.write(writer, b"!"), open_soon=timer.start)
    finally:
        os.write(writer, b"!")
        if timer.is_alive():
            timer.join()
        opened = held.result()
        os.close(reader)
        os.close(writer)
    assert opened == 1, "something waited for the stream while the gate was shut"
