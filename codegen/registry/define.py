"""The keys that say how an entry computes: kernel, dispatch, dtypes and their kin."""

from collections.abc import Collection

from ..diagnostics import Mistake, collect, suggest
from ..kernel.lower import lower
from ..kernel.schedule import MAX_CAPTURES, Schedule, schedule
from ..kernel.syntax import Source
from ..names import function_name, is_kernel_name
from ..schema.dispatch import ANY_DEVICE, COMPOSITES, DISPATCH_KEYS, IMPLICIT
from ..schema.enums import DTYPES, Dtype
from ..schema.model import Argument, Type
from ..schema.options import DTYPE, MEMORY_FORMAT, OPTION_NAMES, OUT, inputs
from .entry import Entry
from .keys import DEFINING_KEYS, DTYPE_NAMES
from .model import Definition
from .signature import default_dtype, has_self, option_defaults
from .traits import RANDOM
from .tree import Text

# Those of a factory whose options are resolved for it.
_DENSE_KEYS = (*(name for name, key in DISPATCH_KEYS.items() if key.is_dense), ANY_DEVICE)
_FLOORS: dict[str, bool | int | float] = {"bool": False, "int": 0, "float": 0.0}


def define(entry: Entry) -> Definition:
    is_described = not entry.fields.keys().isdisjoint(DEFINING_KEYS)
    dispatch = _dispatch(entry, _DENSE_KEYS if is_described else DISPATCH_KEYS)
    if "kernel" not in entry.fields and "dispatch" not in entry.fields:
        if entry.is_opmints or (entry.is_factory and "doc" in entry.fields):
            remedy = "Add a `kernel`, a `dispatch` or a `forward`."
            entry.errors.append(entry.func.error("nothing computes this operator", remedy))
        # As in PyTorch, the kernel then has the operator's own name.
        name = entry.schema.name + "_out" * bool(entry.schema.outs)
        dispatch = {IMPLICIT: name if is_kernel_name(name) else function_name(name)}
    # A kernel for every device is one of PyTorch's only if the entry is written as PyTorch's are.
    resolved = {ANY_DEVICE} if entry.is_opmints else set()
    is_dense = all(DISPATCH_KEYS[key].is_dense or key in resolved for key in dispatch)
    if not entry.is_factory:
        _check_reachable(entry, dispatch)
        return Definition(entry.schema, None, dispatch, DTYPES, (), is_direct=True)
    kernel = _kernel(entry)
    takes_generator = any(each.type.base == "Generator" for each in entry.schema.arguments)
    is_tagged = "tags" in entry.fields and RANDOM in (word.value for word in entry.words("tags"))
    return Definition(
        entry.schema,
        kernel,
        dispatch,
        _dtypes(entry),
        _dtype_from(entry),
        _arrangement(entry, "strides", [MEMORY_FORMAT.name]),
        _arrangement(entry, "dim_order", [MEMORY_FORMAT.name, "strides"]),
        is_random=bool(kernel and kernel.kernel.draws)
        or bool(dispatch and (takes_generator or is_tagged)),
        is_direct=not (is_described or is_dense),
    )


def _check_reachable(entry: Entry, dispatch: dict[str, str]) -> None:
    """Without a tensor or options, the dispatcher cannot choose a device's kernel."""
    has_tensor = any(each.type.base == "Tensor" for each in entry.schema.arguments)
    if dispatch and not has_tensor and dispatch.keys().isdisjoint(COMPOSITES):
        missing = [name for name in OPTION_NAMES if not entry.schema.argument(name)]
        lacks = f", and this lacks {', '.join(missing)}" if missing else ", and returns one tensor"
        message = f"no tensor says which kernel to call. A factory takes all four options{lacks}"
        remedy = f"End the arguments with `*, ...`, or use the key `{ANY_DEVICE}`."
        entry.errors.append(entry.func.error(message, remedy))


def _kernel(entry: Entry) -> Schedule | None:
    text = entry.text("kernel")
    if not text:
        return None
    mistakes: list[Mistake] = []
    kernel = None
    if entry.parsed:
        kernel = lower(text.value, inputs(entry.schema), mistakes)
    else:
        with collect(mistakes):
            Source(text.value).parse()
    scheduled = schedule(kernel) if kernel else None
    if scheduled and len(scheduled.captures) > MAX_CAPTURES:
        too_many = f"the loop uses more than {MAX_CAPTURES} values from outside it"
        mistakes.append(Mistake(0, too_many, "Pass them as a list."))
    entry.errors.extend(map(text.locate, mistakes))
    return scheduled


def _dispatch(entry: Entry, allowed: Collection[str]) -> dict[str, str]:
    dispatch = {}
    for keys, kernel in entry.mapping("dispatch").values():
        name = kernel.value if isinstance(kernel, Text) else ""
        if not is_kernel_name(name) and not entry.schema.name.startswith("__"):
            remedy = "Give a plain C++ name, in lower case, without a namespace."
            entry.errors.append(kernel.error("this cannot name a C++ function", remedy))
        for key in keys.words() or [keys]:
            if key.value not in DISPATCH_KEYS:
                remedy = suggest(key.value.upper(), allowed, suggest(key.value, allowed))
                entry.errors.append(key.error(f"unknown dispatch key `{key.value}`", remedy))
            elif key.value not in allowed:
                message = f"`{key.value}` cannot stand beside `kernel`, `dtypes` and their kin"
                entry.errors.append(key.error(message, f"Use one of: {', '.join(allowed)}."))
            elif key.value in dispatch:
                entry.errors.append(key.error(f"`{key.value}` has two kernels", "Remove one."))
            else:
                dispatch[key.value] = name
    composites = [key for key in dispatch if key in COMPOSITES]
    if len(composites) > 1:
        message = f"`{composites[0]}` and `{composites[1]}` both serve every device"
        entry.errors.append(entry.fields["dispatch"][0].error(message, "Keep one."))
    return dispatch


def _dtypes(entry: Entry) -> tuple[Dtype, ...]:
    words = entry.words("dtypes")
    unknown = [word for word in words if word.value not in DTYPE_NAMES]
    for word in unknown:
        remedy = suggest(word.value, DTYPE_NAMES)
        entry.errors.append(word.error(f"unknown dtype `{word.value}`", remedy))
    if unknown or not words or not entry.parsed:
        return DTYPES
    listed = {dtype for word in words for dtype in DTYPE_NAMES[word.value]}
    dtypes = tuple(dtype for dtype in DTYPES if dtype in listed)
    schema = entry.schema
    chosen = option_defaults(schema).get(DTYPE.name) or "dtype_from" in entry.fields
    if not (
        chosen
        or has_self(schema)
        or schema.argument(OUT.name)
        or DTYPE_NAMES["float32"][0] in listed
    ):
        entry.errors.append(
            words[0].error(
                "these dtypes leave out float32, which a call without `dtype` asks for",
                f"Give the schema a default, as in `*, dtype={dtypes[-1].name}, ...`.",
            )
        )
    return dtypes


def check_default_dtype(entry: Entry, definition: Definition) -> None:
    default, option = default_dtype(entry.schema), entry.schema.argument(DTYPE.name)
    if option and option.default and default and default not in definition.dtypes:
        message = f"the default, {default.name}, is not among this operator's dtypes"
        mistake = Mistake(option.default.offset, message, "Change it, or add it to `dtypes`.")
        entry.errors.append(entry.func.locate(mistake))


def _dtype_from(entry: Entry) -> tuple[Argument | bool | int | float, ...]:
    scalars = {each.name: each for each in entry.schema.arguments if each.type == Type("Scalar")}
    known: dict[str, Argument | bool | int | float] = {**_FLOORS, **scalars}
    words = entry.words("dtype_from") if entry.parsed else []
    for word in words:
        if word.value not in known:
            message = f"`{word.value}` is neither a Scalar argument nor a Python type"
            entry.errors.append(word.error(message, suggest(word.value, known)))
    if words and default_dtype(entry.schema):
        message = "the schema's default for `dtype` leaves nothing to infer"
        entry.errors.append(words[0].error(message, "Remove it, or `dtype_from`."))
    return tuple(known[word.value] for word in words if word.value in known)


def _arrangement(entry: Entry, key: str, rivals: list[str]) -> Argument | None:
    """The argument that `strides` or `dim_order` names."""
    text = entry.text(key)
    if not text or not entry.parsed:
        return None
    argument = entry.schema.argument(text.value)
    if not argument or argument.type.plain not in ("int[]", "SymInt[]") or argument.type.optional:
        message = f"`{text.value}` is not an `int[]` or `SymInt[]` argument"
        entry.errors.append(text.error(message, f"Name the argument that holds the {key}."))
    for rival in rivals:
        if entry.schema.argument(rival) if rival == MEMORY_FORMAT.name else rival in entry.fields:
            message = f"`{key}` and `{rival}` both decide the strides"
            entry.errors.append(text.error(message, "Keep one."))
    return argument
