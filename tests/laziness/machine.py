"""Runs a program, which is a list of lines of Python, under NumPy and under plait."""

import ast
import collections
import functools
import re
import types

import numpy
import pytest

import plait
from harness import assert_same, quietly

PRELUDE = """\
import numpy, plait
from numpy.exceptions import AxisError
from numpy.random import default_rng
from pytest import raises
xp = plait"""

FAILURES = (Exception, pytest.fail.Exception)

# Brief programs draw their lines from a stock, and compiling one takes longer than running it.
REMEMBERED_LINES = 2048


class Machine:
    """The variables of a running program, and what it has printed."""

    def __init__(self):
        self.printed = printed = []  # A closure over `self` would keep the arrays in a cycle.
        self.variables = {"print": lambda value: printed.append(_snapshot(value))}
        exec(_compiled(PRELUDE), self.variables)

    def run(self, line):
        exec(_compiled(line), self.variables)


class Oracle(Machine):
    """A machine on which `xp` is NumPy.

    NumPy puts an operator's result in the memory of a large temporary operand, which changes the
    result's strides. That is no part of its specification, so here every operand is kept alive.
    """

    def __init__(self):
        super().__init__()
        operands = collections.deque(maxlen=32)  # No expression is nested more deeply.
        idle = types.SimpleNamespace(eval=lambda *_: None, explain=lambda *_: None)
        self.variables.update(xp=numpy, plait=idle, _keep=lambda x: operands.append(x) or x)

    def run(self, line):
        exec(_compiled_to_keep_operands(line), self.variables)


@functools.lru_cache(REMEMBERED_LINES)
def _compiled(line):
    return compile(line, "<program>", "exec")


@functools.lru_cache(REMEMBERED_LINES)
def _compiled_to_keep_operands(line):
    if not re.search(r" [-+*/%&|^@]+ ", line):
        return _compiled(line)
    tree = ast.fix_missing_locations(_KeepOperands().visit(ast.parse(line)))
    return compile(tree, "<program>", "exec")


def forget_lines():
    _compiled.cache_clear()
    _compiled_to_keep_operands.cache_clear()


class _KeepOperands(ast.NodeTransformer):
    def visit_BinOp(self, node):
        return ast.BinOp(self.kept(node.left), node.op, self.kept(node.right))

    def kept(self, operand):
        return ast.Call(ast.Name("_keep", ast.Load()), [self.visit(operand)], [])


def _snapshot(value):
    """A copy of a printed value, with the strides that decide whether a reshape of it is a view."""
    if not hasattr(value, "shape"):
        return value
    copy = numpy.array(value)
    steps = zip(value.shape, value.strides, strict=True)
    return {"values": copy, "strides": [step for length, step in steps if length > 1 and copy.size]}


def expected_output(lines):
    """What the program prints under NumPy, or None if it fails there."""
    oracle = Oracle()
    try:
        with quietly():
            for line in lines:
                oracle.run(line)
    except FAILURES:
        return None
    return oracle.printed


def first_fault(lines, expected):
    """How plait first departs from the expected output, or None if it never does."""
    machine, expected = Machine(), iter(expected)
    with quietly():
        for line in lines:
            try:
                machine.run(line)
                if machine.printed:
                    _compare(machine.printed.pop(), next(expected))
            except FAILURES as error:
                return f"{line}\n  {type(error).__name__}: {error}"
    return None


def _compare(got, want):
    """Equal bytes settle it, and take a tenth of the time."""
    if not isinstance(got, dict) or not isinstance(want, dict) or _bytes(got) != _bytes(want):
        assert_same(got, want, signed_zero=False)


def _bytes(snapshot):
    values = snapshot["values"]
    return values.dtype, values.shape, values.strides, snapshot["strides"], values.tobytes("A")


def shrink(lines, find_fault=first_fault):
    """Drops lines, in ever shorter runs, while NumPy runs the rest and plait gets it wrong."""

    def still_fails(candidate):
        expected = expected_output(candidate)
        return expected is not None and find_fault(candidate, expected)

    for count in (16, 8, 4, 2, 1, 1):
        for end in range(len(lines), 0, -count):
            candidate = lines[: max(end - count, 0)] + lines[end:]
            if still_fails(candidate):
                lines = candidate
    return lines


def report(seed, lines, find_fault=first_fault):
    """A failing program cut down to a short script, and what goes wrong in it."""
    short = shrink(lines, find_fault)
    fault = (
        find_fault(short, expected_output(short)) or "a line that is wrong only some of the time"
    )
    settings = [
        f"plait.set_num_threads({plait.get_num_threads()})",
        f"plait._core.set_native_mode({plait._core.native_mode()!r})",
    ]
    return "\n".join([f"# seed {seed}", PRELUDE, *settings, *short, "", f"goes wrong at {fault}"])
