"""The runtime, which every package gets a copy of."""

from collections.abc import Iterator

from ..kernel.functions import FUNCTIONS
from ..resources import TEMPLATES
from ..schema.enums import DTYPES, LAYOUTS
from .package import Package
from .render import CPP_SUFFIXES, render

# Those that need torch's own C++. Those of the stable ABI have its name in theirs.
_DEFAULT_ONLY = "direct glue host inputs out python_aten python_readers result".split()


def emit_runtime(package: Package) -> Iterator[tuple[str, str]]:
    is_stable = package.is_stable
    kernels = (each.kernel.kernel for each in package.registry.definitions if each.kernel)
    # It takes seconds to compile.
    unused = None if any(kernel.reads for kernel in kernels) else "cpu_tensors.cpp"
    for path in sorted((TEMPLATES / "runtime").iterdir()):
        if path.stem in _DEFAULT_ONLY if is_stable else "stable" in path.stem:
            continue
        if path.suffix in CPP_SUFFIXES and path.name != unused:
            yield f"csrc/runtime/{path.name}", path.read_text(encoding="utf-8")
        elif path.suffix == ".py":
            yield f"_runtime/{path.name}", path.read_text(encoding="utf-8")
    limits = {
        dtype: (float(low), float(high + isinstance(high, int)), float(eps))
        for dtype in DTYPES
        for low, high, eps in [dtype.limits]
    }
    yield "csrc/runtime/dtype.h", render("runtime/dtype.h", dtypes=DTYPES, limits=limits)
    if not is_stable:
        yield "csrc/runtime/layouts.h", render("runtime/layouts.h", layouts=LAYOUTS)
    yield "dim_order.h", render("dim_order.h")
    functions = list(FUNCTIONS.values())
    unary, binary = ([each for each in functions if each.arity == arity] for arity in (1, 2))
    yield (
        "csrc/runtime/functions.h",
        render("runtime/functions.h", functions=functions, unary=unary, binary=binary),
    )
