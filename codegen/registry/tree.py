"""YAML as a tree of texts that know where they stand."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import yaml

from ..diagnostics import Diagnostic, InputError, Mistake, Position, SourceFile

MAX_DEPTH = 8
# Aliases may make a file stand for at most this many times its own length.
MAX_EXPANSION = 16
_YAML_REMEDY = "Mend the YAML. Quote text that holds `: ` or ` #`, and indent with spaces."


@dataclass(frozen=True, eq=False)
class Located:
    position: Position

    def error(self, message: str, remedy: str) -> Diagnostic:
        return Diagnostic(self.position, message, remedy)


@dataclass(frozen=True, eq=False)
class Text(Located):
    value: str
    end: int
    style: str

    @cached_property
    def _cursors(self) -> list[int]:
        """Where the file is read up to, after each number of the value's characters."""
        file, cursor = self.position.file, self.position.offset
        if self.style in ("|", ">"):
            cursor = file.text.find("\n", cursor, self.end) + 1 or cursor
        elif self.style:
            cursor += 1

        def past(cursor: int, char: str) -> int:
            return (
                cursor if char.isspace() else file.text.find(char, cursor, self.end) + 1 or cursor
            )

        return list(accumulate(self.value, past, initial=cursor))

    def at(self, offset: int) -> Position:
        """Where a character of the value stands, past any quotes, indentation and folding."""
        cursor = self._cursors[min(offset + 1, len(self.value))]
        on_a_character = bool(self.value[offset : offset + 1].strip())
        return Position(self.position.file, max(cursor - on_a_character, self.position.offset))

    def words(self) -> list[Text]:
        """The parts between commas and spaces."""
        if self.value.isidentifier() and not self.style:
            return [self]
        file, cursor, words = self.position.file, self.position.offset, []
        for word in self.value.replace(",", " ").split():
            start = max(file.text.find(word, cursor, self.end), cursor)
            cursor = min(start + len(word), self.end)
            words.append(Text(Position(file, start), word, cursor, ""))
        return words

    def locate(self, mistake: Mistake) -> Diagnostic:
        return Diagnostic(self.at(mistake.offset), mistake.message, mistake.remedy)


@dataclass(frozen=True, eq=False)
class _Collection(Located):
    items: list[Tree]
    # Whether it is written in brackets.
    is_flow: bool = False
    end: int = 0


class Sequence(_Collection):
    pass


class Mapping(_Collection):
    """Its items are keys and values in turn."""

    def by_key(self, errors: list[Diagnostic]) -> dict[str, tuple[Text, Tree]]:
        found: dict[str, tuple[Text, Tree]] = {}
        for key, value in zip(self.items[::2], self.items[1::2], strict=True):
            if not isinstance(key, Text):
                errors.append(key.error("a key must be plain text", "Write `key: value`."))
            elif key.value in found:
                first = found[key.value][0].position
                remedy = f"Keep one, or start a new entry with `- `. The first is at {first}."
                errors.append(key.error(f"the key `{key.value}` is repeated", remedy))
            else:
                found[key.value] = key, value
        return found


type Tree = Text | Sequence | Mapping


def parse_tree(file: SourceFile) -> Tree | None:
    """The file's one document. It is built from events, so that no nesting recurses."""

    def refuse(offset: int, message: str, remedy: str = _YAML_REMEDY) -> InputError:
        return InputError([Diagnostic(Position(file, offset), message, remedy)])

    documents = Sequence(Position(file, 0), [])
    # Each open collection, with its anchor and the size of all that came before it.
    stack: list[tuple[Sequence | Mapping, str | None, int]] = [(documents, None, 0)]
    anchors: dict[str | None, tuple[Tree, int]] = {}
    size = 0
    try:
        for event in yaml.parse(file.text, Loader=yaml.CSafeLoader):
            assert event.start_mark
            assert event.end_mark
            here = Position(file, event.start_mark.index)
            node: Tree
            if isinstance(event, yaml.ScalarEvent):
                node = Text(here, event.value, event.end_mark.index, event.style or "")
                size += len(event.value) + 1
                anchors[event.anchor] = node, len(event.value) + 1
            elif isinstance(event, yaml.CollectionStartEvent):
                if len(stack) > MAX_DEPTH:
                    too_deep = f"this is nested more than {MAX_DEPTH} deep"
                    raise refuse(here.offset, too_deep, "A registry is a flat list of entries.")
                kind = Mapping if isinstance(event, yaml.MappingStartEvent) else Sequence
                stack.append((kind(here, [], bool(event.flow_style)), event.anchor, size))
                continue
            elif isinstance(event, yaml.CollectionEndEvent):
                opened, anchor, before = stack.pop()
                end = event.end_mark.index
                node = type(opened)(opened.position, opened.items, opened.is_flow, end)
                size += 1
                anchors[anchor] = node, size - before
            elif isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    raise refuse(here.offset, f"no anchor `&{event.anchor}` comes before this")
                node, added = anchors[event.anchor]
                size += added
                if size > MAX_EXPANSION * len(file.text):
                    too_many = f"aliases make this file over {MAX_EXPANSION} times as large"
                    raise refuse(here.offset, too_many, "Use `forward` to share a kernel.")
            else:
                continue
            stack[-1][0].items.append(node)
    except yaml.MarkedYAMLError as error:
        offset = error.problem_mark.index if error.problem_mark else 0
        problem = f"{error.problem} {error.context or ''}".strip()
        if ":\N{NO-BREAK SPACE}" in file.text:
            problem += " (this file has a no-break space after a `:`, which YAML takes as text)"
        raise refuse(offset, problem) from None
    except yaml.reader.ReaderError as error:
        offset = len(file.text.encode()[: error.position].decode(errors="ignore"))
        raise refuse(offset, error.reason, "Remove it, and save the file as UTF-8.") from None
    found = [each for each in documents.items if not isinstance(each, Text) or each.value]
    if len(found) > 1:
        raise refuse(found[1].position.offset, "a second YAML document", "Remove the `---`.")
    return found[0] if found else None
