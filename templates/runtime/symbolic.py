"""The kernel language's functions, for sizes that may be symbolic."""

import builtins
import functools
import math
from math import *  # noqa: F403

import torch

int, float = torch.sym_int, torch.sym_float

_TYPES = {
    bool: (bool, torch.SymBool),
    int: (builtins.int, torch.SymInt, torch.SymBool),
    float: (builtins.float, torch.SymFloat),
    complex: (complex,),
}


def isinstance(value, types):
    listed = types if type(types) is tuple else (types,)
    return any(builtins.isinstance(value, _TYPES[each]) for each in listed)


def min(*values):
    return functools.reduce(torch.sym_min, values)


def max(*values):
    return functools.reduce(torch.sym_max, values)


def exp(x):
    return math.e**x if type(x) is complex else math.exp(x)


def i0(x):
    import mpmath  # Installed with torch, for SymPy.

    return builtins.float(mpmath.besseli(0, builtins.float(x)))


def erfinv(x):
    import mpmath

    return builtins.float(mpmath.erfinv(builtins.float(x)))
