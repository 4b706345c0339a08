"""What the rewritten Python looks like, and what is left alone."""

import pytest

from opmint.migrate.python import rules
from opmint.migrate.python.excerpt import whole
from tests.migrate.python.test_behaviour import PROGRAM
from tests.support.migration import migrate, migrated, run, write

HEAD = "import torch\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("torch.zeros(2).cuda()", 'torch.zeros(2, device="cuda")'),
        ("torch.zeros(2).cuda(1).long()", 'torch.zeros(2, device="cuda:1", dtype=torch.long)'),
        ("torch.rand(2).pin_memory()", "torch.rand(2, pin_memory=True)"),
        ("torch.ones(2, device='cpu').to(x.device)", "torch.ones(2, device=x.device)"),
        ("torch.ones(2).to(self.device)", "torch.ones(2, device=self.device)"),
        ("x['a']; torch.ones(2).cpu()", "x['a']; torch.ones(2, device='cpu')"),
        ("torch.cuda.LongTensor(2).zero_()", 'torch.zeros(2, dtype=torch.long, device="cuda")'),
        (
            "torch.ones(2).type(torch.cuda.HalfTensor)",
            'torch.ones(2, dtype=torch.float16, device="cuda")',
        ),
        ("torch.ones(2).to('cuda:%d' % r)", "torch.ones(2, device='cuda:%d' % r)"),
        ("torch.ones(2).to(torch.float8_e5m2)", "torch.ones(2, dtype=torch.float8_e5m2)"),
        ("z = torch.zeros\ny = z\ny(2).long()", "z = torch.zeros\ny = z\ny(2, dtype=torch.long)"),
        (
            "x = '# opmint: ignore'; torch.eye(1).long()",
            "x = '# opmint: ignore'; torch.eye(1, dtype=torch.long)",
        ),
        ("b = x.data.new(2, 2)\nb.new([1])", "b = x.data.new_empty(2, 2)\nb.new_tensor([1])"),
        (
            "def f(d: torch.device):\n    torch.ones(2).cuda(d)",
            "def f(d: torch.device):\n    torch.ones(2, device=d)",
        ),
        ("x.data.new(2, 3).fill_(2)", "x.data.new_full((2, 3), 2)"),
        (
            "torch.ones(\n    2,  # two\n).long()",
            "torch.ones(\n    2,  # two\n    dtype=torch.long,\n)",
        ),
        ("(torch.ones(2)  # why\n .long())", "(torch.ones(2, dtype=torch.long  # why\n))"),
        ("torch.ones(2) \\\n  .long()", "torch.ones(2, dtype=torch.long)"),
        ("é = 'é'; torch.ones(é).long()", "é = 'é'; torch.ones(é, dtype=torch.long)"),
        (
            "torch.ones_like(torch.ones(1).long()).bool()",
            "torch.ones_like(torch.ones(1, dtype=torch.long), dtype=torch.bool)",
        ),
        (
            "def f[T](a: T): return torch.ones(1).long()",
            "def f[T](a: T): return torch.ones(1, dtype=torch.long)",
        ),
        (
            "def f(a=torch.ones(1).long()):\n    pass",
            "def f(a=torch.ones(1, dtype=torch.long)):\n    pass",
        ),
    ],
)
def test_it_writes_what_a_person_would(old, new, tmp_path):
    assert migrated(tmp_path, "a.py", f"{HEAD}{old}\n")[0] == f"{HEAD}{new}\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("import torch as t\nt.ones(1).long()", "import torch as t\nt.ones(1, dtype=t.long)"),
        (
            "from torch import ones as o\no(1).long()",
            "import torch\nfrom torch import ones as o\no(1, dtype=torch.long)",
        ),
        (
            "from torch import *\nones(1).long()",
            "import torch\nfrom torch import *\nones(1, dtype=torch.long)",
        ),
        (
            "if CHECKING:\n    import torch\nfrom torch import ones\nones(1).long()",
            "if CHECKING:\n    import torch\nimport torch\nfrom torch import ones\n"
            "ones(1, dtype=torch.long)",
        ),
        ("from torch import *\nones(1).cpu()", 'from torch import *\nones(1, device="cpu")'),
        (
            "try:\n    import torch\nexcept ImportError:\n    torch = None\ntorch.ones(1).cpu()",
            "try:\n    import torch\nexcept ImportError:\n    torch = None\n"
            'torch.ones(1, device="cpu")',
        ),
    ],
)
def test_it_follows_imports(old, new, tmp_path):
    assert migrated(tmp_path, "a.py", old)[0] == new


@pytest.mark.parametrize(
    "code",
    [
        "import numpy as torch\ntorch.zeros(1).long()",
        "from . import torch\ntorch.zeros(1).long()",
        HEAD + "def f(torch):\n    return torch.zeros(1).long()",
        HEAD + "[torch.zeros(1).long() for torch in things]",
        HEAD + "x.long(); f(x).cuda(); torch.zeros(1).sum().long(); range(3).to(y)",
        HEAD + "'torch.zeros(1).long()'  # torch.LongTensor([1])",
        HEAD + "def f(x: torch.Tensor): return isinstance(x, torch.FloatTensor)",
        HEAD + "from PIL import Image\nImage.new(mode, size); cipher.new('key')",
        "factory.new(1, 2)",
    ],
)
def test_what_is_no_site(code, tmp_path):
    assert migrated(tmp_path, "a.py", code) == (code, [])


@pytest.mark.parametrize(
    ("code", "safety"),
    [
        ("torch.rand(1).cuda()", "unsafe"),
        ("torch.randperm(3).int()", "unsafe"),
        ("torch.rand(3).float()", "unsafe"),
        ("torch.FloatTensor(df.groupby ('y').size())", "manual"),
        ("g = df.groupby('y')['z']; n = g.size(); torch.FloatTensor(n)", "manual"),
        ("s = slice(2); torch.Tensor(x.shape[s])", "manual"),
        ("torch.zeros(2).type(model.dtype)", "manual"),
        ("torch.zeros(2, device=x.device).to(net.device)", "unsafe"),
        ("@torch.jit.script\ndef f(x):\n    return torch.as_tensor(x).cpu()", "unsafe"),
        ("torch.linspace(0, 1, 3).cuda()", "unsafe"),
        ("torch.ones(1).cuda(rank)", "unsafe"),
        ("torch.ones_like(x).type(torch.cuda.FloatTensor)", "unsafe"),
        ("torch.set_default_tensor_type(t); torch.Tensor(1, 2)", "unsafe"),
        ("torch.set_default_dtype(d); torch.tensor([0.1]).float()", "unsafe"),
        ("torch.zeros(1).to(torch.qint8)", "unsafe"),
        ("torch.zeros(1).to(torch.bits8)", "unsafe"),
        ("torch.zeros(1, dtype=torch.float4_e2m1fn_x2).float()", "unsafe"),
        ("torch.zeros(1, dtype=torch.uint4).float()", "unsafe"),
        ("torch.zeros_like(x.view(torch.float8_e8m0fnu)).float()", "unsafe"),
        ("torch.ones(1, pin_memory=True).cuda()", "manual"),
        ("torch.ones(1, dtype=torch.int8).to(self.config.dtype)", "unsafe"),
        ("def f(d: torch.device = None):\n    torch.ones(2).cuda(d)", "unsafe"),
        ("torch.ones(1).type(self.opt.dtype)", "manual"),
        ("torch.tensor(array).pin_memory()", "manual"),
        ("torch.as_tensor(a).to(a.device, copy=True)", "manual"),
        ("self.Tensor([1])", "manual"),
        ("from utils import LongTensor\nLongTensor([1])", "manual"),
        ("n = 3\nmatch x:\n    case [*n]:\n        torch.Tensor(n)", "manual"),
        ("torch.ones(1, out=y).long()", "manual"),
        ("torch.sparse.FloatTensor(i, v)", "manual"),
        ("torch.autograd.Variable(x, volatile=True)", "manual"),
        ("n = 1\ndef f():\n    global n\n    n = [1]\ntorch.FloatTensor(n)", "manual"),
    ],
)
def test_what_is_not_safe(code, safety, tmp_path):
    new, sites = migrated(tmp_path, "a.py", HEAD + code)
    assert (new, [site["safety"] for site in sites]) == (HEAD + code, [safety])


def test_a_cast_that_leaves_a_draws_dtype_is_folded(tmp_path):
    new, _ = migrated(tmp_path, "a.py", HEAD + "torch.randperm(3).long()")
    assert new == HEAD + "torch.randperm(3, dtype=torch.long)"


def test_cutting_a_file_down_changes_no_result(tmp_path, monkeypatch):
    write(tmp_path, {"a.py": PROGRAM})
    cut = run(tmp_path, ".", "--unsafe")
    monkeypatch.setattr(rules, "excerpt_of", lambda source, hints: whole(source))
    assert run(tmp_path, ".", "--unsafe") == cut


@pytest.mark.parametrize(
    ("method", "call"),
    [
        ("new_zeros(self, n)", "{}.new_zeros(2).long()"),
        ("new(self, n)", "{}.new(2).zero_()"),
        ("size(self)", "torch.LongTensor({}.size()).fill_(2)"),
        ("size(self, dim: Union[int, None] = None)", "torch.LongTensor({}.size()).fill_(2)"),
        ("size(\n  self,\n  key,\n)", "torch.LongTensor({}.size(0)).fill_(2)"),
        ("new(n)", "{}.new(2).zero_()"),
    ],
)
@pytest.mark.parametrize("home", ["a.py", "pool.py"])
def test_a_method_of_the_programs_own_is_not_taken_for_a_tensors(home, method, call, tmp_path):
    files = {"a.py": HEAD + "\n".join(("x = torch.ones(2)", *map(call.format, "px"), ""))}
    files[home] = files.get(home, "") + f"class Pool:\n    def {method}: ..."
    write(tmp_path, files)
    sites = migrate(tmp_path)
    assert [(each["line"], each["safety"]) for each in sites] == [(3, "unsafe"), (4, "safe")]


SIZED = "torch.LongTensor(x.size(0)).fill_(2)"
MOVED = "torch.LongTensor([1]).to(device)"
SUBCLASS = "class Image(torch.Tensor):\n    pass"


@pytest.mark.parametrize(
    ("other_file", "code", "safety"),
    [
        ("class A:\n    def size(self): ...", SIZED, "safe"),
        ("class A:\n    @size.setter\n    def size(self, n): ...", SIZED, "safe"),
        ("def size(n): ...", SIZED, "safe"),
        ("def new(n): ...", "import b; b.new(2).zero_()", "unsafe"),
        ("", MOVED, "safe"),
        ("", f"def f(device=None): {MOVED}", "unsafe"),
        ("", f"def f(device='cpu'): {MOVED}", "safe"),
        ("with torch.cuda.device(device), autocast(device): ...", MOVED, "safe"),
        ("with no_grad(), torch.device('meta'): ...", MOVED, "unsafe"),
        ("with (\n    no_grad(),\n    self.device,\n): ...", MOVED, "unsafe"),
        ("meta = torch.device('meta')\nwith meta: ...", MOVED, "unsafe"),
        ("torch.set_default_device(0)", MOVED, "unsafe"),
        ("torch.set_default_device(0)", "torch.tensor([0.1]).float()", "safe"),
        (SUBCLASS, "torch.zeros(1).type_as(x)", "unsafe"),
        (SUBCLASS, "def f(x: torch.Tensor): torch.zeros(1).to(x)", "unsafe"),
        (SUBCLASS, "torch.autograd.Variable(torch.zeros_like(x))", "unsafe"),
        (SUBCLASS, "x = torch.ones(1); torch.zeros(1).type_as(x)", "safe"),
        (SUBCLASS, "for x in xs: torch.zeros(1).type_as(x)", "unsafe"),
        (SUBCLASS, "torch.zeros_like(x).to(x.device)", "safe"),
        ("from torchvision import tv_tensors", "torch.zeros(1).type_as(x)", "unsafe"),
        ("class Weight(nn.Parameter): ...", "torch.zeros(1).type_as(x)", "safe"),
        (
            f"{SUBCLASS}\n\n    __torch_function__ = torch._C._disabled_torch_function_impl",
            "torch.zeros(1).type_as(x)",
            "safe",
        ),
    ],
)
def test_what_another_file_shows_decides(other_file, code, safety, tmp_path):
    write(tmp_path, {"b.py": other_file})
    _, sites = migrated(tmp_path, "a.py", HEAD + code)
    assert {"safe", *(each["safety"] for each in sites)} == {"safe", safety}
    assert sites


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "lazy import torch as t\nt.eye(2).long()",
            "lazy import torch as t\nt.eye(2, dtype=t.long)",
        ),
        (
            "lazy from torch import eye\n{**d for d in [{1: eye(2).long()}]}",
            "lazy import torch\nlazy from torch import eye\n"
            "{**d for d in [{1: eye(2, dtype=torch.long)}]}",
        ),
        (
            "lazy\\\n import torch as t; t.eye(2).long()",
            "lazy\\\n import torch as t; t.eye(2, dtype=t.long)",
        ),
        (
            "lazy \\\nfrom torch import eye; eye(2).long()",
            "lazy import torch\nlazy \\\nfrom torch import eye; eye(2, dtype=torch.long)",
        ),
        (
            "lazy import torch; torch.eye(len(': lazy import')).long()",
            "lazy import torch; torch.eye(len(': lazy import'), dtype=torch.long)",
        ),
        ("lazy from numpy import eye\neye(2).long()  # torch", None),
        (
            "import torch\nt'{torch.eye(2).long()}'",
            "import torch\nt'{torch.eye(2, dtype=torch.long)}'",
        ),
    ],
)
def test_the_syntax_of_python_3_15_is_read(tmp_path, old, new):
    assert migrated(tmp_path, "a.py", old)[0] == (new or old)
