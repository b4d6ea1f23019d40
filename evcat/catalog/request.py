"""A request to detect: a field, a detector and the options, checked against any held collection."""

import io
import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from evcat.catalog.base import check_config, take_options
from evcat.detection.base import Detector
from evcat.detection.companions import open_together
from evcat.detection.registry import make_detector
from evcat.errors import InputError, check_choice
from evcat.events.collection import Collection
from evcat.events.links import RULES
from evcat.events.recipe import Recipe
from evcat.fields.calendars import parse_duration, show_duration
from evcat.fields.field import Field, open_field
from evcat.fields.sources import Sources, expand, open_source
from evcat.fields.units import same_units
from evcat.store.draft import Snapshot
from evcat.store.state import Owner, Record

UNNAMED = "value"  # What an xarray object without a name is called.


@dataclass(frozen=True)
class Request:
    field: Field
    detector: Detector
    recipe: Recipe
    config: dict[str, Any]

    def record(self) -> Record:
        """The record of a new collection."""
        field = self.field
        return {
            "kind": "events",
            "config": self.config,
            "units": field.units,
            "accumulation": field.accumulation,
            "threshold": self.detector.absolute_threshold(),
            "length_unit": field.grid.length_unit,
            "grid": str(field.grid),
            **self.recipe.to_record(),
        }

    def check_fits(self, held: Collection) -> None:
        """Refuse to add to a collection of another kind of data, or made with other options."""
        field, record, config = self.field, held.record, self.config
        if UNNAMED in (field.var, record["config"]["var"]):
            config = {**config, "var": record["config"]["var"]}
        check_config("collection", held.name, record["config"], config)
        for what, alike, theirs, ours in [
            ("grid", held.recipe.grid.same_cells(field.grid), held.recipe.grid, field.grid),
            ("units", same_units(record["units"], field.units), record["units"], field.units),
            ("calendar", record["calendar"] == field.calendar, record["calendar"], field.calendar),
            (
                "accumulation period",
                record["accumulation"] == field.accumulation
                or None in (record["accumulation"], field.accumulation),
                record["accumulation"],
                field.accumulation,
            ),
        ]:
            if not alike:
                raise InputError(
                    f"The collection {held.name!r} has the {what} {theirs}, and the new frames "
                    f"have {ours}. Choose another --name."
                )


def _shared_rules(
    *,
    connectivity: int = 8,
    min_cells: int = 1,
    min_area: float = 0.0,
    link: str = "overlap",
    max_gap: Any = None,
    min_duration: Any = None,
    max_speed: float | None = None,
    max_missed: int = 0,
) -> dict[str, Any]:
    """The options that every detector shares, as fields of a Recipe."""
    check_choice("--connectivity", connectivity, [4, 8])
    check_choice("--link", link, RULES)
    gap = None if max_gap is None else parse_duration(max_gap, "--max-gap")
    duration = 0 if min_duration is None else parse_duration(min_duration, "--min-duration")
    for option, value, least in [
        ("--min-cells", min_cells, 1),
        ("--min-area", min_area, 0),
        ("--max-gap", gap or 0, 0),
        ("--min-duration", duration, 0),
        ("--max-speed", max_speed or 0, 0),
        ("--max-missed", max_missed, 0),
    ]:
        if not (isinstance(value, int | float | np.number) and least <= value < math.inf):
            raise InputError(f"{option} must be a finite amount, from {least} up.")
    if link == "nearest" and (max_speed is None or max_missed > 100):
        raise InputError("--link nearest needs --max-speed KM/H, and --max-missed of at most 100.")
    if link != "nearest" and (max_speed is not None or max_missed):
        raise InputError("--max-speed and --max-missed need --link nearest.")
    return {
        "connectivity": int(connectivity),
        "min_cells": math.ceil(min_cells),
        "min_area": float(min_area),
        "link": link,
        "max_gap_us": gap,
        "min_duration_us": duration,
        "max_speed": None if max_speed is None else float(max_speed),
        "max_missed": int(max_missed),
    }


def make_request(files: Sources, options: dict[str, Any]) -> Request:
    """Sort the options of `detect` between reading, the shared rules and the detector."""
    options = {name: value for name, value in options.items() if value is not None}
    reading, shared = take_options(options, open_field), take_options(options, _shared_rules)
    detector = make_detector(**options)
    sources, var, others = expand(files), reading.pop("var", None), {}
    if type(detector).variables is not Detector.variables:
        var, others = detector.variables(open_source(sources[0]).dataset, var)
    field, detector.companions = open_together(sources, var, others, reading)
    detector.reading = {**reading, "var": field.var}
    detector.bind(field, {role: other.field for role, other in detector.companions.items()})
    defaults = dict(detector.defaults)
    if shared.get("link", "nearest") != "nearest":
        defaults = {k: v for k, v in defaults.items() if k not in ("max_speed", "max_missed")}
    rules = _shared_rules(**{**defaults, **shared})
    recipe = Recipe(
        field.grid,
        field.calendar,
        detector.name,
        below=detector.below,
        series=field.config.get("series", "init"),
        classes=list(detector.classes),
        columns=dict(detector.columns),
        **rules,
    )
    shown = {
        name.removesuffix("_us"): show_duration(value) if name.endswith("_us") else value
        for name, value in rules.items()
        if value or (name == "max_gap_us" and value is not None)
    }
    config = {"detector": detector.name, "var": field.var, **others, **detector.config(), **shown}
    return Request(field, detector, recipe, json.loads(json.dumps({**config, **field.config})))


def held_arrays(snapshot: Snapshot, owner: Owner) -> dict[str, np.ndarray]:
    """The arrays that a detector fixed in a collection."""
    rows = snapshot.read("_arrays", owner, ["name", "data"]).to_pylist()
    return {r["name"]: np.load(io.BytesIO(r["data"])) for r in rows if r["name"] != "grid"}


def array_rows(request: Request, arrays: dict[str, np.ndarray]) -> dict[str, list[Any]]:
    blobs = {"grid": request.field.grid.to_bytes()}
    for name, array in arrays.items():
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        blobs[name] = buffer.getvalue()
    return {"name": list(blobs), "data": list(blobs.values())}
