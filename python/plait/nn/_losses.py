"""The loss of a classifier."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import plait
from plait import _core
from plait._core import ndarray
from plait.nn._arguments import check_probability, is_always_zero, parameter, real, widened
from plait.nn._softmax import log_softmax

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def cross_entropy(
    input: ArrayLike,
    target: ArrayLike,
    weight: ArrayLike | None = None,
    *,
    ignore_index: int = -100,
    reduction: Literal["none", "mean", "sum"] = "mean",
    label_smoothing: float = 0.0,
) -> ndarray:
    """The cross entropy between `softmax(input)` and `target`.

    `input` holds logits, of shape (classes,) or (batch, classes, ...). `target` holds either
    probabilities, in the same shape, or the integer index of a class, without the class axis.
    `weight` scales each class's share. With indices, the mean is over the targets' weights, and
    leaves out targets equal to `ignore_index`. `label_smoothing` moves that much of each target's
    probability to the uniform distribution.
    """
    logits, dtype = widened("cross_entropy", input)
    targets = real("cross_entropy", target)
    check_probability("cross_entropy", "label_smoothing", label_smoothing)
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(
            f"cross_entropy: reduction must be 'none', 'mean' or 'sum', found {reduction!r}"
        )
    if logits.ndim == 0:
        raise ValueError("cross_entropy: the input needs an axis of classes, found shape ()")

    class_axis = min(1, logits.ndim - 1)
    _check_target(targets, logits.shape, class_axis)
    surprises = -log_softmax(plait.moveaxis(logits, class_axis, -1))
    weights = None
    if weight is not None:
        weights = parameter("cross_entropy", "a weight", weight, surprises.shape[-1:], logits)
        surprises = surprises * weights

    if targets.dtype.kind == "f":
        probabilities = plait.moveaxis(targets, class_axis, -1).astype(logits.dtype, copy=False)
        losses = _smoothed((probabilities * surprises).sum(-1), surprises, label_smoothing)
        shares = plait.ones_like(losses)
    else:
        losses, shares = _indexed_losses(surprises, targets, weights, ignore_index, label_smoothing)

    if reduction != "none":
        losses = losses.sum() / shares.sum() if reduction == "mean" else losses.sum()
    return losses.astype(dtype, copy=False)


def _check_target(targets: ndarray, shape: tuple[int, ...], class_axis: int) -> None:
    index_shape = shape[:class_axis] + shape[class_axis + 1 :]
    expected = {"f": shape, "i": index_shape, "u": index_shape}.get(targets.dtype.kind)
    if targets.shape != expected:
        raise ValueError(
            f"cross_entropy: an input of shape {shape} needs a target of integer indices of shape"
            f" {index_shape} or of floating probabilities of shape {shape},"
            f" found {targets.dtype} of shape {targets.shape}"
        )


def _smoothed(losses: ndarray, surprises: ndarray, smoothing: float) -> ndarray:
    if is_always_zero(smoothing):
        return losses
    uniform = plait.where(smoothing > 0, smoothing * surprises.mean(-1), 0)
    return (1 - smoothing) * losses + uniform


def _indexed_losses(
    surprises: ndarray, labels: ndarray, weights: ndarray | None, ignored: int, smoothing: float
) -> tuple[ndarray, ndarray]:
    """Each target's loss, and how much it counts towards the mean."""
    classes = surprises.shape[-1]
    counts = labels != ignored
    is_stray = counts & ((labels < 0) | (labels >= classes))
    if not _core.is_abstract(is_stray) and is_stray.any():
        stray = int(labels.ravel()[is_stray.argmax()])
        raise IndexError(f"cross_entropy: target {stray} is out of bounds for {classes} classes")

    # Unlike indexing, a comparison fuses with the softmax, and so does its gradient.
    is_target = labels[..., None] == plait.arange(classes)
    losses = _smoothed(plait.where(is_target, surprises, 0).sum(-1), surprises, smoothing)
    shares = plait.ones_like(losses)
    if weights is not None:
        shares = plait.where(is_target, weights, 0).sum(-1)
    losses = plait.where(is_stray, plait.nan, losses)
    return plait.where(counts, losses, 0), plait.where(counts, shares, 0)
