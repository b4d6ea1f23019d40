"""The options of the detectors, and those that all of them share."""

from evcat.cli.app import option
from evcat.cli.options.detectors import DETECTORS

CLIMATE = [
    option("baseline", str, "The years that a percentile is taken over.", metavar="1991-2020"),
    option("percentile", float, "Heatwaves: the threshold. Default: 90, or 10 with --cold."),
    option("cold", bool, "Heatwaves: find cold spells instead."),
    option("detrend", bool, "Heatwaves: let the climate follow the baseline's linear trend."),
]

_HEATWAVES = [
    option("climatology", str, "Heatwaves: a file from evcat climatology.", metavar="FILE"),
    option(
        "history",
        list[str],
        "Heatwaves: observed days to put in front of each forecast.",
        metavar="FILE",
    ),
    option("min_days", int, "Heatwaves: the fewest hot days running. Default: 5."),
    option("max_break", int, "Heatwaves: join two this many days apart or less. Default: 2."),
    option("min_spread", float, "Heatwaves: none where threshold - mean is less. Default: 0.01."),
]

DETECTING = [
    option(
        "detector",
        str,
        "threshold (default), heatwave, eddy, cyclone, labels, or your own: an entry point or "
        "MODULE:FUNCTION.",
    ),
    option(
        "threshold",
        str,
        "10 (at or above), gt0.3, le273.15, p95, ltp5, or a file of thresholds. "
        "Several, as in 1,10,p95, make one collection each.",
    ),
    option("smooth", float, "Smooth first, with a Gaussian of this sigma.", metavar="CELLS"),
    option("min_cells", int, "Drop smaller objects. Default: 1."),
    option("min_area", float, "Drop smaller objects.", metavar="KM2"),
    option("connectivity", int, "4 or 8 (default)."),
    option("link", str, "overlap (default), volume, nearest or none."),
    option("max_speed", float, "For --link nearest: the fastest an event moves.", metavar="KM/H"),
    option("max_missed", int, "For --link nearest: the frames an event may skip. Default: 0."),
    option(
        "max_gap", str, "The longest step that is no gap. Default: inferred.", metavar="DURATION"
    ),
    option("min_duration", str, "Leave out shorter events.", metavar="DURATION"),
    option("stats", list[str], "Add VAR_min, VAR_max and VAR_mean of each object.", metavar="VAR"),
    option("replace", bool, "Replace held frames whose values differ."),
    option("model_ref", str, "Your own name for the model and its version."),
    *CLIMATE,
    *_HEATWAVES,
    *DETECTORS,
]
