"""Registers what tracing, fake tensors and vmap need of each factory."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.compiler.config

from . import seeds
from .batching import batched
from .factories import Arguments, Factory, find
from .shapes import allocate, placed


class Library(torch.library.Library):
    # Of all that a compiled graph keeps of the factories: their defaults, dtypes and shapes.
    digest = ""

    def key_compiled_graphs(self) -> None:
        """torch's disk cache knows an operator by its name, and would serve an edited one."""
        tag = f" {self.ns}:{self.digest}"
        if tag not in torch.compiler.config.cache_key_tag:
            torch.compiler.config.cache_key_tag += tag

    def impl(self, op_name: Any, fn: Any, dispatch_key: str = "", **options: Any) -> None:
        # Registering a fake would also replace the Meta kernel, which checks more and is faster.
        if dispatch_key != "Meta":
            super().impl(op_name, fn, dispatch_key, **options)  # type: ignore[no-untyped-call]

    def add(self, factory: Factory) -> None:
        op, definition = factory.op, factory.definition

        def kernel(compute: Callable[[Factory, Arguments], Any]) -> Callable[..., Any]:
            return lambda *args, **kwargs: compute(factory, factory.named(args, kwargs))

        if op._schema.is_mutable and not find(definition.name)._schema.is_mutable:
            self.impl(op, kernel(_without_out), "Functionalize")
        if not definition.sizes:
            self.key_compiled_graphs()
            return

        def fake(factory: Factory, given: Arguments) -> torch.Tensor:
            # The tag is set here, since each thread has its own.
            self.key_compiled_graphs()
            return allocate(factory, given)

        torch.library.register_fake(op, kernel(fake), lib=self, allow_override=True)
        tensors = [each for each in op._schema.arguments if each.name in factory.tensors]
        if factory.seeded:
            self.impl(op, kernel(seeds.mapped), "FuncTorchVmapMode")
            if not op._schema.is_mutable:
                # Every compiler makes its graph functional before it merges equal calls.
                self.impl(op, kernel(seeds.traced), "Functionalize")
        elif tensors and not any(each.kwarg_only for each in tensors):
            torch.library.register_vmap(op, partial(batched, factory), lib=self)


def _without_out(factory: Factory, given: Arguments) -> Any:
    """Tracing takes `out=` as a call of the factory and a copy."""
    options = {"dtype": given["out"].dtype, "device": given["out"].device}
    if factory.functional:
        made = find(factory.functional)(**factory.inputs(given), **options)
    else:
        passed = factory.bind(given, torch.Tensor.item)
        made = find(factory.definition.name)(**passed, **options)
    out: Any = placed(factory, given, made.shape, options)
    return out.copy_(made)
