"""Makes the steps of one kernel. Equal values become one node."""

from collections.abc import Iterable
from itertools import count

from .ir import BEFORE, INVARIANT, Assertion, Check, Detail, Kind, Node, Scope, Step

MAX_STEPS = 16000

_CONSTANT_KINDS = {
    bool: Kind.BOOL,
    int: Kind.INT,
    float: Kind.FLOAT,
    complex: Kind.COMPLEX,
    str: Kind.TEXT,
}


class Misuse(Exception):
    """An error that is found away from the syntax. Whoever holds the syntax adds the position."""

    def __init__(self, message: str, remedy: str) -> None:
        super().__init__(message)
        self.message, self.remedy = message, remedy


class TooLarge(Exception):
    """The kernel has more than MAX_STEPS steps."""


class Graph:
    def __init__(self) -> None:
        self.effects: list[Step] = []
        self.names: dict[Node, str] = {}
        # Where the statement that is being lowered stands, and when it runs.
        self.floor = BEFORE
        self.scope: Scope | None = None
        # The counters of the `range` loops around it.
        self.counters: tuple[Node, ...] = ()
        # Values that are never negative.
        self.naturals: set[Node] = set()
        self._ids, self._draws = count(), count()
        self._nodes: dict[tuple[object, ...], Node] = {}
        self._sound: set[Node] = set()
        self._required: set[Node] = set()
        self.true, self.false = self.constant(True), self.constant(False)
        self.guard = self.true
        # Which element this is, counted in order. All share the draws before the loop.
        self.position = self.constant(0)

    def next_id(self) -> int:
        id_ = next(self._ids)
        if id_ > MAX_STEPS:
            raise TooLarge
        return id_

    def next_draw(self) -> Node:
        return self.constant(next(self._draws))

    @property
    def nodes(self) -> Iterable[Node]:
        return self._nodes.values()

    def is_natural(self, node: Node) -> bool:
        is_literal = node.is_constant and isinstance(node.detail, int) and node.detail >= 0
        return is_literal or node in self.naturals

    def stage_of(self, steps: Iterable[Step]) -> int:
        return max([self.floor, *(step.stage for step in steps)])

    def constant(self, value: bool | int | float | complex | str) -> Node:
        if isinstance(value, int) and not -(2**127) <= value < 2**127:
            raise Misuse("this integer does not fit in 128 bits", "Write it as a float.")
        return self.given("constant", _CONSTANT_KINDS[type(value)], detail=value)

    def given(self, op: str, kind: Kind, *args: Node, detail: Detail = None) -> Node:
        """A value that is known before the loop, wherever it is written, and cannot fail."""
        return self._intern(BEFORE, None, op, kind, args, detail, False)

    def variable(self, op: str, kind: Kind, stage: int, scope: Scope | None, *args: Node) -> Node:
        """An index, a counter or a carried variable: equal to no other node."""
        return Node(self.next_id(), stage, scope, op, kind, args, None, False)

    def make(self, op: str, kind: Kind, *args: Node, fails: bool) -> Node:
        may_fail = fails or any(map(self._may_fail, args))
        return self._intern(self.stage_of(args), _scope_of(args), op, kind, args, None, may_fail)

    def on_device(self, op: str, kind: Kind, *args: Node) -> Node:
        """A value that the host cannot compute, even if every element has the same."""
        stage, may_fail = max(self.stage_of(args), 0), any(map(self._may_fail, args))
        return self._intern(stage, _scope_of(args), op, kind, args, None, may_fail)

    def _intern(
        self,
        stage: int,
        scope: Scope | None,
        op: str,
        kind: Kind,
        args: tuple[Node, ...],
        detail: Detail,
        may_fail: bool,
    ) -> Node:
        # By repr, since 1 == 1.0 == True and 0.0 == -0.0.
        key = (stage, op, args, repr(detail))
        if key not in self._nodes:
            self._nodes[key] = Node(self.next_id(), stage, scope, op, kind, args, detail, may_fail)
        return self._nodes[key]

    def _may_fail(self, node: Node) -> bool:
        return node.may_fail and node not in self._sound

    def check(self, value: Node, guard: Node | None = None) -> None:
        """Raise here if `value` has failed, as Python would, whether or not it is ever used."""
        guard = guard or self.guard
        if not self._may_fail(value) or guard is self.false:
            return
        stage = self.stage_of([guard, value])
        self.effects.append(Check(self.next_id(), stage, self.scope, guard, value))
        if guard is self.true and self.scope is None:
            self._sound.add(value)

    def require(self, condition: Node, message: tuple[tuple[Node, Node], ...]) -> None:
        if condition is not self.true and condition not in self._required:
            if self.scope is None:
                self._required.add(condition)
            stage = self.stage_of([condition, *(node for part in message for node in part)])
            self.effects.append(Assertion(self.next_id(), stage, self.scope, condition, message))

    def enter_body(self) -> None:
        self.floor = INVARIANT


def _scope_of(args: Iterable[Node]) -> Scope | None:
    return max((arg.scope for arg in args if arg.scope), key=lambda s: s.depth, default=None)
