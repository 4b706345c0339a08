"""Lowers the read of a tensor's element into checks and an offset.

The offset is plain arithmetic, so it is hoisted and bounded like any other.
"""

from .graph import Misuse
from .ir import Kind, Node
from .values import Items, StarIndex, TensorArgument, Value, Values


def shape_of(do: Values, tensor: TensorArgument) -> Node:
    return do.graph.given("shape", Kind.INTS, detail=tensor.name)


def spread(value: Value) -> list[Value]:
    """The indices that `*value` stands for."""
    if isinstance(value, Items):
        return list(value.items)
    if isinstance(value, StarIndex):
        return [value]
    raise Misuse("`*` needs a tuple of indices here", "Write each index, as in `t[a[0], a[1]]`.")


def read(do: Values, tensor: TensorArgument, indices: list[Node | StarIndex]) -> Node:
    graph, name = do.graph, tensor.name
    shape = shape_of(do, tensor)
    strides = graph.given("strides", Kind.INTS, detail=name)
    starts = [graph.constant(0)]
    for index in indices:
        count = graph.constant(1) if isinstance(index, Node) else do.length(index)
        starts.append(do.binary("add", starts[-1], count))
    rank = do.length(shape)
    do.insist(
        do.compare("eq", rank, starts[-1]),
        *(f"`{name}` must have ", starts[-1], " dimension(s), but has ", rank),
    )
    terms = [
        _along(do, name, shape, strides, start, index)
        if isinstance(index, Node)
        else _across(do, name, start, index)
        for start, index in zip(starts, indices, strict=False)
    ]
    # Outer indices first, so that their sum leaves the inner loop.
    offset, *others = sorted(terms, key=lambda term: term.stage) or starts
    for term in others:
        offset = do.binary("add", offset, term)
    elements = graph.given("elements", Kind.ELEMENTS, detail=name)
    is_integer = graph.given("integers", Kind.BOOL, detail=name)
    return graph.on_device("read", Kind.INT | Kind.FLOAT, elements, offset, is_integer)


def _along(do: Values, name: str, shape: Node, strides: Node, dimension: Node, index: Node) -> Node:
    size, stride = (do.number(do.item(each, dimension)) for each in (shape, strides))
    inside, place = do.is_inside(index, size), index
    if not do.graph.is_natural(index):
        # Written without a branch, so that its bounds are those of the dimension.
        place = do.graph.make("wrapped", Kind.INT, index, size, fails=False)
    do.insist(
        inside,
        *("index ", index, " is out of bounds for dimension ", dimension),
        *(f" of `{name}`, whose size is ", size),
    )
    return do.binary("mul", place, stride)


def _across(do: Values, name: str, first: Node, index: StarIndex) -> Node:
    graph = do.graph
    shape, strides = (graph.given(op, Kind.INTS, detail=name) for op in ("shape", "strides"))
    walk = graph.make("walk", Kind.WALK, index.sizes, shape, strides, first, fails=False)
    offset = graph.make("offset", Kind.INT, walk, index.position, fails=True)
    graph.check(offset)
    return offset
