"""The random factories: their distributions, their seeds, and their freshness."""

import itertools
import math

import pytest
import torch

from tests.support.exact import FLOATING, assert_same
from tests.support.packages import BUILT, LIBRARY, build

N = 400_000
# Kolmogorov's limit for a chance of one in a million.
KS = 2.7 / math.sqrt(N)
CALLS = {
    "rand": ((50,),),
    "randn": ((50,),),
    "normal": (1.0, 2.0, (50,)),
    "randint": (1000, (50,)),
    "randperm": (50,),
    "trunc_normal": ((50,),),
}


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def distance(shares):
    """Of values that should be uniform in [0, 1]."""
    return (shares.flatten().cpu().sort().values - (torch.arange(N) + 0.5) / N).abs().max()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_the_distributions(lib, device, dtype):
    options = {"dtype": dtype, "device": device}
    assert distance(lib.rand(N, **options).double()) < KS
    assert distance(torch.special.ndtr(lib.randn(N, **options).double())) < KS
    assert distance(torch.special.ndtr((lib.normal(3, 0.5, (N,), **options).double() - 3) * 2)) < KS
    options["dtype"], half = dtype.to_complex(), N // 2
    assert distance(torch.view_as_real(lib.rand(half, **options)).double()) < KS
    parts = torch.view_as_real(lib.randn(half, **options)).double() * math.sqrt(2)
    assert distance(torch.special.ndtr(parts)) < KS
    assert abs(parts.prod(1).mean()) < 5 / math.sqrt(half)


def test_the_tails_of_the_normal(lib, device):
    x = lib.randn(10 * N, device=device).abs()
    for edge in (2, 3, 4):
        expected = 10 * N * math.erfc(edge / math.sqrt(2))
        assert abs((x > edge).sum() - expected) < 5 * math.sqrt(expected)


@pytest.mark.parametrize(
    ("a", "b"), [(-2, 2), (-math.inf, math.inf), (0, math.inf), (8, 9), (-30.5, -30), (1, 1.001)]
)
def test_a_truncated_normal_holds_in_the_far_tails(lib, device, a, b):
    x = lib.trunc_normal((N,), 1.0, 2.0, 1 + 2 * a, 1 + 2 * b, dtype=torch.float64, device=device)
    assert 1 + 2 * a <= x.min() <= x.max() <= 1 + 2 * b
    sign = -1 if b < 0 else 1
    near, far = (math.erfc(sign * each / math.sqrt(2)) for each in (a, b))
    assert distance((near - torch.erfc(sign * (x - 1) / 2 / math.sqrt(2))) / (near - far)) < KS


@pytest.mark.parametrize("lag", [1, 2, 16, 4096, "the next call"])
def test_neighbours_are_independent(lib, device, lag):
    a = lib.randint(16, (N,), device=device)
    b = a.roll(lag) if isinstance(lag, int) else lib.randint(16, (N,), device=device)
    counts = (a * 16 + b).bincount(minlength=256)
    assert abs(((counts - N / 256) ** 2 / (N / 256)).sum() - 255) < 5 * math.sqrt(2 * 255)


def test_every_bit_is_fair(lib, device):
    words = lib.randint(-(2**63), 2**63 - 1, (N // 4,), device=device)
    ones = (words[:, None] >> torch.arange(64, device=device) & 1).double().mean(0)
    assert (ones - 0.5).abs().max() < 5 / math.sqrt(N)


@pytest.mark.parametrize("dtype", FLOATING)
def test_a_uniform_is_below_one_and_unbiased_in_every_dtype(lib, device, dtype):
    x = lib.rand(N, dtype=dtype, device=device)
    assert 0 <= x.min() <= x.max() < 1
    assert abs(x.double().mean() - 0.5) < 5 / math.sqrt(12 * N)


def test_randint_keeps_to_its_bounds_and_its_dtype(lib, device):
    for dtype, low, high in [(torch.int8, -128, 128), (torch.bool, 0, 2), (torch.bfloat16, 0, 257)]:
        values = lib.randint(low, high, (10_000,), dtype=dtype, device=device).long()
        assert values.unique().tolist() == list(range(low, high))
        with pytest.raises(RuntimeError, match="out of bounds for this dtype"):
            lib.randint(low, high + 1, (0,), dtype=dtype, device=device)
    with pytest.raises(RuntimeError, match="'from' to be less than 'to'"):
        lib.randint(3, 3, (1,), device=device)


@pytest.fixture(params=["randperm_cpu", "randperm_by_sorting"])
def randperm(request, mint, abi):
    """The kernel for CUDA is made of torch's operators, so it runs on the CPU too."""
    if request.param == "randperm_cpu":
        return mint.randperm
    registry = BUILT / f"sorting_{abi}.yaml"
    registry.write_text(
        LIBRARY.read_text().replace("CPU: randperm_cpu", "CPU: randperm_by_sorting")
    )
    sources = (LIBRARY.parent / "csrc/randperm.cpp",)
    return build(registry, "sorting", sources, only=("randperm",), cuda=False, abi=abi).randperm


def test_every_permutation_is_equally_likely(randperm):
    counts = dict.fromkeys(itertools.permutations(range(4)), 0)
    for _ in range(12_000):
        counts[tuple(randperm(4).tolist())] += 1
    assert sum((each - 500) ** 2 / 500 for each in counts.values()) < 70
    for dtype, most in [(torch.uint8, 256), (torch.float16, 2049), (torch.int32, 1000)]:
        assert sorted(randperm(most, dtype=dtype).tolist()) == list(range(most))
    for dtype, n in [(torch.uint8, 257), (torch.float16, 2050), (torch.int8, 129)]:
        with pytest.raises(RuntimeError, match="too large"):
            randperm(n, dtype=dtype)


@pytest.mark.parametrize("name", CALLS)
def test_a_seed_or_a_generator_repeats_the_draws(lib, device, name):
    def call(**options):
        return getattr(lib, name)(*CALLS[name], device=device, **options)

    first, second = call(), call()
    assert not torch.equal(first, second)
    torch.manual_seed(0)
    generator = torch.Generator(device).manual_seed(0)
    if name == "randperm" and lib.__name__.endswith("stable"):
        with pytest.raises(NotImplementedError, match="stable ABI cannot hand a Generator"):
            call(generator=generator)
    else:
        assert_same(call(generator=generator), first)
    assert_same(call(), first)
    assert torch.Tag.nondeterministic_seeded in getattr(torch.ops, lib.__name__).rand.default.tags


DIGEST = """
import torch, mint
torch.set_num_threads({threads})
torch.manual_seed(1)
results = [mint.rand(200003), mint.randint(10**12, (200003,)), mint.randint(7, (200003,))]
results += [mint.randn(200003), mint.trunc_normal((200003,))] * {with_functions}
print(*(hash(tuple(each.tolist())) for each in results))
"""


def test_threads_and_instruction_sets_change_no_draw(aten_mint, python):
    assert len({python(DIGEST.format(threads=n, with_functions=1)) for n in (1, 3)}) == 1
    program = DIGEST.format(threads=2, with_functions=0)
    assert python(program) == python(program, ATEN_CPU_CAPABILITY="default")


def test_the_cuda_code_and_each_dtype_draw_the_same_numbers(mint):
    def drawn(package, dtype):
        torch.manual_seed(2)
        return package.rand(999, dtype=dtype), package.randn(999, dtype=dtype)

    exact = drawn(mint, torch.float64)
    for package in (mint, build(LIBRARY, "mint", on_host=True, abi="stable")):
        uniform, normal = drawn(package, torch.float32)
        assert_same(uniform, exact[0].float())
        torch.testing.assert_close(normal, exact[1].float(), atol=1e-5, rtol=0)


@pytest.mark.parametrize("backend_name", ["aot_eager", "inductor"])
def test_a_compiled_training_graph_draws_afresh_at_each_call(mint, backend_name):
    def model(x):
        calls = [getattr(mint, name)(*args) for name, args in CALLS.items() for _ in range(2)]
        calls += [mint.rand_like(x.view(5, 10).t()).flatten() for _ in range(2)]
        calls += [mint.rand(50, out=torch.empty(50)) for _ in range(2)]
        return torch.stack([x * each for each in calls])

    x, compiled = (
        torch.ones(50, requires_grad=True),
        torch.compile(model, backend=backend_name, fullgraph=True),
    )
    torch.manual_seed(3)
    first, second = compiled(x), compiled(x)
    assert len(torch.cat([first, second]).unique(dim=0)) == 2 * len(first)
    # The backward pass sees the numbers of the forward one.
    torch.testing.assert_close(torch.autograd.grad(first.sum(), x)[0], first.sum(0))
    if backend_name == "aot_eager":
        torch.manual_seed(3)
        assert_same(first, model(x))


def test_checkpointing_draws_the_same_numbers_again(mint):
    def layer(x):
        return torch.utils.checkpoint.checkpoint(
            lambda x: (x * mint.rand(9) * mint.randperm(9)).sin(), x, use_reentrant=False
        )

    for function in (layer, torch.compile(layer, backend="aot_eager", fullgraph=True)):
        x = torch.full((9,), 1e-4, requires_grad=True)
        y = function(x)
        torch.testing.assert_close(torch.autograd.grad(y.sum(), x)[0], y / x, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", [*CALLS, "rand_like"])
def test_vmap_honours_randomness(mint, name):
    def mapped(randomness, count=3):
        def call(x):
            return getattr(mint, name)(*CALLS.get(name, [x]))

        return torch.vmap(call, randomness=randomness)(torch.zeros(count, 50))

    assert len(mapped("same").unique(dim=0)) == 1
    assert len(mapped("different").unique(dim=0)) == 3
    assert mapped("different", 0).shape == (0, 50)
    with pytest.raises(RuntimeError, match="randomness error mode"):
        mapped("error")
