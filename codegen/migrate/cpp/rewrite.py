"""Turns the options that a call passes into separate arguments, each operand evaluated once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from tree_sitter import Node

from ..edits import Edit, Span
from ..sites import SAFE, Manual, Verdict, unsafe
from .calls import Call, is_member
from .declarations import function_around
from .hoisting import hoist
from .layout import listing
from .mutations import hidden_words
from .options import Options, Text, read_back, spans
from .purity import is_pure
from .sharing import names_in
from .unit import WORD, Unit, covers, span_of
from .unpack import Unpacker


class NewCall(NamedTuple):
    # What takes the place of the arguments at these indexes.
    replaced: Mapping[int, list[Text]]
    appended: Sequence[Text] = ()
    callee: str = ""
    before: str = ""
    after: Text = ()
    verdict: Verdict = SAFE

    @property
    def pieces(self) -> list[str | Node]:
        texts = [*(each for items in self.replaced.values() for each in items), *self.appended]
        return [each for text in (*texts, self.after) for each in text]

    def times(self, operand: Node) -> int:
        """How often it evaluates an operand of the options."""
        nodes = (each for each in self.pieces if isinstance(each, Node))
        return sum(covers(each, operand) or covers(operand, each) for each in nodes)


class Passed(NamedTuple):
    options: Options
    # Names them as a whole.
    whole: Text


class Rewrite(NamedTuple):
    edits: tuple[Edit, ...]
    verdict: Verdict


@dataclass
class Rewriter:
    unit: Unit
    unpack: Unpacker
    # The last local that was added to each function.
    _added: dict[Span, str] = field(default_factory=dict)

    def __call__(
        self, call: Call, indexes: Sequence[int], spell: Callable[[dict[int, Passed]], NewCall]
    ) -> Rewrite:
        """`spell` gets the options at each of the indexes. Raises `Manual`."""
        if any(each.type == "parameter_pack_expansion" for each in call.arguments):
            raise Manual("A parameter pack hides which argument is which. Split it by hand.")
        arguments = {index: call.arguments[index] for index in indexes}
        passed = {index: Passed(self.unpack(each), (each,)) for index, each in arguments.items()}
        new, edits, verdict = spell(passed), [], SAFE
        for index, argument in arguments.items():
            options = passed[index].options
            if parameter := self._repeated_macro_parameter(options, new):
                verdict = unsafe(f"The macro would evaluate `{parameter}` more or less often.")
            impure = [each for each in options.operands if not is_pure(self.unit, each)]
            must_hoist = len(impure) > 1 or any(new.times(each) != 1 for each in impure)
            if must_hoist or _is_repeated_at_length(argument, new):
                name = self._fresh_name(argument)
                held = passed | {index: Passed(self._held_in(name, options), (name,))}
                shorter = spell(held)
                attribute = "[[maybe_unused]] " * (name not in shorter.pieces)
                declared = f"{attribute}const at::TensorOptions {name}"
                edit, order = hoist(self.unit, call, argument, declared)
                if edit and (must_hoist or order == SAFE):
                    passed, new, verdict = held, shorter, max(verdict, order)
                    edits.append(edit)
                    self._added[function_around(self.unit, argument.start_byte)] = name
                elif must_hoist:
                    raise Manual(order.reason)
        return Rewrite((*edits, self._edit(call, new)), max(verdict, new.verdict))

    def _repeated_macro_parameter(self, options: Options, new: NewCall) -> str | None:
        for operand in options.operands:
            macro = self.unit.macro_at(operand.start_byte)
            if macro and new.times(operand) != 1:
                words = WORD.findall(self.unit.text(operand))
                if used := [each for each in macro.parameters or () if each in words]:
                    return used[0]
        return None

    def _held_in(self, name: str, options: Options) -> Options:
        def is_constant(node: Node) -> bool:
            return is_pure(self.unit, node) and not any(names_in(self.unit, node))

        values = {
            setting: each
            if all(map(is_constant, each.nodes))
            else read_back((name,), setting, each)
            for setting, each in options.values.items()
        }
        return Options(values)

    def _fresh_name(self, node: Node) -> str:
        unit, function = self.unit, function_around(self.unit, node.start_byte)
        last = self._added.get(function, "options_0")
        for number in count(int(last.partition("_")[2] or 1) + 1):
            name = f"options_{number}" if number > 1 else "options"
            is_free = all(is_member(unit, each) for each in unit.uses(name, function))
            if is_free and name not in hidden_words(unit, function):
                break
        return name

    def _edit(self, call: Call, new: NewCall) -> Edit:
        parts: list[str | Span] = [new.before, new.callee]
        at = call.callee.end_byte if new.callee else call.node.start_byte
        last, replaced = len(call.arguments) - 1, dict(new.replaced)
        if new.appended:
            replaced[last] = [*replaced.get(last, [(call.arguments[last],)]), *new.appended]
        for index, items in sorted(replaced.items()):
            stretch, text = listing(self.unit, call.arguments[index], list(map(spans, items)))
            parts += [Span(at, stretch.start), *text]
            at = stretch.end
        return Edit(span_of(call.node), (*parts, Span(at, call.node.end_byte), *spans(new.after)))


def _is_repeated_at_length(argument: Node, new: NewCall) -> bool:
    """Whether options that could not be read, and are more than a name, stand in every setting."""
    is_long = argument.type in ("call_expression", "conditional_expression")
    return is_long and sum(each == argument for each in new.pieces if isinstance(each, Node)) > 2
