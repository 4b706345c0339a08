"""The rule for `Variable(x)`, which is `x.detach()` and may turn the gradient on."""

import libcst as cst

from ..edits import Parts
from ..sites import SAFE, Manual, Site, unsafe
from .creation import Context, Creation, finish, keyword_of, lost_comments, positional
from .kinds import Kind

RULE = "variable"

_NAMES = ("torch.autograd.Variable", "torch.autograd.variable.Variable")
_MAY_BE_NONE = unsafe("`Variable(None)` gives an empty tensor, but `None.detach()` fails.")
_SUBCLASS = unsafe("`Variable` gives a plain tensor, but `detach` keeps a subclass.")
_POSTFIX = (cst.Name, cst.Attribute, cst.Call, cst.Subscript)


def is_variable(context: Context, call: cst.Call) -> bool:
    return context.module.names.meaning(call.func) in _NAMES


def _parts(call: cst.Call) -> tuple[cst.BaseExpression, cst.BaseExpression | None]:
    """The tensor, and `requires_grad` unless it is off."""
    arguments = positional(call)
    keywords = {each.keyword.value for each in call.args if each.keyword}
    if "volatile" in keywords:
        raise Manual("`volatile` has no effect. Use `torch.no_grad()`, remove it, and run again.")
    is_starred = any(each.star for each in call.args)
    if is_starred or len(arguments) not in (1, 2) or keywords - {"requires_grad"}:
        raise Manual("It has more than a tensor and `requires_grad`. Rewrite it by hand.")
    grad = arguments[1].value if arguments[1:] else keyword_of(call, "requires_grad")
    if isinstance(grad, cst.Integer):
        raise Manual("`requires_grad` is a number. Make it a bool, and run again.")
    is_off = isinstance(grad, cst.Name) and grad.value == "False"
    return arguments[0].value, None if is_off else grad


def fold_variable(context: Context, creation: Creation, call: cst.Call) -> Creation | None:
    """Around a new tensor, there is nothing to detach from."""
    tensor, grad = _parts(call)
    may_be_old = creation.name == "as_tensor" or creation.given("out")
    may_have_grad = creation.has("requires_grad") or any(
        each.star == "**" for each in creation.call.args
    )
    if tensor is not creation.outer or may_be_old or may_have_grad:
        return None
    if creation.has_prototype and context.module.program.has_subclass:
        return None
    folded = creation.having(outer=call, rule=creation.rule or RULE)
    if not grad:
        return folded
    return folded.setting(context, "requires_grad", (context.module.whole(grad),))


def variable_site(context: Context, call: cst.Call) -> Site:
    """Raises `Manual`."""
    module, (tensor, grad) = context.module, _parts(call)
    span, whole = module.span(call), module.whole(tensor)
    is_bare = tensor.lpar or (isinstance(tensor, _POSTFIX) and "\n" not in module.text(whole))
    parts: Parts = (whole, ".detach(") if is_bare else ("(", whole, ").detach(")
    flag = () if not grad or module.code(grad) == "True" else (module.whole(grad),)
    parts += (*lost_comments(module, span, (whole, *flag)), ")")
    parts += (".requires_grad_(", *flag, ")") if grad else ()
    callee = module.names.meaning(tensor.func) if isinstance(tensor, cst.Call) else ""
    is_tensor = callee.startswith("torch.") or context.values.kind(tensor) == Kind.TENSOR
    verdict = _SUBCLASS if context.values.may_be_subclass(tensor) else SAFE
    safety, reason = verdict if is_tensor else _MAY_BE_NONE
    message = reason or "`Variable(x)` is `x.detach()`."
    return Site(span, RULE, safety, message, finish(module, call, span, parts))
