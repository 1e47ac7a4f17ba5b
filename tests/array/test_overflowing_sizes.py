"""Whatever takes a shape or a count refuses one whose size is beyond 64 bits, and never wraps."""

import pytest

import plait

REFUSALS = (ValueError, OverflowError, MemoryError)

# Times 4, or times the 8 bytes of an element, each of these wraps around to something small.
COUNTS = [2**61, 2**62, 2**62 + 1, 2**63 - 1, 2**63, 2**64 + 1]

BY_SHAPE = """
    empty(s); zeros(s); ones(s); full(s, 1); ndarray(s); empty((0, *s)); indices(s)
    empty_like(x, shape=s); zeros_like(x, shape=s); ones_like(x, shape=s); full_like(x, 1, shape=s)
    broadcast_to(x, (*s, 4)); x.reshape(s); x[:0].reshape(*s, 0); x[:0].reshape(*s, -1)
    resize(x, s); x.copy().resize(s); tile(x, s); fromfunction(add, s); fft.fft2(m, s)
    unravel_index(i, s); ravel_multi_index((i, i), s); lib.stride_tricks.as_strided(x, s, (0, 0))
    random.default_rng(0).random(s); random.default_rng(0).integers(0, 5, s); random.rand(*s)
"""
BY_COUNT = """
    eye(n); eye(4, n); identity(n); tri(4, n); diag(x, n); diagflat(x, n); vander(x, n)
    arange(n); arange(-n, n); arange(0, n, 1e-9); linspace(x, x, n); logspace(0, 1, n)
    geomspace(1, 2, n); mgrid[:n, :n]; ogrid[:n]; r_[:n]; x.reshape(n, 4, -1); resize(x, n)
    tile(x, n); repeat(x, n); repeat(x, [n] * 4); repeat(m, n, axis=1); pad(x, n)
    pad(m, n, 'wrap'); pad(m, n, 'edge'); pad(m, n, 'reflect'); bincount(i, minlength=n)
    hanning(n); hamming(n); bartlett(n); blackman(n); kaiser(n, 1); diag_indices(n)
    tril_indices(n); triu_indices(4, 0, n); mask_indices(n, triu); fft.fft(x, n); fft.rfft(m, n)
    fft.irfft(x, n); fft.fftfreq(n); fft.rfftfreq(n); unpackbits(i.astype('u1'), count=n)
    fromiter([1], float, n); frombuffer(b'12345678', count=n); frombuffer(b'12345678', offset=n)
    lib.stride_tricks.sliding_window_view(x, n)
"""
# These make an array or a packed value of the count, and so need one that fits 64 bits.
BY_SHORT_COUNT = """
    histogram(x, n); histogram2d(x, x, n); histogramdd(m, n); histogram_bin_edges(x, n)
    nn.conv2d(image, image, padding=n); nn.conv2d(image, image, dilation=n)
    nn.max_pool2d(image, n, padding=n // 2); nn.avg_pool2d(image, n, padding=n // 2)
    ffi.get_function('op.zeros')([n, n]); ffi.get_function('op.broadcast_to')(x, [n, n, 4])
"""
# `long` and `zero` have 2**32 elements, and `most` has 2**62 bytes. All are broadcasts.
BY_OPERANDS = """
    long[:, None] + long; outer(long, long); add.outer(long, long); kron(long, long)
    long[:, None] @ long[None]; einsum('i,j->ij', long, long); tensordot(long, long, 0)
    meshgrid(long, long); broadcast_arrays(long[:, None], long); where(long[:, None], long, 0)
    diag(long); zeros((2**32, 0)) @ zeros((0, 2**32))
    lib.stride_tricks.sliding_window_view(long, 2**31)
    m[zero[:, None], zero]; take(long[:, None], zero, axis=1); long[:, None][:, zero]
    linalg.svd(long[:, None]); linalg.qr(long[:, None], 'complete')
    vmap(lambda a: a + long)(long); jacobian(lambda a: a)(long)
    concatenate([most] * 4); stack([most] * 16); block([most] * 4); array([most] * 4)
    most.astype('complex128'); most + 1.5; most.cumsum(); most.argsort(); most.argpartition(1)
    most[None].sum(axis=0); most[None].argmax(axis=0); most[None].mean(axis=0)
    searchsorted(x, most)
"""


def each_of(calls):
    return pytest.mark.parametrize(
        "call", [call for line in calls.strip().splitlines() for call in line.strip().split("; ")]
    )


def assert_refused(call, **sizes):
    x = plait.arange(4.0)
    scope = {"x": x, "m": x.reshape(2, 2), "i": plait.arange(4), "image": x.reshape(1, 1, 2, 2)}
    scope["long"] = plait.broadcast_to(x[1], 2**32)
    scope["zero"] = plait.broadcast_to(plait.array(0), 2**32)
    scope["most"] = plait.broadcast_to(plait.array(1, "uint8"), 2**62)
    names = compile(call, "<call>", "eval").co_names
    scope = {name: getattr(plait, name) for name in names if name in dir(plait)} | scope | sizes
    with pytest.raises(REFUSALS):
        eval(call, scope)


@each_of(BY_SHAPE)
def test_a_shape_whose_size_overflows_is_refused(call):
    for n in [2**32, *COUNTS]:
        assert_refused(call, s=(n, n))
    assert_refused(call, s=(2**62 + 1, 4))


@each_of(BY_COUNT)
def test_a_count_whose_size_overflows_is_refused(call):
    for n in COUNTS:
        assert_refused(call, n=n)


@each_of(BY_SHORT_COUNT)
def test_a_count_that_fits_64_bits_but_whose_size_does_not_is_refused(call):
    for n in COUNTS:
        if n < 2**63:
            assert_refused(call, n=n)


@each_of(BY_OPERANDS)
def test_a_result_whose_size_overflows_is_refused(call):
    assert_refused(call)
