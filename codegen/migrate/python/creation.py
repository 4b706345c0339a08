"""A call that makes a tensor, with what has been folded into it so far, and its new text."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import libcst as cst

from ...schema.enums import Dtype
from ..edits import Edit, Parts, Span, unquoted
from ..sites import SAFE, Manual, Verdict
from .imports import name_of_torch
from .module import Module
from .values import Number, Values
from .vocabulary import DTYPES_BY_NAME, Nature


@dataclass(frozen=True)
class Context:
    module: Module
    values: Values


class Torch(str):
    """An attribute of the module `torch`, under whatever name that has."""


def spelled(dtype: Dtype) -> Parts:
    return (Torch("long" if dtype.name == "int64" else dtype.name),)


def default_dtypes(module: Module) -> tuple[Dtype, ...]:
    """A library's user may choose float64. The narrower ones count once the program sets any."""
    is_set = module.program.defaults - {"device"}
    names = ("float32", "float64", *(("float16", "bfloat16") if is_set else ()))
    return tuple(DTYPES_BY_NAME[each] for each in names)


@dataclass(frozen=True)
class Creation:
    call: cst.Call
    # The outermost call that it takes the place of.
    outer: cst.Call
    # That of the factory which it will call.
    name: str
    nature: Nature
    rule: str = ""
    verdict: Verdict = SAFE
    # Each dtype that the result may have. Empty if it may have any.
    dtypes: tuple[Dtype, ...] = ()
    # For given values, all of them, or for a range its two ends. None if they are not known.
    numbers: tuple[Number, ...] | None = None
    # For a legacy constructor, what stands before `name`, and the sizes that it was given.
    owner: Parts | None = None
    sizes: Parts | None = None
    # Takes the place of the positional arguments.
    arguments: Parts | None = None
    keywords: Mapping[str, Parts] = field(default_factory=dict)

    @property
    def has_prototype(self) -> bool:
        """Whether another tensor gives it the options that it is not passed."""
        return self.name.startswith("new_") or self.name.endswith("_like")

    @property
    def is_on_cpu(self) -> bool:
        """By a keyword that the migration adds."""
        return self.keywords.get("device") in (('"cpu"',), ("'cpu'",))

    def given(self, keyword: str) -> cst.BaseExpression | None:
        return keyword_of(self.call, keyword)

    def has(self, keyword: str) -> bool:
        """Whether the keyword is passed, as anything but `None` or `False`."""
        value = self.given(keyword)
        is_off = isinstance(value, cst.Name) and value.value in ("None", "False")
        return keyword in self.keywords or bool(value and not is_off)

    def having(self, verdict: Verdict = SAFE, **changes: Any) -> Creation:
        worst = verdict if verdict.safety > self.verdict.safety else self.verdict
        return replace(self, verdict=worst, **changes)

    def setting(self, context: Context, keyword: str, text: Parts) -> Creation:
        old = self.given(keyword)
        if old and not context.values.is_pure(old):
            raise Manual(
                f"The `{keyword}` that it would replace may have side effects. Fold it by hand."
            )
        if any(
            isinstance(each, Span) and "(" in context.module.text(each)
            for each in self.keywords.get(keyword, ())
        ):
            raise Manual(f"It sets the {keyword} twice. Fold it by hand.")
        return self.having(keywords={**self.keywords, keyword: text})


def keyword_of(call: cst.Call, name: str) -> cst.BaseExpression | None:
    return next(
        (each.value for each in call.args if each.keyword and each.keyword.value == name), None
    )


def positional(call: cst.Call) -> list[cst.Arg]:
    return [each for each in call.args if not each.keyword and each.star != "**"]


def edits_of(module: Module, creation: Creation) -> tuple[Edit, ...]:
    span = module.span(creation.outer)
    parts = tuple(_call(module, creation))
    return finish(module, creation.call, span, (*parts, *lost_comments(module, span, parts), ")"))


def lost_comments(module: Module, span: Span, parts: Parts) -> Iterator[str | Span]:
    """Those that the parts leave out. They go inside brackets, where a line can always end."""
    for comment in unquoted(module.comments_in(span), parts):
        yield from ("  ", comment, module.source.line_break(span.start))


def finish(module: Module, at: cst.Call, span: Span, parts: Parts) -> tuple[Edit, ...]:
    """The edit, and the import of torch that it may need."""
    name, imports = (
        name_of_torch(module, at) if any(isinstance(each, Torch) for each in parts) else ("", ())
    )
    named = tuple(f"{name}.{each}" if isinstance(each, Torch) else each for each in parts)
    return (Edit(span, named), *imports)


def _call(module: Module, creation: Creation) -> Iterator[str | Span]:
    """Up to its closing bracket."""
    call, span = creation.call, module.span(creation.call)
    at = span.start
    if creation.owner is not None:
        yield from (*creation.owner, creation.name) if creation.owner else (Torch(creation.name),)
        at = module.whole(call.func).end
    new = dict(creation.keywords)
    listed, end = positional(call), module.span(call.args[-1]).end if call.args else span.end - 1
    if creation.arguments is not None:
        first = module.span(call.args[0]).start if call.args else end
        yield from (Span(at, first), *creation.arguments)
        at = module.span(listed[-1]).end if listed else first
        yield ", " * bool(call.args and not listed)
    for argument in call.args:
        if argument.keyword and argument.keyword.value in new:
            value = module.whole(argument.value)
            yield from (Span(at, value.start), *new.pop(argument.keyword.value))
            at = value.end
    before, after = ", ", ""
    if call.args and new and (line_end := _end_of_own_line(module, call)):
        before, after, end = (
            module.source.line_break(module.span(call.args[-1]).start),
            ",",
            line_end,
        )
    yield Span(at, end)
    for index, (keyword, text) in enumerate(new.items()):
        is_first = not (index or call.args or creation.arguments)
        yield from (f"{'' if is_first else before}{keyword}=", *text, after)
    yield Span(end, span.end - 1)


def _end_of_own_line(module: Module, call: cst.Call) -> int | None:
    """If each argument has a line and a comma of its own, the end of the last one's line."""
    last, source = call.args[-1], module.source
    span = module.span(last)
    line = source.line_around(span.end)
    has_line = source.starts_line(span.start) and line.end < module.span(call).end - 1
    has_comma = source.text[span.end : line.end].lstrip().startswith(",")
    return line.end if has_line and has_comma else None
