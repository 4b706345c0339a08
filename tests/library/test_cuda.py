"""What only a real device can show."""

import re
import sys
from dataclasses import replace

import pytest
import torch

from opmint.build import flags
from opmint.build.toolchain import find_toolchain
from opmint.kernel.functions import FUNCTIONS
from tests.conftest import skip_without_gpu
from tests.support.exact import assert_same
from tests.support.packages import BUILT, HAS_NVCC, LIBRARY, ROOT, shell

CALLS = " + ".join(f"{name}({'i, ' * each.arity})" for name, each in FUNCTIONS.items())
CALLS = CALLS.replace("pow(i, i, )", "i**0.3")
REGISTRIES = {
    **{
        path.stem: path.read_text() for path in (LIBRARY, *sorted(ROOT.glob("tests/kernel/*.yaml")))
    },
    "functions": f"- func: f(*, ...) -> Tensor\n  kernel: 'for i in grid(9): out[i] = {CALLS}'",
}


@pytest.fixture
def gpu():
    skip_without_gpu()


def ptx_of(sources, folder, *options):
    """They are compiled as one file, since each file costs nvcc some seconds."""
    (folder / "all.cu").write_text("".join(f'#include "{each}"\n' for each in sources))
    toolchain = find_toolchain("on")
    command = flags.cuda_loops(toolchain, replace(toolchain.cuda, architectures=()))
    assert shell(*command, *options, "--ptx", "all.cu", cwd=folder) == ""
    return (folder / "all.ptx").read_text()


@pytest.mark.skipif(not HAS_NVCC, reason="needs nvcc")
@pytest.mark.parametrize("name", REGISTRIES)
def test_nvcc_compiles_every_kernel(name, tmp_path):
    (tmp_path / "r.yaml").write_text(REGISTRIES[name])
    shell("opmint", "generate", "r.yaml", "--out=.", "--namespace=ops", cwd=tmp_path)
    sources = sorted(tmp_path.glob("ops/csrc/kernels/*.cu"))
    # The optimiser takes three quarters of the time, so only the library has it.
    is_quick = name != LIBRARY.stem and "-Ofc" in shell("nvcc", "--help")
    entries = re.findall(r"\.entry (\w+)", ptx_of(sources, tmp_path, *["-Ofc=max"] * is_quick))
    assert len({re.search(r"ops_kernels(\w+?)4Loop", each)[1] for each in entries}) == len(sources)


@pytest.mark.skipif(not HAS_NVCC, reason="needs nvcc")
@pytest.mark.parametrize(
    ("source", "store"), [("kernels/eye.m.cu", "v4.f32"), ("runtime/cuda.cu", "v[24].[ub]")]
)
def test_cuda_kernels_store_16_bytes_at_a_time(tmp_path, source, store):
    assert re.search(
        rf"st\.global\.{store}", ptx_of([ROOT / "generated/mint/csrc" / source], tmp_path)
    )


@pytest.mark.usefixtures("gpu")
def test_more_than_2_to_the_32_elements(mint):
    n = 2**32 + 5
    if torch.cuda.mem_get_info()[0] < 9 * n:
        pytest.skip("needs 36 GiB on the device")
    assert mint.arange(n, device="cuda")[-3:].tolist() == [n - 3, n - 2, n - 1]
    assert mint.ones(n, dtype=torch.int8, device="cuda")[-3:].tolist() == [1, 1, 1]
    torch.cuda.empty_cache()


@pytest.mark.usefixtures("gpu")
def test_a_call_runs_on_the_current_stream_and_does_not_wait(mint):
    out, side = torch.zeros(1000, device="cuda"), torch.cuda.Stream()
    mint.arange(1000, out=out)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(10**9)
        out.zero_()
        mint.arange(1000, out=out)
        assert not side.query()
    side.synchronize()
    assert_same(out, torch.arange(1000.0))


@pytest.mark.usefixtures("gpu")
def test_a_captured_graph_replays(mint):
    def make():
        return mint.linspace(0, 1, 65, device="cuda"), mint.full((7,), 3, device="cuda")

    expected, graph = make(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = make()
    for result, wanted in zip(results, expected, strict=True):
        result.zero_()
        graph.replay()
        assert_same(result, wanted)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("rows", [3, 2**18])
def test_a_bad_element_is_a_device_side_assert(mint, rows):
    program = f"""if True:
        import torch, {mint.__name__} as mint
        labels = torch.zeros({rows}, dtype=torch.int64, device="cuda")
        labels[-1] = 8
        result = mint.smooth_one_hot(labels, 8)
        print("returned", flush=True)
        torch.cuda.synchronize()
    """
    printed = shell(sys.executable, "-c", program, cwd=BUILT, ok=False)
    for words in ("returned", "label out of range", "device-side assert"):
        assert words in printed


def test_another_device_is_used_and_the_current_one_kept(mint):
    skip_without_gpu(2)
    torch.cuda.set_device(0)
    for device in ("cuda:1", 1):
        result = mint.arange(5, device=device)
        assert (result.device.index, torch.cuda.current_device()) == (1, 0)
        assert result.tolist() == [0, 1, 2, 3, 4]


@pytest.mark.usefixtures("gpu")
def test_each_replay_of_a_graph_draws_afresh_and_reads_afresh(mint):
    lengths = torch.zeros(1, device="cuda")

    def make():
        draws = [mint.rand(50, device="cuda"), mint.randn(50, device="cuda")]
        return *draws, mint.randperm(50, device="cuda"), mint.padding_mask(lengths, 50)

    make()
    graph, seen = torch.cuda.CUDAGraph(), []
    with torch.cuda.graph(graph):
        results = make()
    for _ in range(3):
        lengths += 1
        graph.replay()
        seen += [each.float().clone() for each in results]
    assert len(torch.stack(seen).unique(dim=0)) == len(seen)
