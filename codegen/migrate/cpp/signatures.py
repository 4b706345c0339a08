"""Decides which of the program's own functions get split options, looking at all files at once."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from tree_sitter import Node

from ..sites import SAFE, TOO_DEEP, Manual, Safety, Verdict, unsafe
from .callers import Caller, callers
from .calls import Call
from .declarations import Function, Variable, variables_of
from .factories import Factories
from .families import (
    Family,
    Places,
    family_named,
    function_of,
    option_declarators,
    places_of,
    variable_of,
)
from .obstacles import check_declarations
from .parameters import declaration_edits, split_call
from .program import Program
from .rewrite import Rewriter
from .sharing import is_quiet
from .unit import Unit, span_of
from .unpack import Split, Unpacker


@dataclass
class Work:
    """The part of the plan that lies in one file."""

    declarations: list[tuple[Family, Function]] = field(default_factory=list)
    calls: list[tuple[Family, Caller]] = field(default_factory=list)
    # The lambdas and operators, which have no name to trace.
    nameless: list[Node] = field(default_factory=list)


@dataclass
class Signatures:
    families: dict[str, Family] = field(default_factory=dict)
    verdicts: dict[Family, Verdict] = field(default_factory=dict)
    # The parameters that change in this run.
    split: Split = field(default_factory=dict)
    work: dict[Unit, Work] = field(default_factory=lambda: defaultdict(Work))


def plan_signatures(
    program: Program, factories: Factories, allowed: Safety, is_whole: bool
) -> Signatures:
    plan = Signatures()
    for unit, declarator in dict.fromkeys(option_declarators(program)):
        owner, name = declarator.parent, unit.text(declarator).partition("(")[0]
        if function := function_of(unit, declarator):
            if function.name not in plan.families:
                plan.families[function.name] = family_named(program, function.name)
        elif owner and (owner.type == "lambda_expression" or "operator" in name):
            plan.work[unit].nameless.append(owner)
    calls = {}
    for family in plan.families.values():
        try:
            if not is_whole:
                raise Manual("A file that could not be read may call it. Mend or exclude that.")
            check_declarations(program, family)
            calls[family] = list(callers(program, family, factories))
        except (Manual, RecursionError) as error:
            plan.verdicts[family] = Verdict(Safety.MANUAL, _reason(error))
    _settle(plan, calls, allowed)
    for family in plan.families.values():
        for function in family.members:
            plan.work[function.unit].declarations.append((family, function))
        for caller in calls[family] if plan.verdicts[family].safety < Safety.MANUAL else ():
            plan.work[caller.unit].calls.append((family, caller))
    return plan


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, Manual) else TOO_DEEP


def _settle(plan: Signatures, calls: dict[Family, list[Caller]], allowed: Safety) -> None:
    """Options that stay packed could hold anything, which holds back the functions they go to."""
    successors = {family: dict(_successors(family)) for family in calls}
    plan.split = split = {each: new for names in successors.values() for each, new in names.items()}
    # For each parameter, the families whose verdicts rest on its being split.
    dependents: dict[Variable, set[Family]] = defaultdict(set)
    waiting = dict.fromkeys(calls)
    while waiting:
        family, _ = waiting.popitem()
        units = dict.fromkeys(each.unit for each in calls[family])
        rewriters = {unit: Rewriter(unit, Unpacker(unit, split)) for unit in units}
        plan.verdicts[family] = _verdict(family, calls[family], rewriters)
        for rewriter in rewriters.values():
            for variable in rewriter.unpack.consulted:
                dependents[variable].add(family)
        if plan.verdicts[family].safety > allowed:
            for variable in successors.pop(family):
                del split[variable]
                waiting |= dict.fromkeys(
                    each for each in dependents[variable] if each in successors
                )


def _successors(family: Family) -> Iterator[tuple[Variable, tuple[str, ...]]]:
    for function in family.members:
        for place in (places := places_of(function)):
            if variable := variable_of(function, place):
                yield variable, family.new_names[places, place]


def _aliasing(family: Family, unit: Unit, call: Call, places: Places) -> Verdict:
    """Through a reference, a function sees what it does to the caller's options."""
    passed = (call.arguments[each] for each in places)
    variables = (each for node in passed for each in variables_of(unit, node))
    if any(not each.scope and not each.is_const for each in variables) and not all(
        is_quiet(each.unit, span_of(each.body)) for each in family.members if each.body
    ):
        return unsafe("The function may change these options, and would no longer see that.")
    return SAFE


def _verdict(family: Family, calls: list[Caller], rewriters: dict[Unit, Rewriter]) -> Verdict:
    """That of its least safe declaration or call."""
    verdict = SAFE
    try:
        for function in family.members:
            where = function.unit.position(function.declaration.start_byte)
            declaration_edits(family, function)
        for unit, call, places in calls:
            where = unit.position(call.node.start_byte)
            safety, reason = split_call(rewriters[unit], call, places).verdict
            safety, reason = max((safety, reason), _aliasing(family, unit, call, places))
            if safety > verdict.safety:
                verdict = Verdict(safety, f"At {where}: {reason}")
    except (Manual, RecursionError) as error:
        return Verdict(Safety.MANUAL, f"At {where}: {_reason(error)}")
    return verdict
