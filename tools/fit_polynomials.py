"""Derives the minimax polynomials and split constants of the vectorised maths.

Run `python tools/fit_polynomials.py` to rewrite src/ops/math/coefficients.h, then format it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

import mpmath as mp  # type: ignore[import-untyped]

Real: TypeAlias = Any  # mpmath has no annotations

HEADER = Path(__file__).resolve().parent.parent / "src/ops/math/coefficients.h"
FLOAT, DOUBLE = 24, 53  # bits of precision
GRID_POINTS = 400
MAX_EXCHANGES = 30

mp.mp.prec = 256


@dataclass(frozen=True)
class Fit:
    """A polynomial P, where `weight * (P - target)` is the relative error of the formula."""

    name: str
    formula: str
    interval: tuple[float, float]
    terms: tuple[int, int]  # for float and for double
    target: Callable[[Real], Real]
    weight: Callable[[Real], Real]
    float_interval: tuple[float, float] | None = None


def odd_series(
    name: str, function: Callable[[Real], Real], limit: float, terms: tuple[int, int]
) -> Fit:
    return Fit(
        name,
        f"{name}(x) = x + x^3 P(x^2)",
        (0, limit**2),
        terms,
        target=lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        weight=lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
    )


def levelled_erfc(q: Real) -> Real:
    """erfc without its decay, and with the positive axis mapped to [-1, 1)."""
    x = 3 * (1 + q) / (1 - q)
    return (1 + 2 * x) * mp.exp(x**2) * mp.erfc(x)


# The intervals have a margin for arguments whose reduction picks the second-nearest multiple.
FITS = [
    Fit(
        "exp",
        "exp(x) = 1 + x + x^2 P(x)",
        (-0.3467, 0.3467),
        (5, 10),
        target=lambda x: (mp.expm1(x) - x) / x**2,
        weight=lambda x: abs(x**2 / mp.expm1(x)),
    ),
    Fit(
        "exp2",
        "2^x = 1 + x P(x)",
        (-0.5, 0.5),
        (6, 11),
        target=lambda x: (2**x - 1) / x,
        weight=lambda x: abs(x) / 2**x,
    ),
    Fit(
        "log",
        "log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2)",
        (0, 0.04),
        (3, 7),
        target=lambda z: (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z,
        weight=lambda z: z / 2,
    ),
    Fit(
        "log1p",
        "log(1 + x) = x - x^2 / 2 + x^3 P(x)",
        (-0.044, 0.044),
        (4, 9),
        target=lambda x: (mp.log1p(x) - x + x**2 / 2) / x**3,
        weight=lambda x: x**2,
    ),
    odd_series("sin", mp.sin, 0.8, (3, 6)),
    Fit(
        "cos",
        "cos(x) = 1 + x^2 P(x^2)",
        (0, 0.64),
        (4, 7),
        target=lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
        weight=lambda z: z / mp.cos(mp.sqrt(z)),
    ),
    odd_series("tan", mp.tan, 0.79, (7, 15)),
    odd_series("asin", mp.asin, 0.5, (5, 12)),
    odd_series("atan", mp.atan, 0.5, (5, 12)),
    odd_series("sinh", mp.sinh, 1, (3, 7)),
    Fit(
        "cbrt",
        "cbrt(x) = P(x)",
        (0.75, 1.5),
        (3, 5),
        target=mp.cbrt,
        weight=lambda x: 1 / mp.cbrt(x),
    ),
    Fit(
        "erf",
        "erf(x) = x + x P(x^2)",
        (0, 1),
        (7, 12),
        target=lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        weight=lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
    ),
    Fit(
        "erfc",
        "erf(1 + x) = 1 - exp(P(x))",
        (0, 5),
        (7, 17),
        target=lambda x: mp.log(mp.erfc(1 + x)),
        weight=lambda x: mp.erfc(1 + x),
        float_interval=(0, 3),
    ),
    Fit(
        "erfcx",
        "(1 + 2 x) exp(x^2) erfc(x) = 1 + P((x - 3) / (x + 3))",
        (-0.72, 0.81),
        (10, 22),
        target=lambda q: levelled_erfc(q) - 1,
        weight=lambda q: 1 / levelled_erfc(q),
        float_interval=(-0.72, 0.55),
    ),
]


def rounded(value: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +value


def alternating_peaks(errors: Sequence[Real], count: int) -> list[int]:
    """The positions of `count` extremes of alternating sign, the largest among them."""
    runs = groupby(range(len(errors)), key=lambda i: errors[i] > 0)
    peaks = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def remez(
    grid: Sequence[Real], targets: Sequence[Real], weights: Sequence[Real], terms: int
) -> list[Real]:
    """The coefficients, lowest first, that minimise the largest weighted error on the grid."""
    peaks = [(2 * i + 1) * len(grid) // (2 * terms + 3) for i in range(terms + 1)]
    for _ in range(MAX_EXCHANGES):
        rows = [
            [grid[i] ** power for power in range(terms)] + [(-1) ** row / weights[i]]
            for row, i in enumerate(peaks)
        ]
        coefficients = list(mp.lu_solve(rows, [targets[i] for i in peaks]))[:terms]
        errors = [
            weight * (evaluate(coefficients, x) - target)
            for x, target, weight in zip(grid, targets, weights, strict=True)
        ]
        previous, peaks = peaks, alternating_peaks(errors, terms + 1)
        if peaks == previous:
            return coefficients
    raise ArithmeticError(f"no convergence after {MAX_EXCHANGES} exchanges")


def evaluate(coefficients: Sequence[Real], x: Real) -> Real:
    return mp.fsum(coefficient * x**power for power, coefficient in enumerate(coefficients))


def solve(fit: Fit, bits: int) -> tuple[list[Real], Real]:
    """The coefficients at the given precision, and their largest relative error."""
    low, high = (bits == FLOAT and fit.float_interval) or fit.interval
    angles = [mp.pi * (i + 0.5) / GRID_POINTS for i in range(GRID_POINTS)]
    grid = [low + (high - low) * (1 - mp.cos(angle)) / 2 for angle in angles]
    targets, weights = [fit.target(x) for x in grid], [fit.weight(x) for x in grid]
    exact = remez(grid, targets, weights, fit.terms[bits == DOUBLE])
    coefficients = [rounded(coefficient, bits) for coefficient in exact]
    error = max(
        weight * abs(evaluate(coefficients, x) - target)
        for x, target, weight in zip(grid, targets, weights, strict=True)
    )
    return coefficients, error


def split(value: Real, widths: Sequence[int]) -> list[Real]:
    """Parts of the given numbers of bits whose sum approaches `value`."""
    parts: list[Real] = []
    for width in widths:
        parts.append(rounded(value - sum(parts), width))
    return parts


def split_at(value: Real, fraction_bits: int) -> list[Real]:
    """A multiple of 2^-fraction_bits, and a rest that is not negative."""
    head = mp.floor(value * 2**fraction_bits) / 2**fraction_bits
    return [head, value - head]


def literal(value: Real, bits: int) -> str:
    number = float(rounded(value, bits))
    return f"{number:.8e}f" if bits == FLOAT else f"{number:.16e}"


def definition(name: str, comment: str, floats: Sequence[Real], doubles: Sequence[Real]) -> str:
    arrays = ", ".join(
        "std::array{" + ", ".join(literal(value, bits) for value in values) + "}"
        for values, bits in ((floats, FLOAT), (doubles, DOUBLE))
    )
    return (
        f"/// {comment}\ntemplate <class T>\n"
        f"inline constexpr auto {name} = by_precision<T>({arrays});\n"
    )


def polynomial_definition(fit: Fit) -> str:
    (floats, float_error), (doubles, double_error) = solve(fit, FLOAT), solve(fit, DOUBLE)
    comment = f"{fit.formula}, within {float(float_error):.1e} and {float(double_error):.1e}."
    return definition(f"{fit.name}_series", comment, floats, doubles)


def constant_definitions() -> list[str]:
    def in_two(value: Real) -> tuple[list[Real], list[Real]]:
        # What is left of the precision holds any exponent, that of a subnormal number included.
        return split_at(value, FLOAT - 8), split_at(value, DOUBLE - 11)

    float_logs, double_logs = zip(
        *(in_two(mp.log(mp.mpf(16) / k)) for k in range(8, 24)), strict=True
    )
    return [
        definition(
            "ln2_parts", "log(2). The first part times any exponent is exact.", *in_two(mp.ln2)
        ),
        definition("log10_2_parts", "log10(2), split likewise.", *in_two(mp.log10(2))),
        definition(
            "log_table_heads",
            "log(16 / k) for k from 8 to 23, cut at the same bit as the first part of log(2).",
            [head for head, _ in float_logs],
            [head for head, _ in double_logs],
        ),
        definition(
            "log_table_tails",
            "What those cuts leave.",
            [tail for _, tail in float_logs],
            [tail for _, tail in double_logs],
        ),
        definition(
            "half_pi_parts",
            "pi / 2 to three times the precision.",
            split(mp.pi / 2, [FLOAT] * 3),
            split(mp.pi / 2, [DOUBLE] * 3),
        ),
        definition(
            "half_pi_short_parts",
            "pi / 2. All parts but the last have exact products with integers up to 2^13 and 2^23.",
            split(mp.pi / 2, [FLOAT - 13] * 4 + [FLOAT]),
            split(mp.pi / 2, [DOUBLE - 23] * 3 + [DOUBLE]),
        ),
    ]


def main() -> None:
    definitions = [polynomial_definition(fit) for fit in FITS] + constant_definitions()
    HEADER.write_text(
        "/// Polynomials, lowest power first, with their relative errors, and split constants.\n"
        "/// Each is given for float and for double.\n"
        "/// Written by tools/fit_polynomials.py, which gives the intervals: edit that instead.\n"
        '#pragma once\n\n#include <array>\n\n#include "ops/math/precision.h"\n\n'
        "namespace plait::simd {\n\n" + "\n".join(definitions) + "\n}  // namespace plait::simd\n"
    )


if __name__ == "__main__":
    main()
