"""Pieces of messages."""

from collections.abc import Mapping
from typing import Any


def counted(n: int, one: str, many: str = "") -> str:
    """
    >>> counted(1, "frame"), counted(1200, "frame"), counted(0, "fix", "fixes")
    ('1 frame', '1,200 frames', '0 fixes')
    """
    return f"{n:,} {one if n == 1 else many or one + 's'}"


def show_duration(ticks: int) -> str:
    """Microseconds, in the largest unit that is exact."""
    for unit, seconds in [("d", 86400), ("h", 3600), ("min", 60)]:
        if ticks % (seconds * 10**6) == 0:
            return f"{ticks // (seconds * 10**6)}{unit}"
    return f"{ticks / 1e6:.6f}".rstrip("0").rstrip(".") + "s"


def as_typed(config: Mapping[str, Any]) -> dict[str, Any]:
    """A configuration, with its durations as a user gives them.

    >>> as_typed({"every_us": 21_600_000_000, "dt_us": None, "backward": True})
    {'every': '6h', 'dt': None, 'backward': True}
    """
    return {
        name.removesuffix("_us"): (
            show_duration(value) if name.endswith("_us") and value is not None else value
        )
        for name, value in config.items()
    }
