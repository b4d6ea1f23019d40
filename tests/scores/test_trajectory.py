from functools import cache

import numpy as np
import pyproj
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import directed_hausdorff

from evcat import InputError
from evcat.scores import trajectory as scores

DRIFTER = np.column_stack([np.arange(5) / 10, np.zeros(5)])
SPHERE = pyproj.Geod(a=6371, b=6371)


def test_half_speed_has_skill_one_half_and_less_if_it_beaches():
    half = DRIFTER / 2
    assert scores.liu_weisberg_skill(half, DRIFTER, lonlat=True) == pytest.approx(0.5)
    assert scores.liu_weisberg_skill(half, DRIFTER, tolerance=2) == pytest.approx(0.75)
    assert scores.dispersion_ratio(half, DRIFTER, lonlat=True) == pytest.approx(0.25)
    beached = half[[0, 1, 2, 2, 2]]
    assert scores.liu_weisberg_skill(beached, DRIFTER, lonlat=True) == pytest.approx(0.35)


def test_ade_leaves_out_the_release_unless_there_is_none():
    assert scores.ade(DRIFTER / 2, DRIFTER) == pytest.approx(0.125)
    assert scores.ade(DRIFTER / 2, DRIFTER, release=False) == pytest.approx(0.1)
    assert scores.fde(np.ones((4, 3)), np.zeros((4, 3))) == pytest.approx(3**0.5)
    assert scores.fde([[176, 0]], [[-178, 0]], lonlat=True) == pytest.approx(667.17, abs=0.01)


def test_a_still_drifter_or_a_missing_position_has_no_score():
    assert np.isnan(scores.liu_weisberg_skill(DRIFTER, 0 * DRIFTER))
    lost = DRIFTER.copy()
    lost[2:] = np.nan
    for score in (scores.liu_weisberg_skill, scores.ade, scores.hausdorff, scores.frechet):
        assert np.isnan(score(lost, DRIFTER))
        assert np.isnan(score(np.ma.masked_invalid(lost), DRIFTER))
    assert np.isnan(scores.miss_rate(lost[None], DRIFTER, threshold=1))


def test_alternatives():
    truth = np.zeros((3, 2))
    options = np.zeros((3, 3, 2))
    options[:, 1:, 0] = [[5, 5], [0, 3], [4, 1]]
    assert (scores.min_ade(options, truth), scores.min_fde(options, truth)) == (1.5, 1)
    assert [scores.top_k_error(options, truth, k=k) for k in (1, 2, 3)] == [5, 1.5, 1.5]
    assert scores.top_k_error(options, truth, k=2, confidence=[0.3, 0.1, 0.6]) == 2.5
    batch, truths = np.stack([options, 2 * options, options]), np.zeros((3, 3, 2))
    assert scores.min_fde(batch, truths).tolist() == [1, 2, 1]
    assert scores.miss_rate(batch, truths, threshold=1) == pytest.approx(1 / 3)


@given(seed=st.integers(0, 999), n=st.integers(2, 9), m=st.integers(2, 9))
def test_shape_distances_equal_scipy_and_the_recursion(seed, n, m):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(-80, 80, (n, 2)) * [3, 1], rng.uniform(-80, 80, (m, 2))
    both = max(directed_hausdorff(a, b)[0], directed_hausdorff(b, a)[0])
    assert scores.hausdorff(a, b) == pytest.approx(both)

    @cache
    def leash(i, j):
        if min(i, j) < 0:
            return 0 if i == j else np.inf
        before = min(leash(i - 1, j), leash(i, j - 1), leash(i - 1, j - 1))
        return max(before, SPHERE.inv(*a[i], *b[j])[2])

    assert scores.frechet([a, a], b, lonlat=True) == pytest.approx([leash(n - 1, m - 1)] * 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: scores.ade(DRIFTER[:4], DRIFTER), "same batch, times"),
        (lambda: scores.ade(DRIFTER.T, DRIFTER.T), "last axes"),
        (lambda: scores.ade(DRIFTER[:1], DRIFTER[:1]), "later position"),
        (lambda: scores.min_ade(DRIFTER, DRIFTER), "alternatives"),
        (lambda: scores.fde([[0, 120]], [[0, 0]], lonlat=True), "longitude, then latitude"),
        (lambda: scores.top_k_error(DRIFTER[None], DRIFTER, k=2), "from 1 to 1"),
    ],
)
def test_bad_arrays_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
