"""Finds the `range` loop that many elements can run together, one trip at a time.

Compilers vectorise only an innermost loop, so runtime/cpu_lockstep.h turns the two inside out.
"""

from dataclasses import dataclass

from .ir import REAL, Loop, Node
from .schedule import Schedule, reachable, shared_steps
from .tables import Table

# Each takes a kilobyte of the stack.
MAX_SLOTS = 32


@dataclass(frozen=True)
class Lockstep:
    loop: Loop
    # What an element computes before the loop, and uses in it.
    kept: tuple[Node, ...]

    @property
    def slots(self) -> int:
        return len(self.loop.carried) + len(self.kept)


def loops_of_elements(schedule: Schedule) -> list[Loop]:
    """The outermost of those that each element runs anew."""
    innermost = schedule.steps.get(schedule.kernel.grid.axes - 1, ())
    shared = shared_steps(schedule)
    return [step for step in innermost if isinstance(step, Loop) and step not in shared]


def lockstep(schedule: Schedule, tables: list[Table]) -> Lockstep | None:
    loops = loops_of_elements(schedule)
    if len(loops) != 1:
        return None
    [loop] = loops
    shared = shared_steps(schedule)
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
    found = Lockstep(loop, tuple(kept))
    return found if loop.carried and found.slots <= MAX_SLOTS else None
