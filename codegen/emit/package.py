"""What every emitter is given."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from ..names import Namer
from ..registry.model import Operator, Registry
from ..schema.model import Schema
from ..schema.options import inputs
from ..schema.types import row_of
from .seeding import seeded_operators

# Operators. Each file of glue costs seconds for torch's headers, and memory in step with its size.
_SHARD_SIZE = 64


@dataclass(frozen=True, eq=False)
class Package:
    registry: Registry
    namespace: str
    is_stable: bool = False

    @cached_property
    def seeded(self) -> dict[Schema, Operator]:
        """By the schema of the operator that each stands for."""
        return {each.source.schema: each for each in seeded_operators(self.registry) if each.source}

    @cached_property
    def functions(self) -> dict[str, list[Operator]]:
        """The overloads of each name, in the order that Python tries them."""
        by_name = defaultdict(list)
        for operator in sorted(self.registry.operators, key=_order):
            by_name[operator.schema.name].append(operator)
        return dict(sorted(by_name.items()))

    @cached_property
    def factories(self) -> dict[str, list[Operator]]:
        """The same without ordinary operators, which Python calls through `torch.ops`."""
        found = (
            (name, [each for each in overloads if each.is_factory])
            for name, overloads in self.functions.items()
        )
        return {name: overloads for name, overloads in found if overloads}

    @cached_property
    def shards(self) -> list[list[Operator]]:
        """Every operator, in groups that are compiled together."""
        shards: list[list[Operator]] = [[]]
        for overloads in (*self.functions.values(), *([each] for each in self.seeded.values())):
            if shards[-1] and len(shards[-1]) + len(overloads) > _SHARD_SIZE:
                shards.append([])
            shards[-1] += overloads
        return shards

    @cached_property
    def _identifiers(self) -> dict[str, str]:
        namer = Namer(["set_host"])
        names = (
            operator.schema.full_name
            for operator in (*self.registry.operators, *self.seeded.values())
        )
        return {name: namer(name.replace(".", "_")) for name in names}

    def qualified(self, schema: Schema) -> str:
        """Without the overload's name."""
        return f"{self.namespace}::{schema.name}"

    def identifier(self, schema: Schema) -> str:
        """A C++ name for one overload."""
        return self._identifiers[schema.full_name]


def shard_path(stem: str, index: int) -> str:
    return f"csrc/{stem}_{index + 1}.cpp" if index else f"csrc/{stem}.cpp"


def _order(operator: Operator) -> tuple[bool, list[int]]:
    """Those with `out` come last, and a narrower type before a broader one."""
    return operator.has_out, [row_of(each.type).breadth for each in inputs(operator.schema)]
