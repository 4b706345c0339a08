"""What a schema must be like for an operator to be generated from it."""

import keyword
import sys
from collections.abc import Iterator
from dataclasses import replace

from ..diagnostics import Mistake, suggest
from ..schema.enums import MEMBERS, Member
from ..schema.model import Argument, Literal, Return, Schema, Symbol, Type
from ..schema.options import DTYPE, MEMORY_FORMAT, OPTION_NAMES, OPTIONS, OUT, SELF, inputs
from ..schema.types import ARGUMENT_TYPES, BASE_TYPES, FACTORY_TYPES, accepts, row_of

MAX_ARGUMENTS = 32
MAX_NAME_LENGTH = 100
# Attributes of the generated package, of `torch.ops.<namespace>` and of its operators.
_TAKEN_NAMES = ("Sequence", "builtins", "csrc", "name", "torch", "typing", "_C", "_dir")
_TAKEN_OVERLOADS = ("default", "op", "overloads")
# Words of torch's own schema parser, beside Python's keywords.
_TORCH_WORDS = ("Ellipsis", "NoneType")
_FORMS = "End the arguments with `*, ...`, or with `*, Tensor(a!) out` for an `out=` form."
_DEFAULTS = {"bool": "Write `True` or `False`.", "str": "Put it in quotes."}


def has_factory_form(schema: Schema) -> bool:
    """Whether it is meant as a factory, or as the `out=` form of one."""
    options = [schema.argument(name) for name in OPTION_NAMES]
    # With the last option misspelled, or the `*` forgotten, it is a factory with a mistake.
    is_placed = schema.outs == (OUT,) and not any(options) if schema.outs else all(options[:-1])
    if not is_placed or [each.type for each in schema.returns] != [_result(schema).type]:
        return False
    types = (each.type for each in schema.arguments if each != OUT and each.type.base in BASE_TYPES)
    return all(each.plain in FACTORY_TYPES and not each.alias for each in types)


def _result(schema: Schema) -> Return:
    return Return(OUT.type if schema.argument(OUT.name) else Type("Tensor"))


def signature_mistakes(schema: Schema, is_factory: bool = True) -> Iterator[Mistake]:
    # Python's own methods are read, and refused only if they are to be generated.
    if is_factory or not (schema.name.startswith("__") or schema.overload == "from"):
        yield from name_mistakes(schema)
    if len(schema.arguments) > MAX_ARGUMENTS:
        yield Mistake(0, f"more than {MAX_ARGUMENTS} arguments", "Pass some as a list.")
    seen: set[str] = set()
    defaulted = False
    for argument in schema.arguments:
        if argument.name in seen:
            yield Mistake(argument.offset, f"a second argument `{argument.name}`", "Remove one.")
        seen.add(argument.name)
        if defaulted and not argument.default and not argument.keyword_only:
            yield Mistake(
                argument.offset,
                f"`{argument.name}` has no default, but follows an argument that has one",
                "Give it a default, or move it.",
            )
        defaulted |= bool(argument.default)
        yield from _argument_mistakes(argument, is_factory)
    yield from _form_mistakes(schema) if is_factory else _result_mistakes(schema)


def name_mistakes(schema: Schema) -> Iterator[Mistake]:
    for name, taken in ((schema.name, _TAKEN_NAMES), (schema.overload, _TAKEN_OVERLOADS)):
        if _is_keyword(name) or name in taken:
            yield Mistake(0, f"the name `{name}` is reserved", "Choose another.")
    if schema.overload.startswith("_"):
        yield Mistake(0, "an overload name cannot begin with `_`", "Choose another.")
    if len(schema.full_name) > MAX_NAME_LENGTH:
        yield Mistake(0, f"the name is longer than {MAX_NAME_LENGTH} characters", "Shorten it.")


def _is_keyword(name: str) -> bool:
    return keyword.iskeyword(name) or name in _TORCH_WORDS or name.startswith("__")


def _type_mistake(type_: Type, offset: int) -> Mistake | None:
    if type_.base not in BASE_TYPES:
        known = [each for each in ARGUMENT_TYPES if each in BASE_TYPES]
        return Mistake(offset, f"unknown type `{type_.base}`", suggest(type_.base, known))
    if type_.plain == "bool[]" and not 0 < (type_.length or 0) <= 4:
        return Mistake(offset, "torch has only lists of 1 to 4 bools", "Write `bool[2]`.")
    if type_.plain not in ARGUMENT_TYPES or (type_.alias and type_.base != "Tensor"):
        return Mistake(offset, f"an operator cannot have a `{type_}`", suggest("", ARGUMENT_TYPES))
    return None


def _result_mistakes(schema: Schema) -> Iterator[Mistake]:
    offset, aliases = schema.returns_offset, {each.type.alias for each in schema.arguments}
    for type_ in (each.type for each in schema.returns):
        if mistake := _type_mistake(type_, offset):
            yield mistake
        elif type_.plain == "str" or (type_.is_list and not row_of(type_).returned):
            yield Mistake(offset, f"an operator cannot return a `{type_}`", "Return a tensor.")
        elif type_.is_mutable and type_.alias not in aliases:
            yield Mistake(offset, f"no argument is a `{type_}`", "Mark the one that it returns.")


def _argument_mistakes(argument: Argument, is_factory: bool) -> Iterator[Mistake]:
    name, type_, default = argument.name, argument.type, argument.default
    # PyTorch's own operators have both of these.
    if (_is_keyword(name) and (is_factory or name != "from")) or (
        is_factory and name == "requires_grad"
    ):
        yield Mistake(argument.offset, f"the name `{name}` is reserved", f"Call it `{name}_`.")
    is_unfit = type_.plain not in FACTORY_TYPES or (type_.alias and name != OUT.name)
    if is_factory and is_unfit and type_.base in BASE_TYPES:
        remedy = suggest("", FACTORY_TYPES)
        yield Mistake(argument.offset, f"a factory cannot take a `{type_}`", remedy)
    elif mistake := _type_mistake(type_, argument.offset):
        yield mistake
    elif type_.base == "Generator" and not type_.optional:
        yield Mistake(argument.offset, "torch has only optional generators", "Write `Generator?`.")
    elif default and isinstance(default.value, tuple) and type_.base in ("Tensor", "Scalar"):
        yield Mistake(default.offset, f"torch has no default for a `{type_}`", "Remove it.")
    elif (
        default
        and default.value is not None
        and (type_.is_list and type_.optional)
        and (is_factory or isinstance(default.value, tuple))
    ):
        remedy = "torch has no other default for it. Use None, or drop the `?`."
        yield Mistake(default.offset, "an optional list can only default to None", remedy)
    elif default and not (accepts(type_, default.value) and _torch_reads(default.value)):
        if isinstance(default.value, Symbol) and type_.plain in MEMBERS:
            what = DTYPE.name if type_.plain == DTYPE.type_name else type_.plain
            remedy = suggest(default.text, MEMBERS[type_.plain])
            yield Mistake(default.offset, f"unknown {what} `{default.text}`", remedy)
        else:
            usual = _DEFAULTS.get(type_.plain, "Change it, or the type.")
            remedy = f"Write `{type_}?`." if default.value is None else usual
            yield Mistake(default.offset, f"`{default.text}` is not a valid `{type_}`", remedy)


def _torch_reads(value: Literal) -> bool:
    """Its schema parser throws on a float that is infinite or subnormal."""
    items = value if isinstance(value, tuple) else (value,)
    sizes = (abs(item) for item in items if isinstance(item, float) and item)
    return all(sys.float_info.min <= size <= sys.float_info.max for size in sizes)


def _form_mistakes(schema: Schema) -> Iterator[Mistake]:
    out = schema.argument(OUT.name)
    options = [argument for argument in schema.arguments if argument.name in OPTION_NAMES]
    missing = [name for name in OPTION_NAMES if not schema.argument(name)]
    if out and options:
        yield Mistake(options[0].offset, "an `out=` form takes no options", "Remove them.")
    elif out and schema.arguments[-1] is not out:
        yield Mistake(out.offset, "`out` must be the last argument", _FORMS)
    elif not out and missing:
        yield Mistake(
            options[0].offset if options else schema.returns_offset,
            f"a factory takes all four options, and this lacks {', '.join(missing)}",
            _FORMS,
        )
    elif not out:
        first = schema.arguments.index(options[0])
        if tuple(each.name for each in schema.arguments[first : first + 4]) != OPTION_NAMES:
            order = ", ".join(OPTION_NAMES)
            yield Mistake(options[0].offset, f"the options must stand together: {order}", _FORMS)
    for wanted in (*(option.argument for option in OPTIONS), MEMORY_FORMAT, OUT):
        given = schema.argument(wanted.name)
        if given and not _is_like(given, wanted):
            yield Mistake(given.offset, f"`{given}` has the wrong form", f"Write `*, {wanted}`.")
    result = _result(schema)
    if [replace(each, name="") for each in schema.returns] != [result]:
        yield Mistake(schema.returns_offset, "a factory returns one tensor", f"Write `{result}`.")


def _is_like(given: Argument, wanted: Argument) -> bool:
    """The same but for the value of its default."""
    same_type = given.type == wanted.type or given.type.base not in BASE_TYPES
    return same_type and given.keyword_only and bool(given.default) == bool(wanted.default)


def option_defaults(schema: Schema) -> dict[str, Literal]:
    """Those of the options and the memory format that are not None."""
    return {
        each.name: each.default.value
        for each in schema.arguments
        if each not in inputs(schema) and each.default and each.default.value is not None
    }


def default_dtype(schema: Schema) -> Member | None:
    default = option_defaults(schema).get(DTYPE.name)
    return MEMBERS[DTYPE.type_name].get(default.name) if isinstance(default, Symbol) else None


def has_self(schema: Schema) -> bool:
    """Whether missing options come from a tensor called `self`."""
    argument = schema.argument(SELF.name)
    return argument is not None and argument.type == SELF.type
