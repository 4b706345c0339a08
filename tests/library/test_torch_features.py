"""The operators as the rest of PyTorch sees them."""

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from tests.library.calls import FUNCTIONAL, OUT, function, has_values, overload
from tests.support.exact import assert_same

# The last check compares values, which `empty` does not have.
CHECKS = (
    "test_schema",
    "test_autograd_registration",
    "test_faketensor",
    "test_aot_dispatch_dynamic",
)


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


def test_torch_compile_makes_one_graph_for_all_sizes(mint):
    graphs = []

    def keep(graph, _):
        graphs.append(graph)
        return graph

    def model(x):
        return x + torch.ops.mint.alibi_bias(2, x.shape[0]).sum((0, 1))

    compiled = torch.compile(model, backend=keep, fullgraph=True, dynamic=True)
    for n in (4, 7, 12):
        assert_same(compiled(torch.ones(n)), model(torch.ones(n)))
    assert len(graphs) == 1


@pytest.mark.filterwarnings("ignore:Dynamo does not know")
def test_a_compiled_function_uses_the_default_device(mint):
    compiled = torch.compile(lambda: mint.ones(3), backend="eager")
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
        assert seen == [torch.ops.mint.ones.default]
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
    assert not torch.ops.mint.new_ones(leaf, [2]).requires_grad
    with pytest.raises(RuntimeError, match="floating point"):
        mint.ones(2, dtype=torch.int64, requires_grad=True)
