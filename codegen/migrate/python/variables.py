"""The rule for `Variable(x)`, which is `x.detach()` and may turn the gradient on."""

import libcst as cst

from ..edits import Parts
from ..sites import SAFE, Manual, Site, unsafe
from .creation import Context, Creation, finish, keyword_of, positional
from .values import Kind

RULE = "variable"

_NAMES = ("torch.autograd.Variable", "torch.autograd.variable.Variable")
_POSTFIX = (cst.Name, cst.Attribute, cst.Call, cst.Subscript)


def is_variable(context: Context, call: cst.Call) -> bool:
    return context.module.names.meaning(call.func) in _NAMES


def _parts(call: cst.Call) -> tuple[cst.BaseExpression, cst.BaseExpression | None]:
    """The tensor, and `requires_grad` unless it is off."""
    arguments = positional(call)
    keywords = {each.keyword.value for each in call.args if each.keyword}
    if "volatile" in keywords:
        raise Manual("`volatile` has no effect. Use `torch.no_grad()`, remove it, and run again.")
    if (
        any(each.star for each in call.args)
        or len(arguments) not in (1, 2)
        or keywords - {"requires_grad"}
    ):
        raise Manual(
            "It has arguments other than a tensor and `requires_grad`. Rewrite it by hand."
        )
    grad = arguments[1].value if arguments[1:] else keyword_of(call, "requires_grad")
    if isinstance(grad, cst.Integer):
        raise Manual("`requires_grad` is a number. Make it a bool, and run again.")
    return arguments[0].value, None if isinstance(
        grad, cst.Name
    ) and grad.value == "False" else grad


def fold_variable(context: Context, creation: Creation, call: cst.Call) -> Creation | None:
    """Around a new tensor, there is nothing to detach from."""
    tensor, grad = _parts(call)
    is_new = (
        creation.name != "as_tensor"
        and not creation.has("requires_grad")
        and not creation.given("out")
    )
    if (
        tensor is not creation.outer
        or not is_new
        or any(each.star == "**" for each in creation.call.args)
    ):
        return None
    folded = creation.having(outer=call, rule=creation.rule or RULE)
    return (
        folded.setting(context, "requires_grad", (context.module.whole(grad),)) if grad else folded
    )


def variable_site(context: Context, call: cst.Call) -> Site:
    """Raises `Manual`."""
    module, (tensor, grad) = context.module, _parts(call)
    span, whole = module.span(call), module.whole(tensor)
    comments = [
        each for each in module.comments_in(span) if not whole.start <= each.start < whole.end
    ]
    is_bare = tensor.lpar or (isinstance(tensor, _POSTFIX) and "\n" not in module.text(whole))
    parts: Parts = (whole,) if is_bare else ("(", whole, ")")
    line_break = module.source.line_break(span.start)
    parts += (".detach(", *(part for each in comments for part in ("  ", each, line_break)), ")")
    if grad:
        is_true = isinstance(grad, cst.Name) and grad.value == "True"
        parts += (
            (".requires_grad_()",) if is_true else (".requires_grad_(", module.whole(grad), ")")
        )
    is_torchs = isinstance(tensor, cst.Call) and module.names.meaning(tensor.func).startswith(
        "torch."
    )
    is_tensor = is_torchs or context.values.kind(tensor) == Kind.TENSOR
    safety, reason = (
        SAFE
        if is_tensor
        else unsafe("`Variable(None)` gives an empty tensor, but `None.detach()` fails.")
    )
    return Site(
        span,
        RULE,
        safety,
        reason or "`Variable(x)` is `x.detach()`.",
        finish(module, call, span, parts),
    )
