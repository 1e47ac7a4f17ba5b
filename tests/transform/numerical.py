"""Checks plait's transforms against finite differences in NumPy, loops and plain calls.

A *program* takes `xp` and some arrays, returns one array, and may write to its arguments.
"""

import functools

import numpy

import plait

FIRST_STEP = 1e-6  # Near the cube root of epsilon, which balances truncation and rounding.
SECOND_STEP = 1e-4  # Likewise the fourth root.


def to_plait(arrays):
    return tuple(plait.array(array) for array in arrays)


def in_plait(program):
    return functools.partial(program, plait)


def in_numpy(program, arguments):
    return numpy.array(program(numpy, *(numpy.array(argument) for argument in arguments)))


def noise_like(rng, array):
    parts = rng.uniform(-1, 1, (2, *array.shape))
    return numpy.array(
        parts[0] + 1j * parts[1] if array.dtype.kind == "c" else parts[0], array.dtype
    )


def assert_close(got, want, tolerance):
    """The shapes and dtypes are the same, and errors are small beside the largest element."""
    got, want = numpy.array(got), numpy.array(want)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    if want.dtype.kind not in "fc":
        numpy.testing.assert_array_equal(got, want)
        return
    assert numpy.isfinite(want).all()
    numpy.testing.assert_allclose(got, want, rtol=0, atol=tolerance * abs(want).max(initial=1))


def inner(xs, ys):
    """The inner product of two lists of arrays, with a complex number as a pair of reals."""
    return sum((x.conj() * y).real.sum() for x, y in zip(xs, ys, strict=True))


def difference(function, directions, step):
    """The central difference of a function of a list of arrays, as another such function."""

    def derivative(point):
        ahead, behind = (
            function([x + sign * step * d for x, d in zip(point, directions, strict=True)])
            for sign in (1, -1)
        )
        return (ahead - behind) / (2 * step)

    return derivative


def check_first_order(program, arguments, rng):
    """jvp gives NumPy's differences, and vjp is its adjoint, in each argument and in all."""
    value = in_numpy(program, arguments)
    cotangent = noise_like(rng, value)
    output, pullback = plait.vjp(in_plait(program), *to_plait(arguments))
    assert_close(output, value, 1e-12)
    gradients = [numpy.array(gradient) for gradient in pullback(plait.array(cotangent))]
    assert [(g.shape, g.dtype) for g in gradients] == [(x.shape, x.dtype) for x in arguments]

    positions = range(len(arguments))
    for moving in sorted({tuple(positions), *((position,) for position in positions)}):
        part = holding_the_rest(program, arguments, moving)
        point = [arguments[position] for position in moving]
        directions = [noise_like(rng, x) for x in point]
        output, tangent = plait.jvp(in_plait(part), to_plait(point), to_plait(directions))
        assert_close(output, value, 1e-12)
        slope = difference(functools.partial(in_numpy, part), directions, FIRST_STEP)(point)
        assert_close(tangent, slope, 1e-6)
        pulled = inner([gradients[position] for position in moving], directions)
        assert_close(pulled, inner([cotangent], [numpy.array(tangent)]), 1e-9)


def holding_the_rest(program, arguments, moving):
    """The program as a function of the arguments at some positions."""

    def part(xp, *given):
        replaced = dict(zip(moving, given, strict=True))
        return program(xp, *(replaced.get(i, xp.array(x)) for i, x in enumerate(arguments)))

    return part


def check_second_order(program, arguments, rng):
    """All four nestings of the two modes give NumPy's mixed second difference."""
    function = in_plait(program)
    first, second = ([noise_like(rng, x) for x in arguments] for _ in range(2))
    slope = difference(functools.partial(in_numpy, program), first, SECOND_STEP)
    expected = difference(slope, second, SECOND_STEP)(arguments)
    weights = to_plait([noise_like(rng, expected)])
    point, first, second = map(to_plait, (arguments, first, second))
    every = tuple(range(len(arguments)))

    def forward(*xs):
        return plait.jvp(function, xs, first)[1]

    def weighed_forward(*xs):
        return inner(weights, [forward(*xs)])

    def weighed_reverse(*xs):
        return inner(plait.vjp(function, *xs)[1](*weights), first)

    curvature = plait.jvp(forward, point, second)[1]
    assert_close(curvature, expected, 1e-4)
    for nested in (
        plait.jvp(weighed_reverse, point, second)[1],
        inner(plait.grad(weighed_forward, every)(*point), second),
        inner(plait.grad(weighed_reverse, every)(*point), second),
    ):
        assert_close(nested, inner(weights, [curvature]), 1e-9)


def check_vmap(function, examples, in_axes, tolerance=1e-12):
    """vmap equals a loop over lists of arguments. One that isn't mapped comes from the first."""
    columns = list(zip(zip(*examples, strict=True), in_axes, strict=True))
    batch = [xs[0] if axis is None else numpy.stack(xs, axis) for xs, axis in columns]
    looped = [
        numpy.array(function(*to_plait(xs[0 if axis is None else i] for xs, axis in columns)))
        for i in range(len(examples))
    ]

    def on_copies(*xs):  # An argument that all examples share can't take their different values.
        return function(*(x.copy() if a is None else x for x, a in zip(xs, in_axes, strict=True)))

    mapped = plait.vmap(on_copies, tuple(in_axes))(*to_plait(batch))
    assert_close(mapped, numpy.stack(looped), tolerance)


def check_jit(function, examples):
    """One trace serves all lists of arguments, with the results and writes of a plain call."""
    traces = []

    def counted(*xs):
        traces.append(None)
        return function(*xs)

    compiled = plait.jit(counted)
    calls = [(to_plait(arguments), to_plait(arguments)) for arguments in examples]
    # Nothing is compared until the end, so that a replay which reuses an earlier result shows.
    results = [(compiled(*ours), function(*plain)) for ours, plain in calls]
    assert len(traces) == 1
    for (got, want), (ours, plain) in zip(results, calls, strict=True):
        for pair in zip((got, *ours), (want, *plain), strict=True):
            assert_close(*pair, 1e-12)


def flat_gradient(function):
    """The gradient of a curved function of the result, for all arguments end to end."""

    def loss(*xs):
        return plait.sin(function(*xs)).real.sum()

    def gradient(*xs):
        parts = plait.grad(loss, tuple(range(len(xs))))(*xs)
        return plait.concatenate([part.ravel() for part in parts])

    return gradient
