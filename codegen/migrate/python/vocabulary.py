"""The names in torch's Python API that the rules know. The filter reads this without libcst."""

import re
from enum import Enum, auto

from ...schema.enums import DTYPES, MEMBERS, Dtype


class Nature(Enum):
    """How a factory's values depend on the dtype and the device that it is asked for."""

    # Zeros, ones, or nothing at all: on neither.
    CONSTANT = auto()
    # Given outright, and rounded to the dtype.
    GIVEN = auto()
    # Worked out in that dtype, by that device's kernel.
    COMPUTED = auto()
    RANDOM = auto()


_NAMES = {
    Nature.CONSTANT: """
        empty zeros ones eye empty_like zeros_like ones_like new_empty new_zeros new_ones""",
    Nature.GIVEN: """
        full full_like new_full scalar_tensor tensor as_tensor new_tensor arange
        tril_indices triu_indices""",
    Nature.COMPUTED: """
        linspace logspace range bartlett_window blackman_window hamming_window hann_window
        kaiser_window fftfreq rfftfreq empty_strided empty_permuted new_empty_strided""",
    Nature.RANDOM: "rand randn randint randperm normal rand_like randn_like randint_like",
}
FACTORIES = {name: nature for nature, names in _NAMES.items() for name in names.split()}

DTYPES_BY_NAME = {
    name: each for name, each in MEMBERS["ScalarType"].items() if isinstance(each, Dtype)
}
_OTHER_DTYPES = re.compile(r"float[48]_\w+|complex32|chalf|qu?int\w+|bit(?:s\d\w*)?|u?int[1-7]")
_LEGACY = [
    each for each in DTYPES if each.group != "complex" and not each.enumerator.startswith("UInt")
]
TENSOR_TYPES = {f"{each.enumerator}Tensor": each for each in _LEGACY}
CASTS = {each.enumerator.lower(): each for each in _LEGACY} | {
    name: DTYPES_BY_NAME[name] for name in ("cfloat", "cdouble")
}
# The methods that give every element of a tensor a new value.
OVERWRITES = (
    "zero_",
    "fill_",
    "uniform_",
    "normal_",
    "random_",
    "bernoulli_",
    "exponential_",
    "copy_",
)
CONVERSIONS = (*CASTS, "to", "cuda", "cpu", "type", "type_as", "pin_memory")


def dtype_named(name: str) -> Dtype | None:
    """Of one in the group "other", nothing but the name is known."""
    if _OTHER_DTYPES.fullmatch(name):
        return Dtype(name, "", -1, group="other", element="", size=0, limits=(0, 0, 0))
    return DTYPES_BY_NAME.get(name)


def legacy_type(name: str) -> tuple[Dtype, str] | None:
    """`torch.cuda.LongTensor` gives int64 and "cuda"."""
    home, _, last = name.rpartition(".")
    device = {"torch": "cpu", "torch.cuda": "cuda"}.get(home)
    return (TENSOR_TYPES[last], device) if device and last in TENSOR_TYPES else None
