"""`--stats`: the least, greatest and mean value of other variables inside each object."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evcat.errors import InputError

_ROLE = "stats:"
_KINDS = ("min", "max", "mean")


def statistic_roles(stats: Any) -> dict[str, str]:
    """The companions for a name, a comma-separated text, or a list of either."""
    texts = stats if isinstance(stats, list | tuple) else [stats]
    if not all(isinstance(text, str) for text in texts):
        raise InputError("--stats takes the names of variables in the same files.")
    names = {name.strip() for text in texts for name in text.split(",")} - {""}
    return {_ROLE + name: name for name in sorted(names)}


def statistic_columns(roles: Mapping[str, str]) -> dict[str, list[str]]:
    return {f"{name}_{kind}": [kind, "DOUBLE"] for name in roles.values() for kind in _KINDS}


def split_statistics(
    companions: Mapping[str, np.ndarray],
) -> tuple[dict[str, np.ndarray], dict[str, tuple[np.ndarray, str]]]:
    """The detector's own companions, and the others as the columns of a Detection."""
    own = {role: values for role, values in companions.items() if not role.startswith(_ROLE)}
    columns = {
        f"{role.removeprefix(_ROLE)}_{kind}": (companions[role], kind)
        for role in companions.keys() - own.keys()
        for kind in _KINDS
    }
    return own, columns
