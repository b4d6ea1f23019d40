"""Any function as a scorer, and plugins."""

import numpy as np
import pytest

import evcat
from evcat.errors import EvcatWarning, InputError
from tests.evaluation.made import archive, daily, rmse

PLUGIN = '''
import evcat

@evcat.scorer(better="lower", lens="extremes")
def peak_error(prediction, truth, scale=1):
    """How far off the maximum is."""
    return scale * abs(prediction.max() - truth.max())
'''


def test_a_function_is_averaged_over_frames_and_its_entry_says_so():
    fc, obs = daily()

    (entry,) = evcat.evaluate(fc, obs, evcat.scorer(rmse, name="own", better="lower"))

    assert entry.value == pytest.approx(np.mean([rmse(a, b) for a, b in zip(fc, obs, strict=True)]))
    assert (entry.pooling, entry.better, entry.lens) == ("mean over frames", "lower", "custom")


def test_statistics_with_a_final_step_are_pooled():
    fc, obs = daily()
    obs[:9] = np.nan
    scorer = evcat.scorer(
        lambda a, b: [((a - b) ** 2).sum(), b.count()], finish=lambda s: (s[0] / s[1]) ** 0.5
    )
    evaluator = evcat.Evaluator(scorer)
    for part in (slice(9), slice(9, None)):
        evaluator.update(fc[part], obs)

    (entry,) = evaluator.report()

    assert (entry.value, entry.n) == (pytest.approx(float(((fc - obs) ** 2).mean()) ** 0.5), 10)


def test_a_map_is_averaged_by_area_and_a_function_cannot_spoil_the_fields():
    fc, obs = (side.fillna(0) for side in daily())

    def squares(prediction, truth):
        prediction -= truth
        return (prediction**2).T

    report = evcat.evaluate(fc, obs, [squares, evcat.scores.mse])

    assert [entry.value for entry in report] == pytest.approx([rmse(fc, obs) ** 2] * 2)
    assert report.entries[1].pooling == "pooled over frames"


@pytest.mark.parametrize(
    ("package", "name", "ours"),
    [
        ("scores.continuous", "mse", "mse"),
        ("scores.continuous", "additive_bias", "mean_error"),
        ("scores.probability", "crps_for_ensemble", "crps"),
        ("xskillscore", "mae", "mae"),
        ("xskillscore", "crps_ensemble", "crps"),
    ],
)
def test_functions_of_other_packages_agree_with_ours(package, name, ours):
    function = getattr(pytest.importorskip(package), name)
    fc, obs = archive()
    obs = obs.fillna(0)
    if name != "crps_ensemble":
        obs[:, 2, 3] = np.nan

    report = evcat.evaluate(fc[:1, :2], obs, [evcat.scorer(function, name="theirs"), ours])

    assert report.entries[0].error is None
    assert report.value("theirs") == pytest.approx(report.value(ours))


def test_a_function_that_takes_the_truth_first_gets_it_first():
    def bias(y_true, y_pred):
        return y_pred - y_true

    assert evcat.evaluate([3.0, 4.0], [1.0, 2.0], bias).value("bias") == 2


def test_two_functions_of_one_name_are_refused():
    with pytest.raises(InputError, match="Two different scorers are named lambda"):
        evcat.evaluate([1.0], [1.0], [lambda a, b: 0, lambda a, b: 1])


def test_a_plugin_file_adds_scorers_to_one_call(tmp_path):
    (path := tmp_path / "own.py").write_text(PLUGIN)

    report = evcat.evaluate([1.0, 5.0], [2.0, 3.0], "peak_error:scale=10", plugins=path)

    assert report.value("peak_error") == 20
    listed = evcat.scorers(plugins=[path], lens="extremes")
    assert listed[["scorer", "options", "summary"]].to_numpy().tolist() == [
        ["peak_error", "scale=1", "How far off the maximum is."]
    ]
    with pytest.raises(InputError, match="no scorer 'peak_error'"):
        evcat.scorer("peak_error")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1", "defines no scorer"),
        ("import no_such_module", "failed to load: ModuleNotFoundError"),
        (PLUGIN.replace("peak_error", "rmse"), "rmse, which is taken"),
    ],
)
def test_a_bad_plugin_file_is_refused(tmp_path, text, message):
    (path := tmp_path / "own.py").write_text(text)

    with pytest.raises(InputError, match=message):
        evcat.scorers(plugins=path)


def test_an_entry_point_registers_a_scorer_and_a_broken_one_costs_only_itself(
    tmp_path, monkeypatch
):
    (tmp_path / "own_scores.py").write_text(PLUGIN + 'loud = evcat.scorer("fss", threshold=10)\n')
    (info := tmp_path / "own_scores-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: own-scores\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[evcat.scorers]\npeak_error = own_scores:peak_error\ngone = own_scores:gone\n"
    )
    monkeypatch.syspath_prepend(tmp_path)

    with pytest.warns(EvcatWarning, match="installed scorer gone failed"):
        report = evcat.evaluate([1.0, 5.0], [2.0, 3.0], "peak_error")

    assert report.value("peak_error") == 2
