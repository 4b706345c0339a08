"""The kernel language's functions, for sizes that may be symbolic."""

import builtins
import cmath
import functools
import math
from math import *  # noqa: F403
from typing import Any

import torch

int, float, sqrt = torch.sym_int, torch.sym_float, torch.sym_sqrt

_TYPES: dict[Any, tuple[type, ...]] = {
    bool: (bool, torch.SymBool),
    int: (builtins.int, torch.SymInt, torch.SymBool),
    float: (builtins.float, torch.SymFloat),
    complex: (complex,),
}


def isinstance(value: Any, types: Any) -> bool:
    listed = types if type(types) is tuple else (types,)
    return any(builtins.isinstance(value, _TYPES[each]) for each in listed)


def min(*values: Any) -> Any:
    return functools.reduce(torch.sym_min, values)


def max(*values: Any) -> Any:
    return functools.reduce(torch.sym_max, values)


def exp(x: Any) -> Any:  # type: ignore[no-redef]
    return cmath.exp(x) if type(x) is complex else math.exp(x)


def _special(name: str, x: Any) -> Any:
    # Imported here, since mpmath is slow to load.
    from . import special

    return getattr(special, name)(builtins.float(x))


i0, erfinv, erfcinv = (functools.partial(_special, name) for name in ("i0", "erfinv", "erfcinv"))


def _unused(*limits: Any) -> Any:
    """A draw may stand among the statements of the sizes, but cannot decide one."""
    return limits[-1] - 1 if limits else 0.5


uniform = normal = randrange = _unused
