"""Each operator and dtype against exact arithmetic."""

import math
from fractions import Fraction

import mpmath
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from opmint.verify.stores import stored
from tests.support.exact import ALL, COMPLEX, FLOATING, INTEGRAL, assert_same, assert_within

# Around the width of a vector, a buffer, a CUDA block and a thread's share.
LENGTHS = [0, 1, 2, 15, 16, 17, 33, 100, 1023, 1025, 2049, 8193, 70001]


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1,), (7,), (3, 5, 11), (300001,)])
def test_fills(lib, device, dtype, shape):
    options = {"dtype": dtype, "device": device}
    other = torch.zeros(shape, dtype=torch.int8)
    for name, value, extra in [("zeros", 0, ()), ("ones", 1, ()), ("full", 7.5, (7.5,))]:
        expected = stored([value], dtype, ()).expand(shape)
        assert_same(getattr(lib, name)(shape, *extra, **options), expected)
        assert_same(getattr(lib, f"{name}_like")(other, *extra, **options), expected)
        assert_same(getattr(lib, f"new_{name}")(other, shape, *extra, **options), expected)
    for empty in (
        lib.empty(shape, **options),
        lib.empty_like(other, **options),
        lib.new_empty(other, shape, **options),
        lib.empty_strided(shape, other.stride(), **options),
    ):
        assert (empty.shape, empty.stride(), empty.dtype) == (shape, other.stride(), dtype)


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        *((limit, d) for d in INTEGRAL for limit in (torch.iinfo(d).min, torch.iinfo(d).max)),
        *((value, d) for d in FLOATING for value in (-0.0, math.nan, -math.inf, 1e300, 1e-7, 0.1)),
        *((value, d) for d in [*COMPLEX, torch.bool] for value in (1j, 0.1 - 3j, 0j)),
        *((value, torch.bool) for value in (0.5, math.nan, 256, -0.0, 2**64 - 1)),
        *[(-2.9, torch.int8), (-0.9, torch.uint8), (255.9, torch.uint8), (1e19, torch.uint64)],
        # An int is rounded once, and a float reaches 16 bits by way of float32.
        *[(2**60 + 2**36 + 1, torch.float32), (1 + 2**-11 + 2**-30, torch.float16)],
    ],
)
def test_a_scalar_is_stored_exactly(lib, device, value, dtype):
    assert_same(lib.full((5,), value, dtype=dtype, device=device), stored([value] * 5, dtype))
    assert_same(lib.scalar_tensor(value, dtype=dtype, device=device), stored([value], dtype, ()))


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        *((torch.iinfo(d).max + 1, d) for d in INTEGRAL),
        *((torch.iinfo(d).min - 1, d) for d in INTEGRAL),
        *((value, torch.int64) for value in (math.nan, math.inf, 2.0**63, 1j)),
        (1j, torch.float32),
    ],
)
def test_a_scalar_that_does_not_fit_is_refused(lib, device, value, dtype):
    with pytest.raises(RuntimeError, match=r"overflow|complex"):
        lib.full((5,), value, dtype=dtype, device=device)


@pytest.mark.parametrize("dtype", INTEGRAL + FLOATING)
@pytest.mark.parametrize(
    ("start", "end", "step"),
    [
        (0, 100, 1),
        (120, 3, -7),
        (5, 5, 1),
        (0.5, 90, 0.7),
        (100.0, 0, -3),
        (0, 0.5, 1),
        (1, 9, 0.25),
    ],
)
def test_arange(lib, device, dtype, start, end, step):
    values = [start + i * step for i in range(math.ceil((end - start) / step))]
    assert_same(lib.arange(start, end, step, dtype=dtype, device=device), stored(values, dtype))


@pytest.mark.parametrize("n", LENGTHS)
@pytest.mark.parametrize("dtype", [torch.int32, torch.int64, *FLOATING])
def test_arange_of_any_length(lib, device, n, dtype):
    assert_same(lib.arange(n, dtype=dtype, device=device), stored(range(n), dtype))
    assert_same(lib.arange(-3, n - 3, dtype=dtype, device=device), stored(range(-3, n - 3), dtype))


@given(st.integers(-(2**63), 2**63 - 1), st.integers(-(2**63), 2**63 - 1), st.integers(1, 200))
def test_arange_of_integers_is_exact_over_all_64_bits(lib, device, start, end, count):
    step = max(min(abs(end - start) // count, 2**63 - 1), 1) * (1 if end >= start else -1)
    assert lib.arange(start, end, step, device=device).tolist() == list(range(start, end, step))


def test_arange_where_torch_or_its_users_went_wrong(lib, device):
    s = 1449629115440469
    assert lib.arange(0, 0.5, 1, dtype=torch.int64, device=device).tolist() == [0]
    assert lib.arange(0, 100 * s, s, device=device).tolist() == [i * s for i in range(100)]
    assert len(lib.arange(0, 0.9, 0.3, device=device)) == 3
    actual = lib.arange(241, 273, dtype=torch.bfloat16, device=device)
    assert_same(actual, stored(range(241, 273), torch.bfloat16))


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("steps", [2, 3, 16, 101, 2049])
@pytest.mark.parametrize(("start", "end"), [(0, 1), (-60000, 60000), (0.3, -7.1), (5, 5)])
def test_linspace_of_floats(lib, device, dtype, steps, start, end):
    actual = lib.linspace(start, end, steps, dtype=dtype, device=device).cpu()
    span = Fraction(end) - Fraction(start)
    exact = stored([float(start + span * i / (steps - 1)) for i in range(steps)], torch.float64)
    # One rounding to the dtype, after float64 arithmetic on numbers as large as the bounds.
    atol = 2**-51 * max(abs(start), abs(end))
    torch.testing.assert_close(
        actual.double(), exact, rtol=0.501 * torch.finfo(dtype).eps, atol=atol
    )
    assert_same(actual[[0, -1]], stored([start, end], dtype))


@pytest.mark.parametrize("dtype", INTEGRAL)
@pytest.mark.parametrize(
    ("start", "end", "steps"), [(0, 4, 50), (0, 2, 99), (127, 3, 1000), (0, 98, 50)]
)
def test_linspace_of_integers_truncates_the_exact_value(lib, device, dtype, start, end, steps):
    exact = [int(start + Fraction((end - start) * i, steps - 1)) for i in range(steps)]
    assert_same(lib.linspace(start, end, steps, dtype=dtype, device=device), stored(exact, dtype))


@pytest.mark.parametrize("dtype", COMPLEX)
def test_linspace_of_complex_numbers(lib, device, dtype):
    expected = stored([complex(1 - i / 16, i / 4) for i in range(65)], dtype)
    assert_same(lib.linspace(1, -3 + 16j, 65, dtype=dtype, device=device), expected)
    assert_same(lib.linspace(0, 2, 3, dtype=dtype, device=device), stored([0, 1, 2], dtype))


_FLOATS = st.floats(allow_nan=False)
_INTS = st.integers(-(2**63), 2**63 - 1)


@given(
    st.tuples(_FLOATS, _FLOATS, st.sampled_from(FLOATING))
    | st.tuples(_INTS, _INTS, st.sampled_from([torch.int64, *FLOATING])),
    st.integers(2, 40),
)
def test_linspace_begins_and_ends_exactly(lib, device, bounds, steps):
    start, end, dtype = bounds
    actual = lib.linspace(start, end, steps, dtype=dtype, device=device).cpu()
    assert_same(actual[[0, -1]], stored([start, end], dtype))


@given(_INTS, _INTS, st.integers(2, 40))
def test_linspace_of_integers_is_exact_over_all_64_bits(lib, device, start, end, steps):
    exact = [int(start + Fraction((end - start) * i, steps - 1)) for i in range(steps)]
    assert lib.linspace(start, end, steps, dtype=torch.int64, device=device).tolist() == exact


def test_linspace_at_its_edges(lib, device):
    assert lib.linspace(3, 9, 0, device=device).shape == (0,)
    assert lib.linspace(3, 9, 1, device=device).tolist() == [3]
    widest = lib.linspace(-1.5e308, 1.5e308, 5, dtype=torch.float64, device=device)
    assert widest.tolist() == [-1.5e308, -7.5e307, 0, 7.5e307, 1.5e308]
    counts = lib.linspace(0, 4, 50, dtype=torch.int64, device=device).bincount()
    assert counts.tolist() == [13, 12, 12, 12, 1]


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize(
    ("n", "m"), [(0, 0), (0, 3), (1, 1), (5, 2), (3, 67), (131, 131), (1500, 3)]
)
def test_eye(lib, device, dtype, n, m):
    expected = stored([i == j for i in range(n) for j in range(m)], dtype, (n, m))
    assert_same(lib.eye(n, m, dtype=dtype, device=device), expected)
    if n == m:
        assert_same(lib.eye(n, dtype=dtype, device=device), expected)


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("periodic", [True, False])
@pytest.mark.parametrize("n", [0, 1, 2, 3, 16, 401, 2049])
def test_hann_window(lib, device, dtype, periodic, n):
    actual = lib.hann_window(n, periodic, dtype=dtype, device=device)
    with mpmath.workdps(40):
        turns = [mpmath.mpf(2 * i) / (n - (not periodic)) for i in range(n)] if n > 1 else [1] * n
        # The angle is rounded twice and its sine squared, so float64 gets twice a function's 4 ulp.
        assert_within(
            actual, [(1 - mpmath.cospi(t)) / 2 for t in turns], 8 if dtype == torch.float64 else 1
        )
    if periodic:
        assert_same(lib.hann_window(n, dtype=dtype, device=device), actual)
    else:
        assert_same(actual.flip(0), actual)


def triangle(row, col, keep):
    pairs = [(i, j) for i in range(row) for j in range(col) if keep(j - i)]
    return [[i for i, _ in pairs], [j for _, j in pairs]]


@pytest.mark.parametrize("dtype", [torch.int32, torch.int64])
def test_triangle_indices_of_every_small_matrix(lib, device, dtype):
    options = {"dtype": dtype, "device": device}
    sizes = [*((row, col) for row in range(7) for col in range(7)), (150, 90), (90, 150)]
    for row, col in sizes:
        for k in [*range(-8, 9), -(2**63), 2**63 - 1]:
            lower, upper = (
                lib.tril_indices(row, col, k, **options),
                lib.triu_indices(row, col, k, **options),
            )
            assert lower.tolist() == triangle(row, col, lambda d, k=k: d <= k)
            assert upper.tolist() == triangle(row, col, lambda d, k=k: d >= k)
            assert lower.dtype == upper.dtype == dtype


def test_triangle_indices_in_a_corner_of_a_huge_matrix(lib, device):
    n = 2**62
    assert lib.tril_indices(n, n, 2 - n, device=device).tolist() == [
        [n - 2, n - 1, n - 1],
        [0, 0, 1],
    ]
    assert lib.triu_indices(n, n, n - 2, device=device).tolist() == [
        [0, 0, 1],
        [n - 2, n - 1, n - 1],
    ]


def test_triangle_indices_with_long_rows(lib, device):
    for ours, theirs, offset in [
        (lib.tril_indices, torch.tril_indices, 50000),
        (lib.triu_indices, torch.triu_indices, 3),
    ]:
        assert_same(ours(4, 60000, offset, device=device), theirs(4, 60000, offset))


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize(("heads", "n"), [(1, 0), (1, 1), (12, 5), (3, 64), (5, 131)])
def test_alibi_bias(lib, device, dtype, heads, n):
    slopes = [2 ** (-8 * (h + 1) / heads) for h in range(heads)]
    exact = [-slope * abs(i - j) for slope in slopes for i in range(n) for j in range(n)]
    actual = lib.alibi_bias(heads, n, dtype=dtype, device=device)
    if device == "cpu":
        assert_same(actual, stored(exact, dtype, (heads, n, n)))
    else:
        assert_within(actual, exact, 5 if dtype == torch.float64 else 1)


@pytest.mark.parametrize("n", [2**21 + 5, 2**25 + 3])
def test_large_results(lib, device, n):
    assert torch.equal(
        lib.arange(n, dtype=torch.int32, device=device).cpu(), torch.arange(n, dtype=torch.int32)
    )
    assert bool((lib.full((n,), 3, dtype=torch.int8, device=device) == 3).all())
    side = math.isqrt(n)
    assert torch.equal(
        lib.eye(side, dtype=torch.bool, device=device).cpu(), torch.eye(side, dtype=torch.bool)
    )
