"""A catalog of each released format opens whole, and takes more.

`format-1.zip` holds a catalog that evcat made with `make`, and the rows that each view gave then.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import evcat
from tests.helpers import counts, field

LON, LAT = np.arange(174.0, 186), np.arange(-3.0, 4)


def rain(shift):
    """Two showers that cross 180°, with a cell that has no data."""
    t, y, x = np.ogrid[:8, :7, :12]
    values = 5.0 * ((abs(x - t - shift - 1) <= 1) & (y < 3)) + 7 * ((x == 9) & (y == 5) & (t < 3))
    values[:, 1, 3 + shift] = np.nan
    return field(values, lon=LON, lat=LAT, units="mm")


def sea_temperature():
    time = pd.date_range("2001-01-01", "2004-12-31")
    values = np.sin(np.arange(len(time)) / 7)[:, None, None] + np.zeros((2, 2))
    return xr.DataArray(values, {"time": time, "lat": [0.0, 1], "lon": [0.0, 1]}, name="sst")


def make(catalog):
    catalog.detect(rain(0), name="obs", threshold=1)
    catalog.detect(rain(1)[:5], name="fc", threshold=1, model_ref="v1")
    catalog.match("fc", "obs")
    catalog.detect(sea_temperature()[:-20], name="heat", detector="heatwave")
    times = rain(0).time.values[:5]
    buoy = pd.DataFrame({"id": "a", "time": times, "lon": 179.9 + np.arange(5) / 10, "lat": 0})
    catalog.ingest(buoy, name="buoys")
    flow = field(np.full((8, 7, 12), 0.4), lon=LON, lat=LAT, units="m/s")
    catalog.advect(xr.Dataset({"u": flow, "v": flow}), name="model", like="buoys", duration="1d")
    catalog.match("model", "buoys")
    reports = pd.DataFrame({"time": times[0], "lon": [176, 180], "lat": [-2, 3]})
    catalog.ingest(reports, name="reports", period="2020-01", domain="global")
    catalog.match("fc", "reports")
    evcat.evaluate(rain(1), rain(0), ["rmse", "mae"], catalog=catalog, model_ref="v1")


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path)
    return evcat.Catalog(tmp_path / "catalog")


def test_every_row_of_format_1_is_still_there(stored, cli):
    views = json.loads((stored.path.parent / "rows.json").read_text())
    assert stored.check().empty
    for view, then in views.items():
        columns = ", ".join(f'"{name}"' for name in then[0])
        query = f"SELECT {columns} FROM {view} ORDER BY ALL"
        now = json.loads(cli("sql", stored.path, query, "--format", "json")[1])["rows"]
        pd.testing.assert_frame_equal(pd.DataFrame(now), pd.DataFrame(then), obj=view)


def test_format_1_takes_appends_and_new_matches(stored, tmp_path):
    stored.detect(rain(1)[5:], name="fc", threshold=1)
    stored.detect(sea_temperature()[-40:], name="heat", detector="heatwave")
    stored.match("fc", "obs")
    stored.compact()

    assert counts(stored.table("fc~obs")) == counts(evcat.verify(rain(1), rain(0), threshold=1))
    assert stored.ls().set_index("name").n_frames["heat"] == 1461
