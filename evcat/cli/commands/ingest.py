from typing import Annotated, Any

import typer

from evcat.cli.app import CatalogPath, Files, command, open_catalog, option

_OPTIONS = [
    option(
        "kind",
        str,
        "tracks, storms (tracks that are scored at every lead) or points. Default: by the format, "
        "and points for a table with --period.",
    ),
    option("id", str, "The column or variable that names each track or report.", metavar="COLUMN"),
    option("time", str, "The column or variable of the times.", metavar="COLUMN"),
    option("lon", str, "The column or variable of the longitudes.", metavar="COLUMN"),
    option("lat", str, "The column or variable of the latitudes.", metavar="COLUMN"),
    option("date_order", str, "dmy, mdy or ymd, for dates such as 01/02/2024."),
    option("keep", str, "Other columns to store, apart by commas.", metavar="COLUMNS"),
    option(
        "max_gap",
        str,
        "Never interpolate between fixes further apart. Default: 3 median steps, at least 6h.",
        metavar="DURATION",
    ),
    option("max_speed", float, "Leave out fixes that imply a higher speed.", metavar="M/S"),
    option("drogue", str, "on or off: keep only the fixes with, or without, a drogue."),
    option("aids", str, "The forecasts to take from an a-deck, such as 'OFCL,AP*'."),
    option(
        "forecast",
        bool,
        "Whether each track's first time is its init. Default: yes for Parcels and OpenDrift.",
        "--forecast/--no-forecast",
    ),
    option("member", str, "The ensemble member that these tracks are."),
    option(
        "period",
        str,
        "When no report means no event, such as 2020-01-01/2020-12-31.",
        metavar="START/END",
    ),
    option(
        "domain",
        str,
        "Where no report means no event: global, WEST,SOUTH,EAST,NORTH or a vector file.",
    ),
    option("replace", bool, "Replace fixes or reports that are held with other values."),
    option("model_ref", str, "A name or address of the model, stored with its tracks."),
]


@command(_OPTIONS)
def ingest(
    catalog: CatalogPath,
    files: Files,
    name: Annotated[str, typer.Option(help="The collection to create or add to.")],
    **options: Any,
) -> None:
    """Store drifter tracks, storm tracks or point reports.

    Reads CF trajectories in NetCDF and Zarr (Global Drifter Program, Parcels, OpenDrift), IBTrACS,
    ATCF a- and b-decks, HURDAT2, and tables as CSV, Parquet or vector files.
    """
    open_catalog(catalog, create=True).ingest(files, name=name, **options)
