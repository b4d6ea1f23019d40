"""Find a detector by name."""

import inspect
from pkgutil import resolve_name
from typing import Any

from evcat.detection.base import Detector
from evcat.errors import InputError, check_choice

_BUILT_IN = {
    "threshold": "evcat.detection.threshold:ThresholdDetector",
    "heatwave": "evcat.detection.heatwave:HeatwaveDetector",
}


def make_detector(detector: Any = "threshold", **options: Any) -> Detector:
    check_choice("--detector", detector, _BUILT_IN)
    kind = resolve_name(_BUILT_IN[detector])
    known = inspect.signature(kind).parameters
    for name in options.keys() - known.keys():
        raise InputError(
            f"The {detector} detector has no option {name!r}. Its options are {', '.join(known)}."
        )
    return kind(**options)
