"""A random factory as two steps, which tracing and vmap can follow.

torch draws a seed, and a pure operator makes the values from it. Without that step, a compiler
takes two calls for equal, and vmap cannot apply its `randomness`.
"""

import torch

from .factories import Arguments, Factory, find
from .shapes import options_of, placed

# As `kSeedLimit` of runtime/elements.h.
_LIMIT = 2**62


def drawn_seed(passed: Arguments, device: torch.device) -> torch.Tensor:
    for each in passed.values():
        if isinstance(each, torch.Generator):
            return torch.randint(_LIMIT, (2,), device=device, generator=each)
    return torch.randint(_LIMIT, (2,), device=device)


def traced(factory: Factory, given: Arguments) -> torch.Tensor:
    options = options_of(factory, given)
    made = _made(factory, given, options, draws=factory.definition.follows_seed)
    target = placed(factory, given, made.shape, options)
    return made if target is None or target.is_contiguous() else target.copy_(made)


def mapped(factory: Factory, given: Arguments) -> torch.Tensor:
    made = _made(factory, given, options_of(factory, given), draws=True)
    out: torch.Tensor | None = given.get("out")
    if out is not None:
        return (out if out.shape == made.shape else out.resize_(made.shape)).copy_(made)
    return made


def _made(factory: Factory, given: Arguments, options: Arguments, draws: bool) -> torch.Tensor:
    # An element that is read here would be a symbol in the graph, so its tensor is passed on.
    passed = factory.inputs(given) if factory.items else factory.bind(given, torch.Tensor.item)
    generators = [key for key, each in passed.items() if isinstance(each, torch.Generator)]
    if draws:
        seed = drawn_seed(passed, options["device"])
    else:
        # A hand-written kernel draws for itself. Compilers never merge two calls of `empty`.
        seed = torch.empty(0, dtype=torch.int64, device=options["device"])
    unused = dict.fromkeys(generators if factory.definition.follows_seed else ())
    made: torch.Tensor = find(str(factory.seeded))(seed, **(passed | unused), **options)
    return made
