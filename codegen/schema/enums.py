"""The one table of dtypes, layouts, devices and memory formats."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Member:
    """One value of a torch enum. `name` is its attribute of `torch`, `code` its number in c10."""

    name: str
    enumerator: str
    code: int
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Dtype(Member):
    group: str
    element: str
    size: int
    # What `dtype.min`, `dtype.max` and `dtype.eps` give in a kernel.
    limits: tuple[int | float, int | float, int | float]


@dataclass(frozen=True)
class Device:
    name: str
    dispatch_key: str
    # Whether `kernel:` provides for it. The others are open to hand-written kernels.
    generated: bool = False
    # The macro that is defined when the build has this device's compiler.
    condition: str = ""


def _integer(name: str, enumerator: str, code: int, bits: int, *aliases: str) -> Dtype:
    low = 0 if name.startswith("u") else -(1 << bits - 1)
    return Dtype(
        name,
        enumerator,
        code,
        aliases,
        group="integral",
        element=f"{name}_t",
        size=bits // 8,
        limits=(low, low + (1 << bits) - 1, 1),
    )


def _floating(
    name: str, enumerator: str, code: int, element: str, fields: tuple[int, int], *aliases: str
) -> Dtype:
    exponent_bits, fraction_bits = fields
    parts = 2 if name.startswith("complex") else 1
    eps = 2.0**-fraction_bits
    largest = (2 - eps) * 2.0 ** ((1 << exponent_bits - 1) - 1)
    return Dtype(
        name,
        enumerator,
        code,
        aliases,
        group="complex" if parts == 2 else "floating",
        element=element,
        size=parts * (1 + exponent_bits + fraction_bits) // 8,
        limits=(-largest, largest, eps),
    )


DTYPES = (
    Dtype("bool", "Bool", 11, group="bool", element="bool", size=1, limits=(0, 1, 1)),
    _integer("uint8", "Byte", 0, 8),
    _integer("uint16", "UInt16", 27, 16),
    _integer("uint32", "UInt32", 28, 32),
    _integer("uint64", "UInt64", 29, 64),
    _integer("int8", "Char", 1, 8),
    _integer("int16", "Short", 2, 16, "short"),
    _integer("int32", "Int", 3, 32, "int"),
    _integer("int64", "Long", 4, 64, "long"),
    _floating("float16", "Half", 5, "c10::Half", (5, 10), "half"),
    _floating("bfloat16", "BFloat16", 15, "c10::BFloat16", (8, 7)),
    _floating("float32", "Float", 6, "float", (8, 23), "float"),
    _floating("float64", "Double", 7, "double", (11, 52), "double"),
    _floating("complex64", "ComplexFloat", 9, "Complex<float>", (8, 23), "cfloat"),
    _floating("complex128", "ComplexDouble", 10, "Complex<double>", (11, 52), "cdouble"),
)

DTYPE_GROUPS = {
    **{
        group: tuple(dtype for dtype in DTYPES if dtype.group == group)
        for group in ("integral", "floating", "complex")
    },
    "all": DTYPES,
}

LAYOUTS = (
    Member("strided", "Strided", 0),
    Member("sparse_coo", "Sparse", 1),
    Member("sparse_csr", "SparseCsr", 2),
    Member("_mkldnn", "Mkldnn", 3),
    Member("sparse_csc", "SparseCsc", 4),
    Member("sparse_bsr", "SparseBsr", 5),
    Member("sparse_bsc", "SparseBsc", 6),
    Member("jagged", "Jagged", 7),
)

MEMORY_FORMATS = (
    Member("contiguous_format", "Contiguous", 0),
    Member("preserve_format", "Preserve", 1),
    Member("channels_last", "ChannelsLast", 2),
    Member("channels_last_3d", "ChannelsLast3d", 3),
)

DEVICES = (
    Device("cpu", "CPU", generated=True),
    Device("cuda", "CUDA", generated=True, condition="OPMINT_CUDA"),
    Device("meta", "Meta", generated=True),
    Device("mps", "MPS", condition="__APPLE__"),
    Device("xpu", "XPU"),
    Device("privateuseone", "PrivateUse1"),
    Device("mtia", "MTIA", condition="OPMINT_MTIA"),
    Device("hpu", "HPU", condition="OPMINT_HPU"),
)

# The members of each schema type, under every name that a default may use.
MEMBERS: dict[str, dict[str, Member]] = {
    type_name: {name: member for member in members for name in (member.name, *member.aliases)}
    for type_name, members in (
        ("ScalarType", DTYPES),
        ("Layout", LAYOUTS),
        ("MemoryFormat", MEMORY_FORMATS),
    )
}
