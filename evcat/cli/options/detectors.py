"""The options of single detectors: threshold, eddy, cyclone, labels and users' own."""

from evcat.cli.app import option, pairs

DETECTORS = [
    option(
        "option", list[str], "An option of your own detector.", metavar="NAME=VALUE", callback=pairs
    ),
]
