from pathlib import Path
from typing import Annotated, Any

import typer

from evcat.cli.app import CatalogPath, command, open_catalog, option
from evcat.cli.options.tabling import TABLING
from evcat.errors import log

_OWN = [
    option("comparison", list[str], "Show only this one. May be repeated.", metavar="NAME"),
    option("title", str, "The page's heading. Default: the catalog's name."),
]


@command(_OWN, TABLING)
def report(
    catalog: CatalogPath,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.html", help="The page to write.")
    ] = Path("report.html"),
    **options: Any,
) -> None:
    """Write one HTML page of scores, maps and sources, which works offline.

    The options of `table` add that table to the page. --ci, which is 0.95 unless given, --block,
    --resamples and --seed set every interval.
    """
    path = open_catalog(catalog).report(output, **options)
    log.info("Wrote %s (%.1f MB).", path, path.stat().st_size / 1e6)
