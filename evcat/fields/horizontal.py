"""Find a variable's horizontal axes, and put them in canonical order."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from evcat.errors import InputError
from evcat.fields.grid import Grid
from evcat.fields.sphere import wrap
from evcat.fields.unpack import decimal, unpack

_NAMES = {
    "longitude": {"lon", "longitude", "long", "lons", "nav_lon", "xlong", "tlong"},
    "latitude": {"lat", "latitude", "lats", "nav_lat", "xlat", "tlat"},
    "X": {"x", "rlon", "xc", "nx", "i", "col", "column", "west_east", "easting", "width"},
    "Y": {"y", "rlat", "yc", "ny", "j", "row", "south_north", "northing", "height"},
}
_KM = {
    **dict.fromkeys(["m", "meter", "meters", "metre", "metres"], 0.001),
    **dict.fromkeys(["km", "kilometer", "kilometers", "kilometre", "kilometres"], 1.0),
}


@dataclass(frozen=True)
class Layout:
    """A grid, and which stored rows and columns make it up."""

    grid: Grid
    y_dim: Hashable
    x_dim: Hashable
    rows: np.ndarray
    columns: np.ndarray

    def arrange(self, values: np.ndarray) -> np.ndarray:
        """Put stored (..., y, x) values in the grid's order, with one copy at the most."""
        down, across = _slices(self.rows), _slices(self.columns)
        if len(down) > 1 or len(across) > 2:
            return np.ascontiguousarray(values[..., self.rows[:, None], self.columns])
        parts = [values[..., down[0], part] for part in across]
        return np.ascontiguousarray(parts[0] if len(parts) == 1 else np.concatenate(parts, -1))


def _slices(index: np.ndarray) -> list[slice]:
    step = 1 if (np.diff(index) == 1).sum() >= (np.diff(index) == -1).sum() else -1
    pieces = np.split(index, np.flatnonzero(np.diff(index) != step) + 1)
    return [slice(p[0], p[-1] + step if p[-1] + step >= 0 else None, step) for p in pieces]


def find_coordinate(array: xr.DataArray, role: str, names: Iterable[str]) -> Hashable | None:
    """The coordinate or dimension with a CF role, or else with one of the usual names."""
    from cf_xarray.criteria import coordinate_criteria

    criteria = coordinate_criteria.get(role, {"standard_name": (role,)})
    for name, coordinate in array.coords.items():
        for key in ("standard_name", "units", "axis", "_CoordinateAxisType"):
            if str(coordinate.attrs.get(key)) in criteria.get(key, ()):
                return name
    known = {str(name).lower(): name for name in [*array.coords, *array.dims]}
    return next((known[name] for name in sorted(names) if name in known), None)


def find_layout(dataset: xr.Dataset, array: xr.DataArray, taken: set[Hashable]) -> Layout:
    """The grid of a variable. `taken` are the dimensions known not to be horizontal."""
    lon, lat, x, y = (find_coordinate(array, role, names) for role, names in _NAMES.items())
    spans = [array[name].dims if name is not None else () for name in (lon, lat)]
    if len(spans[0]) == len(spans[1]) == 1:
        if spans[0] == spans[1]:
            raise InputError(
                f"{array.name} lies on points along {spans[0][0]!r}: an unstructured or reduced "
                "grid. Interpolate it to a grid of rows and columns first."
            )
        return _lonlat_layout(dataset, array[lon], array[lat])
    free = [dim for dim in array.dims if dim not in taken]
    if x is not None and y is not None and array[x].ndim == array[y].ndim == 1:
        dims = array[y].dims[0], array[x].dims[0]
    elif len(spans[0]) == 2:
        dims = spans[0][0], spans[0][1]
    elif len(free) >= 2:
        dims = free[-2], free[-1]
    else:
        raise InputError(f"{array.name} has no two horizontal axes: it has {array.dims}.")
    named = x is not None and y is not None and dims == (*array[y].dims, *array[x].dims)
    ys, xs = (array[y], array[x]) if named else (array[dims[0]], array[dims[1]])
    (rows, y_centres, y_edges), (columns, x_centres, x_edges) = (
        _linear_axis(dataset, axis) for axis in (ys, xs)
    )
    km = _KM.get(str(xs.attrs.get("units")).lower(), 0.0)
    kind, extra = "plane", dict[str, Any](km=km)
    if crs := _find_crs(dataset, array):
        metres = crs.axis_info[0].unit_conversion_factor
        kind = "projected"
        extra = {"crs": crs.to_wkt(), "to_crs": km * 1000 / metres if km else 1.0}
    elif len(spans[0]) == len(spans[1]) == 2:
        centres = np.array([_values(array[name].transpose(*dims)) for name in (lon, lat)])
        kind, extra = "curvilinear", {"centres": centres[:, rows[:, None], columns]}
    grid = Grid(kind, x_centres, y_centres, x_edges, y_edges, **extra)
    return Layout(grid, dims[0], dims[1], rows, columns)


def _find_crs(dataset: xr.Dataset, array: xr.DataArray) -> Any:
    name = array.attrs.get("grid_mapping", array.encoding.get("grid_mapping"))
    if name not in dataset.variables:
        return None
    import pyproj

    try:
        return pyproj.CRS.from_cf(dataset[name].attrs)
    except (pyproj.exceptions.CRSError, KeyError):
        return None


def _values(coordinate: xr.DataArray) -> np.ndarray:
    if coordinate.dtype.kind not in "iuf":
        raise InputError(f"The horizontal axis {coordinate.name!r} does not hold numbers.")
    values = decimal(unpack(coordinate.values, coordinate.attrs, coordinate.encoding))
    if not np.isfinite(values).all():
        raise InputError(f"The coordinate {coordinate.name!r} has missing values. Fill them in.")
    return values


def _even(values: np.ndarray) -> np.ndarray:
    """Take out the rounding of evenly spaced values, so that equal cells have equal areas."""
    even = np.linspace(values[0], values[-1], len(values))
    if len(values) < 3 or np.abs(even - values).max() < 1e-12:
        return values
    noise = min(0.01 * (even[1] - even[0]), 4e-7 * max(np.abs(values).max(), 360.0))
    return even if np.abs(even - values).max() <= noise else values


def _edges(
    dataset: xr.Dataset, axis: xr.DataArray, order: np.ndarray, centres: np.ndarray
) -> np.ndarray:
    """Cell edges from CF bounds where they tile the axis, else half-way between centres."""
    name = axis.attrs.get("bounds", axis.encoding.get("bounds"))
    if name in dataset.variables and dataset[name].shape == (axis.size, 2):
        reach = np.sort(decimal(dataset[name].values) - _values(axis)[:, None], axis=1)[order]
        low, high = (centres[:, None] + reach).T
        if (high > low).all() and np.allclose(high[:-1], low[1:], 0, 1e-3 * (high - low).min()):
            return _even(np.append(low, high[-1]))
    if len(centres) == 1:
        return centres + np.array([-0.5, 0.5])
    middles = (centres[:-1] + centres[1:]) / 2
    return np.concatenate([[2 * centres[0] - middles[0]], middles, [2 * centres[-1] - middles[-1]]])


def _linear_axis(
    dataset: xr.Dataset, axis: xr.DataArray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    values = _values(axis)
    order = np.argsort(values)
    if not len(values) or (np.diff(values[order]) == 0).any():
        raise InputError(f"The axis {axis.name!r} is empty or repeats a value. Correct it.")
    centres = _even(values[order])
    return order, centres, _edges(dataset, axis, order, centres)


def _lonlat_layout(dataset: xr.Dataset, lon: xr.DataArray, lat: xr.DataArray) -> Layout:
    rows, y, y_edges = _linear_axis(dataset, lat)
    if np.abs(y).max() > 90.001:
        raise InputError(
            f"The latitudes in {lat.name!r} run from {y[0]:g} to {y[-1]:g}. They must be degrees "
            "within ±90: check that longitude and latitude are not swapped."
        )
    stored = _values(lon)
    if not len(stored):
        raise InputError(f"The axis {lon.name!r} is empty.")
    step = np.median(np.abs(wrap(np.diff(stored)))) if len(stored) > 1 else 1.0
    x = np.round(wrap(stored, -180 - 1e-3 * step), 10)
    columns = np.argsort(x, kind="stable")
    repeats = np.diff(x[columns], prepend=-np.inf) <= 0.01 * step
    columns = np.minimum.reduceat(columns, np.flatnonzero(~repeats))
    x = x[columns]
    gaps = np.diff(x, prepend=x[-1] - 360)
    widest = int(np.argmax(np.round(gaps, 6)))
    wraps = len(x) > 2 and gaps[widest] < 1.5 * max(gaps[widest - 1], gaps[(widest + 1) % len(x)])
    if wraps:
        x = _even(np.append(x, x[0] + 360))
        x_edges = (np.append(x[-2] - 360, x[:-1]) + x) / 2
        x = x[:-1]
    else:
        columns = np.roll(columns, -widest)
        x = _even(np.round(np.concatenate([x[widest:], x[:widest] + 360]), 10))
        x_edges = _edges(dataset, lon, columns, x)
    y_edges = np.clip(y_edges, -90, 90)
    grid = Grid("lonlat", x, np.clip(y, -90, 90), x_edges, y_edges, wraps=bool(wraps))
    return Layout(grid, lat.dims[0], lon.dims[0], rows, columns)
