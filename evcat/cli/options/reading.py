"""How a field is read: the options of `open_field`."""

from typing import Any

from evcat.cli.app import option, pairs

_PAIRS: dict[str, Any] = {"callback": pairs}

READING = [
    option("var", str, "The variable, where a file has several."),
    option(
        "sel",
        list[str],
        "Keep one level, as in level=500, or some members, inits or leads, as in lead=24h/72h.",
        metavar="DIM=VALUE",
        **_PAIRS,
    ),
    option("time_range", str, "Keep these valid times, as in 2020-06/2020-08.", metavar="FROM/TO"),
    option(
        "series",
        str,
        "Link frames along each init (default), each lead, or valid to forget the inits.",
        metavar="init|lead|valid",
    ),
    option("time_shift", str, "Move the (forecast's) times, as in -12h.", metavar="DURATION"),
    option("no_data", list[float], "A value that means no data.", metavar="VALUE"),
    option("deaccumulate", bool, "Turn the (forecast's) running totals into amounts per step."),
    option(
        "resample",
        str,
        "sum, mean, max or min over periods, as in 24h:sum, 24h:sum@12h or 1month:mean.",
        metavar="PERIOD:HOW",
    ),
    option("units", str, "Convert to these units, as in mm, or K:degC where a file states none."),
    option("grid_like", str, "Regrid conservatively to this file's grid.", metavar="FILE"),
    option(
        "axis",
        list[str],
        "Name the time, init, lead, member, x, y, lon or lat axis.",
        metavar="ROLE=NAME",
        **_PAIRS,
    ),
    option("time_units", str, "For times that state none, as in 'hours since 2020-01-01'."),
    option("lead_units", str, "For leads that state none, as in hours, days or months."),
    option(
        "name_pattern",
        str,
        "Read keys from file names, as in '{init:%Y%m%d%H}_f{lead}_m{member}' or '{time:%Y%m%d}'.",
    ),
    option("date_order", str, "For dates in a CSV such as 03/04/2020.", metavar="dmy|mdy|ymd"),
]


def _observed(name: str, kind: Any, **settings: Any) -> Any:
    flag = name.replace("_", "-")
    return option(f"obs_{name}", kind, f"--{flag} for the observations alone.", **settings)


# For commands that read a forecast and observations.
OBSERVED = [
    option("regrid", bool, "Move the finer side to the coarser side's grid, conservatively."),
    _observed("var", str),
    _observed("sel", list[str], metavar="DIM=VALUE", **_PAIRS),
    _observed("time_shift", str, metavar="DURATION"),
    _observed("no_data", list[float], metavar="VALUE"),
    _observed("deaccumulate", bool),
    _observed("resample", str, metavar="PERIOD:HOW"),
    _observed("units", str),
    _observed("axis", list[str], metavar="ROLE=NAME", **_PAIRS),
    _observed("time_units", str),
    _observed("name_pattern", str),
]
