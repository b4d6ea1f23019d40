import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pytest import approx

from evcat import InputError, scores

RADIUS = 6371e3
GLOBE = xr.DataArray(
    np.zeros((90, 180)), {"lat": np.arange(89.0, -90, -2), "lon": np.arange(0.0, 360, 2)}
)
LAT, LON = (GLOBE + np.radians(GLOBE[name]) for name in ("lat", "lon"))


def test_divergence_on_the_sphere():
    # Rigid rotation across the poles has none; v = cos φ has −2 sin φ / R.
    assert scores.divergence(np.sin(LAT) * np.cos(LON), -np.sin(LON)) < 1e-3 / RADIUS
    assert float(scores.divergence(GLOBE, np.cos(LAT))) * RADIUS == approx(2 / 3**0.5, rel=2e-3)


def test_a_turned_grid_needs_to_know_how_vectors_point():
    j, i = np.mgrid[-5:6, -5:6] * 0.01
    cos, sin = np.cos(np.pi / 6), np.sin(np.pi / 6)
    lon, lat = i * cos - j * sin, i * sin + j * cos
    base = xr.DataArray(0 * i, {"lon": (("j", "i"), lon), "lat": (("j", "i"), lat)}, ("j", "i"))
    metres = np.radians(RADIUS)
    outward = [base + part * metres for part in (lon, lat, i, j)]
    assert float(scores.divergence(*outward[:2], vectors="earth")) == approx(2, rel=1e-4)
    u = outward[2].assign_attrs(standard_name="sea_water_x_velocity")
    assert float(scores.divergence(u, outward[3])) == approx(2, rel=1e-4)
    with pytest.raises(InputError, match="say how u and v point"):
        scores.divergence(*outward[:2])
    with pytest.raises(InputError, match="Convert it to m/s"):
        scores.divergence(u.assign_attrs(units="cm/s"), outward[3])


def test_a_zonal_jet_is_in_balance_with_its_height():
    height = -RADIUS * 7.2921e-5 * 20 * np.sin(LAT) ** 2 / 9.81
    assert scores.geostrophic_imbalance(height, 20 * np.cos(LAT), GLOBE) < 1e-3
    reversed_flow = scores.geostrophic_imbalance(height, -20 * np.cos(LAT), GLOBE)
    assert float(reversed_flow) == approx(2, abs=1e-3)


def test_real_geostrophic_currents_are_in_balance(data):
    height = xr.open_dataset(data / "ocean" / "dt_med_allsat_phy_l4_2005T2.nc").adt[:2]
    flow = xr.open_dataset(data / "ocean" / "med_currents_2005T2.nc").isel(time=[0, 1])
    assert scores.geostrophic_imbalance(height, flow.ugos, flow.vgos) < 0.01


def test_static_instability_follows_the_level_coordinate():
    theta = xr.DataArray(
        [[300.0, 300], [299, 305], [320, np.nan]], {"level": [1000, 850, 500]}, ("level", "site")
    )
    for order in ([0, 1, 2], [2, 0, 1]):
        assert scores.static_instability(theta[order], stable="falling") == approx(1 / 3)
    assert scores.static_instability(theta, stable="falling", tolerance=1) == 0


def test_a_tracer_carried_by_the_flow_does_not_drift():
    times = pd.date_range("2020-01-01", periods=3)
    days = xr.DataArray(np.arange(3.0), {"time": times})
    tracer = days + GLOBE - GLOBE.lat
    tracks = pd.DataFrame({"track_id": 7, "time": times[0] + pd.to_timedelta([0, 12, 48, 72], "h")})
    tracks["lon"] = [178.5, 179.5, -179.5, 0]
    assert scores.tracer_drift(tracer, tracks.assign(lat=[10, 10.5, 12, 50])) == approx(0, abs=1e-9)
    assert scores.tracer_drift(tracer, tracks.assign(lat=10)[::-1]) == approx((4.25 / 2) ** 0.5)
    with pytest.raises(InputError, match="columns x and y"):
        scores.tracer_drift(tracer, tracks.drop(columns="lon"))
