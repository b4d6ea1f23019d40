"""Find a detector by name."""

import inspect
from typing import Any

from evcat.detection.base import Detector
from evcat.detection.threshold import ThresholdDetector
from evcat.errors import InputError, check_choice

_BUILT_IN = {"threshold": ThresholdDetector}


def make_detector(detector: Any = "threshold", **options: Any) -> Detector:
    check_choice("--detector", detector, _BUILT_IN)
    kind = _BUILT_IN[detector]
    known = inspect.signature(kind).parameters
    for name in options.keys() - known.keys():
        raise InputError(
            f"The {detector} detector has no option {name!r}. Its options are {', '.join(known)}."
        )
    return kind(**options)
