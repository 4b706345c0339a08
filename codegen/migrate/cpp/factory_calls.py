"""The rule for calls to a factory: one TensorOptions becomes four arguments."""

from functools import partial

from tree_sitter import Node

from ...emit.cpp import literal
from ...schema.model import Argument
from ...schema.options import OPTION_NAMES
from ..sites import Manual, Safety, Site, unsafe
from .callees import callees
from .calls import Call, as_call
from .factories import Factory, Home, torch_api
from .factory_lookup import factory_of
from .inference import type_of
from .kinds import NULLOPT, OPTION_LIKE
from .namespaces import is_torch
from .options import FORMAT, REQUIRES_GRAD, UNSET, Text, fill
from .overloads import argument_type
from .rewrite import NewCall, Passed, Rewriter
from .unit import Unit, span_of

RULE = "factory-call"
UNSPLIT_RULE = "no-split-form"

# Those whose packed form turns the result's gradient on. The others ignore `requires_grad`, or
# refuse it if they take a memory format.
_APPLY_GRAD = (Home.TORCH, Home.REGISTRY)
_CHECKED_FORMAT = "c10::impl::check_tensor_options_and_extract_memory_format({}, {})"


def factory_site(rewrite: Rewriter, named: list[Factory], call: Call) -> Site | None:
    """Raises `Manual`."""
    if not (found := factory_of(rewrite.unit, named, call)):
        return None
    factory, doubt = found
    spell = partial(_spell, rewrite.unit, call, factory)
    edits, verdict = rewrite(call, [len(factory.before)], spell)
    safety, reason = max(verdict, doubt)
    message = reason or f"`{call.name}` takes dtype, layout, device and pin_memory separately."
    return Site(span_of(call.node), RULE, safety, message, edits)


def unsplit_site(unit: Unit, call: Call) -> Site | None:
    if call.name not in torch_api()["unsplit"] or not is_torch(unit, call.qualifier):
        return None
    types = [argument_type(unit, each) for each in call.arguments[1 + (call.name == "from_blob") :]]
    if not types or not (types[-1] is None or OPTION_LIKE.intersection(types)):
        return None
    message = f"torch has no form of `{call.name}` that takes split options. Leave it as it is."
    return Site(span_of(call.node), UNSPLIT_RULE, Safety.MANUAL, message)


def _spell(unit: Unit, call: Call, factory: Factory, all_passed: dict[int, Passed]) -> NewCall:
    """A split form has no defaults, so the arguments after the options are all written out."""
    ((index, passed),) = all_passed.items()
    options, given = passed.options, call.arguments[index + 1 :]
    replaced = {index: [options.text(each) for each in OPTION_NAMES]}
    appended: list[Text] = [(_default(factory, each),) for each in factory.after[len(given) :]]
    new = NewCall(replaced, appended)
    names = [each.name for each in factory.after]
    if FORMAT in names and (place := names.index(FORMAT)) < len(given):
        if text := _memory_format(unit, factory, passed, given[place]):
            replaced[index + 1 + place] = [text]
    elif FORMAT in names:
        place -= len(given)
        appended[place] = _memory_format(unit, factory, passed, *appended[place]) or appended[place]
    elif factory.home == Home.DETAIL and factory.schema.argument(FORMAT):
        appended.append(options.text(FORMAT))
    elif factory.home == Home.REGISTRY and options.may_have(FORMAT, unit.program):
        new = new._replace(verdict=unsafe("It refuses a memory format, and no longer would."))
    if factory.home == Home.TORCH:
        root = "::" * unit.text(call.callee).startswith("::")
        # `torch::` records no gradient, where `at::` does for the tensors that it copies.
        has_data = any(each.type.base == "Tensor" for each in factory.before)
        after = (".detach()",) if has_data and "_like" not in call.name else ()
        new = new._replace(callee=f"{root}at::{call.name}", after=after)
    if factory.home in _APPLY_GRAD and (grad := options.values.get(REQUIRES_GRAD)):
        new = new._replace(after=(*new.after, *fill(".set_requires_grad({})", grad.text)))
        if _needs_own_value(unit, call.node):
            new = new._replace(before="at::Tensor(", after=(*new.after, ")"))
    return new


def _default(factory: Factory, argument: Argument) -> str:
    # A registry's operator applies the default memory format itself.
    if not argument.default or (argument.name == FORMAT and factory.home == Home.REGISTRY):
        return UNSET
    return literal(argument.type, argument.default.value)


def _memory_format(unit: Unit, factory: Factory, passed: Passed, explicit: str | Node) -> Text:
    """The argument, unless `explicit` stays. torch's own check is kept wherever it may fail."""
    values, whole = passed.options.values, passed.whole
    held, grad = values.get(FORMAT), values.get(REQUIRES_GRAD)
    is_unset = (
        explicit == UNSET if isinstance(explicit, str) else type_of(unit, explicit) == NULLOPT
    )
    if held and held.is_certain and not is_unset:
        raise Manual("This call throws, since it has two memory formats. Remove one.")
    if grad and factory.home not in _APPLY_GRAD:
        if grad.text == ("true",):
            raise Manual("This call throws on requires_grad. Set that on the result instead.")
        return fill(_CHECKED_FORMAT, whole, (explicit,))
    if held and not is_unset:
        whole = fill("at::TensorOptions({}).requires_grad(false)", whole) if grad else whole
        return fill(_CHECKED_FORMAT, whole, (explicit,))
    return held.text if held else ()


def _needs_own_value(unit: Unit, call: Node) -> bool:
    """`set_requires_grad` returns a const reference, which will not do everywhere."""
    parent = unit.node_at(*span_of(call)).parent
    above = parent and parent.parent
    if not parent or not above:
        return True
    match parent.type:
        case "init_declarator":
            declared = unit.code[above.start_byte : call.start_byte]
            return "&" in declared or "decltype" in declared
        case "argument_list" if outer := as_call(unit, above):
            known = callees(unit, outer)
            return not known or any("&&" in each.unit.text(each.declarator) for each in known)
        case "return_statement":
            return bool(unit.uses("decltype"))
    return parent.type not in ("assignment_expression", "field_expression", "expression_statement")
