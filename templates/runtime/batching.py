"""A factory under `torch.vmap`."""

from collections.abc import Sequence
from typing import Any

import torch

from .factories import Factory
from .shapes import allocate


def batched(
    factory: Factory, info: Any, dims: Sequence[int | None], /, *args: Any, **kwargs: Any
) -> tuple[torch.Tensor, int]:
    count, definition = info.batch_size, factory.definition
    names = [each.name for each in factory.op._schema.arguments]
    moved = {
        place: args[place].movedim(dim, 0) for place, dim in enumerate(dims) if type(dim) is int
    }
    if factory.takes_seed and not definition.follows_seed and 0 not in moved:
        raise RuntimeError(
            f"{definition.name}: a hand-written kernel cannot repeat its draws for batched "
            "tensors; use randomness='different'"
        )

    def member(index: int) -> list[Any]:
        return [moved[place][index] if place in moved else arg for place, arg in enumerate(args)]

    if count == 0:
        moved = {place: each.new_empty(1, *each.shape[1:]) for place, each in moved.items()}
        one = allocate(factory, factory.named(member(0), kwargs), checks=False)
    elif any(names[place] in factory.reads for place in moved):
        return torch.stack([factory.op(*member(index), **kwargs) for index in range(count)]), 0
    else:
        one = factory.op(*member(0), **kwargs)
    # Each member has the strides of one, and memory of its own.
    spans = ((size - 1) * step for size, step in zip(one.shape, one.stride(), strict=True))
    reach = 1 + sum(spans) if one.numel() else 1
    whole = one.new_empty_strided((count, *one.shape), (reach, *one.stride()))
    return (whole if definition.only_allocates else whole.copy_(one)), 0
