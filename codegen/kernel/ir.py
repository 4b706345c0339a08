"""A kernel as a graph of pure values, and the few effects that run in order.

Branches are gone: a value that depends on one is a `select`, and an effect has a guard. A value
that fails (an overflow, say) does not raise but carries its fault, which a `select` may drop and
a `Check` raises. So any value can be computed early, or once for many elements.
"""

import ast
from dataclasses import dataclass
from enum import Flag, auto


class Kind(Flag):
    """What a value can be. One that comes from a `Scalar` has several kinds until run time."""

    BOOL = auto()
    INT = auto()
    FLOAT = auto()
    COMPLEX = auto()
    TEXT = auto()
    INTS = auto()
    FLOATS = auto()
    # The rest stand for no Python value: a tensor's memory, the way from a tuple of indices to a
    # place in it, the call's random state, and that of one draw.
    ELEMENTS = auto()
    WALK = auto()
    SEED = auto()
    STREAM = auto()


INTEGER = Kind.BOOL | Kind.INT
REAL = INTEGER | Kind.FLOAT
NUMBER = REAL | Kind.COMPLEX
LIST = Kind.INTS | Kind.FLOATS

type Detail = bool | int | float | complex | str | None

# Stages say how often something is computed. From 0 up, a stage is the innermost axis of the grid
# that it depends on. What only the device can know, such as a tensor's element, has at least 0.
BEFORE = -2  # Written before the loop: once, with integers of 128 bits.
INVARIANT = -1  # Written in the loop and the same for every element: once, with 64 bits.


@dataclass(frozen=True, eq=False)
class Scope:
    """The inside of one `range` loop."""

    depth: int


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    # Steps are numbered as they are made, so operands come before their users.
    id: int
    stage: int
    scope: Scope | None

    @property
    def operands(self) -> tuple[Node, ...]:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False)
class Node(Step):
    op: str
    kind: Kind
    args: tuple[Node, ...]
    # A constant's value, or an argument's name.
    detail: Detail
    may_fail: bool

    @property
    def operands(self) -> tuple[Node, ...]:
        return self.args

    @property
    def is_constant(self) -> bool:
        return self.op == "constant"

    @property
    def is_dynamic(self) -> bool:
        """Whether only the call tells if this is an integer."""
        return bool(self.kind & INTEGER) and self.kind not in INTEGER


@dataclass(frozen=True, eq=False, repr=False)
class Check(Step):
    """Raises the fault that `value` carries, if `guard` holds."""

    guard: Node
    value: Node

    @property
    def operands(self) -> tuple[Node, ...]:
        return self.guard, self.value


@dataclass(frozen=True, eq=False, repr=False)
class Assertion(Step):
    condition: Node
    # Each part is shown where the first of its pair holds.
    message: tuple[tuple[Node, Node], ...]

    @property
    def operands(self) -> tuple[Node, ...]:
        return self.condition, *(node for part in self.message for node in part)


@dataclass(frozen=True)
class Carried:
    """A variable that a `range` loop updates."""

    variable: Node
    first: Node
    next: Node


@dataclass(frozen=True, eq=False, repr=False)
class Loop(Step):
    inside: Scope
    counter: Node
    limits: tuple[Node, Node, Node]
    carried: tuple[Carried, ...]

    @property
    def operands(self) -> tuple[Node, ...]:
        return *self.limits, *(node for each in self.carried for node in (each.first, each.next))


@dataclass(frozen=True, eq=False, repr=False)
class Grid(Step):
    """The result's shape. Its first and last dimensions are axes; all between them form one."""

    sizes: tuple[Node, ...]
    leading: int
    starred: bool
    trailing: int
    # Whether the last two axes are walked as one, since the last is too short to fill a vector.
    fused: bool = False

    @property
    def operands(self) -> tuple[Node, ...]:
        return self.sizes

    @property
    def axes(self) -> int:
        return self.leading + self.starred + self.trailing - self.fused


@dataclass(frozen=True, eq=False)
class Kernel:
    syntax: ast.Module
    effects: tuple[Step, ...]
    grid: Grid
    indices: tuple[Node, ...]
    # None for a body of `pass`.
    stored: Node | None
    names: dict[Node, str]
    # The tensors whose elements it reads, and whether it draws random numbers.
    reads: frozenset[str]
    draws: bool
