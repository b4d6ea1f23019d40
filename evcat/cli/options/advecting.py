"""The options of `advect`: the flow, the seeds and the steps."""

from evcat.cli.app import option, pairs

FLOW = [
    option("u", str, "The eastward or x component. Default: found by its standard or usual name."),
    option("v", str, "The northward or y component."),
    option("velocity_units", str, "m/s, cm/s, knots and so on, in place of what the files state."),
    option(
        "vectors",
        str,
        "On a turned grid: whether components are east and north, or along its axes.",
        metavar="earth|grid",
    ),
    option(
        "max_gap", str, "The longest time between frames. Default: inferred.", metavar="DURATION"
    ),
    option(
        "add", list[str], "A second velocity: wind or Stokes drift, on any grid.", metavar="FILE"
    ),
    option("add_factor", float, "What it is multiplied by, as 0.03 for windage. Default: 1."),
    option("add_u", str, "--u for the second velocity, which without --add is in the same files."),
    option("add_v", str, "--v for the second velocity."),
    option("add_velocity_units", str, "--velocity-units for the second velocity."),
    option("add_vectors", str, "--vectors for the second velocity.", metavar="earth|grid"),
    option(
        "add_sel", list[str], "--sel for the second velocity.", metavar="DIM=VALUE", callback=pairs
    ),
]

SEEDS = [
    option(
        "seeds",
        str,
        "A CSV or vector file: lon, lat or x, y, and optionally time and name.",
        metavar="FILE",
    ),
    option("seed_grid", float, "Seed the water regularly, this many cells apart.", metavar="CELLS"),
    option("like", str, "Release from the positions of these drifters.", metavar="COLLECTION"),
    option("events", str, "Release from every cell of these events.", metavar="COLLECTION"),
    option("event_id", list[int], "Only from this event. May be repeated.", metavar="ID"),
    option("event_time", str, "When events release. Default: peak.", metavar="start|peak|end"),
    option("box", str, "Keep the seeds in this box.", metavar="WEST,SOUTH,EAST,NORTH"),
    option("pairs", float, "Give each seed a partner this far away.", metavar="KM"),
    option("copies", int, "Release each seed N times over, for --diffusivity.", metavar="N"),
    option(
        "start", str, "The release. Default: the first time, or backward the last.", metavar="TIME"
    ),
    option(
        "release_every", str, "Release again this often, while there is data.", metavar="DURATION"
    ),
    option("until", str, "The last of those releases.", metavar="TIME"),
    option("date_order", str, "For seeds' dates such as 03/04/2020.", metavar="dmy|mdy|ymd"),
]

STEPS = [
    option("dt", str, "The step. Default: half a cell at the greatest speed.", metavar="DURATION"),
    option(
        "every", str, "The output interval. Default: 6h, or less under a day.", metavar="DURATION"
    ),
    option("backward", bool, "Go back in time, to where the particles came from."),
    option("diffusivity", float, "Add a random walk.", metavar="M2/S"),
    option("random_seed", int, "Chooses the random walk. Default: 0."),
    option("coast", str, "Stop at a coast (default), or slide along it.", metavar="beach|slide"),
    option("sample", list[str], "Record this variable at each position.", metavar="VAR"),
    option("replace", bool, "Replace held tracks whose positions differ."),
    option("model_ref", str, "Your own name for the model and its version."),
]
