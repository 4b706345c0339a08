"""Reads a registry, and reports everything that is wrong with it at once."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..diagnostics import (
    Diagnostic,
    InputError,
    Mistake,
    Position,
    SourceFile,
    read_source,
    suggest,
)
from ..names import function_name
from ..schema.model import Argument, Return
from ..schema.options import OPTION_NAMES, OUT
from ..schema.types import concrete
from .define import check_default_dtype, define
from .derive import derive
from .entry import Entry, read_entries
from .examples import examples_of
from .forward import Forward, check_items, compose, unchanged
from .keys import DEFINING_KEYS
from .model import Operator, Refusal, Registry
from .namespace import namespace_problem
from .signature import has_self, option_defaults
from .traits import internal_feature, traits_of
from .tree import Sequence, parse_tree

MAX_FORWARDS = 16


def load_registry(path: Path) -> Registry:
    """Raises `InputError`."""
    return parse_registry(read_source(path))


def parse_registry(file: SourceFile) -> Registry:
    tree = parse_tree(file)
    if tree is None:
        return Registry((), "")
    if not isinstance(tree, Sequence):
        remedy = "Start each entry with `- func:`."
        raise InputError([tree.error("a registry is a list of entries", remedy)])
    errors: list[Diagnostic] = []
    entries = read_entries(tree.items, errors)
    resolver = _Resolver(entries)
    found: list[Operator | Refusal] = []
    for entry in entries:
        operator = resolver.operator(entry)
        derived = derive(entry, operator) if entry.schema.name else []
        reason = internal_feature(entry)
        for form in [operator, *derived] if operator else []:
            if isinstance(form, Operator) and reason:
                form = Refusal((form.schema.name, form.schema.full_name), reason)
            found.append(form)
    operators = [each for each in found if isinstance(each, Operator)]
    errors += _duplicates(operators, entries) + _shared_kernels(operators)
    namespace = _namespace(entries, errors)
    if errors:
        raise InputError(errors)
    refusals = tuple(each for each in found if isinstance(each, Refusal))
    return Registry(tuple(operators), namespace, refusals, len(entries))


class _Resolver:
    """Turns entries into operators, following forwards in any order."""

    def __init__(self, entries: list[Entry]) -> None:
        self._entries = {entry.schema.full_name: entry for entry in reversed(entries)}
        self._steps: dict[Entry, int] = {}
        self._done: dict[Entry, Operator | None] = {}
        self._open: list[Entry] = []

    def operator(self, entry: Entry) -> Operator | None:
        """None after an error that leaves nothing to build on."""
        if entry not in self._done:
            self._open.append(entry)
            doc = entry.text("doc")
            make = self._forwarding if "forward" in entry.fields else self._defining
            operator = make(entry, doc.value.strip() if doc else "")
            if examples := examples_of(entry):
                operator = operator and replace(operator, examples=examples)
            self._done[entry] = operator
            self._open.pop()
            if operator and operator.is_factory:
                check_default_dtype(entry, operator.definition)
        return self._done[entry]

    def _defining(self, entry: Entry, doc: str) -> Operator | None:
        definition, schema, traits = define(entry), entry.schema, traits_of(entry)
        if not entry.sound:
            return None
        bindings, defaults = (
            ({}, {}) if not entry.is_factory else (unchanged(schema), option_defaults(schema))
        )
        position = entry.func.position
        return Operator(
            schema, doc, definition, bindings, defaults, position, traits, entry.is_factory
        )

    def _forwarding(self, entry: Entry, doc: str) -> Operator | None:
        for key in (*DEFINING_KEYS, "dispatch"):
            if key in entry.fields:
                message = f"an entry with `forward` takes its `{key}` from its target"
                entry.errors.append(entry.fields[key][0].error(message, "Remove one of the two."))
        text, schema, traits = entry.text("forward"), entry.schema, traits_of(entry)
        if not text:
            return None
        try:
            forward = Forward(text.value)
            target = self._target(entry, forward.target)
            if not target or not entry.sound:
                return None
            bindings = compose(target.bindings, forward.bind(schema, target.schema))
            check_items(target.definition, bindings)
        except Mistake as mistake:
            entry.errors.append(text.locate(mistake))
            return None
        # What `self` or `out` decides is not inherited.
        decided = OPTION_NAMES if has_self(schema) or schema.argument(OUT.name) else ()
        inherited = {name: value for name, value in target.defaults.items() if name not in decided}
        defaults = inherited | option_defaults(schema)
        position = entry.func.position
        doc, definition = doc or target.doc, target.definition
        return Operator(
            schema, doc, definition, bindings, defaults, position, traits, source=target
        )

    def _target(self, entry: Entry, name: str) -> Operator | None:
        found = self._entries.get(name)
        if not found:
            otherwise = "Name an entry's `func`, with its overload, and not one of `autogen`."
            raise Mistake(0, f"no entry is named `{name}`", suggest(name, self._entries, otherwise))
        can_follow = found not in self._open and len(self._open) <= MAX_FORWARDS
        target = self.operator(found) if can_follow else None
        self._steps[entry] = self._steps.get(found, 0) + 1
        if not can_follow or (target and self._steps[entry] > MAX_FORWARDS):
            message = f"these forwards go in a circle, or on for more than {MAX_FORWARDS} steps"
            raise Mistake(0, message, "Forward to an entry with a `kernel` or a `dispatch`.")
        if target and (not target.is_factory or internal_feature(found)):
            raise Mistake(0, f"`{name}` is no factory that opmint generates", "Forward to one.")
        if target and target.has_out:
            raise Mistake(0, f"`{name}` is an `out=` form", "Forward to the factory itself.")
        return target


def _duplicates(operators: list[Operator], entries: list[Entry]) -> list[Diagnostic]:
    errors = []
    declared = {(each.position, each.schema.full_name) for each in operators}
    declared |= {
        (each.func.position, each.schema.full_name) for each in entries if each.schema.name
    }
    first_at: dict[str, Position] = {}
    for position, name in sorted(declared, key=lambda pair: (pair[0].offset, pair[1])):
        if first_at.setdefault(name, position) != position:
            remedy = f"Remove one, or give it an overload name. The first is at {first_at[name]}."
            errors.append(Diagnostic(position, f"`{name}` is defined twice", remedy))
    reported = {error.position for error in errors}
    by_signature: dict[tuple[object, ...], Operator] = {}
    for operator in operators:
        schema = operator.schema
        # As C++ sees it, where `f.out` is `f_out`, and takes `out` first.
        ordered = sorted(schema.arguments, key=lambda each: each not in schema.outs)
        types = [(concrete(each.type).plain, each.type.optional) for each in ordered]
        name = function_name(schema.name + "_out" * bool(schema.outs))
        written = [each.type.is_mutable for each in ordered] if name.endswith("_out") else []
        first = by_signature.setdefault((name, *types, *written), operator)
        if first is not operator and operator.position not in reported:
            message = f"`{schema.full_name}` has the argument types of `{first.schema.full_name}`"
            remedy = (
                f"Callers could not tell them apart: rename one. The first is at {first.position}."
            )
            errors.append(Diagnostic(operator.position, message, remedy))
    return errors


def _shared_kernels(operators: list[Operator]) -> list[Diagnostic]:
    """C++ cannot tell two functions apart by their results alone."""
    errors = []
    users: dict[tuple[object, ...], Operator] = {}
    for operator in (each for each in operators if not each.source):
        schema = operator.schema
        for kernel in dict.fromkeys(operator.definition.dispatch.values()):
            first = users.setdefault((kernel, *_forms(schema.arguments)), operator)
            if first is not operator and _forms(first.schema.returns) != _forms(schema.returns):
                message = f"`{kernel}` has another result for `{first.schema.full_name}`"
                errors.append(Diagnostic(operator.position, message, "Rename one of the kernels."))
    return errors


def _forms(typed: Iterable[Argument | Return]) -> list[tuple[str, bool, bool]]:
    types = (each.type for each in typed)
    return [(concrete(each).plain, each.optional, each.is_mutable) for each in types]


def _namespace(entries: list[Entry], errors: list[Diagnostic]) -> str:
    prefixed = [entry for entry in entries if entry.schema.namespace]
    if not prefixed:
        return ""
    first, namespace = prefixed[0].func, prefixed[0].schema.namespace
    if problem := namespace_problem(namespace):
        errors.append(first.error(problem, "Choose another namespace."))
    for entry in prefixed:
        if entry.schema.namespace != namespace:
            message = f"`{entry.schema.namespace}` is a second namespace"
            remedy = f"A registry has one, and {first.position} gives `{namespace}`."
            errors.append(entry.func.error(message, remedy))
    return namespace
