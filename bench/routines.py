"""The work that doesn't fuse, on large inputs, beside NumPy in the same process.

Each case is an expression. It runs once with NumPy as `np` and once with plait, on the same data.
"""

import argparse
import dataclasses
import functools
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy
from measuring import Call, best_seconds, print_table

import plait

N = 1_000_000
SIDE = 1000
ROUND_SECONDS = 0.02

# After a call, the threads of NumPy's BLAS spin for about 0.1 s, and would slow whoever comes next.
REST_SECONDS = dict.fromkeys(("statistic", "product", "einsum", "linalg"), 0.15)

# The operands that a case may name. Each is made from a generator with a seed of its own.
OPERANDS: dict[str, Callable[[numpy.random.Generator], Any]] = {
    "x": lambda rng: rng.standard_normal(N),
    "y": lambda rng: rng.random(N),
    "x32": lambda rng: rng.standard_normal(N, numpy.float32),
    "long_x": lambda rng: rng.standard_normal(10 * N),
    "ascending": lambda rng: numpy.sort(rng.standard_normal(N)),
    "constant": lambda rng: numpy.full(N, 0.1),
    "few_values": lambda rng: rng.integers(10, size=N) / 10,
    "skewed": lambda rng: rng.lognormal(0, 20, N),
    "gappy": lambda rng: numpy.where(rng.random((SIDE, SIDE)) < 0.1, numpy.nan, rng.random(SIDE)),
    "positions": lambda rng: rng.integers(N, size=N),
    "labels": lambda rng: rng.integers(SIDE, size=N),
    "int32": lambda rng: rng.integers(-(2**31), 2**31, N, numpy.int32),
    "int16": lambda rng: rng.integers(-(2**15), 2**15, N, numpy.int16),
    "uint8": lambda rng: rng.integers(256, size=N, dtype=numpy.uint8),
    "matrix": lambda rng: rng.standard_normal((SIDE, SIDE)),
    "short_rows": lambda rng: rng.standard_normal((N // 10, 10)),
    "small": lambda rng: rng.standard_normal((SIDE // 2, SIDE // 2)),
    "definite": lambda rng: numpy.cov(rng.standard_normal((SIDE, 2 * SIDE))),
    "tall": lambda rng: rng.standard_normal((N // 100, 100)),
    "tiny_stack": lambda rng: rng.standard_normal((N // 50, 3, 3)),
    "stack": lambda rng: rng.standard_normal((100, 50, 50)),
    "stack32": lambda rng: rng.standard_normal((N // 50, 4, 4), numpy.float32),
    "rows": lambda rng: rng.integers(SIDE, size=SIDE),
    "half": lambda rng: rng.random(N) < 0.5,
    "most": lambda rng: rng.random(N) < 0.99,
    "few": lambda rng: rng.random(N) < 0.01,
}


@dataclasses.dataclass(frozen=True)
class Case:
    group: str
    expression: str


def cases(group: str, *expressions: str) -> list[Case]:
    return [Case(group, expression) for expression in expressions]


EINSUMS = [
    "'i,i', x, y",
    "'ij->j', matrix",
    "'ij,j', matrix, matrix[0]",
    "'ij,ji', matrix, definite",
    "'ij,ij->i', short_rows, short_rows",
    "'ij,jk', small, small",
    "'ij,jk', small[::-1], small",
    "'bij,bkj->bik', stack, stack[::-1]",
    "'bij,bjk->bik', stack, stack[:, ::-1]",
    "'bij,bjk->bik', tiny_stack, tiny_stack",
    "'bij,bj->bi', tiny_stack, tiny_stack[:, 0]",
    "'bij,bjk->ik', stack, stack",
    "'ni,nj->nij', short_rows, short_rows",
    "'ni,ij,nj->n', short_rows, short_rows[:10], short_rows",
]

CASES = [
    *cases(
        "sort",
        "np.sort(x)",
        "np.sort(x32)",
        "np.sort(long_x)",
        "np.sort(positions)",
        "np.sort(int32)",
        "np.sort(int16)",
        "np.sort(uint8, kind='stable')",
        "np.sort(ascending)",
        "np.sort(constant)",
        "np.sort(few_values)",
        "np.sort(skewed)",
        "np.sort(matrix)",
        "np.sort(matrix, axis=0)",
        "np.sort(short_rows)",
        "np.argsort(x)",
        "np.argsort(x32)",
        "np.argsort(x, kind='stable')",
        "np.argsort(uint8, kind='stable')",
        "np.argsort(ascending)",
        "np.argsort(few_values)",
        "np.argsort(matrix)",
        "np.argsort(short_rows)",
        "np.partition(x, 300_000)",
        "np.partition(matrix, 10)",
        "np.argpartition(x, 300_000)",
        "np.argpartition(matrix, 10)",
        "np.lexsort((x, labels))",
        "np.searchsorted(ascending, x)",
        "np.searchsorted(ascending, ascending)",
    ),
    *cases(
        "gather",
        "x[positions]",
        "np.take(x, positions)",
        "np.take(x, labels)",
        "matrix[rows]",
        "matrix[:, rows]",
        "short_rows[labels]",
        "x[half]",
        "x[most]",
        "x[few]",
        "np.nonzero(half)",
        "np.nonzero(most)",
        "np.nonzero(few)",
        "np.nonzero(most.reshape(1000, -1))",
        "np.argwhere(matrix > 0)",
    ),
    *cases(
        "scan",
        "np.cumsum(x)",
        "np.cumsum(labels)",
        "np.cumsum(half)",
        "np.cumsum(matrix, axis=0)",
        "np.cumsum(matrix, axis=1)",
        "np.cumsum(short_rows, axis=0)",
        "np.cumsum(short_rows, axis=1)",
    ),
    *cases(
        "fold",
        "np.any(half)",
        "np.all(most)",
        "np.add.reduceat(x, np.arange(0, 1_000_000, 1000))",
        "np.maximum.reduceat(x, np.arange(0, 1_000_000, 1000))",
        "np.add.reduceat(labels, np.arange(0, 1_000_000, 100))",
        "np.add.reduceat(matrix, np.arange(0, 1000, 10))",
        "np.bitwise_or.reduce(labels.reshape(1000, -1), axis=1)",
        "np.bitwise_xor.reduce(labels.reshape(1000, -1), axis=0)",
    ),
    *cases(
        "join",
        "np.concatenate([x, y])",
        "np.concatenate([matrix, matrix], axis=1)",
        "np.concatenate([short_rows, short_rows], axis=1)",
        "np.concatenate(np.split(x, 1000))",
        "np.stack([x, y], axis=1)",
    ),
    *cases(
        "set",
        "np.unique(x)",
        "np.unique(labels)",
        "np.unique(labels, return_inverse=True, return_counts=True)",
        "np.isin(positions, positions[::100])",
        "np.isin(x, x[::100])",
        "np.intersect1d(x, x[::2])",
    ),
    *cases(
        "count",
        "np.count_nonzero(x)",
        "np.count_nonzero(half)",
        "np.bincount(labels)",
        "np.bincount(labels, y)",
        "np.bincount(positions)",
        "np.histogram(x, 1000)",
        "np.histogram(x, 1000, weights=y)",
        "np.histogram(x, ascending[::10_000])",
        "np.histogram2d(x, y, 100)",
        "np.digitize(x, ascending[::10_000])",
    ),
    *cases(
        "statistic",
        "np.median(x)",
        "np.median(matrix, axis=0)",
        "np.percentile(x, [5, 50, 95])",
        "np.average(x, weights=y)",
        "np.cov(matrix)",
        "np.cov(short_rows.T)",
        "np.cov(matrix[:600, :500])",
        "np.corrcoef(matrix)",
        "np.nansum(gappy)",
        "np.nanmax(gappy)",
        "np.nanstd(gappy, axis=0)",
        "np.nanmedian(gappy, axis=1)",
    ),
    *cases(
        "product",
        "matrix @ definite",
        "matrix @ matrix.T",
        "tall.T @ tall",
        "matrix[:, ::2] @ definite[::2]",
        "matrix[0] @ definite",
        "matrix[:4] @ definite",
        "matrix[:4] @ definite.T",
        "matrix[:16] @ definite",
        "matrix @ definite[:, :4]",
        "tall @ matrix[:100, :32]",
        "stack32 @ stack32",
    ),
    *cases(
        "einsum",
        *(
            f"np.einsum({arguments}{option})"
            for arguments in EINSUMS
            for option in ("", ", optimize=True")
        ),
    ),
    *cases(
        "fft",
        "np.fft.fft(x)",
        "np.fft.rfft(x32)",
        "np.fft.irfft(short_rows)",
        "np.fft.fft2(matrix)",
        "np.fft.rfftn(stack)",
    ),
    *cases(
        "linalg",
        "np.linalg.solve(matrix, matrix[0])",
        "np.linalg.inv(matrix)",
        "np.linalg.inv(small + 1j * small.T)",
        "np.linalg.slogdet(matrix)",
        "np.linalg.cholesky(definite)",
        "np.linalg.qr(matrix)",
        "np.linalg.qr(tall)",
        "np.linalg.eigh(definite)",
        "np.linalg.eigvalsh(definite)",
        "np.linalg.eig(small)",
        "np.linalg.svd(small)",
        "np.linalg.svdvals(matrix)",
        "np.linalg.pinv(tall)",
        "np.linalg.lstsq(tall, tall[:, 0])",
        "np.linalg.norm(matrix)",
        "np.linalg.norm(short_rows, axis=1)",
        "np.linalg.det(tiny_stack)",
        "np.linalg.inv(tiny_stack)",
        "np.linalg.eigh(tiny_stack)",
        "np.linalg.solve(stack, stack)",
        "np.linalg.svd(stack)",
    ),
]


@functools.cache
def operand(name: str) -> Any:
    return OPERANDS[name](numpy.random.default_rng(list(name.encode())))


def call_of(expression: str, library: Any, finish: Callable[[Any], object]) -> Call:
    code = compile(expression, "<case>", "eval")
    names = {name: library.array(operand(name)) for name in code.co_names if name in OPERANDS}
    scope = {"np": library, **names}
    finish(list(names.values()))
    return lambda: finish(eval(code, scope))


def ratio_rows(chosen: list[Case], rounds: int) -> Iterator[list[str]]:
    for case in chosen:
        calls: Mapping[str, Call] = {
            "numpy": call_of(case.expression, numpy, lambda result: result),
            "plait": call_of(case.expression, plait, plait.eval),
        }
        best = best_seconds(calls, rounds, ROUND_SECONDS, REST_SECONDS.get(case.group, 0))
        times = [f"{best[name] * 1e3:.2f}" for name in calls]
        yield [f"`{case.expression}`", *times, f"{best['numpy'] / best['plait']:.2f}x"]


def main() -> None:
    groups = ", ".join(dict.fromkeys(case.group for case in CASES))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "patterns", nargs="*", help=f"groups ({groups}), or regular expressions to find in cases"
    )
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    def selects(pattern: str, case: Case) -> bool:
        is_group = any(other.group == pattern for other in CASES)
        return case.group == pattern if is_group else bool(re.search(pattern, case.expression))

    chosen = [case for case in CASES if any(selects(p, case) for p in options.patterns or [""])]
    if not chosen:
        parser.error(f"no case matches {options.patterns}")
    print_table(
        f"Milliseconds, and speed against NumPy on {plait.get_num_threads()} threads",
        ["Case", "NumPy", "plait", "Speed"],
        ratio_rows(chosen, options.rounds),
    )


if __name__ == "__main__":
    main()
