"""Decides how exactly each math function of the innermost loop must be computed."""

from collections.abc import Collection
from enum import IntEnum
from operator import attrgetter

from .functions import FUNCTIONS
from .ir import Assertion, Kind, Loop, Node, Scope, Step
from .schedule import Place, Schedule

# A rough factor is off by at most 2^-27 of itself, so this many stay within 1 ulp of float32.
MAX_ROUGH_FACTORS = 8
_SMOOTH = {"add", "sub", "div", "abs", "min", "max", "to_float", "complex", "result"}
_SMOOTH |= FUNCTIONS.keys() - {"fmod", "copysign"}


class Precision(IntEnum):
    # For a result of 32 bits or fewer, a short polynomial will do.
    ROUGH = 0
    # A vector routine, good to 4 ulp.
    VECTOR = 1
    # The C library's own value, as in Python: a comparison or an integer depends on it.
    LIBRARY = 2


def relaxed_calls(schedule: Schedule, together: Collection[Loop] = ()) -> dict[Node, Precision]:
    """The calls that need less than `Precision.LIBRARY`. `together` are the loops in lockstep."""
    stored = schedule.kernel.stored
    if not stored or not schedule.has_loop:
        return {}
    followed = {loop.inside for loop in together}
    places: tuple[Place, ...] = (schedule.kernel.grid.axes - 1, *followed)
    innermost = sorted(
        (step for each in places for step in schedule.steps.get(each, ())), key=attrgetter("id")
    )
    in_other_loops = (
        node
        for node, places in schedule.uses.items()
        if any(isinstance(place, Scope) and place not in followed for place in places)
    )
    asked = {stored: Precision.ROUGH} | dict.fromkeys(in_other_loops, Precision.LIBRARY)
    needs = _needs(innermost, asked, together)
    calls = {}
    factors: dict[Node, int] = {}
    drawn: set[Node] = set()
    for node in innermost:
        if isinstance(node, Node) and (node.op == "uniform" or not drawn.isdisjoint(node.args)):
            drawn.add(node)
        if isinstance(node, Node) and node.op == "normal":
            # A draw has no exact value to keep to, so only the result's own digits count.
            is_smooth = needs.get(node, Precision.LIBRARY) < Precision.LIBRARY
            calls[node] = Precision.ROUGH if is_smooth else Precision.VECTOR
        if not isinstance(node, Node) or needs.get(node, Precision.LIBRARY) is Precision.LIBRARY:
            continue
        function = FUNCTIONS.get(node.op)
        if node.op == "exp" and node.kind is Kind.COMPLEX:
            calls[node] = Precision.VECTOR
        elif (
            function and (function.vectorised_since or function.special) and node.kind & Kind.FLOAT
        ):
            calls[node] = needs[node] if function.rough else Precision.VECTOR
            if function.is_quantile and node in drawn:
                # The quantile of a draw is a draw.
                calls[node] = Precision.ROUGH
            factors[node] = calls[node] is Precision.ROUGH
        else:
            counts = [factors.get(arg, 0) for arg in node.args]
            factors[node] = sum(counts) if node.op == "mul" else max(counts, default=0)
    if factors.get(stored, 0) > MAX_ROUGH_FACTORS:
        return dict.fromkeys(calls, Precision.VECTOR)
    return calls


def _needs(
    steps: list[Step], asked: dict[Node, Precision], together: Collection[Loop]
) -> dict[Node, Precision]:
    needs = dict(asked)

    def ask(node: Node, need: Precision) -> None:
        needs[node] = max(needs.get(node, need), need)

    # What one trip needs of a variable, the trip before it must give.
    while True:
        before = dict(needs)
        for step in reversed(steps):
            if isinstance(step, Loop) and step in together:
                needs.update(dict.fromkeys(step.limits, Precision.LIBRARY))
                for each in step.carried:
                    ask(each.variable, Precision.VECTOR)
                    ask(each.first, needs[each.variable])
                    ask(each.next, needs[each.variable])
            elif isinstance(step, Node) and step in needs:
                for place, arg in enumerate(step.args):
                    ask(arg, max(needs[step], _need_of_operand(step, place)))
            elif isinstance(step, Node | Assertion | Loop):
                needs.update(dict.fromkeys(step.operands, Precision.LIBRARY))
        if not together or needs == before:
            return needs


def waves(schedule: Schedule, relaxed: dict[Node, Precision]) -> set[Node]:
    """The choices between the sine and the cosine of one angle, which one polynomial can serve."""

    def is_wave(node: Node) -> bool:
        sides = node.args[1:]
        return (
            node.op == "select"
            and {each.op for each in sides} == {"sin", "cos"}
            and sides[0].args == sides[1].args
            and all(relaxed.get(each) is Precision.ROUGH for each in sides)
            and all(schedule.uses[each].total() == 1 for each in sides)
        )

    return {node for node in schedule.uses if is_wave(node)}


def is_stored_choice(schedule: Schedule, node: Node) -> bool:
    """Whether `node` only picks the element from two floats, which can be rounded beforehand."""
    return (
        node is schedule.kernel.stored
        and (node.op, node.kind) == ("select", Kind.FLOAT)
        and all(side.stage < node.stage for side in node.args[1:])
        and node.stage >= 0
        and schedule.uses[node].total() == 1
    )


def _need_of_operand(node: Node, place: int) -> Precision:
    if node.op == "mul" and node.kind is Kind.COMPLEX:
        return Precision.VECTOR
    if node.op in ("neg", "mul") or (node.op == "select" and place > 0):
        return Precision.ROUGH
    return Precision.VECTOR if node.op in _SMOOTH else Precision.LIBRARY
