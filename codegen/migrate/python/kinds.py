"""The kinds of value that the rules tell apart, and the names that give them away."""

import re
from enum import Enum, auto

from .vocabulary import CASTS, FACTORIES, OVERWRITES, TENSOR_TYPES


class Kind(Enum):
    INT = auto()
    FLOAT = auto()
    BOOL = auto()
    STRING = auto()
    # A `torch.Size`, which legacy constructors tell from every other sequence.
    SIZE = auto()
    SEQUENCE = auto()
    ARRAY = auto()
    TENSOR = auto()
    DEVICE = auto()
    DTYPE = auto()
    # Known to be none of these.
    OTHER = auto()


# Both what a call of these gives, and what they mean in an annotation.
CLASSES = {
    "builtins.int": Kind.INT,
    "builtins.float": Kind.FLOAT,
    "builtins.bool": Kind.BOOL,
    "builtins.str": Kind.STRING,
    "builtins.list": Kind.SEQUENCE,
    "typing.List": Kind.SEQUENCE,
    "builtins.range": Kind.SEQUENCE,
    "builtins.slice": Kind.OTHER,
    "numpy.ndarray": Kind.ARRAY,
    "torch.Size": Kind.SIZE,
    "torch.Tensor": Kind.TENSOR,
    "torch.nn.Parameter": Kind.TENSOR,
    "torch.autograd.Variable": Kind.TENSOR,
    "torch.device": Kind.DEVICE,
    "torch.types.Device": Kind.DEVICE,
    "torch.dtype": Kind.DTYPE,
    **{f"torch.{home}{name}": Kind.TENSOR for name in TENSOR_TYPES for home in ("", "cuda.")},
}
_NUMPY = "array asarray zeros ones full eye arange linspace stack concatenate"
FUNCTIONS = {
    **CLASSES,
    "builtins.len": Kind.INT,
    "builtins.sorted": Kind.SEQUENCE,
    "builtins.tuple": Kind.SEQUENCE,
    "math.ceil": Kind.INT,
    "math.floor": Kind.INT,
    "torch.cuda.current_device": Kind.INT,
    "torch.get_default_dtype": Kind.DTYPE,
    "torch.get_default_device": Kind.DEVICE,
    **{f"torch.{name}": Kind.TENSOR for name in (*FACTORIES, "from_numpy", "cat", "stack")},
    **{f"numpy.{name}": Kind.ARRAY for name in _NUMPY.split()},
}
# Methods that only a tensor has, and that give one.
TENSOR_METHODS = {
    *("detach", "contiguous", "unsqueeze", "permute", "type_as", "long", "new", *OVERWRITES),
    *(each for each in FACTORIES if each.startswith("new_")),
}
KEEP_A_TENSOR = {*CASTS, *"to cuda cpu clone view reshape t sum mean expand squeeze".split()}
# What holds settings, whose `device` or `dtype` may be None or a legacy type. A tensor's never is.
SETTINGS = re.compile(
    r"self|cls|hps?|[A-Z][a-z]\w*"
    r"|\w*(?:args?|cfg|conf(?:ig)?|opt(?:ion)?s?|params|settings|model|module|net)"
)
