"""Which objects continue which: the rules of `--link`."""

from typing import NamedTuple

import numpy as np

from evcat.events.objects import SLACK, Objects
from evcat.events.recipe import Recipe
from evcat.events.timeline import Timeline
from evcat.fields.calendars import HOUR
from evcat.fields.nearby import pairs_within
from evcat.regions import measure as m
from evcat.regions.overlap import overlap, take_greedily, tie_key
from evcat.regions.runs import LABEL, START, no_runs

RULES = ("overlap", "volume", "nearest", "none")


class Links(NamedTuple):
    """Pairs of objects, numbered along the timeline. A taken pair continues an event."""

    parent: np.ndarray
    child: np.ndarray
    taken: np.ndarray


def _no_links() -> Links:
    return Links(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, bool))


class Joiner:
    """Takes blocks in the order of a timeline, and remembers enough to link across them."""

    def __init__(self, recipe: Recipe, timeline: Timeline) -> None:
        self._recipe, self._timeline = recipe, timeline
        self._stretch = np.cumsum(~timeline.follows)  # Equal for frames with no gap between.
        self.n_frames = self.n_objects = 0
        # The objects of the last frames: their runs, position, measures, and if they continue.
        self._runs, self._position = no_runs(), np.zeros(0, np.int64)
        self._measures, self._continued = np.zeros((0, m.N_MEASURES)), np.zeros(0, bool)

    def add(self, block: Objects) -> Links:
        """The links that end in a block."""
        held = len(self._position)
        position = np.append(self._position, block.frame + self.n_frames)
        measures = np.vstack([self._measures, block.measures[:, : m.N_MEASURES]])
        continued = np.append(self._continued, np.zeros(len(block), bool))
        links = _no_links()
        if self._recipe.link == "nearest":
            links = self._by_distance(position, measures, continued)
        elif self._recipe.link != "none":
            links = self._by_overlap(block, position, measures)
        offset = self.n_objects - held
        self.n_frames += block.n_frames
        self.n_objects += len(block)

        kept = np.searchsorted(position, self.n_frames - 1 - self._recipe.max_missed)
        self._position, self._measures = position[kept:], measures[kept:]
        self._continued = continued[kept:]
        last = (block.n_frames - 1) * self._recipe.grid.size
        self._runs = block.runs[np.searchsorted(block.runs[:, START], last) :].copy()
        self._runs[:, :LABEL] -= last
        self._runs[:, LABEL] += held - kept
        return Links(links.parent + offset, links.child + offset, links.taken)

    def _allowed(
        self, position: np.ndarray, measures: np.ndarray, a: np.ndarray, b: np.ndarray
    ) -> np.ndarray:
        same_class = measures[a, m.CLASS] == measures[b, m.CLASS]
        return same_class & (self._stretch[position[a]] == self._stretch[position[b]])

    def _by_overlap(self, block: Objects, position: np.ndarray, measures: np.ndarray) -> Links:
        grid, held = self._recipe.grid, len(self._position)
        before = overlap(self._runs, block.runs, grid.areas, len(grid.x))
        inside = overlap(block.runs, block.runs, grid.areas, len(grid.x), grid.size)
        a, b = np.append(before.a, inside.a + held), np.append(before.b, inside.b) + held
        allowed = self._allowed(position, measures, a, b)
        a, b, shared = a[allowed], b[allowed], np.append(before.shared, inside.shared)[allowed]
        if self._recipe.link == "volume":
            return Links(a, b, np.ones(len(a), bool))
        return Links(a, b, take_greedily(a, b, -tie_key(shared)))

    def _by_distance(
        self, position: np.ndarray, measures: np.ndarray, continued: np.ndarray
    ) -> Links:
        """Frame by frame, the nearest free centres. One seen more recently has the first pick."""
        recipe, ticks = self._recipe, self._timeline.frames.tick
        x, y, held = measures[:, m.X], measures[:, m.Y], len(self._position)
        found = []
        for apart in range(1, recipe.max_missed + 2):
            reach = (recipe.max_speed or 0) * apart * (recipe.max_gap_us or 0) / HOUR
            a, b, distance = pairs_within(
                recipe.grid, (x, y, position + apart), (x[held:], y[held:], position[held:]), reach
            )
            b = b + held
            hours = (ticks[position[b]] - ticks[position[a]]) / HOUR
            allowed = distance * SLACK <= (recipe.max_speed or 0) * hours
            allowed &= self._allowed(position, measures, a, b) & ~continued[a]
            found.append(np.stack([a, b, tie_key(distance), np.full(len(a), apart)])[:, allowed])
        a, b, distance, missed = np.hstack(found)
        order = np.lexsort((b, a, distance, missed, position[b]))
        a, b = a[order], b[order]
        taken = take_greedily(a, b, np.arange(len(a)))
        continued[a[taken]] = True
        return Links(a[taken], b[taken], taken[taken])
