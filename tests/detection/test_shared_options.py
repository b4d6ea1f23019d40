"""What the framework gives every detector: other variables, and several thresholds."""

from unittest.mock import patch

import numpy as np
import pytest
import xarray as xr

import evcat
from evcat.detection.inputs import Inputs
from tests.helpers import counts, drawn, rows

RAIN = drawn("55..3", ".5...")
WIND = drawn("13.9?", "98999").rename("wind")


def test_statistics_of_a_second_variable(catalog, tmp_path, cli):
    RAIN.to_netcdf(tmp_path / "rain.nc")
    WIND[::-1].to_netcdf(tmp_path / "wind.nc")
    options = ["--name", "rain", "--var", "v", "--threshold", "1", "--stats", "wind"]
    assert cli("detect", catalog.path, tmp_path / "*.nc", *options)[0] == 0

    columns = "SELECT wind_min, wind_max, wind_mean"
    objects = catalog.sql(f"{columns} FROM objects ORDER BY time, x").to_numpy(float)
    np.testing.assert_equal(objects, [[1, 3, 2], [np.nan] * 3, [8, 8, 8]])
    assert catalog.sql(f"{columns} FROM events WHERE n_frames = 2").values.tolist() == [[1, 8, 4]]
    assert len(catalog.sql("FROM sources")) == 2


def test_a_frame_is_known_by_all_its_variables(catalog):
    options = {"name": "rain", "var": "v", "threshold": 1, "stats": ["wind"]}
    catalog.detect(xr.merge([RAIN, WIND]), **options)
    with pytest.raises(evcat.InputError, match="--replace"):
        catalog.detect(xr.merge([RAIN, WIND + 1]), **options)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (WIND[:1], "wind lacks 2020-01-01 06:00"),
        (WIND[:, :, :3], "one grid"),
        (WIND.rename("gust"), "no variable 'wind'"),
    ],
)
def test_a_second_variable_must_fit(catalog, other, message):
    with pytest.raises(evcat.InputError, match=message):
        catalog.detect([RAIN, other], name="rain", var="v", threshold=1, stats="wind")


@pytest.mark.parametrize("thresholds", ["1, gt3", [1, ">3"], np.array(["1", "gt3", ">=1"])])
def test_several_thresholds_take_one_read_and_one_commit(catalog, tmp_path, thresholds):
    with patch.object(Inputs, "read", autospec=True, side_effect=Inputs.read) as read:
        listed = catalog.detect(RAIN, name="rain", threshold=thresholds)
    apart = evcat.Catalog(tmp_path / "apart")
    for threshold in ("ge1", "gt3"):
        apart.detect(RAIN, name=f"rain_{threshold}", threshold=threshold)

    assert (read.call_count, len(listed), len(catalog.sql("FROM commits"))) == (1, 2, 1)
    assert rows(catalog, "objects").equals(rows(apart, "objects"))


@pytest.mark.parametrize("thresholds", ["0,5", "1,000", "le273,15", "1,", [], "1,x"])
def test_a_doubtful_list_of_thresholds_is_refused(catalog, thresholds):
    with pytest.raises(evcat.InputError, match="threshold"):
        catalog.detect(RAIN, name="rain", threshold=thresholds)


def test_verify_gives_one_comparison_for_each_threshold():
    table = evcat.verify(RAIN, drawn("33..3", ".3..."), threshold=[1, 4])

    assert [counts(row) for _, row in table.groupby("comparison")] == [(2, 0, 0, 0), (0, 0, 1, 0)]
