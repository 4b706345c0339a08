"""Hand-written kernels, forwards, inferred dtypes and explicit strides, in a user's registry."""

from contextlib import nullcontext
from pathlib import Path

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from tests.support.exact import assert_same
from tests.support.packages import HAS_NVCC, build

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def ops():
    return build(HERE / "by_hand.yaml", "by_hand", (HERE / "by_hand.cpp",), cuda=HAS_NVCC)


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
    assert (ops.some().tolist(), ops.some(5).tolist()) == ([0, 1], [5, 6])
    assert_same(ops.int(), torch.tensor([True]))
    assert ops.int(dtype=int).item() == -(2**63)


def test_the_overload_with_the_narrowest_type_is_chosen(ops):
    assert ops.view(0.5).tolist() == [100, 100.5]
    assert ops.view(1).tolist() == [[0]]
    assert ops.view(True)[0, 1] == -torch.inf
    assert ops.view(torch.tensor(0.5)).tolist() == [0, 7]
    assert ops.parameter(None).tolist() == [0]


@pytest.mark.parametrize("mode", [nullcontext, FakeTensorMode])
def test_a_default_memory_format_holds_for_forwards_and_derived_forms(ops, mode):
    size, last = [2, 3, 4, 5], (60, 1, 15, 3)
    with mode():
        assert ops.parameter(size).stride() == last
        assert ops.parameter(size, memory_format=None).stride() == last
        assert ops.parameter(size, memory_format=torch.contiguous_format).is_contiguous()
        assert ops.parameter(size, out=torch.empty(0)).stride() == last
        assert torch.ops.by_hand.parameter.plain(size).stride() == last
        assert ops.new_parameter(torch.empty(1), size).stride() == last


def test_a_hand_written_kernel_gets_no_tensor_from_another_device(ops):
    with pytest.raises(RuntimeError, match="'weights' is on meta, but the result is on cpu"):
        ops.anywhere(1, torch.empty(1, device="meta"))


def test_out_of_a_hand_written_operator_can_be_functionalized(ops):
    def fill(x):
        return torch.ops.by_hand.anywhere.out(2, out=x.clone())

    assert torch.func.functionalize(fill)(torch.zeros(2)).tolist() == [4, 4]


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
