"""Finds costly values that hoisting alone would compute again for indices that they do not use.

Those that use the same axes are the columns of one table, which a first pass fills. So are those
that use several axes only through one small integer, such as `i - j`, the table's key.
"""

import math
from dataclasses import dataclass

from .functions import FUNCTIONS
from .ir import REAL, Grid, Kind, Loop, Node
from .schedule import Schedule, reachable

# As `kMaxColumns` of runtime/job.h.
MAX_COLUMNS = 16
# In units of an addition. A table must repay its pass, and a further column only its load.
_TABLE_COST, _COLUMN_COST, _GATHER_COST = 12, 4, 8
# So few repeats do not repay the memory of a table.
_FEW = 3
_SUMS = ("index", "add", "sub", "neg", "abs", "min", "max", "select")
_COSTS = {
    **dict.fromkeys((*FUNCTIONS, "normal", "gcd", "isqrt", "coordinate"), 20),
    **dict.fromkeys(("div", "floordiv", "mod", "read", "item", "uniform", "randrange"), 4),
    **{"copysign": 1, "sqrt": 4, "result": 100, "index": 0},
}


@dataclass(frozen=True)
class Table:
    # One bit for each axis that its values depend on, or its key.
    over: int | Node
    columns: tuple[Node, ...]


def columns_of(tables: list[Table]) -> set[Node]:
    return {node for table in tables for node in table.columns}


def tables(schedule: Schedule) -> list[Table]:
    stored = schedule.kernel.stored
    if not stored or stored.stage < 0:
        return []
    operands = _operands(schedule, stored)
    grid = schedule.kernel.grid
    everywhere = (1 << grid.axes) - 1
    axes: dict[Node, int] = {}
    for node, args in operands.items():
        axes[node] = {"index": 1 << node.stage, "position": everywhere}.get(node.op, 0)
        for arg in args:
            axes[node] |= axes[arg]
    # What each value would be tabled over. Hoisting serves those that use all the outer axes.
    overs: dict[Node, int | Node] = {
        node: used for node, used in axes.items() if _repeats(grid, used, node.stage) > _FEW
    }
    if not schedule.has_ranges:
        overs |= _keys(operands, axes, innermost=grid.axes - 1)
    overs = {node: over for node, over in overs.items() if node.kind in REAL}
    # Reads along the last axis would be gathers.
    gathers = {node for node in operands if node.op == "read" and axes[node] >> grid.axes - 1}
    leaving = {
        arg for node, args in operands.items() for arg in args if overs.get(arg) != overs.get(node)
    }
    candidates = [
        node for node in operands if node in overs and (node in leaving or node is stored)
    ]
    wanted = dict.fromkeys(
        overs[node] for node in _costly(candidates, operands, overs, gathers, _TABLE_COST)
    )
    for key in [over for over in wanted if isinstance(over, Node)][1:]:
        del wanted[key]
    candidates = [each for each in candidates if overs[each] in wanted]
    columns = _costly(candidates, operands, overs, gathers, _COLUMN_COST)
    found = (Table(over, tuple(each for each in columns if overs[each] == over)) for over in wanted)
    return [table for table in found if table.columns]


def _repeats(grid: Grid, used: int, stage: int) -> float:
    """How often a value is computed again for the same indices, as far as the text tells."""
    unused = (axis for axis in range(stage + 1) if not used >> axis & 1)
    is_plain = all(size.kind is Kind.INT for size in grid.sizes) and not (
        grid.fused or grid.starred
    )
    sizes = [grid.sizes[axis].detail if is_plain else None for axis in unused]
    return math.prod(size if isinstance(size, int) else math.inf for size in sizes)


def _keys(
    operands: dict[Node, list[Node]], axes: dict[Node, int], innermost: int
) -> dict[Node, Node]:
    """For each value that only a key decides, that key."""
    small: set[Node] = set()
    keys: dict[Node, Node] = {}
    for node, args in operands.items():
        # The sum of two indices has about as many values as they have together.
        is_sum = node.op in _SUMS and all(arg in small or arg.kind is Kind.BOOL for arg in args)
        is_cut = node.op in ("mod", "and") and node.args[1].stage < 0
        if node.kind is Kind.INT and (is_sum or is_cut):
            small.add(node)
        shared = {keys.get(arg) for arg in args}
        if len(shared) == 1 and (key := shared.pop()):
            keys[node] = key
        elif node in small and node.stage == innermost and axes[node].bit_count() > 1:
            keys[node] = node
    return keys


def _operands(schedule: Schedule, stored: Node) -> dict[Node, list[Node]]:
    """The varying values that the result needs, in order. A `range` loop counts as one step."""
    loops = [step for step in schedule.kernel.effects if isinstance(step, Loop)]
    loop_of = {each.variable: loop for loop in loops for each in loop.carried}

    def outside(loop: Loop) -> list[Node]:
        inside = [step for step in reachable([loop]) if isinstance(step, Node)]
        inner = (loop_of[each.args[0]] for each in inside if each.op == "result" and each.scope)
        found = [
            arg for step in (loop, *inside) if step is loop or step.scope for arg in step.operands
        ]
        nested = (each for each in dict.fromkeys(inner) if each.inside.depth > loop.inside.depth)
        return [*found, *(node for each in nested for node in outside(each))]

    found: dict[Node, list[Node]] = {}
    pending = [stored]
    while pending:
        if (node := pending.pop()) not in found:
            args = outside(loop_of[node.args[0]]) if node.op == "result" else node.args
            found[node] = [arg for arg in args if arg.stage >= 0 and not arg.scope]
            pending += found[node]
    return dict(sorted(found.items(), key=lambda pair: pair[0].id))


def _costly(
    candidates: list[Node],
    operands: dict[Node, list[Node]],
    overs: dict[Node, int | Node],
    gathers: set[Node],
    least: int,
) -> list[Node]:
    """The cost of each is that of the work in its own stage that earlier columns do not save."""
    chosen: list[Node] = []
    for node in candidates:
        # A key is computed in any case, and a column must then be gathered by it.
        cost = -_GATHER_COST if isinstance(overs[node], Node) else 0
        seen, pending = {node, *chosen, overs[node]}, [node] * (node is not overs[node])
        while pending and cost < least:
            each = pending.pop()
            cost += 1 if each.kind is Kind.STREAM else _COSTS.get(each.op, 1)
            cost += _GATHER_COST * (each in gathers)
            fresh = [arg for arg in operands[each] if arg.stage == node.stage and arg not in seen]
            seen.update(fresh)
            pending += dict.fromkeys(fresh)
        if cost >= least and len(chosen) < MAX_COLUMNS:
            chosen.append(node)
    return chosen
