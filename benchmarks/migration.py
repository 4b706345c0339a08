"""Times `opmint migrate` as a whole process, beside a bare parse of the same files.

    python benchmarks/migration.py FOLDER...

The Python files and the C++ files of each folder are timed apart. Last comes one file that is
dense with sites, at three sizes.
"""

import os
import sys
import tempfile
from pathlib import Path

from processes import measure, prepare

from opmint.migrate.discovery import find
from opmint.migrate.sources import PYTHON_SUFFIXES

PARSERS = {
    "Python": "import libcst; parse = libcst.parse_module",
    "C++": "import tree_sitter as t, tree_sitter_cuda as c;"
    "parse = t.Parser(t.Language(c.language())).parse",
}
PARSE_ALL = """
import pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*"):
    try:
        parse(path.read_bytes())
    except Exception:
        pass
"""
DENSE = {
    "a.py": (
        "import torch\n",
        "def f{0}(x, n: int):\n    return torch.zeros(n).long() + torch.LongTensor([{0}])\n",
    ),
    "a.cpp": (
        "#include <ATen/ATen.h>\n",
        "at::Tensor f{0}(const at::TensorOptions& o) {{ return at::empty({{{0}}}, o); }}\n"
        "at::Tensor g{0}(const at::Tensor& x) {{\n  auto o = x.options();\n"
        "  return f{0}(o) + at::zeros({{1}}, o.dtype(at::kInt));\n}}\n",
    ),
}


def compare(folder: Path, scratch: Path) -> None:
    copies = {language: scratch / language / folder.name for language in PARSERS}
    for path in find([folder], []).sources:
        copy = copies["Python" if path.suffix in PYTHON_SUFFIXES else "C++"] / path.relative_to(
            folder
        )
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(path.read_bytes())
    for language, copy in copies.items():
        sizes = [path.stat().st_size for path in copy.rglob("*") if path.is_file()]
        if sum(sizes) > 50_000:
            ours = measure("-m", "opmint", "migrate", copy)[0]
            peer = measure("-c", PARSERS[language] + PARSE_ALL, copy)[0]
            cells = f"{len(sizes)} | {sum(sizes) / 1e6:.1f} | {ours:.2f} | {peer:.2f}"
            print(f"| {folder.name} | {language} | {cells} | {peer / ours:.1f} |", flush=True)


def main(scratch: Path) -> None:
    prepare()
    print("| Code | Language | Files | MB | `migrate`, s | Bare parse, s | Times faster |")
    print("| --- " * 7 + "|")
    folders = [Path(each).resolve() for each in sys.argv[1:]]
    # Otherwise each run would also read the registry of the current folder.
    os.chdir(scratch)
    for folder in folders:
        compare(folder, scratch)
    print("\n| File | Functions | Seconds | MiB |\n| --- | --- | --- | --- |")
    for name, (head, function) in DENSE.items():
        for count in (30, 300, 3000):
            (scratch / name).write_text(head + "".join(map(function.format, range(count))))
            seconds, memory = measure("-m", "opmint", "migrate", scratch / name)
            print(f"| {name} | {count} | {seconds:.2f} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(directory))
