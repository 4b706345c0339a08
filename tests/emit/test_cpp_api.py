import subprocess
from pathlib import Path

from tests.support.packages import BUILT, LIBRARY, build, program_output


def run_program(source, namespace, tmp_path):
    flags = ["-Wall", "-Werror", "-rdynamic"]
    return program_output([Path(__file__).with_name(source)], tmp_path, namespace, flags)


def test_a_program_calls_both_forms(aten_mint, tmp_path):
    assert run_program("caller.cpp", "mint", tmp_path) == "all right\n"


def test_launches_go_to_the_right_device_and_its_current_stream(tmp_path):
    build(LIBRARY, "mint", on_host=True, only=("ones", "arange", "new_zeros", "full"))
    launches = run_program("fake_cuda.cpp", "mint_on_host", tmp_path).splitlines()
    assert launches == ["device 0 stream 10", "device 1 stream 11", *["device 1 stream 77"] * 2]


def test_the_library_exports_its_api_and_none_of_its_runtime(aten_mint):
    command = ["nm", "-DC", "--defined-only", BUILT / "mint" / "libmint_ops.so"]
    symbols = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert " mint::alibi_bias(" in symbols
    assert " opmint::" not in symbols
