"""Prints a scheduled kernel as C++ statements."""

from ..kernel.cases import cases
from ..kernel.fetches import fetches
from ..kernel.ir import (
    BEFORE,
    INTEGER,
    INVARIANT,
    NUMBER,
    Assertion,
    Check,
    Grid,
    Kind,
    Loop,
    Node,
    Step,
)
from ..kernel.lockstep import lockstep, loops_of_elements
from ..kernel.plateaus import edges
from ..kernel.precision import Precision, is_stored_choice, relaxed_calls, waves
from ..kernel.runs import cuts
from ..kernel.schedule import Place, Schedule, is_inline, place_of, shared_steps
from ..kernel.tables import Table, tables
from ..names import Namer
from . import cpp

# How tightly each operator binds. Those of 1 and 2 are never mixed without brackets.
_INFIX = {
    "mul": ("*", 4),
    **{"add": ("+", 3), "sub": ("-", 3)},
    **{"eq": ("==", 2), "ne": ("!=", 2), "lt": ("<", 2), "le": ("<=", 2)},
    **{"gt": (">", 2), "ge": (">=", 2)},
    **{"and": ("&", 1), "or": ("|", 1), "xor": ("^", 1)},
}
_PREFIX = {"neg": "-", "invert": "~", "not": "!"}
_UNARY, _ATOM = 5, 6
_VARIABLES = ("index", "counter", "carried", "result")
# The spellings of `pow` and `exp` where the result is not known to be a float.
_OF_ANY_KIND = {"pow": "power", "exp": "exponential"}
# What the printed code and its templates call their own things.
ANCHOR, LANE = "anchor", "lane"
_OWN_NAMES = f"""{ANCHOR} {LANE} args call each_list each_tensor grid has_complex is_complex hoist
py run shape switches visit kAxes kFetches kHasEdges kHasHardAsserts kHasLongChain kHasRanges
kIsPadded kLeast kReadsTensors kSlots kSwitches Tables Turns""".split()
# Among the fields, the key of the seed, which no argument can have.
SEED = ""
_LONGEST_INLINED = 60


class Printer:
    """Places are printed in order: before the loop, the invariants, then each axis."""

    def __init__(self, schedule: Schedule, fields: dict[str, str]) -> None:
        """`fields` has the member of `args` for each argument, with `.value` if it is optional."""
        self._schedule = schedule
        self._fields = fields
        self._namer = Namer(_OWN_NAMES)
        self._texts: dict[Node, tuple[str, int]] = {}
        self._names: dict[Node, str] = {}
        self.cuts = cuts(schedule)
        self.tables = tables(schedule)
        self._shared = shared_steps(schedule)
        self.lockstep = lockstep(schedule, self._shared, self.tables)
        turns = self.lockstep.turns
        # Whether lanes past the end of a row may be computed, where a `range` could be any length.
        self.is_padded = bool(turns) or not loops_of_elements(schedule, self._shared)
        self.relaxed = relaxed_calls(schedule, turns) if self.is_padded else {}
        self.edges = edges(schedule)
        # A row of plateaus is not computed in stretches of lanes.
        can_fetch = self.is_padded and not self.edges
        self.fetches = fetches(schedule, self._shared, self.tables, len(turns)) if can_fetch else []
        columns = ((node, table) for table in self.tables for node in table.columns)
        self._columns = {node: (slot, table) for slot, (node, table) in enumerate(columns)}
        self._keys = [table.over for table in self.tables if isinstance(table.over, Node)]
        self._waves = {
            each
            for each in waves(schedule, self.relaxed)
            if self._columns.keys().isdisjoint(each.args[1:])
        }
        self._in_waves = {side for each in self._waves for side in each.args[1:]}
        self._cases: dict[Node, dict[int, Node]] = {}
        for number, (value, bound) in enumerate(cases(schedule)):
            self._cases.setdefault(value, {})[number] = bound
        self._untested: dict[Node, str] = {}
        # Whether the innermost statements so far need to know their place in a vector.
        self.uses_lane = False

    def name(self, node: Node) -> str:
        if node.op == "result" and node not in self._columns:
            return self.name(node.args[0])
        if node not in self._names:
            wish = self._schedule.kernel.names.get(node) or self._describe(node)
            self._names[node] = self._namer(wish)
        return self._names[node]

    def _describe(self, node: Node) -> str:
        match node.op:
            case "present":
                return f"has_{node.detail}"
            case "shape" | "strides" | "elements" | "integers":
                return f"{node.detail}_{node.op}"
            case "seed" | "stream" | "position" | "walk" | "offset":
                return node.op
            case "limit":
                return f"dtype_{node.detail}"
            case "as_real":
                return f"real_{self._schedule.kernel.names.get(node.args[0], 'value')}"
            case "len":
                return f"{self.name(node.args[0])}_length"
        return "holds" if node.kind is Kind.BOOL else "value"

    def text(self, node: Node, at_least: int = 0) -> str:
        if is_inline(node):
            return _literal(node)
        text, binding = self._texts.get(node) or (self.name(node), _ATOM)
        return text if binding >= at_least else f"({text})"

    def statements(self, place: Place, stage: int) -> list[str]:
        steps = self._schedule.steps.get(place, ())
        return self._printed([step for step in steps if step not in self._shared], stage)

    def shared_statements(self) -> list[str]:
        """They stand before the loops, so that a thread runs them once."""
        return self._printed(sorted(self._shared, key=lambda step: step.id), 0)

    def _printed(self, steps: list[Step], stage: int) -> list[str]:
        lines = []
        for step in steps:
            match step:
                case Node():
                    if step in self.edges:
                        lines.append(f"grid.edge({self._list(self.edges[step])});")
                    lines += self._define(step, stage)
                case Check():
                    shown = step.operands[1:] if step.guard.is_constant else step.operands
                    lines.append(f"py.check({self._list(shown)});")
                case Assertion():
                    parts = [self.text(step.condition), *map(self._part, step.message)]
                    lines.append(f"py.require({', '.join(parts)});")
                case Loop():
                    lines += self._loop(step, stage)
                case Grid():
                    axes = [step.leading, step.starred, step.trailing, step.fused]
                    axes = axes[: 4 if step.fused else 3 if step.starred else 1]
                    listed = [f"opmint::Axes{{{', '.join(map(cpp.number, axes))}}}"]
                    listed += (self.text(size) for size in step.sizes)
                    lines.append(f"const opmint::Shape shape({', '.join(listed)});")
        return lines

    def parameter(self, index: Node) -> str:
        """A lambda's parameter for an index or a counter."""
        if index in self._cases:
            self._untested[index] = self._namer(f"any_{self.name(index)}")
            return f"auto {self._untested[index]}"
        return f"auto {self.name(index)}" if self._schedule.uses.get(index) else "auto"

    def _list(self, nodes: tuple[Node, ...]) -> str:
        return ", ".join(map(self.text, nodes))

    def _part(self, part: tuple[Node, Node]) -> str:
        return self.text(part[1]) if part[0].is_constant else f"py.when({self._list(part)})"

    def _define(self, node: Node, stage: int) -> list[str]:
        is_marked = any(
            node in each for each in (self._columns, self._cases, self._keys, self.lockstep.kept)
        )
        if is_inline(node) or node in self._in_waves or (node.op in _VARIABLES and not is_marked):
            return []
        given = self._given(node)
        text, binding = (given, _ATOM) if given else self._expression(node)
        if is_marked:
            text, binding = self._marked(node, text), _ATOM
        used_once_here = self._schedule.uses[node] == {place_of(node): 1}
        is_named = given or is_marked or node in self._schedule.kernel.names
        if used_once_here and not is_named and len(text) <= _LONGEST_INLINED:
            self._texts[node] = text, binding
            return []
        return [f"const {_declared_type(node, stage)} {self.name(node)} = {text};"]

    def _marked(self, node: Node, text: str) -> str:
        for number, bound in self._cases.get(node, {}).items():
            text = f"py.tested({text}, {self.text(bound)}, opmint::Case<{number}>())"
        is_innermost = (
            node.stage == self._schedule.kernel.grid.axes - 1 and node not in self._shared
        )
        if node in self._keys:
            text = f"grid.key({text}, {LANE})"
        if node in self._columns:
            slot, table = self._columns[node]
            self.uses_lane |= is_innermost
            passed = [f"opmint::Column<{slot}, {axes_of(table)}>()", text, *[LANE] * is_innermost]
            passed += [self.text(table.over)] if isinstance(table.over, Node) else []
            text = f"grid.table({', '.join(passed)})"
        if node in self.lockstep.kept:
            turn, slot = self.lockstep.kept[node]
            text = f"grid.kept(opmint::Slot<{turn}, {slot}>(), {text}, {LANE})"
        return text

    def _given(self, node: Node) -> str | None:
        match node.op, node.detail:
            case "index", _:
                return self._untested[node]
            case "result", _:
                return self.name(node.args[0])
            case "position", _:
                self.uses_lane = True
                return f"grid.position({LANE})"
            case "seed", _:
                return f"args.{self._fields[SEED]}"
            case "integers", str(name):
                return f"args.{self._fields[name]}.elements.is_integer()"
            case "argument", str(name):
                return f"args.{self._fields[name]}"
            case "shape" | "strides" | "elements", str(name):
                return f"args.{self._fields[name]}.{node.op}"
            case "present", str(name):
                return f"args.{self._fields[name].removesuffix('.value')}.present"
            case "limit", limit:
                return f"opmint::limits(call.dtype()).{limit}"
            case "starred", _:
                return "shape.starred()"
            case "len", _:
                return f"{self.text(node.args[0])}.size"
            case "same_text", _:
                return f"opmint::same_text({self._list(node.args)})"
            case "constant", complex(real=real, imag=imag):
                return f"opmint::Complex<double>{{{cpp.number(real)}, {cpp.number(imag)}}}"
            case "constant", int(value) if abs(value) < 2**63:
                return f"int64_t({value})"
            case "constant", int(value):
                return f"opmint::wide({cpp.number(value >> 64)}, {value % 2**64:#x})"
        return None

    def _expression(self, node: Node) -> tuple[str, int]:
        if node.op in _PREFIX:
            return _PREFIX[node.op] + self.text(node.args[0], _ATOM), _UNARY
        if node.op in _INFIX:
            symbol, binding = _INFIX[node.op]
            least = {1: _UNARY, 2: 3}.get(binding, binding)
            left, right = (
                self.text(node.args[0], least),
                self.text(node.args[1], max(least, binding + 1)),
            )
            if node.op in ("add", "sub") and Kind.FLOAT in node.kind:
                left, right = map(_hidden_if_zero, (left, right))
            if node in self.cuts:
                left, right = (ANCHOR, right) if node.args[0].op == "index" else (left, ANCHOR)
            return f"{left} {symbol} {right}", binding
        if node in self._waves:
            condition, then, _ = node.args
            is_cosine = (
                self.text(condition) if then.op == "cos" else f"!{self.text(condition, _ATOM)}"
            )
            return f"py.cos_or_sin({is_cosine}, {self.text(then.args[0])})", _ATOM
        arguments = [self.text(arg) for arg in node.args]
        if node in self.relaxed:
            is_rough = self.relaxed[node] is Precision.ROUGH
            arguments.append("opmint::Rough()" if is_rough else "opmint::Vector()")
        if node in self.fetches:
            self.uses_lane = True
            passed = ["py", str(self.fetches.index(node)), LANE, *arguments]
            return f"grid.fetched({', '.join(passed)})", _ATOM
        if is_stored_choice(self._schedule, node) and node not in self._columns:
            return f"py.select_stored({', '.join(arguments)})", _ATOM
        function = node.op if node.kind is Kind.FLOAT else _OF_ANY_KIND.get(node.op, node.op)
        return f"py.{function}({', '.join(arguments)})", _ATOM

    def _loop(self, loop: Loop, stage: int) -> list[str]:
        lines = []
        for each in loop.carried:
            held = "" if each.variable.kind in INTEGER else ", opmint::Tag<double>()"
            first = self.text(each.first)
            lines.append(f"auto {self.name(each.variable)} = py.variable({first}{held});")
        call, variables = "py.range(", ""
        if turn := self.lockstep.turns.get(loop):
            self.uses_lane = True
            call = f"grid.lockstep(py, opmint::Slot<{turn.number}, {turn.first_slot}>(), {LANE}, "
            variables = "".join(f", {self.name(each.variable)}" for each in loop.carried)
        lines.append(f"{call}{self._list(loop.limits)}, [&]({self.parameter(loop.counter)}) {{")
        body = self.statements(loop.inside, stage)
        nexts = {self.name(each.variable): self.text(each.next) for each in loop.carried}
        if len(nexts) > 1:
            # All are read before any is written.
            for name, text in nexts.items():
                nexts[name] = self._namer(f"next_{name}")
                body.append(f"const auto {nexts[name]} = {text};")
        body += (f"py.carry({name}, {text});" for name, text in nexts.items())
        return [*lines, *indented(body), f"}}{variables});"]


def axes_of(table: Table) -> str:
    return "opmint::kKeyed" if isinstance(table.over, Node) else f"{table.over:#b}"


def indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _declared_type(node: Node, stage: int) -> str:
    if node.kind not in NUMBER:
        return "auto"
    return {BEFORE: "opmint::Number", INVARIANT: "opmint::Number64"}.get(stage, "auto")


def _literal(node: Node) -> str:
    value = node.detail
    assert isinstance(value, str | int | float)
    return cpp.string(value) if isinstance(value, str) else cpp.number(value)


def _hidden_if_zero(operand: str) -> str:
    """GCC 12 rewrites a visible `0.0 - i` as `-i`, which has the wrong sign at zero."""
    cast = {"0": "to_int", "0.0": "to_float", "-0.0": "to_float"}.get(operand)
    return f"py.{cast}({operand})" if cast else operand
