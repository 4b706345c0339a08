"""What may name a generated package, which is a Python module and a C++ namespace at once."""

import keyword
import re
import sys

from ..names import function_name

# Taken in `torch.ops`, or by the libraries that generated code includes.
_TORCH = ("aten", "prim", "prims", "quantized", "higher_order", "load_library", "caffe2", "fmt")
# What the headers of C, Python and torch declare at the top level, beyond the C library's symbols.
_DECLARED = re.compile(
    r"main|tm|time(spec|val|x)|itimer(spec|val)|u_?(char|short|int|long)|fd_(set|mask)|lconv|lerp"
    r"|obstack|sigevent|signbit|va_list|random_data|s?(two)?digits?|[gs]etter|destructor|inquiry"
    r"|is(finite|normal|zero|less\w*|greater\w*)|_(frame|frozen|is|object|opaque|ts)"
    r"|(alloc|binary|free|hash|len|new|print|repr|send|ternary|unary)func|(init|traverse|visit)proc"
    r"|\w+_t|_?(Py|Aten|aoti_)[A-Zt]\w+"
)


def namespace_problem(name: str) -> str | None:
    import ctypes

    if not re.fullmatch("_?[A-Za-z][A-Za-z0-9_]{0,63}", name):
        return f"the namespace `{name}` is not a name of up to 64 ASCII letters, digits and `_`"
    if keyword.iskeyword(name) or function_name(name) != name or name in _TORCH:
        return f"the namespace `{name}` is reserved in Python, C++ or torch"
    if name in sys.stdlib_module_names:
        return f"the namespace `{name}` would hide a module of Python's standard library"
    if hasattr(ctypes.CDLL(None), name) or _DECLARED.fullmatch(name):
        return f"the namespace `{name}` is a name of the C library or its headers"
    return None
