"""The `opmint` command: its arguments, and how it ends."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from . import commands
from .diagnostics import OpmintError, describe


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    # Syntax trees are many small objects that live long. The collector would walk them again and
    # again, which takes a third of the time.
    thresholds = gc.get_threshold()
    gc.set_threshold(300_000)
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
    finally:
        gc.set_threshold(*thresholds)
    return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="opmint", description="Generate PyTorch factory operators from a YAML registry."
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for run, add_arguments in (
        (commands.check, _add_registry),
        (commands.generate, _add_generate),
        (commands.build, _add_build),
        (commands.verify, _add_verify),
        (commands.migrate, _add_migrate),
        (commands.init, _add_init),
        (commands.schema, lambda _: None),
        (commands.cmake, _add_cmake),
    ):
        command = subparsers.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        command.set_defaults(run=run)
        add_arguments(command)
    return parser


def _add_registry(parser: argparse.ArgumentParser) -> None:
    where = "default: that of [tool.opmint], else native_functions.yaml"
    parser.add_argument("registry", nargs="?", type=Path, metavar="REGISTRY", help=where)


def _add_package(parser: argparse.ArgumentParser) -> None:
    _add_registry(parser)
    add = parser.add_argument
    add("--out", type=Path, default=Path("generated"), metavar="DIR", help="default: %(default)s")
    add(
        "--namespace",
        type=_namespace,
        default="",
        metavar="NS",
        help="the package's name; default: the schemas' NS:: prefix, else [tool.opmint]",
    )
    add(
        "--only",
        type=_names,
        action="extend",
        default=[],
        metavar="OP,...",
        help="only these operators, with their overloads and what they forward to",
    )
    add(
        "--abi",
        choices=("aten", "stable"),
        default="",
        help="stable gives one binary for all later releases of torch and Python; default: aten",
    )


def _add_generate(parser: argparse.ArgumentParser) -> None:
    _add_package(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--check", action="store_true", help="write nothing, and fail if DIR is out of date")
    add("--list-outputs", action="store_true", help="print the files' paths, and write none")
    parser.add_argument(
        "--depfile", type=Path, metavar="FILE", help="write a rule for Make or Ninja"
    )


def _add_build(parser: argparse.ArgumentParser) -> None:
    _add_package(parser)
    parser.add_argument(
        "--source",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a .cpp or .cu file with hand-written kernels; may be repeated",
    )
    parser.add_argument(
        "--cuda",
        choices=("auto", "on", "off"),
        default="",
        help="whether to build CUDA kernels; auto, the default, does if torch has CUDA",
    )


def _add_verify(parser: argparse.ArgumentParser) -> None:
    _add_build(parser)
    parser.add_argument("--device", default="", help="default: the CPU, and CUDA if it is there")


def _add_migrate(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=_path, metavar="PATH", help="together, the whole program")
    add(
        "--to",
        choices=("split", "stable"),
        default="split",
        help="split options (the default), or torch's stable ABI",
    )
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
    add("--namespace", type=_namespace, default="", metavar="NS", help="that of the registry")


def _add_init(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")


def _add_cmake(parser: argparse.ArgumentParser) -> None:
    _add_package(parser)
    add = parser.add_argument
    add("--torch", action="store_true", help="print the folder in which CMake finds torch instead")
    add("--plan", action="store_true", help="print what opmint_add_library needs to know instead")


def _namespace(name: str) -> str:
    if name:
        from .registry.namespace import namespace_problem

        if problem := namespace_problem(name):
            raise argparse.ArgumentTypeError(problem)
    return name


def _path(text: str) -> Path:
    """An unset variable must not mean the current folder."""
    if not text:
        raise argparse.ArgumentTypeError("a path is empty")
    return Path(text)


def _names(text: str) -> list[str]:
    if not (names := text.replace(",", " ").split()):
        raise argparse.ArgumentTypeError("no operator is named")
    return names
