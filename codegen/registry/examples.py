"""The `examples` key: calls of an operator, with Python literals for arguments."""

import ast
import math
from collections.abc import Iterator

from ..diagnostics import Mistake
from ..kernel.syntax import Source
from ..schema.enums import MEMBERS
from ..schema.model import Argument, Schema, Type
from ..schema.options import inputs
from ..schema.types import coerce, concrete
from .entry import Entry
from .model import Example
from .tree import Mapping, Sequence, Text, Tree

_FORM = "Write one call's arguments on each line, as in `- (4, [2, 3], base=10.0)`."
_NAMES = {"inf": math.inf, "nan": math.nan, "true": True, "false": False, "null": None}
_REAL = (bool, int, float)
_LITERALS = {
    **{"bool": (bool,), "int": (int,), "float": (int, float), "str": (str,)},
    **{"Scalar": (*_REAL, complex), "Tensor": (*_REAL, complex), "Device": (str,)},
}


def examples_of(entry: Entry) -> tuple[Example, ...]:
    if "examples" not in entry.fields or not entry.sound:
        return ()
    key, value = entry.fields["examples"]
    if isinstance(value, Mapping) or not entry.is_factory:
        problem = "must be a list of calls" if entry.is_factory else "are for factories"
        entry.errors.append(key.error(f"`examples` {problem}", _FORM))
        return ()
    found: list[Example] = []
    is_block = isinstance(value, Sequence) and not value.is_flow
    for item in value.items if isinstance(value, Sequence) and is_block else [value]:
        text, start = _as_text(item), 0
        has_lines = text.style == "|" and not is_block
        for part in text.value.splitlines(keepends=True) if has_lines else [text.value]:
            try:
                found += _read(part, entry.schema, is_block or has_lines) if part.strip() else ()
            except Mistake as mistake:
                shifted = Mistake(start + mistake.offset, mistake.message, mistake.remedy)
                entry.errors.append(text.locate(shifted))
            start += len(part)
    return tuple(found)


def _as_text(tree: Tree) -> Text:
    """YAML would cut `[(1, 2), (3, 4)]` at every comma, so a collection is read as Python."""
    if isinstance(tree, Text):
        return tree
    position = tree.position
    return Text(position, position.file.text[position.offset : tree.end], tree.end, "")


def _read(text: str, schema: Schema, is_one: bool) -> Iterator[Example]:
    """Unless it `is_one` call, the text may also be a list or a tuple of calls."""
    stripped = text.strip()
    is_call = stripped[:1] == "(" and stripped[-1:] == ")" and _is_call(f"f{stripped}")
    source = Source(f"f{stripped}" if is_call else f"f({stripped})")
    try:
        match source.parse().body:
            case [ast.Expr(ast.Call(ast.Name(), args, keywords))]:
                pass
            case _:
                raise Mistake(0, "these are not arguments", _FORM)
        match args, keywords:
            case [ast.List(calls)], [] if not (is_one or is_call):
                yield from (_bound(source, schema, _listed(each), []) for each in calls)
            case [ast.Tuple(), *_], [] if not (is_one or is_call):
                yield from (_bound(source, schema, _listed(each), []) for each in args)
            case [ast.List(listed)], [] if not is_call:
                yield _bound(source, schema, listed, [])
            case _:
                yield _bound(source, schema, args, keywords)
    except Mistake as mistake:
        shift = len(text) - len(text.lstrip()) - (1 if is_call else 2)
        raise Mistake(max(mistake.offset + shift, 0), mistake.message, mistake.remedy) from None


def _is_call(text: str) -> bool:
    """Unlike `(2, 3), (3, 1)`, whose brackets belong to its arguments."""
    try:
        [statement] = Source(text).parse().body
    except Mistake, ValueError:
        return True
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)


def _listed(call: ast.expr) -> list[ast.expr]:
    return call.elts if isinstance(call, ast.List | ast.Tuple) else [call]


def _bound(
    source: Source, schema: Schema, args: list[ast.expr], keywords: list[ast.keyword]
) -> Example:
    wanted = {argument.name: argument for argument in inputs(schema)}
    positional = [each for each in wanted.values() if not each.keyword_only]
    takes = f"It takes: {', '.join(map(str, wanted.values())) or 'nothing'}."
    if args and len(positional) == 1 and positional[0].type.is_list:
        # Sizes may be spread out, as in a call.
        args = args if isinstance(args[0], ast.List | ast.Tuple) else [ast.List(args, ast.Load())]
    if len(args) > len(positional):
        raise source.mistake(args[len(positional)], "too many arguments", takes)
    given = {each.name: node for each, node in zip(positional, args, strict=False)}
    for keyword in keywords:
        if keyword.arg not in wanted or keyword.arg in given:
            raise source.mistake(keyword, f"an example cannot give `{keyword.arg}` here", takes)
        given[keyword.arg] = keyword.value
    values: dict[str, object] = {}
    for name, argument in wanted.items():
        if name in given:
            values[name] = _value(source, given[name], argument)
        elif argument.default or argument.type.optional:
            values[name] = argument.default and coerce(argument.type, argument.default.value)
        else:
            raise Mistake(0, f"this example lacks `{name}`", takes)
    return values


def _value(source: Source, node: ast.expr, argument: Argument) -> object:
    class Named(ast.NodeTransformer):
        def visit_Name(self, name: ast.Name) -> ast.expr:
            is_word = argument.type.base == "str" and name.id not in _NAMES
            known = name.id in _NAMES or is_word
            return ast.Constant(_NAMES.get(name.id, name.id)) if known else name

    try:
        value = ast.literal_eval(Named().visit(node))
    except OverflowError, TypeError, ValueError:
        raise source.mistake(node, "this is not a Python literal", _FORM) from None
    type_ = concrete(argument.type)
    if type_.length and type(value) is int:
        value = (value,) * type_.length
    if not (type_.optional if value is None else _fits(type_, value)):
        remedy = "A tensor is a number, or lists of equal length." * (type_.base == "Tensor")
        raise source.mistake(node, f"this cannot be passed for `{argument}`", remedy or _FORM)
    if type_.base == "float" and value is not None:
        return tuple(map(float, value)) if type_.is_list else float(value)
    return tuple(value) if type_.is_list and value is not None else value


def _fits(type_: Type, value: object) -> bool:
    level, depth = [value], 0
    while level and all(isinstance(each, list | tuple) for each in level):
        rows = [each for each in level if isinstance(each, list | tuple)]
        if len({len(row) for row in rows}) > 1:
            return False
        level, depth = [item for row in rows for item in row], depth + 1
    highest = 2**64 if type_.base == "Scalar" else 2**63
    if type_.base in MEMBERS:
        return isinstance(value, str) and value in MEMBERS[type_.base]
    return (type_.base == "Tensor" or depth == type_.is_list) and all(
        type(each) in _LITERALS.get(type_.base, ())
        and not (type(each) is int and not -(2**63) <= each < highest)
        for each in level
    )
