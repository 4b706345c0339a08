"""Says how two results differ."""

import math
from collections.abc import Iterator

import torch

# The chance that one test of a distribution fails a kernel that is right.
_FALSE_ALARM = 1e-7
_SAMPLED_ELEMENTS = 8


class Mismatch(Exception):
    pass


def as_numbers(tensor: torch.Tensor) -> torch.Tensor:
    """In float64 on the CPU. The parts of a complex element are a last dimension."""
    tensor = tensor.detach().cpu().resolve_conj()
    return (torch.view_as_real(tensor) if tensor.is_complex() else tensor).double()


def same_form(actual: torch.Tensor, expected: torch.Tensor, whose: str, *others: str) -> None:
    for name in ("dtype", "shape", *others):
        found, wanted = (_property(each, name) for each in (actual, expected))
        if found != wanted:
            raise Mismatch(f"the {name} is {found}, but {whose} has {wanted}")


def _property(tensor: torch.Tensor, name: str) -> object:
    if name == "strides":
        # A dimension of one element may have any.
        return [step for size, step in zip(tensor.shape, tensor.stride(), strict=True) if size > 1]
    return list(tensor.shape) if name == "shape" else getattr(tensor, name)


def same_values(
    actual: torch.Tensor, expected: torch.Tensor, whose: str, slack: torch.Tensor | None = None
) -> None:
    same_form(actual, expected, whose)
    actual, expected = actual.cpu(), expected.cpu()
    a, b = as_numbers(actual), as_numbers(expected)
    agrees = (a == b) | (a.isnan() & b.isnan())
    if not (actual.is_floating_point() or actual.is_complex()):
        # float64 cannot tell large integers apart.
        agrees = actual == expected
    if slack is not None:
        agrees |= ((a - b).abs() <= slack) & (slack > 0) & b.isfinite()
    agrees = agrees.all(-1) if actual.is_complex() else agrees
    if not agrees.all():
        first = tuple((~agrees).nonzero()[0].tolist())
        raise Mismatch(
            f"element {list(first)} is {actual[first].item()}, but {whose} has "
            f"{expected[first].item()}; {int((~agrees).sum())} of {agrees.numel()} differ"
        )


def same_distribution(actual: torch.Tensor, expected: torch.Tensor, whose: str) -> None:
    """A row is a call. Calls are independent, though the elements of one need not be."""
    same_form(actual[0], expected[0], whose)
    limit = math.sqrt(-math.log(_FALSE_ALARM / 2) / len(actual))
    for (name, a), (_, b) in zip(_statistics(actual), _statistics(expected), strict=True):
        # The distance of Kolmogorov and Smirnov.
        a, b = a.sort().values, b.sort().values
        points = torch.cat([a, b])
        shares = [torch.searchsorted(each, points, right=True) / len(each) for each in (a, b)]
        worst = (shares[0] - shares[1]).abs().argmax()
        found, wanted = (float(each[worst]) for each in shares)
        if abs(found - wanted) > limit:
            raise Mismatch(
                f"{name} is at most {float(points[worst]):.6g} in {found:.0%} of {len(a)} calls, "
                f"but for {whose} in {wanted:.0%}"
            )


def _statistics(calls: torch.Tensor) -> Iterator[tuple[str, torch.Tensor]]:
    numbers = as_numbers(calls).nan_to_num(1e150, 1e100, -1e100)
    rows = numbers.reshape(len(calls), -1)
    if count := rows.shape[1]:
        for place in torch.linspace(0, count - 1, min(count, _SAMPLED_ELEMENTS)).long().tolist():
            index = torch.unravel_index(torch.tensor(place), numbers.shape[1:] or (1,))
            yield f"element {list(map(int, index[: calls.dim() - 1]))}", rows[:, place]
        yield "the mean of the elements", rows.mean(1)
        yield "the range of the elements", rows.amax(1) - rows.amin(1)
