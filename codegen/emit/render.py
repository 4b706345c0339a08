"""Fills templates."""

from functools import cache

import jinja2

from ..resources import TEMPLATES
from . import cpp

CPP_SUFFIXES = (".h", ".cpp", ".cuh", ".cu")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(string=cpp.string, comment=cpp.comment)
    return environment


def render(name: str, /, **values: object) -> str:
    """The text of the template `name`, given without its `.j2`."""
    text = _environment().get_template(f"{name}.j2").render(values)
    return cpp.fold(text) if name.endswith(CPP_SUFFIXES) else text


def statements(macro: str, /, **values: object) -> tuple[str, ...]:
    """The lines of a macro of backends.j2."""
    text = getattr(_environment().get_template("backends.j2").module, macro)(**values)
    return tuple(filter(None, text.split("\n")))
