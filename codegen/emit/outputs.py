"""Every file of a generated package."""

from .binding import emit_binding
from .cpp import printable
from .factories import emit_factories
from .glue import emit_glue
from .headers import emit_headers, emit_tensor_meta
from .kernels import emit_kernels
from .package import Package
from .render import CPP_SUFFIXES
from .runtime import emit_runtime
from .stable_glue import emit_stable_glue
from .stubs import emit_stubs
from .writer import mark_of

EMITTERS = (emit_kernels, emit_binding, emit_stubs, emit_factories, emit_tensor_meta)


def outputs(package: Package, registry_name: str) -> dict[str, str]:
    """The text of each file, by its path in the package's folder."""
    source = f" from {printable(registry_name)}"
    emitters = (
        *EMITTERS,
        *((emit_stable_glue,) if package.is_stable else (emit_headers, emit_glue)),
    )
    groups = [
        ("", emit_runtime(package)),
        *((source, emit(package)) for emit in emitters),
    ]
    return {
        path: _first_line(path, origin) + text for origin, files in groups for path, text in files
    }


def _first_line(path: str, origin: str) -> str:
    comment = "//" if path.endswith(CPP_SUFFIXES) else "#"
    return f"{comment} {mark_of(path)}{origin}. Do not edit.\n"
