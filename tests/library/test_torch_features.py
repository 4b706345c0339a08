"""The operators as the rest of PyTorch sees them."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from opmint.emit.outputs import outputs
from opmint.emit.package import Package
from opmint.registry.load import load_registry
from tests.library.calls import FUNCTIONAL, OUT, function, has_values, overload
from tests.support.exact import assert_same

# The last check compares values, which `empty` does not have.
CHECKS = (
    "test_schema",
    "test_autograd_registration",
    "test_faketensor",
    "test_aot_dispatch_dynamic",
)


def ops_of(package):
    return getattr(torch.ops, package.__name__)


@pytest.mark.parametrize("name", FUNCTIONAL)
def test_opcheck(lib, device, name):
    checks = CHECKS if has_values(name) else CHECKS[:-1]
    report = torch.library.opcheck(
        overload(lib, name), FUNCTIONAL[name](), {"device": torch.device(device)}, test_utils=checks
    )
    assert report == dict.fromkeys(checks, "SUCCESS")


@pytest.mark.parametrize("name", OUT)
def test_opcheck_with_out(mint, name):
    args = FUNCTIONAL[OUT[name]]()
    out = torch.full_like(function(mint, name)(*args), 7)
    checks = CHECKS if has_values(name) else CHECKS[:-1]
    report = torch.library.opcheck(overload(mint, name), args, {"out": out}, test_utils=checks)
    assert report == dict.fromkeys(checks, "SUCCESS")


@pytest.mark.parametrize("name", FUNCTIONAL)
def test_a_fake_tensor_is_like_the_real_one(mint, name):
    real = function(mint, name)(*FUNCTIONAL[name]())
    with FakeTensorMode():
        fake = function(mint, name)(*FUNCTIONAL[name]())
        out = function(mint, name)(*FUNCTIONAL[name](), out=fake.new_empty(0))
    assert (fake.shape, fake.stride(), fake.dtype, fake.device) == (
        real.shape,
        real.stride(),
        real.dtype,
        real.device,
    )
    assert out.shape == real.shape


def test_a_fake_call_with_plain_arguments_raises_as_the_real_one(mint):
    with FakeTensorMode(), pytest.raises(RuntimeError, match="inconsistent with step sign"):
        mint.arange(5, 4.5)


def test_sizes_stay_symbolic(mint):
    def model(x):
        n = x.shape[0]
        return (
            mint.ones(n, 2),
            mint.arange(n),
            mint.arange(1, n, 0.5),
            mint.alibi_bias(2, n),
            mint.full_like(x.t(), n),
            mint.eye(n),
        )

    graph = make_fx(model, tracing_mode="symbolic")(torch.zeros(5, 3))
    assert not graph.shape_env.replacements
    for traced, eager in zip(graph(torch.zeros(9, 3)), model(torch.zeros(9, 3)), strict=True):
        assert_same(traced, eager)


def test_a_compiled_function_uses_the_default_device(mint):
    compiled = torch.compile(lambda: mint.ones(3), backend="aot_eager", fullgraph=True)
    assert not compiled().is_meta
    with torch.device("meta"):
        assert compiled().is_meta


def test_modes_see_the_operator(mint):
    seen = []

    class Functions(TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            seen.append(func)
            return func(*args, **(kwargs or {}))

    class Dispatches(TorchDispatchMode):
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            seen.append(func)
            return func(*args, **(kwargs or {}))

    for mode in (Functions, Dispatches):
        seen.clear()
        with torch.device("meta"), mode():
            result = mint.ones(2, 3, dtype=float)
        assert seen == [ops_of(mint).ones.default]
        assert (result.is_meta, result.shape, result.dtype) == (True, (2, 3), torch.float64)


def test_a_subclass_is_kept_as_torch_keeps_it(mint):
    class Tagged(torch.Tensor):
        pass

    assert type(mint.ones_like(torch.zeros(2).as_subclass(Tagged))) is Tagged
    assert type(mint.ones_like(torch.nn.Parameter(torch.zeros(2)))) is torch.Tensor


def test_a_result_needs_a_gradient_only_when_asked(mint):
    leaf = mint.ones(2, requires_grad=True)
    assert leaf.is_leaf
    assert leaf.requires_grad
    assert not mint.ones_like(leaf * 2).requires_grad
    assert not ops_of(mint).new_ones(leaf, [2]).requires_grad
    with pytest.raises(RuntimeError, match="floating point"):
        mint.ones(2, dtype=torch.int64, requires_grad=True)


def graphs_of(model, inputs, **options):
    graphs = []

    def keep(graph, examples):
        graphs.append(graph)
        return torch._dynamo.lookup_backend("aot_eager")(graph, examples)

    compiled = torch.compile(model, backend=keep, fullgraph=True, **options)
    for each in inputs:
        for traced, eager in zip(compiled(each), model(each), strict=True):
            assert_same(traced, eager)
            assert traced.stride() == eager.stride()
    return len(graphs)


def by_size(mint, x):
    n = x.shape[0]
    return (
        mint.ones(n, 2, dtype=int, device="cpu"),
        mint.arange(n),
        mint.full((2,), n),
        mint.linspace(0, n, 3),
        mint.linspace(x[0], n, 3),
        mint.eye(n),
        mint.zeros_like(input=x.expand(3, n).t().clone()),
        mint.new_full(x, (n,), 2),
        mint.empty_permuted((n, 2), (1, 0)).zero_(),
        mint.causal_mask(n, n + 1),
        mint.timestep_embedding(x, 2 * n),
        mint.arange(n, out=torch.empty(n)),
    )


def test_the_python_functions_compile_to_one_graph_for_all_sizes(mint):
    inputs = [torch.rand(n) for n in (4, 7, 12)]
    assert graphs_of(lambda x: by_size(mint, x), inputs, dynamic=True) == 1


def test_a_size_may_come_from_a_tensor(mint):
    def model(count):
        n = count.item()
        return mint.ones(n), mint.arange(n), mint.ones_like(mint.empty(n, 2))

    assert graphs_of(model, [torch.tensor(n) for n in (3, 5, 8)]) == 1


def test_a_tensor_may_stand_for_a_number_in_a_graph(mint):
    class Model(torch.nn.Module):
        def forward(self, x):
            return mint.padding_mask(x, x.max()), mint.zeros((x[0], 2)), mint.full((2,), x[0] / 2)

    x = torch.tensor([3, 2])
    assert graphs_of(Model(), [x]) == 1
    for exported, eager in zip(
        torch.export.export(Model(), (x,)).module()(x + 1), Model()(x + 1), strict=True
    ):
        assert_same(exported, eager)


def test_inductor_runs_the_functions(mint):
    x = torch.rand(5)
    for traced, eager in zip(
        torch.compile(by_size, fullgraph=True)(mint, x), by_size(mint, x), strict=True
    ):
        assert_same(traced, eager)


def test_a_cached_graph_is_keyed_by_the_factories_in_any_thread(mint):
    def tag():
        torch.compiler.config.cache_key_tag = "mine"
        with FakeTensorMode():
            mint.ones(2), mint.ones(3)
        return torch.compiler.config.cache_key_tag

    with ThreadPoolExecutor() as pool:
        assert pool.submit(tag).result() == f"mine {mint.__name__}:{mint._runtime.library.digest}"


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [("s=1.0", "s=2.0", False), ("grid(n)", "grid(n + 1)", False), ("i * s", "i + s", True)],
)
def test_that_key_changes_with_what_a_graph_keeps(tmp_path, old, new, is_same):
    text = "- func: f(int n, float s=1.0, *, ...) -> Tensor\n"
    text += "  kernel: 'for i in grid(n): out[i] = i * s'"

    def digest(text):
        (tmp_path / "r.yaml").write_text(text)
        files = outputs(Package(load_registry(tmp_path / "r.yaml"), "ops", False), "r.yaml")
        return re.search(r"digest = (.+)", files["_runtime/__init__.py"])[1]

    assert (digest(text) == digest(text.replace(old, new))) == is_same


@pytest.mark.parametrize("first", ["import torch._dynamo", ""])
def test_the_compiler_may_be_imported_before_the_package_or_after(mint, python, first):
    program = f"""
import sys, torch
{first}
import {mint.__name__} as mint
print("torch._dynamo" in sys.modules)
print(torch.compile(lambda: mint.ones(2), backend="eager", fullgraph=True)())
"""
    assert python(program) == f"{bool(first)}\ntensor([1., 1.])\n"


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_is_saved_and_runs_at_other_sizes(mint, python, tmp_path, strict):
    class Model(torch.nn.Module):
        def forward(self, x):
            return *by_size(mint, x), mint.rand(x.shape[0]), mint.randperm(x.shape[0])

    shapes = [{0: torch.export.Dim.DYNAMIC}]
    program = torch.export.export(Model(), (torch.ones(4),), dynamic_shapes=shapes, strict=strict)
    for each in (program, program.run_decompositions()):
        torch.export.save(each, tmp_path / "model.pt2")
        results = []
        for module in (torch.export.load(tmp_path / "model.pt2").module(), Model()):
            torch.manual_seed(0)
            results.append(module(torch.arange(7.0)))
        for loaded, eager in zip(*results, strict=True):
            assert_same(loaded, eager)
    loading = f"import {mint.__name__}, torch; "
    loading += f"m = torch.export.load({str(tmp_path / 'model.pt2')!r}).module()"
    assert python(f"{loading}; print(m(torch.ones(3))[1])") == "tensor([0, 1, 2])\n"


MAPPED = {
    "like": lambda mint, x: mint.full_like(x, 3).add_(x),
    "new": lambda mint, x: mint.new_ones(x, 2, dtype=torch.float64).mul_(x[0]),
    "strided": lambda mint, x: mint.new_empty_strided(x, (2, 2), (1, 3)).copy_(x[0]),
    "read": lambda mint, x: mint.timestep_embedding(x, 4),
    "item": lambda mint, x: mint.linspace(x[0], x[1], 3),
    "unbatched": lambda mint, x: mint.padding_mask(torch.tensor([1]), 3) * x,
}


@pytest.mark.parametrize("name", MAPPED)
@pytest.mark.filterwarnings("error")
def test_vmap_gives_what_a_loop_gives(mint, name):
    def function(x):
        return MAPPED[name](mint, x)

    x = torch.rand(3, 4, 2)
    expected = torch.stack(
        [torch.stack([function(x[:, i, j]) for i in range(4)]) for j in range(2)]
    )
    assert_same(torch.vmap(torch.vmap(function, 1), 2)(x), expected)
    assert torch.vmap(function)(torch.rand(0, 3)).shape == (0, *expected.shape[2:])


def test_a_fake_tensor_keeps_its_device(mint):
    with FakeTensorMode():
        x = torch.empty(3, device="cuda:0")
        results = [mint.ones(2, device="cuda:0"), mint.rand_like(x), mint.new_zeros(x, 2)]
        results += [mint.padding_mask(x, 2), mint.randperm(2, device="cuda:0")]
        assert {each.device for each in results} == {x.device}
        with pytest.raises(RuntimeError, match="'lengths' is on cuda:0, but the result is on cpu"):
            mint.padding_mask(x, 2, device="cpu")


def test_the_profiler_names_the_operator_once(mint):
    with torch.profiler.profile() as profile:
        mint.rand(2), mint.padding_mask(torch.ones(1), 2)
    names = (event.name.partition("::") for event in profile.events())
    assert [name for space, _, name in names if space == mint.__name__] == ["rand", "padding_mask"]


def test_inference_mode_makes_inference_tensors(mint):
    with torch.inference_mode():
        results = [mint.rand(2), mint.padding_mask(torch.ones(1), 2), mint.randperm(2)]
        assert mint.ones(2, out=results[0]).tolist() == [1, 1]
    assert all(each.is_inference() for each in results)
    with pytest.raises(RuntimeError, match="inference"):
        mint.ones(2, out=results[0])


def test_deterministic_mode_fills_what_is_not_initialised(mint):
    torch.use_deterministic_algorithms(True)
    try:
        x = torch.ones(2, 2)
        results = [mint.empty(3), mint.empty_like(x.t()), mint.empty_permuted((2, 3), (1, 0))]
        results += [mint.new_empty_strided(x, (2,), (1,)), mint.empty(3, out=torch.empty(0))]
    finally:
        torch.use_deterministic_algorithms(False)
    assert all(each.isnan().all() for each in results)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("make", "layout"),
    [
        (lambda x: x.to_sparse(), "sparse_coo"),
        (lambda x: x.to_sparse_csr(), "sparse_csr"),
        (lambda x: x.to_sparse_bsc((1, 1)), "sparse_bsc"),
        (lambda x: x.to_mkldnn(), "mkldnn"),
        (lambda x: torch.nested.nested_tensor(list(x)), "nested"),
        (lambda x: torch.nested.nested_tensor(list(x), layout=torch.jagged), "jagged"),
    ],
)
def test_a_tensor_without_plain_strides_is_refused_by_its_layout(mint, make, layout):
    x = make(torch.eye(2))
    calls = [lambda: mint.ones_like(x), lambda: mint.rand_like(x), lambda: mint.new_ones(x, 2)]
    for call in (*calls, lambda: mint.ones(2, 2, out=x), lambda: mint.padding_mask(x, 2)):
        with pytest.raises(NotImplementedError, match=layout):
            call()
    if not x.is_nested:
        assert_same(mint.ones_like(x, layout=torch.strided), torch.ones(2, 2))


def test_a_wrapper_subclass_gets_the_call(mint):
    from torch.testing._internal.two_tensor import TwoTensor

    pair = TwoTensor(torch.tensor([1]), torch.tensor([2]))
    mask = mint.padding_mask(pair, 2)
    assert (mask.a.tolist(), mask.b.tolist()) == ([[True, False]], [[True, True]])
    assert mint.full((1,), 5, out=pair).b.tolist() == [5]


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")
def test_jit_trace_records_a_call(mint):
    traced = torch.jit.trace(lambda x: mint.ones_like(x) + mint.full([2], 2.0), torch.zeros(2))
    assert traced(torch.zeros(3, 2)).tolist() == [[3, 3]] * 3


def test_the_cpu_may_be_named_with_an_index(mint):
    assert mint.arange(2, device="cpu:1").tolist() == [0, 1]
