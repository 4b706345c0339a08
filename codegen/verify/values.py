"""Compares a compiled operator's values with Python's evaluation of its kernel."""

import math
import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import torch

from ..kernel.functions import FUNCTIONS
from ..kernel.ir import INTEGER, Node
from .calls import Call
from .compare import Mismatch, as_numbers, same_distribution, same_values
from .reference import EXACT, runs
from .stores import Refused, stored

_PYTHON = "Python's evaluation"
# What the language allows a math function, and a result of 32 bits or fewer.
_ULPS = 4
# A hand-written kernel may compute in its result's own precision, and in any order.
_ULPS_BY_HAND = 16
_INEXACT = FUNCTIONS.keys() - set(EXACT)
# Calls of a random operator: fewer if it has many elements.
_MOST_CALLS, _FEWEST_CALLS, _ELEMENTS = 1000, 100, 100_000


@dataclass(frozen=True)
class Reference:
    """What a kernel stores for one example."""

    shape: list[int]
    # The values of each call, or for a kernel that draws nothing, those with its functions nudged.
    rows: list[list[Any]]


def reference_of(call: Call, dtype: torch.dtype) -> Reference | None:
    """Raises `Refused`."""
    schedule = call.operator.definition.kernel
    if not schedule or not call.kernel:
        return None
    text, arguments = call.kernel, call.of_kernel()
    calls = runs(text, dtype, arguments)
    shape, first = next(calls)
    rows = [first]
    if schedule.kernel.draws:
        count = min(max(_ELEMENTS // max(math.prod(shape), 1), _FEWEST_CALLS), _MOST_CALLS)
        rows += (row for _, row in islice(calls, count - 1))
    elif first:
        signs = random.Random(0)
        nudges: list[Callable[[], float]] = [lambda: _ULPS, lambda: -_ULPS]
        for nudge in nudges + [lambda: signs.choice((-1, 1)) * signs.randint(2, _ULPS)] * 6:
            with suppress(Refused):
                rows.append(next(runs(text, dtype, arguments, nudge))[1])
    return Reference(shape, [row for row in rows if len(row) == len(first)])


def expected_of(call: Call, reference: Reference, dtype: torch.dtype) -> torch.Tensor:
    """With a first dimension for the calls of a random kernel. Raises `Refused`."""
    kernel = call.operator.definition.kernel
    if not kernel or not kernel.kernel.stored:
        return torch.empty(reference.shape, dtype=dtype, device="meta")
    if kernel.kernel.draws:
        values = (value for row in reference.rows for value in row)
        return stored(values, dtype, [len(reference.rows), *reference.shape])
    return stored(reference.rows[0], dtype, reference.shape)


def check_values(
    call: Call, result: torch.Tensor, reference: Reference, expected: torch.Tensor
) -> None:
    if expected.dim() > len(reference.shape):
        args, kwargs = call.arguments()
        op = call.op
        drawn = [result, *(op(*args, **kwargs) for _ in expected[1:])]
        if len({each.shape for each in drawn}) > 1:
            raise Mismatch("the shape changes from call to call")
        same_distribution(torch.stack(drawn), expected, _PYTHON)
    else:
        same_values(result, expected, _PYTHON, _slack(call, reference, expected))


def _operations(call: Call) -> set[str]:
    """Those on floats that the result comes from."""
    schedule = call.operator.definition.kernel
    steps = (step for listed in schedule.steps.values() for step in listed) if schedule else ()
    return {step.op for step in steps if isinstance(step, Node) and step.kind not in INTEGER}


def _slack(call: Call, reference: Reference, expected: torch.Tensor) -> torch.Tensor | None:
    dtype, by_hand = expected.dtype, bool(call.operator.definition.dispatch)
    is_inexact = dtype.is_floating_point or dtype.is_complex
    if not is_inexact and call.device.type == "cpu":
        return None
    # A formula may magnify the last bits of its functions, as 1 - cos(x) does.
    wide = torch.complex128 if dtype.is_complex else torch.float64
    rows = ([each if dtype.is_complex else each.real for each in row] for row in reference.rows)
    exact, *nudged = (as_numbers(stored(row, wide, reference.shape)) for row in rows)
    spread = torch.stack([exact, *nudged]).sub(exact).abs().nan_to_num(0, 0).amax(0)
    if not is_inexact:
        return spread.ceil()
    limits, size = torch.finfo(dtype), exact.abs().nan_to_num(0, 0)
    operations = _operations(call)
    usual = size[size < limits.max / 4]
    if by_hand and usual.numel() and not operations.isdisjoint(("add", "sub", *FUNCTIONS)):
        # Its own order may cancel where the kernel's does not.
        size = size.clamp(min=float(usual.max()) / _ULPS_BY_HAND)
    ulp = size.clamp(min=limits.tiny) * limits.eps
    ulps = (
        min(_ULPS_BY_HAND, 1 / (64 * limits.eps))
        if by_hand
        else _ULPS * bool(operations & _INEXACT)
    )
    return 2 * spread + ulps * ulp
