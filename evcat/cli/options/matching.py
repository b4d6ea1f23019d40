"""The options of a match."""

from evcat.cli.app import option

MATCHING = [
    option(
        "rule",
        str,
        "For events: iou (default), distance, or path to score their paths as tracks. For tracks: "
        "name (default) or distance. For point reports: inside (default) or distance.",
    ),
    option("min_iou", float, "The least shared area over joint area of a pair. Default: 0.3."),
    option(
        "max_distance",
        float,
        "For --rule distance: the range between centres. Default for tracks and paths: 300.",
        metavar="KM",
    ),
    option(
        "time_tolerance",
        str,
        "How early or late an event may be, for --rule distance, or how far a report from a frame.",
        metavar="DURATION",
    ),
    option("merge_within", float, "First join objects this close together.", metavar="KM"),
]

TRACKS_AND_POINTS = [
    option(
        "horizon",
        str,
        "Score tracks up to this age. Default: the forecast's own.",
        metavar="DURATION",
    ),
    option(
        "every", str, "Sample tracks this often. Default: as the forecast does.", metavar="DURATION"
    ),
    option(
        "miss_distance", float, "For miss_rate: how close the best member must end.", metavar="KM"
    ),
    option("top_k", int, "For top_k_error: how many of the first members count.", metavar="K"),
    option(
        "position",
        str,
        "Where an object is: centre (default), peak (default for cyclones) or, for point "
        "reports, its nearest cell.",
    ),
    option(
        "time_window",
        str,
        "Which reports a frame stands for: those around (default), before or after its time.",
    ),
]
