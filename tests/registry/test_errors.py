"""Each mistake is reported once, where it stands. `§` marks that place."""

import pytest

from opmint.diagnostics import InputError
from opmint.registry.load import load_registry

BODY = "  kernel: |\n    for i in grid(3):\n        out[i] = i\n"
GOOD = f"- func: good(int n, *, ...) -> Tensor\n{BODY}"
THREE = "ScalarType? dtype=None, Layout? layout=None, Device? device=None"


def func(schema):
    return f"- func: {schema}\n{BODY}"


def keys(lines):
    return f"- func: f(int n, Scalar s, int[] size, *, ...) -> Tensor\n{BODY}  {lines}\n"


def forward(call):
    return f"{GOOD}- func: f(int n, float x, *, ...) -> Tensor\n  forward: {call}\n"


def kernel(text):
    lines = "".join(f"    {line}\n" for line in text.split("\n"))
    schema = "f(int n, float x, str s, int[] items, Tensor t, *, ...) -> Tensor"
    return f"- func: {schema}\n  kernel: |\n{lines}"


def element(expression):
    return kernel(f"for i in grid(n):\n    out[i] = {expression}")


def body(text):
    return kernel("for i in grid(n):\n    " + text.replace("\n", "\n    "))


CASES = {
    # YAML
    "a list of entries": "§func: f() -> Tensor\n",
    "must be a mapping": f"{GOOD}- §text\n",
    "has no `func`": "- §doc: text\n",
    "`func` must be text": "- func: §[a]\n",
    "unknown key `kernal`": keys("§kernal: x"),
    "the key `doc` is repeated": keys("doc: a\n  §doc: b"),
    "`doc` must be text": keys("§doc: [a]"),
    "mapping values are not allowed": keys("doc: a§: b"),
    "cannot start any token": f"{GOOD}- §@",
    "control characters": keys("doc: é§\x07"),
    "a second YAML document": f"{GOOD}---\n§- a\n",
    "nested more than 8": "[" * 8 + "§" + "[" * 20,
    "no anchor": "- §*missing\n",
    # Schemas
    "unknown type `Int`": func("f(§Int n, *, ...) -> Tensor"),
    "cannot take a `Tensor[]`": func("f(§Tensor[] n, *, ...) -> Tensor"),
    "expected `,` or `)`": func("f(int n §int m, *, ...) -> Tensor"),
    "expected `->`": func("f(int n, *, ...)§"),
    "must be keyword-only": func("f(int n, §...) -> Tensor"),
    "lacks pin_memory": func(f"f(int n, *, §{THREE}) -> Tensor"),
    "lacks dtype, layout, device, pin_memory": func("f(int n) -> §Tensor"),
    "has the wrong form": func(f"f(*, {THREE}, §int? pin_memory=None) -> Tensor"),
    "must stand together": func(f"f(*, §{THREE}, int k=0, bool? pin_memory=None) -> Tensor"),
    "unknown dtype `flaot`": func("f(*, dtype=§flaot, ...) -> Tensor"),
    "not a valid `int`": func("f(int n=§1.5, *, ...) -> Tensor"),
    "`9223372036854775808` is not": func("f(int n=§9223372036854775808, *, ...) -> Tensor"),
    "`1e-320` is not": func("f(float x=§1e-320, *, ...) -> Tensor"),
    "only optional generators": func("f(§Generator g, *, ...) -> Tensor"),
    "cannot begin with `_`": func("§f._x(*, ...) -> Tensor"),
    "`tm` is a name of the C library": func("§tm::f(*, ...) -> Tensor"),
    "`strides` is empty": keys("§strides:"),
    "or a literal can be forwarded": forward("good(§" + "9" * 400 + " + 1j)"),
    "follows an argument that has one": func("f(int a=1, §int b, *, ...) -> Tensor"),
    "a second argument `n`": func("f(int n, §int n, *, ...) -> Tensor"),
    "`lambda` is reserved": func("f(§float lambda, *, ...) -> Tensor"),
    "`torch` is reserved": func("§torch(*, ...) -> Tensor"),
    "returns one tensor": func("f(*, ...) -> §(Tensor, Tensor)"),
    "unknown type `Flaot`": func('"f(int n,\n    §Flaot x, *, ...) -> Tensor"'),
    "unknown type `Itn`": func(">\n    f(int n,\n      §Itn x, *, ...) -> Tensor"),
    "`good` is defined twice": GOOD + func("§good(float x, *, ...) -> Tensor"),
    "`f.out` is defined twice": keys("autogen: f.out, §f.out"),
    "has the argument types of `good`": GOOD + func("§good.other(SymInt m, *, ...) -> Tensor"),
    "a second namespace": func("one::f(*, ...) -> Tensor") + func("§two::g(*, ...) -> Tensor"),
    "a name of the C library": func("§gamma::f(*, ...) -> Tensor"),
    # The other keys
    "nothing computes": "- func: §f(*, ...) -> Tensor\n",
    "unknown dtype `float33`": keys("dtypes: [floating, §float33]"),
    "leave out float32": keys("dtypes: §integral"),
    "a list of names": keys("§dtypes: []"),
    "not among this operator's dtypes": func("f(*, dtype=§long, ...) -> Tensor")
    + "  dtypes: floating\n",
    "neither a Scalar argument": keys("dtype_from: [s, §n]"),
    "not an `int[]`": keys("strides: §n"),
    "`dim_order` and `strides` both": keys("strides: size\n  dim_order: §size"),
    "an element cannot decide a size, and `s` does": (
        "- func: f(Scalar s, *, ...) -> Tensor\n  kernel: 'for i in grid(s): pass'\n"
        "- func: g(Tensor t, *, ...) -> Tensor\n  forward: §f(t.item())\n"
    ),
    "this example lacks `size`": keys("examples:\n    - §(1, 2)"),
    "passed for `int n`": keys("examples:\n    - (1, 2, [3])\n    - (§1.5, 2, [3])"),
    "passed for `int[] size`": keys("examples: [[1, 2, §[[3]]]]"),
    "not a Python literal": keys("examples:\n    - 1, §print(2), [3]"),
    "an example cannot give `dtype`": keys("examples:\n    - 1, 2, [3], §dtype=int"),
    # Ordinary operators
    "this lacks pin_memory": f"- func: f(Tensor self, *, §{THREE}) -> Tensor\n",
    "`scaeld.out` cannot be": "- func: scaled(Tensor x) -> Tensor\n  autogen: §scaeld.out\n",
    "no default for a `Tensor[]`": "- func: f(Tensor x, Tensor[] y=§[]) -> Tensor\n",
    "only default to None": "- func: f(Tensor x, int[]? y=§[1, 2]) -> Tensor\n",
    "`k` has another result": "- {func: f(Tensor x) -> Tensor, dispatch: {CPU: k}}\n"
    "- {func: §g(Tensor x) -> int, dispatch: {CPU: k}}\n",
    "has the argument types of `f.out`": (
        "- func: f.out(Tensor[] z, *, Tensor(a!) out) -> Tensor(a!)\n"
        "- func: §f_out(Tensor(a!) o, Tensor[] z) -> Tensor(a!)\n"
    ),
    "cannot be derived": keys("autogen: f.out, §g.out"),
    "needs a `size`": GOOD + "  autogen: §good_like\n",
    "unknown dispatch key `cpu`": keys("dispatch:\n    §cpu: f_cpu"),
    "cannot name a C++ function": keys("dispatch:\n    CPU: §f(); evil"),
    "`CPU` has two kernels": keys("dispatch:\n    CPU: a\n    CUDA, §CPU: b"),
    "no entry is named `god`": forward("§god(n)"),
    "not a call": forward("§good"),
    "needs `n`": forward("§good()"),
    "too many arguments": forward("good(n, §x)"),
    "cannot be passed for `int n`": forward("good(§x)"),
    "only an argument": forward("good(§n + 1)"),
    "in a circle": forward("§f(n, x)"),
    "takes its `dtypes` from its target": forward("good(n)\n  §dtypes: floating"),
    # Kernels
    "unknown name `m`": element("'é' == s and §m"),
    "unknown function `sine`": element("§sine(x)"),
    "unknown name `math`": element("§math.sin(x)"),
    "cannot take 2 arguments": element("§sin(x, x)"),
    "was never closed": element("§(1 + 2"),
    "not in the kernel language": element("§[k for k in items]"),
    "an integer is needed": element("§x & 1"),
    "a number is needed here, not a string": element("1 + §s"),
    "a number is needed here, not None": element("§None + 1"),
    "a complex number cannot": element("§1j < x"),
    "a tensor is no sequence": element("§len(t)"),
    "not a tensor": element("§t + 1"),
    "an integer is needed here, not": element("t[i, §x]"),
    "`*` needs a tuple": element("t[§*items]"),
    "cannot decide a size": kernel("m = 1 if t[0] else 2\nfor i in grid(n, §m):\n    pass"),
    "a random draw cannot": kernel("for i in grid(§randrange(n)):\n    pass"),
    "the arguments alone decide": element("§isinstance(t[i], int)"),
    "`uniform` cannot take 1": element("§uniform(x)"),
    "does not fit in 128 bits": element("§" + "9" * 40),
    "`while n:` is not": kernel("§while n:\n    pass\nfor i in grid(n):\n    pass"),
    "no `grid` loop": kernel("§y = 1"),
    "nothing may follow": kernel("for i in grid(n):\n    pass\n§y = 1"),
    "2 indices for 1 sizes": kernel("for §i, j in grid(n):\n    out[i, j] = 0"),
    "an integer is needed here": kernel("for i in grid(§n / 2):\n    out[i] = 0"),
    "never stores": kernel("§for i in grid(n):\n    y = i"),
    "the other does not": body("§if i:\n    out[i] = 1"),
    "stored twice": body("out[i] = 1\n§out[i] = 2"),
    "only its own element": body("§out[i + 1] = 1"),
    "not within a `range` loop": body("for k in range(n):\n    §out[i] = k"),
    "an index of the grid": body("§i = 0\nout[i] = 1"),
    "not assigned on every path": body("if i:\n    y = 1\nout[i] = §y"),
    "read before this element": kernel(
        "total = 0\nfor i in grid(n):\n    §total += i\n    out[i] = total"
    ),
    "nest at most 4": body(
        "".join(f"{'    ' * d}{'§' * (d == 4)}for k{d} in range(n):\n" for d in range(5))
        + " " * 20
        + "pass\nout[i] = 0"
    ),
    "nested 3 deep": element("len(§((((1,),),),))"),
    "more than 16000 operations": kernel("§" + "n=n*3+1\n" * 8000 + "for i in grid(n):\n    pass"),
    "longer than 65536": kernel("§" + "n = 1\n" * 20000),
}


def diagnostics(tmp_path, text):
    path = tmp_path / "registry.yaml"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(InputError) as caught:
        load_registry(path)
    return caught.value.diagnostics


@pytest.mark.parametrize("message", CASES)
def test_a_mistake_is_reported_where_it_stands(tmp_path, message):
    [found] = diagnostics(tmp_path, CASES[message].replace("§", ""))
    assert message in found.message
    assert found.position.offset == CASES[message].index("§")
    assert found.remedy


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        (kernel("for i in grid(items):\n    pass"), "a `*` before it"),
        (element("t[i][0]"), "`t[i, j]`"),
        (element("out[i - 1]"), "again"),
        (element("dtype == 1"), "is_floating_point"),
        (element("radians(i)"), "pi / 180"),
        (element("t.size(0)"), "t.shape[0]"),
        (body("raise ValueError('bad')"), "assert"),
        (body("def f(x):\n    return x\nout[i] = 0"), "lists what it has"),
        (body("for k, v in enumerate(items):\n    pass\nout[i] = 0"), "range(len(items))"),
        (body("print(i)\nout[i] = 0"), "lists what it has"),
        (element("bin(i)"), "bit_count"),
        (element("ldexp(x, i)"), "lists what it has"),
        (element("sine(x)"), "`sin`"),
        (element("uniform(1, 2)"), "(high - low) * uniform()"),
        (element("torch.finfo(dtype).min"), "`dtype.min`"),
        (element("math.sin(x)"), "stand alone"),
        (element("t.shape[:-1]"), "single items"),
        (body("out[i][0] = 0"), "`out[i, j]`"),
        (body("if i:\n    out[i] = 1\n    continue\nout[i] = 0"), "`else`"),
        (body("if i:\n    y = 1\nelse:\n    raise ValueError\nout[i] = y"), "assert"),
        (element("t.ndim"), "len(t.shape)"),
        (body("for k in items:\n    pass\nout[i] = 0"), "range(len(items))"),
        (body("raise ValueError\nout[i] = 0"), "assert"),
        (func("f(float w=-inf, *, ...) -> Tensor"), "optional"),
        (func("f(bool c=true, *, ...) -> Tensor"), "`True`"),
        (func("f(str c=hann, *, ...) -> Tensor"), "quotes"),
    ],
    ids=lambda each: each[-20:],
)
def test_a_likely_mistake_has_its_own_remedy(tmp_path, text, remedy):
    [found] = diagnostics(tmp_path, text)
    assert remedy in found.remedy


@pytest.mark.parametrize(
    "expression",
    ["-" * 150 + "i", "(" * 300 + "i" + ")" * 300, "i" + " + i" * 9000, "-" * 60000 + "i"],
    ids=len,
)
def test_deep_expressions_are_refused(tmp_path, expression):
    [found] = diagnostics(tmp_path, element(expression))
    assert "nested" in found.message


@pytest.mark.parametrize("opening", ["[", "{a: ", "- "])
def test_deep_yaml_is_refused(tmp_path, opening):
    [found] = diagnostics(tmp_path, opening * 100000)
    assert "nest" in found.message


def test_the_deepest_kernel_within_the_limit_is_read(tmp_path):
    branches = "".join(f"elif i == {k}:\n    out[i] = {k}\n" for k in range(90))
    for text in (
        element("abs(" * 93 + "i" + ")" * 93),
        body(f"if i < 0:\n    out[i] = 0\n{branches}else:\n    out[i] = 1"),
    ):
        (tmp_path / "deep.yaml").write_text(text)
        assert len(load_registry(tmp_path / "deep.yaml").operators) == 1


@pytest.mark.parametrize("order", [1, -1])
def test_a_long_chain_of_forwards_is_refused_in_either_order(tmp_path, order):
    links = [f"- func: f{k + 1}(*, ...) -> Tensor\n  forward: f{k}()\n" for k in range(17)]
    [found] = diagnostics(tmp_path, "".join([func("f0(*, ...) -> Tensor"), *links][::order]))
    assert "more than 16" in found.message


def test_aliases_work_until_they_multiply_the_file(tmp_path):
    shared = (
        GOOD.replace("kernel: |", "kernel: &body |")
        + "- {func: 'g(*, ...) -> Tensor', kernel: *body}\n"
    )
    (tmp_path / "shared.yaml").write_text(shared)
    assert len(load_registry(tmp_path / "shared.yaml").operators) == 2
    bomb = "- &a0 [x, x]\n" + "".join(f"- &a{k + 1} [*a{k}, *a{k}]\n" for k in range(60))
    [found] = diagnostics(tmp_path, bomb)
    assert "aliases" in found.message


def test_one_run_reports_every_mistake_in_order(tmp_path):
    text = (
        "- func: a(§Itn n, *, dtype=§lung, ...) -> Tensor\n  §dcos: x\n  dtypes: [§flaot, §itn]\n"
        "  kernel: |\n    y = §p\n    for i in grid(§q):\n        out[i] = y + n\n"
        "- func: b(§,) -> Tensor\n  dtypes: §hlaf\n  autogen: b.out, §x\n  kernel: y = §= 1\n"
        "- {func: 'd(*, ...) -> Tensor', forward: b(1)}\n"
        "- {func: 'e(*, ...) -> Tensor', forward: §nowhere()}\n"
        "- func: c(*, ...) -> Tensor\n  autogen: §d.out\n"
        "  kernel: |\n    y = §r\n    for i in grid(1):\n        out[i] = §u\n"
        "- func: g(*, ...) -> Tensor\n  kernel: |\n    y = §pow(1, 2) + §cbrt(2)\n"
        "    for k in range(§w):\n        §break\n    for i in grid(1):\n        out[i] = y\n"
    )
    marks = [at - count for count, at in enumerate(i for i, char in enumerate(text) if char == "§")]
    assert [each.position.offset for each in diagnostics(tmp_path, text.replace("§", ""))] == marks


def test_an_error_shows_its_line_a_caret_and_a_remedy(tmp_path):
    [found] = diagnostics(tmp_path, func("f(SymInt n, Scaler s, *, ...) -> Tensor"))
    assert str(found) == (
        f"{tmp_path / 'registry.yaml'}:1:21: error: unknown type `Scaler`\n"
        "    - func: f(SymInt n, Scaler s, *, ...) -> Tensor\n"
        "                        ^\n"
        "  Did you mean `Scalar`?"
    )
