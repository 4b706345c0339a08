"""Lowers a whole kernel: its arguments, its statements and its grid."""

import ast
from collections.abc import Iterable

from ..diagnostics import Mistake
from ..schema.model import Argument
from .draws import kept_below_one
from .expressions import Reported, Unusable
from .functions import CONSTANTS
from .graph import MAX_STEPS, Graph, Misuse, TooLarge
from .ir import NUMBER, Grid, Kernel, Kind, Node
from .statements import Statements
from .syntax import Source, called_name, names_in
from .values import Choice, Items, StarIndex, TensorArgument, Value, describe

MAX_AXES = 16
# A last size up to this one would leave at least half of each vector empty.
_MAX_FUSED = 8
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
    mistakes += {(each.offset, each.message): each for each in lowering.mistakes}.values()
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
        graph = self.graph
        stored = self.stored and kept_below_one(self.do, self.stored)
        reads = frozenset(str(node.detail) for node in graph.nodes if node.op == "elements")
        draws = any(node.op == "seed" for node in graph.nodes)
        return Kernel(tree, tuple(graph.effects), grid, indices, stored, graph.names, reads, draws)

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
                if any(size.stage >= 0 for size in sizes):
                    raise Misuse(
                        "a tensor's element or a random draw cannot decide a size",
                        "Pass the size as an argument.",
                    )
        return sizes

    def _spread(self, value: Value) -> list[Node]:
        """The sizes, and lists of sizes, that `*value` gives."""
        if isinstance(value, Items):
            return [self.do.integer(self.do.number(item)) for item in value.items]
        if isinstance(value, Node) and value.kind is Kind.INTS:
            return [value]
        if not isinstance(value, Choice):
            raise Misuse(f"`*` needs a list of ints, not {describe(value)}", "Pass an `int[]`.")
        self.do.insist_present(self.do.negate(self.do.is_none(value)))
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
            # With the rank known, each dimension is an axis of its own. There is always one axis.
            counts = (rank, False, 0) if rank else (len(leading), bool(star), len(trailing))
            counts = (0, True, 0) if rank == 0 else counts
            if sum(counts) > MAX_AXES:
                raise Misuse(f"a grid has at most {MAX_AXES} indices", "Use `grid(*size)`.")
            ends_in_one = bool(rank or trailing) and sum(counts) > 1 and sizes[-1].is_constant
            fused = ends_in_one and sizes[-1].detail in range(1, _MAX_FUSED + 1)
            graph = self.graph
            grid = Grid(graph.next_id(), graph.floor, None, tuple(sizes), *counts, fused)
            graph.effects.append(grid)
            axes, indices = self._indices_of(grid)
            middle = slice(len(leading), len(indices) - len(trailing))
            ends = indices[: middle.start] + indices[middle.stop :]
            for name, index in zip(leading + trailing, ends, strict=True):
                self.bind(name, index)
            if star and rank is None:
                self.bind(star, StarIndex(graph.given("starred", Kind.INTS), indices[middle.start]))
                graph.names[indices[middle.start]] = star
            elif star:
                self.bind(star, Items(tuple(indices[middle]) if rank else ()))
        return grid, axes

    def _indices_of(self, grid: Grid) -> tuple[tuple[Node, ...], list[Node]]:
        """Those that the loops count, and those that the body sees."""
        graph = self.graph
        indices = [graph.variable("index", Kind.INT, axis, None) for axis in range(grid.axes)]
        axes = tuple(indices)
        graph.position = graph.variable("position", Kind.INT, grid.axes - 1, None)
        if grid.fused:
            graph.names[axes[-1]] = "in_row"
            indices[-1:] = (
                self.do.binary(op, axes[-1], grid.sizes[-1]) for op in ("floordiv", "mod")
            )
        graph.naturals.update(indices)
        return axes, indices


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
