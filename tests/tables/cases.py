"""Small forecasts with known outcomes."""

import numpy as np
import xarray as xr
from scipy.ndimage import gaussian_filter

LON, LAT = np.arange(-20.0, 20.0, 2), np.arange(30.0, 54.0, 2)
DAY = np.timedelta64(1, "D")


def weather(n_days=420, seed=0, start="2019-11-01"):
    """A daily forecast and its observations: smooth, alike, and each with a few missing cells."""
    random = np.random.default_rng(seed)
    shape = 2, n_days, len(LAT), len(LON)
    truth, error = gaussian_filter(random.normal(size=shape), (0, 0.7, 1.2, 1.2))
    time = np.datetime64(start, "s") + np.arange(n_days) * DAY
    fields = []
    for values in (truth + 0.5 * error, truth):
        values = np.where(random.random(values.shape) < 0.02, np.nan, values / truth.std())
        fields.append(xr.DataArray(values, {"time": time, "lat": LAT, "lon": LON}, name="v"))
    return fields


def archive(observed, inits, n_leads, n_members=1):
    """A perfect forecast from some of the observed times, to be spoiled by the caller."""
    at = np.add.outer(inits, np.arange(n_leads))
    values = np.repeat(observed.values[at][:, :, None], n_members, axis=2)
    coords = {
        "init": observed.time.values[inits],
        "lead": (np.arange(n_leads) * DAY).astype("m8[s]"),
        "member": np.arange(n_members),
        **{name: observed[name] for name in observed.dims[1:] if name in observed.coords},
    }
    return xr.DataArray(values, coords, ["init", "lead", "member", *observed.dims[1:]], "v")


def matched(catalog, observed, threshold=1, **forecasts):
    catalog.detect(observed, name="obs", threshold=threshold)
    for name, forecast in forecasts.items():
        catalog.detect(forecast, name=name, threshold=threshold)
        catalog.match(name, "obs", name=name)
    return catalog
