"""The `opmint` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .diagnostics import OpmintError, describe

# Each command imports what it needs, so that none waits for another's libraries.
if TYPE_CHECKING:
    from .registry.model import Registry
    from .registry.project import Project


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        return arguments.run(arguments) or 0
    except OpmintError as error:
        print(error, file=sys.stderr)
    except BrokenPipeError:
        # Whoever read the output, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print(describe(error), file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1


def _parser() -> argparse.ArgumentParser:
    reading = argparse.ArgumentParser(add_help=False)
    reading.add_argument(
        "registry",
        nargs="?",
        type=Path,
        default=Path("native_functions.yaml"),
        metavar="REGISTRY",
        help="default: %(default)s",
    )
    writing = argparse.ArgumentParser(add_help=False, parents=[reading])
    writing.add_argument(
        "--out", type=Path, default=Path("generated"), metavar="DIR", help="default: %(default)s"
    )
    writing.add_argument(
        "--namespace",
        type=_namespace_argument,
        metavar="NS",
        help="the package's name; default: the schemas' NS:: prefix, else [tool.opmint]",
    )
    parser = argparse.ArgumentParser(
        prog="opmint", description="Generate PyTorch factory operators from a YAML registry."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    check = commands.add_parser("check", parents=[reading], help="report every error in a registry")
    check.set_defaults(run=_check)
    generate = commands.add_parser("generate", parents=[writing], help="write a package's sources")
    generate.add_argument(
        "--check", action="store_true", help="write nothing, and fail if DIR is out of date"
    )
    generate.set_defaults(run=_generate)
    build = commands.add_parser("build", parents=[writing], help="generate, then compile")
    build.add_argument(
        "--source",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a .cpp or .cu file with hand-written kernels; may be repeated",
    )
    build.add_argument(
        "--cuda",
        choices=("auto", "on", "off"),
        default="auto",
        help="whether to build CUDA kernels; auto does if torch has CUDA",
    )
    build.set_defaults(run=_build)
    migrate = commands.add_parser(
        "migrate", help="rewrite TensorOptions code, and legacy Python constructors"
    )
    _add_migrate_arguments(migrate)
    migrate.set_defaults(run=_migrate)
    return parser


def _add_migrate_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="together, the whole program")
    add("--to", choices=("split",), default="split", help="default: %(default)s")
    add("--write", action="store_true", help="change the files, and not only print the diff")
    add("--unsafe", action="store_true", help="also make the rewrites that may change behaviour")
    add("--check", action="store_true", help="fail if there is anything to rewrite")
    add("--format", choices=("text", "json"), default="text", help="default: %(default)s")
    add(
        "--exclude",
        action="append",
        default=[],
        metavar="PATTERN",
        help="skip what matches, written as in .gitignore; may be repeated",
    )
    add(
        "--registry",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="also rewrite calls to its operators; default: each native_functions.yaml found",
    )
    add("--namespace", type=_namespace_argument, metavar="NS", help="that of the registry")


def _namespace_argument(name: str) -> str:
    from .registry.namespace import namespace_problem

    if problem := namespace_problem(name):
        raise argparse.ArgumentTypeError(problem)
    return name


def _read(path: Path) -> "tuple[Registry, Project]":
    """Both files, or the errors of both."""
    from .registry.load import load_registry
    from .registry.project import load_project

    errors = []
    try:
        project = load_project(path)
    except OpmintError as error:
        errors.append(error)
    try:
        registry = load_registry(path)
    except OpmintError as error:
        errors.append(error)
    if errors:
        raise OpmintError("\n".join(map(str, errors)))
    return registry, project


def _check(arguments: argparse.Namespace) -> None:
    registry, _ = _read(arguments.registry)
    count = len(registry.operators)
    print(f"{arguments.registry}: {count} operator{'s' * (count != 1)}, no errors")


def _outputs(
    arguments: argparse.Namespace, registry: "Registry", project: "Project"
) -> tuple[Path, dict[str, str]]:
    from .emit.outputs import outputs
    from .emit.package import Package

    namespace = arguments.namespace or registry.namespace or project.namespace
    if not namespace:
        raise OpmintError(
            f"{arguments.registry}: error: the package has no namespace\n"
            "  Pass --namespace, write `func: NS::name(...)`, or set it in [tool.opmint]."
        )
    return arguments.out / namespace, outputs(Package(registry, namespace), arguments.registry.name)


def _generate(arguments: argparse.Namespace) -> None:
    from .emit.writer import changes

    needed = changes(*_outputs(arguments, *_read(arguments.registry)))
    if not arguments.check:
        needed.apply()
    elif needed.paths:
        listed = "".join(f"{path}: error: out of date\n" for path in needed.paths)
        raise OpmintError(f"{listed}  Run `opmint generate` without --check.")


def _build(arguments: argparse.Namespace) -> None:
    from .build.compile import check_sources, compile_package
    from .build.toolchain import find_toolchain
    from .emit.writer import changes

    registry, project = _read(arguments.registry)
    sources = [*project.sources, *arguments.source]
    check_sources(sources)
    toolchain = find_toolchain(arguments.cuda)
    folder, files = _outputs(arguments, registry, project)
    changes(folder, files).apply()
    compile_package(folder, files, sources, toolchain)


def _migrate(arguments: argparse.Namespace) -> int:
    from .migrate.command import Request, migrate
    from .migrate.sites import Safety

    return migrate(
        Request(
            arguments.paths,
            arguments.exclude,
            arguments.registry,
            arguments.namespace or "",
            allowed=Safety.UNSAFE if arguments.unsafe else Safety.SAFE,
            write=arguments.write,
            check=arguments.check,
            json=arguments.format == "json",
        )
    )
