"""Math functions against mpmath, on each instruction set and at any number of threads."""

import math
import platform
import random

import mpmath
import pytest
import torch
import yaml

from opmint.kernel.functions import FUNCTIONS
from opmint.verify.stores import stored
from tests.support.exact import assert_same, assert_within
from tests.support.packages import BUILT, LIBRARY, build


def erfcinv(y):
    with mpmath.workdps(60 - int(mpmath.log10(y))):
        return +mpmath.erfinv(1 - y)


# Each function's exact twin, and the arguments to try.
ANYWHERE = (-30, 30)
UNARY = {
    **{
        name: (getattr(mpmath, name), ANYWHERE)
        for name in ("exp", "expm1", "atan", "sinh", "cosh", "tanh", "asinh")
    },
    **{name: (getattr(mpmath, name), (-1e4, 1e4)) for name in ("sin", "cos", "tan")},
    **{name: (getattr(mpmath, name), (0, 1e3)) for name in ("sqrt", "log", "log10", "log1p")},
    **{name: (getattr(mpmath, name), (-1, 1)) for name in ("asin", "acos", "atanh", "erfinv")},
    "acosh": (mpmath.acosh, (1, 1e3)),
    "erf": (mpmath.erf, (-4, 4)),
    "erfc": (mpmath.erfc, (-4, 26)),
    "erfcinv": (erfcinv, (0, 2)),
    "exp2": (lambda x: 2**x, ANYWHERE),
    "log2": (lambda x: mpmath.log(x, 2), (0, 1e3)),
    "lgamma": (mpmath.loggamma, (0, 200)),
    "i0": (lambda x: mpmath.besseli(0, x), (-713.9, 713.9)),
}
BINARY = {
    "pow": lambda x, y: abs(x) ** y,
    "atan2": mpmath.atan2,
    "hypot": mpmath.hypot,
    "copysign": lambda x, y: abs(x) * mpmath.sign(y),
    "fmod": lambda x, y: mpmath.sign(x) * mpmath.fmod(abs(x), abs(y)),
}
FORMULAS = {
    **{name: f"{name}(x[i])" for name in UNARY},
    **{name: f"{name}(x[i], x[i - 1])" for name in BINARY},
    "pow": "abs(x[i]) ** x[i - 1]",
    "product": "-sin(x[i]) * cos(x[i]) * 3 * sin(x[i])",
    "wave": "cos(x[i]) if i % 3 else sin(x[i])",
    "tiny_exp": "exp(x[i]) * 1e300",
    "huge_exp": "exp(x[i]) * 1e-300",
    "power_of": "x[0] ** x[i]",
    "cancelling": "1 - cos(x[i])",
    "bucket": "int(log(x[i]) / log(16.0) * 8)",
}


@pytest.fixture(scope="module")
def ops(backend):
    entries = [
        {
            "func": f"of_{name}(float[] x, *, ...) -> Tensor",
            "kernel": f"for i in grid(len(x)):\n    out[i] = {formula}",
        }
        for name, formula in FORMULAS.items()
    ]
    BUILT.mkdir(parents=True, exist_ok=True)
    (BUILT / "accuracy.yaml").write_text(yaml.safe_dump(entries))
    return backend.build(BUILT / "accuracy.yaml", "accuracy", abi="stable")


@pytest.fixture(autouse=True)
def _precise():
    with mpmath.workdps(50):
        yield


def samples(low, high):
    """Spread evenly, and crowded toward zero and toward the upper end."""
    draw = random.Random(0).uniform
    even = [draw(low, high) for _ in range(150)]
    return [
        *even,
        *(x * 10 ** draw(-3, 0) for x in even),
        *(high * (1 - 2.0**-k) for k in range(1, 54, 4)),
    ]


def test_every_function_is_tried():
    assert {*UNARY, *BINARY} == set(FUNCTIONS)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32])
@pytest.mark.parametrize("name", UNARY)
def test_a_function_is_within_4_ulp(ops, device, name, dtype):
    exact, domain = UNARY[name]
    xs = [x for x in samples(*domain) if x >= domain[0]]
    assert_within(
        getattr(ops, f"of_{name}")(xs, dtype=dtype, device=device),
        [exact(mpmath.mpf(x)) for x in xs],
        4,
    )


@pytest.mark.parametrize(
    ("name", "xs"),
    [
        ("i0", [k / 37 for k in range(1000)] + [2 - 2**-52, 2.0, 8 - 2**-50, 8.0]),
        ("erfcinv", [1.7**-k for k in range(1, 1400, 9)] + [5e-324]),
        ("erfinv", [math.tanh(k / 30) for k in range(1, 500)]),
    ],
)
def test_each_piece_of_a_fitted_function_is_within_4_ulp(ops, device, name, xs):
    result = getattr(ops, f"of_{name}")(xs, dtype=torch.float64, device=device)
    assert_within(result, [UNARY[name][0](mpmath.mpf(x)) for x in xs], 4)


@pytest.mark.parametrize("name", BINARY)
def test_a_function_of_two_is_within_4_ulp(ops, device, name):
    xs = samples(*ANYWHERE)
    exact = [BINARY[name](mpmath.mpf(x), mpmath.mpf(xs[i - 1])) for i, x in enumerate(xs)]
    assert_within(getattr(ops, f"of_{name}")(xs, dtype=torch.float64, device=device), exact, 4)


@pytest.mark.parametrize("reach", [1e-30, 10, 2**24, 1e15, 1e300])
def test_float32_sines_hold_at_any_angle_and_beside_their_zeros(ops, device, reach):
    xs = samples(-reach, reach)
    xs += [float(mpmath.nint(x / mpmath.pi * 2) * mpmath.pi / 2) for x in xs]
    for op, exact in [
        (ops.of_sin, mpmath.sin),
        (ops.of_cos, mpmath.cos),
        (ops.of_product, lambda x: -3 * mpmath.sin(x) ** 2 * mpmath.cos(x)),
    ]:
        assert_within(op(xs, device=device), [exact(mpmath.mpf(x)) for x in xs], 1)


def test_a_choice_of_sine_or_cosine(ops, device):
    xs = samples(-1e4, 1e4)
    exact = [(mpmath.cos if i % 3 else mpmath.sin)(x) for i, x in enumerate(xs)]
    assert_within(ops.of_wave(xs, device=device), exact, 1)
    assert_within(ops.of_wave(xs, dtype=torch.float64, device=device), exact, 4)


def test_float32_powers_hold_over_all_their_range(ops, device):
    for op, xs, exact in [
        (ops.of_exp, samples(-87, 88), mpmath.exp),
        (ops.of_tiny_exp, samples(-725, -610)[:150], lambda x: mpmath.exp(x) * 1e300),
        (ops.of_huge_exp, [*samples(610, 709)[:150], 709.78], lambda x: mpmath.exp(x) * 1e-300),
        (ops.of_power_of, [10.0, *samples(-37, 38)], lambda x: 10**x),
        (ops.of_power_of, [1 + 2**-40, *samples(-1e13, 1e13)], lambda x: (1 + 2**-40) ** x),
        (ops.of_erfcinv, [1.7**-k for k in range(1, 1400, 9)], erfcinv),
        (ops.of_erfinv, [math.tanh(k / 30) for k in range(1, 500)], mpmath.erfinv),
    ]:
        assert_within(op(xs, device=device), [exact(mpmath.mpf(x)) for x in xs], 1)


@pytest.mark.parametrize("base", [2.0, 10.0, 1.0, 0.0, -0.0, -2.0, math.inf, math.nan])
@pytest.mark.parametrize("exponents", [[0.0, 1.0, 2.0, 3.0, 9.0, -5000.0], [math.inf, math.nan]])
def test_a_power_that_float32_holds_is_exact(ops, device, base, exponents):
    xs = [base, *exponents]
    expected = torch.tensor(base, dtype=torch.float64) ** torch.tensor(xs, dtype=torch.float64)
    assert_same(ops.of_power_of(xs, device=device), expected.float())


def test_a_sine_that_is_subtracted_keeps_float64(ops, device):
    xs = samples(0.5e-3, 1e-3)[:150]
    assert_within(ops.of_cancelling(xs, device=device), [1 - mpmath.cos(x) for x in xs], 1)


def test_an_integer_that_a_function_decides_is_that_of_python(ops):
    xs = [2.0**k for k in range(40)]
    assert ops.of_bucket(xs).tolist() == [int(math.log(x) / math.log(16.0) * 8) for x in xs]
    assert ops.of_log2(xs, dtype=torch.int64).tolist() == list(range(40))


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32])
def test_where_python_would_raise_the_result_is_infinite_or_nan(ops, device, dtype):
    inf, nan = math.inf, math.nan
    for op, xs, expected in [
        (ops.of_log, [0.0, -1.0, inf], [-inf, nan, inf]),
        (ops.of_sqrt, [-1.0, -0.0], [nan, -0.0]),
        (ops.of_sin, [inf, nan, -0.0], [nan, nan, -0.0]),
        (ops.of_sin, [-0.0, 0.0], [-0.0, 0.0]),
        (ops.of_exp, [1e3, inf, -inf, nan, 0.0], [inf, inf, 0.0, nan, 1.0]),
        (ops.of_erfinv, [1.0, -1.0, 2.0, nan, -0.0], [inf, -inf, nan, nan, -0.0]),
        (ops.of_erfcinv, [0.0, 2.0, 1.0, -1.0, 3.0], [inf, -inf, 0.0, nan, nan]),
        (ops.of_i0, [0.0, -inf, 715.0, nan], [1.0, inf, inf, nan]),
    ]:
        assert_same(op(xs, dtype=dtype, device=device), stored(expected, dtype))


DIGEST = """
import hashlib, torch, mint
torch.set_num_threads({threads})
for dtype in (torch.float64, torch.float32, torch.bfloat16, torch.float16, torch.int32):
    results = [
        mint.linspace(-7.3, 901, 200003, dtype=dtype),
        mint.arange(0.1, 3e4, 0.37, dtype=dtype),
        mint.eye(401, 307, dtype=dtype),
        mint.full((300007,), 3.3, dtype=dtype),
        mint.triu_indices(500, 700, 9),
    ]
    if {with_sines} and dtype.is_floating_point:
        results.append(mint.hann_window(200003, dtype=dtype))
    for result in results:
        print(hashlib.sha1(result.view(torch.uint8).numpy().tobytes()).hexdigest())
"""


def test_the_number_of_threads_changes_no_bit(python):
    build(LIBRARY, "mint")
    assert len({python(DIGEST.format(threads=n, with_sines=True)) for n in (1, 2, 7)}) == 1


@pytest.mark.skipif(platform.machine() != "x86_64", reason="has one instruction set")
def test_the_instruction_set_changes_no_bit_of_arithmetic(python):
    build(LIBRARY, "mint")
    program = DIGEST.format(threads=2, with_sines=False)
    assert python(program) == python(program, ATEN_CPU_CAPABILITY="default")
    assert python(program) == python(program, ATEN_CPU_CAPABILITY="avx2")


@pytest.mark.parametrize("capability", ["default", "avx2"])
def test_sines_are_accurate_on_lesser_instruction_sets(python, capability):
    build(LIBRARY, "mint")
    printed = python(
        "import mint; print(*mint.hann_window(999).tolist())", ATEN_CPU_CAPABILITY=capability
    )
    actual = torch.tensor([float(word) for word in printed.split()])
    assert_within(actual, [mpmath.sinpi(mpmath.mpf(i) / 999) ** 2 for i in range(999)], 1)
