"""The `autogen` key: the `out=`, `*_like` and `new_*` forms of an operator."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from ..diagnostics import Mistake
from ..names import IDENTIFIER
from ..schema.model import Argument, Literal, Return, Schema
from ..schema.options import MEMORY_FORMAT, OPTION_NAMES, OPTIONS, OUT, SELF, inputs
from ..schema.types import concrete
from .entry import Entry
from .forward import compose, unchanged
from .model import Operator, Refusal, ShapeOf
from .signature import signature_mistakes
from .tree import Text

_OPTIONS = tuple(option.argument for option in OPTIONS)


def derive(entry: Entry, operator: Operator | None) -> list[Operator | Refusal]:
    """`operator` is None where the entry is in error. Its names are checked all the same."""
    derived: list[Operator | Refusal] = []
    for name in entry.words("autogen"):
        if not entry.is_factory:
            if _stem(name.value.partition(".")[0]) != _stem(entry.schema.name):
                message = f"`{name.value}` cannot be derived from `{entry.schema.name}`"
                entry.errors.append(name.error(message, f"Use `{entry.schema.name}.out`."))
            elif operator:
                derived.append(_of_ordinary(operator, name))
            continue
        try:
            make = _maker(entry.schema.name, name.value)
            if operator:
                form = _checked(make, operator)
                derived.append(
                    replace(
                        form, position=name.position, source=operator, is_derived=True, examples=()
                    )
                )
        except Mistake as mistake:
            entry.errors.append(name.error(mistake.message, mistake.remedy))
    return derived


def _stem(name: str) -> str:
    """What the in-place, functional and `out=` forms of PyTorch's operators have in common."""
    return name.replace("__i", "__", 1).removesuffix("_functional").strip("_")


def _of_ordinary(operator: Operator, full_name: Text) -> Operator | Refusal:
    """Only the `out=` form of an operator that returns one new tensor."""
    name, _, overload = full_name.value.partition(".")
    schema = operator.schema
    is_plain = [each.type for each in schema.returns] == [SELF.type] and not (
        schema.argument(OUT.name) or any(each.type.alias for each in schema.arguments)
    )
    if is_plain and name == schema.name and _is_out(overload) and IDENTIFIER.fullmatch(overload):
        form = _with_out(schema, overload, schema.arguments)
        return replace(
            operator, schema=form, position=full_name.position, source=operator, is_derived=True
        )
    message = f"only PyTorch itself can derive `{full_name.value}` with `autogen`"
    remedy = "Give it an entry and kernels of its own, or name the operators to make with --only."
    return Refusal((full_name.value,), full_name.error(message, remedy))


def _is_out(overload: str) -> bool:
    return overload == "out" or overload.endswith("_out")


def _with_out(schema: Schema, overload: str, kept: Iterable[Argument]) -> Schema:
    return replace(schema, overload=overload, arguments=(*kept, OUT), returns=(Return(OUT.type),))


def _checked(make: Callable[[Operator], Operator], operator: Operator) -> Operator:
    if operator.has_out:
        raise Mistake(0, "nothing is derived from an `out=` form", "Move this to the factory.")
    form = make(operator)
    for mistake in signature_mistakes(form.schema):
        raise mistake
    return form


def _maker(own: str, full_name: str) -> Callable[[Operator], Operator]:
    name, dot, overload = full_name.partition(".")
    is_out = _is_out(overload)
    forms = {f"{own}_like": _like, f"new_{own}": _new}
    if not dot or IDENTIFIER.fullmatch(overload):
        if name == own and is_out:
            return lambda operator: _out(operator, overload)
        if name in forms and is_out:
            return lambda operator: _out(forms[name](operator, name, ""), overload)
        if name in forms:
            return lambda operator: forms[name](operator, name, overload)
    raise Mistake(
        0,
        f"`{full_name}` cannot be derived from `{own}`",
        f"Use `{own}.out`, `{own}_like`, `new_{own}`, or `.out` of those two.",
    )


def _out(operator: Operator, overload: str) -> Operator:
    kept = (each for each in operator.schema.arguments if each.name not in OPTION_NAMES)
    schema = _with_out(operator.schema, overload, kept)
    return replace(operator, schema=schema, defaults=_only_memory_format(operator))


def _need_size(schema: Schema, name: str) -> None:
    size = schema.argument("size")
    if not size or concrete(size.type).plain != "int[]" or size.type.optional or size.type.length:
        raise Mistake(0, f"`{name}` needs a `size` argument", "Take a `SymInt[] size`.")


def _like(operator: Operator, name: str, overload: str) -> Operator:
    _need_size(operator.schema, name)
    if operator.definition.strides or operator.definition.dim_order:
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
        defaults={},
    )


def _new(operator: Operator, name: str, overload: str) -> Operator:
    _need_size(operator.schema, name)
    arguments = (SELF, *inputs(operator.schema), *_OPTIONS)
    return replace(
        operator,
        schema=replace(operator.schema, name=name, overload=overload, arguments=arguments),
        doc=_with_note(operator, "By default it has the dtype, layout and device of self."),
        defaults=_only_memory_format(operator),
    )


def _with_note(operator: Operator, note: str) -> str:
    return f"{operator.doc}\n\n{note}".strip()


def _only_memory_format(operator: Operator) -> dict[str, Literal]:
    return {name: value for name, value in operator.defaults.items() if name == MEMORY_FORMAT.name}
