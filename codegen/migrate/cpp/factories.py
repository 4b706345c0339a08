"""The functions that have both a packed and a split form: torch's, and those of a registry."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ...diagnostics import OpmintError, describe
from ...names import function_name
from ...schema.model import Argument, Schema
from ...schema.options import OPTION_NAMES
from ...schema.parser import parse_schema


class Home(Enum):
    """Where a function lives. Each treats `requires_grad` and a memory format in its own way."""

    AT = auto()
    TORCH = auto()
    METHOD = auto()
    NATIVE = auto()
    DETAIL = auto()
    REGISTRY = auto()


@dataclass(frozen=True)
class Factory:
    func: str
    home: Home
    # The arguments whose defaults C++ does not have.
    required: tuple[str, ...] = ()
    # That of a registry's operator, where it is known.
    namespace: str = ""

    @cached_property
    def schema(self) -> Schema:
        return parse_schema(self.func)

    @cached_property
    def before(self) -> tuple[Argument, ...]:
        """What a call passes before the options."""
        names = [argument.name for argument in self.schema.arguments]
        return self.schema.arguments[self.home == Home.METHOD : names.index(OPTION_NAMES[0])]

    @cached_property
    def after(self) -> tuple[Argument, ...]:
        count = (self.home == Home.METHOD) + len(self.before) + len(OPTION_NAMES)
        return () if self.home == Home.DETAIL else self.schema.arguments[count:]


type Factories = dict[str, list[Factory]]


@cache
def torch_api() -> dict[str, Any]:
    """As scripts/torch_api.py wrote it."""
    api: dict[str, Any] = json.loads(Path(__file__).with_name("torch_api.json").read_bytes())
    return api


def load_factories(registries: Sequence[Path], namespace: str, errors: list[str]) -> Factories:
    """By C++ name. A registry that cannot be read adds to `errors`."""
    factories: Factories = defaultdict(list)
    for row in torch_api()["factories"]:
        names = [row["name"], row["name"] + "_symint"]
        homes = {Home.METHOD: names} if row["method"] else {Home.AT: names, Home.TORCH: names}
        for home, each in {**homes, Home.NATIVE: row["native"], Home.DETAIL: row["detail"]}.items():
            factory = Factory(row["func"], home, tuple(row["required"]))
            for name in each:
                factories[name].append(factory)
    for path in registries:
        try:
            _add_registry(factories, path, namespace)
        except OpmintError as error:
            errors.append(str(error))
        except OSError as error:
            errors.append(describe(error))
    return dict(factories)


def _add_registry(factories: Factories, path: Path, namespace: str) -> None:
    from ...emit.signatures import ambiguous_defaults
    from ...registry.load import load_registry
    from ...registry.project import load_project

    registry = load_registry(path)
    namespace = namespace or registry.namespace or load_project(path).namespace
    overloads = defaultdict(list)
    for operator in registry.operators:
        if operator.is_factory and not operator.has_out:
            overloads[operator.schema.name].append(operator)
    for name, operators in overloads.items():
        for operator in operators:
            required = tuple(ambiguous_defaults(operator, operators))
            factory = Factory(str(operator.schema), Home.REGISTRY, required, namespace)
            factories[function_name(name)].append(factory)
            factories[function_name(name + "_symint")].append(factory)
