"""Bring a collection's events up to date with its frames."""

import numpy as np

from evcat.events.collection import Collection
from evcat.events.linker import Linker
from evcat.events.profile import Profile
from evcat.events.window import Window
from evcat.runtime.progress import progress
from evcat.store.draft import Change
from evcat.store.state import Owner


def covering_rows(change: Change, table: str, owner: Owner, window: Window) -> Window:
    """A window, widened to the span of every stored row that touches it."""
    rows = change.read(table, owner, window.spans.columns, window.spans)
    return window.covering(*(column.to_numpy() for column in rows.columns))


def relink(change: Change, collection: Collection, changed: Window) -> None:
    """Replace the events that touch the changed frames or their neighbours.

    A link depends only on the frames near it, so those events lie inside the span of the ones
    that they replace, and no other event changes.
    """
    owner, frames, recipe = collection.owner, collection.frames, collection.recipe
    near = changed.with_neighbours(frames, 1 + recipe.max_missed)
    span = covering_rows(change, "_events", owner, near).with_neighbours(frames, 1)
    if recipe.max_missed:  # A link over missed frames can change the next, and so on to the end.
        near = span = near.to_the_ends()
    change.delete("_events", owner, near.spans)
    change.delete("_lineage", owner, near.instants)

    index = np.flatnonzero(span.holds(frames.series, frames.tick))
    timeline = collection.timeline().subset(index)
    linker, frame_ids = Linker(recipe, timeline), collection.column("frame_id")[index]
    events_out, lineage_out = change.writer("_events", owner), change.writer("_lineage", owner)
    with progress(f"Linking {owner.name}", len(index)) as advance:
        for block in collection.blocks(index):
            pairs = linker.add(collection.cells.read(frame_ids[block]))
            series, tick = (
                timeline.frames.series[pairs.position],
                timeline.frames.tick[pairs.position],
            )
            kept = near.holds(series, tick)
            lineage_out.write(
                {
                    "parent_object_id": pairs.parent_id[kept],
                    "child_object_id": pairs.child_id[kept],
                    "kind": np.where(pairs.is_split[kept], "split", "merge"),
                    "time": timeline.columns["time"].take(pairs.position[kept]),
                    "series": series[kept],
                    "tick": tick[kept],
                }
            )
            for events in linker.finished():
                profile = Profile(recipe, timeline, events)
                kept = near.touches(profile.series, profile.start_tick, profile.end_tick)
                if kept.any():
                    columns = Profile(recipe, timeline, events.select(kept)).columns()
                    events_out.write({**columns, "revision": collection.record["revision"]})
            advance(len(block))
    change.add(events_out.close() + lineage_out.close())
