"""A threshold as users write it, and the cells that pass it."""

import math
import re
from typing import Any, NamedTuple

import numpy as np

from evcat.errors import InputError

_TESTS = {"ge": np.greater_equal, "gt": np.greater, "le": np.less_equal, "lt": np.less}
_SIGNS = {">=": "ge", ">": "gt", "<=": "le", "<": "lt", "≥": "ge", "≤": "le", "": "ge"}


class Threshold(NamedTuple):
    test: str
    value: float

    def __str__(self) -> str:
        return f"{self.test}{self.value!r}".removesuffix(".0")

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Compare in the field's own precision, so that a float32 0.1 is at or above 0.1."""
        with np.errstate(over="ignore"):
            return _TESTS[self.test](values, values.dtype.type(self.value))


def parse_threshold(text: Any) -> Threshold:
    """A number (at or above it), or one led by gt, ge, lt, le, >, >=, < or <=.

    >>> str(parse_threshold("> 0.3")), str(parse_threshold(10))
    ('gt0.3', 'ge10')
    """
    found = re.fullmatch(r"([gl][te]|[<>]=?|[≥≤]|)\s*([^_]+)", str(text).strip().lower())
    try:
        if found and math.isfinite(value := float(found[2])):
            return Threshold(_SIGNS.get(found[1], found[1]), value + 0.0)
    except ValueError:
        pass
    raise InputError(
        f"The threshold {text!r} is not understood. Write 10 (at or above), gt0.3, le273.15, or "
        "the same with >, >=, < or <=."
    )
