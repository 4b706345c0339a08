"""Tensors from saved records, which may be anything."""

import ctypes
import gc
import io
import json
import mmap
import weakref
import zipfile

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch._export.serde import schema, serialize

from opmint.schema.enums import DTYPES, LAYOUTS, MEMORY_FORMATS, OTHER_DTYPES

FLOAT, BYTE = schema.ScalarType.FLOAT.value, schema.ScalarType.BYTE.value


def record(**changes):
    plain = {"dtype": FLOAT, "sizes": [2, 3], "strides": [3, 1], "storage_offset": 0, "layout": 7}
    whole = plain | {"device": {"type": "cpu", "index": None}, "requires_grad": False} | changes
    return {key: value for key, value in whole.items() if value is not None}


def described(tensor):
    return tensor.dtype, tensor.shape, tensor.stride(), tensor.storage_offset(), tensor.device


@pytest.mark.parametrize(
    ("members", "theirs"),
    [
        ((*DTYPES, *OTHER_DTYPES), serialize._TORCH_TO_SERIALIZE_DTYPE),
        (LAYOUTS, serialize._TORCH_TO_SERIALIZE_LAYOUT),
        (MEMORY_FORMATS, serialize._TORCH_TO_SERIALIZE_MEMORY_FORMAT),
    ],
)
def test_the_codes_are_those_of_torch(members, theirs):
    ours = {getattr(torch, each.name): each.saved for each in members if each.saved}
    # An earlier torch saves fewer dtypes.
    assert ours.items() >= theirs.items()
    assert torch.__version__ < "2.13" or ours == theirs


@pytest.mark.filterwarnings("ignore:ComplexHalf")
@pytest.mark.parametrize("dtype", serialize._TORCH_TO_SERIALIZE_DTYPE)
def test_a_record_of_torch_gives_a_tensor_like_its_own(mint, dtype):
    tensor = torch.empty(4, 6, dtype=dtype)[1:, ::2].t()
    meta = serialize.serialize_tensor_meta(tensor)
    assert described(mint.from_meta(meta)) == described(tensor)
    view = mint.from_meta(meta, tensor.untyped_storage())
    assert (described(view), view.data_ptr()) == (described(tensor), tensor.data_ptr())


@pytest.mark.filterwarnings("ignore:The given buffer is not writable")
def test_the_weights_of_a_real_archive(mint):
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.conv = torch.nn.Conv2d(2, 3, 2).to(memory_format=torch.channels_last)
            self.whole = torch.nn.Buffer(torch.arange(12, dtype=torch.bfloat16).view(3, 4))
            self.part = torch.nn.Buffer(self.whole[1:, 1::2].t())
            self.count = torch.nn.Buffer(torch.tensor(7))

        def forward(self, x):
            return self.conv(x).sum() + self.part.sum() + self.whole.sum() + self.count

    model, file, shapes = Model(), io.BytesIO(), [{0: torch.export.Dim("batch")}]
    torch.export.save(
        torch.export.export(model, (torch.ones(2, 2, 3, 3),), dynamic_shapes=shapes), file
    )
    archive = zipfile.ZipFile(file)

    def read(ending):
        [name] = [each for each in archive.namelist() if each.endswith(ending)]
        return archive.read(name)

    config = json.loads(read("model_weights_config.json"))["config"]
    assert config.keys() == model.state_dict().keys()
    for name, tensor in model.state_dict(keep_vars=True).items():
        loaded = mint.from_meta(config[name]["tensor_meta"], read("/" + config[name]["path_name"]))
        assert (described(loaded), loaded.requires_grad) == (
            described(tensor),
            tensor.requires_grad,
        )
        assert torch.equal(loaded, tensor)
    graph = json.loads(read("models/model.json"))["graph_module"]["graph"]
    with pytest.raises(RuntimeError, match="symbolic size in sizes"):
        mint.from_meta(graph["tensor_values"]["x"])


def test_an_order_or_a_format_stands_for_strides(mint):
    last = torch.empty(2, 3, 4, 5, memory_format=torch.channels_last).stride()
    for given_, strides in [
        ({"dim_order": [0, 2, 3, 1]}, last),
        ({"dim_order": b"\3\2\1\0"}, (1, 2, 6, 24)),
        ({"memory_format": 2}, last),
        ({}, (60, 20, 5, 1)),
    ]:
        assert (
            mint.from_meta(record(sizes=[2, 3, 4, 5], strides=None, **given_)).stride() == strides
        )


def test_a_cpu_never_carries_an_index(mint):
    for index in (0, 3, -1):
        assert mint.from_meta(record(device={"type": "cpu", "index": index})).device.index is None
    assert mint.from_meta(record(device={"type": "meta"})).is_meta


def test_a_view_keeps_its_data_alive_and_in_place(mint):
    class Owner(bytearray):
        pass

    for owner, change in [(Owner(24), Owner.clear), (mmap.mmap(-1, 24), mmap.mmap.close)]:
        view = mint.from_meta(record(), owner)
        view[1, 2] = 1
        assert owner[20:] == b"\0\0\x80\x3f"
        with pytest.raises(BufferError):
            change(owner)
    owner = Owner(24)
    view, alive = mint.from_meta(record(), owner), weakref.ref(owner)
    del owner
    gc.collect()
    assert alive() is not None
    del view
    assert alive() is None


def test_a_tensor_is_its_own_bytes_and_no_more_of_its_storage(mint):
    data = torch.arange(10.0)[2:9]
    assert mint.from_meta(record(storage_offset=1), data).tolist() == [[3, 4, 5], [6, 7, 8]]
    with pytest.raises(RuntimeError, match="outside data"):
        mint.from_meta(record(storage_offset=2), data)
    assert mint.from_meta(record(sizes=[0, 3], storage_offset=9), b"").shape == (0, 3)


def freed():
    tensor = torch.ones(6)
    tensor.untyped_storage().resize_(0)
    return tensor


@pytest.mark.parametrize(
    ("changes", "data", "message"),
    [
        *(({"dtype": code}, None, f"unknown dtype code {code}") for code in (0, 14, -1, 263)),
        *(
            ({"dtype": code}, None, "dtype code must be an integer")
            for code in ("7", True, 7.0, None)
        ),
        ({"layout": 0}, None, "unknown layout code 0"),
        ({"layout": 1}, None, "not sparse_coo"),
        ({"strides": None, "memory_format": 9}, None, "unknown memory format code 9"),
        ({"strides": None, "memory_format": 2}, None, "needs the rank 4"),
        ({"strides": None, "memory_format": 4}, None, "preserve_format"),
        *(
            ({"device": {"type": name}}, None, "unknown device")
            for name in ("tpu", "cuda:0", "\udc80")
        ),
        ({"device": {"type": "cuda", "index": -1}}, None, "negative device index -1"),
        ({"device": {"type": "cuda", "index": 256}}, None, "too large a device index"),
        ({"device": "cpu"}, None, "device must be a dict"),
        ({"sizes": [1] * 65, "strides": [1] * 65}, None, "rank is more than 64"),
        *(
            ({"strides": None, "dim_order": order}, None, "dim_order, which must be a permutation")
            for order in ([0, 0], [0], [1, 2], [-1, 0])
        ),
        ({"dim_order": [0, 1]}, None, "one of strides, dim_order"),
        ({"strides": None, "stride": [1, 2]}, None, "did you mean 'strides'"),
        ({}, lambda: (ctypes.py_object * 3)(), "no Python objects"),
        ({"strides": [1]}, None, "number of strides"),
        ({"sizes": [{"as_expr": {"expr_str": "s0"}}, 3]}, None, "symbolic size"),
        ({"sizes": [2, -3]}, None, "negative size"),
        ({"strides": [-3, 1]}, None, "negative stride"),
        ({"storage_offset": -1}, None, "negative storage_offset"),
        ({"sizes": [2**64, 1]}, None, "overflow"),
        ({"sizes": [2**40, 2**40], "strides": [0, 0]}, None, "overflow"),
        ({"strides": [2**62, 1]}, None, "overflow"),
        ({"storage_offset": 2**63 - 1}, None, "overflow"),
        ({"dtype": BYTE, "requires_grad": True}, None, "requires_grad"),
        ({}, lambda: bytearray(23), "outside data"),
        ({}, freed, "outside data"),
        ({}, lambda: memoryview(bytearray(25))[1:], "not aligned"),
        ({}, lambda: memoryview(bytearray(48))[::2], "contiguous"),
        ({}, lambda: torch.ones(1).expand(6), "must be dense"),
        ({}, lambda: torch.ones(6).to_sparse(), "must be dense"),
        ({}, lambda: torch.ones(6, device="meta"), "another device: meta, not cpu"),
        ({"device": {"type": "cuda", "index": 0}}, lambda: bytearray(24), "another device"),
    ],
)
def test_a_bad_record_is_refused_by_name(mint, changes, data, message):
    with pytest.raises(RuntimeError, match=message):
        mint.from_meta(record(**changes), data and data())


NUMBERS = st.integers(-1, 5) | st.sampled_from([2**31, 2**32, 2**61, 2**62, 2**63 - 1])


@settings(max_examples=500)
@given(st.lists(st.tuples(NUMBERS, NUMBERS), max_size=3), NUMBERS, st.integers(0, 24))
def test_a_view_is_given_exactly_where_it_lies_inside_its_data(mint, dims, offset, length):
    sizes, strides = [size for size, _ in dims], [stride for _, stride in dims]
    end = 4 * (offset + 1 + sum((max(size, 1) - 1) * stride for size, stride in dims))
    count = 4
    for size in sizes:
        count *= max(size, 1)
    is_sound = min([offset, *sizes, *strides]) >= 0 and max(end, count) < 2**63
    meta, data = record(sizes=sizes, strides=strides, storage_offset=offset), torch.ones(length)
    if is_sound and (0 in sizes or end <= 4 * length):
        view = mint.from_meta(meta, data)
        assert (list(view.shape), view.storage_offset()) == (sizes, offset)
        assert view.untyped_storage().nbytes() == 4 * length
    else:
        with pytest.raises(RuntimeError, match="from_meta"):
            mint.from_meta(meta, data)
