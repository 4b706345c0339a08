"""Which of the program's own functions a call may reach."""

import re

from tree_sitter import Node

from .calls import Call, bare
from .declarations import Function, functions_named, is_in_class, variables_of
from .namespaces import is_library, is_torch
from .unit import WORD, Unit, field


def callees(unit: Unit, call: Call) -> list[Function]:
    """Of those in sight."""
    if not call.name or (not call.receiver and variables_of(unit, call.callee)):
        return []
    named = [each for each in functions_named(unit, call.name) if _takes(each, call)]
    if call.receiver:
        members = [each for each in named if each.may_be_member]
        return own_members(unit, call, members) or members
    if call.qualifier:
        scoped = [each for each in named if each.scope[-1:] == call.qualifier[-1:]]
        return scoped if scoped or is_library(unit, call.qualifier) else named
    if not named or is_in_class(unit, call.node.start_byte):
        return named
    classes = {each.scope[-1:] for each in named if each.owner}
    return [each for each in named if each.scope[-1:] not in classes]


def _takes(function: Function, call: Call) -> bool:
    listed = function.unit.text(field(function.declarator, "parameters"))
    return len(call.arguments) <= len(function.parameters) or "..." in listed


def own_members(unit: Unit, call: Call, members: list[Function]) -> list[Function]:
    """Those of a class that the declaration of the call's receiver names."""
    receiver = bare(call.receiver or call.callee)
    if receiver.type == "this":
        return members
    words = set(WORD.findall(_declared_type(unit, receiver))) if members else set()
    return [each for each in members if words.intersection(each.scope[-1:])]


def is_of_library(unit: Unit, receiver: Node) -> bool:
    """Whether it is declared as a standard container, or the like."""
    declared = _declared_type(unit, bare(receiver))
    return bool(re.match(r"\s*(?:const\s+)?std::(?!\w+_ptr|optional|reference)", declared))


def _declared_type(unit: Unit, node: Node) -> str:
    """For `auto`, what makes the value says it: `std::make_unique<Pool>`."""
    texts = []
    for each in variables_of(unit, node):
        made = "".join(map(each.unit.text, each.initializer)).partition("(")[0]
        texts.append(each.specifiers + f" {made}" * ("auto" in each.specifiers))
    return " ".join(texts)


def is_torch_call(unit: Unit, call: Call) -> bool:
    """Whether a free function is torch's. One with no qualifier is, unless the program has it."""
    if call.qualifier:
        return is_torch(unit, call.qualifier)
    return not callees(unit, call) and not variables_of(unit, call.callee)
