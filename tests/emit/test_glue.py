"""Hand-written kernels, forwards, inferred dtypes and explicit strides, in a user's registry."""

from pathlib import Path

import pytest
import torch

from tests.support.exact import assert_same
from tests.support.packages import build

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def ops():
    return build(HERE / "by_hand.yaml", "by_hand", (HERE / "by_hand.cpp",))


def test_a_hand_written_kernel_gets_every_option_resolved(ops):
    expected = torch.tensor([3, 4], dtype=torch.int32)
    for result in (
        ops.sensor((2,)),
        ops.sensor([2], dtype=None),
        torch.ops.by_hand.sensor([2], dtype=None),
    ):
        assert_same(result, expected)
    with pytest.raises(NotImplementedError, match="use one of int32, float32"):
        ops.sensor((2,), dtype=torch.int8)


def test_the_kernel_key_supplies_the_devices_that_dispatch_leaves(ops):
    assert ops.sensor((2, 5), device="meta").shape == (2, 5)
    with pytest.raises(NotImplementedError, match=r"no fake impl or Meta kernel"):
        ops.only_cpu(device="meta")
    with pytest.raises(NotImplementedError, match="no kernel for the device xla"):
        ops.only_cpu(device="xla")
    assert ops.anywhere(3, device="meta").is_meta


def test_operators_are_derived_from_a_hand_written_one(ops):
    expected = torch.tensor([[3.0, 4, 5], [6, 7, 8]])
    self = torch.empty(3, 2).t()
    assert_same(ops.sensor_like(self), expected)
    assert ops.sensor_like(self).stride() == (1, 2)
    assert_same(ops.new_sensor(self, (2, 3)), expected)
    assert ops.sensor((2, 3), out=self) is self
    assert_same(self, expected)
    assert_same(ops.sensor(7), torch.tensor([[7, 8], [9, 10]], dtype=torch.int32))


def test_a_hand_written_out_form_writes_in_place(ops):
    out = torch.empty(0)
    assert ops.only_cpu(3, out=out) is out
    assert out.tolist() == [0, 1, 2]
    assert out._version > 0


def test_every_type_of_argument_and_its_default_arrives(ops):
    for package in (ops, torch.ops.by_hand):
        assert package.only_cpu().tolist() == [2, 5, 2.5, -1, -1]
        assert package.only_cpu(7, [0.5], 4, [8, 9]).tolist() == [2, 7, 0.5, 4, 9]
        assert package.anywhere(1).item() == 4
        extras = {
            "generator": torch.Generator(),
            "other": None,
            "memory_format": torch.contiguous_format,
        }
        assert package.anywhere(1, torch.ones(1), **extras).item() == 11


def test_an_input_that_needs_a_gradient_is_refused_while_gradients_are_on(ops):
    weights = torch.ones(1, requires_grad=True)
    with pytest.raises(RuntimeError, match="no gradient flows to 'weights'"):
        ops.anywhere(1, weights)
    with torch.no_grad():
        assert ops.anywhere(1, weights).item() == 5


def test_a_forward_converts_its_arguments_and_keeps_the_inferred_dtype(ops):
    assert_same(ops.steps(0.5, [3]), torch.tensor([0, 0.5, 1]))
    assert_same(torch.ops.by_hand.steps.of_int(2, [3], 10), torch.tensor([10, 12, 14]))
    assert_same(ops.steps_of(torch.empty(3)), torch.tensor([1.0, 3, 5], dtype=torch.float64))
    assert_same(ops.steps_of(torch.empty(3), out=torch.empty(0)), torch.tensor([1.0, 3, 5]))
    assert_same(ops.int(), torch.tensor([True]))
    assert ops.int(dtype=int).item() == -(2**63)


def test_a_kernel_writes_through_explicit_strides(ops):
    result = ops.columns(2, (1, 5))
    assert result.stride() == (1, 5)
    assert result.tolist() == [[0, 1], [0, 1]]


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("sensor", ([2, 3],)),
        ("steps", (2, [3], 1)),
        ("steps_of", (torch.empty(3),)),
        ("columns", (2, [1, 5])),
    ],
)
def test_opcheck(ops, name, args):
    report = torch.library.opcheck(getattr(torch.ops.by_hand, name).default, args)
    assert set(report.values()) == {"SUCCESS"}
