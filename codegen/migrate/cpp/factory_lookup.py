"""Which factory a call means, and whether it passes it options."""

import re
from functools import cache

from ...schema.model import Argument
from ...schema.options import OPTION_NAMES
from ..sites import SAFE, Manual, Verdict, unsafe
from .callees import callees
from .calls import Call
from .declarations import variables_of
from .factories import Factory, Home
from .inference import receiver_type
from .kinds import DTYPE, OPTIONS, TENSOR, TYPE_PROPERTIES, Kind, Type
from .namespaces import expand, is_library, searched
from .overloads import Overload, argument_type, viable
from .program import macros_named
from .unit import Unit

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


def factory_of(unit: Unit, named: list[Factory], call: Call) -> tuple[Factory, Verdict] | None:
    """Of the factories that have the call's name. Raises `Manual`."""
    if call.receiver:
        owner = receiver_type(unit, call)
        is_tensor = owner == TENSOR or (owner is None and not callees(unit, call))
        candidates, doubt = [each for each in named if is_tensor and each.home == Home.METHOD], SAFE
    else:
        candidates, doubt = (_qualified if call.qualifier else _unqualified)(unit, named, call)
    if candidates and "__VA_ARGS__" in unit.text(call.node):
        raise Manual("`__VA_ARGS__` hides which argument is which. Split the options by hand.")
    factory = _chosen(unit, candidates, call) if candidates else None
    return (factory, doubt) if factory else None


def namesake_error(call: Call) -> Manual:
    return Manual(f"The program has a `{call.name}` too. Qualify the call, and run again.")


def _in_first(named: list[Factory], *namespaces: tuple[str, ...]) -> list[Factory]:
    found = ([each for each in named if _lives_in(each, namespace)] for namespace in namespaces)
    return next(filter(None, found), [])


def _lives_in(factory: Factory, namespace: tuple[str, ...]) -> bool:
    first, inner = "".join(namespace[:1]), "::".join(namespace[1:])
    match factory.home:
        case Home.REGISTRY:
            return namespace == (factory.namespace,)
        case Home.TORCH:
            return namespace == ("torch",)
        case Home.AT:
            return first == "at" and (not inner or bool(_TWINS.fullmatch(inner)))
    return first in ("at", "torch") and inner == factory.home.name.lower()


def _qualified(unit: Unit, named: list[Factory], call: Call) -> tuple[list[Factory], Verdict]:
    qualifier = expand(unit, call.qualifier)
    if (
        qualifier[0].isupper()
        and macros_named(unit, qualifier[0])
        and _chosen(unit, _in_first(named, ("at",)), call)
    ):
        raise Manual(
            f"The macro `{qualifier[0]}` hides the namespace. Write it out, and run again."
        )
    if is_library(unit, qualifier):
        return _in_first(named, qualifier), SAFE
    around = searched(unit, call.name, call.node.start_byte)
    found = _in_first(named, qualifier, *((*each, *qualifier) for each in around))
    if found or len(qualifier) > 1 or callees(unit, call):
        return found, SAFE
    # Of a registry that does not say its namespace.
    doubt = unsafe(f"`{qualifier[0]}` may not be the registry's namespace. Pass --namespace.")
    return _in_first(named, ("",)), doubt


def _unqualified(unit: Unit, named: list[Factory], call: Call) -> tuple[list[Factory], Verdict]:
    if variables_of(unit, call.callee):
        return [], SAFE
    found = _in_first(named, *searched(unit, call.name, call.node.start_byte))
    types = [argument_type(unit, each) for each in call.arguments]
    # Lookup by argument finds `at` wherever a tensor is passed.
    found = found or (_in_first(named, ("at",)) if TENSOR in types else [])
    if any(each.scope[:1] != ("at",) for each in callees(unit, call)):
        if found and OPTIONS in types:
            raise namesake_error(call)
        return [], SAFE
    if found or OPTIONS not in types:
        return found, SAFE
    doubt = unsafe(f"No `using` in sight shows that this `{call.name}` is the one in `at`.")
    return _in_first(named, ("at",)), doubt


def _parameter_type(argument: Argument) -> Type:
    type_ = argument.type
    return Type(_KINDS.get(type_.base, Kind.NUMBER), type_.is_list or type_.optional)


@cache
def _overloads(factory: Factory) -> list[Overload[Factory | None]]:
    """Its packed form, which means the factory, and its split ones."""
    before, after = (tuple(map(_parameter_type, each)) for each in (factory.before, factory.after))
    options = (each for each in factory.schema.arguments if each.name in OPTION_NAMES)
    split = (*before, *map(_parameter_type, options), *after)
    is_needed = [not each.default or each.name in factory.required for each in factory.before]
    required = max((index + 1 for index, each in enumerate(is_needed) if each), default=0)
    forms: list[Overload[Factory | None]] = [
        Overload(factory, (*before, OPTIONS, *after), required),
        Overload(None, split, required if factory.home == Home.NATIVE else len(split)),
    ]
    if factory.home == Home.DETAIL:
        forms += [Overload(None, (*before, DTYPE, None, None), required + 1)]
        forms += [Overload(None, (*split, None), len(split) + 1)]
    return forms


def _chosen(unit: Unit, candidates: list[Factory], call: Call) -> Factory | None:
    types = [argument_type(unit, each) for each in call.arguments]
    forms = [each for factory in candidates for each in _overloads(factory)]
    fitting = viable(forms, types)
    if not fitting:
        # The guess at some argument's type must be wrong.
        fitting = viable(forms, [each if each == OPTIONS else None for each in types])
    if not fitting and OPTIONS in types:
        raise Manual(f"No form of `{call.name}` that opmint knows fits. Split it by hand.")
    packed = [each for each in fitting if each and len(types) > len(each.before)]
    if not packed:
        return None
    factory, index = packed[0], max(len(each.before) for each in packed)
    # `to` converts, and a kernel is split already, so many of their calls pass a dtype by itself.
    is_strict = factory.schema.returns[0].type.alias or factory.home == Home.NATIVE
    text = " ".join(unit.text(call.arguments[index]).split())[:60]
    is_doubtful = is_strict and types[index] not in (OPTIONS, TYPE_PROPERTIES)
    if is_doubtful and (types[index] or not re.search(r"(?i)opt(?:ion)?s", text)):
        return None
    shapes = {(len(each.before), each.after) for each in packed}
    if is_doubtful or len(packed) < len(fitting) or len(shapes) > 1:
        raise Manual(
            f"`{text}` may be options or another argument. "
            "If it is options, write `at::TensorOptions(...)` around it, and run again."
        )
    return factory
