"""The one table of dtypes, layouts, devices and memory formats."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Member:
    """One value of a torch enum. `name` is its attribute of `torch`, `code` its number in c10."""

    name: str
    enumerator: str
    code: int
    aliases: tuple[str, ...] = ()
    # Its number in what torch.export saves, or 0 if it has none.
    saved: int = 0


@dataclass(frozen=True, kw_only=True)
class MemoryFormat(Member):
    # The one rank that it is for, or 0.
    rank: int = 0


@dataclass(frozen=True, kw_only=True)
class Stored(Member):
    group: str
    size: int


@dataclass(frozen=True, kw_only=True)
class Dtype(Stored):
    element: str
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


def _integer(name: str, enumerator: str, codes: tuple[int, int], bits: int, *aliases: str) -> Dtype:
    low = 0 if name.startswith("u") else -(1 << bits - 1)
    return Dtype(
        name,
        enumerator,
        codes[0],
        aliases,
        codes[1],
        group="integral",
        element=f"{name}_t",
        size=bits // 8,
        limits=(low, low + (1 << bits) - 1, 1),
    )


def _floating(
    name: str,
    enumerator: str,
    codes: tuple[int, int],
    element: str,
    fields: tuple[int, int],
    *aliases: str,
) -> Dtype:
    exponent_bits, fraction_bits = fields
    parts = 2 if name.startswith("complex") else 1
    eps = 2.0**-fraction_bits
    largest = (2 - eps) * 2.0 ** ((1 << exponent_bits - 1) - 1)
    return Dtype(
        name,
        enumerator,
        codes[0],
        aliases,
        codes[1],
        group="complex" if parts == 2 else "floating",
        element=element,
        size=parts * (1 + exponent_bits + fraction_bits) // 8,
        limits=(-largest, largest, eps),
    )


# The pairs are the numbers in c10 and in torch.export.
DTYPES = (
    Dtype("bool", "Bool", 11, saved=12, group="bool", element="bool", size=1, limits=(0, 1, 1)),
    _integer("uint8", "Byte", (0, 1), 8),
    _integer("uint16", "UInt16", (27, 28), 16),
    _integer("uint32", "UInt32", (28, 34), 32),
    _integer("uint64", "UInt64", (29, 35), 64),
    _integer("int8", "Char", (1, 2), 8),
    _integer("int16", "Short", (2, 3), 16, "short"),
    _integer("int32", "Int", (3, 4), 32, "int"),
    _integer("int64", "Long", (4, 5), 64, "long"),
    _floating("float16", "Half", (5, 6), "c10::Half", (5, 10), "half"),
    _floating("bfloat16", "BFloat16", (15, 13), "c10::BFloat16", (8, 7)),
    _floating("float32", "Float", (6, 7), "float", (8, 23), "float"),
    _floating("float64", "Double", (7, 8), "double", (11, 52), "double"),
    _floating("complex64", "ComplexFloat", (9, 10), "Complex<float>", (8, 23), "cfloat"),
    _floating("complex128", "ComplexDouble", (10, 11), "Complex<double>", (11, 52), "cdouble"),
)

# Those that a saved tensor may have, though no kernel writes them.
OTHER_DTYPES = (
    Stored("complex32", "ComplexHalf", 8, saved=9, group="complex", size=4),
    Stored("float8_e5m2", "Float8_e5m2", 23, saved=30, group="floating", size=1),
    Stored("float8_e4m3fn", "Float8_e4m3fn", 24, saved=29, group="floating", size=1),
    Stored("float8_e5m2fnuz", "Float8_e5m2fnuz", 25, saved=32, group="floating", size=1),
    Stored("float8_e4m3fnuz", "Float8_e4m3fnuz", 26, saved=31, group="floating", size=1),
    Stored("float8_e8m0fnu", "Float8_e8m0fnu", 44, saved=33, group="floating", size=1),
)

DTYPE_GROUPS = {
    **{
        group: tuple(dtype for dtype in DTYPES if dtype.group == group)
        for group in ("integral", "floating", "complex")
    },
    "all": DTYPES,
}

LAYOUTS = (
    Member("strided", "Strided", 0, saved=7),
    Member("sparse_coo", "Sparse", 1, saved=1),
    Member("sparse_csr", "SparseCsr", 2, saved=2),
    Member("_mkldnn", "Mkldnn", 3, saved=6),
    Member("sparse_csc", "SparseCsc", 4, saved=3),
    Member("sparse_bsr", "SparseBsr", 5, saved=4),
    Member("sparse_bsc", "SparseBsc", 6, saved=5),
    Member("jagged", "Jagged", 7),
)

MEMORY_FORMATS = (
    MemoryFormat("contiguous_format", "Contiguous", 0, saved=1),
    MemoryFormat("preserve_format", "Preserve", 1, saved=4),
    MemoryFormat("channels_last", "ChannelsLast", 2, saved=2, rank=4),
    MemoryFormat("channels_last_3d", "ChannelsLast3d", 3, saved=3, rank=5),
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
