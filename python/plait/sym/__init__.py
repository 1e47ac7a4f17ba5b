"""Symbols: graphs of plait's operations, which can be composed, inspected, run and saved.

    x = plait.sym.var("x", shape=(None, 784))
    y = plait.tanh(x @ plait.sym.var("w"))
    y.eval(x=images, w=weights)

A saved symbol is one file, which runs without Python.
"""

from plait.sym._building import group, op, parse, var
from plait.sym._files import fromjson, load, load_mxnet, save
from plait.sym._scopes import AttrScope, Prefix
from plait.sym._symbol import Symbol
from plait.sym._tracing import trace

__all__ = [
    "AttrScope",
    "Prefix",
    "Symbol",
    "fromjson",
    "group",
    "load",
    "load_mxnet",
    "op",
    "parse",
    "save",
    "trace",
    "var",
]
