"""The keys of PyTorch's own registry, beyond `func`, `dispatch` and `autogen`."""

from collections.abc import Collection

from ..diagnostics import Diagnostic, suggest
from .entry import Entry
from .model import Traits

# These have no meaning outside torch's namespace and its Tensor class, and change nothing here.
_CHOICES = {
    "variants": ("function", "method"),
    "category_override": ("factory", "new", "like", "dummy"),
}
_TAGS = """core cudagraph_unsafe data_dependent_output dynamic_output_shape flexible_layout
generated inplace inplace_view maybe_aliasing_or_mutating needs_contiguous_strides
needs_exact_strides needs_fixed_stride_order nondeterministic_bitwise nondeterministic_seeded out
out_variant pointwise pt2_compliant_tag reduction view_copy""".split()
RANDOM = "nondeterministic_seeded"
_BOOLEANS = {"True": True, "true": True, "False": False, "false": False}
# What only PyTorch's own generator can act on.
_INTERNAL_SWITCHES = (
    "structured",
    "manual_cpp_binding",
    "manual_kernel_registration",
    "use_const_ref_for_mutable_tensors",
)
_INTERNAL_KEYS = ("structured_delegate", "structured_inherits", "precomputed", "ufunc_inner_loop")


def traits_of(entry: Entry) -> Traits:
    for key, choices in _CHOICES.items():
        _chosen(entry, key, choices)
    entry.text("python_module")
    names = [argument.name for argument in entry.schema.arguments]
    return Traits(
        tags=_chosen(entry, "tags", _TAGS),
        required=_chosen(entry, "cpp_no_default_args", names) if entry.parsed else (),
        guards_device=_switch(entry, "device_guard", True),
        checks_device="NoCheck" not in _chosen(entry, "device_check", ("NoCheck", "ExactSame")),
    )


def internal_feature(entry: Entry) -> Diagnostic | None:
    """Why the entry can be read but not generated."""
    used = [key for key in _INTERNAL_SWITCHES if key in entry.fields and _switch(entry, key, False)]
    used += (key for key in _INTERNAL_KEYS if key in entry.fields)
    name, remedy = entry.schema.full_name, "Leave it out with --only."
    if used:
        message = f"`{name}` uses `{used[0]}`, which only PyTorch itself can generate"
        return entry.fields[used[0]][0].error(message, f"{remedy} Or write its kernels by hand.")
    if not entry.is_factory and name.startswith("__"):
        message = f"`{name}` is a method of Tensor, which only PyTorch itself can generate"
        return entry.func.error(message, remedy)
    return None


def _chosen(entry: Entry, key: str, choices: Collection[str]) -> tuple[str, ...]:
    if key not in entry.fields:
        return ()
    words = entry.words(key)
    for word in words:
        if word.value not in choices:
            message = f"`{key}` cannot be `{word.value}`"
            entry.errors.append(word.error(message, suggest(word.value, choices)))
    return tuple(word.value for word in words)


def _switch(entry: Entry, key: str, default: bool) -> bool:
    words = _chosen(entry, key, _BOOLEANS)
    return _BOOLEANS.get(words[0], default) if words else default
