"""Checks that the options of several detectors share."""

import math
from collections.abc import Collection
from typing import Any

import xarray as xr

from evcat.errors import InputError


def amount(option: str, value: Any, what: str, low: float = 0.0, high: float = math.inf) -> float:
    """A finite number in [low, high]. `what` finishes the sentence "Give ..."."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if isinstance(value, bool) or not (math.isfinite(number) and low <= number <= high):
        raise InputError(f"{option} cannot be {value!r}. Give {what}.")
    return number + 0.0


def smoothing(value: Any) -> float:
    return amount("--smooth", value, "a width of 0 to 1000 cells", high=1000)


def components(u: str | None, v: str | None) -> bool:
    """Whether both components of a vector are named. Refuses one alone."""
    if (u is None) != (v is None):
        raise InputError("Give both --u and --v (u= and v= in Python), or neither.")
    return u is not None


def only_other(dataset: xr.Dataset, named: Collection[str]) -> str | None:
    """The one gridded variable beside those that options name, if there is just one."""
    taken = {*named, *(array.attrs.get("bounds") for array in dataset.variables.values())}
    others = [n for n, array in dataset.data_vars.items() if array.ndim >= 2 and n not in taken]
    return str(others[0]) if named and len(others) == 1 else None
