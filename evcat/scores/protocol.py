"""What a score is: statistics that pool across frames, a final step, and tags.

    options = score.resolve({"threshold": "10"})        # refuses bad options, fills in defaults
    rows = score.statistics(block, options)              # (frame, k)
    total = score.pool(rows)                             # (k,); totals pool again, in any order
    outcome = score.finish(total[None], block.space, options)

The first column of a row counts what was scored. The width depends only on the options, the
frame's shape and, for a rank histogram, the number of members. A row of zeros is no data.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeVar

import numpy as np

from evcat.errors import InputError
from evcat.scores.block import Array, Block, Space, ratio
from evcat.scores.options import COMMON, Parser

F = TypeVar("F", bound=Callable[..., Any])

REQUIRED: Any = inspect.Parameter.empty
EVERY_STAGE = ("training", "validation", "final")
PIECE_CELLS = 1 << 16  # Small enough that NumPy's temporaries stay in the cache.
# Arguments of the public functions that say where the data are, and so are not options.
_NOT_OPTIONS = {"dim", "weights", "member_dim", "level_dim", "climatology", "labels"}


@dataclass(frozen=True)
class Outcome:
    """Finished scores. Every array has one entry per total along its first axis; NaN is undefined.

    `axes` names further axes of `value`, one for each option given as a list. A curve has
    `bins`, and `curve` shaped (total, bin); `value` is then its headline. `parts` holds other
    figures by name, shaped like `value` or like `curve`.
    """

    value: Array
    axes: dict[str, list[Any]] = field(default_factory=dict)
    bins: np.ndarray | None = None
    curve: np.ndarray | None = None
    parts: dict[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Score:
    """One score.

    - `sums(block, **options)` and `final(totals, space, **options)` take the options they name.
    - `better` is `higher`, `lower`, a target value or None.
    - `needs` lists the inputs beyond two fields: `members` or `levels` (an axis of the
      prediction), `climatology`, `third`, `u`, `v` (extras), `sequence` (see `halo`) and `tracks`.
    - `cellwise`: cells are scored one by one, so their layout does not matter.
    - `unordered`: the layout does not matter either, but the cells are scored together.
    - `per_frame`: each frame is scored on its own, and the values are averaged.
    - `bins` names the axis of a curve, and `headline` the reduction that gives its one number.
    - `part` picks one of the outcome's parts as the value.
    """

    name: str
    summary: str
    sums: Callable[..., Array]
    final: Callable[..., Any]
    lens: str
    better: str | float | None
    defaults: Mapping[str, Any] = field(default_factory=dict)
    parsers: Mapping[str, Parser] = field(default_factory=dict)
    unit: str = "field"
    stages: tuple[str, ...] = ("validation", "final")
    differentiable: bool = False
    needs: tuple[str, ...] = ()
    cellwise: bool = False
    unordered: bool = False
    per_frame: bool = False
    bins: str | None = None
    headline: str | None = None
    part: str | None = None
    merge: Callable[[np.ndarray], np.ndarray] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)

    def resolve(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every option, checked, as a JSON value. Values may be given as text."""
        for name in given.keys() - self.defaults.keys():
            known = f"Its options are {', '.join(self.defaults)}" if self.defaults else "Remove it"
            raise InputError(f"{self.name} has no option {name!r}. {known}.")
        options = {}
        for name, default in self.defaults.items():
            value = given.get(name, default)
            if default is REQUIRED and (value is None or value is REQUIRED):
                raise InputError(f"{self.name} needs the option {name}. Give it as {name}=VALUE.")
            parser = self.parsers.get(name) or COMMON[name]
            unset = value is None and default is None
            options[name] = None if unset else parser(f"{self.name}'s {name}", value)
        return options

    def direction(self, options: Mapping[str, Any]) -> str | float | None:
        """`better` under these options: an interval's coverage aims at its own level."""
        return options.get("level", self.better)

    def inputs(self, options: Mapping[str, Any]) -> tuple[str, ...]:
        """`needs`, less what these options make needless."""
        spared = set()
        if "probability" in options and (options["probability"] or options["threshold"] is None):
            spared.add("members")
        if not self.halo(options):
            spared.add("sequence")
        return tuple(need for need in self.needs if need not in spared)

    def halo(self, options: Mapping[str, Any]) -> int:
        """How many earlier frames a row reads. The first `halo` rows of a block are zeros.

        With a halo, a block must hold consecutive frames of one series.
        """
        return options["frames"] - 1 if "sequence" in self.needs else 0

    def statistics(self, block: Block, options: Mapping[str, Any]) -> Array:
        """One row per frame. Scores with the same statistics share them within a block."""
        own = _named_by(self.sums, options)
        key = self.sums, repr(own), options.get("periodic")
        if key not in block.memo:
            view = replace(block, space=block.space.wrapping(options.get("periodic")))
            with np.errstate(all="ignore"):
                block.memo[key] = self._in_pieces(view, own)
        return block.memo[key]

    def _in_pieces(self, block: Block, options: dict[str, Any]) -> Array:
        if block.training or "sequence" in self.needs:
            return self.sums(block, **options)
        n, ny, nx = block.truth.shape
        step = max(1, PIECE_CELLS // max(1, ny * nx))
        cuts = [(slice(None), slice(None))]
        if self.cellwise and ny * nx > PIECE_CELLS:
            rows = max(1, PIECE_CELLS // nx)
            cuts = [
                (slice(y, y + rows), slice(x, x + PIECE_CELLS))
                for y in range(0, ny, rows)
                for x in range(0, nx, PIECE_CELLS)
            ]
        done = []
        for first in range(0, n, step):
            frames = slice(first, first + step)
            pieces = [self.sums(block.part(frames, *cut), **options) for cut in cuts]
            done.append(pieces[0] if len(cuts) == 1 else self.pool(np.stack(pieces, axis=-2)))
        return np.concatenate(done)

    def pool(self, rows: Array) -> Array:
        """(..., row, k) to (..., k). A plain sum, but for moments, which merge about their mean."""
        with np.errstate(all="ignore"):
            return self.merge(rows) if self.merge else rows.sum(-2)

    def finish(self, totals: Array, space: Space, options: Mapping[str, Any]) -> Outcome:
        """Turn (total, k) pooled rows into scores."""
        space = space.wrapping(options.get("periodic"))
        with np.errstate(all="ignore"):
            outcome = self.final(totals, space, **_named_by(self.final, options))
        if not isinstance(outcome, Outcome):
            return Outcome(outcome)
        return Outcome(outcome.parts[self.part]) if self.part else outcome


SCORES: dict[str, Score] = {}


def _named(name: str) -> Score:
    from evcat.scores.detection import COUNTS

    return COUNTS if name == COUNTS.name else SCORES[name]


@cache
def _keywords(function: Callable[..., Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters.values()
    return {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}


def _named_by(function: Callable[..., Any], options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in _keywords(function) if name in options}


def declare(sums: Callable[..., Array], final: Callable[..., Any], **tags: Any) -> Callable[[F], F]:
    """Register a public function as a score. Its signature gives the options and defaults."""

    def register(function: F) -> F:
        defaults = {k: v for k, v in _keywords(function).items() if k not in _NOT_OPTIONS}
        summary = (function.__doc__ or "").partition("\n")[0]
        stages: dict[str, Any] = {"stages": EVERY_STAGE} if tags.get("differentiable") else {}
        name = function.__name__
        SCORES[name] = Score(name, summary, sums, final, defaults=defaults, **stages | tags)
        return function

    return register


def declare_part(
    whole: str, part: str, name: str, summary: str, better: str | float | None
) -> None:
    """Register one part of a score's outcome as a score of its own."""
    SCORES[name] = replace(
        SCORES[whole],
        name=name,
        summary=summary,
        better=better,
        part=part,
        bins=None,
        headline=None,
    )


def mean_of(term: int) -> Callable[[Array, Space], Array]:
    """The final step that gives the mean of one term of `Block.sums` or `frame_values`."""
    return lambda totals, space: ratio(totals[:, 2 + term], totals[:, 1])


def root_mean(totals: np.ndarray, space: Space) -> np.ndarray:
    """The square root of the first term's mean."""
    return np.sqrt(ratio(totals[:, 2], totals[:, 1]))


def quotient(totals: Array, space: Space) -> Array:
    """The first term's sum over the second's."""
    return ratio(totals[:, 2], totals[:, 3])


def root_quotient(totals: np.ndarray, space: Space) -> np.ndarray:
    return np.sqrt(quotient(totals, space))
