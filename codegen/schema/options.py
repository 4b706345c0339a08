"""The one table of the four options that `TensorOptions` packs."""

from dataclasses import dataclass

from .model import Argument, Default, Schema, Type


@dataclass(frozen=True)
class Option:
    name: str
    type_name: str
    # C++: its value when nothing says otherwise, how a tensor and a `TensorOptions` give it.
    fallback: str
    of_tensor: str | None
    of_packed: str

    @property
    def argument(self) -> Argument:
        return Argument(self.name, Type(self.type_name, optional=True), Default("None", None), True)


DTYPE, LAYOUT, DEVICE, PIN_MEMORY = OPTIONS = (
    Option(
        "dtype",
        "ScalarType",
        fallback="c10::get_default_dtype_as_scalartype()",
        of_tensor="{}.scalar_type()",
        of_packed="c10::optTypeMetaToScalarType({}.dtype_opt())",
    ),
    Option("layout", "Layout", "at::kStrided", "{}.layout()", "{}.layout_opt()"),
    Option("device", "Device", "at::kCPU", "{}.device()", "{}.device_opt()"),
    Option("pin_memory", "bool", "false", None, "{}.pinned_memory_opt()"),
)

OPTION_NAMES = tuple(option.name for option in OPTIONS)
MEMORY_FORMAT = Argument(
    "memory_format", Type("MemoryFormat", optional=True), Default("None", None), True
)
OUT = Argument("out", Type("Tensor", alias="a!"), keyword_only=True)
SELF = Argument("self", Type("Tensor"))


def inputs(schema: Schema) -> tuple[Argument, ...]:
    """The arguments that say what to compute, as against where to put it."""
    placement = (*OPTION_NAMES, MEMORY_FORMAT.name, OUT.name)
    return tuple(argument for argument in schema.arguments if argument.name not in placement)


def tensor_inputs(schema: Schema) -> list[Argument]:
    """Those that every call has."""
    return [argument for argument in inputs(schema) if argument.type == SELF.type]
