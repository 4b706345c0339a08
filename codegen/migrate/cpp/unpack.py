"""Reads a TensorOptions expression, and says where each of its settings comes from."""

from collections.abc import Mapping, Sequence

from tree_sitter import Node

from ...schema.options import OPTION_NAMES
from ..sites import Manual
from . import settings
from .callees import callees, is_torch_call
from .calls import NAMES, Call, as_call, bare
from .declarations import Variable, local_of, variables_of
from .inference import expansions, is_setter, receiver_type, type_of, variable_type
from .kinds import OPTIONS, SETTERS, TENSOR
from .motion import is_same_at
from .mutations import captures, changes, deferring_lambdas
from .options import (
    NO_GRAD,
    REQUIRES_GRAD,
    Options,
    Parameter,
    Value,
    as_receiver,
    fill,
    opaque,
    read_back,
)
from .program import is_macro
from .purity import is_pure
from .type_names import named_type
from .unit import WORD, Unit, field

# The parameters that are being split, each with the names of its four successors.
type Split = Mapping[Variable, Sequence[str]]

_ANYTHING = opaque(())


class Unpacker:
    def __init__(self, unit: Unit, split: Split, empty: Variable | None = None) -> None:
        self._unit, self._split = unit, split
        # A variable that is taken to hold nothing, while its own assignments are read.
        self._empty = empty
        self._held: dict[Variable, Options] = {}
        # The parameters on whose being split its answers rest.
        self.consulted: set[Variable] = set()

    @property
    def variables(self) -> list[Variable]:
        """Those that it has looked into."""
        return list(self._held)

    def __call__(self, node: Node) -> Options:
        """Raises `Manual`."""
        unit, inner = self._unit, bare(node)
        type_, options = type_of(unit, inner), None
        if inner.type == "initializer_list":
            options = self._constructed(inner.named_children)
        elif inner.type in NAMES:
            variables = variables_of(unit, inner)
            if not variables:
                self._refuse_argument_macro(inner)
            elif type_ == OPTIONS and len(variables) == 1:
                options = self._through(variables[0], inner)
        elif inner.type == "conditional_expression" and type_ == OPTIONS:
            sides = (self(field(inner, each)) for each in ("consequence", "alternative"))
            options = settings.either(unit, inner, *sides)
        elif call := as_call(unit, inner):
            options = self._of_member(call, call.receiver) if call.receiver else self._of_call(call)
        if options:
            return options
        if type_ in settings.CONVERSIONS:
            return self._set(Options(), settings.CONVERSIONS[type_], [node])
        packed = as_receiver(node) if type_ == OPTIONS else ("at::TensorOptions(", node, ")")
        return opaque(packed, node)

    def _refuse_argument_macro(self, node: Node) -> None:
        name, found = self._unit.text(node), expansions(self._unit, node)
        is_single = found and all(body and body.type != "comma_expression" for _, body in found)
        if node.type == "identifier" and is_macro(name) and not is_single:
            raise Manual(f"`{name}` may expand to several arguments. Write the options out.")

    def _of_call(self, call: Call) -> Options | None:
        unit = self._unit
        named = (
            call.template_arguments[1:-1] if call.name == "static_cast" else unit.text(call.callee)
        )
        if call.name and named_type(unit, named) == OPTIONS:
            return self._constructed(call.arguments)
        if call.name in SETTERS and is_torch_call(unit, call):
            return self._after_setter(Options(), call)
        if call.name in ("CPU", "CUDA") and is_torch_call(unit, call):
            place = {"layout": Value(("at::kStrided",)), "device": Value((f"at::k{call.name}",))}
            return self._set(Options(place), "dtype", call.arguments)
        return None

    def _of_member(self, call: Call, receiver: Node) -> Options | None:
        unit, owner = self._unit, receiver_type(self._unit, call)
        if call.name in ("options", "type") and not call.arguments:
            # Whatever else has `options()` would be declared in sight.
            is_implied = call.name == "options" and not owner and not callees(unit, call)
            if owner == TENSOR or is_implied:
                return settings.of_tensor(receiver, call.access, has_index=call.name == "options")
        if owner != OPTIONS or call.access != "." or not is_setter(call):
            return None
        if call.name == "merge_in" and call.arguments:
            return settings.merged(unit, self(receiver), self(call.arguments[0]))
        is_in_place = call.template_arguments and not is_pure(unit, call.node)
        is_plain = call.name in SETTERS and not is_in_place
        return self._after_setter(self(receiver), call) if is_plain else None

    def _constructed(self, arguments: Sequence[Node]) -> Options:
        if len(arguments) > 1:
            return self._set(Options(), "device", arguments)
        return self(arguments[0]) if arguments else Options()

    def _after_setter(self, options: Options, call: Call) -> Options:
        if value := settings.of_special_setter(call):
            return options.set(SETTERS[call.name], value, *call.arguments)
        return self._set(options, SETTERS[call.name], call.arguments)

    def _set(self, options: Options, setting: str, arguments: Sequence[Node]) -> Options:
        if setting == "dtype" and len(arguments) == 1 and (read := self._dtype_of(arguments[0])):
            return options.set(setting, read.values[setting], *read.operands)
        if setting == REQUIRES_GRAD:
            is_false = [each.type for each in arguments] == ["false"]
            options = options.set(NO_GRAD, Value(("false",)) if is_false else None)
        return options.set(setting, settings.value_of(self._unit, setting, arguments), *arguments)

    def _dtype_of(self, node: Node) -> Options | None:
        """For `x.dtype()` and `options.dtype()`, the same without a detour through TypeMeta."""
        call = as_call(self._unit, bare(node))
        if not call or not call.receiver or call.name != "dtype" or is_setter(call):
            return None
        owner = receiver_type(self._unit, call)
        if owner == TENSOR:
            return settings.of_tensor(call.receiver, call.access)
        if owner == OPTIONS and call.access == ".":
            options = self(call.receiver)
            dtype = options.values.get("dtype")
            if dtype and dtype.is_certain:
                return options
            if dtype and dtype.has_parameter:
                return options.set(
                    "dtype", Value(fill("c10::dtype_or_default({})", dtype.text), is_movable=False)
                )
        return None

    def _through(self, variable: Variable, use: Node) -> Options:
        """What a variable holds. Each setting is written out again where that gives the same."""
        if variable is self._empty:
            return Options({}, (use,))
        if variable not in self._held:
            # What it holds for its own initializer.
            self._held[variable] = _ANYTHING
            self._held[variable] = self._contents(variable)
        is_fixed = not changes(variable) and variable.unit is self._unit
        values = dict(self._held[variable].values)
        for setting, value in values.items():
            if not is_fixed or value.is_opaque or not self._is_same_at(value, variable, use):
                values[setting] = read_back((use,), setting, value)
        return Options(values, (use,))

    def _is_same_at(self, value: Value, variable: Variable, use: Node) -> bool:
        unit = self._unit
        # A global may stand in another namespace.
        is_qualified = all(each.type == "qualified_identifier" for each in value.nodes)
        if not value.is_movable or not (variable.scope or is_qualified):
            return False
        if value.has_parameter:
            lists = [captures(unit, each) for each in deferring_lambdas(unit, use, variable)]
            sees_all = all(each.partition(",")[0] in ("&", "=") for each in lists)
            is_named = variable.name in WORD.findall(",".join(lists))
            if not sees_all or is_named or not variable.is_automatic:
                return False
        return all(is_same_at(unit, node, variable, use) for node in value.nodes)

    def _contents(self, variable: Variable) -> Options:
        """With every setting that the variable may hold at any time."""
        try:
            first = self._initial(variable)
            places, escapes = changes(variable)
            if escapes or (places and self._empty):
                return _ANYTHING
            values, later = dict(first.values), Unpacker(self._unit, self._split, empty=variable)
            for place in places:
                if not self._assigns(place, variable):
                    return _ANYTHING
                for setting, value in later(field(place, "right")).values.items():
                    values[setting] = max(
                        values.get(setting, value), value, key=lambda v: not v.is_opaque
                    )
            self.consulted |= later.consulted
            return Options(values)
        except Manual:
            return _ANYTHING

    def _initial(self, variable: Variable) -> Options:
        if variable in self._split:
            self.consulted.add(variable)
            names = zip(OPTION_NAMES, self._split[variable], strict=True)
            return Options({each: Value((Parameter(name),), False) for each, name in names})
        if not _is_own_value(variable):
            return _ANYTHING
        unpacker = self if variable.unit is self._unit else Unpacker(variable.unit, {})
        return unpacker._constructed(variable.initializer)

    def _assigns(self, place: Node, variable: Variable) -> bool:
        is_assignment = place.type == "assignment_expression" and not place.has_error
        return is_assignment and local_of(self._unit, field(place, "left")) is variable


def _is_own_value(variable: Variable) -> bool:
    """Whether its initializer, and the assignments in sight, tell all that it can hold."""
    unit, declaration, initializer = variable.unit, variable.declaration, variable.initializer
    if (
        declaration.type != "declaration"
        or declaration.has_error
        or unit.directive_in(variable.span)
    ):
        return False
    if variable.is_reference and not (len(initializer) == 1 and _is_temporary(unit, *initializer)):
        return False
    is_defined = variable.scope or (variable.is_const and initializer)
    return bool(is_defined) and variable_type(variable) == OPTIONS


def _is_temporary(unit: Unit, node: Node) -> bool:
    call = as_call(unit, bare(node))
    is_builder = call and call.name in (*SETTERS, "options", "TensorOptions")
    return bool(call and is_builder and not call.template_arguments and not callees(unit, call))
