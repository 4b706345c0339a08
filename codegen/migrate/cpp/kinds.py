"""The types that the rules tell apart, and the names in torch's C++ API that have them."""

import re
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    TENSOR = auto()
    OPTIONS = auto()
    DTYPE = auto()
    TYPE_META = auto()
    # What `x.type()` gives.
    TYPE_PROPERTIES = auto()
    # A DeviceType too, which converts.
    DEVICE = auto()
    LAYOUT = auto()
    MEMORY_FORMAT = auto()
    STRING = auto()
    NUMBER = auto()
    GENERATOR = auto()
    NULLOPT = auto()
    BRACES = auto()


class Type(NamedTuple):
    kind: Kind
    # An optional, a pointer or a container of that kind.
    wrapped: bool = False


TENSOR, OPTIONS, DTYPE = Type(Kind.TENSOR), Type(Kind.OPTIONS), Type(Kind.DTYPE)
TYPE_META, TYPE_PROPERTIES = Type(Kind.TYPE_META), Type(Kind.TYPE_PROPERTIES)
DEVICE, LAYOUT, MEMORY_FORMAT = Type(Kind.DEVICE), Type(Kind.LAYOUT), Type(Kind.MEMORY_FORMAT)
STRING, NUMBER = Type(Kind.STRING), Type(Kind.NUMBER)
NULLOPT, BRACES = Type(Kind.NULLOPT), Type(Kind.BRACES)
# What converts to a TensorOptions by itself.
OPTION_LIKE = frozenset(
    (OPTIONS, DTYPE, TYPE_META, TYPE_PROPERTIES, DEVICE, LAYOUT, MEMORY_FORMAT, STRING)
)


def wrapped(type_: Type) -> Type:
    return Type(type_.kind, True)


def table(rows: dict[str, Type]) -> dict[str, Type]:
    return {name: type_ for names, type_ in rows.items() for name in names.split()}


TYPES = table(
    {
        "Tensor TensorBase Variable": TENSOR,
        "TensorList ITensorListRef variable_list tensor_list TensorArg": wrapped(TENSOR),
        "TensorOptions": OPTIONS,
        "ScalarType Dtype": DTYPE,
        "TypeMeta": TYPE_META,
        "DeprecatedTypeProperties": TYPE_PROPERTIES,
        "Device DeviceType": DEVICE,
        "Layout": LAYOUT,
        "MemoryFormat": MEMORY_FORMAT,
        "string string_view": STRING,
        "Generator": Type(Kind.GENERATOR),
        "bool short int long unsigned float double size_t ssize_t ptrdiff_t uint": NUMBER,
        "Scalar SymInt DeviceIndex Half BFloat16": NUMBER,
        "IntArrayRef IntList SymIntArrayRef DimVector SymDimVector": wrapped(NUMBER),
        "IntHeaderOnlyArrayRef": wrapped(NUMBER),
    }
)
# The members of a tensor or of options that give no tensor, and change nothing.
GETTERS = table(
    {
        "options": OPTIONS,
        "scalar_type toScalarType scalarType": DTYPE,
        "device": DEVICE,
        "layout": LAYOUT,
        "suggest_memory_format": MEMORY_FORMAT,
        "size sym_size stride sym_stride dim ndimension numel sym_numel nbytes": NUMBER,
        "element_size itemsize get_device index device_index storage_offset defined": NUMBER,
        "requires_grad pinned_memory is_cuda is_cpu is_meta is_sparse is_contiguous": NUMBER,
        "is_pinned is_floating_point is_complex has_dtype has_layout has_device": NUMBER,
        "has_pinned_memory has_memory_format has_requires_grad has_value length empty": NUMBER,
        "sizes sym_sizes strides sym_strides vec": wrapped(NUMBER),
        "data_ptr const_data_ptr mutable_data_ptr": wrapped(NUMBER),
        "pinned_memory_opt requires_grad_opt": wrapped(NUMBER),
        "dtype_opt": wrapped(TYPE_META),
        "layout_opt": wrapped(LAYOUT),
        "device_opt": wrapped(DEVICE),
        "memory_format_opt": wrapped(MEMORY_FORMAT),
    }
)
# Other members whose names tell what they give.
METHODS = table(
    {
        "item toInt toLong toDouble toFloat": NUMBER,
        "get_saved_variables unbind chunk split": wrapped(TENSOR),
        "toTensor": TENSOR,
    }
)
UNWRAPPERS = frozenset(("value", "value_or", "front", "back", "at"))
# The members of options that give other options, and the setting that each one changes.
# torch has a free function of each name too, but for `pinned_memory`.
SETTERS = {
    "dtype": "dtype",
    "layout": "layout",
    "device": "device",
    "device_index": "device",
    "pinned_memory": "pin_memory",
    "memory_format": "memory_format",
    "requires_grad": "requires_grad",
}
MERGERS = ("merge_in", "merge_memory_format")
# torch's functions that give no tensor, and change nothing.
READERS = table(
    {
        " ".join(SETTERS): OPTIONS,
        "typeMetaToScalarType get_default_dtype_as_scalartype promoteTypes result_type": DTYPE,
        "toOpMathType toAccumulateType toRealValueType toComplexType toUnderlying": DTYPE,
        "dtype_or_default": DTYPE,
        "optTypeMetaToScalarType": wrapped(DTYPE),
        "scalarTypeToTypeMeta get_default_dtype Make": TYPE_META,
        "device_or_default": DEVICE,
        "layout_or_default": LAYOUT,
        "CPU CUDA": TYPE_PROPERTIES,
        "elementSize pinned_memory_or_default": NUMBER,
        "check_tensor_options_and_extract_memory_format": wrapped(MEMORY_FORMAT),
    }
)
# What these read may change while the tensor stays the same one, or is a setting of the process.
FLEETING = re.compile(
    r"\b(?:\w*(?:size|stride|dim|numel|nbytes|storage_offset|ptr)\w*|requires_grad|is_contiguous"
    r"|is_pinned|suggest_memory_format|get_default_\w+|dtype_or_default)\s*[(<]"
)
CASTS = ("static_cast", "const_cast", "reinterpret_cast")
