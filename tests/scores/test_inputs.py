"""What the public functions accept, line up and refuse."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pytest import approx

from evcat import InputError, scores

COORDS = {
    "time": pd.date_range("2020-01-01", periods=3),
    "lat": np.arange(-75.0, 90, 30),
    "lon": np.arange(0.0, 360, 45),
}
PREDICTION, TRUTH = (xr.DataArray(v, COORDS) for v in np.random.default_rng(0).random((2, 3, 6, 8)))
BOTH_KINDS = [scores.rmse, lambda *pair: scores.fss(*pair, threshold=0.5, window=2)]


def test_means_on_the_earth_are_area_weighted_unless_switched_off():
    squares = (PREDICTION - TRUTH) ** 2
    weighted = squares.weighted(np.cos(np.radians(TRUTH.lat))).mean()
    assert float(scores.mse(PREDICTION, TRUTH)) == approx(float(weighted))
    for off in (None, False, "none"):
        assert float(scores.mse(PREDICTION, TRUTH, weights=off)) == approx(float(squares.mean()))


@pytest.mark.parametrize("score", BOTH_KINDS)
@pytest.mark.parametrize(
    "store",
    [
        lambda a: a.transpose("lon", "time", "lat"),
        lambda a: a.isel(lat=slice(None, None, -1), time=[2, 0, 1]),
        lambda a: a.assign_coords(lon=(a.lon + 180) % 360 - 180).sortby("lon"),
        lambda a: a.rename(lat="latitude", lon="longitude"),
        lambda a: xr.concat([a, a.isel(lon=[0]).assign_coords(lon=[360.0])], "lon"),
        lambda a: a.assign_coords(lat=a.lat + 1e-6).to_dataset(name="t"),
    ],
)
def test_storage_order_does_not_matter(score, store):
    expected = approx(float(score(PREDICTION, TRUTH)))
    assert float(score(store(PREDICTION), TRUTH)) == expected
    assert float(score(PREDICTION, store(TRUTH))) == expected


def test_unnamed_axes_are_matched_by_name_and_not_by_position():
    field = xr.DataArray(np.arange(16.0).reshape(4, 4), {"a": range(4), "b": range(4)})
    assert scores.fss(field.T, field, threshold=8, window=1) == 1
    bare = xr.DataArray(np.arange(400.0).reshape(100, 4), dims=("lat", "lon"))
    assert scores.fss(bare.T, bare, threshold=8, window=1) == 1
    assert scores.mean_error(bare, 0 * bare) == 199.5


@pytest.mark.parametrize("score", BOTH_KINDS)
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda a: a.assign_coords(lon=a.lon + 5), "do not line up"),
        (lambda a: a.isel(lat=slice(1, None)), "do not line up"),
        (lambda a: a.isel(time=[0, 1]), "along 'time': 2 values"),
        (lambda a: a.assign_coords(time=a.time + np.timedelta64(1, "h")), "along 'time'"),
        (lambda a: a.rename(time="date"), "Rename them"),
        (lambda a: a.assign_attrs(units="degC"), "in degC and the truth in K"),
        (lambda a: a.values[0], "shape"),
        (lambda a: "forecast.nc", "evcat.evaluate"),
        (lambda a: a[:0], "empty"),
        (lambda a: xr.Dataset({"u": a, "v": a}), "u, v"),
    ],
)
def test_what_does_not_line_up_is_refused(score, spoil, message):
    with pytest.raises(InputError, match=message):
        score(spoil(PREDICTION), TRUTH.assign_attrs(units="K"))


def test_series_and_stations_are_matched_by_their_labels():
    series = pd.Series([1.0, 2.0, 4.0], ["a", "b", "c"])
    assert scores.mae(series[::-1], series) == 0
    stations = xr.DataArray([1.0, 2.0], {"lat": ("site", [10.0, 20.0])}, "site")
    with pytest.raises(InputError, match="along 'lat'"):
        scores.mae(stations[::-1], stations)


def test_members_are_found_by_name_and_only_in_the_prediction():
    members = PREDICTION.rename(time="number")
    expected = scores.crps(PREDICTION.values, TRUTH[0].values)
    assert float(scores.crps(members.T, TRUTH[0], weights=None)) == approx(expected)
    with pytest.raises(InputError, match="The truth has 'number' too"):
        scores.crps(members, members)
    with pytest.raises(InputError, match="needs members"):
        scores.crps(PREDICTION, TRUTH)


def test_kept_dimensions_come_back_in_the_truths_order():
    truth = TRUTH.isel(lat=slice(None, None, -1))
    expected = abs(PREDICTION - TRUTH).mean("time").sel(lat=truth.lat)
    xr.testing.assert_allclose(scores.mae(PREDICTION, truth, dim="time"), expected)
    assert scores.fss(PREDICTION, TRUTH, threshold=0.5, window=[1, 3], dim=[]).shape == (3, 2)
    assert scores.mae(PREDICTION.values, TRUTH.values, dim=(0, -1)).shape == (6,)
    with pytest.raises(InputError, match="dim cannot be 'day'"):
        scores.mae(PREDICTION, TRUTH, dim="day")


def test_masks_fill_values_and_small_integers():
    assert scores.mae(np.ma.array([1, 99], mask=[0, 1]), [2, 2]) == 1
    assert scores.mae(xr.DataArray([1.0, 1e20], attrs={"_FillValue": 1e20}), [2, 2]) == 1
    assert scores.mse(np.array([0], np.uint8), np.array([200], np.uint8)) == 40_000
    assert scores.mse([np.inf, 1], [1, 1]) == np.inf
    assert np.isnan(scores.mse([np.nan], [1]))
    with pytest.raises(InputError, match="negative"):
        scores.mse([1, 2], [1, 2], weights=[1, -1])


def test_tensors_are_scored_without_their_graph():
    torch = pytest.importorskip("torch")
    prediction = torch.tensor([1.0, 5.0], dtype=torch.bfloat16, requires_grad=True)
    assert scores.mse(prediction, torch.tensor([2, 2])) == 5


def test_importing_scores_imports_no_framework():
    code = "import sys, evcat.scores; assert not {'torch', 'jax'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
