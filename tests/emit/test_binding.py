"""The Python functions behave as torch.ones does."""

import pickle

import numpy as np
import pytest
import torch

from tests.support.exact import assert_same

SAME_AS_TORCH = [
    "ones(2, 3)",
    "ones((2, 3))",
    "ones([2, 3])",
    "ones(torch.Size([2]))",
    "ones(size=(2,))",
    "ones(())",
    "ones(np.int32(2), torch.tensor(3))",
    "ones((torch.tensor([2]), np.uint8(1)))",
    *(f"ones(2, dtype={name})" for name in ("int", "float", "bool", "complex", "None")),
    "ones(2, device='cpu')",
    "ones(2, device=torch.device('cpu', 0))",
    "ones(2, out=None)",
    "ones(2, requires_grad=None, pin_memory=None)",
    "ones(2, **{''.join(['dt', 'ype']): int})",
    "full((2,), np.float32(2.5))",
    "full((2,), np.int8(2))",
    "full((2,), torch.tensor(2))",
    "full(fill_value=True, size=[1])",
    "arange(3)",
    "arange(end=3)",
    "arange(1, 3)",
    "arange(1, end=4, step=2)",
    "arange(1, 3, out=torch.empty(0))",
    "eye(2)",
    "eye(np.array(2))",
    "eye(2, m=3)",
    "hann_window(1, periodic=False)",
    "ones_like(input=torch.zeros(2))",
]


@pytest.mark.parametrize("call", SAME_AS_TORCH)
def test_a_call_that_torch_takes_gives_the_same(mint, call):
    assert_same(
        eval(f"mint.{call}", {"mint": mint, "torch": torch, "np": np}),
        eval(f"torch.{call}", {"torch": torch, "np": np}),
    )


def test_numpy_scalars_keep_their_kind_where_torch_makes_them_floats(mint):
    assert_same(mint.full((1,), np.complex64(1j)), torch.tensor([1j]))
    assert_same(mint.full((1,), np.True_), torch.tensor([True]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("ones()", "missing required argument 'size'"),
        ("ones(2.0)", "'size' must be tuple of ints, not one that holds a float"),
        ("ones(True)", "'size'"),
        ("ones((2, None))", "holds a NoneType"),
        ("ones(size=2)", "'size' must be tuple of ints, not int"),
        ("ones(np.array([2, 3]))", "'size'"),
        ("ones((2,), 3)", "takes 1 positional"),
        ("ones(2, size=(2,))", "multiple values for argument 'size'"),
        ("ones(2, colour=1)", "unexpected keyword argument 'colour'"),
        ("ones(2, dtype='float32')", "'dtype' must be torch.dtype, not str"),
        ("ones(2, layout=0)", "'layout'"),
        ("ones(2, device=1.5)", "'device'"),
        ("ones(2, pin_memory=1)", "'pin_memory' must be bool"),
        ("ones(2, requires_grad='yes')", "'requires_grad'"),
        ("ones(2, out=[])", "'out' must be Tensor, not list"),
        ("ones_like([1])", "'self' must be Tensor"),
        ("full(2, 1)", "'size'"),
        ("full((2,), 'x')", "'fill_value' must be Number"),
        ("full((2,), torch.ones(2))", "'fill_value'"),
        ("linspace(0, 1, 2.5)", "'steps' must be int, not float"),
        ("arange('a')", "(?s)invalid combination.*arange.end, .*'end' must be Number"),
        (
            "_triangle_indices(1, 1, 0, True, out=torch.ones(1))",
            "unexpected keyword argument 'out'",
        ),
    ],
)
def test_a_wrong_call_names_the_argument(mint, call, message):
    with pytest.raises(TypeError, match=message):
        eval(f"mint.{call}", {"mint": mint, "torch": torch, "np": np})


@pytest.mark.parametrize("device", ["nowhere", "cpu:-1", -1, 2**70, ""])
def test_a_device_that_cannot_exist_raises(mint, device):
    with pytest.raises(RuntimeError):
        mint.ones(2, device=device)


def test_a_list_that_changes_while_it_is_read_does_no_harm(mint):
    class Emptying:
        def __index__(self):
            sizes.clear()
            return 2

    sizes = [Emptying(), *range(1000, 1100)]
    assert mint.empty(sizes).shape == (2,)


def test_a_function_has_its_doc_and_pickles(mint):
    assert mint.eye.__doc__.startswith(
        "eye(n, *, dtype=None, layout=None, device=None, pin_memory=None, out=None,"
    )
    assert mint.eye.__doc__.endswith("\n\nA matrix with ones on the diagonal and zeros elsewhere.")
    assert pickle.loads(pickle.dumps(mint.eye)) is mint.eye


def test_the_package_needs_no_opmint(mint, python):
    assert (
        python("import sys; sys.modules['opmint'] = None; import mint; print(mint.eye(1).item())")
        == "1.0\n"
    )
