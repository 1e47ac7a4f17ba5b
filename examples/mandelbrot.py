"""Draws the Mandelbrot set with a kernel in C.

Each point leaves the loop as soon as it escapes, which array operations can't express. Bands of the
picture go to several streams, and so to several cores. The colouring is ordinary array code.
"""

import argparse
import struct
import time
import zlib
from pathlib import Path

import plait as np

SOURCE = """
#include <math.h>

/* For each point, the steps that it takes to escape, with a fraction; or 0 if it never does. */
int64_t escape_times(float* times, const double _Complex* points, int64_t count, int limit) {
  int64_t work = 0;
  for (int64_t i = 0; i < count; ++i) {
    const double a = __real__ points[i], b = __imag__ points[i];
    double x = 0, y = 0;
    int steps = 0;
    for (; steps < limit && x * x + y * y < 256; ++steps) {
      const double next_x = x * x - y * y + a;
      y = 2 * x * y + b;
      x = next_x;
    }
    times[i] = steps == limit ? 0 : steps + 3 - log2(log2(x * x + y * y));
    work += steps;
  }
  return work;
}
"""
BAND_ROWS = 32


def escape_times(width: int, height: int, limit: int) -> tuple[np.ndarray, int]:
    """The time for each pixel, and the steps taken over all of them."""
    kernel = np.Library(code=SOURCE).get_function("escape_times")
    reach = 1.6 * height / width
    points = np.linspace(-2.3, 0.9, width) + 1j * np.linspace(reach, -reach, height)[:, None]
    streams = [np.Stream() for _ in range(np.get_num_threads())]

    # Calls that write one array run in order, so each band has an array of its own.
    bands, futures = [], []
    for index, top in enumerate(range(0, height, BAND_ROWS)):
        part = points[top : top + BAND_ROWS]
        bands.append(np.empty(part.shape, np.float32))
        with streams[index % len(streams)]:
            futures.append(kernel(bands[-1], part, part.size, limit))
    return np.concatenate(bands), sum(future.result() for future in futures)


def colour(times: np.ndarray) -> np.ndarray:
    waves = np.cos(0.6 * np.sqrt(np.abs(times))[..., None] + np.array([2.2, 2.7, 3.3]))
    pixels: np.ndarray = np.where(times[..., None] == 0, 0, 127 + 127 * waves).astype(np.uint8)
    return pixels


def encode_png(pixels: np.ndarray) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        checksum = zlib.crc32(kind + data)
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", checksum)

    height, width, _ = pixels.shape
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)  # 8 bits each of RGB.
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, default=1600, help="in pixels")
    parser.add_argument("--limit", type=int, default=500, help="the most steps for one point")
    parser.add_argument("--out", type=Path, default="mandelbrot.png", help="where the image goes")
    options = parser.parse_args()
    if options.width < 2 or options.limit < 1:
        parser.error("expected --width >= 2 and --limit >= 1")

    start = time.perf_counter()
    times, steps = escape_times(options.width, options.width * 3 // 4, options.limit)
    print(f"{times.size} points in {time.perf_counter() - start:.2f} s")
    print(f"In the set: {float((times == 0).mean()):.1%}")
    print(f"Steps saved by leaving early: {1 - steps / (times.size * options.limit):.1%}")
    options.out.write_bytes(encode_png(colour(times)))
    print(f"Saved {options.out}")


if __name__ == "__main__":
    main()
