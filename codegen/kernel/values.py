"""What a name can hold besides a number: None, tuples, lists, strings, or a choice of those.

These exist only while a kernel is lowered. An operation on a choice is done on each alternative,
so the graph holds nothing but numbers.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from .arithmetic import Arithmetic
from .graph import Misuse
from .ir import LIST, NUMBER, Kind, Node

MAX_ALTERNATIVES = 32
MAX_TUPLE_DEPTH = 3
MAX_TUPLE_SIZE = 1000


@dataclass(frozen=True)
class Items:
    items: tuple[Value, ...]


@dataclass(frozen=True)
class StarIndex:
    """The indices of any number of dimensions, held as one position among their elements."""

    sizes: Node
    position: Node


@dataclass(frozen=True)
class TensorArgument:
    name: str


@dataclass(frozen=True)
class Choice:
    condition: Node
    then: Value
    otherwise: Value


type Value = Node | Items | StarIndex | TensorArgument | Choice | None
_FOR_A_NUMBER = {
    **dict.fromkeys(
        ("a list", "a tuple"), "Index it. In `grid`, a `*` before it gives every size."
    ),
    "a tensor": "Index it. One of no dimensions is read as `t[()]`.",
    "a string": "Compare it with `==`.",
    "None": "Test for that with `is None`.",
}


def is_a(value: Value, kind: Kind) -> bool:
    return isinstance(value, Node) and value.kind in kind


def describe(value: Value) -> str:
    if isinstance(value, Node):
        return "a number" if is_a(value, NUMBER) else "a list" if is_a(value, LIST) else "a string"
    return (
        "None" if value is None else "a tensor" if isinstance(value, TensorArgument) else "a tuple"
    )


class Values(Arithmetic):
    def items(self, values: list[Value]) -> Items:
        result = Items(tuple(values))
        level: list[Value] = [result]
        for _ in range(MAX_TUPLE_DEPTH + 1):
            tuples = (one for value in level for one in leaves(value) if isinstance(one, Items))
            level = list(islice((item for one in tuples for item in one.items), MAX_TUPLE_SIZE + 1))
            if len(level) > MAX_TUPLE_SIZE:
                break
        if level:
            raise Misuse(
                f"a tuple holds at most {MAX_TUPLE_SIZE} values, nested {MAX_TUPLE_DEPTH} deep",
                "Pass them as a list.",
            )
        for value in values:
            self.check(value)
        return result

    def merge(self, condition: Node, a: Value, b: Value) -> Value:
        a, b = _narrowed(a, condition, True), _narrowed(b, condition, False)
        if isinstance(a, Node) and isinstance(b, Node) and (a.kind | b.kind) in NUMBER:
            return self.select(condition, a, b)
        if condition.is_constant or a == b:
            return b if condition is self.graph.false else a
        if isinstance(a, Items) and isinstance(b, Items) and len(a.items) == len(b.items):
            pairs = zip(a.items, b.items, strict=True)
            return Items(tuple(self.merge(condition, x, y) for x, y in pairs))
        choice = Choice(condition, a, b)
        if len(leaves(choice)) > MAX_ALTERNATIVES:
            raise Misuse(
                f"this chooses among more than {MAX_ALTERNATIVES} strings, lists or optionals",
                "Choose among numbers instead.",
            )
        return choice

    def alternatives(self, value: Value, when: Node) -> Iterator[tuple[Node, Value]]:
        if isinstance(value, Choice):
            yield from self.alternatives(value.then, self.both(when, value.condition))
            otherwise = self.both(when, self.negate(value.condition))
            yield from self.alternatives(value.otherwise, otherwise)
        else:
            yield when, value

    def _sides[T](self, choice: Choice, compute: Callable[[Value], T]) -> tuple[T, T]:
        with self.only_if(choice.condition):
            then = compute(choice.then)
        with self.only_if(self.negate(choice.condition)):
            return then, compute(choice.otherwise)

    def each(self, value: Value, compute: Callable[[Value], Node]) -> Node:
        """`compute` of whichever alternative holds."""
        if not isinstance(value, Choice):
            return compute(value)
        return self.select(
            value.condition, *self._sides(value, lambda one: self.each(one, compute))
        )

    def map_present(self, value: Value, compute: Callable[[Value], Value]) -> Value:
        """The same for any result, where an alternative of None raises at run time."""
        if not isinstance(value, Choice):
            return compute(value)
        then, otherwise = self._sides(
            value, lambda one: None if one is None else self.map_present(one, compute)
        )
        if value.then is not None and value.otherwise is not None:
            return self.merge(value.condition, then, otherwise)
        present = self.negate(value.condition) if value.then is None else value.condition
        self.insist_present(present)
        return otherwise if value.then is None else then

    def insist_present(self, present: Node) -> None:
        what = f"`{present.detail}`" if present.op == "present" else "an optional"
        self.insist(present, f"{what} is None, but its value is needed")

    def spelling(self, sequence: Value) -> str:
        """For an error at run time."""
        if not isinstance(sequence, Node):
            return "a tuple"
        return f"`{sequence.detail}{'.shape' * (sequence.op == 'shape')}`"

    def number(self, value: Value) -> Node:
        def only_number(one: Value) -> Value:
            if not is_a(one, NUMBER):
                found = describe(one)
                raise Misuse(f"a number is needed here, not {found}", _FOR_A_NUMBER[found])
            return one

        result = self.map_present(value, only_number)
        assert isinstance(result, Node)
        return result

    def condition(self, value: Value) -> Node:
        def truth(one: Value) -> Node:
            if one is None:
                return self.graph.false
            if is_a(one, Kind.TEXT):
                return self.negate(self.equal(one, self.graph.constant("")))
            is_sequence = isinstance(one, Items | StarIndex) or is_a(one, LIST)
            return self.truth(self.length(one) if is_sequence else self.number(one))

        return self.each(value, truth)

    def is_none(self, value: Value) -> Node:
        self.check(value)
        return self.each(value, lambda one: self.graph.constant(one is None))

    def equal(self, a: Value, b: Value) -> Node:
        def plain(x: Value, y: Value) -> Node:
            if x is None or y is None:
                return self.graph.constant(x is y)
            if isinstance(x, Node) and isinstance(y, Node) and x.kind is y.kind is Kind.TEXT:
                return self.graph.given("same_text", Kind.BOOL, x, y)
            return self.compare("eq", self.number(x), self.number(y))

        return self.each(a, lambda x: self.each(b, lambda y: plain(x, y)))

    def length(self, value: Value) -> Node:
        def plain(one: Value) -> Node:
            if isinstance(one, Items):
                return self.graph.constant(len(one.items))
            return self.graph.given("len", Kind.INT, _list_of(one))

        return self.number(self.map_present(value, plain))

    def checked_item(self, value: Value, index: Node) -> Value:
        def plain(one: Value) -> Value:
            size = self.length(one)
            whose = f" is out of range for {self.spelling(one)}, whose length is "
            self.insist(self.is_inside(index, size), "index ", index, whose, size)
            return self.item(one, index)

        return self.map_present(value, plain)

    def is_inside(self, index: Node, size: Node) -> Node:
        below = self.compare("lt", index, size)
        if self.graph.is_natural(index):
            return below
        return self.both(self.compare("ge", index, self.unary("neg", size)), below)

    def item(self, value: Value, index: Node) -> Value:
        def plain(one: Value) -> Value:
            if isinstance(one, Items):
                return self._item_of_tuple(one.items, index)
            items = _list_of(one)
            if isinstance(one, StarIndex):
                return self.graph.make(
                    "coordinate", Kind.INT, items, one.position, index, fails=True
                )
            kind = Kind.INT if items.kind is Kind.INTS else Kind.FLOAT
            return self.graph.make("item", kind, items, index, fails=True)

        return self.map_present(value, plain)

    def _item_of_tuple(self, items: tuple[Value, ...], index: Node) -> Value:
        constant, size = self.graph.constant, len(items)
        if index.is_constant and isinstance(index.detail, int) and -size <= index.detail < size:
            return items[index.detail]
        result: Value = items[0] if items else constant(0)
        is_negative = self.compare("lt", index, constant(0))
        place = self.pick(is_negative, self.binary("add", index, constant(size)), index)
        for position, item in enumerate(items[1:], 1):
            result = self.merge(self.compare("eq", place, constant(position)), item, result)
        return result

    def check(self, value: Value) -> None:
        """Raise any fault in `value` here."""
        for when, one in self.alternatives(value, self.graph.guard):
            if isinstance(one, Node):
                self.graph.check(one, when)


def leaves(value: Value) -> list[Value]:
    return leaves(value.then) + leaves(value.otherwise) if isinstance(value, Choice) else [value]


def _narrowed(value: Value, condition: Node, holds: bool) -> Value:
    """Without the alternatives that are ruled out, as None is after `if x is None: x = 0`."""
    if not isinstance(value, Choice):
        return value
    facts, pending = {}, [(condition, holds)]
    while pending:
        node, truth = pending.pop()
        if node not in facts and node.op == "not":
            pending.append((node.args[0], not truth))
        elif node not in facts and node.op == "select":
            # An `and` that holds, or an `or` that fails, tells the same of both its sides.
            side, other = node.args[1:] if truth else node.args[:0:-1]
            if other.is_constant and other.detail is not truth:
                pending += [(node.args[0], truth), (side, truth)]
        facts[node] = truth
    while isinstance(value, Choice) and value.condition in facts:
        value = value.then if facts[value.condition] else value.otherwise
    return value


def _list_of(value: Value) -> Node:
    if isinstance(value, StarIndex):
        return value.sizes
    if isinstance(value, Node) and value.kind in LIST:
        return value
    if isinstance(value, TensorArgument):
        raise Misuse(
            "a tensor is no sequence here", "Use `t.shape[0]`, or an element, as in `t[i]`."
        )
    raise Misuse(
        f"a list or tuple is needed here, not {describe(value)}",
        "Pass an `int[]`. A tensor takes all its indices at once, as in `t[i, j]`.",
    )
