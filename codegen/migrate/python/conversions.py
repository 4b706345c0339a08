"""The rule for a cast, a move or a pinning that follows a factory: it becomes a keyword."""

from collections.abc import Iterator

import libcst as cst

from ..sites import Manual, Verdict, unsafe
from .creation import Context, Creation, keyword_of
from .kinds import Kind
from .rounding import casts_alike, keeps_dtype
from .targets import Target, target_of
from .vocabulary import Nature

RULE = "fold-conversion"


def fold_conversion(context: Context, creation: Creation, call: cst.Call) -> Creation | None:
    """None if the call converts nothing. Raises `Manual`."""
    if not (target := target_of(context, call)):
        return None
    _check(context, creation, call, target)
    new = creation.having(
        next(_doubts(context, creation, target)), outer=call, rule=creation.rule or RULE
    )
    if target.dtype:
        new = new.setting(context, "dtype", target.dtype).having(dtypes=target.dtypes)
    if target.device:
        new = new.setting(context, "device", target.device)
    return new.setting(context, "pin_memory", ("True",)) if target.pins else new


def _check(context: Context, creation: Creation, call: cst.Call, target: Target) -> None:
    if any(each.star == "**" for each in creation.call.args):
        raise Manual("`**` may pass the same option already. Fold it by hand.")
    if creation.given("out"):
        raise Manual("With `out=`, the factory must fill that tensor. Leave it as it is.")
    if creation.has("pin_memory") and not target.pins:
        raise Manual("It is pinned before it is converted. Make it where it is needed, by hand.")
    if target.pins and creation.name in ("as_tensor", "new_tensor"):
        raise Manual(f"`{creation.name}` cannot pin. Leave it as it is.")
    data = next(iter(creation.call.args), None)
    if target.pins and creation.name == "tensor" and data and creation.owner is None:
        is_plain = context.values.kind(data.value) in (Kind.SEQUENCE, Kind.INT, Kind.FLOAT)
        if not is_plain or _may_be_scripted(context):
            raise Manual("`tensor` cannot pin an array or a tensor, or in TorchScript. Leave it.")
    if creation.name == "as_tensor" and keyword_of(call, "copy"):
        raise Manual("`as_tensor` need not copy. Use `torch.tensor`, and run again.")
    if data and isinstance(data.value, cst.GeneratorExp):
        raise Manual("A factory takes no generator. Make it a list, and run again.")
    is_integral = any(each.group in ("integral", "bool") for each in target.dtypes)
    if creation.has("requires_grad") and is_integral:
        raise Manual("A tensor of this dtype cannot require a gradient. Drop `requires_grad`.")


def _doubts(context: Context, creation: Creation, target: Target) -> Iterator[Verdict]:
    """How the result may differ, the gravest first."""
    nature = creation.nature
    if creation.has("requires_grad"):
        yield unsafe("The converted tensor is no leaf and gets no `grad`, but the new one would.")
    if nature == Nature.RANDOM and target.dtype and not keeps_dtype(creation, target.dtypes):
        yield unsafe("Drawing in another dtype gives other numbers, or is refused.")
    if nature == Nature.RANDOM and target.device:
        yield unsafe("Each device has its own generator, so the numbers would change.")
    if target.dtype and not casts_alike(creation, target.dtypes, context.module.source.text):
        yield unsafe("Made in the other dtype, the values may round differently, or be refused.")
    if nature == Nature.COMPUTED and target.device:
        yield unsafe("Another device may round differently, or keep other strides.")
    if nature == Nature.COMPUTED and target.pins:
        yield unsafe("This factory may return an unpinned copy of what it allocates.")
    if creation.name == "as_tensor" and target.device and _may_be_scripted(context):
        yield unsafe("In TorchScript, `as_tensor` refuses a tensor beside a device's name.")
    if creation.given("layout"):
        yield unsafe("The factory may not have this layout for the new dtype or device.")
    for keyword, value in target.optional:
        if creation.has(keyword) and (keyword == "dtype" or not creation.is_on_cpu):
            yield unsafe(f"If the new {keyword} is None, the old one would be lost.")
        elif keyword == "device" and creation.is_on_cpu and _may_leave_cpu(context, value):
            yield unsafe("If the device is None, the tensor would follow `with torch.device(...)`.")
    is_placed = creation.has("device") and not creation.is_on_cpu
    if target.keeps_gpu and (is_placed or creation.has_prototype):
        yield unsafe("A tensor stays on the GPU it is on, but the new one is on the current GPU.")
    yield target.verdict


def _may_be_scripted(context: Context) -> bool:
    return "jit.script" in context.module.source.text


def _may_leave_cpu(context: Context, device: cst.BaseExpression) -> bool:
    """None means the CPU too, until something sets another default."""
    return bool(context.module.program.defaults - {"dtype"}) or context.values.shows_none(device)
