import os
import re
import subprocess
import sys

import pytest

from opmint.cli import main
from tests.support.packages import LIBRARY, ROOT, shell

REGISTRY = """\
- func: ramp(int n, *, ...) -> Tensor
  doc: Größer.
  kernel: |
    for i in grid(n):
        out[i] = i
"""


@pytest.fixture(autouse=True)
def registry(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "native_functions.yaml"
    path.write_text(REGISTRY, encoding="utf-8")
    return path


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder): (path.read_bytes(), path.stat().st_mtime_ns) for path in files
    }


def contents(folder):
    return {path: content for path, (content, _) in snapshot(folder).items()}


def generate(*arguments):
    return main(["generate", "--namespace", "mine", *arguments])


def test_the_committed_output_is_up_to_date():
    assert main(["generate", str(LIBRARY), "--out", str(ROOT / "generated"), "--check"]) == 0


def test_exit_statuses(registry):
    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "opmint", *arguments], capture_output=True, text=True
        )

    assert run("check").stdout == "native_functions.yaml: 1 operator, no errors\n"
    assert [
        run(*each).returncode for each in [(), ("mend",), ("generate", "--namespace", "a-b")]
    ] == [2] * 3
    registry.write_text("- func: [")
    for failed in (run("check"), run("check", "missing.yaml"), run("check", ".")):
        assert failed.returncode == 1
        assert re.match(r"\S+: error: ", failed.stderr)


def test_generating_loads_no_torch_and_does_not_depend_on_the_hash_seed(tmp_path, python):
    for seed in "12":
        arguments = [
            "generate",
            str(ROOT / "tests/kernel/language.yaml"),
            "--namespace=mine",
            f"--out={seed}",
        ]
        program = (
            f"import sys, opmint.cli; print(opmint.cli.main({arguments}), 'torch' in sys.modules)"
        )
        assert python(program, PYTHONHASHSEED=seed) == "0 False\n"
    assert contents(tmp_path / "1") == contents(tmp_path / "2")


@pytest.mark.parametrize("abi", ["aten", "stable"])
def test_a_package_that_is_not_built_says_so(registry, abi):
    assert generate("--out=.", f"--abi={abi}") == 0
    printed = shell(sys.executable, "-c", "import mine", ok=False)
    assert "No module named 'mine._C'\nmine must be built" in printed


def test_the_namespace_comes_from_the_flag_then_the_schema_then_pyproject(
    registry, tmp_path, capsys
):
    assert main(["generate"]) == 1
    assert "no namespace" in capsys.readouterr().err
    (tmp_path / "pyproject.toml").write_text('[tool.opmint]\nnamespace = "third"\n')
    assert main(["generate", "--out", "a"]) == 0
    registry.write_text(REGISTRY.replace("ramp", "second::ramp"), encoding="utf-8")
    assert (
        main(["generate", "--out", "b"])
        == main(["generate", "--out", "c", "--namespace", "first"])
        == 0
    )
    assert [path.name for path in sorted(tmp_path.glob("[abc]/*"))] == ["third", "second", "first"]


@pytest.mark.parametrize(
    ("table", "where"),
    [
        ("namespce = 'a'", "2:1"),
        ("namespace = 'a b'", "2:1"),
        ("\nsources = 'a.cpp'", "3:1"),
        ("a = = 1", "2:5"),
    ],
)
def test_a_mistake_in_pyproject_has_its_position(tmp_path, capsys, table, where):
    (tmp_path / "pyproject.toml").write_text(f"[tool.opmint]\n{table}\n")
    assert main(["check"]) == 1
    assert capsys.readouterr().err.startswith(f"pyproject.toml:{where}: error: ")


def test_a_bom_and_crlf_change_nothing(registry, tmp_path):
    assert generate("--out", "plain") == 0
    registry.write_text(REGISTRY, encoding="utf-8-sig", newline="\r\n")
    assert generate("--out", "saved é") == 0
    assert contents(tmp_path / "plain") == contents(tmp_path / "saved é")


@pytest.mark.parametrize(("encoding", "where"), [("utf-16", "1:1"), ("latin-1", "2:10")])
def test_another_encoding_is_named_as_the_cause(registry, capsys, encoding, where):
    registry.write_text(REGISTRY, encoding=encoding)
    assert main(["check"]) == 1
    assert f":{where}: error: the file is not UTF-8" in capsys.readouterr().err


def test_a_bad_registry_leaves_earlier_output_untouched(registry, tmp_path):
    assert generate() == 0
    before = snapshot(tmp_path / "generated")
    registry.write_text(REGISTRY.replace("ramp", "other") + "- func: broken(\n", encoding="utf-8")
    assert generate() == main(["build", "--namespace", "mine"]) == 1
    assert snapshot(tmp_path / "generated") == before


def test_a_full_disk_leaves_earlier_output_untouched(registry, tmp_path, monkeypatch, capsys):
    assert generate() == 0
    before, written = snapshot(tmp_path / "generated"), []
    write_bytes = type(registry).write_bytes

    def write_until_full(path, content):
        written.append(write_bytes(path, content))
        if len(written) == 3:
            raise OSError(28, os.strerror(28), str(path))

    registry.write_text(REGISTRY.replace("ramp", "other"), encoding="utf-8")
    monkeypatch.setattr(type(registry), "write_bytes", write_until_full)
    assert generate() == 1
    assert os.strerror(28) in capsys.readouterr().err
    assert snapshot(tmp_path / "generated") == before


def test_editing_a_formula_rewrites_only_its_kernel(registry, tmp_path):
    assert generate() == generate("--check") == 0
    before = snapshot(tmp_path / "generated")
    registry.write_text(REGISTRY.replace("= i", "= i * i"), encoding="utf-8")
    assert generate("--check") == 1
    assert snapshot(tmp_path / "generated") == before
    assert generate() == 0
    after = snapshot(tmp_path / "generated")
    assert [path.name for path in after if after[path] != before[path]] == ["ramp.h"]


def test_stale_files_go_and_those_of_the_user_stay(registry, tmp_path, capsys):
    assert generate() == 0
    kernels = tmp_path / "generated/mine/csrc/kernels"
    (kernels / "copy.h").write_bytes((kernels / "ramp.h").read_bytes())
    (kernels / "other.cpp").write_text("// mine\n")
    registry.write_text(REGISTRY.replace("ramp", "other"), encoding="utf-8")
    assert generate() == 1
    assert "other.cpp: error: opmint did not write this file" in capsys.readouterr().err
    (kernels / "other.cpp").rename(kernels / "kept.cpp")
    assert generate() == 0
    assert {path.name for path in kernels.iterdir()} == {
        "copy.h",
        "kept.cpp",
        "other.cpp",
        "other.h",
        "other.cu",
    }


def test_the_listed_outputs_are_those_that_are_written(tmp_path, capsys):
    assert generate("--list-outputs", "--out", "a b") == 0
    listed = capsys.readouterr().out.splitlines()
    assert not (tmp_path / "a b").exists()
    assert generate("--out", "a b") == 0
    assert sorted(listed) == sorted(f"a b/{path}" for path in contents(tmp_path / "a b"))


@pytest.mark.parametrize("tool", ["make", "ninja"])
def test_a_depfile_makes_the_tool_generate_again(tool, registry, tmp_path):
    odd = registry.rename(tmp_path / "my #1 $ops.yaml")
    command = "opmint generate my*.yaml --namespace mine --depfile ops.d"
    first = "generated/mine/__init__.py"
    (tmp_path / "Makefile").write_text(f"{first}:\n\t{command}\n-include ops.d\n")
    rule = f"rule run\n  command = {command}\n  depfile = ops.d\n  deps = gcc\n  restat = 1\n"
    (tmp_path / "build.ninja").write_text(f"{rule}build {first}: run\n")
    assert ["opmint generate" in shell(tool, cwd=tmp_path) for _ in range(2)] == [True, False]
    os.utime(odd, (2**31, 2**31))
    assert "opmint generate" in shell(tool, cwd=tmp_path)
    shell("sh", "-c", command, cwd=tmp_path)
    covered = (tmp_path / "ops.d").read_text()
    assert all(each in covered for each in ("ops.cpp.j2", "runtime/glue.h", "emit/glue.py"))


def test_a_depfile_replaces_no_other_file_and_outlives_its_inputs(tmp_path):
    (tmp_path / "notes.txt").write_text("Mine.")
    assert [generate("--depfile", path) for path in ("notes.txt", ".")] == [1, 1]
    assert (generate(), generate("--check", "--depfile", "ops.d")) == (0, 0)
    assert ((tmp_path / "notes.txt").read_text(), list(tmp_path.glob("*.d"))) == ("Mine.", [])
    assert generate("--depfile", "ops.d") == 0
    assert "\nnative_functions.yaml:\n" in (tmp_path / "ops.d").read_text()


def test_only_takes_the_overloads_of_a_name_and_what_they_forward_to(tmp_path):
    assert generate(str(LIBRARY), "--only", "tril_indices,ones_like") == 0
    glue = (tmp_path / "generated/mine/csrc/ops.cpp").read_text()
    defined = set(re.findall(r'define\(\s*m,\s*"([\w.]+)', glue))
    assert {"tril_indices", "tril_indices.out", "_triangle_indices", "ones_like"} <= defined
    assert not {"triu_indices", "new_ones", "arange"} & defined


def test_the_output_does_not_depend_on_the_folder_or_the_locale(registry, tmp_path):
    assert generate("--out", "here") == 0
    (tmp_path / "é").mkdir()
    command = ["opmint", "generate", registry, "--namespace=mine", "--out=../there"]
    shell(*command, cwd=tmp_path / "é", LC_ALL="C", PYTHONUTF8=0, PYTHONCOERCECLOCALE=0)
    assert contents(tmp_path / "here") == contents(tmp_path / "there")


def test_the_project_may_name_a_registry_in_another_folder(registry, tmp_path):
    (tmp_path / "ops").mkdir()
    registry.rename(tmp_path / "ops/mine.yaml")
    table = '[tool.opmint]\nregistry = "ops/mine.yaml"\nnamespace = "mine"\n'
    (tmp_path / "pyproject.toml").write_text(table)
    assert main(["generate"]) == main(["generate", "ops/mine.yaml", "--check"]) == 0


def test_a_large_registry_is_compiled_in_pieces_that_a_formula_does_not_touch(registry, tmp_path):
    entries = [REGISTRY.replace("ramp", f"ramp{index}") for index in range(130)]
    registry.write_text("".join(entries), encoding="utf-8")
    assert generate() == 0
    before = snapshot(tmp_path / "generated")
    assert sum(path.match("csrc/ops*.cpp") for path in before) == 3
    entries[70] = entries[70].replace("= i", "= i * i")
    registry.write_text("".join(entries), encoding="utf-8")
    assert generate() == 0
    after = snapshot(tmp_path / "generated")
    assert [path.name for path in after if after[path] != before[path]] == ["ramp70.h"]
