"""The rule for legacy constructors: `torch.FloatTensor`, `torch.Tensor` and `x.new`."""

import math

import libcst as cst

from ..edits import Span
from ..sites import SAFE, Manual, Verdict, unsafe
from .creation import Context, Creation, Torch, default_dtypes, positional, spelled
from .factories import namesake_doubt
from .kinds import Kind
from .values import method_of
from .vocabulary import CASTS, FACTORIES, OVERWRITES, TENSOR_TYPES, Nature, legacy_type

RULE = "legacy-constructor"

_FILLS = ("zero_", "fill_")

_ALIASES = unsafe("It shares an array's memory where the dtypes agree, but the new one copies.")
_ARRAY_SHAPE = unsafe("A tensor's shape gives a size, but an array's is a tuple and gives data.")
_DEFAULT_TYPE = unsafe("The program sets the default tensor type, so this may be on a GPU.")
_GRADIENT = unsafe("The value may be a tensor, whose gradient `full` would lose.")
_NO_DEVICE = unsafe("With `device=None`, the new tensor would follow `with torch.device(...)`.")
_NO_TENSOR = unsafe("Nothing shows that `new` is called on a tensor.")
_PERHAPS_DATA = unsafe("The argument is taken for a size, as the tensor is filled. It may be data.")
_SCALAR = unsafe("`tolist` of a scalar gives a number, which meant a size.")
_UNPACKED = unsafe("`*` may unpack to nothing, or to one argument that is data and no size.")


def legacy_creation(context: Context, call: cst.Call) -> Creation | None:
    """Raises `Manual`."""
    creation = _of_type(context, call) or _of_new(context, call)
    keywords = {each.keyword.value for each in call.args if each.keyword}
    if creation and (keywords - {"data", "device"} or any(each.star == "**" for each in call.args)):
        raise Manual("It has keywords that a factory does not take. Rewrite it by hand.")
    return creation and _with_arguments(context, creation)


def _of_type(context: Context, call: cst.Call) -> Creation | None:
    module, meanings = context.module, context.module.names.meanings(call.func)
    types = (each for each in meanings if each.startswith("torch."))
    if not any(each == "torch.Tensor" or each.rpartition(".")[2] in TENSOR_TYPES for each in types):
        if _looks_legacy(context, call.func):
            raise Manual("If this is one of torch's tensor types, use a factory instead.")
        return None
    if len(meanings) > 1:
        raise Manual("Which type this is depends on the run. Choose a dtype and a device instead.")
    (meaning,) = meanings
    creation, device = Creation(call, call, "empty", Nature.CONSTANT, RULE, owner=()), "cpu"
    if meaning == "torch.Tensor":
        verdict = _DEFAULT_TYPE if "tensor_type" in module.program.defaults else SAFE
        creation = creation.having(verdict, dtypes=default_dtypes(module))
    elif known := legacy_type(meaning):
        dtype, device = known
        creation = creation.having(dtypes=(dtype,), keywords={"dtype": spelled(dtype)})
    else:
        raise Manual(f"`{meaning}` makes no plain tensor. Use a factory for its kind instead.")
    if given := creation.given("device"):
        return creation.having(_NO_DEVICE if context.values.may_be_none(given) else SAFE)
    # A legacy constructor ignores `with torch.device(...)`, which a factory obeys.
    return creation.setting(context, "device", (module.string(device, call),))


def _looks_legacy(context: Context, callee: cst.BaseExpression) -> bool:
    """A type that is kept in an attribute, or comes from another of the program's modules."""
    match callee:
        case cst.Attribute(value=cst.Name(value="self"), attr=cst.Name(value=name)):
            return name in TENSOR_TYPES or name == "Tensor"
        case cst.Name(value=name):
            return name in TENSOR_TYPES and bool(context.module.names.meaning(callee))
    return False


def _of_new(context: Context, call: cst.Call) -> Creation | None:
    module, values, func = context.module, context.values, call.func
    if not isinstance(func, cst.Attribute) or func.attr.value != "new":
        return None
    receiver, kinds = func.value, [values.kind(each.value) for each in positional(call)]
    follower = _follower(context, call)
    # `hashlib.new("md5")`, `Image.new(...)`, `cls.new()`
    names = (
        module.names.bindings(receiver.value, receiver) if isinstance(receiver, cst.Name) else ()
    )
    is_class = any(
        isinstance(each.node, cst.ClassDef) or each.name in ("self", "cls") for each in names
    )
    is_other = (is_class or module.names.meaning(receiver)) and follower not in OVERWRITES
    if is_other or Kind.STRING in kinds or values.kind(receiver) not in (None, Kind.TENSOR):
        return None
    is_data = isinstance(receiver, cst.Attribute) and receiver.attr.value in ("data", "weight")
    sizes = (each.value for each in call.args if (method_of(each.value) or "__")[1] == "size")
    has_size = any(map(values.kind, sizes))
    is_used_as_one = has_size or Kind.SIZE in kinds or follower in (*OVERWRITES, *CASTS)
    verdict = SAFE if values.kind(receiver) or is_data or is_used_as_one else _NO_TENSOR
    if verdict != SAFE and "torch" not in module.source.text:
        return None
    verdict = max(verdict, namesake_doubt(context, call))
    owner = Span(module.span(func).start, module.span(func.attr).start)
    return Creation(call, call, "new_empty", Nature.CONSTANT, RULE, verdict, owner=(owner,))


def _follower(context: Context, call: cst.Call) -> str:
    parent = context.module.parent(call)
    return parent.attr.value if isinstance(parent, cst.Attribute) else ""


def _with_arguments(context: Context, creation: Creation) -> Creation:
    """Numbers and a `torch.Size` give the size. Any other sequence gives the data."""
    module, values, arguments = context.module, context.values, positional(creation.call)
    if data := creation.given("data"):
        return _with_data(
            context, creation, data, SAFE if values.kind(data) == Kind.SEQUENCE else _ALIASES
        )
    if not arguments:
        return creation.having(arguments=("0",), sizes=("(0,)",))
    span = Span(module.span(arguments[0]).start, module.span(arguments[-1]).end)
    numbers = ("(", span, ",)" if len(arguments) == 1 else ")")
    kinds = [values.kind(each.value) for each in arguments if not each.star]
    if len(arguments) > 1 and {Kind.SEQUENCE, Kind.SIZE, Kind.TENSOR}.intersection(kinds):
        raise Manual("Its arguments are neither a size nor data. Rewrite it by hand.")
    if len(kinds) > 1 or kinds == [Kind.INT]:
        return creation.having(sizes=numbers)
    if len(kinds) < len(arguments):
        return creation.having(_UNPACKED, sizes=numbers)
    match arguments[0].value, kinds[0]:
        case _, Kind.SIZE:
            return creation.having(sizes=(span,))
        case data, Kind.SEQUENCE | Kind.ARRAY:
            return _with_data(context, creation, data, _ALIASES if Kind.ARRAY in kinds else SAFE)
        case cst.Call(func=cst.Attribute(attr=cst.Name(value="tolist"))) as data, _:
            return _with_data(context, creation, data, _SCALAR)
        case cst.Attribute(attr=cst.Name(value="shape")), _:
            return creation.having(_ARRAY_SHAPE, sizes=(span,))
        case _, None if _follower(context, creation.call) in OVERWRITES:
            return creation.having(_PERHAPS_DATA, sizes=numbers)
    raise Manual(
        "The argument may be a size, data, or a tensor to share memory with. "
        "Use `torch.empty`, `torch.tensor` or `torch.as_tensor`, as it is meant."
    )


def _renamed(creation: Creation, name: str) -> Creation:
    """To another factory of its sort. Those that would infer a dtype are told the default one."""
    nature, prefix, keywords = FACTORIES[name], "new_" * bool(creation.owner), creation.keywords
    if nature == Nature.GIVEN and not prefix and "dtype" not in keywords:
        keywords = {"dtype": (Torch("get_default_dtype()"),), **keywords}
    return creation.having(name=prefix + name, nature=nature, keywords=keywords, sizes=None)


def _with_data(
    context: Context, creation: Creation, data: cst.BaseExpression, verdict: Verdict
) -> Creation:
    return _renamed(creation, "tensor").having(verdict, numbers=context.values.numbers(data))


def fold_fill(context: Context, creation: Creation, call: cst.Call) -> Creation | None:
    """`.zero_()` or `.fill_(value)` on a legacy constructor that was given a size."""
    _, name = method_of(call) or (None, "")
    if name not in _FILLS or creation.sizes is None or creation.has("requires_grad"):
        return None
    if len(call.args) != (name == "fill_") or any(each.star for each in call.args):
        return None
    filled = creation.having(outer=call)
    if not call.args:
        return _renamed(filled, "zeros")
    value = call.args[0].value
    numbers, kind = context.values.numbers(value), context.values.kind(value)
    if numbers in ((0,), (1,)) and math.copysign(1, numbers[0]) > 0:
        return _renamed(filled, "ones" if numbers[0] else "zeros")
    if kind == Kind.TENSOR:
        return None
    verdict = SAFE if numbers or kind in (Kind.INT, Kind.FLOAT, Kind.BOOL) else _GRADIENT
    arguments = (*creation.sizes, ", ", context.module.whole(value))
    return _renamed(filled, "full").having(verdict, arguments=arguments, numbers=numbers)
