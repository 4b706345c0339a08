"""What the rewritten C++ looks like, and what is left alone."""

import json
import re
import subprocess
import sys

import pytest

from opmint.migrate.cpp.factories import load_factories, torch_api
from tests.support.migration import migrate, migrated, run, write
from tests.support.packages import ROOT

NONE = "std::nullopt"
OF_X = "x.layout(), x.device(), std::nullopt"


def in_function(body):
    return f"void f(const at::Tensor& x, int64_t n) {{\n{body}\n}}\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("at::zeros({n}, x.options().dtype(at::kLong));", f"at::zeros({{n}}, at::kLong, {OF_X});"),
        ("at::ones(n, at::kInt);", f"at::ones(n, at::kInt, {NONE}, {NONE}, {NONE});"),
        (
            "at::native::empty_cpu(n, x.options().dtype(at::kInt));",
            f"at::native::empty_cpu(n, at::kInt, {OF_X}, {NONE});",
        ),
        (
            "auto o = x.options();\nauto ints = o.dtype(at::kInt);\nat::ones(n, ints);",
            f"at::ones(n, at::kInt, {OF_X});",
        ),
        (
            "auto o = x.options();\nat::ones(n, o.dtype(at::kInt));\nstd::cout << o;",
            f"auto o = x.options();\nat::ones(n, at::kInt, {OF_X});\nstd::cout << o;",
        ),
        (
            'auto o = x.options();\nAT_DISPATCH(t, "f", [&] { at::ones(n, o.dtype(kInt)); });',
            f'AT_DISPATCH(t, "f", [&] {{ at::ones(n, kInt, {OF_X}); }});',
        ),
        (
            "at::ones(n /* a */, /* b */ x.options() /* c */.dtype(at::kInt) /* d */);",
            f"at::ones(n /* a */, /* b */ /* c */ at::kInt, {OF_X} /* d */);",
        ),
        (
            "at::ones(n, x.options() // why\n  .dtype(at::kInt));",
            f"at::ones(n, // why\n    at::kInt, {OF_X});",
        ),
        (
            "auto o = x.options() // why\n  .dtype(at::kInt);\nat::ones(n, o);",
            f"// why\nat::ones(n, at::kInt, {OF_X});",
        ),
        (
            "at::ones(\n\tn,\n\tx.options());",
            f"at::ones(\n\tn,\n\tx.scalar_type(),\n\tx.layout(),\n\tx.device(),\n\t{NONE});",
        ),
        (
            "at::Tensor t(at::ones(n, at::kInt));",
            f"at::Tensor t(at::ones(n, at::kInt, {NONE}, {NONE}, {NONE}));",
        ),
        (
            "at::symint::ones<If<a, decltype(g(n))>>(n, x.options().dtype(kInt));",
            f"at::symint::ones<If<a, decltype(g(n))>>(n, kInt, {OF_X});",
        ),
        (
            "#if A\nat::ones(n, x.options().dtype(kInt));\n#endif",
            f"#if A\nat::ones(n, kInt, {OF_X});\n#endif",
        ),
    ],
)
def test_it_writes_what_a_person_would(old, new, tmp_path):
    assert migrated(tmp_path, "a.cpp", in_function(old))[0] == in_function(new)


@pytest.mark.parametrize(
    "code",
    [
        "at::zeros({n}); torch::empty_like(x); at::randperm(n); at::arange(0, n, x.size(0));",
        "x.to(at::kInt); x.to(device); x.empty(); at::native::empty_cpu(n, at::kInt);",
        'auto s = "at::zeros(n, at::kInt)"; // at::zeros(n, at::kInt)',
        'auto s = R"x(" at::zeros(n, at::kInt) )")x"; /* at::zeros(n, at::kInt) */',
        "other::zeros(n, at::kInt); auto ones = [](int, int) {}; ones(n, at::kInt);",
        "auto unused = x.options();",
    ],
)
def test_what_is_no_site(code, tmp_path):
    assert migrated(tmp_path, "a.cpp", in_function(code)) == (in_function(code), [])


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("at::zeros({n},\n#if A\nat::kInt\n#else\nat::kLong\n#endif\n);", "A directive"),
        ("at::zeros({n}, EMPTY x.options());", "does not parse"),
        ("at::zeros(n, names, x.options());", "No form"),
        ("#define ZEROS(...) at::zeros(__VA_ARGS__)", "__VA_ARGS__"),
        ("#define ZEROS torch::zeros", "The macro hides"),
        ("#define MAKE(f) at::f(n, x.options())", "The macro hides"),
        ("x.to(thing.options);", "may be options"),
        ("at::zeros(n, rest...);", "parameter pack"),
        ("at::zeros(n, " + "(" * 240 + "f(" * 240 + ")" * 480 + ");", "too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_call_that_is_left_has_a_reason(code, reason, tmp_path):
    new, (site,) = migrated(tmp_path, "a.cpp", in_function(code))
    assert (new, site["safety"], site["line"]) == (in_function(code), "manual", 2)
    assert reason in site["message"]


MAKE = "at::Tensor make(const at::TensorOptions& o)"
DEFINED = MAKE + " { return g(o); }\n"


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (MAKE + ";", "definition is not in the given paths"),
        (DEFINED + 'void b() { m.def("make", &make); }', "other than in a call"),
        (DEFINED + "void b() { p.make<T{1}>(at::kInt); }", "other than in a call"),
        (DEFINED + "void b() { REGISTER(make); }", "other than in a call"),
        (DEFINED + "#define CALL(x) ma##x(at::kInt)", "paste its name"),
        (DEFINED + "void b() { make(at::kInt); // opmint: ignore\n}", "is silenced"),
        (
            "struct A { " + DEFINED + "}; void b() { thing.make(what); }",
            "may mean another function",
        ),
        (DEFINED + "void b() { c && make(next().options()); }", "side effects"),
        (f"struct A : Base {{ {MAKE} override {{ return g(o); }} }};", "may override"),
        ("const auto& same(const at::TensorOptions& o) { return o; }", "after the call"),
        (
            "struct F : Function<F> { static T forward(at::TensorOptions o) {} };",
            "without its name",
        ),
        ("namespace a { " + DEFINED + "} T make(at::Device); T t = make(d);", "another function"),
        ("void opt(std::optional<at::TensorOptions> o) {}", "are optional"),
        (
            "bool has(at::TensorOptions o) { return o.has_requires_grad(); }\n"
            "void b() { has(at::TensorOptions().requires_grad(false)); }",
            "requires_grad(false)",
        ),
    ],
)
def test_a_function_that_is_left_has_a_reason(code, reason, tmp_path):
    new, (site,) = migrated(tmp_path, "a.cpp", code)
    assert (new, site["rule"], site["safety"]) == (code, "options-parameter", "manual")
    assert reason in site["message"]


@pytest.mark.parametrize("change", ["m->to(at::kDouble);", "torch::jit::pop(stack, w);"])
def test_a_tensor_that_torch_may_have_changed_is_not_read_again(change, tmp_path):
    code = f"torch::nn::Linear m; at::Tensor w = m->weight; auto o = w.options(); {change}"
    new, _ = migrated(tmp_path, "a.cpp", in_function(f"{code} at::ones(n, o);"))
    assert "o.device_opt()" in new


def test_an_unsafe_caller_holds_back_the_whole_function(tmp_path):
    files = {"a.cpp": DEFINED, "b.h": "#define MAKE(t) make((t).options())\n"}
    write(tmp_path, files)
    assert [site["safety"] for site in migrate(tmp_path)] == ["unsafe", "unsafe"]
    assert (tmp_path / "a.cpp").read_text() == DEFINED
    migrate(tmp_path, "--unsafe")
    assert "pin_memory" in (tmp_path / "a.cpp").read_text()
    assert "(t).layout()" in (tmp_path / "b.h").read_text()


def test_a_file_that_cannot_be_read_holds_back_every_function(tmp_path):
    write(tmp_path, {"a.cpp": DEFINED, "b.cpp": b"\xff\xfe\x00"})
    result = run(tmp_path, ".", "--write")
    assert result.status == 1
    assert "b.cpp:1:1: error: the file cannot be decoded" in result.err
    assert (tmp_path / "a.cpp").read_text() == DEFINED


REGISTRY = (
    "- func: {}ramp(int n, *, ..., float step=0.5) -> Tensor\n  dispatch: {{CPU: ramp_cpu}}\n"
)
RAMP = f"my::ramp(n, at::kInt, {NONE}, {NONE}, {NONE}, 0.5);"


@pytest.mark.parametrize(
    ("files", "flags"),
    [
        ({"ops/native_functions.yaml": REGISTRY.format("my::")}, []),
        ({"native_functions.yaml": REGISTRY.format("")}, ["--namespace", "my"]),
        ({"native_functions.yaml": REGISTRY.format("")}, ["--unsafe"]),
        ({"ops.yaml": REGISTRY.format("my::")}, ["--registry", "ops.yaml"]),
    ],
)
def test_a_registry_says_where_the_options_are(files, flags, tmp_path):
    write(tmp_path, files)
    new, _ = migrated(tmp_path, "a.cpp", in_function("my::ramp(n, at::kInt);"), *flags)
    assert new == in_function(RAMP)


def test_the_shipped_schemas_are_those_of_the_installed_torch():
    printed = subprocess.check_output([sys.executable, ROOT / "scripts" / "torch_api.py"])
    assert json.loads(printed) == torch_api()
    factories = load_factories([], "", [])
    assert [len(each.before) for each in factories["arange"] if each.home.name == "AT"] == [1, 2, 3]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("namespace my { void f() { at::ones(n, o); } }", None),
        ("namespace my::inner { void f() { at::ones(n, o); } }", None),
        ("void f() { my::at::ones(n, o); }", None),
        ("namespace my { namespace a = at; void f() { a::ones(n, o); } }", None),
        ("namespace my { using namespace at; void f() { ones(n, ::at::kInt); } }", None),
        ("void my::f() { at::ones(n, o); }", None),
        ("template <class T = int> T my::S<T>::f() const { if (c) { at::ones(n, o); } }", None),
        ("my::S::S() : a{1}, b(at::ones(n, o)) { at::ones(n, o); }", None),
        ("my::S::~S() { at::ones(n, o); }", None),
        ("bool my::operator==(A, B) { at::ones(n, o); }", None),
        ("struct my::S : Base { int a; void f() { at::ones(n, o); } };", None),
        ("int my::count = at::ones(n, o);", None),
        ('extern "C" { void my::inner::f() { at::ones(n, o); } }', None),
        ("using namespace my; void S::f() { at::ones(n, o); }", None),
        *(
            (code.replace("@", "at::ones(n, {})"), " at::ones(n, {0}, {0}, {0}, {0})")
            for code in (
                "void my::f() {} void g() { @; }",
                "my::T g(my::T t = my::make()) { my::f( @); }",
                "auto g() -> my::T { @; }",
                "struct S : my::Base { void f() { @; } };",
                "auto t = my::make( @);",
                "void f() { using namespace my; } void g() { @; }",
            )
        ),
        ("namespace my { void f() { torch::ones(n, {}); } }", "::at::ones(n, {0}, {0}, {0}, {0})"),
        ("namespace my { void f() { ::at::ones(n, {}); } }", "::at::ones(n, {0}, {0}, {0}, {0})"),
        ("namespace my {} void f() { at::ones(n, {}); }", " at::ones(n, {0}, {0}, {0}, {0})"),
        (
            "namespace my {\n#if A\nvoid g() {\n#else\nvoid h() {\n#endif\n}}\n"
            "void f() { at::ones(n, {}); }",
            " at::ones(n, {0}, {0}, {0}, {0})",
        ),
    ],
)
@pytest.mark.parametrize(
    "opening", ["namespace my { namespace at {", "namespace my::at { namespace {"]
)
def test_a_nested_namespace_is_not_torchs(opening, old, new, tmp_path):
    write(tmp_path, {"my.h": opening + " int ones(int, Setup); }}\n"})
    old = f'#include "my.h"\n{old}\n'
    text, sites = migrated(tmp_path, "a.cpp", old)
    if new:
        assert new.format(NONE) in re.sub(r"\s+", " ", text)
    else:
        assert (text, sites) == (old, [])


def test_a_nested_namespace_hides_nothing_before_it(tmp_path):
    old = "namespace my {\nT t = at::ones(n, {});\nnamespace at {}\nT u = at::ones(n, {});\n}\n"
    assert [each["line"] for each in migrated(tmp_path, "a.cpp", old)[1]] == [2]


def test_a_definition_outside_its_namespace_looks_there_first(tmp_path):
    old = (
        "namespace my { T ones(int n, at::TensorOptions o) {} }\nusing namespace at;\n"
        "void my::f() { ones(1, at::kInt); }"
    )
    _, sites = migrated(tmp_path, "a.cpp", old)
    assert [(each["rule"], each["safety"]) for each in sites] == [
        ("options-parameter", "safe"),
        ("options-argument", "safe"),
    ]


def test_a_call_that_may_be_torchs_or_the_programs_is_reported(tmp_path):
    write(tmp_path, {"b.cpp": "namespace my { T ones(int n, at::TensorOptions o) {} }"})
    _, sites = migrated(tmp_path, "a.cpp", "using namespace at;\n" + in_function("ones(n, kInt);"))
    assert [(each["path"], each["safety"]) for each in sites] == [
        ("a.cpp", "manual"),
        ("b.cpp", "manual"),
    ]
