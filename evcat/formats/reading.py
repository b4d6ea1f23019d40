"""Tell a file's format from its contents, and read its fixes."""

import os
from itertools import islice
from pathlib import Path
from typing import Any

import xarray as xr

from evcat.errors import InputError
from evcat.fields import sources
from evcat.formats import decks, ibtracs, tables, trajectories
from evcat.formats.fixes import Fixes, Reading
from evcat.tabular import open_text
from evcat.tabular.reading import VECTOR_SUFFIXES


def read_fixes(source: Any, reading: Reading) -> Fixes:
    """`source` is a path, an xarray Dataset or a data frame."""
    if isinstance(source, xr.Dataset) or (isinstance(source, str) and _is_dataset(source)):
        opened = sources.open_source(source)
        try:
            with sources.reading(opened):
                layout = trajectories.Layout(opened.dataset, str(opened), reading)
                storms = {"sid", "iso_time"} <= set(opened.dataset.variables)
                return (ibtracs if storms else trajectories).from_dataset(layout, reading)
        finally:
            if opened.uri:
                opened.dataset.close()
    if isinstance(source, str) and Path(source).suffix.lower() not in _NOT_TEXT:
        with open_text(source) as lines:
            read = decks.reader_for(islice(lines, 20))
        if read and (reading.id or reading.time or reading.lon or reading.lat or reading.keep):
            raise InputError(
                f"{source} is a storm deck, whose columns are fixed. Leave out --id, --time, "
                "--lon, --lat and --keep."
            )
        if read:
            with open_text(source) as lines:
                return read(lines, source)
    return tables.read_fixes(source, reading)


_NOT_TEXT = (*VECTOR_SUFFIXES, ".parquet", ".xlsx", ".xls", ".ods")


def _is_dataset(path: str) -> bool:
    suffix = Path(path).suffix.lower()
    if suffix in (".nc", ".nc4", ".cdf", ".zarr") or "://" in path:
        return True
    if os.path.isdir(path):
        return suffix != ".parquet"
    with sources.reading(path), open(path, "rb") as file:
        return file.read(4) in (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
