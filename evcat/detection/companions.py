"""Further variables of a field's sources, lined up with its frames."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evcat.errors import InputError
from evcat.fields.field import Field, open_field
from evcat.fields.sources import Source, open_source


@dataclass(frozen=True)
class Companion:
    """Frame `k` of the main field goes with frame `index[k]` of this one."""

    field: Field
    index: np.ndarray

    def read(self, index: np.ndarray) -> np.ndarray:
        return self.field.read(self.index[index])


def open_together(
    sources: list[Source], var: str | None, others: Mapping[str, str], reading: dict[str, Any]
) -> tuple[Field, dict[str, Companion]]:
    """Open a variable and its companions, each from the sources that hold it."""
    if not others:
        return open_field(sources, var=var, **reading), {}
    datasets = [open_source(source).dataset for source in sources]

    def open_one(name: str | None, **options: Any) -> Field:
        holding = [s for s, dataset in zip(sources, datasets, strict=True) if name in dataset]
        return open_field(holding or sources, var=name, **options)

    field, companions = open_one(var, **reading), {}
    for role, name in others.items():
        axes = {axis for dataset in datasets if name in dataset for axis in dataset[name].dims}
        options = {k: v for k, v in reading.items() if k != "units"}
        options["sel"] = {k: v for k, v in reading.get("sel", {}).items() if k in axes}
        other = open_one(name, **options)
        companions[role] = Companion(other, _line_up(field, other))
    return field, companions


def _line_up(field: Field, other: Field) -> np.ndarray:
    if not field.grid.same_cells(other.grid):
        raise InputError(
            f"{field.var} is on a {field.grid}, and {other.var} on a {other.grid}. Bring them "
            "onto one grid, as with --grid-like."
        )
    if other.calendar is None and len(other.frames) == 1:
        return np.zeros(len(field.frames), np.int64)
    place = {key: k for k, key in enumerate(other.frames.keys())}
    index = np.array([place.get(key, -1) for key in field.frames.keys()])  # noqa: SIM118
    for lacking in np.flatnonzero((index < 0) | (field.calendar != other.calendar))[:1]:
        raise InputError(
            f"{other.var} lacks {field.frames.show(lacking, field.calendar)}, which {field.var} "
            "has. Give both variables for the same times."
        )
    return index
