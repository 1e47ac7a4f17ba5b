"""Formulas mean what Python takes them to mean."""

import random

import numpy
import pytest

from plait import sym

ARRAYS = {"a": numpy.array([3, -7, 2]), "b": numpy.array([1, 2, 5]), "θ": numpy.float32([1, 2, 4])}


def check(formula):
    with numpy.errstate(all="ignore"):
        want = numpy.asarray(eval(formula, vars(numpy) | ARRAYS))
    [got] = sym.parse(formula).eval(**ARRAYS)
    numpy.testing.assert_allclose(got, want, rtol=1e-6, strict=True, err_msg=formula)


@pytest.mark.parametrize(
    "formula",
    [
        *("-a ** 2", "2 ** -θ ** 2", "θ ** 2 ** -1", "a - b - 1", "a / b * 2", "a @ b + 1", "--+a"),
        *("θ * (1 / 3)", "θ * 10 ** 30", "a * (7 // -2) + 7 % -2", "a + (1 < 2)", "3", "2 ** 0.5"),
        *(".5e+1 * θ + 1_000 - 2.", "(a > 0) == (b < 5)", "a + 1 < b << 1 | 1"),
        *("tanh(θ * a + b)", "where(a > 0, a, -b,)", "sum(a, axis=0, keepdims=True)"),
        *("reshape(a, (3, 1)) * concatenate([a, b])", "astype(a, 'float32')", " a\n"),
    ],
)
def test_a_formula_agrees_with_python(formula):
    check(formula)


def test_random_runs_of_operators_have_pythons_precedence():
    rng = random.Random(0)
    for _ in range(200):
        formula = "a"
        for _ in range(5):
            step = rng.choice(
                ["+ ~a", "- b", "* -a", "// b", "% b", "| a", "^ b", "& 6", "* b ** 2"]
            )
            formula = f"({formula}) >> 1" if rng.random() < 0.1 and step == "- b" else formula
            formula = f"({formula}) {step}" if formula.endswith(">> 1") else f"{formula} {step}"
        check(formula)


def test_commas_make_a_group_and_scopes_apply():
    with sym.Prefix("p_"), sym.AttrScope(k="v"):
        y = sym.parse("w * x + b, x")
    assert y.list_arguments() == ["w", "x", "b"]
    assert (len(y), y[0].name[:5], y[0].attr("k")) == (2, "p_add", "v")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("", "no output"),
        ("θ +", "character 4: expected a value, found the end"),
        ("(x", r'expected "\)"'),
        ("x y", 'expected an operator, found "y"'),
        ("2x", "not a decimal number"),
        ("1 < x < 2", "don't chain"),
        ("__import__('os')", 'unknown function "__import__"'),
        ("assign(x, 1)", "unknown function"),
        ("x.__class__", 'found "."'),
        ("lambda: 0", 'no "lambda"'),
        ("x + 'text'", "only arrays and numbers"),
        ("'text", "never ends"),
        ("tanh(x, x)", "too many"),
        ("tanh()", "missing"),
        ("sum(axis=0, x)", "with a name"),
        ("x + 1.5 & 2.5 @ 1", "cannot parse"),
        pytest.param("(" * 100_000, "nested more than 200", id="parentheses"),
        pytest.param("-" * 100_000, "nested more than 200", id="signs"),
    ],
)
def test_anything_else_is_a_value_error(formula, message):
    with pytest.raises(ValueError, match=message):
        sym.parse(formula)
