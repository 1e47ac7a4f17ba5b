"""`einsum` of symbols, whose subscripts tell all that is needed of their shapes.

An operand's labelled axes are kept last, so those under an ellipsis just broadcast.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from plait._functions.einsum_subscripts import split_arguments
from plait.sym._building import call

_ELLIPSIS = "..."

# Labels for the axis of length 1 that makes a vector a matrix.
_NO_ROWS, _NO_COLUMNS = "<", ">"


class _Operand(NamedTuple):
    symbol: Any
    labels: str

    def axes(self, labels: str) -> list[int]:
        return [self.labels.index(label) - len(self.labels) for label in labels]

    def arranged(self, order: str) -> Any:
        """With an axis of length 1 for each label that it lacks."""
        symbol, own = self.symbol, _among(order, self.labels)
        if own != self.labels:
            symbol = call("moveaxis", symbol, self.axes(own), range(-len(own), 0))
        added = [place - len(order) for place, label in enumerate(order) if label not in own]
        return call("expand_dims", symbol, added) if added else symbol

    def summed_to(self, needed: str) -> _Operand:
        if not (rest := _apart_from(self.labels, needed)):
            return self
        total = call("astype_like", call("sum", self.symbol, self.axes(rest)), self.symbol)
        return _Operand(total, _among(self.labels, needed))


def _among(labels: str, others: str) -> str:
    return "".join(label for label in labels if label in others)


def _apart_from(labels: str, others: str) -> str:
    return "".join(label for label in labels if label not in others)


def _leading_axes(term: str) -> tuple[range, range]:
    """Where the axes before an ellipsis are, and where they are kept."""
    before, _, after = term.partition(_ELLIPSIS)
    return range(len(before)), range(-len(before + after), -len(after))


def _labelled(symbol: Any, term: str) -> _Operand:
    labels = term.replace(_ELLIPSIS, "")
    if labels == term:
        symbol = call("transpose", symbol, range(len(term)))  # It checks the number of axes.
    elif not term.startswith(_ELLIPSIS):
        symbol = call("moveaxis", symbol, *_leading_axes(term))
    for label in dict.fromkeys(labels):
        while labels.count(label) > 1:
            first, last = labels.index(label), labels.rindex(label)
            symbol = call("diagonal", symbol, 0, first - len(labels), last - len(labels))
            labels = labels[:first] + labels[first + 1 : last] + labels[last + 1 :] + label
    return _Operand(symbol, labels)


def _product(a: _Operand, b: _Operand, needed: str) -> _Operand:
    a, b = a.summed_to(needed + b.labels), b.summed_to(needed + a.labels)
    labels = a.labels + _apart_from(b.labels, a.labels)
    inner = _apart_from(labels, needed)[-1:]
    rows = _apart_from(a.labels, b.labels)[-1:] or _NO_ROWS
    columns = _apart_from(b.labels, a.labels)[-1:] or _NO_COLUMNS
    if not inner or (rows, columns) == (_NO_ROWS, _NO_COLUMNS):
        return _Operand(call("multiply", a.arranged(labels), b.arranged(labels)), labels)
    batch = _apart_from(labels, rows + inner + columns)
    left, right = a.arranged(batch + rows + inner), b.arranged(batch + inner + columns)
    return _Operand(call("matmul", left, right), batch + rows + columns)


def _terms(subscripts: str, count: int) -> tuple[list[str], str]:
    left, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = left.split(",")
    if not arrow:
        once = sorted(label for label in left if label.isalpha() and left.count(label) == 1)
        output = _ELLIPSIS * (_ELLIPSIS in left) + "".join(once)
    *given, wanted = (term.replace(_ELLIPSIS, "", 1) for term in (*terms, output))
    if (
        len(terms) != count
        or not all(label.isascii() and label.isalpha() for label in "".join(given))
        or len(set(wanted).intersection("".join(given))) != len(wanted)
    ):
        raise ValueError(f"einsum: {subscripts!r} are no subscripts for {count} operands")
    return terms, output


def einsum(*arguments: Any, optimize: Any = False) -> Any:
    """The operands are multiplied from left to right, since no sizes can suggest another order."""
    subscripts, arrays = split_arguments(arguments)
    terms, output = _terms(subscripts, len(arrays))
    if len(arrays) > 1:
        common = call("concatenate", [call("ravel", array)[:0] for array in arrays])
        arrays = [call("astype_like", array, common) for array in arrays]
    result, *others = map(_labelled, arrays, terms)
    for position, other in enumerate(others):
        result = _product(result, other, output + "".join(terms[position + 2 :]))
    labels = output.replace(_ELLIPSIS, "")
    symbol = result.summed_to(labels).arranged(labels)
    if labels == output:
        return call("transpose", symbol, range(len(labels)))
    return call("moveaxis", symbol, *reversed(_leading_axes(output)))
