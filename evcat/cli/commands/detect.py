from typing import Annotated, Any

import typer

from evcat.cli.app import CatalogPath, Files, command, open_catalog
from evcat.cli.options.cluster import CLUSTER
from evcat.cli.options.detecting import DETECTING
from evcat.cli.options.reading import READING


@command(DETECTING, READING, CLUSTER)
def detect(
    catalog: CatalogPath,
    files: Files,
    name: Annotated[str, typer.Option(help="The collection to create or add to.")],
    **options: Any,
) -> None:
    """Find objects and events in gridded files, and store them."""
    open_catalog(catalog, create=True).detect(files, name=name, **options)
