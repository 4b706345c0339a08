"""Recognises a call to one of torch's factories, and what is known of its values."""

import libcst as cst

from ...schema.enums import Dtype
from ..sites import SAFE, Verdict, unsafe
from .creation import Context, Creation, default_dtypes, keyword_of, positional
from .kinds import Kind
from .values import method_of
from .vocabulary import DTYPES_BY_NAME, FACTORIES, Nature, dtype_named

_INT64 = (DTYPES_BY_NAME["int64"],)
# Where the value stands among the arguments, and its keyword.
_VALUES = {
    "full": (1, "fill_value"),
    "full_like": (1, "fill_value"),
    "new_full": (1, "fill_value"),
    "scalar_tensor": (0, "s"),
    "tensor": (0, "data"),
    "as_tensor": (0, "data"),
    "new_tensor": (0, "data"),
}


def factory_name(context: Context, call: cst.Call) -> str | None:
    home, _, name = context.module.names.meaning(call.func).rpartition(".")
    method = method_of(call)
    if home != "torch" and method and method[1].startswith("new_"):
        name = method[1]
        return (
            name
            if name in FACTORIES and context.values.kind(method[0]) in (None, Kind.TENSOR)
            else None
        )
    if home != ("torch.fft" if name.endswith("fftfreq") else "torch") or name not in FACTORIES:
        return None
    # Its other overloads take tensors, and no options.
    return (
        name if name != "normal" or len(positional(call)) > 2 or keyword_of(call, "size") else None
    )


def namesake_doubt(context: Context, call: cst.Call) -> Verdict:
    """For `x.new(...)` and its kin, in a program that has a method of the same name."""
    method = method_of(call)
    if method and context.values.may_be_own(call):
        return unsafe(f"The program defines a `{method[1]}` too, so this may be no tensor's.")
    return SAFE


def named_dtype(context: Context, node: cst.BaseExpression) -> tuple[Dtype, ...]:
    home, _, name = context.module.names.meaning(node).rpartition(".")
    return (dtype,) if home == "torch" and (dtype := dtype_named(name)) else ()


def factory_creation(context: Context, call: cst.Call) -> Creation | None:
    name = factory_name(context, call)
    if not name:
        return None
    creation = Creation(call, call, name, FACTORIES[name], verdict=namesake_doubt(context, call))
    arguments = positional(call)
    if any(each.star for each in arguments):
        creation = creation.having(nature=Nature.COMPUTED) if name == "arange" else creation
    elif name == "arange":
        creation = _range(context, creation)
    elif name in _VALUES:
        index, keyword = _VALUES[name]
        if value := arguments[index].value if index < len(arguments) else creation.given(keyword):
            creation = _given(context, creation, value)
    elif name.endswith("_indices") or name in ("randint", "randperm"):
        creation = creation.having(dtypes=_INT64)
    dtype = creation.given("dtype")
    return (
        creation.having(dtypes=named_dtype(context, dtype))
        if dtype and creation.has("dtype")
        else creation
    )


def _given(context: Context, creation: Creation, value: cst.BaseExpression) -> Creation:
    numbers = context.values.numbers(value)
    items = (
        [each.value for each in value.elements]
        if isinstance(value, cst.List | cst.Tuple)
        else [value]
    )
    kinds = {context.values.kind(each) for each in items}
    if numbers is not None:
        kinds = {
            {bool: Kind.BOOL, int: Kind.INT, float: Kind.FLOAT}[type(each)] for each in numbers
        }
    is_real = kinds <= {Kind.FLOAT, Kind.INT, Kind.BOOL}
    if creation.name == "scalar_tensor" or (is_real and (Kind.FLOAT in kinds or not kinds)):
        dtypes = default_dtypes(context.module)
    else:
        dtypes = () if not is_real else _INT64 if Kind.INT in kinds else (DTYPES_BY_NAME["bool"],)
    return creation.having(dtypes=() if creation.has_prototype else dtypes, numbers=numbers)


def _range(context: Context, creation: Creation) -> Creation:
    """From a whole start in whole steps, its values are whole whatever the end is."""
    arguments = [each.value for each in positional(creation.call)]
    names = (
        ("end",) if len(arguments) == 1 and not creation.given("end") else ("start", "end", "step")
    )
    named = {each: creation.given(each) for each in ("start", "end", "step")} | dict(
        zip(names, arguments, strict=False)
    )
    bounds = {name: node for name, node in named.items() if node}
    is_whole = {name: context.values.kind(node) == Kind.INT for name, node in bounds.items()}
    if not (is_whole.get("start", True) and is_whole.get("step", True)):
        return creation.having(nature=Nature.COMPUTED)
    if not is_whole.get("end"):
        return creation
    ends = [context.values.numbers(bounds[each]) for each in ("start", "end") if each in bounds]
    numbers = None if None in ends else tuple(each[0] for each in ends if each)
    return creation.having(dtypes=_INT64, numbers=numbers)
