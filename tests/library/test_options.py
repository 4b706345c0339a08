"""dtype, layout, device, pin_memory and memory_format, given or left out."""

import itertools
import re

import pytest
import torch

from opmint.registry.load import load_registry
from tests.library.calls import FUNCTIONAL, function, has_values, overload
from tests.support.exact import ALL, assert_same
from tests.support.packages import LIBRARY

OPERATORS = {each.schema.full_name: each for each in load_registry(LIBRARY).operators}
LEFT_OUT = object()


@pytest.fixture
def default_float64():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def test_every_dense_factory_of_torch_is_here():
    theirs = {
        str(each.name).removeprefix("aten::") + f".{each.overload_name}" * bool(each.overload_name)
        for each in torch._C._jit_get_all_schemas()
        if each.name.startswith("aten::") and "pin_memory" in (a.name for a in each.arguments)
    }
    others = r"_|sparse_|to\b|range|from_file|empty_quantized|.*names"
    assert {name for name in theirs if not re.match(others, name)} <= OPERATORS.keys()


@pytest.mark.parametrize(
    "name", [name for name, each in OPERATORS.items() if hasattr(torch.ops.aten, each.schema.name)]
)
def test_the_schema_is_that_of_torch(mint, name):
    packet, _, variant = name.partition(".")
    theirs = getattr(getattr(torch.ops.aten, packet), variant or "default")._schema
    assert str(overload(mint, name)._schema) == str(theirs).replace("aten::", f"{mint.__name__}::")


@pytest.mark.parametrize("name", FUNCTIONAL)
def test_every_combination_of_options(lib, device, name):
    args = FUNCTIONAL[name]()
    plain = function(lib, name)(*args)
    if "alibi" not in name:
        aten = getattr(torch.ops.aten, name.partition(".")[0])(*args)
        assert (plain.shape, plain.stride(), plain.dtype) == (aten.shape, aten.stride(), aten.dtype)
    choices = {
        "dtype": [LEFT_OUT, None, torch.int32 if "indices" in name else torch.float64],
        "layout": [LEFT_OUT, None, torch.strided],
        "device": [LEFT_OUT, None, device, torch.device("meta")],
        "pin_memory": [LEFT_OUT, None, False],
    }
    for values in itertools.product(*choices.values()):
        options = {key: v for key, v in zip(choices, values, strict=True) if v is not LEFT_OUT}
        for call in (function(lib, name), overload(lib, name)):
            result = call(*args, **options)
            assert result.dtype == (options.get("dtype") or plain.dtype)
            assert result.device.type == str(options.get("device") or "cpu")
            assert (result.shape, result.stride()) == (plain.shape, plain.stride())
            if has_values(name) and not result.is_meta:
                torch.testing.assert_close(result.cpu().to(plain.dtype), plain)


@pytest.mark.parametrize("name", FUNCTIONAL)
def test_the_listed_dtypes_run_and_no_others(lib, device, name):
    listed = [getattr(torch, dtype.name) for dtype in OPERATORS[name].definition.dtypes]
    unknown = [torch.complex32, torch.float8_e5m2, torch.qint8, torch.bits8]
    for dtype, where in itertools.product(ALL + unknown, [device, "meta"]):
        if dtype in listed:
            assert (
                function(lib, name)(*FUNCTIONAL[name](), dtype=dtype, device=where).dtype == dtype
            )
        else:
            with pytest.raises(NotImplementedError, match=r"dtype \w+ is not supported"):
                function(lib, name)(*FUNCTIONAL[name](), dtype=dtype, device=where)


@pytest.mark.parametrize("name", FUNCTIONAL)
def test_other_layouts_and_devices_are_refused(mint, name):
    for layout in (torch.sparse_coo, torch.sparse_csr, torch._mkldnn, torch.jagged):
        with pytest.raises(NotImplementedError, match="layout"):
            function(mint, name)(*FUNCTIONAL[name](), layout=layout)
    for device in ("mps", "xla", "vulkan", "opengl"):
        with pytest.raises(RuntimeError, match=device):
            function(mint, name)(*FUNCTIONAL[name](), device=device)


@pytest.mark.parametrize("name", FUNCTIONAL)
def test_pinned_memory_is_given_or_refused_with_the_reason(mint, name):
    if torch.accelerator.is_available():
        assert function(mint, name)(*FUNCTIONAL[name](), pin_memory=True).is_pinned()
    else:
        reason = "NVIDIA driver" if torch.version.cuda else "accelerator|pin_memory"
        with pytest.raises(RuntimeError, match=reason):
            function(mint, name)(*FUNCTIONAL[name](), pin_memory=True)


@pytest.mark.usefixtures("default_float64")
def test_a_missing_dtype_is_inferred_as_torch_does(mint):
    for name, *args in [
        *(("full", (2,), value) for value in (True, 1, 1.0, 1j)),
        *(("arange", *args) for args in [(True,), (3,), (3.0,), (1, 3), (1, 3, 1.0)]),
        *[("linspace", 0, 1, 3), ("linspace", 0, 1j, 3), ("ones", 2), ("scalar_tensor", 1)],
        *[("tril_indices", 3, 3), ("new_full", torch.zeros(1, dtype=torch.int8), (2,), 1.5)],
    ]:
        expected = getattr(torch.ops.aten, name)(
            *([args[0]] if name == "ones" else args[0],), *args[1:]
        )
        assert getattr(mint, name)(*args).dtype == expected.dtype, (name, args)
        assert getattr(mint, name)(*args, dtype=None).dtype == expected.dtype


def test_the_default_device_applies_unless_a_tensor_gives_one(mint):
    on_cpu = torch.zeros(2)
    with torch.device("meta"):
        assert mint.ones(2).is_meta
        assert mint.arange(2, device=None).is_meta
        assert not mint.ones(2, device="cpu").is_meta
        assert not mint.ones_like(on_cpu).is_meta
        assert not mint.new_ones(on_cpu, 3).is_meta
        assert not mint.ones(2, out=on_cpu).is_meta
        with torch.device("cpu"):
            assert not mint.ones(2).is_meta
    torch.set_default_device("meta")
    try:
        assert mint.eye(2).is_meta
    finally:
        torch.set_default_device(None)
    assert not mint.eye(2).is_meta


def test_each_missing_option_comes_from_self(lib, device):
    self = torch.empty(2, dtype=torch.int16, device="meta")
    for make in (
        lambda **options: lib.ones_like(self, **options),
        lambda **options: lib.new_ones(self, 2, **options),
    ):
        assert (make().dtype, make().device.type) == (torch.int16, "meta")
        assert make(dtype=torch.bool).is_meta
        assert_same(make(device=device), torch.ones(2, dtype=torch.int16))
    sparse = torch.eye(2).to_sparse()
    with pytest.raises(NotImplementedError, match="sparse_coo"):
        lib.ones_like(sparse)
    assert_same(lib.ones_like(sparse, layout=torch.strided), torch.ones(2, 2))


STRIDED = {
    "transposed": lambda x: x.permute(3, 1, 0, 2),
    "channels last": lambda x: x.contiguous(memory_format=torch.channels_last),
    "with gaps": lambda x: x.permute(0, 2, 3, 1)[:, ::2, 1:],
    "expanded": lambda x: x[:, :1].expand(2, 3, 4, 5).transpose(0, 3),
    "with ones": lambda x: x[:1, :, :1].transpose(1, 3),
    "empty": lambda x: x[:, :0].transpose(0, 2),
}


@pytest.mark.parametrize("form", STRIDED)
@pytest.mark.parametrize(
    "memory_format", [None, torch.preserve_format, torch.contiguous_format, torch.channels_last]
)
def test_like_keeps_strides_as_torch_does(lib, device, form, memory_format):
    self = STRIDED[form](torch.zeros(2, 3, 4, 5, device=device))
    expected = torch.full_like(self, 3, memory_format=memory_format)
    actual = lib.full_like(self, 3, memory_format=memory_format)
    assert_same(actual, expected)
    assert (
        actual.stride()
        == lib.empty_like(self, memory_format=memory_format).stride()
        == expected.stride()
    )


def test_empty_takes_a_memory_format(mint):
    assert mint.empty(2, 3, 4, 5, memory_format=torch.channels_last).stride() == (60, 1, 15, 3)
    with pytest.raises(RuntimeError, match="rank 4"):
        mint.empty(2, memory_format=torch.channels_last)
    with pytest.raises(RuntimeError, match="Preserve"):
        mint.empty(2, memory_format=torch.preserve_format)


def test_empty_is_filled_in_deterministic_mode_as_in_torch(mint):
    torch.use_deterministic_algorithms(True)
    try:
        assert mint.empty(100).isnan().all()
    finally:
        torch.use_deterministic_algorithms(False)


@pytest.mark.parametrize("where", ["cpu", "meta"])
@pytest.mark.parametrize(
    ("name", "args", "message"),
    [
        ("ones", [(2, -1)], "negative dimension -1"),
        ("empty", [(0, -1)], "negative dimension -1"),
        ("empty", [(-(2**63),)], ""),
        ("ones", [(2**40, 2**40)], "overflow"),
        ("zeros", [(2**62,)], "overflow"),
        ("empty", [(2**64,)], "'size' overflows"),
        ("empty_strided", [(2,), (-1,)], "negative"),
        ("empty_strided", [(2,), (1, 1)], "differ in length"),
        ("empty_strided", [(9,), (2**62,)], "overflow"),
        ("eye", [5, -1], "m must be"),
        ("eye", [2**32], "overflow"),
        ("arange", [0, 1, 0], "step must be nonzero"),
        ("arange", [1, 0], "inconsistent with step sign"),
        ("arange", [float("inf")], "unsupported range: 0 -> inf"),
        ("arange", [0, 1, float("nan")], ""),
        ("arange", [0, 1e300], "overflow"),
        ("arange", [-(2**63), 2**63 - 1], "overflow"),
        ("arange", [1j], "complex"),
        ("linspace", [0, 1, -1], "non-negative, got -1"),
        ("hann_window", [-1], "non-negative"),
        ("tril_indices", [-1, 2], "row must be"),
        ("triu_indices", [2**62, 2**62], "overflow"),
        ("alibi_bias", [0, 2], "::alibi_bias: heads must be positive, got 0"),
    ],
)
def test_bad_arguments_raise(mint, where, name, args, message):
    with pytest.raises(RuntimeError, match=message or None):
        getattr(mint, name)(*args, device=where)


def test_a_value_out_of_range_is_found_on_the_host(lib, device):
    for where in (device, "meta"):
        with pytest.raises(RuntimeError, match=r"type int16 without overflow: 32768$"):
            lib.arange(10**9, dtype=torch.int16, device=where)


def test_more_memory_than_there_is_raises(mint):
    with pytest.raises(RuntimeError, match="allocate"):
        mint.ones(2**58)
