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
        ("at::full({n}, 010)", "full({n}, 010, ScalarType::Long)"),
        ("at::full({n}, -1, torch::kI8)", "full({n}, -1, ScalarType::Char)"),
        ("at::full({n}, -1, torch::Dtype::Int)", "full({n}, -1, ScalarType::Int)"),
        ("x.data_ptr<at::Half const>()", "x.const_data_ptr<Half>()"),
        ("const ::at::Tensor y = x", "const Tensor y = x"),
        ("return ::at::empty({n})", "return empty({n})"),
        ("std::get<0>(std::tie(x, n)).view({n})", "view(std::get<0>(std::tie(x, n)), {n})"),
        ("auto [k, s] = std::tie(n, size); std::cout << k + s[0]", None),
        ("cv::Mat picture; picture.clone()", None),
        (
            'if (n) AT_ERROR("a"); else g()',
            'if (n) do { STD_TORCH_CHECK(false, "a"); } while (false); else g()',
        ),
        ('if (n) g(); else AT_ERROR("a")', 'if (n) g(); else STD_TORCH_CHECK(false, "a")'),
        (
            "at::TensorList xs(&x, 1); xs.slice(1)",
            "HeaderOnlyArrayRef<Tensor> xs(&x, 1); xs.slice(1)",
        ),
        ("using at::Tensor", "using Tensor"),
        ("n - x.element_size()", "n - static_cast<int64_t>(x.element_size())"),
        ("n - at::get_num_threads()", "n - static_cast<int>(get_num_threads())"),
        ("x.to(x.dtype())", "to(x, x.scalar_type())"),
        ("double d[2]; x.fill_(d[1])", "double d[2]; fill_(x, d[1])"),
        (
            "TORCH_CHECK(n != '\"' && x.dtype() == at::kInt)",
            "STD_TORCH_CHECK(n != '\"' && x.scalar_type() == ScalarType::Int, "
            '"Expected n != \'\\"\' && x.dtype() == at::kInt to be true, but got false.")',
        ),
        ("at::cuda::CUDAGuard g{x.device()}", "accelerator::DeviceGuard g(x.get_device_index())"),
        ("using namespace cute; Tensor t = make(p); t.data() + 1", None),
        ("std::complex<float> z; std::abs(z) + abs(n); /**/ kComplexFloat", None),
        (
            "TORCH_CHECK(n /* a */ > // b\n0)",
            'STD_TORCH_CHECK(n /* a */ > // b\n0, "Expected n > 0 to be true, but got false.")',
        ),
        ("x.amax({0, 1})", "amax(x, {0, 1})"),
        ("at::Tensor y; [&] { y.copy_(x); }", "Tensor y; [&] { copy_(y, x); }"),
        ("x.data_ptr<const float>()", "x.const_data_ptr<float>()"),
        ('TORCH_CHECK(x.type().is_cuda(), "a")', 'STD_TORCH_CHECK(x.is_cuda(), "a")'),
    ],
)
def test_safe(old, new, tmp_path):
    text, worst = translated(old, tmp_path)
    assert (text.replace("std::nullopt", "{}"), worst["safety"]) == (new or old, "safe")


@pytest.mark.parametrize(
    ("old", "reason"),
    [
        ("at::full({n}, n, x.options())", "rounds integers past 2^53"),
        ("at::full({n}, 9007199254740993, at::kLong)", "rounds integers past 2^53"),
        ("at::full({n}, -1, x.options())", "would raise where it wrapped"),
        ("at::full({n}, -1, at::kByte)", "would raise where it wrapped"),
        ("x.sub(x)", "refuses integers"),
        ("x.fill_(-1)", "would raise where it wrapped"),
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
        ("x.sum(unknown)", "may not take these arguments"),
        ("x.subtract(1)", "may not take these arguments"),
        ('LOG(WARNING) << "a"', "came with torch's old headers"),
        ("CHECK_EQ(n, 1)", "came with torch's old headers"),
        ("py::gil_scoped_release r", "came with torch's old headers"),
        ("x.roll(1)", "no such `roll`"),
        ("x.reset()", "no such `reset`"),
        ("x.select(0, 0) = x", "copies no elements"),
        ("at::amax(x, {})", "for one dimension"),
        ("x.squeeze(size)", "for one dimension"),
        ("auto& y = x; y.copy_(x)", "not const"),
        ("auto y = x; [=] { y.copy_(x); }", "not const"),
        ("auto y = x; auto& z = y.zero_()", "returns no reference"),
        ("x.device().is_meta()", "no such `is_meta`"),
        ("isFloatingType(x.scalar_type())", "no such `isFloatingType`"),
        ("std::cout << x.sizes()", "cannot print sizes"),
        ("auto s = x.sizes(); std::cout << s", "cannot print sizes"),
        ("auto s = x.strides().slice(1); std::cout << s", "cannot print sizes"),
        ("for (auto s : {x.sizes(), x.strides()}) std::cout << s", "cannot print sizes"),
        ("auto [k, s] = std::make_pair(n, x.sizes()); std::cout << s", "cannot print sizes"),
        ("decltype(x.sizes()) s; std::cout << s", "cannot print sizes"),
        ("auto g = [](auto s) { TORCH_CHECK(0, s); }; g(x.sizes())", "cannot print sizes"),
        ("auto g = [&] { return x.sizes(); }; TORCH_CHECK(0, g())", "cannot print sizes"),
        ("std::optional<int> k; TORCH_CHECK(0, k)", "cannot print sizes"),
        ("auto [k, y] = std::make_tuple(n, x); y + 1", "no operators"),
        ("unknown().view({n})", "may be a tensor"),
        ("auto s = at::cuda::getCurrentCUDAStream(); s.synchronize()", "only a `cudaStream_t`"),
        ("c10::cuda::CUDAGuard g(x.device()); g.set_device(n)", "only an index"),
        ('TORCH_CHECK(n, "a", x.sizes())', "cannot print sizes"),
    ],
)
def test_manual(old, reason, tmp_path):
    text, worst = translated(old, tmp_path)
    assert (text.replace("ScalarType::", "at::k"), worst["safety"]) == (old, "manual")
    assert reason in worst["message"]
    assert "#include <ATen/ATen.h>" in (tmp_path / "a.cpp").read_text()


@pytest.mark.parametrize(
    "parameter",
    ["const std::string& s", "c10::string_view s", "std::optional<std::string> s", "Text s"],
)
def test_a_kernel_that_would_leak_a_string_is_unsafe(parameter, tmp_path):
    text = (
        f"using Text = std::string;\nvoid f(at::Tensor x, {parameter});\n"
        'TORCH_LIBRARY_IMPL(a, CPU, m) { m.impl("f", &f); }\n'
    )
    new, sites = migrated(tmp_path, "a.cpp", text, "--to=stable")
    assert new == text
    assert [each["safety"] for each in sites if "leaks" in each["message"]] == ["unsafe"]
    assert "TORCH_BOX(&f)" in migrated(tmp_path, "a.cpp", text, "--to=stable", "--unsafe")[0]


@pytest.mark.parametrize(
    "code",
    [
        "inline void CHECK(int) {}\nvoid f(at::Tensor x) { CHECK(1); }",
        "#include <glog/logging.h>\nvoid f(at::Tensor x) { LOG(INFO) << 1; }",
        "namespace py { int g(); }\nvoid f(at::Tensor x) { py::g(); }",
        "#define NAMED(args...) TORCH_CHECK(args)",
        '#define BOTH 0, "why"\nvoid f() { TORCH_CHECK(BOTH); }',
    ],
)
def test_a_files_own_names_and_messages_are_left(code, tmp_path):
    new, sites = migrated(tmp_path, "a.cpp", f"#include <ATen/ATen.h>\n{code}\n", "--to=stable")
    assert {each["safety"] for each in sites} == {"safe"}
    assert "Expected" not in new


def test_a_stream_in_a_variable_is_its_own_handle(tmp_path):
    old = "auto s = at::cuda::getCurrentCUDAStream(); g(s, s.stream())"
    new, _ = migrated(tmp_path, "a.cpp", FILE.format(old), "--to=stable")
    assert "auto s = current_cuda_stream(); g(s, s);" in new


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("using at::IntArrayRef; void f(IntArrayRef size) {}", "has another name"),
        ("float f(c10::complex<float>* p) { return std::abs(p[0]); }", "has no `std::abs`"),
        ("float f(c10::complex<float> z) { return exp(z).real(); }", "has no `exp`"),
        ('#include "logits.h"\nvoid f(at::Tensor x) { LOG(INFO) << 1; }', "old headers"),
        ("std::unordered_map<at::Device, int> cache;", "no hash"),
        ("using at::Tensor, torch::kFloat;", "has another name"),
        ("void f(at::Tensor x) { auto d = x.dtype(); d.itemsize(); }", "no such `itemsize`"),
        (
            "template <class T> void g(T s) { out << s; }\nvoid f(at::Tensor x) { g(x.sizes()); }",
            "cannot print sizes",
        ),
        (
            "auto g(at::Tensor x) { return x.sizes(); }\nvoid f(at::Tensor x) { out << g(x); }",
            "cannot print sizes",
        ),
        (
            "#define C(c, ...) TORCH_CHECK(c, __VA_ARGS__)\n"
            'void f(at::Tensor x) { C(0, "a", x.sizes()); }',
            "cannot print sizes",
        ),
        ("void f(std::pair<int, at::Tensor> p) { p.second[0]; }", "no operators"),
        ("void f(std::vector<at::Tensor> v) { -*v.begin(); }", "no operators"),
        (
            "template <class T> void g(T t) { t.clone(); }\n"
            "void f(at::Tensor x, cv::Mat m) { g(x); g(m); }",
            "may be a tensor",
        ),
        ('void f() noexcept;\nTORCH_LIBRARY(a, m) { m.impl("f", &f); }', "cannot be `noexcept`"),
        ("using namespace ::at; void f(Tensor x) {}", "cannot be told apart"),
        ("void f(at::Tensor x) { x.data_ptr<c10::qint8>(); }", "no `c10::qint8`"),
        ("at::Tensor& f(at::Tensor& x) { return x.zero_(); }", "returns no reference"),
        ("struct S { at::Tensor t; void f() const { t.narrow(0, 0, 1); } };", "not const"),
        ('#define L(n) TORCH_LIBRARY(n, m)\nL(a) { m.impl("f", &f); }', "hides a library's"),
        (
            "void f(std::optional<at::Tensor> x) { c10::cuda::OptionalCUDAGuard g(device_of(x)); }",
            "only an index",
        ),
        (
            'void f(std::optional<std::string_view> s);\nTORCH_LIBRARY(a, m) { m.impl("f", &f); }',
            "would dangle",
        ),
    ],
)
def test_a_file_that_would_break_is_left(code, reason, tmp_path):
    text = f"#include <ATen/ATen.h>\n{code}\n"
    new, sites = migrated(tmp_path, "a.cpp", text, "--to=stable")
    assert new == text
    assert any(reason in each["message"] for each in sites if each["safety"] == "manual")


@pytest.mark.parametrize(
    ("defined", "declared"),
    [
        ("at::Tensor f() {}", "at::Tensor f();"),
        ("std::tuple<at::Tensor, int> f(int n) {}", "std::tuple<at::Tensor, int> f(int);"),
        ("using T = at::Tensor; void f(T t) {}", "using T = at::Tensor; void f(T);"),
        ("at::Tensor kept;", "extern at::Tensor kept;"),
    ],
)
def test_files_that_share_a_name_wait_for_each_other(defined, declared, tmp_path):
    files = {
        "a.cpp": f"#include <ATen/ATen.h>\n{defined}\n",
        "b.cpp": f"#include <ATen/ATen.h>\n{declared}\nvoid h(int);\nauto t = at::arange(1);\n",
        "c.cpp": "#include <ATen/ATen.h>\nvoid h(int n) { at::zeros({1}); }\n",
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


def test_a_nested_namespace_is_not_torchs(tmp_path):
    old = "namespace my::torch {\nstruct Tensor;\nvoid f(torch::Tensor*, at::Tensor);\n}\n"
    new, _ = migrated(tmp_path, "a.cpp", "#include <ATen/ATen.h>\n" + old, "--to=stable")
    assert new.endswith(old.replace("at::", "::torch::stable::"))
