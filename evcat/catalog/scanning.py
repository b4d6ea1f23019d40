"""The long half of `detect`: write the objects and cells of some frames as parts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from evcat.catalog.request import Request
from evcat.detection.scan import scan
from evcat.errors import InputError
from evcat.events.recipe import Recipe
from evcat.regions.measure import N_CELLS
from evcat.runtime.cluster import Pool
from evcat.runtime.progress import progress
from evcat.store.checkpoints import Done, task_key
from evcat.store.draft import Draft
from evcat.store.fingerprint import fingerprint
from evcat.store.state import Owner, Part

_SPECK_CELLS = 4
_SHARE_CELLS = 1_000_000_000  # The most work that an interruption costs: 1,000 global ¼° frames.
_RESUMED = ("threshold", "heatwave", "eddy", "cyclone", "labels")  # A user's code may have changed.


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


@dataclass(frozen=True)
class Scan:
    """What all tasks of one call share. `held_digests` has one entry per frame of the field."""

    owner: Owner
    request: Request
    recipe: Recipe
    held_digests: np.ndarray
    replace: bool

    def run(self, draft: Draft, pool: Pool, arrays: Mapping[str, np.ndarray]) -> Found:
        """Detect in the frames that are new, in shares of equal size."""
        n = len(self.request.field.frames)
        n_shares = -(-n * self.recipe.grid.size // _SHARE_CELLS)
        if pool.size > 1:
            n_shares = pool.size * max(2, -(-n_shares // pool.size))
        shares, found = np.array_split(np.arange(n), min(n, n_shares)), []
        keys = self._keys(shares, arrays) if len(shares) > 1 else None
        with progress(f"Detecting {self.owner.name}", n) as advance:
            shared = self, None if pool.remote else advance
            on_earth = self.recipe.grid.on_earth
            results = draft.spread(pool, _write_objects, shared, shares, keys, on_earth)
            for share, done in zip(shares, results, strict=True):
                advance(len(share) if pool.remote else 0)
                found.append(Found(**done.about, parts=done.parts))
        return Found.join(found)

    def _keys(self, shares: list[np.ndarray], arrays: Mapping[str, np.ndarray]) -> list[str] | None:
        """None where nothing shows that the input is what an earlier call read."""
        field = self.request.field
        uris = field.source_uris(np.arange(len(field.frames)))
        marks = [(uri, fingerprint(uri)) for uri in dict.fromkeys(uris)]
        if self.request.detector.name not in _RESUMED or not all(mark for _, mark in marks):
            return None
        call = self.owner, self.request.config, self.replace, marks, field.frames.keys()
        whole = task_key(call, self.held_digests, self.recipe.grid.to_bytes(), *arrays.values())
        return [task_key(whole, share) for share in shares]


def _write_objects(
    draft: Draft, shared: tuple[Scan, Callable[[int], None] | None], index: np.ndarray
) -> Done:
    job, advance = shared
    owner, request, recipe, held_digests = job.owner, job.request, job.recipe, job.held_digests

    def is_new(block: np.ndarray, digests: np.ndarray) -> np.ndarray:
        new = digests != held_digests[block]
        if not job.replace and len(changed := block[new & (held_digests[block] != "")]):
            raise other_values(request, owner.name, changed[0])
        return new

    found = Found()
    objects, cells = (draft.writer(t, owner, recipe.grid.on_earth) for t in ("_objects", "_cells"))
    for n_frames, block in scan(request.field, request.detector, recipe, index, is_new):
        if advance:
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
    about = {name: value for name, value in vars(found).items() if name != "parts"}
    return Done(objects.close() + cells.close(), about)
