"""Finds the tests that keep a risky operation from its bad operands, as `x > 0` does `log(x)`.

Intervals forget which side of a test they are on. So the host bounds the loop once for each side.
"""

from .arithmetic import COMPARISONS
from .ir import INVARIANT, REAL, Assertion, Check, Kind, Node, Step
from .schedule import Schedule, reachable, through_loops

# As `kMaxCases` of runtime/bounds.h. Each one may triple the passes.
MAX_CASES = 6
_ROUNDINGS = ("to_int", "floor", "ceil", "round")
# The operand that decides whether each can fail.
_RISKY = {"div": 1, "floordiv": 1, "mod": 1, "item": 1, "shl": 1, "shr": 1, "isqrt": 0}


def cases(schedule: Schedule) -> list[tuple[Node, Node]]:
    """Each varying value that is so tested, with the fixed value that it is compared with."""
    steps = [step for steps in schedule.steps.values() for step in steps]
    varying = [step for step in steps if step.stage >= 0]
    risky = [node for step in varying for node in _at_risk(step) if node.stage >= 0]
    if not risky:
        return []
    feeding = set(reachable(risky))
    conditions = [
        step.operands[0]
        for step in varying
        if isinstance(step, Check) or (isinstance(step, Node) and step.op == "select")
    ]
    # Along a single axis, halving its range finds the place of the test as quickly.
    skipped = ("result", *["index"] * (schedule.kernel.grid.axes == 1))
    found: dict[tuple[Node, Node], None] = {}
    # A test that is itself at risk is the least likely to guard anything.
    for test in sorted(reachable(conditions), key=feeding.__contains__):
        if isinstance(test, Node) and test.op in COMPARISONS and not test.scope:
            value, bound = sorted(test.args, key=lambda arg: -arg.stage)
            fits = value.kind in REAL and bound.kind in REAL and value.op not in skipped
            if fits and bound.stage <= INVARIANT < value.stage and value in feeding:
                found[value, bound] = None
    return list(found)[:MAX_CASES]


def has_hard_asserts(schedule: Schedule) -> bool:
    """Whether one stands under a branch or tests data, so that it may hold without a proof."""
    conditions = [
        step.condition
        for step in schedule.kernel.effects
        if isinstance(step, Assertion) and step.stage >= 0
    ]
    return any(
        each.op == "select" and each.args[0].stage >= 0 and each.args[2].detail is True
        for each in conditions
    ) or any(
        isinstance(step, Node) and step.op in ("read", "stream")
        for step in through_loops(schedule, conditions)
    )


def _at_risk(step: Step) -> tuple[Node, ...]:
    if isinstance(step, Assertion):
        # A guarded one is a select of its condition.
        return step.condition.args[1:] if step.condition.op == "select" else ()
    if isinstance(step, Node) and step.may_fail and step.op in _RISKY:
        return (step.args[_RISKY[step.op]],)
    if isinstance(step, Node) and step.op in _ROUNDINGS and Kind.FLOAT in step.args[0].kind:
        return step.args
    return ()
