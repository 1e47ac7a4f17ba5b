"""`einsum` and `einsum_path`."""

import numpy
import pytest

import plait
from harness import DTYPES, assert_same, outcome, raised, ramp, same_as_numpy
from transform.numerical import check_first_order, check_jit, check_vmap

SMALL = dict(zip("abcdijklIJ", [2, 3, 4, 5, 3, 4, 5, 2, 2, 3], strict=True))
LARGE = dict(zip("abcdijklIJ", [7, 9, 5, 6, 23, 19, 17, 6, 11, 13], strict=True))

EQUATIONS = [
    *("i", "i->", "ij", "ji", "ij->j", "ii", "ii->i", "iji->j", "iij->ji", "iii", "Ji", "jIa"),
    *(",", ",ij", "i,i", "i,j", "ij,ij->ij", "ij,ji->", "ij,ij->i", "ij,ij->j", "ij,j", "i,ij"),
    *("ij,jk", "ij,jk->ki", "jk,ij->ik", "ij,kj->ik", "ij,jk->i", "ij,kl->", "ii,ij->j"),
    *("bij,bjk->bik", "bij,bj->bi", "ijb,jkb->ikb", "ibj,jbk->bki", "abij,abkj->abik"),
    *("aibj,akbj->abik", "ijk,jil->kl", "aij,jk->aik", "ajb,jk->abk", "ijk,j->ik", "ijk,ik->j"),
    *("i,ij,j", "ij,jk,kl", "ij,ij,ij->i", "ij,jk,ki->", "bi,ijk,bj->bk", "ia,ib,ic->abc"),
    *("ia,jb,abcd,kc,ld->ijkl", "ab,bc,cd,di,ij,jk,kl,la", " i j , j k -> i k "),
]


def operands_of(xp, equation, lengths=SMALL, dtype="float64"):
    terms = equation.replace(" ", "").partition("->")[0].split(",")
    shapes = [[lengths[label] for label in term] for term in terms]
    return [ramp(xp, *shape, dtype=dtype, step=3 + i, span=7) for i, shape in enumerate(shapes)]


@pytest.mark.parametrize("lengths", [SMALL, LARGE], ids=["small", "large"])
@pytest.mark.parametrize("equation", EQUATIONS)
@same_as_numpy(signed_zero=False)
def test_equation_gives_numpys_result_in_any_layout(xp, equation, lengths):
    operands = operands_of(xp, equation, lengths)
    optimize = xp is numpy and len(operands) > 3
    layouts = [operands, [x.copy("F") for x in operands], [xp.flip(x) for x in operands]]
    return [xp.einsum(equation, *arrays, optimize=optimize) for arrays in layouts]


def test_random_equations_with_ellipses_and_broadcasting_give_numpys_result_or_error():
    rng = numpy.random.default_rng(0)
    successes = 0
    for _ in range(1500):
        lengths = dict(zip("aBcdexy", rng.choice([0, 1, 2, 2, 3, 3, 3, 4, 4, 9], 7), strict=True))
        terms, arrays = [], []
        for _ in range(rng.integers(1, 5)):
            labels = rng.choice(list("aBcde"), rng.integers(0, 4)).tolist()
            shape = [lengths[label] if rng.random() < 0.9 else 1 for label in labels]
            if rng.random() < 0.3:
                place = rng.integers(len(labels) + 1)
                labels.insert(place, "...")
                shape[place:place] = [lengths["x"], lengths["y"]][rng.integers(3) :]
            terms.append("".join(labels))
            arrays.append(rng.integers(-3, 4, shape).astype(float))
        equation = ",".join(terms)
        if rng.random() < 0.7:
            known = [label for label in ("a", "B", "c", "d", "e", "...") if label in equation]
            equation += "->" + "".join(x for x in rng.permutation(known) if rng.random() < 0.6)
        want = outcome(numpy.einsum, equation, *arrays)
        # NumPy overlooks a diagonal's unequal axes if the first of them is empty.
        got = outcome(plait.einsum, equation, *map(plait.array, arrays))
        if got is not ValueError or all(x.size for x in arrays):
            assert_same(got, want, signed_zero=False, path=equation)
        successes += got is not ValueError
    assert successes > 1000


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@same_as_numpy(signed_zero=False)
def test_the_dtype_is_kept_and_integers_wrap(xp, dtype):
    equations = ["ij->i", "ii", "ij,jk", "ij,ij->i", "ij,j", "i,j", "ij,k->i"]
    return [xp.einsum(each, *operands_of(xp, each, LARGE, dtype)) for each in equations]


CALLS = [
    "xp.einsum(a, [0, 1], b, [1, 2]), xp.einsum(a, [..., 30], b, [30, 2], [2, ...])",
    "xp.einsum(a, [27, 3]), xp.einsum(a, [0, 1], []), xp.einsum(b'ij->j', a)",
    "xp.einsum('i,i', [1, 2], (3.0, 4.0)), xp.einsum(',ij', 2, a.astype('int8'))",
    "xp.isscalar(xp.einsum('ij,ij', a, a)), xp.isscalar(xp.einsum('', 3))",
    "xp.einsum('ij,jk', a.astype('int8'), b.astype('uint8'))",
    "xp.einsum('ij,jk', a, b, dtype=complex), xp.einsum('ij->i', a > 0, dtype=int)",
    "xp.einsum('ij,jk', a / 3, b, dtype=int, casting='unsafe')",
    "xp.einsum('ij,jk', a, b, dtype='float32')",
    "xp.einsum('ij,jk', a, b.astype('float32'), casting='no')",
    "xp.einsum('ij,jk', a, b, out=(o := xp.ones((3, 5), complex))) is o, o",
    "xp.einsum('ij->ji', a, out=xp.ones((4, 3))), xp.einsum('ij->', a, out=xp.ones(()))",
    "xp.einsum('ij,jk', a, b, out=xp.ones((3, 5), 'float32'))",
    "xp.einsum('ij,jk', a, b, out=xp.ones((5, 3)))",
    "xp.einsum('ij,jk', a, b, out=[])",
    "[xp.einsum('ij,jk->ki', a, b, order=order).strides for order in 'CFA']",
    "xp.einsum('ij,jk', a, b, order='Z')",
    "[xp.einsum('ij,jk,lk', a, b, b, optimize=o) for o in (True, 'optimal', ('greedy', 9))]",
    "xp.einsum('ij,jk,lk', a, b, b, optimize=['einsum_path', (1, 2), (0, 1)])",
    "xp.einsum('ij,jk,lk', a, b, b, optimize=['einsum_path', (0, 1, 2)])",
    "xp.einsum('ij,jk,lk', a, b, b, optimize=['einsum_path', (0, 1)])",
    "xp.einsum('ij,jk,lk', a, b, b, optimize='quick')",
    "xp.einsum('ij,jk', a, b, optimize=3)",
    "xp.einsum_path('ij,jk,lk', a, b, b), xp.einsum_path(a, [0, 1], b, [1, 2], optimize=False)",
    *(f"xp.einsum({bad!r}, a, b)" for bad in ("ij", "ij,ij", "ij,j", "ij,jkl", "i1,jk", "ii,jk")),
    *(f"xp.einsum('ij,jk{bad}', a, b)" for bad in ("->ii", "->z", "-ik", "->i.k", "->i->k")),
    "xp.einsum('...j,jk->k', a, b)",
    "xp.einsum('......', a)",
    "xp.einsum(a, [0, 52])",
    "xp.einsum(a, [0, 'j'])",
    "xp.einsum('ij')",
]


@pytest.mark.parametrize("call", CALLS)
@same_as_numpy(signed_zero=False)
def test_option_or_its_error_is_numpys(xp, call):
    return outcome(eval, call, {"xp": xp, "a": ramp(xp, 3, 4), "b": ramp(xp, 4, 5)})


@same_as_numpy
def test_one_operand_with_nothing_to_sum_gives_a_view(xp):
    a = ramp(xp, 3, 3, 1)
    xp.einsum("iij->ji", a)[...] = 7
    xp.einsum("ijk->jik", a)[0, 1] = 8
    xp.einsum("ijk->ij", a)[...] = 9  # This one is a sum, though of one element.
    frozen = xp.einsum("ii->i", xp.broadcast_to(a[0, :, 0], (3, 3)))
    return a, raised(frozen.fill, 0)


@same_as_numpy(signed_zero=False)
def test_the_output_may_be_an_operand(xp):
    a = ramp(xp, 70, 70)
    return xp.einsum("ij,jk", a, a, out=a)


def kernels_of(equation, *shapes):
    operands = [ramp(plait, *shape) for shape in shapes]
    with plait.profile() as profile:
        plait.eval(plait.einsum(equation, *operands))
    return profile.kernels


def test_a_chain_is_contracted_from_its_thin_end():
    for count in (3, 9):
        equation = (
            ",".join("abcdefghij"[i : i + 2] for i in range(count)) + "," + "abcdefghij"[count]
        )
        kernels = kernels_of(equation, *[(90, 90)] * count, (90,))
        assert [kernel.bytes_written for kernel in kernels] == [90 * 8] * count


def test_a_matrix_product_goes_to_matmul_and_row_products_make_one_loop():
    assert [kernel.name for kernel in kernels_of("bij,bkj->bik", *[(3, 50, 60)] * 2)] == ["matmul"]
    (kernel,) = kernels_of("ij,ij,ij->i", *[(100, 200)] * 3)
    assert kernel.bytes_written == 100 * 8


@pytest.mark.parametrize(("rows", "depth"), [(3, 3), (20, 3), (5, 5), (7, 6), (2, 16), (12, 12)])
def test_small_matrices_times_vectors_go_to_matmul_unless_the_sum_is_short(rows, depth):
    shapes = (900, rows, depth), (900, depth)
    (kernel,) = kernels_of("eij,ej->ei", *shapes)
    assert (kernel.name == "matmul") == (depth > 4)
    got, want = (xp.einsum("eij,ej->ei", *(ramp(xp, *s) for s in shapes)) for xp in (plait, numpy))
    assert_same(got, want, signed_zero=False)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("equation", ["iji->ij", "ii", "bij,bjk->kbi", "ij,ij->i", "ii,ij,jk->k"])
def test_derivatives_vmap_and_jit_follow(equation, dtype):
    rng = numpy.random.default_rng(0)
    shapes = [x.shape for x in operands_of(numpy, equation)]
    examples = [[rng.normal(size=shape).astype(dtype) for shape in shapes] for _ in range(2)]
    check_first_order(lambda xp, *xs: xp.einsum(equation, *xs), examples[0], rng)
    check_vmap(lambda *xs: plait.einsum(equation, *xs), examples, [1, None, 0][: len(shapes)])
    check_jit(lambda *xs: plait.einsum(equation, *xs), examples)


def test_objects_go_to_numpy(monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "allow")
    huge = numpy.array([2**70, 1], object)
    assert plait.einsum("i,i", huge, huge) == 2**140 + 1
    assert plait.einsum("i,i", plait.array([2**62]), [4], dtype=object) == 2**64
