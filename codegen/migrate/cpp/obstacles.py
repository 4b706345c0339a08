"""Why a family of functions cannot be given split options. Each check raises `Manual`."""

import re
from collections.abc import Iterator
from itertools import permutations

from ...diagnostics import Position
from ..sites import Manual
from .calls import Call, call_at, is_called, is_member, whole_name
from .declarations import Function, class_of, declared_at, resolve, specifiers_of
from .factories import Factories
from .families import Family, Places, places_of, split_overload, variable_of
from .kinds import OPTIONS, parameter_type
from .mutations import occurrences
from .namespaces import searched
from .overloads import accepts
from .program import Program
from .unit import WORD, Unit, span_of


def _where(unit: Unit, offset: int) -> Position:
    return Position(unit.source, offset)


def check_declarations(program: Program, family: Family) -> None:
    defined = {(len(each.parameters), places_of(each)) for each in family.members if each.body}
    has_root = any("virtual" in each.returns for each in family.members)
    for function in family.members:
        unit, where = function.unit, _where(function.unit, function.declaration.start_byte)
        if (
            family.name in function.scope[-1:]
            or not function.returns.replace("explicit", "").strip()
        ):
            raise Manual("A constructor can be called without its name. Split it by hand.")
        if unit.source.is_silenced(span_of(function.declarator)):
            raise Manual(f"Its declaration at {where} is silenced.")
        is_broken = any(
            each.has_error and "{}" not in unit.text(each).replace(" ", "")
            for each in function.parameters
        )
        if (
            unit.macro_at(function.token.start_byte)
            or is_broken
            or unit.directive_in(span_of(function.declarator))
        ):
            raise Manual(
                f"Its declaration at {where} depends on the preprocessor. Split it by hand."
            )
        if (len(function.parameters), places_of(function)) not in defined:
            raise Manual("Its definition is not in the given paths. Add the file that has it.")
        if not has_root and _may_override(program, function):
            raise Manual(f"At {where} it may override a function that is not in the given paths.")
        for place in places_of(function):
            _check_parameter(function, place)
    _check_overloads(family)
    _check_pasting(program, family.name)


def _may_override(program: Program, function: Function) -> bool:
    if re.search(r"\)[^()]*\b(?:override|final)\b", function.unit.text(function.declarator)):
        return True
    owner = class_of(function)
    bases = [each for each in owner.children if each.type == "base_class_clause"] if owner else []
    # Only a class of torch's could declare it.
    return "static" not in function.returns and any(
        re.search(r"\b(?:at|c10)\s*::", function.unit.text(each)) for each in bases
    )


def _check_parameter(function: Function, place: int) -> None:
    unit, parameter = function.unit, function.parameters[place]
    where = _where(unit, parameter.start_byte)
    text, specifiers = unit.text(parameter).partition("=")[0], specifiers_of(unit, parameter)
    if parameter_type(unit, parameter) != OPTIONS:
        raise Manual(
            f"The options at {where} are optional, several, or behind a pointer. Split them by hand."
        )
    if text.count("&") == 1 and not re.search(r"\bconst\b", specifiers):
        raise Manual(f"The options at {where} are passed to be changed. Split them by hand.")
    variable, body = variable_of(function, place), function.body
    if not variable or not body:
        return
    if body.type != "compound_statement" or any(
        each < body.start_byte for each in occurrences(variable)
    ):
        raise Manual(
            f"The options at {where} are used outside the function's body. Split them by hand."
        )
    code = unit.text(body)
    gives_back = re.search(r"[&*]|decltype", function.returns) and re.search(
        rf"return\W*{variable.name}\s*[;)]", code
    )
    if (
        gives_back
        or re.search(rf"[(,=]\s*&\s*{variable.name}\s*[),;]|return\s*&\s*{variable.name}", code)
        and variable.is_reference
    ):
        raise Manual(f"The address of the options at {where} matters. Split them by hand.")
    if re.search(r"has_requires_grad|requires_grad_opt", code) or (
        "merge_in" in code and "requires_grad" in code
    ):
        raise Manual(
            "It tells `requires_grad(false)` from none, which four optionals cannot. Split it by hand."
        )


def _check_overloads(family: Family) -> None:
    """No call may come to mean another function."""
    for first, second in permutations(family.overloads, 2):
        if not first.meaning:
            continue
        new, other = split_overload(first), split_overload(second)
        for count in range(max(new.required, first.meaning[0] + 1), len(new.parameters) + 1):
            pairs = zip(new.parameters[:count], other.parameters, strict=False)
            if other.takes(count) and all(accepts(a, b) or accepts(b, a) for a, b in pairs):
                raise Manual(
                    "With split options it would clash with another of its overloads. Merge the two by hand."
                )


def _check_pasting(program: Program, name: str) -> None:
    for unit in program.mentioning("##"):
        for pieces in _pasted(unit):
            if re.fullmatch(pieces, name):
                raise Manual(
                    f"A macro in {unit.source.path} may paste its name together. Split it by hand."
                )


def _pasted(unit: Unit) -> list[str]:
    """A pattern for each word with a fixed part that the unit's macros make with `##`."""
    patterns = []
    for macro in unit.macros:
        for chain in re.findall(r"\b\w+(?:\s*##\s*\w+)+", unit.code[slice(*macro.body)]):
            words = [
                r"\w*" if each in (macro.parameters or ()) else each for each in WORD.findall(chain)
            ]
            if any(len(each.strip("_")) > 1 and each != r"\w*" for each in words):
                patterns.append("".join(words))
    return patterns


def callers(
    program: Program, family: Family, factories: Factories
) -> Iterator[tuple[Unit, Call, Places]]:
    """The calls that pass it options. Every other mention of its name must be harmless."""
    name = family.name
    for unit in program.mentioning(name):
        for offset in unit.uses(name):
            where = _where(unit, offset)
            if declared_at(unit, offset) or _is_unrelated(unit, name, offset):
                continue
            if not is_called(unit, offset):
                raise Manual(f"It is used other than in a call at {where}, so its type must stay.")
            try:
                call = call_at(unit, offset)
            except Manual:
                raise Manual(
                    f"The call at {where} does not parse. Split the function by hand."
                ) from None
            meanings = family.meanings(unit, call)
            if (
                name in factories
                and not call.qualifier
                and any(meanings)
                and _may_mean_torch(unit, call, family)
            ):
                meanings.add(())
            if len(meanings) > 1:
                raise Manual(
                    f"The call at {where} may mean another function. Pass it a plain TensorOptions, or qualify it."
                )
            if places := meanings.pop():
                if unit.source.is_silenced(span_of(call.node)):
                    raise Manual(f"The call at {where} is silenced.")
                yield unit, call, places


def _is_unrelated(unit: Unit, name: str, offset: int) -> bool:
    """Whether the word is a variable's, or only lets a function be found."""
    if unit.is_directive(offset) and not unit.macro_at(offset):
        return (
            unit.code[unit.source.line_around(offset).start :][:40]
            .lstrip("# \t")
            .startswith(("include", "pragma", "error"))
        )
    if is_member(unit, offset):
        return not is_called(unit, offset)
    parent = whole_name(unit.node_at(offset)).parent
    if parent and parent.type in ("using_declaration", "field_initializer"):
        return True
    variables = () if unit.code[offset - 2 : offset] == "::" else resolve(unit, name, offset)
    return bool(variables) and all(each.scope for each in variables)


def _may_mean_torch(unit: Unit, call: Call, family: Family) -> bool:
    if call.receiver:
        return True
    spaces = searched(unit, call.name, call.node.start_byte)
    nearest = next(
        (
            each
            for each in spaces
            if each in (("at",), ("torch",))
            or any(member.scope == each for member in family.members)
        ),
        None,
    )
    return nearest in (("at",), ("torch",)) and not any(
        each.scope == nearest for each in family.members
    )
