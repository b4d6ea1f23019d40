"""Objects where a field is beyond a threshold."""

import math
import re
from typing import Any, NamedTuple

import numpy as np

from evcat.detection.base import Block, Detection, Detector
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


def smoothed(values: np.ndarray, sigma: float, wraps: bool) -> np.ndarray:
    """A Gaussian mean over the cells with data, in float32 so that a plateau keeps its value."""
    from scipy.ndimage import gaussian_filter

    def blur(array: np.ndarray) -> np.ndarray:
        modes = ["constant", "wrap" if wraps else "constant"]
        return gaussian_filter(array, sigma, output=np.float64, mode=modes, axes=(1, 2))

    missing = np.isnan(values)
    steady = (missing == missing[0]).all()
    weight = blur((~(missing[:1] if steady else missing)).astype(np.float32))
    with np.errstate(invalid="ignore", divide="ignore"):
        result = (blur(np.where(missing, 0, values)) / weight).astype(np.float32)
    result[missing] = np.nan
    return result


class ThresholdDetector(Detector):
    """Cells beyond a threshold. Smoothing decides the cells; their own values are measured."""

    name = "threshold"

    def __init__(self, *, threshold: Any = None, smooth: float = 0.0) -> None:
        if threshold is None:
            raise InputError("Give a threshold, such as --threshold 10 (threshold= in Python).")
        if not 0 <= smooth <= 1000:
            raise InputError(f"--smooth cannot be {smooth}. Give a width of 0 to 1000 cells.")
        self.threshold, self.smooth = parse_threshold(threshold), float(smooth)
        self.below = self.threshold.test in ("le", "lt")

    def config(self) -> dict[str, Any]:
        return {"threshold": str(self.threshold), "smooth": self.smooth}

    def absolute_threshold(self) -> Any:
        return self.threshold.value

    def __call__(self, block: Block) -> Detection:
        values = block.values
        if self.smooth:
            values = smoothed(values, self.smooth, block.grid.wraps)
        return Detection(self.threshold.apply(values))
