"""The rule for legacy constructors: `torch.FloatTensor`, `torch.Tensor` and `x.new`."""

import libcst as cst

from ..edits import Span
from ..sites import SAFE, Manual, Verdict, unsafe
from .creation import Context, Creation, Torch, default_dtypes, positional, spelled
from .module import Text
from .values import Kind, method_of
from .vocabulary import FACTORIES, TENSOR_TYPES, Nature

RULE = "legacy-constructor"

_HOMES = {"torch": "cpu", "torch.cuda": "cuda"}
_FILLS = ("zero_", "fill_")
_DEFAULT_DTYPE = (Torch("get_default_dtype()"),)


def _is_legacy(meaning: str) -> bool:
    return meaning == "torch.Tensor" or (
        meaning.startswith("torch.") and meaning.rpartition(".")[2] in TENSOR_TYPES
    )


def legacy_creation(context: Context, call: cst.Call) -> Creation | None:
    """Raises `Manual`."""
    meanings = context.module.meanings(call.func)
    if any(map(_is_legacy, meanings)):
        if len(meanings) > 1:
            raise Manual(
                "Which tensor type this is depends on the run. Choose a dtype and a device instead."
            )
        creation = _of_type(context, call, meanings.pop())
    elif not (creation := _of_new(context, call)):  # type: ignore[assignment]
        return None
    if any(
        each.star == "**" or (each.keyword and each.keyword.value != "device") for each in call.args
    ):
        raise Manual("It has keywords that a factory does not take. Rewrite it by hand.")
    return _with_arguments(context, creation)


def _of_type(context: Context, call: cst.Call, meaning: str) -> Creation:
    module = context.module
    home, _, name = meaning.rpartition(".")
    if home not in _HOMES:
        raise Manual(
            f"`{meaning}` makes no plain tensor. Use a factory such as `torch.sparse_coo_tensor`."
        )
    creation = Creation(call, call, "empty", Nature.CONSTANT, RULE, owner=())
    if name in TENSOR_TYPES:
        creation = creation.having(
            dtypes=(TENSOR_TYPES[name],), keywords={"dtype": spelled(TENSOR_TYPES[name])}
        )
    else:
        doubt = unsafe("The program sets the default tensor type, so this may be on a GPU.")
        creation = creation.having(
            doubt if "tensor_type" in module.defaults else SAFE, dtypes=default_dtypes(module)
        )
    device = creation.given("device")
    if device:
        return creation.having(
            unsafe("With `device=None`, the new tensor would follow `with torch.device(...)`.")
            if context.values.may_be_none(device)
            else SAFE
        )
    # A legacy constructor ignores `with torch.device(...)`, which a factory obeys.
    return creation.having(
        keywords={**creation.keywords, "device": (module.string(_HOMES[home], call),)}
    )


def _of_new(context: Context, call: cst.Call) -> Creation | None:
    module, values = context.module, context.values
    receiver, name = method_of(call) or (call, "")
    kinds = [values.kind(each.value) for each in positional(call)]
    if name != "new" or values.kind(receiver) not in (None, Kind.TENSOR) or Kind.STRING in kinds:
        return None
    # `hashlib.new`, `Image.new`, `cls.new`
    names = module.bindings(receiver.value, receiver) if isinstance(receiver, cst.Name) else []
    if module.meaning(receiver) or any(
        isinstance(each.node, cst.ClassDef) or each.name in ("self", "cls") for each in names
    ):
        return None
    is_data = isinstance(receiver, cst.Attribute) and receiver.attr.value in ("data", "weight")
    is_tensor = (
        values.kind(receiver)
        or is_data
        or Kind.SIZE in kinds
        or _follower(context, call).endswith("_")
    )
    if not is_tensor and "torch" not in module.source.text:
        return None
    verdict = SAFE if is_tensor else unsafe("Nothing shows that `new` is called on a tensor.")
    assert isinstance(call.func, cst.Attribute)
    owner = Span(module.span(call.func).start, module.span(call.func.attr).start)
    return Creation(call, call, "new_empty", Nature.CONSTANT, RULE, verdict, owner=(owner,))


def _follower(context: Context, call: cst.Call) -> str:
    parent = context.module.parent(call)
    return parent.attr.value if isinstance(parent, cst.Attribute) else ""


def _with_arguments(context: Context, creation: Creation) -> Creation:
    """Numbers and a `torch.Size` give the size. Any other sequence gives the data."""
    module, arguments = context.module, positional(creation.call)
    if not arguments:
        return creation.having(arguments=("0",), sizes=("(0,)",))
    span = Span(module.span(arguments[0]).start, module.span(arguments[-1]).end)
    plain = [each.value for each in arguments if not each.star]
    kind = context.values.kind(plain[0]) if plain else None
    if (
        any(context.values.kind(each) in (Kind.SEQUENCE, Kind.SIZE, Kind.TENSOR) for each in plain)
        and len(arguments) > 1
    ):
        raise Manual("Its arguments are neither a size nor data. Rewrite it by hand.")
    if len(plain) > 1 or kind == Kind.INT:
        return creation.having(sizes=("(", span, "," * (len(arguments) == 1) + ")"))
    if len(plain) < len(arguments):
        doubt = unsafe("`*` may unpack to nothing, or to one argument that is data and no size.")
        return creation.having(doubt, sizes=("(", span, "," * (len(arguments) == 1) + ")"))
    (only,) = plain
    if kind == Kind.SIZE:
        return creation.having(sizes=(span,))
    if kind == Kind.SEQUENCE:
        return _with_data(context, creation, only, SAFE)
    if kind == Kind.ARRAY:
        return _with_data(
            context,
            creation,
            only,
            unsafe("It shares the array's memory where the dtypes agree, but the new one copies."),
        )
    if (method_of(only) or (only, ""))[1] == "tolist":
        return _with_data(
            context,
            creation,
            only,
            unsafe("`tolist` of a scalar gives a number, which meant a size."),
        )
    if isinstance(only, cst.Attribute) and only.attr.value == "shape":
        return creation.having(
            unsafe("A tensor's shape gives a size, but an array's is a tuple and gives data."),
            sizes=(span,),
        )
    if kind is None and _follower(context, creation.call).endswith("_"):
        doubt = unsafe(
            "The argument is taken for a size, since the tensor is filled. It may be data."
        )
        return creation.having(
            doubt, sizes=(span,), keywords=creation.keywords, name=creation.name, numbers=()
        )
    raise Manual(
        "The argument may be a size, data, or a tensor to share memory with. "
        "Use `torch.empty`, `torch.tensor` or `torch.as_tensor`, as it is meant."
    )


def _renamed(creation: Creation, name: str) -> Creation:
    """To another factory of its sort. Those that infer a dtype are told the default one."""
    nature, is_method = FACTORIES[name], creation.name.startswith("new_")
    keywords = creation.keywords
    if nature == Nature.GIVEN and not is_method and "dtype" not in keywords:
        keywords = {"dtype": _DEFAULT_DTYPE, **keywords}
    return creation.having(
        name="new_" * is_method + name, nature=nature, keywords=keywords, sizes=None
    )


def _with_data(
    context: Context, creation: Creation, data: cst.BaseExpression, verdict: Verdict
) -> Creation:
    numbers = context.values.numbers(data)
    return _renamed(creation, "tensor").having(
        verdict, numbers=None if numbers is None else tuple(numbers)
    )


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
    if numbers and repr(float(numbers[0])) in ("0.0", "1.0") and abs(numbers[0]) < 2:
        return _renamed(filled, "ones" if numbers[0] else "zeros")
    # `full` takes no bare number for a size, and no tensor that needs a gradient for a value.
    if creation.numbers is not None or kind == Kind.TENSOR:
        return None
    is_number = numbers or kind in (Kind.INT, Kind.FLOAT, Kind.BOOL)
    arguments: Text = (*creation.sizes, ", ", context.module.whole(value))
    return _renamed(filled, "full").having(
        SAFE
        if is_number
        else unsafe("The value may be a tensor, whose gradient `full` would lose."),
        arguments=arguments,
        numbers=tuple(numbers) if numbers else None,
    )
