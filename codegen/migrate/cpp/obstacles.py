"""What in its declarations keeps a family from taking split options. Each check raises `Manual`."""

import re
from itertools import permutations

from ..sites import Manual
from .declarations import Function, specifiers_of
from .families import Family, places_of, split_overload, variable_of
from .kinds import OPTIONS
from .mutations import occurrences
from .overloads import accepts
from .program import Program
from .type_names import parameter_type
from .unit import span_of


def check_declarations(program: Program, family: Family) -> None:
    defined = {(len(each.parameters), places_of(each)) for each in family.members if each.body}
    has_root = any("virtual" in each.returns for each in family.members)
    for function in family.members:
        unit, span = function.unit, span_of(function.declarator)
        where = unit.position(function.declaration.start_byte)
        if family.name in function.scope[-1:] or function.returns.strip() in ("", "explicit"):
            raise Manual("A constructor can be called without its name. Split it by hand.")
        if unit.source.is_silenced(function.head):
            raise Manual(f"Its declaration at {where} is silenced.")
        if unit.macro_at(span.start) or unit.directive_in(span) or _is_broken(function):
            raise Manual(f"Its declaration at {where} needs the preprocessor. Split it by hand.")
        if (len(function.parameters), places_of(function)) not in defined:
            raise Manual("Its definition is not in the given paths. Add the file that has it.")
        if family.name in ("forward", "backward") and _bases(function):
            raise Manual("torch calls it without its name, as in `apply`. Split it by hand.")
        if not has_root and _may_override(function):
            raise Manual(f"At {where} it may override a function outside the given paths.")
        for place in places_of(function):
            _check_parameter(function, place)
    _check_overloads(family)
    if unit_that_pastes := program.may_paste(family.name):
        path = unit_that_pastes.source.path
        raise Manual(f"A macro in {path} may paste its name together. Split it by hand.")


def _is_broken(function: Function) -> bool:
    """The grammar has no `= {}` for a default, but reads past it."""
    texts = (function.unit.text(each) for each in function.parameters if each.has_error)
    return any(not re.search(r"=\s*\{", text) for text in texts)


def _bases(function: Function) -> str:
    parts = function.owner.children if function.owner else []
    return "".join(function.unit.text(each) for each in parts if each.type == "base_class_clause")


def _may_override(function: Function) -> bool:
    if re.search(r"\)[^()]*\b(?:override|final)\b", function.unit.text(function.declarator)):
        return True
    # Outside the program, only a class of torch's could declare it.
    is_derived = re.search(r"\b(?:at|c10)\s*::", _bases(function))
    return bool(is_derived) and "static" not in function.returns


def _check_parameter(function: Function, place: int) -> None:
    unit, parameter = function.unit, function.parameters[place]

    def refuse(reason: str) -> Manual:
        where = unit.position(parameter.start_byte)
        return Manual(f"The options at {where} {reason}. Split them by hand.")

    if parameter_type(unit, parameter) != OPTIONS:
        raise refuse("are optional, several, or behind a pointer")
    is_reference = unit.text(parameter).partition("=")[0].count("&") == 1
    if is_reference and not re.search(r"\bconst\b", specifiers_of(unit, parameter)):
        raise refuse("are passed in order to be changed")
    variable, body = variable_of(function, place), function.body
    if not variable or not body:
        return
    is_used_early = any(each < body.start_byte for each in occurrences(variable))
    if body.type != "compound_statement" or is_used_early:
        raise refuse("are used outside the function's body")
    address = rf"(?:[(,=]|return)\s*&\s*{variable.name}\s*[),;]"
    if re.search(r"&|decltype", function.returns):
        address += rf"|return\b[^;]*\b{variable.name}\b(?!\s*\.)"
    if is_reference and re.search(address, unit.text(body)):
        raise refuse("may be referred to after the call")


def _check_overloads(family: Family) -> None:
    """No call may come to mean another function."""
    forms = (form for group in family.groups for form in group.overloads)
    distinct = {
        (each.parameters, each.is_variadic): each
        for each in sorted(forms, key=lambda each: -each.required)
    }
    for first, second in permutations(distinct.values(), 2):
        new, other = split_overload(first), split_overload(second)
        least = (
            max(new.required, first.meaning[0] + 1) if first.meaning else len(new.parameters) + 1
        )
        for count in filter(other.takes, range(least, len(new.parameters) + 1)):
            pairs = zip(new.parameters[:count], other.parameters, strict=False)
            if all(accepts(a, b) or accepts(b, a) for a, b in pairs):
                raise Manual("Split, it would clash with another overload. Merge the two by hand.")
