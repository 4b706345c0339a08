"""Operators that are no factories, in one registry with a factory."""

from pathlib import Path

import pytest
import torch

from tests.support.packages import build

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def ops():
    return build(HERE / "ordinary.yaml", "ordinary", (HERE / "ordinary.cpp",))


def test_arguments_and_results_of_each_kind(ops):
    x = ops.ramp(4)
    assert ops.scaled(x, dtype=torch.int8).tolist() == [0, 2, 4, 6]
    assert ops.scaled(x.to("meta")).is_meta
    parts, total = ops.halves([x], x)
    assert ([each.tolist() for each in parts], total) == ([[0, 1], [2, 3]], 3)
    assert ops.bump_(x) is x
    assert (ops.clear(x, 2), x.tolist()) == (None, [1, 2, 0, 0])
    assert torch.ops.ordinary.scaled.default.tags == [torch.Tag.pointwise]


def test_a_derived_out_form_resizes_and_does_not_cast(ops):
    out = torch.empty(0)
    assert ops.scaled(torch.ones(2), 3, out=out) is out
    assert out.tolist() == [3, 3]
    with pytest.raises(RuntimeError, match="the result is Float on cpu, but out is Long"):
        ops.scaled(torch.ones(2), out=out.long())


def test_an_entry_with_no_kernel_named_is_a_composite_and_has_a_gradient(ops):
    x = torch.ones(2, requires_grad=True)
    ops.twice(x).sum().backward()
    assert x.grad.tolist() == [2, 2]


def test_autograd_learns_of_a_write_through_a_pointer(ops):
    x, y, weight = torch.ones(1), torch.ones(1), torch.ones(1, requires_grad=True)
    loss = (weight * y).sum()
    assert [each.item() for each in ops.step(x, y, [2, 3])] == [3, -2]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
