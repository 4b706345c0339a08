"""What each command does. Each imports what it needs, so that none waits for the others'."""

import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from .diagnostics import OpmintError, counted


def check(arguments: Namespace) -> None:
    """report every error in a registry"""
    from .generation import read

    file, registry, _ = read(arguments.registry)
    count, refused = len(registry.operators) + len(registry.refusals), len(registry.refusals)
    source = f" from {counted(registry.entries, 'entry', 'entries')}" * (registry.entries != count)
    lines = [f"{file.path}: {counted(count, 'operator')}{source}, no errors"]
    _print_lines(
        lines + [f"Only PyTorch can generate {refused} of them. See --only."] * bool(refused)
    )


def generate(arguments: Namespace) -> None:
    """write a package's sources"""
    from .emit.depfile import check_replaceable, depfile
    from .emit.writer import changes, replace_files
    from .generation import prepare

    job = prepare(arguments.registry, arguments.namespace, arguments.only, abi=arguments.abi)
    folder = arguments.out / job.namespace
    outputs = [folder / path for path in sorted(job.files)]
    rule = arguments.depfile and not arguments.check and depfile(outputs, job.inputs)
    if rule:
        check_replaceable(arguments.depfile)
    if arguments.list_outputs:
        _print_lines(outputs)
    elif not arguments.check:
        changes(folder, job.files).apply()
    elif outdated := changes(folder, job.files).paths:
        listed = "".join(f"{path}: error: out of date\n" for path in outdated)
        raise OpmintError(f"{listed}  Run `opmint generate` without --check.")
    if rule and not (arguments.depfile.is_file() and arguments.depfile.read_bytes() == rule):
        replace_files({arguments.depfile: rule})


def _request(given: Namespace) -> tuple[Path | None, str, list[str], list[Path], str, str]:
    return given.registry, given.namespace, given.only, given.source, given.cuda, given.abi


def build(arguments: Namespace) -> None:
    """generate, then compile"""
    from .build.stamp import build_if_unchanged

    request = _request(arguments)
    if not build_if_unchanged(arguments.out, request):
        from .build.compile import build
        from .generation import prepare

        build(prepare(*request), arguments.out, request)


def verify(arguments: Namespace) -> int:
    """build, then test each entry's examples"""
    from .build.compile import build
    from .build.layout import import_package
    from .build.toolchain import find_toolchain
    from .generation import prepare

    job = prepare(*_request(arguments))
    has_cuda = bool(find_toolchain(job.project.cuda).cuda)
    # Only now is torch known to be there.
    from .verify.command import devices_for, verify

    devices = devices_for(arguments.device, has_cuda)
    import_package(build(job, arguments.out, _request(arguments)).absolute())
    return verify(job, devices)


def migrate(arguments: Namespace) -> int:
    """rewrite TensorOptions code, and legacy Python constructors"""
    from .migrate.command import Request, migrate
    from .migrate.sites import Safety

    return migrate(
        Request(
            arguments.paths,
            arguments.exclude,
            arguments.registry,
            arguments.namespace,
            allowed=Safety.UNSAFE if arguments.unsafe else Safety.SAFE,
            write=arguments.write,
            check=arguments.check,
            json=arguments.format == "json",
            to_stable=arguments.to == "stable",
        )
    )


def init(arguments: Namespace) -> None:
    """start a project, with a registry and a test"""
    from .starter import create

    create(arguments.folder)
    _print_lines([f"Next: cd {shlex.quote(str(arguments.folder))} && opmint build && pytest"])


def schema(_: Namespace) -> None:
    """print the JSON Schema of a registry, for editors"""
    from .registry.json_schema import json_schema

    _print_lines(json_schema().splitlines())


def cmake(arguments: Namespace) -> None:
    """print the folder in which CMake finds opmint"""
    if arguments.plan:
        from .build.cmake import plan
        from .generation import prepare

        job = prepare(arguments.registry, arguments.namespace, arguments.only, abi=arguments.abi)
        _print_lines(plan(job, arguments.out))
    elif arguments.torch:
        from .build.toolchain import find_torch

        _print_lines([find_torch().root / "share" / "cmake"])
    else:
        from .resources import TEMPLATES

        _print_lines([TEMPLATES / "cmake"])


def _print_lines(lines: Iterable[object]) -> None:
    """Paths keep their bytes, whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(b"".join(os.fsencode(f"{each}\n") for each in lines))
