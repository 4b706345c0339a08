"""Kernels that read tensors or fill tables, against Python's own evaluation."""

import ctypes
import math
import mmap
import random
from pathlib import Path

import pytest
import torch
import yaml
from torch.autograd import forward_ad

from opmint.verify import reference
from opmint.verify.stores import Refused
from tests.support.exact import ALL, FLOATING, INTEGRAL, assert_same
from tests.support.packages import build

REGISTRY = Path(__file__).with_name("tensors.yaml")
KERNELS = {
    each["func"].partition("(")[0]: each["kernel"] for each in yaml.safe_load(REGISTRY.read_bytes())
}
REAL = [torch.bool, *INTEGRAL, *FLOATING]
T = torch.tensor


@pytest.fixture(scope="module")
def ops(backend):
    return backend.build(REGISTRY, "tensors")


@pytest.fixture(scope="module")
def cpu_ops():
    return build(REGISTRY, "tensors")


def check(ops, device, name, dtype=torch.float64, **arguments):
    try:
        expected = reference.evaluate(KERNELS[name], dtype, **arguments)
    except Refused:
        with pytest.raises(RuntimeError, match=f"::{name}: "):
            getattr(ops, name)(**arguments, dtype=dtype)
    else:
        moved = {key: v.to(device) if torch.is_tensor(v) else v for key, v in arguments.items()}
        assert_same(getattr(ops, name)(**moved, dtype=dtype, device=device), expected)


def arranged(draw, shape, dtype):
    """Permuted, with gaps, an offset, or repeating along a dimension."""
    order = draw.sample(range(len(shape)), len(shape))
    steps = [draw.choice([1, 1, 2]) for _ in shape]
    whole = [shape[dim] * step + 1 for dim, step in zip(order, steps, strict=True)]
    tensor = (torch.arange(math.prod(whole)) * 7 % 101).to(dtype).view(whole)
    tensor = tensor[tuple(slice(1, None, step) for step in steps)]
    tensor = tensor.permute([order.index(dim) for dim in range(len(shape))])
    if shape and all(shape) and draw.random() < 0.25:
        tensor = tensor.narrow(draw.randrange(len(shape)), 0, 1).expand(shape)
    return tensor


@pytest.mark.parametrize("seed", range(48))
def test_any_real_dtype_rank_and_strides(ops, device, seed):
    draw, kind = random.Random(seed), REAL[seed % len(REAL)]
    dtype = draw.choice([torch.float64, torch.float32, torch.int64, torch.int8])
    shape = [draw.choice([1, 2, 3, 19]) for _ in range(draw.randrange(4))]
    t = arranged(draw, shape, kind)
    for scale in (None, T(3), T(0.5), T([1])):
        check(ops, device, "shifted", dtype, t=t, scale=scale)
    for lead in (shape, [max(size - 1, 1) for size in shape], [size + 1 for size in shape], [1]):
        check(ops, device, "spread", dtype, t=t, lead=lead, n=draw.choice([1, 20]))
    check(ops, device, "lone", dtype, t=t)
    table = arranged(draw, [5, draw.choice([1, 37])], kind)
    for picks in (T([4, -5, 0]), T([1, 5]), T([-6]), T([1.0]), T([2], dtype=torch.uint8), T(1)):
        check(ops, device, "gather", dtype, table=table, picks=picks)


@pytest.mark.parametrize(
    "t",
    [
        T([2**63 - 1, -(2**63), 2**53 + 1]),
        T([2**64 - 1, 5], dtype=torch.uint64),
        T([math.nan, -0.0, math.inf, 1e300], dtype=torch.float64),
        T([0, 2, 255], dtype=torch.uint8).view(torch.bool),
        torch._neg_view(T([1.0, 2.0])),
        T([1 + 2j, 3j]).conj().imag,
        torch.empty(0),
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", [torch.float64, torch.int64, torch.uint64, torch.bool])
def test_extreme_elements_arrive_unchanged(ops, device, t, dtype):
    t = t if device == "cpu" else t.resolve_neg()
    check(ops, device, "shifted", dtype, t=t, scale=None)
    check(ops, device, "shifted", dtype, t=t, scale=T(2))


@pytest.mark.parametrize("odd", [5, 2**23, -(2**23) - 1, 2**31, 2**32 + 1, 2**61, -(2**61)])
def test_a_large_result_is_exact_whatever_one_element_holds(ops, device, odd):
    t = torch.arange(2**10)
    t[777] = odd
    result = ops.spread(t.to(device), [2**10], 2, dtype=torch.int64)
    assert_same(result, t[:, None] * T([1, 2]))
    t = t.repeat(2**9)
    result = ops.spread(t.to(device), [2**19], 2, dtype=torch.int64)
    assert_same(result, t[:, None] * T([1, 2]))


def test_a_large_unsigned_element_is_not_taken_for_a_small_negative_one(ops, device):
    t = torch.full((2**20,), -3, device=device).view(torch.uint64)
    assert ops.first(t, 2**20, dtype=torch.float64).unique().tolist() == [2.0**64]


def test_an_element_of_a_large_result_can_be_refused(ops, backend):
    if backend.device != "cpu":
        pytest.skip("a device-side assert would end all later tests")
    picks = torch.arange(2**18) % 3
    table = torch.arange(12.0).view(3, 4)
    assert_same(ops.gather(table, picks), table[picks])
    picks[-2] = 3
    with pytest.raises(RuntimeError, match="index 3 is out of bounds"):
        ops.gather(table, picks)


def test_a_large_result_whose_bounds_leave_single_elements_in_doubt(ops, device):
    t, steps = torch.rand(1500), torch.arange(1024)
    radii = (steps[:, None] ** 2 + steps**2).double().sqrt().long()
    assert_same(ops.radial(t.to(device), 1024), t[radii])


@pytest.mark.parametrize("whole", [3, 6, 11])
def test_a_function_that_a_loop_before_the_grid_compares_is_exact(ops, device, whole):
    t = T([math.log(whole)], dtype=torch.float64)
    # A device's `exp` need not have the C library's last bit, but it is the same for both dtypes.
    exact = ops.counts_below(t.to(device), dtype=torch.float64)
    assert_same(ops.counts_below(t.to(device)), exact.float())
    if device == "cpu":
        check(ops, device, "counts_below", torch.float32, t=t)


def test_a_few_reads_of_a_huge_tensor_copy_nothing(ops, device):
    table = torch.arange(3.0, device=device).expand(2**40, 3)
    assert ops.gather(table, T([2**40 - 1], device=device)).tolist() == [[0, 1, 2]]
    check(ops, device, "gather", table=torch.rand(50000, 2), picks=T([49999, 3]))


@pytest.mark.parametrize(
    "w", [T([1.5, 2, 0.25]), torch.arange(70), T([1, -1]), T([[1.0]])], ids=str
)
def test_a_sum_before_the_loop(ops, device, w):
    check(ops, device, "shares", w=w, rows=9)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.int64])
@pytest.mark.parametrize("factor", [3, -3, 0, 2**31 + 1, 2**52 + 1])
@pytest.mark.parametrize("t", [[2, 5, 9], [-4, 3], [0.5, 7.0], [-0.0], [2**53, 2], [2**22] * 3])
def test_a_variable_that_may_be_an_int_or_a_float_keeps_its_kind(ops, device, t, factor, dtype):
    check(ops, device, "carried", dtype, t=T(t), n=20, factor=factor)


def test_a_sum_before_the_loop_is_not_repeated_for_each_checked_element(cpu_ops):
    # Repeated, it would take days.
    for n, dtype in [(10**6, torch.int64), (5 * 10**6, torch.float32)]:
        assert cpu_ops.centred(torch.ones(n, dtype=dtype)).unique().tolist() == [1 - n]


@pytest.mark.parametrize("lengths", [None, T([3, 0, -1, 12]), T([1, 2]), T([1.0] * 4)], ids=str)
def test_an_element_can_bound_a_range(ops, device, lengths):
    check(ops, device, "counted", lengths=lengths, n=4)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.int32])
def test_tables_over_axes_and_keys(ops, device, dtype):
    for a, b, c in [(1, 1, 1), (3, 5, 17), (2, 40, 131), (5, 300, 1), (2, 1, 9000)]:
        check(ops, device, "layers", dtype, a=a, b=b, c=c, x=0.7)
    for n, m, shift in [(1, 1, 0), (40, 77, 3), (300, 2, -5), (3, 20, 2**31 - 2), (5, 5, 2**40)]:
        check(ops, device, "offsets", dtype, n=n, m=m, shift=shift)
    for step, period in [(3, 7), (1000, 4001), (5, 2**30), (2**40, 9), (1, -3), (1, 0)]:
        check(ops, device, "bands", dtype, n=30, m=50, step=step, period=period)
    for size in ([], [1], [50], [3, 2, 11], [0, 4]):
        check(ops, device, "pixels", dtype, size=size)


@pytest.mark.parametrize("dtype", ALL)
def test_long_rows_that_change_at_a_few_places(ops, device, dtype):
    whole = T([0, 1, 7, 399, 400, 401, -1, 2**63 - 1, -(2**63)])
    fractions = T(
        [0.0, 0.5, 7.0, 7 - 2**-50, 399.5, 1e300, math.nan, math.inf, -math.inf],
        dtype=torch.float64,
    )
    for marks, reach, s in [(whole, 1, 5), (whole, 2**62, 2.5), (fractions, 33, 9), (whole, 0, 1j)]:
        check(ops, device, "stretches", dtype, marks=marks, n=401, reach=reach, s=s)


@pytest.mark.parametrize("dtype", [torch.float32, torch.int16, torch.complex128])
@pytest.mark.parametrize("last", [-1, 0, 1, 150, 300, 301, 598, 599, 600])
def test_tall_masks_whose_first_or_last_rows_are_level(ops, device, dtype, last):
    for below, above in [(3, 0), (0.0, -0.0), (-0.0, 2.5), (7, 7), (2**53 + 1, 1)]:
        check(ops, device, "tall", dtype, n=601, m=3, last=last, below=below, above=above)


@pytest.mark.parametrize("kind", REAL)
def test_neighbours_are_read_together_only_where_they_are_in_line(ops, device, kind):
    t = (torch.arange(2500) * 7 % 101).to(kind)
    for n, first, step, period in [
        *[(1100, 0, 1, 9999), (1100, 1400, 1, 9999), (1100, -1100, 1, 9999), (40, -7, 1, 9999)],
        *[(600, 2499, -1, 9999), (600, 3, 2, 9999), (600, 5, 0, 9999), (600, 2400, 1, 100)],
        (1101, 1400, 1, 9999),
    ]:
        check(ops, device, "walked", t=t, n=n, first=first, step=step, period=period)


@pytest.mark.parametrize("dtype", [torch.float32, torch.int8])
@pytest.mark.parametrize("kind", [torch.bfloat16, torch.int32, torch.float64])
def test_reads_that_only_a_branch_keeps_in_bounds(ops, device, kind, dtype):
    t = (torch.arange(70 * 45) % 19).to(kind)
    for pad in (0, 1, 17, 80):
        check(ops, device, "framed", dtype, t=t.view(70, 45), pad=pad)
    for reach in (0, 2, 3):
        check(ops, device, "band", dtype, taps=t[:5], n=90, reach=reach)
    check(ops, device, "smoothed", dtype, t=t[:300] // 4, reach=2)


def test_the_one_element_that_fails_an_assert_is_found_before_any_is_written(cpu_ops):
    taps, out = torch.ones(1997), torch.zeros(1000, 1000)
    assert cpu_ops.band(taps, 1000, 998).sum() == 1000**2 - 2
    with pytest.raises(RuntimeError, match="index 1997 is out of bounds"):
        cpu_ops.band(taps, 1000, 999, out=out)
    assert not out.any()


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.int64])
def test_several_range_loops_whose_trips_differ_between_neighbours(ops, device, dtype):
    edge = 2**31 - 1
    for start, stop, step, spread in [
        *[(0, 12, 1, 0), (0, 40, 3, 5), (30, -9, -2, 1), (5, 5, 1, 0), (0, 9, 0, 0)],
        *[(edge - 20, edge, 9, 1), (5 - edge, edge, edge // 2, 0), (-(2**40), 2**40, 2**39, 2)],
    ]:
        for n in (1, 17, 150):
            limits = {"start": start, "stop": stop, "step": step, "spread": spread}
            check(ops, device, "turns", dtype, n=n, **limits)


@pytest.mark.parametrize("m", [159, 160, 384])
@pytest.mark.parametrize("dtype", [torch.float16, torch.float64])
def test_a_mask_may_pick_the_element_that_it_reads(ops, device, dtype, m):
    check(ops, device, "sides", dtype, t=T([5.0, 7.0]), n=3, m=m)


def test_a_branch_that_is_not_taken_reads_nothing_past_a_large_narrow_tensor(cpu_ops):
    memory = mmap.mmap(-1, 9 << 20)
    ids = torch.frombuffer(memory, dtype=torch.int8, count=1 << 20)
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(ids.data_ptr() + (1 << 20)), 8 << 20, 0) == 0
    for first, total in [(100, 0), (30, 2)]:
        assert cpu_ops.late(torch.ones(4), ids, 32, first).sum() == total


def test_a_tensor_that_is_left_out_is_never_read(ops, device):
    for weights in (None, torch.arange(20.0)):
        check(ops, device, "weighted", n=20, weights=weights)


def test_threads_may_begin_inside_such_a_row(ops, device):
    check(ops, device, "stretches", torch.int16, marks=torch.arange(90) * 9, n=777, reach=99, s=-3)


def test_an_index_that_the_shapes_put_out_of_bounds_is_found_on_the_host(ops, device):
    for where in (device, "meta"):
        lengths = torch.zeros(10**5, dtype=torch.int32, device=where)
        with pytest.raises(RuntimeError, match="index 100000 is out of bounds for dimension 0 of"):
            ops.first(lengths, 10**5 + 1)
        with pytest.raises(RuntimeError, match="out of bounds"):
            ops.spread(lengths, [10**5 + 1], 2)
        with pytest.raises(RuntimeError, match=r"`t` must have 2 dimension\(s\), but has 1"):
            ops.lone(lengths)


def test_the_first_tensor_gives_the_device_and_the_others_must_be_there(cpu_ops):
    on_meta = torch.empty(3, dtype=torch.int64, device="meta")
    assert cpu_ops.counted(on_meta, 3).is_meta
    with torch.device("meta"):
        assert cpu_ops.counted(None, 3).is_meta
        assert not cpu_ops.counted(T([1], device="cpu"), 1).is_meta
    with pytest.raises(RuntimeError, match="'picks' is on meta, but the result is on cpu"):
        cpu_ops.gather(torch.ones(2, 2), on_meta)


def test_an_input_that_needs_a_gradient_is_refused_by_every_way_in(cpu_ops):
    x = torch.ones(2, 1, requires_grad=True)

    def dual():
        with forward_ad.dual_level():
            return cpu_ops.lone(forward_ad.make_dual(x.detach(), x.detach()))

    compiled = torch.compile(cpu_ops.lone, backend="aot_eager")
    for call in (
        lambda: cpu_ops.lone(x),
        lambda: torch.func.grad(cpu_ops.lone)(x.detach()),
        lambda: compiled(x),
        dual,
    ):
        with pytest.raises(RuntimeError, match="no gradient flows to 't'"):
            call()
    with torch.no_grad():
        assert cpu_ops.lone(x).item() == 1


def test_what_cannot_be_read_is_refused(cpu_ops):
    freed = torch.ones(2, 2)
    freed.untyped_storage().resize_(0)
    for t, message in [
        (torch.ones(2, 2, dtype=torch.complex64), "real dtype"),
        (torch.ones(2, 2).to(torch.float8_e5m2), "real dtype"),
        (torch.eye(2).to_sparse(), "sparse_coo"),
        (freed, "too small"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            cpu_ops.lone(t)


def test_out_is_kept_from_a_bad_element_and_from_an_input(cpu_ops):
    table, out = torch.ones(3, 2), torch.zeros(2, 2)
    with pytest.raises(RuntimeError, match="index 3 is out of bounds"):
        cpu_ops.gather(table, T([0, 3]), out=out)
    assert not out.any()
    with pytest.raises(RuntimeError, match="single memory location"):
        cpu_ops.gather(table, T([0, 1]), out=table[1:])
