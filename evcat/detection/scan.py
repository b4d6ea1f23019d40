"""Run a detector over a field, a block at a time, on all cores."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xxhash

from evcat.detection.base import Block, Detector
from evcat.detection.labelling import label
from evcat.events.cells import cell_columns
from evcat.events.objects import Objects, object_columns, take
from evcat.events.recipe import Recipe
from evcat.events.timeline import key_columns
from evcat.fields.field import Field
from evcat.regions.runs import START, lengths
from evcat.runtime.threads import thread_map


@dataclass(frozen=True)
class Scanned:
    """What a block of frames holds, as rows without ids. `index` points into the field."""

    index: np.ndarray
    digests: np.ndarray
    n_valid_cells: np.ndarray
    objects: Objects
    object_rows: dict[str, Any]
    cell_rows: dict[str, Any]
    extremes: tuple[float, float]


def _digest(frame: np.ndarray, has_gaps: bool) -> str:
    if has_gaps:  # NaN has many bit patterns.
        frame = frame.copy()
        np.copyto(frame, np.nan, where=np.isnan(frame))
    return xxhash.xxh3_128_hexdigest(frame.data)


def scan(
    field: Field,
    detector: Detector,
    recipe: Recipe,
    index: np.ndarray,
    is_new: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Iterator[tuple[int, Scanned | None]]:
    """Yield, for each block of `index`, its length and what its new frames hold, if any.

    `is_new(index, digests)` says which frames to detect in.
    """
    grid, keys = recipe.grid, key_columns(field.frames, field.calendar)
    recipe.canvas, grid.areas  # noqa: B018  Made here, not by several threads at once.

    def work(item: tuple[np.ndarray, np.ndarray]) -> tuple[int, Scanned | None]:
        block_index, values = item
        lowest = values.min(axis=(1, 2))
        gaps = np.isnan(lowest)
        digests = np.array([_digest(*frame) for frame in zip(values, gaps, strict=True)], object)
        new = is_new(block_index, digests)
        if not new.any():
            return len(new), None
        if not new.all():
            block_index, values, digests = block_index[new], values[new], digests[new]
        block = Block(values, field.frames[block_index], grid)
        objects = label(recipe, block, detector(block), bool(gaps.any()))
        valid = objects.valid
        n_valid = np.bincount(valid[:, START] // grid.size, lengths(valid), len(values))
        rows = {**take(keys, block_index[objects.frame]), **object_columns(recipe, objects)}
        extremes = (np.nan, np.nan)
        if not len(objects):
            extremes = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        cells = cell_columns(objects, grid.size)
        light = replace(objects, intensity=None)
        scanned = Scanned(block_index, digests, n_valid.astype(int), light, rows, cells, extremes)
        return len(new), scanned

    yield from thread_map(work, ((block, field.read(block)) for block in field.blocks(index)))
