"""The long half of `detect`: write the objects and cells of some frames as parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from evcat.catalog.request import Request
from evcat.detection.scan import scan
from evcat.errors import InputError
from evcat.events.recipe import Recipe
from evcat.regions.measure import N_CELLS
from evcat.store.draft import Draft
from evcat.store.state import Owner, Part

_SPECK_CELLS = 4


@dataclass
class Found:
    """Frames whose objects are written but not yet committed. `index` points into the field."""

    index: list[int] = field(default_factory=list)
    frame_id: list[int] = field(default_factory=list)
    digest: list[str] = field(default_factory=list)
    n_valid_cells: list[int] = field(default_factory=list)
    n_objects: list[int] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    n_specks: int = 0
    extremes: list[float] = field(default_factory=list)  # Of the blocks without objects.

    @classmethod
    def join(cls, many: Sequence["Found"]) -> "Found":
        total = cls()
        for one in many:
            for name, value in vars(one).items():
                setattr(total, name, getattr(total, name) + value)
        return total


def other_values(request: Request, name: str, index: int) -> InputError:
    frame = request.field.frames.show(index, request.field.calendar)
    return InputError(
        f"The collection {name!r} already holds {frame}, with other values. Give --replace "
        "(replace=True) to replace the frames given, or choose another --name."
    )


def write_objects(
    draft: Draft,
    owner: Owner,
    request: Request,
    recipe: Recipe,
    index: np.ndarray,
    held_digests: np.ndarray,
    replace: bool,
    advance: Callable[[int], None],
) -> Found:
    """Detect in the frames of `index` that are new. `held_digests` has one entry per frame."""

    def is_new(block: np.ndarray, digests: np.ndarray) -> np.ndarray:
        new = digests != held_digests[block]
        if not replace and len(changed := block[new & (held_digests[block] != "")]):
            raise other_values(request, owner.name, changed[0])
        return new

    found = Found()
    objects, cells = (draft.writer(t, owner, recipe.grid.on_earth) for t in ("_objects", "_cells"))
    for n_frames, block in scan(request.field, request.detector, recipe, index, is_new):
        advance(n_frames)
        if block is None:
            continue
        frame_ids, ids = draft.take_ids(len(block.index)), draft.take_ids(len(block.objects))
        counts = np.bincount(block.objects.frame, minlength=len(frame_ids))
        first_ids = np.append(ids, 0)[np.cumsum(counts) - counts]
        objects.write(
            {**block.object_rows, "object_id": ids, "frame_id": frame_ids[block.objects.frame]}
        )
        cells.write({**block.cell_rows, "frame_id": frame_ids, "first_object_id": first_ids})
        found.index += block.index.tolist()
        found.frame_id += frame_ids.tolist()
        found.digest += block.digests.tolist()
        found.n_valid_cells += block.n_valid_cells.tolist()
        found.n_objects += counts.tolist()
        found.n_specks += int((block.objects.measures[:, N_CELLS] <= _SPECK_CELLS).sum())
        found.extremes += [float(value) for value in block.extremes if not np.isnan(value)]
    found.parts = objects.close() + cells.close()
    return found
