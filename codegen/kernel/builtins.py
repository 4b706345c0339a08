"""The functions that a kernel may call on numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce

from .arithmetic import Arithmetic
from .draws import draw, randrange
from .functions import FUNCTIONS
from .ir import Kind, Node


@dataclass(frozen=True)
class Builtin:
    lower: Callable[..., Node]
    fewest: int = 1
    most: int | None = 1


def _function(name: str, do: Arithmetic, *args: Node) -> Node:
    return do.function(name, *args)


def _rounding(name: str) -> Builtin:
    return Builtin(lambda do, x: do.to_int(x, name))


def _predicate(name: str) -> Builtin:
    return Builtin(lambda do, x: do.of_reals(name, Kind.BOOL, x))


def _extreme(name: str) -> Builtin:
    return Builtin(lambda do, *args: reduce(partial(do.extreme, name), args), 2, None)


def _log(do: Arithmetic, x: Node, base: Node | None = None) -> Node:
    natural = do.function("log", x)
    return do.binary("div", natural, do.function("log", base)) if base else natural


def _complex(do: Arithmetic, real: Node, imag: Node | None = None) -> Node:
    if not imag and real.kind & Kind.COMPLEX:
        real, imag = do.unary("real", real), do.unary("imag", real)
    return do.of_reals("complex", Kind.COMPLEX, real, imag or do.graph.constant(0.0))


BUILTINS = {
    **{
        name: Builtin(partial(_function, name), function.arity, function.arity)
        for name, function in FUNCTIONS.items()
        if name != "pow"
    },
    **{name: _rounding(name) for name in ("floor", "ceil", "round")},
    **{name: _rounding("to_int") for name in ("int", "trunc")},
    **{name: _predicate(name) for name in ("isfinite", "isnan")},
    **{name: _extreme(name) for name in ("min", "max")},
    **{name: Builtin(partial(draw, name), 0, 0) for name in ("uniform", "normal")},
    "randrange": Builtin(randrange, 1, 2),
    "abs": Builtin(lambda do, x: do.unary("abs", x)),
    "complex": Builtin(_complex, 1, 2),
    "float": Builtin(Arithmetic.to_float),
    "gcd": Builtin(lambda do, *args: reduce(partial(do.binary, "gcd"), args), 2, None),
    "isqrt": Builtin(lambda do, x: do.of_integer("isqrt", x)),
    "log": Builtin(_log, 1, 2),
}
