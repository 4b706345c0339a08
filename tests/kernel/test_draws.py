"""What a draw depends on."""

from pathlib import Path

import pytest
import torch

N = 100_000


@pytest.fixture(scope="module")
def ops(backend):
    return backend.build(Path(__file__).with_name("draws.yaml"), "draws", abi="stable")


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def test_each_call_in_the_text_and_each_trip_is_a_draw_of_its_own(ops, device):
    shared, total, difference, nothing, _ = ops.pairs(N, dtype=torch.float64, device=device).T
    assert len(shared.unique()) == 1
    assert shared[0] != ops.pairs(1, dtype=torch.float64, device=device)[0, 0]
    assert (total.mean().item(), total.var().item()) == pytest.approx((6, 1), abs=0.03)
    assert difference.var().item() == pytest.approx(1 / 6, abs=0.005)
    assert not nothing.any()


def test_a_draw_keeps_its_digits_whatever_the_dtype(ops, device):
    rare = ops.pairs(N, dtype=torch.bfloat16, device=device)[:, 4].double().sum()
    assert 50 < rare < 150


@pytest.mark.parametrize(
    ("low", "high"),
    [(0, 3), (-(2**31) + 1, 2**31 - 1), (0, 3 * 2**61), (-(2**63), 2**63), (2**63 - 3, 2**63)],
)
def test_randrange_is_even_over_any_span(ops, device, low, high):
    values = ops.dice(30_000, low, high, device=device).tolist()
    assert low <= min(values) <= max(values) < high
    thirds = torch.tensor([(each - low) * 3 // (high - low) for each in values])
    for counts in (thirds.bincount(), torch.tensor([each % 3 for each in values]).bincount()):
        assert (counts - 10_000).abs().max() < 450


def test_a_bad_range_raises_on_the_host(ops, device):
    for where in (device, "meta"):
        with pytest.raises(RuntimeError, match="empty range"):
            ops.dice(5, 3, 3, device=where)
        with pytest.raises(RuntimeError, match="an integer is needed"):
            ops.dice(5, 0, 2.5, device=where)
    with pytest.raises(RuntimeError, match="overflow"):
        ops.dice(500, 0, 300, dtype=torch.uint8)


@pytest.mark.parametrize("randomness", ["same", "different"])
def test_vmap_batches_a_tensor_and_the_draws_apart(ops, device, randomness):
    rates = torch.tensor([[0.5], [0.5], [1.0]], device=device)
    kept = torch.vmap(lambda each: ops.dropped(each, 200), randomness=randomness)(rates)
    assert torch.equal(kept[0], kept[1]) == (randomness == "same")
    assert (kept[0].any().item(), kept[2].any().item()) == (True, False)
