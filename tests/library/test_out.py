import pytest
import torch

from tests.library.calls import FUNCTIONAL, OUT, function, has_values, overload
from tests.support.exact import assert_same


@pytest.mark.parametrize("name", OUT)
@pytest.mark.filterwarnings("error")
def test_out_gets_what_the_factory_returns(lib, device, name):
    args = FUNCTIONAL[OUT[name]]()
    dtype = torch.int32 if "indices" in name else torch.float64
    expected = function(lib, name)(*args, dtype=dtype, device=device)
    gapped = torch.zeros((*reversed(expected.shape), 2), dtype=dtype, device=device)
    reversed_dimensions = tuple(reversed(range(expected.dim())))
    for call in (function(lib, name), overload(lib, name)):
        for out in (
            expected.new_empty(0),
            torch.zeros_like(expected),
            gapped[..., 1].permute(reversed_dimensions),
        ):
            version, strides = out._version, out.stride() if out.numel() else None
            assert call(*args, out=out) is out
            assert out.shape == expected.shape
            assert out._version > version
            assert strides in (None, out.stride())
            if has_values(name):
                assert_same(out, expected)
    assert not gapped[..., 0].any()


@pytest.mark.parametrize(
    "dtype", [torch.int8, torch.bfloat16, torch.float32, torch.int64, torch.complex128]
)
def test_nothing_around_a_slice_is_written(lib, device, dtype):
    for start in range(5):
        for length in (1, 3, 15, 16, 17, 31, 32, 33, 47, 64, 100, 4099):
            whole = torch.full((length + 40,), 9, dtype=dtype, device=device)
            expected = whole.clone()
            part = slice(start, start + length)
            lib.full((length,), 2, out=whole[part])
            expected[part] = 2
            assert_same(whole, expected)
            lib.eye(1, length, out=whole[None, part])
            expected[part] = torch.eye(1, length)
            assert_same(whole, expected)


def test_resizing_a_tensor_that_held_elements_warns(lib, device):
    out = torch.zeros(2, device=device)
    with pytest.warns(UserWarning, match="An output with one or more elements was resized"):
        lib.eye(3, out=out)
    assert_same(out, torch.eye(3))


def test_a_lazily_conjugated_or_negated_out_reads_right(mint):
    out = torch.zeros(3, dtype=torch.complex64).conj()
    assert_same(mint.full((3,), 1 + 2j, out=out), torch.full((3,), 1 + 2j))
    assert_same(mint.arange(1, 4, out=out.imag), torch.tensor([1.0, 2, 3]))


def test_strides_that_interleave_without_meeting_are_accepted(mint):
    out = torch.zeros(8).as_strided((3, 2), (2, 3))
    assert_same(mint.eye(3, 2, out=out), torch.eye(3, 2))


def _fixed_size():
    return torch.frombuffer(bytearray(8), dtype=torch.float32)


def _from_inference_mode():
    with torch.inference_mode():
        return torch.zeros(2)


REFUSALS = {
    "cannot grow": (_fixed_size, lambda m, t: m.ones(100, out=t), "not resizable"),
    "shared": (
        lambda: torch.zeros(2).share_memory_(),
        lambda m, t: m.ones(2000, out=t),
        "not resizable",
    ),
    "expanded": (
        lambda: torch.zeros(1).expand(2, 2),
        lambda m, t: m.eye(2, out=t),
        "single memory",
    ),
    "windows": (
        lambda: torch.zeros(5).unfold(0, 3, 1),
        lambda m, t: m.eye(3, out=t),
        "single memory",
    ),
    "meets once": (
        lambda: torch.zeros(13).as_strided((4, 3), (2, 3)),
        lambda m, t: m.eye(4, 3, out=t),
        "single",
    ),
    "is the input": (lambda: torch.zeros(2), lambda m, t: m.ones_like(t, out=t), "single memory"),
    "meets the input": (
        lambda: torch.zeros(4),
        lambda m, t: m.ones_like(t[1:], out=t[:3]),
        "single memory",
    ),
    "bad size": (lambda: torch.zeros(2), lambda m, t: m.eye(5, -1, out=t), "m must be"),
    "huge size": (lambda: torch.zeros(2), lambda m, t: m.ones(2**62, out=t), "overflow"),
    "no memory": (lambda: torch.zeros(2), lambda m, t: m.ones(2**58, out=t), "allocate"),
    "bad value": (
        lambda: torch.zeros(2, dtype=torch.int8),
        lambda m, t: m.arange(999, out=t),
        "overflow",
    ),
    "bad dtype": (
        lambda: torch.zeros(2, dtype=torch.int8),
        lambda m, t: m.hann_window(3, out=t),
        "int8",
    ),
    "other dtype": (lambda: torch.zeros(2), lambda m, t: m.ones(3, out=t, dtype=int), "dtype"),
    "other device": (
        lambda: torch.zeros(2),
        lambda m, t: m.ones(3, out=t, device="meta"),
        "device",
    ),
    "other layout": (
        lambda: torch.zeros(2),
        lambda m, t: m.ones(3, out=t, layout=torch.sparse_coo),
        "layout",
    ),
    "needs a gradient": (
        lambda: torch.zeros(2, requires_grad=True),
        lambda m, t: m.ones(2, out=t),
        "grad",
    ),
    "cannot take one": (
        lambda: torch.zeros(2).long(),
        lambda m, t: m.ones(2, out=t, requires_grad=True),
        "grad",
    ),
    "negative strides": (
        lambda: torch.zeros(2),
        lambda m, t: m.empty_strided([3], [-1], out=t),
        "negative",
    ),
    "no permutation": (
        lambda: torch.zeros(2),
        lambda m, t: m.empty_permuted([2, 2], [0, 0], out=t),
        "physical_layout",
    ),
    "inference tensor": (_from_inference_mode, lambda m, t: m.ones(2, out=t), "inference"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_refused_call_leaves_out_as_it_was(mint, case):
    make, call, message = REFUSALS[case]
    out = make()
    before, strides = out.detach().clone(), out.stride()
    with pytest.raises(RuntimeError, match=message):
        call(mint, out)
    assert_same(out, before)
    assert out.stride() == strides


def test_an_out_without_its_memory_is_refused(mint):
    out = torch.zeros(100)
    out.untyped_storage().resize_(0)
    with pytest.raises(RuntimeError, match="too small"):
        mint.ones(100, out=out)


def test_autograd_notices_the_write(mint):
    x, saved = torch.ones(2, requires_grad=True), torch.ones(2)
    y = (x * saved).sum()
    mint.zeros(2, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.backward()
