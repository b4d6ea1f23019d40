"""`verify`: detect twice, match and count, in one commit."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, takewhile
from typing import TYPE_CHECKING, Any

import xxhash

from evcat.catalog import Catalog, match_events
from evcat.catalog.base import PathLike, check_name, take_options
from evcat.catalog.detect import Job
from evcat.catalog.request import Request, make_request
from evcat.catalog.table import check_table, table
from evcat.fields.sources import Sources
from evcat.matching.plan import Data, line_up
from evcat.matching.rule import make_rule
from evcat.store.connection import Connection
from evcat.store.draft import Change, Draft, Snapshot
from evcat.store.result import Result
from evcat.store.state import Folder, Owner, Record

if TYPE_CHECKING:
    import pandas as pd

_FORECAST_ONLY = ("time_shift", "series")


def verify(forecast: Sources, observed: Sources, **options: Any) -> "pd.DataFrame":
    """Detect events in both fields, match them, and return their contingency table.

    It takes the options of `Catalog.detect`, `match` and `table`. Put `obs_` before one of
    `detect` to set it for the observations alone, as in `obs_var` or `obs_threshold`. With
    `catalog` (a path or a Catalog) all is kept there, and `name` names the comparison.
    """
    with verified(forecast, observed, **options) as result:
        return result.to_pandas()


@contextmanager
def verified(
    forecast: Sources,
    observed: Sources,
    *,
    catalog: PathLike | Catalog | None = None,
    name: str | None = None,
    replace: bool = False,
    model_ref: str | None = None,
    **options: Any,
) -> Iterator[Result]:
    """The table, readable until any temporary catalog is removed."""
    options = {option: value for option, value in options.items() if value is not None}
    tabling, matching = take_options(options, table), take_options(options, make_rule)
    check_table(**tabling)
    rule = make_rule(**matching).config()
    own = {o.removeprefix("obs_"): options.pop(o) for o in list(options) if o.startswith("obs_")}
    shared = {option: value for option, value in options.items() if option not in _FORECAST_ONLY}
    requests = make_request(forecast, options), make_request(observed, {**shared, **own})
    own_thresholds = "threshold" in own
    line_up(
        _data("the forecast", requests[0], own_thresholds),
        _data("the observed field", requests[1], own_thresholds),
    )

    with tempfile.TemporaryDirectory(prefix="evcat-") as scratch:
        path = catalog.path if isinstance(catalog, Catalog) else catalog
        snapshot = Snapshot(folder := Folder(scratch if path is None else path))
        jobs, taken = {}, snapshot.state.named("collection")
        names = []
        for files, request, role in zip((forecast, observed), requests, ("forecast", "observed")):  # noqa: B905
            stem, origin = _origin(files, request, role)
            wanted = {"origin": origin, "config": request.config}
            suffix = request.config.get("threshold", request.detector.name)
            names.append(_free_name(f"{stem}_{suffix}", wanted, taken))
            taken[names[-1]], ref = wanted, model_ref if role == "forecast" else None
            if names[-1] not in jobs:
                jobs[names[-1]] = Job(
                    snapshot, request, names[-1], replace, origin=origin, model_ref=ref
                )
        if name is None:
            wanted = {"forecast": names[0], "observed": names[1], "config": rule}
            name = _free_name("~".join(names), wanted, snapshot.state.named("comparison"))
        owner = Owner("comparison", check_name(name))

        def apply(change: Change) -> None:
            for job in jobs.values():
                job.attach(change)
            match_events.match(change, owner, names[0], names[1], own_thresholds, **matching)

        with Draft(folder) as draft:
            for job in jobs.values():
                job.scan(draft)
            draft.commit("verify", apply)
        for job in jobs.values():
            job.report()
        yield table(Connection(folder), name, **tabling)


def _data(name: str, request: Request, own_thresholds: bool) -> Data:
    field = request.field
    threshold = None if own_thresholds else request.detector.absolute_threshold()
    about = field.calendar, field.units, field.accumulation, threshold
    return Data(name, field.grid, field.frames, *about)


def _origin(files: Sources, request: Request, role: str) -> tuple[str, str]:
    """A short name for an input, and what tells it from other inputs of that name."""
    many = list(files) if isinstance(files, list | tuple) else [files]
    paths = [os.path.abspath(file) for file in many if isinstance(file, str | os.PathLike)]
    if len(paths) == len(many):
        shared = "".join(a[0] for a in takewhile(lambda a: len(set(a)) == 1, zip(*paths)))  # noqa: B905
        parts = [os.path.splitext(part)[0] for part in shared.split(os.sep)]
        stems = (re.sub(r"[\W_]*([*?\[].*)?$", "", part) for part in reversed(parts))
        return next((stem for stem in stems if stem), role), xxhash.xxh3_64_hexdigest(
            repr(paths).encode()
        )
    digest, field = xxhash.xxh3_64(request.field.frames.tick.tobytes()), request.field
    for block in field.blocks():
        digest.update(field.read(block).data)
    return role, digest.hexdigest()


def _free_name(base: str, wanted: Record, held: dict[str, Record]) -> str:
    """`base`, or `base_2` and so on where that names something made in another way."""
    names = (base if n == 1 else f"{base}_{n}" for n in count(1))
    return next(name for name in names if wanted.items() <= held.get(name, wanted).items())
