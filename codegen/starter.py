"""`opmint init`: a project to start from."""

from pathlib import Path

from .diagnostics import OpmintError
from .emit.render import render
from .registry.json_schema import FILE_NAME, json_schema
from .registry.project import namespace_for

_FILES = {
    "pyproject.toml": "pyproject.toml",
    "native_functions.yaml": "native_functions.yaml",
    "tests/test_ops.py": "test_ops.py",
    "README.md": "README.md",
    ".gitignore": "gitignore",
}


def create(folder: Path) -> None:
    wish = folder.resolve().name
    name = (namespace_for(wish) or namespace_for(f"{wish}_ops")).strip("_") or "my_ops"
    # pytest would take the package for the file of its tests.
    name = f"my_{name}" if name == "test_ops" else name
    texts = {folder / path: render(f"starter/{each}", name=name) for path, each in _FILES.items()}
    texts[folder / FILE_NAME] = json_schema()
    if taken := [path for path in texts if path.exists() or path.is_symlink()]:
        listed = "".join(f"{path}: error: this file exists already\n" for path in taken)
        raise OpmintError(f"{listed}  Choose another folder.")
    try:
        for path, text in texts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    except OSError:
        for path in filter(Path.exists, texts):
            path.unlink()
        raise
