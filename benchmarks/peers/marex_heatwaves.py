"""marEx, from raw temperature to tracked events. Runs in an environment of its own."""

import warnings

from benchmarks.harness import Cost, measure

REQUIREMENTS = ["marex==4.1.2"]
_CHUNK_DAYS = 2000  # Smaller chunks make its tracker slower.


def track(path: str, probes: list[list[int]], n_days: int) -> Cost:
    """Tracks the first `n_days` only, and scales that time to the whole record.

    The result is the event at each (time, y, x) index of `probes`, or 0 for none.
    """
    import distributed
    import marEx
    import xarray as xr

    def find() -> xr.Dataset:
        extremes = marEx.preprocess_data(
            xr.open_dataset(path, chunks={"time": _CHUNK_DAYS}).sst,
            method_anomaly="fixed_baseline",
            method_extreme="hobday_extreme",
            method_percentile="exact",
            threshold_percentile=90,
            dask_chunks={"time": _CHUNK_DAYS},
            quiet=True,
        ).persist()
        distributed.wait(extremes)
        return extremes

    def link(extremes: xr.Dataset) -> xr.Dataset:
        tracker = marEx.tracker(
            extremes.extreme_events[:n_days],
            extremes.mask,
            R_fill=0,
            T_fill=0,
            area_filter_absolute=1,
            allow_merging=False,
            regional_mode=True,
            coordinate_units="degrees",
            quiet=True,
        )
        return tracker.run().compute()

    warnings.simplefilter("ignore")
    with distributed.Client(  # In this process, so that its CPU time is counted.
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        n_workers=1,
        threads_per_worker=1,
        memory_limit=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ):
        found = measure(find)
        linked = measure(lambda: link(found.result))
    scale, ids = found.result.sizes["time"] / n_days, linked.result.ID_field.values
    cpu, wall = found.cpu + scale * linked.cpu, found.wall + scale * linked.wall
    return Cost(cpu, wall, linked.peak_mib, [int(ids[t, y, x]) for t, y, x in probes])
