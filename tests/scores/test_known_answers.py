"""The double penalty, lost small scales, and closed forms for the other scores of whole frames."""

import numpy as np
import pytest
import xarray as xr
from pytest import approx
from scipy.ndimage import gaussian_filter, uniform_filter

from evcat import InputError, scores

PLUME = 50 * np.exp(-((np.arange(40) - 20) ** 2) / 18)
PLUME_2D = 50 * np.exp(-((np.mgrid[:64, :64] - 32) ** 2).sum(axis=0) / 18)
RAW = {"window": None, "detrend": None}


@pytest.mark.parametrize(
    ("prediction", "rmse", "shift", "residual", "fss", "psd", "gap"),
    [
        (np.roll(PLUME, 6), 20.498, 6, 0, 0.6252, -1.105, 0),
        (np.full(40, PLUME.mean()), 15.620, 0, 15.620, 0, 0, 1),
    ],
)
def test_the_double_penalty(prediction, rmse, shift, residual, fss, psd, gap):
    assert scores.rmse(prediction, PLUME) == approx(rmse, abs=5e-4)
    found = scores.phase_shift(prediction, PLUME, periodic=True)
    assert (float(found.dx), float(found.residual)) == approx((shift, residual), abs=5e-4)
    got = scores.fss(prediction, PLUME, threshold=10, window=9, periodic=True)
    assert got == approx(fss, abs=5e-5)
    for options in (RAW, {"periodic": True}):
        assert scores.psd_score(prediction, PLUME, **options) == approx(psd, abs=5e-4)
        assert scores.spectrum_gap(prediction, PLUME, **options) == approx(gap, abs=1e-12)


def test_rmse_prefers_the_flat_field_and_ssim_the_shifted_one():
    shifted, flat = np.roll(PLUME_2D, 6, axis=1), np.full((64, 64), PLUME_2D.mean())
    assert scores.rmse(np.roll(PLUME, 4), PLUME) == approx(15.44, abs=5e-3)
    assert [scores.rmse(p, PLUME_2D) for p in (shifted, flat)] == approx([4.671, 4.096], abs=5e-4)
    assert [scores.ssim(p, PLUME_2D) for p in (shifted, flat)] == approx([0.87, 0.34], abs=0.01)


@pytest.fixture(scope="module")
def blurred():
    k = np.hypot(*np.meshgrid(*[np.fft.fftfreq(128)] * 2))
    noise = np.fft.fft2(np.random.default_rng(0).normal(size=(128, 128)))
    truth = np.fft.ifft2(noise / abs(noise) * np.where(k > 0, k, np.inf) ** -2).real
    truth /= truth.std()
    return gaussian_filter(truth, 3, mode="wrap", truncate=8), truth


def test_lost_small_scales(blurred):
    assert scores.rmse(*blurred) == approx(0.1, abs=0.03)
    slopes = scores.slope_difference(*blurred, band=(0.05, 0.15), **RAW)
    assert (float(slopes.truth), float(slopes.prediction)) == approx((-3, -9.4), abs=0.35)
    assert scores.resolved_scale(*blurred, **RAW) == approx(12.03, abs=0.1)
    error = scores.band_error(*blurred, bands=[0, 0.05, 0.125, 0.5], **RAW)
    assert error.values == approx([0.05, 0.6, 0.99], abs=0.02)


def test_scales_are_in_km_where_the_grid_has_units(blurred):
    axes = {name: (name, np.arange(128) * 4000.0, {"units": "m"}) for name in "yx"}
    found = scores.resolved_scale(
        *(xr.DataArray(side, axes, ("y", "x")) for side in blurred), **RAW
    )
    assert float(found) == approx(4 * 12.03, abs=0.4)
    assert found.attrs == {"cutoff": 0.5, "window": "none", "detrend": "none", "length_unit": "km"}


def test_spectra_integrate_to_the_variance(blurred):
    spectrum = scores.isotropic_spectrum(*blurred, periodic=True).prediction
    assert float(spectrum.sum()) / 128 == approx(blurred[0].var())
    rows = np.random.default_rng(0).normal(size=(5, 11))
    assert float(scores.zonal_spectrum(rows, rows, **RAW).truth.sum()) == approx(rows.var(1).mean())


def test_a_windowed_detrended_spectrum_equals_scipys():
    from scipy.signal import periodogram

    line = np.random.default_rng(0).normal(size=64).cumsum()
    hann = np.sin(np.pi * (np.arange(64) + 0.5) / 64) ** 2
    found = scores.isotropic_spectrum(line, line, detrend="linear").truth
    assert found.values == approx(periodogram(line, window=hann, detrend="linear")[1][1:])


def test_a_flat_truth_has_no_spectral_score():
    assert np.isnan(scores.psd_score(PLUME_2D, np.full((64, 64), 0.1)))
    assert np.isnan(scores.resolved_scale(-PLUME_2D, PLUME_2D))
    with pytest.raises(InputError, match="fewer than two wavenumbers"):
        scores.slope_difference(PLUME_2D, PLUME_2D, band=(3, 4))


@pytest.mark.parametrize("periodic", [False, "x", True])
def test_fss_equals_counting_each_window(periodic):
    rng = np.random.default_rng(1)
    prediction, truth = rng.random((2, 3, 7, 9))
    truth[rng.random(truth.shape) < 0.1] = np.nan
    prediction[0, 2, 2] = np.nan
    weights, valid = rng.random((7, 9)), ~np.isnan(prediction + truth)
    windows = [1, 2, 5, 8, 30]
    options = {"periodic": periodic, "weights": weights}
    found = scores.fss(prediction, truth, threshold=[0.5, "lt0.2"], window=windows, **options)

    def near(size, window, wraps):
        apart = np.arange(size) - np.arange(size)[:, None] + window // 2
        return 1.0 * (apart % size < window if wraps else (apart >= 0) & (apart < window))

    for row, passes in enumerate([lambda v: v >= 0.5, lambda v: v < 0.2]):
        for column, window in enumerate(windows):
            down, across = near(7, window, periodic is True), near(9, window, periodic)
            a, b = (down @ (passes(side) & valid) @ across.T for side in (prediction, truth))
            expected = (
                1
                - (valid * weights * (a - b) ** 2).sum() / (valid * weights * (a * a + b * b)).sum()
            )
            assert found.values[row, column] == approx(expected)
    soft = scores.soft_fss(prediction, truth, threshold="lt0.2", window=8, softness=1e-9, **options)
    assert soft == approx(found.values[1, 3])


def test_fss_is_undefined_without_events_and_compares_in_the_fields_precision():
    field = np.full((3, 3), 0.1, np.float32)
    assert scores.fss(field, field, threshold=0.1, window=3) == 1
    assert np.isnan(scores.fss(field, field, threshold="gt0.1", window=3))


def test_the_useful_scale_of_a_displaced_line_is_twice_the_displacement():
    truth = np.zeros(200)
    truth[100] = 1
    assert scores.useful_scale(np.roll(truth, 11), truth, threshold=1) == 23


def test_phase_shift_finds_a_displacement_across_edges_and_gaps():
    field = gaussian_filter(np.random.default_rng(0).normal(size=(60, 60)), 3) + np.arange(60) / 99
    truth, prediction = field[10:50, 10:50].copy(), field[13:53, 5:45]
    truth[5:12, 20:30] = np.nan
    found = scores.phase_shift(prediction, truth)
    assert [float(found[n]) for n in ("dx", "dy", "residual")] == approx([5, -3, 0])
    assert float(scores.phase_shift(prediction, truth, max_shift=2).dx) == 2


def test_sal_of_rectangles():
    truth, prediction = np.zeros((2, 30, 40))
    truth[10:12, 19:21] = 4
    prediction[9:13, 8:12] = prediction[9:13, 38:40] = 1
    found = scores.sal(prediction, truth)
    volume = (16 * 16 + 8 * 8) / 24
    centre = (16 * 9.5 + 8 * 38.5) / 24
    scatter = (16 * (centre - 9.5) + 8 * (38.5 - centre)) / 24
    assert float(found.structure) == approx(2 * (volume - 4) / (volume + 4))
    assert float(found.amplitude) == approx(2 * (24 - 16) / (24 + 16))
    assert float(found.location) == approx((abs(centre - 19.5) + 2 * scatter) / 50)
    dry = scores.sal(0 * truth, truth)
    assert float(dry.amplitude) == -2 and np.isnan(dry.structure)


def ring(columns):
    values = np.zeros((3, 360))
    values[1, columns] = 1
    return xr.DataArray(values, {"lat": [-1.0, 0, 1], "lon": np.arange(360.0)})


def test_scores_reach_across_the_seam():
    assert float(scores.field_hausdorff(ring(176), ring(182), threshold=1)) == approx(667, abs=0.5)
    assert float(scores.phase_shift(ring(182), ring(176)).dx) == approx(667, abs=0.5)
    for score, options in [(scores.fss, {"window": 5}), (scores.dvpq, {}), (scores.sal, {})]:
        there = score(ring([179, 180, 181]), ring([178, 179, 180, 181]), threshold=1, **options)
        here = score(ring([9, 10, 11]), ring([8, 9, 10, 11]), threshold=1, **options)
        xr.testing.assert_allclose(there, here)


def test_structure_functions_of_a_plane_and_of_noise():
    plane = np.add.outer(np.zeros(9), 3.0 * np.arange(20))
    plane[4, 4] = np.nan
    found = scores.structure_function(plane / 10, plane, order=3, lags=[1, 5], along="x")
    assert found.truth.values == approx([27, 15**3])
    assert float(found.log_distance) == approx(3)
    noise = np.random.default_rng(0).normal(size=(64, 64))
    assert scores.structure_function(noise, noise).truth.values == approx(2, rel=0.1)


def test_wavelet_scales_add_up_to_the_error_variance_on_any_shape():
    prediction, truth, weights = np.random.default_rng(0).random((3, 13, 22))
    truth[3:6, 4:15] = np.nan
    total = float(scores.wavelet_score(prediction, truth, weights=weights).mse.sum())
    bias = scores.mean_error(prediction, truth, weights=weights)
    assert total + bias**2 == approx(scores.mse(prediction, truth, weights=weights))


def test_dvpq_counts_tubes_and_gates_on_intensity():
    truth = np.zeros((3, 1, 12))
    truth[:, :, :4] = 10
    prediction = truth.copy()
    prediction[2] = 0
    prediction[0, 0, 0], prediction[0, 0, 8] = 14, 10
    assert scores.dvpq(prediction, truth, threshold=5) == approx(2 / 3)
    # Two windows: a perfect pair and a false alarm; then an IoU of exactly ½, which is no pair.
    assert scores.dvpq(prediction, truth, threshold=5, frames=2) == approx(1 / 2.5)
    assert scores.dvpq(prediction, truth, threshold=5, frames=2, tolerance=0.25) == approx(0.35)
    assert np.isnan(scores.dvpq(prediction, truth, threshold=5, frames=4))
    halves = np.where(truth > 0, np.arange(12) // 3 + 1, 0)
    assert scores.dvpq(truth, truth, labels=(halves, truth > 0)) == approx(0.75 / 1.5)
    members = xr.DataArray(np.stack([prediction] * 2, 1), dims=("time", "member", "y", "x"))
    truth = xr.DataArray(truth, dims=("time", "y", "x"))
    assert float(scores.dvpq(members, truth, threshold=5, frames=2)) == approx(1 / 2.5)


@pytest.mark.parametrize("window", [41, 255, 257, 700])
def test_fss_does_not_overflow_on_large_wet_grids(window):
    prediction, truth = np.random.default_rng(0).random((2, 300, 310)) > [[[0.001]], [[0.3]]]
    a, b = (uniform_filter(1.0 * side, window, mode="constant") for side in (prediction, truth))
    expected = 2 * (a * b).sum() / (a * a + b * b).sum()
    assert scores.fss(prediction, truth, threshold=1, window=window) == approx(expected, rel=1e-9)
