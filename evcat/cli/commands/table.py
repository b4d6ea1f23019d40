from typing import Annotated, Any

import typer

from evcat.cli.app import CatalogPath, command, connect
from evcat.cli.options.tabling import TABLING
from evcat.cli.output import Format, FormatOption, print_rows


@command(TABLING)
def table(
    catalog: CatalogPath,
    comparison: Annotated[str | None, typer.Option(help="Default: each one.")] = None,
    format: FormatOption = Format.table,
    **options: Any,
) -> None:
    """Print contingency tables and their scores."""
    from evcat.catalog.table import table

    print_rows(table(connect(catalog), comparison, **options), format)
