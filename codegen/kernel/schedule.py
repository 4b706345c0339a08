"""Places each step where it is computed least often, and finds what crosses between stages."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from .ir import BEFORE, INVARIANT, NUMBER, Check, Kernel, Kind, Loop, Node, Scope, Step

# Each switch doubles the number of compiled loops.
MAX_SWITCHES = 3
# What the loop takes from outside travels as a CUDA kernel's parameters, which hold 32 KB.
MAX_CAPTURES = 500
# Over all of a kernel's switches. Each thousand steps take some seconds to compile.
MAX_COPIES, MAX_COPIED_STEPS = 48, 4000

type Place = int | Scope


@dataclass(frozen=True, eq=False)
class Schedule:
    kernel: Kernel
    steps: dict[Place, list[Step]]
    # The places in which each node is used, once for each use.
    uses: dict[Node, Counter[Place]]
    # What the body takes from before the loop, and what its elements take from either.
    inputs: tuple[Node, ...]
    captures: tuple[Node, ...]
    # The captures for whose values, or kinds, the loop is compiled separately.
    switches: tuple[Node, ...]
    # Whether any work is left for the elements. If not, the result is a fill.
    has_loop: bool
    has_ranges: bool


def spare_copies(schedule: Schedule) -> int:
    """How many more copies of the body a loop may hold, so that it compiles in a fair time."""
    size = sum(step.stage >= 0 for steps in schedule.steps.values() for step in steps)
    return min(MAX_COPIES, MAX_COPIED_STEPS // max(size, 1)) >> len(schedule.switches)


def place_of(step: Step) -> Place:
    return step.scope or step.stage


def is_inline(node: Node) -> bool:
    """Whether this is a constant that C++ has a plain literal for, in any stage."""
    if isinstance(node.detail, int):
        return node.is_constant and abs(node.detail) < 2**31
    return node.is_constant and node.kind is not Kind.COMPLEX


def schedule(kernel: Kernel) -> Schedule:
    stored = [kernel.stored] if kernel.stored else []
    effects = _without_implied_checks(kernel)
    live = reachable([*effects, *stored])
    loops = {step.inside: step for step in effects if isinstance(step, Loop)}

    def stage_of(place: Place) -> int:
        return place if isinstance(place, int) else stage_of(place_of(loops[place]))

    has_loop = any(step.stage >= 0 for step in live)
    steps: dict[Place, list[Step]] = defaultdict(list)
    uses: dict[Node, Counter[Place]] = defaultdict(Counter)
    for step in live:
        steps[place_of(step)].append(step)
        for operand, place in _uses_by(step):
            uses[operand][place] += 1
    for node in stored:
        uses[node][kernel.grid.axes - 1 if has_loop else INVARIANT] += 1

    def crossing(boundary: int) -> tuple[Node, ...]:
        return tuple(
            node
            for node in live
            if isinstance(node, Node)
            and not is_inline(node)
            and stage_of(place_of(node))
            <= boundary
            < max(map(stage_of, uses[node]), default=BEFORE)
        )

    captures = crossing(INVARIANT)
    varying = [step for step in live if stage_of(place_of(step)) >= 0]
    return Schedule(
        kernel,
        steps,
        uses,
        inputs=crossing(BEFORE),
        captures=captures,
        switches=_switches(varying, captures),
        has_loop=has_loop,
        has_ranges=any(isinstance(step, Loop) for step in varying),
    )


def shared_steps(schedule: Schedule) -> set[Step]:
    """Those that only the device can compute, but that are the same for every element."""
    steps = sorted((each for listed in schedule.steps.values() for each in listed), key=_id)
    varying: set[Step | Scope] = set()
    for step in steps:
        if isinstance(step, Node) and step.op == "result":
            varies = step.args[0].scope in varying
        else:
            own = step.inside if isinstance(step, Loop) else None
            is_source = isinstance(step, Node) and step.op in ("index", "position")
            varies = is_source or not varying.isdisjoint((*step.operands, own))
        if varies:
            varying |= {step, *filter(None, [step.scope, getattr(step, "inside", None)])}
    return {step for step in schedule.steps.get(0, ()) if step not in varying}


def _id(step: Step) -> int:
    return step.id


def _uses_by(step: Step) -> list[tuple[Node, Place]]:
    if not isinstance(step, Loop):
        return [(operand, place_of(step)) for operand in step.operands]
    before = [*step.limits, *(each.first for each in step.carried)]
    inside = [(each.next, step.inside) for each in step.carried]
    return [*((operand, place_of(step)) for operand in before), *inside]


def reachable(roots: Iterable[Step]) -> list[Step]:
    """The roots and all that they are computed from, in order."""
    found = set(roots)
    pending = list(found)
    while pending:
        fresh = set(pending.pop().operands) - found
        found |= fresh
        pending += fresh
    return sorted(found, key=_id)


def through_loops(schedule: Schedule, roots: Iterable[Step]) -> list[Step]:
    """As `reachable`, but a variable also comes from all that its `range` loop computes."""
    loops = {step.inside: step for step in schedule.kernel.effects if isinstance(step, Loop)}
    found = reachable(roots)
    while met := [loops.pop(step.scope) for step in found if step.scope in loops]:
        found = reachable([*found, *met])
    return found


def _without_implied_checks(kernel: Kernel) -> list[Step]:
    """Drop the checks of values whose fault reaches the store on every path, which raises it."""
    if kernel.reads or kernel.draws:
        # Once a fault has met a value that the host cannot see, the host would not look for it.
        return list(kernel.effects)
    sure: set[Node] = set()
    pending = [kernel.stored] if kernel.stored else []
    while pending:
        node = pending.pop()
        if node not in sure and node.stage >= 0:
            sure.add(node)
            pending += node.args[:1] if node.op == "select" else node.args
    return [step for step in kernel.effects if not (isinstance(step, Check) and step.value in sure)]


def _switches(varying: list[Step], captures: tuple[Node, ...]) -> tuple[Node, ...]:
    """Any choice is right: without a switch the same values come from a slower loop."""
    varies = set(varying)
    carriers = {node: {node} for node in captures if node.is_dynamic}
    for_kind: set[Node] = set()
    for_value: set[Node] = set()
    for node in varying:
        if not isinstance(node, Node):
            continue
        sources = set().union(*(carriers.get(arg, ()) for arg in node.args))
        if node.op == "read":
            for_kind.add(node.args[2])
        elif node.op == "select":
            carriers[node] = sources
            if node.args[0].kind is Kind.BOOL and varies.issuperset(node.args[1:]):
                for_value.add(node.args[0])
        elif node.kind in NUMBER and (node.is_dynamic or node.op == "as_int"):
            for_kind |= sources
    chosen = [node for group in (for_kind, for_value) for node in captures if node in group]
    return tuple(chosen[:MAX_SWITCHES])
