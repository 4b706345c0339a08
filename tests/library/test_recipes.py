"""The recipes against their eager calls, and the other formulas against exact arithmetic."""

from fractions import Fraction

import mpmath
import pytest
import torch

from benchmarks import recipes_eager
from tests.support.exact import FLOATING, assert_same, assert_within


def compare(lib, device, name, args):
    dtype = torch.complex128 if name == "dft_matrix" else torch.float64
    expected = getattr(recipes_eager, name)(*args, dtype=dtype)
    args = [each.to(device) if torch.is_tensor(each) else each for each in args]
    result = getattr(lib, name)(*args, dtype=dtype, device=device)
    torch.testing.assert_close(result.cpu(), expected, atol=1e-10, rtol=1e-10)
    short = torch.complex64 if dtype.is_complex else torch.float32
    result = getattr(lib, name)(*args, dtype=short, device=device)
    torch.testing.assert_close(result.cpu(), expected.to(short), atol=1e-10, rtol=4e-7)


@pytest.mark.parametrize("name", recipes_eager.SMALL)
def test_a_recipe_agrees_with_its_eager_calls(lib, device, name):
    for args in (*recipes_eager.SMALL[name], recipes_eager.LARGE[name]):
        compare(lib, device, name, args)


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("alibi_bias", (3, 1001)),
        ("alibi_bias", (2**16 + 1, 7)),
        ("sinusoid_table", (2**19 + 1, 6)),
        ("padding_mask", (torch.arange(2**19) % 7, 5)),
        ("smooth_one_hot", (torch.arange(2**13) % 301, 301)),
        *(
            ("timestep_embedding", (torch.tensor([*range(999), last]), 1100, False, 1.0, 1.0))
            for last in (999.5, 1e15, 2**40 + 1)
        ),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_large_results_with_odd_rows(lib, device, name, args):
    compare(lib, device, name, args)


@pytest.mark.parametrize("dtype", FLOATING)
def test_a_causal_mask_holds_the_lowest_value(lib, device, dtype):
    for queries, keys in [(4, None), (2, 5), (5, 2)]:
        width = keys or queries
        expected = torch.full((queries, width), torch.finfo(dtype).min, dtype=dtype)
        result = lib.causal_mask(queries, keys, dtype=dtype, device=device)
        assert_same(result, expected.triu(1 + width - queries))


def cosines(*weights):
    return lambda x: sum(mpmath.mpf(w) * mpmath.cospi(2 * k * x) for k, w in enumerate(weights))


WINDOWS = {
    "hamming_window": cosines("0.54", "-0.46"),
    "blackman_window": cosines("0.42", "-0.5", "0.08"),
    "bartlett_window": lambda x: 1 - abs(2 * x - 1),
    "kaiser_window": lambda x: (
        mpmath.besseli(0, 24 * mpmath.sqrt(x - x * x)) / mpmath.besseli(0, 12)
    ),
}


@pytest.mark.parametrize("name", WINDOWS)
@pytest.mark.parametrize(("dtype", "ulps"), [(torch.float64, 32), (torch.float32, 1)])
@pytest.mark.parametrize(("n", "periodic"), [(2, False), (9, False), (100, True), (257, False)])
def test_a_window_is_accurate_and_symmetric(lib, device, name, dtype, ulps, n, periodic):
    result = getattr(lib, name)(n, periodic, dtype=dtype, device=device)
    with mpmath.workdps(50):
        exact = [mpmath.chop(WINDOWS[name](mpmath.mpf(i) / (n - 1 + periodic))) for i in range(n)]
        assert_within(result, exact, ulps)
    assert_same(result[periodic:].flip(0), result[periodic:])
    torch.testing.assert_close(result.cpu(), getattr(torch, name)(n, periodic, dtype=dtype))
    assert [getattr(lib, name)(each, periodic).tolist() for each in (0, 1)] == [[], [1]]


@pytest.mark.parametrize("dtype", FLOATING)
def test_the_centre_of_a_kaiser_window_is_one(lib, device, dtype):
    assert lib.kaiser_window(3, False, 100.0, dtype=dtype, device=device)[1] == 1


@pytest.mark.parametrize("n", [1, 2, 7, 100])
def test_fft_frequencies(lib, device, n):
    options = {"dtype": torch.float64, "device": device}
    steps = [*range((n + 1) // 2), *range(-(n // 2), 0)]
    assert_within(lib.fft_fftfreq(n, 0.25, **options), [Fraction(4 * k, n) for k in steps], 1)
    assert_same(
        lib.fft_rfftfreq(n, 0.1, **options), torch.fft.rfftfreq(n, 0.1, dtype=torch.float64)
    )


def test_whole_powers_are_exact(lib, device):
    powers = lib.logspace(0, 15, 16, dtype=torch.int64, device=device)
    assert powers.tolist() == [10**k for k in range(16)]


def test_a_tensor_bound_is_a_number_and_gives_no_device(mint):
    start, end = torch.tensor(2**53 + 1), torch.tensor(1j)
    assert mint.linspace(start, start + 2, 2, dtype=torch.int64).tolist() == [2**53 + 1, 2**53 + 3]
    assert mint.logspace(0, end, 2).dtype == torch.complex64
    with torch.device("meta"):
        assert mint.linspace(start, 1, 2).is_meta
        assert mint.linspace(torch.tensor(0.5), end, 3).dtype == torch.complex64
    assert mint.linspace(start.to("meta"), 1, 2).is_meta
    with pytest.raises(RuntimeError, match="meta"):
        mint.linspace(start.to("meta"), 1, 2, device="cpu")


def test_logspace_with_a_negative_base_or_an_infinite_end(lib, device):
    result = lib.logspace(0, 1, 3, -4, dtype=torch.complex64, device=device)
    torch.testing.assert_close(result.cpu(), torch.tensor([1, 2j, -4]))
    assert lib.logspace(1, torch.inf, 1, device=device).tolist() == [10]
