"""Each feature of the kernel language, compiled, against Python's own evaluation."""

import math
import re
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv

from opmint.verify import reference
from opmint.verify.stores import Refused
from tests.support.exact import ALL, assert_same
from tests.support.packages import BUILT, build, shell

REGISTRY = Path(__file__).with_name("language.yaml")
KERNELS = {
    each["func"].partition("(")[0]: each["kernel"] for each in yaml.safe_load(REGISTRY.read_bytes())
}
NO_OPTIONALS = dict.fromkeys(["window", "scale", "s", "items", "mode"]) | {"n": 20}
DEFAULT_MODE = 'café "x"\n'

CALLS = [
    *(
        ("any_rank", {"size": size, "n": 3})
        for size in ([], [2], [2, 3], [2, 3, 4, 5], [2, 0, 2], [1] * 11)
    ),
    *(("ramp", {"size": size}) for size in ([], [5], [3, 1, 41])),
    *(
        ("from_shape", {"t": torch.empty(size), "other": None})
        for size in ((2, 3), (2,), (1, 2, 3))
    ),
    *(
        ("from_shape", {"t": torch.empty(2, 3), "other": torch.empty(size)})
        for size in ((), (1, 4))
    ),
    *(("lookup", {"values": [0.5, -2.0], "picks": p}) for p in ([], [0, 1, -1, -2], [0, 2], [-3])),
    ("lookup", {"values": [], "picks": [0]}),
    ("lookup", {"values": [x / 3 for x in range(700)], "picks": list(range(699, -700, -2))}),
    *(
        ("optionals", NO_OPTIONALS | given)
        for given in [
            *[{}, {"window": 0}, {"window": 3, "s": 2}, {"s": 2}, {"s": -0.5, "scale": 3.0}],
            *[{"mode": "window"}, {"mode": "window", "window": 4}, {"items": []}, {"items": [9]}],
            {"mode": "window", "n": 0},
        ]
    ),
    *(
        ("modes", {"n": 4, "mode": mode, "other": other})
        for mode, other in [("up", ""), (DEFAULT_MODE, ""), ("x", "up"), ("up", "up"), ("up\0", "")]
    ),
    *(
        ("wide_before", {"a": a, "b": b})
        for a, b in [
            (3, 5),
            (2**62 + 1, -(2**63) + 7),
            (2**40 + 1, 2**41 + 3),
            (-(2**63), -(2**63)),
        ]
    ),
    *(("untaken", {"n": n, "d": d}) for n in (0, 1, 5, 90) for d in (0, 3, -3, 64)),
    *(("unused", {"n": 50000, "d": d}) for d in (-1, 0, 7919 * 49000 % 100003)),
    *(("bounded", {"n": 40, "limit": limit}) for limit in (0, 78, 79)),
    *(("sums", {"n": n, "step": step}) for n in (0, 1, 40, 200) for step in (1, 3, -1, 0)),
    *(("kinds", {"s": s, "big": 2**62 + 1}) for s in (True, 2, 4, 2**64 - 1, 2.0, 1j)),
    *(("widened", {"s": s, "c": c}) for s in (1, 0.5, 2j) for c in (True, False)),
    *(
        ("chosen_shape", {"xs": xs, "ys": ys, "t": torch.empty(2), "u": u, "n": n})
        for xs, ys, u, n in [
            ([2], None, None, 0),
            ([3], [1, 2], torch.empty(1, 3), 2),
            ([3], None, None, 1),
        ]
    ),
    *(
        ("defaults", {"n": n, "w": w, "f": f, "m": m})
        for n, w, f, m in [(4, None, None, 0), (3, 5, 0.25, 2), (1, 0, None, 1), (1, 2, None, -1)]
    ),
    *(("spread_tuple", {"terms": terms}) for terms in (0, 9)),
    *(
        ("pieces", {"n": n, "a": a, "b": b})
        for n, a, b in [
            (1, 0, 0),
            (50, 15, 16),
            (50, -1, 49),
            (70000, 35071, 35072),
            (40, 2**31 - 1, 2**63 - 1),
        ]
    ),
    *(
        ("series", {"n": n, "m": m, "terms": terms, "weights": weights})
        for n, m, terms in [(3, 5, -1), (2, 300, 6), (1, 17, 3000)]
        for weights in ([], [0.25, -3.0, 1.5])
    ),
    ("whole_powers", {"xs": [-2.0, 0.5, -1.0, 0.0, -0.0, -math.inf, math.nan, -(2.0**-400)]}),
    *(("signed_zeros", {"x": x}) for x in (-0.2, 0.2)),
    ("new", {"template": 2, "errno": 3, "NULL": 0.25, "py": True, "result": 2}),
]


@pytest.fixture(scope="module")
def ops(backend):
    return backend.build(REGISTRY, "language")


@pytest.fixture(scope="module")
def cpu_ops():
    return build(REGISTRY, "language")


def check(ops, device, name, arguments, dtype):
    try:
        expected = reference.evaluate(KERNELS[name], dtype, **arguments)
    except Refused:
        with pytest.raises(RuntimeError, match=f"::{name}: "):
            getattr(ops, name)(**arguments, dtype=dtype, device="cpu")
    else:
        assert_same(getattr(ops, name)(**arguments, dtype=dtype, device=device), expected)


@pytest.mark.parametrize(("name", "arguments"), CALLS, ids=[name for name, _ in CALLS])
@pytest.mark.parametrize(
    "dtype", [torch.float64, torch.float32, torch.int64, torch.uint64, torch.int8]
)
def test_a_kernel_computes_what_python_does(ops, device, name, arguments, dtype):
    check(ops, device, name, arguments, dtype)


@pytest.mark.parametrize("dtype", ALL)
def test_the_limits_of_each_dtype(ops, device, dtype):
    check(ops, device, "limits", {"n": 7}, dtype)


@pytest.mark.parametrize("dtype", [torch.complex64, torch.complex128])
@pytest.mark.parametrize("z", [2, -0.75, 1.5 - 2j])
def test_complex_arithmetic(ops, device, dtype, z):
    check(ops, device, "spiral", {"n": 37, "z": z}, dtype)


@pytest.mark.parametrize(("name", "arguments"), CALLS, ids=[name for name, _ in CALLS])
def test_fake_and_meta_tensors_have_the_shape_that_python_gives(cpu_ops, name, arguments):
    try:
        expected = reference.evaluate(KERNELS[name], torch.complex128, **arguments).shape
    except Refused:
        expected = None
    if expected is None:
        with pytest.raises(RuntimeError):
            getattr(cpu_ops, name)(**arguments, dtype=torch.complex128)
        return
    assert (
        getattr(cpu_ops, name)(**arguments, dtype=torch.complex128, device="meta").shape == expected
    )
    with FakeTensorMode(allow_non_fake_inputs=True):
        assert getattr(cpu_ops, name)(**arguments, dtype=torch.complex128).shape == expected


def test_a_message_is_the_text_that_python_formats(cpu_ops):
    with pytest.raises(RuntimeError) as caught:
        cpu_ops.modes(4, other="né")
    assert str(caught.value) == "language::modes: no mode 'né' for 4, (4, 0.5) ??/ %s \\"


def test_a_message_shows_a_tuple_of_indices(cpu_ops):
    with pytest.raises(RuntimeError, match=r"bad at \(2, 0, 0, 0\) of \(1,\)$"):
        cpu_ops.chosen_shape([3], None, torch.empty(2), None, 0)


def test_other_threads_run_during_a_long_kernel(cpu_ops):
    # With switches this rare, the main thread runs only when the other gives up the GIL.
    interval, finished = sys.getswitchinterval(), []
    sys.setswitchinterval(1000)
    try:
        thread = threading.Thread(target=lambda: finished.append(cpu_ops.spread_tuple(10**7)))
        thread.start()
        assert not finished
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert len(finished) == 1


def test_a_default_string_arrives_whole_by_either_way_in(cpu_ops):
    assert cpu_ops.modes(2).tolist() == torch.ops.language.modes(2).tolist() == [0, -1]


def test_an_error_in_a_corner_of_a_large_grid_is_found_on_the_host(ops, device):
    n = 10**6
    for where in (device, "meta"):
        with pytest.raises(RuntimeError, match=f"{n - 1} \\+ {n - 1} reaches"):
            ops.bounded(n, 2 * n - 2, device=where)


def test_an_error_that_only_an_element_shows_leaves_out_as_it_was(cpu_ops):
    out = torch.zeros(3)
    with pytest.raises(RuntimeError, match="by zero"):
        cpu_ops.unused(50000, 7919 * 49000 % 100003, out=out)
    assert out.tolist() == [0, 0, 0]


def test_like_puts_each_value_at_its_index_under_any_strides(ops, device):
    self = torch.empty(4, 3, 2, device=device).permute(2, 0, 1)
    result = ops.ramp_like(self)
    assert result.stride() == self.stride()
    assert_same(result, ops.ramp(2, 4, 3))
    assert_same(ops.new_ramp(self, 5), ops.ramp(5))


def test_a_tensor_that_is_not_self_gives_only_its_device(cpu_ops):
    result = cpu_ops.from_shape(torch.empty(2, 3, dtype=torch.int8, device="meta"))
    assert (result.dtype, result.device.type) == (torch.float32, "meta")


def test_every_quotient_is_rounded_as_ieee_754_says(ops, device):
    draw = np.random.default_rng(0)
    ends = [0.0, 5e-324, 2.0**-1022, 2.0**-400, 2.0**400, 1 - 2**-53, 1.7e308, np.inf, np.nan]
    anywhere = draw.integers(0, 2**63, 300).view(np.float64)
    values = np.array([*ends, *anywhere, *draw.uniform(1, 2, 300), *range(1, 100)])
    values = np.concatenate([values, -values[:20]])
    with np.errstate(all="ignore"):
        expected = torch.from_numpy(values / values[:, None])
    result = ops.quotients(values.tolist(), values.tolist(), dtype=torch.float64, device=device)
    assert_same(result, expected)


@pytest.mark.parametrize("odd", [1.0, 2.0**47, 2.0**60, 0.0, math.inf, math.nan])
@pytest.mark.parametrize("sign", [1, -1])
def test_remainders_of_floats_are_exact(ops, device, sign, odd):
    draw = np.random.default_rng(0)
    ys = [0.1 * 3, 1.0, 2.0, math.tau, *draw.uniform(0.25, 9, 8).tolist()]
    multiples = [y * k for y in ys for k in (1, 3, 10, 2**40 + 1)]
    xs = [math.nextafter(x, side) for x in multiples for side in (0, x, math.inf)]
    xs += [0.0, 5e-324, 1e-20, odd]
    arguments = {"xs": [*xs, *(-x for x in xs)], "ys": [sign * y for y in (*ys, odd)]}
    check(ops, device, "remainders", arguments, torch.float64)


@pytest.mark.parametrize("dtype", [torch.complex64, torch.complex128])
def test_functions_in_a_range_loop_and_of_a_complex_number(ops, device, dtype):
    expected = reference.evaluate(KERNELS["harmonics"], dtype, n=300, terms=9)
    result = ops.harmonics(300, 9, dtype=dtype, device=device).cpu()
    torch.testing.assert_close(result, expected, atol=0, rtol=8 * torch.finfo(dtype).eps)


def test_a_range_loop_gives_the_same_with_any_number_of_threads(cpu_ops):
    threads, results = torch.get_num_threads(), []
    for count in (1, 3):
        torch.set_num_threads(count)
        results.append(cpu_ops.harmonics(100003, 4, dtype=torch.complex128))
    torch.set_num_threads(threads)
    assert_same(*results)


def test_no_part_of_a_fast_loop_is_compiled_apart_from_its_instruction_set(cpu_ops):
    symbols = shell("nm", "--demangle", BUILT / "language/liblanguage_ops.so").splitlines()
    assert [each for each in symbols if re.search(r"::(Row|Table)Grid<", each)] == []
    assert any("Multiversioned" in each for each in symbols)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("from_shape", (torch.empty(2),), "`t.shape` must have 2 items, but has 1"),
        ("either_pair", ([1, 2], [1, 2, 3], False), "`ys` must have 2 items, but has 3"),
        ("lookup", ([0.5], [3]), "index 3 is out of range for `values`, whose length is 1"),
        ("optionals", (2, None, None, None, None, "window"), "`window` is None, but its value"),
    ],
)
def test_an_error_names_the_argument(cpu_ops, name, arguments, message):
    with pytest.raises(RuntimeError, match=message):
        getattr(cpu_ops, name)(*arguments)


def test_a_size_that_is_a_root_stays_symbolic(cpu_ops):
    shapes = ShapeEnv()
    with FakeTensorMode(shape_env=shapes):
        side = cpu_ops.patches(abs(shapes.create_unbacked_symint())).shape[0]
    assert isinstance(side, torch.SymInt)
