"""`detect`: scan a field, then add its frames to a collection and link them."""

from typing import Any

import numpy as np

from evcat.catalog.base import check_name
from evcat.catalog.relink import relink
from evcat.catalog.request import Request, array_rows, held_arrays, make_request
from evcat.catalog.scanning import Found, Scan, other_values
from evcat.errors import InputError, log, warn
from evcat.events.collection import Collection
from evcat.events.timeline import infer_steps, key_columns
from evcat.events.window import Window
from evcat.fields.calendars import show_duration
from evcat.fields.sources import Sources
from evcat.runtime.cluster import Pool, cluster
from evcat.store.draft import Change, Draft, Snapshot
from evcat.store.parts import Where
from evcat.store.state import Folder, Owner, Record


def detect(
    folder: Folder,
    files: Sources,
    name: str,
    replace: bool,
    model_ref: str | None,
    options: dict[str, Any],
) -> list[str]:
    """Returns the names of the collections."""
    where = options.pop("workers", None), options.pop("scheduler", None)
    job = Job(Snapshot(folder), make_request(files, options), name, replace, model_ref=model_ref)
    with Draft(folder) as draft, cluster(*where) as pool:
        job.scan(draft, pool)
        draft.commit("detect", job.attach)
    job.report()
    return [name]


class Job:
    """One request bound to a collection. Call `scan`, commit `attach`, then `report`."""

    def __init__(
        self, snapshot: Snapshot, request: Request, name: str, replace: bool, **about: Any
    ) -> None:
        self.request, self.owner = request, Owner("collection", check_name(name))
        self._replace, self._about = replace, {k: v for k, v in about.items() if v is not None}
        snapshot.state.check_crs(request.field.grid.on_earth)
        self._held = self._collection(snapshot)
        arrays = held_arrays(snapshot, self.owner)
        self._arrays = request.detector.prepare(request.field, arrays)
        self._found = Found()
        self._record: Record = {}

    def _collection(self, snapshot: Snapshot) -> Collection | None:
        if snapshot.record(self.owner) is None:
            return None
        held = Collection(snapshot, self.owner.name)
        self.request.check_fits(held)
        return held

    def _among(self, held: Collection | None, column: str, otherwise: Any) -> np.ndarray:
        """A column of the held frames, for each frame of the field."""
        known = dict(zip(held.frames.keys(), held.column(column), strict=True)) if held else {}
        keys = self.request.field.frames.keys()
        return np.array([known.get(key, otherwise) for key in keys], object)

    def scan(self, draft: Draft, pool: Pool | None = None) -> None:
        """`pool` must stay open until the commit, which links on it."""
        self._pool = pool or Pool()
        recipe = self._held.recipe if self._held else self.request.recipe
        digests = self._among(self._held, "digest", "")
        scan = Scan(self.owner, self.request, recipe, digests, self._replace)
        self._found = scan.run(draft, self._pool, self._arrays)

    def attach(self, change: Change) -> None:
        """Add the frames to the newest state, which other writers may have changed since."""
        found, owner, held = self._found, self.owner, self._collection(change)
        if self._held and (held is None or held.record["uid"] != self._held.record["uid"]):
            raise InputError(f"{owner.name!r} was removed while this call ran. Run it again.")
        if held and self._arrays and not self._held:
            fixed = held_arrays(change, owner)
            if not all(
                np.array_equal(fixed[k], v, equal_nan=True) for k, v in self._arrays.items()
            ):
                raise InputError(f"Another call gave {owner.name!r} its baseline. Run this again.")
        index, frame_ids = np.array(found.index, int), np.array(found.frame_id, int)
        digests = self._among(held, "digest", "")[index]
        new = digests != np.array(found.digest, object)
        replaced = index[new & (digests != "")]
        if len(replaced) and not self._replace:
            raise other_values(self.request, owner.name, replaced[0])
        self._record = {}
        if held and not new.any():
            if not self._about.items() <= held.record.items():
                change.state.records[owner] = {**held.record, **self._about}
            return

        change.use_crs(self.request.field.grid.on_earth)
        if held is None:
            change.insert("_arrays", owner, array_rows(self.request, self._arrays))
        record = {**(held.record if held else self.request.record()), **self._about}
        change.put(owner, record)
        change.add(found.parts)
        gone = np.append(self._among(held, "frame_id", -1)[replaced].astype(int), frame_ids[~new])
        for table in ("_frames", "_objects", "_cells") if len(gone) else ():
            change.delete(table, owner, Where(["frame_id"], lambda ids: np.isin(ids, gone)))
        self._insert_frames(change, held, new)
        self._link(change)

    def _insert_frames(self, change: Change, held: Collection | None, new: np.ndarray) -> None:
        field, found, by = self.request.field, self._found, self.request.recipe.series
        index = np.array(found.index)[new]
        frames, uris = field.frames[index], field.source_uris(index)
        numbers = (
            dict(zip(held.frames.series_keys(by), held.frames.series, strict=True)) if held else {}
        )
        per_frame = ("frame_id", "digest", "n_valid_cells", "n_objects")
        rows = {
            **key_columns(frames, field.calendar),
            **{name: np.array(getattr(found, name))[new] for name in per_frame},
            "source_uri": uris,
            "series": [numbers.setdefault(key, len(numbers)) for key in frames.series_keys(by)],
            "tick": frames.tick,
            "init_tick": frames.init,
            "revision": change.require(self.owner)["revision"],
        }
        change.insert("_frames", self.owner, rows)
        change.sources += [(self.owner.name, uri) for uri in dict.fromkeys(uris) if uri]

    def _link(self, change: Change) -> None:
        collection = Collection(change, self.owner.name)
        record, frames = collection.record, collection.frames
        gap, step = infer_steps(frames)
        if "max_gap" in record["config"]:
            gap = record["max_gap_us"]
        new = frames[collection.column("revision") == record["revision"]]
        changed = Window.empty(collection.n_series).covering(new.series, new.tick, new.tick)
        if (gap, step) != (record["max_gap_us"], record["step_us"]):
            record.update(max_gap_us=gap, step_us=step)
            collection.recipe = collection.recipe.with_steps(gap, step)
            changed = Window.whole(collection.n_series)
        relink(change, collection, changed, self._pool)

        kept = Where(["too_short"], np.logical_not)
        sizes = change.read("_events", self.owner, ["n_objects"], kept)["n_objects"].to_numpy()
        times = frames[[frames.tick.argmin(), frames.tick.argmax()]].columns(record["calendar"])
        first, last = (str(time) if record["calendar"] else None for time in times["time"])
        counts = {"n_frames": len(frames), "n_objects": int(sizes.sum()), "n_events": len(sizes)}
        record["summary"] = {**counts, "first_time": first, "last_time": last}
        self._record = record

    def report(self) -> None:
        found, name, field = self._found, self.owner.name, self.request.field
        if not self._record:
            log.info("%s already holds all %d frames.", name, len(field.frames))
            return
        summary, gap = self._record["summary"], self._record["max_gap_us"]
        counts = ", ".join(f"{summary[f'n_{k}']:,} {k}" for k in ("frames", "objects", "events"))
        log.info("%s: %s%s.", name, counts, f" (max gap {show_duration(gap)})" if gap else "")
        n = sum(found.n_objects)
        if not n:
            values = "has no data"
            if found.extremes:
                values = f"ranges from {min(found.extremes):g} to {max(found.extremes):g}"
                values += f" {field.units}" if field.units else ""
            warn(
                f"Nothing was found for {name!r}, where {field.var} {values}. "
                "Check the threshold and size filters."
            )
        elif n >= 10 and 2 * found.n_specks > n and field.grid.size >= 100:
            warn(
                f"{found.n_specks / n:.0%} of the objects of {name!r} are 4 cells or fewer. Such "
                "specks can decide a score: consider --smooth or --min-cells."
            )
