"""What a call such as `.to(...)`, `.long()` or `.type_as(x)` converts a tensor to."""

from typing import NamedTuple

import libcst as cst

from ...schema.enums import Dtype
from ..edits import Parts
from ..sites import SAFE, Manual, Verdict, unsafe
from .creation import Context, Torch, positional, spelled
from .factories import named_dtype
from .kinds import Kind
from .values import method_of
from .vocabulary import CASTS, CONVERSIONS, legacy_type

# The parameters that a factory has a counterpart of.
_PARAMETERS = {
    "to": ("device", "dtype"),
    "cuda": ("device",),
    "type": ("dtype",),
    "type_as": ("other",),
}
_BY_NAME = {"device": Kind.DEVICE, "dtype": Kind.DTYPE}

_CUDA_NONE = unsafe("`cuda(None)` means the current GPU, but `device=None` does not.")
_OTHER_GPU = unsafe("`x.type()` means the current GPU, but `x.device` the one that `x` is on.")
_SUBCLASS = unsafe("The other tensor may be of a subclass, which the result would no longer be.")


class Target(NamedTuple):
    dtype: Parts = ()
    # What `dtype` is, if that is known.
    dtypes: tuple[Dtype, ...] = ()
    device: Parts = ()
    pins: bool = False
    verdict: Verdict = SAFE
    # The keywords whose values may be None, which would convert nothing, with those values.
    optional: tuple[tuple[str, cst.BaseExpression], ...] = ()
    # A legacy type leaves a tensor on the GPU that it is on.
    keeps_gpu: bool = False


def target_of(context: Context, call: cst.Call) -> Target | None:
    """None if the call converts nothing. Raises `Manual`."""
    _, name = method_of(call) or (None, "")
    arguments = [each.value for each in positional(call)]
    keywords = {each.keyword.value: each.value for each in call.args if each.keyword}
    # A new tensor is a copy already, and there is no transfer left to wait for.
    dropped = [keywords.pop(each) for each in ("non_blocking", "copy") if each in keywords]
    is_idle = not arguments and not keywords.keys() - {"memory_format"}
    is_starred = any(each.star for each in call.args)
    if name not in CONVERSIONS or (
        name in ("to", "type", "type_as") and is_idle and not is_starred
    ):
        return None
    known = _PARAMETERS.get(name, ())
    has_others = is_starred or keywords.keys() - known or len(arguments) > len(known)
    is_unnamable = any(isinstance(each, cst.NamedExpr) and not each.lpar for each in arguments)
    if has_others or is_unnamable or not all(map(context.values.is_pure, dropped)):
        raise Manual(f"`{name}` has arguments that a factory does not take. Fold it by hand.")
    if name == "to":
        return _to(context, arguments, keywords)
    if name in CASTS:
        return Target(spelled(CASTS[name]), (CASTS[name],))
    if name == "pin_memory":
        return Target(pins=True)
    if is_idle:
        return Target(device=(context.module.string(name, call),))
    argument = (*arguments, *keywords.values())[0]
    return {"cuda": _cuda, "type": _type, "type_as": _like}[name](context, argument)


def _role(context: Context, node: cst.BaseExpression) -> Kind | None:
    """For an argument of `to`. Where its bindings do not tell, its name may."""
    kind, name = context.values.kind(node), node.attr if isinstance(node, cst.Attribute) else node
    if kind in (Kind.STRING, Kind.INT):
        return Kind.DEVICE
    return kind or (_BY_NAME.get(name.value) if isinstance(name, cst.Name) else None)


def _to(
    context: Context, arguments: list[cst.BaseExpression], keywords: dict[str, cst.BaseExpression]
) -> Target:
    module, roles = context.module, [_role(context, each) for each in arguments]
    if roles == [Kind.TENSOR] and not keywords:
        return _like(context, arguments[0])
    if roles[1:] == [Kind.DTYPE] or (roles == [None] and "dtype" in keywords):
        roles[0] = Kind.DEVICE
    for node, role in zip(arguments, roles, strict=True):
        if role not in (Kind.DEVICE, Kind.DTYPE):
            text = " ".join(module.code(node).split())[:60]
            raise Manual(
                f"`{text}` may be a device, a dtype or a tensor. "
                "Pass it to `to` by keyword, and run again."
            )
        keywords[role.name.lower()] = node
    dtype, device = keywords.get("dtype"), keywords.get("device")
    if dtype and device and not any(map(context.values.is_pure, (dtype, device))):
        raise Manual("The dtype and the device may be evaluated in another order. Fold it by hand.")
    return Target(
        (module.whole(dtype),) if dtype else (),
        named_dtype(context, dtype) if dtype else (),
        (module.whole(device),) if device else (),
        optional=tuple(each for each in keywords.items() if context.values.may_be_none(each[1])),
    )


def _like(context: Context, tensor: cst.BaseExpression) -> Target:
    if not context.values.is_pure(tensor) or isinstance(tensor, cst.UnaryOperation):
        raise Manual("The other tensor would be evaluated twice. Give it a name, and run again.")
    span = context.module.whole(tensor)
    verdict = _SUBCLASS if context.values.may_be_subclass(tensor) else SAFE
    return Target((span, ".dtype"), (), (span, ".device"), verdict=verdict)


def _cuda(context: Context, device: cst.BaseExpression) -> Target:
    module, kind, span = context.module, context.values.kind(device), context.module.whole(device)
    if isinstance(device, cst.Integer):
        return Target(device=(module.string(f"cuda:{device.evaluated_value}", device),))
    if kind == Kind.INT:
        return Target(device=(Torch("device("), module.string("cuda", device), ", ", span, ")"))
    is_certain = kind in (Kind.DEVICE, Kind.STRING) and not context.values.may_be_none(device)
    return Target(device=(span,), verdict=SAFE if is_certain else _CUDA_NONE)


def _type(context: Context, node: cst.BaseExpression) -> Target:
    """`type` takes a dtype, or a legacy tensor type, which names a kind of device too."""
    module, values = context.module, context.values
    name = (
        str(node.evaluated_value)
        if isinstance(node, cst.SimpleString)
        else module.names.meaning(node)
    )
    if known := legacy_type(name):
        dtype, device = known
        return Target(
            spelled(dtype), (dtype,), (module.string(device, node),), keeps_gpu=device == "cuda"
        )
    match node:
        case cst.Call(func=cst.Attribute(value=tensor, attr=cst.Name(value="type")), args=[]):
            return _like(context, tensor)._replace(verdict=_OTHER_GPU)
        case cst.Attribute(attr=cst.Name(value="dtype")) if not values.may_be_none(node):
            return Target((module.whole(node),))
    if values.kind(node) != Kind.DTYPE:
        raise Manual("The argument may be a dtype or a tensor type. Use `to`, and run again.")
    return Target((module.whole(node),), named_dtype(context, node))
