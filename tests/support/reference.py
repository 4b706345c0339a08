"""Evaluates a kernel with Python itself, sharing no code with the generator.

Operators are wrapped only to add what the language adds: integers of 128 bits before the loop and
64 in it, and floats that give an infinity or NaN where Python would raise.
"""

import ast
import cmath
import ctypes
import ctypes.util
import itertools
import math
import operator
import types

import torch

from tests.support.exact import Refused, stored

_LIBM = ctypes.CDLL(ctypes.util.find_library("m"))
_UNARY = "sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh erf"
_OPERATORS = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow"},
    **{ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor"},
    **{ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
}


def _c_function(name, arity):
    function = ctypes.CFUNCTYPE(*[ctypes.c_double] * (arity + 1))((name, _LIBM))
    return lambda *args: function(*map(float, args))


_C = {
    **{name: _c_function(name, 1) for name in _UNARY.split()},
    **{name: _c_function(name, 2) for name in ("pow", "atan2", "hypot", "copysign", "fmod")},
}


def _divide_by_zero(a, b):
    return a * math.copysign(math.inf, b)


class _Run:
    def __init__(self):
        self.bits = 128
        self.shape = None
        self.values = []

    def fit(self, value):
        if type(value) is int and not -(2 ** (self.bits - 1)) <= value < 2 ** (self.bits - 1):
            raise OverflowError
        return value

    def apply(self, name, a, *rest, literal=False):
        b = rest[0] if rest else None
        kinds = set(map(type, (a, *rest)))
        if complex not in kinds and (float in kinds or (literal and name == "pow" and b < 0)):
            if name == "pow":
                return a * a if literal and b == 2 else _C["pow"](a, b)
            if name in ("truediv", "floordiv", "mod") and b == 0:
                return math.nan if name == "mod" else _divide_by_zero(float(a), b)
        elif complex not in kinds and name in ("pow", "lshift"):
            if b < 0 or (b > 128 and abs(a) > (name == "pow")):
                raise OverflowError
            b = b if b <= 128 else 128 + b % 2
        operands = [int(each) if type(each) is bool else each for each in (a, b)[: 1 + len(rest)]]
        return self.fit(getattr(operator, name)(*operands))

    def grid(self, *sizes, single):
        self.shape = [operator.index(size) for size in sizes]
        if any(size < 0 for size in self.shape):
            raise ValueError
        self.bits = 64
        for index in itertools.product(*map(range, self.shape)):
            yield index[0] if single else index

    def __setitem__(self, _, value):
        self.values.append(value)


class _Wrap(ast.NodeTransformer):
    def _apply(self, op, *operands, literal=False):
        arguments = [ast.Constant(_OPERATORS[type(op)]), *operands]
        keywords = [ast.keyword("literal", ast.Constant(literal))]
        return ast.Call(ast.Name("__apply", ast.Load()), arguments, keywords)

    def visit_BinOp(self, node):
        literal = ast.unparse(node.right).lstrip("-").isdigit()
        self.generic_visit(node)
        return self._apply(node.op, node.left, node.right, literal=literal)

    def visit_UnaryOp(self, node):
        self.generic_visit(node)
        return node if isinstance(node.op, ast.Not) else self._apply(node.op, node.operand)

    def visit_AugAssign(self, node):
        value = ast.BinOp(ast.Name(node.target.id, ast.Load()), node.op, node.value)
        return ast.Assign([node.target], self.visit(value))

    def visit_For(self, node):
        self.generic_visit(node)
        if node.iter.func.id == "grid":
            one_size = len(node.iter.args) == 1 and not isinstance(node.iter.args[0], ast.Starred)
            single = one_size and isinstance(node.target, ast.Name)
            node.iter.keywords.append(ast.keyword("single", ast.Constant(single)))
        return node


def _limits(dtype):
    if dtype.is_floating_point or dtype.is_complex:
        return torch.finfo(dtype)
    low, high = (0, 1) if dtype == torch.bool else (torch.iinfo(dtype).min, torch.iinfo(dtype).max)
    return types.SimpleNamespace(min=low, max=high, eps=1)


def values(kernel, dtype, **arguments):
    """The shape, and what each element stores. Raises `Refused`."""
    run = _Run()

    def fitting(function):
        return lambda *args: run.fit(function(*args))

    names = {
        **vars(math),
        **_C,
        **{
            f.__name__: fitting(f)
            for f in (abs, round, math.floor, math.ceil, math.trunc, math.gcd)
        },
        "int": type(
            "int", (), {"__new__": lambda _, x: x + 0 if isinstance(x, int) else run.fit(int(x))}
        ),
        "isinstance": lambda x, kind: isinstance(x, int if kind is names["int"] else kind),
        "exp": lambda x: cmath.exp(x) if isinstance(x, complex) else _C["exp"](x),
        **{"__apply": run.apply, "grid": run.grid, "out": run, "dtype": _limits(dtype)},
        **arguments,
    }
    tree = ast.fix_missing_locations(_Wrap().visit(ast.parse(kernel)))
    try:
        exec(compile(tree, "<kernel>", "exec"), names)
    except (
        ArithmeticError,
        AssertionError,
        AttributeError,
        IndexError,
        TypeError,
        ValueError,
    ) as error:
        raise Refused(repr(error)) from error
    return run.shape, run.values


def evaluate(kernel, dtype, **arguments):
    shape, elements = values(kernel, dtype, **arguments)
    return stored(elements, dtype, shape)
