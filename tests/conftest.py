import os
import subprocess
import sys

import pytest
import torch
from hypothesis import settings

from tests.support.packages import BUILT, LIBRARY, Backend, build

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The ABIs share their loops, so each backend has one of them.
BACKENDS = {
    "cpu": Backend("cpu", "aten"),
    "stable cuda code on the host": Backend("cpu", "stable", on_host=True),
    "cuda": Backend("cuda", "aten"),
}
if torch.cuda.is_available():
    BACKENDS["stable cuda"] = Backend("cuda", "stable")
else:
    # Only the tests of CUDA builds then wait for nvcc.
    os.environ["OPMINT_CUDA"] = "off"


def skip_without_gpu(count=1):
    if torch.cuda.device_count() < count:
        pytest.skip(f"needs {count} CUDA device(s)")


@pytest.fixture(scope="session", params=BACKENDS)
def backend(request):
    if BACKENDS[request.param].device == "cuda":
        skip_without_gpu()
    return BACKENDS[request.param]


@pytest.fixture(scope="session")
def device(backend):
    return backend.device


@pytest.fixture(scope="session")
def lib(backend):
    """The standard library, once for each backend."""
    return backend.build(LIBRARY, "mint")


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
