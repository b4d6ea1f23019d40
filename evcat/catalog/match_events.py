"""Match two collections of events, redoing only what changed since the last time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from evcat.catalog.base import take_options
from evcat.catalog.match import begin, refuse_unknown
from evcat.catalog.relink import covering_rows
from evcat.events.collection import Collection
from evcat.events.window import Window
from evcat.matching.plan import Plan
from evcat.matching.rule import make_rule
from evcat.matching.run import Batch, series_batches
from evcat.runtime.progress import progress
from evcat.store.draft import Change, Draft
from evcat.store.parts import Where, to_table
from evcat.store.state import Owner, Part

_BY_FRAME = ("_object_outcomes", "_overlaps", "_cell_counts", "_compared_objects")


def match(
    change: Change,
    owner: Owner,
    forecast: str,
    observed: str,
    own_thresholds: bool = False,
    **options: Any,
) -> None:
    rule = make_rule(**take_options(options, make_rule))
    refuse_unknown(options, "events")
    held, record = begin(change, owner, forecast, observed, "events", rule.config())
    if record is None:
        return
    own_thresholds = own_thresholds or bool(held and held["own_thresholds"])
    plan = Plan(Collection(change, forecast), Collection(change, observed), rule, own_thresholds)
    record.update(own_thresholds=own_thresholds, max_gap_us=plan.gap, step_us=plan.step)

    kept = computed = Window.whole(plan.fc.n_series)
    if held and (held["max_gap_us"], held["step_us"]) == (plan.gap, plan.step):
        kept, computed = _windows(change, owner, plan, held)
    change.delete("_event_outcomes", owner, kept.spans)
    for table in _BY_FRAME:
        change.delete(table, owner, kept.instants)

    frames = plan.fc.frames
    index = np.flatnonzero(computed.holds(frames.series, frames.tick))
    with progress(f"Matching {owner.name}", len(index)) as advance:
        change.add(write_outcomes(change.draft, owner, plan, index, kept, advance))
    if held:
        outcomes = change.read("_event_outcomes", owner, ["fc_key", "obs_key"])
        used = np.concatenate([column.drop_null().to_numpy() for column in outcomes.columns])
        change.delete("_compared_events", owner, Where(["event_id"], lambda k: ~np.isin(k, used)))
    times = plan.timelines[0].columns["time"].drop_null().to_numpy()
    span = {"first_time": str(times.min()), "last_time": str(times.max())} if len(times) else {}
    record["summary"] = {"n_frames": len(plan.common), **span}


def _windows(
    change: Change, owner: Owner, plan: Plan, held: dict[str, Any]
) -> tuple[Window, Window]:
    """Where to replace rows, and the wider stretch to compute for that.

    Each outcome records the span that it depends on. The first ring of spans round the change
    holds every changed event, the second every outcome that those can alter, and the third keeps
    the events that the edge cuts short away from them.
    """
    window = plan.changed_since(held["forecast_revision"], held["observed_revision"])
    if any(recipe.max_missed for recipe in plan.recipes):
        return window.to_the_ends(), window.to_the_ends()
    rings = []
    for _ in range(3):
        window = covering_rows(change, "_event_outcomes", owner, window).padded(plan.margin)
        rings.append(window)
    return rings[0], rings[2]


def write_outcomes(
    draft: Draft,
    owner: Owner,
    plan: Plan,
    index: np.ndarray,
    kept: Window,
    advance: Callable[[int], None],
) -> list[Part]:
    """Match some forecast frames, and write the rows that touch `kept`."""
    tables = (*_BY_FRAME, "_event_outcomes", "_compared_events")
    writers = {table: draft.writer(table, owner, plan.fc.recipe.grid.on_earth) for table in tables}
    for batch in series_batches(plan, index):
        for table, columns in Batch(plan, batch, draft.take_ids, advance).rows():
            rows: pa.Table = to_table(table, columns)
            if table != "_compared_events":
                keep = (kept.instants if table in _BY_FRAME else kept.spans).of(rows)
                rows = rows if keep.all() else rows.filter(keep)
            writers[table].write(rows)
    return [part for writer in writers.values() for part in writer.close()]
