"""Compiled kernels against Python's own evaluation."""

import random

import pytest
import torch
import yaml

from opmint.verify import reference
from opmint.verify.stores import Refused
from tests.support import random_kernels
from tests.support.exact import ALL, assert_same
from tests.support.fuzzing import seeds
from tests.support.packages import BUILT

SEEDS = seeds(12)
CALLS = 120


@pytest.fixture(scope="module")
def ops(backend):
    entries = [
        {"func": f"k{seed}{random_kernels.SCHEMA}", "kernel": random_kernels.kernel(seed)}
        for seed in SEEDS
    ]
    BUILT.mkdir(parents=True, exist_ok=True)
    path = BUILT / "random.yaml"
    path.write_text(yaml.safe_dump(entries))
    # nvcc would take longer than the rest, and has met all that these are made of.
    return backend.build(path, "random_ops", abi="stable")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_kernel_computes_what_python_does(ops, device, seed):
    kernel, op = random_kernels.kernel(seed), getattr(ops, f"k{seed}")
    print(kernel)
    for call in range(CALLS):
        arguments = random_kernels.arguments(call)
        usual = [torch.float32, torch.float64, torch.int64, torch.complex128]
        dtype = random.Random(seed * CALLS + call).choice(ALL + usual * 4)
        print(arguments, dtype)
        try:
            expected = reference.evaluate(kernel, dtype, **arguments)
        except Refused:
            # On a GPU the error may be a device-side assert, which would end all later tests.
            with pytest.raises(RuntimeError):
                op(**arguments, dtype=dtype)
        else:
            there = random_kernels.arguments(call, device)
            assert_same(op(**there, dtype=dtype, device=device), expected)
