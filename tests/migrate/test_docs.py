import pytest

from tests.support.manual import examples
from tests.support.migration import migrated

CONTEXTS = {
    "cpp": ("a.cpp", "void f(const at::Tensor& x, int n) {{\n{}}}\n"),
    "python": ("a.py", "import torch\nfrom torch.autograd import Variable\n{}"),
}
EXAMPLES = [(each, diff) for each in CONTEXTS for diff in examples(f"migration-{each}", "diff")]


@pytest.mark.parametrize(("language", "diff"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_is_what_the_command_does(language, diff, tmp_path):
    name, context = CONTEXTS[language]
    context = "{}" if "scratch(" in diff else context
    old, new = (
        context.format("".join(line[1:] for line in diff.splitlines(True) if line[0] != other))
        for other in "+-"
    )
    assert migrated(tmp_path, name, old)[0] == new
