"""Scaled dot-product attention."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy

import plait
from plait._core import ndarray
from plait.nn._arguments import check_probability, real, widened
from plait.nn._dropout import dropout
from plait.nn._softmax import finite_peak

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def attention(
    query: ArrayLike,
    key: ArrayLike,
    value: ArrayLike,
    attn_mask: ArrayLike | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
) -> ndarray:
    """`softmax(scale * query @ key.mT) @ value`, where `scale` defaults to `1 / sqrt(features)`.

    The shapes are (..., queries, features), (..., keys, features) and (..., keys, outputs).
    `attn_mask` broadcasts to (..., queries, keys): if bool it says which keys a query may see, and
    if floating it is added to the scores. With `is_causal`, query `i` sees only keys 0 to `i`.
    A query that sees no key gives zeros.
    """
    queries, dtype = widened("attention", query)
    keys, values = (real("attention", x).astype(queries.dtype, copy=False) for x in (key, value))
    _check_shapes(queries.shape, keys.shape, values.shape)
    check_probability("attention", "dropout_p", dropout_p)

    if scale is None:
        scale = 1 / math.sqrt(max(queries.shape[-1], 1))
    scores = (queries @ keys.mT) * scale
    if attn_mask is not None:
        scores = _masked(scores, plait.asarray(attn_mask))
    if is_causal:
        rows, columns = map(plait.arange, scores.shape[-2:])
        scores = _masked(scores, columns <= rows[:, None])

    powers = plait.exp(scores - finite_peak(scores, -1))
    totals = powers.sum(-1, keepdims=True)
    weights = dropout(powers / plait.where(totals == 0, 1, totals), dropout_p)
    return (weights @ values).astype(dtype, copy=False)


def _check_shapes(query: tuple[int, ...], key: tuple[int, ...], value: tuple[int, ...]) -> None:
    if min(map(len, (query, key, value))) < 2 or query[-1] != key[-1] or key[-2] != value[-2]:
        raise ValueError(
            "attention: expected shapes (..., queries, features), (..., keys, features) and"
            f" (..., keys, outputs), found {query}, {key} and {value}"
        )


def _masked(scores: ndarray, mask: ndarray) -> ndarray:
    if mask.dtype.kind not in "bf":
        raise TypeError(f"attention: attn_mask must be bool or floating, found {mask.dtype}")
    sizes = zip(reversed(mask.shape), reversed(scores.shape), strict=False)
    if mask.ndim > scores.ndim or any(size not in (1, wanted) for size, wanted in sizes):
        raise ValueError(
            f"attention: attn_mask of shape {mask.shape} does not broadcast to {scores.shape}"
        )
    if mask.dtype == numpy.bool:
        return plait.where(mask, scores, -math.inf)
    return scores + mask.astype(scores.dtype, copy=False)
