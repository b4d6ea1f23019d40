import numpy as np
import pytest
from pytest import approx

from evcat import InputError, scores


@pytest.fixture(scope="module")
def calibrated():
    draws = np.random.default_rng(0).normal(size=(21, 20_000))
    centre = np.random.default_rng(1).normal(size=20_000)
    return draws[1:] + centre, draws[0] + centre


@pytest.mark.parametrize("size", [1, 2, 3, 7, 16, 50, 101])
def test_crps_equals_the_sum_over_all_pairs(size):
    rng = np.random.default_rng(size)
    members, truth = rng.normal(size=(size, 300)).round(1), rng.normal(size=300)
    members[1:][rng.random((size - 1, 300)) < 0.3] = np.nan
    pairs = np.nanmean(abs(members - members[:, None]), axis=(0, 1))
    expected = np.nanmean(abs(members - truth), axis=0) - pairs / 2
    assert scores.crps(members, truth, dim=[]) == approx(expected)
    assert scores.crps(members.T, truth, member_dim=-1) == approx(expected.mean())


def test_a_calibrated_ensemble_meets_every_target(calibrated):
    assert scores.crps(*calibrated, fair=True) == approx(1 / np.sqrt(np.pi), abs=0.01)
    assert scores.spread_skill(*calibrated) == approx(1, abs=0.01)
    assert scores.coverage(*calibrated, level=0.8) == approx(0.8, abs=0.01)
    assert scores.rank_histogram(*calibrated).values == approx(1 / 21, abs=0.005)


def test_coverage_uses_numpys_quantiles_of_the_members_that_are_there(calibrated):
    members, truth = calibrated[0][:, :300].copy(), calibrated[1][:300]
    members[:8, ::2] = np.nan
    for fair, method in [(True, "weibull"), (False, "linear")]:
        low, high = np.nanquantile(members, [0.15, 0.85], axis=0, method=method)
        found = scores.coverage(members, truth, level=0.7, fair=fair, dim=[])
        assert (found == (low <= truth) & (truth <= high)).all()


def test_the_brier_decomposition_is_exact_with_a_bin_for_each_probability(calibrated):
    terms = scores.reliability(*calibrated, threshold=1, bins=21)
    total = float(terms.reliability - terms.resolution + terms.uncertainty)
    assert total == approx(scores.brier(*calibrated, threshold=1))
    assert terms.forecast.values == approx(np.arange(21) / 20)


def test_the_energy_score_equals_the_sum_over_all_pairs():
    rng = np.random.default_rng(0)
    members, truth, weights = rng.random((5, 3, 4)), rng.random((3, 4)), rng.random((3, 4))
    members[1], members[2, 0, 0], truth[1, 1] = np.nan, np.nan, np.nan
    valid = ~np.isnan(members[2] + truth)
    scale = np.sqrt(weights[valid] / weights[valid].mean())
    x, y = members[[0, 2, 3, 4]][:, valid] * scale, truth[valid] * scale
    error, pairs = (
        np.linalg.norm(x - y, axis=1).mean(),
        np.linalg.norm(x - x[:, None], axis=2).sum(),
    )
    assert scores.energy_score(members, truth, weights=weights) == approx(error - pairs / 32)
    assert scores.energy_score(members, truth, weights=weights, fair=True) == approx(
        error - pairs / 24
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: scores.brier([50.0, 10.0], [0, 1]), "not a probability"),
        (lambda: scores.roc([0.5, 0.1], [0, 7]), "neither 0 nor 1"),
        (lambda: scores.brier([0.5], [1], fair=True), "needs members"),
        (lambda: scores.crps([[1.0, 2.0]], [1.0, 2.0], fair=True), "two members"),
        (lambda: scores.crps(np.ones((4, 3)), np.ones(4)), "member_dim"),
    ],
)
def test_what_is_no_probability_or_ensemble_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
