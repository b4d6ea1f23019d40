"""Scores of the cells and objects that pass a threshold, taken straight from the fields."""

from typing import Any

import numpy as np

from evcat.fields.thresholds import parse_threshold
from evcat.scores.block import Block, Space
from evcat.scores.protocol import REQUIRED, Outcome, Score

_COUNTS = ("hits", "misses", "false_alarms", "correct_negatives")


def _counts(block: Block, *, threshold: Any) -> np.ndarray:
    passes = parse_threshold(threshold).apply
    yes, seen = passes(block.prediction), passes(block.truth)
    return block.sums(block.valid, yes & seen, ~yes & seen, yes & ~seen, ~yes & ~seen)


def _name_counts(totals: np.ndarray, space: Space) -> Outcome:
    return Outcome(totals[:, 0], parts=dict(zip(_COUNTS, totals[:, 2:].T, strict=True)))


# Not in SCORES: the rates that these counts give are written once, in SQL.
COUNTS = Score(
    "cell_counts",
    "The weighted contingency table of the cells at a threshold.",
    _counts,
    _name_counts,
    lens="detection",
    better="higher",
    defaults={"threshold": REQUIRED},
    cellwise=True,
)
