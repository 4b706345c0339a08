"""The compiler can leave a loop scalar without a word, and it then takes ten times as long."""

import platform
import re

import pytest

from opmint.build.toolchain import find_toolchain
from tests.support.packages import BUILT, shell

LOOP = r"(?m)^\w+ <.*Rows<mint_kernels::(\w+::Loop, \w+, int, \w+),.*::(avx\d+)\(.*>:\n((?:.+\n)+)"
PACKED = r"\tv(paddd|pcmp\w+|(add|sub|mul|div)pd) "


@pytest.mark.skipif(
    platform.machine() != "x86_64" or find_toolchain("off").is_clang, reason="needs libmvec"
)
def test_every_loop_of_real_values_and_32_bit_integers_is_vectorised(aten_mint):
    listing = shell("objdump", "-dC", "--no-show-raw-insn", BUILT / "mint/libmint_ops.so")
    loops = re.findall(LOOP, listing)
    assert len(loops) > 100
    assert [(name, isa) for name, isa, code in loops if not re.search(PACKED, code)] == []
