"""The keys of PyTorch's own registry, beyond `func`, `dispatch` and `autogen`."""

from collections.abc import Collection

from ..diagnostics import Diagnostic, suggest
from .entry import Entry
from .keys import BOOLEANS, INTERNAL_KEYS, KEYS
from .model import Traits

RANDOM = "nondeterministic_seeded"


def traits_of(entry: Entry) -> Traits:
    # These have no meaning outside torch's namespace and its Tensor class.
    _chosen(entry, "variants")
    _chosen(entry, "category_override")
    entry.text("python_module")
    names = [argument.name for argument in entry.schema.arguments]
    return Traits(
        tags=_chosen(entry, "tags"),
        required=_chosen(entry, "cpp_no_default_args", names) if entry.parsed else (),
        guards_device=_switch(entry, "device_guard", True),
        checks_device="NoCheck" not in _chosen(entry, "device_check"),
    )


def internal_feature(entry: Entry) -> Diagnostic | None:
    """Why the entry can be read but not generated."""
    used = [
        name
        for name, key in INTERNAL_KEYS.items()
        if name in entry.fields and (key.form != "switch" or _switch(entry, name, False))
    ]
    name, remedy = entry.schema.full_name, "Leave it out with --only."
    if used:
        message = f"`{name}` uses `{used[0]}`, which only PyTorch itself can generate"
        return entry.fields[used[0]][0].error(message, f"{remedy} Or write its kernels by hand.")
    if not entry.is_factory and name.startswith("__"):
        message = f"`{name}` is a method of Tensor, which only PyTorch itself can generate"
        return entry.func.error(message, remedy)
    return None


def _chosen(entry: Entry, key: str, others: Collection[str] = ()) -> tuple[str, ...]:
    """`others` are its choices, if they depend on the entry."""
    if key not in entry.fields:
        return ()
    words, choices = entry.words(key), KEYS[key].choices or others
    for word in words:
        if word.value not in choices:
            message = f"`{key}` cannot be `{word.value}`"
            entry.errors.append(word.error(message, suggest(word.value, choices)))
    return tuple(word.value for word in words)


def _switch(entry: Entry, key: str, default: bool) -> bool:
    words = _chosen(entry, key)
    return BOOLEANS.get(words[0], default) if words else default
