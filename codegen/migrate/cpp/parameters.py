"""The rule for the program's own functions: four parameters for one, and four arguments."""

from functools import partial

from ...emit.cpp import value_type
from ...schema.options import OPTION_NAMES, OPTIONS
from ..edits import Edit, Span
from ..sites import Manual
from .calls import Call
from .declarations import Function
from .families import Family, Places, parameter_name, places_of
from .layout import listing
from .options import FLAGS, NO_GRAD, Options, Text, spans
from .purity import is_pure
from .rewrite import NewCall, Passed, Rewrite, Rewriter
from .unit import Unit
from .unpack import Split, Unpacker

RULE = "options-parameter"
CALLER_RULE = "options-argument"

_REPACKED = "at::TensorOptions().dtype({}).layout({}).device({}).pinned_memory({});"


def split_call(rewrite: Rewriter, call: Call, places: Places) -> Rewrite:
    """Raises `Manual`."""
    return rewrite(call, places, partial(_spell, rewrite.unit))


def _spell(unit: Unit, passed: dict[int, Passed]) -> NewCall:
    return NewCall({index: _four(unit, each.options) for index, each in passed.items()})


def _four(unit: Unit, options: Options) -> list[Text]:
    for flag in FLAGS:
        if options.may_have(flag, unit.program):
            raise Manual(f"The options may hold {flag}, which would be lost. Pass it by itself.")
    if options.may_have(NO_GRAD, unit.program) and unit.program.minds_no_grad():
        raise Manual("The program tells `requires_grad(false)` from none. Split it by hand.")
    return [options.text(each) for each in OPTION_NAMES]


def declaration_edits(family: Family, function: Function) -> list[Edit]:
    """Raises `Manual`."""
    unit, edits = function.unit, []
    for place in (places := places_of(function)):
        parameter = function.parameters[place]
        attribute = "[[maybe_unused]] " * ("maybe_unused" in unit.text(parameter))
        is_named = bool(parameter_name(unit, parameter))
        items: list[Text] = [
            (attribute + value_type(option.argument.type) + f" {name}" * is_named,)
            for option, name in zip(OPTIONS, family.new_names[places, place], strict=True)
        ]
        if default := parameter.child_by_field_name("default_value"):
            # The grammar reads `= {}` as a literal whose type is missing.
            is_braces = default.child_count == 2 and default.children[0].is_missing
            options = Unpacker(unit, {})(default.children[1] if is_braces else default)
            if not all(is_pure(unit, each) for each in options.operands):
                raise Manual("The default options may have side effects. Split them by hand.")
            pairs = zip(items, _four(unit, options), strict=True)
            items = [(*item, " = ", *text) for item, text in pairs]
        edits.append(Edit(*listing(unit, parameter, list(map(spans, items)))))
    return edits


def repacking(unit: Unit, body: Span, still_used: Split) -> Edit:
    """Declares these parameters again, as locals at the top of the body."""
    source, line = unit.source, unit.source.line_around(body.start)
    code = unit.code[body.start + 1 : body.end]
    first = body.end - len(code.lstrip())
    gap, head = " ", Span(body.start, body.start + 1)
    if first > line.end:
        indent = source.indent_at(unit.node_at(*body).children[1].start_byte)
        # A comment after the brace stays on its line.
        comments = unit.comments_in(Span(head.end, line.end))
        gap, head = (
            source.newline_at(body.start) + indent,
            Span(head.start, (comments or [head])[-1].end),
        )
    parts: list[str | Span] = [head]
    for variable, names in still_used.items():
        declared = f"{'const ' * variable.is_const}auto {variable.name} ="
        parts += [gap, declared, gap if gap == " " else gap + "    ", _REPACKED.format(*names)]
    return Edit(head, tuple(parts))
