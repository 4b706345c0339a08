"""Turns the options that a call passes into separate arguments, each operand evaluated once."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from ..edits import Edit, Span
from ..sites import SAFE, Manual, Verdict, unsafe
from .calls import Call, as_call
from .declarations import function_around, variables_of
from .layout import listing
from .motion import is_quiet, names_in, reads_shared_state
from .mutations import changes
from .options import Options, Text, read_back
from .program import is_macro
from .purity import is_pure
from .unit import WORD, Unit, covers, span_of
from .unpack import Unpacker

# The nodes that evaluate all their operands, once, whenever they are evaluated themselves.
_EAGER = frozenset(
    ("argument_list", "initializer_list", "init_declarator", "declaration", "return_statement")
    + ("expression_statement", "call_expression", "field_expression", "assignment_expression")
    + ("parenthesized_expression", "binary_expression", "compound_literal_expression")
)


class NewCall(NamedTuple):
    # What takes the place of the arguments at these indexes.
    replaced: Mapping[int, list[Text]]
    appended: Sequence[Text] = ()
    callee: Text = ()
    before: Text = ()
    after: Text = ()

    @property
    def nodes(self) -> list[Node]:
        texts = [*(each for items in self.replaced.values() for each in items), *self.appended]
        return [each for text in (*texts, self.after) for each in text if isinstance(each, Node)]


class Rewrite(NamedTuple):
    edits: tuple[Edit, ...]
    verdict: Verdict


# From the options, and from text that names them whole, by the index of each argument.
Speller = Callable[[dict[int, Options], dict[int, Text]], NewCall]


@dataclass
class Rewriter:
    unit: Unit
    unpack: Unpacker
    # The locals that were added to each function.
    _added: dict[Span, int] = field(default_factory=dict)

    def __call__(self, call: Call, indexes: Sequence[int], spell: Speller) -> Rewrite:
        if any(each.type == "parameter_pack_expansion" for each in call.arguments):
            raise Manual("A parameter pack hides which argument is which. Split it by hand.")
        options = {index: self.unpack(call.arguments[index]) for index in indexes}
        wholes: dict[int, Text] = {index: (call.arguments[index],) for index in indexes}
        new, hoists, verdict = spell(options, wholes), [], SAFE
        for index in indexes:
            argument, operands = call.arguments[index], options[index].operands
            if parameter := self._repeated_macro_parameter(operands, new):
                verdict = unsafe(f"The macro would evaluate `{parameter}` more or less often.")
            impure = [each for each in operands if not is_pure(self.unit, each)]
            if len(impure) > 1 or any(_times(each, new) != 1 for each in impure):
                name = self._fresh_name(argument)
                hoist, order = self._hoist(call, argument, name)
                hoists.append(hoist)
                verdict = max(verdict, order)
                options[index], wholes[index] = self._held_in(name, options[index]), (name,)
                new = spell(options, wholes)
        return Rewrite((*hoists, self._edit(call, new)), verdict)

    def _repeated_macro_parameter(self, operands: Sequence[Node], new: NewCall) -> str | None:
        for operand in operands:
            if macro := self.unit.macro_at(operand.start_byte):
                used = set(WORD.findall(self.unit.text(operand))) & set(macro.parameters or ())
                if used and _times(operand, new) != 1:
                    return min(used)
        return None

    def _held_in(self, name: str, options: Options) -> Options:
        def is_constant(node: Node) -> bool:
            return is_pure(self.unit, node) and not any(names_in(self.unit, node))

        return Options(
            {
                setting: value
                if all(map(is_constant, value.nodes))
                else read_back((name,), setting, value)
                for setting, value in options.values.items()
            }
        )

    def _fresh_name(self, node: Node) -> str:
        function = function_around(self.unit, node.start_byte)
        while True:
            number = self._added[function] = self._added.get(function, 0) + 1
            name = f"options_{number}" if number > 1 else "options"
            code = self.unit.code
            if all(code[each - 1] in ".>" for each in self.unit.uses(name, function)):
                return name

    def _hoist(self, call: Call, argument: Node, name: str) -> tuple[Edit, Verdict]:
        """Gives the options a local of their own, in front of the statement."""
        unit, node = self.unit, self.unit.node_at(*span_of(call.node))
        others = [each for each in (*call.arguments, call.receiver) if each and each != argument]
        while (parent := node.parent) and parent.type in _EAGER and not parent.has_error:
            if not _runs_once(unit, parent):
                break
            others += _operands_beside(unit, parent, node)
            node = parent
        function = function_around(unit, node.start_byte)
        before = node.prev_sibling
        if (
            not (parent and before and parent.type == "compound_statement")
            or not node.type.endswith(("statement", "declaration"))
            or unit.macro_at(node.start_byte)
            or unit.uses("goto", function)
            or unit.directive_in(span_of(node))
            # An `#else` may be the other body of an `if` that has no braces.
            or (
                unit.directive_in(Span(before.end_byte, node.start_byte)) and _is_open(before, unit)
            )
        ):
            raise Manual(
                "The options may have side effects, and would be evaluated several times. "
                "Give them a local variable first."
            )
        source = unit.source
        indent = source.indent_at(node.start_byte)
        starts_line = source.line_around(node.start_byte).start + len(indent) == node.start_byte
        gap = source.newline + indent if starts_line else " "
        parts = (f"const at::TensorOptions {name} = ", span_of(argument), ";" + gap, span_of(node))
        is_apart = all(self._is_apart(each, argument) for each in others)
        order = unsafe(
            "The options move ahead of the rest of the statement, which may see their effects."
        )
        return Edit(span_of(node), parts), SAFE if is_apart else order

    def _is_apart(self, other: Node, hoisted: Node) -> bool:
        """Whether it makes no difference which of the two is evaluated first."""
        unit = self.unit

        def changes_what(first: Node, second: Node) -> bool:
            variables = (
                each for name in names_in(unit, second) for each in variables_of(unit, name)
            )
            for places, escapes in (changes(each) for each in variables if each.scope):
                if any(covers(first, each) for each in places) or (
                    escapes and not is_quiet(unit, span_of(first))
                ):
                    return True
            return reads_shared_state(unit, second) and not is_quiet(unit, span_of(first))

        is_ordered = is_pure(unit, other) or is_pure(unit, hoisted)
        return is_ordered and not changes_what(hoisted, other) and not changes_what(other, hoisted)

    def _edit(self, call: Call, new: NewCall) -> Edit:
        parts: list[str | Span] = [*spans(new.before), *spans(new.callee)]
        at = call.callee.end_byte if new.callee else call.node.start_byte
        last = len(call.arguments) - 1
        replaced = {**new.replaced}
        if new.appended:
            replaced[last] = [*replaced.get(last, [(call.arguments[last],)]), *new.appended]
        for index, items in sorted(replaced.items()):
            argument = call.arguments[index]
            stretch, text = listing(self.unit, argument, [spans(each) for each in items])
            parts += [Span(at, stretch.start), *text]
            at = stretch.end
        return Edit(span_of(call.node), (*parts, Span(at, call.node.end_byte), *spans(new.after)))


def spans(text: Text) -> tuple[str | Span, ...]:
    return tuple(str(each) if isinstance(each, str) else span_of(each) for each in text)


def _times(operand: Node, new: NewCall) -> int:
    return sum(covers(each, operand) or covers(operand, each) for each in new.nodes)


def _runs_once(unit: Unit, node: Node) -> bool:
    if node.type == "binary_expression":
        return node.children[1].type not in ("&&", "||", "and", "or")
    if node.type == "declaration":
        is_single = len(node.children_by_field_name("declarator")) == 1
        return is_single and not re.match(r"[^=({]*\b(static|thread_local)\b", unit.text(node))
    call = as_call(unit, node)
    return not (call and is_macro(call.name))


def _operands_beside(unit: Unit, parent: Node, child: Node) -> list[Node]:
    """What else the parent evaluates, which may come before the child."""
    if parent.type == "call_expression":
        call = as_call(unit, parent)
        receiver = call and call.receiver
        return (
            [receiver]
            if receiver and not covers(receiver, child) and not covers(child, receiver)
            else []
        )
    if parent.type in ("argument_list", "initializer_list", "binary_expression"):
        return [each for each in parent.named_children if each != child]
    # The right side of an assignment comes first anyway.
    return []


def _is_open(statement: Node, unit: Unit) -> bool:
    return (
        statement.type.startswith(("if_", "for_", "while_"))
        and unit.code[statement.end_byte - 1] != "}"
    )
