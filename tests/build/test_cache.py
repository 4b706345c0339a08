"""`opmint.load`."""

import os
import signal
import subprocess
import sys

import pytest

import opmint
from tests.support.packages import copy_of_example, shell

WINDOW = "tensor([0.0000, 0.7500, 1.0000, 0.7500, 0.0000])\n"
IN_A_NOTEBOOK = """
import opmint, pathlib
text = pathlib.Path("native_functions.yaml").read_text()
first = opmint.load("native_functions.yaml", "windows")
assert opmint.load(text, "windows") is first
second = opmint.load(text.replace("1 - (2", "2 - (2"), "windows")
print(second.__name__, first.welch_window(3).tolist(), second.welch_window(3).tolist())
"""
BY_HAND = """
import opmint
registry = "- func: answer() -> int\\n  dispatch: {CompositeExplicitAutograd: answer}"
print(opmint.load(registry, "answers", sources=["answer.cpp"], abi="stable").answer())
"""


@pytest.fixture(autouse=True)
def _cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OPMINT_CACHE_DIR", str(tmp_path / "the cache"))


def test_ranks_share_one_build_after_another_was_killed(tmp_path):
    project = copy_of_example("load", tmp_path)

    def start(**options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [sys.executable, "window.py"], cwd=project, text=True, **pipes, **options
        )

    with start(start_new_session=True) as killed:
        assert "compiling" in killed.stderr.readline()
        os.killpg(killed.pid, signal.SIGKILL)
    outputs = [rank.communicate() for rank in [start() for _ in range(4)]]
    assert [printed for printed, _ in outputs] == [WINDOW] * 4
    assert sum("linking" in progress for _, progress in outputs) == 1

    printed = shell(sys.executable, "-c", IN_A_NOTEBOOK, cwd=project)
    assert printed.endswith("windows_v2 [0.0, 1.0, 0.0] [1.0, 2.0, 1.0]\n")
    registry = project / "native_functions.yaml"
    registry.write_text(registry.read_text().replace("1 - (2", "3 - (2"))
    printed = shell(sys.executable, "window.py", cwd=project)
    assert (printed.count("compiling"), "2.7500" in printed) == (1, True)


def test_a_hand_written_kernel_is_built_again_when_its_header_changes(tmp_path):
    source = '#include "answers/native.h"\n#include "value.h"\n'
    (tmp_path / "answer.cpp").write_text(
        source + "int64_t answers::native::answer() { return kValue; }"
    )
    header = tmp_path / "value.h"
    header.write_text("const int kValue = oops;")
    printed = shell(sys.executable, "-c", BY_HAND, cwd=tmp_path, ok=False)
    assert "value.h:1:20: error:" in printed.partition("OpmintError")[2]
    assert "-isystem" not in printed
    for value in (41, 42):
        header.write_text(f"const int kValue = {value};")
        os.utime(header, (0, 0))
        assert shell(sys.executable, "-c", BY_HAND, cwd=tmp_path).endswith(f"\n{value}\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("- func: f(*, ...) -> Tensor", "mine"), "registry:1:9: error: nothing computes"),
        (("- func: f(Tensor x) -> Tensor",), "no namespace"),
        (("- func: f(Tensor x) -> Tensor", "a b"), "not a name"),
    ],
)
def test_a_mistake_raises_before_anything_is_built(arguments, message, tmp_path):
    with pytest.raises(opmint.OpmintError, match=message):
        opmint.load(*arguments)
    assert list(tmp_path.iterdir()) == []


def test_text_of_several_lines_is_never_taken_for_a_path():
    with pytest.raises(opmint.OpmintError, match="has no `func`"):
        opmint.load("- fnc: f(*, ...) -> Tensor\n", "typo")


def test_what_the_flags_name_is_an_input_of_load_and_of_build(tmp_path, python):
    flags = 'cxx_flags = ["-Iinc"]\nlink_flags = ["-L", "lib", "-lsensor"]\ncuda = "off"'
    flags += '\nabi = "stable"'
    (tmp_path / "pyproject.toml").write_text(f'[tool.opmint]\nsources = ["k.cpp"]\n{flags}')
    (tmp_path / "native_functions.yaml").write_text(
        "- func: flagged::answer() -> int\n  dispatch: {CompositeExplicitAutograd: answer}"
    )
    source = '#include <cstdint>\n#include "k.h"\nextern "C" int sensor();\n'
    source += "namespace flagged::native {{ int64_t answer() {{ return {} + K + sensor(); }} }}"
    for name, hundreds in (("a.cpp", 100), ("b.cpp", 200)):
        (tmp_path / name).write_text(source.format(hundreds))
    (tmp_path / "inc").mkdir()
    (tmp_path / "lib").mkdir()

    def archive(value):
        (tmp_path / "s.c").write_text(f"int sensor(void) {{ return {value}; }}")
        shell("sh", "-c", "cc -fPIC -c s.c && ar rcs lib/libsensor.a s.o", cwd=tmp_path)

    def link(target):
        (tmp_path / "k.cpp").unlink(missing_ok=True)
        (tmp_path / "k.cpp").symlink_to(target)

    def answers():
        shell("opmint", "build", cwd=tmp_path)
        loading = "import opmint; print(opmint.load('native_functions.yaml').answer())"
        built = python("import flagged; print(flagged.answer())", path=tmp_path / "generated")
        return {int(built), int(shell(sys.executable, "-c", loading, cwd=tmp_path).split()[-1])}

    (tmp_path / "inc/k.h").write_text("#define K 10")
    archive(1)
    link("a.cpp")
    assert answers() == {111}
    archive(2)
    assert answers() == {112}
    link("b.cpp")
    (tmp_path / "inc/k.h").write_text("#define K 20")
    assert answers() == {222}
