"""One entry of the registry: its keys, each checked for its shape."""

import re
from dataclasses import dataclass

from ..diagnostics import Diagnostic, Mistake, suggest
from ..names import IDENTIFIER
from ..schema.model import Schema
from ..schema.parser import parse_schema
from .keys import FACTORY_KEYS, KEYS
from .signature import has_factory_form, signature_mistakes
from .tree import Mapping, Sequence, Text, Tree

_QUOTED = re.compile(r"""(["'])(?:\\.|(?!\1).)*\1""")


@dataclass(frozen=True, eq=False)
class Entry:
    func: Text
    schema: Schema
    # Whether the schema could be read. If not, it has only its name.
    parsed: bool
    # Whether the schema is one that an operator can be generated from.
    sound: bool
    fields: dict[str, tuple[Text, Tree]]
    errors: list[Diagnostic]
    is_factory: bool = True

    @property
    def is_opmints(self) -> bool:
        """Whether it says anything that only a factory of opmint's can."""
        is_short = "..." in self.func.value and "..." in _QUOTED.sub("", self.func.value)
        return is_short or not self.fields.keys().isdisjoint(FACTORY_KEYS)

    def text(self, key: str) -> Text | None:
        if key not in self.fields:
            return None
        name, value = self.fields[key]
        if isinstance(value, Text) and (value.value.strip() or key == "doc"):
            return value
        if isinstance(value, Text):
            self.errors.append(name.error(f"`{key}` is empty", "Give it a value, or remove it."))
        else:
            remedy = "Quote it, or put it on indented lines after a `|`."
            self.errors.append(name.error(f"`{key}` must be text", remedy))
        return None

    def words(self, key: str) -> list[Text]:
        """The names under a key, whether they are a YAML list or separated by commas."""
        if key not in self.fields:
            return []
        name, value = self.fields[key]
        items = value.items if isinstance(value, Sequence) else [value]
        words = [word for item in items if isinstance(item, Text) for word in item.words()]
        if not words or not all(isinstance(item, Text) for item in items):
            remedy = f"Write `{key}: a` or `{key}: [a, b]`, or remove the key."
            self.errors.append(name.error(f"`{key}` must be a name or a list of names", remedy))
        return words

    def mapping(self, key: str) -> dict[str, tuple[Text, Tree]]:
        if key not in self.fields:
            return {}
        name, value = self.fields[key]
        # An ordinary operator may get its kernels elsewhere.
        if isinstance(value, Mapping) and (value.items or not self.is_factory):
            return value.by_key(self.errors)
        remedy = "Indent lines such as `CPU: my_kernel` under it."
        self.errors.append(name.error(f"`{key}` must be a mapping", remedy))
        return {}


def read_entries(trees: list[Tree], errors: list[Diagnostic]) -> list[Entry]:
    entries = [entry for tree in trees if (entry := _read_entry(tree, errors))]
    # An `out=` form belongs with the other overloads of its name.
    ordinary = {
        entry.schema.name
        for entry in entries
        if entry.parsed and not entry.is_opmints and not entry.schema.outs
        if not has_factory_form(entry.schema)
    }
    return [_checked(entry, ordinary) if entry.parsed else entry for entry in entries]


def _checked(entry: Entry, ordinary: set[str]) -> Entry:
    schema = entry.schema
    is_theirs = bool(schema.outs) and schema.name in ordinary
    is_factory = entry.is_opmints or (has_factory_form(schema) and not is_theirs)
    mistakes = list(signature_mistakes(schema, is_factory))
    entry.errors.extend(map(entry.func.locate, mistakes))
    return Entry(entry.func, schema, True, not mistakes, entry.fields, entry.errors, is_factory)


def _read_entry(tree: Tree, errors: list[Diagnostic]) -> Entry | None:
    """None where there is no `func` to read."""
    starts = "Start each entry with `- func:`, and indent its other keys to match `func`."
    if not isinstance(tree, Mapping):
        errors.append(tree.error("an entry must be a mapping", starts))
        return None
    fields = tree.by_key(errors)
    for name, (key, _) in fields.items():
        if name not in KEYS:
            errors.append(key.error(f"unknown key `{name}`", suggest(name, KEYS)))
    if "func" not in fields:
        errors.append(tree.error("this entry has no `func`", starts))
        return None
    func = fields["func"][1]
    if not isinstance(func, Text):
        errors.append(func.error("`func` must be text", "Write `name(int n, *, ...) -> Tensor`."))
        return None
    try:
        schema = parse_schema(func.value)
    except Mistake as mistake:
        errors.append(func.locate(mistake))
        # Its name, if that much can be read, lets the other keys and entries be checked.
        name, _, overload = (
            "".join(func.value.partition("(")[0].split()).rpartition(":")[2].partition(".")
        )
        named = Schema(name if IDENTIFIER.fullmatch(name) else "", overload, (), ())
        return Entry(func, named, False, False, fields, errors)
    return Entry(func, schema, True, True, fields, errors)
