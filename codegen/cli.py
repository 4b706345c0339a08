"""The `opmint` command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from .diagnostics import OpmintError
from .registry.load import load_registry
from .registry.model import Registry
from .registry.namespace import namespace_problem
from .registry.project import Project, load_project


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        arguments.run(arguments, *_read(arguments.registry))
    except OpmintError as error:
        print(error, file=sys.stderr)
        return 1
    except OSError as error:
        print(f"{error.filename or 'opmint'}: error: {error.strerror}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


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
    return parser


def _namespace_argument(name: str) -> str:
    if problem := namespace_problem(name):
        raise argparse.ArgumentTypeError(problem)
    return name


def _read(path: Path) -> tuple[Registry, Project]:
    """Both files, or the errors of both."""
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


def _check(arguments: argparse.Namespace, registry: Registry, _: Project) -> None:
    count = len(registry.operators)
    print(f"{arguments.registry}: {count} operator{'s' * (count != 1)}, no errors")


def _outputs(
    arguments: argparse.Namespace, registry: Registry, project: Project
) -> tuple[Path, dict[str, str]]:
    # Imported here, so that `check` does not wait for Jinja.
    from .emit.outputs import outputs
    from .emit.package import Package

    namespace = arguments.namespace or registry.namespace or project.namespace
    if not namespace:
        raise OpmintError(
            f"{arguments.registry}: error: the package has no namespace\n"
            "  Pass --namespace, write `func: NS::name(...)`, or set it in [tool.opmint]."
        )
    return arguments.out / namespace, outputs(Package(registry, namespace), arguments.registry.name)


def _generate(arguments: argparse.Namespace, registry: Registry, project: Project) -> None:
    from .emit.writer import changes

    needed = changes(*_outputs(arguments, registry, project))
    if not arguments.check:
        needed.apply()
    elif needed.paths:
        listed = "".join(f"{path}: error: out of date\n" for path in needed.paths)
        raise OpmintError(f"{listed}  Run `opmint generate` without --check.")


def _build(arguments: argparse.Namespace, registry: Registry, project: Project) -> None:
    from .build.compile import check_sources, compile_package
    from .build.toolchain import find_toolchain
    from .emit.writer import changes

    sources = [*project.sources, *arguments.source]
    check_sources(sources)
    toolchain = find_toolchain(arguments.cuda)
    folder, files = _outputs(arguments, registry, project)
    changes(folder, files).apply()
    compile_package(folder, files, sources, toolchain)
