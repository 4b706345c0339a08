"""Finds the `range` loops that many elements can run together, one trip at a time.

Compilers vectorise only an innermost loop, so runtime/cpu_lockstep.h turns the two inside out.
"""

from dataclasses import dataclass, field

from .ir import REAL, Loop, Node, Step
from .schedule import Schedule, reachable, spare_copies
from .tables import Table, columns_of

# Each takes a kilobyte of the stack.
MAX_SLOTS = 32
MAX_TURNS, COPIES_PER_TURN = 4, 3


@dataclass(frozen=True)
class Turn:
    number: int
    # Its variables have the slots from this one on.
    first_slot: int
    # Whether neighbouring elements may make different trips.
    is_ragged: bool


@dataclass(frozen=True)
class Lockstep:
    turns: dict[Loop, Turn] = field(default_factory=dict)
    # What an element computes before a loop and uses in it: the first such turn, and a slot.
    kept: dict[Node, tuple[int, int]] = field(default_factory=dict)
    slots: int = 0


def loops_of_elements(schedule: Schedule, shared: set[Step]) -> list[Loop]:
    """The outermost of those that each element runs anew."""
    innermost = schedule.steps.get(schedule.kernel.grid.axes - 1, ())
    return [step for step in innermost if isinstance(step, Loop) and step not in shared]


def lockstep(schedule: Schedule, shared: set[Step], tables: list[Table]) -> Lockstep:
    """It has a turn for each of `loops_of_elements`, or for none."""
    loops = loops_of_elements(schedule, shared)
    columns = columns_of(tables)
    tabled = {step.scope for step in reachable(columns)}
    if len(loops) > min(MAX_TURNS, spare_copies(schedule) // COPIES_PER_TURN) or any(
        not loop.carried
        or loop.inside in tabled
        or any(isinstance(step, Loop) for step in schedule.steps.get(loop.inside, ()))
        for loop in loops
    ):
        return Lockstep()
    computed = [
        step
        for step in schedule.steps.get(schedule.kernel.grid.axes - 1, ())
        if isinstance(step, Node) and step.args and step.op != "result" and step.kind in REAL
        if step not in shared and step not in columns
    ]
    turns, slots = {}, 0
    kept: dict[Node, tuple[int, int]] = {}
    for number, loop in enumerate(loops):
        is_ragged = any(each.stage == loop.stage and each not in shared for each in loop.limits)
        turns[loop] = Turn(number, slots, is_ragged)
        slots += len(loop.carried)
        for node in computed:
            if loop.inside in schedule.uses[node] and node not in kept:
                kept[node] = number, slots
                slots += 1
    return Lockstep(turns, kept, slots) if slots <= MAX_SLOTS else Lockstep()
