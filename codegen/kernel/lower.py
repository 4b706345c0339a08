"""Lowers a whole kernel: its arguments, its statements and its grid."""

import ast
from collections.abc import Iterable

from ..diagnostics import Mistake
from ..schema.model import Argument
from .expressions import Reported, Unusable
from .functions import CONSTANTS
from .graph import MAX_STEPS, Graph, Misuse, TooLarge
from .ir import NUMBER, Grid, Kernel, Kind, Node
from .statements import Statements
from .syntax import Source, called_name, names_in
from .values import Choice, Items, StarIndex, TensorArgument, Value, describe

MAX_AXES = 16
_KINDS = {
    "bool": Kind.BOOL,
    "int": Kind.INT,
    "SymInt": Kind.INT,
    "float": Kind.FLOAT,
    "Scalar": NUMBER,
    "str": Kind.TEXT,
    "int[]": Kind.INTS,
    "SymInt[]": Kind.INTS,
    "float[]": Kind.FLOATS,
}


def lower(text: str, arguments: Iterable[Argument], mistakes: list[Mistake]) -> Kernel | None:
    """The kernel, or None after adding to `mistakes` everything that is wrong with it."""
    lowering = _Lowering(Source(text), Graph())
    kernel = None
    try:
        kernel = lowering.kernel(arguments)
    except Mistake as mistake:
        lowering.mistakes.append(mistake)
    except TooLarge:
        too_large = f"this kernel has more than {MAX_STEPS} operations"
        lowering.mistakes.append(Mistake(0, too_large, "Use a `range` loop, or a list argument."))
    mistakes += lowering.mistakes
    return None if lowering.mistakes else kernel


class _Lowering(Statements):
    def kernel(self, arguments: Iterable[Argument]) -> Kernel | None:
        tree = self.source.parse()
        for argument in arguments:
            self._declare(argument)
        loop = self._grid_loop(tree)
        self.block(tree.body[: tree.body.index(loop)])
        self.raised = False
        grid = None
        indices: tuple[Node, ...] = ()
        try:
            with self.at(loop.iter):
                grid, indices = self._enter_grid(loop)
        except (Mistake, Reported) as error:
            self.give_up(error, loop.target)
        self.graph.enter_body()
        self.subscript = loop.target
        assigned = set(names_in(loop.body, ast.Store)) - set(names_in([loop.target], ast.Store))
        for name in assigned & {*self.names, *CONSTANTS}:
            self.names[name] = Unusable(
                f"`{name}` is read before this element has assigned it",
                "Nothing carries over between elements. Use a new name in the loop.",
            )
        self.block(loop.body)
        only_allocates = all(isinstance(statement, ast.Pass) for statement in loop.body)
        if not (self.stored or only_allocates or self.mistakes):
            raise self.source.mistake(
                loop, "this loop never stores `out`", "Assign the element, or make the body `pass`."
            )
        if not grid:
            return None
        return Kernel(tree, tuple(self.graph.effects), grid, indices, self.stored, self.graph.names)

    def _declare(self, argument: Argument) -> None:
        name, type_ = argument.name, argument.type
        value: Value
        if type_.plain == "Tensor":
            value = TensorArgument(name)
        elif type_.plain in _KINDS:
            value = self.graph.given("argument", _KINDS[type_.plain], detail=name)
            self.graph.names[value] = name
        else:
            self.names[name] = Unusable(
                f"a kernel cannot use a {type_.plain}",
                "Write this kernel by hand, with `dispatch`.",
            )
            return
        if type_.optional:
            value = Choice(self.graph.given("present", Kind.BOOL, detail=name), value, None)
        self.names[name] = value

    def _grid_loop(self, tree: ast.Module) -> ast.For:
        for place, statement in enumerate(tree.body):
            if isinstance(statement, ast.For) and called_name(statement.iter) == "grid":
                for extra in [*statement.orelse, *tree.body[place + 1 :]][:1]:
                    message = "nothing may follow the `grid` loop", "Move this before or into it."
                    self.mistakes.append(self.source.mistake(extra, *message))
                return statement
        self.block(tree.body)
        raise self.source.mistake(
            tree.body[-1] if tree.body else tree,
            "this kernel has no `grid` loop at its top level",
            "End it with `for i in grid(n):`, which gives the result its shape.",
        )

    def _sizes(self, call: ast.expr) -> list[Node]:
        if not isinstance(call, ast.Call) or call.keywords:
            raise Misuse("`grid` takes no keyword arguments", "Pass the sizes by position.")
        sizes = []
        for argument in call.args:
            with self.at(argument):
                if isinstance(argument, ast.Starred):
                    sizes += self._spread(self.value(argument.value))
                else:
                    sizes.append(self.integer(argument))
        return sizes

    def _spread(self, value: Value) -> list[Node]:
        """The sizes, and lists of sizes, that `*value` gives."""
        if isinstance(value, Items):
            return [self.do.integer(self.do.number(item)) for item in value.items]
        if isinstance(value, Node) and value.kind is Kind.INTS:
            return [value]
        if not isinstance(value, Choice):
            raise Misuse(f"`*` needs a list of ints, not {describe(value)}", "Pass an `int[]`.")
        self.do.demand(self.do.negate(self.do.is_none(value)), "Absent")
        parts: list[Node] = []
        for when, one in self.do.alternatives(value, self.graph.true):
            with self.do.only_if(when):
                spread = [] if one is None else self._spread(one)
            parts += (
                self.graph.make("size_if", Kind.INTS, when, each, fails=False) for each in spread
            )
        return parts

    def _enter_grid(self, loop: ast.For) -> tuple[Grid, tuple[Node, ...]]:
        sizes = self._sizes(loop.iter)
        rank = None if any(size.kind is Kind.INTS for size in sizes) else len(sizes)
        with self.at(loop.target):
            leading, star, trailing = _pattern(loop.target, _has_one_size(loop.iter))
            named = len(leading) + len(trailing)
            if rank is not None and (rank < named or (rank > named and not star)):
                raise Misuse(f"{named} indices for {rank} sizes", "Give one index for each size.")
            # With the rank known, each dimension is an axis of its own.
            counts = (len(leading), bool(star), len(trailing)) if rank is None else (rank, False, 0)
            graph = self.graph
            grid = Grid(graph.next_id(), graph.floor, None, tuple(sizes), *counts)
            if grid.axes > MAX_AXES:
                raise Misuse(f"a grid has at most {MAX_AXES} indices", "Use `grid(*size)`.")
            graph.effects.append(grid)
            indices = [graph.variable("index", Kind.INT, axis, None) for axis in range(grid.axes)]
            middle = slice(len(leading), grid.axes - len(trailing))
            ends = indices[: middle.start] + indices[middle.stop :]
            for name, index in zip(leading + trailing, ends, strict=True):
                self.bind(name, index)
            if star and grid.starred:
                self.bind(star, StarIndex(graph.given("starred", Kind.INTS), indices[middle.start]))
                graph.names[indices[middle.start]] = star
            elif star:
                self.bind(star, Items(tuple(indices[middle])))
        return grid, tuple(indices)


def _has_one_size(call: ast.expr) -> bool:
    return (
        isinstance(call, ast.Call)
        and len(call.args) == 1
        and not isinstance(call.args[0], ast.Starred)
    )


def _pattern(target: ast.expr, one_size: bool) -> tuple[list[str], str | None, list[str]]:
    """The names before the one that takes a tuple, that one, and those after it."""
    if isinstance(target, ast.Name):
        return ([target.id], None, []) if one_size else ([], target.id, [])
    leading: list[str] = []
    trailing: list[str] = []
    star = None
    for part in target.elts if isinstance(target, ast.Tuple | ast.List) else [target]:
        match part:
            case ast.Name(name) if name not in (*leading, star, *trailing):
                (trailing if star else leading).append(name)
            case ast.Starred(ast.Name(name)) if not star and name not in leading:
                star = name
            case _:
                raise Misuse(
                    "the indices must be different names, at most one with `*`",
                    "Write `for i, j in ...` or `for *lead, c in ...`.",
                )
    return leading, star, trailing
