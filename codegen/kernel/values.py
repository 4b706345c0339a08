"""What a name can hold besides a number: None, tuples, lists, strings, or a choice of those.

These exist only while a kernel is lowered. An operation on a choice is done on each alternative,
so the graph holds nothing but numbers.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .arithmetic import Arithmetic
from .graph import Misuse
from .ir import LIST, NUMBER, Kind, Node

MAX_ALTERNATIVES = 32


@dataclass(frozen=True)
class Items:
    items: tuple[Node, ...]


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
    then: "Value"
    otherwise: "Value"


Value = Node | Items | StarIndex | TensorArgument | Choice | None


def is_a(value: Value, kind: Kind) -> bool:
    return isinstance(value, Node) and value.kind in kind


def describe(value: Value) -> str:
    if isinstance(value, Node):
        return "a number" if is_a(value, NUMBER) else "a list" if is_a(value, LIST) else "a string"
    return (
        "None" if value is None else "a tensor" if isinstance(value, TensorArgument) else "a tuple"
    )


class Values(Arithmetic):
    def merge(self, condition: Node, a: Value, b: Value) -> Value:
        if isinstance(a, Node) and isinstance(b, Node) and (a.kind | b.kind) in NUMBER:
            return self.select(condition, a, b)
        if condition.is_constant or a == b:
            return b if condition is self.graph.false else a
        if isinstance(a, Items) and isinstance(b, Items) and len(a.items) == len(b.items):
            pairs = zip(a.items, b.items, strict=True)
            return Items(tuple(self.select(condition, x, y) for x, y in pairs))
        choice = Choice(condition, a, b)
        if _count(choice) > MAX_ALTERNATIVES:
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

    def each(self, value: Value, compute: Callable[[Value], Node]) -> Node:
        """`compute` of whichever alternative holds."""
        if isinstance(value, Choice):
            then, otherwise = self.each(value.then, compute), self.each(value.otherwise, compute)
            return self.select(value.condition, then, otherwise)
        return compute(value)

    def each_present(self, value: Value, compute: Callable[[Value], Node]) -> Node:
        """The same, where an alternative of None fails at run time."""
        if not isinstance(value, Choice):
            return compute(value)
        if value.then is None:
            present = self.negate(value.condition)
            return self.provided(present, self.each_present(value.otherwise, compute), "Absent")
        then = self.each_present(value.then, compute)
        if value.otherwise is None:
            return self.provided(value.condition, then, "Absent")
        return self.select(value.condition, then, self.each_present(value.otherwise, compute))

    def number(self, value: Value) -> Node:
        def only_number(one: Value) -> Node:
            if isinstance(one, Node) and one.kind in NUMBER:
                return one
            raise Misuse(
                f"a number is needed here, not {describe(one)}",
                "Tuples and lists have `len` and indexing, strings `==`, and tensors `.shape`.",
            )

        return self.each_present(value, only_number)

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

        return self.each_present(value, plain)

    def item(self, value: Value, index: Node) -> Node:
        def plain(one: Value) -> Node:
            if isinstance(one, Items):
                return self._item_of_tuple(one.items, index)
            items = _list_of(one)
            if isinstance(one, StarIndex):
                return self.graph.make(
                    "coordinate", Kind.INT, items, one.position, index, fails=True
                )
            kind = Kind.INT if items.kind is Kind.INTS else Kind.FLOAT
            return self.graph.make("item", kind, items, index, fails=True)

        return self.each_present(value, plain)

    def _item_of_tuple(self, items: tuple[Node, ...], index: Node) -> Node:
        constant, size = self.graph.constant, len(items)
        if index.is_constant and isinstance(index.detail, int) and -size <= index.detail < size:
            return items[index.detail]
        result = items[0] if items else constant(0)
        is_negative = self.compare("lt", index, constant(0))
        place = self.pick(is_negative, self.binary("add", index, constant(size)), index)
        for position, item in enumerate(items[1:], 1):
            result = self.select(self.compare("eq", place, constant(position)), item, result)
        inside = self.both(
            self.compare("ge", index, constant(-size)), self.compare("lt", index, constant(size))
        )
        return self.provided(inside, result, "Index")

    def check(self, value: Value) -> None:
        """Raise any fault in `value` here."""
        for when, one in self.alternatives(value, self.graph.guard):
            if isinstance(one, Node):
                self.graph.check(one, when)


def _count(value: Value) -> int:
    return _count(value.then) + _count(value.otherwise) if isinstance(value, Choice) else 1


def _list_of(value: Value) -> Node:
    if isinstance(value, StarIndex):
        return value.sizes
    if isinstance(value, Node) and value.kind in LIST:
        return value
    if isinstance(value, TensorArgument):
        raise Misuse("a kernel cannot read a tensor's elements", "Use its `.shape`.")
    raise Misuse(f"a list or tuple is needed here, not {describe(value)}", "Pass an `int[]`.")
