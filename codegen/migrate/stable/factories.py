"""The rule for calls to a factory. No option is dropped: one that cannot be spelled stops it."""

from collections.abc import Sequence
from dataclasses import dataclass

from tree_sitter import Node

from ...schema.options import OPTION_NAMES
from ..cpp.calls import Call, bare
from ..cpp.inference import type_of
from ..cpp.kinds import NULLOPT
from ..cpp.options import FORMAT, REQUIRES_GRAD, UNSET, Options, Text, Value, fill, listed, spans
from ..cpp.purity import is_pure
from ..cpp.settings import of_tensor
from ..cpp.unit import Unit, covers, span_of
from ..cpp.unpack import Unpacker
from ..edits import Edit, unquoted
from ..sites import SAFE, Manual, Site, Verdict, unsafe
from .values import as_double, kind_of
from .vocabulary import HEADERS, STABLE, TENSOR, respelled

RULE = "stable-factory"
_FILLS = {"empty": "", "zeros": "0", "ones": "1", "full": None}
FREE = (*_FILLS, *(f"{each}_like" for each in _FILLS), "from_blob")
MEMBERS = tuple(f"new_{each}" for each in _FILLS)
_META = "c10::typeMetaToScalarType("


@dataclass
class _Factory:
    unit: Unit
    unpack: Unpacker
    call: Call
    verdict: Verdict = SAFE
    # What the old call evaluates for its options.
    operands: tuple[Node, ...] = ()

    def doubt(self, verdict: Verdict) -> None:
        self.verdict = max(self.verdict, verdict)

    def options(self, given: Sequence[Node]) -> dict[str, Text]:
        """From a TensorOptions and perhaps a memory format, or from split arguments."""
        if len(given) >= len(OPTION_NAMES):
            options, explicit = Options(), dict(zip((*OPTION_NAMES, FORMAT), given, strict=False))
        else:
            options = self.unpack(given[0]) if given else Options()
            explicit = dict(zip([FORMAT], given[1:], strict=False))
        for setting, node in explicit.items():
            if type_of(self.unit, node) != NULLOPT and self.unit.text(node) != "{}":
                options = options.set(setting, Value((node,)), node)
        self.operands += options.operands
        return {
            setting: self._spelled(setting, value)
            for setting, value in options.values.items()
            if setting in OPTION_NAMES
            or (setting in (FORMAT, REQUIRES_GRAD) and options.may_have(setting, self.unit.program))
        }

    def _spelled(self, setting: str, value: Value) -> Text:
        text = value.text[1:-1] if value.text[0] == _META else value.text
        text = tuple(respelled(each) if isinstance(each, str) else each for each in text)
        words = "".join(each for each in text if isinstance(each, str))
        if any(each in words for each in ("_opt()", "at::", "c10::", "requires_grad()")):
            raise Manual(
                f"The {setting} cannot be read from these options, and the stable ABI has no "
                "TensorOptions. Pass each option by itself."
            )
        return text

    def source_of(self, options: dict[str, Text]) -> Text | None:
        """The tensor whose options they are, where `new_empty` would fill in the same."""
        match options.get("layout"):
            case (Node() as tensor, str(getter)) if getter in (".layout()", "->layout()"):
                own = of_tensor(tensor, getter.removesuffix("layout()")).values
                if FORMAT not in options and options.keys() >= own.keys():
                    for setting in [each for each in own if options[each] == own[each].text]:
                        del options[setting]
                    return ("*", tensor) if getter.startswith("->") else (tensor,)
        return None

    def made(
        self,
        stem: str,
        size: Text,
        value: Node | None,
        options: dict[str, Text],
        source: Text | None,
    ) -> Text:
        trailing = [options.get(each, (UNSET,)) for each in (*OPTION_NAMES, FORMAT)]
        while trailing and trailing[-1] == (UNSET,):
            trailing.pop()
        filler = (value,) if value else (_FILLS[stem] or "",)
        if source:
            name = "new_zeros" if stem == "zeros" else "new_empty"
            text = _stable(name, source, size, *trailing)
            return text if stem in ("empty", "zeros") else _stable("fill_", text, filler)
        if stem == "empty" or FORMAT in options:
            text = _stable("empty", size, *trailing)
            return text if stem == "empty" else _stable("fill_", text, filler)
        return _stable("full", size, filler, *trailing)

    def translated(self) -> Text:
        call = self.call
        if call.name == "from_blob":
            return self._from_blob()
        stem = call.name.removeprefix("new_").removesuffix("_like")
        count = 1 + (stem == "full")
        if len(call.arguments) < count:
            raise Manual("This call has too few arguments to be torch's. Translate it by hand.")
        first, value = call.arguments[0], call.arguments[1] if stem == "full" else None
        options = self.options(call.arguments[count:])
        grad = options.pop(REQUIRES_GRAD, None)
        if value and call.name == "full" and "dtype" not in options:
            options |= self._inferred(value)
        if value:
            self.doubt(as_double(self.unit, value, self._written(options.get("dtype", ()))))
        if call.receiver:
            source: Text = ("*", call.receiver) if call.access == "->" else (call.receiver,)
            text = self.made(stem, (first,), value, options, source)
        elif call.name.endswith("_like"):
            text = self._like(stem, first, value, options)
        else:
            text = self.made(stem, (first,), value, options, self.source_of(options))
        if grad and call.qualifier[:1] == ("torch",):
            return fill(f"{TENSOR}({{}}.set_requires_grad({{}}))", text, grad)
        if grad:
            raise Manual("`at::` ignores or refuses requires_grad. Remove it, and run again.")
        return text

    def _inferred(self, value: Node) -> dict[str, Text]:
        """`full` takes its dtype from its value, and the stable one would not."""
        if not (kind := kind_of(self.unit, value)):
            raise Manual("`full` infers its dtype from this value. Give it one, and run again.")
        return {} if kind == "Float" else {"dtype": (f"{HEADERS}::ScalarType::{kind}",)}

    def _written(self, text: Text) -> str:
        spelled = (each if isinstance(each, str) else self.unit.text(each) for each in text)
        return respelled("".join(spelled))

    def _like(self, stem: str, tensor: Node, value: Node | None, options: dict[str, Text]) -> Text:
        own, written = of_tensor(tensor, ".").values, self._written
        options = {
            setting: text
            for setting, text in options.items()
            if not (setting in own and written(text) == written(own[setting].text))
            and not written(text).endswith("::Preserve")
        }
        if not options:
            text = _stable("empty_like", (tensor,))
            filler = (value,) if value else (_FILLS[stem] or "",)
            return text if stem == "empty" else _stable("fill_", text, filler)
        self.operands += (tensor,)
        size = fill(
            "{}.sizes()",
            (tensor,) if bare(tensor).type != "pointer_expression" else ("(", tensor, ")"),
        )
        if written(options.get(FORMAT, ())).endswith("::Contiguous"):
            del options[FORMAT]
        elif FORMAT in options:
            return self.made(stem, size, value, {k: v.text for k, v in own.items()} | options, None)
        else:
            self.doubt(
                unsafe(
                    "The stable `empty_like` takes no options, so the result is contiguous "
                    "where it had the strides of the tensor."
                )
            )
        return self.made(stem, size, value, options, (tensor,))

    def _from_blob(self) -> Text:
        unit, (data, *rest) = self.unit, self.call.arguments
        if not rest:
            raise Manual("This call has too few arguments to be torch's. Translate it by hand.")
        sizes, *rest = rest
        strides: Text | None = None
        if rest and (rest[0].type == "initializer_list" or "stride" in unit.text(rest[0]).lower()):
            strides = (rest.pop(0),)
        deleter = [(rest.pop(0),)] if rest and rest[0].type == "lambda_expression" else []
        if len(rest) > 1:
            raise Manual("opmint cannot tell which argument is which. Translate it by hand.")
        options = self.options(rest)
        if extra := options.keys() - {"dtype", "layout", "device"}:
            raise Manual(f"The stable `from_blob` takes no {min(extra)}. Translate it by hand.")
        if "dtype" not in options:
            self.doubt(unsafe("It needs a dtype, so float32 stands for torch's default one."))
        dtype = options.get("dtype", (f"{HEADERS}::ScalarType::Float",))
        device = options.get("device", (f"{HEADERS}::DeviceType::CPU",))
        placed = [strides or self._contiguous(sizes), device, dtype, *deleter]
        layout = [("0",), options["layout"]] if "layout" in options else []
        return _stable("from_blob", (data,), (sizes,), *placed, *layout)

    def _contiguous(self, sizes: Node) -> Text:
        if sizes.type != "initializer_list":
            raise Manual("The stable `from_blob` needs strides. Pass them, and run again.")
        items = sizes.named_children
        self.operands += tuple(items[1:])
        # As in torch, an empty dimension counts as one of a single element.
        factors: list[Text] = [
            (each,)
            if self.unit.text(each).isdigit() and int(self.unit.text(each))
            else ("std::max<int64_t>(", each, ", 1)")
            for each in items
        ]
        products = (factors[place + 1 :] or [("1",)] for place in range(len(items)))
        strides = [fill(" * ".join(["{}"] * len(each)), *each) for each in products]
        return ("{", *(listed(strides) if strides else ()), "}")


def _stable(name: str, *arguments: Text) -> Text:
    return fill(f"{STABLE}::{name}({{}})", listed(list(arguments)))


def factory_site(unit: Unit, unpack: Unpacker, call: Call) -> Site:
    """Raises `Manual`."""
    if any(each.type == "parameter_pack_expansion" for each in call.arguments):
        raise Manual("A parameter pack hides which argument is which. Translate it by hand.")
    factory = _Factory(unit, unpack, call)
    text = factory.translated()
    for operand in factory.operands:
        nodes = (each for each in text if isinstance(each, Node))
        times = sum(covers(each, operand) or covers(operand, each) for each in nodes)
        if times != 1 and not is_pure(unit, operand):
            raise Manual("An operand may have side effects. Put it into a variable, and run again.")
        if (
            times != 1
            and (macro := unit.macro_at(operand.start_byte))
            and unit.text(operand) in (macro.parameters or ())
        ):
            factory.doubt(unsafe("The macro would evaluate a parameter more or less often."))
    span, parts = span_of(call.node), spans(text)
    comments = unquoted(unit.comments_in(span), parts)
    kept = (each for comment in comments for each in (comment, unit.source.line_break(span.start)))
    message = factory.verdict.reason or f"`{call.name}` becomes a call of the stable ABI."
    return Site(span, RULE, factory.verdict.safety, message, (Edit(span, (*kept, *parts)),))
