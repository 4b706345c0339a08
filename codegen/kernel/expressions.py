"""Lowers a kernel's expressions."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..diagnostics import Mistake, counted, suggest
from . import remedies
from .builtins import BUILTINS
from .functions import CONSTANTS
from .graph import Graph, Misuse
from .ir import INTEGER, LIST, NUMBER, Kind, Node
from .syntax import Source, called_name
from .tensors import read, shape_of, spread
from .values import Items, StarIndex, TensorArgument, Value, Values, describe, is_a, leaves

OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"},
    **{ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.LShift: "shl", ast.RShift: "shr"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"},
    **{ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
    **{ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"},
}
_TYPES = {"bool": Kind.BOOL, "int": INTEGER, "float": Kind.FLOAT, "complex": Kind.COMPLEX}
_OF_DTYPE = {
    **dict.fromkeys(("min", "max", "eps"), Kind.INT | Kind.FLOAT),
    **dict.fromkeys(("is_floating_point", "is_complex"), Kind.BOOL),
}
_CALLABLE = (*BUILTINS, "bool", "len", "isinstance")
_NOT_FINITE = ("inf", "infinity", "nan")
_NOT_VALUES = {
    "out": ("`out` cannot be read", "Compute the other element's value again."),
    "dtype": ("`dtype` is no value", f"Use one of its attributes: {', '.join(_OF_DTYPE)}."),
}


@dataclass(frozen=True)
class Unusable:
    """A name that must not be read. Without a message, its mistake is reported already."""

    message: str = ""
    remedy: str = ""


class Reported(Exception):
    """Gives up on a statement that could only repeat an earlier mistake."""


class Expressions:
    def __init__(self, source: Source, graph: Graph) -> None:
        self.source = source
        self.graph = graph
        self.do = Values(graph)
        self.names: dict[str, Value | Unusable] = {}

    @contextmanager
    def at(self, node: ast.AST) -> Iterator[None]:
        try:
            yield
        except Misuse as misuse:
            raise self.source.mistake(node, misuse.message, misuse.remedy) from None

    def number(self, node: ast.expr) -> Node:
        with self.at(node):
            return self.do.number(self.value(node))

    def integer(self, node: ast.expr) -> Node:
        with self.at(node):
            return self.do.integer(self.number(node))

    def condition(self, node: ast.expr) -> Node:
        with self.at(node):
            if isinstance(node, ast.BoolOp):
                return self.do.condition(self._short_circuit(node, as_condition=True))
            return self.do.condition(self.value(node))

    def value(self, node: ast.expr) -> Value:
        with self.at(node):
            match node:
                case ast.Constant(None):
                    return None
                case ast.Constant(bool() | int() | float() | complex() | str() as literal):
                    return self.graph.constant(literal)
                case ast.Name(name):
                    return self._name(name)
                case ast.UnaryOp(ast.Not(), operand):
                    return self.do.negate(self.condition(operand))
                case ast.UnaryOp(op, operand):
                    return self.do.unary(OPERATORS[type(op)], self.number(operand))
                case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                    a, b = self.number(left), self.number(right)
                    return self.do.binary(OPERATORS[type(op)], a, b)
                case ast.BoolOp():
                    return self._short_circuit(node, as_condition=False)
                case ast.Compare():
                    return self._chain(node)
                case ast.IfExp():
                    return self._conditional(node)
                case ast.Tuple(items) | ast.List(items):
                    return self.do.items([self.value(item) for item in items])
                case ast.Subscript(owner, index):
                    return self._subscript(self.value(owner), index)
                case ast.Attribute():
                    return self._attribute(node)
                case ast.Call():
                    return self._call(node)
        raise self.unsupported(node)

    def unsupported(self, node: ast.AST) -> Mistake:
        shown = ast.unparse(node).partition("\n")[0][:60]
        message = f"`{shown}` is not in the kernel language"
        return self.source.mistake(node, message, remedies.for_syntax(node))

    def _name(self, name: str) -> Value:
        if name in self.names:
            value = self.names[name]
            if isinstance(value, Unusable):
                raise Misuse(value.message, value.remedy) if value.message else Reported
            return value
        if name in CONSTANTS:
            return self.graph.constant(CONSTANTS[name])
        if name in _NOT_VALUES:
            raise Misuse(*_NOT_VALUES[name])
        remedy = suggest(name, [*self.names, *CONSTANTS], "Assign it first, or add it to `func`.")
        raise Misuse(f"unknown name `{name}`", remedy)

    def _subscript(self, owner: Value, index: ast.expr) -> Value:
        tensors = [isinstance(one, TensorArgument) for one in leaves(owner) if one is not None]
        if not any(tensors):
            return self.do.checked_item(owner, self.integer(index))
        indices = self._indices(index)

        def element(one: Value) -> Value:
            if not isinstance(one, TensorArgument):
                raise Misuse(f"this may be a tensor or {describe(one)}", "Index each by itself.")
            return read(self.do, one, indices)

        return self.do.map_present(owner, element)

    def _indices(self, node: ast.expr) -> list[Node | StarIndex]:
        indices: list[Node | StarIndex] = []
        for part in node.elts if isinstance(node, ast.Tuple) else [node]:
            with self.at(part):
                value = self.value(part.value if isinstance(part, ast.Starred) else part)
                is_whole = part is node and isinstance(value, Items | StarIndex)
                if isinstance(value, StarIndex) and not (is_whole or isinstance(part, ast.Starred)):
                    raise Misuse("this is a tuple of indices", "Put a `*` before it.")
                indices += (
                    each if isinstance(each, StarIndex) else self.do.integer(self.do.number(each))
                    for each in (
                        spread(value) if is_whole or isinstance(part, ast.Starred) else [value]
                    )
                )
        return indices

    def _conditional(self, node: ast.IfExp) -> Value:
        condition = self.condition(node.test)
        with self.do.only_if(condition):
            then = self.value(node.body)
        with self.do.only_if(self.do.negate(condition)):
            otherwise = self.value(node.orelse)
        if not (is_a(then, NUMBER) and is_a(otherwise, NUMBER)):
            self.graph.check(condition)
        return self.do.merge(condition, then, otherwise)

    def _short_circuit(self, node: ast.BoolOp, as_condition: bool) -> Value:
        evaluate = self.condition if as_condition else self.value
        result: Value = evaluate(node.values[0])
        for operand in node.values[1:]:
            holds = self.do.condition(result)
            if isinstance(node.op, ast.And):
                with self.do.only_if(holds):
                    following = evaluate(operand)
                result = self.do.merge(holds, following, result)
            else:
                with self.do.only_if(self.do.negate(holds)):
                    following = evaluate(operand)
                result = self.do.merge(holds, result, following)
        return result

    def _chain(self, node: ast.Compare) -> Node:
        result, left = self.graph.true, self.value(node.left)
        for op, operand in zip(node.ops, node.comparators, strict=True):
            with self.do.only_if(result):
                right = self.value(operand)
                holds = self._compare(op, left, right)
            result, left = self.do.both(result, holds), right
        return result

    def _compare(self, op: ast.cmpop, a: Value, b: Value) -> Node:
        match op:
            case ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq() if a is None or b is None:
                holds = self.do.is_none(b if a is None else a)
            case ast.NotEq() if is_a(a, NUMBER) and is_a(b, NUMBER):
                return self.do.compare("ne", self.do.number(a), self.do.number(b))
            case ast.Eq() | ast.NotEq():
                holds = self.do.equal(a, b)
            case ast.Is() | ast.IsNot():
                raise Misuse("`is` compares with None only", "Use `==`.")
            case ast.In() | ast.NotIn():
                raise Misuse("`in` is not in the kernel language", "Write `x == a or x == b`.")
            case _:
                return self.do.compare(OPERATORS[type(op)], self.do.number(a), self.do.number(b))
        return self.do.negate(holds) if isinstance(op, ast.IsNot | ast.NotEq) else holds

    def _attribute(self, node: ast.Attribute) -> Value:
        match node:
            case ast.Attribute(ast.Name("dtype"), limit) if "dtype" not in self.names:
                if limit not in _OF_DTYPE:
                    raise Misuse(f"`dtype` has no `{limit}`", suggest(limit, _OF_DTYPE))
                return self.graph.given("limit", _OF_DTYPE[limit], detail=limit)
            case ast.Attribute(owner, "real" | "imag" as part):
                return self.do.unary(part, self.number(owner))
            case ast.Attribute(owner, "shape"):
                return self._shape(self.value(owner))
        raise self._unknown_member(node, node)

    def _unknown_member(self, member: ast.Attribute, whole: ast.expr) -> Mistake:
        match member.value:
            case ast.Name("math" | "torch" | "np" as name) if name not in self.names:
                remedy = remedies.for_module(member.attr)
                return self.source.mistake(member, f"unknown name `{name}`", remedy)
        self.value(member.value)
        return self.unsupported(whole)

    def _shape(self, owner: Value) -> Value:
        def of_one(one: Value) -> Value:
            if not isinstance(one, TensorArgument):
                raise Misuse(f"{describe(one)} has no `.shape`", "Only a Tensor argument has one.")
            return shape_of(self.do, one)

        return self.do.map_present(owner, of_one)

    def _call(self, node: ast.Call) -> Node:
        if node.keywords:
            raise Misuse("functions take no keyword arguments", "Pass them by position.")
        match node:
            case ast.Call(ast.Attribute(owner, "bit_count" | "bit_length" as method), []):
                return self.do.of_integer(method, self.integer(owner))
            case ast.Call(ast.Name(name)) if name in self.names:
                raise Misuse(f"`{name}` is a variable here, not a function", "Rename the variable.")
            case ast.Call(ast.Name("len"), [sequence]):
                return self.do.length(self.value(sequence))
            case ast.Call(ast.Name("bool"), [operand]):
                return self.condition(operand)
            case ast.Call(ast.Name("float"), [ast.Constant(str(text))]) if (
                text.lower().removeprefix("-") in _NOT_FINITE
            ):
                return self.graph.constant(float(text))
            case ast.Call(ast.Name("isinstance"), [operand, types]):
                kind = self._kind_named(types)
                return self.do.each(self.value(operand), lambda one: self._is_instance(one, kind))
            case ast.Call(ast.Name(name), args) if name in BUILTINS:
                builtin = BUILTINS[name]
                most = len(args) if builtin.most is None else builtin.most
                if builtin.fewest <= len(args) <= most:
                    return builtin.lower(self.do, *map(self.number, args))
                wanted = f"{builtin.fewest}{'' if builtin.most == builtin.fewest else ' or more'}"
                given = counted(len(args), "argument")
                remedy = remedies.for_arguments(name) or f"Pass {wanted}."
                raise Misuse(f"`{name}` cannot take {given}", remedy)
            case ast.Call(ast.Attribute() as member):
                raise self._unknown_member(member, node)
        raise self.unknown_function(node) or self.unsupported(node)

    def unknown_function(self, node: ast.AST) -> Mistake | None:
        """The mistake, if `node` calls a name that means nothing."""
        name = called_name(node)
        if not name or name in _CALLABLE or name in self.names:
            return None
        remedy = remedies.for_function(name, _CALLABLE)
        return self.source.mistake(node, f"unknown function `{name}`", remedy)

    def _is_instance(self, value: Value, kind: Kind) -> Node:
        if isinstance(value, Node) and value.kind in NUMBER:
            return self.do.is_kind(value, kind)
        return self.graph.false

    def _kind_named(self, node: ast.expr) -> Kind:
        kind = Kind(0)
        for each in node.elts if isinstance(node, ast.Tuple) else [node]:
            if not isinstance(each, ast.Name) or each.id not in _TYPES or each.id in self.names:
                raise self.source.mistake(each, "expected a type of number", suggest("", _TYPES))
            kind |= _TYPES[each.id]
        return kind

    def message(self, node: ast.expr) -> Iterator[tuple[Node, Node]]:
        """The parts of an assertion's message, each with the condition under which it shows."""
        for part in node.values if isinstance(node, ast.JoinedStr) else [node]:
            quoted = False
            if isinstance(part, ast.FormattedValue):
                if part.format_spec:
                    raise Misuse("a message takes no format after `:`", "Write `{x}` alone.")
                quoted, part = part.conversion in (ord("r"), ord("a")), part.value
            for when, one in self.do.alternatives(self.value(part), self.graph.true):
                yield from ((when, shown) for shown in self._shown(one, quoted))

    def _shown(self, value: Value, quoted: bool) -> list[Node]:
        text = self.graph.constant
        if value is None:
            return [text("None")]
        if isinstance(value, StarIndex):
            return [self.graph.make("indices", Kind.TEXT, value.sizes, value.position, fails=False)]
        if isinstance(value, Items) and all(isinstance(item, Node) for item in value.items):
            listed = [
                each for item in value.items for each in (text(", "), *self._shown(item, True))
            ]
            return [text("("), *listed[1:], text(",)" if len(value.items) == 1 else ")")]
        if isinstance(value, Node):
            plain = not quoted or value.kind in NUMBER | LIST
            return [value] if plain else [text("'"), value, text("'")]
        raise Misuse(f"a message cannot show {describe(value)}", "Show one of its numbers.")
