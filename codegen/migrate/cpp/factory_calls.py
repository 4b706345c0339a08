"""The rule for calls to a factory: one TensorOptions becomes four arguments."""

import re
from collections.abc import Callable
from functools import cache, partial

from tree_sitter import Node

from ...emit.cpp import literal
from ...schema.model import Argument
from ...schema.options import OPTION_NAMES
from ..sites import Manual, Safety, Site, Verdict, unsafe
from .calls import Call, as_call
from .declarations import functions_named, variables_of
from .factories import Factories, Factory, Home, torch_api
from .kinds import OPTION_LIKE, OPTIONS, TENSOR, Kind, Type, receiver_type
from .namespaces import expand, is_torch, searched
from .options import FORMAT, NULLOPT, REQUIRES_GRAD, Options, Text, fill
from .overloads import Overload, argument_type, viable
from .rewrite import NewCall, Rewriter
from .unit import Unit, span_of

RULE = "factory-call"
UNSPLIT_RULE = "no-split-form"

_KINDS = {
    "Tensor": Kind.TENSOR,
    "ScalarType": Kind.DTYPE,
    "Layout": Kind.LAYOUT,
    "Device": Kind.DEVICE,
    "MemoryFormat": Kind.MEMORY_FORMAT,
    "Generator": Kind.GENERATOR,
    "str": Kind.STRING,
}
# The namespaces in `at` that have the same functions as `at` itself, for one backend or template.
_TWINS = re.compile(r"symint|cpu|cuda|meta|mps|xpu|composite\w+")
_PACKED = (OPTIONS, Type(Kind.TYPE_PROPERTIES))


def factory_site(rewrite: Rewriter, factories: Factories, call: Call) -> Site | None:
    """Raises `Manual`."""
    unit = rewrite.unit
    candidates, doubt = _candidates(unit, factories.get(call.name, []), call)
    factory = _chosen(unit, candidates, call) if candidates else None
    if not factory:
        return None
    index = len(factory.before)
    notes: list[Verdict] = [doubt]
    edits, verdict = rewrite(call, [index], partial(_spell, unit, call, factory, notes.append))
    safety, reason = max(verdict, *notes)
    message = reason or f"`{call.name}` takes dtype, layout, device and pin_memory separately."
    return Site(span_of(call.node), RULE, safety, message, edits)


def unsplit_site(unit: Unit, call: Call) -> Site | None:
    if call.name not in torch_api()["unsplit"] or not is_torch(unit, call.qualifier):
        return None
    types = [argument_type(unit, each) for each in call.arguments[1:]]
    if not types or not (types[-1] is None or OPTION_LIKE.intersection(types)):
        return None
    message = f"torch has no form of `{call.name}` that takes split options. Leave it as it is."
    return Site(span_of(call.node), UNSPLIT_RULE, Safety.MANUAL, message)


def _candidates(unit: Unit, factories: list[Factory], call: Call) -> tuple[list[Factory], Verdict]:
    """The overloads that the name may stand for, and how sure it is that it stands for them."""

    def in_namespace(namespace: tuple[str, ...]) -> list[Factory]:
        return [each for each in factories if _lives_in(each, namespace)]

    sure = Verdict()
    if call.receiver:
        owner = receiver_type(unit, call)
        is_tensor = owner == TENSOR or (owner is None and not functions_named(unit, call.name))
        return [each for each in factories if is_tensor and each.home == Home.METHOD], sure
    around = (
        searched(unit, call.name, call.node.start_byte)
        if call.qualifier[:1] not in (("at",), ("torch",))
        else []
    )
    if call.qualifier:
        qualifier = expand(unit, call.qualifier)
        spaces = (qualifier, *((*each, *qualifier) for each in around))
        found = next(filter(None, map(in_namespace, spaces)), [])
        if (
            not found
            and len(qualifier) == 1
            and not is_torch(unit, qualifier)
            and not functions_named(unit, call.name)
        ):
            # Of a registry that does not say its namespace.
            return in_namespace(("",)), unsafe(
                f"`{qualifier[0]}` may not be the registry's namespace. Pass --namespace."
            )
        return found, sure
    if variables_of(unit, call.callee):
        return [], sure
    found = next(filter(None, map(in_namespace, around)), [])
    types = [argument_type(unit, each) for each in call.arguments]
    if any(not each.body or each.scope[:1] != ("at",) for each in functions_named(unit, call.name)):
        if (found or TENSOR in types) and OPTIONS in types:
            raise Manual(f"The program has a `{call.name}` too. Qualify the call, and run again.")
        return [], sure
    # Lookup by argument finds `at` wherever a tensor is passed.
    if found or TENSOR in types:
        return found or in_namespace(("at",)), sure
    doubt = unsafe(f"No `using` in sight shows that this `{call.name}` is the one in `at`.")
    return in_namespace(("at",)) if OPTIONS in types else [], doubt


def _lives_in(factory: Factory, namespace: tuple[str, ...]) -> bool:
    first, *inner = namespace
    match factory.home:
        case Home.REGISTRY:
            return namespace == (factory.namespace,)
        case Home.TORCH:
            return namespace == ("torch",)
        case Home.AT:
            is_twin = len(inner) == 1 and bool(_TWINS.fullmatch(inner[0]))
            return first == "at" and (is_twin or not inner)
    return first in ("at", "torch") and inner == [factory.home.name.lower()]


def _parameter_type(argument: Argument) -> Type:
    type_ = argument.type
    return Type(_KINDS.get(type_.base, Kind.NUMBER), type_.is_list or type_.optional)


@cache
def _overloads(factory: Factory) -> tuple[Overload[tuple[Factory, bool]], ...]:
    """Its packed form and its split one. The meaning says which is packed."""
    before, after = (tuple(map(_parameter_type, each)) for each in (factory.before, factory.after))
    options = [each for each in factory.schema.arguments if each.name in OPTION_NAMES]
    split = (*before, *map(_parameter_type, options), *after)
    needed = (
        index + 1
        for index, each in enumerate(factory.before)
        if not each.default or each.name in factory.required
    )
    required = max(needed, default=0)
    forms = [
        Overload((factory, True), (*before, OPTIONS, *after), required),
        Overload((factory, False), split, required if factory.home == Home.NATIVE else len(split)),
    ]
    if factory.home == Home.DETAIL:
        forms.append(
            Overload((factory, False), (*before, Type(Kind.DTYPE), None, None), required + 1)
        )
    return tuple(forms)


def _chosen(unit: Unit, candidates: list[Factory], call: Call) -> Factory | None:
    """The factory to which the call passes options, if it passes any."""
    types = [argument_type(unit, each) for each in call.arguments]
    forms = [each for factory in candidates for each in _overloads(factory)]
    meanings = [
        factory if is_packed and len(types) > len(factory.before) else None
        for factory, is_packed in viable(forms, types)
    ]
    packed = [each for each in meanings if each]
    if not packed:
        if not meanings and OPTIONS in types:
            raise Manual(
                f"No form of `{call.name}` that opmint knows fits. Split the options by hand."
            )
        return None
    factory = packed[0]
    index = len(factory.before)
    # `to` converts, and a kernel is split already: they have many calls that pass a dtype alone.
    if (factory.schema.returns[0].type.alias or factory.home == Home.NATIVE) and types[
        index
    ] not in _PACKED:
        return None
    if None in meanings or len({(len(each.before), each.after) for each in packed}) > 1:
        index = max(len(each.before) for each in packed)
        text = " ".join(unit.text(call.arguments[index]).split())[:60]
        raise Manual(
            f"`{text}` may be options or another argument. "
            "If it is options, write `at::TensorOptions(...)` around it."
        )
    return factory


def _spell(
    unit: Unit,
    call: Call,
    factory: Factory,
    note: Callable[[Verdict], None],
    all_options: dict[int, Options],
    wholes: dict[int, Text],
) -> NewCall:
    ((index, options),) = all_options.items()
    replaced = {index: [options.text(each) for each in OPTION_NAMES]}
    given = dict(
        zip((each.name for each in factory.after), call.arguments[index + 1 :], strict=False)
    )
    appended = [(_default(factory, each),) for each in factory.after if each.name not in given]
    names = [each.name for each in factory.after]
    grad = options.values.get(REQUIRES_GRAD)
    if FORMAT in names:
        place = names.index(FORMAT)
        explicit: Text = (given[FORMAT],) if FORMAT in given else appended[place - len(given)]
        if format_ := _memory_format(unit, factory, options, wholes[index], explicit, note):
            if FORMAT in given:
                replaced[index + 1 + place] = [format_]
            else:
                appended[place - len(given)] = format_
    elif factory.home == Home.DETAIL and not factory.before[1:]:
        appended.append(options.text(FORMAT))
    elif factory.home == Home.REGISTRY and _may_have(unit, options, FORMAT):
        note(
            unsafe(f"`{call.name}` refuses options that have a memory format, and no longer would.")
        )
    new = NewCall(replaced, appended)
    if factory.home == Home.TORCH:
        new = new._replace(
            callee=("::" * unit.text(call.callee).startswith("::") + f"at::{call.name}",)
        )
        has_data = any(each.type.base == "Tensor" for each in factory.before)
        # `torch::` records no gradient, where `at::` does for the tensors that it copies.
        if has_data and "_like" not in call.name:
            new = new._replace(after=(".detach()",))
    if grad and factory.home in (Home.TORCH, Home.REGISTRY):
        after = (*new.after, *fill(".set_requires_grad({})", grad.text))
        if _needs_own_value(unit, call.node):
            return new._replace(before=("at::Tensor(",), after=(*after, ")"))
        return new._replace(after=after)
    return new


def _default(factory: Factory, argument: Argument) -> str:
    if not argument.default or (argument.name == FORMAT and factory.home == Home.REGISTRY):
        return NULLOPT
    return literal(argument.type, argument.default.value)


def _may_have(unit: Unit, options: Options, flag: str) -> bool:
    value = options.values.get(flag)
    return bool(value and (not value.is_opaque or unit.program.may_set(flag)))


def _memory_format(
    unit: Unit,
    factory: Factory,
    options: Options,
    whole: Text,
    explicit: Text,
    note: Callable[[Verdict], None],
) -> Text | None:
    """The argument, if it is other than `explicit`. torch's own check stays where it may fail."""
    held, grad = options.values.get(FORMAT), options.values.get(REQUIRES_GRAD)
    first = explicit[0]
    is_explicit = first != NULLOPT and not (
        isinstance(first, Node) and argument_type(unit, first) == Type(Kind.NULLOPT)
    )
    refuses_grad = grad and factory.home not in (Home.TORCH, Home.REGISTRY)
    if (
        refuses_grad
        and grad
        and (grad.text == ("true",) or [each.type for each in grad.nodes] == ["true"])
    ):
        raise Manual(
            "This call throws, since its options have requires_grad. Call `set_requires_grad` on the result."
        )
    if held and held.is_certain and is_explicit:
        raise Manual("This call throws, since it has two memory formats. Remove one.")
    if refuses_grad or (held and is_explicit):
        if grad and not refuses_grad:
            whole = fill("at::TensorOptions({}).requires_grad(std::nullopt)", whole)
        return fill(
            "c10::impl::check_tensor_options_and_extract_memory_format({}, {})", whole, explicit
        )
    return held.text if held else None


def _needs_own_value(unit: Unit, node: Node) -> bool:
    """`set_requires_grad` returns a const reference, which will not do everywhere."""
    node = unit.node_at(*span_of(node))
    parent = node.parent
    if not parent:
        return True
    if parent.type == "init_declarator":
        head = unit.code[parent.start_byte : node.start_byte]
        return (
            "&" in head
            or "decltype" in unit.code[(parent.parent or parent).start_byte : node.start_byte]
        )
    if parent.type == "argument_list" and parent.parent:
        outer = as_call(unit, parent.parent)
        declared = functions_named(unit, outer.name) if outer else []
        return not outer or any("&&" in each.unit.text(each.declarator) for each in declared)
    if parent.type == "return_statement":
        return bool(unit.uses("decltype"))
    return parent.type not in ("assignment_expression", "field_expression", "expression_statement")
