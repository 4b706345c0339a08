"""What a number becomes in a stable function that takes a double."""

import re

from tree_sitter import Node

from ..cpp.calls import as_call, bare
from ..cpp.declarations import variables_of
from ..cpp.unit import Unit, field
from ..sites import SAFE, Verdict, unsafe

_FLOATS = re.compile(r"\b(float|double|Half|BFloat16|INFINITY|NAN|HUGE_VALF?|FLT_\w+|DBL_\w+)\b")
_SMALL = re.compile(r"\b(bool|char|short|int|u?int(8|16|32)_t)\b")
_SIGNED = re.compile(r".*\bScalarType::(?!Byte|UInt)\w+")


def kind_of(unit: Unit, node: Node) -> str | None:
    """`Bool`, `Long` or `Float`, if a double holds every value that it can have."""
    node = bare(node)
    text = unit.text(node).replace("'", "").lstrip("+- ")
    if node.type in ("true", "false"):
        return "Bool"
    if whole := re.fullmatch(r"(0[xX][\da-fA-F]+|0[bB][01]+|\d+)[uUlL]*", text):
        is_octal = re.fullmatch(r"0[0-7]+", whole[1])
        digits = whole[1] if is_octal else re.sub(r"^0+(?=\d)", "", whole[1])
        return "Long" if len(digits) < 70 and int(digits, 8 if is_octal else 0) <= 2**53 else None
    if re.fullmatch(r"(\d*\.\d*|\d+)([eE][-+]?\d+)?[fF]?", text):
        return "Float"
    if node.type == "unary_expression" and node.children[0].type in "+-":
        return kind_of(unit, node.children[1])
    if node.type == "subscript_expression":
        arrays = variables_of(unit, field(node, "argument"))
        typed = arrays[0].specifiers if len(arrays) == 1 and "<" not in arrays[0].specifiers else ""
    elif variables := variables_of(unit, node):
        typed = (
            variables[0].specifiers
            if len(variables) == 1
            and not variables[0].shape - {"init_declarator", "reference_declarator"}
            else ""
        )
    elif call := as_call(unit, node):
        is_typed = "numeric_limits" in call.qualifier or call.name == "static_cast"
        typed = unit.text(call.callee) if is_typed else ""
    else:
        typed = text if text.isidentifier() else ""
    if _FLOATS.search(typed) and not re.search(r"\blong\b|complex", typed):
        return "Float"
    if _SMALL.search(typed) and not re.search(r"\blong\b", typed):
        return "Bool" if "bool" in typed else "Long"
    return None


def as_double(unit: Unit, node: Node, dtype: str) -> Verdict:
    """`dtype` is the text that gives the tensor's, if there is any."""
    if not (kind := kind_of(unit, node)):
        return unsafe(
            "The stable ABI takes a double, which rounds integers past 2^53, and this may be one."
        )
    if kind == "Long" and not unit.text(bare(node))[0].isdigit() and not _SIGNED.fullmatch(dtype):
        return unsafe("In an unsigned dtype, a negative value would raise where it wrapped.")
    return SAFE
