"""A table of times and values, as lone series."""

from contextlib import suppress

import numpy as np
import xarray as xr

from evcat.errors import InputError
from evcat.fields.sources import Opened
from evcat.tabular import LAT, LON, TIME, key, read_table

_CLOCK = ("year", "month", "day", "hour", "minute", "second", "doy")


def open_table(path: str, date_order: str | None) -> Opened:
    """Each column of numbers is a variable. A constant `lon` and `lat` place the series."""
    table = read_table(path, [*TIME, *_CLOCK, *LON, *LAT])
    coords: dict[str, object] = {"time": table.times(date_order=date_order, required=True)}
    for name, aliases, hemispheres in [("lon", LON, "EW"), ("lat", LAT, "NS")]:
        if column := table.find(*aliases):
            values = np.unique(table.numbers(column, required=True, hemispheres=hemispheres))
            if len(values) > 1:
                raise InputError(
                    f"{path} holds several positions, and a table is read as one series at one "
                    "place. Save a grid as NetCDF, or read tracks with evcat ingest."
                )
            coords[name] = values[0]
    keys = {key(name) for name in (*TIME, *_CLOCK, *LON, *LAT, "time_utc")}
    variables = {}
    for name in (name for name in table.names if key(name) not in keys):
        texts = table.text(name)
        if not any(text[:1].isdigit() or text[1:2].isdigit() for text in texts):
            continue  # A column of words.
        with suppress(InputError) if _are_labels(texts) else suppress():
            label = name.partition("(")[0].partition("[")[0].strip() or name
            variables[label] = ("time", table.numbers(name), {"units": table.unit(name) or ""})
    return Opened(xr.Dataset(variables, coords), path)


def _are_labels(texts: np.ndarray) -> bool:
    """Whether most cells have letters, as station codes do."""
    return 2 * sum(any(map(str.isalpha, text)) for text in texts) > len(texts)
