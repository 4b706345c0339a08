"""What to write for the Python and torch that the kernel language lacks."""

import ast

LANGUAGE = "docs/kernel-language.md lists what it has."
_LOOP = "Write a loop, as in `for k in range(len(items)): total += items[k]`."
_FUNCTIONS = {
    "pow": "Write `x ** y`.",
    "divmod": "Write `a // b, a % b`.",
    "radians": "Multiply by `pi / 180`.",
    "degrees": "Multiply by `180 / pi`.",
    "fabs": "Write `abs(x)`.",
    "isinf": "Write `abs(x) == inf`.",
    "where": "Write `a if condition else b`.",
    **dict.fromkeys(("clamp", "clip"), "Write `min(max(x, low), high)`."),
    **dict.fromkeys(("sum", "prod", "any", "all", "factorial"), _LOOP),
}
_ATTRIBUTES = {
    "size": "Write `t.shape[0]`.",
    **dict.fromkeys(("ndim", "dim"), "Write `len(t.shape)`."),
    "item": "Write `t[()]`.",
    "numel": "Multiply the items of `t.shape`.",
}


def for_function(name: str) -> str | None:
    return _FUNCTIONS.get(name)


def for_syntax(node: ast.AST) -> str:
    match node:
        case ast.Attribute(attr=name) | ast.Call(ast.Attribute(attr=name)):
            return _ATTRIBUTES.get(name, LANGUAGE)
        case ast.Raise():
            return 'Write `assert condition, "message"`.'
        case ast.For() | ast.ListComp() | ast.GeneratorExp():
            return _LOOP
    return LANGUAGE
