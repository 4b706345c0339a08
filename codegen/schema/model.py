"""A parsed `func:` line. Each class prints back with PyTorch's spacing."""

from dataclasses import dataclass, field
from functools import cached_property


@dataclass(frozen=True)
class Symbol:
    """A default that is a bare word, such as `long` or `contiguous_format`."""

    name: str


type Literal = bool | int | float | str | Symbol | tuple[int | float, ...] | None


@dataclass(frozen=True)
class Type:
    base: str
    alias: str = ""
    optional_items: bool = False
    is_list: bool = False
    length: int | None = None
    optional: bool = False

    @cached_property
    def plain(self) -> str:
        """The name in the table of types: without annotation, length or a final `?`."""
        return self.base + "?" * self.optional_items + "[]" * self.is_list

    @property
    def is_mutable(self) -> bool:
        return "!" in self.alias

    def __str__(self) -> str:
        alias = f"({self.alias})" if self.alias else ""
        items = f"[{self.length or ''}]" if self.is_list else ""
        return f"{self.base}{alias}{'?' * self.optional_items}{items}{'?' * self.optional}"


@dataclass(frozen=True)
class Default:
    text: str
    value: Literal
    offset: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Argument:
    name: str
    type: Type
    default: Default | None = None
    keyword_only: bool = False
    offset: int = field(default=0, compare=False)

    def __str__(self) -> str:
        default = f"={self.default.text}" if self.default else ""
        return f"{self.type} {self.name}{default}"


@dataclass(frozen=True)
class Return:
    type: Type
    name: str = ""

    def __str__(self) -> str:
        return f"{self.type} {self.name}".rstrip()


@dataclass(frozen=True)
class Schema:
    name: str
    overload: str
    arguments: tuple[Argument, ...]
    returns: tuple[Return, ...]
    namespace: str = ""
    returns_offset: int = field(default=0, compare=False)

    @property
    def full_name(self) -> str:
        return f"{self.name}.{self.overload}" if self.overload else self.name

    @cached_property
    def outs(self) -> tuple[Argument, ...]:
        return tuple(each for each in self.arguments if each.keyword_only and each.type.is_mutable)

    @cached_property
    def _by_name(self) -> dict[str, Argument]:
        return {argument.name: argument for argument in reversed(self.arguments)}

    def argument(self, name: str) -> Argument | None:
        return self._by_name.get(name)

    def __str__(self) -> str:
        positional = [str(argument) for argument in self.arguments if not argument.keyword_only]
        keywords = [str(argument) for argument in self.arguments if argument.keyword_only]
        arguments = ", ".join([*positional, "*", *keywords] if keywords else positional)
        returns = ", ".join(map(str, self.returns))
        if len(self.returns) != 1:
            returns = f"({returns})"
        prefix = f"{self.namespace}::" if self.namespace else ""
        return f"{prefix}{self.full_name}({arguments}) -> {returns}"
