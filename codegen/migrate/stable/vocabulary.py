"""What the stable ABI calls each type, constant and function of torch's C++ API."""

import re

from ...schema.enums import DEVICES, DTYPES, LAYOUTS, OTHER_DTYPES
from ..cpp.shadows import ROOT

STABLE, HEADERS = "torch::stable", "torch::headeronly"
TENSOR = f"{STABLE}::Tensor"
# In `torch`, the namespaces that are stable already.
DONE = ("stable", "headeronly")

_SHORT = {"uint": "U", "int": "I", "float": "F"}


def _dtype_names(name: str, enumerator: str) -> list[str]:
    """As `kFloat`, `kFloat32` and `kF32`."""
    sized = re.fullmatch(r"(uint|int|float)(\d+)", name)
    if not sized:
        return [enumerator]
    return [
        enumerator,
        sized[1].title().replace("Ui", "UI") + sized[2],
        _SHORT[sized[1]] + sized[2],
    ]


# By the name that follows `at::`, `torch::` or `c10::`. What follows that name stays.
NAMES = {
    **{
        name: f"{STABLE}::{name}"
        for name in ("Tensor", "Device", "parallel_for", "get_num_threads")
    },
    "DeviceIndex": f"{STABLE}::accelerator::DeviceIndex",
    "Dtype": f"{HEADERS}::ScalarType",
    "IntArrayRef": f"{HEADERS}::IntHeaderOnlyArrayRef",
    "ArrayRef": f"{HEADERS}::HeaderOnlyArrayRef",
    "TensorList": f"{HEADERS}::HeaderOnlyArrayRef<{TENSOR}>",
    **{
        name: f"{HEADERS}::{name}"
        for name in """ScalarType DeviceType Layout MemoryFormat Half BFloat16 complex
        CppTypeToScalarType Float8_e4m3fn Float8_e5m2 Float8_e4m3fnuz Float8_e5m2fnuz""".split()
    },
    **{name: f"std::{name}" for name in ("optional", "nullopt", "make_optional", "string_view")},
    **{
        f"k{spelling}": f"{HEADERS}::ScalarType::{each.enumerator}"
        for each in (*DTYPES, *OTHER_DTYPES)
        for spelling in _dtype_names(each.name, each.enumerator)
    },
    **{f"k{each.dispatch_key}": f"{HEADERS}::DeviceType::{each.dispatch_key}" for each in DEVICES},
    **{f"k{each.enumerator}": f"{HEADERS}::Layout::{each.enumerator}" for each in LAYOUTS},
}

# The members that a stable tensor has under the same name.
KEPT_MEMBERS = frozenset(
    """const_data_ptr mutable_data_ptr dim numel sizes strides size stride get_device is_cuda is_cpu
    defined storage_offset scalar_type device layout set_requires_grad
    get_device_index get""".split()
)
RENAMED_MEMBERS = {"ndimension": "dim", "itemsize": "element_size", "dtype": "scalar_type"}
# The operators that are free functions there, with the numbers of arguments that follow the tensor.
FUNCTIONS = {
    "contiguous": (0, 1),
    **dict.fromkeys(("clone", "sum"), (0,)),
    **dict.fromkeys(("view", "reshape", "unsqueeze", "squeeze", "matmul", "fill_"), (1,)),
    **dict.fromkeys(("transpose", "select"), (2,)),
    "flatten": (0, 1, 2),
    "amax": (1, 2),
    "narrow": (3,),
    "copy_": (1, 2),
}
# The members that give a tensor, and are translated.
GIVE_TENSORS = (*FUNCTIONS, "zero_", "to", "toType", "cpu", "sub", "subtract")
# These want a tensor that is not const, and no temporary.
NEED_VARIABLES = ("narrow", "copy_")

# The header for each name, by a word that the translated text has.
INCLUDES = {
    "torch/csrc/stable/accelerator.h": r"accelerator::",
    # The others declare the device's constructor from a string, but do not define it.
    "torch/csrc/stable/device.h": rf"{STABLE}::Device\b",
    "torch/csrc/stable/library.h": r"STABLE_TORCH_LIBRARY|TORCH_BOX",
    "torch/csrc/stable/macros.h": r"STD_CUDA_",
    "torch/csrc/stable/ops.h": rf"{STABLE}::(?!accelerator)[a-z]",
    "torch/csrc/stable/tensor.h": rf"{STABLE}::[A-Z]|{HEADERS}::(?!complex)|current_cuda_stream",
    "torch/headeronly/core/Dispatch_v2.h": r"THO_DISPATCH",
    "torch/headeronly/core/MemoryFormat.h": r"::MemoryFormat",
    "torch/headeronly/util/Exception.h": r"STD_TORCH_CHECK",
    "torch/headeronly/util/complex.h": r"::complex\b",
}


def respelled(text: str) -> str:
    """With the stable name for each of torch's own that has one."""
    return re.sub(rf"\b(?:{ROOT})::(\w+)", lambda match: NAMES.get(match[1], match[0]), text)
