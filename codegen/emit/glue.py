"""csrc/ops.cpp: the C++ API, and the registration of each operator with the dispatcher."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ..registry.model import Operator
from ..registry.signature import has_self
from ..registry.traits import RANDOM
from ..schema.dispatch import DISPATCH_KEYS, IMPLICIT
from ..schema.enums import MEMBERS
from ..schema.model import Argument, Default, Return, Schema, Symbol
from ..schema.options import (
    DEVICE,
    DTYPE,
    LAYOUT,
    MEMORY_FORMAT,
)
from ..schema.types import coerce
from . import cpp
from .backends import copying_backend, direct_backends, given_or_default, tensors_of
from .package import Package, shard_path
from .render import render
from .resolving import Resolving
from .signatures import (
    api_functions,
    plain_signature,
)

# The words that every supported torch reads in a schema. Others are given by number.
_SCHEMA_WORDS = ("long", "strided", "contiguous_format")


class OperatorGlue:
    def __init__(self, package: Package, operator: Operator) -> None:
        self.schema = schema = operator.schema
        self.identifier = package.identifier(schema)
        self.qualified = package.qualified(schema)
        self.registered_schema = str(schema_for_torch(schema))
        self.select = plain_signature(schema, "select")
        self.api = (
            [] if operator.seed else [*api_functions(operator, package.functions[schema.name])]
        )
        self.takes_memory_format = schema.argument(MEMORY_FORMAT.name) is not None
        # What it calls in order to reach a backend, if the dispatcher cannot find one by itself.
        self.selection = ""
        passed = ", ".join(each.name for each in self.select.parameters)
        if operator.is_direct:
            self.backends = list(direct_backends(package, operator))
            if operator.is_factory and not operator.has_out and not has_self(schema):
                options = (
                    given_or_default(operator, each.argument) for each in (DTYPE, LAYOUT, DEVICE)
                )
                keys = f"opmint::backend_keys({', '.join((*options, *tensors_of(operator)))})"
                self.selection = f"call_with({keys}, {passed})"
        elif operator.source and not operator.is_factory:
            self.backends = [copying_backend(package, operator, operator.source)]
        else:
            glue = Resolving(package, operator)
            self.backends = list(glue.backends())
            self.selection = (
                f"call_backend({glue.resolved(LAYOUT)}, {glue.resolved(DEVICE)}, {passed})"
            )
        served = {key for backend in self.backends for key in backend.keys}
        self.skips_autograd = operator.is_factory and served.isdisjoint((IMPLICIT, "Autograd"))
        self.tags = [f"at::Tag::{each}" for each in tags_of(operator)]


def tags_of(operator: Operator) -> list[str]:
    # Only a generated fake makes an operator known to work with torch.compile.
    compliant = ["pt2_compliant_tag"] * (operator.is_factory and not operator.is_direct)
    is_pure = operator.seed and operator.definition.follows_seed
    random = [RANDOM] * (operator.definition.is_random and not is_pure)
    return list(dict.fromkeys((*compliant, *random, *operator.traits.tags)))


def emit_glue(package: Package) -> Iterator[tuple[str, str]]:
    for index, shard in enumerate(package.shards):
        operators = [OperatorGlue(package, operator) for operator in shard]
        registrations = defaultdict(list)
        for operator in operators:
            for backend in operator.backends:
                for key in backend.keys:
                    registrations[DISPATCH_KEYS[key]].append((operator, backend))
        text = render(
            "ops.cpp",
            namespace=package.namespace,
            is_first=index == 0,
            runtime=sorted({name for each in shard for name in _headers(each)} or {"glue"}),
            operators=operators,
            registrations=registrations,
        )
        yield shard_path("ops", index), text


def _headers(operator: Operator) -> Iterator[str]:
    """Of the runtime. Each takes a while to compile."""
    yield "direct" if operator.definition.is_direct else "glue"
    if operator.reads or operator.definition.is_random:
        yield "inputs"


def schema_for_torch(schema: Schema) -> Schema:
    """With each default spelled as torch's own parser reads it."""

    def respelled(argument: Argument) -> Argument:
        if not argument.default:
            return argument
        match value := coerce(argument.type, argument.default.value):
            case Symbol(name):
                text = (
                    name if name in _SCHEMA_WORDS else str(MEMBERS[argument.type.plain][name].code)
                )
            case str():
                text = cpp.string(value)
            case tuple() if argument.type.optional:
                text = argument.default.text
            case tuple():
                text = f"[{','.join(map(repr, value))}]"
            case _:
                text = repr(value)
        return replace(argument, default=Default(text, value))

    returns = tuple(Return(each.type) for each in schema.returns)
    return replace(
        schema, namespace="", arguments=tuple(map(respelled, schema.arguments)), returns=returns
    )
