"""Compare units across their spellings."""

import re

_SPELLINGS = {
    "k": ["kelvin", "degk", "deg_k", "degrees_k", "degree_k"],
    "degc": ["c", "°c", "celsius", "deg_c", "degree_c", "degrees_c", "degree_celsius"],
    "m": ["meter", "meters", "metre", "metres"],
    "mm": ["millimeter", "millimeters", "millimetre", "millimetres"],
    "s": ["sec", "second", "seconds"],
    "h": ["hr", "hour", "hours"],
    "d": ["day", "days"],
}
_NAMES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}


def same_units(a: str | None, b: str | None) -> bool:
    """Whether two units are one. A field that states none fits any.

    >>> same_units("mm/h", "mm hr**-1"), same_units("mm", "m")
    (True, False)
    """
    return not a or not b or _powers(a) == _powers(b)


def _powers(unit: str) -> dict[str, int]:
    powers: dict[str, int] = {}
    pattern = r"(/?)\s*([^\s/*^.\d-]+|[\d.]+(?:e-?\d+)?)(?:\*\*|\^)?(-?\d+)?"
    for divide, name, power in re.findall(pattern, unit.lower()):
        name = _NAMES.get(name, name)
        powers[name] = powers.get(name, 0) + int(power or 1) * (-1 if divide else 1)
    return powers
