"""The `autogen` key: the `out=`, `*_like` and `new_*` forms of an operator."""

import re
from dataclasses import replace

from ..diagnostics import Diagnostic, Mistake
from ..schema.model import Return, Schema
from ..schema.options import MEMORY_FORMAT, OPTION_NAMES, OPTIONS, OUT, SELF, inputs
from ..schema.types import concrete
from .forward import compose, unchanged
from .model import Operator, ShapeOf
from .signature import signature_mistakes
from .tree import Text

_OPTIONS = tuple(option.argument for option in OPTIONS)


def derive(operator: Operator, names: list[Text], errors: list[Diagnostic]) -> list[Operator]:
    derived = []
    for name in names:
        try:
            form = _form(operator, name.value)
            for mistake in signature_mistakes(form.schema):
                raise mistake
            derived.append(replace(form, position=name.position))
        except Mistake as mistake:
            errors.append(name.error(mistake.message, mistake.remedy))
    return derived


def _form(operator: Operator, full_name: str) -> Operator:
    own = operator.schema.name
    if operator.has_out:
        raise Mistake(0, "nothing is derived from an `out=` form", "Move this to the factory.")
    name, dot, overload = full_name.partition(".")
    is_out = bool(re.fullmatch(r"(\w+_)?out", overload, re.ASCII))
    forms = {f"{own}_like": _like, f"new_{own}": _new}
    if name == own and is_out:
        return _out(operator, overload)
    if name in forms and (not dot or re.fullmatch(r"[A-Za-z_]\w*", overload, re.ASCII)):
        if is_out:
            return _out(forms[name](operator, name, ""), overload)
        return forms[name](operator, name, overload)
    raise Mistake(
        0,
        f"`{full_name}` cannot be derived from `{own}`",
        f"Use `{own}.out`, `{own}_like`, `new_{own}`, or `.out` of those two.",
    )


def _out(operator: Operator, overload: str) -> Operator:
    kept = tuple(each for each in operator.schema.arguments if each.name not in OPTION_NAMES)
    schema = replace(
        operator.schema, overload=overload, arguments=(*kept, OUT), returns=(Return(OUT.type),)
    )
    return replace(operator, schema=schema, default_dtype=None)


def _need_size(schema: Schema, name: str) -> None:
    size = schema.argument("size")
    if not size or concrete(size.type).plain != "int[]" or size.type.optional or size.type.length:
        raise Mistake(0, f"`{name}` needs a `size` argument", "Take a `SymInt[] size`.")


def _like(operator: Operator, name: str, overload: str) -> Operator:
    _need_size(operator.schema, name)
    if operator.definition.strides:
        raise Mistake(0, f"`{name}` cannot both keep and be given strides", "Remove it.")
    kept = (argument for argument in inputs(operator.schema) if argument.name != "size")
    arguments = (SELF, *kept, *_OPTIONS, MEMORY_FORMAT)
    return replace(
        operator,
        schema=replace(operator.schema, name=name, overload=overload, arguments=arguments),
        doc=_with_note(
            operator, "It has the shape of self, and by default its options and strides."
        ),
        bindings=compose(operator.bindings, unchanged(operator.schema) | {"size": ShapeOf(SELF)}),
        default_dtype=None,
    )


def _new(operator: Operator, name: str, overload: str) -> Operator:
    _need_size(operator.schema, name)
    arguments = (SELF, *inputs(operator.schema), *_OPTIONS)
    return replace(
        operator,
        schema=replace(operator.schema, name=name, overload=overload, arguments=arguments),
        doc=_with_note(operator, "By default it has the dtype, layout and device of self."),
        default_dtype=None,
    )


def _with_note(operator: Operator, note: str) -> str:
    return f"{operator.doc}\n\n{note}".strip()
