"""What `migrate --to stable` writes, and what it leaves to a person."""

import re

import pytest

from tests.support.manual import page
from tests.support.migration import contents, migrate, migrated, write

FILE = """\
#include <ATen/ATen.h>

void f(const at::Tensor& x, int64_t n, void* p, at::IntArrayRef size) {{
  {};
}}
"""


def translated(statement, folder):
    """The new statement, without namespaces, and the least safe site."""
    text, sites = migrated(folder, "a.cpp", FILE.format(statement), "--to=stable", "--unsafe")
    new = text.partition("{\n")[2].rpartition(";")[0].strip()
    worst = max(sites, key=lambda each: ("safe", "unsafe", "manual").index(each["safety"]))
    return new.replace("torch::stable::", "").replace("torch::headeronly::", ""), worst


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *re.findall(r"(?m)^\| `(.*\))` \| `(.*\))` \|$", page("migration-stable")),
        ("torch::ones(size, x.options())", "fill_(new_empty(x, size), 1)"),
        ("at::zeros({n}, torch::kI32)", "full({n}, 0, ScalarType::Int)"),
        ("at::empty({n}, at::device(at::kCUDA))", "empty({n}, {}, {}, DeviceType::CUDA)"),
        ("at::empty({n}, x.options().pinned_memory(true))", "new_empty(x, {n}, {}, {}, {}, true)"),
        ("x.data_ptr<const float>()", "x.const_data_ptr<float>()"),
        ('TORCH_CHECK(x.type().is_cuda(), "a")', 'STD_TORCH_CHECK(x.is_cuda(), "a")'),
    ],
)
def test_safe(old, new, tmp_path):
    text, worst = translated(old, tmp_path)
    assert (text.replace("std::nullopt", "{}"), worst["safety"]) == (new, "safe")


@pytest.mark.parametrize(
    ("old", "reason"),
    [
        ("at::full({n}, n, x.options())", "rounds integers past 2^53"),
        ("at::full({n}, 9007199254740993, at::kLong)", "rounds integers past 2^53"),
        ("at::empty_like(x, at::kInt)", "the result is contiguous"),
        ("at::from_blob(p, {n})", "float32 stands for"),
        ('TORCH_CHECK_VALUE(n > 0, "a")', "plain RuntimeError"),
    ],
)
def test_unsafe(old, reason, tmp_path):
    _, sites = migrated(tmp_path, "a.cpp", FILE.format(old), "--to=stable")
    assert (tmp_path / "a.cpp").read_text() == FILE.format(old)
    assert {each["safety"] for each in sites} == {"unsafe"}
    assert any(reason in each["message"] for each in sites)


@pytest.mark.parametrize(
    ("old", "reason"),
    [
        ("at::from_blob(p, size, at::kInt)", "needs strides"),
        ("at::full({n}, n)", "infers its dtype"),
        ("at::empty({n}, unknown())", "cannot be read from these options"),
        ("at::arange(n)", "`at::arange`"),
        ("x.softmax(0)", "no such `softmax`"),
        ("x + x", "no operators"),
        ('TORCH_CHECK(n, "a", x.sizes())', "cannot print sizes"),
    ],
)
def test_manual(old, reason, tmp_path):
    text, worst = translated(old, tmp_path)
    assert (text.replace("ScalarType::", "at::k"), worst["safety"]) == (old, "manual")
    assert reason in worst["message"]
    assert "#include <ATen/ATen.h>" in (tmp_path / "a.cpp").read_text()


def test_files_that_share_a_function_wait_for_each_other(tmp_path):
    files = {
        "a.cpp": "#include <ATen/ATen.h>\nat::Tensor f() { return at::zeros({1}); }\n",
        "b.cpp": "#include <ATen/ATen.h>\nat::Tensor f();\nvoid g() { f().softmax(0); }\n",
        "c.cpp": "#include <ATen/ATen.h>\nat::Tensor h() { return at::zeros({1}); }\n",
    }
    write(tmp_path, files)
    sites = migrate(tmp_path, "--to=stable")
    assert [name for name, text in contents(tmp_path).items() if b"stable" in text] == ["c.cpp"]
    assert all("b.cpp" in each["message"] for each in sites if each["path"] == "a.cpp")


def test_a_file_saved_on_windows_gives_the_same(tmp_path):
    text = "// é\n" + FILE.format("at::zeros({n}, /* é */\n    x.options())")
    clean, _ = migrated(tmp_path / "clean", "a.cpp", text, "--to=stable")
    saved, _ = migrated(
        tmp_path / "a é", "a.cpp", "\ufeff" + text.replace("\n", "\r\n"), "--to=stable"
    )
    assert clean.count("é") == 2
    assert "at::" not in clean
    assert saved == "\ufeff" + clean.replace("\n", "\r\n")
