"""Finds the `range` loop that many elements can run together, one trip at a time.

Compilers vectorise only an innermost loop, so runtime/cpu_lockstep.h turns the two inside out.
"""

from dataclasses import dataclass

from .ir import REAL, Loop, Node, Step
from .schedule import Schedule, reachable
from .tables import Table

# Each takes a kilobyte of the stack.
MAX_SLOTS = 32


@dataclass(frozen=True)
class Lockstep:
    loop: Loop
    # What an element computes before the loop and uses in it, each with its slot.
    kept: dict[Node, int]

    @property
    def slots(self) -> int:
        return len(self.loop.carried) + len(self.kept)


def loops_of_elements(schedule: Schedule, shared: set[Step]) -> list[Loop]:
    """The outermost of those that each element runs anew."""
    innermost = schedule.steps.get(schedule.kernel.grid.axes - 1, ())
    return [step for step in innermost if isinstance(step, Loop) and step not in shared]


def lockstep(schedule: Schedule, shared: set[Step], tables: list[Table]) -> Lockstep | None:
    loops = loops_of_elements(schedule, shared)
    if len(loops) != 1:
        return None
    [loop] = loops
    columns = {node for table in tables for node in table.columns}
    if (
        any(limit.stage == loop.stage and limit not in shared for limit in loop.limits)
        or any(isinstance(step, Loop) for step in schedule.steps.get(loop.inside, ()))
        or any(step.scope is loop.inside for step in reachable(columns))
    ):
        return None
    kept = (
        step
        for step in schedule.steps[loop.stage]
        if isinstance(step, Node) and step.args and step.kind in REAL
        if loop.inside in schedule.uses[step] and step not in shared and step not in columns
    )
    # The loop's own variables have the first slots.
    found = Lockstep(loop, {node: slot for slot, node in enumerate(kept, len(loop.carried))})
    return found if loop.carried and found.slots <= MAX_SLOTS else None
