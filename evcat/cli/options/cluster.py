"""Where long work runs."""

from evcat.cli.app import option

CLUSTER = [
    option("workers", int, "Start a local Dask cluster of N processes.", metavar="N"),
    option("scheduler", str, "Use the Dask cluster at this address.", metavar="ADDRESS"),
]
