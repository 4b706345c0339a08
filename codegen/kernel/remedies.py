"""What to write for the Python and torch that the kernel language lacks."""

import ast
import builtins
import math
from collections.abc import Iterable

from ..diagnostics import suggest

LANGUAGE = "docs/kernel-language.md lists what it has."
_LOOP = "Write a loop, as in `for k in range(len(items)): total += items[k]`."
_BITS = "Use `n.bit_count()`, `n.bit_length()` or `n >> k & 1`."
_LIMITS = "Write `dtype.min`, `dtype.max` or `dtype.eps`."
_FUNCTIONS = {
    "pow": "Write `x ** y`.",
    "cbrt": "Write `copysign(abs(x) ** (1 / 3), x)`.",
    "divmod": "Write `a // b, a % b`.",
    "radians": "Multiply by `pi / 180`.",
    "degrees": "Multiply by `180 / pi`.",
    "fabs": "Write `abs(x)`.",
    "isinf": "Write `abs(x) == inf`.",
    "sign": "Write `(x > 0) - (x < 0)`.",
    "sinc": "Write `sin(pi * x) / (pi * x) if x else 1.0`.",
    "sigmoid": "Write `1 / (1 + exp(-x))`.",
    "gamma": "For a positive `x`, write `exp(lgamma(x))`.",
    "where": "Write `a if condition else b`.",
    "bin": _BITS,
    **dict.fromkeys(("finfo", "iinfo"), _LIMITS),
    **dict.fromkeys(("clamp", "clip"), "Write `min(max(x, low), high)`."),
    **dict.fromkeys(("sum", "prod", "any", "all"), _LOOP),
    **dict.fromkeys(("factorial", "comb", "perm"), "Multiply in a `range` loop, or use `lgamma`."),
}
_ATTRIBUTES = {
    "size": "Write `t.shape[0]`.",
    **dict.fromkeys(("ndim", "dim"), "Write `len(t.shape)`."),
    "item": "Write `t[()]`.",
    "numel": "Multiply the items of `t.shape`.",
    **dict.fromkeys(("conj", "conjugate"), "Write `complex(z.real, -z.imag)`."),
}
_ARGUMENTS = {
    "uniform": "Write `low + (high - low) * uniform()`.",
    "normal": "Write `mean + std * normal()`.",
    "round": "Write `round(x * 10**digits) / 10**digits`.",
}


def for_function(name: str, known: Iterable[str]) -> str:
    # One of Python's own is no misspelling, and a function that looks like it is another one.
    if name in _FUNCTIONS or hasattr(math, name) or hasattr(builtins, name):
        return _FUNCTIONS.get(name, LANGUAGE)
    return suggest(name, known, LANGUAGE)


def for_arguments(function: str) -> str | None:
    return _ARGUMENTS.get(function)


def for_module(attribute: str) -> str:
    """For `torch.attribute` and the like."""
    return _FUNCTIONS.get(attribute, "Functions stand alone: write `sin(x)`, `pi`.")


def for_syntax(node: ast.AST) -> str:
    match node:
        case ast.Attribute(attr=name) | ast.Call(ast.Attribute(attr=name)):
            return _ATTRIBUTES.get(name, LANGUAGE)
        case ast.Raise():
            return 'Write `assert condition, "message"`.'
        case ast.For() | ast.ListComp() | ast.GeneratorExp():
            return _LOOP
        case ast.While() | ast.Break():
            return "Loop over a `range` that is long enough, and put the steps under an `if`."
        case ast.Continue():
            return "Put the rest of the body under an `else`."
        case ast.Return():
            return "Store the element, as in `out[i] = x`."
        case ast.Subscript(ast.Subscript()):
            return "Give all the indices at once, as in `out[i, j]`."
        case ast.Slice():
            return "Take single items, as in `t.shape[0]` and `t[i, j]`."
    return LANGUAGE
