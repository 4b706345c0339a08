"""The keys that an entry may have. The loader and the JSON Schema both read this table."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from ..schema.dispatch import DISPATCH_KEYS
from ..schema.enums import DTYPE_GROUPS, MEMBERS
from ..schema.options import DTYPE

DTYPE_NAMES = {**{name: (one,) for name, one in MEMBERS[DTYPE.type_name].items()}, **DTYPE_GROUPS}
BOOLEANS = {"True": True, "true": True, "False": False, "false": False}
_TAGS = """core cudagraph_unsafe data_dependent_output dynamic_output_shape flexible_layout
generated inplace inplace_view maybe_aliasing_or_mutating needs_contiguous_strides
needs_exact_strides needs_fixed_stride_order nondeterministic_bitwise nondeterministic_seeded out
out_variant pointwise pt2_compliant_tag reduction view_copy""".split()
_IGNORED = "A key of PyTorch's registry, which changes nothing here."
_INTERNAL = "A key of PyTorch's registry. Such an entry can be checked, but not generated."


class Key(NamedTuple):
    form: Literal["text", "words", "switch", "mapping", "any"]
    doc: str
    # Its words, or the keys of its mapping. Empty if it takes any.
    choices: Collection[str] = ()


# What only PyTorch's own generator can act on.
INTERNAL_KEYS = {
    **dict.fromkeys(
        """structured manual_cpp_binding manual_kernel_registration
        use_const_ref_for_mutable_tensors""".split(),
        Key("switch", _INTERNAL, BOOLEANS),
    ),
    **dict.fromkeys(
        ("structured_delegate", "structured_inherits", "precomputed", "ufunc_inner_loop"),
        Key("any", _INTERNAL),
    ),
}
KEYS = {
    "func": Key("text", "The schema, such as `ramp(SymInt n, *, ...) -> Tensor`."),
    "doc": Key("text", "Text for the stub, the function's `__doc__` and the C++ header."),
    "kernel": Key("text", "Python that ends in `for i in grid(n):` and assigns `out[i]`."),
    "dtypes": Key("words", "The dtypes that the result may have.", DTYPE_NAMES),
    "dtype_from": Key("words", "The Scalar arguments, or `int` or `float`, that infer the dtype."),
    "strides": Key("text", "The argument that holds the result's strides."),
    "dim_order": Key("text", "The argument that holds the order of its dimensions in memory."),
    "forward": Key("text", "A call of another entry, in place of `kernel` and `dispatch`."),
    "dispatch": Key("mapping", "Hand-written kernels, by dispatch key.", DISPATCH_KEYS),
    "autogen": Key("words", "Derived operators, such as `op.out`, `op_like` and `new_op`."),
    "examples": Key("any", "Calls for `opmint verify`, one on each line, such as `- (4, 0.5)`."),
    "tags": Key("words", "Registered with the operator.", _TAGS),
    "device_guard": Key("switch", "Whether the kernel's device is made current.", BOOLEANS),
    "device_check": Key("words", "Whether tensors must share a device.", ("NoCheck", "ExactSame")),
    "cpp_no_default_args": Key("words", "The arguments that get no default in ops.h."),
    "variants": Key("words", _IGNORED, ("function", "method")),
    "category_override": Key("words", _IGNORED, ("factory", "new", "like", "dummy")),
    "python_module": Key("text", _IGNORED),
    **INTERNAL_KEYS,
}
DEFINING_KEYS = ("kernel", "dtypes", "dtype_from", "strides", "dim_order")
# An entry that has one of these is a factory.
FACTORY_KEYS = (*DEFINING_KEYS, "forward")
