"""Very many calls, from threads, and from a forked worker. OPMINT_CALLS sets how many."""

import gc
import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.library.calls import FUNCTIONAL, function, has_values
from tests.library.test_from_meta import record

CALLS = int(os.environ.get("OPMINT_CALLS", 40_000))
WORKER = """
import torch, {0} as mint
from torch.utils.data import DataLoader

def item(n):
    return mint.arange(10**6 + n).sum().item(), mint.sinusoid_table(300, 300)[1, 0].item()

class Data:
    __len__ = lambda self: 4
    __getitem__ = lambda self, n: (*item(n), mint.rand(10**5)[-1].item())

torch.set_num_threads(2)
expected = [list(item(n)) for n in range(4)]
loaded = list(DataLoader(Data(), None, num_workers=2, multiprocessing_context="fork", timeout=60))
print([each[:2] for each in loaded] == expected, len({{each[2] for each in loaded}}))
"""


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_calls_leak_no_memory_and_no_references(mint):
    size, value, text, data = [2, 300], 2.5 + len(sys.argv), "slaney" + "", bytearray(24)
    out, labels, generator = torch.empty(size), torch.tensor([1, 0, 2]).int(), torch.Generator()
    ops, meta, bad = getattr(torch.ops, mint.__name__), record(), record(sizes=[9, 9])
    calls = [
        lambda: mint.full(size, value, dtype=torch.float64, device="cpu", requires_grad=True),
        lambda: mint.full(size, value, out=out),
        lambda: mint.ones_like(out.t()),
        lambda: mint.mel_filterbank(9, 3, value, norm=text),
        lambda: mint.smooth_one_hot(labels, 3),
        lambda: mint.randn(size, generator=generator),
        lambda: mint.linspace(labels[0], value, 5),
        lambda: mint.randperm(9),
        lambda: ops.eye(3),
        lambda: mint.from_meta(meta, data),
    ]
    failing = [
        lambda: mint.full(size, value, out=out, dtype=value),
        lambda: mint.full(size, text),
        lambda: mint.smooth_one_hot(labels, 2),
        lambda: mint.mel_filterbank(9, 3, value, norm="other"),
        lambda: mint.mel_filterbank(9, 3, value, norm="long" * 99),
        lambda: mint.ones(size, device=text),
        lambda: mint.from_meta(bad, data),
    ]

    def state_after(count):
        for _ in range(count // (len(calls) + len(failing))):
            for call in calls:
                call()
            for call in failing:
                with suppress(TypeError, RuntimeError):
                    call()
                    pytest.fail("it did not raise")
        gc.collect()
        held = (size, value, text, data, out, labels, generator, meta, torch.float64)
        references = [*map(sys.getrefcount, held), out._use_count(), labels._use_count()]
        return references, sys.getallocatedblocks(), resident_bytes()

    before, after = state_after(4000), state_after(CALLS)
    assert after[0] == before[0]
    # One object, or 64 bytes, lost by one kind of call in 16 would pass these.
    assert after[1] - before[1] < CALLS // 32
    assert after[2] - before[2] < CALLS * 3


def test_threads_get_what_one_thread_does(mint):
    calls = [
        (function(mint, name), make()) for name, make in FUNCTIONAL.items() if has_values(name)
    ]
    calls += [(mint.sinusoid_table, (300, 300)), (mint.arange, (10**5,)), (mint.dft_matrix, (99,))]
    expected = [op(*args) for op, args in calls]

    def agrees(seed):
        places = random.Random(seed).choices(range(len(calls)), k=200)
        return all(torch.equal(calls[at][0](*calls[at][1]), expected[at]) for at in places)

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(agrees, range(16)))


def test_a_data_loaders_workers(mint, python):
    assert python(WORKER.format(mint.__name__)) == "True 4\n"


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 9)
    | st.integers()
    | st.floats()
    | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["type", "index", "as_int", "as_expr"]), inner)
    ),
    max_leaves=5,
)


@settings(max_examples=CALLS // 200)
@given(
    st.dictionaries(st.sampled_from([*record(), "dim_order", "memory_format"]), JSON, max_size=2)
)
def test_any_record_is_refused_or_lies_inside_its_data(mint, changes):
    data = torch.zeros(64, dtype=torch.uint8)
    try:
        view = mint.from_meta(record(**changes), data)
    except RuntimeError as error:
        if not str(error).startswith("from_meta: "):
            raise
    else:
        steps = zip(view.shape, view.stride(), strict=True)
        end = view.storage_offset() + 1 + sum((size - 1) * stride for size, stride in steps)
        assert view.numel() == 0 or end * view.itemsize <= 64
