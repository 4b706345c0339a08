"""Finds the places at which a loop can be cut so that its branches on the index go away."""

from .ir import INVARIANT, Kind, Node
from .schedule import Schedule

# Every cut costs a small result a few nanoseconds.
MAX_CUT_TESTS = 4
# For `index op bound`, how far past the bound the answer changes.
_CHANGES = {"lt": (0,), "ge": (0,), "le": (1,), "gt": (1,), "eq": (0, 1), "ne": (0, 1)}
_MIRRORED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le", "eq": "eq", "ne": "ne"}


def cuts(schedule: Schedule) -> dict[Node, list[tuple[Node, int]]]:
    """For each test of the index against a fixed bound, where it changes: a bound and an offset.

    Only a grid of one axis is cut. The rows of others may be too short to repay it.
    """
    if len(schedule.kernel.indices) != 1:
        return {}
    [index] = schedule.kernel.indices
    found: dict[Node, list[tuple[Node, int]]] = {}
    for node in schedule.steps.get(0, ()):
        if isinstance(node, Node) and node.op in _CHANGES and index in node.args:
            a, b = node.args
            op, bound = (node.op, b) if a is index else (_MIRRORED[node.op], a)
            if bound.stage <= INVARIANT and bound.kind is Kind.INT and len(found) < MAX_CUT_TESTS:
                found[node] = [(bound, offset) for offset in _CHANGES[op]]
    return found
