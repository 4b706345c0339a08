"""Whether making given values in one dtype is the same as making them in another, and casting."""

import math
import re

from ...schema.enums import DTYPES, Dtype
from .creation import Creation
from .values import Number
from .vocabulary import Nature

_NO_ZERO = "float8_e8m0fnu"
_NO_CAST = re.compile(r"float4_\w+|qu?int\w+|bit\w*|u?int[1-7]")
_NO_EYE = ("uint16", "uint32", "uint64", "complex32", "chalf")


def keeps_dtype(creation: Creation, targets: tuple[Dtype, ...]) -> bool:
    """Whether the cast surely does nothing."""
    return len(targets) == 1 and creation.dtypes == targets


def casts_alike(creation: Creation, targets: tuple[Dtype, ...], text: str) -> bool:
    """`text` is that of the file."""
    if keeps_dtype(creation, targets):
        return True
    if any(_NO_CAST.fullmatch(each.name) for each in (*creation.dtypes, *targets)):
        return False
    if any(_is_refused(creation, each) for each in targets) or _may_lose_zero(creation, text):
        return False
    if creation.nature != Nature.GIVEN:
        return creation.nature == Nature.CONSTANT
    return _given_alike(creation, _tabled(creation.dtypes), _tabled(targets))


def _is_refused(creation: Creation, dtype: Dtype) -> bool:
    """By the factory, though a cast can give it."""
    if creation.name.endswith("tensor") and dtype.name == "uint64":
        return any(isinstance(each, float) for each in creation.numbers or ())
    return creation.name == "eye" and dtype.name in _NO_EYE


def _may_lose_zero(creation: Creation, text: str) -> bool:
    """A dtype that cannot be traced may be the one without a zero, in a file that names that."""
    if re.search("ones|empty", creation.name):
        return False
    if creation.dtypes:
        return any(each.name == _NO_ZERO for each in creation.dtypes)
    return (creation.has("dtype") or creation.has_prototype) and _NO_ZERO in text


def _tabled(dtypes: tuple[Dtype, ...]) -> tuple[Dtype, ...]:
    return tuple(each for each in dtypes if each in DTYPES)


def _given_alike(
    creation: Creation, sources: tuple[Dtype, ...], targets: tuple[Dtype, ...]
) -> bool:
    """No dtype at all, as the source or the target, stands for every dtype."""
    numbers = creation.numbers
    made, wanted = ({each.name for each in dtypes} for dtypes in (sources, targets))
    if creation.name == "arange":
        if (made, wanted) == ({"int64"}, {"float64"}):
            return True
        dtypes = (*(sources or DTYPES), *(targets or DTYPES))
        return numbers is not None and all(_counts_to(a, b) for a in dtypes for b in numbers)
    # One rounding to float32 either way, short of an overflow.
    is_single = wanted == {"float32"} and bool(made) and made <= {"float32", "float64"}
    if numbers is None:
        return is_single and len(made) > 1
    is_exact = is_single or all(_holds(a, b) for a in sources or DTYPES for b in numbers)
    return is_exact and all(_takes(a, b) for a in targets or DTYPES for b in numbers)


def _takes(dtype: Dtype, number: Number) -> bool:
    """A factory refuses what a cast would wrap around or make infinite."""
    if dtype.group == "bool":
        return abs(number) < 2**63
    if isinstance(number, float) and not math.isfinite(number):
        return dtype.group != "integral"
    # An int reaches a float by way of float64.
    is_rounded_once = dtype.group == "integral" or isinstance(number, float) or abs(number) <= 2**24
    return dtype.limits[0] <= number <= dtype.limits[1] and is_rounded_once


def _holds(dtype: Dtype, number: Number) -> bool:
    """Exactly."""
    if isinstance(number, float) and not math.isfinite(number):
        return dtype.group in ("floating", "complex")
    low, high, eps = dtype.limits
    if not low <= number <= high:
        return False
    if dtype.group in ("bool", "integral"):
        return number == int(number) and math.copysign(1, number) == (-1 if number < 0 else 1)
    fraction, exponent = math.frexp(number)
    return (
        float(number) == number
        and (fraction * 2 / eps).is_integer()
        and exponent > 2 - math.frexp(high)[1]
    )


def _counts_to(dtype: Dtype, number: Number) -> bool:
    """Whether `arange` has this dtype, and that has every integer from zero to the number."""
    low, high, eps = dtype.limits
    is_known = dtype.group in ("integral", "floating") and not dtype.enumerator.startswith("UInt")
    return (
        is_known and low <= number <= high and (dtype.group == "integral" or abs(number) <= 1 / eps)
    )
