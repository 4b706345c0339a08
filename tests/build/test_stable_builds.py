"""Each way in, for the stable ABI."""

import sys

from tests.build.test_cmake import build, configure
from tests.build.test_packaging import OFFLINE, PIP
from tests.support.packages import HAS_NVCC, copy_of_example, shell, unstable_imports

CALL = "import windows; print(windows.welch_window(3).tolist())"
PRINTED = "[0.0, 1.0, 0.0]\n"


def assert_stable(package):
    libraries = sorted(package.glob("*.so"))
    assert [each.name for each in libraries] == ["_C.abi3.so", "libwindows_ops.so"]
    assert [unstable_imports(each) for each in libraries] == [[], []]


def test_one_folder_changes_its_abi(tmp_path, python):
    project = copy_of_example("load", tmp_path)
    out, cuda = project / "generated", "on" if HAS_NVCC else "off"
    shell("opmint", "build", "--namespace=windows", "--cuda=off", cwd=project)
    shell("opmint", "build", "--namespace=windows", "--abi=stable", "--cuda", cuda, cwd=project)
    assert_stable(out / "windows")
    assert python(CALL, path=out) == PRINTED


def test_a_wheel_is_for_every_python(tmp_path, python):
    project = copy_of_example("load", tmp_path)
    (project / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "opmint.build_meta"\n'
        '[project]\nname = "windows"\nversion = "1"\n'
        '[tool.opmint]\nabi = "stable"\ncuda = "off"\n'
    )
    shell(*PIP, "wheel", *OFFLINE, project, cwd=tmp_path)
    (wheel,) = tmp_path.glob("windows-1-cp311-abi3-linux_*.whl")
    shell(*PIP, "install", *OFFLINE, "--target", tmp_path / "site", wheel)
    assert_stable(tmp_path / "site/windows")
    assert python(CALL, path=tmp_path / "site") == PRINTED


def test_cmake(tmp_path, python):
    project = copy_of_example("load", tmp_path)
    (project / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(mine LANGUAGES CXX)\n"
        "find_package(opmint REQUIRED)\n"
        "opmint_add_library(ops NAMESPACE windows ABI stable PYTHON)\n"
    )
    configure(project, "-G", "Ninja")
    build(project)
    assert_stable(project / "build dir/generated/windows")
    assert python(CALL, path=project / "build dir/generated") == PRINTED


def test_load(tmp_path):
    project = copy_of_example("load", tmp_path)
    load = "import opmint; opmint.load('native_functions.yaml', 'windows', abi='stable')\n"
    cache = tmp_path / "cache"
    printed = shell(sys.executable, "-c", load + CALL, cwd=project, OPMINT_CACHE_DIR=cache)
    assert printed.endswith(PRINTED)
    assert_stable(*cache.glob("windows-*/windows"))
