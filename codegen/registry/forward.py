"""The `forward` key: an operator that is a call of another."""

import ast
from collections.abc import Iterable

from ..diagnostics import Mistake
from ..kernel.sizes import arguments_of_sizes
from ..kernel.syntax import Source
from ..schema.model import Argument, Literal, Schema, Type
from ..schema.options import inputs
from ..schema.types import accepts, coerce, concrete
from .model import Binding, Definition, ItemOf, ShapeOf

_FORM = "Write a call, as in `forward: arange.start_step(0, end)`."
SHAPE_TYPE = Type("SymInt", is_list=True)


class Forward:
    """Raises `Mistake`, at offsets of `text`."""

    def __init__(self, text: str) -> None:
        self._source = Source(text)
        match self._source.parse().body:
            case [ast.Expr(ast.Call(ast.Name() | ast.Attribute(ast.Name())) as call)]:
                self._call = call
                self.target = ast.unparse(call.func)
            case _:
                raise Mistake(0, "this is not a call of an operator", _FORM)

    def bind(self, schema: Schema, target: Schema) -> dict[str, Binding]:
        """What `schema` passes for each input of `target`."""
        call, mistake = self._call, self._source.mistake
        wanted = {argument.name: argument for argument in inputs(target)}
        positional = [name for name, argument in wanted.items() if not argument.keyword_only]
        takes = f"It takes: {', '.join(map(str, wanted.values())) or 'nothing'}."
        if len(call.args) > len(positional):
            raise mistake(
                call.args[len(positional)], f"too many arguments for `{self.target}`", takes
            )
        given = dict(zip(positional, call.args, strict=False))
        for keyword in call.keywords:
            if keyword.arg not in wanted or keyword.arg in given:
                shown = keyword.arg or "**"
                raise mistake(keyword, f"`{self.target}` cannot take `{shown}` here", takes)
            given[keyword.arg] = keyword.value
        bindings = {}
        for name, argument in wanted.items():
            if name in given:
                bindings[name] = self._binding(given[name], schema, argument)
            elif argument.default:
                bindings[name] = coerce(argument.type, argument.default.value)
            else:
                raise mistake(call, f"`{self.target}` needs `{name}`", takes)
        return bindings

    def _binding(self, node: ast.expr, schema: Schema, wanted: Argument) -> Binding:
        own = {argument.name: argument for argument in inputs(schema)}
        match node:
            case ast.Name(name) if name in own:
                if _converts(own[name].type, wanted.type):
                    return own[name]
            case ast.Attribute(ast.Name(name), "shape") if name in own:
                if own[name].type == Type("Tensor") and _converts(SHAPE_TYPE, wanted.type):
                    return ShapeOf(own[name])
            case ast.Call(ast.Attribute(ast.Name(name), "item"), [], []) if name in own:
                if own[name].type == Type("Tensor") and wanted.type == Type("Scalar"):
                    return ItemOf(own[name])
            case _:
                value = self._literal(node, own)
                if accepts(wanted.type, value):
                    return coerce(wanted.type, value)
        message = f"this cannot be passed for `{wanted}`"
        raise self._source.mistake(
            node, message, "Pass a real literal or an argument, of its type."
        )

    def _literal(self, node: ast.expr, names: Iterable[str]) -> Literal:
        if ast.unparse(node) in ("inf", "-inf"):
            return float(ast.unparse(node))
        try:
            value: Literal = ast.literal_eval(node)
            str(value).encode()
        except OverflowError, TypeError, ValueError:
            raise self._source.mistake(
                node,
                "only an argument, a tensor's `.shape` or `.item()`, or a literal can be forwarded",
                f"The arguments are: {', '.join(names) or 'none'}. To compute, write a `kernel`.",
            ) from None
        return tuple(value) if isinstance(value, list) else value


def _converts(given: Type, wanted: Type) -> bool:
    if given.optional > wanted.optional or wanted.length not in (None, given.length):
        return False
    source, target = concrete(given).plain, concrete(wanted).plain
    is_number = not given.optional and source in ("bool", "int", "float")
    return source == target or (is_number and target == "Scalar")


def check_items(definition: Definition, bindings: dict[str, Binding]) -> None:
    """A fake tensor has no element to give."""
    deciding = definition.kernel and arguments_of_sizes(definition.kernel.kernel)
    for name, binding in bindings.items():
        if isinstance(binding, ItemOf) and deciding and name in deciding:
            message = f"an element cannot decide a size, and `{name}` does"
            raise Mistake(0, message, f"Make `{binding.tensor.name}` a Scalar.")


def compose(inner: dict[str, Binding], outer: dict[str, Binding]) -> dict[str, Binding]:
    """`inner`, with the arguments that it names replaced by what `outer` passes for them."""

    def replaced(binding: Binding) -> Binding:
        if isinstance(binding, ShapeOf | ItemOf):
            tensor = outer[binding.tensor.name]
            assert isinstance(tensor, Argument)
            return type(binding)(tensor)
        return outer[binding.name] if isinstance(binding, Argument) else binding

    return {name: replaced(binding) for name, binding in inner.items()}


def unchanged(schema: Schema) -> dict[str, Binding]:
    return {argument.name: argument for argument in inputs(schema)}
