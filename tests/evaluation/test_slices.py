"""Slices by region, band, event, custom season and manifest."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import evcat
from evcat.errors import EvcatWarning, InputError
from tests.evaluation.made import archive, daily, rmse, values_by
from tests.helpers import drawn, field

REGIONS = {"pacific": (120, -40, -120, 40), "north": (-180, 0, 180, 90)}


def test_a_region_scores_as_the_cut_out_fields_do_also_across_the_seam():
    fc, obs = daily()
    scorers = ["rmse", "fss:threshold=0.5,window=3", "psd_score", "ets:threshold=0.5"]
    parts = {
        "pacific": lambda a: a.sel(lon=[135, 165, -165, -135], lat=slice(-40, 40)),
        "north": lambda a: a.sel(lat=slice(0, 90)),
    }

    report = evcat.evaluate(fc, obs, scorers, regions=REGIONS)

    for name, cut in parts.items():
        alone = evcat.evaluate(cut(fc), cut(obs), scorers)
        found = [entry.value for entry in report.filter(region=name)]
        assert found == pytest.approx([entry.value for entry in alone])
    rest = (fc.lat < 0) & ((abs(fc.lon) < 120) | (fc.lat < -40))
    assert report.value("rmse", region="__unassigned__") == pytest.approx(rmse(fc, obs.where(rest)))


def test_a_gate_binds_the_named_regions_and_not_the_rest():
    fc, obs = daily()
    fc = fc.where(fc.lat > 0, 100)

    report = evcat.evaluate(fc, obs, "rmse", regions={"north": REGIONS["north"]}, require="rmse<2")

    assert report.passed
    assert len(report.failures("rmse:region=__unassigned__<2")) == 1


def test_a_region_off_the_grid_is_named():
    fc, obs = daily()

    with pytest.warns(EvcatWarning, match="no cell of the grid.*: speck"):
        evcat.evaluate(fc, obs, "rmse", regions={"speck": (0, 0, 1, 1)})


def test_a_scorers_own_slices_combine_with_the_common_ones_and_leave_the_others_alone():
    fc, obs = daily()
    scorers = [evcat.scorer("rmse").by("region"), "mae"]

    report = evcat.evaluate(fc, obs, scorers, by="season", regions=REGIONS)

    assert [list(e.slice) for e in report] == [["season", "region"]] * 12 + [["season"]] * 4
    summer = fc.time.dt.season == "JJA"
    expected = rmse(fc[summer].sel(lat=slice(0, 90)), obs[summer])
    assert report.value("rmse", season="JJA", region="north") == pytest.approx(expected)


def test_overlapping_seasons_and_their_years():
    fc, obs = daily()

    report = evcat.evaluate(fc, obs, "rmse", seasons="wet=NDJFM,winter=DJF", by="season_year")

    month = fc.time.dt.month
    found = values_by(report, "rmse")
    assert found[2020, "wet"] == pytest.approx(rmse(fc[month <= 3], obs))
    assert found[2021, "wet"] == pytest.approx(rmse(fc[month >= 11], obs))
    assert found[2021, "winter"] == pytest.approx(rmse(fc[month == 12], obs))


def test_a_manifest_slices_by_each_axis_or_by_those_crossed():
    fc, obs = archive()
    fc = fc.isel(member=0, drop=True)
    truth = obs.sel(time=fc.init + fc.lead)
    manifest = pd.DataFrame({"init": fc.init, "enso": [*"wwcc"], "mjo": [*"abab"]})

    alone = evcat.evaluate(fc, obs, "rmse", manifest=manifest)
    crossed = evcat.evaluate(fc, obs, "rmse", manifest=manifest, by="enso,mjo")

    assert [e.slice for e in alone] == [{"enso": "w"}, {"enso": "c"}, {"mjo": "a"}, {"mjo": "b"}]
    assert alone.value("rmse", mjo="b") == pytest.approx(rmse(fc[1::2], truth[1::2]))
    assert crossed.value("rmse", enso="c", mjo="a") == pytest.approx(rmse(fc[2], truth[2]))


def test_a_band_holds_the_waves_of_its_wavelengths():
    x = np.arange(64) + 0.5
    long, short = np.cos(2 * np.pi * x / 32), np.cos(2 * np.pi * x / 4)
    truth = np.tile(long + short + 5, (8, 1))

    report = evcat.evaluate(np.tile(long + 7, (8, 1)), truth, "mse", bands="4,16,40")

    assert values_by(report, "mse") == pytest.approx(
        {("0-4",): 0.5, ("4-16",): 0, ("16-40",): 0, ("40-inf",): 4}
    )


def test_the_bands_of_a_wrapping_grid_add_up_to_the_whole_error():
    fc, obs = (side.fillna(0) for side in daily())

    bands = evcat.evaluate(fc, obs, "mse", bands=[7000, 15000], weights="none")

    assert sum(e.value for e in bands) == pytest.approx(float(((fc - obs) ** 2).mean()))
    assert all(entry.value > 0.01 for entry in bands)


@pytest.mark.parametrize("place", [{}, {"lon": np.arange(-150, 180, 60)}])
def test_an_event_is_scored_inside_its_footprint_and_lifetime_and_joins_in_sql(catalog, place):
    obs = drawn("5....5 ......", "5..... 5..9..", "...... ......", **place)
    error = field(np.arange(36).reshape(3, 2, 6), **place)
    catalog.detect(obs, name="obs", threshold=5)

    evcat.evaluate(obs + error, obs, "mean_error", events="obs", catalog=catalog)

    joined = catalog.sql(
        "SELECT peak, n, value FROM scores JOIN events USING (event_id) ORDER BY peak, n, value"
    )
    wrapped = [[5, 2, np.mean([0, 5, 6, 12, 17, 18])]]
    apart = [[5, 1, 5], [5, 2, np.mean([0, 6, 12, 18])]]
    expected = [*(wrapped if place else apart), [9, 1, 21]]
    assert joined.to_numpy(float) == pytest.approx(np.array(expected))


def test_a_scorer_that_fails_on_one_region_still_scores_the_others():
    fc, obs = daily()

    def wide(prediction, truth):
        assert truth.sizes["lon"] == 12, "too narrow"
        return abs(prediction - truth)

    report = evcat.evaluate(fc, obs, wide, regions=REGIONS)

    assert [e.error and e.error[:26] for e in report] == ["AssertionError: too narrow", None, None]


@pytest.mark.parametrize(
    ("key", "message"),
    [("lead_hours", "no inits and leads"), ("member", "no members"), ("seasn", "--by cannot be")],
)
def test_a_key_that_the_fields_lack_is_refused(key, message):
    with pytest.raises(InputError, match=message):
        evcat.evaluate(*daily(), "rmse", by=key)


def test_samples_have_no_season():
    with pytest.raises(InputError, match="no times"):
        evcat.evaluate(np.ones((3, 2, 2)), np.ones((3, 2, 2)), "rmse", by="season")


def test_a_360_day_calendar_keeps_its_own_months():
    times = xr.date_range("2000-02-29", periods=3, calendar="360_day")
    obs = field(np.zeros((3, 2, 2))).assign_coords(time=times)

    report = evcat.evaluate(obs + np.reshape([1, 3, 8], (3, 1, 1)), obs, "mae", by="month")

    assert values_by(report, "mae") == {(2,): 2, (3,): 8}
