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


def _digests(arrays: list[np.ndarray]) -> tuple[np.ndarray, bool]:
    """One digest per frame over all the arrays, and whether the first has any NaN."""
    hashes, gaps = [xxhash.xxh3_128() for _ in arrays[0]], []
    for values in arrays:
        gaps.append(np.isnan(values.min(axis=(1, 2))))
        for digest, frame, has_gaps in zip(hashes, values, gaps[-1], strict=True):
            if has_gaps:  # NaN has many bit patterns.
                frame = frame.copy()
                np.copyto(frame, np.nan, where=np.isnan(frame))
            digest.update(frame.data)
    return np.array([digest.hexdigest() for digest in hashes], object), bool(gaps[0].any())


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

    def read(block: np.ndarray) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        return block, field.read(block), {k: v.read(block) for k, v in detector.companions.items()}

    def work(item: Any) -> tuple[int, Scanned | None]:
        block_index, values, others = item
        digests, has_gaps = _digests([values, *others.values()])
        new = is_new(block_index, digests)
        if not new.any():
            return len(new), None
        if not new.all():
            block_index, values, digests = block_index[new], values[new], digests[new]
            others = {role: other[new] for role, other in others.items()}
        block = Block(values, field.frames[block_index], grid, others)
        objects = label(recipe, block, detector(block), has_gaps)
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

    yield from thread_map(work, map(read, field.blocks(index)))
