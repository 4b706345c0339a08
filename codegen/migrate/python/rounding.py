"""Whether making given values in one dtype is the same as making them in another, and casting."""

import math

from ...schema.enums import DTYPES, Dtype
from .creation import Creation
from .values import Number


def casts_alike(creation: Creation, targets: tuple[Dtype, ...]) -> bool:
    """No dtype at all, as the source or the target, stands for every dtype."""
    sources = creation.dtypes
    names = {each.name for each in sources}
    target = targets[0].name if len(targets) == 1 else None
    is_range = creation.name == "arange"
    if names == {target} or (is_range and (names, target) == ({"int64"}, "float64")):
        return True
    # One rounding to float32 either way, short of an overflow.
    is_single = (
        target == "float32" and bool(names) and names <= {"float32", "float64"} and not is_range
    )
    if creation.numbers is None:
        return is_single and len(names) > 1
    if is_range:
        return all(
            each.group in ("integral", "floating")
            and not each.enumerator.startswith("UInt")
            and _counts_to(each, number)
            for each in (*(sources or DTYPES), *(targets or DTYPES))
            for number in creation.numbers
        )
    return all(
        (is_single or all(_holds(each, number) for each in sources or DTYPES))
        and all(_takes(each, number) for each in targets or DTYPES)
        for number in creation.numbers
    )


def _takes(dtype: Dtype, number: Number) -> bool:
    """A factory refuses what a cast would wrap around or make infinite."""
    if dtype.group == "bool":
        return not math.isnan(number)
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
    """Whether it has every integer from zero to the number."""
    low, high, eps = dtype.limits
    return low <= number <= high and (dtype.group == "integral" or abs(number) <= 1 / eps)
