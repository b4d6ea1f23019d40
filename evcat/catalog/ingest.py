"""`ingest`: read other people's tracks or point reports, and add them to a collection."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace as edited
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from evcat.catalog.base import check_name, take_options
from evcat.catalog.coverage import Declaration, read_coverage
from evcat.catalog.points import store_points
from evcat.catalog.tracks import store_fixes
from evcat.errors import InputError, check_choice, log, warn
from evcat.fields.calendars import HOUR, parse_duration, show_duration
from evcat.fields.sources import expand
from evcat.formats.cleaning import CONFLICTING, Cleaner
from evcat.formats.fixes import Fixes, Reading, check_size
from evcat.formats.reading import read_fixes
from evcat.store.draft import Change, Snapshot
from evcat.store.state import Folder, Owner, Record
from evcat.tracks.stored import tracks_record

_KINDS = ("tracks", "points")
_OWN_COLUMNS = ("name", "time", "lon", "lat", "x", "y", "member", "init_time", "status")


def ingest(
    folder: Folder,
    files: Any,
    name: str,
    *,
    kind: str | None = None,
    period: Any = None,
    domain: Any = None,
    replace: bool = False,
    model_ref: str | None = None,
    **options: Any,
) -> None:
    owner, snapshot = Owner("collection", check_name(name)), Snapshot(folder)
    options = {option: value for option, value in options.items() if value is not None}
    reading = _reading(**take_options(options, _reading))
    rules = _TrackRules(**take_options(options, _TrackRules))
    for option in options:
        raise InputError(f"ingest has no option {option!r}.")
    if kind is not None:
        check_choice("--kind", kind, _KINDS)
    declared = Declaration(period, domain)
    declared.check(snapshot, owner)
    if (held := snapshot.record(owner)) and held["kind"] not in ([kind] if kind else _KINDS):
        raise InputError(f"{name!r} holds {held['kind']}. Choose another --name.")

    kind = held["kind"] if held else kind
    points = kind == "points" or (kind is None and period is not None and not rules.given)
    fixes = _read(files, edited(reading, points=points), kind, name)
    if points and (kind == "points" or not fixes.tracked):
        if rules.given:
            raise InputError(f"{rules.given[0]} applies to tracks, and these are point reports.")
        _add_points(folder, owner, fixes, declared, replace, sorted(reading.keep))
    else:
        _add_tracks(folder, owner, fixes, declared, replace, rules, model_ref, kind is not None)


def _listed(names: str | Sequence[str]) -> list[str]:
    parts = names.split(",") if isinstance(names, str) else map(str, names)
    return [part.strip() for part in parts if part.strip()]


def _reading(
    *,
    id: str | None = None,
    time: str | None = None,
    lon: str | None = None,
    lat: str | None = None,
    date_order: str | None = None,
    keep: str | Sequence[str] = (),
) -> Reading:
    for column in _listed(keep):
        if column.lower() in (*_OWN_COLUMNS, "source_uri"):
            raise InputError(f"--keep cannot take {column!r}: evcat has a column of that name.")
    return Reading(id, time, lon, lat, date_order, _listed(keep))


class _TrackRules:
    """The options that apply to tracks alone."""

    def __init__(
        self,
        *,
        max_gap: Any = None,
        max_speed: float | None = None,
        drogue: str | None = None,
        aids: str | Sequence[str] | None = None,
        member: str | None = None,
        forecast: bool | None = None,
    ) -> None:
        stated = {"max-gap": max_gap, "max-speed": max_speed, "drogue": drogue, "aids": aids}
        stated.update(member=member, forecast=forecast)
        self.given = [f"--{option}" for option, value in stated.items() if value is not None]
        self.max_gap = None if max_gap is None else parse_duration(max_gap, "--max-gap")
        if (self.max_gap or 0) < 0 or (max_speed is not None and not 0 < max_speed < math.inf):
            raise InputError("--max-gap cannot be negative, and --max-speed must be above 0.")
        if drogue is not None:
            check_choice("--drogue", drogue, ["on", "off"])
        self.max_speed, self.drogue, self.member, self.forecast = (
            max_speed,
            drogue,
            member,
            forecast,
        )
        self.aids = _listed(aids or ())

    def config(self) -> dict[str, Any]:
        gap = None if self.max_gap is None else show_duration(self.max_gap)
        config = {"max_gap": gap, "max_speed": self.max_speed, "drogue": self.drogue}
        return {option: value for option, value in config.items() if value is not None}

    def clean(self, fixes: Fixes) -> Cleaner:
        cleaner = Cleaner(fixes.rows)
        cleaner.complete()
        if self.member is not None:
            cleaner.set("member", pa.repeat(str(self.member), len(cleaner.rows)))
        if fixes.simulated if self.forecast is None else self.forecast:
            cleaner.with_inits()
        if self.aids:
            cleaner.by_member(self.aids)
        if self.drogue:
            cleaner.by_drogue(self.drogue == "on")
        cleaner.in_order()
        if self.max_speed:
            if not (fixes.on_earth or fixes.km):
                raise InputError("--max-speed needs lengths, and x and y state no unit (m or km).")
            cleaner.by_speed(self.max_speed, fixes.km)
        return cleaner


def _read(files: Any, reading: Reading, kind: str | None, name: str) -> Fixes:
    """All the files as one table, with times as ticks."""
    sources: list[Any] = []
    for file in files if isinstance(files, list | tuple) else [files]:
        sources += expand(file) if isinstance(file, str | os.PathLike) else [file]
    found: list[Fixes] = []
    for source in sources:
        fixes, uri = read_fixes(source, reading), source if isinstance(source, str) else None
        rows = fixes.rows.append_column(
            "source_uri", pa.repeat(pa.scalar(uri, pa.string()), len(fixes.rows))
        )
        if "name" not in rows.column_names and (kind == "tracks" or fixes.tracked):
            rows = rows.append_column("name", pa.repeat(Path(uri).stem if uri else name, len(rows)))
        elif "name" not in rows.column_names and not reading.points:
            raise InputError(
                f"{uri or 'The table'} has no column that names tracks, such as id. Choose one "
                "with --id, or give --kind tracks for a single track. For point reports, give "
                "--period and --domain, or --kind points."
            )
        times = {c.name: pa.int64() for c in rows.schema if pa.types.is_timestamp(c.type)}
        rows = rows.cast(pa.schema([(c.name, times.get(c.name, c.type)) for c in rows.schema]))
        found.append(edited(fixes, rows=rows))
        check_size(sum(len(each.rows) for each in found), "This set of files")
    if not found:
        raise InputError("Give at least one file.")
    if (
        len(
            {
                (f.on_earth, f.km, f.calendar, f.storms, f.simulated, f.tracked and reading.points)
                for f in found
            }
        )
        > 1
    ):
        raise InputError(
            "These files differ in their coordinates or calendar, or mix storms, drifters, model "
            "output and reports. Ingest each kind under its own --name."
        )
    try:
        rows = pa.concat_tables([each.rows for each in found], promote_options="default")
    except pa.ArrowTypeError as error:
        raise InputError(
            f"A kept column is text in one file, numbers in another: {error}"
        ) from None
    per_track = tuple(dict.fromkeys(column for each in found for column in each.per_track))
    return edited(found[0], rows=rows, per_track=per_track)


def _add_tracks(
    folder: Folder,
    owner: Owner,
    fixes: Fixes,
    declared: Declaration,
    replace: bool,
    rules: _TrackRules,
    model_ref: str | None,
    surely_tracks: bool,
) -> None:
    cleaner = rules.clean(fixes)
    _require_rows(cleaner)
    if len(cleaner.rows) > 1 and cleaner.starts().all() and not (surely_tracks or fixes.tracked):
        raise InputError(
            "No two rows have the same id, so there are no tracks. Choose the id column with --id. "
            "For point reports, give --period and --domain, or --kind points."
        )
    config = {"content": "storms" if fixes.storms else "drifters", **rules.config()}
    record = tracks_record(
        config,
        on_earth=fixes.on_earth,
        km=fixes.km,
        calendar=fixes.calendar,
        max_gap_us=rules.max_gap,
        model_ref=model_ref,
    )

    def also(change: Change) -> None:
        declared.apply(change, owner)
        if rules.max_gap is None:
            change.require(owner)["max_gap_us"] = _usual_gap(change, owner)

    stored = store_fixes(
        folder,
        owner.name,
        cleaner.rows,
        record,
        per_track=fixes.per_track,
        replace=replace,
        also=also,
    )
    _report_dropped(cleaner.dropped)
    if stored is None:
        log.info("%s already holds all %s fixes.", owner.name, f"{len(cleaner.rows):,}")
        return
    counts = "{n_tracks:,} tracks, {n_positions:,} positions".format(**stored["summary"])
    gap = Snapshot(folder).require(owner)["max_gap_us"]
    log.info("%s: %s (max gap %s).", owner.name, counts, show_duration(gap))


def _usual_gap(snapshot: Snapshot, owner: Owner) -> int:
    """Three times the median step between the fixes held, and at least 6 hours."""
    steps = np.diff(snapshot.read("_positions", owner, ["age_hours"])["age_hours"].to_numpy())
    steps = steps[steps > 0]  # Age falls to 0 where the next track begins.
    hours = max(3 * float(np.median(steps)) if len(steps) else 0, 6)
    return round(hours * 60) * (HOUR // 60)


def _add_points(
    folder: Folder,
    owner: Owner,
    fixes: Fixes,
    declared: Declaration,
    replace: bool,
    kept: list[str],
) -> None:
    if fixes.calendar != "standard":
        raise InputError(f"Point reports need the standard calendar, not {fixes.calendar}.")
    cleaner = Cleaner(fixes.rows)
    cleaner.complete()
    _require_rows(cleaner)
    about_tracks = {"init_time", "member", "status"} & set(cleaner.rows.column_names)
    rows = cleaner.rows.drop_columns(list(about_tracks))
    record: Record = tracks_record({"keep": kept}, on_earth=fixes.on_earth, km=fixes.km)
    record["kind"] = "points"

    def also(change: Change) -> None:
        declared.apply(change, owner)

    stored = store_points(folder, owner.name, rows, record, replace, also)
    _report_dropped(cleaner.dropped)
    if stored is None:
        log.info("%s already holds all %s reports.", owner.name, f"{len(rows):,}")
    else:
        log.info("%s: %s reports.", owner.name, f"{stored['summary']['n_points']:,}")
    coverage = read_coverage(Snapshot(folder), owner.name)
    if coverage is None:
        warn(
            f"{owner.name!r} has no --period and --domain, so no forecast object can be called a "
            "false alarm. Run the same ingest with both to declare where silence means no event."
        )
        return
    axes = ("lon", "lat") if fixes.on_earth else ("x", "y")
    tick, x, y = (rows[column].to_numpy() for column in ("time", *axes))
    if outside := int((~coverage.holds(tick, x, y, fixes.on_earth)).sum()):
        warn(
            f"{outside:,} of the {len(rows):,} reports are outside the --period or --domain, and "
            "will be unverifiable."
        )


def _require_rows(cleaner: Cleaner) -> None:
    if not len(cleaner.rows):
        reasons = _reasons(cleaner.dropped)
        raise InputError(
            f"There are no fixes to store{f': left out {reasons}' if reasons else ''}."
        )


def _reasons(dropped: Counter[str]) -> str:
    return "; ".join(f"{n:,} {reason}" for reason, n in dropped.items())


def _report_dropped(dropped: Counter[str]) -> None:
    if dropped:
        log.info("Fixes left out: %s.", _reasons(dropped))
    if dropped[CONFLICTING]:
        warn(
            f"{dropped[CONFLICTING]:,} fixes put a track in two places at one time, and one place "
            "was kept. If they are separate tracks, choose the column that says so with --id."
        )
