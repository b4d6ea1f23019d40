import numpy as np
import pytest
from pytest import approx

from evcat import InputError, scores
from evcat.scores.protocol import SCORES

LOSSES = {
    "mse": {},
    "mae": {},
    "crps": {"fair": True},
    "tw_crps": {"threshold": 0.2},
    "energy_score": {"fair": True},
    "soft_fss": {"threshold": 0.5, "window": 3, "softness": 0.3, "periodic": "x"},
    "soft_csi": {"threshold": "lt0.5", "softness": 0.3},
    "spectrum_gap": {"detrend": "linear"},
}


def case(name):
    rng = np.random.default_rng(0)
    shape = (3, 2, 6, 8) if "members" in SCORES[name].needs else (2, 6, 8)
    prediction, truth = rng.normal(size=shape), rng.normal(size=(2, 6, 8))
    truth[0, 1, 2] = np.nan
    weights = {} if name == "spectrum_gap" else {"weights": np.linspace(0, 1, 6)[:, None]}
    return prediction, truth, LOSSES[name] | weights


def quiet_torch():
    torch = pytest.importorskip("torch")
    torch.set_num_threads(1)  # On arrays this small, more threads only wait for each other.
    return torch


def with_torch(loss, prediction, truth):
    torch = quiet_torch()
    tensor = torch.tensor(prediction, requires_grad=True)
    value = loss(tensor, torch.tensor(truth))
    value.backward()
    return value.item(), tensor.grad.numpy()


def with_jax(loss, prediction, truth):
    jax = pytest.importorskip("jax")
    with jax.enable_x64():
        value, gradient = jax.jit(jax.value_and_grad(loss))(prediction, truth)
    return float(value), np.asarray(gradient)


def test_every_differentiable_score_is_tested():
    assert {name for name, score in SCORES.items() if score.differentiable} == set(LOSSES)


@pytest.mark.parametrize("differentiate", [with_torch, with_jax])
@pytest.mark.parametrize("name", LOSSES)
def test_a_loss_is_its_score_and_its_gradient_matches_finite_differences(name, differentiate):
    prediction, truth, options = case(name)
    loss, score = scores.loss(name, **options), getattr(scores, name)(prediction, truth, **options)
    value, gradient = differentiate(loss, prediction, truth)
    assert value == approx(1 - score if name.startswith("soft") else score)
    for step in np.random.default_rng(1).normal(size=(3, *prediction.shape)) * 1e-7:
        change = (loss(prediction + step, truth) - loss(prediction - step, truth)) / 2
        assert (gradient * step).sum() == approx(change, rel=1e-5, abs=1e-15)


@pytest.mark.parametrize("name", LOSSES)
def test_a_flat_start_has_a_finite_gradient_and_a_nan_reaches_the_loss(name):
    prediction, truth, options = case(name)
    loss = scores.loss(name, **options)
    flat = np.zeros(prediction.shape, np.float16)
    assert np.isfinite(with_torch(loss, flat, truth)[1]).all()
    prediction[..., 3, 3] = np.nan
    assert np.isnan(loss(prediction, truth))


def test_the_spectral_loss_keeps_small_scales_that_mse_loses():
    torch = quiet_torch()
    # The input has the truth's spectrum, but above k = 0.125 it says nothing about the truth.
    k = np.hypot(np.fft.fftfreq(32)[:, None], np.fft.rfftfreq(32))
    modes = np.fft.rfft2(np.random.default_rng(0).normal(size=(2, 16, 32, 32))) / (1 + 8 * k)
    truth, seen = torch.tensor(np.fft.irfft2([modes[0], np.where(k > 0.125, *modes[::-1])]))
    bands = torch.tensor(np.digitize(k, [0.125, 0.25], right=True))
    mse, gap = scores.loss("mse"), scores.loss("spectrum_gap", periodic=True)

    def small_scale_power(share):
        gains = torch.full((3,), 0.5, dtype=torch.float64, requires_grad=True)
        for step in range(60):
            output = torch.fft.irfft2(torch.fft.rfft2(seen) * gains[bands])
            loss = mse(output, truth) / truth.var() + share * gap(output, truth)
            gains.data -= 0.2 * 0.95**step * torch.autograd.grad(loss, gains)[0].sign()
        spectra = scores.isotropic_spectrum(output, truth, periodic=True)
        return float(spectra.ratio.sel(wavenumber=slice(0.15, None)).mean())

    assert small_scale_power(0) < 0.01
    assert small_scale_power(3) > 0.9


def test_what_cannot_be_a_loss_is_refused():
    with pytest.raises(InputError, match=r"fss is not differentiable.*soft_fss"):
        scores.loss("fss", threshold=1, window=3)
    with pytest.raises(InputError, match="needs the truth's"):
        scores.loss("mse")(np.ones((4, 1)), np.ones(4))
    with pytest.raises(InputError, match="member_dim=0"):
        scores.loss("crps")(np.ones((4, 3)), np.ones(4))
    with pytest.raises(InputError, match="does not broadcast"):
        scores.loss("mse", weights=np.ones(4))(np.ones((4, 3)), np.ones((4, 3)))
    assert scores.loss("crps", member_dim=1)(np.array([[1.0, 3.0]]), np.array([2.0])) == 0.5
