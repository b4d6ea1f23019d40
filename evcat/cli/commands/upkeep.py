from typing import Annotated

import typer

from evcat.cli.app import CatalogPath, command, connect, open_catalog
from evcat.cli.output import Format, FormatOption, print_rows


@command()
def ls(catalog: CatalogPath, format: FormatOption = Format.table) -> None:
    """List the collections, comparisons and reports."""
    from evcat.catalog.listing import listing

    print_rows(listing(connect(catalog)), format)


@command()
def rm(
    catalog: CatalogPath,
    name: Annotated[str, typer.Argument(help="A collection, comparison or report.")],
) -> None:
    """Remove something, and the comparisons that depend on it."""
    open_catalog(catalog).rm(name)
