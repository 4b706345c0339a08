"""What the files of a package are: how each is compiled, and which are needed to run it."""

import shutil
import sys
import sysconfig
from collections.abc import Iterable
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from .sources import SOURCE_SUFFIXES


def library_name(namespace: str) -> str:
    return f"lib{namespace}_ops.so"


def module_name(is_stable: bool) -> str:
    return "_C.abi3.so" if is_stable else f"_C{sysconfig.get_config_var('EXT_SUFFIX')}"


def kinds_of(generated: Iterable[str], sources: Iterable[Path]) -> dict[str, str]:
    """The kind of each file that is compiled. The slowest come first, to start soonest."""
    compiled = [path for path in generated if path.endswith(SOURCE_SUFFIXES)]
    kinds = {path: "glue" for path in compiled if path.startswith("csrc/ops")}
    kinds |= {path: "binding" for path in compiled if path.startswith("csrc/binding")}
    kinds |= {str(each.resolve()): "cuda_" * (each.suffix == ".cu") + "by_hand" for each in sources}
    return kinds | {
        each: "cuda_" * each.endswith(".cu") + "loops" for each in compiled if each not in kinds
    }


def installed_files(namespace: str, generated: Iterable[str], is_stable: bool) -> list[str]:
    """What Python, type checkers and C++ callers need of a built package."""
    kept = (path for path in generated if not path.startswith("csrc/"))
    return [*kept, library_name(namespace), module_name(is_stable)]


def install(folder: Path, generated: Iterable[str], is_stable: bool, destination: Path) -> None:
    for name in installed_files(folder.name, generated, is_stable):
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        (destination / name).unlink(missing_ok=True)
        shutil.copy(folder / name, destination / name)


def import_package(folder: Path) -> ModuleType:
    spec = spec_from_file_location(folder.name, folder / "__init__.py")
    assert spec
    assert spec.loader
    module = sys.modules[folder.name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[folder.name]
        raise
    return module
