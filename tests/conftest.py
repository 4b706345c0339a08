import os
import subprocess
import sys

import pytest
from hypothesis import settings

from tests.support.packages import BUILT, LIBRARY, Backend, build

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def skip_without_gpu(count=1):
    import torch

    if torch.cuda.device_count() < count:
        pytest.skip(f"needs {count} CUDA device(s)")


@pytest.fixture(scope="session", params=["cpu", "cuda code on the host", "cuda"])
def backend(request):
    if request.param == "cuda":
        skip_without_gpu()
        return Backend("cuda")
    return Backend("cpu", on_host=request.param != "cpu")


@pytest.fixture(scope="session")
def device(backend):
    return backend.device


@pytest.fixture(scope="session")
def lib(backend, abi):
    """The standard library, once for each backend and ABI."""
    if backend.on_host and abi == "aten":
        pytest.skip("the ABIs share their loops")
    return backend.build(LIBRARY, "mint", abi=abi)


@pytest.fixture(scope="session", params=["aten", "stable"])
def abi(request):
    return request.param


@pytest.fixture(scope="session")
def mint(abi):
    """The standard library, for what is the same on every backend."""
    return build(LIBRARY, "mint", abi=abi)


@pytest.fixture(scope="session")
def aten_mint():
    return build(LIBRARY, "mint")


@pytest.fixture(scope="session")
def python():
    """Gives the output of a program, run in a fresh process that can import the packages."""

    def run(program, path=BUILT, **variables):
        environment = {**os.environ, "PYTHONPATH": str(path), **variables}
        done = subprocess.run(
            [sys.executable, "-c", program], env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
