from pathlib import Path
from typing import Annotated, Any

import typer

from evcat.cli.app import Files, command
from evcat.cli.options.detecting import CLIMATE
from evcat.cli.options.reading import READING


@command(CLIMATE, READING)
def climatology(
    files: Files,
    output: Annotated[Path, typer.Option("--output", "-o", help="The NetCDF file to write.")],
    **options: Any,
) -> None:
    """Save the daily mean and percentile that heatwaves are measured against.

    Make it from long observations or reforecasts, and give it to detect or verify as --climatology.
    """
    from evcat.detection.climatology import climatology

    climatology(files, output, **options).close()
