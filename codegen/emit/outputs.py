"""Every file of a generated package."""

from .binding import emit_binding
from .cpp import printable
from .factories import emit_factories
from .glue import emit_glue
from .headers import emit_headers
from .kernels import emit_kernels
from .package import Package
from .render import CPP_SUFFIXES
from .runtime import emit_runtime
from .stubs import emit_stubs
from .writer import mark_of

EMITTERS = (emit_headers, emit_kernels, emit_glue, emit_binding, emit_stubs, emit_factories)


def outputs(package: Package, registry_name: str) -> dict[str, str]:
    """The text of each file, by its path in the package's folder."""
    source = f" from {printable(registry_name)}"
    groups = [("", emit_runtime()), *((source, emit(package)) for emit in EMITTERS)]
    return {
        path: _first_line(path, origin) + text for origin, files in groups for path, text in files
    }


def _first_line(path: str, origin: str) -> str:
    comment = "//" if path.endswith(CPP_SUFFIXES) else "#"
    return f"{comment} {mark_of(path)}{origin}. Do not edit.\n"
