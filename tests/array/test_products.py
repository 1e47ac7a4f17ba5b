"""The products that are composed of `matmul` and sums, and `trace`."""

import numpy
import pytest

import plait
from harness import DTYPES, before_numpy, outcome, ramp, same_as_numpy
from transform.numerical import check_first_order, check_jit, check_vmap

# `a` has shape (2, 3, 4), `b` (4, 3), `v` (4,) and `z`, which is complex, (2, 4).
CALLS = [
    "[xp.tensordot(a, b, axes) for axes in (0, 1, (1, 1), ([2, -2], [0, 1]), ([], []))]",
    "xp.tensordot(b, b), xp.isscalar(xp.tensordot(b, b)), xp.tensordot([1, 2], 3, 0)",
    "xp.tensordot(a[:, :, :0], b[:0], 1), xp.tensordot(a, b, 1).strides",
    "xp.tensordot(a, b)",
    "xp.tensordot(a, b, ([1, 2], [1]))",
    "xp.inner(a, v), xp.inner(v, a), xp.inner(a, z), xp.inner(2, b), xp.inner(b, 2)",
    "xp.isscalar(xp.inner(v, v)), xp.inner([1, 2], [3, 4])",
    "xp.inner(a, b)",
    "xp.vdot(z, z[::-1]), xp.vdot(b, a[0]), xp.vdot(b.T, b), xp.vdot(2, 3j), xp.vdot([], [])",
    "xp.vdot(a, b)",
    "xp.vecdot(z[:, None], a), xp.vecdot(v, v), xp.isscalar(xp.vecdot(v, v))",
    "xp.vecdot(b, v, axis=0), xp.vecdot(a, b.T, axis=-2, keepdims=True)",
    "xp.vecdot(a, v, dtype=complex), xp.vecdot(a, v, out=xp.ones((5, 2, 3), 'float32'))",
    "xp.vecdot(a, v[:1])",
    "xp.vecdot(a, 2)",
    "xp.vecdot(a, v, axis=1)",
    "xp.vecdot(a, v, dtype=int)",
    "xp.vecdot(z, v, out=xp.ones(2))",
    "xp.matvec(a, z), xp.matvec(b.T, z), xp.matvec(a, v), xp.matvec(a[0], v, xp.ones(3))",
    "xp.matvec(v, v)",
    "xp.matvec(b, v)",
    "xp.vecmat(z, b), xp.vecmat(z, a.mT), xp.vecmat(v, b)",
    "xp.kron(a, b), xp.kron(b.T, a), xp.kron(v, z), xp.kron(2, b), xp.kron(2, 3)",
    "xp.kron(b[:0], b), xp.kron(b.T, b).strides, xp.kron([1, 2], [[1], [3]])",
    "xp.cross(b, b[::-1]), xp.cross([1, 2, 3], [4, 5, 7]), xp.cross(a, b, axisa=1, axisc=0)",
    "xp.cross(a, a[::-1], axis=1), xp.cross(b, b[0]).strides",
    pytest.param(
        "xp.cross(b[:, :2], b), xp.cross(b, b[::-1, 1:]), xp.cross([1, 2], [3, 5])",
        marks=before_numpy(2, 5),
    ),
    "xp.cross(a, a)",
    "xp.cross(1, b)",
    "xp.cross(b, b, axisc=2)",
    "xp.cross(b, b[:3])",
    "xp.trace(b), a.trace(1, -1, 1), xp.trace(a, -9), xp.trace([[1, 2], [3, 4]], dtype=float)",
    "xp.trace(a, out=xp.ones(4)), xp.isscalar(b.trace())",
    "xp.trace(v)",
    "xp.dot(a, a.mT), xp.dot(v, a.mT), a.dot(v)",
]


@pytest.mark.parametrize("call", CALLS)
@same_as_numpy(signed_zero=False)
def test_product_or_its_error_is_numpys(xp, call):
    z = ramp(xp, 2, 4) + 1j * ramp(xp, 2, 4, step=5)
    arrays = {"a": ramp(xp, 2, 3, 4), "b": ramp(xp, 4, 3), "v": ramp(xp, 4), "z": z}
    return outcome(eval, call, {"xp": xp, **arrays})


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@same_as_numpy(signed_zero=False)
def test_each_dtype_gives_numpys(xp, dtype):
    a, b = (ramp(xp, 1500, 3, dtype=dtype, step=step, span=5) for step in (2, 3))
    functions = [xp.tensordot, xp.vdot, xp.vecdot, xp.cross]
    with_a_matrix = [xp.inner, xp.kron, xp.vecmat, lambda x, y: xp.matvec(y, x)]
    return (
        [outcome(function, a, b) for function in functions],
        [function(a, b[:3]) for function in with_a_matrix],
        a.trace(),
    )


def test_cross_warns_of_vectors_in_the_plane_at_the_callers_line():
    with pytest.warns(DeprecationWarning, match="2-dimensional") as caught:
        plait.cross([1, 0], [0, 1])
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "name", ["tensordot", "inner", "vdot", "vecdot", "matvec", "vecmat", "kron", "cross", "trace"]
)
def test_derivatives_vmap_and_jit_follow(name):
    def program(xp, a, b):
        return xp.trace(a * b, 1) if name == "trace" else getattr(xp, name)(a, b)

    rng = numpy.random.default_rng(0)
    examples = [list(rng.normal(size=(2, 3, 3, 2)) @ [1, 1j]) for _ in range(2)]
    check_first_order(program, examples[0], rng)
    check_vmap(lambda *xs: program(plait, *xs), examples, [1, 0])
    check_jit(lambda *xs: program(plait, *xs), examples)
