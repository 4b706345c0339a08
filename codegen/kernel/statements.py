"""Lowers a kernel's statements, turning branches into selects."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from ..diagnostics import Mistake, counted
from .arithmetic import VARYING_KIND, joined
from .expressions import Expressions, Reported, Unusable
from .graph import Graph, Misuse
from .ir import NUMBER, Carried, Kind, Loop, Node, Scope
from .syntax import Source, called_name, names_in
from .values import Items, Value, is_a

MAX_RANGE_DEPTH = 4
_LOOPS = ("grid", "range")
_STATEMENTS = (ast.Assign, ast.AugAssign, ast.If, ast.Assert, ast.Pass, ast.Expr)
_JUMPS = (ast.Raise, ast.Return, ast.Break, ast.Continue)


@dataclass(frozen=True)
class _Path:
    names: dict[str, Value | Unusable]
    stored: Node | None
    # Whether it ended in `assert False`, after which nothing is asked of it.
    raised: bool


class Statements(Expressions):
    def __init__(self, source: Source, graph: Graph) -> None:
        super().__init__(source, graph)
        self.mistakes: list[Mistake] = []
        # The subscript that a store must have, once the grid is entered.
        self.subscript: ast.expr | None = None
        self.stored: Node | None = None
        self.raised = False
        self._asserted = graph.true

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            try:
                with self.at(statement):
                    self._statement(statement)
            except (Mistake, Reported) as error:
                self.give_up(error, statement)

    def give_up(self, error: Mistake | Reported, node: ast.AST) -> None:
        """Go on as if `node` had done its work, so that only new mistakes are reported."""
        if isinstance(error, Mistake):
            self.mistakes.append(error)
        self.raised |= isinstance(node, _JUMPS)
        self.mistakes += self._plain_mistakes(node)
        self.names.update(dict.fromkeys(names_in([node], ast.Store), Unusable()))
        if "out" in names_in([node], ast.Load) and any(map(_assigns_an_item, ast.walk(node))):
            self.stored = self.graph.false

    def _plain_mistakes(self, node: ast.AST) -> Iterator[Mistake]:
        """Those that show without the meaning of any name."""
        waiting = [node]
        for each in waiting:
            is_loop = isinstance(each, ast.For) and called_name(each.iter) in _LOOPS
            if isinstance(each, ast.stmt) and not (is_loop or isinstance(each, _STATEMENTS)):
                yield self.unsupported(each)
                continue
            waiting += () if isinstance(each, ast.Expr) else ast.iter_child_nodes(each)
            if called_name(each) not in _LOOPS:
                yield from filter(None, [self.unknown_function(each)])

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Pass() | ast.Expr(ast.Constant(str())):
                pass
            case ast.Assign(targets, source):
                value = self.value(source)
                for target in targets:
                    self._assign(target, value)
            case ast.AugAssign(ast.Name(name) as target, op, operand):
                current = ast.copy_location(ast.Name(name, ast.Load()), target)
                updated = ast.copy_location(ast.BinOp(current, op, operand), node)
                self._assign(target, self.value(updated))
            case ast.If():
                self._branch(node)
            case ast.Assert():
                self._assert(node)
            case ast.For(ast.Name(), source, orelse=[]) if called_name(source) == "range":
                self._range(node)
            case ast.For(iter=source) if called_name(source) == "grid":
                raise Misuse(
                    "a kernel has one `grid` loop, as its last statement and under no other",
                    "Choose the sizes first, and branch inside the loop.",
                )
            case _:
                raise self.unsupported(node)

    def _assign(self, target: ast.expr, value: Value) -> None:
        with self.at(target):
            match target:
                case ast.Name(name):
                    self.do.check(value)
                    self.bind(name, value)
                case ast.Tuple(parts) | ast.List(parts):
                    for part, item in zip(parts, self._unpack(value, len(parts)), strict=True):
                        self._assign(part, item)
                case ast.Subscript(_, subscript) if _is_store(target):
                    self._store(subscript, self.do.number(value))
                case _:
                    raise self.unsupported(target)

    def bind(self, name: str, value: Value) -> None:
        if name == "out":
            raise Misuse("`out` is the result", "Store an element, as in `out[i] = x`.")
        if self.subscript and name in names_in([self.subscript], ast.Store):
            raise Misuse(f"`{name}` is an index of the grid", "Assign to another name.")
        self.names[name] = value
        if isinstance(value, Node) and not value.is_constant:
            self.graph.names.setdefault(value, name)

    def _unpack(self, value: Value, count: int) -> list[Value]:
        if isinstance(value, Items) and len(value.items) != count:
            raise Misuse(
                f"{len(value.items)} values cannot be unpacked into {count} names",
                "Give one name for each value.",
            )

        def measure(one: Value) -> Value:
            length = self.do.length(one)
            wanted = f"{self.do.spelling(one)} must have {counted(count, 'item')}, but has "
            self.do.insist(
                self.do.compare("eq", length, self.graph.constant(count)), wanted, length
            )
            return length

        self.do.map_present(value, measure)
        return [self.do.item(value, self.graph.constant(place)) for place in range(count)]

    def _store(self, subscript: ast.expr, value: Node) -> None:
        if self.subscript is None or self.graph.scope:
            raise Misuse(
                "`out` is stored in the `grid` loop, and not within a `range` loop",
                "Compute the value here, and store it afterwards.",
            )
        if _spelling(subscript) != _spelling(self.subscript):
            wanted = ", ".join(_spelling(self.subscript)) or "()"
            raise Misuse("a kernel stores only its own element", f"Write `out[{wanted}]`.")
        if self.stored:
            raise Misuse(
                "`out` is stored twice on this path", "Use `if` and `else`, with one each."
            )
        self.stored = self.do.to_int(value) if value.kind is Kind.BOOL else value

    def _assert(self, node: ast.Assert) -> None:
        holds = self.condition(node.test)
        message = node.msg or ast.Constant(f"assertion failed: {ast.unparse(node.test)}")
        with self.do.only_if(self.do.negate(holds)), self.at(message):
            parts = tuple(self.message(message))
        passed = self.do.pick(self.graph.guard, holds, self.graph.true)
        self.graph.require(passed, parts)
        self.raised |= holds is self.graph.false
        if self.subscript and not self.graph.scope:
            self._asserted = self.do.both(self._asserted, passed)

    def _branch(self, node: ast.If) -> None:
        try:
            condition = self.condition(node.test)
            self.graph.check(condition)
        except (Mistake, Reported) as error:
            self.give_up(error, node.test)
            condition = self.graph.true
        start = _Path(self.names, self.stored, self.raised)
        then = self._follow(start, condition, node.body)
        otherwise = self._follow(start, self.do.negate(condition), node.orelse)
        if then.raised or otherwise.raised:
            self._resume(otherwise if then.raised else then)
            return
        for name in then.names | otherwise.names:
            self._merge_name(name, condition, then, otherwise)
        if then.stored and otherwise.stored:
            same = then.stored is otherwise.stored
            self.stored = (
                then.stored if same else self.do.pick(condition, then.stored, otherwise.stored)
            )
        elif then.stored or otherwise.stored:
            raise Misuse(
                "one side of this branch stores `out` and the other does not",
                "Store it on every path: add an `else`, or store after the branch.",
            )

    def _resume(self, path: _Path) -> None:
        self.names, self.stored, self.raised = dict(path.names), path.stored, path.raised

    def _follow(self, start: _Path, condition: Node, statements: list[ast.stmt]) -> _Path:
        self._resume(start)
        with self.do.only_if(condition):
            self.block(statements)
        return _Path(dict(self.names), self.stored, self.raised)

    def _merge_name(self, name: str, condition: Node, then: _Path, otherwise: _Path) -> None:
        partly = _partly_assigned(name)
        a, b = then.names.get(name, partly), otherwise.names.get(name, partly)
        if a is b or isinstance(a, Unusable):
            self.names[name] = a
        elif isinstance(b, Unusable):
            self.names[name] = b
        else:
            self.bind(name, self.do.merge(condition, a, b))

    def _limits(self, call: ast.expr) -> tuple[Node, Node, Node]:
        if not isinstance(call, ast.Call) or call.keywords or not 1 <= len(call.args) <= 3:
            raise Misuse(
                "`range` takes one to three arguments", "Write `range(start, stop, step)`."
            )
        zero, one = self.graph.constant(0), self.graph.constant(1)
        given = [self.integer(argument) for argument in call.args]
        start, stop, step = [zero, *given, one] if len(given) == 1 else [*given, one][:3]
        # A loop that Python would not reach must neither fail nor take time.
        runs = self.do.both(self._asserted, self.graph.guard)
        pick = self.do.pick
        return pick(runs, start, zero), pick(runs, stop, zero), pick(runs, step, one)

    def _range(self, node: ast.For) -> None:
        graph, outer, guard = self.graph, self.graph.scope, self.graph.guard
        counters = graph.counters
        if outer and outer.depth >= MAX_RANGE_DEPTH:
            raise Misuse(f"`range` loops nest at most {MAX_RANGE_DEPTH} deep", "Merge two of them.")
        limits = self._limits(node.iter)
        [counter_name] = names_in([node.target], ast.Store)
        assigned = names_in([node], ast.Store)
        firsts = {
            name: self._carriable(name, self.names[name])
            for name in assigned
            if not isinstance(first := self.names.get(name, Unusable()), Unusable)
            and (name != counter_name or is_a(first, NUMBER))
        }
        kinds = {name: first.kind for name, first in firsts.items()}
        before = _Path(self.names, self.stored, self.raised)
        effects, mistakes, first_id = len(graph.effects), len(self.mistakes), graph.next_id()
        try:
            # The body is lowered again until the kinds of its variables stop widening.
            while True:
                del graph.effects[effects:]
                self._resume(before)
                graph.scope = inside = Scope(outer.depth + 1 if outer else 1)
                graph.guard = graph.true
                counter = graph.variable("counter", Kind.INT, graph.floor, inside)
                graph.counters = (*counters, counter)
                if graph.is_natural(limits[0]) and graph.is_natural(limits[2]):
                    graph.naturals.add(counter)
                variables = {
                    name: graph.variable("carried", kind, graph.floor, inside)
                    for name, kind in kinds.items()
                }
                for name, variable in {**variables, counter_name: counter}.items():
                    self.bind(name, variable)
                self.block(node.body)
                if len(self.mistakes) > mistakes:
                    raise Reported
                nexts = {name: self._carriable(name, self.names[name]) for name in kinds}
                wider = {name: joined(kinds[name], nexts[name].kind) for name in kinds}
                if wider == kinds:
                    break
                kinds = wider
            convert = self.do.convert
            carried = tuple(
                Carried(variables[name], convert(firsts[name], kind), convert(nexts[name], kind))
                for name, kind in kinds.items()
            )
        finally:
            graph.scope, graph.guard, graph.counters = outer, guard, counters
        ends = (end for each in carried for end in (each.first, each.next))
        stage = graph.stage_of([*limits, *ends, *graph.effects[effects:]])
        if stage >= 0 and not outer:
            tested = (each for each in graph.nodes if each.op.startswith("is_") and each.scope)
            if any(each.id > first_id for each in tested):
                raise Misuse(*VARYING_KIND)
        graph.effects.append(Loop(graph.next_id(), stage, outer, inside, counter, limits, carried))
        self._resume(before)
        self.names.update({name: _partly_assigned(name) for name in assigned})
        for name, variable in variables.items():
            self.names[name] = graph.variable("result", variable.kind, stage, outer, variable)

    def _carriable(self, name: str, value: Value | Unusable) -> Node:
        if isinstance(value, Node) and value.kind in NUMBER:
            return value
        if isinstance(value, Unusable):
            raise Misuse(value.message, value.remedy) if value.message else Reported
        raise Misuse(
            f"`{name}` changes in a `range` loop, so it must be a number",
            "Give it a number before the loop, on every path.",
        )


def _partly_assigned(name: str) -> Unusable:
    return Unusable(
        f"`{name}` is not assigned on every path to here",
        "Give it a value before the branch or loop.",
    )


def _assigns_an_item(node: ast.AST) -> bool:
    return isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)


def _is_store(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(ast.Name("out"), ctx=ast.Store()):
            return True
    return False


def _spelling(indices: ast.expr) -> list[str]:
    parts = indices.elts if isinstance(indices, ast.Tuple | ast.List) else [indices]
    spelled = [ast.unparse(part) for part in parts]
    return [spelled[0].lstrip("*")] if len(spelled) == 1 else spelled
