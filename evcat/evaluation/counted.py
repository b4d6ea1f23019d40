"""The scores that the catalog's SQL gives: of detected events, and of tracks."""

import json
import re
import tempfile
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from evcat.errors import InputError, check_choice
from evcat.evaluation.entry import Better
from evcat.scores.block import Block, Space
from evcat.scores.detection import COUNTS
from evcat.scores.protocol import REQUIRED, Outcome
from evcat.store.connection import Connection
from evcat.store.schemas import sql_files, without_comments
from evcat.store.state import Folder

_ONE_VALUE = ("threshold", "per", "min_iou", "max_distance", "min_cells", "horizon", "comparison")


@dataclass(frozen=True, eq=False)
class CountedScore:
    """A column of `evcat table`, counted `per` one of these, by default the first.

    Its options are those of `detect` or `advect`, `match` and `table`, which the catalog checks.
    """

    name: str
    summary: str
    better: Better
    per: tuple[str, ...]
    stages = ("validation", "final")
    differentiable = per_frame = False
    cellwise = True
    needs = ()
    bins = headline = None

    @property
    def unit(self) -> str:
        return "trajectory" if self.per == ("track",) else "event"

    @property
    def lens(self) -> str:
        return "trajectory" if self.per == ("track",) else "detection"

    @property
    def defaults(self) -> dict[str, Any]:
        return {**dict.fromkeys(self._required, REQUIRED), "per": self.per[0]}

    @property
    def _required(self) -> tuple[str, ...]:
        if self.unit == "trajectory":
            return ()
        return ("confidence_var",) if self.name in ("ap", "olrp") else ("threshold",)

    def takes(self, option: str, given: Mapping[str, Any]) -> bool:
        if {"comparison", "detector"} & given.keys():
            return False
        if self.unit == "trajectory":
            return option in ("duration", "seeds", "dt", "every", "horizon")
        if given.get("per", self.per[0]) == "cell":
            return option in ("threshold", "members")
        return option in ("threshold", "per", "min_cells", "min_area", "min_iou", "smooth")

    def missing(self, given: Mapping[str, Any]) -> list[str]:
        enough = {*self._required, "detector", "comparison"} & given.keys()
        return [] if enough else list(self._required)

    def resolve(self, given: Mapping[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in given.items() if value is not None}
        for name in self.missing(given):
            raise InputError(f"{self.name} needs the option {name}. Give it as {name}=VALUE.")
        for name in _ONE_VALUE:
            if isinstance(given.get(name), list | tuple | range):
                raise InputError(f"{self.name}'s {name} takes one value, not {given[name]!r}.")
        options = {**given, "per": given.get("per", self.per[0])}
        check_choice(f"{self.name}'s per", options["per"], self.per)
        with suppress(InputError, KeyError):  # One spelling, where the threshold is a plain one.
            options.update(COUNTS.resolve({"threshold": options["threshold"]}))
        return {
            name: options[name] for name in sorted(options, key=lambda n: (n != "threshold", n))
        }

    def inputs(self, options: Mapping[str, Any]) -> tuple[str, ...]:
        """Cells at a plain threshold are counted as the fields are read. All else needs objects."""
        if options["per"] == "cell" and options.keys() <= {"threshold", "per", "members"}:
            try:
                COUNTS.resolve({"threshold": options["threshold"]})
            except InputError:
                return ("catalog",)
            return ()
        return ("catalog",)

    def direction(self, options: Mapping[str, Any]) -> Better:
        return self.better

    def halo(self, options: Mapping[str, Any]) -> int:
        return 0

    def statistics(self, block: Block, options: Mapping[str, Any]) -> np.ndarray:
        if block.weights is not None:  # `table --per cell` counts cells, not their areas.
            plain = Block(block.prediction, block.truth, block.space)
            block = block.memo.setdefault("unweighted", plain)
        return COUNTS.statistics(block, {"threshold": options["threshold"]})  # type: ignore[no-any-return]

    def pool(self, rows: np.ndarray) -> np.ndarray:
        return rows.sum(-2)

    def finish(self, totals: np.ndarray, space: Space, options: Mapping[str, Any]) -> Outcome:
        connection, call = _macro(self.name)
        counts = COUNTS.finish(totals, space, {}).parts
        columns = ", ".join(f"unnest(?::JSON::DOUBLE[]) AS {name}" for name in counts)
        lists = [json.dumps(column.tolist()) for column in counts.values()]
        with connection.db.cursor() as cursor:  # One for each call, as threads share none.
            rows = cursor.execute(f"SELECT {call} FROM (SELECT {columns})", lists).fetchall()
        return Outcome(np.array(rows, float).reshape(-1))


@cache
def _macro(name: str) -> tuple[Connection, str]:
    """An empty catalog that knows a rate's macro, and the call of it on columns of counts."""
    connection = Connection(Folder(Path(tempfile.gettempdir()) / f"evcat-{uuid.uuid4().hex}"))
    connection.define(name)
    text = without_comments(sql_files("macros")[name])
    return connection, re.findall(r"MACRO (\w+\(.*?\))", text, re.DOTALL)[0]


# By what they can be counted per: each score's name, which way is better, and its summary.
_TABLE: dict[tuple[str, ...], list[tuple[str, Better, str]]] = {
    ("event", "object", "cell"): [
        ("pod", "higher", "Probability of detection: hits over all that was observed."),
        ("far", "lower", "False alarm ratio: false alarms over all that was forecast."),
        ("csi", "higher", "Critical success index: hits over hits, misses and false alarms."),
        ("f1", "higher", "The harmonic mean of POD and 1 − FAR."),
        ("frequency_bias", 1, "All that was forecast over all that was observed."),
    ],
    ("event", "object"): [
        ("displacement", "lower", "The mean distance between the centres of the hits."),
    ],
    ("cell",): [
        ("pofd", "lower", "False alarm rate: false alarms over the cells without the event."),
        ("ets", "higher", "Equitable threat score: CSI less the hits of chance."),
        ("hss", "higher", "Heidke skill score: the share of right cells beyond chance."),
        ("pss", "higher", "Peirce skill score: POD − POFD."),
        ("sedi", "higher", "Symmetric extremal dependence index, for rare events."),
    ],
    ("object",): [
        ("pq", "higher", "Panoptic quality: SQ × RQ."),
        ("sq", "higher", "Segmentation quality: the mean IoU of the pairs."),
        ("rq", "higher", "Recognition quality: the F1 of the pairs."),
        ("ap", "higher", "Average precision over IoU thresholds, for objects with a confidence."),
        ("olrp", "lower", "Optimal localisation-recall-precision error, at the best confidence."),
        ("miou", "higher", "The mean IoU of the classes."),
    ],
    ("track",): [
        ("ade", "lower", "Average displacement error: the mean separation of paired tracks."),
        ("fde", "lower", "Final displacement error: their separation at the horizon."),
        ("liu_weisberg_skill", "higher", "1 − separation over the observed path's length."),
        ("dispersion_ratio", 1, "The forecast's dispersion over the observed one."),
    ],
}
COUNTED = {
    name: CountedScore(name, summary, better, per)
    for per, rows in _TABLE.items()
    for name, better, summary in rows
}
