"""How a field is read: the options of `open_field`."""

from evcat.cli.app import option, pairs

READING = [
    option("var", str, "The variable, where a file has several."),
    option("sel", list[str], "Keep one value of an axis.", metavar="DIM=VALUE", callback=pairs),
    option("series", str, "init (default), or lead to string one lead's frames along valid time."),
    option("time_shift", str, "Move the (forecast's) times, as in -12h.", metavar="DURATION"),
]

# For commands that read a forecast and observations.
OBSERVED = [
    option("obs_var", str, "The observed variable, where it differs."),
]
