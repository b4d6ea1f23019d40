from typing import Annotated, Any

import typer

from evcat.cli.app import CatalogPath, command, open_catalog
from evcat.cli.options.cluster import CLUSTER
from evcat.cli.options.matching import MATCHING


@command(MATCHING, CLUSTER)
def match(
    catalog: CatalogPath,
    forecast: Annotated[str, typer.Argument(help="The forecast collection.")],
    observed: Annotated[str, typer.Argument(help="The observed collection.")],
    name: Annotated[str | None, typer.Option(help="Default: FORECAST~OBSERVED.")] = None,
    **options: Any,
) -> None:
    """Match a forecast collection to an observed one."""
    open_catalog(catalog).match(forecast, observed, name=name, **options)
