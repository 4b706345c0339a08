"""What all the Python files together show, read from their text, since few of them are parsed."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_SETS_DEFAULT = re.compile(r"set_default_(dtype|tensor_type|device)\b")
_WITH = re.compile(r"with\b(?<![^ \t\n]with)[ \t]*(\([^:]*\)[ \t]*|[^\n#]*):|enter_context\((.*)")
_DEVICE_ITEM = re.compile(
    r"(?:^|[(,]|else )\s*(?:\w+\.)*(?<!cuda\.)\w*device\s*(?:[(,)]|as |if |$)"
)
_DEVICE_NAME = re.compile(r"(\w+)(?: =(?:.* else)? \w+\.device\(|: \w+\.device\b)")
_CLASS = re.compile(r"class[ \t]+\w+\((?:[^()]*[.,\s])?Tensor\s*[,)].*(?:\n(?:[ \t].*|\r)?)*")
_SUBCLASS_USE = ("def __torch_function__", "tv_tensors", "MetaTensor")
# The methods that would be taken for a tensor's, with the first parameter after `self`.
_NAMESAKE = re.compile(
    r"def[ \t]+(size|new\w*)\(\s*(?:(?:self|cls)\b[^,)]*,?\s*)?((?:\[[^]]*\]|[^,)])*)"
)


class Namesake(NamedTuple):
    name: str
    # Otherwise only its module has it.
    is_method: bool
    has_arguments: bool


class Program(NamedTuple):
    # Which of torch's defaults it sets: `dtype`, `tensor_type`, `device`.
    defaults: frozenset[str]
    # Each way to call a function of its own that has the name of a tensor's method.
    namesakes: frozenset[Namesake]
    # Whether it has a kind of tensor that makes the results of operations its own kind.
    has_subclass: bool


def program_of(texts: Sequence[str]) -> Program:
    return Program(
        frozenset(each for text in texts for each in _defaults(text)),
        frozenset(each for text in texts for each in _namesakes(text)),
        any(map(_has_subclass, texts)),
    )


def _defaults(text: str) -> Iterator[str]:
    yield from _SETS_DEFAULT.findall(text)
    for items in map("".join, _WITH.findall(text) if "device" in text else ()):
        # The arguments of a call are no items.
        items = re.sub(r"(?<=\w)\((?:[^()]|\([^()]*\))*\)", "()", items).strip()
        is_named = items.isidentifier() and items in _DEVICE_NAME.findall(text)
        if is_named or _DEVICE_ITEM.search(items):
            yield "device"


def _namesakes(text: str) -> Iterator[Namesake]:
    for match in _NAMESAKE.finditer(text):
        before, first = text[max(match.start() - 100, 0) : match.start()], match[2].strip()
        if before.rstrip().endswith(("property", ".setter")):
            continue
        is_method = before.endswith((" ", "\t"))
        if first:
            yield Namesake(match[1], is_method, has_arguments=True)
        if not first or "=" in first or first.startswith("*"):
            yield Namesake(match[1], is_method, has_arguments=False)


def _has_subclass(text: str) -> bool:
    classes = _CLASS.findall(text) if "Tensor" in text else ()
    return any(each in text for each in _SUBCLASS_USE) or any(
        "_disabled_torch_function_impl" not in each for each in classes
    )
