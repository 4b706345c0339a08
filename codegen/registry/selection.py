"""The part of a registry that is to be generated."""

from collections.abc import Collection
from dataclasses import replace
from itertools import chain

from ..diagnostics import InputError, OpmintError, suggest
from .model import Registry


def select(registry: Registry, only: Collection[str]) -> Registry:
    """A name selects its overloads, and what they rest on. No name at all selects everything."""
    names = {each: (each.schema.name, each.schema.full_name) for each in registry.operators}
    known = dict.fromkeys(chain(*names.values(), *(each.names for each in registry.refusals)))
    if unknown := [name for name in only if name not in known]:
        remedy = "Name a `func`, or one of `autogen`."
        lines = (
            f"error: no operator is named `{name}`\n  {suggest(name, known, remedy)}"
            for name in unknown
        )
        raise OpmintError("\n".join(lines))
    asked = set(only or known)
    if refused := [each.reason for each in registry.refusals if asked.intersection(each.names)]:
        raise InputError(refused)
    wanted = [each for each in registry.operators if asked.intersection(names[each])]
    for operator in wanted:
        wanted += [operator.source] if operator.source else []
    operators = tuple(filter(set(wanted).__contains__, registry.operators))
    return replace(registry, operators=operators, refusals=())
