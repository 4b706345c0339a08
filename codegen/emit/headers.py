"""The public headers: ops.h for callers, and native.h for those who write kernels by hand."""

from collections.abc import Iterator

from .package import Package
from .render import render
from .signatures import api_functions, native_signature


def emit_headers(package: Package) -> Iterator[tuple[str, str]]:
    namespace = package.namespace
    declared = {
        operator: list(api_functions(operator, overloads))
        for overloads in package.functions.values()
        for operator in overloads
    }
    macro = f"{namespace.upper()}_OPS_API"
    yield "ops.h", render("ops.h", namespace=namespace, macro=macro, operators=declared)
    natives = {
        definition.schema: [
            native_signature(definition.schema, name)
            for name in dict.fromkeys(definition.dispatch.values())
        ]
        for definition in package.registry.definitions
        if definition.dispatch
    }
    yield "native.h", render("native.h", namespace=namespace, macro=macro, natives=natives)
