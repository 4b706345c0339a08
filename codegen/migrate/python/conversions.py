"""The rule for a cast, a move or a pinning that follows a factory: it becomes a keyword."""

from dataclasses import dataclass

import libcst as cst

from ...schema.enums import Dtype
from ..sites import SAFE, Manual, Verdict, unsafe
from .creation import Context, Creation, Torch, positional, spelled
from .factories import named_dtype
from .module import Text
from .rounding import casts_alike
from .values import Kind, method_of
from .vocabulary import CASTS, TENSOR_TYPES, Nature

RULE = "fold-conversion"


@dataclass(frozen=True)
class _Conversion:
    dtype: Text = ()
    # What `dtype` is, if that is known.
    dtypes: tuple[Dtype, ...] = ()
    device: Text = ()
    pins: bool = False
    verdict: Verdict = SAFE
    # The keywords whose values may be None, which would convert nothing.
    optional: tuple[str, ...] = ()


def fold_conversion(context: Context, creation: Creation, call: cst.Call) -> Creation | None:
    """None if the call converts nothing. Raises `Manual`."""
    conversion = _conversion(context, creation, call)
    if not conversion:
        return None
    if any(each.star == "**" for each in creation.call.args):
        raise Manual("`**` may pass the same option already. Fold it by hand.")
    if creation.given("out"):
        raise Manual("With `out=`, the factory must fill that tensor. Leave it as it is.")
    if creation.has("pin_memory") and (conversion.device or conversion.dtype):
        raise Manual(
            "The tensor is pinned before it is converted. Make it where it is needed, by hand."
        )
    new = creation.having(conversion.verdict, outer=call, rule=creation.rule or RULE)
    if creation.has("requires_grad"):
        if conversion.dtypes and conversion.dtypes[0].group in ("integral", "bool"):
            raise Manual("A tensor of this dtype cannot require a gradient. Drop `requires_grad`.")
        new = new.having(
            unsafe("The converted tensor is no leaf and gets no `grad`, but the new one would.")
        )
    if creation.given("layout"):
        new = new.having(
            unsafe("The factory may not have this layout for the new dtype or device.")
        )
    for keyword in conversion.optional:
        if creation.given(keyword) or (keyword == "dtype" and keyword in creation.keywords):
            new = new.having(unsafe(f"If the new {keyword} is None, the old one would be lost."))
    if conversion.dtype:
        new = new.setting(
            context, "dtype", conversion.dtype, _cast_verdict(creation, conversion.dtypes)
        )
        new = new.having(dtypes=conversion.dtypes)
    if conversion.device:
        new = new.setting(context, "device", conversion.device, _MOVES.get(creation.nature, SAFE))
    if conversion.pins:
        if creation.name in ("as_tensor", "new_tensor"):
            raise Manual(f"`{creation.name}` cannot pin. Leave it as it is.")
        is_plain = creation.nature != Nature.COMPUTED
        new = new.setting(
            context,
            "pin_memory",
            ("True",),
            SAFE
            if is_plain
            else unsafe("This factory may return an unpinned copy of what it allocates."),
        )
    return new


_MOVES = {
    Nature.COMPUTED: unsafe("Another device may round differently, or keep other strides."),
    Nature.RANDOM: unsafe("Each device has its own generator, so the numbers would change."),
}


def _cast_verdict(creation: Creation, dtypes: tuple[Dtype, ...]) -> Verdict:
    if creation.nature == Nature.RANDOM:
        return unsafe("Drawing in another dtype gives other numbers, or is refused.")
    if creation.nature == Nature.CONSTANT or (len(dtypes) == 1 and creation.dtypes == dtypes):
        return SAFE
    if creation.nature == Nature.GIVEN and casts_alike(creation, dtypes):
        return SAFE
    return unsafe(
        "The values are made in one dtype and cast. Made in the other, they may round differently."
    )


def _conversion(context: Context, creation: Creation, call: cst.Call) -> _Conversion | None:
    module, values = context.module, context.values
    _, name = method_of(call) or (None, "")
    arguments = [each.value for each in positional(call)]
    if name not in (*CASTS, "to", "cuda", "cpu", "type", "type_as", "pin_memory") or (
        name in ("to", "type") and not call.args
    ):
        return None
    keywords = {each.keyword.value: each.value for each in call.args if each.keyword}
    # A new tensor is a copy already, and there is no transfer left to wait for.
    dropped = [keywords.pop(each) for each in ("non_blocking", "copy") if each in keywords]
    known = {
        "to": {"dtype", "device"},
        "cuda": {"device"},
        "type": {"dtype"},
        "type_as": {"other"},
    }.get(name, set())
    if name == "to" and keywords.keys() == {"memory_format"} and not arguments:
        return None
    if (
        any(each.star for each in call.args)
        or keywords.keys() - known
        or not all(map(values.is_pure, dropped))
        or len(arguments) > (2 if name == "to" else len(known))
    ):
        raise Manual(f"`{name}` has arguments that a factory does not take. Fold it by hand.")
    if name in CASTS:
        return _Conversion(spelled(CASTS[name]), (CASTS[name],))
    if name == "pin_memory":
        return _Conversion(pins=True)
    if name == "to":
        return _to(context, arguments, keywords)
    argument = next(iter((*arguments, *keywords.values())), None)
    if not argument:
        return _Conversion(device=(module.string(name, call),)) if name in ("cpu", "cuda") else None
    if name == "cuda":
        return _cuda(context, argument)
    return _like(context, argument) if name == "type_as" else _type(context, creation, argument)


def _role(context: Context, node: cst.BaseExpression) -> Kind | None:
    """For an argument of `to`. Where its bindings do not tell, its name may."""
    kind = context.values.kind(node)
    if kind in (Kind.STRING, Kind.INT):
        return Kind.DEVICE
    name = node.attr if isinstance(node, cst.Attribute) else node
    return kind or (
        {"device": Kind.DEVICE, "dtype": Kind.DTYPE}.get(name.value)
        if isinstance(name, cst.Name)
        else None
    )


def _to(
    context: Context, arguments: list[cst.BaseExpression], keywords: dict[str, cst.BaseExpression]
) -> _Conversion | None:
    roles = [_role(context, each) for each in arguments]
    if roles == [Kind.TENSOR] and not keywords:
        return _like(context, arguments[0])
    if roles[1:] == [Kind.DTYPE] or (roles == [None] and "dtype" in keywords):
        roles[0] = Kind.DEVICE
    for node, role in zip(arguments, roles, strict=True):
        if role not in (Kind.DEVICE, Kind.DTYPE):
            text = " ".join(context.module.text(context.module.span(node)).split())[:60]
            raise Manual(
                f"`{text}` may be a device, a dtype or a tensor. Pass it to `to` by keyword, and run again."
            )
        keywords[role.name.lower()] = node
    texts = {name: (context.module.whole(node),) for name, node in keywords.items()}
    if any(isinstance(each, cst.NamedExpr) and not each.lpar for each in arguments):
        raise Manual("A keyword cannot take `:=` without parentheses. Add them, and run again.")
    return (
        _Conversion(
            texts.get("dtype", ()),
            named_dtype(context, keywords["dtype"]) if "dtype" in keywords else (),
            texts.get("device", ()),
            optional=tuple(
                name for name, node in keywords.items() if context.values.may_be_none(node)
            ),
        )
        if keywords
        else None
    )


def _like(context: Context, tensor: cst.BaseExpression) -> _Conversion:
    if not context.values.is_pure(tensor) or isinstance(tensor, cst.UnaryOperation):
        raise Manual("The other tensor would be evaluated twice. Give it a name, and run again.")
    span = context.module.whole(tensor)
    return _Conversion((span, ".dtype"), (), (span, ".device"))


def _cuda(context: Context, device: cst.BaseExpression) -> _Conversion:
    module, kind = context.module, context.values.kind(device)
    if isinstance(device, cst.Integer):
        return _Conversion(device=(module.string(f"cuda:{device.evaluated_value}", device),))
    if kind == Kind.INT:
        return _Conversion(
            device=(
                Torch("device("),
                module.string("cuda", device),
                ", ",
                module.whole(device),
                ")",
            )
        )
    is_certain = kind in (Kind.DEVICE, Kind.STRING) and not context.values.may_be_none(device)
    verdict = (
        SAFE
        if is_certain
        else unsafe("`cuda(None)` means the current GPU, but `device=None` does not.")
    )
    return _Conversion(device=(module.whole(device),), verdict=verdict)


def _type(context: Context, creation: Creation, node: cst.BaseExpression) -> _Conversion:
    """`type` takes a dtype, or a legacy tensor type, which names a kind of device too."""
    module = context.module
    name = str(node.evaluated_value) if isinstance(node, cst.SimpleString) else module.meaning(node)
    home, _, last = name.rpartition(".")
    if last in TENSOR_TYPES and home in ("torch", "torch.cuda"):
        device = "cuda" if home == "torch.cuda" else "cpu"
        may_be_on_gpu = (
            creation.given("device")
            or creation.name.startswith("new_")
            or creation.name.endswith("_like")
            or any(not isinstance(each, str) for each in creation.keywords.get("device", ()))
        )
        stays = unsafe(
            "A tensor that is on a GPU stays on that one, but the new one would be on the current GPU."
        )
        dtype = TENSOR_TYPES[last]
        return _Conversion(
            spelled(dtype),
            (dtype,),
            (module.string(device, node),),
            verdict=stays if device == "cuda" and may_be_on_gpu else SAFE,
        )
    is_of_tensor = (
        isinstance(node, cst.Attribute)
        and node.attr.value == "dtype"
        and not context.values.may_be_none(node)
    )
    if is_of_tensor or (context.values.kind(node) == Kind.DTYPE):
        return _Conversion((module.whole(node),), named_dtype(context, node))
    method = method_of(node)
    if method and method[1] == "type" and isinstance(node, cst.Call) and not node.args:
        like = _like(context, method[0])
        return _Conversion(
            like.dtype,
            (),
            like.device,
            verdict=unsafe(
                "`x.type()` means the current GPU, but `x.device` the one that `x` is on."
            ),
        )
    raise Manual("The argument of `type` may be a dtype or a tensor type. Use `to`, and run again.")
