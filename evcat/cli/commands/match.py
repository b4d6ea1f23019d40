from typing import Annotated, Any

import typer

from evcat.cli.app import CatalogPath, command, open_catalog
from evcat.cli.options.cluster import CLUSTER
from evcat.cli.options.matching import MATCHING, TRACKS_AND_POINTS


@command(MATCHING, TRACKS_AND_POINTS, CLUSTER)
def match(
    catalog: CatalogPath,
    forecast: Annotated[str, typer.Argument(help="The forecast collection.")],
    observed: Annotated[str, typer.Argument(help="The observed collection.")],
    name: Annotated[str | None, typer.Option(help="Default: FORECAST~OBSERVED.")] = None,
    **options: Any,
) -> None:
    """Match a forecast collection to an observed one.

    Events match events. Tracks are scored against tracks. The objects of events match point
    reports, and their paths are scored against tracks, such as a cyclone's against a best track.
    """
    open_catalog(catalog).match(forecast, observed, name=name, **options)
