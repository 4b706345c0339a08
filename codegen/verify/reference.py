"""Evaluates a kernel with Python itself, and none of the generator's lowering.

Operators are wrapped only to add what the language adds: integers of 128 bits before the loop and
64 in it, and floats that give an infinity or NaN where Python would raise.
"""

import ast
import cmath
import functools
import itertools
import math
import operator
import random
from collections.abc import Callable, Iterator, Mapping
from types import CodeType
from typing import Any

import torch

from ..templates.runtime.factories import limits
from .functions import MATH
from .stores import Refused, stored

_OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow"},
    **{ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor"},
    **{ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
}
EXACT = ("sqrt", "copysign", "fmod")
# A name that no kernel can have.
_APPLY = "apply operator"
_ERRORS = (ArithmeticError, AssertionError, AttributeError, IndexError, TypeError, ValueError)


class _Tensor:
    def __init__(self, tensor: torch.Tensor) -> None:
        self.shape, self._tensor = tuple(tensor.shape), tensor

    @functools.cached_property
    def _rows(self) -> Any:
        if self._tensor.is_complex():
            raise TypeError("a kernel reads only real tensors")
        return self._tensor.tolist()

    def __getitem__(self, indices: Any) -> Any:
        indices = indices if isinstance(indices, tuple | list) else (indices,)
        if len(indices) != len(self.shape):
            raise IndexError(f"{len(indices)} indices for {len(self.shape)} dimensions")
        element = functools.reduce(operator.getitem, indices, self._rows)
        return int(element) if isinstance(element, bool) else element


class _Run:
    """The names that a kernel sees. It is also `out`."""

    def __init__(self, source: random.Random, nudge: Callable[[], float] | None) -> None:
        self.bits = 128
        self.shape: list[int] = []
        self.values: list[Any] = []
        self._math = MATH | {
            name: functools.partial(_nudged, function, nudge)
            for name, function in MATH.items()
            if nudge and name not in EXACT
        }

        class Int:
            def __new__(cls, x: Any) -> Any:
                return x + 0 if isinstance(x, int) else fit(int(x))

        fit = self._fit
        rounding = (abs, round, math.floor, math.ceil, math.trunc, math.gcd)
        self.names: dict[str, Any] = {
            **vars(math),
            **self._math,
            **{each.__name__: functools.partial(self._fitting, each) for each in rounding},
            "int": Int,
            "isinstance": lambda x, kinds: any(
                isinstance(x, int if each is Int else each)
                for each in (kinds if isinstance(kinds, tuple) else [kinds])
            ),
            "exp": lambda x: cmath.exp(x) if isinstance(x, complex) else self._math["exp"](x),
            "log": self._log,
            "uniform": source.random,
            "normal": source.gauss,
            "randrange": lambda *ends: fit(source.randrange(*map(operator.index, ends))),
            **{_APPLY: self._apply, "grid": self._grid, "out": self},
        }

    def _fit(self, value: Any) -> Any:
        if type(value) is int and not -(2 ** (self.bits - 1)) <= value < 2 ** (self.bits - 1):
            raise OverflowError("integer overflow")
        return value

    def _fitting(self, function: Callable[..., Any], *args: Any) -> Any:
        return self._fit(function(*args))

    def _log(self, *args: float) -> Any:
        x, *base = map(self._math["log"], args)
        return self._apply("truediv", x, *base) if base else x

    def _apply(self, name: str, a: Any, *rest: Any, literal: bool = False) -> Any:
        b = rest[0] if rest else 0
        kinds = set(map(type, (a, *rest)))
        if complex not in kinds and (float in kinds or (literal and name == "pow" and b < 0)):
            if name == "pow":
                return a * a if literal and b == 2 else self._math["pow"](a, b)
            if name in ("truediv", "floordiv", "mod") and b == 0:
                return math.nan if name == "mod" else float(a) * math.copysign(math.inf, b)
        elif complex in kinds and name == "truediv" and b == 0:
            parts = (float(each) for each in (a.real, a.imag))
            return complex(*(self._apply(name, each, float(b.real)) for each in parts))
        elif complex not in kinds and name in ("pow", "lshift"):
            if b < 0:
                raise ValueError("an integer's exponent or shift count is negative")
            if b > 128 and abs(a) > (name == "pow"):
                raise OverflowError("this power or shift has no value of 128 bits")
            b = b if b <= 128 else 128 + b % 2
        operands = [int(each) if type(each) is bool else each for each in (a, b)[: 1 + len(rest)]]
        return self._fit(getattr(operator, name)(*operands))

    def _grid(self, *sizes: Any, single: bool) -> Iterator[Any]:
        self.shape = [operator.index(size) + 0 for size in sizes]
        if any(size < 0 for size in self.shape):
            raise ValueError("a size is negative")
        self.bits = 64
        for index in itertools.product(*map(range, self.shape)):
            yield index[0] if single else index

    def __setitem__(self, _: object, value: Any) -> None:
        self.values.append(value)


def _nudged(function: Callable[..., float], nudge: Callable[[], float], *args: float) -> float:
    value = function(*args)
    return value + nudge() * math.ulp(value) if math.isfinite(value) and value else value


class _Wrap(ast.NodeTransformer):
    def _apply(self, op: ast.AST, *operands: ast.expr, literal: bool = False) -> ast.expr:
        arguments = [ast.Constant(_OPERATORS[type(op)]), *operands]
        keywords = [ast.keyword("literal", ast.Constant(literal))]
        return ast.Call(ast.Name(_APPLY, ast.Load()), arguments, keywords)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        literal = ast.unparse(node.right).lstrip("-").isdigit()
        self.generic_visit(node)
        return self._apply(node.op, node.left, node.right, literal=literal)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return node if isinstance(node.op, ast.Not) else self._apply(node.op, node.operand)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        value = ast.BinOp(ast.Name(ast.unparse(node.target), ast.Load()), node.op, node.value)
        return ast.Assign([node.target], self.visit(value))

    def visit_For(self, node: ast.For) -> ast.stmt:
        self.generic_visit(node)
        match node.iter:
            case ast.Call(ast.Name("grid"), sizes, keywords):
                one_size = len(sizes) == 1 and not isinstance(sizes[0], ast.Starred)
                single = one_size and isinstance(node.target, ast.Name)
                keywords.append(ast.keyword("single", ast.Constant(single)))
        return node


@functools.lru_cache(maxsize=64)
def _compiled(kernel: str) -> CodeType:
    tree = ast.fix_missing_locations(_Wrap().visit(ast.parse(kernel)))
    code: CodeType = compile(tree, "<kernel>", "exec", optimize=0)
    return code


def runs(
    kernel: str,
    dtype: torch.dtype,
    arguments: Mapping[str, object],
    nudge: Callable[[], float] | None = None,
) -> Iterator[tuple[list[int], list[Any]]]:
    """For one call after another, the shape and what each element stores. Raises `Refused`.

    `kernel` must have passed `opmint check`, which admits nothing but arithmetic. `nudge` gives the
    ulps by which each inexact function is to be off.
    """
    run = _Run(random.Random(0), nudge)
    given = {
        name: _Tensor(each) if isinstance(each, torch.Tensor) else each
        for name, each in arguments.items()
    }
    names = {**run.names, "dtype": limits(dtype), **given}
    while True:
        run.bits, run.values = 128, []
        try:
            exec(_compiled(kernel), dict(names))
        except _ERRORS as error:
            raise Refused(str(error) or repr(error)) from error
        yield run.shape, run.values


def values(kernel: str, dtype: torch.dtype, /, **arguments: object) -> tuple[list[int], list[Any]]:
    return next(runs(kernel, dtype, arguments))


def evaluate(kernel: str, dtype: torch.dtype, /, **arguments: object) -> torch.Tensor:
    shape, elements = values(kernel, dtype, **arguments)
    return stored(elements, dtype, shape)
