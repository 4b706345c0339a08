"""In a function whose options are split, reads of them become reads of the new parameters."""

from collections.abc import Iterator
from contextlib import suppress

from tree_sitter import Node

from ..edits import Edit, Span
from ..sites import Manual
from .calls import Call, as_call, call_at, is_called, is_member
from .inference import is_setter, receiver_type, type_of
from .kinds import DTYPE, OPTIONS, TYPE_META
from .options import FORMAT, REQUIRES_GRAD, Options, Text, fill, spans
from .purity import is_pure
from .unit import Unit, span_of
from .unpack import Unpacker

# For each getter, the setting that it reads, and the same from an optional.
_GETTERS = {
    "dtype": ("dtype", "c10::dtype_or_default({})"),
    "layout": ("layout", "c10::layout_or_default({})"),
    "device": ("device", "c10::device_or_default({})"),
    "device_index": ("device", "c10::device_or_default({}).index()"),
    "pinned_memory": ("pin_memory", "c10::pinned_memory_or_default({})"),
    "is_sparse": ("layout", "(c10::layout_or_default({}) == at::kSparse)"),
    "dtype_opt": ("dtype", "{}"),
    "layout_opt": ("layout", "{}"),
    "device_opt": ("device", "{}"),
    "pinned_memory_opt": ("pin_memory", "{}"),
    "has_dtype": ("dtype", "{}.has_value()"),
    "has_layout": ("layout", "{}.has_value()"),
    "has_device": ("device", "{}.has_value()"),
    "has_pinned_memory": ("pin_memory", "{}.has_value()"),
}
# What these give for a flag that is unset.
_UNSET = {
    "requires_grad": (REQUIRES_GRAD, "false"),
    "has_memory_format": (FORMAT, "false"),
    "memory_format_opt": (FORMAT, "std::optional<at::MemoryFormat>()"),
}


def getter_edits(unit: Unit, unpack: Unpacker, body: Span) -> Iterator[Edit]:
    for name in (*_GETTERS, *_UNSET):
        for offset in unit.uses(name, body):
            if is_member(unit, offset) and is_called(unit, offset):
                with suppress(Manual, RecursionError):
                    if edit := _edit(unit, unpack, call_at(unit, offset)):
                        yield edit


def _edit(unit: Unit, unpack: Unpacker, call: Call) -> Edit | None:
    is_getter = call.access == "." and receiver_type(unit, call) == OPTIONS and not is_setter(call)
    if not is_getter or not call.receiver or not is_pure(unit, call.receiver):
        return None
    options = unpack(call.receiver)
    if not any(each.has_parameter for each in options.values.values()):
        return None
    if unit.comments_in(span_of(call.node)) or unit.source.is_silenced(span_of(call.node)):
        return None
    node, text = call.node, _read(call.name, options)
    if text and call.name in ("dtype", "dtype_opt"):
        node, text = _as_type_meta(unit, call, text)
    return Edit(span_of(node), spans(text)) if text else None


def _read(getter: str, options: Options) -> Text:
    if getter in _UNSET:
        flag, text = _UNSET[getter]
        return () if flag in options.values else (text,)
    setting, template = _GETTERS[getter]
    value = options.values.get(setting)
    if not value:
        return ()
    if getter == "dtype" and value.is_certain:
        return value.text if len(value.text) > 1 else fill("({})", value.text)
    if template.startswith("{}") and not value.is_optional:
        return ("true",) if value.is_certain and getter.startswith("has_") else ()
    return fill(template, value.text)


def _as_type_meta(unit: Unit, call: Call, dtype: Text) -> tuple[Node, Text]:
    """These two give a TypeMeta. Where that is only converted or compared, a ScalarType does."""
    parent = call.node.parent
    outer = parent and parent.parent and as_call(unit, parent.parent)
    if outer and outer.name in ("toScalarType", "typeMetaToScalarType", "optTypeMetaToScalarType"):
        return outer.node, dtype
    if call.name == "dtype_opt":
        return call.node, ()
    is_compared = parent and parent.type == "binary_expression" and "=" in parent.children[1].type
    operands = parent.named_children if parent and is_compared else []
    if operands and all(type_of(unit, each) in (DTYPE, TYPE_META) for each in operands):
        return call.node, dtype
    return call.node, fill("c10::scalarTypeToTypeMeta({})", dtype)
