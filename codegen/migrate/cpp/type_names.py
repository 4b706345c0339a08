"""The type that a declaration spells out."""

import re
from collections import defaultdict
from collections.abc import Iterable

from tree_sitter import Node

from .calls import parts_of
from .declarations import specifiers_of
from .kinds import NUMBER, STRING, TYPES, Type, wrapped
from .namespaces import is_library, is_torch
from .program import torch_headers, visible
from .unit import Unit, remembered

_WRAPPERS = re.compile(r"optional|vector|array|ArrayRef|SmallVector|List|MaybeOwned|\w+_ptr")
_SPECIFIER = re.compile(
    r"\b(?:const|constexpr|static|inline|extern|virtual|friend|mutable|volatile|thread_local"
    r"|struct|class|enum|typename|signed|[A-Z]+_[A-Z_]+|__\w+__)\b|\[\[.*?\]\]|\".*?\"|&"
)
_OPENS_CUTE = re.compile(r"namespace\s+cute\b")
_OPENS_TORCH = re.compile(r"namespace\s+(?:at|c10|torch)\b|using\s[^;]{0,200}::(?:Tensor|Layout)\b")
_MAP = re.compile(r"[\w\s:]*map\s*<[^,]*,([^,]*)>")
_TEMPLATE = re.compile(r"[\w\s:]*?(\w+)\s*<([^,]*)(?:,[\s\w]*)?>")


def agreed(types: Iterable[Type | None]) -> Type | None:
    distinct = set(types)
    return distinct.pop() if len(distinct) == 1 else None


def plain(specifiers: str) -> str:
    """The type alone, without `const`, `&` and the like."""
    return _SPECIFIER.sub("", specifiers).strip()


@remembered()
def named_type(unit: Unit, specifiers: str) -> Type | None:
    """None for any type that the rules do not know."""
    text = plain(specifiers)
    if text.endswith("*"):
        pointee = text[:-1].strip()
        return (
            STRING if pointee == "char" else (inner := named_type(unit, pointee)) and wrapped(inner)
        )
    if mapped := _MAP.fullmatch(text):
        return (inner := named_type(unit, mapped[1])) and wrapped(inner)
    if template := _TEMPLATE.fullmatch(text):
        inner = named_type(unit, template[2]) if _WRAPPERS.fullmatch(template[1]) else None
        return inner and wrapped(inner)
    parts = parts_of(text)
    qualifier, name = parts[:-1], parts[-1]
    if re.fullmatch(r"u?int\d+_t", name):
        return NUMBER
    if not qualifier and name in template_parameters(unit):
        return None
    if targets := alias_targets(unit, text):
        return agreed(named_type(unit, each) for each in targets)
    is_cutes = not qualifier and name in ("Tensor", "Layout") and _opens_only_cute(unit)
    is_ours = is_library(unit, qualifier) if qualifier else not is_cutes
    return TYPES.get(name) if is_ours else None


@remembered()
def _opens_only_cute(unit: Unit) -> bool:
    """Whether the file has opened CUTLASS's namespace, and none of torch's."""
    codes = [each.code for each in visible(unit)]
    return any(map(_OPENS_CUTE.search, codes)) and not any(map(_OPENS_TORCH.search, codes))


def alias_targets(unit: Unit, type_name: str) -> list[str]:
    parts = parts_of(type_name)
    targets = [] if is_torch(unit, parts[:-1]) else _visible_aliases(unit).get(parts[-1], [])
    return [each for each in targets if each.split() != [parts[-1]]]


@remembered()
def template_parameters(unit: Unit) -> frozenset[str]:
    return frozenset(re.findall(r"(?:typename|class)[\s.]+(\w+)\s*[,>=]", unit.code))


@remembered()
def aliases(unit: Unit) -> list[tuple[str, str]]:
    """The name and text of each `using` and `typedef`. The program's own classes have no text."""
    code = unit.code
    found = re.findall(r"using\s+(\w+)\s*=([^;]*);", code)
    found += [(name, text) for text, name in re.findall(r"typedef\s([^;{(]*?)\b(\w+)\s*;", code)]
    if not re.search(r"namespace\s+(?:c10|at)\s*\{", code):
        for keyword in ("class", "struct", "enum"):
            found += [(each, "") for each in re.findall(keyword + r"\s+(\w+)\s*(?:\{|:[^:])", code)]
    return found


@remembered()
def _visible_aliases(unit: Unit) -> dict[str, list[str]]:
    found = defaultdict(list)
    for home in torch_headers(unit):
        for name, text in aliases(home):
            found[name].append(text)
    return found


def parameter_type(unit: Unit, parameter: Node) -> Type | None:
    declarator = parameter.child_by_field_name("declarator")
    marks = unit.text(declarator) if declarator else ""
    if "(" in marks or "..." in marks:
        return None
    return named_type(unit, specifiers_of(unit, parameter) + "*" * ("*" in marks or "[" in marks))
