"""The kernels' own files, which know nothing of torch: csrc/kernels.h and csrc/kernels/."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..kernel.cases import has_hard_asserts
from ..kernel.ir import BEFORE, INTEGER, INVARIANT, Kind, Loop, Node
from ..kernel.precision import Precision
from ..kernel.schedule import Schedule, is_inline, reachable
from ..kernel.tables import columns_of
from ..names import Namer
from ..registry.model import Definition
from ..schema.model import Argument
from ..schema.options import inputs
from ..schema.types import row_of
from .package import Package
from .render import render
from .steps import ANCHOR, LANE, SEED, Printer, axes_of, indented

_TYPES = {
    Kind.TEXT: "opmint::Text",
    Kind.INTS: "opmint::List<int64_t>",
    Kind.FLOATS: "opmint::List<double>",
    Kind.ELEMENTS: "opmint::Elements",
    Kind.SEED: "opmint::Elements",
    Kind.WALK: "opmint::Walk",
}
_LISTS_IN = {Kind.INTS: [""], Kind.FLOATS: [""], Kind.WALK: [".sizes", ".shape", ".strides"]}
_LONG = ("uniform", "randrange", "isqrt")
_READERS = {
    Kind.BOOL: "boolean",
    Kind.INT: "integer",
    INTEGER: "integer",
    Kind.COMPLEX: "as_complex",
}


@dataclass(frozen=True)
class Variable:
    type: str
    name: str


def kernel_arguments(definition: Definition) -> list[Argument]:
    return [argument for argument in inputs(definition.schema) if row_of(argument.type).kernel]


def emit_kernels(package: Package) -> Iterator[tuple[str, str]]:
    declared = {}
    for definition in package.registry.definitions:
        if definition.kernel:
            arguments, namer = kernel_arguments(definition), Namer()
            fields = {each: Variable(_field_type(each), namer(each.name)) for each in arguments}
            members = list(fields.values())
            paths = {
                each.name: field.name + ".value" * each.type.optional
                for each, field in fields.items()
            }
            if definition.kernel.kernel.draws:
                members.append(Variable(_TYPES[Kind.SEED], namer("seed")))
                paths[SEED] = members[-1].name
            declared[package.identifier(definition.schema)] = members
            printer = Printer(definition.kernel, paths)
            yield from _files(package, definition, definition.kernel, printer, members)
    yield "csrc/kernels.h", render("kernels.h", namespace=package.namespace, kernels=declared)


def _field_type(argument: Argument) -> str:
    plain = str(row_of(argument.type).kernel)
    return f"opmint::Optional<{plain}>" if argument.type.optional else plain


def _files(
    package: Package,
    definition: Definition,
    schedule: Schedule,
    printer: Printer,
    fields: list[Variable],
) -> Iterator[tuple[str, str]]:
    def variables(nodes: tuple[Node, ...]) -> list[Variable]:
        return [
            Variable(_TYPES.get(node.kind, "opmint::Number64"), printer.name(node))
            for node in nodes
        ]

    stem, stored = definition.schema.full_name, schedule.kernel.stored
    common = {
        "namespace": package.namespace,
        "identifier": package.identifier(definition.schema),
        "stem": stem,
    }
    before = printer.statements(BEFORE, BEFORE)
    invariants = printer.statements(INVARIANT, INVARIANT)
    captures = variables(schedule.captures)
    if schedule.has_loop:
        hoisted = "{" + ", ".join(capture.name for capture in captures) + "}"
    else:
        hoisted = printer.text(stored) if stored else ""
    source = render(
        "kernel.cpp",
        **common,
        fields=fields,
        has_loop=schedule.has_loop,
        has_any_range=any(isinstance(step, Loop) for step in schedule.kernel.effects),
        before=before,
        inputs=variables(schedule.inputs),
        invariants=invariants,
        hoisted=hoisted,
    )
    yield f"csrc/kernels/{stem}.cpp", source
    if schedule.has_loop:
        # Where a Scalar can be complex and the result too, one more switch tells if any is.
        takes_complex = any(dtype.group == "complex" for dtype in definition.dtypes)
        either = [node for node in schedule.captures if takes_complex and _may_be_complex(node)]
        switches = [_switch(printer, node) for node in schedule.switches]
        loads = [_load(schedule, printer, node, node in either) for node in schedule.captures]
        if either:
            switch = f"opmint::Switch<{len(switches)}>()"
            loads.insert(0, f"const auto is_complex = py.boolean(has_complex(), {switch});")
            switches.append("has_complex()")
        header = render(
            "kernel.h",
            **common,
            axes=schedule.kernel.grid.axes,
            has_ranges=schedule.has_ranges,
            has_hard_asserts=has_hard_asserts(schedule),
            has_long_chain=_has_long_chain(schedule, printer),
            slots=printer.lockstep.slots,
            ragged=[turn.is_ragged for turn in printer.lockstep.turns.values()],
            fetches=len(printer.fetches),
            is_padded=printer.is_padded,
            reads_tensors=any(node.op == "read" for node in schedule.uses),
            has_edges=bool(printer.edges),
            least=min(printer.relaxed.values(), default=Precision.LIBRARY).name.title(),
            captures=captures,
            switches=switches,
            maybe_complex=[printer.name(node) for node in either],
            tables=list(_tables(printer)),
            visited={
                "each_list": [
                    printer.name(node) + member
                    for node in schedule.captures
                    for member in _LISTS_IN.get(node.kind, ())
                ],
                "each_tensor": list(_tensors(schedule, printer)),
            },
            body=loads + printer.shared_statements() + _nest(schedule, printer, 0),
        )
        yield f"csrc/kernels/{stem}.h", header
        yield f"csrc/kernels/{stem}.cu", render("kernel.cu", **common)


def _has_long_chain(schedule: Schedule, printer: Printer) -> bool:
    """Whether the vector code has a math function, a draw or a root that no table holds."""
    tabled = set(reachable(columns_of(printer.tables)))
    innermost = schedule.steps[schedule.kernel.grid.axes - 1]
    own = (step for step in innermost if isinstance(step, Node) and step not in tabled)
    has_any = any(node in printer.relaxed or node.op in _LONG for node in own)
    return has_any and printer.is_padded and not printer.lockstep.turns


def _tensors(schedule: Schedule, printer: Printer) -> Iterator[str]:
    """Each with how the CPU reads it."""
    reads = (node for node in schedule.uses if node.op == "read")
    in_place = {node.args[0] for node in reads if node not in printer.fetches}
    for node in schedule.captures:
        if node.kind is Kind.ELEMENTS:
            how = "Singly" if node in in_place else "Fetched"
            yield f"{printer.name(node)}, opmint::Read::{how}"


def _tables(printer: Printer) -> Iterator[str]:
    first = 0
    for table in printer.tables:
        yield f"opmint::Table<{axes_of(table)}, {first}, {len(table.columns)}>"
        first += len(table.columns)


def _switch(printer: Printer, node: Node) -> str:
    return f"{printer.name(node)}.{'holds' if node.kind is Kind.BOOL else 'is_integer'}()"


def _may_be_complex(node: Node) -> bool:
    return Kind.COMPLEX in node.kind and node.kind is not Kind.COMPLEX


def _load(schedule: Schedule, printer: Printer, node: Node, or_complex: bool) -> str:
    """A capture, in the form that `py` computes with."""
    name = printer.name(node)
    value = member = f"this->{name}"
    if node.kind is Kind.SEED:
        value = f"py.seed({member})"
    elif node.kind not in _TYPES:
        reader = _READERS.get(node.kind) or ("scalar" if node.is_dynamic else "floating")
        is_switch = node in schedule.switches
        switch = f", opmint::Switch<{schedule.switches.index(node)}>()" if is_switch else ""
        value = f"py.{reader}({member}{switch})"
    if or_complex:
        value = f"py.select(is_complex, py.as_complex({member}), {value})"
    return f"const auto {name} = {value};"


def _nest(schedule: Schedule, printer: Printer, axis: int) -> list[str]:
    kernel = schedule.kernel
    index = printer.parameter(kernel.indices[axis])
    body = printer.statements(axis, axis)
    if axis + 1 < kernel.grid.axes:
        opening = f"return grid.outer({axis}, [&]({index}) {{"
        body += _nest(schedule, printer, axis + 1)
    else:
        assert kernel.stored
        index += f", int {LANE}" if printer.uses_lane else ", int"
        opening = f"return grid.inner([&]({index}) {{"
        body.append(f"return {printer.text(kernel.stored)};")
        places = (place for each in printer.cuts.values() for place in each)
        if ends := dict.fromkeys(_past(printer, bound, offset) for bound, offset in places):
            opening = (
                f"return opmint::in_runs(grid, [&]([[maybe_unused]] {index}, auto {ANCHOR}) {{"
            )
            return [opening, *indented(body), f"}}, {', '.join(ends)});"]
    return [opening, *indented(body), "});"]


def _past(printer: Printer, bound: Node, offset: int) -> str:
    if is_inline(bound) and isinstance(bound.detail, int):
        return str(bound.detail + offset)
    return printer.text(bound) + f" + {offset}" * bool(offset)
