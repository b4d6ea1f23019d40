from pathlib import Path
from typing import Annotated

import typer

from evcat.cli.app import CatalogPath, command, open_catalog


@command()
def masks(
    catalog: CatalogPath,
    collection: Annotated[str, typer.Argument(help="A collection made by detect.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The NetCDF file to write.")],
) -> None:
    """Write each cell's event_id, object_id and class as NetCDF: 0 is no object."""
    open_catalog(catalog).masks(collection, output=output).close()
