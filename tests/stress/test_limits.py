"""Input past a limit is refused, by a process that has little memory."""

import re
import resource
import subprocess
import sys

import pytest

MEMORY = 400 << 20
ENTRY = (
    "- func: f(int n, *, ...) -> Tensor\n  kernel: |\n{}    for i in grid(n):\n      out[i] = {}\n"
)


def kernel(before, value="1"):
    return ENTRY.format("".join(f"    {line}\n" for line in before), value)


def laughs(opening, item):
    levels = (
        f"- &a{n} {opening[0]}{', '.join(item.format(k, n - 1) for k in range(9))}{opening[1]}\n"
        for n in range(1, 30)
    )
    return "- &a0 ha\n" + "".join(levels)


REGISTRIES = {
    "aliases in lists": lambda: laughs("[]", "*a{1}"),
    "aliases in mappings": lambda: laughs("{}", "k{0}: *a{1}"),
    "an alias of itself": lambda: "- &a [*a]\n",
    "brackets": lambda: "[" * 10**6,
    "dashes": lambda: "- " * 10**6,
    "a large file": lambda: "#" * (9 << 20),
    "a long schema": lambda: f"- func: f({'int a, ' * 10**5}) -> Tensor\n",
    "a long list": lambda: "- func: f(int[999999999999] a=1, *, ...) -> Tensor\n",
    "a nested type": lambda: f"- func: f(int{'[]' * 4000} a, *, ...) -> Tensor\n",
    "a long kernel": lambda: kernel(["n = n + 1"] * 10**5),
    "parentheses": lambda: kernel([], "(" * 9000 + "1" + ")" * 9000),
    "signs": lambda: kernel([], "-" * 60000 + "1"),
    "a sum": lambda: kernel([], "i" + "+i" * 30000),
    "members": lambda: kernel([], "i" + ".real" * 10000),
    "a long number": lambda: kernel([], "9" * 60000),
    "a tuple that doubles": lambda: kernel(["t = (1, 1)", *["t = (*t, *t)"] * 60]),
    "a tuple of tuples": lambda: kernel(["t = (1, 1)", *["t = (t, t)"] * 60]),
    "a long example": lambda: kernel([]) + f"  examples: ['({'[' * 9000})']\n",
    "a long forward": lambda: f"- func: g(*, ...) -> Tensor\n  forward: f({'-' * 60000}1)\n",
    "a chain of forwards": lambda: "".join(
        f"- func: f{n}(*, ...) -> Tensor\n  forward: f{n + 1}()\n" for n in range(5000)
    ),
}
SOURCES = {
    "large.cpp": lambda: "at::zeros(1, o);\n" * 600_000,
    "large.py": lambda: "import torch\n" + "torch.ones(1).long()\n" * 600_000,
    "deep.cpp": lambda: f"auto t = {'at::zeros_like(' * 5000}x{', x.options())' * 5000};\n",
    "deep.py": lambda: f"import torch\n{'(' * 50_000}torch.ones(1).long(){')' * 50_000}\n",
    "chain.py": lambda: f"import torch\ntorch.ones(1){'.long()' * 50_000}\n",
}


def refusal(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "opmint", *arguments],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY)),
    )
    assert done.returncode in (0, 1), done.stderr[-2000:]
    assert "Traceback" not in done.stderr
    return done


@pytest.mark.parametrize("name", REGISTRIES)
def test_a_registry(name, tmp_path):
    (tmp_path / "r.yaml").write_text(REGISTRIES[name]())
    done = refusal("check", tmp_path / "r.yaml")
    assert done.returncode == 1
    assert re.match(r".*r\.yaml(:\d+:\d+)?: error: ", done.stderr)


@pytest.mark.parametrize("name", SOURCES)
def test_a_source_file_is_reported_and_left(name, tmp_path):
    (tmp_path / name).write_text(SOURCES[name]())
    assert re.search(r"nested|MiB", refusal("migrate", tmp_path).stderr)
