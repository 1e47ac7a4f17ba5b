"""Reads the subscripts of `einsum`, and gives every axis of every operand a one-letter label."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from collections.abc import Sequence

# In the order of the numbers that stand for them, which is also that of an implicit output.
_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
_ELLIPSIS = "..."

# The axes under an ellipsis are labelled from here on, which is beyond every letter.
_FIRST_HIDDEN_LABEL = 128


class Equation(NamedTuple):
    terms: tuple[str, ...]
    output: str
    lengths: dict[str, int]  # After broadcasting.


def split_arguments(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """The subscripts and the operands, from either of the two ways of calling."""
    if len(arguments) < 2:
        raise ValueError("einsum needs subscripts and at least one operand")
    first = arguments[0]
    if isinstance(first, str | bytes):
        return first if isinstance(first, str) else first.decode(), arguments[1:]
    subscripts = ",".join(map(_spell, arguments[1::2]))
    if len(arguments) % 2 == 0:
        return subscripts, arguments[::2]
    return f"{subscripts}->{_spell(arguments[-1])}", arguments[:-1:2]


def _spell(sublist: Any) -> str:
    return "".join(_ELLIPSIS if item is ... else _letter(item) for item in sublist)


def _letter(item: Any) -> str:
    number = operator.index(item)
    if not 0 <= number < len(_LETTERS):
        raise ValueError(f"einsum: subscript {number} is not in the range [0, {len(_LETTERS)})")
    return _LETTERS[number]


def _letters_of(term: str, subscripts: str) -> str:
    letters = term.replace(_ELLIPSIS, "", 1)
    for letter in letters:
        if letter not in _LETTERS:
            raise ValueError(
                f"einsum: invalid subscript {letter!r} in {subscripts!r};"
                " a term has letters and at most one '...'"
            )
    return letters


def _hidden_labels(count: int) -> str:
    """They are numbered from the right, as broadcasting aligns them."""
    return "".join(chr(_FIRST_HIDDEN_LABEL + index) for index in reversed(range(count)))


def _input_labels(term: str, shape: tuple[int, ...], subscripts: str) -> str:
    spare = len(shape) - len(_letters_of(term, subscripts))
    if spare < 0 or (spare > 0 and _ELLIPSIS not in term):
        raise ValueError(
            f"einsum: the term {term!r} of {subscripts!r} doesn't fit an operand of shape {shape}"
        )
    labels = term.replace(_ELLIPSIS, _hidden_labels(spare))
    for label, length in zip(labels, shape, strict=True):
        if length != shape[labels.index(label)]:
            raise ValueError(
                f"einsum: the axes that {term!r} labels {label!r} differ in length in shape {shape}"
            )
    return labels


def _output_labels(term: str | None, inputs: str, subscripts: str, sums_ellipsis: bool) -> str:
    hidden = _hidden_labels(len(set(inputs).difference(_LETTERS)))
    if term is None:
        return hidden + "".join(letter for letter in _LETTERS if inputs.count(letter) == 1)
    for letter in _letters_of(term, subscripts):
        if term.count(letter) > 1:
            raise ValueError(f"einsum: the output of {subscripts!r} repeats {letter!r}")
        if letter not in inputs:
            raise ValueError(f"einsum: the output of {subscripts!r} has {letter!r}, but no input")
    if hidden and _ELLIPSIS not in term and not sums_ellipsis:
        raise ValueError(f"einsum: the output of {subscripts!r} has no '...' for the extra axes")
    return term.replace(_ELLIPSIS, hidden)


def _lengths(
    terms: Sequence[str], shapes: Sequence[tuple[int, ...]], subscripts: str
) -> dict[str, int]:
    lengths: dict[str, int] = {}
    for term, shape in zip(terms, shapes, strict=True):
        for label, length in zip(term, shape, strict=True):
            if lengths.get(label, 1) == 1:
                lengths[label] = length
            elif length not in (1, lengths[label]):
                raise ValueError(
                    f"einsum: operands could not be broadcast together as {subscripts!r},"
                    f" with shapes {' '.join(map(str, shapes))}"
                )
    return lengths


def parse(subscripts: str, shapes: Sequence[tuple[int, ...]], sums_ellipsis: bool) -> Equation:
    """With `sums_ellipsis`, an output may leave out the ellipsis, as it may any letter."""
    left, arrow, right = subscripts.replace(" ", "").partition("->")
    written = left.split(",")
    if len(written) != len(shapes):
        raise ValueError(
            f"einsum: {subscripts!r} has terms for {len(written)} operands, found {len(shapes)}"
        )
    terms = tuple(
        _input_labels(term, shape, subscripts) for term, shape in zip(written, shapes, strict=True)
    )
    output = _output_labels(right if arrow else None, "".join(terms), subscripts, sums_ellipsis)
    return Equation(terms, output, _lengths(terms, shapes, subscripts))
