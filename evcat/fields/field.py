"""One variable on a Grid, read lazily."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from evcat.errors import InputError, check_choice
from evcat.fields.calendars import NO_TICK, parse_duration
from evcat.fields.frames import Frames
from evcat.fields.grid import Grid
from evcat.fields.horizontal import Layout, find_layout
from evcat.fields.sources import Opened, Sources, expand, open_source, reading
from evcat.fields.timing import find_timing
from evcat.fields.units import same_units
from evcat.fields.unpack import unpack

BLOCK_CELLS = 4_200_000  # About four global ¼° frames: fast to read, and still near the cache.


@dataclass(frozen=True)
class _Piece:
    """The frames of one file or object. `variable` has its horizontal axes last."""

    name: str
    uri: str | None
    variable: xr.Variable
    layout: Layout
    frames: Frames
    calendar: str | None

    def read(self, positions: np.ndarray) -> np.ndarray:
        """Frames by their flat position in the leading axes, a stretch of the last at a time."""
        lead_shape = self.variable.shape[:-2]
        breaks = (np.diff(positions) != 1) | (positions[1:] % (lead_shape or (1,))[-1] == 0)
        blocks = []
        with reading(self.name):
            for stretch in np.split(positions, np.flatnonzero(breaks) + 1):
                if lead_shape:
                    *outer, first = np.unravel_index(stretch[0], lead_shape)
                    blocks.append(
                        self.variable[(*outer, slice(first, first + len(stretch)))].values
                    )
                else:
                    blocks.append(self.variable.values[None])
        raw = blocks[0] if len(blocks) == 1 else np.concatenate(blocks)
        return unpack(self.layout.arrange(raw), self.variable.attrs, self.variable.encoding)


@dataclass(frozen=True, eq=False)
class Field:
    """`frames` lists the frames series by series; `read` takes indices into it.

    `calendar` is None for a lone field without time. `config` holds the reading options that
    change what the values mean, and becomes part of a collection's configuration.
    """

    var: str
    grid: Grid
    frames: Frames
    calendar: str | None
    units: str | None
    accumulation: str | None
    config: dict[str, Any]
    _pieces: list[_Piece]
    _piece: np.ndarray
    _position: np.ndarray

    def read(self, index: np.ndarray) -> np.ndarray:
        """A C-contiguous float32 or float64 (frame, y, x) array, NaN where there is no data.

        It may share memory with the user's own array: never write to it.
        """
        stretches = np.split(index, np.flatnonzero(np.diff(self._piece[index])) + 1)
        blocks = [self._pieces[self._piece[s[0]]].read(self._position[s]) for s in stretches]
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def blocks(self, index: np.ndarray | None = None) -> Iterator[np.ndarray]:
        """Indices in blocks of a good size to read. A block may hold several series."""
        index = np.arange(len(self.frames)) if index is None else index
        size = max(1, BLOCK_CELLS // self.grid.size)
        return (index[first : first + size] for first in range(0, len(index), size))

    def source_uris(self, index: np.ndarray) -> np.ndarray:
        """The file that each frame comes from, or None for an object in memory."""
        return np.array([piece.uri for piece in self._pieces], object)[self._piece[index]]


def open_field(
    sources: Sources,
    *,
    var: str | None = None,
    sel: Mapping[str, Any] | None = None,
    series: str = "init",
    time_shift: Any = None,
) -> Field:
    """Open one variable of files, patterns or xarray objects. No frame is read yet."""
    check_choice("--series", series, ["init", "lead"])
    pieces = []
    for source in expand(sources):
        opened = open_source(source)
        name = _choose_variable(opened, var)
        try:
            pieces.append(_piece(opened, _select(opened.dataset[name], sel or {})))
        except InputError as error:
            raise InputError(f"{opened}: {error}") from None
        _check_alike(pieces[0], pieces[-1])
        var = name

    first = pieces[0]
    frames = Frames.concatenate([piece.frames for piece in pieces])
    if not len(frames):
        raise InputError(f"{first.name} holds no frames: one of its axes is empty.")
    config: dict[str, Any] = {"sel": {k: str(v) for k, v in sel.items()}} if sel else {}
    if series != "init":
        config["series"] = series
    if time_shift is not None and (shift := parse_duration(time_shift, "--time-shift")):
        init = np.where(frames.init == NO_TICK, NO_TICK, frames.init + shift)
        frames = replace(frames, tick=frames.tick + shift, init=init)
        config["time_shift_us"] = shift
    keys = frames.series_keys(series)
    numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
    frames = replace(frames, series=np.array([numbers[key] for key in keys]))
    order = np.lexsort((frames.tick, frames.series))
    sizes = [len(piece.frames) for piece in pieces]
    piece, position = np.repeat(range(len(sizes)), sizes), np.concatenate([*map(np.arange, sizes)])
    frames, piece, position = frames[order], piece[order], position[order]
    for twin in np.flatnonzero((np.diff(frames.series) == 0) & (np.diff(frames.tick) == 0))[:1]:
        names = " and ".join(dict.fromkeys(pieces[k].name for k in piece[twin : twin + 2]))
        raise InputError(
            f"Duplicate times: {frames.show(twin, first.calendar)} comes twice, in {names}. "
            "Leave one of them out."
        )
    units = first.variable.attrs.get("units") or None
    return Field(
        str(var), first.layout.grid, frames, first.calendar, units and str(units), None, config,
        pieces, piece, position,
    )  # fmt: skip


def _choose_variable(opened: Opened, var: str | None) -> str:
    dataset = opened.dataset
    bounds = {array.attrs.get("bounds") for array in dataset.variables.values()}
    gridded = [
        str(name)
        for name, array in dataset.data_vars.items()
        if array.ndim >= 2 and array.dtype.kind in "biuf" and name not in bounds
    ]
    if var in gridded or (var is None and len(gridded) == 1):
        return var or gridded[0]
    if not gridded:
        raise InputError(f"{opened} has no gridded variable: none has two or more dimensions.")
    problem = "has several variables" if var is None else f"has no variable {var!r}"
    raise InputError(
        f"{opened} {problem}. Its gridded variables are {', '.join(gridded)}. "
        "Choose one with --var (var= in Python)."
    )


def _select(array: xr.DataArray, sel: Mapping[str, Any]) -> xr.DataArray:
    for dim, wanted in sel.items():
        check_choice("--sel", dim, array.dims)
        labels = array[dim].values
        found = [k for k, label in enumerate(labels) if _same_label(label, wanted)]
        if not found:
            raise InputError(f"{dim} has no value {wanted}. It has {', '.join(map(str, labels))}.")
        array = array.isel({dim: found[0]})
    return array


def _same_label(label: Any, wanted: Any) -> bool:
    try:
        return float(str(label)) == float(wanted)
    except (TypeError, ValueError):
        return str(label) == str(wanted)


def _piece(opened: Opened, array: xr.DataArray) -> _Piece:
    timing = find_timing(array)
    taken: set[Hashable] = {dim for key in timing.keys for dim in key.dims}
    layout = find_layout(opened.dataset, array, taken)
    for dim in array.dims:
        if dim not in {*taken, layout.y_dim, layout.x_dim}:
            if array.sizes[dim] != 1:
                raise InputError(
                    f"{array.name} has {array.sizes[dim]} values along {dim!r}. Choose one, as "
                    f"with --sel {dim}={array[dim].values[0]} (sel= in Python)."
                )
            array = array.isel({dim: 0})
    # The axis that time runs along comes last, so that a series is read in stretches.
    outer = sorted(taken, key=lambda d: (d in timing.tick.dims, d not in timing.init.dims, str(d)))
    sizes = {dim: array.sizes[dim] for dim in outer}
    tick, init, member, lead = (key.set_dims(sizes).values.reshape(-1) for key in timing.keys)
    frames = Frames(tick, init, member, lead, np.zeros(len(tick), np.int64))
    variable = array.variable.transpose(*outer, layout.y_dim, layout.x_dim)
    return _Piece(str(opened), opened.uri, variable, layout, frames, timing.calendar)


def _check_alike(first: _Piece, other: _Piece) -> None:
    units = [piece.variable.attrs.get("units") for piece in (first, other)]
    grids = first.layout.grid, other.layout.grid
    for what, alike, (ours, theirs) in [
        ("grids", first is other or grids[0].same_cells(grids[1]), grids),
        ("units", same_units(*units), units),
        ("calendars", first.calendar == other.calendar, (first.calendar, other.calendar)),
    ]:
        if not alike:
            raise InputError(
                f"The files have different {what}: {ours} in {first.name}, {theirs} in "
                f"{other.name}. Give files of one kind at a time."
            )
