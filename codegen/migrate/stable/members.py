"""The rules for what is done to a tensor: its members, and the operators on it."""

import re
from collections.abc import Iterator
from functools import cache

from tree_sitter import Node

from ..cpp.callees import callees, is_of_library
from ..cpp.calls import Call, as_call, bare
from ..cpp.declarations import FUNCTIONS as DEFINITIONS
from ..cpp.declarations import variables_of
from ..cpp.factories import torch_api
from ..cpp.inference import receiver_type, type_of
from ..cpp.kinds import (
    DEVICE,
    DTYPE,
    LAYOUT,
    MEMORY_FORMAT,
    NUMBER,
    OPTIONS,
    TENSOR,
    TYPE_META,
    TYPE_PROPERTIES,
    Type,
    wrapped,
)
from ..cpp.options import UNSET, Text, fill, listed, spans
from ..cpp.unit import Unit, ancestors, covers, field, span_of
from ..edits import Edit, Span
from ..sites import SAFE, Manual, Safety, Site, Verdict, unsafe
from .deduction import Map, Sequence, Tuple, Types, receiver_types, types_of
from .values import as_double
from .vocabulary import (
    FUNCTIONS,
    GIVE_TENSORS,
    KEPT_MEMBERS,
    NAMES,
    NEED_VARIABLES,
    RENAMED_MEMBERS,
    STABLE,
)

RULE = "stable-member"
# Members of other classes too. They count only on what is known to be a tensor.
_COMMON = frozenset(
    "data index type reset clone view select split flatten name real imag min max abs put "
    "any all values indices resize_ t count size stride swap get print fill_ cpu to".split()
)
_MAY_BE_TENSOR = "This may be a tensor. Give it a declared type, or add `opmint: ignore`."
_UNPRINTABLE = (TENSOR, TYPE_PROPERTIES, DEVICE, OPTIONS, LAYOUT, MEMORY_FORMAT)
_AS_SIGNED = "static_cast<int64_t>("
_CONST = re.compile(r"\bconst\b\s*|\s+const\b")
_OPERATOR = re.compile(r"[-+*/%&|^<>\[~!=]")


@cache
def tensor_members() -> frozenset[str]:
    return frozenset(torch_api()["methods"].split()) - KEPT_MEMBERS


def is_on_tensor(unit: Unit, call: Call) -> bool:
    """Raises `Manual`."""
    owners = receiver_types(unit, call.receiver, call.access) if call.receiver else frozenset()
    if owners == {TENSOR} or not call.receiver:
        return bool(owners)
    if TENSOR in owners and (call.name in _COMMON or owners - {TENSOR, None}):
        raise Manual(_MAY_BE_TENSOR)
    if receiver_type(unit, call) or callees(unit, call) or is_of_library(unit, call.receiver):
        return TENSOR in owners
    if call.name in _COMMON and call.name in GIVE_TENSORS and owners <= {None}:
        raise Manual(_MAY_BE_TENSOR)
    is_held = any(isinstance(each, Sequence | Tuple | Map) for each in owners)
    return not (call.name in _COMMON or is_held)


def member_site(unit: Unit, call: Call) -> Site | None:
    """Raises `Manual`."""
    assert call.receiver
    name, named = call.name, field(call.callee, "field")
    if name in ("data_ptr", "is_contiguous") and not (call.template_arguments or call.arguments):
        return None
    if name in ("data_ptr", "data") and call.template_arguments:
        reader = "const" if "const" in call.template_arguments else "mutable"
        # The element's type is quoted, since it may be a site too.
        kept, start = [], unit.code.index("<", named.start_byte)
        for match in _CONST.finditer(unit.code, start, named.end_byte):
            kept.append(Span(start, match.start()))
            start = match.end()
        kept.append(Span(start, named.end_byte))
        return _site(call, Edit(span_of(named), (f"{reader}_data_ptr", *kept)))
    if name in RENAMED_MEMBERS and not call.arguments:
        if name == "dtype" and _has_members_taken(call):
            raise Manual("A stable tensor's dtype is a plain ScalarType. Use `element_size()`.")
        return _site(call, Edit(span_of(named), (RENAMED_MEMBERS[name],)))
    if name == "element_size" and not call.arguments:
        # The stable one gives an unsigned number.
        if unit.code.endswith(_AS_SIGNED, 0, call.node.start_byte):
            return None
        owner = Span(call.node.start_byte, named.start_byte)
        return _site(call, Edit(span_of(call.node), (_AS_SIGNED, owner, f"{name}())")))
    if name == "type" and not call.arguments:
        return _type_site(unit, call)
    tensor: Text = ("*", call.receiver) if call.access == "->" else (call.receiver,)
    return function_site(unit, call, call.receiver, tensor, call.arguments)


def _has_members_taken(call: Call) -> bool:
    return (call.node.parent or call.node).type == "field_expression"


def _site(call: Call, edit: Edit, verdict: Verdict = SAFE) -> Site:
    message = verdict.reason or f"`{call.name}` gets its stable form."
    return Site(span_of(call.node), RULE, verdict.safety, message, (edit,))


def _type_site(unit: Unit, call: Call) -> Site:
    """`x.type().is_cuda()` asks the tensor itself, and dispatch macros take its dtype."""
    start, outer = call.callee.children[0].end_byte, call.node.parent and call.node.parent.parent
    asked = as_call(unit, outer) if outer and _has_members_taken(call) else None
    if asked and asked.name in ("is_cuda", "scalarType"):
        member = "is_cuda" if asked.name == "is_cuda" else "scalar_type"
        return _site(call, Edit(Span(start, asked.node.end_byte), (f"{call.access}{member}()",)))
    if re.search(r"AT_DISPATCH\w*\s*\([^;{]*$", unit.code[max(start - 300, 0) : start]):
        return _site(call, Edit(Span(start, call.node.end_byte), (f"{call.access}scalar_type()",)))
    raise Manual("A stable tensor has no `type()`. Use `scalar_type()` or `device()`.")


def function_site(unit: Unit, call: Call, owner: Node, tensor: Text, given: list[Node]) -> Site:
    """For `x.op(...)` and `at::op(x, ...)`. Raises `Manual`."""
    name, verdict = call.name, SAFE
    arguments: list[Text] = [(each,) for each in given]
    types = [type_of(unit, each) for each in given]
    is_list = bool(given) and (given[0].type == "initializer_list" or types[0] == wrapped(NUMBER))
    if name == "zero_" and not given:
        name, arguments = "fill_", [("0",)]
    elif name == "fill_" and len(given) == 1 and types[0] != TENSOR:
        verdict = as_double(unit, given[0], dtype="")
    elif name in ("to", "toType") and types in ([DTYPE], [TYPE_META]):
        name = "to"
    elif name == "to" and types in ([DEVICE, DTYPE], [DEVICE, TYPE_META]):
        arguments = [arguments[1], (UNSET,), fill(f"{STABLE}::Device({{}})", arguments[0])]
    elif name in ("sub", "subtract") and [types_of(unit, a) for a in given] == [{TENSOR}]:
        name = "subtract"
        verdict = unsafe("The stable `subtract` has a float for `alpha`, and so refuses integers.")
    elif name == "sum" and (is_list or types[:1] == [NUMBER]) and types[1:] in ([], [NUMBER]):
        arguments[0] = fill(f"{NAMES['IntArrayRef']}({{}})", arguments[0])
    elif name == "to" and types == [DEVICE]:
        arguments = [fill(f"{STABLE}::Device({{}})", arguments[0])]
    elif name == "cpu" and not given:
        name, arguments = "to", [(f"{STABLE}::Device(torch::headeronly::DeviceType::CPU)",)]
    elif len(given) not in FUNCTIONS.get(name, ()) or name == "fill_" or DTYPE in types:
        if name in GIVE_TENSORS:
            raise Manual(f"The stable `{name}` may not take these arguments. Translate it by hand.")
        raise Manual(
            f"The stable ABI has no such `{name}`. Call the operator with `torch_call_dispatcher`, "
            "or move this step to Python."
        )
    if is_list and (name == "squeeze" or (name == "amax" and not given[0].named_child_count)):
        raise Manual(f"The stable `{name}` would take this list for one dimension.")
    if name == "sum" and given and unit.text(given[0]) == "{}":
        raise Manual("The stable `sum` takes no empty braces. Leave them out, and run again.")
    if name in NEED_VARIABLES and not _is_writable(unit, owner):
        raise Manual(f"The stable `{name}` needs a local tensor variable that is not const.")
    _check_use(unit, call)
    text = fill(f"{STABLE}::{name}({{}})", listed([tensor, *arguments]))
    return _site(call, Edit(span_of(call.node), spans(text)), verdict)


def _is_writable(unit: Unit, node: Node) -> bool:
    variables = variables_of(unit, bare(node))
    if len(variables) != 1 or variables[0].is_const or not (scope := variables[0].scope):
        return False
    # Const may be deduced, or come with a lambda's copy.
    if variables[0].is_reference and "auto" in variables[0].specifiers:
        return False
    lambdas = (each for each in ancestors(node) if each.type == "lambda_expression")
    captures = (field(each, "captures") for each in lambdas if each.start_byte > scope.start)
    return all("".join(unit.text(each).split()) == "[&]" for each in captures)


def _check_use(unit: Unit, call: Call) -> None:
    """Raises `Manual` where a stable function's result, a new handle, cannot serve."""
    user = next(each for each in ancestors(call.node) if each.type != "parenthesized_expression")
    if user.type == "assignment_expression" and covers(field(user, "left"), call.node):
        raise Manual("Assigning to a stable tensor copies no elements. Use `copy_` on a variable.")
    if not call.name.endswith("_") or user.type not in ("return_statement", "init_declarator"):
        return
    if user.type == "return_statement":
        user = next((each for each in ancestors(user) if each.type in DEFINITIONS), user)
    declarator = user.child_by_field_name("declarator")
    if declarator and declarator.type == "reference_declarator":
        raise Manual(f"The stable `{call.name}` returns no reference. Call it by itself.")


def operator_sites(unit: Unit) -> Iterator[Site]:
    """A stable tensor has no arithmetic and no indexing, and its sizes cannot be printed."""
    seen = set()
    for match in _OPERATOR.finditer(unit.code):
        if unit.is_directive(match.start()) and not unit.macro_at(match.start()):
            continue
        node = unit.node_at(match.start()).parent
        if node and node.type == "subscript_argument_list":
            node = node.parent
        if not node or node.id in seen or not node.type.endswith("_expression"):
            continue
        seen.add(node.id)
        if _is_tensor_operator(unit, node):
            message = "A stable tensor has no operators. Call the operator, or use its pointer."
            yield Site(span_of(node), RULE, Safety.MANUAL, message)
        elif _prints_too_much(unit, node):
            message = "The stable ABI cannot print sizes or a device. Print numbers."
            yield Site(span_of(node), RULE, Safety.MANUAL, message)


def _prints_too_much(unit: Unit, node: Node) -> bool:
    is_shift = node.type == "binary_expression" and field(node, "operator").type == "<<"
    return is_shift and not can_be_printed(types_of(unit, field(node, "right")))


def _is_tensor_operator(unit: Unit, node: Node) -> bool:
    if node.type == "subscript_expression":
        return TENSOR in types_of(unit, field(node, "argument"))
    is_update = node.type == "assignment_expression" and node.children[1].type != "="
    if not (is_update or node.type in ("binary_expression", "unary_expression")):
        return False
    # `&&`, `||` and `!` take no tensors, so a guess that says so is wrong.
    is_logical = any(each.type in ("&&", "||", "!") for each in node.children)
    return not is_logical and any(TENSOR in types_of(unit, each) for each in node.named_children)


def can_be_printed(types: Types) -> bool:
    """torch's own headers taught streams to print lists, optionals and pairs as well."""
    return not any(
        each.wrapped or each in _UNPRINTABLE
        if isinstance(each, Type)
        else isinstance(each, Sequence | Tuple | Map)
        for each in types
    )
