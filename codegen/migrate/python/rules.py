"""Runs the Python rules on one file. A creation grows outwards for as long as a rule can fold."""

from collections.abc import Iterator

import libcst as cst

from ..sites import Manual, Safety, Site
from ..sources import Source
from . import constructors, conversions, variables
from .creation import Context, Creation, edits_of
from .excerpt import excerpt_of
from .factories import factory_creation
from .hints import Hints
from .module import Module
from .program import Program
from .values import Values, method_of

_MESSAGES = {
    constructors.RULE: "`{}` takes the place of the legacy constructor.",
    conversions.RULE: "`{}` can make the tensor as it is wanted, without a copy.",
    variables.RULE: "What `{}` makes needs no `Variable` around it.",
}


def sites_in(source: Source, hints: Hints, program: Program) -> list[Site]:
    excerpt = excerpt_of(source, hints)
    if not excerpt:
        return []
    module = Module(source, excerpt, program)
    context = Context(module, Values(module))
    folded: set[cst.Call] = set()
    # Inner calls first, so that a `Variable` which a creation takes in is no site of its own.
    sites = [
        site
        for call in reversed(module.calls)
        if call not in folded
        for site in _sites_from(context, call, folded)
    ]
    # Of two edits of one expression, the one that goes further must be the outer.
    sites.sort(key=lambda site: -site.safety)
    return [site for site in sites if not source.is_silenced(site.span)]


def _sites_from(context: Context, call: cst.Call, folded: set[cst.Call]) -> Iterator[Site]:
    module = context.module
    stages: list[Creation] = []
    outer, rule = call, constructors.RULE
    try:
        if variables.is_variable(context, call):
            rule = variables.RULE
            _check_place(module, call)
            yield variables.variable_site(context, call)
            return
        creation = constructors.legacy_creation(context, call) or factory_creation(context, call)
        while creation:
            stages += [creation] if creation.rule else []
            if not (following := _call_around(context, creation.outer)):
                break
            outer, rule = following, conversions.RULE
            creation = _fold(context, creation, following)
    except Manual as error:
        yield Site(module.span(outer), rule, Safety.MANUAL, str(error))
    # As far as it is safe, and as far as it goes.
    for last in {each.verdict.safety: each for each in stages}.values():
        span, (safety, reason) = module.span(last.outer), last.verdict
        try:
            _check_place(module, last.outer)
            message = reason or _MESSAGES[last.rule].format(last.name)
            yield Site(span, last.rule, safety, message, edits_of(module, last))
        except Manual as error:
            yield Site(span, last.rule, Safety.MANUAL, str(error))
        if safety == Safety.SAFE:
            folded.update(each.outer for each in stages if each.verdict.safety == Safety.SAFE)


def _call_around(context: Context, node: cst.Call) -> cst.Call | None:
    """The method that is called on it, or the `Variable` that it is given to."""
    parent = context.module.parent(node)
    call = parent and context.module.parent(parent)
    if not isinstance(call, cst.Call):
        return None
    is_wrapped = isinstance(parent, cst.Arg) and variables.is_variable(context, call)
    return call if is_wrapped or call.func is parent else None


def _fold(context: Context, creation: Creation, call: cst.Call) -> Creation | None:
    if (method_of(call) or (call,))[0] is creation.outer:
        filled = constructors.fold_fill(context, creation, call)
        return filled or conversions.fold_conversion(context, creation, call)
    try:
        return variables.fold_variable(context, creation, call)
    except Manual:
        # The `Variable` reports that itself.
        return None


def _check_place(module: Module, call: cst.Call) -> None:
    module.check_position(call)
    if any(
        isinstance(each, cst.FormattedStringExpression) and each.equal
        for each in module.ancestors(call)
    ):
        raise Manual("The f-string prints the expression's own text. Rewrite it by hand.")
