"""Users' names as C++ identifiers."""

import re
from collections.abc import Iterable

_KEYWORDS = """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t
char16_t char32_t class compl concept const consteval constexpr constinit const_cast continue
co_await co_return co_yield decltype default delete do double dynamic_cast else enum explicit export
extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
nullptr operator or or_eq private protected public register reinterpret_cast requires return short
signed sizeof static static_assert static_cast struct switch template this thread_local throw true
try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while xor
xor_eq"""
# Names that the system's headers may define as macros, and those that generated code relies on.
_MACROS = """alloca assert assert_perror errno i386 issubnormal linux math_errhandling offsetof
sched_priority st_atime st_ctime st_mtime stderr stdin stdout strdupa strndupa unix"""
_MACRO_FAMILIES = (
    r"[bl]e\d\dtoh|hto[bl]e\d\d|va_(arg|copy|end|start)|timer(add|clear|cmp|isset|sub)"
    r"|pthread_cleanup_\w+|cuda[A-Z]\w+|s[ai]_\w+"
)
_RELIED_ON = "at c10 int64_t native opmint std torch"
_RESERVED = frozenset(f"{_KEYWORDS} {_MACROS} {_RELIED_ON}".split())
_MAY_BE_MACRO = re.compile(rf"(__|_[A-Z]|[A-Z]).*(?<!_)|__.*|{_MACRO_FAMILIES}")
_CAPITALISED = re.compile("[A-Z][a-z][A-Za-z0-9_]*")

IDENTIFIER = re.compile("[A-Za-z_][A-Za-z0-9_]*")


def is_reserved(name: str) -> bool:
    """Whether `name` may be a keyword or a macro. Any name in capitals may."""
    return name in _RESERVED or bool(_MAY_BE_MACRO.fullmatch(name))


def cpp_name(name: str) -> str:
    """`name` itself where C++ can have it, and otherwise with `_` added."""
    if name.isascii() and name.isidentifier() and name.islower() and not is_reserved(name):
        return name
    name = re.sub(r"[^A-Za-z0-9_]", lambda match: f"u{ord(match[0]):04x}", name)
    if re.match("__|_[A-Z]", name):
        return f"v{name}"
    return f"{name}_" if is_reserved(name) else name


def function_name(name: str) -> str:
    """An operator's name in the C++ API. Mixed case is kept, since macros are not named so."""
    return name if _CAPITALISED.fullmatch(name) and "_" not in name else cpp_name(name)


def is_kernel_name(name: str) -> bool:
    """Whether a hand-written kernel can have it. It stands in a namespace of its own."""
    is_plain = IDENTIFIER.fullmatch(name) and function_name(name) == name
    return bool(is_plain or name == "std" or _CAPITALISED.fullmatch(name))


class Namer:
    """Hands out identifiers that differ from each other."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._counts: dict[str, int] = {}

    def __call__(self, wish: str) -> str:
        name = stem = cpp_name(wish)
        while name in self._taken:
            self._counts[stem] = self._counts.get(stem, 1) + 1
            name = f"{stem.rstrip('_')}_{self._counts[stem]}"
        self._taken.add(name)
        return name
