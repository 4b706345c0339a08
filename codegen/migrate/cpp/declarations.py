"""The variables and functions that a file declares, and which of them a name refers to."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from ..edits import Span
from .calls import NAMES, is_member, parts_of, whole_name
from .program import torch_headers
from .unit import Unit, ancestors, field, remembered, span_of

PARAMETERS = (
    "parameter_declaration",
    "optional_parameter_declaration",
    "variadic_parameter_declaration",
)
FUNCTIONS = ("function_definition", "lambda_expression")
_DECLARATIONS = ("declaration", "field_declaration", "template_instantiation")
_OWNERS = frozenset((*PARAMETERS, *_DECLARATIONS, "for_range_loop", "function_definition"))
# Declarators whose inner declarator has no field name.
_WRAPPERS = ("reference_declarator", "structured_binding_declarator", "variadic_declarator")
_STATEMENTS = (f"{each}_statement" for each in ("compound", "for", "if", "while", "switch"))
_BLOCKS = frozenset((*FUNCTIONS, *_STATEMENTS, "for_range_loop", "catch_clause"))
_CLASSES = ("class_specifier", "struct_specifier", "union_specifier")


@dataclass(frozen=True, eq=False)
class Variable:
    unit: Unit
    name: str
    token: Node
    declaration: Node
    # The types of the declarators around the name.
    shape: frozenset[str]
    # What it is made from: `= a`, `(a, b)` or `{a, b}`. For a loop's variable, the range.
    initializer: tuple[Node, ...]
    # None for a member, and outside functions.
    scope: Span | None

    @cached_property
    def specifiers(self) -> str:
        return specifiers_of(self.unit, self.declaration)

    @cached_property
    def span(self) -> Span:
        return span_of(self.declaration)

    @property
    def is_reference(self) -> bool:
        return "reference_declarator" in self.shape

    @cached_property
    def is_const(self) -> bool:
        is_pointer = "pointer_declarator" in self.shape
        return not is_pointer and bool(re.match(r"[^<]*\bconst|.*\bconst\s*$", self.specifiers))

    @cached_property
    def is_automatic(self) -> bool:
        """Whether each call of its function has its own."""
        return bool(self.scope) and not re.search(
            r"\b(static|thread_local|extern)\b", self.specifiers
        )


@dataclass(frozen=True, eq=False)
class Function:
    unit: Unit
    name: str
    token: Node
    declaration: Node
    declarator: Node

    @cached_property
    def parameters(self) -> list[Node]:
        listed = field(self.declarator, "parameters").named_children
        return [each for each in listed if self.unit.text(each) != "void"]

    @property
    def body(self) -> Node | None:
        return self.declaration.child_by_field_name("body")

    @property
    def head(self) -> Span:
        return Span(self.declaration.start_byte, self.declarator.end_byte)

    @cached_property
    def owner(self) -> Node | None:
        """The class in whose body it stands, unless as a friend."""
        if (self.declaration.parent or self.declaration).type == "friend_declaration":
            return None
        return next((each for each in ancestors(self.declaration) if each.type in _CLASSES), None)

    @cached_property
    def is_internal(self) -> bool:
        """Whether other files cannot call it."""
        spaces = (
            each for each in ancestors(self.declaration) if each.type == "namespace_definition"
        )
        is_static = "static" in self.returns and not self.owner
        return is_static or any(not each.child_by_field_name("name") for each in spaces)

    @property
    def may_be_member(self) -> bool:
        return bool(self.owner) or "::" in self.unit.text(whole_name(self.token))

    @cached_property
    def returns(self) -> str:
        """With its specifiers."""
        return self.unit.code[self.declaration.start_byte : whole_name(self.token).start_byte]

    @cached_property
    def scope(self) -> tuple[str, ...]:
        qualifier = parts_of(self.unit.text(whole_name(self.token)))[:-1]
        return (*scope_at(self.unit, self.token.start_byte), *qualifier)


def specifiers_of(unit: Unit, declaration: Node) -> str:
    """The text before the first declarator: the type, with `const` and the like."""
    end = declaration.child_by_field_name("declarator") or declaration.child_by_field_name("left")
    text = unit.code[declaration.start_byte : end.start_byte if end else declaration.end_byte]
    is_loop = declaration.type == "for_range_loop"
    return text.partition("(")[2] if is_loop else text.partition("=")[0].rstrip()


def scope_at(unit: Unit, offset: int) -> tuple[str, ...]:
    """The namespaces and classes around a place, outermost first. `void my::f()` is in `my`."""
    names: tuple[str, ...] = ()
    for node in ancestors(unit.node_at(offset)):
        is_scope = node.type == "namespace_definition" or node.type in _CLASSES
        if is_scope and (name := node.child_by_field_name("name")):
            names = (*parts_of(unit.text(name)), *names)
        elif node.type == "function_definition" and offset >= field(node, "body").start_byte:
            declarator = unit.text(field(node, "declarator")).partition("(")[0]
            names = (*parts_of(declarator.lstrip("*& "))[:-1], *names)
    return names


@remembered()
def is_in_class(unit: Unit, offset: int) -> bool:
    """Whether members can be named there without an object. If the tree is broken, they may."""
    is_in_function = False
    for node in ancestors(unit.node_at(offset)):
        if node.type == "function_definition":
            is_in_function = True
            if "::" in unit.text(field(node, "declarator")).partition("(")[0]:
                return True
        elif node.type in _CLASSES:
            return True
    return not is_in_function


@remembered()
def declared_at(unit: Unit, offset: int) -> Variable | Function | None:
    """What the word there declares, if anything."""
    if is_member(unit, offset):
        return None
    token = unit.node_at(offset)
    if token.type not in ("identifier", "field_identifier"):
        return None
    node, declarators = whole_name(token), {}
    while (parent := node.parent) and parent.type not in _OWNERS:
        if parent.type == "lambda_capture_initializer" and node == field(parent, "left"):
            return _variable(unit, token, parent, {})
        is_inner = parent.type in _WRAPPERS or node == parent.child_by_field_name("declarator")
        if not is_inner or not parent.type.endswith("declarator"):
            return None
        declarators[parent.type] = node = parent
    if not parent or node not in parent.children_by_field_name("declarator"):
        return None
    called = declarators.get("function_declarator")
    if called and not (parent.type == "declaration" and _block_around(parent)):
        return Function(unit, unit.text(token), token, parent, called)
    # Without a type, a misread statement.
    return (
        _variable(unit, token, parent, declarators) if parent.child_by_field_name("type") else None
    )


def _variable(unit: Unit, token: Node, owner: Node, declarators: dict[str, Node]) -> Variable:
    value = owner.child_by_field_name("right")
    if "function_declarator" in declarators:
        value = field(declarators["function_declarator"], "parameters")
    elif holder := declarators.get("init_declarator", owner):
        value = value or holder.child_by_field_name("value")
    initializer: tuple[Node, ...] = (value,) if value else ()
    if value and value.type in ("argument_list", "parameter_list"):
        initializer = tuple(value.named_children)
    block = owner if owner.type == "for_range_loop" else _block_around(owner)
    scope = span_of(block) if block else None
    if owner.type in PARAMETERS and not (block and block.type in (*FUNCTIONS, "catch_clause")):
        scope = span_of(owner)
    elif not block and (macro := unit.macro_at(token.start_byte)):
        scope = macro.body
    name = unit.text(token)
    return Variable(unit, name, token, owner, frozenset(declarators), initializer, scope)


def _block_around(node: Node) -> Node | None:
    for each in ancestors(node):
        if each.type in _BLOCKS:
            return each
        if each.type == "field_declaration_list":
            break
    return None


@remembered()
def declarations(unit: Unit, name: str) -> list[Variable | Function]:
    return [each for offset in unit.uses(name) if (each := declared_at(unit, offset))]


@remembered()
def _locals(unit: Unit, name: str) -> list[Variable]:
    return [each for each in declarations(unit, name) if isinstance(each, Variable) and each.scope]


@remembered()
def non_locals(unit: Unit, name: str) -> tuple[Variable, ...]:
    """The visible members and globals of that name, of whatever class or namespace."""
    found = (each for home in torch_headers(unit) for each in declarations(home, name))
    return tuple(each for each in found if isinstance(each, Variable) and not each.scope)


@remembered()
def functions_named(unit: Unit, name: str) -> list[Function]:
    found = (each for home in torch_headers(unit) for each in declarations(home, name))
    return [each for each in found if isinstance(each, Function)]


def resolve(unit: Unit, name: str, offset: int) -> tuple[Variable, ...]:
    """The variables that the name may mean there: several, if `#if` or its class decides."""
    found: list[Variable] = []
    variables = _locals(unit, name)
    index = bisect_right(variables, offset, key=lambda each: each.token.start_byte)
    earliest = function_around(unit, offset).start if index else 0
    while index and variables[index - 1].token.start_byte >= earliest:
        index -= 1
        variable = variables[index]
        if variable.scope and offset < variable.scope.end:
            found.append(variable)
            if offset < unit.branch_at(variable.token.start_byte).end:
                return tuple(found)
    # A free name in a macro means whatever it means where the macro is used.
    outer = () if unit.macro_at(offset) else non_locals(unit, name)
    if outer and not is_in_class(unit, offset):
        outer = tuple(each for each in outer if each.declaration.type != "field_declaration")
    return (*found, *outer)


def variables_of(unit: Unit, node: Node) -> tuple[Variable, ...]:
    """Those that an expression may name."""
    if node.type not in NAMES:
        return ()
    *qualifier, name = parts_of(unit.text(node))
    return non_locals(unit, name) if qualifier else resolve(unit, name, node.start_byte)


def local_of(unit: Unit, node: Node) -> Variable | None:
    variables = variables_of(unit, node)
    return variables[0] if len(variables) == 1 and variables[0].scope else None


@remembered()
def function_around(unit: Unit, offset: int) -> Span:
    """The outermost function or macro around a place. Failing that, the declaration it is in."""
    if macro := unit.macro_at(offset):
        return macro.body
    found = node = unit.node_at(offset)
    for each in ancestors(node):
        if each.type in _BLOCKS or each.type in _OWNERS:
            found = each
    return span_of(found)
