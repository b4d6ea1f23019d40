"""Small forecasts, and scores of them written the obvious way."""

import numpy as np
import xarray as xr

from tests.helpers import field

LON, LAT = np.arange(-165, 180, 30.0), np.arange(-70, 71, 20.0)


def daily(n=19, step=20):
    """A global forecast and its truth, every `step` days. The truth has gaps."""
    random = np.random.default_rng(1)
    truth = random.normal(size=(n, len(LAT), len(LON)))
    noise = random.normal(0.1, 0.5, truth.shape) * np.linspace(0.5, 2, n)[:, None, None]
    sides = truth + noise, np.where(random.random(truth.shape) < 0.05, np.nan, truth)
    return [field(side, 24 * step * np.arange(n), LON, LAT, units="mm") for side in sides]


def archive():
    """Four inits, three leads and three members, and the six days that verify them."""
    _, obs = daily(6, 1)
    coords = {
        "init": obs.time.values[:4],
        "lead": np.arange(3) * np.timedelta64(24 * 3600, "s"),
        "member": [1, 2, 10],
        "lat": LAT,
        "lon": LON,
    }
    noise = xr.DataArray(
        np.random.default_rng(2).normal(0, 0.5, (4, 3, 3, len(LAT), len(LON))), coords
    )
    return (noise + obs.fillna(0).sel(time=noise.init + noise.lead).drop_vars("time")).rename(
        "v"
    ), obs


def plumes():
    """One plume shifted by 3 cells, one missed and one made up."""
    y, x = np.mgrid[:64, :64]

    def at(*centres):
        return field(
            sum(np.exp(-((x - i) ** 2 + (y - j) ** 2) / 18) for i, j in centres), units="mm"
        )

    return at((18, 15), (15, 48)), at((15, 15), (48, 48))


def rmse(fc, obs):
    squares = (fc - obs) ** 2
    return float(squares.weighted(np.cos(np.radians(fc.lat))).mean()) ** 0.5


def values_by(report, scorer):
    return {tuple(e.slice.values()): e.value for e in report.filter(scorer=scorer)}
