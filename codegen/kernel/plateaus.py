"""Finds loops whose rows are a few stretches of one value each, as those of a mask are."""

from .arithmetic import COMPARISONS
from .ir import REAL, Kind, Node
from .schedule import Schedule, reachable

# The body runs twice more in each row for each of them.
MAX_EDGES = 4


def edges(schedule: Schedule) -> dict[Node, tuple[Node, Node]]:
    """The tests through which alone the result uses the last index. Empty if it has other uses.

    With each come its two sides. The first gains 1 on the second with each element.
    """
    kernel = schedule.kernel
    if not kernel.stored or kernel.grid.axes < 2 or schedule.has_ranges:
        return {}
    found = {}
    # For all that is not level between the edges: its rise with each element, if that is steady.
    slopes: dict[Node, int | None] = {}
    for node in reachable([kernel.stored]):
        assert isinstance(node, Node)
        if node.op in ("index", "position") and node.stage == kernel.grid.axes - 1:
            slopes[node] = 1 if node.op == "index" else None
        elif not slopes.keys().isdisjoint(node.args):
            slope = _slope(node, [slopes.get(arg, 0) for arg in node.args])
            if node.op in COMPARISONS and slope in (1, -1):
                a, b = node.args
                found[node] = (a, b) if slope == 1 else (b, a)
            else:
                slopes[node] = slope if node.kind is Kind.INT else None
    if kernel.stored in slopes or len(found) > MAX_EDGES:
        return {}
    return found


def _slope(node: Node, slopes: list[int | None]) -> int | None:
    """For a comparison, that of the difference between its sides."""
    if not all(arg.kind in REAL for arg in node.args):
        return None
    match slopes:
        case [int(a)] if node.op == "neg":
            return -a
        case [int(a), int(b)] if node.op == "add":
            return a + b
        case [int(a), int(b)] if node.op in ("sub", *COMPARISONS):
            return a - b
    return None
