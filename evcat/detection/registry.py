"""Find a detector: one of evcat's, an installed one, or the user's function."""

import inspect
import json
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

from evcat.detection.base import Detector
from evcat.errors import InputError, check_choice

_GROUP = "evcat.detectors"
_BUILT_IN = {
    "threshold": "evcat.detection.threshold:ThresholdDetector",
    "heatwave": "evcat.detection.heatwave:HeatwaveDetector",
    "eddy": "evcat.detection.eddy:EddyDetector",
    "cyclone": "evcat.detection.cyclone:CycloneDetector",
    "labels": "evcat.detection.labels:LabelsDetector",
}


def make_detector(detector: Any = "threshold", **options: Any) -> Detector:
    """`option` holds further options as the command line gives them: JSON, or plain text."""
    options.update({name: _value(text) for name, text in options.pop("option", {}).items()})
    name, found = (None, detector) if callable(detector) else _load(str(detector))
    if isinstance(found, type) and issubclass(found, Detector):
        known = inspect.signature(found).parameters
        for option in sorted(options.keys() - known.keys()):
            raise InputError(
                f"The {found.name} detector has no option {option!r}. Its options are "
                f"{', '.join(known) or 'none'}."
            )
        return found(**options)
    if not callable(found):
        raise InputError(f"The detector {detector} is no function. Name one as MODULE:FUNCTION.")
    from evcat.detection.own import FunctionDetector

    name = name or getattr(getattr(found, "func", found), "__name__", type(found).__name__)
    return FunctionDetector(found, "function" if name == "<lambda>" else name, options)


def _value(text: Any) -> Any:
    try:
        return json.loads(text)
    except (TypeError, ValueError, RecursionError):
        return text


def _load(name: str) -> tuple[str | None, Any]:
    if name in _BUILT_IN:
        return name, resolve_name(_BUILT_IN[name])
    installed = entry_points(group=_GROUP)
    if ":" not in name:
        check_choice("--detector", name, [*_BUILT_IN, *sorted(installed.names), "MODULE:FUNCTION"])
    try:
        return (None, resolve_name(name)) if ":" in name else (name, installed[name].load())
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"The detector {name} cannot be loaded: {error}. Install its package, or add its "
            "folder to PYTHONPATH."
        ) from error
