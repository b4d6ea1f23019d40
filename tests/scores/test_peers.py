"""Agreement with other packages on real fields, with their gaps and with weights."""

import numpy as np
import pytest
import xarray as xr
from pytest import approx
from skimage import metrics

from evcat import scores

peer = pytest.importorskip("scores")


@pytest.fixture(scope="module")
def rain(data):
    names = "us_precip_forecast.nc", "us_precip_observed.nc"
    return [xr.open_dataset(data / "forecast" / n).precip[150:180].load() for n in names]


@pytest.fixture(scope="module")
def storm(data):
    names = "icp_wrf4ncar0531.nc", "icp_obs0601.nc"
    return [
        xr.load_dataset(data / "forecast" / n).precip.values[0, 100:260, 200:400] for n in names
    ]


@pytest.fixture(scope="module")
def ensemble(data):
    members = xr.load_dataset(data / "forecast" / "seas5_med_tas.nc").tas.isel(lead=0, drop=True)
    truth = xr.load_dataset(data / "forecast" / "era5_med_tas.nc").tas[::3]
    members = members.rename(init="time").assign_coords(time=truth.time).reset_coords(drop=True)
    return members.astype(float), truth.where(truth < 295).astype(float)


@pytest.mark.parametrize("name", ["mse", "rmse", "mae", "mean_error"])
def test_errors(rain, name):
    weights = np.cos(np.radians(rain[1].lat))
    theirs = getattr(peer.continuous, name)(*rain, weights=weights, preserve_dims=["time"])
    ours = getattr(scores, name)(*rain, weights=weights, dim=["y", "x"])
    xr.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-6)


def test_correlation_and_efficiency(rain):
    prediction, truth = (side.astype(float).where(sum(rain).notnull()) for side in rain)
    theirs = peer.continuous.correlation.pearsonr(prediction, truth, reduce_dims="time")
    np.testing.assert_allclose(scores.correlation(*rain, dim="time"), theirs, atol=1e-6)
    assert scores.nse(*rain, weights=None) == approx(float(peer.continuous.nse(prediction, truth)))
    weights = np.cos(np.radians(truth.lat)).astype(float)
    theirs = xr.corr(prediction, truth, weights=weights)
    assert float(scores.correlation(*rain, weights=weights)) == approx(float(theirs))


@pytest.mark.parametrize("fair", [False, True])
def test_ensemble_scores_are_area_weighted(ensemble, fair):
    members, truth = ensemble
    members = members.where((members.member > members.member[2]) | (members > 280))
    weights = np.cos(np.radians(truth.lat.astype(float)))
    theirs = {"weights": weights, "method": "fair" if fair else "ecdf"}
    expected = peer.probability.crps_for_ensemble(members, truth, "member", **theirs)
    assert float(scores.crps(members, truth, fair=fair)) == approx(float(expected))
    for threshold, tail in [(288, "upper"), ("lt288", "lower")]:
        expected = peer.probability.tail_tw_crps_for_ensemble(
            members, truth, "member", 288, tail=tail, **theirs
        )
        found = scores.tw_crps(members, truth, threshold=threshold, fair=fair)
        assert float(found) == approx(float(expected))
    expected = peer.probability.brier_score_for_ensemble(
        members, truth, "member", 288, weights=weights, fair_correction=fair
    )
    assert float(scores.brier(members, truth, threshold=288, fair=fair)) == approx(expected.item())


def test_rank_histogram_with_ties(ensemble):
    members, truth = (side.round() for side in ensemble)
    weights = np.cos(np.radians(truth.lat.astype(float)))
    theirs = peer.probability.rank_histogram(members, truth, "member", weights=weights)
    assert scores.rank_histogram(members, truth).values == approx(theirs.values)


def test_roc_area(ensemble):
    members, truth = ensemble
    chance, event = (members >= 288).mean("member"), (truth >= 288).where(truth.notnull())
    weights = np.cos(np.radians(truth.lat.astype(float)))
    theirs = float(peer.probability.roc_auc(chance, event, weights=weights))
    assert float(scores.roc(members, truth, threshold=288).area) == approx(theirs)
    assert float(scores.roc(chance, truth, threshold=288, probability=True).area) == approx(theirs)


def test_fss(storm):
    # The packages pad differently, so keep the rain a window away from the edge.
    prediction, truth = (np.pad(side, 10) for side in storm)
    theirs = pytest.importorskip("scores.spatial").fss_2d_single_field(
        prediction, truth, event_threshold=1.0, window_size=(9, 9)
    )
    assert scores.fss(prediction, truth, threshold="gt1", window=9) == approx(theirs)


def test_ssim_and_hausdorff(storm):
    prediction, truth = (side.astype(float) for side in storm)
    theirs = metrics.structural_similarity(prediction, truth, data_range=np.ptp(truth))
    assert scores.ssim(prediction, truth) == approx(theirs)
    paper = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 30}
    theirs = metrics.structural_similarity(prediction[:, 20:], truth[:, 20:], **paper)
    masked = np.where(np.arange(200) < 20, np.nan, truth)
    assert scores.ssim(prediction, masked, gaussian=True, data_range=30) == approx(theirs)
    theirs = metrics.hausdorff_distance(prediction >= 2, truth >= 2)
    assert scores.field_hausdorff(prediction, truth, threshold=2) == approx(theirs)
