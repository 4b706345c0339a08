"""The part of a kernel that its sizes depend on, as Python, for shapes that are symbolic."""

import ast

from .ir import Kernel
from .syntax import names_in


def size_program(kernel: Kernel) -> tuple[list[ast.stmt], ast.List]:
    """The statements to run, and the expression that then gives the sizes."""
    *statements, loop = kernel.syntax.body
    assert isinstance(loop, ast.For)
    assert isinstance(loop.iter, ast.Call)
    needed = set(names_in(loop.iter.args, ast.Load))
    while True:
        kept = _assigning(statements, needed)
        read = set(names_in(kept, ast.Load))
        if read <= needed:
            return kept, ast.List(loop.iter.args, ast.Load())
        needed |= read


def arguments_of_sizes(kernel: Kernel) -> set[str]:
    """The names that the sizes may depend on."""
    statements, sizes = size_program(kernel)
    return set(names_in([*statements, sizes], ast.Load))


def _assigning(statements: list[ast.stmt], names: set[str]) -> list[ast.stmt]:
    kept: list[ast.stmt] = []
    for statement in statements:
        if names.isdisjoint(names_in([statement], ast.Store)):
            continue
        match statement:
            case ast.If(test, body, orelse):
                body = _assigning(body, names) or [ast.Pass()]
                kept.append(ast.If(test, body, _assigning(orelse, names)))
            case ast.For(target, source, body):
                loop = ast.For(target, source, _assigning(body, names) or [ast.Pass()], [])
                kept.append(ast.copy_location(loop, statement))
            case _:
                kept.append(statement)
    return kept
