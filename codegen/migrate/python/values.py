"""What can be told of an expression's value from its form, its bindings and their annotations."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import libcst as cst
from libcst.metadata import Assignment, ImportAssignment

from .kinds import CLASSES, FUNCTIONS, KEEP_A_TENSOR, SETTINGS, TENSOR_METHODS, Kind
from .module import Module
from .program import Namesake
from .vocabulary import FACTORIES, dtype_named

type Number = bool | int | float

_LITERALS: dict[type[cst.CSTNode], Kind] = {
    cst.Integer: Kind.INT,
    cst.Float: Kind.FLOAT,
    cst.SimpleString: Kind.STRING,
    cst.FormattedString: Kind.STRING,
    cst.ConcatenatedString: Kind.STRING,
    cst.List: Kind.SEQUENCE,
    cst.ListComp: Kind.SEQUENCE,
    cst.Tuple: Kind.SEQUENCE,
    cst.Dict: Kind.OTHER,
}
_PLAIN = frozenset(
    f"torch.{each}" for each in FACTORIES if not each.endswith(("_like", "as_tensor", "normal"))
)
# What pandas counts with `size()`.
_GROUPED = re.compile(r"\.(?:groupby|resample)\s*\(")
_WHOLE_OPERATORS = (cst.Add, cst.Subtract, cst.Multiply, cst.FloorDivide, cst.Modulo)
_WHOLE_UPDATES = (cst.AddAssign, cst.SubtractAssign, cst.MultiplyAssign, cst.FloorDivideAssign)


def _agreed(kinds: Iterable[Kind | None]) -> Kind | None:
    distinct = set(kinds)
    if distinct == {Kind.DEVICE, Kind.STRING}:
        return Kind.DEVICE
    return distinct.pop() if len(distinct) == 1 else None


def _is_none(node: cst.CSTNode | None) -> bool:
    return isinstance(node, cst.Name) and node.value == "None"


def _is_optional(module: Module, annotation: cst.Annotation | None) -> bool:
    return bool(
        annotation and re.search(r"\b(?:Optional|None)\b", module.code(annotation.annotation))
    )


def method_of(node: cst.CSTNode | None) -> tuple[cst.BaseExpression, str] | None:
    """For `x.name(...)`, `x` and the name."""
    if isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute):
        return node.func.value, node.func.attr.value
    return None


class Values:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._optional: dict[frozenset[Assignment], bool] = {}
        self._of_bindings: dict[frozenset[Assignment], Kind | None] = {}

    def kind(self, node: cst.BaseExpression) -> Kind | None:
        """None where it cannot be told."""
        match node:
            case cst.Name(value="True" | "False"):
                return Kind.BOOL
            case cst.Name():
                return self._of_name(node)
            case cst.Call():
                return self._of_call(node)
            case cst.Attribute():
                return self._of_attribute(node)
            case cst.Subscript(slice=[cst.SubscriptElement(slice=index)]):
                owner = self.kind(node.value)
                if isinstance(index, cst.Slice) or owner == Kind.TENSOR:
                    return owner
                is_item = isinstance(index, cst.Index) and self.kind(index.value) != Kind.OTHER
                return Kind.INT if is_item and self._is_shape(node.value) else None
            case cst.IfExp():
                return _agreed(map(self.kind, (node.body, node.orelse)))
            case cst.UnaryOperation(operator=cst.Minus() | cst.Plus()):
                return self.kind(node.expression)
            case cst.BinaryOperation():
                return self._of_operation(node)
        return _LITERALS.get(type(node))

    def _is_shape(self, node: cst.BaseExpression) -> bool:
        """A tensor's or an array's."""
        is_attribute = isinstance(node, cst.Attribute) and node.attr.value == "shape"
        return is_attribute or self.kind(node) == Kind.SIZE

    def _of_operation(self, node: cst.BinaryOperation) -> Kind | None:
        left = self.kind(node.left)
        kinds = {left, self.kind(node.right)}
        if left == Kind.STRING and isinstance(node.operator, cst.Add | cst.Modulo):
            return Kind.STRING
        if Kind.TENSOR in kinds:
            return Kind.TENSOR
        if kinds == {Kind.INT} and isinstance(node.operator, _WHOLE_OPERATORS):
            return Kind.INT
        if kinds <= {Kind.INT, Kind.FLOAT} and isinstance(
            node.operator, (*_WHOLE_OPERATORS, cst.Divide)
        ):
            return Kind.FLOAT
        is_repeated = isinstance(node.operator, cst.Multiply) and isinstance(node.left, cst.List)
        if kinds in ({Kind.SEQUENCE}, {Kind.SEQUENCE, Kind.INT}) or (
            is_repeated and kinds == {Kind.SEQUENCE, None}
        ):
            return Kind.SEQUENCE
        return Kind.ARRAY if Kind.ARRAY in kinds and None not in kinds else None

    def _of_attribute(self, node: cst.Attribute) -> Kind | None:
        module, _, name = self._module.names.meaning(node).rpartition(".")
        if module == "torch" and dtype_named(name):
            return Kind.DTYPE
        if module == "torch":
            return Kind.FLOAT if name in ("inf", "nan", "pi") else None
        if module == "math":
            return Kind.FLOAT
        if node.attr.value in ("shape", "data", "T") and self.kind(node.value) == Kind.TENSOR:
            return Kind.SIZE if node.attr.value == "shape" else Kind.TENSOR
        return {"device": Kind.DEVICE, "ndim": Kind.INT}.get(node.attr.value)

    def _of_call(self, node: cst.Call) -> Kind | None:
        meaning = self._module.names.meaning(node.func)
        if meaning in ("builtins.min", "builtins.max") and len(node.args) > 1:
            return _agreed(self.kind(each.value) for each in node.args)
        if meaning or not (method := method_of(node)):
            is_own_class = isinstance(node.func, cst.Name) and any(
                isinstance(each.node, cst.ClassDef) and not each.node.bases
                for each in self._module.names.bindings(node.func.value, node)
            )
            return Kind.OTHER if is_own_class else FUNCTIONS.get(meaning)
        receiver, name = method
        if self.may_be_own(node):
            return None
        if name == "size":
            codes = map(self._module.code, self._origins(receiver))
            if self.kind(receiver) != Kind.TENSOR and any(map(_GROUPED.search, codes)):
                return None
            return self._of_size(node.args[0]) if node.args else Kind.SIZE
        if name in ("numel", "dim"):
            return Kind.INT
        if name in TENSOR_METHODS:
            return Kind.TENSOR
        if name in KEEP_A_TENSOR or name.endswith("_") or name == "format":
            owner = self.kind(receiver)
            return owner if owner == (Kind.STRING if name == "format" else Kind.TENSOR) else None
        return Kind.ARRAY if name in ("numpy", "astype") else None

    def _of_size(self, dim: cst.Arg) -> Kind | None:
        """`x.size(None)` is `x.size()`."""
        if _is_none(dim.value):
            return Kind.SIZE
        return None if dim.star or self.shows_none(dim.value) else Kind.INT

    def may_be_own(self, call: cst.Call) -> bool:
        """Whether a call of a tensor's method may reach a function that the program defines."""
        if not (method := method_of(call)):
            return False
        (receiver, name), module = method, self._module
        homes = (True, False) if module.names.meaning(receiver) else (True,)
        forms = (Namesake(name, is_method, bool(call.args)) for is_method in homes)
        return not module.program.namesakes.isdisjoint(forms) and self.kind(receiver) != Kind.TENSOR

    def may_be_subclass(self, tensor: cst.BaseExpression) -> bool:
        """Of `Tensor`, and one that passes its class on. What a factory makes from sizes is not."""
        return self._module.program.has_subclass and not all(
            isinstance(each, cst.Call) and self._module.names.meaning(each.func) in _PLAIN
            for each in self._origins(tensor)
        )

    def shows_none(self, node: cst.BaseExpression) -> bool:
        """Whether the code says that it can be None, in a value, a default or an annotation."""
        return any(
            _is_none(each.default) or _is_optional(self._module, each.annotation)
            if isinstance(each, cst.Param)
            else _is_none(each)
            for each in self._origins(node)
        )

    def _origins(self, node: cst.BaseExpression) -> Iterator[cst.CSTNode]:
        """The expressions and parameters that its value may come from, through names."""
        names = self._module.names
        found: list[cst.CSTNode] = [node]
        for each in found:
            if isinstance(each, cst.IfExp):
                found += (each.body, each.orelse)
            elif isinstance(each, cst.Name) and (bindings := names.bindings(each.value, each)):
                found += {names.assigned(one) or one.node for one in bindings}.difference(found)
                yield from [each] * any(one.node is each for one in bindings)
            else:
                yield each

    def _of_name(self, node: cst.Name) -> Kind | None:
        if node.value in self._module.names.unseen:
            return None
        bindings = self._module.names.bindings(node.value, node)
        if bindings not in self._of_bindings:
            # A value that depends on itself is unknown.
            self._of_bindings[bindings] = None
            updates = {
                each
                for each in bindings
                if isinstance(self._module.parent(each.node), cst.AugAssign)
            }
            kind = _agreed(map(self._of_binding, bindings - updates))
            if all(self._keeps(kind, self._module.parent(each.node)) for each in updates):
                self._of_bindings[bindings] = kind
        return self._of_bindings[bindings]

    def _keeps(self, kind: Kind | None, update: cst.CSTNode | None) -> bool:
        assert isinstance(update, cst.AugAssign)
        return kind == Kind.TENSOR or (
            self.kind(update.value) == kind and isinstance(update.operator, _WHOLE_UPDATES)
        )

    def _of_binding(self, binding: Assignment) -> Kind | None:
        module, node = self._module, binding.node
        if isinstance(binding, ImportAssignment):
            names = (each.name for each in binding.get_qualified_names_for(binding.name))
            is_dtype = all(
                dtype_named(each.removeprefix("torch.")) and "." in each for each in names
            )
            return Kind.DTYPE if is_dtype else None
        parent = module.parent(node)
        value = module.names.assigned(binding)
        if value and (kind := self.kind(value)):
            return kind
        annotated = node if isinstance(node, cst.Param) else parent
        if isinstance(annotated, cst.Param | cst.AnnAssign) and annotated.annotation:
            is_plain = not (isinstance(annotated, cst.Param) and annotated.star)
            return self._of_annotation(annotated.annotation.annotation) if is_plain else None
        if isinstance(parent, cst.For | cst.CompFor) and isinstance(parent.iter, cst.Call):
            return Kind.INT if module.names.meaning(parent.iter.func) == "builtins.range" else None
        # `rows, columns = x.shape`
        if isinstance(parent, cst.Element):
            above = list(module.ancestors(parent))[1:3]
            if isinstance(above[0], cst.AssignTarget) and isinstance(above[1], cst.Assign):
                return Kind.INT if self._is_shape(above[1].value) else None
        return None

    def _of_annotation(self, node: cst.BaseExpression) -> Kind | None:
        """Of a union, only one that may be a device or a dtype says enough."""
        module = self._module
        if isinstance(node, cst.Subscript) and module.names.meaning(node.value) in (
            "builtins.list",
            "typing.List",
        ):
            return Kind.SEQUENCE
        if isinstance(node, cst.Name | cst.Attribute):
            return CLASSES.get(module.names.meaning(node))
        words = set(re.findall(r"\w+", module.code(node)))
        words -= {"torch", "th", "typing", "Optional", "Union", "None"}
        if words - {"str", "int"} == {"device"}:
            return Kind.DEVICE
        return Kind.DTYPE if words == {"dtype"} else None

    def may_be_none(self, node: cst.BaseExpression) -> bool:
        """For a device or a dtype."""
        if isinstance(node, cst.Name):
            bindings = self._module.names.bindings(node.value, node)
            if bindings not in self._optional:
                self._optional[bindings] = True
                self._optional[bindings] = not bindings or any(map(self._may_bind_none, bindings))
            return self._optional[bindings]
        if isinstance(node, cst.Attribute) and self.kind(node.value) != Kind.TENSOR:
            owner = node.value.attr if isinstance(node.value, cst.Attribute) else node.value
            return isinstance(owner, cst.Name) and bool(SETTINGS.fullmatch(owner.value))
        return not isinstance(node, cst.Attribute) and self.kind(node) is None

    def _may_bind_none(self, binding: Assignment) -> bool:
        if isinstance(parameter := binding.node, cst.Param) and parameter.annotation:
            is_plain = isinstance(parameter.annotation.annotation, cst.Name | cst.Attribute)
            return not is_plain or not self._of_binding(binding) or bool(parameter.default)
        value = self._module.names.assigned(binding)
        return not value or self.may_be_none(value)

    def numbers(self, node: cst.BaseExpression) -> tuple[Number, ...] | None:
        """Those of a literal, however it is nested."""
        meaning = self._module.names.meaning
        match node:
            case cst.Integer() | cst.Float():
                return (node.evaluated_value,)
            case cst.Name(value="True" | "False"):
                return (node.value == "True",)
            case cst.UnaryOperation(operator=cst.Minus()):
                return (found := self.numbers(node.expression)) and (-found[0],)
            case cst.Call(args=[cst.Arg(value=cst.SimpleString() as word)]):
                is_special = word.raw_value in ("inf", "-inf", "nan")
                is_float = is_special and meaning(node.func) == "builtins.float"
                return (float(word.raw_value),) if is_float else None
            case cst.Attribute() if meaning(node) in ("math.inf", "torch.inf", "numpy.inf"):
                return (float("inf"),)
            case cst.List() | cst.Tuple():
                parts = [self.numbers(each.value) for each in node.elements]
                return None if None in parts else tuple(chain(*filter(None, parts)))
        return None

    def is_pure(self, node: cst.BaseExpression) -> bool:
        """Whether it may be evaluated twice, or not at all."""
        match node:
            case cst.Attribute() | cst.UnaryOperation():
                return self.is_pure(
                    node.value if isinstance(node, cst.Attribute) else node.expression
                )
            case cst.Subscript(slice=[cst.SubscriptElement(slice=cst.Index(value=index))]):
                return self.is_pure(node.value) and self.is_pure(index)
            case cst.Call() if self._module.names.meaning(node.func) in (
                "torch.device",
                "torch.get_default_dtype",
            ):
                return all(self.is_pure(each.value) for each in node.args)
        return isinstance(node, cst.Name | cst.Integer | cst.Float | cst.SimpleString)
