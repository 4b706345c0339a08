"""The rules for torch's macros: checks, dispatch on a dtype, and registration."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import batched, chain

from ...emit.cpp import string
from ..cpp.calls import arguments_at
from ..cpp.declarations import Function, functions_named
from ..cpp.kinds import Kind
from ..cpp.program import macros_named
from ..cpp.type_names import parameter_type
from ..cpp.unit import Unit, remembered
from ..edits import Edit, Parts, Span
from ..sites import SAFE, Manual, Safety, Site, Verdict, unsafe
from .deduction import types_in
from .members import can_be_printed

CHECK_RULE, DISPATCH_RULE, LIBRARY_RULE = "stable-check", "stable-dispatch", "stable-registration"
_MACRO = re.compile(r"\b(?:(?:TORCH|AT|C10|CAFFE)_[A-Z\d_]+|PYBIND11_MODULE)\b")
# What torch/headeronly defines, or the build does.
_KEPT = re.compile(
    r"TORCH_(BOX|(TARGET_|FEATURE_|ABI_)?VERSION\w*|ERROR_CODE_CHECK|EXTENSION_NAME|SUCCESS)"
    r"|AT_(WRAP|EXPAND|\w+_TYPES(_AND_COMPLEX|_V2)?)"
    r"|C10_((UN)?LIKELY|HOST\w*|DEVICE|ALWAYS_INLINE|NOINLINE|RESTRICT|EXPORT|WARP_SIZE|LAUNCH\w*)"
)
_CHECKS = ("TORCH_CHECK", "TORCH_INTERNAL_ASSERT", "AT_ASSERT", "AT_ASSERTM")
_TYPED_CHECK = re.compile(r"TORCH_CHECK_(VALUE|INDEX|TYPE|NOT_IMPLEMENTED)")
_RENAMED = {
    "C10_CUDA_CHECK": "STD_CUDA_CHECK",
    "AT_CUDA_CHECK": "STD_CUDA_CHECK",
    "C10_CUDA_KERNEL_LAUNCH_CHECK": "STD_CUDA_KERNEL_LAUNCH_CHECK",
}
_GROUPS = {
    "FLOATING_TYPES": ["FLOATING"],
    "INTEGRAL_TYPES": ["INTEGRAL"],
    "ALL_TYPES": ["ALL"],
    "COMPLEX_TYPES": ["COMPLEX"],
    "FLOATING_AND_COMPLEX_TYPES": ["FLOATING", "COMPLEX"],
    "ALL_TYPES_AND_COMPLEX": ["ALL", "COMPLEX"],
}
_DISPATCH = re.compile(rf"AT_DISPATCH_({'|'.join(_GROUPS)})(?:_AND(\d?|_HALF))?")
_LIBRARY = re.compile(r"TORCH_LIBRARY(_IMPL|_FRAGMENT)?")
_FUNCTION = re.compile(r"\s*(?:TORCH_FN\s*\(\s*&?|&)?\s*([\w:]+(?:<[^()]*>)?)\s*\)?\s*")
_DANGLING = re.compile(r"optional\s*<[^>]*string_view")
_ELSE = re.compile(r"(?:[\s\\;]|#.*\n)*else\b")
_LEAKS = unsafe(
    "torch's stable header leaks a copy of each `str` argument on every call. "
    "Pass an `int` instead, if the operator is called often."
)
_UNBOXED = re.compile(r"\b(Scalar|Generator|Storage|Stream|Dict|Any)\b")


def macro_sites(unit: Unit) -> Iterator[Site]:
    for match in _MACRO.finditer(unit.code):
        name, span = match[0], Span(*match.span())
        is_tested = unit.is_directive(span.start) and not unit.macro_at(span.start)
        if (
            is_tested
            or (_KEPT.fullmatch(name) and "DISPATCH" not in name)
            or macros_named(unit, name)
        ):
            continue
        rule = LIBRARY_RULE if _LIBRARY.match(name) or name[0] == "P" else CHECK_RULE
        rule = DISPATCH_RULE if "DISPATCH" in name else rule
        try:
            edit, verdict = _translated(unit, name, span)
            message = verdict.reason or f"`{name}` gets its stable form."
            yield Site(span, rule, verdict.safety, message, (edit,))
            if _LIBRARY.fullmatch(name):
                yield from _registrations(unit, span)
        except Manual as error:
            yield Site(span, rule, Safety.MANUAL, str(error))


def _translated(unit: Unit, name: str, span: Span) -> tuple[Edit, Verdict]:
    if name in _RENAMED:
        return Edit(span, (_RENAMED[name],)), SAFE
    if _LIBRARY.fullmatch(name):
        macro, end = unit.macro_at(span.start), arguments_at(unit, span.end)[1]
        if macro and not unit.code[end:].lstrip(" \t\r\n\\").startswith("{"):
            raise Manual("This macro hides a library's kernels. Write its uses out, and run again.")
        return Edit(span, (f"STABLE_{name}",)), SAFE
    if name in (*_CHECKS, "AT_ERROR") or _TYPED_CHECK.fullmatch(name):
        return _check(unit, name, span)
    if dispatch := _DISPATCH.fullmatch(name):
        return _dispatch(unit, dispatch, span), SAFE
    if name == "PYBIND11_MODULE":
        raise Manual(
            "pybind11 cannot pass stable tensors. Register with TORCH_LIBRARY, and run again."
        )
    raise Manual(f"The stable ABI has no `{name}`. Translate it by hand.")


def _check(unit: Unit, name: str, span: Span) -> tuple[Edit, Verdict]:
    arguments, end = arguments_at(unit, span.end)
    for each in arguments[name != "AT_ERROR" :]:
        if not can_be_printed(types_in(unit, each)):
            raise Manual("STD_TORCH_CHECK cannot print sizes, a device or a tensor. Print numbers.")
    edit = Edit(span, ("STD_TORCH_CHECK",))
    if name == "AT_ERROR":
        edit = Edit(Span(span.start, arguments[0].start), ("STD_TORCH_CHECK(false, ",))
    elif len(arguments) == 1 and (message := _condition_as_message(unit, arguments[0])):
        # The old macro showed the condition, and the new one would show nothing.
        parts = (*edit.parts, Span(span.end, end - 1), ", ", *message, ")")
        edit = Edit(Span(span.start, end), parts)
    # The old macro was one statement with its `;`, where the new one is an `if` without it.
    if name.startswith("AT_") and _is_before_else(unit, end):
        parts = ("do { ", *edit.parts, Span(edit.span.end, end), "; } while (false)")
        edit = Edit(Span(span.start, end), parts)
    is_typed = _TYPED_CHECK.fullmatch(name)
    return edit, unsafe("Python would get a plain RuntimeError.") if is_typed else SAFE


def _condition_as_message(unit: Unit, condition: Span) -> Parts:
    """Nothing where a macro may hold a message already."""
    code, macro = unit.code[slice(*condition)].strip(), unit.macro_at(condition.start)
    is_variadic = macro and unit.code.endswith(("...)", "... )"), 0, macro.body.start)
    if unit.directive_in(condition) or macros_named(unit, code) or is_variadic:
        return ()
    if macro:
        return '"Expected " C10_STRINGIZE(', condition, ') " to be true, but got false."'
    cuts = [condition.start, *chain(*unit.comments_in(condition)), condition.end]
    text = " ".join(unit.source.text[slice(*each)] for each in batched(cuts, 2, strict=True))
    return (string(f"Expected {' '.join(text.split())} to be true, but got false."),)


@remembered(False)
def _is_before_else(unit: Unit, end: int) -> bool:
    """Whether `else` follows, there or at a use of a macro that ends there."""
    if not (macro := unit.macro_at(end - 1)):
        return bool(_ELSE.match(unit.code, end))
    if (rest := unit.code[end : macro.body.end]).strip(" \t\r\n\\;"):
        return bool(_ELSE.match(rest))
    for user in unit.program.mentioning(macro.name):
        for offset in user.uses(macro.name):
            with suppress(Manual):
                after = offset + len(macro.name)
                after = arguments_at(user, after)[1] if macro.parameters else after
                if _is_before_else(user, after):
                    return True
    return False


def _dispatch(unit: Unit, name: re.Match[str], span: Span) -> Edit:
    arguments, end = arguments_at(unit, span.end)
    count = 0 if name[2] in (None, "_HALF") else int(name[2] or 1)
    if len(arguments) < count + 3:
        raise Manual("Another macro hides the arguments. Translate it by hand.")
    dtype, label, body = arguments[count], arguments[count + 1], arguments[count + 2]
    last = len(unit.code[: end - 1].rstrip(" \t\r\n\\"))
    types: list[Parts] = [(f"AT_EXPAND(AT_{each}_TYPES)",) for each in _GROUPS[name[1]]]
    types += [("torch::headeronly::ScalarType::Half",)] * (name[2] == "_HALF")
    types += ((each,) for each in arguments[:count])
    # torch's AT_WRAP is expanded too early here to hide the commas of a kernel launch.
    is_wrapped = unit.code[body.start] == "(" and unit.after_parentheses(body.start) == last
    opening, closing = ("", "") if is_wrapped else "()"
    return Edit(
        Span(span.start, end),
        (
            *("THO_DISPATCH_V2", Span(span.end, arguments[0].start), Span(dtype.start, label.end)),
            *(Span(label.end, body.start), opening, Span(body.start, last), closing),
            *(part for each in types for part in (", ", *each)),
            Span(last, end),
        ),
    )


def _registrations(unit: Unit, macro: Span) -> Iterator[Site]:
    arguments, end = arguments_at(unit, macro.end)
    block = unit.node_at(unit.code.find("{", end)).parent
    library = re.escape(unit.code[slice(*arguments[-1])].strip())
    pattern = re.compile(rf"(?:\b{library}|\))\s*\.\s*(\w+)(?=\s*[(<])")
    for match in pattern.finditer(unit.code, end, block.end_byte if block else end):
        span = Span(*match.span(1))
        try:
            yield from filter(None, [_registration(unit, match[1], span)])
        except Manual as error:
            yield Site(span, LIBRARY_RULE, Safety.MANUAL, str(error))


def _registration(unit: Unit, method: str, span: Span) -> Site | None:
    arguments, _ = arguments_at(unit, span.end)
    if method == "def" and len(arguments) == 1:
        if lacking := _UNBOXED.search(unit.source.text, *arguments[0]):
            raise Manual(
                f"The stable ABI passes no `{lacking[0]}`. Use `int`, `float` or `Tensor`."
            )
        return None
    if method == "def":
        raise Manual("A stable `def` takes only a schema. Write it out, and `impl` the kernel.")
    function = _FUNCTION.fullmatch(unit.code, *arguments[-1])
    if method != "impl" or len(arguments) != 2 or not function:
        raise Manual("A stable library takes `impl(name, function)`, under the block's own key.")
    declared = functions_named(unit, function[1].partition("<")[0].rpartition(":")[2])
    safety, reason = max(map(_boxing, declared), default=SAFE)
    edit = Edit(arguments[-1], ("TORCH_BOX(&", Span(*function.span(1)), ")"))
    return Site(span, LIBRARY_RULE, safety, reason or "The kernel is boxed.", (edit,))


def _boxing(kernel: Function) -> Verdict:
    """Raises `Manual`."""
    if "&" in kernel.returns:
        raise Manual("A boxed kernel cannot return a reference. Return the tensor by value.")
    if _DANGLING.search(kernel.unit.code, *kernel.head):
        raise Manual("A boxed kernel's optional string_view would dangle. Take a std::string.")
    if kernel.unit.uses("noexcept", kernel.head):
        raise Manual("A boxed kernel cannot be `noexcept`. Remove that, and run again.")
    types = (parameter_type(kernel.unit, each) for each in kernel.parameters)
    return _LEAKS if any(each and each.kind == Kind.STRING for each in types) else SAFE
