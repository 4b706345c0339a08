"""How an operator looks from Python, for the binding and the stubs."""

from ..registry.model import Operator
from ..schema.enums import MEMBERS
from ..schema.model import Argument, Default, Literal, Symbol, Type
from ..schema.options import OPTIONS, SELF
from ..schema.types import coerce, concrete

REQUIRES_GRAD = Argument(
    "requires_grad", Type("bool", optional=True), Default("False", False), True
)


def python_parameters(operator: Operator) -> list[Argument]:
    """Beside `out`, the options may be given too, and must then agree with it."""
    options = [option.argument for option in OPTIONS] if operator.has_out else []
    return [*operator.schema.arguments, *options, REQUIRES_GRAD]


def spread_argument(operator: Operator) -> Argument | None:
    """The list whose items may be passed one by one, as in `ones(2, 3)`."""
    positional = [each for each in operator.schema.arguments if not each.keyword_only]
    match positional[1:] if positional[:1] == [SELF] else positional:
        case [only] if concrete(only.type).plain == "int[]" and not only.type.length:
            return only
    return None


def python_literal(type_: Type, given: Literal) -> str:
    value = coerce(type_, given)
    if isinstance(value, Symbol):
        return f"torch.{MEMBERS[type_.plain][value.name].name}"
    return (
        repr(value).replace("inf", "torch.inf") if isinstance(value, float | tuple) else repr(value)
    )


def python_signature(name: str, parameters: list[Argument]) -> str:
    """Without types, as torch's own docstrings begin."""
    listed: list[str] = []
    for each in parameters:
        if each.keyword_only and "*" not in listed:
            listed.append("*")
        default = f"={python_literal(each.type, each.default.value)}" if each.default else ""
        listed.append(each.name + default)
    return f"{name}({', '.join(listed)}) -> Tensor"


def python_forms(overloads: list[Operator]) -> dict[Operator, list[Argument]]:
    """The overloads as users think of them: where one only adds `out`, the two are one."""
    forms: dict[Operator, list[Argument]] = {}
    for operator in overloads:
        parameters = python_parameters(operator)
        rest = {each.name: each.type for each in parameters if not each.type.alias}
        for twin, known in forms.items():
            if not twin.has_out and {each.name: each.type for each in known} == rest:
                known.insert(
                    -1, Argument("out", Type("Tensor", optional=True), Default("", None), True)
                )
                break
        else:
            forms[operator] = parameters
    return forms
