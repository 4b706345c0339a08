"""The operator that a traced graph calls for a random factory, after it has drawn the seed."""

from collections.abc import Iterator
from dataclasses import replace

from ..registry.model import Operator, Registry, Traits
from ..schema.model import Argument, Return, Type
from ..schema.options import OPTIONS, inputs


def seeded_operators(registry: Registry) -> Iterator[Operator]:
    """One for each random definition, and for each factory that tracing cannot reduce to it."""
    names = {operator.schema.name for operator in registry.operators}
    for operator in registry.operators:
        definition, schema = operator.definition, operator.schema
        if not (definition.kernel and definition.is_random) or (
            operator.source and not operator.items
        ):
            continue
        seed = Argument(_unused("seed", {each.name for each in schema.arguments}), Type("Tensor"))
        seeded = replace(
            schema,
            name=_unused(f"_seeded_{schema.full_name.lstrip('_').replace('.', '_')}", names),
            overload="",
            arguments=(seed, *inputs(schema), *(option.argument for option in OPTIONS)),
            returns=(Return(seed.type),),
        )
        names.add(seeded.name)
        yield replace(
            operator,
            schema=seeded,
            doc="",
            defaults={},
            traits=Traits(),
            examples=(),
            source=operator,
            is_derived=False,
            seed=seed,
        )


def _unused(name: str, taken: set[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name
