"""Finds the reads of tensors that the CPU makes for a stretch of elements at once.

Unlike a read where it stands, that takes a tensor in its own dtype, and neighbours in one load.
See runtime/cpu_fetches.h.
"""

from .ir import Assertion, Loop, Node, Step
from .lockstep import COPIES_PER_TURN
from .schedule import Schedule, reachable, spare_copies, through_loops
from .tables import Table, columns_of

# Each takes four kilobytes of the stack.
MAX_FETCHES, COPIES_PER_FETCH = 4, 2


def fetches(schedule: Schedule, shared: set[Step], tables: list[Table], turns: int) -> list[Node]:
    """`turns` is the number of `range` loops in lockstep."""
    steps = schedule.steps.get(schedule.kernel.grid.axes - 1, [])
    reads = [step for step in steps if isinstance(step, Node) and step.op == "read"]
    if not reads:
        return []
    effects = schedule.kernel.effects
    # Other passes compute these, and fetch nothing.
    elsewhere = [
        *columns_of(tables),
        *(step.condition for step in effects if isinstance(step, Assertion)),
        *(node for step in effects if isinstance(step, Loop) for node in step.limits),
    ]
    barred = shared | set(through_loops(schedule, elsewhere))
    # A fetch comes before any `range` loop of the element.
    results = {step for step in steps if isinstance(step, Node) and step.op == "result"} - shared
    found = [each for each in reads if each not in barred and results.isdisjoint(reachable([each]))]
    copies = spare_copies(schedule) - turns * COPIES_PER_TURN
    return found[: min(MAX_FETCHES, copies // COPIES_PER_FETCH)]
