"""Python's operations on numbers: the kind that each gives, and when it can fail."""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from typing import Any

from .graph import Graph, Misuse
from .ir import INTEGER, INVARIANT, REAL, Kind, Node

_RANKS = (Kind.INT, Kind.FLOAT, Kind.COMPLEX)
BITWISE = ("and", "or", "xor", "shl", "shr")
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
VARYING_KIND = (
    "`isinstance` needs a value that the arguments alone decide",
    "Apply it to the Scalar argument itself.",
)

# Operations on literals are done here, so that C++ never does them in its own `int`.
_FOLDS: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", "xor", "invert")},
    **{name: getattr(operator, name) for name in COMPARISONS},
    "and": operator.and_,
    "or": operator.or_,
    "div": operator.truediv,
    "floordiv": operator.floordiv,
    "mod": operator.mod,
    "not": operator.not_,
    "to_int": int,
    "to_float": float,
    # The bounds keep a literal from taking all memory.
    "shl": lambda a, b: a << min(b, 128),
    "pow": lambda a, b: a**b if type(a) is type(b) is int and 0 <= b <= 128 else None,
}


def _widened(kind: Kind) -> Kind:
    return kind & ~Kind.BOOL | Kind.INT if kind & Kind.BOOL else kind


def _promoted(a: Kind, b: Kind) -> Kind:
    pairs = (max(x, y, key=_RANKS.index) for x in _widened(a) for y in _widened(b))
    return reduce(operator.or_, pairs)


def joined(a: Kind, b: Kind) -> Kind:
    """The kind of a name that holds either. Where integers meet floats, it is a float."""
    if a in INTEGER and b in INTEGER:
        return a if a is b else Kind.INT
    if a in INTEGER and not b & INTEGER:
        return b | Kind.FLOAT
    if b in INTEGER and not a & INTEGER:
        return a | Kind.FLOAT
    return a | b


class Arithmetic:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def _apply(self, op: str, kind: Kind, *args: Node, fails: bool = False) -> Node:
        if op in _FOLDS and all(arg.is_constant for arg in args):
            with suppress(ArithmeticError, ValueError, Misuse):
                if (value := _FOLDS[op](*(arg.detail for arg in args))) is not None:
                    return self.graph.constant(value)
        return self.graph.make(op, kind, *args, fails=fails)

    def _operand(self, node: Node) -> Node:
        return self.to_int(node) if node.kind is Kind.BOOL else node

    def real(self, node: Node) -> Node:
        """`node` where Python takes no complex number."""
        if not node.kind & REAL:
            raise Misuse("a complex number cannot be used here", "Take `.real` or `abs(...)`.")
        if node.kind in REAL:
            return node
        return self._apply("as_real", node.kind & REAL, node, fails=True)

    def integer(self, node: Node) -> Node:
        """`node` where Python wants an int, and takes no float."""
        if not node.kind & INTEGER:
            raise Misuse("an integer is needed here, not a float", "Use `int(...)`, or `//`.")
        if node.kind in INTEGER:
            return self._operand(node)
        return self._apply("as_int", Kind.INT, self.real(node), fails=True)

    def to_int(self, node: Node, rounding: str = "to_int") -> Node:
        if node.kind is Kind.INT:
            return node
        if node.kind in INTEGER:
            return self._apply("to_int", Kind.INT, node)
        return self._apply(rounding, Kind.INT, self.real(node), fails=True)

    def to_float(self, node: Node) -> Node:
        if node.kind is Kind.FLOAT:
            return node
        return self._apply("to_float", Kind.FLOAT, self.real(node))

    def convert(self, node: Node, kind: Kind) -> Node:
        """`node` as a value of the joined `kind`."""
        if node.kind not in INTEGER or node.kind is kind:
            return node
        return self.to_int(node) if kind & Kind.INT else self.to_float(node)

    def truth(self, node: Node) -> Node:
        if node.kind is Kind.BOOL:
            return node
        return self.compare("ne", node, self.graph.constant(0))

    def negate(self, condition: Node) -> Node:
        if condition.op == "not":
            return condition.args[0]
        return self._apply("not", Kind.BOOL, condition)

    def both(self, a: Node, b: Node) -> Node:
        return self.pick(a, b, self.graph.false)

    @contextmanager
    def only_if(self, condition: Node) -> Iterator[None]:
        """Checks that are made in this block apply only where `condition` holds."""
        outer = self.graph.guard
        self.graph.guard = self.both(outer, condition)
        try:
            yield
        finally:
            self.graph.guard = outer

    def either(self, a: Node, b: Node) -> Node:
        return self.pick(a, self.graph.true, b)

    def pick(self, condition: Node, a: Node, b: Node) -> Node:
        """`a if condition else b`, where each side keeps its own kind."""
        true, false = self.graph.true, self.graph.false
        if condition.is_constant:
            return a if condition.detail else b
        if a is b and not condition.may_fail:
            return a
        a, b = true if a is condition else a, false if b is condition else b
        if (a, b) == (true, false):
            return condition
        if (a, b) == (false, true):
            return self.negate(condition)
        return self._apply("select", a.kind | b.kind, condition, a, b)

    def select(self, condition: Node, a: Node, b: Node) -> Node:
        kind = joined(a.kind, b.kind)
        return self.pick(condition, self.convert(a, kind), self.convert(b, kind))

    def insist(self, condition: Node, *message: str | Node) -> None:
        """Raise here unless `condition` holds."""
        graph = self.graph
        shown = (graph.constant(part) if isinstance(part, str) else part for part in message)
        passed = self.pick(graph.guard, condition, graph.true)
        graph.require(passed, tuple((graph.true, part) for part in shown))

    def compare(self, op: str, a: Node, b: Node) -> Node:
        if a.kind is b.kind is Kind.BOOL:
            # GCC would compare them as bytes, and then find no vector short enough.
            a, b = self.to_int(a), self.to_int(b)
        if op in ("eq", "ne"):
            return self._apply(op, Kind.BOOL, a, b)
        return self.of_reals(op, Kind.BOOL, a, b)

    def unary(self, op: str, a: Node) -> Node:
        if op == "invert":
            return self._apply(op, Kind.INT, self.integer(a), fails=True)
        a = self._operand(a)
        kind = _widened(a.kind)
        if op in ("abs", "real", "imag") and kind & Kind.COMPLEX:
            kind = kind & ~Kind.COMPLEX | Kind.FLOAT
        return a if op == "pos" else self._apply(op, kind, a, fails=bool(kind & Kind.INT))

    def binary(self, op: str, a: Node, b: Node) -> Node:
        if op in BITWISE or op == "gcd":
            return self._apply(op, Kind.INT, self.integer(a), self.integer(b), fails=True)
        a, b = self._operand(a), self._operand(b)
        if isinstance(literal := b.detail, int) and b.is_constant:
            if op == "pow" and literal == 2:
                op, b = "mul", a
            elif op == "pow" and literal < 0:
                b = self.to_float(b)
            elif a.kind is Kind.INT and literal > 1 and literal.bit_count() == 1:
                # Division that floors is a shift, and far cheaper as one.
                if op == "floordiv":
                    op, b = "shr", self.graph.constant(literal.bit_length() - 1)
                elif op == "mod":
                    op, b = "and", self.graph.constant(literal - 1)
        if op in ("floordiv", "mod"):
            a, b = self.real(a), self.real(b)
        kind = _promoted(a.kind, b.kind)
        result = _promoted(kind, Kind.FLOAT) if op == "div" else kind
        if kind is Kind.FLOAT and op in ("add", "sub", "mul", "div"):
            # Where only a condition varies, both results are computed outside its loop.
            if sides := self._sides_within(a, b):
                return self.pick(sides[0], *(self.binary(op, each, b) for each in sides[1:]))
            if sides := self._sides_within(b, a):
                return self.pick(sides[0], *(self.binary(op, a, each) for each in sides[1:]))
        return self._apply(op, result, a, b, fails=bool(kind & Kind.INT))

    def _sides_within(self, node: Node, other: Node) -> tuple[Node, ...]:
        """The condition and the two values of `node`, if these and `other` vary less than it."""
        sides = node.args if node.op == "select" else ()
        if node.op == "to_int" and node.args[0].kind is Kind.BOOL:
            sides = (node.args[0], self.graph.constant(1), self.graph.constant(0))
        is_plain = all(each.op != "select" and each.kind is node.kind for each in sides[1:])
        if node.stage < 0 or node.scope or other.scope or not is_plain:
            return ()
        return sides if all(each.stage < node.stage for each in (other, *sides[1:])) else ()

    def extreme(self, op: str, a: Node, b: Node) -> Node:
        """`min` or `max`."""
        a, b = self.real(a), self.real(b)
        kind = joined(_widened(a.kind), _widened(b.kind))
        return self._apply(op, kind, self.convert(a, kind), self.convert(b, kind))

    def function(self, name: str, *args: Node) -> Node:
        if name == "exp" and args[0].kind & Kind.COMPLEX:
            return self._apply(name, _promoted(args[0].kind, Kind.FLOAT), *args)
        return self.of_reals(name, Kind.FLOAT, *args)

    def of_reals(self, op: str, kind: Kind, *args: Node) -> Node:
        return self._apply(op, kind, *map(self.real, args))

    def of_integer(self, op: str, a: Node) -> Node:
        return self._apply(op, Kind.INT, self.integer(a), fails=True)

    def is_kind(self, a: Node, kind: Kind) -> Node:
        """`isinstance`. `a` is evaluated even where its kind settles the answer."""
        self.graph.check(a)
        if a.kind in kind or not a.kind & kind:
            return self.graph.constant(a.kind in kind)
        if a.stage >= 0 or (a.scope and self.graph.floor == INVARIANT):
            raise Misuse(*VARYING_KIND)
        tests = (self._apply(f"is_{str(one.name).lower()}", Kind.BOOL, a) for one in kind & a.kind)
        return reduce(self.either, tests)
