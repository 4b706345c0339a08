"""The types that an argument may have, with their spellings in each output."""

from dataclasses import dataclass

from .enums import MEMBERS
from .model import Literal, Symbol, Type

# Every base type of PyTorch's grammar. Those without a row below are parsed, and then refused.
BASE_TYPES = (
    *("Tensor", "Scalar", "SymInt", "int", "float", "bool", "str", "ScalarType", "Layout"),
    *("Device", "MemoryFormat", "Generator", "DeviceIndex", "Dimname", "DimVector", "QScheme"),
    *("Storage", "Stream", "SymBool", "ConstQuantizerPtr", "GraphModule"),
)


@dataclass(frozen=True)
class ArgumentType:
    name: str
    cpp: str
    python: str
    # The class of runtime/python_types.h that reads it from a Python object. A type without one
    # is only for ordinary operators.
    reader: str = ""
    # Its type in a generated kernel, which sees nothing of torch. None if kernels cannot use it.
    kernel: str | None = None
    # The Python types of the literals that it takes, or that its items take.
    literals: tuple[type, ...] = ()
    by_reference: bool = False
    cpp_optional: str = ""
    # As a result, where that differs from `cpp` and from `python`.
    returned: tuple[str, str] | None = None
    # For a symbolic type, the row of its plain twin.
    concrete: str = ""
    # Higher for a type that also takes the Python objects of a lower one, as float takes ints.
    breadth: int = 0

    @property
    def stable(self) -> str:
        """Its C++ type under the stable ABI, or empty."""
        return _STABLE.get(self.concrete or self.name, "")


_STABLE = {
    **{"bool": "bool", "int": "int64_t", "float": "double", "str": "std::string_view"},
    **{name: f"torch::stable::{name}" for name in ("Tensor", "Device")},
    **{name: f"torch::headeronly::{name}" for name in ("ScalarType", "Layout", "MemoryFormat")},
    "Scalar": "opmint::Scalar",
    "int[]": "torch::headeronly::IntHeaderOnlyArrayRef",
    "float[]": "torch::headeronly::HeaderOnlyArrayRef<double>",
    "Tensor[]": "std::vector<torch::stable::Tensor>",
}
_INT = "int | torch.SymInt"
_INTS = "opmint::List<int64_t>"

ARGUMENT_TYPES = {
    row.name: row
    for row in (
        ArgumentType("bool", "bool", "bool", "Bool", "bool", (bool,)),
        ArgumentType("int", "int64_t", "int", "Int", "int64_t", (int,), breadth=1),
        ArgumentType(
            "SymInt", "c10::SymInt", _INT, "Int", "int64_t", (int,), concrete="int", breadth=1
        ),
        ArgumentType("float", "double", "float", "Float", "double", (int, float), breadth=2),
        ArgumentType("str", "std::string_view", "str", "Str", "opmint::Text", (str,)),
        ArgumentType(
            "Scalar",
            "at::Scalar",
            "complex | torch.SymInt | torch.SymFloat | torch.Tensor",
            "Scalar",
            "opmint::Number",
            (bool, int, float),
            breadth=3,
            by_reference=True,
            returned=("at::Scalar", "complex"),
        ),
        ArgumentType(
            "Tensor", "at::Tensor", "torch.Tensor", "Tensor", "opmint::Tensor", by_reference=True
        ),
        ArgumentType(
            "int[]",
            "at::IntArrayRef",
            "Sequence[int]",
            "Ints",
            _INTS,
            (int,),
            cpp_optional="at::OptionalIntArrayRef",
            returned=("std::vector<int64_t>", "list[int]"),
            breadth=1,
        ),
        ArgumentType(
            "SymInt[]",
            "c10::SymIntArrayRef",
            f"Sequence[{_INT}]",
            "Ints",
            _INTS,
            (int,),
            cpp_optional="at::OptionalSymIntArrayRef",
            returned=("std::vector<c10::SymInt>", "list[int]"),
            concrete="int[]",
            breadth=1,
        ),
        ArgumentType(
            "float[]",
            "at::ArrayRef<double>",
            "Sequence[float]",
            "Floats",
            "opmint::List<double>",
            (int, float),
            returned=("std::vector<double>", "list[float]"),
            breadth=2,
        ),
        ArgumentType(
            "ScalarType",
            "at::ScalarType",
            "torch.dtype | type[complex]",
            "Dtype",
            returned=("at::ScalarType", "int"),
        ),
        ArgumentType("Layout", "at::Layout", "torch.layout", "Layout"),
        ArgumentType("Device", "at::Device", "torch.device | str | int", "Device", breadth=2),
        ArgumentType("MemoryFormat", "at::MemoryFormat", "torch.memory_format", "MemoryFormat"),
        ArgumentType("Generator", "at::Generator", "torch.Generator", "Generator"),
        ArgumentType(
            "Tensor[]",
            "at::TensorList",
            "Sequence[torch.Tensor]",
            returned=("std::vector<at::Tensor>", "list[torch.Tensor]"),
        ),
        ArgumentType(
            "Tensor?[]",
            "c10::List<std::optional<at::Tensor>>",
            "Sequence[torch.Tensor | None]",
            by_reference=True,
        ),
        ArgumentType("Scalar[]", "at::ArrayRef<at::Scalar>", "Sequence[complex]"),
        ArgumentType("bool[]", "std::array<bool, {length}>", "Sequence[bool]"),
        ArgumentType("DeviceIndex", "at::DeviceIndex", "int", literals=(int,)),
        ArgumentType("SymBool", "c10::SymBool", "bool | torch.SymBool"),
        ArgumentType("QScheme", "at::QScheme", "torch.qscheme"),
        ArgumentType("Storage", "at::Storage", "torch.UntypedStorage"),
        ArgumentType("Stream", "at::Stream", "torch.Stream"),
    )
}
FACTORY_TYPES = tuple(name for name, row in ARGUMENT_TYPES.items() if row.reader)


def row_of(type_: Type) -> ArgumentType:
    return ARGUMENT_TYPES[type_.plain]


def concrete(type_: Type) -> Type:
    """`SymInt` as `int`, and any other type as it is."""
    if not row_of(type_).concrete:
        return type_
    return Type("int", is_list=type_.is_list, length=type_.length, optional=type_.optional)


def accepts(type_: Type, value: Literal) -> bool:
    """Whether `value` can be a default of this type, or be passed for it."""
    if value is None:
        return type_.optional
    if isinstance(value, Symbol):
        return value.name in MEMBERS.get(type_.plain, ())
    if isinstance(value, tuple) != type_.is_list and not (type_.length and type(value) is int):
        return False
    return all(
        type(item) in row_of(type_).literals and (type(item) is not int or -(2**63) <= item < 2**63)
        for item in (value if isinstance(value, tuple) else (value,))
    )


def coerce(type_: Type, value: Literal) -> Literal:
    """An accepted literal as the operator receives it: `int[2] x=1` gives `(1, 1)`."""
    if type_.length and type(value) is int:
        value = (value,) * type_.length
    if type_.base != "float":
        return value
    if isinstance(value, tuple):
        return tuple(map(float, value))
    return float(value) if isinstance(value, int) else value
