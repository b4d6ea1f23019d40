import numpy as np
import pytest
import xarray as xr
from scipy import ndimage

import evcat
from tests.helpers import assert_same_rows, counts, drawn, field, scratch_catalog

DATA = drawn("5.?3 5..3", "55.3 ...3", lon=[10, 11, 12, 13], lat=[51, 50], units="mm")


def above(frame, limit=1):
    return frame >= limit


@pytest.mark.parametrize(
    "function",
    [
        above,
        lambda frame: (frame >= 1).T.sortby("lat", ascending=False),
        lambda frame: ndimage.label(frame.values >= 1)[0],
        lambda frame: ~(frame.values < 1),
    ],
)
def test_a_function_gives_what_the_threshold_gives(catalog, function):
    with scratch_catalog() as expected:
        expected.detect(DATA, name="a", threshold=1)
        catalog.detect(DATA, name="a", detector=function)
        assert_same_rows(catalog, expected, ["objects"])


def test_the_frame_has_its_coordinates_and_is_a_copy(catalog):
    def late_and_east(frame):
        assert frame.units == "mm"
        inside = (frame > 0) & (frame.lon > 12) & (frame.time.dt.hour == 6)
        frame[:] = -1
        return inside

    catalog.detect(DATA, name="a", detector=late_and_east)
    assert catalog.sql("SELECT event_type, peak, n_frames FROM events").values.tolist() == [
        ["late_and_east", 3, 1]
    ]


def test_other_code_or_options_are_another_configuration(catalog):
    def make(limit):
        return lambda frame: frame > limit

    pairs = [
        ({"detector": above}, {"detector": above, "limit": 2}),
        ({"detector": make(1)}, {"detector": make(2)}),
        ({"detector": lambda f: f > 1}, {"detector": lambda f: f < 1}),
    ]
    for name, (first, second) in zip("abc", pairs, strict=True):
        catalog.detect(DATA[:1], name=name, **first)
        catalog.detect(DATA, name=name, **first)
        with pytest.raises(evcat.InputError, match="another configuration"):
            catalog.detect(DATA, name=name, **second)
    catalog.detect(DATA, name="a", detector=above, limit=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"detector": lambda frame: frame}, "returned float32"),
        ({"detector": lambda frame: None}, "returned None"),
        ({"detector": lambda frame: np.ones(3, bool)}, r"shaped \(3,\)"),
        ({"detector": above, "limits": 3}, "limits"),
        ({"detector": "eddies"}, "Use threshold, heatwave, eddy"),
        ({"detector": "no_such_module:find"}, "cannot be loaded"),
        ({"detector": "eddy", "depth": 2}, "no option 'depth'"),
    ],
)
def test_mistakes_are_named(catalog, options, message):
    with pytest.raises(evcat.InputError, match=message):
        catalog.detect(DATA, name="a", **options)


@pytest.mark.parametrize("name", ["wet", "wet_detector:find"])
def test_the_command_line_finds_an_entry_point_or_a_module(
    catalog, cli, tmp_path, monkeypatch, name
):
    (tmp_path / "wet_detector.py").write_text("def find(frame, limit):\n    return frame > limit\n")
    (info := tmp_path / "wet-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: wet\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[evcat.detectors]\nwet = wet_detector:find\n")
    monkeypatch.syspath_prepend(tmp_path)
    DATA.to_netcdf(path := tmp_path / "rain.nc")
    options = "--name", "a", "--detector", name, "--option", "limit=4"
    assert cli("detect", catalog.path, path, *options)[0] == 0
    assert catalog.sql("FROM events").peak.tolist() == [5]


@pytest.mark.parametrize(
    "options",
    [
        {"detector": above, "var": "id"},
        {"detector": "labels", "var": "id", "confidence_var": "h"},
        {"detector": "cyclone", "var": "h", "depth": 0.01, "wind": "id", "min_duration": "0h"},
        {"detector": "eddy", "var": "h"},
        {"threshold": "ltp40", "var": "h", "baseline": 2020, "watershed": 1},
    ],
)
def test_verify_takes_every_detector(options, tmp_path):
    lon, lat = np.arange(20) / 4, 40 + np.arange(20) / 4
    bump = np.exp(-((lon - 2.5) ** 2 + (lat[:, None] - 42.5) ** 2))
    height = field(-np.multiply.outer([0.3, 0.2, 0.2], bump), lon=lon, lat=lat, units="m")
    xr.Dataset({"h": height, "id": 1 * (height < -0.1)}).to_netcdf(path := tmp_path / "a.nc")
    assert counts(evcat.verify(path, path, **options))[:3] == (1, 0, 0)
