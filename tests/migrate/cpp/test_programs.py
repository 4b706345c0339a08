"""Migrated programs are compiled and run, beside the originals."""

import random
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from opmint.build.toolchain import find_toolchain
from tests.support.fuzzing import seeds
from tests.support.migration import contents, marked, migrate, reported, write
from tests.support.packages import HAS_NVCC, LIBRARY, compiler, program_output, shell
from tests.support.random_options import random_program

PROGRAMS = contents(Path(__file__).with_name("programs"))


@pytest.fixture(scope="module")
def precompiled(tmp_path_factory):
    """The header that every program begins with, which takes most of the time to compile one."""
    header = tmp_path_factory.mktemp("precompiled") / "torch.h"
    header.write_text("#include <torch/types.h>\n")
    shell(*compiler(), "-w", "-xc++-header", header)
    return header


def assert_same_output(precompiled, folder, files, *flags, namespace=None):
    """Returns the sites."""
    for side in ("before", "after"):
        write(folder / side, files)
    sites = migrate(folder / "after", *flags)

    def output(side):
        sources = sorted((folder / side).rglob("*.cpp"))
        options = ["-w", "-include", precompiled]
        return program_output(sources, folder / side, namespace, options).splitlines()

    with ThreadPoolExecutor() as pool:
        before, after = pool.map(output, ("before", "after"))
    assert len(before) > 5
    assert after == before
    return sites


@pytest.mark.parametrize("name", ["calls.cpp", "functions/"])
def test_a_program_prints_the_same(name, precompiled, tmp_path):
    files = {path: text for path, text in PROGRAMS.items() if path.startswith((name, "show.h"))}
    assert reported(assert_same_output(precompiled, tmp_path, files)) == marked(files)


@pytest.mark.parametrize("seed", seeds(1))
def test_random_options_give_the_same_tensors(seed, precompiled, tmp_path):
    program = random_program(random.Random(seed), functions=40)
    sites = assert_same_output(
        precompiled, tmp_path, {"show.h": PROGRAMS["show.h"], "main.cpp": program}
    )
    rewritten = Counter(site["rule"] for site in sites if site["safety"] == "safe")
    assert rewritten["factory-call"] > 100
    # How many of the rarer kinds another seed has is chance.
    assert seed or min(rewritten[rule] for rule in ("options-argument", "unused-options")) > 5


def test_calls_to_a_registrys_operators(mint, precompiled, tmp_path):
    program = b"""
        #include "mint/ops.h"
        #include "show.h"
        int main() {
          const auto x = at::ones({2}).to(at::kDouble);
          const auto last = at::MemoryFormat::ChannelsLast;
          show(mint::alibi_bias(2, 3, x.options()));  // safe
          show(mint::alibi_bias_symint(2, 3, at::kHalf));  // safe
          show(mint::alibi_bias(2, 3, torch::requires_grad()));  // safe
          show(mint::arange(0, 5, at::kInt));  // safe
          show(mint::arange(0, 5));
          show(mint::empty({1, 2, 3, 4}, x.options().memory_format(last)));  // safe
          show(mint::new_zeros(x, {1}, at::kMeta));  // safe
          SHOW(mint::ones({1}, last));  // unsafe
          using namespace mint;
          show(alibi_bias(1, 1, at::kDouble));  // safe
        }
    """
    files = {"show.h": PROGRAMS["show.h"], "main.cpp": program}
    sites = assert_same_output(
        precompiled, tmp_path, files, "--registry", LIBRARY, namespace="mint"
    )
    assert reported(sites) == marked(files)


@pytest.mark.skipif(not HAS_NVCC, reason="needs nvcc")
def test_a_cuda_file_that_does_not_parse_as_a_whole_still_compiles(tmp_path):
    text = b"""
        #include <ATen/core/Tensor.h>
        #include <ATen/ops/empty.h>
        #include <ATen/ops/zeros.h>
        #define CHECK_INPUT(x) TORCH_CHECK(x.defined());
        #define FOR_EACH(i, n) for (int i = 0; i < n; ++i)
        template <int N> __global__ void __launch_bounds__(N) fill(float* out) {
          #pragma unroll
          FOR_EACH(i, N) { asm volatile("" ::: "memory"); out[i] = 1'000; }
        }
        at::Tensor launch(const at::Tensor& x) {
          CHECK_INPUT(x)
          auto out = at::empty({32}, x.options().device(at::kCUDA, 0));  // safe
        #ifdef WIDE
          if (x.dim() > 1) {
        #else
          if (x.dim() > 0) {
        #endif
            out = at::zeros({32}, out.options());  // safe
          }
          fill<32><<<1, 1>>>(out.data_ptr<float>());
          return out;
        }
    """
    write(tmp_path, {"fill.cu": text})
    assert reported(migrate(tmp_path)) == marked({"fill.cu": text})
    torch = find_toolchain("off").torch
    command = ["nvcc", f"-std=c++{torch.standard}", "-w", "-I", torch.root / "include"]
    subprocess.run([*command, "-c", "fill.cu"], cwd=tmp_path, check=True)
