"""Times cases as a C++ program calls them."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

import mint
import torch
from cases import Case
from timing import Timed

from opmint.build.flags import torch_includes
from opmint.build.toolchain import find_toolchain

HEAD = """\
#include <ATen/Functions.h>
#include <chrono>
#include <cmath>
#include "mint/ops.h"

// Among torch's functions, this one is a method.
namespace at {
Tensor new_full(const Tensor& x, IntArrayRef size, const Scalar& value, TensorOptions options) {
  return x.new_full(size, value, options);
}
}

template <class Call>
double seconds(int64_t n, int64_t calls, Call call) {
  const at::Tensor x = at::empty({n}), start = at::scalar_tensor(0), end = at::scalar_tensor(1);
  const int64_t side = std::sqrt(n);
  const auto begin = std::chrono::steady_clock::now();
  for (int64_t each = 0; each < calls; ++each) {
    call(side, x, start, end);
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count() / calls;
}
"""
FUNCTION = """
extern "C" double {space}_{index}(int64_t n, int64_t calls) {{
  return seconds(n, calls, [=](int64_t side, auto& x, auto& start, auto& end) {{
    {space}::{name}({arguments}, at::dtype(at::{dtype}));
  }});
}}
"""
DTYPES = {torch.float32: "kFloat", torch.int64: "kLong"}


class Program:
    def __init__(self, cases: list[Case]) -> None:
        self.cases = cases
        source = HEAD + "".join(
            FUNCTION.format(
                space=space,
                index=index,
                name=case.name,
                arguments=case.arguments.replace("[", "{").replace("]", "}"),
                dtype=DTYPES[case.dtypes[0]],
            )
            for index, case in enumerate(cases)
            for space in ("mint", "at")
        )
        toolchain, package = find_toolchain("off"), Path(mint.__file__).parent
        command = [*toolchain.cxx, f"-std=c++{toolchain.torch.standard}", "-O2", "-shared", "-fPIC"]
        command += [*torch_includes(toolchain), "-I", package.parent, "-xc++", "-"]
        command += ["-L", package, "-L", toolchain.torch.root / "lib"]
        with tempfile.TemporaryDirectory() as folder:
            command += ["-lmint_ops", "-ltorch_cpu", "-lc10", "-o", f"{folder}/calls.so"]
            subprocess.run(command, input=source, text=True, check=True)
            self.library = ctypes.CDLL(f"{folder}/calls.so")

    def timer(self, case: Case, space: str, n: int) -> Timed:
        function = self.library[f"{space}_{self.cases.index(case)}"]
        function.argtypes, function.restype = (ctypes.c_int64, ctypes.c_int64), ctypes.c_double
        return lambda calls: function(n, calls)
