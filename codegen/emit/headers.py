"""The public headers: ops.h and tensor_meta.h for callers, and native.h for kernels."""

from collections.abc import Iterator

from ..schema.enums import DEVICES, DTYPES, LAYOUTS, MEMORY_FORMATS, OTHER_DTYPES
from .package import Package
from .render import render
from .signatures import api_functions, native_signature

MAX_SAVED_RANK = 64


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


def emit_tensor_meta(package: Package) -> Iterator[tuple[str, str]]:
    tables = {"layouts": LAYOUTS, "memory_formats": MEMORY_FORMATS, "devices": DEVICES}
    dtypes = sorted((*DTYPES, *OTHER_DTYPES), key=lambda each: each.saved)
    own = {"namespace": package.namespace, "stable": package.is_stable, "max_rank": MAX_SAVED_RANK}
    yield "tensor_meta.h", render("tensor_meta.h", **own, dtypes=dtypes, **tables)
