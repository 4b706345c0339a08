"""Lowers random draws. Each is a pure function of a seed, its place in the text and an element."""

from .arithmetic import Arithmetic
from .ir import Kind, Node


def draw(op: str, do: Arithmetic, *limits: Node) -> Node:
    graph = do.graph
    seed = graph.given("seed", Kind.SEED)
    stream = graph.on_device("stream", Kind.STREAM, seed, graph.next_draw(), *graph.counters)
    kind = Kind.INT if limits else Kind.FLOAT
    return graph.make(op, kind, stream, graph.position, *limits, fails=bool(limits))


def randrange(do: Arithmetic, *args: Node) -> Node:
    low, high = (do.integer(each) for each in [do.graph.constant(0), *args][-2:])
    do.insist(do.compare("lt", low, high), "empty range for randrange(", low, ", ", high, ")")
    return draw("randrange", do, low, high)


def kept_below_one(do: Arithmetic, stored: Node) -> Node:
    """`stored`, where no `uniform()` that reaches it unchanged can round up to 1."""
    done: dict[Node, Node] = {}
    pending = [stored]
    while pending:
        node = pending[-1]
        parts = {"select": node.args[1:], "complex": node.args}.get(node.op, ())
        if waiting := [part for part in parts if part not in done]:
            pending += waiting
            continue
        done[pending.pop()] = _rebuilt(do, node, [done[part] for part in parts])
    return done[stored]


def _rebuilt(do: Arithmetic, node: Node, parts: list[Node]) -> Node:
    graph = do.graph
    if node.op == "uniform":
        eps = do.to_float(graph.given("limit", Kind.INT | Kind.FLOAT, detail="eps"))
        highest = do.binary("sub", graph.constant(1), do.binary("div", eps, graph.constant(2)))
        graph.names.setdefault(highest, "below_one")
        return do.extreme("min", node, highest)
    if not parts or tuple(parts) == node.args[-2:]:
        return node
    return graph.make(node.op, node.kind, *node.args[:-2], *parts, fails=False)
