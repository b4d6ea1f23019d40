"""The options of a match."""

from evcat.cli.app import option

MATCHING = [
    option("rule", str, "iou (default) or distance."),
    option("min_iou", float, "The least shared area over joint area of a pair. Default: 0.3."),
    option("max_distance", float, "For --rule distance: the range between centres.", metavar="KM"),
    option(
        "time_tolerance",
        str,
        "For --rule distance: how early or late an event may be.",
        metavar="DURATION",
    ),
    option("merge_within", float, "First join objects this close together.", metavar="KM"),
]
