"""What holds for every registered score."""

import contextlib
import json
import pickle
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from evcat import InputError, scores
from evcat.scores import protocol
from evcat.scores.block import Block, Space
from evcat.scores.detection import COUNTS

EVERY = {**protocol.SCORES, COUNTS.name: COUNTS}
GIVEN = {
    "threshold": 1,
    "cutoff": 0.3,
    "softness": 0.1,
    "stable": "rising",
    "coriolis": 1,
    "band": "0.1/0.5",
}
SPACE = Space((9, 12), wraps=(False, True))


def options_of(score):
    window = {"window": 3} if score.defaults.get("window") is protocol.REQUIRED else {}
    return score.resolve({k: v for k, v in GIVEN.items() if k in score.defaults} | window)


def block_of(score, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.gamma(1.0, size=(8, 5, *SPACE.shape))
    values[:, :, :2][rng.random(values[:, :, :2].shape) < 0.1] = np.nan
    values[0, 1] = np.nan
    values[4:] = np.nan_to_num(values[0]) + values[4:] / 2
    values.flags.writeable = False
    deep = {"members", "levels"} & set(score.inputs(options_of(score)))
    extras = dict(zip(["u", "v", "climatology"], values[1:4], strict=True))
    extras["third"] = values[0] + values[1] / 2
    return Block(values[4:] if deep else values[4], values[0], SPACE, rng.random((9, 1)), extras)


def finish(score, rows):
    return score.finish(score.pool(rows)[None], SPACE, options_of(score)).value


@pytest.mark.parametrize("score", EVERY.values(), ids=EVERY)
@settings(max_examples=3)
@given(seed=st.integers(0, 99), cut=st.integers(1, 4), cells=st.sampled_from([7, 30, 250]))
def test_cuts_do_not_matter(score, seed, cut, cells):
    block, options = block_of(score, seed), options_of(score)
    whole = finish(score, score.statistics(block, options))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(protocol, "PIECE_CELLS", cells)
        parts = [block.part(slice(cut, None)), block.part(slice(cut))]
        totals = [score.pool(score.statistics(part, options)) for part in parts]
    assert not np.isnan(whole)
    assert finish(score, np.stack([0 * totals[0], *totals])) == approx(whole, rel=1e-10)


@pytest.mark.parametrize("score", EVERY.values(), ids=EVERY)
def test_no_data_and_no_weight_give_a_row_of_zeros_and_no_score(score):
    block, options = block_of(score), options_of(score)
    weights = np.ones((5, 1, 1))
    weights[2] = 0
    block = Block(block.prediction, block.truth, SPACE, weights, block.extras)
    rows = score.statistics(block, options)
    assert not rows[1:3].any()
    assert score is COUNTS or np.isnan(finish(score, rows[1:3]))
    assert pickle.loads(pickle.dumps(score)) is score
    assert score.resolve(json.loads(json.dumps(options))) == options


def test_a_large_offset_does_not_spoil_moments(monkeypatch):
    monkeypatch.setattr(protocol, "PIECE_CELLS", 64)
    prediction, truth = np.random.default_rng(0).integers(0, 9, (2, 20, 50)).astype(float)
    expected = np.corrcoef(prediction.ravel(), truth.ravel())[0, 1]
    assert scores.correlation(prediction + 1e9, truth + 1e9) == approx(expected, rel=1e-6)
    assert np.isnan(scores.nse(prediction, np.full((20, 50), 0.1), weights=truth))


def test_options_as_text_give_values_or_a_clear_error():
    fss = protocol.SCORES["fss"]
    found = fss.resolve({"threshold": "10/> 0.3", "window": "[1, 9]", "periodic": "X"})
    assert found == {"threshold": [10, "gt0.3"], "window": [1, 9], "periodic": "x"}
    with pytest.raises(InputError, match="needs the option window"):
        fss.resolve({"threshold": 1})
    with pytest.raises(InputError, match="no option 'size'"):
        fss.resolve({"size": 1})
    rng = random.Random(0)
    odd = [
        None,
        True,
        {},
        {1: 2},
        [],
        [[1], [1, 2]],
        [None],
        10**400,
        np.nan,
        np.ones((2, 2)),
        b"1",
    ]
    for score in EVERY.values():
        for name in score.defaults:
            texts = [
                "".join(rng.choices("019./-e[], gt<nax", k=rng.randrange(6))) for _ in range(9)
            ]
            for value in odd + texts:
                with contextlib.suppress(InputError):
                    json.dumps(score.resolve(options_of(score) | {name: value}), allow_nan=False)
