"""The rule for the program's own functions: declarations, definitions and callers change together."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from tree_sitter import Node

from ...diagnostics import Position
from ...emit.cpp import value_type
from ...schema.options import OPTION_NAMES, OPTIONS
from ..edits import Edit, Span
from ..sites import SAFE, TOO_DEEP, Manual, Safety, Site, Verdict
from .calls import Call
from .declarations import Function, Variable
from .factories import Factories
from .families import (
    Family,
    Places,
    family_named,
    function_of,
    option_parameters,
    parameter_name,
    places_of,
    variable_of,
)
from .layout import listing
from .obstacles import callers, check_declarations
from .options import FLAGS, Options, Text
from .program import Program
from .purity import is_pure
from .rewrite import NewCall, Rewriter, spans
from .unit import Unit, span_of
from .unpack import Split, Unpacker

RULE = "options-parameter"
CALLER_RULE = "options-argument"


@dataclass
class Signatures:
    """What becomes of each function that takes options."""

    families: dict[str, Family] = field(default_factory=dict)
    verdicts: dict[Family, Verdict] = field(default_factory=dict)
    # For the families that can change.
    calls: dict[Family, list[tuple[Unit, Call, Places]]] = field(default_factory=dict)
    # Of those that do change in this run.
    split: dict[Variable, tuple[str, ...]] = field(default_factory=dict)
    # The lambdas and operators, which have no name to trace.
    nameless: list[tuple[Unit, Node]] = field(default_factory=list)


def plan_signatures(
    program: Program, factories: Factories, allowed: Safety, is_whole: bool
) -> Signatures:
    plan = Signatures()
    for unit, declarator in dict.fromkeys(option_parameters(program)):
        if function := function_of(unit, declarator):
            if function.name not in plan.families:
                plan.families[function.name] = family_named(program, function.name)
        elif declarator.parent and (
            declarator.parent.type == "lambda_expression"
            or "operator" in unit.text(declarator).partition("(")[0]
        ):
            plan.nameless.append((unit, declarator.parent))
    for family in plan.families.values():
        try:
            if not is_whole:
                raise Manual(
                    "A file that could not be read may call it. Mend or exclude that file."
                )
            check_declarations(program, family)
            plan.calls[family] = list(callers(program, family, factories))
            plan.verdicts[family] = SAFE
        except Manual as error:
            plan.verdicts[family] = Verdict(Safety.MANUAL, str(error))
        except RecursionError:
            plan.verdicts[family] = Verdict(Safety.MANUAL, TOO_DEEP)
    _settle(plan, allowed)
    return plan


def _settle(plan: Signatures, allowed: Safety) -> None:
    """Options that stay packed could hold anything, which may hold back the functions they go to."""
    changing = list(plan.calls)
    names = {family: dict(_successors(family)) for family in changing}
    while True:
        plan.split = {
            variable: new for family in changing for variable, new in names[family].items()
        }
        for family in changing:
            plan.verdicts[family] = _verdict(family, plan.calls[family], plan.split)
        remaining = [family for family in changing if plan.verdicts[family].safety <= allowed]
        if remaining == changing:
            return
        changing = remaining


def _successors(family: Family) -> Iterator[tuple[Variable, tuple[str, ...]]]:
    for function in family.members:
        for place in places_of(function):
            if variable := variable_of(function, place):
                yield variable, family.new_names(function, place)


def _verdict(family: Family, calls: list[tuple[Unit, Call, Places]], split: Split) -> Verdict:
    verdict = SAFE
    rewriters = {unit: Rewriter(unit, Unpacker(unit, split)) for unit, _, _ in calls}
    steps = [
        (each.unit, each.declaration, partial(_declaration_verdict, family, each))
        for each in family.members
    ]
    steps += [
        (unit, call.node, partial(_call_verdict, rewriters[unit], call, places))
        for unit, call, places in calls
    ]
    for unit, node, step in steps:
        where = Position(unit.source, node.start_byte)
        try:
            safety, reason = step()
        except Manual as error:
            return Verdict(Safety.MANUAL, f"At {where}: {error}")
        except RecursionError:
            return Verdict(Safety.MANUAL, f"At {where}: {TOO_DEEP}")
        if safety > verdict.safety:
            verdict = Verdict(safety, f"At {where}: {reason}")
    return verdict


def _declaration_verdict(family: Family, function: Function) -> Verdict:
    _declaration_edits(family, function)
    return SAFE


def _call_verdict(rewrite: Rewriter, call: Call, places: Places) -> Verdict:
    return rewrite(call, places, partial(_spell, rewrite.unit)).verdict


def _four(unit: Unit, options: Options) -> list[Text]:
    for flag in FLAGS:
        value = options.values.get(flag)
        if value and (not value.is_opaque or unit.program.may_set(flag)):
            raise Manual(
                f"The options may hold {flag}, which four optionals cannot. Pass that by itself."
            )
    return [options.text(each) for each in OPTION_NAMES]


def _spell(unit: Unit, options: dict[int, Options], _: dict[int, Text]) -> NewCall:
    return NewCall({index: _four(unit, each) for index, each in options.items()})


def _declaration_edits(family: Family, function: Function) -> tuple[Edit, ...]:
    unit, edits = function.unit, []
    for place in places_of(function):
        parameter = function.parameters[place]
        is_named = bool(parameter_name(unit, parameter))
        is_unused = "[[maybe_unused]] " * ("maybe_unused" in unit.text(parameter))
        items: list[Text] = [
            (is_unused + value_type(option.argument.type) + f" {name}" * is_named,)
            for option, name in zip(OPTIONS, family.new_names(function, place), strict=True)
        ]
        if default := parameter.child_by_field_name("default_value"):
            is_braces = (
                default.type == "compound_literal_expression" and default.children[0].is_missing
            )
            options = Unpacker(unit, {})(default.children[-1] if is_braces else default)
            if not all(is_pure(unit, each) for each in options.operands):
                raise Manual("The default options may have side effects. Split them by hand.")
            items = [
                (*item, " = ", *text)
                for item, text in zip(items, _four(unit, options), strict=True)
            ]
        edits.append(Edit(*listing(unit, parameter, [spans(each) for each in items])))
    return tuple(edits)


def signature_sites(plan: Signatures, rewrite: Rewriter, work: "Work") -> Iterator[Site]:
    """Those of one file."""
    for family, function in work.declarations:
        safety, reason = plan.verdicts[family]
        edits = _declaration_edits(family, function) if safety < Safety.MANUAL else ()
        message = (
            reason or f"`{family.name}` takes dtype, layout, device and pin_memory separately."
        )
        head = Span(function.declaration.start_byte, function.declarator.end_byte)
        yield Site(head, RULE, safety, message, edits)
    for family, call, places in work.calls:
        safety, reason = plan.verdicts[family]
        message = reason or f"`{family.name}` now takes its options separately."
        edits = (
            rewrite(call, places, partial(_spell, rewrite.unit)).edits
            if safety <= work.allowed
            else ()
        )
        yield Site(span_of(call.node), CALLER_RULE, safety, message, edits)
    for node in work.nameless:
        message = "A lambda or an operator is called without a name to trace. Split it by hand."
        yield Site(Span(node.start_byte, node.start_byte), RULE, Safety.MANUAL, message)


@dataclass
class Work:
    """The part of the plan that lies in one file."""

    allowed: Safety
    declarations: list[tuple[Family, Function]] = field(default_factory=list)
    calls: list[tuple[Family, Call, Places]] = field(default_factory=list)
    nameless: list[Node] = field(default_factory=list)


def work_by_unit(plan: Signatures, allowed: Safety) -> dict[Unit, Work]:
    work: dict[Unit, Work] = {}
    for family in plan.families.values():
        for function in family.members:
            work.setdefault(function.unit, Work(allowed)).declarations.append((family, function))
        if plan.verdicts[family].safety < Safety.MANUAL:
            for unit, call, places in plan.calls[family]:
                work.setdefault(unit, Work(allowed)).calls.append((family, call, places))
    for unit, node in plan.nameless:
        work.setdefault(unit, Work(allowed)).nameless.append(node)
    return work
