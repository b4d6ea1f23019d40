"""The options of single detectors: threshold, eddy, cyclone, labels and users' own."""

from evcat.cli.app import option, pairs

DETECTORS = [
    option("threshold_var", str, "threshold: the variable of a threshold file with several."),
    option(
        "watershed",
        float,
        "threshold: split off each peak that stands this far above its saddle.",
        metavar="DEPTH",
    ),
    option("u", str, "eddy, cyclone: the x component of the current or wind.", metavar="VAR"),
    option("v", str, "eddy, cyclone: its y component.", metavar="VAR"),
    option("vectors", str, "eddy: earth (east and north) or grid. Default: from standard_name."),
    option("okubo_weiss", float, "eddy: a core has W below minus this. Default: 2e-12 s⁻²."),
    option(
        "high_pass",
        float,
        "eddy: take longer waves out of the height; 0 for none. Default: 700.",
        metavar="KM",
    ),
    option("min_latitude", float, "eddy: nearer the equator is no data. Default: 5 degrees."),
    option("depth", str, "cyclone: the rise to a closed contour. Default: 2hPa."),
    option("within", float, "cyclone: how near it must close. Default: 1000.", metavar="KM"),
    option("wind", str, "cyclone: the wind speed, for max_wind.", metavar="VAR"),
    option("labels", str, "labels: what a number marks: regions (default), instances or classes."),
    option("background", str, "labels: the value of no object, or nan. Default: 0 and below."),
    option("classes", str, "labels: names, as in 1=storm,2=river. Default: flag_meanings."),
    option("class_var", str, "labels: the variable that holds each cell's class.", metavar="VAR"),
    option("confidence_var", str, "labels: the one that holds its confidence.", metavar="VAR"),
    option(
        "option", list[str], "An option of your own detector.", metavar="NAME=VALUE", callback=pairs
    ),
]
