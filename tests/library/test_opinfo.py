"""torch's own sample and error inputs, given to the library."""

import functools

import pytest
import torch
from torch.testing._internal.common_methods_invocations import op_db

from opmint.registry.load import load_registry
from tests.support.exact import ALL, INTEGRAL
from tests.support.packages import LIBRARY

DTYPES = {
    each.schema.name: [getattr(torch, dtype.name) for dtype in each.definition.dtypes]
    for each in load_registry(LIBRARY).operators
}
FILLS = ("full", "full_like", "new_full", "scalar_tensor")
FORMULAS = ("arange", "linspace", "logspace")
INFOS = {
    f"{info.name}.{info.variant_test_name}".strip("."): info
    for info in op_db
    if info.name in DTYPES and info.variant_test_name != "in_place"
}


@functools.cache
def samples(name, device, dtype):
    info = INFOS[name]
    # These are thousands, and repeat the plain form's with a tensor for each bound.
    step = 7 if info.variant_test_name == "tensor_overload" else 1
    chosen = list(info.sample_inputs(device, dtype))[::step]
    calls = [((each.input, *each.args), each.kwargs) for each in chosen]
    # The forms of `normal` that take tensors have no options, and are no factories.
    return [c for c in calls if info.name != "normal" or not any(map(torch.is_tensor, c[0]))]


def expected_of(info, args, kwargs):
    """torch's result, and where it computes a formula, that in float64."""
    theirs = getattr(torch, info.name, None) or getattr(torch.Tensor, info.name)
    result = theirs(*args, **kwargs)
    if info.name not in FORMULAS:
        return result, result
    wide = torch.complex128 if result.is_complex() else torch.float64
    return result, theirs(*args, **kwargs | {"dtype": wide})


@pytest.mark.parametrize("name", [name for name in INFOS if name != "normal"])
def test_samples(lib, device, name):
    info, count = INFOS[name], 0
    for dtype in (each for each in ALL if each in info.supported_dtypes(device)):
        for args, kwargs in samples(name, device, dtype):
            count += 1
            like, values = expected_of(info, args, kwargs)
            exact = [args[-1]] if name in FILLS else values.flatten().tolist()
            if like.dtype in INTEGRAL and name.startswith((*FILLS, *FORMULAS)):
                limits = torch.iinfo(like.dtype)
                if not all(limits.min - 1 < each < limits.max + 1 for each in exact):
                    # torch wraps, or leaves this undefined.
                    with pytest.raises(RuntimeError, match=r"overflow|NaN"):
                        getattr(lib, info.name)(*args, **kwargs | {"device": "cpu"})
                    continue
            result = getattr(lib, info.name)(*args, **kwargs)
            assert (result.dtype, result.device) == (like.dtype, like.device), (args, kwargs)
            assert (result.shape, result.requires_grad) == (values.shape, like.requires_grad)
            assert result.numel() < 2 or result.stride() == values.stride()
            if "empty" in name or "rand" in name or name.startswith("normal"):
                continue
            if like.dtype in INTEGRAL and values.is_floating_point():
                # torch's float64 may lie a last bit to the other side of an integer.
                ends = [(values * (1 + side * 2**-48)).trunc() for side in (-1, 1)]
                assert ((result == ends[0]) | (result == ends[1])).all(), (args, kwargs)
            else:
                torch.testing.assert_close(result, values.to(like.dtype), equal_nan=True)
    assert count


@pytest.mark.parametrize("name", [name for name, info in INFOS.items() if info.error_inputs_func])
def test_error_inputs(lib, device, name):
    info = INFOS[name]
    for error in info.error_inputs(device):
        sample, function = error.sample_input, getattr(lib, info.name)
        if name == "arange" and "out" in sample.kwargs:
            # torch truncates the step to 0. Here each value is truncated.
            assert function(sample.input, *sample.args, **sample.kwargs)[:4].tolist() == [
                0,
                0,
                1,
                1,
            ]
            continue
        with pytest.raises(error.error_type, match=error.error_regex):
            function(sample.input, *sample.args, **sample.kwargs)
