"""Scorers and functions from users' files and installed packages."""

import os
import runpy
from collections.abc import Iterator
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from evcat.errors import InputError, warn
from evcat.evaluation.adapter import adapt
from evcat.evaluation.scorer import Scorer, describe_error

GROUP = "evcat.scorers"


def _run(path: str | os.PathLike[str]) -> dict[str, Any]:
    if not (path := Path(path).expanduser()).is_file():
        raise InputError(f"No such file: {path}. Check the path.")
    try:
        return runpy.run_path(str(path))
    except Exception as error:
        raise InputError(f"{path} failed to load: {describe_error(error)}") from error


def from_file(path: str | os.PathLike[str]) -> list[Scorer]:
    """Run a Python file, and take the scorers that it names at its top level."""
    found = [value for value in _run(path).values() if isinstance(value, Scorer)]
    if not found:
        raise InputError(f"{path} defines no scorer. Put @evcat.scorer(...) above a function.")
    return found


def installed() -> Iterator[tuple[str, Scorer]]:
    """The scorers of entry points, by name. A broken one costs only itself."""
    for point in entry_points(group=GROUP):
        try:
            found = point.load()
            if not callable(found):
                raise TypeError("it is neither a function nor a Scorer")
            yield (
                point.name,
                found if isinstance(found, Scorer) else Scorer(adapt(found, name=point.name)),
            )
        except Exception as error:
            warn(f"The installed scorer {point.name} failed to load: {describe_error(error)}")


def load_function(name: str) -> Any:
    """The function that `FILE.py:NAME` or `MODULE:NAME` names."""
    place, _, attribute = name.rpartition(":")
    try:
        found = _run(place)[attribute] if place.endswith(".py") else resolve_name(name)
    except (ImportError, AttributeError, KeyError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        found = None
    if not callable(found):
        raise InputError(f"{name!r} names no function. Write it as numpy:expm1 or FILE.py:NAME.")
    return found
